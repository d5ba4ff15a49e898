/* Every allocation of every module fails in turn, on the last rank. */
#include "support/ledger.h"
#include "support/text.h"

#include <qcu/io.h>
#include <qcu/measure.h>
#include <string.h>

/* All that a job makes; `answer` is what it found. */
typedef struct kit {
    qcu_context *c;
    qcu_gauge *gauge;
    qcu_dirac *dirac;
    qcu_spinor *x, *b;
    qcu_algebra *force;
    qcu_planes *planes;
    qcu_term *terms[2];
    qcu_tensor *tensors[3];
    qcu_solver *solver;
    qcu_propagator quarks[2];
    qcu_field *field;
    qcu_random random;
    const char *path;
    double *arrays[3], answer;
} kit;

/* Each gives the first status that is not QCU_OK. */
#define THEN(call)                                                                                 \
    if (status == QCU_OK)                                                                          \
    status = (call)

static qcu_status start(kit *k, int columns) {
    qcu_status status = qcu_gauge_create(k->c, &k->gauge);
    THEN(qcu_gauge_gaussian(k->c, k->gauge, 0.3, &k->random));
    THEN(qcu_dirac_create(k->c, k->gauge, &(qcu_dirac_params){.kappa = 0.03, .csw = 1}, &k->dirac));
    THEN(qcu_spinor_create(k->c, &(qcu_spinor_params){.columns = columns}, &k->x));
    THEN(qcu_spinor_create(k->c, &(qcu_spinor_params){.columns = columns}, &k->b));
    THEN(qcu_source_noise(k->c, k->b, QCU_NOISE_Z2, &k->random));
    return status;
}

static qcu_status solves(kit *k) {
    qcu_status status = start(k, 2);
    THEN(qcu_solve(k->c, k->dirac, k->x, k->b, &(qcu_solve_params){.mode = QCU_NORMAL}, NULL));
    THEN(qcu_solve(k->c, k->dirac, k->b, k->x, &(qcu_solve_params){.method = QCU_GCR, .restart = 2},
                   NULL));
    THEN(qcu_solve_shifts(k->c, k->dirac, (double[]){0.1, 1}, k->x, qcu_spinor_column(k->b, 1),
                          &(qcu_solve_params){.mode = QCU_NORMAL}, NULL));
    THEN(qcu_norm2(k->c, k->x, &k->answer));
    return status;
}

static qcu_status multigrid(kit *k) {
    qcu_status status = start(k, 1);
    THEN(qcu_multigrid_setup(
        k->c, k->dirac,
        &(qcu_multigrid_params){
            .vectors = {2}, .smoothing = {1}, .setup_smoothing = 1, .setup_rounds = 1}));
    THEN(qcu_solve(k->c, k->dirac, k->x, k->b, &(qcu_solve_params){.method = QCU_MULTIGRID}, NULL));
    THEN(qcu_norm2(k->c, k->x, &k->answer));
    return status;
}

static qcu_status dynamics(kit *k) {
    qcu_trajectory_result result = {0};
    qcu_status status = start(k, 1);
    THEN(qcu_gauge_term_create(k->c, k->gauge, &(qcu_gauge_action){5, QCU_IWASAKI}, &k->terms[0]));
    THEN(qcu_quark_term_create(k->c, &(qcu_quark_term_params){.quark = k->dirac}, &k->terms[1]));
    THEN(qcu_trajectory(k->c, k->gauge,
                        &(qcu_dynamics){0.01, {{QCU_LEAPFROG, 1, {k->terms[0], k->terms[1]}}}},
                        &k->random, &result));
    THEN(qcu_planes_create(k->c, QCU_F64, QCU_ALL_SITES, &k->planes));
    THEN(qcu_algebra_create(k->c, QCU_F64, &k->force));
    THEN(qcu_algebra_export(k->c, k->force, k->arrays[0],
                            &(qcu_algebra_layout){.array.link_format = QCU_LINKS_PAIRED}));
    k->answer = result.action;
    return status;
}

