/* The links and forms of staggered quarks, against their definitions and exact identities. */
#include "plain.h"

#include "support/bounded.h"

static qcu_staggered_params generic_staggered(qcu_staggered_action action) {
    return (qcu_staggered_params){.mass = 0.3,
                                  .action = action,
                                  .epsilon = action == QCU_HISQ ? -0.2 : 0,
                                  .boundary = {{0.7, QCU_BOUNDARY_PHASE, 1},
                                               {-1.1, QCU_BOUNDARY_SPREAD_PHASE, 0},
                                               {0, QCU_BOUNDARY_OPEN, 0}}};
}

static site_vector *staggered_applied(const world *w, qcu_dirac *dirac, qcu_form form,
                                      qcu_mode mode, qcu_storage storage, qcu_sites sites,
                                      const site_vector *in) {
    const bool moves = form == QCU_HOP && mode != QCU_NORMAL && sites != QCU_ALL_SITES;
    qcu_field *out = new_vectors(w, storage, moves ? (qcu_sites)(3 - sites) : sites, 4);
    OK(w, qcu_dirac_apply(w->context, dirac, form, mode, out, vectors_from(w, storage, sites, in)));
    return vector_values(w, out);
}

static site_vector *hop_of(const world *w, qcu_dirac *dirac, const site_vector *in) {
    return staggered_applied(w, dirac, QCU_HOP, QCU_PLAIN, QCU_F64, QCU_ALL_SITES, in);
}

CASE(staggered_links, fat_and_long_links_are_their_sums_over_paths) {
    world *w = open_world(4, 2, 2, 6);
    const qcu_path_weights weights = {0.9, -0.05, 0.07, -0.02, 0.004, -0.11};
    qcu_gauge *thin = new_gauge(w, 0.7), *fat = new_gauge(w, 0), *far = new_gauge(w, 0);
    const matrix *links = links_of(w, thin);
    OK(w, qcu_fatten_links(w->context, thin, &weights, fat, far));
    AT_MOST(link_distance(w, links_of(w, fat), plain_fat_links(&w->lattice, links, weights)),
            1e-14);
    AT_MOST(link_distance(w, links_of(w, far), plain_long_links(&w->lattice, links, weights.naik)),
            1e-14);
    OK(w, qcu_project_links(w->context, fat, far));
    AT_MOST(link_distance(w, links_of(w, far), plain_projection(&w->lattice, links_of(w, fat))),
            1e-14);
}

/* V = P sigma Q has the projection P Q, which rounding V moves by 1e-16 over the least sigma. */
CASE(staggered_links, the_projection_bears_nearly_singular_links_and_refuses_singular_ones) {
    world *w = open_world(2, 2, 2, 4);
    const double rows[][3] = {
        {1, 1, 1}, {1e-9, 1, 1 + 1e-9}, {1e-6, 2, 1e-6}, {1e-60, 2e-60, 3e-60}};
    const matrix *p = links_of(w, new_gauge(w, 2)), *q = links_of(w, new_gauge(w, 2));
    qcu_gauge *gauge = new_gauge(w, 0), *projected = new_gauge(w, 0);
    matrix *v = links_of(w, gauge), *expected = links_of(w, gauge);
    for (int row = 0; row < COUNT(rows); ++row) {
        const matrix sigma = {{{rows[row][0]}, {0, rows[row][1]}, {0, 0, rows[row][2]}}};
        for (int link = 0; link < 4 * w->lattice.volume; ++link) {
            v[link] = times(times(p[link], sigma), q[link]);
            expected[link] = times(p[link], q[link]);
        }
        set_links(w, gauge, v);
        OK(w, qcu_project_links(w->context, gauge, projected));
        const matrix *found = links_of(w, projected);
        AT_MOST(link_distance(w, found, expected), 2e-15 * rows[row][1] / rows[row][0]);
        AT_MOST(link_distance(w, found, plain_projection(&w->lattice, found)), 2e-15);
    }
    const matrix *before = links_of(w, projected);
    v[5] = (matrix){{{1}}};
    set_links(w, gauge, v);
    FAILS(w, qcu_project_links(w->context, gauge, projected), QCU_ERROR_SINGULAR,
          "1 links have no inverse");
    cr_assert(same_link_bits(w, links_of(w, projected), before));
}

