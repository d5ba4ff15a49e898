/* Links to and from a caller's arrays. An import fills work space, and looks the links over for
 * NaNs, signs, phases and boundaries on the way; only sound links replace a field's. */
#ifndef QCU_FIELD_GAUGE_IMPORT_H
#define QCU_FIELD_GAUGE_IMPORT_H

#include "gauge.h"
#include "import.h"

typedef struct qcu_link_move {
    qcu_geometry geometry;
    qcu_view view;
    qcu_links links;
    int slice; /* the one local time slice to move, or -1 */
} qcu_link_move;

/* What an import sums for each direction. A static link is zero in time, or diagonal in space. A
 * phased one has a determinant of modulus 1 that is not 1, and those are summed too. */
enum {
    QCU_SUM_SQUARES,
    QCU_SUM_SIGNED,
    QCU_SUM_STATIC,
    QCU_SUM_PHASED,
    QCU_SUM_PHASES_RE,
    QCU_SUM_PHASES_IM
};

/* The site at which the array holds an item's link, and the parity of the link's start. */
QCU_INLINE int qcu_link_item(const qcu_link_move *a, int64_t item, int *parity, int x[4]) {
    const int site = a->slice < 0 ? qcu_item_site(item)
                                  : qcu_slice_site(&a->geometry, a->slice, (int)(item / 2));
    *parity = a->slice < 0 ? qcu_item_parity(item) : (int)(item % 2);
    qcu_coordinates(&a->geometry, *parity | (int)a->view.paired, site, x);
    return site;
}

typedef struct qcu_shift_arguments {
    qcu_geometry geometry;
    const void *odd;
    void *even;
    int mu;
} qcu_shift_arguments;

#define QCU_ONLY_F64
#define QCU_COLOUR_TEMPLATE "../field/gauge_import.inc.h"
#include "../core/each_storage.h"

QCU_PRIVATE void qcu_launch_link_move(const qcu_gauge *gauge, const qcu_view *view, int slice,
                                      qcu_flow flow) {
    const bool exporting = flow != QCU_IMPORT;
    qcu_context *context = gauge->context;
    const qcu_geometry *g = &context->geometry;
    const qcu_link_move arguments = {*g, *view, gauge->links, slice};
    const qcu_batch directions = exporting ? qcu_plain_batch(4) : qcu_summing_batch(4, NULL);
    qcu_launch_batch(&context->device,
                     exporting ? QCU_PICK_F64(export_links, context->colours)
                               : QCU_PICK_F64(import_links, context->colours),
                     &arguments, 2 * (int64_t)(slice < 0 ? g->sites : qcu_face_sites(g, 3)),
                     directions);
}

/* Links on their way in. */
typedef struct qcu_arrival {
    qcu_gauge gauge;
    void *spare; /* one direction and parity, for paired links on a split lattice */
    double sums[4][QCU_MAX_KERNEL_SUMS];
} qcu_arrival;

QCU_PRIVATE qcu_arrival qcu_take_arrival(qcu_scope *scope, const qcu_view *view) {
    qcu_arrival a = QCU_ZEROED;
    a.gauge = qcu_take_gauge(scope);
    if (view->paired && scope->context->geometry.split)
        a.spare = qcu_take_bytes(scope, a.gauge.links.part_bytes);
    return a;
}

/* One local time slice, or all for -1. Local to a rank. */
QCU_PRIVATE void qcu_receive_links(qcu_arrival *a, const qcu_view *view, int slice) {
    double sums[4 * QCU_MAX_KERNEL_SUMS];
    qcu_launch_link_move(&a->gauge, view, slice, QCU_IMPORT);
    qcu_collect_local_sums(a->gauge.context, sums, 4 * QCU_MAX_KERNEL_SUMS);
    for (int n = 0; n < 4 * QCU_MAX_KERNEL_SUMS; ++n)
        a->sums[n / QCU_MAX_KERNEL_SUMS][n % QCU_MAX_KERNEL_SUMS] += sums[n];
}

