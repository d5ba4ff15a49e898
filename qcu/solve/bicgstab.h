/* BiCGStab, which takes a new shadow residual when the old one has become orthogonal to r. */
#ifndef QCU_SOLVE_BICGSTAB_H
#define QCU_SOLVE_BICGSTAB_H

#include "krylov.h"

QCU_PRIVATE void qcu_run_bicgstab(qcu_krylov *k) {
    if (!qcu_krylov_start(k, 4, true))
        return;
    const qcu_spinor *r = &k->r, *shadow = &k->vectors[0], *p = &k->vectors[1], *v = &k->vectors[2],
                     *t = &k->vectors[3];
    qcu_complex_f64 rho = {0, 0};
    double shadow2 = 0;
    bool restart = true;
    while (!k->stopped) {
        if (restart) {
            qcu_convert(r, shadow);
            qcu_convert(r, p);
            shadow2 = k->r2;
            rho = qcu_cmake_f64(k->r2, 0);
        }
        qcu_apply_system(k->inner, v, p);
        const qcu_complex_f64 alpha = qcu_quotient(rho, qcu_dot_of(shadow, v));
        if (!qcu_is_finite(alpha))
            break;
        QCU_BLAS(caxpy, qcu_one_complex(qcu_cneg_f64(alpha)), v, r);
        qcu_apply_system(k->inner, t, r);
        double t2 = 0, sums[3];
        const qcu_complex_f64 omega = qcu_projection(t, r, &t2);
        if (!qcu_is_finite(omega))
            break;
        QCU_BLAS(bicgstab_update, qcu_two_complexes(alpha, omega), p, r, &k->step, t, shadow);
        qcu_collect_sums(r->context, sums, 3);
        qcu_complex_f64 new_rho = {sums[0], sums[1]};
        if (qcu_count_iteration(k, sums[2])) {
            qcu_reliable_update(k);
            new_rho = qcu_dot_of(shadow, r);
        }
        const qcu_complex_f64 beta =
            qcu_cmul_f64(qcu_quotient(new_rho, rho), qcu_quotient(alpha, omega));
        rho = new_rho;
        restart = !qcu_is_finite(beta) || qcu_cnorm_f64(rho) < 1e-30 * shadow2 * k->r2;
        if (!restart && !k->stopped)
            QCU_BLAS(cxpaypbz, qcu_two_complexes(qcu_cneg_f64(qcu_cmul_f64(beta, omega)), beta), r,
                     v, p);
    }
    qcu_add_step(k);
}

#endif
