/* M, G and the field strength in place on arrays in su2hmc's layout and basis. */
#ifndef QCU_DIRAC_WILSON_ARRAYS_SU2HMC_H
#define QCU_DIRAC_WILSON_ARRAYS_SU2HMC_H

#include "../../../field/gauge_import.h"
#include "../../../field/presets.h"
#include "apply.h"

/* A qcu_su2hmc_arrays of either precision. */
typedef struct qcu_native_arrays {
    const void *u[2], *f[2];
    int64_t link_stride, field_strength_stride, in_stride, out_stride;
} qcu_native_arrays;

/* Checks an array, and gives its stride in bytes; 0 on failure. */
QCU_PRIVATE int64_t qcu_native_stride(qcu_context *context, qcu_storage precision,
                                      const void *array, int64_t stride, const char *name) {
    const int64_t volume = 2 * (int64_t)context->geometry.sites,
                  real_bytes = qcu_storage_bytes(precision);
    const bool ok =
        qcu_check_array(context, array, (size_t)real_bytes << QCU_SIMT, QCU_DEVICE_MEMORY, name) &&
        QCU_REQUIRE(context, !stride || (stride >= volume && stride < (int64_t)1 << 48),
                    "the stride of %s is %lld, but this rank has %lld sites", name,
                    (long long)stride, (long long)volume);
    return ok ? 2 * real_bytes * (stride ? stride : volume) : 0;
}

QCU_PRIVATE bool qcu_resolve_pair(qcu_context *context, qcu_storage precision,
                                  const void *const arrays[2], int64_t stride, char letter,
                                  qcu_array_pair *pair) {
    bool ok = true;
    for (int column = 0; ok && column < 2; ++column) {
        const char name[] = {letter, '1', (char)('1' + column), '\0'};
        pair->base[column] = (char *)arrays[column];
        pair->stride = qcu_native_stride(context, precision, arrays[column], stride, name);
        ok = pair->stride != 0;
    }
    return ok;
}

QCU_PRIVATE bool qcu_resolve_native_spinors(qcu_context *context, qcu_storage precision,
                                            const void *array, int64_t stride, const char *name,
                                            qcu_view *view) {
    view->base = (char *)array;
    view->colour_stride = qcu_native_stride(context, precision, array, stride, name);
    view->row_stride = 2 * view->colour_stride;
    return view->colour_stride != 0;
}

/* From the first to the last byte of an array with this many components. */
QCU_PRIVATE size_t qcu_native_bytes(const qcu_context *context, qcu_storage precision,
                                    int64_t stride, int components) {
    return (size_t)(stride * (components - 1) +
                    4 * (int64_t)context->geometry.sites * qcu_storage_bytes(precision));
}

QCU_PRIVATE bool qcu_pair_overlaps(const qcu_context *context, qcu_storage precision,
                                   const qcu_array_pair *pair, int matrices, const void *array,
                                   size_t bytes) {
    const size_t own = qcu_native_bytes(context, precision, pair->stride, matrices);
    return pair->stride && (qcu_overlap(pair->base[0], own, array, bytes) ||
                            qcu_overlap(pair->base[1], own, array, bytes));
}

QCU_PRIVATE bool qcu_check_native(qcu_context *context, const qcu_native_arrays *arrays) {
    return QCU_REQUIRE(context, context->colours == 2,
                       "su2hmc's arrays need a context with two colours") &&
           QCU_REQUIRE_SET(context, arrays);
}

