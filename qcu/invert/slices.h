/* Converging each time slice by itself.
 *
 * A heavy quark's solution falls by many orders along time, and a small |b - A x| says nothing of
 * the slices where x is smaller still. So the residual is cleared on the slices that are good, and
 * the rest is a source of its own, whose solution corrects x. Each such round reaches further. */
#ifndef QCU_INVERT_SLICES_H
#define QCU_INVERT_SLICES_H

#include "../field/import.h"
#include "refinement.h"

/* Rounds that may fail to halve the residual of the slices that are left. */
enum { QCU_SLICE_STRIKES = 3 };

typedef struct qcu_clear_slice_arguments {
    qcu_geometry geometry;
    void *field;
    int slice, parts; /* parities times halves */
} qcu_clear_slice_arguments;

#define QCU_ONLY_F64
#define QCU_COLOUR_TEMPLATE "../invert/slices.inc.h"
#include "../core/each_storage.h"

/* For one column in f64, and a global slice. */
QCU_PRIVATE void qcu_clear_slice(const qcu_spinor *field, int slice) {
    qcu_context *context = field->context;
    const qcu_geometry *g = &context->geometry;
    const qcu_clear_slice_arguments arguments = {*g, field->data, slice - g->origin[3],
                                                 qcu_spinor_sites(field) / g->sites};
    if (arguments.slice >= 0 && arguments.slice < g->extent[3])
        qcu_launch(&context->device, QCU_PICK_F64(clear_slice, context->colours), &arguments,
                   qcu_face_sites(g, 3), QCU_LIGHT_ITEMS);
}

/* One column. Norms are of fields times `scale`, which brings |b| near 1. */
typedef struct qcu_sliced_column {
    double scale, b2;
    double left2; /* the residual on the slices that are not good yet */
    double fall;  /* by which that must fall for all to be good; 1 if they are */
    double worst; /* the largest residual of a slice, as slice_tolerance measures it */
    int worst_slice, strikes;
    bool finished, underflows;
} qcu_sliced_column;

typedef struct qcu_slice_solve {
    const qcu_problem *problem;
    qcu_system system;
    qcu_spinor r;
    double *x2, *r2; /* by slice */
    qcu_sliced_column columns[QCU_MAX_BATCH];
} qcu_slice_solve;

QCU_PRIVATE bool qcu_meets_tolerance(const qcu_solve_params *p, const qcu_solve_result *result) {
    return (p->absolute ? result->absolute_residual : result->residual) <= p->tolerance;
}

/* Collective: renews the column's state and result, and leaves in r the source of its next round.
 */
QCU_PRIVATE void qcu_judge_slices(const qcu_slice_solve *s, qcu_sliced_column *c,
                                  const qcu_spinor *x, const qcu_spinor *b, const qcu_spinor *r,
                                  qcu_solve_result *result) {
    const qcu_solve_params *p = &s->problem->params;
    const int slices = r->context->geometry.global[3];
    qcu_scale(c->scale, x, r);
    qcu_sum_slices(r->context, r, 3, s->x2);
    qcu_true_residual(&s->system, r, 1, b, x);
    qcu_scale(c->scale, r, r);
    qcu_sum_slices(r->context, r, 3, s->r2);
    double x2 = 0, r2 = 0, left2 = 0, least2 = INFINITY;
    for (int t = 0; t < slices; ++t) {
        x2 += s->x2[t];
        r2 += s->r2[t];
    }
    result->residual = sqrt(r2 / c->b2);
    result->absolute_residual = sqrt(r2) / c->scale;
    c->worst = 0;
    c->underflows = false;
    for (int t = 0; t < slices; ++t) {
        /* A slice that vanishes by a symmetry is held to its neighbours. */
        const double between2 = fmin(s->x2[(t + 1) % slices], s->x2[(t + slices - 1) % slices]),
                     size2 = fmax(s->x2[t], between2) / x2 * c->b2,
                     allowed2 = p->slice_tolerance * p->slice_tolerance * size2;
        if (s->r2[t] > c->worst * c->worst * size2) {
            c->worst = sqrt(s->r2[t] / size2);
            c->worst_slice = t;
        }
        c->underflows = c->underflows || (size2 > 0 && size2 < 1e-260);
        least2 = fmin(least2, allowed2);
        if (s->r2[t] <= allowed2 && qcu_meets_tolerance(p, result))
            qcu_clear_slice(r, t);
        else
            left2 += s->r2[t];
    }
    c->strikes += !(left2 < c->left2 / 4);
    c->left2 = left2;
    c->fall = left2 == 0 ? 1 : fmin(0.5 * sqrt(least2 / left2), 0.1);
    c->finished =
        left2 == 0 || c->strikes > QCU_SLICE_STRIKES || result->iterations >= p->max_iterations;
}

