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
    char *field;
    qcu_site_format format;
    int slice, parts; /* parities times copies */
} qcu_clear_slice_arguments;

QCU_KERNEL(qcu_clear_slice_kernel, qcu_clear_slice_arguments) {
    const qcu_clear_slice_arguments *a = QCU_ARGUMENTS(qcu_clear_slice_arguments);
    QCU_FOR_ITEMS (n) {
        const int site = qcu_slice_site(&a->geometry, a->slice, (int)n);
        for (int part = 0; part < a->parts; ++part) {
            char *first = a->field + qcu_site_offset(a->format, part * a->geometry.sites + site);
            for (int k = 0; k < a->format.reals; ++k)
                *(double *)(first + qcu_real_offset(sizeof(double), k)) = 0;
        }
    }
}

/* For one column in f64, and a global slice. */
QCU_PRIVATE void qcu_clear_slice(const qcu_field *field, int slice) {
    const qcu_geometry *g = &field->context->geometry;
    qcu_clear_slice_arguments a = QCU_ZEROED;
    a.geometry = *g;
    a.field = (char *)field->data;
    a.format.real_bytes = sizeof(double);
    a.format.reals = field->shape.reals;
    a.slice = slice - g->origin[3];
    a.parts = (int)(qcu_field_sites(field) / g->sites);
    if (a.slice >= 0 && a.slice < g->extent[3])
        qcu_launch(&field->context->device, qcu_clear_slice_kernel, &a, qcu_face_sites(g, 3),
                   QCU_LIGHT_ITEMS);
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
    qcu_system judge;
    qcu_field r;
    double *x2, *r2; /* by slice */
    qcu_sliced_column columns[QCU_MAX_BATCH];
} qcu_slice_solve;

QCU_PRIVATE bool qcu_meets_tolerance(const qcu_solve_params *p, const qcu_solve_result *result) {
    return (p->absolute ? result->absolute_residual : result->residual) <= p->tolerance;
}

/* Renews the column's state and result, and leaves in r the source of its next round.
 */
QCU_PRIVATE void qcu_judge_slices(const qcu_slice_solve *s, qcu_sliced_column *c,
                                  const qcu_field *x, const qcu_field *b, const qcu_field *r,
                                  qcu_solve_result *result) {
    const qcu_solve_params *p = &s->problem->params;
    const int slices = r->context->geometry.global[3];
    qcu_scale(c->scale, x, r);
    qcu_sum_slices(r->context, r, 3, s->x2);
    qcu_true_residual(&s->judge.op, p->mode, r, 1, b, x);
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

/* One round for the columns that need it. False if none does, or after an error. */
QCU_PRIVATE bool qcu_correct_slices(qcu_slice_solve *s, const qcu_field *x, const qcu_field *b,
                                    qcu_solve_result *results) {
    qcu_solve_result steps[QCU_MAX_BATCH] = QCU_ZEROED;
    qcu_error ignored = *s->problem->shortfall;
    qcu_problem round = *s->problem;
    double fall = 1;
    int spent = 0;
    for (int i = 0; i < x->columns; ++i) {
        qcu_sliced_column *c = &s->columns[i];
        const qcu_field solution = qcu_column_view(x, i, 1), source = qcu_column_view(b, i, 1),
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
        const qcu_field solution = qcu_column_view(x, i, 1), step = qcu_column_view(&s->r, i, 1);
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

QCU_PRIVATE bool qcu_prepare_slices(qcu_slice_solve *s, qcu_scope *scope,
                                    const qcu_problem *problem, const qcu_field *b) {
    s->problem = problem;
    s->r = qcu_take_field(scope, b, QCU_F64, b->columns);
    return qcu_all_ok(b->context, true) && qcu_prepare_judge(&s->judge, scope, problem, b);
}

/* On the solutions that qcu_solve_batch has found. Those that fell short there stay. */
QCU_PRIVATE bool qcu_converge_slices(const qcu_problem *problem, const qcu_field *x,
                                     const qcu_field *b, qcu_solve_result *results) {
    if (problem->params.slice_tolerance == 0)
        return true;
    qcu_context *context = b->context;
    const size_t slices = (size_t)context->geometry.global[3];
    qcu_scope scope = qcu_scope_open(context);
    qcu_slice_solve s = QCU_ZEROED;
    s.x2 = (double *)qcu_host_allocate(&context->comm.error, 2 * slices, sizeof *s.x2);
    s.r2 = s.x2 ? s.x2 + slices : NULL;
    bool ok = qcu_prepare_slices(&s, &scope, problem, b) && s.x2;
    for (int i = 0; ok && i < b->columns; ++i) {
        qcu_sliced_column *c = &s.columns[i];
        const qcu_field source = qcu_column_view(b, i, 1), r = qcu_column_view(&s.r, i, 1);
        ok = qcu_choose_scale(&source, &r, &c->scale, &c->b2);
        c->finished = c->b2 == 0 || !qcu_meets_tolerance(&problem->params, &results[i]);
        c->left2 = c->finished ? 0 : INFINITY;
    }
    while (ok && qcu_correct_slices(&s, x, b, results))
        continue;
    ok = qcu_all_ok(context, ok);
    for (int i = 0; ok && i < b->columns; ++i)
        qcu_report_slices(problem, &s.columns[i], &results[i]);
    qcu_scope_close(&scope);
    qcu_host_free(s.x2);
    return ok;
}

#endif