/* The signs, phases and boundary that the sums over all ranks show. */
QCU_PRIVATE void qcu_read_findings(qcu_arrival *a) {
    qcu_gauge *gauge = &a->gauge;
    const int *extent = gauge->context->geometry.global;
    const double volume = qcu_global_volume(gauge->context);
    double static_slices[4];
    for (int mu = 0; mu < 4; ++mu) {
        const double *sums = a->sums[mu], phased = sums[QCU_SUM_PHASED],
                     slice = volume / extent[mu];
        const bool one_phase =
            hypot(sums[QCU_SUM_PHASES_RE], sums[QCU_SUM_PHASES_IM]) > (1 - 1e-5) * phased;
        if (sums[QCU_SUM_SIGNED] == slice)
            gauge->signed_axes |= 1 << mu;
        else if (one_phase && (phased == slice || phased == volume))
            gauge->phased_axes |= 1 << mu;
        static_slices[mu] = sums[QCU_SUM_STATIC] * extent[3] / volume;
    }
    const double dead = static_slices[3], fixed = static_slices[0];
    if (dead >= 1 && dead == floor(dead) && dead < extent[3])
        gauge->time_boundary = QCU_DEAD_SLICE;
    else if ((fixed == 1 || fixed == 2 || fixed == 3) && fixed < extent[3] &&
             static_slices[1] == fixed && static_slices[2] == fixed)
        gauge->time_boundary = QCU_FIXED_SLICE;
}

/* Collective. With paired links an even site's link came from the odd site ahead, maybe on the next
 * rank. */
QCU_PRIVATE bool qcu_complete_arrival(qcu_arrival *a) {
    qcu_context *context = a->gauge.context;
    qcu_sum_over_ranks(context, (double *)a->sums, 4 * QCU_MAX_KERNEL_SUMS);
    if (!qcu_check_finite(context, (double *)a->sums, 4 * QCU_MAX_KERNEL_SUMS, "a link"))
        return false;
    for (int mu = 0; mu < 4; ++mu) {
        const qcu_shift_arguments shift = {context->geometry, a->spare,
                                           qcu_links_part(&a->gauge.links, mu, 0), mu};
        if (a->spare && qcu_is_split(&context->geometry, mu)) {
            qcu_device_copy(&context->device, a->spare, shift.even, a->gauge.links.part_bytes);
            qcu_exchange_matrices(context, QCU_F64, a->spare, 1);
            qcu_launch(&context->device, QCU_PICK_F64(shift_links, context->colours), &shift,
                       context->geometry.sites, QCU_LIGHT_ITEMS);
        }
    }
    qcu_read_findings(a);
    qcu_gauge_changed(&a->gauge);
    return true;
}

/* Links that have arrived in work space of `scope` replace those of `gauge`. */
QCU_PRIVATE void qcu_adopt_links(qcu_gauge *gauge, qcu_scope *scope, qcu_gauge *arrived) {
    qcu_copy_findings(gauge, arrived);
    qcu_gauge_swap(gauge, scope, &arrived->field);
    ++gauge->field.version;
}

/* Collective: `links` becomes a gauge field in work space with the links of a caller's arrays.
 * qcu_link_array explains `split`. */
QCU_PRIVATE bool qcu_take_callers_links(qcu_scope *scope, qcu_gauge *links,
                                        const void *const *arrays, const qcu_layout *layout,
                                        qcu_array_index split) {
    qcu_context *context = scope->context;
    qcu_staging staging = qcu_staging_of(scope, QCU_IMPORT);
    qcu_arrival arrival = QCU_ZEROED;
    if (qcu_healthy(context) &&
        qcu_stage_arrays(&staging, arrays, layout, qcu_link_array(context, split)) &&
        qcu_require_same(context, staging.view.paired, "link_format"))
        arrival = qcu_take_arrival(scope, &staging.view);
    bool ok = qcu_all_ok(context, arrival.gauge.field.data != NULL);
    if (ok) {
        qcu_receive_links(&arrival, &staging.view, -1);
        ok = qcu_complete_arrival(&arrival);
    }
    qcu_staging_end(&staging);
    *links = arrival.gauge;
    links->dialect = layout ? layout->dialect : QCU_NO_DIALECT;
    return ok;
}

