/* Converging each time slice by itself.
 *
 * A heavy quark's solution falls by many orders along time, and a small |b - A x| says nothing of
 * the slices where x is smaller still. So the residual is cleared on the slices that are good, and
 * the rest is a source of its own, whose solution corrects x. Each such round reaches further. */
#ifndef QCU_INVERT_SLICES_H
#define QCU_INVERT_SLICES_H

#include "../field/slice_norms.h"
#include "../field/slices.h"
#include "refinement.h"

/* Rounds that may fail to halve the residual of the slices that are left. */
enum { QCU_SLICE_STRIKES = 3 };

/* Of one column. */
typedef struct qcu_slice_progress {
    double left2; /* the residual on the slices that are not good yet; 0 once it is finished */
    int strikes;
} qcu_slice_progress;

/* Leaves in r the source of the column's next round, and returns the factor by which its residual
 * must fall: 1 if the column is finished. x2 has room for two norms of each slice. */
QCU_PRIVATE double qcu_judge_slices(const qcu_refinement *s, qcu_column *c,
                                    qcu_slice_progress *progress, double *x2) {
    const qcu_solve_params *p = &s->problem->params;
    const int slices = s->context->geometry.global[3];
    double *r2 = x2 + slices, all_x2 = 0, left2 = 0, least2 = INFINITY, worst2 = 0;
    char worst[48] = "residual on the time slices";
    bool underflows = false;
    qcu_judge(s, c, &c->x, &c->r2);
    qcu_sum_slices(s->context, &c->x, 3, x2);
    qcu_sum_slices(s->context, &c->r, 3, r2);
    for (int t = 0; t < slices; ++t)
        all_x2 += x2[t];
    for (int t = 0; t < slices; ++t) {
        /* A slice that vanishes by a symmetry is held to its neighbours. */
        const double between2 = fmin(x2[(t + 1) % slices], x2[(t + slices - 1) % slices]),
                     size2 = fmax(x2[t], between2) / all_x2 * c->b2,
                     allowed2 = p->slice_tolerance * p->slice_tolerance * size2;
        if (r2[t] > worst2 * size2) {
            worst2 = r2[t] / size2;
            snprintf(worst, sizeof worst, "residual on time slice %d", t);
        }
        underflows = underflows || (size2 > 0 && size2 < 1e-260);
        least2 = fmin(least2, allowed2);
        if (r2[t] <= allowed2 && c->r2 <= c->target2)
            qcu_clear_slice(&c->r, t);
        else
            left2 += r2[t];
    }
    progress->strikes += !(left2 < progress->left2 / 4);
    progress->left2 = left2;
    if (left2 != 0 && progress->strikes <= QCU_SLICE_STRIKES &&
        c->result->iterations < p->max_iterations)
        return fmin(0.5 * sqrt(least2 / left2), 0.1);
    if (left2 != 0)
        qcu_fall_short(s, c, worst, sqrt(worst2), "slice_tolerance", p->slice_tolerance);
    else if (underflows)
        qcu_record_failure(s->problem->shortfall, QCU_ERROR_STAGNATED,
                           "column %d: x falls by more than 10^130 along time, so that the norms "
                           "of its slices underflow",
                           (int)(c->result - s->problem->results));
    progress->left2 = 0;
    return 1;
}

/* One round for the columns that need it. False if none does, or after an error. */
QCU_PRIVATE bool qcu_correct_slices(qcu_refinement *s, qcu_slice_progress *progress,
                                    double *norms) {
    qcu_solve_result steps[QCU_MAX_BATCH] = QCU_ZEROED;
    qcu_refinement inner = QCU_ZEROED;
    qcu_problem round = *s->problem;
    double fall = 1;
    int spent = 0;
    for (int i = 0; i < s->x.columns; ++i) {
        qcu_column *c = &s->columns[i];
        if (progress[i].left2 != 0)
            fall = fmin(fall, qcu_judge_slices(s, c, &progress[i], norms));
        if (progress[i].left2 == 0)
            QCU_BLAS(zero, QCU_NO_COEFFICIENTS, &c->r);
        else if (c->result->iterations > spent)
            spent = c->result->iterations;
    }
    round.params.tolerance = fmax(fall, 1e-10);
    round.params.absolute = false;
    round.params.max_iterations -= spent;
    round.results = steps;
    round.result_count = s->x.columns;
    const bool ok =
        qcu_all_ok(s->context, fall < 1) && qcu_refine(&inner, &round, &s->r, QCU_F64, NULL, steps);
    for (int i = 0; ok && i < s->x.columns; ++i) {
        qcu_solve_result *result = s->columns[i].result;
        if (progress[i].left2 == 0)
            continue;
        QCU_BLAS(axpy, qcu_reals(1 / inner.columns[i].scale, 0, 0), &inner.columns[i].x,
                 &s->columns[i].x);
        result->iterations += steps[i].iterations;
        result->reliable_updates += steps[i].reliable_updates;
        result->method = steps[i].method;
        result->precision = steps[i].precision;
    }
    qcu_scope_close(&inner.scope);
    return ok;
}

/* A whole solve of at most QCU_MAX_BATCH columns; `guess` may be NULL. False after an error other
 * than a failure to converge; x is then as it was, or meets the tolerance. */
QCU_PRIVATE bool qcu_solve_batch(const qcu_problem *problem, const qcu_field *x, const qcu_field *b,
                                 const qcu_field *guess, qcu_solve_result *results) {
    qcu_refinement s = QCU_ZEROED;
    bool ok = qcu_refine(&s, problem, b, x->storage, guess, results);
    if (ok)
        qcu_deliver(&s, x);
    if (ok && problem->params.slice_tolerance != 0) {
        double *norms = QCU_NEW(s.context, double, 2 * (size_t)s.context->geometry.global[3]);
        qcu_slice_progress progress[QCU_MAX_BATCH] = QCU_ZEROED;
        for (int i = 0; i < b->columns; ++i)
            if (s.columns[i].b2 > 0 && s.columns[i].r2 <= s.columns[i].target2)
                progress[i].left2 = INFINITY;
        for (ok = qcu_all_ok(s.context, norms != NULL); ok;)
            ok = qcu_correct_slices(&s, progress, norms);
        ok = qcu_all_ok(s.context, true);
        if (ok)
            qcu_deliver(&s, x);
        qcu_host_free(norms);
    }
    qcu_scope_close(&s.scope);
    return ok;
}

#endif
