/* Ranks that give a call different arguments all get one status, and the context stays usable. */
#include "hmc/probe.h"
#include "tensor/fields.h"

#include <stdio.h>

/* Each row is a call in which `odd`, 0 or 1, changes one argument. */
typedef struct table {
    world *w;
    int odd;
    bool differing; /* `odd` is 1 on the last rank only */
} table;

static void expect_disagreement(const table *t, qcu_status status, const char *name, int line) {
    char words[100] = "";
    if (t->differing)
        snprintf(words, sizeof words, "the ranks disagree on %s", name);
    assert_status(t->w->context, status, t->differing ? QCU_ERROR_MISMATCH : QCU_OK, words,
                  __FILE__, line);
}

#define ROW(name, call, ...)                                                                       \
    expect_disagreement(t, call(t->w->context, __VA_ARGS__), name, __LINE__)

/* A row that makes an object. */
#define MAKING(type, name, call, ...)                                                              \
    do {                                                                                           \
        type *made = NULL;                                                                         \
        ROW(name, call, __VA_ARGS__, &made);                                                       \
        cr_assert(!made == t->differing);                                                          \
        type##_destroy(made);                                                                      \
    } while (0)

/* With ranks that differ, and then with ranks that do not. */
static void run_table(void (*rows)(const table *)) {
    world *w = open_world(2, 2, 2, 2);
    if (case_ranks() > 1)
        rows(&(table){.w = w, .odd = case_rank() == case_ranks() - 1, .differing = true});
    rows(&(table){.w = w, .odd = 1});
}

/* Room for any of the world's fields, on the host. */
static void *new_array(const world *w) {
    return case_memory(200 * (size_t)w->lattice.volume, sizeof(number));
}

static void *new_device_array(const world *w) {
    return to_device(w, new_array(w), 200 * (size_t)w->local.volume * sizeof(number));
}

static void field_rows(const table *t) {
    world *w = t->w;
    const int odd = t->odd;
    qcu_spinor *x[2] = {new_noise(w, QCU_F64, QCU_ALL_SITES), new_noise(w, QCU_F64, QCU_ALL_SITES)},
               *batch = new_batch(w, QCU_F64, QCU_ALL_SITES, 2);
    qcu_gauge *u[2] = {new_gauge(w, 0.3), new_gauge(w, 0.3)};
    void *array = new_array(w);
    MAKING(qcu_spinor, "storage", qcu_spinor_create, &(qcu_spinor_params){.storage = 1 + odd});
    MAKING(qcu_spinor, "sites", qcu_spinor_create, &(qcu_spinor_params){.sites = 1 + odd});
    MAKING(qcu_spinor, "columns", qcu_spinor_create, &(qcu_spinor_params){.columns = 1 + odd});
    ROW("spinor", qcu_spinor_export, x[odd], array, NULL);
    ROW("spinor", qcu_spinor_import, qcu_spinor_column(batch, odd), array, NULL);
    ROW("spinor", qcu_spinor_import, qcu_spinor_part(x[0], 1 + odd), array, NULL);
    ROW("axis", qcu_spinor_slice_norms, x[0], odd, array);
    ROW("the source's global position", qcu_source_point, x[0], (int[]){0, odd, 0, 0}, 0, 0);
    ROW("spin", qcu_source_wall, x[0], 0, odd, 0);
    ROW("colour", qcu_source_wall, x[0], 0, 0, odd);
    ROW("noise", qcu_source_noise, x[0], (qcu_noise)odd, &w->random);
    ROW("random", qcu_source_noise, x[0], QCU_NOISE_Z2, &(qcu_random){.draw = (uint64_t)odd});
    ROW("gauge", qcu_gauge_export, u[odd], array, NULL);
    ROW("link_format", qcu_gauge_import, u[0], array,
        &(qcu_layout){.link_format = odd ? QCU_LINKS_PAIRED : QCU_LINKS_FULL});
    ROW("from", qcu_gauge_copy, u[odd], u[0]);
    ROW("which call to make", (odd ? qcu_link_trace : qcu_link_deviation), u[0], array);
    expect_disagreement(
        t, odd ? qcu_synchronise(w->context) : qcu_solve(w->context, NULL, x[0], x[1], NULL, NULL),
        "which call to make", __LINE__);
}

CASE(agreement, on_fields) { run_table(field_rows); }

