/* Sources with a profile, diluted noise and a meson's sequential source. Each is a field times a
 * matrix in spin and a weight that is a product of one factor for each axis. */
#ifndef QCU_MEASURE_QUARKS_SOURCES_H
#define QCU_MEASURE_QUARKS_SOURCES_H

#include "../../field/sources.h"
#include "../site_values.h"
#include "gamma.h"

typedef struct qcu_profile_arguments {
    qcu_geometry geometry;
    qcu_parts out, in;              /* without data, `in` is 1 in each column's own component */
    const qcu_complex_f64 *weights; /* by local coordinate, one axis after the other */
    qcu_gamma gamma;
    int copies;
    int dropped_colours, dropped_parities, dropped_copies; /* a bit for each */
} qcu_profile_arguments;

#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../measure/quarks/sources.inc.h"
#include "../../core/each_storage.h"

/* The slices are those whose distance from site[3] is a multiple of `period`. */
QCU_PRIVATE qcu_complex_f64 qcu_profile_factor(const qcu_source_params *p, int period, int mu,
                                               int x, int extent) {
    const int step = (x - p->site[mu] % extent + extent) % extent;
    const double r = fmin(step, extent - step);
    if (mu == 3)
        return qcu_cmake_f64(x % period == p->site[3], 0);
    return qcu_cscale_f64(p->shape == QCU_POINT_SOURCE  ? step == 0
                          : p->shape == QCU_WALL_SOURCE ? 1
                          : r == 0                      ? 1
                                                        : exp(-r * r / (p->radius * p->radius)),
                          qcu_plane_wave(p->momentum[mu], step, extent));
}

/* Local to a rank. `a` has its gamma and what it drops. `in` may be `out`, or NULL. */
QCU_PRIVATE void qcu_apply_profile(qcu_profile_arguments a, const qcu_source_params *profile,
                                   int period, const qcu_field *out, const qcu_field *in) {
    qcu_context *context = out->context;
    const qcu_geometry *g = &context->geometry;
    const int count = g->extent[0] + g->extent[1] + g->extent[2] + g->extent[3];
    qcu_complex_f64 *weights = QCU_NEW(context, qcu_complex_f64, count), *next = weights;
    for (int mu = 0; weights && mu < 4; ++mu)
        for (int x = 0; x < g->extent[mu]; ++x)
            *next++ = qcu_profile_factor(profile, period, mu, g->origin[mu] + x, g->global[mu]);
    qcu_scope scope = qcu_scope_open(context);
    a.geometry = *g;
    a.out = qcu_parts_of(out, 0);
    if (in)
        a.in = qcu_parts_of(in, 0);
    a.weights =
        (const qcu_complex_f64 *)qcu_take_upload(&scope, weights, sizeof *weights * (size_t)count);
    a.copies = out->shape.copies;
    qcu_launch_each(context, QCU_PICK_LANES_F64(apply_profile, context->colours), &a,
                    qcu_local_volume(context) / QCU_LANES_F64, out->columns * a.copies);
    qcu_scope_close(&scope);
    qcu_host_free(weights);
}

QCU_PRIVATE qcu_profile_arguments qcu_profile_with(qcu_gamma gamma) {
    qcu_profile_arguments a = QCU_ZEROED;
    a.gamma = gamma;
    return a;
}

QCU_API qcu_status qcu_propagator_source(qcu_context *context, qcu_propagator *source,
                                         const qcu_source_params *params) {
    const qcu_source_params origin = QCU_ZEROED, *p = params ? params : &origin;
    if (QCU_BEGIN(context,
                  qcu_check_propagator(context, source, "source") &&
                      qcu_check_source_site(context, p->site, "source") &&
                      QCU_REQUIRE(context, (unsigned)p->shape <= QCU_GAUSSIAN_SOURCE,
                                  "shape is %d, which is no qcu_source_shape", (int)p->shape) &&
                      qcu_check_number(context, p->radius, "radius") &&
                      QCU_REQUIRE(
                          context, p->shape == QCU_GAUSSIAN_SOURCE ? p->radius > 0 : p->radius == 0,
                          "radius is %g; a Gaussian source, and no other, has a positive one",
                          p->radius) &&
                      QCU_REQUIRE_SAME(context, p->shape) &&
                      QCU_SAME_BYTES(context, p->momentum, "momentum"))) {
        qcu_apply_profile(qcu_profile_with(qcu_gamma_of("1")), p, context->geometry.global[3],
                          source->columns, NULL);
        memcpy(source->source, p->site, sizeof source->source);
    }
    return qcu_leave(context);
}

QCU_PRIVATE bool qcu_check_four_spins(qcu_context *context, const qcu_propagator *p,
                                      const char *name) {
    return qcu_check_propagator(context, p, name) &&
           QCU_MATCH(context, p->columns->shape.copies == 1,
                     "%s is a Gor'kov propagator, but this needs one of four spins", name);
}

QCU_PRIVATE bool qcu_check_sink(qcu_context *context, const qcu_sink *sink) {
    const int site[4] = {0, 0, 0, sink ? sink->t : 0};
    return QCU_REQUIRE_SET(context, sink) && qcu_check_source_site(context, site, "sink") &&
           QCU_SAME_BYTES(context, sink->momentum, "sink's momentum");
}

