/* Links to and from a caller's arrays. An import fills work space, and looks the links over for
 * NaNs, signs, phases and boundaries on the way; only sound links replace a field's. */
#ifndef QCU_FIELD_GAUGE_IMPORT_H
#define QCU_FIELD_GAUGE_IMPORT_H

#include "gauge.h"
#include "import.h"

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

#define QCU_ONLY_F64
#define QCU_COLOUR_TEMPLATE "../field/gauge_import.inc.h"
#include "../core/each_storage.h"

/* Fills `move`, and gives the kernel that takes it. */
QCU_PRIVATE qcu_kernel_call qcu_link_move(const qcu_gauge *gauge, qcu_flow flow, qcu_move *move) {
    *move = qcu_move_of(&gauge->field, flow);
    move->summing = flow == QCU_IMPORT;
    return QCU_KERNEL_CALL(flow == QCU_IMPORT ? QCU_PICK_F64(import_links, gauge->context->colours)
                                              : QCU_PICK_F64(export_links, gauge->context->colours),
                           move);
}

/* One local time slice, for an array that kernels can reach. */
QCU_PRIVATE void qcu_launch_link_move(const qcu_gauge *gauge, const qcu_view *view, int slice,
                                      qcu_flow flow) {
    qcu_move move;
    const qcu_kernel_call call = qcu_link_move(gauge, flow, &move);
    move.view = *view;
    move.over.slice = slice;
    qcu_launch_traversal(gauge->context, &move.over, call, move.summing);
}

/* Links on their way in. */
typedef struct qcu_arrival {
    qcu_gauge gauge;
    bool paired; /* the even links have the numbers that qcu_visit_link gives them */
    double sums[4][QCU_MAX_KERNEL_SUMS];
} qcu_arrival;

/* For links that come slice by slice through this view. */
QCU_PRIVATE qcu_arrival qcu_take_arrival(qcu_scope *scope, const qcu_view *view) {
    const qcu_arrival a = {qcu_take_gauge(scope), view && view->paired, {{0}}};
    return a;
}

/* Local to a rank. */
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
        gauge->static_links = QCU_DEAD_SLICE;
    else if ((fixed == 1 || fixed == 2 || fixed == 3) && fixed < extent[3] &&
             static_slices[1] == fixed && static_slices[2] == fixed)
        gauge->static_links = QCU_FIXED_SLICE;
}

/* Collective. */
QCU_PRIVATE bool qcu_complete_arrival(qcu_arrival *a) {
    qcu_context *context = a->gauge.context;
    qcu_sum_over_ranks(context, (double *)a->sums, 4 * QCU_MAX_KERNEL_SUMS);
    if (!qcu_check_finite(context, (double *)a->sums, 4 * QCU_MAX_KERNEL_SUMS, "a link"))
        return false;
    if (a->paired)
        qcu_renumber_paired(context, qcu_padded_field_of(&a->gauge.field), 1);
    qcu_read_findings(a);
    qcu_gauge_changed(&a->gauge);
    return qcu_all_ok(context, true);
}

/* Collective: holds links that have arrived to the context's boundaries in time, if it has any. */
QCU_PRIVATE bool qcu_fit_to_boundary(qcu_gauge *arrived) {
    qcu_context *context = arrived->context;
    const qcu_time_kind kind = context->time_boundary.kind;
    if (kind == QCU_TIME_PERIODIC)
        return true;
    arrived->bounded = true;
    const bool ok =
        qcu_check_static_links(&arrived->field) &&
        QCU_MATCH(context, kind == QCU_TIME_OPEN || arrived->static_links != QCU_DEAD_SLICE,
                  "the lattice has %s boundaries, but the links have a slice of zeros in time",
                  qcu_time_kind_name(kind));
    qcu_restore_boundary(arrived, QCU_MISSING_ARE_ZERO);
    return qcu_all_ok(context, ok);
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
    qcu_arrival arrival = qcu_take_arrival(scope, NULL);
    qcu_move move;
    bool ok = qcu_run_move(scope, &move, qcu_link_move(&arrival.gauge, QCU_IMPORT, &move), arrays,
                           layout, qcu_link_array(context, split));
    if (ok) {
        qcu_collect_local_sums(context, (double *)arrival.sums, 4 * QCU_MAX_KERNEL_SUMS);
        ok = qcu_complete_arrival(&arrival) && qcu_fit_to_boundary(&arrival.gauge);
    }
    *links = arrival.gauge;
    links->dialect = layout ? layout->dialect : QCU_NO_DIALECT;
    return ok;
}

/* Collective: qcu_gauge_import and its relatives, inside a call. */
QCU_PRIVATE bool qcu_load_gauge(qcu_context *context, qcu_gauge *gauge, const void *const *arrays,
                                const qcu_layout *layout, qcu_array_index split) {
    qcu_scope scope = qcu_scope_open(context);
    qcu_gauge arrived;
    const bool own = QCU_OWN(context, gauge),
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
    qcu_scope scope = qcu_scope_open(context);
    qcu_move move;
    if (qcu_enter(context, call) && qcu_all_ok(context, QCU_OWN(context, gauge))) {
        qcu_wrap_ghosts(gauge);
        qcu_run_move(&scope, &move, qcu_link_move(gauge, QCU_EXPORT, &move),
                     (const void *const *)arrays, layout, qcu_link_array(context, split));
        qcu_restore_boundary(gauge, QCU_MISSING_ARE_ZERO);
    }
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
