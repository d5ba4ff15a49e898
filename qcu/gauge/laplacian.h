/* The covariant Laplacian over the three axes other than `axis`,
 *
 *     (L psi)(x) = sum over mu of U_mu(x) psi(x + mu) + U_mu^+(x - mu) psi(x - mu) - 2 psi(x),
 *
 * and Gaussian smearing, (1 + width^2 / (4 steps) L)^steps in space. Both work on batches in f64,
 * whose copies are spinors or single colour vectors. A tensor goes through a field of the latter.
 */
#ifndef QCU_GAUGE_LAPLACIAN_H
#define QCU_GAUGE_LAPLACIAN_H

#include "../backend/prefetch.h"
#include "../blas/run.h"
#include "../field/ghosts.h"
#include "../tensor/import.h"
#include "../tensor/roll.h"
#include "api.h"
#include "staple.h"

/* out = own in + weight (the sum over the neighbours) */
typedef struct qcu_laplace_arguments {
    qcu_walk walk;
    qcu_parts out, in, ghosts;
    int axis, copies;
    int lead; /* the sites by which the CPU prefetches: just beyond the furthest neighbour */
    double own, weight;
} qcu_laplace_arguments;

#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../gauge/laplacian.inc.h"
#include "../core/each_storage.h"

/* Collective, for fields that do not overlap. */
QCU_PRIVATE void qcu_apply_laplacian(qcu_laplace_arguments *a, const qcu_field *out,
                                     const qcu_field *in) {
    qcu_context *context = in->context;
    qcu_padded_field padded = qcu_padded_field_of(in);
    qcu_geometry faces = context->geometry;
    faces.corners = false;
    faces.depth[a->axis] = 0;
    padded.ghosts = qcu_packed_parts(&padded, a->ghosts.data, faces.all_sites - faces.sites);
    qcu_exchange_ghosts(context, &faces, &padded, NULL, NULL);
    a->out = qcu_padded_field_of(out).local;
    a->in = padded.local;
    a->ghosts = padded.ghosts;
    const int copies = in->columns * a->copies;
    if (in->shape.reals == 2 * context->colours)
        QCU_WALK(context, laplace_vector, a, copies);
    else if (QCU_SIMT && copies % 2 == 0 && !(faces.split & ~(1 << a->axis)))
        QCU_WALK(context, laplace_two_spinors, a, copies / 2);
    else
        QCU_WALK(context, laplace_spinor, a, copies);
}

/* Collective: out = (shift + weight L)^steps in. The steps go back and forth between two fields, of
 * which `out` is one if it is in f64. */
QCU_PRIVATE void qcu_iterate_laplacian(const qcu_gauge *gauge, int axis, double shift,
                                       double weight, int steps, const qcu_field *out,
                                       const qcu_field *in) {
    qcu_context *context = gauge->context;
    const qcu_geometry *g = &context->geometry;
    const int batch = (int)fmin(in->columns, qcu_batch_limit(in));
    const bool direct = out->storage == QCU_F64,
               apart = direct && in->storage == QCU_F64 && !qcu_fields_overlap(out, in);
    qcu_scope scope = qcu_scope_open(context);
    qcu_field work[2];
    for (int i = 0; i < 2; ++i)
        work[i] =
            (i ? apart && steps == 1 : direct) ? *out : qcu_take_field(&scope, in, QCU_F64, batch);
    qcu_laplace_arguments a = QCU_ZEROED;
    a.walk = qcu_walk_of(gauge);
    if (axis == 3) /* no hop in time, so no slabs */
        a.walk.order = qcu_tile_order_of(g, 0);
    a.axis = axis;
    a.lead = g->sites / g->inner[3] / (axis == 3 ? g->inner[2] : 1) + 2 * QCU_BLOCK;
    a.copies = in->shape.copies;
    a.own = shift - 6 * weight;
    a.weight = weight;
    if (g->split)
        a.ghosts.data = (char *)qcu_take_bytes(
            &scope, 2 * (size_t)(g->all_sites - g->sites) * (size_t)(batch * a.copies) *
                        qcu_site_bytes(QCU_F64, in->shape.reals));
    for (int first = qcu_all_ok(context, true) ? 0 : in->columns; first < in->columns;
         first += batch) {
        const qcu_field last = qcu_column_view(out, first, batch),
                        pair[2] = {direct ? last : qcu_column_view(&work[0], 0, last.columns),
                                   qcu_column_view(&work[1], 0, last.columns)};
        qcu_field now = qcu_column_view(in, first, batch);
        if (now.storage != QCU_F64 || (steps % 2 && now.data == pair[0].data)) {
            qcu_convert(&now, &pair[steps % 2]);
            now = pair[steps % 2];
        }
        for (int left = steps; left > 0; now = pair[--left % 2])
            qcu_apply_laplacian(&a, &pair[(left - 1) % 2], &now);
        if (!direct)
            qcu_convert(&now, &last);
    }
    qcu_scope_close(&scope);
}

