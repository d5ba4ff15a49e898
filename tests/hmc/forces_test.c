/* Each force against finite differences of an action that the plain reference computes. */
#include "probe.h"

#include "support/host_arrays.h"

#include <string.h>

static double plain_gauge_action(const world *w, const matrix *links, void *state) {
    const qcu_gauge_action *action = state;
    long double sum = 0;
    for (int site = 0; site < w->lattice.volume; ++site)
        for (int plane = 0; plane < 16; ++plane) {
            const int a = 1 + plane / 4, b = 1 + plane % 4;
            if (a < b)
                sum += (1 - 8 * action->c1) *
                       (1 - creal(trace(
                                path_product(&w->lattice, links, site, (int[]){a, b, -a, -b}, 4))) /
                                case_colours());
            if (a != b && action->c1 != 0)
                sum +=
                    action->c1 * (1 - creal(trace(path_product(&w->lattice, links, site,
                                                               (int[]){a, a, b, -a, -a, -b}, 6))) /
                                          case_colours());
        }
    return action->beta * (double)sum;
}

CASE(forces, gauge_actions) {
    world *w = open_world(4, 2, 6, 4);
    const qcu_gauge *gauge = new_gauge(w, 0.6);
    const matrix *links = links_of(w, gauge);
    const double rectangles[] = {0, QCU_SYMANZIK, QCU_IWASAKI};
    for (int i = 0; i < COUNT(rectangles); ++i) {
        qcu_gauge_action action = {2.3, rectangles[i]};
        qcu_algebra *force = new_algebra(w, QCU_F64);
        qcu_energy energy;
        OK(w, qcu_gauge_energy(w->context, gauge, &action, &energy));
        AT_MOST(fabs((energy.coarse + energy.fine) / plain_gauge_action(w, links, &action) - 1),
                1e-14);
        OK(w, qcu_gauge_force(w->context, gauge, &action, 1.5, force));
        OK(w, qcu_gauge_force(w->context, gauge, &action, -0.5, force));
        AT_MOST(force_error(w, links, force, plain_gauge_action, &action), 1e-7);
    }
}

/* Any matrices, by [site][plane] with the planes of the axes in this order. */
typedef struct insertions {
    const matrix *l;
    qcu_sites sites;
    int order[4];
} insertions;

static double plain_leaf_sum(const world *w, const matrix *links, void *state) {
    const insertions *in = state;
    long double sum = 0;
    for (int site = 0; site < w->lattice.volume; ++site)
        for (int n = 0, plane = 0; is_among(&w->lattice, site, in->sites) && n < 16; ++n) {
            const int a = 1 + in->order[n / 4], b = 1 + in->order[n % 4],
                      leaves[4][4] = {
                          {a, b, -a, -b}, {b, -a, -b, a}, {-a, -b, a, b}, {-b, a, b, -a}};
            for (int leaf = 0; n / 4 < n % 4 && leaf < 4; ++leaf)
                sum += creal(trace(times(in->l[6 * site + plane],
                                         path_product(&w->lattice, links, site, leaves[leaf], 4))));
            plane += n / 4 < n % 4;
        }
    return 0.7 * (double)sum;
}

static insertions random_insertions(const world *w, qcu_sites sites, bool time_first) {
    return (insertions){(matrix *)random_numbers(54 * (size_t)w->lattice.volume, 5),
                        sites,
                        {time_first ? 3 : 0, !time_first, time_first ? 1 : 2, time_first ? 2 : 3}};
}

static qcu_layout global_matrices(const world *w, const insertions *in, qcu_storage precision) {
    const int64_t complex_bytes = 2L * qcu_storage_bytes(precision);
    qcu_layout layout = {.site_table = w->global_site,
                         .order = QCU_ORDER_LEXICOGRAPHIC,
                         .row_stride = 3 * complex_bytes,
                         .direction_stride = 9 * complex_bytes};
    if (in)
        memcpy(layout.direction_order, in->order, sizeof in->order);
    return layout;
}

static void destroy_planes(void *object) { qcu_planes_destroy(object); }

