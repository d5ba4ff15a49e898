/* Sources and contractions against plain sums, and three-point functions against their definition
 * and the Ward identity. */
#include "fields.h"

#include <string.h>

static const int momenta[][3] = {{0, 0, 0}, {1, 0, -1}, {1, 2, -1}, {0, 1, 7}, {0, 0, 0}};
static const qcu_momentum_list list = {COUNT(momenta), momenta[0]};
static const int origin[4] = {1, 0, 3, 1};

/* e[3 sink spin + colour][3 source spin + colour] */
static site_matrix *matrices_of(const world *w, const qcu_propagator *p) {
    site_matrix *s = case_memory((size_t)w->lattice.volume, sizeof *s);
    for (int j = 0; j < 4 * case_colours(); ++j) {
        const site_vector *v = values_of(w, qcu_spinor_column(p->columns, j));
        for (int n = 0; n < 12 * w->lattice.volume; ++n)
            s[n / 12].e[n % 12][j / case_colours() * 3 + j % case_colours()] =
                v[n / 12].e[n % 12 / 3][n % 3];
    }
    return s;
}

static qcu_propagator *noise_propagator(world *w) {
    qcu_propagator *p = new_propagator(w, QCU_FOUR_SPIN);
    OK(w, qcu_source_noise(w->context, p->columns, QCU_NOISE_GAUSSIAN, &w->random));
    memcpy(p->source, origin, sizeof origin);
    return p;
}

static qcu_gamma random_gamma(unsigned seed) {
    qcu_gamma g;
    memcpy(&g, random_numbers(16, seed), sizeof g);
    return g;
}

static number at(const qcu_gamma *g, int i, int j) { return g->e[i][j].re + I * g->e[i][j].im; }

static number wave(const world *w, const int n[3], int site) {
    number phase = 1;
    for (int k = 0; k < 3; ++k)
        phase *= cexp(2 * QCU_PI * I * n[k] * (coordinate(&w->lattice, site, k) - origin[k]) /
                      w->lattice.extent[k]);
    return phase;
}

static void add_to_slices(const world *w, int site, number value, number *correlator) {
    for (int p = 0; p < list.count; ++p)
        correlator[p * w->lattice.extent[3] + coordinate(&w->lattice, site, 3)] +=
            value / wave(w, momenta[p], site);
}

CASE(hadrons, gamma_matrices_are_those_of_the_conventions) {
    for (int mu = 0; mu < 5; ++mu) {
        const qcu_gamma g = qcu_gamma_adjoint(qcu_gamma_of((char[]){"xyzt5"[mu], 0}));
        cr_assert(distance(&g, gamma_matrices[mu], 16) == 0);
    }
    const qcu_gamma g5 = qcu_gamma_mul(
        qcu_gamma_of("xy1"), qcu_gamma_scale((qcu_complex_f64){-1, 0}, qcu_gamma_of("tz")));
    cr_assert(distance(&g5, gamma_matrices[4], 16) == 0 && isnan(qcu_gamma_of("g5").e[0][0].re));
}

CASE(hadrons, sources_have_their_profiles) {
    world *w = open_world(4, 2, 6, 4);
    qcu_propagator *p = new_propagator(w, QCU_FOUR_SPIN);
    for (qcu_source_shape shape = 0; shape <= QCU_GAUSSIAN_SOURCE; ++shape) {
        const qcu_source_params params = {
            shape, {1, 0, 3, 1}, shape == QCU_GAUSSIAN_SOURCE ? 1.7 : 0, {1, 2, -1}};
        site_matrix *expected = case_memory((size_t)w->lattice.volume, sizeof *expected);
        OK(w, qcu_propagator_source(w->context, p, &params));
        for (int site = 0; site < w->lattice.volume; ++site) {
            double r2 = 0;
            for (int k = 0; k < 3; ++k)
                r2 += pow(
                    remainder(coordinate(&w->lattice, site, k) - origin[k], w->lattice.extent[k]),
                    2);
            for (int i = 0; i < 12 && coordinate(&w->lattice, site, 3) == 1; ++i)
                expected[site].e[i][i] =
                    wave(w, momenta[2], site) * (double[]){r2 == 0, 1, exp(-r2 / 2.89)}[shape];
        }
        AT_MOST(distance(matrices_of(w, p), expected, 144 * (size_t)w->lattice.volume), 1e-14);
    }
    FAILS(w,
          qcu_propagator_source(w->context, p, &(qcu_source_params){.shape = QCU_GAUSSIAN_SOURCE}),
          QCU_ERROR_ARGUMENT, "radius");
    FAILS(w, qcu_propagator_source(w->context, p, &(qcu_source_params){.site[3] = 99}),
          QCU_ERROR_ARGUMENT, "t is 99");
}