QCU_PRIVATE void qcu_report_slices(const qcu_problem *problem, const qcu_sliced_column *c,
                                   const qcu_solve_result *result) {
    const qcu_solve_params *p = &problem->params;
    const bool spent = result->iterations >= p->max_iterations;
    const int column = (int)(result - problem->results);
    if (c->left2 != 0)
        qcu_record_failure(problem->shortfall,
                           spent ? QCU_ERROR_MAX_ITERATIONS : QCU_ERROR_STAGNATED,
                           "column %d: %s at a residual of %.2e on time slice %d after %d "
                           "iterations, short of slice_tolerance %.2e",
                           column, spent ? "max_iterations reached" : "stagnated", c->worst,
                           c->worst_slice, result->iterations, p->slice_tolerance);
    else if (c->underflows)
        qcu_record_failure(problem->shortfall, QCU_ERROR_STAGNATED,
                           "column %d: x falls by more than 10^130 along time, so that the norms "
                           "of its slices underflow",
                           column);
}

/* Collective: one round for the columns that need it. False if none does, or after an error. */
QCU_PRIVATE bool qcu_correct_slices(qcu_slice_solve *s, const qcu_spinor *x, const qcu_spinor *b,
                                    qcu_solve_result *results) {
    qcu_solve_result steps[QCU_MAX_BATCH] = QCU_ZEROED;
    qcu_error ignored = *s->problem->shortfall;
    qcu_problem round = *s->problem;
    double fall = 1;
    int spent = 0;
    for (int i = 0; i < x->columns; ++i) {
        qcu_sliced_column *c = &s->columns[i];
        const qcu_spinor solution = qcu_column_view(x, i, 1), source = qcu_column_view(b, i, 1),
                         r = qcu_column_view(&s->r, i, 1);
        if (!c->finished)
            qcu_judge_slices(s, c, &solution, &source, &r, &results[i]);
        if (c->finished) {
            QCU_BLAS(zero, QCU_NO_COEFFICIENTS, &r);
        } else {
            fall = fmin(fall, c->fall);
            spent = results[i].iterations > spent ? results[i].iterations : spent;
        }
    }
    round.params.tolerance = fmax(fall, 1e-10);
    round.params.absolute = false;
    round.params.max_iterations -= spent;
    round.results = steps;
    round.result_count = x->columns;
    round.shortfall = &ignored;
    if (!qcu_all_ok(x->context, fall < 1) || !qcu_solve_batch(&round, &s->r, &s->r, NULL, steps))
        return false;
    for (int i = 0; i < x->columns; ++i) {
        const qcu_spinor solution = qcu_column_view(x, i, 1), step = qcu_column_view(&s->r, i, 1);
        if (s->columns[i].finished)
            continue;
        QCU_BLAS(axpy, qcu_reals(1 / s->columns[i].scale, 0, 0), &step, &solution);
        results[i].iterations += steps[i].iterations;
        results[i].reliable_updates += steps[i].reliable_updates;
        results[i].method = steps[i].method;
        results[i].precision = steps[i].precision;
    }
    return true;
}

/* Collective, on the solutions that qcu_solve_batch has found. Those that fell short there stay. */
QCU_PRIVATE bool qcu_converge_slices(const qcu_problem *problem, const qcu_spinor *x,
                                     const qcu_spinor *b, qcu_solve_result *results) {
    if (problem->params.slice_tolerance == 0)
        return true;
    qcu_context *context = b->context;
    const size_t slices = (size_t)context->geometry.global[3];
    const qcu_spinor first = qcu_column_view(b, 0, 1);
    qcu_slice_solve s = QCU_ZEROED;
    s.problem = problem;
    s.x2 = (double *)qcu_host_allocate(&context->comm.error, 2 * slices, sizeof *s.x2);
    s.r2 = s.x2 ? s.x2 + slices : NULL;
    bool ok = qcu_all_ok(context, s.x2 && qcu_take_spinor(&s.r, b, QCU_F64, b->columns)) &&
              qcu_bind_system(&s.system, problem, problem->params.form, QCU_F64, &first, true);
    for (int i = 0; ok && i < b->columns; ++i) {
        qcu_sliced_column *c = &s.columns[i];
        const qcu_spinor source = qcu_column_view(b, i, 1), r = qcu_column_view(&s.r, i, 1);
        ok = qcu_choose_scale(&source, &r, &c->scale, &c->b2);
        c->finished = c->b2 == 0 || !qcu_meets_tolerance(&problem->params, &results[i]);
        c->left2 = c->finished ? 0 : INFINITY;
    }
    while (ok && qcu_correct_slices(&s, x, b, results))
        continue;
    ok = qcu_all_ok(context, ok);
    for (int i = 0; ok && i < b->columns; ++i)
        qcu_report_slices(problem, &s.columns[i], &results[i]);
    qcu_unbind(&s.system.bound);
    qcu_give_back_spinor(&s.r);
    qcu_host_free(s.x2);
    return ok;
}

#endif
