/* Links to and from a caller's arrays. */
#ifndef QCU_FIELD_GAUGE_TRANSFER_H
#define QCU_FIELD_GAUGE_TRANSFER_H

#include "gauge.h"
#include "spinor_transfer.h"

typedef struct qcu_link_transfer {
    qcu_geometry geometry;
    qcu_view view;
    qcu_links links;
    int slice; /* the one local time slice to move, or -1 */
} qcu_link_transfer;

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
QCU_INLINE int qcu_link_item(const qcu_link_transfer *a, int64_t item, int *parity, int x[4]) {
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
#define QCU_COLOUR_TEMPLATE "../field/gauge_transfer.inc.h"
#include "../core/each_storage.h"

QCU_PRIVATE void qcu_launch_link_transfer(const qcu_gauge *gauge, const qcu_view *view, int slice,
                                          bool exporting) {
    qcu_context *context = gauge->context;
    const qcu_geometry *g = &context->geometry;
    const qcu_link_transfer arguments = {*g, *view, gauge->links, slice};
    const qcu_batch directions = {4, !exporting, NULL, QCU_UNPAIRED};
    qcu_launch_batch(&context->device,
                     exporting ? QCU_PICK_F64(export_links, context->colours)
                               : QCU_PICK_F64(import_links, context->colours),
                     &arguments, 2 * (int64_t)(slice < 0 ? g->sites : qcu_face_sites(g, 3)),
                     directions);
}

/* Links on their way in. They replace a field's only when they are whole and sound. */
typedef struct qcu_arrival {
    qcu_gauge gauge;
    qcu_allocation spare; /* one direction and parity, for paired links on a split lattice */
    double sums[4][QCU_MAX_KERNEL_SUMS];
} qcu_arrival;

/* Not collective. The struct starts zeroed, and goes to qcu_end_arrival in any case. */
QCU_PRIVATE bool qcu_start_arrival(qcu_context *context, qcu_arrival *a, bool paired) {
    a->gauge.context = context;
    return qcu_take_links(context, &a->gauge.links, &a->gauge.memory, QCU_F64,
                          qcu_matrix_reals(context)) &&
           (!paired || !context->geometry.split ||
            qcu_pool_take(&context->pool, &a->spare, a->gauge.links.part_bytes));
}

/* Not collective. */
QCU_PRIVATE void qcu_receive_links(qcu_arrival *a, const qcu_view *view, int slice) {
    double sums[4 * QCU_MAX_KERNEL_SUMS];
    qcu_launch_link_transfer(&a->gauge, view, slice, false);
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
        const qcu_shift_arguments shift = {context->geometry, a->spare.data,
                                           qcu_links_part(&a->gauge.links, mu, 0), mu};
        if (a->spare.data && qcu_is_split(&context->geometry, mu)) {
            qcu_device_copy(&context->device, a->spare.data, shift.even, a->spare.bytes);
            qcu_exchange_matrices(context, QCU_F64, a->spare.data, 1);
            qcu_launch(&context->device, QCU_PICK_F64(shift_links, context->colours), &shift,
                       context->geometry.sites, QCU_LIGHT_ITEMS);
        }
    }
    qcu_read_findings(a);
    qcu_gauge_changed(&a->gauge);
    return true;
}

QCU_PRIVATE void qcu_swap_links(qcu_gauge *gauge, qcu_allocation *memory) {
    const qcu_allocation old = gauge->memory;
    gauge->memory = *memory;
    gauge->links.data = memory->data;
    *memory = old;
}

/* The links go to `target`, unless that is NULL. */
QCU_PRIVATE void qcu_end_arrival(qcu_context *context, qcu_arrival *a, qcu_gauge *target) {
    if (target) {
        target->links = a->gauge.links;
        qcu_copy_findings(target, &a->gauge);
        qcu_swap_links(target, &a->gauge.memory);
        ++target->version;
    }
    qcu_pool_park(&context->pool, &a->gauge.memory);
    qcu_pool_park(&context->pool, &a->spare);
}