static qcu_status single_flavour(kit *k) {
    qcu_stout_links *links = NULL;
    qcu_term *term = NULL;
    qcu_trajectory_result result = {0};
    qcu_status status = qcu_gauge_create(k->c, &k->gauge);
    THEN(qcu_gauge_gaussian(k->c, k->gauge, 0.3, &k->random));
    THEN(qcu_stout_links_create(k->c, k->gauge, 0.1, 2, &links));
    THEN(qcu_dirac_create(k->c, qcu_stout_links_gauge(links),
                          &(qcu_dirac_params){.kappa = 0.03, .csw = 1}, &k->dirac));
    THEN(qcu_rational_term_create(
        k->c, &(qcu_rational_term_params){k->dirac, .error = 1e-2, .force_error = 1e-2},
        &k->terms[0]));
    THEN(qcu_rational_term_split(k->c, k->terms[0], 0.5, &k->terms[1]));
    THEN(qcu_stout_term_create(k->c, links, k->terms, 2, &term));
    THEN(qcu_trajectory(k->c, k->gauge, &(qcu_dynamics){0.01, {{QCU_LEAPFROG, 1, {term}}}},
                        &k->random, &result));
    qcu_term_destroy(term);
    qcu_stout_links_destroy(links);
    k->answer = result.action;
    return status;
}

static qcu_status doublet(kit *k) {
    qcu_reversal reversal = {0};
    qcu_estimate factor = {0};
    qcu_dirac_params params = {.kappa = 0.01, .csw = 1};
    qcu_status status = qcu_gauge_create(k->c, &k->gauge);
    THEN(qcu_gauge_gaussian(k->c, k->gauge, 0.3, &k->random));
    THEN(qcu_dirac_create(k->c, k->gauge, &params, &k->dirac));
    THEN(qcu_rational_term_create(k->c,
                                  &(qcu_rational_term_params){k->dirac, .error = 1e-2,
                                                              .force_error = 1e-2, .doublet = true,
                                                              .mubar = 1, .epsbar = 2},
                                  &k->terms[0]));
    qcu_term_monitor(k->terms[0], true);
    THEN(qcu_check_reversibility(k->c, k->gauge,
                                 &(qcu_dynamics){0.01, {{QCU_LEAPFROG, 1, {k->terms[0]}}}},
                                 k->random, &reversal));
    params.twist = 0.5;
    THEN(qcu_dirac_set_params(k->c, k->dirac, &params));
    THEN(qcu_twist_reweighting(k->c, k->dirac, &(qcu_reweighting_params){.noise = 2}, &k->random,
                               &factor));
    k->answer = factor.mean + qcu_term_usage(k->terms[0]).force;
    return status;
}

static qcu_status tensors(kit *k) {
    const int n = case_colours();
    qcu_complex_f64 sum = {0, 0};
    qcu_status status = start(k, 1);
    THEN(qcu_tensor_create(k->c, &(qcu_tensor_params){.shape = {4, n}}, &k->tensors[0]));
    THEN(qcu_tensor_view(k->c, k->tensors[0], 0, &(qcu_tensor_params){.shape = {n, n}},
                         &k->tensors[1]));
    THEN(qcu_smear_stout(k->c, k->gauge, 0.1, 1, false, k->gauge));
    THEN(qcu_smear_gaussian(k->c, k->gauge, 1, 2, k->b));
    THEN(qcu_tensor_from_spinor(k->c, k->tensors[0], k->b));
    THEN(qcu_tensor_laplacian(k->c, k->gauge, 3, k->tensors[0], k->tensors[0]));
    THEN(qcu_tensor_roll(k->c, k->tensors[0], k->tensors[0], (int[]){1, 0, 0, 1}));
    THEN(qcu_tensor_qr(k->c, k->tensors[0], NULL, k->tensors[0]));
    const qcu_tensor *const operands[] = {k->tensors[0], k->tensors[1], k->tensors[1],
                                          k->tensors[0]};
    THEN(qcu_einsum(k->c, "sa,ab,bc->sc", 3, operands, k->tensors[0]));
    THEN(qcu_einsum_sum(k->c, "sa,ab,bc,td*->", 4, operands, 1, &sum));
    k->answer = sum.re;
    return status;
}

static qcu_status files(kit *k) {
    qcu_status status = qcu_gauge_create(k->c, &k->gauge);
    THEN(qcu_gauge_gaussian(k->c, k->gauge, 0.3, &k->random));
    for (qcu_format format = QCU_FORMAT_NERSC; format <= QCU_FORMAT_ILDG; ++format) {
        THEN(qcu_check_write(k->c, k->path, &(qcu_write_params){.overwrite = true}));
        THEN(qcu_gauge_write(k->c, k->gauge, k->path,
                             &(qcu_write_params){format, .overwrite = true}));
        THEN(qcu_gauge_read(k->c, k->gauge, k->path, NULL, NULL));
    }
    THEN(qcu_link_trace(k->c, k->gauge, &k->answer));
    return status;
}

