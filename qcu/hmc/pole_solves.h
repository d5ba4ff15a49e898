/* A rational function of a term's operator on a field, by multi-shift CG. All functions here are
 * collective. */
#ifndef QCU_HMC_POLE_SOLVES_H
#define QCU_HMC_POLE_SOLVES_H

#include "rational_range.h"

/* The poles of a function from `first` on, for K or R. */
typedef struct qcu_pole_solves {
    qcu_rational_flavours *f;
    qcu_term *term; /* that counts the iterations */
    qcu_dirac *dirac;
    const qcu_rational *r;
    int first, count;
    double tolerance;
} qcu_pole_solves;

QCU_PRIVATE qcu_pole_solves qcu_all_poles(qcu_rational_flavours *f, qcu_dirac *dirac,
                                          const qcu_rational *r) {
    const qcu_pole_solves all = {
        f, f->poles.term, dirac, r, 0, r->poles, f->solves.energy_tolerance};
    return all;
}

/* Column k is (F^+ F + shifts[first + k])^-1 b, or there is an error. */
QCU_PRIVATE qcu_spinor qcu_solve_poles(qcu_pole_solves s, qcu_scope *scope, const qcu_spinor *b) {
    qcu_context *context = scope->context;
    const qcu_spinor x =
        s.count ? qcu_take_field(scope, b, QCU_F64, s.count) : qcu_column_view(b, 0, 0);
    qcu_solve_result results[QCU_MAX_POLES] = QCU_ZEROED;
    if (qcu_all_ok(context, qcu_check_term_operators(context, &s.f->solves, s.f->form)) && s.count)
        qcu_call_solver(
            context, context->comm.error.call,
            qcu_with_shifts(qcu_rational_problem(s.f, s.dirac, s.tolerance), s.r->shifts + s.first),
            &x, b, results);
    qcu_term_count_iterations(s.term, results[0].iterations);
    return x;
}

/* From the scope: constant b + the residues times the columns of x, unless there is an error. */
QCU_PRIVATE qcu_spinor qcu_sum_poles(qcu_pole_solves s, qcu_scope *scope, double constant,
                                     const qcu_spinor *b, const qcu_spinor *x) {
    const qcu_spinor sum = qcu_take_like(scope, b);
    if (!qcu_all_ok(scope->context, true))
        return sum;
    qcu_scale(constant, b, &sum);
    for (int k = s.count - 1; k >= 0; --k) {
        const qcu_spinor column = qcu_column_view(x, k, 1);
        QCU_BLAS(axpy, qcu_reals(s.r->residues[s.first + k], 0, 0), &column, &sum);
    }
    return sum;
}

/* The whole function on b, likewise. */
QCU_PRIVATE qcu_spinor qcu_apply_rational(qcu_pole_solves s, qcu_scope *scope,
                                          const qcu_spinor *b) {
    const qcu_spinor x = qcu_solve_poles(s, scope, b),
                     sum = qcu_sum_poles(s, scope, s.r->constant, b, &x);
    qcu_scope_drop(scope, x.data);
    return sum;
}

#endif
