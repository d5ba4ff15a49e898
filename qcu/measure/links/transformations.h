/* Gauge transformations g(x), of links and of any field that carries colour. */
#ifndef QCU_MEASURE_LINKS_TRANSFORMATIONS_H
#define QCU_MEASURE_LINKS_TRANSFORMATIONS_H

#include "../../blas/run.h"
#include "../../field/sources.h"
#include "../../gauge/rotation.h"
#include "transport.h"

typedef struct qcu_transformation_arguments {
    qcu_links g;
    qcu_parts field;
    int sites, copies, first_parity, reals;
    bool adjoint, unit;
} qcu_transformation_arguments;

#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../measure/links/transformations.inc.h"
#include "../../core/each_storage.h"

QCU_PRIVATE bool qcu_check_transformation(qcu_context *context, const qcu_field *g) {
    return QCU_OWN(context, g) &&
           QCU_MATCH(context,
                     g->shape.reals == qcu_matrix_reals(context) && g->shape.copies == 1 &&
                         g->storage == QCU_F64 && g->sites == QCU_ALL_SITES && g->columns == 1,
                     "g must be one f64 matrix of %d colours at every site, as from "
                     "qcu_transformation_create",
                     context->colours);
}

QCU_PRIVATE bool qcu_check_transformation_mode(qcu_context *context, qcu_mode mode) {
    return QCU_REQUIRE(context, (unsigned)mode <= QCU_ADJOINT,
                       "mode must be QCU_PLAIN or QCU_ADJOINT") &&
           QCU_REQUIRE_SAME(context, mode);
}

typedef enum qcu_group_element { QCU_FROM_ROWS, QCU_UNIT_ELEMENT } qcu_group_element;

/* Local to a rank, and without the ghosts. */
QCU_PRIVATE void qcu_put_in_group(const qcu_field *g, qcu_group_element element) {
    qcu_transformation_arguments a = QCU_ZEROED;
    a.g = qcu_links_of(g);
    a.unit = element == QCU_UNIT_ELEMENT;
    QCU_WALK(g->context, put_in_group, &a, 1);
}

/* Between a caller's transformation and one with ghosts. */
QCU_PRIVATE void qcu_copy_transformation(const qcu_field *from, const qcu_field *to) {
    const qcu_links source = qcu_links_of(from), target = qcu_links_of(to);
    for (int parity = 0; parity < 2; ++parity)
        qcu_device_copy(&to->context->device, qcu_links_part(&target, 0, parity),
                        qcu_links_part(&source, 0, parity),
                        qcu_field_site_bytes(to) * (size_t)to->context->geometry.sites);
}

/* Collective: g becomes 1 on fixed boundaries, and gets its ghosts. */
QCU_PRIVATE void qcu_complete_transformation(const qcu_field *g) {
    qcu_static_arguments first = qcu_static_slice(g, 0, 1);
    first.otherwise = 1;
    if (g->context->time_boundary.kind == QCU_TIME_SF)
        qcu_set_slice(g->context, &first);
    qcu_renew_matrix_ghosts(g, 1);
}

/* Collective, for a complete g. Each link is replaced in its place. */
QCU_PRIVATE void qcu_transform_links(qcu_gauge *gauge, const qcu_field *g, qcu_mode mode) {
    qcu_transport_arguments a = qcu_transport_along(gauge, QCU_BY_BATCH, &gauge->field);
    a.factors[0] = qcu_factor_at(g, 0, QCU_HERE, mode);
    a.factors[1] = qcu_factor_at(&gauge->field, QCU_BY_BATCH, QCU_HERE, QCU_PLAIN);
    a.factors[2] = qcu_factor_at(g, 0, QCU_AHEAD, mode == QCU_PLAIN ? QCU_ADJOINT : QCU_PLAIN);
    QCU_WALK(gauge->context, transport_matrices, &a, 4);
    qcu_gauge_changed(gauge);
}

QCU_API qcu_status qcu_transformation_create(qcu_context *context, qcu_field **g) {
    if (qcu_enter_outer(context, __func__)) {
        qcu_field_params params = QCU_ZEROED;
        params.shape.reals = qcu_matrix_reals(context);
        if (qcu_field_create(context, &params, g) == QCU_OK)
            qcu_put_in_group(*g, QCU_UNIT_ELEMENT);
    }
    return qcu_leave(context);
}

