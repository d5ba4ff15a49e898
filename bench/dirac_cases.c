/* The hop, the Schur operator and the clover term, on random links. */
#include "bench.h"

enum { BUILDS = 9 };

void bench_apply(const bench *b, void *state, int turn) {
    const bench_application *a = state;
    bench_check(b, qcu_dirac_apply(b->context, a->dirac, a->form, QCU_PLAIN, a->out[turn % 2],
                                   a->in[turn % 2]));
}

double bench_rounding(qcu_storage storage) {
    return storage == QCU_F64 ? 1e-14 : storage == QCU_F32 ? 2e-6 : 2e-4;
}

bench_application bench_prepare_application(bench *b, qcu_dirac *dirac, qcu_form form,
                                            qcu_storage storage, int columns) {
    bench_application a = {.dirac = dirac, .form = form};
    for (int i = 0; i < 2; ++i) {
        a.in[i] = bench_batch(b, storage, QCU_EVEN_SITES, columns);
        a.out[i] =
            bench_batch(b, storage, form == QCU_HOP ? QCU_ODD_SITES : QCU_EVEN_SITES, columns);
    }
    return a;
}

/* M (x, 0) has the odd part -kappa H x, and M (x, kappa A^-1 H x) is (the Schur complement on x,
 * 0). */
static void verify_plainly(bench *b, const qcu_gauge *gauge, qcu_dirac *dirac, qcu_form form,
                           const qcu_spinor *result, const qcu_spinor *x) {
    qcu_spinor *in = bench_noise(b, QCU_F64, QCU_ALL_SITES),
               *out = bench_noise(b, QCU_F64, QCU_ALL_SITES),
               *odd = qcu_spinor_part(in, QCU_ODD_SITES);
    const double kappa = bench_clover.kappa;
    bench_check(b, qcu_zero(b->context, in));
    bench_check(b, qcu_zero(b->context, out));
    bench_check(b, qcu_copy(b->context, x, qcu_spinor_part(in, QCU_EVEN_SITES)));
    if (form == QCU_HOP) {
        bench_check(b, qcu_axpy(b->context, -kappa, result, qcu_spinor_part(out, QCU_ODD_SITES)));
    } else {
        bench_check(b, qcu_dirac_apply(b->context, dirac, QCU_HOP, QCU_PLAIN, odd, x));
        bench_check(b,
                    qcu_dirac_apply(b->context, dirac, QCU_DIAGONAL_INVERSE, QCU_PLAIN, odd, odd));
        bench_check(b, qcu_ax(b->context, kappa, odd));
        bench_check(b, qcu_copy(b->context, result, qcu_spinor_part(out, QCU_EVEN_SITES)));
    }
    bench_verify_plainly(b, gauge, &bench_clover, out, in,
                         form == QCU_HOP ? QCU_ODD_SITES : QCU_ALL_SITES);
}

/* Against a new operator with full links in f64, which is held to the plain one. */
static double verify(bench *b, qcu_gauge *gauge, bench_application *a) {
    qcu_dirac_params full = bench_clover;
    full.link_reals = 18;
    const qcu_spinor_params kind = qcu_spinor_describe(a->out[0]);
    qcu_spinor *in = bench_batch(b, QCU_F64, QCU_EVEN_SITES, kind.columns),
               *out = bench_batch(b, QCU_F64, kind.sites, kind.columns);
    bench_check(b, qcu_copy(b->context, a->in[0], in));
    qcu_dirac *exact = bench_dirac(b, gauge, full);
    bench_check(b, qcu_dirac_apply(b->context, exact, a->form, QCU_PLAIN, out, in));
    verify_plainly(b, gauge, exact, a->form, qcu_spinor_column(out, 0), qcu_spinor_column(in, 0));
    bench_apply(b, a, 0);
    return bench_verify(b, bench_distance(b, a->out[0], out), bench_rounding(kind.storage));
}