CASE(staggered_links, the_links_of_both_levels_transform_like_their_paths) {
    world *w = open_world(4, 2, 4, 2);
    const qcu_path_weights first = qcu_fat7_weights(), second = qcu_hisq_weights(0.1);
    const qcu_field *g = new_haar_transformation(w);
    qcu_gauge *levels[2][5] = {{new_gauge(w, 0.6)}};
    levels[1][0] = transformed_gauge(w, levels[0][0], g);
    for (int side = 0; side < 2; ++side) {
        qcu_gauge **l = levels[side];
        for (int i = 1; i < 5; ++i)
            l[i] = new_gauge(w, 0);
        OK(w, qcu_fatten_links(w->context, l[0], &first, l[1], NULL));
        OK(w, qcu_project_links(w->context, l[1], l[2]));
        OK(w, qcu_fatten_links(w->context, l[2], &second, l[3], l[4]));
    }
    for (int i = 1; i < 4; ++i)
        AT_MOST(link_distance(w, links_of(w, levels[1][i]),
                              links_of(w, transformed_gauge(w, levels[0][i], g))),
                1e-13);
    const matrix *moved = links_of(w, transformed_gauge(w, levels[0][2], g));
    AT_MOST(link_distance(w, links_of(w, levels[1][4]),
                          plain_long_links(&w->lattice, moved, -1.1 / 24)),
            1e-13);
}

CASE(staggered_forms, every_form_in_every_storage_is_the_plain_one) {
    static const qcu_sites sites_of[][2] = {
        {QCU_ALL_SITES, QCU_ALL_SITES},  {QCU_EVEN_SITES, QCU_ODD_SITES},
        {QCU_ODD_SITES, QCU_EVEN_SITES}, {QCU_ODD_SITES, QCU_ALL_SITES},
        {QCU_ALL_SITES, QCU_EVEN_SITES}, {QCU_ODD_SITES, QCU_ALL_SITES}};
    world *w = open_world(4, 2, 4, 6);
    qcu_gauge *gauge = new_gauge(w, 0.6);
    const site_vector *in = random_vector(w, 1);
    for (int k = 0; k < 4; ++k) {
        qcu_staggered_params params = generic_staggered((qcu_staggered_action)(k / 2));
        params.link_reals = k % 2 ? 8 : 18;
        params.phases = k % 3 ? QCU_USUAL_PHASES : QCU_MILC_PHASES;
        qcu_dirac *dirac = new_staggered(w, gauge, params);
        const plain_staggered plain = plain_staggered_of(w, links_of(w, gauge), params);
        for (int n = 0; n < 18; ++n) {
            const qcu_form form = (qcu_form)(n / 3);
            const qcu_mode mode = (qcu_mode)(n % 3);
            const qcu_sites sites = n == 2 && k % 2 ? QCU_ODD_SITES : sites_of[form][k % 2];
            const void *mark = case_mark();
            const site_vector *expected = plain_staggered_apply(&plain, form, mode, sites, in);
            for (qcu_storage storage = QCU_F64; storage < QCU_STORAGE_END; ++storage)
                AT_MOST(vector_distance(w,
                                        staggered_applied(w, dirac, form, mode, storage, sites, in),
                                        expected),
                        (mode == QCU_NORMAL ? 2 : 1) * rounding(storage));
            case_release_to(mark);
        }
        const int full = 2 * case_colours() * case_colours(),
                  last = k % 2 && full == 18 ? 10 : full;
        for (qcu_storage storage = QCU_F64; storage < QCU_STORAGE_END; ++storage) {
            int reals = 0;
            OK(w, qcu_dirac_prepare(w->context, dirac, storage, &reals));
            cr_assert_eq(reals, last + (k < 2 ? full : 0));
        }
    }
}

CASE(staggered_forms, hops_wrap_around_extents_of_two_along_every_axis) {
    for (int mu = 0; mu < 4; ++mu) {
        world *w = open_world(mu == 0 ? 8 : 2, mu == 1 ? 8 : 2, mu == 2 ? 8 : 2, mu == 3 ? 8 : 2);
        qcu_gauge *gauge = new_gauge(w, 0.5);
        qcu_staggered_params params = generic_staggered(QCU_HISQ);
        params.boundary[2].kind = QCU_BOUNDARY_ANTIPERIODIC;
        const plain_staggered plain = plain_staggered_of(w, links_of(w, gauge), params);
        const site_vector *in = random_vector(w, 2);
        AT_MOST(
            vector_distance(w, hop_of(w, new_staggered(w, gauge, params), in),
                            plain_staggered_apply(&plain, QCU_HOP, QCU_PLAIN, QCU_ALL_SITES, in)),
            1e-14);
    }
}

