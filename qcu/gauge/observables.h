/* Means over the lattice: the plaquette, the link trace, the distance from SU(N), and the Polyakov
 * loop. gauge/api.h defines them. */
#ifndef QCU_GAUGE_OBSERVABLES_H
#define QCU_GAUGE_OBSERVABLES_H

#include "../backend/lane_functions.h"
#include "../field/slice_norms.h"
#include "../lattice/halo.h"
#include "api.h"
#include "ends.h"

/* Adds to the two sums of a qcu_energy. The accept step needs H to far below 1, where H itself
 * grows with the volume. So each site's share is split into a multiple of 2^-10, and these add up
 * exactly below 2^43, and a remainder, whose sum stays small. */
QCU_INLINE void qcu_add_energy(double sums[2], double term) {
    const double rounder = 6597069766656.0, coarse = (term + rounder) - rounder; /* 1.5 2^42 */
    sums[0] += coarse;
    sums[1] += term - coarse;
}

enum { QCU_PLAQUETTES, QCU_RECTANGLES, QCU_SQUARED_PLAQUETTES };

typedef struct qcu_loop_arguments {
    qcu_walk walk;
    int loops;
    double weight;
    qcu_end_values spatial, temporal; /* on top of it, by the time of the loop's site */
} qcu_loop_arguments;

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
#define QCU_COLOUR_TEMPLATE "../gauge/polyakov.inc.h"
#include "../core/each_storage.h"

#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../gauge/observables.inc.h"
#include "../core/each_storage.h"

/* Collective: the sums of loop_energy. */
QCU_PRIVATE bool qcu_sum_loops(const qcu_gauge *gauge, qcu_loop_arguments a, double sums[4]) {
    qcu_context *context = gauge->context;
    a.walk = qcu_walk_of(gauge);
    qcu_sum_items(context, QCU_PICK_LANES_F64(loop_energy, context->colours), &a,
                  qcu_local_volume(context) / QCU_LANES_F64, QCU_HEAVY_ITEMS, sums, 4);
    return qcu_check_finite(context, sums, 4, "gauge");
}

/* Over all sites, where a plaquette with a zero link counts 0. */
QCU_PRIVATE qcu_plaquettes qcu_plaquettes_of(const qcu_gauge *gauge) {
    const double traces = 3 * gauge->context->colours * qcu_global_volume(gauge->context);
    double sums[4];
    qcu_loop_arguments plain = QCU_ZEROED;
    plain.weight = 1;
    qcu_sum_loops(gauge, plain, sums);
    const double spatial = 1 - (sums[0] + sums[1]) / traces,
                 temporal = 1 - (sums[2] + sums[3]) / traces;
    const qcu_plaquettes plaquettes = {(spatial + temporal) / 2, spatial, temporal};
    return plaquettes;
}

typedef struct qcu_link_means {
    double trace, deviation;
} qcu_link_means;

QCU_PRIVATE qcu_link_means qcu_link_means_of(const qcu_gauge *gauge) {
    qcu_context *context = gauge->context;
    const qcu_walk walk = qcu_walk_of(gauge);
    const double links = 4 * qcu_global_volume(context);
    double sums[2];
    qcu_restore_boundary(gauge, QCU_MISSING_ARE_UNIT);
    qcu_sum_items(context, QCU_PICK_LANES_F64(link_means, context->colours), &walk,
                  qcu_local_volume(context) / QCU_LANES_F64, QCU_HEAVY_ITEMS, sums, 2);
    qcu_restore_boundary(gauge, QCU_MISSING_ARE_ZERO);
    if (gauge->bounded && qcu_has_zero_slice(gauge))
        sums[0] -= context->colours * qcu_slice_volume(context);
    qcu_check_finite(context, sums, 2, "gauge");
    const qcu_link_means means = {sums[0] / links / context->colours, sqrt(sums[1] / links)};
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
    if (!QCU_BEGIN(context, QCU_OWN(context, gauge) && QCU_REQUIRE_SET(context, plaquettes)))
        return qcu_leave(context);
    *plaquettes = qcu_plaquettes_of(gauge);
    if (context->time_boundary.kind == QCU_TIME_OPEN) {
        const double slices = context->geometry.global[3];
        plaquettes->temporal *= slices / (slices - 1);
        plaquettes->mean *= slices / (slices - 0.5);
    }
    return qcu_leave(context);
}

QCU_API qcu_status qcu_link_trace(qcu_context *context, const qcu_gauge *gauge, double *trace) {
    if (QCU_BEGIN(context, QCU_OWN(context, gauge) && QCU_REQUIRE_SET(context, trace)))
        *trace = qcu_link_means_of(gauge).trace;
    return qcu_leave(context);
}

QCU_API qcu_status qcu_link_deviation(qcu_context *context, const qcu_gauge *gauge,
                                      double *deviation) {
    if (QCU_BEGIN(context, QCU_OWN(context, gauge) && QCU_REQUIRE_SET(context, deviation)))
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
QCU_PRIVATE void qcu_gather_lines(const qcu_gauge *gauge, int axis, int parity,
                                  qcu_line_arguments *a) {
    qcu_context *context = gauge->context;
    const int lines = qcu_face_sites(&context->geometry, axis), ahead = 2 * axis;
    memset(a, 0, sizeof *a);
    a->geometry = context->geometry;
    a->links = gauge->links;
    a->start = qcu_slice_box(&a->geometry, axis, 0);
    a->axis = axis;
    a->parity = parity;
    qcu_halo_plan plan = QCU_ZEROED;
    plan.bytes[ahead] = qcu_whole_blocks(lines) * qcu_link_bytes(QCU_F64, a->links.reals);
    plan.buffers = &a->buffers;
    plan.pack = qcu_pack_lines;
    plan.self = a;
    for (int turn = 1; turn < context->grid.shape[axis]; ++turn) {
        qcu_halo_run(context, &plan);
        a->rest = a->buffers.in[ahead];
    }
}

QCU_API qcu_status qcu_polyakov_loop(qcu_context *context, const qcu_gauge *gauge, int axis,
                                     qcu_complex_f64 *loop) {
    if (QCU_BEGIN(context, QCU_OWN(context, gauge) && qcu_check_axis(context, axis) &&
                               QCU_REQUIRE_SET(context, loop))) {
        double sums[4];
        for (int parity = 0; parity < 2; ++parity) {
            qcu_line_arguments a;
            qcu_gather_lines(gauge, axis, parity, &a);
            qcu_launch_sums(&context->device, QCU_PICK_F64(line_trace, context->colours), &a,
                            qcu_face_sites(&context->geometry, axis), QCU_HEAVY_ITEMS, 2);
        }
        qcu_collect_sums(context, sums, 4);
        const double traces =
            qcu_global_volume(context) / context->geometry.extent[axis] * context->colours;
        *loop = qcu_cmake_f64((sums[0] + sums[2]) / traces, (sums[1] + sums[3]) / traces);
        qcu_check_finite(context, sums, 4, "the product of the links");
    }
    return qcu_leave(context);
}

#endif
