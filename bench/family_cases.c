/* HISQ and Moebius quarks. */
#include "bench.h"

#include <qcu/domain_wall.h>
#include <qcu/staggered.h>
#include <stdlib.h>
#include <string.h>

enum { BUILDS = 5 };

static int columns_of(const bench *b) {
    return strstr(b->id, "hop12") || strstr(b->id, "cg12") ? BENCH_COLUMNS : 1;
}

static qcu_dirac *hisq(bench *b, qcu_gauge *gauge, int link_reals) {
    qcu_dirac **dirac = &b->diracs[b->dirac_count++];
    bench_check(b, qcu_staggered_create(
                       b->context, gauge,
                       &(qcu_staggered_params){.mass = 0.02, .link_reals = link_reals}, dirac));
    b->shape = qcu_dirac_shape(*dirac);
    return *dirac;
}

/* An id may state Ls, as in mobius.ls16.schur. */
static qcu_dirac *moebius(bench *b, qcu_gauge *gauge) {
    const char *stated = strstr(b->id, ".ls");
    const qcu_domain_wall_params params = {.mass = 0.01,
                                           .m5 = 1.8,
                                           .ls = stated ? (int)strtol(stated + 3, NULL, 10) : 12,
                                           .b = 1.5,
                                           .c = 0.5};
    qcu_dirac **dirac = &b->diracs[b->dirac_count++];
    bench_check(b, qcu_domain_wall_create(b->context, gauge, &params, dirac));
    b->shape = qcu_dirac_shape(*dirac);
    return *dirac;
}

/* <y, F x> = <F^+ y, x> in f64, where F and F^+ read their links from different places. */
static void verify_adjoint(bench *b, qcu_dirac *dirac, qcu_form form, const qcu_field *x,
                           const qcu_field *image) {
    qcu_field *y = bench_noise(b, QCU_F64, qcu_field_describe(image).sites),
              *back = bench_noise(b, QCU_F64, QCU_EVEN_SITES);
    qcu_complex_f64 sides[2];
    bench_check(b, qcu_dirac_apply(b->context, dirac, form, QCU_ADJOINT, back, y));
    bench_check(b, qcu_dot(b->context, y, image, &sides[0]));
    bench_check(b, qcu_dot(b->context, back, x, &sides[1]));
    bench_verify(b, sqrt(qcu_cnorm_f64(qcu_csub_f64(sides[0], sides[1])) / qcu_cnorm_f64(sides[0])),
                 1e-10);
}

/* Against `exact` in f64. */
static measurement time_form(bench *b, qcu_dirac *dirac, qcu_dirac *exact, qcu_form form) {
    const int columns = columns_of(b);
    bench_application a = bench_prepare_application(b, dirac, form, b->storage, columns);
    qcu_field *in = bench_noise(b, QCU_F64, QCU_EVEN_SITES),
              *out = bench_noise(b, QCU_F64, qcu_field_describe(a.out[0]).sites);
    bench_check(b, qcu_copy(b->context, qcu_field_column(a.in[0], columns - 1), in));
    bench_check(b, qcu_dirac_apply(b->context, exact, form, QCU_PLAIN, out, in));
    verify_adjoint(b, exact, form, in, out);
    bench_apply(b, &a, 0);
    const double error =
        bench_verify(b, bench_distance(b, qcu_field_column(a.out[0], columns - 1), out),
                     bench_rounding(b->storage));
    return (measurement){.error = error, .seconds = bench_time(b, bench_apply, &a) / columns};
}

/* For each site of one parity: eight links of 18 reals and eight of 9, a vector in and one out. */
measurement bench_hisq_hop(bench *b) {
    qcu_gauge *gauge = bench_gaussian_links(b, 0.5);
    qcu_dirac *dirac = hisq(b, gauge, 0);
    measurement m = time_form(b, dirac, hisq(b, gauge, 18), QCU_HOP);
    m.least_bytes =
        (8.0 * 27 / columns_of(b) + 2 * 6) * bench_volume(b) / 2 * qcu_storage_bytes(b->storage);
    return m;
}

/* Two hops, each with a spinor in and one out, and the first spinor once more. */
measurement bench_moebius_schur(bench *b) {
    qcu_dirac *dirac = moebius(b, bench_gaussian_links(b, 0.5));
    measurement m = time_form(b, dirac, dirac, QCU_SCHUR_ASYMMETRIC);
    m.least_bytes = (2 * 8 * 8 + 5 * b->shape.copies * (b->storage == QCU_I16 ? 26 : 24)) *
                    bench_volume(b) / 2 * qcu_storage_bytes(b->storage);
    return m;
}

static measurement time_iteration(bench *b, qcu_dirac *dirac) {
    const int columns = columns_of(b);
    const problem p = {NULL, dirac, bench_batch(b, QCU_F64, QCU_ALL_SITES, columns),
                       bench_batch(b, QCU_F64, QCU_ALL_SITES, columns), columns};
    return bench_iteration(b, &p, (qcu_solve_params){0}, 1.3);
}

measurement bench_hisq_cg(bench *b) {
    return time_iteration(b, hisq(b, bench_thermalised(b, 1), 0));
}

measurement bench_moebius_cg(bench *b) {
    return time_iteration(b, moebius(b, bench_gaussian_links(b, 0.25)));
}

/* From new links to an operator that is ready in f64. */
measurement bench_hisq_links(bench *b) {
    qcu_gauge *fields[2] = {bench_gaussian_links(b, 0.5), bench_gaussian_links(b, 0.5)},
              *gauge = bench_gaussian_links(b, 0);
    qcu_dirac *dirac = hisq(b, gauge, 0);
    double times[1 + BUILDS];
    for (int build = 0; build <= BUILDS; ++build) {
        bench_check(b, qcu_gauge_copy(b->context, fields[build % 2], gauge));
        bench_check(b, qcu_synchronise(b->context));
        const double started = program_seconds();
        bench_check(b, qcu_dirac_prepare(b->context, dirac, QCU_F64, NULL));
        bench_check(b, qcu_synchronise(b->context));
        times[build] = program_seconds() - started;
    }
    return (measurement){.seconds = bench_median(times + 1, BUILDS),
                         .error =
                             time_form(b, dirac, hisq(b, fields[BUILDS % 2], 18), QCU_HOP).error};
}

measurement bench_hisq_force(bench *b) {
    qcu_gauge *gauge = bench_gaussian_links(b, 0.3);
    return bench_normal_force(b, gauge, hisq(b, gauge, 0), QCU_FULL);
}

measurement bench_moebius_force(bench *b) {
    qcu_gauge *gauge = bench_gaussian_links(b, 0.3);
    return bench_normal_force(b, gauge, moebius(b, gauge), QCU_SCHUR_ASYMMETRIC);
}
