/* From a host's arrays to its arrays. */
#include "codes.h"

#include "hmc/probe.h"

#include <string.h>

/* vectors[1] holds a solution; its image under the host's own operator replaces the source. */
static double hosts_residual(host_code *c, const site_vector *source) {
    apply_code(c, c->vectors[0], c->vectors[1]);
    return vector_distance(c->w, code_vector(c, c->vectors[0]), source);
}

CASE(hosts, each_codes_own_operator_agrees_and_its_arrays_come_back_bit_for_bit) {
    for (qcu_host_code id = 0; id < QCU_HOST_CODE_COUNT; ++id) {
        host_code *c = open_code(id, 2, 4, 6, 4);
        const world *w = c->w;
        qcu_solver *solver = new_solver(w, &c->host);
        apply_code(c, c->vectors[1], c->vectors[0]);
        const site_vector *expected = code_vector(c, c->vectors[1]),
                          *source = code_vector(c, c->vectors[0]);
        OK(w, qcu_solver_solve(w->context, solver, c->vectors[1], c->vectors[0], NULL, NULL));
        AT_MOST(hosts_residual(c, source), c->single ? 1e-6 : 1e-10);
        OK(w,
           qcu_solver_apply(w->context, solver, QCU_FULL, QCU_PLAIN, c->vectors[1], c->vectors[0]));
        AT_MOST(vector_distance(w, code_vector(c, c->vectors[1]), expected),
                c->single ? 2e-6 : 2e-10);
        const site_vector *image = code_vector(c, c->vectors[1]);
        apply_code(c, c->vectors[1], c->vectors[0]);
        AT_MOST(vector_distance(w, image, code_vector(c, c->vectors[1])),
                rounding(c->single ? QCU_F32 : QCU_F64));

        char *copy = case_memory(c->bytes, 1);
        void *const links[2] = {
            copy + ((const char *)c->host.links[0] - c->block),
            id == QCU_SU2HMC ? copy + ((const char *)c->host.links[1] - c->block) : NULL};
        OK(w, links[1] ? qcu_gauge_export_su2(w->context, qcu_solver_gauge(solver), links[0],
                                              links[1], &c->host.link_layout)
                       : qcu_gauge_export(w->context, qcu_solver_gauge(solver), links[0],
                                          &c->host.link_layout));
        for (int i = 0; i < 2; ++i) {
            qcu_spinor *spinor = new_spinor(w, QCU_F64, QCU_ALL_SITES);
            OK(w, qcu_spinor_import(w->context, spinor, c->vectors[i], &c->host.spinor_layout));
            OK(w, qcu_spinor_export(w->context, spinor, copy + ((char *)c->vectors[i] - c->block),
                                    &c->host.spinor_layout));
        }
        cr_assert(memcmp(copy, c->block, c->bytes) == 0, "code %d", id);
    }
}

/* The second source is solved in place. */
CASE(hosts, a_batch_of_arrays_is_solved_together_and_each_keeps_its_best) {
    world *w = open_world(2, 2, 4, 4);
    const qcu_layout global = {.site_table = w->global_site,
                               .row_stride = 3 * sizeof(number),
                               .direction_stride = sizeof(matrix)};
    const matrix *links = links_of(w, new_gauge(w, 0.4));
    const qcu_host_system host = {{links}, global, global, clover_params(), .factor = 1};
    const reference plain = reference_dirac(&w->lattice, links, host.dirac, NULL);
    const size_t bytes = sizeof(site_vector) * (size_t)w->lattice.volume;
    qcu_solver *solver = new_solver(w, &host);
    for (int limit = 0; limit < 4; limit += 3) {
        void *const x[] = {case_memory(bytes, 1), random_vector(w, 2), case_memory(bytes, 1)};
        const void *const b[] = {random_vector(w, 1), x[1], random_vector(w, 3)};
        qcu_solve_result results[3];
        cr_assert_eq(qcu_solver_solve_batch(w->context, solver, 3, x, b,
                                            &(qcu_solve_params){.max_iterations = limit}, results),
                     limit ? QCU_ERROR_MAX_ITERATIONS : QCU_OK);
        for (int i = 0; i < 3; ++i) {
            const site_vector *solution =
                values_of(w, spinor_from(w, QCU_F64, QCU_ALL_SITES, x[i]));
            const double residual = vector_distance(
                w, reference_apply(&plain, QCU_FULL, QCU_PLAIN, QCU_ALL_SITES, solution),
                random_vector(w, 1U + (unsigned)i));
            AT_MOST(residual, limit ? 0.5 : 1e-10);
            AT_MOST(fabs(residual - results[i].residual), 1e-14);
        }
        FAILS(w, qcu_solver_solve_batch(w->context, solver, 0, x, b, NULL, NULL),
              QCU_ERROR_ARGUMENT, "count is 0");
        FAILS(w,
              qcu_solver_solve_batch(w->context, solver, 2, (void *[]){x[0], NULL}, b, NULL, NULL),
              QCU_ERROR_ARGUMENT, "x or b is NULL");
    }
}

