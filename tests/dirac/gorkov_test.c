/* Gor'kov fields and G, against two plain operators. */
#include "support/gorkov.h"

#include <string.h>

static world *open_su2_world(int x, int y, int z, int t) {
    use_colours(2);
    return open_world(x, y, z, t);
}

static pair gorkov_applied(const world *w, qcu_dirac *dirac, qcu_form form, qcu_mode mode,
                           qcu_storage storage, qcu_sites sites, pair in) {
    const bool flips = form == QCU_HOP && mode != QCU_NORMAL && sites != QCU_ALL_SITES;
    qcu_spinor *out = new_gorkov(w, storage, flips ? (qcu_sites)(3 - sites) : sites, 1);
    OK(w, qcu_dirac_apply(w->context, dirac, form, mode, out, gorkov_from(w, storage, sites, in)));
    return pair_of(w, out);
}

/* The diagonal's inverse is the library's, which check_forms holds to the plain diagonal first. */
static pair composed(const plain_gorkov *g, qcu_dirac *dirac, qcu_form form, bool adjoint,
                     qcu_sites sites, pair in) {
    const world *w = g->w;
    const qcu_sites other = (qcu_sites)(3 - sites);
    if (form == QCU_FULL || form == QCU_HOP || form == QCU_DIAGONAL)
        return plain_gorkov_apply(g, form, adjoint, sites, in);
    if (form == QCU_DIAGONAL_INVERSE || (form == QCU_SCHUR_SYMMETRIC && adjoint))
        in = gorkov_applied(w, dirac, QCU_DIAGONAL_INVERSE, (qcu_mode)adjoint, QCU_F64, sites, in);
    if (form == QCU_DIAGONAL_INVERSE)
        return in;
    const pair between = gorkov_applied(w, dirac, QCU_DIAGONAL_INVERSE, (qcu_mode)adjoint, QCU_F64,
                                        other, plain_gorkov_apply(g, QCU_HOP, adjoint, sites, in));
    const pair out = pair_sum(w, plain_gorkov_apply(g, QCU_DIAGONAL, adjoint, sites, in),
                              -pow(g->block[0].hopping, 2),
                              plain_gorkov_apply(g, QCU_HOP, adjoint, other, between));
    return form == QCU_SCHUR_SYMMETRIC && !adjoint
               ? gorkov_applied(w, dirac, QCU_DIAGONAL_INVERSE, QCU_PLAIN, QCU_F64, sites, out)
               : out;
}

static void check_forms(world *w, qcu_dirac_params params) {
    qcu_gauge *gauge = new_gauge(w, 0.4);
    qcu_dirac *dirac = new_dirac(w, gauge, params);
    const plain_gorkov g = plain_gorkov_of(w, links_of(w, gauge), params);
    const pair in = random_pair(w, 1);
    for (int adjoint = 0; adjoint < 2; ++adjoint) {
        const pair image = plain_gorkov_apply(&g, QCU_DIAGONAL, adjoint, QCU_ALL_SITES, in);
        AT_MOST(pair_distance(w,
                              gorkov_applied(w, dirac, QCU_DIAGONAL_INVERSE, (qcu_mode)adjoint,
                                             QCU_F64, QCU_ALL_SITES, image),
                              in),
                rounding(QCU_F64));
        for (qcu_form form = QCU_FULL; form <= QCU_DIAGONAL_INVERSE; ++form) {
            const qcu_sites sites = form == QCU_FULL ? QCU_ALL_SITES
                                    : form < QCU_HOP ? (qcu_sites)(1 + adjoint)
                                                     : (qcu_sites)((form + adjoint) % 3);
            const pair expected = composed(&g, dirac, form, adjoint, sites, in);
            for (qcu_storage storage = QCU_F64; storage < QCU_STORAGE_END; ++storage) {
                const double error = pair_distance(
                    w, gorkov_applied(w, dirac, form, (qcu_mode)adjoint, storage, sites, in),
                    expected);
                cr_assert(error <= rounding(storage), "form %d, adjoint %d, %s: %g", form, adjoint,
                          qcu_storage_name(storage), error);
            }
        }
    }
}

