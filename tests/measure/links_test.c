/* APE and HYP smearing, loops, gauge transformations and gauge fixing against plain paths. */
#include "fields.h"

/* Many hits in the SU(2) subgroups, from the link itself. A zero link stays. */
static matrix plain_projection(matrix w, matrix v) {
    for (int hit = 0; cabs(trace(times(v, dagger(v)))) > 0 && hit < (case_colours() == 2 ? 1 : 90);
         ++hit) {
        const matrix m = times(w, dagger(v));
        const int i = hit % 3 / 2, j = hit % 3 ? 2 : 1;
        const number a = m.e[i][i] + conj(m.e[j][j]), b = m.e[i][j] - conj(m.e[j][i]);
        const double length = hypot(cabs(a), cabs(b));
        matrix r = {0};
        r.e[3 - i - j][3 - i - j] = 1;
        r.e[i][i] = a / length, r.e[i][j] = b / length;
        r.e[j][i] = -conj(b) / length, r.e[j][j] = conj(a) / length;
        v = times(r, v);
    }
    return v;
}

typedef struct plain_smearing {
    const world *w;
    lattice l;
    const matrix *links;
    qcu_link_smearing how;
    matrix *known[4][16];
} plain_smearing;

static bool is_static(const world *w, int site, int mu) {
    return site >= w->lattice.volume || (mu < 3 && w->info.time_boundary.kind == QCU_TIME_SF &&
                                         site < w->lattice.volume / w->lattice.extent[3]);
}

/* The links along mu, smeared in the directions that are `free`. */
/* NOLINTNEXTLINE(misc-no-recursion): once for each direction */
static const matrix *smeared_in(plain_smearing *s, int mu, int free) {
    if (s->known[mu][free])
        return s->known[mu][free];
    matrix *out = s->known[mu][free] = case_memory((size_t)s->l.volume, sizeof *out);
    const int count = __builtin_popcount((unsigned)free);
    const bool ape = s->how.kind == QCU_APE;
    const double alpha = count ? s->how.alpha[3 - s->how.spatial - count] : 0;
    for (int site = 0; site < s->l.volume; ++site) {
        const matrix u = s->links[4 * site + mu];
        matrix sum = plus((matrix){0}, ape ? 1 : 1 - alpha, u);
        for (int nu = 0; nu < 4; ++nu) {
            if (!(free >> nu & 1))
                continue;
            const int rest = ape ? 0 : free ^ 1 << nu, ahead = neighbour(&s->l, site, mu, 1),
                      below = neighbour(&s->l, site, nu, -1);
            const matrix *a = smeared_in(s, mu, rest), *b = smeared_in(s, nu, rest);
            const matrix up = times(times(b[site], a[neighbour(&s->l, site, nu, 1)]),
                                    dagger(b[ahead])),
                         down = times(times(dagger(b[below]), a[below]),
                                      b[neighbour(&s->l, below, mu, 1)]);
            sum = plus(sum, ape ? s->how.weight : alpha / (2 * count), plus(up, 1, down));
        }
        out[site] = !free || is_static(s->w, site, mu) ? u : plain_projection(sum, u);
    }
    return out;
}

CASE(link_smearing, ape_and_hyp_match_plain_staples_with_every_boundary) {
    const qcu_link_smearing all[] = {{QCU_APE, 1, .weight = 0.2},
                                     {QCU_APE, 1, .weight = 0.4, .spatial = true},
                                     {QCU_HYP, 1, .alpha = {0.75, 0.6, 0.3}},
                                     {QCU_HYP, 1, .alpha = {0.6, 0.3}, .spatial = true}};
    for (int k = 0; k < 16; k += k < 4 ? 1 : 2) {
        world *w = open_bounded(generic_boundary((qcu_time_kind)(k / 4)), 4, 2, 2, 4);
        qcu_gauge *in = new_gauge(w, 0.6), *out = new_gauge(w, 0);
        plain_smearing s = {.w = w, .how = all[k % 4]};
        s.links = lengthened(w, links_of(w, in), &s.l);
        matrix *expected = case_memory(4 * (size_t)w->lattice.volume, sizeof *expected);
        for (int n = 0; n < 4 * w->lattice.volume; ++n)
            expected[n] = smeared_in(&s, n % 4,
                                     !s.how.spatial ? 15 ^ 1 << n % 4
                                     : n % 4 < 3    ? 7 ^ 1 << n % 4
                                                    : 0)[n / 4];
        OK(w, qcu_smear_links(w->context, in, &s.how, out));
        AT_MOST(link_distance(w, links_of(w, out), expected), 1e-13);
    }
}

