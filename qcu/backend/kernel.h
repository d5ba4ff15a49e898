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

/* A thread block, and the most blocks of a kernel that sums. */
enum { QCU_THREADS = 128, QCU_MAX_SUMMING_BLOCKS = QCU_THREADS * QCU_THREADS };

/* A NaN that stands where a sum is still to come, so that its arrival needs no flag or fence. */
#define QCU_AWAITED UINT64_MAX

typedef struct qcu_work {
    int64_t end;
    volatile uint64_t *partial; /* [sum][block, then group of blocks]; awaited between kernels */
    volatile uint64_t *result;
} qcu_work;

enum { QCU_PARTIAL_SLOTS = QCU_MAX_SUMMING_BLOCKS + QCU_THREADS };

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

/* Replaces each value by its sum over the thread block, in thread 0. */
QCU_DEVICE void qcu_sum_over_threads(double *values, int count) {
    __shared__ double warps[QCU_MAX_KERNEL_SUMS][QCU_THREADS / 32];
    QCU_FOR_UNROLLED (k, count) {
        QCU_FOR_UNROLLED (step, 5)
            values[k] += __shfl_xor_sync(0xFFFFFFFFU, values[k], 1 << step);
        if (threadIdx.x % 32 == 0)
            warps[k][threadIdx.x / 32] = values[k];
    }
    __syncthreads();
    QCU_FOR_UNROLLED (k, count)
        QCU_FOR_UNROLLED (warp, QCU_THREADS / 32 - 1)
            values[k] += threadIdx.x == 0 ? warps[k][warp + 1] : 0;
}

QCU_DEVICE void qcu_post_sums(volatile uint64_t *slot, int stride, const double *sums, int count) {
    QCU_FOR_UNROLLED (k, count)
        if (threadIdx.x == 0)
            slot[k * stride] =
                (uint64_t)__double_as_longlong(isnan(sums[k]) ? (double)NAN : sums[k]);
}

/* Each of the first `slots` threads waits for the sums in its slot, and takes them out. */
QCU_DEVICE void qcu_gather_sums(volatile uint64_t *first, unsigned slots, double *sums, int count) {
    for (bool waiting = threadIdx.x < slots; waiting;) {
        waiting = false;
        QCU_FOR_UNROLLED (k, count) {
            const uint64_t bits = first[k * QCU_PARTIAL_SLOTS + threadIdx.x];
            waiting |= bits == QCU_AWAITED;
            sums[k] = __longlong_as_double((long long)bits);
        }
    }
    QCU_FOR_UNROLLED (k, count)
        if (threadIdx.x < slots)
            first[k * QCU_PARTIAL_SLOTS + threadIdx.x] = QCU_AWAITED;
        else
            sums[k] = 0;
    __syncthreads();
    qcu_sum_over_threads(sums, count);
}

/* Adds the sums of all threads in a fixed tree; true in the one thread that ends up with them.
 * The last block of each 128 gathers theirs, and the very last gathers those. So a block waits
 * only for blocks that started before it. */
QCU_DEVICE bool qcu_sum_over_blocks(qcu_work work, double *sums, int count) {
    const unsigned group = blockIdx.x / QCU_THREADS, place = blockIdx.x % QCU_THREADS;
    const bool last = blockIdx.x == gridDim.x - 1;
    qcu_sum_over_threads(sums, count);
    qcu_post_sums(work.partial + blockIdx.x, QCU_PARTIAL_SLOTS, sums, count);
    if (!last && place != QCU_THREADS - 1)
        return false;
    qcu_gather_sums(work.partial + group * QCU_THREADS, place + 1, sums, count);
    if (!last || group > 0)
        qcu_post_sums(work.partial + QCU_MAX_SUMMING_BLOCKS + group, QCU_PARTIAL_SLOTS, sums,
                      count);
    if (last && group > 0)
        qcu_gather_sums(work.partial + QCU_MAX_SUMMING_BLOCKS, group + 1, sums, count);
    return last && threadIdx.x == 0;
}

QCU_DEVICE void qcu_submit_sums(qcu_work work, double *sums, int count) {
    if (qcu_sum_over_blocks(work, sums, count))
        qcu_post_sums(work.result, 1, sums, count);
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