QCU_API qcu_status qcu_transformation_haar(qcu_context *context, qcu_field *g, qcu_random *random) {
    if (QCU_BEGIN(context,
                  qcu_check_transformation(context, g) && qcu_check_random(context, random))) {
        qcu_fill_noise(g, QCU_NOISE_GAUSSIAN, random);
        qcu_put_in_group(g, QCU_FROM_ROWS);
    }
    return qcu_leave(context);
}

/* Collective: the distance of g from the matrices of SU(N) that its rows give. `work` has ghosts.
 */
QCU_PRIVATE bool qcu_check_unitary_transformation(const qcu_field *g, const qcu_field *work) {
    qcu_context *context = g->context;
    qcu_field rounded = qcu_column_view(g, 0, 1);
    rounded.data = work->data;
    qcu_convert(g, &rounded);
    qcu_put_in_group(&rounded, QCU_FROM_ROWS);
    QCU_BLAS(mxpy, QCU_NO_COEFFICIENTS, g, &rounded);
    const double distance = sqrt(qcu_norm2_of(&rounded) / qcu_global_volume(context));
    return qcu_all_ok(context, true) &&
           QCU_REQUIRE(context, distance < 1e-6,
                       "g is not in SU(%d): it is off by %.1e in the mean", context->colours,
                       distance);
}

QCU_API qcu_status qcu_transform_gauge(qcu_context *context, const qcu_field *g, qcu_mode mode,
                                       qcu_gauge *gauge) {
    if (!QCU_BEGIN(context, qcu_check_transformation(context, g) && QCU_OWN(context, gauge) &&
                                qcu_check_transformation_mode(context, mode) &&
                                qcu_check_no_boundary(gauge, "g would not keep it")))
        return qcu_leave(context);
    qcu_scope scope = qcu_scope_open(context);
    const qcu_field work = qcu_take_matrices(&scope, 1);
    if (qcu_all_ok(context, true) && qcu_check_unitary_transformation(g, &work)) {
        qcu_copy_transformation(g, &work);
        qcu_complete_transformation(&work);
        qcu_transform_links(gauge, &work, mode);
    }
    qcu_scope_close(&scope);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_transform_field(qcu_context *context, const qcu_field *g, qcu_mode mode,
                                       qcu_field *field) {
    if (!QCU_BEGIN(context,
                   qcu_check_transformation(context, g) && QCU_OWN(context, field) &&
                       qcu_check_transformation_mode(context, mode) &&
                       QCU_REQUIRE(context, !qcu_fields_overlap(g, field), "g and field overlap") &&
                       QCU_MATCH(context, field->shape.reals % (2 * context->colours) == 0,
                                 "field has %d reals at a site, which are no whole number "
                                 "of colour vectors",
                                 field->shape.reals)))
        return qcu_leave(context);
    qcu_scope scope = qcu_scope_open(context);
    const qcu_field wide =
        field->storage == QCU_F64 ? *field : qcu_take_field(&scope, field, QCU_F64, 1);
    const int sites = context->geometry.sites;
    for (int i = qcu_all_ok(context, true) ? 0 : field->columns; i < field->columns; ++i) {
        const qcu_field column = qcu_column_view(field, i, 1),
                        *work = field->storage == QCU_F64 ? &column : &wide;
        const qcu_transformation_arguments a = {qcu_links_of(g),
                                                qcu_parts_of(work, 0),
                                                sites,
                                                field->shape.copies,
                                                qcu_first_parity(field->sites),
                                                field->shape.reals,
                                                mode == QCU_ADJOINT,
                                                false};
        if (work != &column)
            qcu_convert(&column, work);
        qcu_launch_each(context, QCU_PICK_LANES_F64(transform_vectors, context->colours), &a,
                        sites / QCU_LANES_F64, qcu_parities_of(field->sites));
        if (work != &column)
            qcu_convert(work, &column);
    }
    qcu_scope_close(&scope);
    return qcu_leave(context);
}

#endif