/* On a hot field the sums are far from the group, and their determinants take every phase. */
CASE(link_smearing, several_steps_in_place_are_covariant_on_a_hot_field) {
    world *w = open_world(4, 4, 2, 4);
    qcu_gauge *hot = new_gauge(w, 0);
    const qcu_field *g = new_haar_transformation(w);
    OK(w, qcu_gauge_haar(w->context, hot, &w->random));
    const qcu_link_smearing all[] = {{QCU_STOUT, 2, .weight = 0.1},
                                     {QCU_APE, 2, .weight = 0.45},
                                     {QCU_HYP, 2, .alpha = {1, 1, 0.5}},
                                     {.kind = QCU_HYP}};
    for (int k = 0; k < COUNT(all); ++k) {
        qcu_gauge *first = transformed_gauge(w, hot, g), *second = new_gauge(w, 0);
        double deviation = 1;
        OK(w, qcu_smear_links(w->context, first, &all[k], first));
        OK(w, qcu_transform_gauge(w->context, g, QCU_ADJOINT, first));
        OK(w, qcu_smear_links(w->context, hot, &all[k], second));
        OK(w, qcu_link_deviation(w->context, second, &deviation));
        AT_MOST(link_distance(w, links_of(w, first), links_of(w, second)), 1e-11);
        AT_MOST(deviation, 1e-14);
    }
    FAILS(w, qcu_smear_links(w->context, hot, &(qcu_link_smearing){QCU_APE, 30, .weight = 2}, hot),
          QCU_ERROR_ARGUMENT, "roughest");
    FAILS(w,
          qcu_smear_links(w->context, hot,
                          &(qcu_link_smearing){QCU_HYP, 1, 0, {0.7, 0.6, 0.3}, true}, hot),
          QCU_ERROR_ARGUMENT, "two alpha");
    matrix *links = links_of(w, hot);
    for (int site = 0; case_colours() == 3 && site < w->lattice.volume / w->lattice.extent[3];
         ++site)
        links[4 * site + 3] = plus((matrix){0}, -1, links[4 * site + 3]);
    set_links(w, hot, links);
    if (case_colours() == 3) {
        FAILS(w, qcu_smear_links(w->context, hot, &all[1], hot), QCU_ERROR_MISMATCH,
              "sign or phase");
        FAILS(w, qcu_gauge_fix(w->context, hot, NULL, NULL, NULL), QCU_ERROR_MISMATCH,
              "sign or phase");
    }
}

CASE(link_loops, wilson_loops_match_plain_paths_with_every_boundary) {
    for (qcu_time_kind kind = 0; kind < QCU_TIME_KIND_COUNT; ++kind) {
        world *w = open_bounded(generic_boundary(kind), 4, 4, 6, 4);
        const qcu_gauge *gauge = new_gauge(w, 0.5);
        const matrix *links = links_of(w, gauge);
        const int slices = w->lattice.extent[3], slice = w->lattice.volume / slices;
        double found[12], expected[12] = {0};
        OK(w, qcu_wilson_loops(w->context, transformed_gauge(w, gauge, new_haar_transformation(w)),
                               4, 3, found));
        for (int size = 0; size < 12; ++size) {
            const int r = 1 + size / 3, t = 1 + size % 3,
                      starts = slice * (slices - (kind ? t : 0));
            for (int n = 0; n < 3 * starts; ++n) {
                const int legs[4][2] = {{n % 3, r}, {3, t}, {n % 3, -r}, {3, -t}};
                expected[size] += creal(trace(along_legs(&w->lattice, links, n / 3, legs, 4))) /
                                  (3 * starts * case_colours());
            }
        }
        AT_MOST(distance(found, expected, 6), 1e-13);
        FAILS(w, qcu_wilson_loops(w->context, gauge, 17, 1, found), QCU_ERROR_ARGUMENT,
              "max_r is 17");
        FAILS(w, qcu_wilson_loops(w->context, gauge, 1, slices + !kind, found), QCU_ERROR_ARGUMENT,
              "max_t");
        if (kind)
            FAILS(w, qcu_polyakov_correlator(w->context, gauge, 1, found), QCU_ERROR_UNSUPPORTED,
                  "periodic");
    }
}

CASE(link_loops, the_polyakov_correlator_matches_plain_paths) {
    world *w = open_world(4, 6, 4, 4);
    const qcu_gauge *gauge = new_gauge(w, 0.7);
    const matrix *links = links_of(w, gauge);
    const int around[1][2] = {{3, w->lattice.extent[3]}}, slice = w->lattice.volume / around[0][1];
    double found[4], expected[4] = {0};
    OK(w, qcu_polyakov_correlator(w->context, gauge, 3, found));
    for (int n = 0; n < 12 * slice; ++n) {
        const int site = n / 12, other = neighbour(&w->lattice, site, n % 3, n / 3 % 4);
        expected[n / 3 % 4] +=
            creal(trace(along_legs(&w->lattice, links, site, around, 1)) *
                  conj(trace(along_legs(&w->lattice, links, other, around, 1)))) /
            (3 * slice * case_colours() * case_colours());
    }
    AT_MOST(distance(found, expected, 2), 1e-13);
}