static number plain_meson(const qcu_meson *m, const site_matrix *s, const site_matrix *other) {
    number sum = 0;
    for (int n = 0; n < 256 * 9; ++n) {
        const int a = n & 3, b = n >> 2 & 3, c = n >> 4 & 3, d = n >> 6 & 3, i = (n >> 8) % 3,
                  j = (n >> 8) / 3;
        sum += at(&m->sink, a, b) * s->e[3 * b + i][3 * c + j] * at(&m->source, c, d) *
               gamma_matrices[4][d][d] * conj(other->e[3 * a + i][3 * d + j]) *
               gamma_matrices[4][a][a];
    }
    return sum;
}

CASE(hadrons, mesons_of_unequal_quarks_match_plain_sums) {
    for (int colours = 3; colours >= 2; --colours) {
        use_colours(colours);
        world *w = open_world(6, 2, 4, 2);
        const qcu_propagator *quark = noise_propagator(w), *other = noise_propagator(w);
        const site_matrix *s = matrices_of(w, quark), *s2 = matrices_of(w, other);
        qcu_meson mesons[7] = {qcu_meson_of("5", "5"), qcu_meson_of("t5", "x")};
        for (unsigned i = 2; i < 7; ++i)
            mesons[i] = (qcu_meson){random_gamma(i), random_gamma(10 + i), QCU_MESON};
        const size_t each = (size_t)list.count * (size_t)w->lattice.extent[3];
        number *found = case_memory(7 * each, sizeof *found),
               *expected = case_memory(7 * each, sizeof *found);
        OK(w, qcu_contract_mesons(w->context, quark, other, 7, mesons, &list,
                                  (qcu_complex_f64 *)found));
        for (int n = 0; n < 7 * w->lattice.volume; ++n)
            add_to_slices(w, n / 7, plain_meson(&mesons[n % 7], &s[n / 7], &s2[n / 7]),
                          expected + each * (size_t)(n % 7));
        AT_MOST(distance(found, expected, 7 * each), 1e-14);
    }
}

/* The formula of the manual, with the sums over B and B' done first. */
static number plain_baryon(const qcu_baryon *b, const site_matrix *const s[3], int site) {
    static const int orders[6][3] = {{0, 1, 2}, {1, 2, 0}, {2, 0, 1},
                                     {1, 0, 2}, {0, 2, 1}, {2, 1, 0}};
    site_matrix middle = {0};
    number sum = 0;
    for (int n = 0; n < 144 * 16; ++n) {
        const int i = n / 192, j = n / 16 % 12, k = n / 4 % 4, l = n % 4;
        middle.e[i][j] += at(&b->diquark, i / 3, k) * conj(at(&b->diquark, j / 3, l)) *
                          s[1][site].e[3 * k + i % 3][3 * l + j % 3];
    }
    for (int n = 0; n < 256 * 36; ++n) {
        const int a = 3 * (n & 3), c = 3 * (n >> 2 & 3), a2 = 3 * (n >> 4 & 3),
                  c2 = 3 * (n >> 6 & 3), *i = orders[(n >> 8) % 6], *j = orders[(n >> 8) / 6];
        const site_matrix *first = &s[0][site], *third = &s[2][site];
        sum += ((n >> 8) % 6 / 3 == (n >> 8) / 18 ? 1 : -1) * at(&b->projector, c2 / 3, c / 3) *
               middle.e[a + i[1]][a2 + j[1]] *
               (first->e[a + i[0]][a2 + j[0]] * third->e[c + i[2]][c2 + j[2]] -
                b->exchange * first->e[a + i[0]][c2 + j[2]] * third->e[c + i[2]][a2 + j[0]]);
    }
    return sum;
}

