/* M, G and the field strength in place on arrays in su2hmc's layout and basis. The calls of either
 * precision pass their arrays as `given`, since the two structs differ only in their pointers. */
#ifndef QCU_DIRAC_WILSON_ARRAYS_SU2HMC_H
#define QCU_DIRAC_WILSON_ARRAYS_SU2HMC_H

#include "../../../field/gauge_import.h"
#include "../../../field/presets.h"
#include "../../../gauge/staple.h"
#include "apply.h"

typedef struct qcu_field_strength_move {
    qcu_walk walk;
    qcu_view view;
} qcu_field_strength_move;

#ifndef QCU_WITHOUT_SU2
/* The first row of F / i in each plane. */
QCU_KERNEL(qcu_export_field_strength_kernel, qcu_field_strength_move) {
    const qcu_field_strength_move *a = QCU_ARGUMENTS(qcu_field_strength_move);
    const int plane = QCU_BATCH_INDEX;
    QCU_FOR_ITEMS (n) {
        const qcu_item item = qcu_walk_both(&a->walk, n * QCU_LANES_F64);
        const qcu_su2_hermitian_v64 f = qcu_su2_field_strength_v64(
            &a->walk, &item, qcu_plane_axis(plane, 0), qcu_plane_axis(plane, 1));
        double e[4][QCU_LANES_F64];
        memcpy(e, f.e, sizeof e);
        for (int lane = 0; lane < QCU_LANES_F64; ++lane) {
            const qcu_item site = qcu_item_at(&a->walk.geometry, item.parity, item.site + lane);
            const qcu_complex_f64 row[2] = {{e[0][lane], 0}, {e[2][lane], -e[1][lane]}};
            qcu_su2_view_put_rows_f64(
                &a->view, a->view.access,
                qcu_view_site(&a->view, site.x) + plane * a->view.direction_offset[1], 1, 1, row);
        }
    }
}
#endif

/* `stride` leads from a spinor's colour, a direction or a plane to the next. */
QCU_PRIVATE qcu_layout qcu_su2hmc_layout(qcu_storage precision, int64_t stride) {
    qcu_layout layout = qcu_layout_preset(QCU_SU2HMC);
    layout.precision = precision;
    layout.memory = QCU_DEVICE_MEMORY;
    layout.colour_stride = layout.direction_stride = stride * 2 * qcu_storage_bytes(precision);
    return layout;
}

QCU_PRIVATE bool qcu_view_su2hmc(qcu_context *context, qcu_storage precision, int64_t stride,
                                 qcu_array_shape shape, const char *name, const void *first,
                                 const void *second, qcu_view *view) {
    const int64_t volume = qcu_local_volume(context);
    return QCU_REQUIRE(context, !stride || (stride >= volume && stride < (int64_t)1 << 48),
                       "the stride of %s is %lld, but this rank has %lld sites", name,
                       (long long)stride, (long long)volume) &&
           qcu_view_in_place(context, precision, qcu_su2hmc_layout(precision, stride), "arrays",
                             shape, name, first, second, view);
}

/* Fills `arrays`, and the view of the links. */
QCU_PRIVATE bool qcu_view_su2hmc_links(qcu_context *context, qcu_storage precision,
                                       const void *given, qcu_su2hmc_arrays_f64 *arrays,
                                       qcu_view *view) {
    if (!QCU_REQUIRE(context, context->colours == 2,
                     "su2hmc's arrays need a context with two colours") ||
        !QCU_REQUIRE(context, given, "arrays is NULL"))
        return false;
    memcpy(arrays, given, sizeof *arrays);
    return qcu_view_su2hmc(context, precision, arrays->link_stride,
                           qcu_link_array(context, QCU_COLOUR_INDEX), "u11 or u12", arrays->u11,
                           arrays->u12, view);
}

