/* Complex numbers at each site, and their sums over time slices with exp(-i p (x - origin)).
 *
 * A kernel leaves its numbers in an array [slot][t][z][y][x]. That is summed along z, then y, then
 * x, each time once for every distinct momentum so far. So many momenta cost little more than one,
 * and the order of the sums is fixed. */
#ifndef QCU_MEASURE_SITE_VALUES_H
#define QCU_MEASURE_SITE_VALUES_H

#include "../backend/lane_functions.h"
#include "../field/field.h"

/* Where a kernel's lanes go in a slot. */
typedef struct qcu_value_places {
    int at[QCU_LANES_F64];
} qcu_value_places;

QCU_DEVICE qcu_value_places qcu_value_places_of(const qcu_geometry *g, int parity, int site) {
    qcu_value_places places;
    for (int lane = 0; lane < QCU_LANES_F64; ++lane) {
        int x[4];
        qcu_coordinates(g, parity, site + lane, x);
        places.at[lane] =
            x[0] + g->extent[0] * (x[1] + g->extent[1] * (x[2] + g->extent[2] * x[3]));
    }
    return places;
}

typedef qcu_aligned_complex qcu_site_value;

QCU_DEVICE void qcu_put_values(qcu_site_value *values, const qcu_geometry *g, int slot,
                               const qcu_value_places *places, qcu_complex_v64 z) {
    for (int lane = 0; lane < QCU_LANES_F64; ++lane) {
        const qcu_site_value value = {QCU_LANE(z.re, lane), QCU_LANE(z.im, lane)};
        values[2 * (int64_t)g->sites * slot + places->at[lane]] = value;
    }
}

/* out[outer][wave][inner] = sum over s of phases[wave][s] in[outer][parents[wave]][s][inner] */
typedef struct qcu_fourier_arguments {
    const qcu_site_value *in;
    qcu_site_value *out;
    const qcu_complex_f64 *phases;
    const int *parents;
    int waves, parent_waves, length, inner;
} qcu_fourier_arguments;

/* An item takes this many neighbours along `inner`, a cache line on the CPU. */
enum { QCU_FOURIER_RUN = QCU_SIMT ? 1 : 4 };

QCU_KERNEL(qcu_fourier_kernel, qcu_fourier_arguments) {
    const qcu_fourier_arguments *a = QCU_ARGUMENTS(qcu_fourier_arguments);
    const int runs = (a->inner + QCU_FOURIER_RUN - 1) / QCU_FOURIER_RUN;
    QCU_FOR_ITEMS (item) {
        const int first = (int)(item % runs) * QCU_FOURIER_RUN,
                  wave = (int)(item / runs % a->waves);
        const int64_t outer = item / runs / a->waves;
        const qcu_site_value *in =
            a->in + (outer * a->parent_waves + a->parents[wave]) * a->length * a->inner + first;
        qcu_complex_f64 sums[QCU_FOURIER_RUN] = QCU_ZEROED;
        for (int s = 0; s < a->length; ++s, in += a->inner)
            QCU_FOR_UNROLLED (i, QCU_FOURIER_RUN) {
                const qcu_site_value value = in[first + i < a->inner ? i : 0];
                sums[i] = qcu_cmul_add_f64(a->phases[wave * a->length + s],
                                           qcu_cmake_f64(value.re, value.im), sums[i]);
            }
        QCU_FOR_UNROLLED (i, QCU_FOURIER_RUN) {
            const qcu_site_value sum = {sums[i].re, sums[i].im};
            if (first + i < a->inner)
                a->out[(outer * a->waves + wave) * a->inner + first + i] = sum;
        }
    }
}

/* exp(2 pi i n x / extent) */
QCU_PRIVATE qcu_complex_f64 qcu_plane_wave(int n, int x, int extent) {
    const double angle = 2 * QCU_PI * (double)((int64_t)n * x % extent) / extent;
    return qcu_cmake_f64(cos(angle), sin(angle));
}

typedef struct qcu_slice_sums {
    qcu_context *context;
    int slots, momenta;
    qcu_site_value *values; /* for a kernel to fill */
    qcu_fourier_arguments stages[3];
    qcu_complex_f64 *sums; /* on the host: [slot][t][momentum] */
} qcu_slice_sums;

/* Numbers the distinct (waves[i], n_axis) anew in `waves`, and lists their phases. Along x each
 * momentum has a wave of its own. */
QCU_PRIVATE void qcu_plan_waves(qcu_scope *scope, qcu_fourier_arguments *a, int axis, int count,
                                const int *n, int origin, int *waves) {
    const qcu_geometry *g = &scope->context->geometry;
    int *parents = QCU_NEW(scope->context, int, 2 * count);
    qcu_complex_f64 *phases = QCU_NEW(scope->context, qcu_complex_f64, count * a->length);
    for (int i = 0; parents && phases && i < count; ++i) {
        int wave = axis ? 0 : a->waves, *numbers = parents + count;
        while (wave < a->waves && (parents[wave] != waves[i] || numbers[wave] != n[3 * i + axis]))
            ++wave;
        parents[wave] = waves[i];
        numbers[wave] = n[3 * i + axis];
        waves[i] = wave;
        for (int s = 0; wave == a->waves && s < a->length; ++s)
            phases[wave * a->length + s] =
                qcu_plane_wave(numbers[wave], origin - g->origin[axis] - s, g->global[axis]);
        a->waves += wave == a->waves;
    }
    a->parents = (const int *)qcu_take_upload(scope, parents, sizeof(int) * (size_t)a->waves);
    a->phases = (const qcu_complex_f64 *)qcu_take_upload(
        scope, phases, sizeof *phases * (size_t)(a->waves * a->length));
    qcu_host_free(parents);
    qcu_host_free(phases);
}

