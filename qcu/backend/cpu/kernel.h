/* What ../kernel.h describes, on the CPU: a kernel is a function that loops over a run of items. */
#ifndef QCU_BACKEND_CPU_KERNEL_H
#define QCU_BACKEND_CPU_KERNEL_H

/* One thread's run of items. */
typedef struct qcu_work {
    int64_t first, end;
    int batch_index;
    double *result;
} qcu_work;

#define QCU_KERNEL(name, type) static void name(const type *qcu_arguments, const qcu_work qcu_range)
#define QCU_PAIRING_KERNEL(name, type, registers) QCU_KERNEL(name, type)
#define QCU_KERNEL_OF(type) __typeof__(void (*)(const type *, qcu_work))
#define QCU_EARLY_ARGUMENTS(type) (qcu_arguments)
#define qcu_await_inputs() ((void)0)
#define QCU_FOR_ITEMS(i) for (int64_t i = qcu_range.first; (i) < qcu_range.end; ++(i))
#define QCU_FOR_SUMMED_ITEMS(i) QCU_FOR_ITEMS (i)

#define QCU_BATCH_INDEX qcu_range.batch_index
#define QCU_CHAINED false

enum { QCU_TILE_ITEMS = 1 };
#define QCU_TILE_ROOM(type, name, most) type name[most]
#define QCU_FIRST_SHARE 0
#define QCU_FOR_SHARES(share, count) for (int share = 0; (share) < (count); ++(share))
#define qcu_block_barrier() ((void)0)

QCU_INLINE void qcu_submit_sums(qcu_work work, const double *sums, int count) {
    for (int k = 0; k < count; ++k)
        work.result[k] = sums[k];
}

QCU_INLINE void qcu_submit_part(qcu_work work, const double *sums, int part, int parts) {
    (void)parts;
    work.result += (ptrdiff_t)QCU_MAX_KERNEL_SUMS * part;
    qcu_submit_sums(work, sums, QCU_MAX_KERNEL_SUMS);
}

QCU_INLINE void qcu_submit_zeros(qcu_work work, int count) {
    for (int k = 0; k < count; ++k)
        work.result[k] = 0;
}

QCU_INLINE bool qcu_vote_any(bool vote) { return vote; }

#endif
