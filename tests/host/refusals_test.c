/* What a host code would mean otherwise than qcu is refused, and what is right still works. */
#include "codes.h"

#include "hmc/probe.h"

static const struct {
    bool open;
    const char *words;
} boundaries[] = {{true, "an open boundary"}, {false, "a Schroedinger functional boundary"}};

/* Zero time links from the last slice, or diagonal space links on the first. */
static matrix *links_with_boundary(world *w, bool open) {
    matrix *links = links_of(w, new_gauge(w, 0.4));
    for (int n = 0; n < 4 * w->lattice.volume; ++n) {
        const int t = coordinate(&w->lattice, n / 4, 3);
        if (open && n % 4 == 3 && t == w->lattice.extent[3] - 1)
            links[n] = (matrix){0};
        if (!open && n % 4 < 3 && t == 0)
            links[n] =
                (matrix){{{cexp(0.3 * I)}, {0, cexp(-0.3 * I)}, {0, 0, case_colours() == 3}}};
    }
    return links;
}

static qcu_gauge *gauge_from(world *w, const matrix *links) {
    qcu_gauge *gauge = new_gauge(w, 0);
    set_links(w, gauge, links);
    return gauge;
}

static qcu_status apply(world *w, qcu_dirac *dirac) {
    return qcu_dirac_apply(w->context, dirac, QCU_FULL, QCU_PLAIN,
                           new_spinor(w, QCU_F64, QCU_ALL_SITES),
                           new_noise(w, QCU_F64, QCU_ALL_SITES));
}

static double operator_error(const world *w, qcu_dirac *dirac, const matrix *links,
                             qcu_dirac_params params) {
    const reference plain = reference_dirac(&w->lattice, links, params, NULL);
    const site_vector *in = random_vector(w, 1);
    return vector_distance(w, applied(w, dirac, QCU_FULL, QCU_PLAIN, QCU_F64, QCU_ALL_SITES, in),
                           reference_apply(&plain, QCU_FULL, QCU_PLAIN, QCU_ALL_SITES, in));
}

CASE(refusals, an_operator_takes_links_with_a_boundary_only_if_told_how) {
    world *w = open_world(2, 2, 2, 4);
    for (int i = 0; i < COUNT(boundaries); ++i) {
        const matrix *links = links_with_boundary(w, boundaries[i].open);
        qcu_gauge *gauge = new_gauge(w, 0);
        OK(w, qcu_gauge_copy(w->context, gauge_from(w, links), gauge));
        const qcu_dirac_params
            refused[] = {{.kappa = 0.1},
                         clover_params(),
                         {.kappa = 0.1, .csw = 1, .boundary[3].kind = QCU_BOUNDARY_OPEN}},
            taken[] = {{.kappa = 0.1, .boundary[3].kind = QCU_BOUNDARY_OPEN},
                       {.kappa = 0.1, .csw = 1, .boundary[3].kind = QCU_BOUNDARY_ANTIPERIODIC}};
        for (int k = 0; k < COUNT(refused); ++k)
            FAILS(w, apply(w, new_dirac(w, gauge, refused[k])), QCU_ERROR_UNSUPPORTED,
                  boundaries[i].words);
        for (int k = 0; k < COUNT(taken); ++k)
            AT_MOST(operator_error(w, new_dirac(w, gauge, taken[k]), links, taken[k]),
                    rounding(QCU_F64));
        qcu_dirac *supplied = new_dirac(w, gauge, taken[0]);
        OK(w, qcu_dirac_import_clover(w->context, supplied,
                                      case_memory((size_t)w->local.volume, sizeof(site_matrix)),
                                      NULL));
        FAILS(w, apply(w, supplied), QCU_ERROR_UNSUPPORTED, "only cuts the hops");
        OK(w, qcu_gauge_haar(w->context, gauge, &w->random));
        OK(w, apply(w, new_dirac(w, gauge, clover_params())));
    }
}

