/* Staggered sources and contractions. A local meson differs from the pion by a sign that depends on
 * a site's corner in its cube of 2^3, so one pass sums each corner by itself. */
#ifndef QCU_MEASURE_STAGGERED_HADRONS_H
#define QCU_MEASURE_STAGGERED_HADRONS_H

#include "../../dirac/staggered/calls.h"
#include "../../field/sources.h"
#include "../../invert/estimators.h"
#include "api.h"

QCU_PRIVATE bool qcu_check_colour_vectors(qcu_context *context, const qcu_field *field,
                                          const char *name) {
    return QCU_REQUIRE_OWN(context, field, name) &&
           QCU_MATCH(context,
                     field->shape.reals == 2 * context->colours && field->shape.copies == 1 &&
                         field->sites == QCU_ALL_SITES,
                     "%s must have one colour vector, of %d reals, on all sites", name,
                     2 * context->colours);
}

QCU_API qcu_status qcu_staggered_source(qcu_context *context, qcu_field *source,
                                        qcu_staggered_source_shape shape, const int site[4]) {
    if (!QCU_BEGIN(context, qcu_check_colour_vectors(context, source, "source") &&
                                QCU_MATCH(context, source->columns == context->colours,
                                          "source has %d columns, but needs one for each colour",
                                          source->columns) &&
                                QCU_REQUIRE(context, (unsigned)shape <= QCU_STAGGERED_CORNER_WALL,
                                            "shape is %d, which is no qcu_staggered_source_shape",
                                            (int)shape) &&
                                QCU_REQUIRE_SAME(context, shape) &&
                                QCU_REQUIRE_SET(context, site) &&
                                qcu_check_source_site(context, site, "source")))
        return qcu_leave(context);
    qcu_unit_arguments a = QCU_ZEROED;
    memcpy(a.at, site, sizeof a.at);
    for (int mu = 0; mu < 4; ++mu)
        a.bits[mu] =
            mu == 3 || shape == QCU_STAGGERED_POINT ? ~0 : shape == QCU_STAGGERED_CORNER_WALL;
    for (; a.component < source->columns; ++a.component) {
        const qcu_field column = qcu_column_view(source, a.component, 1);
        a.over = qcu_traversal_of(&column);
        qcu_launch_traversal(context, &a.over, QCU_KERNEL_CALL(qcu_unit_kernel, &a), false);
    }
    return qcu_leave(context);
}

typedef struct qcu_corner_arguments {
    qcu_geometry geometry;
    qcu_padded_field fields[2];
    int first; /* the batch counts time slices from this one on */
} qcu_corner_arguments;

/* Items are a slice's sites of one parity. */
QCU_KERNEL(qcu_corner_sums_kernel, qcu_corner_arguments) {
    const qcu_corner_arguments *a = QCU_ARGUMENTS(qcu_corner_arguments);
    const qcu_padded_field *f = a->fields;
    double sums[QCU_LOCAL_MESONS] = {0};
    QCU_FOR_ITEMS (item)
        for (int parity = 0; parity < 2; ++parity) {
            const int site = qcu_slice_site(&a->geometry, a->first + QCU_BATCH_INDEX, (int)item);
            int x[4];
            double sum = 0;
            qcu_coordinates(&a->geometry, parity, site, x);
            for (int column = 0; column < f->columns; ++column)
                for (int n = 0; n < f->format.reals / 2; ++n)
                    sum += qcu_cproduct_f64(
                               qcu_load_number(qcu_part_at(&f[1].local, column, parity, 0),
                                               f[1].format, site, n),
                               true,
                               qcu_load_number(qcu_part_at(&f[0].local, column, parity, 0),
                                               f[0].format, site, n))
                               .re;
            QCU_FOR_UNROLLED (corner, QCU_LOCAL_MESONS)
                sums[corner] += corner == x[0] % 2 + x[1] % 2 * 2 + x[2] % 2 * 4 ? sum : 0;
        }
    QCU_SUBMIT_SUMS(sums, QCU_LOCAL_MESONS);
}