CASE(hosts, one_call_solves_and_says_why_it_fails) {
    host_code *c = open_code(QCU_OPENQCD, 2, 2, 2, 4);
    const site_vector *source = code_vector(c, c->vectors[0]);
    qcu_context_params where = case_settings();
    qcu_solve_result result;
    char message[QCU_MESSAGE_SIZE];
    memcpy(where.lattice, c->w->lattice.extent, sizeof where.lattice);
    cr_assert_eq(
        qcu_solve_once(&where, &c->host, c->vectors[1], c->vectors[0], NULL, &result, message),
        QCU_OK, "%s", message);
    AT_MOST(fabs(hosts_residual(c, source) - result.residual), 1e-14);
    AT_MOST(result.residual, 1e-10);

    cr_assert_eq(qcu_solve_once(&where, &c->host, c->vectors[1], c->vectors[0],
                                &(qcu_solve_params){.max_iterations = 2}, &result, message),
                 QCU_ERROR_MAX_ITERATIONS);
    cr_assert(strstr(message, "qcu_solve_once: max_iterations"), "%s", message);
    AT_MOST(fabs(hosts_residual(c, source) - result.residual), 1e-9);
    cr_assert(qcu_solve_once(&where, &c->host, NULL, c->vectors[0], NULL, &result, message) &&
              strstr(message, "x or b is NULL") && isnan(result.residual));
    cr_assert(qcu_solve_once(&where, NULL, NULL, NULL, NULL, NULL, message) &&
              strstr(message, "host is NULL"));
    cr_assert(qcu_solve_once(NULL, &c->host, NULL, NULL, NULL, NULL, message) &&
              strstr(message, "params is NULL"));
}

CASE(hosts, a_sign_left_in_the_links_never_cancels_the_default_boundary) {
    host_code *c = open_code(QCU_HIREP, 2, 2, 2, 4);
    const world *w = c->w;
    const site_vector *source = code_vector(c, c->vectors[0]);
    c->host.link_layout.stored_boundary[3] = c->host.dirac.boundary[3] = (qcu_boundary){0};
    qcu_solver *solver = new_solver(w, &c->host);
    FAILS(w, qcu_solver_solve(w->context, solver, c->vectors[1], c->vectors[0], NULL, NULL),
          QCU_ERROR_MISMATCH, "antiperiodic sign");
    qcu_gauge *copy = new_gauge(c->w, 0);
    qcu_dirac *dirac = new_dirac(w, copy, clover_params());
    OK(w, qcu_gauge_copy(w->context, qcu_solver_gauge(solver), copy));
    FAILS(w, qcu_dirac_prepare(w->context, dirac, QCU_F64, NULL), QCU_ERROR_MISMATCH,
          "antiperiodic sign");
    OK(w, qcu_gauge_haar(w->context, copy, &c->w->random));
    OK(w, qcu_dirac_prepare(w->context, dirac, QCU_F64, NULL));
    c->host.dirac.boundary[3].kind = QCU_BOUNDARY_PERIODIC;
    OK(w, qcu_solver_set_params(w->context, solver, &c->host.dirac));
    OK(w, qcu_solver_solve(w->context, solver, c->vectors[1], c->vectors[0], NULL, NULL));
    AT_MOST(hosts_residual(c, source), 1e-10);
}

