/* Wilson loops and the correlator of Polyakov loops.
 *
 * With L the line of r links along k, and V the time link at its end, the line is carried back in
 * time by A(x) = U_t(x) A(x + t) V(x)^+. After t such steps the loop is tr A L^+. */
#ifndef QCU_MEASURE_LINKS_LOOPS_H
#define QCU_MEASURE_LINKS_LOOPS_H

#include "../../gauge/observables.h"
#include "transport.h"

typedef struct qcu_line_trace_arguments {
    qcu_line_arguments line;
    qcu_complex_f64 *traces; /* on the global time slice, x fastest */
} qcu_line_trace_arguments;

#define QCU_ONLY_F64
#define QCU_COLOUR_TEMPLATE "../measure/links/loops.inc.h"
#include "../../core/each_storage.h"

QCU_PRIVATE bool qcu_check_reach_in_space(qcu_context *context, int max_r, int least) {
    const int *extent = context->geometry.global,
              most = (int)fmin(extent[0], fmin(extent[1], extent[2]));
    return QCU_REQUIRE(context, max_r >= least && max_r <= most,
                       "max_r is %d, but must be from %d to %d, the least extent in space", max_r,
                       least, most) &&
           QCU_REQUIRE_SAME(context, max_r);
}

QCU_PRIVATE void qcu_swap_fields(qcu_field *a, qcu_field *b) {
    const qcu_field kept = *a;
    *a = *b;
    *b = kept;
}

/* One link longer. Each field has a part for each axis of space. */
QCU_PRIVATE void qcu_lengthen_lines(const qcu_gauge *gauge, int r, qcu_field *lines,
                                    qcu_field *ends, qcu_field *spare) {
    qcu_transport_arguments a = qcu_transport_along(gauge, QCU_BY_BATCH, spare);
    a.factors[0] = qcu_factor_at(&gauge->field, QCU_BY_BATCH, QCU_HERE, QCU_PLAIN);
    if (r > 1)
        a.factors[1] = qcu_factor_at(lines, QCU_BY_BATCH, QCU_AHEAD, QCU_PLAIN);
    QCU_WALK(gauge->context, transport_matrices, &a, 3);
    qcu_swap_fields(lines, spare);
    qcu_renew_matrix_ghosts(lines, 0);

    a = qcu_transport_along(gauge, QCU_BY_BATCH, spare);
    a.factors[0] = r > 1 ? qcu_factor_at(ends, QCU_BY_BATCH, QCU_AHEAD, QCU_PLAIN)
                         : qcu_factor_at(&gauge->field, 3, QCU_AHEAD, QCU_PLAIN);
    QCU_WALK(gauge->context, transport_matrices, &a, 3);
    qcu_swap_fields(ends, spare);
    qcu_renew_matrix_ghosts(ends, 0);
}

/* With boundaries, the loops that exist are those within the stored slices. */
QCU_PRIVATE void qcu_close_loops(const qcu_gauge *gauge, const qcu_field *lines,
                                 const qcu_field *ends, const qcu_field carried[2], int max_t,
                                 double *loops) {
    qcu_context *context = gauge->context;
    qcu_batch axes = qcu_summing_batch(3, NULL);
    axes.sums = 1;
    for (int t = 1; t <= max_t; ++t) {
        qcu_transport_arguments a = qcu_transport_along(gauge, 3, &carried[t % 2]);
        a.factors[0] = qcu_factor_at(&gauge->field, 3, QCU_HERE, QCU_PLAIN);
        a.factors[1] =
            qcu_factor_at(t > 1 ? &carried[1 - t % 2] : lines, QCU_BY_BATCH, QCU_AHEAD, QCU_PLAIN);
        a.factors[2] = qcu_factor_at(ends, QCU_BY_BATCH, QCU_HERE, QCU_ADJOINT);
        a.against = qcu_links_of(lines);
        double sums[3];
        qcu_launch_batch(&context->device, QCU_PICK_LANES_F64(transport_matrices, context->colours),
                         &a, qcu_local_volume(context) / QCU_LANES_F64, axes);
        qcu_collect_sums(context, sums, 3);
        qcu_renew_matrix_ghosts(&carried[t % 2], 0);
        const int starts = context->geometry.global[3] - (gauge->bounded ? t : 0);
        loops[t - 1] = (sums[0] + sums[1] + sums[2]) /
                       (3 * context->colours * qcu_slice_volume(context) * starts);
    }
}