QCU_API qcu_status qcu_staggered_mesons(qcu_context *context, const qcu_field *quark,
                                        const qcu_field *other, const int site[4],
                                        double *correlators) {
    if (!QCU_BEGIN(context, qcu_check_colour_vectors(context, quark, "quark") &&
                                QCU_OWN(context, other) &&
                                qcu_check_alike(context, other, "other", quark, "quark") &&
                                QCU_REQUIRE_SET(context, site) &&
                                qcu_check_source_site(context, site, "source") &&
                                QCU_REQUIRE_SET(context, correlators)))
        return qcu_leave(context);
    const qcu_geometry *g = &context->geometry;
    const int slices = g->global[3], origin = site[0] % 2 + site[1] % 2 * 2 + site[2] % 2 * 4;
    qcu_corner_arguments a = {*g, {qcu_padded_field_of(quark), qcu_padded_field_of(other)}, 0};
    memset(correlators, 0, sizeof(double) * QCU_LOCAL_MESONS * (size_t)slices);
    for (; a.first < g->extent[3]; a.first += QCU_MAX_BATCH) {
        const int count = (int)fmin(g->extent[3] - a.first, (double)QCU_MAX_BATCH);
        double sums[QCU_MAX_BATCH][QCU_LOCAL_MESONS];
        qcu_launch_batch(&context->device, qcu_corner_sums_kernel, &a, qcu_face_sites(g, 3),
                         qcu_summing_batch(count, NULL));
        qcu_collect_local_sums(context, sums[0], count * QCU_LOCAL_MESONS);
        for (int t = 0; t < count; ++t)
            for (int k = 0; k < QCU_LOCAL_MESONS * QCU_LOCAL_MESONS; ++k) {
                const int n = k / QCU_LOCAL_MESONS, corner = k % QCU_LOCAL_MESONS;
                correlators[n * slices + g->origin[3] + a.first + t] +=
                    __builtin_parity((unsigned)(n & (corner ^ origin))) ? -sums[t][corner]
                                                                        : sums[t][corner];
            }
    }
    qcu_comm_sum(&context->comm, correlators, QCU_LOCAL_MESONS * slices);
    qcu_check_finite(context, correlators, slices, "a propagator");
    return qcu_leave(context);
}

/* Re noise^+ M^-1 noise is m |M^-1 noise|^2. */
QCU_API qcu_status qcu_staggered_condensate(qcu_context *context, qcu_dirac *dirac,
                                            const qcu_field *noise, const qcu_solve_params *params,
                                            qcu_estimate *condensate) {
    if (!QCU_BEGIN(context, qcu_check_staggered(context, dirac) &&
                                qcu_check_colour_vectors(context, noise, "noise") &&
                                qcu_check_estimator_solves(context, params) &&
                                QCU_REQUIRE_SET(context, condensate)))
        return qcu_leave(context);
    qcu_scope scope = qcu_scope_open(context);
    const qcu_field sources = qcu_take_field(&scope, noise, QCU_F64,
                                             (int)fmin(noise->columns, (double)QCU_MAX_BATCH)),
                    solutions = qcu_take_like(&scope, &sources);
    qcu_running_mean mean = QCU_ZEROED;
    bool ok = qcu_all_ok(context, true);
    for (int first = 0; ok && first < noise->columns; first += sources.columns) {
        const qcu_field given = qcu_column_view(noise, first, sources.columns),
                        b = qcu_column_view(&sources, 0, given.columns),
                        x = qcu_column_view(&solutions, 0, given.columns);
        qcu_convert(&given, &b);
        ok = qcu_solve_inside(dirac, &x, &b, params, NULL);
        for (int i = 0; ok && i < x.columns; ++i) {
            const qcu_field column = qcu_column_view(&x, i, 1);
            qcu_add_sample(&mean,
                           dirac->params.mass * qcu_norm2_of(&column) / qcu_global_volume(context));
        }
    }
    if (ok)
        *condensate = qcu_estimate_of(&mean);
    qcu_scope_close(&scope);
    return qcu_leave(context);
}

#endif
