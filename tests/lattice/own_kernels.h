/* What a user could write with <qcu/kernel.h>, compiled for the back end under test. */
#ifndef TESTS_OWN_KERNELS_H
#define TESTS_OWN_KERNELS_H

#include <qcu/qcu.h>

/* M = mass + D on fields of one colour vector a site, antiperiodic in time. */
typedef struct staggered_quark {
    const qcu_gauge *gauge;
    double mass;
    int widest_batch; /* that it was applied to */
} staggered_quark;

QCU_API qcu_operator staggered_operator(staggered_quark *quark);

/* out(x) = the links along a path from x, times in[0] at its end, for each copy. The numbers are
 * the copies, the path's length, and its steps: mu + 1 forward, -(mu + 1) backward. */
QCU_API const qcu_site_kernel *transport_along_path(void);

#endif