static qcu_fixing_result plain_quality(const world *w, const matrix *stored, int axes) {
    lattice l;
    const matrix *links = lengthened(w, stored, &l);
    const double traces = w->lattice.volume * case_colours();
    qcu_fixing_result sum = {0};
    for (int site = 0; site < w->lattice.volume; ++site) {
        matrix d = {0};
        for (int mu = 0; mu < axes; ++mu) {
            d = plus(plus(d, 1, links[4 * site + mu]), -1,
                     links[4 * neighbour(&l, site, mu, -1) + mu]);
            sum.link_trace += creal(trace(links[4 * site + mu])) / (axes * traces);
        }
        if (!is_static(w, site, 0))
            sum.theta += creal(trace(times(algebra_of(d), dagger(algebra_of(d))))) / traces;
    }
    return sum;
}

CASE(gauge_fixing, the_divergence_vanishes_and_g_is_the_transformation) {
    for (int k = 0; k < 8; ++k) {
        world *w = open_bounded(generic_boundary((qcu_time_kind)(k / 2)), 4, 4, 2, 4);
        qcu_field *g = new_haar_transformation(w);
        qcu_gauge *start = transformed_gauge(w, new_gauge(w, 0.5), g),
                  *gauge = gauge_copy_of(w, start);
        qcu_fixing_result found;
        OK(w,
           qcu_gauge_fix(w->context, gauge,
                         k % 2 ? &(qcu_fixing_params){.condition = QCU_COULOMB} : NULL, g, &found));
        const qcu_fixing_result plain = plain_quality(w, links_of(w, gauge), 4 - k % 2);
        cr_assert(found.theta <= 1e-14 && found.iterations > 5 && found.link_trace > 0.6);
        AT_MOST(fabs(found.theta / plain.theta - 1), 1e-5);
        AT_MOST(fabs(found.link_trace - plain.link_trace), 1e-13);
        AT_MOST(link_distance(w, links_of(w, gauge), links_of(w, transformed_gauge(w, start, g))),
                1e-14);
    }
}

CASE(gauge_fixing, a_failure_leaves_the_links) {
    world *w = open_world(4, 2, 2, 2);
    qcu_gauge *gauge = new_gauge(w, 0.8);
    const matrix *before = links_of(w, gauge);
    qcu_field *g = new_haar_transformation(w);
    qcu_fixing_result found;
    FAILS(w,
          qcu_gauge_fix(w->context, gauge, &(qcu_fixing_params){.max_iterations = 3}, NULL, &found),
          QCU_ERROR_MAX_ITERATIONS, "after 3 iterations");
    FAILS(w, qcu_gauge_fix(w->context, gauge, &(qcu_fixing_params){.tolerance = 1e-40}, NULL, NULL),
          QCU_ERROR_STAGNATED, "rounding");
    FAILS(w, qcu_gauge_fix(w->context, gauge, NULL, new_noise(w, QCU_F64, QCU_ALL_SITES), NULL),
          QCU_ERROR_MISMATCH, "g must be");
    OK(w, qcu_ax(w->context, 2, g));
    FAILS(w, qcu_transform_gauge(w->context, g, QCU_PLAIN, gauge), QCU_ERROR_ARGUMENT, "not in SU");
    cr_assert(found.theta > 1e-6 && same_link_bits(w, links_of(w, gauge), before));
}

CASE(gauge_fixing, the_operator_is_covariant_in_every_storage) {
    world *w = open_world(4, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.8);
    const qcu_field *g = new_haar_transformation(w);
    qcu_dirac *before = new_dirac(w, gauge, generic_params()),
              *after = new_dirac(w, transformed_gauge(w, gauge, g), generic_params());
    for (qcu_storage storage = QCU_F64; storage <= QCU_I16; ++storage) {
        const qcu_sites sites = storage == QCU_F32 ? QCU_ALL_SITES : QCU_ODD_SITES;
        const qcu_form form = sites ? QCU_SCHUR_ASYMMETRIC : QCU_FULL;
        qcu_spinor *in = new_batch(w, storage, sites, 2), *out = new_batch(w, storage, sites, 2);
        OK(w, qcu_source_noise(w->context, in, QCU_NOISE_GAUSSIAN, &w->random));
        OK(w, qcu_dirac_apply(w->context, before, form, QCU_PLAIN, out, in));
        const site_vector *expected = values_of(w, qcu_spinor_column(out, 1));
        OK(w, qcu_transform_field(w->context, g, QCU_PLAIN, in));
        OK(w, qcu_dirac_apply(w->context, after, form, QCU_PLAIN, out, in));
        OK(w, qcu_transform_field(w->context, g, QCU_ADJOINT, out));
        AT_MOST(vector_distance(w, values_of(w, qcu_spinor_column(out, 1)), expected),
                2 * rounding(storage));
    }
    FAILS(w, qcu_transform_field(w->context, g, QCU_PLAIN, new_shaped_field(w, 10, 1, 1)),
          QCU_ERROR_MISMATCH, "colour vectors");
}