CASE(gorkov, every_form_matches_the_plain_blocks) {
    world *w = open_su2_world(4, 2, 6, 4);
    const double *factors = (double *)random_numbers((size_t)w->lattice.extent[3], 3);
    check_forms(w, generic_gorkov_params());
    check_forms(
        w, (qcu_dirac_params){.kappa = 0.15, .chemical_potential = 0.3, .diquark = {0.4, 0.2}});
    check_forms(w, (qcu_dirac_params){.kappa = 0.12, .csw = 1, .twist = 0.3, .link_reals = 8});
    check_forms(w, (qcu_dirac_params){.normalisation = QCU_MASS_NORMALISATION,
                                      .csw = 1,
                                      .diquark = {0, 0.5},
                                      .time_forward = factors,
                                      .time_backward = factors + w->lattice.extent[3]});
}

CASE(gorkov, adjoints_with_complex_j_and_mu) {
    world *w = open_su2_world(8, 4, 4, 4);
    qcu_dirac *dirac = new_dirac(w, new_gauge(w, 0.4), generic_gorkov_params());
    const pair x = random_pair(w, 1), y = random_pair(w, 2);
    for (qcu_storage storage = QCU_F64; storage < QCU_STORAGE_END; ++storage)
        for (qcu_form form = QCU_FULL; form <= QCU_DIAGONAL_INVERSE; ++form) {
            const qcu_sites sites = form < QCU_HOP ? (qcu_sites)form : QCU_ALL_SITES;
            const number left =
                pair_inner(w, x, gorkov_applied(w, dirac, form, QCU_PLAIN, storage, sites, y));
            const number right =
                pair_inner(w, gorkov_applied(w, dirac, form, QCU_ADJOINT, storage, sites, x), y);
            AT_MOST(cabs(left - right) / sqrt(creal(pair_inner(w, x, x))), 4 * rounding(storage));
        }
}

/* Its upper block is what QCU_NORMAL gives on four spins. */
CASE(gorkov, the_normal_operator_is_block_diagonal) {
    world *w = open_su2_world(4, 4, 4, 4);
    const qcu_dirac_params params = generic_gorkov_params();
    qcu_gauge *gauge = new_gauge(w, 0.4);
    qcu_dirac *dirac = new_dirac(w, gauge, params);
    const plain_gorkov g = plain_gorkov_of(w, links_of(w, gauge), params);
    const pair in = random_pair(w, 1);
    pair expected;
    for (int half = 0; half < 2; ++half)
        expected.half[half] = vector_sum(
            w, reference_apply(&g.block[half], QCU_FULL, QCU_NORMAL, QCU_ALL_SITES, in.half[half]),
            pow(params.kappa, 2) * qcu_cnorm_f64(params.diquark), in.half[half]);
    for (qcu_storage storage = QCU_F64; storage < QCU_STORAGE_END; ++storage) {
        AT_MOST(pair_distance(
                    w, gorkov_applied(w, dirac, QCU_FULL, QCU_NORMAL, storage, QCU_ALL_SITES, in),
                    expected),
                rounding(storage));
        AT_MOST(vector_distance(
                    w, applied(w, dirac, QCU_FULL, QCU_NORMAL, storage, QCU_ALL_SITES, in.half[0]),
                    expected.half[0]),
                rounding(storage));
    }
}