CASE(refusals, periodic_gauge_algorithms_take_no_links_with_a_boundary) {
    world *w = open_world(2, 2, 2, 4);
    const qcu_gauge_action action = {.beta = 5};
    const qcu_status refused = QCU_ERROR_UNSUPPORTED;
    qcu_algebra *force = new_algebra(w, QCU_F64);
    qcu_spinor *x = new_noise(w, QCU_F64, QCU_ALL_SITES);
    for (int i = 0; i < COUNT(boundaries); ++i) {
        const matrix *links = links_with_boundary(w, boundaries[i].open);
        const char *words = boundaries[i].words;
        qcu_gauge *gauge = new_gauge(w, 0);
        qcu_term *term = new_gauge_term(w, gauge, action);
        const qcu_dynamics dynamics = {.levels = {{.steps = 1, .terms = {term}}}};
        qcu_energy energy;
        qcu_plaquettes plaquettes;
        set_links(w, gauge, links);
        FAILS(w, qcu_gauge_energy(w->context, gauge, &action, &energy), refused, words);
        FAILS(w, qcu_gauge_force(w->context, gauge, &action, 1, force), refused, words);
        FAILS(w, qcu_term_energy(w->context, term, &energy), refused, words);
        FAILS(w, qcu_term_force(w->context, term, 1, force), refused, words);
        FAILS(w, qcu_integrate(w->context, gauge, force, &dynamics), refused, words);
        FAILS(w,
              qcu_trajectory(w->context, gauge, &dynamics, &w->random, &(qcu_trajectory_result){0}),
              refused, words);
        FAILS(w, qcu_gauge_heat_bath(w->context, gauge, 5, 1, 0, &w->random), refused, words);
        FAILS(w, qcu_smear_stout(w->context, gauge, 0.1, 1, false, gauge), refused, words);
        FAILS(w, qcu_laplacian(w->context, gauge, 0, x, x), refused, words);
        cr_assert(same_link_bits(w, links_of(w, gauge), links));

        OK(w, qcu_plaquette(w->context, gauge, &plaquettes));
        AT_MOST(fabs(plaquettes.temporal - reference_plaquette(&w->lattice, links, true)), 1e-14);
        OK(w, qcu_smear_gaussian(w->context, gauge, 1, 2, x));
        OK(w, qcu_smear_stout(w->context, gauge, 0.1, 1, true, gauge));
        FAILS(w, qcu_gauge_energy(w->context, gauge, &action, &energy), refused, words);
    }
}

CASE(refusals, unit_links_and_an_axial_gauge_are_no_boundary) {
    world *w = open_world(4, 4, 4, 4);
    const matrix *unit = links_of(w, new_gauge(w, 0));
    matrix *links = links_of(w, new_gauge(w, 0.4));
    OK(w, apply(w, new_dirac(w, gauge_from(w, unit), clover_params())));
    for (int n = 0; n < 4 * w->lattice.volume; ++n) {
        bool on_tree = coordinate(&w->lattice, n / 4, n % 4) < w->lattice.extent[n % 4] - 1;
        for (int mu = n % 4 + 1; mu < 4; ++mu)
            on_tree = on_tree && coordinate(&w->lattice, n / 4, mu) == 0;
        links[n] = on_tree ? unit[n] : links[n];
    }
    OK(w, apply(w, new_dirac(w, gauge_from(w, links), clover_params())));
}

/* The same links as a host's, which has put a boundary's factor along y into them. */
static qcu_host_system host_with_stored_phase(const world *w, const qcu_gauge *gauge,
                                              qcu_boundary phase) {
    qcu_layout layout = {.stored_boundary[1] = phase};
    void *array = case_memory(4 * (size_t)w->local.volume, sizeof(matrix));
    OK(w, qcu_gauge_export(w->context, gauge, array, &layout));
    return (qcu_host_system){.links = {array}, .dirac = clover_params()};
}