/* source = exp(i p (x - the source of `like`)) gamma in, on the sink's slice. */
QCU_PRIVATE void qcu_cut_to_sink(qcu_propagator *source, const qcu_propagator *like,
                                 qcu_gamma gamma, const qcu_sink *sink, const qcu_field *in) {
    qcu_source_params wall = QCU_ZEROED;
    wall.shape = QCU_WALL_SOURCE;
    memcpy(wall.site, like->source, sizeof wall.site);
    memcpy(source->source, wall.site, sizeof wall.site);
    memcpy(wall.momentum, sink->momentum, sizeof wall.momentum);
    wall.site[3] = sink->t;
    qcu_apply_profile(qcu_profile_with(gamma), &wall, in->context->geometry.global[3],
                      source->columns, in);
}

QCU_API qcu_status qcu_meson_sequential_source(qcu_context *context, qcu_propagator *source,
                                               const qcu_propagator *other, qcu_gamma gamma,
                                               const qcu_sink *sink) {
    const qcu_gamma g5 = qcu_gamma_of("5");
    if (QCU_BEGIN(context, qcu_check_four_spins(context, source, "source") &&
                               qcu_check_four_spins(context, other, "other") &&
                               qcu_check_gamma(context, &gamma, "gamma") &&
                               qcu_check_sink(context, sink)))
        qcu_cut_to_sink(source, other,
                        qcu_gamma_mul(qcu_gamma_mul(g5, qcu_gamma_adjoint(gamma)), g5), sink,
                        other->columns);
    return qcu_leave(context);
}

QCU_API int qcu_dilution_parts(const qcu_spinor *noise, const qcu_dilution *d) {
    if (!noise || !d || d->time < 0 || d->time > noise->context->geometry.global[3])
        return 0;
    return (d->time ? d->time : 1) * (d->parity ? 2 : 1) * (d->spin ? 4 * noise->shape.copies : 1) *
           (d->colour ? noise->context->colours : 1);
}

QCU_PRIVATE bool qcu_check_dilution(qcu_context *context, const qcu_dilution *d) {
    return QCU_REQUIRE(context, d != NULL, "dilution is NULL") &&
           QCU_REQUIRE(context, d->time >= 0 && d->time <= context->geometry.global[3],
                       "dilution.time is %d, but must be 0 to %d", d->time,
                       context->geometry.global[3]) &&
           qcu_require_same(context, 8 * d->time + 4 * d->parity + 2 * d->spin + d->colour,
                            "dilution");
}

/* Takes the next digit off a part's number, and gives the bits of all other digits. */
QCU_PRIVATE int qcu_dropped_by(int *part, bool diluted, int base) {
    const int dropped = diluted ? ~(1 << *part % base) : 0;
    *part /= diluted ? base : 1;
    return dropped;
}

QCU_PRIVATE void qcu_dilute(const qcu_field *sources, const qcu_field *noise, const qcu_dilution *d,
                            int first) {
    for (int column = 0; column < sources->columns; ++column) {
        const qcu_field out = qcu_column_view(sources, column, 1);
        qcu_profile_arguments a = QCU_ZEROED;
        qcu_source_params wall = QCU_ZEROED;
        int part = first + column;
        a.dropped_colours = qcu_dropped_by(&part, d->colour, noise->context->colours);
        const int spins = qcu_dropped_by(&part, d->spin, 4);
        a.dropped_copies = qcu_dropped_by(&part, d->spin, noise->shape.copies);
        a.dropped_parities = qcu_dropped_by(&part, d->parity, 2);
        for (int s = 0; s < 4; ++s)
            a.gamma.e[s][s].re = !(spins & 1 << s);
        wall.shape = QCU_WALL_SOURCE;
        wall.site[3] = part;
        qcu_apply_profile(a, &wall, d->time ? d->time : 1, &out, noise);
    }
}

QCU_API qcu_status qcu_source_diluted(qcu_context *context, qcu_spinor *sources,
                                      const qcu_spinor *noise, const qcu_dilution *dilution,
                                      int first) {
    const int parts = qcu_dilution_parts(noise, dilution);
    if (QCU_BEGIN(context,
                  qcu_check_spinor(context, sources, "sources") &&
                      qcu_check_one_column(context, noise, "noise") &&
                      qcu_check_dilution(context, dilution) &&
                      QCU_MATCH(context,
                                sources->storage == QCU_F64 && noise->storage == QCU_F64 &&
                                    sources->sites == QCU_ALL_SITES &&
                                    noise->sites == QCU_ALL_SITES &&
                                    sources->shape.copies == noise->shape.copies,
                                "sources and noise must be f64, on all sites, and of one kind") &&
                      QCU_REQUIRE(context, !qcu_fields_overlap(sources, noise),
                                  "sources and noise overlap") &&
                      QCU_REQUIRE(context, first >= 0 && first <= parts - sources->columns,
                                  "first is %d and sources has %d columns, but there are %d parts",
                                  first, sources->columns, parts) &&
                      QCU_REQUIRE_SAME(context, first)))
        qcu_dilute(sources, noise, dilution, first);
    return qcu_leave(context);
}

#endif
