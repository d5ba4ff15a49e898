/* The compiler of the including file picks the back end. This header uses nothing else of qcu, and
 * core/config.h gives it to every file.
 *
 * Outside backend/, code asks for the property that it relies on. Each is 0 or 1, for `if` or
 * `#if`:
 *
 *     QCU_SIMT             a thread works on one site, in warps of QCU_WARP threads; otherwise it
 *                          works on vectors of sites. Layouts and orders of traversal follow this
 *     QCU_SEPARATE_MEMORY  kernels cannot read ordinary host memory, nor the host a field
 *     QCU_STREAMS          a launch only enqueues; the host must wait before it uses the result
 *     QCU_PEER_MEMORY      a rank can map the device memory of another rank on its node
 *     QCU_DEVICE_LOOPS     loops can be recorded, and then run without the host
 *     QCU_TENSOR_CORES     there are matrix instructions in TF32, and conversions to fp16
 *     QCU_ON_GPU           for what is only measured or reported: cost models, thresholds, names
 *
 * A back end also says how functions and loops are compiled:
 *
 *     QCU_INLINE           runs on the host and in kernels
 *     QCU_DEVICE           runs in kernels only
 *     QCU_SHARED           the same, but compiled once for all kernels that call it
 *     QCU_UNROLL, QCU_NO_UNROLL    stand before a loop */
#ifndef QCU_BACKEND_TARGET_H
#define QCU_BACKEND_TARGET_H

#include <math.h>

/* Forced inlining and unrolling would only slow the build of unoptimised or instrumented code. */
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define QCU_SANITIZED
#endif
#endif
#if defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__) && !defined(QCU_SANITIZED)
#define QCU_TUNED 1
#else
#define QCU_TUNED 0
#endif

#ifdef __CUDACC__
#define QCU_ON_CUDA 1
#include "cuda/target.h"
#else
#define QCU_ON_CUDA 0
#include "cpu/target.h"
#endif

#endif