static qcu_algebra *derivative_of(const world *w, qcu_gauge *gauge, const insertions *in,
                                  qcu_storage storage, int link_reals) {
    qcu_planes *planes = NULL;
    qcu_algebra *force = new_algebra(w, storage);
    const qcu_layout layout = global_matrices(w, in, QCU_F64);
    OK(w, qcu_planes_create(w->context, storage, in->sites, &planes));
    case_owns(planes, destroy_planes);
    OK(w, qcu_planes_import(w->context, planes, in->l, &layout));
    OK(w, qcu_clover_derivative(w->context, gauge, link_reals, planes, 0.7, force));
    return force;
}

/* The array starts as `start`, which the result no longer contains. */
static qcu_algebra *derivative_on_arrays(const world *w, const matrix *links, const insertions *in,
                                         qcu_storage precision, const qcu_algebra *start) {
    const qcu_derivative_layouts layouts = {
        device_layout(w, global_matrices(w, NULL, precision)),
        device_layout(w, global_matrices(w, in, precision)),
        {.array = {.site_fastest = true, .precision = precision, .memory = QCU_DEVICE_MEMORY}}};
    void *array =
        to_device(w, case_memory(256, (size_t)w->local.volume), 256 * (size_t)w->local.volume);
    const void *u = numbers_to_device(w, (const qcu_complex_f64 *)links, 36 * w->lattice.volume,
                                      precision),
               *l = numbers_to_device(w, (const qcu_complex_f64 *)in->l, 54 * w->lattice.volume,
                                      precision);
    qcu_algebra *force = new_algebra(w, QCU_F64);
    OK(w, qcu_algebra_export(w->context, start, array, &layouts.force));
    OK(w, precision == QCU_F64
              ? qcu_clover_derivative_f64(w->context, &layouts, u, l, in->sites, 0.7, array)
              : qcu_clover_derivative_f32(w->context, &layouts, u, l, in->sites, 0.7, array));
    OK(w, qcu_algebra_import(w->context, force, array, &layouts.force));
    OK(w, qcu_algebra_axpy(w->context, -1, start, force));
    return force;
}

CASE(forces, clover_derivative_on_fields_and_arrays) {
    world *w = open_world(4, 2, 4, 6);
    qcu_gauge *gauge = new_gauge(w, 0.6);
    const matrix *links = links_of(w, gauge);
    for (qcu_sites sites = QCU_ALL_SITES; sites <= QCU_ODD_SITES; ++sites) {
        insertions in = random_insertions(w, sites, sites == QCU_EVEN_SITES);
        const qcu_algebra *exact = derivative_of(w, gauge, &in, QCU_F64, 0);
        AT_MOST(force_error(w, links, exact, plain_leaf_sum, &in), 1e-7);
        for (qcu_storage storage = QCU_F64; storage <= QCU_F32; ++storage) {
            AT_MOST(algebra_distance(
                        w, derivative_of(w, gauge, &in, storage, link_form((int)sites)), exact),
                    rounding(storage));
            AT_MOST(algebra_distance(
                        w, derivative_on_arrays(w, links, &in, storage, new_momenta(w)), exact),
                    rounding(storage));
        }
    }
}

typedef struct bilinear {
    qcu_dirac_params params;
    qcu_form form;
    qcu_sites sites;
    bool gorkov;
    pair y, x;
} bilinear;

static double plain_bilinear(const world *w, const matrix *links, void *state) {
    const bilinear *b = state;
    if (b->gorkov) {
        const plain_gorkov g = plain_gorkov_of(w, links, b->params);
        return 2 * creal(pair_inner(w, b->y,
                                    plain_gorkov_apply(&g, QCU_FULL, false, QCU_ALL_SITES, b->x)));
    }
    const reference r = reference_dirac(&w->lattice, links, b->params, NULL);
    return 2 * creal(inner(&w->lattice, b->y.half[0],
                           reference_apply(&r, b->form, QCU_PLAIN, b->sites, b->x.half[0])));
}

