/* The lane types qcu_v64 and qcu_v32, and all site maths on them. A lane is one site: a GPU thread
 * has one, and a CPU thread as many as its vector registers hold. */
#ifndef QCU_BACKEND_LANES_H
#define QCU_BACKEND_LANES_H

#include "../site/api.h"
#include "kernel.h"

#if QCU_ON_CUDA
#include "cuda/intrinsics.h"
#else
#include "cpu/vectors.h"
#endif

#ifndef QCU_LANES_F64
#define QCU_LANES_F64 1
#define QCU_LANES_F32 1
typedef double qcu_v64;
typedef float qcu_v32;

#define qcu_fma_v64 qcu_fma_f64
#define qcu_fma_v32 qcu_fma_f32
#define qcu_fnma_v64 qcu_fnma_f64
#define qcu_fnma_v32 qcu_fnma_f32
#define qcu_times_v64 qcu_times_f64
#define qcu_times_v32 qcu_times_f32
#define qcu_reciprocal_v64 qcu_reciprocal_f64
#define qcu_reciprocal_v32 qcu_reciprocal_f32
#define qcu_splat_v64 qcu_splat_f64
#define qcu_splat_v32 qcu_splat_f32
#endif

#ifndef QCU_SPILL
#define QCU_SHORT_OF_REGISTERS 0
#define QCU_SPILL(object) ((void)0)
#endif

#define QCU_NUMBER v64
#define QCU_REAL qcu_v64
#include "../site/maths.inc.h"
#include "../core/forget_number.h"

#define QCU_NUMBER v32
#define QCU_REAL qcu_v32
#include "../site/maths.inc.h"
#include "../core/forget_number.h"

/* Sites that one item of an all-lanes kernel covers. */
QCU_PRIVATE int qcu_lanes_of(qcu_storage storage) {
    const int lanes[] = {QCU_LANES_F64, QCU_LANES_F32};
    return lanes[storage != QCU_F64];
}

#endif