CASE(hadrons, baryons_of_three_quarks_match_plain_sums) {
    world *w = open_world(2, 2, 4, 2);
    const qcu_propagator *quarks[3] = {noise_propagator(w), noise_propagator(w),
                                       noise_propagator(w)};
    const site_matrix *s[3] = {matrices_of(w, quarks[0]), matrices_of(w, quarks[1]),
                               matrices_of(w, quarks[2])};
    const qcu_baryon baryons[] = {
        qcu_nucleon(), qcu_delta(), {random_gamma(1), random_gamma(2), 0.7}};
    const size_t count = (size_t)list.count * (size_t)w->lattice.extent[3];
    for (int k = 0; k < COUNT(baryons); ++k) {
        number *found = case_memory(count, sizeof *found),
               *expected = case_memory(count, sizeof *found);
        OK(w,
           qcu_contract_baryon(w->context, quarks, &baryons[k], &list, (qcu_complex_f64 *)found));
        for (int site = 0; site < w->lattice.volume; ++site)
            add_to_slices(w, site, plain_baryon(&baryons[k], s, site), expected);
        AT_MOST(distance(found, expected, count), 1e-13);
    }
}

/* A quark with every coefficient set, and the operator for its `other` and sequential solves. */
typedef struct three_points {
    world *w;
    qcu_dirac *dirac, *mirrored;
    qcu_propagator *quark, *other,
        *sequential[2]; /* of the meson, and of the baryon's lines 0 and 2 */
    qcu_meson meson;
    qcu_baryon baryon;
    qcu_sink sink;
} three_points;

static three_points open_three_points(qcu_time_kind kind) {
    three_points p = {open_bounded(generic_boundary(kind), 2, 2, 4, 6),
                      .meson = {random_gamma(3), random_gamma(4), QCU_MESON},
                      .baryon = {random_gamma(5), random_gamma(6), 1.3}, .sink = {3, {1, 0, -1}}};
    world *w = p.w;
    qcu_gauge *gauge = new_gauge(w, 0.6);
    qcu_dirac_params params = generic_params();
    p.dirac = new_dirac(w, gauge, params);
    params.twist *= -1, params.twist_even *= -1, params.twist_odd *= -1,
        params.chemical_potential *= -1;
    p.mirrored = new_dirac(w, gauge, params);
    p.quark = from_point(w, p.dirac, QCU_FOUR_SPIN, origin);
    p.other = noise_propagator(w);
    qcu_propagator *source = new_propagator(w, QCU_FOUR_SPIN);
    OK(w, qcu_meson_sequential_source(w->context, source, p.other, p.meson.sink, &p.sink));
    p.sequential[0] = solved(w, p.mirrored, source);
    OK(w, qcu_baryon_sequential_source(w->context, source,
                                       (const qcu_propagator *[]){p.quark, p.other, p.quark},
                                       &p.baryon, 5, &p.sink));
    OK(w, qcu_propagator_solve(w->context, p.mirrored, source, source,
                               &(qcu_solve_params){.tolerance = 1e-14, .slice_tolerance = 1e-9},
                               NULL));
    p.sequential[1] = source;
    return p;
}

static number at_the_sink(const three_points *p, bool baryon, const qcu_propagator *first,
                          const qcu_propagator *third) {
    const qcu_momentum_list one = {1, p->sink.momentum};
    qcu_complex_f64 found[16];
    OK(p->w,
       baryon
           ? qcu_contract_baryon(p->w->context, (const qcu_propagator *[]){first, p->other, third},
                                 &p->baryon, &one, found)
           : qcu_contract_mesons(p->w->context, first, p->other, 1, &p->meson, &one, found));
    return found[p->sink.t].re + I * found[p->sink.t].im;
}

