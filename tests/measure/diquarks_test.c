/* Two colours: each channel against its Wick contraction, with the propagator back to the source
 * from a solve of its own. */
#include "fields.h"
#include "support/gorkov.h"

/* Between the 16 components: half, spin, colour. */
typedef struct big_matrix {
    number e[16][16];
} big_matrix;

static const int origin[4] = {0, 1, 1, 2};

static big_matrix *big_matrices_of(const world *w, qcu_spinor *columns, bool adjoint) {
    big_matrix *s = case_memory((size_t)w->lattice.volume, sizeof *s);
    for (int j = 0; j < 16; ++j) {
        const pair v = pair_of(w, qcu_spinor_column(columns, j));
        for (int n = 0; n < 16 * w->lattice.volume; ++n) {
            const number z = v.half[n / 8 % 2][n / 16].e[n / 2 % 4][n % 2];
            *(adjoint ? &s[n / 16].e[j][n % 16] : &s[n / 16].e[n % 16][j]) = adjoint ? conj(z) : z;
        }
    }
    return s;
}

static big_matrix big_product(const big_matrix *a, const big_matrix *b) {
    big_matrix product = {0};
    for (int n = 0; n < 4096; ++n)
        product.e[n / 256][n % 16] += a->e[n / 256][n / 16 % 16] * b->e[n / 16 % 16][n % 16];
    return product;
}

static number trace_with(const big_matrix *a, const big_matrix *b) {
    number sum = 0;
    for (int n = 0; n < 256; ++n)
        sum += a->e[n / 16][n % 16] * b->e[n % 16][n / 16];
    return sum;
}

/* `parity` is that of gamma under charge conjugation. */
static big_matrix bilinear(qcu_pair_kind kind, const char *product, double parity, number phase,
                           bool adjoint) {
    const double r = sqrt(0.5);
    const number halves[6][2][2] = {{{r}, {0, -parity * r}},
                                    {{0}, {1}},
                                    {{0, 1}},
                                    {{r}, {0, parity * r}},
                                    {{0, r / phase}, {-r * phase}},
                                    {{0, r / phase}, {r * phase}}};
    const qcu_gamma g = qcu_gamma_of(product);
    big_matrix m = {0};
    for (int n = 0; n < 256; ++n) {
        const int i = n / 16, j = n % 16;
        const qcu_complex_f64 z = g.e[i / 2 % 4][j / 2 % 4];
        m.e[i][j] = (i % 2 == j % 2) * (z.re + I * z.im) *
                    (adjoint ? conj(halves[kind][j / 8][i / 8]) : halves[kind][i / 8][j / 8]);
    }
    return m;
}

CASE(diquarks, every_kind_matches_its_wick_contraction) {
    use_colours(2);
    world *w = open_world(2, 2, 2, 4);
    const qcu_dirac_params params = generic_gorkov_params();
    const number j = params.diquark.re + I * params.diquark.im;
    qcu_dirac *dirac = new_dirac(w, new_gauge(w, 0.7), params);
    const qcu_propagator *s = from_point(w, dirac, QCU_GORKOV, origin);
    qcu_propagator *point = new_propagator(w, QCU_GORKOV), *back = new_propagator(w, QCU_GORKOV);
    OK(w, qcu_propagator_source(w->context, point, &(qcu_source_params){.site = {0, 1, 1, 2}}));
    OK(w, qcu_solve(w->context, dirac, back->columns, point->columns,
                    &(qcu_solve_params){.tolerance = 1e-14, .mode = QCU_ADJOINT}, NULL));
    const big_matrix *there = big_matrices_of(w, s->columns, false),
                     *home = big_matrices_of(w, back->columns, true);
    static const struct {
        const char *sink, *source;
        double parities[2];
    } spins[] = {{"5", "5", {1, 1}}, {"x", "x", {-1, -1}}, {"t5", "yz", {1, -1}}};
    for (int k = 0; k < 6 * COUNT(spins); ++k) {
        qcu_meson m = qcu_meson_of(spins[k / 6].sink, spins[k / 6].source);
        m.kind = (qcu_pair_kind)(k % 6);
        const big_matrix sink = bilinear(m.kind, spins[k / 6].sink, spins[k / 6].parities[0],
                                         j / cabs(j), false),
                         source = bilinear(m.kind, spins[k / 6].source, spins[k / 6].parities[1],
                                           j / cabs(j), true);
        number found[16], expected[16] = {0};
        OK(w, qcu_contract_mesons(w->context, s, s, 1, &m, NULL, (qcu_complex_f64 *)found));
        for (int site = 0; site < w->lattice.volume; ++site) {
            const big_matrix a = big_product(&sink, &there[site]),
                             b = big_product(&source, &home[site]);
            expected[coordinate(&w->lattice, site, 3)] += trace_with(&a, &b);
        }
        AT_MOST(distance(found, expected, (size_t)w->lattice.extent[3]), 1e-11);
    }
}

