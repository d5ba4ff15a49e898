/* Energies of fields, summed as observables.h describes. */
#ifndef QCU_GAUGE_ENERGY_H
#define QCU_GAUGE_ENERGY_H

#include "../blas/run.h"
#include "observables.h"

QCU_INLINE void qcu_energy_element_f64(const qcu_coefficients_f64 *k, qcu_element_f64 *e) {
    double term = 0;
    qcu_add_real_dot_f64(&term, e->x, qcu_cscale_add_f64(2, e->y, qcu_cneg_f64(e->z)));
    qcu_add_energy(e->sums, qcu_times_f64(k->a, term));
}

QCU_DEFINE_F64_OPERATOR(qcu_energy, "rrr", 2, 12)

/* Collective: a Re x^+ (2 y - z). For z = A x, that is a y^+ A^-1 y to second order in the error
 * of x. */
QCU_PRIVATE bool qcu_quadratic_energy(double a, const qcu_field *x, const qcu_field *y,
                                      const qcu_field *z, const char *what, qcu_energy *energy) {
    double sums[2];
    QCU_BLAS(energy, qcu_reals(a, 0, 0), x, y, z);
    qcu_collect_sums(x->context, sums, 2);
    energy->coarse = sums[0];
    energy->fine = sums[1];
    return qcu_check_finite(x->context, sums, 2, what);
}

#endif
