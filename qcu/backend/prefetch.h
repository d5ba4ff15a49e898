/* Asking for memory before it is read, so that a later load finds it in the second-level cache. */
#ifndef QCU_BACKEND_PREFETCH_H
#define QCU_BACKEND_PREFETCH_H

#include "kernel.h"

QCU_DEVICE void qcu_prefetch(const void *place) {
#if QCU_ON_CUDA
    asm volatile("prefetch.global.L2 [%0];" ::"l"(place));
#else
    __builtin_prefetch(place, 0, 2);
#endif
}

#endif
