/* The covariant Laplacian over the three axes other than `axis`,
 *
 *     (L psi)(x) = sum over mu of U_mu(x) psi(x + mu) + U_mu^+(x - mu) psi(x - mu) - 2 psi(x),
 *
 * and Gaussian smearing, (1 + width^2 / (4 steps) L)^steps in space. Spinors go through tensors. */
#ifndef QCU_GAUGE_LAPLACIAN_H
#define QCU_GAUGE_LAPLACIAN_H

#include "../tensor/neighbours.h"
#include "../tensor/import.h"
#include "api.h"

/* The colour vectors that share a thread, and with it the links. */
enum { QCU_LAPLACE_VECTORS = 4 };

/* out = own in + weight (the sum over the neighbours), for `count` entries from `first` on. */
typedef struct qcu_laplace_arguments {
    qcu_geometry geometry, tensor_geometry;
    qcu_links links;
    qcu_entries out, in, ghosts;
    int axis, parity, first, count;
    double own, weight;
} qcu_laplace_arguments;

#define QCU_ONLY_F64
#define QCU_COLOUR_TEMPLATE "../gauge/laplacian.inc.h"
#include "../core/each_storage.h"

/* The Laplacian on tensors like one, with room for their ghosts. */
typedef struct qcu_laplace_job {
    qcu_laplace_arguments arguments;
    qcu_padded_field padded;
} qcu_laplace_job;

/* For shift + weight L. Local to a rank. */
QCU_PRIVATE qcu_laplace_job qcu_prepare_laplacian(qcu_scope *scope, const qcu_gauge *gauge,
                                                  int axis, double shift, double weight,
                                                  const qcu_tensor *like) {
    qcu_laplace_job job = QCU_ZEROED;
    qcu_laplace_arguments *a = &job.arguments;
    a->geometry = scope->context->geometry;
    a->tensor_geometry = qcu_tensor_geometry(scope->context);
    a->tensor_geometry.split &= ~(1 << axis);
    qcu_set_ghost_depth(&a->tensor_geometry, 1, QCU_FACES_ONLY);
    a->links = gauge->links;
    a->axis = axis;
    a->own = shift - 6 * weight;
    a->weight = weight;
    job.padded = qcu_padded_tensor(like);
    qcu_take_ghosts(scope, &a->tensor_geometry, &job.padded);
    a->ghosts = like->entries;
    a->ghosts.data = job.padded.ghosts.data;
    a->ghosts.parity_stride = (int64_t)job.padded.ghosts.parity_bytes;
    a->ghosts.entry_stride = (int64_t)job.padded.ghosts.copy_bytes;
    return job;
}

/* Collective, for tensors that do not overlap. */
QCU_PRIVATE void qcu_apply_laplacian(qcu_laplace_job *job, const qcu_tensor *out,
                                     const qcu_tensor *in) {
    qcu_context *context = in->context;
    qcu_laplace_arguments *a = &job->arguments;
    const int most = QCU_LAPLACE_VECTORS * context->colours;
    a->out = out->entries;
    a->in = in->entries;
    job->padded.local = qcu_padded_tensor(in).local;
    qcu_exchange_ghosts(context, &a->tensor_geometry, &job->padded, NULL, NULL);
    for (a->first = 0; a->first < in->count; a->first += most)
        for (a->parity = 0; a->parity < 2; ++a->parity) {
            a->count = in->count - a->first < most ? in->count - a->first : most;
            qcu_launch(&context->device, QCU_PICK_F64(laplacian, context->colours), a,
                       a->geometry.sites, QCU_HEAVY_ITEMS);
        }
}

QCU_PRIVATE bool qcu_check_laplacian(qcu_context *context, const qcu_gauge *gauge, int axis) {
    return QCU_REQUIRE_OWN(context, gauge, "gauge") && qcu_check_axis(context, axis) &&
           (axis == 3 ||
            qcu_check_no_boundary(gauge, "only the Laplacian in space stays clear of it"));
}

QCU_PRIVATE bool qcu_check_tensor_laplacian(qcu_context *context, const qcu_tensor *out,
                                            const qcu_tensor *in) {
    return qcu_check_complex_field(context, in, "in", QCU_ALL_SITES) &&
           QCU_CHECK(context, in->rank > 0 && in->params.shape[in->rank - 1] == context->colours,
                     QCU_ERROR_MISMATCH, "in has shape %s, which does not end in the %d colours",
                     qcu_text_of_shape(in->params.shape, in->rank).text, context->colours) &&
           qcu_check_result(context, out, "out", in, in->params.shape, in->rank, false);
}