QCU_PRIVATE bool qcu_view_su2hmc_planes(qcu_context *context, qcu_storage precision,
                                        const qcu_su2hmc_arrays_f64 *arrays, qcu_view *view) {
    qcu_array_shape shape = qcu_complex_array(QCU_ALL_SITES, QCU_PLANES, 1, 2, QCU_OF_PLANES);
    shape.split = QCU_COLOUR_INDEX;
    return qcu_view_su2hmc(context, precision, arrays->field_strength_stride, shape, "f11 or f12",
                           arrays->f11, arrays->f12, view);
}

QCU_PRIVATE qcu_status qcu_apply_to_su2hmc(qcu_context *context, const char *call,
                                           qcu_storage precision, qcu_spinor_kind kind,
                                           const qcu_dirac_params *params, qcu_mode mode, void *out,
                                           const void *in, const void *given) {
    if (!qcu_enter(context, call))
        return qcu_leave(context);
    qcu_su2hmc_arrays_f64 arrays = QCU_ZEROED;
    qcu_array_arguments a = QCU_ZEROED;
    a.precision = precision;
    a.copies = 1 + (kind == QCU_GORKOV);
    a.with_diagonal = true;
    const qcu_array_shape spinors = qcu_spinor_array(context, QCU_ALL_SITES, a.copies);
    const bool ok =
        qcu_start_array_call(context, params, mode, &a) &&
        qcu_view_su2hmc_links(context, precision, given, &arrays, &a.links) &&
        qcu_view_su2hmc(context, precision, arrays.out_stride, spinors, "out", out, NULL, &a.out) &&
        qcu_view_su2hmc(context, precision, arrays.in_stride, spinors, "in", in, NULL, &a.in) &&
        (!qcu_needs_clover(&a) ||
         (QCU_REQUIRE(context, arrays.f11,
                      "csw is set, but f11 is NULL; qcu_su2hmc_field_strength fills f11 and f12") &&
          qcu_view_su2hmc_planes(context, precision, &arrays, &a.clover)));
    return qcu_end_array_call(context, params, mode, &a, ok);
}

/* The leaves need the links' corners, so they are taken from a copy with ghosts. */
QCU_PRIVATE qcu_status qcu_fill_su2hmc_planes(qcu_context *context, const char *call,
                                              qcu_storage precision, const void *given) {
    qcu_su2hmc_arrays_f64 arrays = QCU_ZEROED;
    qcu_field_strength_move a = QCU_ZEROED;
    qcu_view links;
    if (!qcu_enter(context, call) ||
        !qcu_all_ok(context,
                    qcu_check_storage(context, precision, "the call's precision") &&
                        qcu_view_su2hmc_links(context, precision, given, &arrays, &links) &&
                        qcu_view_su2hmc_planes(context, precision, &arrays, &a.view) &&
                        QCU_REQUIRE(context,
                                    llabs(a.view.colour_stride) >= a.view.bytes &&
                                        !qcu_views_collide(&a.view, &links),
                                    "f11 or f12 overlaps another array")))
        return qcu_leave(context);
    const qcu_layout layout = qcu_su2hmc_layout(precision, arrays.link_stride);
    const void *const rows[] = {arrays.u11, arrays.u12};
    qcu_scope scope = qcu_scope_open(context);
    qcu_gauge copy;
    if (qcu_check_periodic(context, "this call") &&
        qcu_take_callers_links(&scope, &copy, rows, &layout, QCU_COLOUR_INDEX) &&
        qcu_check_no_boundary(&copy, "the field strength is periodic")) {
        a.walk = qcu_walk_of(&copy);
        QCU_IF_SU2(qcu_launch_each(context, qcu_export_field_strength_kernel, &a,
                                   qcu_local_volume(context) / QCU_LANES_F64, QCU_PLANES);)
    }
    qcu_scope_close(&scope);
    return qcu_leave(context);
}

#define QCU_TEMPLATE "../dirac/wilson/arrays/calls.inc.h"
#include "../../../core/each_precision.h"

#endif
