/* Multigrid as an attempt of the solver. */
#ifndef QCU_INVERT_BY_MULTIGRID_H
#define QCU_INVERT_BY_MULTIGRID_H

#include "policy.h"
#include "../multigrid/setup.h"

/* Iterations in f32 between true residuals, at most. */
enum { QCU_RUN_LIMIT = 24 };
/* Further rounds for vectors that are slow on their own links. */
enum { QCU_MAX_RESCUES = 2 };

/* The asymmetric Schur system in f64, whose residual is renewed between runs of the cycle. */
typedef struct qcu_outer_solve {
    qcu_system exact;
    const qcu_spinor *x, *b;
    qcu_spinor r;
    qcu_progress *progress;
} qcu_outer_solve;

/* Collective: one run for the columns that go on. Returns its worst iterations per digit. */
QCU_PRIVATE double qcu_run_between_updates(qcu_outer_solve *s, qcu_gcr *cycle, int limit) {
    qcu_gcr_order orders[QCU_MAX_BATCH] = QCU_ZEROED;
    for (int i = 0; i < s->r.columns; ++i) {
        const qcu_progress *p = &s->progress[i];
        const qcu_spinor r = qcu_column_view(&s->r, i, 1),
                         single = qcu_column_view(&cycle->r, i, 1);
        orders[i].limit = p->stopping                         ? 0
                          : p->budget - p->iterations < limit ? p->budget - p->iterations
                                                              : limit;
        orders[i].tolerance2 = fmax(0.9 * p->target2 / p->r2, 1e-8);
        QCU_BLAS(scaled_copy, qcu_reals(p->stopping ? 0 : 1 / sqrt(p->r2), 0, 0), &r, &single);
    }
    qcu_run_gcr(cycle, orders);
    double pace = 0;
    for (int i = 0; i < s->r.columns; ++i) {
        qcu_progress *p = &s->progress[i];
        if (p->stopping)
            continue;
        const qcu_spinor x = qcu_column_view(s->x, i, 1), b = qcu_column_view(s->b, i, 1),
                         r = qcu_column_view(&s->r, i, 1), step = qcu_column_view(&cycle->x, i, 1);
        const double before2 = p->r2;
        QCU_BLAS(axpy, qcu_reals(sqrt(before2), 0, 0), &step, &x);
        const double true2 = qcu_true_residual(&s->exact, &r, 1, &b, &x);
        p->iterations += orders[i].iterations;
        p->r2 = before2 * fmax(orders[i].r2, 0);
        /* The iterated residual gives the pace, since rounding may hold the true one back. */
        if (p->r2 > p->target2 || !(true2 < before2))
            pace = fmax(pace, p->r2 < before2 && isfinite(true2)
                                  ? 2 * orders[i].iterations / log10(before2 / p->r2)
                                  : 1e9);
        qcu_count_update(p, true2);
        p->stopping |= p->iterations >= p->budget;
    }
    return pace;
}

QCU_PRIVATE bool qcu_any_goes_on(const qcu_progress *progress, int columns) {
    bool any = false;
    for (int i = 0; i < columns; ++i)
        any = any || !progress[i].stopping;
    return any;
}

/* Collective. Vectors are refreshed as soon as they prove slow, or after the solve if they are only
 * worn. */
QCU_PRIVATE void qcu_iterate_multigrid(qcu_outer_solve *s, qcu_dirac *dirac, qcu_attempt attempt) {
    qcu_context *context = dirac->context;
    const bool adjoint = s->exact.mode == QCU_ADJOINT;
    /* Iterations per digit at which BiCGStab is faster, or at which there is no hope. */
    const double hopeless = attempt.has_fallback ? QCU_RUN_LIMIT : 20 * QCU_RUN_LIMIT;
    for (bool again = true; again && qcu_any_goes_on(s->progress, s->r.columns) &&
                            qcu_ready_multigrid(dirac, qcu_needs_dagger(dirac, adjoint));) {
        qcu_multigrid *mg = qcu_multigrid_in(dirac);
        const bool moved = mg->vectors_version != dirac->gauge->version;
        const qcu_field like = qcu_pattern_like(s->b, QCU_F32, s->b->columns);
        qcu_scope scope = qcu_scope_open(context);
        qcu_wilson schur;
        qcu_cycle cycle;
        qcu_gcr gcr = QCU_ZEROED;
        gcr.op = &schur.op;
        gcr.preconditioner = &cycle.op;
        gcr.mode = s->exact.mode;
        gcr.kept = QCU_OUTER_KEPT;
        if (qcu_prepare_wilson(&schur, &scope, dirac, QCU_SCHUR_ASYMMETRIC, QCU_PLAIN, &like,
                               QCU_FAST_LINKS) &&
            qcu_prepare_cycle(&cycle, &scope, dirac, gcr.mode, attempt.storage, &like))
            qcu_prepare_gcr(&gcr, &scope);
        again = false;
        for (bool ok = qcu_all_ok(context, true);
             ok && !again && qcu_any_goes_on(s->progress, s->r.columns);) {
            const double pace = qcu_run_between_updates(s, &gcr, QCU_RUN_LIMIT);
            mg->fresh_pace = moved ? mg->fresh_pace : fmax(mg->fresh_pace, fmin(pace, 3));
            mg->worn = mg->worn || (moved && pace > 1.5 * fmax(mg->fresh_pace, 1));
            again = pace > QCU_RUN_LIMIT / 4.0 && (moved || mg->rescues < QCU_MAX_RESCUES);
            mg->rescues += again && !moved;
            mg->worn = mg->worn || again;

            mg->experience.useless = !again && pace > hopeless;
            ok = qcu_all_ok(context, !mg->experience.useless);
        }
        for (int i = 0; i < s->r.columns; ++i)
            s->progress[i].too_slow = mg->experience.useless && !s->progress[i].stopping;
        qcu_release_gcr(&gcr);
        qcu_scope_close(&scope);
    }
}