/* Local to a rank. `n` has three whole numbers for each momentum, or is NULL for rest. The result
 * goes to qcu_end_slice_sums in any case. */
QCU_PRIVATE qcu_slice_sums qcu_take_slice_sums(qcu_scope *scope, int slots, int momenta,
                                               const int *n, const int origin[3]) {
    static const int rest[3] = {0, 0, 0};
    qcu_context *context = scope->context;
    const qcu_geometry *g = &context->geometry;
    qcu_slice_sums s = QCU_ZEROED;
    s.context = context;
    s.slots = slots;
    s.momenta = n ? momenta : 1;
    s.values = (qcu_site_value *)qcu_take_bytes(scope, sizeof *s.values * (size_t)slots *
                                                           (size_t)qcu_local_volume(context));
    s.sums = QCU_NEW(context, qcu_complex_f64, (int64_t)slots * g->global[3] * s.momenta);
    int *waves = QCU_NEW(context, int, s.momenta), inner = 2 * qcu_face_sites(g, 3);
    for (int axis = 2; waves && axis >= 0; --axis) {
        qcu_fourier_arguments *a = &s.stages[2 - axis];
        a->in = axis == 2 ? s.values : a[-1].out;
        a->parent_waves = axis == 2 ? 1 : a[-1].waves;
        a->length = g->extent[axis];
        a->inner = inner /= a->length;
        qcu_plan_waves(scope, a, axis, s.momenta, n ? n : rest, origin ? origin[axis] : 0, waves);
        a->out = (qcu_site_value *)qcu_take_bytes(scope, sizeof *s.values * (size_t)slots *
                                                             (size_t)g->extent[3] *
                                                             (size_t)a->waves * (size_t)inner);
    }
    qcu_host_free(waves);
    return s;
}

QCU_PRIVATE void qcu_end_slice_sums(qcu_slice_sums *s) { qcu_host_free(s->sums); }

QCU_PRIVATE qcu_complex_f64 *qcu_slice_sum(const qcu_slice_sums *s, int slot, int t, int momentum) {
    return s->sums + ((int64_t)slot * s->context->geometry.global[3] + t) * s->momenta + momentum;
}

/* To one channel of results [channel][momentum][t]. */
QCU_PRIVATE void qcu_add_slot(const qcu_slice_sums *s, int slot, int channel,
                              qcu_complex_f64 *results) {
    const int slices = s->context->geometry.global[3];
    results += (int64_t)channel * s->momenta * slices;
    for (int n = 0; n < s->momenta * slices; ++n)
        results[n] = qcu_cadd_f64(results[n], *qcu_slice_sum(s, slot, n % slices, n / slices));
}

/* Collective: sums the first slots. `what` names the input, should it hold a NaN. */
QCU_PRIVATE bool qcu_sum_site_values(const qcu_slice_sums *s, int slots, const char *what) {
    qcu_context *context = s->context;
    const qcu_geometry *g = &context->geometry;
    const int reals = 2 * slots * g->global[3] * s->momenta;
    const size_t row = (size_t)g->extent[3] * (size_t)s->momenta;
    for (int i = 0; i < 3; ++i) {
        const qcu_fourier_arguments *a = &s->stages[i];
        const int runs = (a->inner + QCU_FOURIER_RUN - 1) / QCU_FOURIER_RUN;
        qcu_launch(&context->device, qcu_fourier_kernel, a,
                   (int64_t)slots * g->extent[3] * a->waves * runs, QCU_LIGHT_ITEMS);
    }
    qcu_device_copy(&context->device, s->sums, s->stages[2].out,
                    sizeof *s->sums * row * (size_t)slots);
    qcu_device_wait(&context->device);
    /* This rank's slices move to their places among all, the last slot first. */
    for (int slot = slots - 1; slot >= 0; --slot)
        for (int t = g->global[3] - 1; t >= 0; --t) {
            const int own = t - g->origin[3];
            const size_t bytes = sizeof *s->sums * (size_t)s->momenta;
            if (own >= 0 && own < g->extent[3])
                memmove(qcu_slice_sum(s, slot, t, 0),
                        s->sums + row * (size_t)slot + (ptrdiff_t)own * s->momenta, bytes);
            else
                memset(qcu_slice_sum(s, slot, t, 0), 0, bytes);
        }
    qcu_sum_over_ranks(context, (double *)s->sums, reals);
    return qcu_check_finite(context, (double *)s->sums, reals, what) && qcu_all_ok(context, true);
}

#endif
