/* (A + shift_i) x_i = b. Multi-shift CG gives guesses, and each then goes through the refinement,
 * which checks its true residual. */
#ifndef QCU_INVERT_SHIFTS_H
#define QCU_INVERT_SHIFTS_H

#include "../solve/multishift.h"
#include "slices.h"

/* In f32 the other shifts' residuals drift, and refining them costs more than it saves unless the
 * tolerance is loose. */
QCU_PRIVATE qcu_storage qcu_multishift_storage(const qcu_problem *problem, const qcu_field *b) {
    const qcu_solve_params *p = &problem->params;
    const bool loose = QCU_WITH_F32 && !p->absolute && p->tolerance >= 1e-5 &&
                       qcu_lowest_storage(problem->callers, b) != QCU_F64;
    return p->precision ? p->precision : loose ? QCU_F32 : QCU_F64;
}

/* Runs the CG of the least shift, on the columns of b times `scales`. `source` gets those, and x
 * their solutions. `shifted` and `shifts` are qcu_run_multishift's. */
QCU_PRIVATE bool qcu_guess_shifts(const qcu_problem *least, const qcu_field *x, const qcu_field *b,
                                  const qcu_field *source, double *scales, const qcu_field *shifted,
                                  qcu_shift *shifts) {
    const qcu_solve_params *p = &least->params;
    const qcu_field like = qcu_pattern_like(b, qcu_multishift_storage(least, b), b->columns);
    qcu_progress progress[QCU_MAX_BATCH] = QCU_ZEROED;
    for (int i = 0; i < b->columns; ++i) {
        const qcu_field given = qcu_column_view(b, i, 1), scaled = qcu_column_view(source, i, 1);
        double b2 = 0;
        if (!qcu_choose_scale(&given, &scaled, &scales[i], &b2))
            return false;
        qcu_scale(scales[i], &given, &scaled);
        progress[i].target2 = pow(0.7 * p->tolerance * (p->absolute ? scales[i] : sqrt(b2)), 2);
        progress[i].budget = p->max_iterations;
    }
    qcu_scope scope = qcu_scope_open(b->context);
    qcu_system exact, inner;
    qcu_krylov k = qcu_krylov_of(&exact.op, p->mode, x, source, progress);
    k.method = QCU_CG;
    k.inner = &inner.op;
    if (qcu_prepare_system(&exact, &scope, least, p->form, source, QCU_EXACT_LINKS) &&
        qcu_prepare_system(&inner, &scope, least, p->form, &like, QCU_FAST_LINKS))
        qcu_run_multishift(&k, shifted, shifts);
    for (int i = 0; i < shifted->columns; ++i)
        if (shifts[i].offset == 0)
            shifts[i].iterations = progress[i % b->columns].iterations;
    qcu_scope_close(&scope);
    return qcu_all_ok(b->context, true);
}

/* All shifts of the batch b, which is from column `first` on among a call's `sources`. x is the
 * call's whole. */
QCU_PRIVATE bool qcu_solve_shifted(const qcu_problem *problem, const qcu_field *x,
                                   const qcu_field *b, int first, int sources) {
    const int count = x->columns / sources, n = b->columns;
    const qcu_storage storage = qcu_step_storage(qcu_multishift_storage(problem, b));
    qcu_scope scope = qcu_scope_open(b->context);
    const qcu_field base = qcu_take_field(&scope, b, QCU_F64, n),
                    guesses = qcu_take_like(&scope, &base),
                    shifted = qcu_take_field(&scope, b, storage, count * n);
    qcu_shift few[64] = QCU_ZEROED; /* a rational term's, which must not allocate */
    qcu_shift *shifts =
        shifted.columns <= 64 ? few : QCU_NEW(b->context, qcu_shift, (size_t)shifted.columns);
    qcu_problem one = *problem;
    double scales[QCU_MAX_BATCH];
    one.shift = INFINITY;
    for (int i = 0; i < count; ++i)
        one.shift = fmin(one.shift, problem->shifts[i]);
    for (int i = 0; shifts && i < shifted.columns; ++i) {
        shifts[i].offset = problem->shifts[i / n] - one.shift;
        shifts[i].zeta = shifts[i].offset != 0;
    }
    bool ok = qcu_all_ok(b->context, shifts != NULL) &&
              qcu_guess_shifts(&one, &base, b, &guesses, scales, &shifted, shifts);
    for (int i = 0; ok && i < count; ++i) {
        const qcu_field solutions = qcu_column_view(x, i * sources + first, n);
        qcu_solve_result *results = problem->results + (ptrdiff_t)i * sources + first;
        for (int j = 0; j < n; ++j) {
            const qcu_field guess = qcu_column_view(&guesses, j, 1),
                            found = shifts[i * n + j].offset == 0
                                        ? qcu_column_view(&base, j, 1)
                                        : qcu_column_view(&shifted, i * n + j, 1);
            qcu_scale(1 / scales[j], &found, &guess);
            results[j].iterations = shifts[i * n + j].iterations;
            results[j].reliable_updates = 0;
        }
        one.shift = problem->shifts[i];
        ok = qcu_solve_batch(&one, &solutions, b, &guesses, results);
    }
    qcu_scope_close(&scope);
    qcu_host_free(shifts == few ? NULL : shifts);
    return ok;
}

#endif
