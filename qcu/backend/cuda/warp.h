/* For kernels in which a warp is a block of 8 sites in each of 4 columns, so that the columns can
 * share what they have in common. Such a kernel's qcu_batch has `sharing_warps`. A thread block
 * then stays on its multiprocessor, and itself goes through the items and columns. */
#ifndef QCU_BACKEND_CUDA_WARP_H
#define QCU_BACKEND_CUDA_WARP_H

#include "sums.h"

/* From compute capability 8.0 on, a thread block can have 99 kB of memory. */
#define QCU_COLUMNS_IN_WARPS (QCU_FIRST(__CUDA_ARCH_LIST__) >= 800)

enum {
    QCU_WARP_COLUMNS = QCU_WARP / QCU_BLOCK,
    QCU_SHARING_WARPS = QCU_THREADS / QCU_BLOCK, /* the most in a thread block */
    QCU_BATCH_SUMS = QCU_MAX_BATCH * QCU_MAX_KERNEL_SUMS
};

#define QCU_SITE_IN_WARP ((int)threadIdx.x)
#define QCU_COLUMN_IN_WARP ((int)threadIdx.y)
#define QCU_WARP_IN_BLOCK ((int)threadIdx.z)
#define QCU_LANE_IN_WARP (QCU_BLOCK * QCU_COLUMN_IN_WARP + QCU_SITE_IN_WARP)

/* The first of the `width` items that the thread block takes at a time. */
#define QCU_FOR_BLOCK_ITEMS(first, width)                                                          \
    for (int first = (width)*blockIdx.y; first < qcu_range.end; first += (width)*qcu_range.blocks)

/* The items are whole blocks of sites, so the threads of a warp stay together. */
#define QCU_FOR_WARP_ITEMS(item)                                                                   \
    for (int item = QCU_THREADS * blockIdx.y + QCU_BLOCK * threadIdx.z + threadIdx.x;              \
         item < qcu_range.end; item += QCU_THREADS * qcu_range.blocks)

QCU_DEVICE void *qcu_warp_memory(size_t warp_bytes) {
    extern __shared__ int4 qcu_memory_of_warps[];
    return (char *)qcu_memory_of_warps + warp_bytes * threadIdx.z;
}

QCU_DEVICE void qcu_warp_barrier(void) { __syncwarp(); }

/* For a team of `warps` warps, one of up to 15 in its thread block. */
QCU_DEVICE void qcu_team_barrier(int team, int warps) {
    if (warps == 1)
        __syncwarp();
    else
        asm volatile("bar.sync %0, %1;" ::"r"(1 + team), "r"(QCU_WARP * warps) : "memory");
}

/* A bit for the vote of each lane. */
QCU_DEVICE unsigned qcu_votes(bool vote) { return __ballot_sync(QCU_WHOLE_WARP, vote); }

/* Hides how an address in device memory came about, or its parts would be added anew to every
 * offset from it. */
QCU_DEVICE const void *qcu_in_registers(const void *address) {
    asm("" : "+l"(address));
    __builtin_assume(__isGlobal(address));
    return address;
}

/* sum + the word's two signed 16-bit numbers times the two signed low bytes of `factors` */
QCU_DEVICE int qcu_dot_i16(int word, int factors, int sum) {
#if __CUDA_ARCH__ >= 610
    return __dp2a_lo(word, factors, sum);
#else
    return sum + (int16_t)word * (int8_t)factors + (word >> 16) * (int8_t)(factors >> 8);
#endif
}

/* Adds the terms of a column's 8 sites, so that site k returns sum k. While a thread has several,
 * it trades half of them for its partner's other half. */
QCU_DEVICE float qcu_sum_over_sites(float terms[QCU_MAX_KERNEL_SUMS]) {
    QCU_FOR_UNROLLED (step, 3) {
        const int gap = 4 >> step;
        const bool upper = QCU_SITE_IN_WARP & gap;
        QCU_FOR_UNROLLED (k, 4)
            if (k < gap)
                terms[k] = (upper ? terms[k + gap] : terms[k]) +
                           __shfl_xor_sync(QCU_WHOLE_WARP, upper ? terms[k] : terms[k + gap], gap);
    }
    return terms[0];
}

/* The same over all columns of the warp, for the first one. The others return 0. */
QCU_DEVICE float qcu_sum_over_warp(float terms[QCU_MAX_KERNEL_SUMS]) {
    float sum = qcu_sum_over_sites(terms);
    for (int gap = QCU_BLOCK; gap < QCU_WARP; gap *= 2)
        sum += __shfl_xor_sync(QCU_WHOLE_WARP, sum, gap);
    return QCU_COLUMN_IN_WARP == 0 ? sum : 0;
}

/* Waits for every `step`th block's sum from `first` up to `end`, takes them out and adds them. */
QCU_DEVICE double qcu_gather_warp_sums(volatile uint64_t *slots, int first, int step, int end) {
    enum { AT_ONCE = 9 };
    double sum = 0;
    QCU_NO_UNROLL
    for (; first < end; first += AT_ONCE * step) {
        uint64_t bits[AT_ONCE];
        for (bool waiting = true; waiting; waiting = qcu_vote_any(waiting)) {
            waiting = false;
            QCU_FOR_UNROLLED (i, AT_ONCE) {
                bits[i] = first + i * step < end ? slots[(first + i * step) * QCU_BATCH_SUMS] : 0;
                waiting |= bits[i] == QCU_AWAITED;
            }
        }
        QCU_FOR_UNROLLED (i, AT_ONCE)
            if (first + i * step < end) {
                sum += __longlong_as_double((long long)bits[i]);
                slots[(first + i * step) * QCU_BATCH_SUMS] = QCU_AWAITED;
            }
    }
    return sum;
}

/* As qcu_submit_sums, from each warp's sums of all columns. The last block gathers the others'. */
QCU_DEVICE void qcu_submit_warp_sums(qcu_work work, const float (*of_warps)[QCU_BATCH_SUMS],
                                     int warps) {
    __shared__ double parts[QCU_SHARING_WARPS * QCU_WARP / QCU_BATCH_SUMS][QCU_BATCH_SUMS];
    const int count = warps * QCU_WARP / QCU_BATCH_SUMS;
    const int thread = QCU_WARP * QCU_WARP_IN_BLOCK + QCU_LANE_IN_WARP, last = (int)work.blocks - 1,
              part = thread / QCU_BATCH_SUMS, k = thread % QCU_BATCH_SUMS;
    const bool gathers = (int)blockIdx.y == last;
    double sum = 0;
    __syncthreads();
    if (part < count) {
        sum = gathers ? qcu_gather_warp_sums(work.partial + k, part, count, last) : 0;
        for (int warp = part; warp < warps; warp += count)
            sum += of_warps[warp][k];
        parts[part][k] = sum;
    }
    __syncthreads();
    if (part > 0)
        return;
    QCU_FOR_UNROLLED (other, count - 1)
        sum += parts[1 + other][k];
    if (!gathers)
        work.partial[blockIdx.y * QCU_BATCH_SUMS + k] = qcu_bits_of_sum(sum);
    else if (k < (int)work.columns * QCU_MAX_KERNEL_SUMS)
        qcu_deliver_sum(work, k, sum);
}

#endif
