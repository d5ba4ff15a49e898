/* Sums for a qcu_energy. The accept step needs H to far below 1, where H itself grows with the
 * volume. So each site's share is split into a multiple of 2^-10, and these add up exactly below
 * 2^43, and a remainder, whose sum stays small. */
#ifndef QCU_GAUGE_ENERGY_H
#define QCU_GAUGE_ENERGY_H

#include "../blas/run.h"
#include "api.h"

QCU_INLINE void qcu_add_energy(double sums[2], double term) {
    const double rounder = 6597069766656.0, coarse = (term + rounder) - rounder; /* 1.5 2^42 */
    sums[0] += coarse;
    sums[1] += term - coarse;
}

/* a Re x* (2 y - z): for z = A x, the value of y^+ A^-1 y to second order in the error of x. */
QCU_INLINE void qcu_energy_element_f64(const qcu_coefficients_f64 *k, qcu_element_f64 *e) {
    double term = 0;
    qcu_add_real_dot_f64(&term, e->x, qcu_cscale_add_f64(2, e->y, qcu_cneg_f64(e->z)));
    qcu_add_energy(e->sums, qcu_times_f64(k->a, term));
}

QCU_DEFINE_F64_OPERATOR(qcu_energy, "rrr", 2, 12)

/* Collective: the two pending sums. */
QCU_PRIVATE bool qcu_collect_energy(qcu_context *context, qcu_energy *energy, const char *what) {
    double sums[2];
    qcu_collect_sums(context, sums, 2);
    energy->coarse = sums[0];
    energy->fine = sums[1];
    return qcu_check_finite(context, sums, 2, what);
}

#endif