CASE(hadrons, a_sequential_source_gives_the_quark_with_an_insertion) {
    const three_points p = open_three_points(QCU_TIME_PERIODIC);
    world *w = p.w;
    const qcu_gamma inserted = random_gamma(7), g5 = qcu_gamma_of("5");
    const int q[3] = {0, 1, 1};
    qcu_propagator *source = new_propagator(w, QCU_FOUR_SPIN);
    /* exp(-i q y) G S(y), on slice 2 */
    OK(w, qcu_meson_sequential_source(
              w->context, source, p.quark,
              qcu_gamma_mul(qcu_gamma_mul(g5, qcu_gamma_adjoint(inserted)), g5),
              &(qcu_sink){2, {0, -1, -1}}));
    const qcu_propagator *through = solved(w, p.dirac, source);
    for (int baryon = 0; baryon < 2; ++baryon) {
        const qcu_meson insertion = {inserted, baryon ? qcu_gamma_of("1") : p.meson.source,
                                     QCU_MESON};
        const number expected = at_the_sink(&p, baryon, through, p.quark) +
                                (baryon ? at_the_sink(&p, true, p.quark, through) : 0);
        number found[16];
        OK(w, qcu_contract_mesons(w->context, p.quark, p.sequential[baryon], 1, &insertion,
                                  &(qcu_momentum_list){1, q}, (qcu_complex_f64 *)found));
        AT_MOST(cabs(found[2] / expected - 1), 1e-11);
    }
}

/* The divergence of the current is the two-point function at the source, and minus it at the sink.
 */
CASE(hadrons, the_conserved_current_obeys_its_ward_identity) {
    for (qcu_time_kind kind = 0; kind <= QCU_TIME_SF; ++kind) {
        three_points p = open_three_points(kind);
        world *w = p.w;
        const int slices = w->lattice.extent[3], q[2][3] = {{0, 0, 0}, {1, 1, 1}};
        for (int baryon = 0; baryon < 2; ++baryon) {
            number current[4][2 * 16], two_point[2];
            for (int axis = 0; axis < 4; ++axis)
                OK(w, qcu_contract_current(w->context, p.dirac, p.quark, p.sequential[baryon], axis,
                                           baryon ? qcu_gamma_of("1") : p.meson.source,
                                           &(qcu_momentum_list){2, q[0]},
                                           (qcu_complex_f64 *)current[axis]));
            three_points kicked = p;
            for (int k = 0; k < 3; ++k)
                kicked.sink.momentum[k] += q[1][k];
            for (int i = 0; i < 2; ++i)
                two_point[i] =
                    (1 + baryon) * at_the_sink(i ? &kicked : &p, baryon, p.quark, p.quark);
            for (int n = 0; n < 2 * slices; ++n) {
                const int i = n / slices, t = n % slices;
                number divergence =
                    current[3][n] - current[3][i * slices + (t + slices - 1) % slices];
                for (int k = 0; k < 3; ++k)
                    divergence += current[k][n] *
                                  (1 - cexp(-2 * QCU_PI * I * q[i][k] / w->lattice.extent[k]));
                AT_MOST(cabs(divergence - (t == origin[3]) * two_point[0] +
                             (t == p.sink.t) * two_point[i]),
                        1e-11 * cabs(two_point[0]));
            }
        }
    }
}

CASE(hadrons, diluted_noise_is_a_partition) {
    world *w = open_world(2, 2, 2, 6);
    const qcu_spinor *noise = new_noise(w, QCU_F64, QCU_ALL_SITES);
    const site_vector *whole = values_of(w, noise);
    const qcu_dilution dilution = {4, true, true, true};
    qcu_spinor *sources = new_batch(w, QCU_F64, QCU_ALL_SITES, 2);
    cr_assert(qcu_dilution_parts(noise, &dilution) == 96 &&
              qcu_dilution_parts(noise, &(qcu_dilution){0}) == 1);
    for (int part = 1; part < 96; part += 13) {
        site_vector *expected = case_memory((size_t)w->lattice.volume, sizeof *expected);
        OK(w, qcu_source_diluted(w->context, sources, noise, &dilution, part - 1));
        for (int site = 0; site < w->lattice.volume; ++site)
            if (coordinate(&w->lattice, site, 3) % 4 == part / 24 &&
                is_among(&w->lattice, site, (qcu_sites)(1 + part / 12 % 2)))
                expected[site].e[part / 3 % 4][part % 3] = whole[site].e[part / 3 % 4][part % 3];
        cr_assert(vector_distance(w, values_of(w, qcu_spinor_column(sources, 1)), expected) == 0);
    }
    FAILS(w, qcu_source_diluted(w->context, sources, noise, &dilution, 95), QCU_ERROR_ARGUMENT,
          "96 parts");
}

