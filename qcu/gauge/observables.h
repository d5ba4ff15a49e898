/* Means over the lattice: the plaquette, the link trace, the distance from SU(N), and the Polyakov
 * loop. gauge/api.h defines them. */
#ifndef QCU_GAUGE_OBSERVABLES_H
#define QCU_GAUGE_OBSERVABLES_H

#include "../field/gauge.h"
#include "../field/neighbours.h"
#include "../field/slice_norms.h"
#include "../lattice/halo.h"
#include "api.h"

typedef struct qcu_plaquette_arguments {
    qcu_geometry geometry;
    qcu_links links;
    qcu_index_table table[2]; /* by parity; only the CPU's tables of neighbours count */
} qcu_plaquette_arguments;

/* A line that starts on the first slice, at a site of this parity. */
typedef struct qcu_line_arguments {
    qcu_geometry geometry;
    qcu_links links;
    qcu_box start;
    int axis, parity;
    qcu_halo_buffers buffers; /* the product from here on goes into out[2 axis] */
    const void *rest;         /* the product over the ranks ahead, or NULL */
} qcu_line_arguments;

#define QCU_ONLY_F64
#define QCU_COLOUR_TEMPLATE "../gauge/observables.inc.h"
#include "../core/each_storage.h"

#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../gauge/plaquette.inc.h"
#include "../core/each_storage.h"

/* Collective: the two sums of a kernel over both parities, divided by the volume. */
QCU_PRIVATE bool qcu_measure_links(qcu_context *context, qcu_kernel_call call, int item_sites,
                                   double means[2]) {
    qcu_enqueue_sums(&context->device, call, 2 * (int64_t)context->geometry.sites / item_sites,
                     QCU_HEAVY_ITEMS, 2);
    qcu_collect_sums(context, means, 2);
    for (int k = 0; k < 2; ++k)
        means[k] /= qcu_global_volume(context);
    return qcu_check_finite(context, means, 2, "gauge");
}

QCU_PRIVATE qcu_plaquettes qcu_plaquettes_of(const qcu_gauge *gauge) {
    qcu_context *context = gauge->context;
    const int colours = context->colours;
    const qcu_plaquette_arguments arguments = {
        context->geometry,
        gauge->links,
        {qcu_table_of(context, 0, QCU_INTERIOR), qcu_table_of(context, 1, QCU_INTERIOR)}};
    double means[2];
    qcu_measure_links(context, QCU_KERNEL_CALL(QCU_PICK_LANES_F64(plaquette, colours), &arguments),
                      QCU_ITEM_SITES, means);
    const qcu_plaquettes plaquettes = {(means[0] + means[1]) / (6 * colours),
                                       means[0] / (3 * colours), means[1] / (3 * colours)};
    return plaquettes;
}

typedef struct qcu_link_means {
    double trace, deviation;
} qcu_link_means;

QCU_PRIVATE qcu_link_means qcu_link_means_of(const qcu_gauge *gauge) {
    const int colours = gauge->context->colours;
    const qcu_gauge_arguments arguments = {gauge->context->geometry, gauge->links};
    double sums[2];
    qcu_measure_links(gauge->context,
                      QCU_KERNEL_CALL(QCU_PICK_F64(link_means, colours), &arguments), 1, sums);
    const qcu_link_means means = {sums[0] / (4 * colours), sqrt(sums[1] / 4)};
    return means;
}

QCU_PRIVATE bool qcu_check_in_group(const qcu_gauge *gauge) {
    const double deviation = qcu_link_means_of(gauge).deviation;
    return QCU_REQUIRE(gauge->context,
                       deviation * sqrt(4 * qcu_global_volume(gauge->context)) < 0.5,
                       "gauge is not in SU(%d): its links are off by %.1e in the mean",
                       gauge->context->colours, deviation);
}

QCU_API qcu_status qcu_plaquette(qcu_context *context, const qcu_gauge *gauge,
                                 qcu_plaquettes *plaquettes) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context, QCU_REQUIRE_OWN(context, gauge, "gauge") &&
                                QCU_REQUIRE_SET(context, plaquettes)))
        *plaquettes = qcu_plaquettes_of(gauge);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_link_trace(qcu_context *context, const qcu_gauge *gauge, double *trace) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context,
                   QCU_REQUIRE_OWN(context, gauge, "gauge") && QCU_REQUIRE_SET(context, trace)))
        *trace = qcu_link_means_of(gauge).trace;
    return qcu_leave(context);
}

QCU_API qcu_status qcu_link_deviation(qcu_context *context, const qcu_gauge *gauge,
                                      double *deviation) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context,
                   QCU_REQUIRE_OWN(context, gauge, "gauge") && QCU_REQUIRE_SET(context, deviation)))
        *deviation = qcu_link_means_of(gauge).deviation;
    return qcu_leave(context);
}

QCU_PRIVATE void qcu_pack_lines(qcu_context *context, void *self) {
    const qcu_line_arguments *a = (const qcu_line_arguments *)self;
    qcu_launch(&context->device, QCU_PICK_F64(line, context->colours), a,
               qcu_face_sites(&a->geometry, a->axis), QCU_HEAVY_ITEMS);
}

/* Each rank multiplies its part of a line onto what the rank ahead has so far. After one turn per
 * rank along the axis, each holds the whole loop, begun at its own first slice. */
QCU_PRIVATE void qcu_launch_lines(const qcu_gauge *gauge, int axis, int parity) {
    qcu_context *context = gauge->context;
    const int lines = qcu_face_sites(&context->geometry, axis), ahead = 2 * axis;
    qcu_line_arguments a = QCU_ZEROED;
    a.geometry = context->geometry;
    a.links = gauge->links;
    a.start = qcu_slice_box(&a.geometry, axis, 0);
    a.axis = axis;
    a.parity = parity;
    qcu_halo_plan plan = QCU_ZEROED;
    plan.bytes[ahead] = qcu_whole_blocks(lines) * qcu_link_bytes(QCU_F64, a.links.reals);
    plan.buffers = &a.buffers;
    plan.pack = qcu_pack_lines;
    plan.self = &a;
    for (int turn = 1; turn < context->grid.shape[axis]; ++turn) {
        qcu_halo_run(context, &plan);
        a.rest = a.buffers.in[ahead];
    }
    qcu_launch_sums(&context->device, QCU_PICK_F64(line_trace, context->colours), &a, lines,
                    QCU_HEAVY_ITEMS, 2);
}

QCU_API qcu_status qcu_polyakov_loop(qcu_context *context, const qcu_gauge *gauge, int axis,
                                     qcu_complex_f64 *loop) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context, QCU_REQUIRE_OWN(context, gauge, "gauge") &&
                                qcu_check_axis(context, axis) && QCU_REQUIRE_SET(context, loop))) {
        double sums[4];
        qcu_launch_lines(gauge, axis, 0);
        qcu_launch_lines(gauge, axis, 1);
        qcu_collect_sums(context, sums, 4);
        const double traces =
            qcu_global_volume(context) / context->geometry.extent[axis] * context->colours;
        *loop = qcu_cmake_f64((sums[0] + sums[2]) / traces, (sums[1] + sums[3]) / traces);
        qcu_check_finite(context, sums, 4, "the product of the links");
    }
    return qcu_leave(context);
}

#endif