/* The arrays are this rank's part of the reference's global ones. */
CASE(hosts, schur_forms_guesses_and_forces_carry_the_hosts_factor) {
    world *w = open_world(2, 2, 4, 4);
    const qcu_layout global = {.site_table = w->global_site,
                               .row_stride = 3 * sizeof(number),
                               .direction_stride = sizeof(matrix)};
    const matrix *links = links_of(w, new_gauge(w, 0.4));
    const qcu_host_system host = {
        {links_of(w, new_gauge(w, 0))}, global, global, clover_params(), -2.5,
        .schur_sites = QCU_ODD_SITES};
    const reference plain = reference_dirac(&w->lattice, links, host.dirac, NULL);
    const size_t bytes = sizeof(site_vector) * (size_t)w->lattice.volume;
    qcu_solver *solver = new_solver(w, &host);
    OK(w, qcu_solver_load_links(w->context, solver, (const void *[4]){links}));
    OK(w, qcu_solver_load_links(w->context, solver, NULL));
    for (qcu_form form = QCU_FULL; form <= QCU_SCHUR_SYMMETRIC; ++form) {
        const qcu_sites sites = form == QCU_FULL ? QCU_ALL_SITES : QCU_ODD_SITES;
        const double factor = form == QCU_SCHUR_SYMMETRIC ? 1 : 6.25;
        const site_vector *b = values_of(w, new_noise(w, QCU_F64, sites));
        site_vector *x = case_memory(bytes, 1);
        qcu_solve_params params = {
            .tolerance = 1e-9, .absolute = true, .form = form, .mode = QCU_NORMAL};
        qcu_solve_result result;
        OK(w, qcu_solver_solve(w->context, solver, x, b, &params, &result));
        params.use_guess = true;
        OK(w, qcu_solver_solve(w->context, solver, x, b, &params, &result));
        merge_over_ranks(x, bytes);
        const site_vector *rest =
            vector_sum(w, b, -factor, reference_apply(&plain, form, QCU_NORMAL, sites, x));
        AT_MOST(fabs(sqrt(creal(inner(&w->lattice, rest, rest))) - result.absolute_residual),
                1e-12);
        cr_assert(result.iterations == 0 && result.absolute_residual <= 1e-9);

        qcu_algebra *expected = new_algebra(w, QCU_F64), *found = new_algebra(w, QCU_F64);
        void *array = case_memory(32 * (size_t)w->local.volume, sizeof(double));
        OK(w, qcu_two_flavour_force(w->context, qcu_solver_dirac(solver), form, false,
                                    spinor_from(w, QCU_F64, sites, x), 0.3 * factor, expected));
        OK(w, qcu_solver_force(w->context, solver, form, false, x, 0.3, array, NULL));
        OK(w, qcu_algebra_import(w->context, found, array, NULL));
        AT_MOST(algebra_distance(w, found, expected), 1e-14);
    }
    FAILS(w, qcu_solver_apply(w->context, solver, QCU_HOP, QCU_PLAIN, NULL, NULL),
          QCU_ERROR_ARGUMENT, "qcu_solver_apply: form");
}