QCU_PRIVATE bool qcu_check_laplacian(qcu_context *context, const qcu_gauge *gauge, int axis) {
    return QCU_OWN(context, gauge) && qcu_check_axis(context, axis) &&
           (axis == 3 ||
            (qcu_check_periodic(context, "a Laplacian with hops in time") &&
             qcu_check_no_boundary(gauge, "only the Laplacian in space stays clear of it")));
}

/* Between a tensor and a field whose copies are its colour vectors. */
QCU_KERNEL(qcu_move_colour_vectors_kernel, qcu_tensor_move) {
    const qcu_tensor_move *a = QCU_ARGUMENTS(qcu_tensor_move);
    const qcu_site_format format =
        qcu_site_format_of(8, a->move.over.field.format.reals, QCU_SITE_DATA);
    const int *extent = a->move.over.geometry.extent, colours = format.reals / 2;
    QCU_FOR_ITEMS (item) {
        const qcu_visit v = qcu_visit_of(&a->move.over, item, QCU_BATCH_INDEX);
        const int site =
            (v.x[0] + extent[0] * (v.x[1] + extent[1] * (v.x[2] + extent[2] * v.x[3]))) / 2;
        for (int c = 0; c < colours; ++c) {
            char *place =
                qcu_entry_place(&a->entries, v.parity, site, colours * QCU_BATCH_INDEX + c);
            double *re = (double *)((char *)v.part + qcu_site_offset(format, v.site) +
                                    qcu_real_offset(8, 2 * c)),
                   *im = re + qcu_real_offset(8, 1) / 8;
            const qcu_complex_f64 z = a->move.flow == QCU_IMPORT
                                          ? qcu_load_entry(&a->entries, place)
                                          : qcu_cmake_f64(*re, *im);
            if (a->move.flow == QCU_IMPORT)
                *re = z.re, *im = z.im;
            else
                qcu_store_entry(&a->entries, place, z);
        }
    }
}

QCU_PRIVATE void qcu_move_colour_vectors(const qcu_field *field, const qcu_tensor *t,
                                         qcu_flow flow) {
    const qcu_tensor_move a = {qcu_move_of(field, flow), t->entries};
    qcu_launch_each(t->context, qcu_move_colour_vectors_kernel, &a, qcu_local_volume(t->context),
                    field->shape.copies);
}

QCU_API qcu_status qcu_tensor_laplacian(qcu_context *context, const qcu_gauge *gauge, int axis,
                                        qcu_tensor *out, const qcu_tensor *in) {
    if (!QCU_BEGIN(context,
                   qcu_check_laplacian(context, gauge, axis) &&
                       qcu_check_complex_field(context, in, "in", QCU_ALL_SITES) &&
                       QCU_MATCH(context,
                                 in->rank > 0 && in->params.shape[in->rank - 1] == context->colours,
                                 "in has shape %s, which does not end in the %d colours",
                                 qcu_shape_text(in).text, context->colours) &&
                       qcu_check_result(context, out, "out", *in)))
        return qcu_leave(context);
    const qcu_field like =
        qcu_field_pattern(context, qcu_shape_of(2 * context->colours, in->count / context->colours),
                          QCU_F64, QCU_ALL_SITES, 1);
    qcu_scope scope = qcu_scope_open(context);
    const qcu_field vectors = qcu_take_like(&scope, &like), result = qcu_take_like(&scope, &like);
    qcu_move_colour_vectors(&vectors, in, QCU_IMPORT);
    qcu_iterate_laplacian(gauge, axis, 0, 1, 1, &result, &vectors);
    qcu_move_colour_vectors(&result, out, QCU_EXPORT);
    qcu_scope_close(&scope);
    return qcu_leave(context);
}

QCU_PRIVATE bool qcu_check_whole_spinor(qcu_context *context, const qcu_spinor *spinor) {
    return qcu_check_spinor(context, spinor, "the field") &&
           QCU_MATCH(context, spinor->sites == QCU_ALL_SITES, "the field must be on all sites");
}

QCU_API qcu_status qcu_laplacian(qcu_context *context, const qcu_gauge *gauge, int axis,
                                 qcu_spinor *out, const qcu_spinor *in) {
    if (QCU_BEGIN(context, qcu_check_laplacian(context, gauge, axis) &&
                               qcu_check_whole_spinor(context, in) &&
                               qcu_check_spinor(context, out, "out") &&
                               qcu_check_alike(context, out, "out", in, "in")))
        qcu_iterate_laplacian(gauge, axis, 0, 1, 1, out, in);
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
    if (QCU_BEGIN(context, qcu_check_gaussian_steps(context, width, steps) &&
                               QCU_OWN(context, gauge) &&
                               qcu_check_whole_spinor(context, spinor)) &&
        steps > 0)
        qcu_iterate_laplacian(gauge, 3, 1, width * width / (4.0 * steps), steps, spinor, spinor);
    return qcu_leave(context);
}

#endif