CASE(staggered_forms, supplied_links_need_not_be_unitary_or_small_and_are_followed) {
    world *w = open_world(4, 2, 2, 4);
    const qcu_staggered_params params = {.mass = 0.1, .link_reals = 8};
    qcu_gauge *fat = new_gauge(w, 0), *far = new_gauge(w, 0);
    const site_vector *in = random_vector(w, 3);
    for (int k = 0; k < 4; ++k) {
        qcu_dirac *dirac = NULL;
        OK(w, qcu_staggered_create_on(w->context, fat, k % 2 ? far : NULL, &params, &dirac));
        for (int change = 0; change < 2; ++change) {
            OK(w, qcu_fatten_links(w->context, new_gauge(w, 0.5),
                                   &(qcu_path_weights){k < 2 ? 1 : 9, .three = 0.2},
                                   change && k % 2 ? far : fat, NULL));
            const plain_staggered plain = {w->lattice, params, links_of(w, fat),
                                           k % 2 ? links_of(w, far) : NULL};
            for (qcu_storage storage = QCU_F64; storage < QCU_STORAGE_END; ++storage)
                AT_MOST(vector_distance(
                            w,
                            staggered_applied(w, dirac, QCU_FULL, QCU_PLAIN, storage, QCU_ALL_SITES,
                                              in),
                            plain_staggered_apply(&plain, QCU_FULL, QCU_PLAIN, QCU_ALL_SITES, in)),
                        rounding(storage));
        }
        qcu_field *x = new_vectors(w, QCU_F64, QCU_EVEN_SITES, 1);
        FAILS(w,
              qcu_two_flavour_force(w->context, dirac, QCU_FULL, false, x, 1,
                                    new_algebra(w, QCU_F64)),
              QCU_ERROR_ARGUMENT, "were supplied");
        qcu_dirac_destroy(dirac);
    }
}

CASE(staggered_forms, operators_share_their_links_and_follow_the_gauge_field) {
    world *w = open_world(4, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.5);
    const qcu_staggered_params heavy = {.mass = 0.6, .epsilon = -0.2};
    qcu_dirac *first = NULL;
    OK(w, qcu_staggered_create(w->context, gauge, &(qcu_staggered_params){.mass = 0.1}, &first));
    OK(w, qcu_dirac_prepare(w->context, first, QCU_F64, NULL));
    const size_t memory = qcu_context_usage(w->context).memory;
    OK(w,
       qcu_dirac_prepare(w->context, new_staggered(w, gauge, (qcu_staggered_params){.mass = 0.2}),
                         QCU_F64, NULL));
    cr_assert_eq(qcu_context_usage(w->context).memory, memory);
    qcu_dirac *dirac = new_staggered(w, gauge, heavy);
    qcu_dirac_destroy(first);
    const site_vector *in = random_vector(w, 4);
    for (int turn = 0; turn < 2; ++turn) {
        const plain_staggered plain = plain_staggered_of(w, links_of(w, gauge), heavy);
        AT_MOST(
            vector_distance(w, hop_of(w, dirac, in),
                            plain_staggered_apply(&plain, QCU_HOP, QCU_PLAIN, QCU_ALL_SITES, in)),
            1e-14);
        OK(w, qcu_gauge_gaussian(w->context, gauge, 0.4, &w->random));
    }
}

CASE(staggered_forms, a_plane_wave_on_unit_links_has_the_free_eigenvalue) {
    world *w = open_world(4, 6, 2, 8);
    const lattice *l = &w->lattice;
    const double turns[4] = {1, 2, 0, 1.5};
    site_vector *wave = case_memory((size_t)l->volume, sizeof *wave);
    for (int site = 0; site < l->volume; ++site) {
        wave[site].e[0][0] = 1;
        for (int mu = 0; mu < 4; ++mu)
            wave[site].e[0][0] *=
                cexp(2 * QCU_PI * I * turns[mu] * coordinate(l, site, mu) / l->extent[mu]);
    }
    for (int plain = 0; plain < 2; ++plain) {
        const qcu_staggered_params params = {
            .mass = 0.2, (qcu_staggered_action)plain, plain ? 0 : -0.3};
        double value = 0.04;
        for (int mu = 0; mu < 4; ++mu) {
            const double s = sin(2 * QCU_PI * turns[mu] / l->extent[mu]);
            value += pow(s * (1 + (plain ? 0 : 0.7) * s * s / 6), 2);
        }
        AT_MOST(
            vector_distance(w,
                            staggered_applied(w, new_staggered(w, new_gauge(w, 0), params),
                                              QCU_FULL, QCU_NORMAL, QCU_F64, QCU_ALL_SITES, wave),
                            combination(l, QCU_ALL_SITES, value, wave, 0, wave)),
            1e-14);
    }
}

