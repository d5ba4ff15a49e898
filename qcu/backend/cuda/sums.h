/* Reductions inside the kernel that makes their terms: over a warp, a thread block, 128 blocks and
 * all blocks. The tree is fixed by the launch's shape, so a rerun gives the same bits. */
#ifndef QCU_BACKEND_CUDA_SUMS_H
#define QCU_BACKEND_CUDA_SUMS_H

#include "kernel.h"

/* A NaN that stands where a sum is still to come, so that its arrival needs no flag or fence. */
#define QCU_AWAITED UINT64_MAX

QCU_INLINE unsigned qcu_partial_slots(unsigned blocks) { return blocks + blocks / QCU_THREADS + 1; }

/* Adds up the values of a column's threads; thread k < count returns sum k. While a thread has
 * several values, it trades half of them for its partner's other half. */
QCU_DEVICE double qcu_sum_over_threads(const double *values, int count) {
    __shared__ double warps[QCU_PAIRED_COLUMNS][QCU_THREADS / QCU_WARP][QCU_MAX_KERNEL_SUMS];
    const unsigned layer = threadIdx.y + threadIdx.z;
    const int width = count <= 2 ? count : count <= 4 ? 4 : 8;
    double v[QCU_MAX_KERNEL_SUMS];
    QCU_FOR_UNROLLED (k, QCU_MAX_KERNEL_SUMS)
        v[k] = k < count ? values[k] : 0;
    QCU_FOR_UNROLLED (step, 3) {
        const int gap = 4 >> step;
        const bool upper = threadIdx.x & gap;
        QCU_FOR_UNROLLED (k, 4)
            if (gap < width && k < gap)
                v[k] = (upper ? v[k + gap] : v[k]) +
                       __shfl_xor_sync(QCU_WHOLE_WARP, upper ? v[k] : v[k + gap], gap);
    }
    QCU_FOR_UNROLLED (step, 5)
        if (1 << step >= width)
            v[0] += __shfl_xor_sync(QCU_WHOLE_WARP, v[0], 1 << step);
    if ((int)threadIdx.x % QCU_WARP < width)
        warps[layer][threadIdx.x / QCU_WARP][threadIdx.x % QCU_WARP] = v[0];
    __syncthreads();
    QCU_FOR_UNROLLED (warp, QCU_THREADS / QCU_WARP - 1)
        if ((int)threadIdx.x < count)
            v[0] += warps[layer][warp + 1][threadIdx.x];
    return v[0];
}

QCU_DEVICE uint64_t qcu_bits_of_sum(double sum) {
    return (uint64_t)__double_as_longlong(isnan(sum) ? (double)NAN : sum);
}

QCU_DEVICE void qcu_post_sum(volatile uint64_t *slot, unsigned stride, double sum, int count) {
    if ((int)threadIdx.x < count)
        slot[threadIdx.x * stride] = qcu_bits_of_sum(sum);
}

/* Gives sum k of a launch its place. Of two halves, the later adds the earlier's, which has the
 * same bits whichever that is. */
QCU_DEVICE void qcu_deliver_sum(qcu_work work, int k, double sum) {
    if (work.half) {
        const uint64_t earlier = atomicExch(&work.half[k], qcu_bits_of_sum(sum));
        if (earlier == QCU_AWAITED)
            return;
        work.half[k] = QCU_AWAITED;
        sum += __longlong_as_double((long long)earlier);
    }
    work.result[k] = qcu_bits_of_sum(sum);
}

/* Waits for the sums in these slots, takes them out, and adds them up as above. A warp waits as
 * one: lanes that leave a spin loop early can get past the barrier and the shuffles without the
 * rest, since ptxas 13.0 does not always join them again. */
QCU_DEVICE double qcu_gather_sums(volatile uint64_t *first, unsigned slots, unsigned stride,
                                  int count) {
    double sums[QCU_MAX_KERNEL_SUMS] = {0};
    QCU_NO_UNROLL
    for (unsigned own = threadIdx.x; own / QCU_WARP * QCU_WARP < slots; own += QCU_THREADS) {
        const unsigned slot = min(own, slots - 1);
        uint64_t bits[QCU_MAX_KERNEL_SUMS];
        for (bool waiting = true; waiting; waiting = qcu_vote_any(waiting)) {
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
    volatile uint64_t *partial = work.partial + (size_t)QCU_BATCH_INDEX * count * stride;
    qcu_post_sum(partial + block, stride, qcu_sum_over_threads(sums, count), count);
    if (!last && place != QCU_THREADS - 1)
        return;
    double sum = qcu_gather_sums(partial + group * QCU_THREADS, place + 1, stride, count);
    if (!last || group > 0)
        qcu_post_sum(partial + work.blocks + group, stride, sum, count);
    if (last && group > 0)
        sum = qcu_gather_sums(partial + work.blocks, group + 1, stride, count);
    if (last && QCU_THREAD < count)
        qcu_deliver_sum(work, QCU_BATCH_INDEX * count + QCU_THREAD, sum);
}

/* For a turn that has `parts` times QCU_MAX_KERNEL_SUMS sums, and submits them part by part. */
QCU_DEVICE void qcu_submit_part(qcu_work work, const double *sums, int part, int parts) {
    const int before = (QCU_BATCH_INDEX * (parts - 1) + part) * QCU_MAX_KERNEL_SUMS;
    work.partial += (size_t)before * qcu_partial_slots(work.blocks);
    work.result += before;
    if (part > 0)
        __syncthreads();
    qcu_submit_sums(work, sums, QCU_MAX_KERNEL_SUMS);
}

/* For a column that no block works on. */
QCU_DEVICE void qcu_submit_zeros(qcu_work work, int count) {
    if (work.result && QCU_BLOCK_INDEX == 0 && QCU_THREAD < count)
        qcu_deliver_sum(work, QCU_BATCH_INDEX * count + QCU_THREAD, 0);
}

#endif