CASE(forces, every_form_of_the_operator) {
    world *w = open_world(4, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.5);
    const qcu_dirac_params rows[] = {generic_params(),
                                     {.normalisation = QCU_MASS_NORMALISATION, .mass = 0.2}};
    for (int k = 0; k < 6; ++k) {
        const qcu_form form = (qcu_form)(k % 3);
        bilinear b = {rows[k / 3],
                      form,
                      form == QCU_FULL ? QCU_ALL_SITES : (qcu_sites)(1 + k % 2),
                      false,
                      random_pair(w, 1),
                      random_pair(w, 2)};
        qcu_algebra *force = new_algebra(w, QCU_F64);
        OK(w, qcu_dirac_force(w->context, new_dirac(w, gauge, b.params), form,
                              spinor_from(w, QCU_F64, b.sites, b.y.half[0]),
                              spinor_from(w, QCU_F64, b.sites, b.x.half[0]), 1, force));
        AT_MOST(force_error(w, links_of(w, gauge), force, plain_bilinear, &b), 1e-7);
    }
}

CASE(forces, the_gorkov_operator) {
    use_colours(2);
    world *w = open_world(4, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.5);
    bilinear b = {generic_gorkov_params(), QCU_FULL,         QCU_ALL_SITES, true,
                  random_pair(w, 1),       random_pair(w, 2)};
    qcu_algebra *force = new_algebra(w, QCU_F64);
    OK(w, qcu_dirac_force(w->context, new_dirac(w, gauge, b.params), QCU_FULL,
                          gorkov_from(w, QCU_F64, QCU_ALL_SITES, b.y),
                          gorkov_from(w, QCU_F64, QCU_ALL_SITES, b.x), 1, force));
    AT_MOST(force_error(w, links_of(w, gauge), force, plain_bilinear, &b), 1e-7);
}

static double plain_log_det(const world *w, const matrix *links, void *state) {
    const bilinear *b = state;
    const reference r = reference_dirac(&w->lattice, links, b->params, NULL);
    return (b->sites != QCU_ODD_SITES) * creal(r.log_det[0]) +
           (b->sites != QCU_EVEN_SITES) * creal(r.log_det[1]);
}

CASE(forces, log_det) {
    world *w = open_world(4, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.5);
    for (qcu_sites sites = QCU_ALL_SITES; sites <= QCU_ODD_SITES; ++sites) {
        bilinear b = {.params = sites == QCU_ODD_SITES ? clover_params() : generic_params(),
                      .sites = sites};
        qcu_algebra *force = new_algebra(w, QCU_F64);
        OK(w, qcu_log_det_force(w->context, new_dirac(w, gauge, b.params), sites, 1, force));
        AT_MOST(force_error(w, links_of(w, gauge), force, plain_log_det, &b), 1e-7);
    }
}

typedef struct flavours {
    qcu_gauge *gauge;
    qcu_dirac *dirac;
    qcu_form form;
    qcu_spinor *phi, *x;
} flavours;

static double two_flavour_action(const world *w, const matrix *links, void *state) {
    const flavours *f = state;
    qcu_complex_f64 log_det = {0, 0};
    double action = 0;
    set_links(w, f->gauge, links);
    OK(w, qcu_solve(w->context, f->dirac, f->x, f->phi,
                    &(qcu_solve_params){.form = f->form, .mode = QCU_NORMAL, .tolerance = 1e-14},
                    NULL));
    for (int column = 0; column < 2; ++column) {
        double part = 0;
        OK(w, qcu_real_dot(w->context, qcu_spinor_column(f->phi, column),
                           qcu_spinor_column(f->x, column), &part));
        action += part;
    }
    if (f->form != QCU_FULL)
        OK(w, qcu_dirac_log_det(w->context, f->dirac,
                                f->form == QCU_SCHUR_SYMMETRIC ? QCU_ALL_SITES : QCU_EVEN_SITES,
                                &log_det));
    return action - 2 * log_det.re;
}