static void blas_rows(const table *t) {
    world *w = t->w;
    const int odd = t->odd;
    qcu_spinor *x[2] = {new_noise(w, QCU_F64, QCU_ALL_SITES), new_noise(w, QCU_F64, QCU_ALL_SITES)},
               *y = new_noise(w, QCU_F64, QCU_ALL_SITES);
    double sum = 0;
    ROW("the coefficients", qcu_axpy, 1 + odd, x[0], y);
    ROW("the coefficients", qcu_caxpy_norm2, (qcu_complex_f64){1, odd}, x[0], y, &sum);
    ROW("the coefficients", qcu_ax_f64, 4, 1 + odd, new_device_array(w));
    ROW("x", qcu_norm2, x[odd], &sum);
    ROW("which call to make", (odd ? qcu_xpy : qcu_mxpy), x[0], y);
    OK(w, qcu_axpy(w->context, odd ? -0.0 : 0.0, x[0], y));
    OK(w, qcu_norm2_f64(w->context, 4 + odd, new_device_array(w), &sum));
    if (case_colours() == 2)
        ROW("half", qcu_gorkov_set_half, new_gorkov(w, QCU_F64, QCU_ALL_SITES, 1), odd, y);
}

CASE(agreement, in_blas) { run_table(blas_rows); }

static void gauge_rows(const table *t) {
    world *w = t->w;
    const int odd = t->odd;
    qcu_gauge *u[2] = {new_gauge(w, 0.3), new_gauge(w, 0.3)};
    qcu_spinor *x = new_noise(w, QCU_F64, QCU_ALL_SITES);
    ROW("gauge", qcu_plaquette, u[odd], &(qcu_plaquettes){0});
    ROW("axis", qcu_polyakov_loop, u[0], odd, &(qcu_complex_f64){0});
    ROW("axis", qcu_laplacian, u[0], odd, x, x);
    ROW("width", qcu_smear_gaussian, u[0], 0.5 + 0.1 * odd, 2, x);
    ROW("steps", qcu_smear_gaussian, u[0], 0.5, 2 + odd, x);
    ROW("rho", qcu_smear_stout, u[0], 0.1 * odd, 1, false, u[1]);
    ROW("steps", qcu_smear_stout, u[0], 0.1, odd, false, u[1]);
    ROW("spatial", qcu_smear_stout, u[0], 0.1, 1, odd, u[1]);
    ROW("gauge", qcu_gauge_unit, u[odd]);
    ROW("random", qcu_gauge_haar, u[0], &(qcu_random){.seed = (uint64_t)odd});
    ROW("sigma", qcu_gauge_gaussian, u[0], odd, &w->random);
    ROW("beta", qcu_gauge_heat_bath, u[0], 5 + odd, 1, 0, &w->random);
    ROW("steps", qcu_gauge_heat_bath, u[0], 5, odd, 0, &w->random);
    ROW("over_relaxations", qcu_gauge_heat_bath, u[0], 5, 1, odd, &w->random);
}

CASE(agreement, on_links) { run_table(gauge_rows); }

