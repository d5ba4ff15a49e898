/* Point, wall and noise sources. Noise is drawn from a stream for each global site, whose pairs go
 * to the site's numbers in turn, copy after copy; so it is the same on every rank grid. */
#ifndef QCU_FIELD_SOURCES_H
#define QCU_FIELD_SOURCES_H

#include "handles.h"
#include "numbers.h"
#include "slices.h"
#include "streams.h"

typedef struct qcu_unit_arguments {
    qcu_traversal over;
    int component;
    int at[4], bits[4]; /* global coordinates, and the bits of them that must match */
} qcu_unit_arguments;

QCU_KERNEL(qcu_unit_kernel, qcu_unit_arguments) {
    const qcu_unit_arguments *a = QCU_ARGUMENTS(qcu_unit_arguments);
    const qcu_site_format format = a->over.field.format;
    const int entry = a->component - format.reals / 2 * QCU_BATCH_INDEX;
    QCU_FOR_ITEMS (item) {
        const qcu_visit v = qcu_visit_of(&a->over, item, QCU_BATCH_INDEX);
        bool here = true;
        QCU_FOR_UNROLLED (mu, 4)
            here &= !((a->at[mu] ^ (a->over.geometry.origin[mu] + v.x[mu])) & a->bits[mu]);
        qcu_complex_f64 z[QCU_MAX_SITE_NUMBERS];
        QCU_FOR_UNROLLED (n, QCU_MAX_SITE_NUMBERS)
            z[n] = qcu_cmake_f64(here && n == entry, 0);
        qcu_store_run(v.part, format, v.site, 0, z);
    }
}

typedef struct qcu_noise_arguments {
    qcu_traversal over;
    qcu_noise noise;
    qcu_random random;
} qcu_noise_arguments;

/* The next number of each lane's site. */
QCU_DEVICE void qcu_draw_noise(qcu_streams *streams, qcu_noise noise, int n,
                               qcu_complex_f64 z[][QCU_MAX_SITE_NUMBERS]) {
    qcu_complex_v64 drawn = noise == QCU_NOISE_GAUSSIAN
                                ? qcu_gaussian_pairs(streams)
                                : qcu_uniform_pairs(streams, QCU_EVERY_LANE);
    for (int lane = 0; lane < QCU_LANES_F64; ++lane) {
        const qcu_complex_f64 u = {QCU_LANE(drawn.re, lane), QCU_LANE(drawn.im, lane)},
                              signs = {u.re < 0.5 ? -1.0 : 1.0, u.im < 0.5 ? -1.0 : 1.0};
        z[lane][n] = noise == QCU_NOISE_GAUSSIAN ? u
                     : noise == QCU_NOISE_Z2     ? qcu_cmake_f64(signs.re, 0)
                                                 : qcu_cscale_f64(sqrt(0.5), signs);
    }
}

QCU_KERNEL(qcu_noise_kernel, qcu_noise_arguments) {
    const qcu_noise_arguments *a = QCU_ARGUMENTS(qcu_noise_arguments);
    const qcu_site_format format = a->over.field.format;
    QCU_FOR_ITEMS (item) {
        const qcu_visit v = qcu_visit_of(&a->over, item * QCU_LANES_F64, QCU_BATCH_INDEX);
        qcu_streams streams = qcu_streams_of(a->random, &a->over.geometry, v.parity, v.site);
        for (int lane = 0; lane < QCU_LANES_F64; ++lane)
            streams.drawn[lane] = format.reals / 2 * QCU_BATCH_INDEX;
        QCU_FOR_RUNS (first, format.reals) {
            qcu_complex_f64 z[QCU_LANES_F64][QCU_MAX_SITE_NUMBERS];
            QCU_NO_UNROLL
            for (int n = 0; n < qcu_run_length(format.reals, first); ++n)
                qcu_draw_noise(&streams, a->noise, n, z);
            for (int lane = 0; lane < QCU_LANES_F64; ++lane)
                qcu_store_run(v.part, format, v.site + lane, first, z[lane]);
        }
    }
}

