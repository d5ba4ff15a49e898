/* What kernels on tensor cores use, where there are any: qcu_mma_tf32 and qcu_nearest_tf32,
 * qcu_pack_fp8 and qcu_unpack_fp8, and qcu_kept_address. */
#ifndef QCU_BACKEND_TENSOR_H
#define QCU_BACKEND_TENSOR_H

#include "lanes.h"

#if QCU_ON_CUDA && QCU_TENSOR_CORES
#include "cuda/tensor.h"
#endif

#endif
