/* The covariant Laplacian, and Gaussian smearing with it. Spinors go through tensors. */
#ifndef QCU_GAUGE_LAPLACIAN_H
#define QCU_GAUGE_LAPLACIAN_H

#include "../tensor/neighbours.h"
#include "../tensor/import.h"
#include "api.h"

/* The colour vectors that share a thread, and with it the links. */
enum { QCU_LAPLACE_VECTORS = 4 };

/* out = own in + weight (the sum over the neighbours) */
typedef struct qcu_laplace_arguments {
    qcu_neighbourhood from;
    qcu_geometry geometry;
    qcu_links links;
    qcu_entries out;
    int axis;
    double own, weight;
} qcu_laplace_arguments;

#define QCU_ONLY_F64
#define QCU_COLOUR_TEMPLATE "../gauge/laplacian.inc.h"
#include "../core/each_storage.h"

/* Collective: out = (shift + weight Laplacian) in, for tensors that do not overlap. */
QCU_PRIVATE void qcu_apply_laplacian(const qcu_gauge *gauge, int axis, double shift, double weight,
                                     const qcu_tensor *out, const qcu_tensor *in) {
    qcu_context *context = gauge->context;
    const int most = QCU_LAPLACE_VECTORS * context->colours;
    const qcu_neighbourhood none = QCU_ZEROED;
    qcu_laplace_arguments a = {none, context->geometry,  gauge->links, out->entries,
                               axis, shift - 6 * weight, weight};
    a.from.entries = in->entries;
    for (; a.from.first < in->count; a.from.first += most)
        for (a.from.parity = 0; a.from.parity < 2; ++a.from.parity) {
            a.from.count = in->count - a.from.first < most ? in->count - a.from.first : most;
            qcu_launch_beside(context, &a.from, 15 ^ 1 << axis,
                              (qcu_kernel)QCU_PICK_F64(laplacian, context->colours), &a);
        }
}

QCU_PRIVATE bool qcu_check_laplacian(qcu_context *context, const qcu_gauge *gauge, int axis) {
    return QCU_REQUIRE_OWN(context, gauge, "gauge") && qcu_check_axis(context, axis) &&
           (axis == 3 ||
            qcu_check_no_boundary(gauge, "only the Laplacian in space stays clear of it"));
}

QCU_API qcu_status qcu_tensor_laplacian(qcu_context *context, const qcu_gauge *gauge, int axis,
                                        qcu_tensor *out, const qcu_tensor *in) {
    qcu_tensor copy = QCU_ZEROED;
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(
            context,
            qcu_check_laplacian(context, gauge, axis) &&
                qcu_check_complex_field(context, in, "in", QCU_ALL_SITES) &&
                QCU_CHECK(
                    context, in->rank > 0 && in->params.shape[in->rank - 1] == context->colours,
                    QCU_ERROR_MISMATCH, "in has shape %s, which does not end in the %d colours",
                    qcu_text_of_shape(in->params.shape, in->rank).text, context->colours) &&
                qcu_check_result(context, out, "out", in, in->params.shape, in->rank, false) &&
                (!qcu_tensors_overlap(out, in) ||
                 qcu_take_tensor(context, &copy, &in->params, in->count,
                                 context->geometry.sites)))) {
        if (copy.context)
            qcu_copy_tensor(&copy, in);
        qcu_apply_laplacian(gauge, axis, 0, 1, out, copy.context ? &copy : in);
    }
    qcu_give_back_tensor(&copy);
    return qcu_leave(context);
}

/* Collective: out = (shift + weight Laplacian)^steps in, one column at a time in f64. */
QCU_PRIVATE void qcu_iterate_laplacian(qcu_context *context, const qcu_gauge *gauge, int axis,
                                       double shift, double weight, int steps,
                                       const qcu_spinor *out, const qcu_spinor *in) {
    const qcu_tensor_params like = QCU_ZEROED;
    qcu_tensor work[2] = QCU_ZEROED;
    bool ok = qcu_check_laplacian(context, gauge, axis) &&
              QCU_REQUIRE_OWN(context, in, "the field") && QCU_REQUIRE_OWN(context, out, "out") &&
              QCU_CHECK(context, in->sites == QCU_ALL_SITES, QCU_ERROR_MISMATCH,
                        "the field must be on all sites") &&
              qcu_check_alike(context, out, "out", in, "in");
    for (int i = 0; ok && i < 2; ++i)
        ok = qcu_take_tensor(context, &work[i], &like, 4 * in->shape.copies * context->colours,
                             context->geometry.sites);
    ok = qcu_all_ok(context, ok);
    for (int column = 0; ok && column < in->columns; ++column) {
        const qcu_spinor from = qcu_column_view(in, column, 1),
                         to = qcu_column_view(out, column, 1);
        qcu_move_spinor_entries(&work[0], &from, true);
        for (int step = 0; step < steps; ++step)
            qcu_apply_laplacian(gauge, axis, shift, weight, &work[1 - step % 2], &work[step % 2]);
        qcu_move_spinor_entries(&work[steps % 2], &to, false);
    }
    qcu_give_back_tensor(&work[0]);
    qcu_give_back_tensor(&work[1]);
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