static void tensor_rows(const table *t) {
    world *w = t->w;
    const int odd = t->odd, n = case_colours();
    const qcu_tensor_params square = {.shape = {n, n}};
    qcu_tensor *a[2] = {new_tensor(w, square, NULL), new_tensor(w, square, NULL)},
               *out = new_tensor(w, square, NULL),
               *scalar = new_tensor(w, (qcu_tensor_params){0}, NULL),
               *uniform = new_tensor(w, (qcu_tensor_params){.uniform = true}, NULL),
               *links = new_tensor(w, (qcu_tensor_params){.shape = {4, n, n}}, NULL),
               *spins = new_tensor(w, (qcu_tensor_params){.shape = {4, n}}, NULL);
    const qcu_tensor *const operands[] = {a[0], a[1]};
    qcu_gauge *u[2] = {new_gauge(w, 0.3), new_gauge(w, 0.3)};
    qcu_spinor *batch = new_batch(w, QCU_F64, QCU_ALL_SITES, 2);
    void *array = new_array(w);
    MAKING(qcu_tensor, "shape", qcu_tensor_create,
           &(qcu_tensor_params){.shape = {2 + odd, 3 - odd}});
    MAKING(qcu_tensor, "precision", qcu_tensor_create, &(qcu_tensor_params){.precision = 1 + odd});
    MAKING(qcu_tensor, "real_valued", qcu_tensor_create, &(qcu_tensor_params){.real_valued = odd});
    MAKING(qcu_tensor, "uniform", qcu_tensor_create, &(qcu_tensor_params){.uniform = odd});
    MAKING(qcu_tensor, "first", qcu_tensor_view, a[0], odd, &(qcu_tensor_params){0});
    ROW("tensor", qcu_tensor_export, a[odd], array, NULL);
    ROW("a uniform tensor's entries", qcu_tensor_import, uniform, &(number){odd}, NULL);
    ROW("spinor", qcu_tensor_from_spinor, spins, qcu_spinor_column(batch, odd));
    ROW("gauge", qcu_tensor_from_gauge, links, u[odd]);
    ROW("gauge", qcu_tensor_to_gauge, links, u[odd]);
    ROW("out", qcu_tensor_zero, a[odd]);
    ROW("out", qcu_tensor_identity, a[odd]);
    ROW("random", qcu_tensor_normal, out, &(qcu_random){.seed = (uint64_t)odd});
    ROW("which call to make", (odd ? qcu_tensor_abs : qcu_tensor_sqrt), out, a[0]);
    ROW("b.im", qcu_tensor_caxpby, (qcu_complex_f64){1, 0}, a[0], (qcu_complex_f64){0, odd}, out);
    ROW("y", qcu_tensor_vdot, a[0], a[odd], array);
    ROW("x", qcu_tensor_norm, a[odd], array);
    ROW("rtol", qcu_tensor_allclose, a[0], a[1], odd, 0, array);
    ROW("shifts", qcu_tensor_roll, out, a[0], (int[]){0, 0, 0, odd});
    ROW("operands[1]", qcu_tensor_matmul, out, a[0], a[odd]);
    ROW("in", qcu_tensor_determinant, scalar, a[odd]);
    ROW("in", qcu_tensor_exponential, out, a[odd]);
    ROW("", qcu_tensor_qr, out, odd ? a[1] : NULL, a[0]);
    ROW("axis", qcu_tensor_laplacian, u[0], odd, out, a[0]);
    ROW("subscripts", qcu_einsum, odd ? "ab,bc->ac" : "ab,cb->ac", 2, operands, out);
    ROW("subscripts", qcu_einsum_sum, odd ? "ab,ab->" : "ab*,ab->", 2, operands, 1, array);
    ROW("subscripts", qcu_einsum_slices, odd ? "ab,ab->a" : "ab,ab->", 2, operands, 100, array);
}

CASE(agreement, on_tensors) { run_table(tensor_rows); }

static qcu_dirac **two_operators(const world *w, qcu_gauge *gauge) {
    qcu_dirac **both = (qcu_dirac **)case_memory(2, sizeof(void *));
    both[0] = new_dirac(w, gauge, clover_params());
    both[1] = new_dirac(w, gauge, (qcu_dirac_params){.kappa = 0.1});
    return both;
}

static void operator_rows(const table *t) {
    world *w = t->w;
    const int odd = t->odd;
    qcu_gauge *u[2] = {new_gauge(w, 0.3), new_gauge(w, 0.3)};
    const qcu_dirac_params wilson = {.kappa = 0.1};
    qcu_dirac *const *d = two_operators(w, u[0]);
    qcu_spinor *x = new_spinor(w, QCU_F64, QCU_ALL_SITES),
               *b = new_noise(w, QCU_F64, QCU_ALL_SITES);
    double *factors = new_array(w), *out = new_device_array(w), *in = new_device_array(w);
    void *array = new_array(w);
    factors[1] = odd;
    MAKING(qcu_dirac, "gauge", qcu_dirac_create, u[odd], &wilson);
    MAKING(qcu_dirac, "twist", qcu_dirac_create, u[0],
           &(qcu_dirac_params){.kappa = 0.1, .twist = odd});
    MAKING(qcu_dirac, "boundary", qcu_dirac_create, u[0],
           &(qcu_dirac_params){.kappa = 0.1, .boundary[3].origin = odd});
    MAKING(qcu_dirac, "time_forward", qcu_dirac_create, u[0],
           &(qcu_dirac_params){.kappa = 0.1, .time_forward = factors, .time_backward = factors});
    ROW("kappa", qcu_dirac_set_params, d[1], &(qcu_dirac_params){.kappa = 0.1 + 0.01 * odd});
    ROW("dirac", qcu_dirac_apply, d[odd], QCU_FULL, QCU_PLAIN, x, b);
    ROW("form", qcu_dirac_apply, d[0], odd ? QCU_HOP : QCU_FULL, QCU_PLAIN, x, b);
    ROW("mode", qcu_dirac_apply, d[0], QCU_FULL, (qcu_mode)odd, x, b);
    ROW("storage", qcu_dirac_prepare, d[0], 1 + odd, NULL);
    ROW("dirac", qcu_dirac_log_det, d[odd], QCU_ALL_SITES, array);
    ROW("dirac", qcu_dirac_export_clover, d[odd], array, NULL);
    ROW("whether array is NULL", qcu_dirac_import_clover, d[0], odd ? array : NULL, NULL);
    ROW("sites", qcu_dirac_export_diagonal, d[0], QCU_DIAGONAL, 1 + odd, array, NULL);
    ROW("form", qcu_dirac_import_diagonal, d[0],
        (qcu_diagonal_array[]){{array, QCU_DIAGONAL + odd, NULL}, {array, QCU_DIAGONAL, NULL}},
        NULL);
    ROW("sites", qcu_apply_hop_f64, &wilson, NULL, QCU_PLAIN, 1 + odd, out, in, in);
    ROW("mode", qcu_apply_dirac_f64, &wilson, NULL, (qcu_mode)odd, out, in, in, NULL);
    ROW("whether clover is NULL", qcu_apply_dirac_f64, &wilson, NULL, QCU_PLAIN, out, in, in,
        odd ? in : NULL);
    ROW("dirac", qcu_solve, d[odd], x, b, NULL, NULL);
    ROW("", qcu_solve, d[1], x, b, &(qcu_solve_params){.tolerance = 1e-3 * (1 + odd)}, NULL);
    ROW("shifts", qcu_solve_shifts, d[1], &(double){odd}, x, b,
        &(qcu_solve_params){.mode = QCU_NORMAL}, NULL);
    ROW("kappa", qcu_solve_memory, &(qcu_dirac_params){.kappa = 1 + odd}, NULL, NULL,
        &(qcu_memory_need){0});
    ROW("dirac", qcu_measure_quarks, d[odd], b, NULL, &(qcu_quark_observables){0});
    ROW("dirac", qcu_multigrid_drop, d[odd]);
}