static measurement measure(bench *b, qcu_form form, double sigma, int columns,
                           double reals_per_site) {
    qcu_gauge *gauge = bench_gaussian_links(b, sigma);
    bench_application a = bench_prepare_application(b, bench_dirac(b, gauge, bench_clover), form,
                                                    b->storage, columns);
    measurement m = {.least_bytes =
                         reals_per_site * bench_volume(b) * qcu_storage_bytes(b->storage)};
    m.error = verify(b, gauge, &a);
    m.seconds = bench_time(b, bench_apply, &a) / columns;
    return m;
}

/* For each site of one parity: eight links of 8 reals, a spinor in and one out. */
static measurement measure_hop(bench *b, int columns) {
    const int spinor_reals = b->storage == QCU_I16 ? 26 : 24;
    return measure(b, QCU_HOP, 2, columns, (8.0 * 8 / columns + 2 * spinor_reals) / 2);
}

measurement bench_hop(bench *b) { return measure_hop(b, 1); }
measurement bench_hop12(bench *b) { return measure_hop(b, 12); }

/* Two hops with full links, the clover term and five spinors of one parity. */
measurement bench_schur(bench *b) {
    return measure(b, QCU_SCHUR_ASYMMETRIC, 0.3, 1, 8 * 18 + 72 + 5 * 12);
}

/* The halos must leave the result's norm as it is, bit for bit. */
measurement bench_halo_hop(bench *b) {
    double norms[2];
    measurement m[2];
    for (int halos = 0; halos < 2; ++halos) {
        bench_close(b);
        b->params.self_halos[2] = b->params.self_halos[3] = halos;
        bench_open(b);
        qcu_gauge *gauge = bench_gaussian_links(b, 2);
        bench_application a = bench_prepare_application(b, bench_dirac(b, gauge, bench_clover),
                                                        QCU_HOP, b->storage, 1);
        m[halos] =
            (measurement){.error = verify(b, gauge, &a), .seconds = bench_time(b, bench_apply, &a)};
        bench_check(b, qcu_norm2(b->context, a.out[0], &norms[halos]));
    }
    bench_verify(b, fabs(norms[1] / norms[0] - 1),
                 qcu_context_describe(b->context).cuda ? 0 : 1e-14);
    m[1].baseline = m[0].seconds;
    return m[1];
}

/* From new links to the term, its inverses in f64 and in the solver's precision, and the
 * compressed links. The least traffic reads the links and writes the term and its inverse. */
measurement bench_clover_build(bench *b) {
    qcu_gauge *fields[2] = {bench_gaussian_links(b, 0.3), bench_gaussian_links(b, 0.3)};
    qcu_gauge *gauge = bench_gaussian_links(b, 0.3);
    bench_application a = bench_prepare_application(b, bench_dirac(b, gauge, bench_clover),
                                                    QCU_SCHUR_ASYMMETRIC, QCU_I16, 1);
    double times[1 + BUILDS];
    for (int build = 0; build <= BUILDS; ++build) {
        bench_check(b, qcu_gauge_copy(b->context, fields[build % 2], gauge));
        bench_check(b, qcu_synchronise(b->context));
        const double started = program_seconds();
        bench_check(b, qcu_dirac_prepare(b->context, a.dirac, QCU_STORAGE_DEFAULT, NULL));
        bench_check(b, qcu_synchronise(b->context));
        times[build] = program_seconds() - started;
    }
    verify(b, gauge, &a);
    qcu_spinor *in = bench_noise(b, QCU_F64, QCU_ALL_SITES),
               *out = bench_noise(b, QCU_F64, QCU_ALL_SITES);
    bench_check(b, qcu_dirac_apply(b->context, a.dirac, QCU_DIAGONAL, QCU_PLAIN, out, in));
    bench_check(b, qcu_dirac_apply(b->context, a.dirac, QCU_DIAGONAL_INVERSE, QCU_PLAIN, out, out));
    return (measurement){.seconds = bench_median(times + 1, BUILDS),
                         .least_bytes = 3 * 576 * bench_volume(b),
                         .error = bench_verify(b, bench_distance(b, out, in), 1e-14)};
}