/* G = g_x^x g_y^y g_z^z g_t^t, or its adjoint. */
static site_vector *spin_rotated(const lattice *l, const site_vector *in, bool adjoint) {
    site_vector *out = combination(l, QCU_ALL_SITES, 1, in, 0, in);
    for (int i = 0; i < 4; ++i) {
        const int mu = adjoint ? i : 3 - i;
        const site_vector *turned = on_spin(l, gamma_matrices[mu], out);
        for (int site = 0; site < l->volume; ++site)
            out[site] = coordinate(l, site, mu) % 2 ? turned[site] : out[site];
    }
    return out;
}

CASE(staggered_forms, the_plain_hop_is_the_spin_diagonalised_part_of_wilsons) {
    world *w = open_world(4, 2, 4, 4);
    const lattice *l = &w->lattice;
    qcu_gauge *gauge = new_gauge(w, 0.7);
    qcu_dirac *wilson = new_dirac(w, gauge, (qcu_dirac_params){.kappa = 0.1});
    const site_vector *in = random_vector(w, 5), *rotated = spin_rotated(l, in, false);
    const site_vector *naive =
        combination(l, QCU_ALL_SITES, 0.5,
                    applied(w, wilson, QCU_HOP, QCU_ADJOINT, QCU_F64, QCU_ALL_SITES, rotated), -0.5,
                    applied(w, wilson, QCU_HOP, QCU_PLAIN, QCU_F64, QCU_ALL_SITES, rotated));
    AT_MOST(vector_distance(
                w,
                hop_of(w,
                       new_staggered(w, gauge,
                                     (qcu_staggered_params){.mass = 0.1, QCU_PLAIN_STAGGERED}),
                       in),
                spin_rotated(l, naive, true)),
            1e-14);
}

static site_vector *with_other_phases(const lattice *l, const site_vector *in) {
    site_vector *out = combination(l, QCU_ALL_SITES, -1, in, 0, in);
    for (int site = 0; site < l->volume; ++site)
        if (coordinate(l, site, 3) *
                (coordinate(l, site, 0) + coordinate(l, site, 1) + coordinate(l, site, 2)) % 2 ==
            0)
            out[site] = in[site];
    return out;
}

CASE(staggered_forms, a_sign_on_the_sites_or_phases_in_the_links_give_the_other_conventions) {
    world *w = open_world(2, 4, 4, 4);
    const lattice *l = &w->lattice;
    qcu_gauge *gauge = new_gauge(w, 0.7), *phased = gauge_copy_of(w, gauge);
    const site_vector *in = random_vector(w, 6);
    qcu_staggered_params params = {.mass = 0.1};
    const site_vector *usual = hop_of(w, new_staggered(w, gauge, params), with_other_phases(l, in));
    params.phases = QCU_MILC_PHASES;
    AT_MOST(vector_distance(w, hop_of(w, new_staggered(w, gauge, params), in),
                            with_other_phases(l, usual)),
            1e-14);
    params.action = QCU_PLAIN_STAGGERED;
    qcu_dirac *on_phased = NULL;
    OK(w, qcu_staggered_rephase(w->context, phased, &params));
    OK(w, qcu_staggered_create_on(w->context, phased, NULL,
                                  &(qcu_staggered_params){0.1, .phases = QCU_PHASES_IN_LINKS},
                                  &on_phased));
    AT_MOST(vector_distance(w, hop_of(w, on_phased, in),
                            hop_of(w, new_staggered(w, gauge, params), in)),
            1e-14);
    qcu_dirac_destroy(on_phased);
}