QCU_API qcu_status qcu_tensor_laplacian(qcu_context *context, const qcu_gauge *gauge, int axis,
                                        qcu_tensor *out, const qcu_tensor *in) {
    if (!qcu_enter(context, __func__) ||
        !qcu_all_ok(context, qcu_check_laplacian(context, gauge, axis) &&
                                 qcu_check_tensor_laplacian(context, out, in)))
        return qcu_leave(context);
    qcu_scope scope = qcu_scope_open(context);
    const bool overlap = qcu_tensors_overlap(out, in);
    const qcu_tensor source =
        overlap ? qcu_take_entries(&scope, &in->params, in->count, context->geometry.sites) : *in;
    qcu_laplace_job job = qcu_prepare_laplacian(&scope, gauge, axis, 0, 1, &source);
    if (qcu_all_ok(context, true)) {
        if (overlap)
            qcu_copy_tensor(&source, in);
        qcu_apply_laplacian(&job, out, &source);
    }
    qcu_scope_close(&scope);
    return qcu_leave(context);
}

/* Collective: out = (shift + weight L)^steps in, one column at a time in f64. */
QCU_PRIVATE void qcu_iterate_laplacian(qcu_context *context, const qcu_gauge *gauge, int axis,
                                       double shift, double weight, int steps,
                                       const qcu_spinor *out, const qcu_spinor *in) {
    if (!qcu_all_ok(context, qcu_check_laplacian(context, gauge, axis) &&
                                 qcu_check_spinor(context, in, "the field") &&
                                 qcu_check_spinor(context, out, "out") &&
                                 QCU_CHECK(context, in->sites == QCU_ALL_SITES, QCU_ERROR_MISMATCH,
                                           "the field must be on all sites") &&
                                 qcu_check_alike(context, out, "out", in, "in")))
        return;
    const qcu_tensor_params like = QCU_ZEROED;
    qcu_scope scope = qcu_scope_open(context);
    qcu_tensor work[2];
    for (int i = 0; i < 2; ++i)
        work[i] = qcu_take_entries(&scope, &like, in->shape.copies * in->shape.reals / 2,
                                   context->geometry.sites);
    qcu_laplace_job job = qcu_prepare_laplacian(&scope, gauge, axis, shift, weight, &work[0]);
    const int columns = qcu_all_ok(context, true) ? in->columns : 0;
    for (int column = 0; column < columns; ++column) {
        const qcu_spinor from = qcu_column_view(in, column, 1),
                         to = qcu_column_view(out, column, 1);
        qcu_move_spinor_entries(&work[0], &from, true);
        for (int step = 0; step < steps; ++step)
            qcu_apply_laplacian(&job, &work[1 - step % 2], &work[step % 2]);
        qcu_move_spinor_entries(&work[steps % 2], &to, false);
    }
    qcu_scope_close(&scope);
}

QCU_API qcu_status qcu_laplacian(qcu_context *context, const qcu_gauge *gauge, int axis,
                                 qcu_spinor *out, const qcu_spinor *in) {
    if (qcu_enter(context, __func__))
        qcu_iterate_laplacian(context, gauge, axis, 0, 1, 1, out, in);
    return qcu_leave(context);
}

/* The Laplacian reaches -12, so a step multiplies the roughest modes by 1 - 3 width^2 / steps. */
QCU_PRIVATE bool qcu_check_gaussian_steps(qcu_context *context, double width, int steps) {
    const double growth = steps > 0 ? pow(fabs(1 - 3 * width * width / steps), steps) : 0;
    return qcu_check_number(context, width, "width") && QCU_REQUIRE_SAME(context, steps) &&
           QCU_REQUIRE(context, width >= 0 && (steps > 0 || (steps == 0 && width == 0)),
                       "width is %g and steps %d, but both must be positive", width, steps) &&
           QCU_REQUIRE(context, growth <= QCU_MAX_ROUGHENING,
                       "steps is %d, which would amplify the roughest modes %.3g times; width %g "
                       "is smooth from %.0f steps on",
                       steps, growth, width, ceil(1.5 * width * width));
}

QCU_API qcu_status qcu_smear_gaussian(qcu_context *context, const qcu_gauge *gauge, double width,
                                      int steps, qcu_spinor *spinor) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context, qcu_check_gaussian_steps(context, width, steps)))
        qcu_iterate_laplacian(context, gauge, 3, 1, steps ? width * width / (4.0 * steps) : 0,
                              steps, spinor, spinor);
    return qcu_leave(context);
}

#endif
