/* Point, wall and noise sources. Noise is drawn from a stream for each global site, whose pairs go
 * to the site's numbers in turn, copy after copy; so it is the same on every rank grid. */
#ifndef QCU_FIELD_SOURCES_H
#define QCU_FIELD_SOURCES_H

#include "handles.h"
#include "numbers.h"

typedef struct qcu_source_arguments {
    qcu_traversal over;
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
    const qcu_geometry *g = &a->over.geometry;
    const qcu_site_format format = a->over.field.format;
    const int before = format.reals / 2 * QCU_BATCH_INDEX;
    QCU_FOR_ITEMS (item) {
        const qcu_visit v = qcu_visit_of(&a->over, item, QCU_BATCH_INDEX);
        qcu_stream stream = qcu_stream_of(a->random, qcu_global_site(g, v.x));
        qcu_skip_pairs(&stream, before);
        bool here = true;
        QCU_FOR_UNROLLED (mu, 4)
            here &= a->at[mu] < 0 || a->at[mu] == g->origin[mu] + v.x[mu];
        QCU_FOR_RUNS (first, format.reals) {
            qcu_complex_f64 z[QCU_MAX_SITE_NUMBERS] = QCU_ZEROED;
            QCU_NO_UNROLL
            for (int n = 0; n < qcu_run_length(format.reals, first); ++n)
                z[n] = a->component < 0
                           ? qcu_noise_entry(&stream, a->noise)
                           : qcu_cmake_f64(here && before + first + n == a->component, 0);
            qcu_store_run(v.part, format, v.site, first, z);
        }
    }
}

QCU_PRIVATE void qcu_fill_source(const qcu_field *field, qcu_source_arguments *a) {
    a->over = qcu_traversal_of(field);
    qcu_launch_traversal(field->context, &a->over, QCU_KERNEL_CALL(qcu_source_kernel, a), false);
}

/* Collective: 1 on the sites that have the coordinates x[mu] from mu = `first_axis` on. */
QCU_PRIVATE void qcu_unit_source(qcu_context *context, const qcu_spinor *spinor, const int x[4],
                                 int first_axis, int spin, int colour) {
    qcu_source_arguments a = QCU_ZEROED;
    bool ok = qcu_check_one_column(context, spinor, "spinor") && QCU_REQUIRE_SET(context, x) &&
              QCU_REQUIRE(context, spin >= 0 && spin < 4 * spinor->shape.copies,
                          "spin is %d, but must be 0 to %d", spin, 4 * spinor->shape.copies - 1) &&
              QCU_REQUIRE(context, colour >= 0 && colour < context->colours,
                          "colour is %d, but must be 0 to %d", colour, context->colours - 1) &&
              QCU_REQUIRE_SAME(context, spin) && QCU_REQUIRE_SAME(context, colour);
    for (int mu = 0; ok && mu < 4; ++mu) {
        const int last = context->geometry.global[mu] - 1;
        a.at[mu] = mu < first_axis ? -1 : x[mu];
        ok = QCU_REQUIRE(context, x[mu] >= 0 && x[mu] <= last,
                         "the source's %c is %d, but the lattice has 0 to %d", "xyzt"[mu], x[mu],
                         last) &&
             qcu_require_same(context, x[mu], "the source's global position");
    }
    ok = ok &&
         QCU_MATCH(context, first_axis || spinor->sites != qcu_sites_of(!qcu_parity_of(x)),
                   "x is not among %s sites, which spinor is on", qcu_sites_name(spinor->sites));
    if (qcu_all_ok(context, ok)) {
        a.component = spin * context->colours + colour;
        qcu_fill_source(spinor, &a);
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
    if (QCU_BEGIN(context, QCU_OWN(context, field) && qcu_check_random(context, random) &&
                               QCU_REQUIRE(context, (unsigned)noise <= QCU_NOISE_COMPLEX_Z2,
                                           "noise is %d, which is no qcu_noise", (int)noise) &&
                               QCU_REQUIRE_SAME(context, noise)))
        qcu_fill_noise(field, noise, random);
    return qcu_leave(context);
}

#endif
