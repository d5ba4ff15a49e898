/* Compression never changes the answer. */
#include "support/world.h"

static void check_forms(world *w, const matrix *links, const int expected_reals[3]) {
    qcu_gauge *gauge = new_gauge(w, 0);
    set_links(w, gauge, links);
    qcu_dirac_params params = clover_params();
    params.kappa = 0.1;
    params.link_reals = link_form(0);
    qcu_dirac *dirac = new_dirac(w, gauge, params);
    const reference r = reference_dirac(&w->lattice, links, params, NULL);
    const site_vector *in = random_vector(w, 1),
                      *expected = reference_apply(&r, QCU_FULL, QCU_PLAIN, QCU_ALL_SITES, in);
    for (qcu_storage storage = QCU_F64; storage < QCU_STORAGE_END; ++storage) {
        int reals = 0;
        OK(w, qcu_dirac_prepare(w->context, dirac, storage, &reals));
        cr_assert_eq(reals, expected_reals[storage - QCU_F64], "%d reals in %s", reals,
                     qcu_storage_name(storage));
        AT_MOST(vector_distance(w,
                                applied(w, dirac, QCU_FULL, QCU_PLAIN, storage, QCU_ALL_SITES, in),
                                expected),
                rounding(storage));
    }
    qcu_spinor *x = new_spinor(w, QCU_F64, QCU_ALL_SITES);
    for (qcu_storage precision = QCU_STORAGE_DEFAULT; precision < QCU_STORAGE_END;
         precision += QCU_I16) {
        OK(w, qcu_solve(w->context, dirac, x, spinor_from(w, QCU_F64, QCU_ALL_SITES, in),
                        &(qcu_solve_params){.tolerance = 1e-13, .precision = precision}, NULL));
        AT_MOST(
            vector_distance(
                w, reference_apply(&r, QCU_FULL, QCU_PLAIN, QCU_ALL_SITES, values_of(w, x)), in),
            1e-13);
    }
}

CASE(compression, links_in_the_group_take_the_smallest_form) {
    world *w = open_small_world();
    const double sigmas[] = {0, 1e-9, 3};
    for (int i = 0; i < COUNT(sigmas); ++i)
        check_forms(w, links_of(w, new_gauge(w, sigmas[i])),
                    (int[]){link_form(0), link_form(0), link_form(0)});
}

CASE(compression, links_from_a_32_bit_file_are_compressed_below_f64_only) {
    world *w = open_small_world();
    matrix *links = links_of(w, new_gauge(w, 0.5));
    double *reals = (double *)links;
    for (int i = 0; i < 72 * w->lattice.volume; ++i)
        reals[i] = (float)reals[i];
    check_forms(w, links, case_colours() == 2 ? (int[]){4, 4, 4} : (int[]){18, 8, 8});
}

CASE(compression, one_odd_link_on_any_rank_decides_the_form) {
    use_colours(3);
    world *w = open_small_world();
    matrix *links = links_of(w, new_gauge(w, 0.5)), *last = &links[4 * w->lattice.volume - 1];
    *last = (matrix){{{-1, 0, 0}, {0, -1, 0}, {0, 0, 1}}};
    check_forms(w, links, (int[]){12, 12, 8});
    *last = (matrix){{{-1, 0, 0}, {0, -1, 0}, {0, 0, -1}}};
    check_forms(w, links, (int[]){18, 18, 18});
    *last = (matrix){0};
    check_forms(w, links, (int[]){12, 12, 12});
    *last = (matrix){{{3, 0, 0}, {0, 0.5, I}, {0, 0, 0.1}}};
    check_forms(w, links, (int[]){18, 18, 18});
}

CASE(compression, one_odd_su2_link_decides_the_form) {
    use_colours(2);
    world *w = open_small_world();
    matrix *links = links_of(w, new_gauge(w, 0.5)), *last = &links[4 * w->lattice.volume - 1];
    *last = (matrix){0};
    check_forms(w, links, (int[]){4, 4, 4});
    *last = (matrix){{{0, 2}, {-2, 0}}};
    check_forms(w, links, (int[]){4, 4, 8});
    *last = (matrix){{{I, 0}, {0, I}}};
    check_forms(w, links, (int[]){8, 8, 8});
}