QCU_PRIVATE bool qcu_check_loop_sizes(qcu_context *context, int max_r, int max_t) {
    const int most = context->geometry.global[3] - qcu_is_bounded(context);
    return qcu_check_reach_in_space(context, max_r, 1) &&
           QCU_REQUIRE(context, max_t >= 1 && max_t <= most,
                       "max_t is %d, but must be from 1 to %d on this lattice", max_t, most) &&
           QCU_REQUIRE_SAME(context, max_t);
}

QCU_API qcu_status qcu_wilson_loops(qcu_context *context, const qcu_gauge *gauge, int max_r,
                                    int max_t, double *loops) {
    if (!QCU_BEGIN(context, QCU_OWN(context, gauge) && QCU_REQUIRE_SET(context, loops) &&
                                qcu_check_loop_sizes(context, max_r, max_t) &&
                                qcu_check_no_boundary(gauge, "loops would cross it")))
        return qcu_leave(context);
    qcu_scope scope = qcu_scope_open(context);
    qcu_field lines = qcu_take_matrices(&scope, 3), ends = qcu_take_matrices(&scope, 3),
              carried[2] = {qcu_take_matrices(&scope, 3), qcu_take_matrices(&scope, 3)};
    for (int r = 1; r <= max_r && qcu_all_ok(context, true); ++r) {
        double *row = loops + (ptrdiff_t)(r - 1) * max_t;
        qcu_lengthen_lines(gauge, r, &lines, &ends, &carried[0]);
        qcu_close_loops(gauge, &lines, &ends, carried, max_t, row);
        qcu_check_finite(context, row, max_t, "gauge");
    }
    qcu_scope_park(&scope);
    return qcu_leave(context);
}

/* Collective: tr / N of the links around time, on all of space. */
QCU_PRIVATE bool qcu_gather_polyakov_loops(const qcu_gauge *gauge, qcu_complex_f64 *traces) {
    qcu_context *context = gauge->context;
    const int count = (int)qcu_slice_volume(context);
    qcu_scope scope = qcu_scope_open(context);
    qcu_line_trace_arguments a = QCU_ZEROED;
    a.traces = (qcu_complex_f64 *)qcu_take_bytes(&scope, sizeof *traces * (size_t)count);
    const bool ok = qcu_all_ok(context, traces != NULL);
    if (ok) {
        qcu_device_clear(&context->device, a.traces, sizeof *traces * (size_t)count);
        for (int parity = 0; parity < 2; ++parity) {
            qcu_gather_lines(gauge, 3, parity, &a.line);
            if (context->geometry.origin[3] == 0)
                qcu_launch(&context->device, QCU_PICK_F64(store_line_traces, context->colours), &a,
                           qcu_face_sites(&context->geometry, 3), QCU_HEAVY_ITEMS);
        }
        qcu_device_copy(&context->device, traces, a.traces, sizeof *traces * (size_t)count);
        qcu_device_wait(&context->device);
        qcu_sum_over_ranks(context, (double *)traces, 2 * count);
    }
    qcu_scope_close(&scope);
    return ok && qcu_check_finite(context, (double *)traces, 2 * count, "gauge");
}

QCU_API qcu_status qcu_polyakov_correlator(qcu_context *context, const qcu_gauge *gauge, int max_r,
                                           double *correlator) {
    if (!QCU_BEGIN(context, QCU_OWN(context, gauge) && QCU_REQUIRE_SET(context, correlator) &&
                                qcu_check_reach_in_space(context, max_r, 0) &&
                                qcu_check_periodic(context, "a Polyakov loop") &&
                                qcu_check_no_boundary(gauge, "no loop goes around time")))
        return qcu_leave(context);
    const int count = (int)qcu_slice_volume(context), *extent = context->geometry.global;
    qcu_complex_f64 *p = QCU_NEW(context, qcu_complex_f64, count);
    for (int r = qcu_gather_polyakov_loops(gauge, p) && p ? 0 : max_r + 1; r <= max_r; ++r) {
        correlator[r] = 0;
        for (int k = 0, stride = 1; k < 3; stride *= extent[k++])
            for (int x = 0; x < count; ++x) {
                const int at = x / stride % extent[k], y = x + ((at + r) % extent[k] - at) * stride;
                correlator[r] += qcu_cproduct_f64(p[y], true, p[x]).re / (3.0 * count);
            }
    }
    qcu_host_free(p);
    return qcu_leave(context);
}

#endif