static qcu_status links(kit *k) {
    qcu_topology found = {0};
    double loops[2] = {0};
    qcu_status status = start(k, 1);
    THEN(qcu_smear_links(k->c, k->gauge, &(qcu_link_smearing){QCU_HYP, 1, .alpha = {0.1, 0.1, 0.1}},
                         k->gauge));
    THEN(qcu_flow_step(k->c, k->gauge, &(qcu_gradient_flow){0}, 1));
    THEN(qcu_flow_step(k->c, k->gauge, &(qcu_gradient_flow){.c1 = QCU_SYMANZIK}, 1));
    THEN(qcu_transformation_create(k->c, &k->field));
    THEN(qcu_gauge_fix(k->c, k->gauge, &(qcu_fixing_params){.tolerance = 0.05}, k->field, NULL));
    THEN(qcu_transform_gauge(k->c, k->field, QCU_ADJOINT, k->gauge));
    THEN(qcu_polyakov_correlator(k->c, k->gauge, 1, loops));
    THEN(qcu_wilson_loops(k->c, k->gauge, 1, 1, loops));
    THEN(qcu_measure_topology(k->c, k->gauge, QCU_IMPROVED_LEAVES, &found, NULL));
    k->answer = found.improved.energy + loops[0] + loops[1];
    return status;
}

static qcu_status hadrons(kit *k) {
    const qcu_propagator *s = k->quarks, *const three[] = {s, s, s};
    const qcu_baryon nucleon = qcu_nucleon();
    const qcu_meson scalar = qcu_meson_of("1", "1");
    qcu_complex_f64 *found = (qcu_complex_f64 *)k->arrays[0];
    qcu_status status = start(k, 1);
    for (int i = 0; i < 2; ++i)
        THEN(qcu_propagator_create(k->c, QCU_FOUR_SPIN, &k->quarks[i]));
    THEN(qcu_propagator_source(k->c, k->quarks, &(qcu_source_params){.shape = QCU_WALL_SOURCE}));
    THEN(qcu_pcac_mass(k->c, s, s, k->arrays[1]));
    THEN(qcu_contract_baryon(k->c, three, &nucleon, NULL, found));
    THEN(qcu_baryon_sequential_source(k->c, k->quarks + 1, three, &nucleon, 7, &(qcu_sink){0}));
    THEN(qcu_contract_current(k->c, k->dirac, s, s + 1, 0, qcu_gamma_of("x"), NULL, found + 8));
    THEN(qcu_quark_loops(k->c, k->dirac, &(qcu_quark_loop_params){.vectors = 2}, &k->random, 1,
                         &scalar, NULL, found + 16, found + 24));
    k->answer = found[0].re + found[8].re + found[16].re;
    return status;
}

static qcu_status eigenpairs(kit *k) {
    qcu_status status = start(k, 1);
    THEN(qcu_dirac_eigenpairs(k->c, k->dirac, k->x, &(qcu_eigen_params){.tolerance = 0.1},
                              &k->answer, NULL, NULL));
    k->answer *= k->answer;
    THEN(qcu_eigenpairs_write(k->c, k->x, 1, &k->answer, k->path,
                              &(qcu_write_params){.overwrite = true}));
    THEN(qcu_eigenpairs_read(k->c, k->b, 1, &k->answer, k->path, NULL));
    THEN(qcu_deflate(k->c, &(qcu_deflation){k->x, .values = &k->answer}, k->b, k->b));
    return status;
}

static qcu_status hosts_operator(void *user, void *out, const void *in) {
    const kit *k = user;
    return qcu_solver_apply(k->c, k->solver, QCU_FULL, QCU_PLAIN, out, in);
}