CASE(forces, two_flavours_from_a_batch_of_solutions) {
    world *w = open_world(4, 2, 2, 4);
    for (qcu_form form = QCU_FULL; form <= QCU_SCHUR_SYMMETRIC; ++form) {
        const qcu_sites sites = form == QCU_FULL ? QCU_ALL_SITES : QCU_ODD_SITES;
        flavours f = {.gauge = new_gauge(w, 0.5),
                      .form = form,
                      .phi = new_batch(w, QCU_F64, sites, 2),
                      .x = new_batch(w, QCU_F64, sites, 2)};
        const matrix *links = links_of(w, f.gauge);
        qcu_algebra *force = new_algebra(w, QCU_F64);
        f.dirac = new_dirac(w, f.gauge, generic_params());
        OK(w, qcu_source_noise(w->context, f.phi, QCU_NOISE_GAUSSIAN, &w->random));
        two_flavour_action(w, links, &f);
        OK(w, qcu_two_flavour_force(w->context, f.dirac, form, true, f.x, 1, force));
        AT_MOST(force_error(w, links, force, two_flavour_action, &f), 1e-7);
    }
}

/* With and without even-odd preconditioning, a heavy partner and a diquark source. */
CASE(forces, quark_terms) {
    world *w = open_world(4, 2, 2, 4);
    for (int k = 0; k < (case_colours() == 2 ? 6 : 4); ++k) {
        term_on_links f = {.gauge = new_gauge(w, 0.5)};
        qcu_dirac_params light = k == 0 ? (qcu_dirac_params){.kappa = 0.13} : clover_params();
        light.chemical_potential = 0.2;
        light.diquark = k < 4 ? qcu_cmake_f64(0, 0) : qcu_cmake_f64(0.5, 0.3);
        f.term = new_quark_term(
            w, (qcu_quark_term_params){new_dirac(w, f.gauge, light),
                                       k % 2 ? new_dirac(w, f.gauge, generic_params()) : NULL,
                                       .whole_lattice = k / 2 == 1, .force_tolerance = 1e-12});
        qcu_algebra *force = new_algebra(w, QCU_F64);
        OK(w, qcu_term_refresh(w->context, f.term, &w->random));
        OK(w, qcu_term_force(w->context, f.term, 1, force));
        AT_MOST(force_error(w, links_of(w, f.gauge), force, term_energy, &f), 1e-7);
    }
}

/* More columns than one pass takes, and the determinant once. */
CASE(forces, a_long_batch_is_the_sum_of_its_columns) {
    world *w = open_world(4, 2, 2, 4);
    qcu_dirac *dirac = new_dirac(w, new_gauge(w, 0.5), generic_params());
    qcu_spinor *x = new_batch(w, QCU_F64, QCU_EVEN_SITES, 5);
    qcu_algebra *together = new_algebra(w, QCU_F64), *singly = new_algebra(w, QCU_F64);
    OK(w, qcu_source_noise(w->context, x, QCU_NOISE_GAUSSIAN, &w->random));
    OK(w, qcu_two_flavour_force(w->context, dirac, QCU_SCHUR_SYMMETRIC, true, x, 1, together));
    for (int column = 0; column < 5; ++column)
        OK(w, qcu_two_flavour_force(w->context, dirac, QCU_SCHUR_SYMMETRIC, column == 0,
                                    qcu_spinor_column(x, column), 1, singly));
    AT_MOST(algebra_distance(w, together, singly), 1e-14);
}

/* Kernels leave out the last row of links that qcu has projected itself, but not of imported ones.
 */
