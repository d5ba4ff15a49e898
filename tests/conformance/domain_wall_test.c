/* Bridge++'s and Chroma's domain-wall answers, from QCU_REFERENCE_DIR. */
#include "domain_wall/plain.h"
#include "golden.h"
#include "support/text.h"

#include <qcu/io.h>

enum { VOLUME = 512, SLICES = 8, LS = 8 };

static const char *const kinds[] = {"shamir", "moebius"};

static qcu_dirac *bridge_operator(world *w, qcu_gauge *gauge, int kind) {
    return new_domain_wall(
        w, gauge,
        (qcu_domain_wall_params){
            .mass = 0.1, .m5 = 1.6, .ls = LS, .b = 1 + 0.5 * kind, .c = 0.5 * kind});
}

static site_vector *image_of(const world *w, qcu_dirac *dirac, const site_vector *in) {
    return walls_applied(w, dirac, QCU_FULL, QCU_PLAIN, QCU_F64, QCU_ALL_SITES, in);
}

CASE(conformance_domain_wall, applications) {
    world *w = open_world(4, 4, 4, 8);
    qcu_gauge *gauge = bridge_field(w);
    site_vector *z = case_memory((size_t)LS * VOLUME, sizeof *z),
                *ones = case_memory((size_t)LS * VOLUME, sizeof *z);
    for (int64_t k = 0; k < (int64_t)12 * LS * VOLUME; ++k) {
        z[k / 12].e[k / 3 % 4][k % 3] = cos((double)(k * k % 101)) + I * sin((double)(k * k % 103));
        ones[k / 12].e[k / 3 % 4][k % 3] =
            sqrt(2) * (1 + I) * ((k / 3 % 4 == 3) - (k / 3 % 4 == 2));
    }
    for (int kind = 0; kind < 2; ++kind) {
        const site_vector *image = image_of(w, bridge_operator(w, gauge, kind), z);
        const number overlap = slices_inner(w, LS, z, image);
        check_quark_answer(
            formatted("bridge_%s_pattern", kinds[kind]),
            (double[]){creal(slices_inner(w, LS, image, image)), creal(overlap), cimag(overlap)});
    }
    const site_vector *image = image_of(w, bridge_operator(w, gauge, 0), ones);
    check_quark_answer("bridge_shamir_norm",
                       (double[]){sqrt(creal(slices_inner(w, LS, image, image)))});
}

/* Through the contraction that Wilson quarks use. */
static void check_correlators(const world *w, qcu_dirac *dirac, const qcu_propagator *source,
                              const char *name, double pion[SLICES]) {
    qcu_propagator *quark = new_propagator(w, QCU_FOUR_SPIN);
    const qcu_meson meson = qcu_meson_of("5", "5");
    qcu_complex_f64 found[SLICES];
    double midpoint[SLICES];
    OK(w, qcu_domain_wall_solve(w->context, dirac, quark->columns, source->columns,
                                &(qcu_solve_params){.tolerance = 1e-12}, NULL, midpoint));
    OK(w, qcu_contract_mesons(w->context, quark, quark, 1, &meson, NULL, found));
    for (int t = 0; t < SLICES; ++t)
        pion[t] = found[t].re;
    check_quark_answer(formatted("%s_pion", name), pion);
    check_quark_answer(formatted("%s_midpoint", name), midpoint);
}

CASE(conformance_domain_wall, correlators) {
    world *w = open_world(4, 4, 4, 8);
    qcu_gauge *gauge = bridge_field(w);
    qcu_propagator *source = new_propagator(w, QCU_FOUR_SPIN);
    double pion[SLICES];
    OK(w, qcu_propagator_source(w->context, source, NULL));
    for (int kind = 0; kind < 2; ++kind) {
        check_correlators(w, bridge_operator(w, gauge, kind), source,
                          formatted("numpy_%s", kinds[kind]), pion);
        check_quark_answer(formatted("bridge_%s_pion", kinds[kind]), pion);
    }
    const double h = 1.2 / 2.464;
    OK(w,
       qcu_gauge_read(w->context, gauge,
                      reference_path("su3/gauge/ildg_f64_4x4x4x8_chroma_weak.lime"), NULL, NULL));
    OK(w, qcu_smear_gaussian(w->context, gauge, 2, 5, source->columns));
    check_correlators(
        w,
        new_domain_wall(
            w, gauge,
            (qcu_domain_wall_params){.mass = 0.4, .m5 = 1.2, .ls = 4, .hop_factor = {h, h, h, 1}}),
        source, "chroma_shamir", pion);
}