CASE(hadrons, disconnected_loops_scatter_around_the_exact_trace) {
    world *w = open_world(2, 2, 2, 4);
    qcu_dirac *dirac = new_dirac(w, new_gauge(w, 0.6), generic_params());
    const int slices = w->lattice.extent[3], n[2][3] = {{0, 0, 0}, {0, 1, 0}};
    const qcu_meson loops[] = {qcu_meson_of("1", ""), {.sink = random_gamma(8)}};
    number exact[64] = {0}, means[64], errors[64];
    for (int site = 0; site < w->lattice.volume; ++site) {
        const void *mark = case_mark();
        int x[4];
        for (int mu = 0; mu < 4; ++mu)
            x[mu] = coordinate(&w->lattice, site, mu);
        const site_matrix s = matrices_of(w, from_point(w, dirac, QCU_FOUR_SPIN, x))[site];
        for (int k = 0; k < 4 * 48; ++k)
            exact[k / 48 * slices + x[3]] +=
                cexp(-2 * QCU_PI * I * n[k / 48 % 2][1] * x[1] / w->lattice.extent[1]) *
                at(&loops[k / 96].sink, k % 4, k / 4 % 4) *
                s.e[k / 4 % 4 * 3 + k / 16 % 3][k % 4 * 3 + k / 16 % 3];
        case_release_to(mark);
    }
    double noise[2] = {0, 0};
    for (int diluted = 0; diluted < 2; ++diluted) {
        const qcu_quark_loop_params params = {12, .dilution = {0, diluted, diluted, diluted}};
        OK(w, qcu_quark_loops(w->context, dirac, &params, &w->random, 2, loops,
                              &(qcu_momentum_list){2, n[0]}, (qcu_complex_f64 *)means,
                              (qcu_complex_f64 *)errors));
        double chi2 = 0;
        for (int k = 0; k < 4 * slices; ++k) {
            chi2 += pow(creal(means[k] - exact[k]) / creal(errors[k]), 2) +
                    pow(cimag(means[k] - exact[k]) / cimag(errors[k]), 2);
            noise[diluted] += cabs(errors[k]);
        }
        cr_assert(chi2 > 0.3 * 8 * slices && chi2 < 3 * 8 * slices, "%g", chi2);
    }
    cr_assert(noise[1] < 0.3 * noise[0]);
    FAILS(w,
          qcu_quark_loops(w->context, dirac, &(qcu_quark_loop_params){.vectors = 1}, &w->random, 1,
                          loops, NULL, NULL, NULL),
          QCU_ERROR_ARGUMENT, "2 or more");
}

CASE(hadrons, channels_that_do_not_exist_are_refused) {
    world *w = open_bounded(generic_boundary(QCU_TIME_OPEN), 2, 2, 4, 6);
    qcu_propagator *p = noise_propagator(w), *elsewhere = new_propagator(w, QCU_FOUR_SPIN);
    qcu_meson m = qcu_meson_of("5", "g5");
    qcu_complex_f64 found[16];
    double mass[16];
    FAILS(w, qcu_contract_mesons(w->context, p, p, 1, &m, NULL, found), QCU_ERROR_ARGUMENT,
          "only x, y, z, t, 5 and 1");
    m = (qcu_meson){m.sink, m.sink, QCU_DIQUARK};
    FAILS(w, qcu_contract_mesons(w->context, p, p, 1, &m, NULL, found), QCU_ERROR_MISMATCH,
          "two colours");
    FAILS(w, qcu_pcac_mass(w->context, p, elsewhere, mass), QCU_ERROR_MISMATCH,
          "different sources");
    FAILS(w, qcu_meson_sequential_source(w->context, elsewhere, p, m.sink, &(qcu_sink){0}),
          QCU_ERROR_ARGUMENT, "sink's t is 0");
    OK(w, qcu_pcac_mass(w->context, p, p, mass));
    cr_assert(isnan(mass[1]) && isfinite(mass[2]));

    const site_matrix *before = matrices_of(w, p);
    FAILS(w,
          qcu_propagator_solve(w->context, new_dirac(w, new_gauge(w, 0.5), clover_params()), p, p,
                               &(qcu_solve_params){.max_iterations = 2}, NULL),
          QCU_ERROR_MAX_ITERATIONS, "");
    cr_assert(distance(matrices_of(w, p), before, 144 * (size_t)w->lattice.volume) == 0);
}