/* Collective: qcu_gauge_import and its relatives, inside a call. */
QCU_PRIVATE bool qcu_load_gauge(qcu_context *context, qcu_gauge *gauge, const void *const *arrays,
                                const qcu_layout *layout, qcu_array_index split) {
    qcu_scope scope = qcu_scope_open(context);
    qcu_gauge arrived;
    const bool own = QCU_REQUIRE_OWN(context, gauge, "gauge"),
               ok = qcu_take_callers_links(&scope, &arrived, arrays, layout, split) && own;
    if (ok)
        qcu_adopt_links(gauge, &scope, &arrived);
    qcu_scope_park(&scope);
    return ok;
}

QCU_PRIVATE qcu_status qcu_gauge_import_as(qcu_context *context, const char *call, qcu_gauge *gauge,
                                           const void *const *arrays, const qcu_layout *layout,
                                           qcu_array_index split) {
    if (qcu_enter(context, call))
        qcu_load_gauge(context, gauge, arrays, layout, split);
    return qcu_leave(context);
}

QCU_PRIVATE qcu_status qcu_gauge_export_as(qcu_context *context, const char *call,
                                           const qcu_gauge *gauge, void *const *arrays,
                                           const qcu_layout *layout, qcu_array_index split) {
    if (!qcu_enter(context, call))
        return qcu_leave(context);
    qcu_scope scope = qcu_scope_open(context);
    qcu_staging staging = qcu_staging_of(&scope, QCU_EXPORT);
    if (qcu_all_ok(context, QCU_REQUIRE_OWN(context, gauge, "gauge") &&
                                qcu_stage_arrays(&staging, (const void *const *)arrays, layout,
                                                 qcu_link_array(context, split))))
        qcu_launch_link_move(gauge, &staging.view, -1, QCU_EXPORT);
    qcu_staging_end(&staging);
    qcu_scope_park(&scope);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_gauge_import(qcu_context *context, qcu_gauge *gauge, const void *array,
                                    const qcu_layout *layout) {
    return qcu_gauge_import_as(context, __func__, gauge, &array, layout, QCU_ONE_ARRAY);
}

QCU_API qcu_status qcu_gauge_import_directions(qcu_context *context, qcu_gauge *gauge,
                                               const void *const arrays[4],
                                               const qcu_layout *layout) {
    return qcu_gauge_import_as(context, __func__, gauge, arrays, layout, QCU_DIRECTION_INDEX);
}

QCU_API qcu_status qcu_gauge_import_su2(qcu_context *context, qcu_gauge *gauge, const void *u11,
                                        const void *u12, const qcu_layout *layout) {
    const void *const arrays[] = {u11, u12};
    return qcu_gauge_import_as(context, __func__, gauge, arrays, layout, QCU_COLOUR_INDEX);
}

QCU_API qcu_status qcu_gauge_export_su2(qcu_context *context, const qcu_gauge *gauge, void *u11,
                                        void *u12, const qcu_layout *layout) {
    void *const arrays[] = {u11, u12};
    return qcu_gauge_export_as(context, __func__, gauge, arrays, layout, QCU_COLOUR_INDEX);
}

QCU_API qcu_status qcu_gauge_export(qcu_context *context, const qcu_gauge *gauge, void *array,
                                    const qcu_layout *layout) {
    return qcu_gauge_export_as(context, __func__, gauge, &array, layout, QCU_ONE_ARRAY);
}

QCU_API qcu_status qcu_gauge_export_directions(qcu_context *context, const qcu_gauge *gauge,
                                               void *const arrays[4], const qcu_layout *layout) {
    return qcu_gauge_export_as(context, __func__, gauge, arrays, layout, QCU_DIRECTION_INDEX);
}

#endif