CASE(gorkov, a_new_source_renews_the_inverse_and_leaves_that_of_m) {
    world *w = open_su2_world(4, 2, 2, 4);
    qcu_dirac_params params = generic_gorkov_params();
    qcu_gauge *gauge = new_gauge(w, 0.4);
    qcu_dirac *dirac = new_dirac(w, gauge, params),
              *without = new_dirac(w, gauge, generic_params());
    const qcu_complex_f64 sources[] = {{1, 0}, {0, 1}, {2, 0}, {0, 0}, {2, 0}};
    const pair in = random_pair(w, 1);
    for (int i = 0; i < COUNT(sources); ++i) {
        params.diquark = sources[i];
        OK(w, qcu_dirac_set_params(w->context, dirac, &params));
        cr_assert(pair_distance(w,
                                gorkov_applied(w, dirac, QCU_DIAGONAL_INVERSE, QCU_PLAIN, QCU_F32,
                                               QCU_ALL_SITES, in),
                                gorkov_applied(w, new_dirac(w, gauge, params), QCU_DIAGONAL_INVERSE,
                                               QCU_PLAIN, QCU_F32, QCU_ALL_SITES, in)) == 0);
        cr_assert(same_vector_bits(
            w,
            applied(w, dirac, QCU_SCHUR_SYMMETRIC, QCU_NORMAL, QCU_F32, QCU_EVEN_SITES, in.half[0]),
            applied(w, without, QCU_SCHUR_SYMMETRIC, QCU_NORMAL, QCU_F32, QCU_EVEN_SITES,
                    in.half[0])));
    }
}

CASE(gorkov, batches_and_grids_keep_the_bits) {
    world *w = open_su2_world(4, 4, 4, 4), *single = open_single(w);
    qcu_dirac *dirac = new_dirac(w, new_gauge(w, 0.4), generic_gorkov_params()),
              *alone = new_dirac(single, new_gauge(single, 0.4), generic_gorkov_params());
    for (int k = 0; k < 4; ++k) {
        const qcu_form form = k % 2 ? QCU_SCHUR_SYMMETRIC : QCU_FULL;
        const qcu_sites sites = k % 2 ? QCU_ODD_SITES : QCU_ALL_SITES;
        const qcu_storage storage = k / 2 ? QCU_F32 : QCU_F64;
        qcu_spinor *in = new_gorkov(w, storage, sites, 8), *out = new_gorkov(w, storage, sites, 8);
        OK(w, qcu_source_noise(w->context, in, QCU_NOISE_GAUSSIAN, &w->random));
        OK(w, qcu_dirac_apply(w->context, dirac, form, QCU_NORMAL, out, in));
        for (int column = 1; column < 8; column += 3)
            cr_assert(pair_distance(w, pair_of(w, qcu_spinor_column(out, column)),
                                    gorkov_applied(single, alone, form, QCU_NORMAL, storage, sites,
                                                   pair_of(w, qcu_spinor_column(in, column)))) ==
                      0);
    }
}

CASE(gorkov, sources_norms_and_arrays_cover_eight_spins) {
    world *w = open_su2_world(4, 2, 2, 4);
    qcu_spinor *gorkov = new_gorkov(w, QCU_F64, QCU_ALL_SITES, 1);
    double *norms = case_memory((size_t)w->lattice.extent[3], sizeof *norms);
    OK(w, qcu_source_point(w->context, gorkov, (int[]){1, 0, 0, 2}, 6, 1));
    OK(w, qcu_spinor_slice_norms(w->context, gorkov, 3, norms));
    cr_assert(norms[2] == 1 &&
              pair_of(w, gorkov).half[1][site_at(&w->lattice, (int[]){1, 0, 0, 2})].e[2][1] == 1);
    OK(w, qcu_source_noise(w->context, gorkov, QCU_NOISE_COMPLEX_Z2, &w->random));
    const pair noise = pair_of(w, gorkov);
    AT_MOST(cabs(inner(&w->lattice, noise.half[0], noise.half[1])),
            4 * sqrt(8 * w->lattice.volume));
    AT_MOST(fabs(creal(pair_inner(w, noise, noise)) - 16 * w->lattice.volume), 1e-10);

    const qcu_layout layout = qcu_layout_preset(QCU_SU2HMC);
    const size_t count = 16 * (size_t)w->local.volume;
    number *array = case_memory(count, sizeof *array);
    OK(w, qcu_spinor_export(w->context, gorkov, array, &layout));
    cr_assert(distance(array, su2hmc_spinors(w, noise, 2, w->local.volume), count) == 0);
    OK(w, qcu_spinor_import(w->context, gorkov,
                            su2hmc_spinors(w, random_pair(w, 1), 2, w->local.volume), &layout));
    cr_assert(pair_distance(w, pair_of(w, gorkov), random_pair(w, 1)) == 0);
}