CASE(agreement, on_operators_and_solves) { run_table(operator_rows); }

static void force_rows(const table *t) {
    world *w = t->w;
    const int odd = t->odd;
    qcu_gauge *u = new_gauge(w, 0.3);
    qcu_dirac *const *d = two_operators(w, u);
    qcu_algebra *p[2] = {new_momenta(w), new_momenta(w)};
    qcu_spinor *x = new_noise(w, QCU_F64, QCU_EVEN_SITES);
    qcu_planes *planes = NULL;
    const qcu_gauge_action action = {.beta = 5};
    const qcu_form form = QCU_SCHUR_ASYMMETRIC;
    void *array = new_array(w), *links = new_device_array(w);
    MAKING(qcu_algebra, "storage", qcu_algebra_create, 1 + odd);
    MAKING(qcu_planes, "sites", qcu_planes_create, QCU_F64, 1 + odd);
    ROW("a", qcu_algebra_axpy, odd, p[0], p[1]);
    ROW("y", qcu_algebra_dot, p[0], p[odd], array);
    ROW("add", qcu_algebra_export, p[0], array, &(qcu_algebra_layout){.add = odd});
    ROW("algebra", qcu_algebra_import, p[odd], array, NULL);
    ROW("x", qcu_algebra_zero, p[odd]);
    ROW("beta", qcu_gauge_energy, u, &(qcu_gauge_action){.beta = 5 + odd}, array);
    ROW("c1", qcu_gauge_force, u, &(qcu_gauge_action){5, odd * QCU_IWASAKI}, 1, p[0]);
    ROW("coefficient", qcu_gauge_force, u, &action, odd, p[0]);
    ROW("coefficient", qcu_dirac_force, d[0], form, x, x, odd, p[0]);
    ROW("dirac", qcu_two_flavour_force, d[odd], form, true, x, 1, p[0]);
    ROW("with_log_det", qcu_two_flavour_force, d[0], form, odd, x, 1, p[0]);
    ROW("coefficient", qcu_log_det_force, d[0], QCU_ODD_SITES, odd, p[0]);
    ROW("coefficient", qcu_clover_derivative_f64, NULL, links, links, QCU_ALL_SITES, odd,
        new_device_array(w));
    OK(w, qcu_planes_create(w->context, QCU_F64, QCU_ALL_SITES, &planes));
    ROW("link_reals", qcu_clover_derivative, u, link_form(2 * odd), planes, 1, p[0]);
    ROW("coefficient", qcu_clover_derivative, u, 0, planes, odd, p[0]);
    qcu_planes_destroy(planes);
}

CASE(agreement, on_forces) { run_table(force_rows); }