CASE(hosts, device_arrays_and_gorkov_fields_are_solved_in_place) {
    use_colours(2);
    world *w = open_world(2, 2, 2, 4);
    const size_t bytes = 16 * sizeof(number) * (size_t)w->local.volume;
    const qcu_layout device = {.memory = QCU_DEVICE_MEMORY};
    qcu_gauge *gauge = new_gauge(w, 0.4);
    qcu_spinor *b = new_gorkov(w, QCU_F64, QCU_ALL_SITES, 1),
               *x = new_gorkov(w, QCU_F64, QCU_ALL_SITES, 1);
    void *links = to_device(w, case_memory(bytes, 1), bytes),
         *vector = to_device(w, case_memory(bytes, 1), bytes);
    const qcu_host_system host = {
        {links}, device, device, generic_gorkov_params(), .kind = QCU_GORKOV};
    OK(w, qcu_source_noise(w->context, b, QCU_NOISE_GAUSSIAN, &w->random));
    OK(w, qcu_gauge_export(w->context, gauge, links, &device));
    OK(w, qcu_spinor_export(w->context, b, vector, &device));
    OK(w, qcu_solver_solve(w->context, new_solver(w, &host), vector, vector, NULL, NULL));
    OK(w, qcu_spinor_import(w->context, x, vector, &device));
    const plain_gorkov plain = plain_gorkov_of(w, links_of(w, gauge), host.dirac);
    AT_MOST(pair_distance(w,
                          plain_gorkov_apply(&plain, QCU_FULL, false, QCU_ALL_SITES, pair_of(w, x)),
                          pair_of(w, b)),
            1e-10);
}

/* MILC's links are f32, so no short form reproduces them, and each load tries them all. */
CASE(hosts, loading_links_and_solving_again_allocates_nothing) {
    for (qcu_host_code id = 0; id < QCU_HOST_CODE_COUNT; ++id) {
        host_code *c = open_code(id, 2, 2, 2, 4);
        const world *w = c->w;
        qcu_solver *solver = new_solver(w, &c->host);
        int64_t allocations[4];
        for (int i = 0; i < 4; ++i) {
            OK(w, qcu_solver_load_links(w->context, solver, NULL));
            OK(w, qcu_solver_solve(w->context, solver, c->vectors[1], c->vectors[0], NULL, NULL));
            allocations[i] = qcu_context_usage(w->context).allocations;
        }
        cr_assert_eq(allocations[3], allocations[2], "code %d: %d", (int)id,
                     (int)(allocations[3] - allocations[2]));
    }
}

/* Neither code's own operator is qcu's Schur complement at its parameters. */
CASE(hosts, twisted_schur_complements_are_the_hosts_own) {
    for (qcu_host_code id = QCU_OPENQCD; id <= QCU_TMLQCD; ++id) {
        host_code *c = open_code(id, 2, 2, 2, 4);
        const world *w = c->w;
        c->host.schur_sites = id == QCU_TMLQCD ? QCU_ODD_SITES : QCU_EVEN_SITES;
        qcu_solver *solver = new_solver(w, &c->host);
        for (int step = 0; step < 2; ++step) {
            qcu_host_system stated = c->host;
            stated.spinor_layout.dialect = QCU_NO_DIALECT;
            stated.dirac.twist_even = id == QCU_OPENQCD ? stated.dirac.twist : 0;
            stated.dirac.twist *= id == QCU_OPENQCD ? 0 : -1;
            stated.dirac.twist_odd *= id == QCU_OPENQCD ? 1 : -1;
            const site_vector *images[2];
            for (int i = 0; i < 2; ++i) {
                OK(w, qcu_solver_apply(w->context, i ? new_solver(w, &stated) : solver,
                                       QCU_SCHUR_ASYMMETRIC, QCU_NORMAL, c->vectors[1],
                                       c->vectors[0]));
                images[i] = code_vector(c, c->vectors[1]);
            }
            cr_assert(c->host.dirac.twist != 0 && same_vector_bits(w, images[0], images[1]));
            c->host.dirac.twist_odd = 0.3;
            OK(w, qcu_solver_set_params(w->context, solver, &c->host.dirac));
        }
    }
}