CASE(refusals, a_phase_in_the_links_counts_once) {
    world *w = open_world(2, 4, 2, 2);
    const qcu_gauge *gauge = new_gauge(w, 0.4);
    const matrix *links = links_of(w, gauge);
    for (qcu_boundary_kind kind = QCU_BOUNDARY_PHASE; kind <= QCU_BOUNDARY_SPREAD_PHASE; ++kind) {
        const qcu_boundary phase = {.angle = 0.38, .kind = kind};
        qcu_host_system host = host_with_stored_phase(w, gauge, phase);
        qcu_dirac_params meant = host.dirac;
        qcu_solver *solver = NULL;
        meant.boundary[1] = phase;
        AT_MOST(operator_error(w, qcu_solver_dirac(new_solver(w, &host)), links, meant),
                rounding(QCU_F64));
        host.link_layout.stored_boundary[1] = phase;
        FAILS(w, qcu_solver_create(w->context, &host, &solver), QCU_ERROR_MISMATCH,
              "does not put back");
        host.dirac = meant;
        solver = new_solver(w, &host);
        FAILS(w, qcu_solver_set_params(w->context, solver, &(qcu_dirac_params){.kappa = 0.1}),
              QCU_ERROR_MISMATCH, "set the operator's boundary[1]");
        AT_MOST(operator_error(w, qcu_solver_dirac(solver), links, meant), rounding(QCU_F64));
        host.link_layout.stored_boundary[1] = (qcu_boundary){0};
        FAILS(w, apply(w, qcu_solver_dirac(new_solver(w, &host))), QCU_ERROR_MISMATCH,
              "the links along y hold a phase");
    }
}

CASE(refusals, a_boundary_may_lie_above_the_last_slice) {
    world *w = open_world(2, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.4);
    qcu_dirac_params params = clover_params();
    params.boundary[3].origin = w->lattice.extent[3];
    AT_MOST(operator_error(w, new_dirac(w, gauge, params), links_of(w, gauge), clover_params()),
            rounding(QCU_F64));
}

/* Solve, application and force of the normal operator of a Schur complement. */
static void check_schur_calls(const host_code *c, qcu_status status, const char *words) {
    const world *w = c->w;
    const qcu_form form = QCU_SCHUR_ASYMMETRIC;
    qcu_solver *solver = new_solver(w, &c->host);
    FAILS(w,
          qcu_solver_solve(w->context, solver, c->vectors[1], c->vectors[0],
                           &(qcu_solve_params){.form = form, .mode = QCU_NORMAL}, NULL),
          status, words);
    FAILS(w, qcu_solver_apply(w->context, solver, form, QCU_NORMAL, c->vectors[1], c->vectors[0]),
          status, words);
    FAILS(w,
          qcu_solver_force(w->context, solver, form, true, c->vectors[0], 1,
                           case_memory(32 * (size_t)w->local.volume, sizeof(double)), NULL),
          status, words);
}

CASE(refusals, openqcds_boundaries_on_a_periodic_lattice) {
    host_code *c = open_code(QCU_OPENQCD, 2, 2, 2, 4);
    world *w = c->w;
    check_schur_calls(c, QCU_OK, "");
    c->host.dirac.boundary[3].kind = QCU_BOUNDARY_OPEN;
    check_schur_calls(c, QCU_ERROR_UNSUPPORTED, "go in the context's time_boundary");
    c->host.dirac.boundary[3].kind = QCU_BOUNDARY_ANTIPERIODIC;
    for (int i = 0; i < COUNT(boundaries); ++i) {
        OK(w,
           qcu_gauge_export(w->context, gauge_from(w, links_with_boundary(w, boundaries[i].open)),
                            c->block, &c->host.link_layout));
        check_schur_calls(c, QCU_ERROR_UNSUPPORTED, boundaries[i].words);
    }
}

CASE(refusals, tmlqcds_schur_sites_must_be_stated) {
    host_code *c = open_code(QCU_TMLQCD, 2, 2, 2, 4);
    c->host.schur_sites = QCU_ODD_SITES;
    check_schur_calls(c, QCU_OK, "");
    c->host.schur_sites = QCU_ALL_SITES;
    check_schur_calls(c, QCU_ERROR_MISMATCH, "tmLQCD's are odd");
}

