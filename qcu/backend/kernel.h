/* How a kernel is written, once for both back ends:
 *
 *     QCU_KERNEL(name, arguments_type) {
 *         const arguments_type *a = QCU_ARGUMENTS(arguments_type);
 *         QCU_FOR_ITEMS (i) ...
 *     }
 *
 * A kernel that sums loops with QCU_FOR_SUMMED_ITEMS and ends in QCU_SUBMIT_SUMS. */
#ifndef QCU_BACKEND_KERNEL_H
#define QCU_BACKEND_KERNEL_H

#include "../core/variants.h"

/* Fields are stored in blocks of 8 sites. Even extents make every parity a whole number of them. */
enum { QCU_BLOCK = 8, QCU_MAX_KERNEL_SUMS = 8 };

typedef void (*qcu_kernel)(void);

#if QCU_ON_CUDA

#ifndef QCU_THREADS
#define QCU_THREADS 128
#endif

typedef struct qcu_work {
    int64_t end;
    double *partial;          /* [sum][thread block] */
    unsigned *arrived;        /* thread blocks that have written their partial sums */
    volatile double *result; /* host memory, which the host watches */
} qcu_work;

#define QCU_KERNEL_IN_BLOCKS(name, type, resident)                                                 \
    static __global__ void __launch_bounds__(QCU_THREADS, resident)                                \
        name(const __grid_constant__ type qcu_arguments, const qcu_work qcu_range)
#define QCU_KERNEL(name, type)                                                                     \
    static __global__ void __launch_bounds__(QCU_THREADS)                                          \
        name(const __grid_constant__ type qcu_arguments, const qcu_work qcu_range)
#define QCU_ARGUMENTS(type) (&qcu_arguments)
#define QCU_THREAD_INDEX ((int64_t)blockIdx.x * QCU_THREADS + threadIdx.x)
#define QCU_FOR_ITEMS(i)                                                                           \
    for (int64_t i = QCU_THREAD_INDEX, qcu_once = 1; qcu_once && i < qcu_range.end; qcu_once = 0)
#define QCU_FOR_SUMMED_ITEMS(i)                                                                    \
    for (int64_t i = QCU_THREAD_INDEX; i < qcu_range.end; i += (int64_t)gridDim.x * QCU_THREADS)

/* The sum over the thread block, valid in thread 0. */
QCU_DEVICE double qcu_sum_over_threads(double value) {
    __shared__ double warps[QCU_THREADS / 32];
    QCU_FOR_UNROLLED (step, 5)
        value += __shfl_xor_sync(0xFFFFFFFFU, value, 1 << step);
    __syncthreads();
    if (threadIdx.x % 32 == 0)
        warps[threadIdx.x / 32] = value;
    __syncthreads();
    QCU_FOR_UNROLLED (warp, QCU_THREADS / 32 - 1)
        value += warps[warp + 1];
    return value;
}

/* Whichever block arrives last adds the partial sums, in the order of the blocks. */
QCU_DEVICE void qcu_submit_sums(qcu_work work, const double *sums, int count) {
    QCU_FOR_UNROLLED (k, count) {
        const double sum = qcu_sum_over_threads(sums[k]);
        if (threadIdx.x == 0)
            work.partial[k * gridDim.x + blockIdx.x] = sum;
    }
    bool last = false;
    if (threadIdx.x == 0) {
        __threadfence();
        last = atomicInc(work.arrived, gridDim.x - 1) == gridDim.x - 1;
        __threadfence();
    }
    if (!__syncthreads_or(last))
        return;
    QCU_NO_UNROLL
    for (int k = 0; k < count; ++k) {
        double sum = 0;
#pragma unroll 8
        for (unsigned block = threadIdx.x; block < gridDim.x; block += QCU_THREADS)
            sum += __ldcg(work.partial + k * gridDim.x + block);
        sum = qcu_sum_over_threads(sum);
        if (threadIdx.x == 0)
            work.result[k] = isnan(sum) ? (double)NAN : sum; /* never QCU_AWAITED */
    }
    
}

#else

/* One thread's run of items. */
typedef struct qcu_work {
    int64_t first, end;
    double *result;
} qcu_work;

#define QCU_KERNEL(name, type) static void name(const void *qcu_arguments, const qcu_work qcu_range)
#define QCU_KERNEL_IN_BLOCKS(name, type, resident) QCU_KERNEL(name, type)
#define QCU_ARGUMENTS(type) ((const type *)qcu_arguments)
#define QCU_FOR_ITEMS(i) for (int64_t i = qcu_range.first; (i) < qcu_range.end; ++(i))
#define QCU_FOR_SUMMED_ITEMS(i) QCU_FOR_ITEMS (i)

QCU_INLINE void qcu_submit_sums(qcu_work work, const double *sums, int count) {
    for (int k = 0; k < count; ++k)
        work.result[k] = sums[k];
}

#endif

#define QCU_SUBMIT_SUMS(sums, count) qcu_submit_sums(qcu_range, sums, count)

#endif
