/* Conjugate gradients. A system that is not Hermitian is solved through A^+ A x = A^+ b, in the
 * arrangement that still iterates b - A x itself. */
#ifndef QCU_SOLVE_CG_H
#define QCU_SOLVE_CG_H

#include "krylov.h"

/* z = A^+ r, unless z is r itself. Returns |z|^2. */
QCU_PRIVATE double qcu_cg_gradient(const qcu_krylov *k, const qcu_spinor *z) {
    if (z == &k->r)
        return k->r2;
    qcu_apply_system_adjoint(k->inner, z, &k->r);
    return qcu_norm2_of(z);
}

QCU_PRIVATE void qcu_run_cg(qcu_krylov *k) {
    if (!qcu_krylov_start(k, 2, false))
        return;
    qcu_context *context = k->b->context;
    const bool hermitian = qcu_is_hermitian(k->inner);
    const qcu_spinor *p = &k->vectors[0], *q = &k->vectors[1], *z = hermitian ? &k->r : q;
    double z2 = qcu_cg_gradient(k, z);
    qcu_convert(z, p);
    const double rounding2 = k->storage == QCU_F64 ? 1e-30 : 1e-13;
    double operator_norm2 = 0;
    while (!k->stopped) {
        qcu_apply_system(k->inner, q, p);
        if (hermitian)
            QCU_BLAS(real_dot, QCU_NO_COEFFICIENTS, p, q);
        else
            QCU_BLAS(norm2, QCU_NO_COEFFICIENTS, q);
        const double alpha = z2 / qcu_real_sum(context);
        operator_norm2 = fmax(operator_norm2, 1 / alpha);
        /* Once A^+ r is only rounding, what remains of r lies outside the range of A. */
        if (!(alpha > 0 && isfinite(alpha)) ||
            (!hermitian && z2 < rounding2 * operator_norm2 * k->r2))
            return;
        QCU_BLAS(axpy_norm2, qcu_reals(-alpha, 0, 0), q, &k->r);
        const bool update = qcu_count_iteration(k, qcu_real_sum(context)) || k->stopped;
        if (update) {
            QCU_BLAS(axpy, qcu_reals(alpha, 0, 0), p, k->x);
            qcu_reliable_update(k);
            if (k->stopped)
                return;
        }
        const double old_z2 = z2;
        z2 = qcu_cg_gradient(k, z);
        if (update)
            QCU_BLAS(xpay, qcu_reals(z2 / old_z2, 0, 0), z, p);
        else
            QCU_BLAS(axpyZpbx, qcu_reals(alpha, z2 / old_z2, 0), p, k->x, z);
    }
}

#endif