/* Isospin forbids the loop of a meson. The Goldstone's correlator sums to the condensate over j. */
CASE(diquarks, the_names_have_their_symmetries) {
    use_colours(2);
    world *w = open_world(2, 2, 2, 4);
    const qcu_dirac_params params = {
        .kappa = 0.14, .csw = 1, .chemical_potential = 0.3, .diquark = {0.3, 0.4}};
    const number phase = 0.6 + 0.8 * I;
    qcu_dirac *dirac = new_dirac(w, new_gauge(w, 0.7), params);
    const qcu_propagator *s = from_point(w, dirac, QCU_GORKOV, origin);
    const big_matrix *loop = &big_matrices_of(w, s->columns, false)[site_at(&w->lattice, origin)];
    for (int vector = 0; vector < 2; ++vector)
        for (int isoscalar = 0; isoscalar < 2; ++isoscalar) {
            const big_matrix m = bilinear(isoscalar ? QCU_ISOSCALAR_MESON : QCU_MESON,
                                          vector ? "t" : "5", vector ? -1 : 1, phase, false);
            const double size = cabs(trace_with(&m, loop));
            cr_assert(isoscalar ? size > 1e-4 : size < 1e-12, "%d %d %g", vector, isoscalar, size);
        }
    const big_matrix higgs = bilinear(QCU_HIGGS, "5", 1, phase, false);
    qcu_meson goldstone = qcu_meson_of("5", "5");
    number found[16], errors[16], sum = 0;
    goldstone.kind = QCU_GOLDSTONE;
    OK(w, qcu_contract_mesons(w->context, s, s, 1, &goldstone, NULL, (qcu_complex_f64 *)found));
    for (int t = 0; t < w->lattice.extent[3]; ++t)
        sum += found[t];
    AT_MOST(cabs(trace_with(&higgs, loop) / (sqrt(2) * 0.14 * 0.5 * sum) - 1), 1e-11);

    goldstone.kind = QCU_HIGGS;
    OK(w, qcu_quark_loops(w->context, dirac,
                          &(qcu_quark_loop_params){4, {0, true, true, true}, .kind = QCU_GORKOV},
                          &w->random, 1, &goldstone, NULL, (qcu_complex_f64 *)found,
                          (qcu_complex_f64 *)errors));
    AT_MOST(
        cabs(found[2] * w->lattice.extent[3] / w->lattice.volume / trace_with(&higgs, loop) - 1),
        0.2);
}

CASE(diquarks, without_a_source_four_spins_give_the_same) {
    use_colours(2);
    world *w = open_world(2, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.7);
    qcu_dirac_params params = {.kappa = 0.13, .csw = 1, .chemical_potential = 0.3};
    qcu_dirac *dirac = new_dirac(w, gauge, params);
    params.chemical_potential *= -1;
    const qcu_propagator *both = from_point(w, dirac, QCU_GORKOV, origin),
                         *quark = from_point(w, dirac, QCU_FOUR_SPIN, origin),
                         *antiquark =
                             from_point(w, new_dirac(w, gauge, params), QCU_FOUR_SPIN, origin);
    qcu_meson m = qcu_meson_of("t5", "x");
    qcu_complex_f64 found[2][16];
    for (m.kind = QCU_MESON; m.kind <= QCU_DIQUARK; ++m.kind) {
        OK(w, qcu_contract_mesons(w->context, both, both, 1, &m, NULL, found[0]));
        OK(w, qcu_contract_mesons(w->context, quark, m.kind ? quark : antiquark, 1, &m, NULL,
                                  found[1]));
        AT_MOST(distance(found[0], found[1], (size_t)w->lattice.extent[3]), 1e-10);
    }
    const qcu_baryon nucleon = qcu_nucleon();
    FAILS(w, qcu_contract_mesons(w->context, quark, quark, 1, &m, NULL, found[0]),
          QCU_ERROR_MISMATCH, "Gor'kov");
    FAILS(w,
          qcu_contract_baryon(w->context, (const qcu_propagator *[]){quark, quark, quark}, &nucleon,
                              NULL, found[0]),
          QCU_ERROR_MISMATCH, "three colours");
    FAILS(w,
          qcu_propagator_solve(w->context, new_dirac(w, gauge, generic_gorkov_params()),
                               new_propagator(w, QCU_FOUR_SPIN), quark, NULL, NULL),
          QCU_ERROR_MISMATCH, "diquark source");
}