CASE(gorkov, links_cross_as_two_arrays) {
    world *w = open_su2_world(4, 2, 2, 4);
    const matrix *links = links_of(w, new_gauge(w, 1));
    const int stride = w->local.volume + 5;
    const qcu_layout layout = {.site_fastest = true,
                               .direction_stride = (int64_t)sizeof(number) * stride};
    qcu_complex_f64 *u12 = su2hmc_links(w, links, 1, stride),
                    *u11 = su2hmc_links(w, links, 0, stride),
                    *back = case_memory(8 * (size_t)stride, sizeof *back);
    qcu_gauge *gauge = new_gauge(w, 0);
    OK(w, qcu_gauge_import_su2(w->context, gauge, u11, u12, &layout));
    cr_assert(same_link_bits(w, links_of(w, gauge), links));
    OK(w, qcu_gauge_export_su2(w->context, gauge, back + 4L * stride, back, &layout));
    cr_assert(distance(back, u12, 4 * (size_t)stride) == 0 &&
              distance(back + 4L * stride, u11, 4 * (size_t)stride) == 0);
}

CASE(gorkov, typed_calls_match_the_plain_blocks) {
    world *w = open_su2_world(6, 2, 4, 4);
    const matrix *links = links_of(w, new_gauge(w, 0.4));
    const pair in = random_pair(w, 1);
    const qcu_dirac_params rows[] = {
        generic_gorkov_params(),
        {.kappa = 0.15, .csw = 1.2, .twist = 0.2, .chemical_potential = 0.3, .diquark = {0.4, 0.2}},
        {.kappa = 0.15}};
    for (int i = 0; i < COUNT(rows); ++i) {
        const plain_gorkov g = plain_gorkov_of(w, links, rows[i]);
        for (int k = 0; k < 8; ++k) {
            const typed_call call = {rows[i],   k % 2 ? QCU_F32 : QCU_F64, (qcu_mode)(k / 2 % 2),
                                     1 + k / 4, (k + i) % 3 * 7,           NULL};
            const pair expected =
                call.halves == 2 ? plain_gorkov_apply(&g, QCU_FULL, call.mode, QCU_ALL_SITES, in)
                                 : (pair){{reference_apply(g.block, QCU_FULL, call.mode,
                                                           QCU_ALL_SITES, in.half[0])}};
            AT_MOST(distance(run_su2hmc_call(w, call, links, in),
                             su2hmc_spinors(w, expected, call.halves, w->local.volume),
                             8 * (size_t)call.halves * (size_t)w->local.volume),
                    rounding(call.precision));
        }
    }
}

CASE(gorkov, typed_calls_have_the_bits_of_one_rank) {
    world *w = open_su2_world(4, 4, 4, 4), *single = open_single(w);
    const matrix *links = links_of(w, new_gauge(w, 0.4));
    const typed_call call = {
        {.kappa = 0.15, .csw = 1.2, .chemical_potential = 0.3, .diquark = {0.4, 0.2}},
        QCU_F32,
        QCU_ADJOINT,
        2,
        0,
        NULL};
    const qcu_complex_f64 *part = run_su2hmc_call(w, call, links, random_pair(w, 1)),
                          *all = run_su2hmc_call(single, call, links, random_pair(w, 1));
    for (int n = 0; n < 16 * w->local.volume; ++n)
        cr_assert(
            distance(
                &part[n],
                &all[n / w->local.volume * w->lattice.volume + w->global_site[n % w->local.volume]],
                1) == 0);
}