QCU_PRIVATE bool qcu_resolve_native_call(qcu_context *context, const qcu_array_call *call,
                                         const qcu_native_arrays *arrays, qcu_array_arguments *a) {
    const qcu_storage precision = call->precision;
    a->native = true;
    a->with_clover = a->couplings.csw[0] != 0 || a->couplings.csw[1] != 0;
    a->order = qcu_tile_order_of(&context->geometry,
                                 qcu_site_bytes(precision, 16) * 4 * (size_t)a->copies);
    if (!qcu_check_native(context, arrays) ||
        !qcu_resolve_native_spinors(context, precision, call->out, arrays->out_stride, "out",
                                    &a->out) ||
        !qcu_resolve_native_spinors(context, precision, call->in, arrays->in_stride, "in",
                                    &a->in) ||
        !qcu_resolve_pair(context, precision, arrays->u, arrays->link_stride, 'u', &a->link_pair) ||
        (a->with_clover &&
         !(QCU_REQUIRE(
               context, arrays->f[0],
               "csw is set, but f11 is NULL; qcu_su2hmc_field_strength fills f11 and f12") &&
           qcu_resolve_pair(context, precision, arrays->f, arrays->field_strength_stride, 'f',
                            &a->field_pair))))
        return false;
    const size_t bytes = qcu_native_bytes(context, precision, a->out.colour_stride, 8 * a->copies);
    return QCU_REQUIRE(context,
                       !qcu_overlap(call->out, bytes, call->in,
                                    qcu_native_bytes(context, precision, a->in.colour_stride,
                                                     8 * a->copies)),
                       "out and in overlap") &&
           QCU_REQUIRE(context,
                       !qcu_pair_overlaps(context, precision, &a->link_pair, 4, call->out, bytes) &&
                           !qcu_pair_overlaps(context, precision, &a->field_pair, QCU_PLANES,
                                              call->out, bytes),
                       "out overlaps the links or the field strength");
}

QCU_PRIVATE qcu_status qcu_apply_to_native_arrays(qcu_context *context, const char *name,
                                                  const qcu_array_call *call,
                                                  const qcu_native_arrays *arrays, int copies) {
    qcu_array_arguments a = QCU_ZEROED;
    if (qcu_enter(context, name))
        qcu_run_array_call(context, call, &a,
                           qcu_check_dirac_members(context, call->params, false) &&
                               qcu_start_array_call(context, call, copies, &a) &&
                               qcu_resolve_native_call(context, call, arrays, &a));
    return qcu_leave(context);
}

QCU_PRIVATE bool qcu_resolve_field_strength(qcu_context *context, qcu_storage precision,
                                            const qcu_native_arrays *arrays, qcu_array_pair *links,
                                            qcu_array_pair *field) {
    if (!qcu_check_native(context, arrays) ||
        !qcu_check_storage(context, precision, "the call's precision") ||
        !qcu_resolve_pair(context, precision, arrays->u, arrays->link_stride, 'u', links) ||
        !qcu_resolve_pair(context, precision, arrays->f, arrays->field_strength_stride, 'f', field))
        return false;
    const size_t bytes = qcu_native_bytes(context, precision, field->stride, QCU_PLANES);
    return QCU_REQUIRE(
        context,
        !qcu_overlap(field->base[0], bytes, field->base[1], bytes) &&
            !qcu_pair_overlaps(context, precision, links, 4, field->base[0], bytes) &&
            !qcu_pair_overlaps(context, precision, links, 4, field->base[1], bytes),
        "f11 or f12 overlaps another array");
}

/* The leaves need the links' corners, so they are taken from a copy with ghosts. */
QCU_PRIVATE qcu_status qcu_native_field_strength(qcu_context *context, const char *name,
                                                 qcu_storage precision,
                                                 const qcu_native_arrays *arrays) {
    if (!qcu_enter(context, name))
        return qcu_leave(context);
    qcu_field_strength_arguments a = QCU_ZEROED;
    qcu_array_pair links = QCU_ZEROED;
    qcu_scope scope = qcu_scope_open(context);
    qcu_gauge copy = QCU_ZEROED;
    qcu_layout layout = qcu_layout_preset(QCU_SU2HMC);
    if (qcu_all_ok(context,
                   qcu_resolve_field_strength(context, precision, arrays, &links, &a.pair))) {
        layout.direction_stride = links.stride;
        layout.precision = precision;
        layout.memory = QCU_DEVICE_MEMORY;
        if (qcu_take_callers_links(&scope, &copy, arrays->u, &layout, QCU_COLOUR_INDEX) &&
            qcu_check_no_boundary(&copy, "the field strength is periodic")) {
            a.geometry = context->geometry;
            a.links = copy.links;
            qcu_launch(&context->device, QCU_PICK_SU2_FLOAT(native_field_strength, precision), &a,
                       2 * (int64_t)a.geometry.sites, QCU_HEAVY_ITEMS);
        }
    }
    qcu_scope_close(&scope);
    return qcu_leave(context);
}

#define QCU_TEMPLATE "../dirac/wilson/arrays/su2hmc_calls.inc.h"
#include "../../../core/each_precision.h"

#endif
