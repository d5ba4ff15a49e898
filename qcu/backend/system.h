/* What the CPU back end asks of Linux. Other systems do without.
 *
 * The C library hides these calls and their constants under -std=c11, and feature macros are the
 * host code's to set. So they are bound to their symbols here, under qcu's own names. */
#ifndef QCU_BACKEND_SYSTEM_H
#define QCU_BACKEND_SYSTEM_H

#include "../core/config.h"

enum { QCU_MAX_CORES = 4096, QCU_MADV_HUGEPAGE = 14 };

#ifdef __linux__
extern int qcu_madvise(void *start, size_t bytes, int advice) __asm__("madvise");
extern int qcu_getaffinity(int process, size_t bytes, void *mask) __asm__("sched_getaffinity");
#else
#define qcu_madvise(start, bytes, advice) ((void)(start), (void)(bytes))
#define qcu_getaffinity(process, bytes, mask) (-1)
#endif

/* 1 for each core that this thread may run on; for all of them if the system does not tell. */
QCU_PRIVATE void qcu_allowed_cores(uint16_t allowed[QCU_MAX_CORES]) {
    enum { QCU_WORD_BITS = 8 * sizeof(unsigned long) };
    unsigned long mask[QCU_MAX_CORES / QCU_WORD_BITS] = {0};
    const bool known = qcu_getaffinity(0, sizeof mask, mask) == 0;
    for (int core = 0; core < QCU_MAX_CORES; ++core)
        allowed[core] = !known || (mask[core / QCU_WORD_BITS] >> core % QCU_WORD_BITS & 1);
}

QCU_PRIVATE int qcu_count_cores(void) {
    uint16_t allowed[QCU_MAX_CORES];
    int count = 0;
    qcu_allowed_cores(allowed);
    for (int core = 0; core < QCU_MAX_CORES; ++core)
        count += allowed[core];
    return count;
}

#endif