/* Collective: M^ x = b or its adjoint. */
QCU_PRIVATE void qcu_solve_schur_by_multigrid(qcu_dirac *dirac, qcu_mode mode, qcu_attempt attempt,
                                              const qcu_spinor *x, const qcu_spinor *b,
                                              qcu_progress *progress) {
    const qcu_spinor first = qcu_column_view(b, 0, 1);
    qcu_outer_solve s = {QCU_ZEROED, x, b, QCU_ZEROED, progress};
    s.exact.mode = mode;
    QCU_BLAS(zero, QCU_NO_COEFFICIENTS, x);
    if (qcu_all_ok(b->context, qcu_take_spinor(&s.r, b, QCU_F64, b->columns)) &&
        qcu_bind(&s.exact.bound, dirac, QCU_SCHUR_ASYMMETRIC, mode, QCU_F64, &first, true)) {
        double norms[QCU_MAX_BATCH];
        qcu_convert(b, &s.r);
        QCU_BLAS(norm2, QCU_NO_COEFFICIENTS, b);
        qcu_collect_sums(b->context, norms, b->columns);
        for (int i = 0; i < b->columns; ++i)
            qcu_count_update(&progress[i], norms[i]);
        qcu_iterate_multigrid(&s, dirac, attempt);
    }
    qcu_unbind(&s.exact.bound);
    qcu_give_back_spinor(&s.r);
}

/* Under QCU_AUTO, a hierarchy that cannot be had is no error: the next attempt takes over. A batch
 * that does not fit beside one that exists is still split. */
QCU_PRIVATE void qcu_do_without_multigrid(qcu_dirac *dirac, int columns) {
    qcu_error *error = &dirac->context->comm.error;
    qcu_multigrid *mg = qcu_multigrid_in(dirac);
    if (qcu_all_ok(dirac->context, true) || !mg || (mg->vectors_version && columns > 1) ||
        (error->status != QCU_ERROR_MEMORY && error->status != QCU_ERROR_ARGUMENT &&
         error->status != QCU_ERROR_STAGNATED))
        return;
    error->status = QCU_OK;
    mg->experience.useless = true;
    qcu_free_levels(dirac->context, mg);
}

/* M: M^ e_e = r_e - M_eo A^-1 r_o, and e_o follows. The symmetric complement is A^-1 M^. */
QCU_PRIVATE void qcu_correct_by_multigrid(const qcu_problem *problem, qcu_attempt attempt,
                                          const qcu_spinor *e, const qcu_spinor *r,
                                          qcu_progress *progress) {
    qcu_dirac *dirac = problem->dirac;
    const qcu_form form = problem->params.form;
    const bool adjoint = problem->params.mode == QCU_ADJOINT, full = form == QCU_FULL,
               symmetric = form == QCU_SCHUR_SYMMETRIC;
    const int parity = qcu_first_parity(r->sites);
    const double hop = dirac->couplings.hop;
    const qcu_spinor x = qcu_parity_view(e, parity), b = qcu_parity_view(r, parity),
                     e_odd = qcu_parity_view(e, 1), r_odd = qcu_parity_view(r, 1);
    qcu_wilson exact = QCU_ZEROED;
    if (qcu_bind(&exact, dirac, QCU_SCHUR_ASYMMETRIC, QCU_PLAIN, QCU_F64, &b, true) &&
        qcu_multigrid_of(dirac)) {
        qcu_give_back_spinor(&exact.between);
        qcu_multigrid_in(dirac)->requested |= !attempt.has_fallback;
        if (full) {
            qcu_run_diagonal(&exact, &exact.inverse[1], adjoint, &e_odd, &r_odd);
            qcu_hop(&exact, adjoint, &b, hop, &e_odd, &b, QCU_EPILOGUE_SUM, NULL);
        }
        if (symmetric && !adjoint)
            qcu_run_diagonal(&exact, &exact.diagonal[parity], false, &b, &b);
        for (int i = 0; i < r->columns; ++i)
            progress[i].target2 *=
                symmetric && !adjoint ? 0.5 * pow(dirac->couplings.mass, 2) : 0.98;
        qcu_solve_schur_by_multigrid(dirac, problem->params.mode, attempt, &x, &b, progress);
        if (attempt.has_fallback)
            qcu_do_without_multigrid(dirac, r->columns);
        if (symmetric && adjoint)
            qcu_run_diagonal(&exact, &exact.diagonal[parity], true, &x, &x);
        if (full)
            qcu_hop(&exact, adjoint, &e_odd, hop, &x, &r_odd, QCU_EPILOGUE_ON_SUM,
                    &exact.inverse[1]);
    }
    qcu_unbind(&exact);
}

#endif