CASE(gorkov, what_does_not_fit_is_named) {
    use_colours(3);
    world *three = open_world(2, 2, 2, 2), *w = open_su2_world(2, 2, 2, 2);
    qcu_spinor *spinor = new_spinor(w, QCU_F64, QCU_ALL_SITES),
               *gorkov = new_gorkov(w, QCU_F64, QCU_ALL_SITES, 1), *none = NULL;
    qcu_dirac *dirac = NULL;
    qcu_context *c = w->context;
    const size_t volume = (size_t)w->local.volume;
    qcu_complex_f64 *room = to_device(w, case_memory(64 * volume, 16), 64 * volume * 16),
                    *out = room + 8 * volume, *in = room + 24 * volume;
    FAILS(three, qcu_spinor_create(three->context, &(qcu_spinor_params){.kind = QCU_GORKOV}, &none),
          QCU_ERROR_ARGUMENT, "two colours");
    FAILS(three,
          qcu_dirac_create(three->context, new_gauge(three, 0),
                           &(qcu_dirac_params){.kappa = 0.1, .diquark.im = 1}, &dirac),
          QCU_ERROR_ARGUMENT, "two colours");
    FAILS(three, qcu_gauge_import_su2(three->context, new_gauge(three, 0), room, room, NULL),
          QCU_ERROR_ARGUMENT, "two colours");
    FAILS(w, qcu_copy(c, spinor, gorkov), QCU_ERROR_MISMATCH, "x has 4 spins, but y has 8");
    FAILS(w, qcu_gorkov_get_half(c, gorkov, 2, spinor), QCU_ERROR_ARGUMENT, "half is 2");
    FAILS(w, qcu_gorkov_set_half(c, spinor, 0, spinor), QCU_ERROR_MISMATCH, "four-spin");
    FAILS(w, qcu_source_wall(c, spinor, 0, 4, 0), QCU_ERROR_ARGUMENT, "0 to 3");
    FAILS(w,
          qcu_dirac_apply(c, new_dirac(w, new_gauge(w, 0), clover_params()), QCU_FULL, QCU_PLAIN,
                          gorkov, spinor),
          QCU_ERROR_MISMATCH, "spins");

    const qcu_dirac_params wilson = {.kappa = 0.1}, clover = clover_params();
    qcu_su2hmc_arrays_f64 arrays = {.u11 = room, .u12 = room + 4 * volume};
    OK(w, qcu_su2hmc_gorkov_f64(c, &wilson, QCU_PLAIN, out, in, &arrays));
    FAILS(w, qcu_su2hmc_gorkov_f64(c, &wilson, QCU_PLAIN, out + 1, in, &arrays), QCU_ERROR_ARGUMENT,
          "out and in overlap");
    FAILS(w, qcu_su2hmc_half_f64(c, &wilson, QCU_PLAIN, out - 1, in, &arrays), QCU_ERROR_ARGUMENT,
          "overlaps the links");
    FAILS(w, qcu_su2hmc_half_f64(c, &clover, QCU_PLAIN, out, in, &arrays), QCU_ERROR_ARGUMENT,
          "f11 is NULL");
    FAILS(w, qcu_su2hmc_field_strength_f64(c, NULL), QCU_ERROR_ARGUMENT, "arrays is NULL");
    arrays.f11 = arrays.f12 = out;
    FAILS(w, qcu_su2hmc_field_strength_f64(c, &arrays), QCU_ERROR_ARGUMENT, "overlaps");
    arrays.in_stride = 3;
    FAILS(w, qcu_su2hmc_half_f64(c, &wilson, QCU_PLAIN, out, in, &arrays), QCU_ERROR_ARGUMENT,
          "the stride of in is 3");
}