CASE(refusals, the_convention_check_names_a_boundary_in_the_links) {
    host_code *c = open_code(QCU_ILDG, 2, 2, 2, 4);
    OK(c->w, qcu_gauge_export(c->w->context, gauge_from(c->w, links_with_boundary(c->w, true)),
                              c->block, NULL));
    FAILS(c->w,
          qcu_check_conventions(
              c->w->context, &c->host,
              &(qcu_host_operator){
                  .apply = apply_code, .user = c, .out = c->vectors[1], .in = c->vectors[0]},
              NULL),
          QCU_ERROR_UNSUPPORTED, "an open boundary");
}

/* An exponential term, unlike csw sigma F, has a trace. Here the layout's shift makes one. */
CASE(refusals, an_imported_term_with_a_trace_does_not_outlive_its_mass) {
    world *w = open_world(2, 2, 2, 2);
    qcu_gauge *gauge = new_gauge(w, 0.4);
    const qcu_dirac_params light = {
        .mass = -0.1, .csw = 1.5, .normalisation = QCU_MASS_NORMALISATION};
    qcu_dirac_params heavy = light;
    heavy.mass = 0.2;
    for (int k = 0; k < 8; ++k) {
        const qcu_form form = k % 2 ? QCU_DIAGONAL : QCU_DIAGONAL_INVERSE;
        const bool traceless = k / 2 % 2;
        qcu_layout layout = {.order = QCU_ORDER_EVEN_ODD, .precision = k / 4 ? QCU_F32 : QCU_F64};
        qcu_dirac *dirac = new_dirac(w, gauge, light);
        void *array = case_memory((size_t)w->local.volume, sizeof(site_matrix));
        const qcu_diagonal_array parts[] = {{array, form, NULL}, {array, form, NULL}};
        OK(w, qcu_dirac_export_diagonal(w->context, dirac, form, QCU_ALL_SITES, array, &layout));
        layout.clover_shift = traceless ? 0 : 1e-3;
        OK(w, qcu_dirac_import_diagonal(w->context, dirac, parts, &layout));
        OK(w, apply(w, dirac));
        OK(w, qcu_dirac_set_params(w->context, dirac, &heavy));
        if (traceless) {
            AT_MOST(operator_error(w, dirac, links_of(w, gauge), heavy),
                    rounding(layout.precision));
            continue;
        }
        FAILS(w, apply(w, dirac), QCU_ERROR_MISMATCH, "import it again");
        OK(w, k % 2 ? qcu_dirac_import_diagonal(w->context, dirac, parts, &layout)
                    : qcu_dirac_import_clover(w->context, dirac, NULL, NULL));
        OK(w, apply(w, dirac));
    }
}

CASE(refusals, the_odd_half_of_an_even_odd_array_is_read_within_it) {
    const host_code *c = open_code(QCU_OPENQCD, 2, 2, 2, 4);
    world *w = c->w;
    qcu_gauge *gauge = new_gauge(w, 0.4);
    const size_t half = 72 * sizeof(double) * (size_t)w->local.volume / 2;
    for (int tabled = 0; tabled < 2; ++tabled) {
        qcu_layout layout = c->host.spinor_layout;
        qcu_dirac *dirac = new_dirac(w, gauge, clover_params());
        char *array = case_memory(3, half);
        layout.site_table = tabled ? c->table : NULL;
        OK(w, qcu_dirac_export_diagonal(w->context, dirac, QCU_DIAGONAL, QCU_ALL_SITES, array,
                                        &layout));
        OK(w, qcu_dirac_import_diagonal(w->context, dirac,
                                        (qcu_diagonal_array[]){{array, QCU_DIAGONAL, NULL},
                                                               {array + half, QCU_DIAGONAL, NULL}},
                                        &layout));
        AT_MOST(operator_error(w, dirac, links_of(w, gauge), clover_params()), rounding(QCU_F64));
    }
}