CASE(forces, do_not_depend_on_where_the_links_came_from) {
    world *w = open_world(4, 2, 2, 4);
    qcu_gauge *gauges[2] = {new_gauge(w, 0.5), new_gauge(w, 0)}, *smeared = new_gauge(w, 0);
    const matrix *stout[2], *swept[2];
    qcu_algebra *forces[2];
    OK(w, qcu_gauge_reunitarise(w->context, gauges[0]));
    set_links(w, gauges[1], links_of(w, gauges[0]));
    for (int i = 0; i < 2; ++i) {
        forces[i] = new_algebra(w, QCU_F64);
        for (int c1 = 0; c1 < 2; ++c1)
            OK(w, qcu_gauge_force(w->context, gauges[i], &(qcu_gauge_action){2, c1}, 1, forces[i]));
        OK(w, qcu_log_det_force(w->context, new_dirac(w, gauges[i], clover_params()), QCU_ALL_SITES,
                                1, forces[i]));
        OK(w, qcu_smear_stout(w->context, gauges[i], 0.1, 1, false, smeared));
        stout[i] = links_of(w, smeared);
        OK(w, qcu_gauge_heat_bath(w->context, gauges[i], 3, 1, 1, &(qcu_random){.seed = 5}));
        swept[i] = links_of(w, gauges[i]);
    }
    cr_assert(algebra_distance(w, forces[0], forces[1]) == 0);
    cr_assert(same_link_bits(w, stout[0], stout[1]) && same_link_bits(w, swept[0], swept[1]));
}

CASE(grid, forces_have_the_bits_of_one_rank) {
    world *worlds[2] = {open_world(4, 4, 4, 4), NULL};
    worlds[1] = open_single(worlds[0]);
    const double *forces[2];
    for (int i = 0; i < 2; ++i) {
        world *w = worlds[i];
        qcu_gauge *gauge = new_gauge(w, 0.5);
        qcu_algebra *force = new_momenta(w);
        OK(w, qcu_gauge_evolve(w->context, gauge, 0.1, force));
        OK(w, qcu_gauge_force(w->context, gauge, &(qcu_gauge_action){2, QCU_IWASAKI}, 1, force));
        OK(w, qcu_two_flavour_force(w->context, new_dirac(w, gauge, generic_params()),
                                    QCU_SCHUR_ASYMMETRIC, true,
                                    new_noise(w, QCU_F64, QCU_EVEN_SITES), 1, force));
        forces[i] = components_of(w, force);
    }
    cr_assert(distance(forces[0], forces[1], 16 * (size_t)worlds[0]->lattice.volume) == 0);
}

CASE(forces, unfit_arguments_are_named) {
    world *w = open_world(2, 2, 2, 2);
    qcu_gauge *gauge = new_gauge(w, 0.3);
    qcu_dirac *dirac = new_dirac(w, gauge, clover_params());
    qcu_algebra *force = new_algebra(w, QCU_F64);
    const qcu_spinor *x = new_noise(w, QCU_F64, QCU_ALL_SITES);
    qcu_context *c = w->context;
    FAILS(w, qcu_gauge_force(c, gauge, &(qcu_gauge_action){NAN, 0}, 1, force), QCU_ERROR_NOT_FINITE,
          "beta");
    FAILS(w, qcu_gauge_force(c, gauge, &(qcu_gauge_action){6, 0}, 1, new_algebra(w, QCU_F32)),
          QCU_ERROR_MISMATCH, "force must be f64");
    FAILS(w, qcu_dirac_force(c, dirac, QCU_HOP, x, x, 1, force), QCU_ERROR_ARGUMENT, "form");
    FAILS(w, qcu_dirac_force(c, dirac, QCU_FULL, NULL, x, 1, force), QCU_ERROR_ARGUMENT,
          "y is NULL");
    FAILS(w, qcu_two_flavour_force(c, dirac, QCU_FULL, false, x, INFINITY, force),
          QCU_ERROR_NOT_FINITE, "coefficient");
    void *clover = case_memory((size_t)w->local.volume, 72 * sizeof(number));
    OK(w, qcu_dirac_import_clover(c, dirac, clover, NULL));
    FAILS(w, qcu_log_det_force(c, dirac, QCU_ODD_SITES, 1, force), QCU_ERROR_ARGUMENT, "imported");
    FAILS(w, qcu_two_flavour_force(c, dirac, QCU_FULL, false, x, 1, force), QCU_ERROR_ARGUMENT,
          "imported");
    cr_assert(algebra_distance(w, force, new_algebra(w, QCU_F64)) == 0);
}