CASE(hosts, shifted_solutions_come_in_a_layout_of_their_own) {
    host_code *c = open_code(QCU_HIREP, 2, 2, 2, 4);
    const world *w = c->w;
    const double shifts[] = {0.5, 0.01, 3};
    const qcu_layout plain = {.site_table = w->global_site};
    c->host.factor = 3;
    c->host.solution_layout = &plain;
    qcu_solver *solver = new_solver(w, &c->host);
    const reference r =
        reference_dirac(&w->lattice, links_of(w, qcu_solver_gauge(solver)),
                        qcu_translate_params(&c->host.spinor_layout, c->host.dirac), NULL);
    qcu_spinor *b = new_spinor(w, QCU_F64, QCU_ALL_SITES);
    void *x[COUNT(shifts)];
    for (int i = 0; i < COUNT(shifts); ++i)
        x[i] = case_memory((size_t)w->lattice.volume, sizeof(site_vector));
    OK(w, qcu_spinor_import(w->context, b, c->vectors[0], &c->host.spinor_layout));
    OK(w, qcu_solver_solve_shifts(w->context, solver, COUNT(shifts), shifts, x, c->vectors[0], NULL,
                                  NULL));
    for (int i = 0; i < COUNT(shifts); ++i) {
        merge_over_ranks(x[i], (size_t)w->lattice.volume * sizeof(site_vector));
        site_vector *image = reference_apply(&r, QCU_FULL, QCU_NORMAL, QCU_ALL_SITES, x[i]);
        for (int n = 0; n < 12 * w->lattice.volume; ++n)
            ((number *)image)[n] = 9 * ((number *)image)[n] + shifts[i] * ((number *)x[i])[n];
        AT_MOST(vector_distance(w, image, values_of(w, b)), 1e-10);
    }
    FAILS(w, qcu_solver_solve_shifts(w->context, solver, 3, NULL, x, c->vectors[0], NULL, NULL),
          QCU_ERROR_ARGUMENT, "shifts is NULL");
}

/* As MILC keeps them: A on the even sites and its inverse on the odd ones, in two arrays. The
 * diagonal comes without the twist of the even sites. */
CASE(hosts, a_diagonal_comes_in_two_arrays) {
    world *w = open_world(2, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.5);
    qcu_dirac_params params = clover_params();
    params.twist_even = 0.2;
    const qcu_layout layout = qcu_layout_preset(QCU_MILC);
    const size_t blocks = 2 * (size_t)w->local.volume;
    double *whole = case_memory(blocks, 36 * sizeof(double)),
           *diagonals = case_memory(blocks, 6 * sizeof(double)),
           *triangles = case_memory(blocks, 30 * sizeof(double));
    const qcu_diagonal_array parts[] = {{diagonals, QCU_DIAGONAL, triangles},
                                        {diagonals, QCU_DIAGONAL_INVERSE, triangles}};
    qcu_dirac *dirac = new_dirac(w, gauge, params);
    const reference plain = reference_dirac(&w->lattice, links_of(w, gauge), params, NULL);
    for (int parity = 0; parity < 2; ++parity)
        OK(w, qcu_dirac_export_diagonal(w->context, dirac, parts[parity].form,
                                        (qcu_sites)(QCU_EVEN_SITES + parity), whole, &layout));
    for (size_t n = 0; n < 36 * blocks; ++n)
        *(n % 36 < 6 ? &diagonals[n / 36 * 6 + n % 36] : &triangles[n / 36 * 30 + n % 36 - 6]) =
            whole[n];
    params.csw = 0;
    dirac = new_dirac(w, gauge, params);
    OK(w, qcu_dirac_import_diagonal(w->context, dirac, parts, &layout));
    const site_vector *in = random_vector(w, 1);
    AT_MOST(vector_distance(w, applied(w, dirac, QCU_FULL, QCU_PLAIN, QCU_F64, QCU_ALL_SITES, in),
                            reference_apply(&plain, QCU_FULL, QCU_PLAIN, QCU_ALL_SITES, in)),
            rounding(QCU_F64));
    FAILS(w, qcu_dirac_import_diagonal(w->context, dirac, parts, NULL), QCU_ERROR_ARGUMENT,
          "need a packed clover_format");
}