/* `name` is "source" or "sink". */
QCU_PRIVATE bool qcu_check_source_site(qcu_context *context, const int x[4], const char *name) {
    bool ok = true;
    for (int mu = 0; ok && mu < 4; ++mu) {
        const int last = context->geometry.global[mu] - 1;
        ok = QCU_REQUIRE(context, x[mu] >= 0 && x[mu] <= last,
                         "the %s's %c is %d, but the lattice has 0 to %d", name, "xyzt"[mu], x[mu],
                         last) &&
             qcu_require_same(context, x[mu], "the source's global position");
    }
    return ok && QCU_REQUIRE(context, qcu_is_live(context, x[3]),
                             "the %s's t is %d, but with %s boundaries quarks live on %d to %d",
                             name, x[3], qcu_time_kind_name(context->time_boundary.kind),
                             qcu_live_ends(context).slice[0], qcu_live_ends(context).slice[1]);
}

/* Collective: 1 on the sites that have the coordinates x[mu] from mu = `first_axis` on. */
QCU_PRIVATE void qcu_unit_source(qcu_context *context, const qcu_spinor *spinor, const int x[4],
                                 int first_axis, int spin, int colour) {
    qcu_unit_arguments a = QCU_ZEROED;
    bool ok = qcu_check_one_column(context, spinor, "spinor") && QCU_REQUIRE_SET(context, x) &&
              QCU_REQUIRE(context, spin >= 0 && spin < 4 * spinor->shape.copies,
                          "spin is %d, but must be 0 to %d", spin, 4 * spinor->shape.copies - 1) &&
              QCU_REQUIRE(context, colour >= 0 && colour < context->colours,
                          "colour is %d, but must be 0 to %d", colour, context->colours - 1) &&
              QCU_REQUIRE_SAME(context, spin) && QCU_REQUIRE_SAME(context, colour);
    for (int mu = first_axis; ok && mu < 4; ++mu) {
        a.at[mu] = x[mu];
        a.bits[mu] = ~0;
    }
    ok = ok && qcu_check_source_site(context, x, "source") &&
         QCU_MATCH(context, first_axis || spinor->sites != qcu_sites_of(!qcu_parity_of(x)),
                   "x is not among %s sites, which spinor is on", qcu_sites_name(spinor->sites));
    if (qcu_all_ok(context, ok)) {
        a.component = spin * context->colours + colour;
        a.over = qcu_traversal_of(spinor);
        qcu_launch_traversal(context, &a.over, QCU_KERNEL_CALL(qcu_unit_kernel, &a), false);
    }
}

QCU_API qcu_status qcu_source_point(qcu_context *context, qcu_spinor *spinor, const int x[4],
                                    int spin, int colour) {
    if (qcu_enter(context, __func__))
        qcu_unit_source(context, spinor, x, 0, spin, colour);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_source_wall(qcu_context *context, qcu_spinor *spinor, int t, int spin,
                                   int colour) {
    const int x[4] = {0, 0, 0, t};
    if (qcu_enter(context, __func__))
        qcu_unit_source(context, spinor, x, 3, spin, colour);
    return qcu_leave(context);
}

/* Seeds that differ by rank would make a field depend on the grid. */
QCU_PRIVATE bool qcu_check_random(qcu_context *context, const qcu_random *random) {
    return QCU_REQUIRE_SET(context, random) &&
           qcu_comm_require_same(&context->comm, random, sizeof *random, "random's seed or draw");
}

QCU_PRIVATE void qcu_fill_noise(const qcu_field *field, qcu_noise noise, qcu_random *random) {
    for (int column = 0; column < field->columns; ++column, ++random->draw) {
        const qcu_field one = qcu_column_view(field, column, 1);
        const qcu_noise_arguments a = {qcu_traversal_of(&one), noise, *random};
        qcu_launch_each(field->context, qcu_noise_kernel, &a,
                        (int64_t)a.over.field.parities * a.over.geometry.sites / QCU_LANES_F64,
                        a.over.field.copies);
    }
    /* Spinors, Gor'kov fields and doublets. */
    if (field->shape.reals == qcu_spinor_shape(field->context, 1).reals && field->shape.copies <= 2)
        qcu_clear_dead_slices(field);
}

QCU_API qcu_status qcu_source_noise(qcu_context *context, qcu_field *field, qcu_noise noise,
                                    qcu_random *random) {
    if (QCU_BEGIN(context, QCU_OWN(context, field) && qcu_check_random(context, random) &&
                               QCU_REQUIRE(context, (unsigned)noise <= QCU_NOISE_COMPLEX_Z2,
                                           "noise is %d, which is no qcu_noise", (int)noise) &&
                               QCU_REQUIRE_SAME(context, noise)))
        qcu_fill_noise(field, noise, random);
    return qcu_leave(context);
}

#endif
