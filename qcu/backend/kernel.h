/* How a kernel is written, once for both back ends:
 *
 *     QCU_KERNEL(name, arguments_type) {
 *         const arguments_type *a = QCU_ARGUMENTS(arguments_type);
 *         QCU_FOR_ITEMS (i) ...
 *     }
 *
 * QCU_ARGUMENTS comes first. A kernel that sums loops with QCU_FOR_SUMMED_ITEMS and ends in
 * QCU_SUBMIT_SUMS. One over a batch loops with QCU_FOR_ITEMS, summing or not, on column QCU_COLUMN.
 */
#ifndef QCU_BACKEND_KERNEL_H
#define QCU_BACKEND_KERNEL_H

#include "../core/variants.h"

/* Fields are stored in blocks of 8 sites. Even extents make every parity a whole number of them. */
enum { QCU_BLOCK = 8, QCU_MAX_KERNEL_SUMS = 8, QCU_MAX_BATCH = 12 };

typedef void (*qcu_kernel)(void);

#if QCU_ON_CUDA

enum { QCU_THREADS = 128 };

/* A NaN that stands where a sum is still to come, so that its arrival needs no flag or fence. */
#define QCU_AWAITED UINT64_MAX

/* A thread block takes QCU_THREADS items of one or two columns, which then share links in L1. The
 * blocks of a batch's other columns run next, and share them in L2. Or two blocks of one column are
 * stacked, as one thread block, for the same reason. */
typedef struct qcu_work {
    int64_t end;
    unsigned columns, blocks;   /* blocks per column */
    volatile uint64_t *partial; /* [column][sum][block, then group]; awaited between kernels */
    volatile uint64_t *result;  /* [column][sum] */
} qcu_work;

enum { QCU_PAIRED_COLUMNS = 2 };

/* From compute capability 9.0 on, a kernel is launched while the one before it drains, and waits
 * for that one's results only when it starts to run. */
#define QCU_FIRST_OF(first, ...) first
#define QCU_FIRST(list) QCU_FIRST_OF(list, ~)
#define QCU_CHAINED (QCU_FIRST(__CUDA_ARCH_LIST__) >= 900)