static void dynamics_rows(const table *t) {
    world *w = t->w;
    const int odd = t->odd;
    qcu_gauge *u = new_gauge(w, 0.3);
    qcu_dirac *const *d = two_operators(w, u);
    qcu_term *terms[2] = {new_gauge_term(w, u, (qcu_gauge_action){.beta = 1}),
                          new_gauge_term(w, u, (qcu_gauge_action){.beta = 2})};
    qcu_algebra *p[2] = {new_momenta(w), new_momenta(w)};
    qcu_history *history = NULL;
    qcu_energy energy;
    qcu_trajectory_result result;
    ROW("momenta", qcu_momenta_refresh, p[odd], &w->random);
    ROW("momenta", qcu_kinetic_energy, p[odd], &energy);
    ROW("step", qcu_gauge_evolve, u, 0.1 * odd, p[0]);
    ROW("change", qcu_accept, odd, &w->random, &(bool){false});
    MAKING(qcu_history, "depth", qcu_history_create, 1 + odd);
    OK(w, qcu_history_create(w->context, 2, &history));
    ROW("dirac", qcu_solve_with_history, d[odd], history, new_spinor(w, QCU_F64, QCU_ALL_SITES),
        new_noise(w, QCU_F64, QCU_ALL_SITES), NULL, NULL);
    qcu_history_destroy(history);
    MAKING(qcu_term, "beta", qcu_gauge_term_create, u, &(qcu_gauge_action){.beta = odd});
    MAKING(qcu_term, "quark", qcu_quark_term_create, &(qcu_quark_term_params){.quark = d[odd]});
    MAKING(qcu_term, "params", qcu_quark_term_create,
           &(qcu_quark_term_params){.quark = d[0], .force_tolerance = 1e-6 * odd});
    ROW("term", qcu_term_refresh, terms[odd], &w->random);
    ROW("term", qcu_term_energy, terms[odd], &energy);
    ROW("coefficient", qcu_term_force, terms[0], odd, p[0]);
    ROW("length", qcu_integrate, u, p[0],
        &(qcu_dynamics){.length = 0.1 + 0.1 * odd, .levels[0].steps = 1});
    ROW("levels", qcu_trajectory, u, &(qcu_dynamics){.levels[0].steps = 1 + odd}, &w->random,
        &result);
    ROW("levels", qcu_trajectory, u,
        &(qcu_dynamics){.levels = {{.steps = 1, .terms = {terms[odd]}}}}, &w->random, &result);
}

CASE(agreement, on_dynamics) { run_table(dynamics_rows); }

static qcu_status leave_as_it_is(void *user, void *out, const void *in) {
    (void)user, (void)out, (void)in;
    return QCU_OK;
}

static void host_rows(const table *t) {
    world *w = t->w;
    const int odd = t->odd;
    void *links = new_array(w), *x = new_array(w), *force = new_array(w);
    qcu_solver *solver = NULL;
    OK(w, qcu_gauge_export(w->context, new_gauge(w, 0.3), links, NULL));
    OK(w, qcu_spinor_export(w->context, new_noise(w, QCU_F64, QCU_ALL_SITES), x, NULL));
    MAKING(qcu_solver, "factor", qcu_solver_create,
           &(qcu_host_system){.links = {links}, .dirac.kappa = 0.1, .factor = 1 + odd});
    MAKING(qcu_solver, "sites", qcu_solver_create,
           &(qcu_host_system){.links = {links}, .dirac.kappa = 0.1, .schur_sites = 1 + odd});
    OK(w, qcu_solver_create(w->context, &(qcu_host_system){.links = {links}, .dirac.kappa = 0.1},
                            &solver));
    ROW("csw", qcu_solver_set_params, solver, &(qcu_dirac_params){.kappa = 0.1, .csw = odd});
    ROW("form", qcu_solver_solve, solver, x, x, &(qcu_solve_params){.form = (qcu_form)odd}, NULL);
    ROW("use_guess", qcu_solver_solve, solver, x, x, &(qcu_solve_params){.use_guess = odd}, NULL);
    ROW("mode", qcu_solver_apply, solver, QCU_FULL, (qcu_mode)odd, x, x);
    ROW("coefficient", qcu_solver_force, solver, QCU_FULL, false, x, odd, force, NULL);
    qcu_solver_destroy(solver);
    if (t->differing)
        ROW("spinor_layout", qcu_check_conventions,
            &(qcu_host_system){
                .links = {links}, .dirac.kappa = 0.1, .spinor_layout.reversed_hop = odd},
            &(qcu_host_operator){.apply = leave_as_it_is, .out = x, .in = force}, NULL);
}

CASE(agreement, on_a_hosts_arrays) { run_table(host_rows); }