static qcu_status hosts(kit *k) {
    const qcu_host_system host = {{k->arrays[0]},
                                  .link_layout.link_format = QCU_LINKS_PAIRED,
                                  .dirac = {.kappa = 0.03, .csw = 1}};
    qcu_status status = start(k, 1);
    THEN(qcu_gauge_export(k->c, k->gauge, k->arrays[0], &host.link_layout));
    THEN(qcu_solver_create(k->c, &host, &k->solver));
    THEN(qcu_check_conventions(
        k->c, &host,
        &(qcu_host_operator){
            .apply = hosts_operator, .user = k, .out = k->arrays[2], .in = k->arrays[1]},
        NULL));
    THEN(qcu_solver_solve(k->c, k->solver, k->arrays[2], k->arrays[1], NULL, NULL));
    THEN(qcu_dirac_export_diagonal(k->c, k->dirac, QCU_DIAGONAL_INVERSE, QCU_ODD_SITES,
                                   k->arrays[0], NULL));
    THEN(
        qcu_dirac_import_diagonal(k->c, k->dirac,
                                  (qcu_diagonal_array[]){{k->arrays[0], QCU_DIAGONAL_INVERSE, NULL},
                                                         {k->arrays[0], QCU_DIAGONAL, NULL}},
                                  NULL));
    THEN(qcu_solver_force(k->c, k->solver, QCU_FULL, false, k->arrays[2], 1, k->arrays[0], NULL));
    k->answer = k->arrays[0][5];
    return status;
}

static qcu_status run_job(qcu_status (*job)(kit *), kit k, double *answer) {
    const qcu_status status = job(&k);
    qcu_solver_destroy(k.solver);
    for (int i = 0; i < 2; ++i) {
        qcu_tensor_destroy(k.tensors[i]);
        qcu_term_destroy(k.terms[i]);
        qcu_propagator_destroy(&k.quarks[i]);
    }
    qcu_field_destroy(k.field);
    qcu_planes_destroy(k.planes);
    qcu_algebra_destroy(k.force);
    qcu_spinor_destroy(k.x);
    qcu_spinor_destroy(k.b);
    qcu_dirac_destroy(k.dirac);
    qcu_gauge_destroy(k.gauge);
    *answer = k.answer;
    return status;
}

/* One request fails, which may be survived; or all from it on. True if the job got that far. */
static bool starve(qcu_status (*job)(kit *), kit k, ledger *l, int request, int failures,
                   double expected) {
    const qcu_context_params params = ledger_params(l, 2, 2, 2, 2);
    world w = {0};
    double answer = 0;
    l->first_failure = l->requests + request;
    l->failures = case_rank() == case_ranks() - 1 ? failures : 0;
    qcu_status status = qcu_context_create(&w.context, &params);
    k.c = w.context;
    const bool created = status == QCU_OK;
    THEN(run_job(job, k, &answer));
    char reached = (char)(l->failures && l->requests > l->first_failure);
    merge_over_ranks(&reached, 1);
    l->failures = 0;
    cr_assert(status == QCU_OK || (status == QCU_ERROR_MEMORY && reached), "request %d: %s",
              request, qcu_message(w.context));
    if (created && status != QCU_OK)
        OK(&w, run_job(job, k, &answer));
    cr_assert(!created || fabs(answer / expected - 1) < 1e-8, "request %d: %.17g, not %.17g",
              request, answer, expected);
    qcu_context_destroy(w.context);
    cr_assert(l->blocks == 0 && l->bytes == 0, "request %d leaks", request);
    return reached;
}

static void starve_in_turn(qcu_status (*job)(kit *)) {
    const world *w = open_world(2, 2, 2, 2);
    ledger *l = new_ledger();
    kit k = {w->context, .random.seed = 1, .path = formatted("%s/field", new_folder())};
    double expected = 0;
    for (int i = 0; i < 3; ++i)
        k.arrays[i] = case_memory(72 * (size_t)w->local.volume, sizeof(double));
    OK(w, run_job(job, k, &expected));
    int request = 0;
    while (starve(job, k, l, request, request % 2 ? 1 : INT32_MAX, expected) &&
           starve(job, k, l, request, request % 2 ? INT32_MAX : 1, expected))
        ++request;
    cr_assert(request > 10 && expected != 0);
}

CASE(starvation, solves) { starve_in_turn(solves); }
CASE(starvation, multigrid) { starve_in_turn(multigrid); }
CASE(starvation, dynamics) { starve_in_turn(dynamics); }
CASE(starvation, single_flavour) { starve_in_turn(single_flavour); }
CASE(starvation, doublet) { starve_in_turn(doublet); }
CASE(starvation, tensors) { starve_in_turn(tensors); }
CASE(starvation, files) { starve_in_turn(files); }
CASE(starvation, hosts) { starve_in_turn(hosts); }
CASE(starvation, links) { starve_in_turn(links); }
CASE(starvation, hadrons) { starve_in_turn(hadrons); }
CASE(starvation, eigenpairs) { starve_in_turn(eigenpairs); }