QCU_DEVICE void qcu_await_predecessor(void) {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

#define QCU_PAIRING_KERNEL(name, type, registers)                                                  \
    static __global__ void __maxnreg__(registers)                                                  \
        name(const __grid_constant__ type qcu_arguments, const qcu_work qcu_range)
#define QCU_KERNEL(name, type)                                                                     \
    static __global__ void __launch_bounds__(QCU_THREADS)                                          \
        name(const __grid_constant__ type qcu_arguments, const qcu_work qcu_range)
#define QCU_ARGUMENTS(type) (qcu_await_predecessor(), &qcu_arguments)
#define QCU_COLUMN ((int)(blockIdx.x * blockDim.y + threadIdx.y))
#define QCU_BLOCK_INDEX ((blockIdx.z * gridDim.y + blockIdx.y) * blockDim.z + threadIdx.z)
#define QCU_FIRST_ITEM ((int64_t)QCU_BLOCK_INDEX * QCU_THREADS + threadIdx.x)
#define QCU_FOR_ITEMS(i)                                                                           \
    for (int64_t i = QCU_FIRST_ITEM, qcu_once = 1; qcu_once && i < qcu_range.end; qcu_once = 0)
#define QCU_FOR_SUMMED_ITEMS(i)                                                                    \
    for (int64_t i = QCU_FIRST_ITEM; i < qcu_range.end;                                            \
         i += (int64_t)qcu_range.blocks * QCU_THREADS)

QCU_INLINE unsigned qcu_partial_slots(unsigned blocks) { return blocks + blocks / QCU_THREADS + 1; }

/* Adds up the values of a column's threads; thread k < count returns sum k. While a thread has
 * several values, it trades half of them for its partner's other half. */
QCU_DEVICE double qcu_sum_over_threads(const double *values, int count) {
    __shared__ double warps[QCU_PAIRED_COLUMNS][QCU_THREADS / 32][QCU_MAX_KERNEL_SUMS];
    const unsigned layer = threadIdx.y + threadIdx.z;
    const int width = count <= 2 ? count : count <= 4 ? 4 : 8;
    double v[QCU_MAX_KERNEL_SUMS];
    QCU_FOR_UNROLLED (k, QCU_MAX_KERNEL_SUMS)
        v[k] = k < count ? values[k] : 0;
    QCU_FOR_UNROLLED (step, 3) {
        const int half = 4 >> step;
        const bool upper = threadIdx.x & half;
        QCU_FOR_UNROLLED (k, 4)
            if (half < width && k < half)
                v[k] = (upper ? v[k + half] : v[k]) +
                       __shfl_xor_sync(0xFFFFFFFFU, upper ? v[k] : v[k + half], half);
    }
    QCU_FOR_UNROLLED (step, 5)
        if (1 << step >= width)
            v[0] += __shfl_xor_sync(0xFFFFFFFFU, v[0], 1 << step);
    if ((int)threadIdx.x % 32 < width)
        warps[layer][threadIdx.x / 32][threadIdx.x % 32] = v[0];
    __syncthreads();
    QCU_FOR_UNROLLED (warp, QCU_THREADS / 32 - 1)
        if ((int)threadIdx.x < count)
            v[0] += warps[layer][warp + 1][threadIdx.x];
    return v[0];
}

QCU_DEVICE void qcu_post_sum(volatile uint64_t *slot, unsigned stride, double sum, int count) {
    if ((int)threadIdx.x < count)
        slot[threadIdx.x * stride] = (uint64_t)__double_as_longlong(isnan(sum) ? (double)NAN : sum);
}

/* Waits for the sums in these slots, takes them out, and adds them up as above. A warp waits as
 * one: lanes that leave a spin loop early can pass the barrier and the shuffles without the rest,
 * since ptxas 13.0 does not always join them again. */
QCU_DEVICE double qcu_gather_sums(volatile uint64_t *first, unsigned slots, unsigned stride,
                                  int count) {
    double sums[QCU_MAX_KERNEL_SUMS] = {0};
    QCU_NO_UNROLL
    for (unsigned own = threadIdx.x; own / 32 * 32 < slots; own += QCU_THREADS) {
        const unsigned slot = min(own, slots - 1);
        uint64_t bits[QCU_MAX_KERNEL_SUMS];
        for (bool waiting = true; waiting; waiting = __any_sync(0xFFFFFFFFU, waiting)) {
            waiting = false;
            QCU_FOR_UNROLLED (k, count)
                waiting |= (bits[k] = first[k * stride + slot]) == QCU_AWAITED;
        }
        if (own == slot)
            QCU_FOR_UNROLLED (k, count) {
                sums[k] += __longlong_as_double((long long)bits[k]);
                first[k * stride + slot] = QCU_AWAITED;
            }
    }
    __syncthreads();
    return qcu_sum_over_threads(sums, count);
}

/* Adds the sums of all threads of a column in a fixed tree. The last block of each 128 gathers
 * theirs, and the very last gathers those. So a block waits only for blocks with lower numbers,
 * which GPUs start first, though CUDA does not promise it. */
QCU_DEVICE void qcu_submit_sums(qcu_work work, const double *sums, int count) {
    const unsigned block = QCU_BLOCK_INDEX, group = block / QCU_THREADS,
                   place = block % QCU_THREADS, stride = qcu_partial_slots(work.blocks);
    const bool last = block == work.blocks - 1;
    volatile uint64_t *partial = work.partial + (size_t)QCU_COLUMN * count * stride;
    qcu_post_sum(partial + block, stride, qcu_sum_over_threads(sums, count), count);
    if (!last && place != QCU_THREADS - 1)
        return;
    double sum = qcu_gather_sums(partial + group * QCU_THREADS, place + 1, stride, count);
    if (!last || group > 0)
        qcu_post_sum(partial + work.blocks + group, stride, sum, count);
    if (last && group > 0)
        sum = qcu_gather_sums(partial + work.blocks, group + 1, stride, count);
    if (last)
        qcu_post_sum(work.result + QCU_COLUMN * count, 1, sum, count);
}

/* For a column that no block works on. */
QCU_DEVICE void qcu_submit_zeros(qcu_work work, int count) {
    if (work.result && QCU_BLOCK_INDEX == 0)
        qcu_post_sum(work.result + QCU_COLUMN * count, 1, 0, count);
}

#else

/* One thread's run of items. */
typedef struct qcu_work {
    int64_t first, end;
    int column;
    double *result;
} qcu_work;

#define QCU_KERNEL(name, type) static void name(const void *qcu_arguments, const qcu_work qcu_range)
#define QCU_PAIRING_KERNEL(name, type, registers) QCU_KERNEL(name, type)
#define QCU_ARGUMENTS(type) ((const type *)qcu_arguments)
#define QCU_FOR_ITEMS(i) for (int64_t i = qcu_range.first; (i) < qcu_range.end; ++(i))
#define QCU_FOR_SUMMED_ITEMS(i) QCU_FOR_ITEMS (i)

#define QCU_COLUMN qcu_range.column
#define QCU_CHAINED false

QCU_INLINE void qcu_submit_sums(qcu_work work, const double *sums, int count) {
    for (int k = 0; k < count; ++k)
        work.result[k] = sums[k];
}

QCU_INLINE void qcu_submit_zeros(qcu_work work, int count) {
    for (int k = 0; k < count; ++k)
        work.result[k] = 0;
}

#endif

#define QCU_SUBMIT_SUMS(sums, count) qcu_submit_sums(qcu_range, sums, count)

#endif