/* Collective. */
QCU_PRIVATE bool qcu_import_links(qcu_context *context, qcu_gauge *gauge, const void *const *arrays,
                                  const qcu_layout *layout, qcu_content content) {
    qcu_staging staging = QCU_ZEROED;
    qcu_arrival arrival = QCU_ZEROED;
    bool ok = qcu_all_ok(context,
                         QCU_REQUIRE_OWN(context, gauge, "gauge") &&
                             qcu_stage(context, &staging, arrays, layout, content, QCU_ALL_SITES) &&
                             qcu_require_same(context, staging.view.paired, "link_format") &&
                             qcu_start_arrival(context, &arrival, staging.view.paired));
    if (ok) {
        qcu_receive_links(&arrival, &staging.view, -1);
        ok = qcu_complete_arrival(&arrival);
        arrival.gauge.dialect = layout ? layout->dialect : QCU_NO_DIALECT;
    }
    qcu_unstage(context, &staging, false);
    qcu_end_arrival(context, &arrival, ok ? gauge : NULL);
    return ok;
}

/* Collective: fills a zeroed struct with the links of a typed call's arrays, in work space. Its
 * `memory` goes back to the pool in any case. */
QCU_PRIVATE bool qcu_borrow_links(qcu_context *context, qcu_gauge *copy, const void *const *arrays,
                                  qcu_layout layout, qcu_storage precision, qcu_content content) {
    layout.precision = precision;
    layout.memory = QCU_DEVICE_MEMORY;
    copy->context = context;
    return qcu_import_links(context, copy, arrays, &layout, content);
}

QCU_PRIVATE qcu_status qcu_gauge_import_as(qcu_context *context, const char *call, qcu_gauge *gauge,
                                           const void *const *arrays, const qcu_layout *layout,
                                           qcu_content content) {
    if (qcu_enter(context, call))
        qcu_import_links(context, gauge, arrays, layout, content);
    return qcu_leave(context);
}

QCU_PRIVATE qcu_status qcu_gauge_export_as(qcu_context *context, const char *call,
                                           const qcu_gauge *gauge, void *const *arrays,
                                           const qcu_layout *layout, qcu_content content) {
    if (!qcu_enter(context, call))
        return qcu_leave(context);
    qcu_staging staging = QCU_ZEROED;
    staging.exporting = true;
    if (qcu_all_ok(context, QCU_REQUIRE_OWN(context, gauge, "gauge") &&
                                qcu_stage(context, &staging, (const void *const *)arrays, layout,
                                          content, QCU_ALL_SITES)))
        qcu_launch_link_transfer(gauge, &staging.view, -1, true);
    qcu_unstage(context, &staging, false);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_gauge_import(qcu_context *context, qcu_gauge *gauge, const void *array,
                                    const qcu_layout *layout) {
    return qcu_gauge_import_as(context, __func__, gauge, &array, layout, QCU_LINKS);
}

QCU_API qcu_status qcu_gauge_import_directions(qcu_context *context, qcu_gauge *gauge,
                                               const void *const arrays[4],
                                               const qcu_layout *layout) {
    return qcu_gauge_import_as(context, __func__, gauge, arrays, layout, QCU_LINK_DIRECTIONS);
}

QCU_API qcu_status qcu_gauge_import_su2(qcu_context *context, qcu_gauge *gauge, const void *u11,
                                        const void *u12, const qcu_layout *layout) {
    const void *const arrays[] = {u11, u12};
    return qcu_gauge_import_as(context, __func__, gauge, arrays, layout, QCU_LINK_NUMBERS);
}

QCU_API qcu_status qcu_gauge_export_su2(qcu_context *context, const qcu_gauge *gauge, void *u11,
                                        void *u12, const qcu_layout *layout) {
    void *const arrays[] = {u11, u12};
    return qcu_gauge_export_as(context, __func__, gauge, arrays, layout, QCU_LINK_NUMBERS);
}

QCU_API qcu_status qcu_gauge_export(qcu_context *context, const qcu_gauge *gauge, void *array,
                                    const qcu_layout *layout) {
    return qcu_gauge_export_as(context, __func__, gauge, &array, layout, QCU_LINKS);
}

QCU_API qcu_status qcu_gauge_export_directions(qcu_context *context, const qcu_gauge *gauge,
                                               void *const arrays[4], const qcu_layout *layout) {
    return qcu_gauge_export_as(context, __func__, gauge, arrays, layout, QCU_LINK_DIRECTIONS);
}

#endif
