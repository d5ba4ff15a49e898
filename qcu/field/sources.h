/* Point, wall and noise sources. Noise is drawn from a stream for each global site, whose pairs go
 * to the site's numbers in turn, copy after copy; so it is the same on every rank grid. */
#ifndef QCU_FIELD_SOURCES_H
#define QCU_FIELD_SOURCES_H

#include "handles.h"
#include "numbers.h"

typedef struct qcu_source_arguments {
    qcu_geometry geometry;
    void *part;
    qcu_site_format format;
    int parity, copy;
    int component; /* -1 for noise */
    int at[4];     /* global coordinates; -1 matches any */
    qcu_noise noise;
    qcu_random random;
} qcu_source_arguments;

QCU_INLINE qcu_complex_f64 qcu_noise_entry(qcu_stream *stream, qcu_noise noise) {
    if (noise == QCU_NOISE_GAUSSIAN)
        return qcu_gaussian_pair(stream);
    const qcu_complex_f64 u = qcu_uniform_pair(stream);
    const qcu_complex_f64 signs = {u.re < 0.5 ? -1.0 : 1.0, u.im < 0.5 ? -1.0 : 1.0};
    return noise == QCU_NOISE_Z2 ? qcu_cmake_f64(signs.re, 0) : qcu_cscale_f64(sqrt(0.5), signs);
}

QCU_KERNEL(qcu_source_kernel, qcu_source_arguments) {
    const qcu_source_arguments *a = QCU_ARGUMENTS(qcu_source_arguments);
    const int before = a->format.reals / 2 * a->copy;
    QCU_FOR_ITEMS (site) {
        int x[4];
        qcu_coordinates(&a->geometry, a->parity, (int)site, x);
        qcu_stream stream = qcu_stream_of(a->random, qcu_global_site(&a->geometry, x));
        qcu_skip_pairs(&stream, before);
        bool here = true;
        QCU_FOR_UNROLLED (mu, 4)
            here &= a->at[mu] < 0 || a->at[mu] == a->geometry.origin[mu] + x[mu];
        QCU_FOR_RUNS (first, a->format.reals) {
            qcu_complex_f64 z[QCU_MAX_SITE_NUMBERS] = QCU_ZEROED;
            QCU_NO_UNROLL
            for (int n = 0; n < qcu_run_length(a->format.reals, first); ++n)
                z[n] = a->component < 0
                           ? qcu_noise_entry(&stream, a->noise)
                           : qcu_cmake_f64(here && before + first + n == a->component, 0);
            qcu_store_run(a->part, a->format, (int)site, first, z);
        }
    }
}

QCU_PRIVATE void qcu_fill_source(const qcu_field *field, qcu_source_arguments *a) {
    qcu_context *context = field->context;
    a->geometry = context->geometry;
    a->format = qcu_field_format(field);
    QCU_FOR_PARITIES (parity, field->sites)
        for (a->copy = 0; a->copy < field->shape.copies; ++a->copy) {
            a->parity = parity;
            a->part = qcu_part_view(field, parity, a->copy).data;
            qcu_launch(&context->device, qcu_source_kernel, a, context->geometry.sites,
                       QCU_HEAVY_ITEMS);
        }
}

QCU_PRIVATE bool qcu_check_coordinate(qcu_context *context, int mu, int at) {
    return QCU_REQUIRE(context, at >= 0 && at < context->geometry.global[mu],
                       "the source's %c is %d, but the lattice has 0 to %d", "xyzt"[mu], at,
                       context -> geometry.global[mu] - 1) &&
           qcu_require_same(context, at, "the source's global position");
}

QCU_PRIVATE bool qcu_check_component(const qcu_spinor *spinor, int spin, int colour) {
    qcu_context *context = spinor->context;
    return QCU_REQUIRE(context, spin >= 0 && spin < 4 * spinor->shape.copies,
                       "spin is %d, but must be 0 to %d", spin, 4 * spinor->shape.copies - 1) &&
           QCU_REQUIRE(context, colour >= 0 && colour < context->colours,
                       "colour is %d, but must be 0 to %d", colour, context->colours - 1) &&
           QCU_REQUIRE_SAME(context, spin) && QCU_REQUIRE_SAME(context, colour);
}

QCU_PRIVATE void qcu_fill_unit_source(qcu_spinor *spinor, const int at[4], int spin, int colour) {
    qcu_source_arguments arguments = QCU_ZEROED;
    arguments.component = spin * spinor->context->colours + colour;
    memcpy(arguments.at, at, sizeof arguments.at);
    qcu_fill_source(spinor, &arguments);
}

QCU_API qcu_status qcu_source_point(qcu_context *context, qcu_spinor *spinor, const int x[4],
                                    int spin, int colour) {
    if (!qcu_enter(context, __func__))
        return qcu_leave(context);
    bool ok = qcu_check_one_column(context, spinor, "spinor") && QCU_REQUIRE_SET(context, x) &&
              qcu_check_component(spinor, spin, colour);
    for (int mu = 0; ok && mu < 4; ++mu)
        ok = qcu_check_coordinate(context, mu, x[mu]);
    if (qcu_all_ok(context,
                   ok &&
                       QCU_CHECK(context, spinor->sites != qcu_sites_of(1 - qcu_parity_of(x)),
                                 QCU_ERROR_MISMATCH, "x is not among %s sites, which spinor is on",
                                 qcu_sites_name(spinor->sites))))
        qcu_fill_unit_source(spinor, x, spin, colour);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_source_wall(qcu_context *context, qcu_spinor *spinor, int t, int spin,
                                   int colour) {
    const int at[4] = {-1, -1, -1, t};
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context, qcu_check_one_column(context, spinor, "spinor") &&
                                qcu_check_coordinate(context, 3, t) &&
                                qcu_check_component(spinor, spin, colour)))
        qcu_fill_unit_source(spinor, at, spin, colour);
    return qcu_leave(context);
}

/* Seeds that differ by rank would make a field depend on the grid. */
QCU_PRIVATE bool qcu_check_random(qcu_context *context, const qcu_random *random) {
    return QCU_REQUIRE_SET(context, random) &&
           qcu_comm_require_same(&context->comm, random, sizeof *random, "random's seed or draw");
}

QCU_PRIVATE void qcu_fill_noise(const qcu_field *field, qcu_noise noise, qcu_random *random) {
    qcu_source_arguments arguments = QCU_ZEROED;
    arguments.component = -1;
    arguments.noise = noise;
    for (int column = 0; column < field->columns; ++column, ++random->draw) {
        const qcu_field one = qcu_column_view(field, column, 1);
        arguments.random = *random;
        qcu_fill_source(&one, &arguments);
    }
}

QCU_API qcu_status qcu_source_noise(qcu_context *context, qcu_field *field, qcu_noise noise,
                                    qcu_random *random) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context, QCU_REQUIRE_OWN(context, field, "field") &&
                                qcu_check_random(context, random) &&
                                QCU_REQUIRE(context, (unsigned)noise <= QCU_NOISE_COMPLEX_Z2,
                                            "noise is %d, which is no qcu_noise", (int)noise) &&
                                QCU_REQUIRE_SAME(context, noise)))
        qcu_fill_noise(field, noise, random);
    return qcu_leave(context);
}

#endif