CASE(staggered_forms, what_has_no_meaning_is_refused) {
    world *w = open_world(2, 2, 2, 4);
    qcu_context *context = w->context;
    qcu_gauge *gauge = new_gauge(w, 0.3);
    const struct {
        qcu_staggered_params params;
        const char *words;
    } rows[] = {{{0}, "mass is 0"},
                {{.mass = -0.1}, "mass is -0.1"},
                {{.mass = 0.1, QCU_PLAIN_STAGGERED, 0.1}, "no Naik term"},
                {{0.1, .epsilon = 9}, "epsilon is 9"},
                {{0.1, .phases = QCU_PHASES_IN_LINKS}, "for supplied links"},
                {{0.1, .link_reals = 12}, "link_reals is 12"}};
    qcu_dirac *dirac = NULL;
    qcu_term *term = NULL;
    for (int i = 0; i < COUNT(rows); ++i)
        FAILS(w, qcu_staggered_create(context, gauge, &rows[i].params, &dirac), QCU_ERROR_ARGUMENT,
              rows[i].words);
    FAILS(w,
          qcu_staggered_create_on(context, gauge, gauge,
                                  &(qcu_staggered_params){0.1, .epsilon = 0.1}, &dirac),
          QCU_ERROR_ARGUMENT, "leave those zero");
    FAILS(w, qcu_fatten_links(context, gauge, &(qcu_path_weights){.link = 1}, gauge, NULL),
          QCU_ERROR_ARGUMENT, "different fields");
    FAILS(w,
          qcu_staggered_rephase(context, gauge,
                                &(qcu_staggered_params){.boundary[1].kind = QCU_BOUNDARY_OPEN}),
          QCU_ERROR_ARGUMENT, "is open");
    dirac = new_staggered(w, gauge, (qcu_staggered_params){.mass = 0.1});
    cr_assert_eq(qcu_dirac_shape(dirac).reals, 2 * case_colours());
    qcu_field *x = new_vectors(w, QCU_F64, QCU_ALL_SITES, 1),
              *b = new_vectors(w, QCU_F64, QCU_ALL_SITES, 1),
              *spinor = new_spinor(w, QCU_F64, QCU_ALL_SITES);
    FAILS(w, qcu_dirac_apply(context, dirac, QCU_FULL, QCU_PLAIN, x, spinor), QCU_ERROR_MISMATCH,
          "these staggered quarks have");
    FAILS(w, qcu_solve(context, dirac, x, b, &(qcu_solve_params){.method = QCU_MULTIGRID}, NULL),
          QCU_ERROR_UNSUPPORTED, "Wilson quarks");
    FAILS(w,
          qcu_solve(context, dirac, x, b, &(qcu_solve_params){.form = QCU_HOP, .mode = QCU_NORMAL},
                    NULL),
          QCU_ERROR_ARGUMENT, "form must be");
    FAILS(w, qcu_multigrid_setup(context, dirac, NULL), QCU_ERROR_UNSUPPORTED,
          "for staggered ones");
    FAILS(w, qcu_dirac_set_params(context, dirac, &(qcu_dirac_params){.kappa = 0.1}),
          QCU_ERROR_UNSUPPORTED, "for staggered ones");
    FAILS(w, qcu_measure_quarks(context, dirac, spinor, NULL, &(qcu_quark_observables){0}),
          QCU_ERROR_UNSUPPORTED, "for staggered ones");
    FAILS(w, qcu_quark_term_create(context, &(qcu_quark_term_params){.quark = dirac}, &term),
          QCU_ERROR_UNSUPPORTED, "rational term");
    FAILS(
        w,
        qcu_rational_term_create(context, &(qcu_rational_term_params){dirac, .flavours = 5}, &term),
        QCU_ERROR_ARGUMENT, "several terms");
    FAILS(w,
          qcu_rational_term_create(context, &(qcu_rational_term_params){dirac, .doublet = true},
                                   &term),
          QCU_ERROR_UNSUPPORTED, "for staggered ones");
    FAILS(w,
          qcu_staggered_condensate(context, new_dirac(w, gauge, clover_params()), b, NULL,
                                   &(qcu_estimate){0}),
          QCU_ERROR_MISMATCH, "not for staggered");
    w = open_bounded((qcu_time_boundary){.kind = QCU_TIME_OPEN}, 2, 2, 2, 4);
    FAILS(w,
          qcu_staggered_create(w->context, new_gauge(w, 0), &(qcu_staggered_params){.mass = 0.1},
                               &dirac),
          QCU_ERROR_UNSUPPORTED, "no open");
}
