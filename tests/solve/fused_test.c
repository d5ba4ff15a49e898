/* The fused kernels and the loop on the device, against the same steps from single BLAS calls. */
#include "setting.h"

enum { STEPS = 3 };

typedef struct plain_solver {
    const setting *s;
    qcu_solve_params params;
    qcu_spinor *x, *r, *p, *v, *t;
} plain_solver;

static number dot(const world *w, const qcu_spinor *x, const qcu_spinor *y) {
    qcu_complex_f64 z;
    OK(w, qcu_dot(w->context, x, y, &z));
    return z.re + I * z.im;
}

/* y = a x + b y */
static void combine(const world *w, number a, const qcu_spinor *x, number b, qcu_spinor *y) {
    OK(w, qcu_caxpby(w->context, qcu_cmake_f64(creal(a), cimag(a)), x,
                     qcu_cmake_f64(creal(b), cimag(b)), y));
}

static void apply(const plain_solver *k, bool adjoint, qcu_spinor *out, const qcu_spinor *in) {
    OK(k->s->w,
       qcu_dirac_apply(k->s->w->context, k->s->dirac, k->params.form,
                       adjoint ? (qcu_mode)(1 - k->params.mode) : k->params.mode, out, in));
}

static void plain_bicgstab(const plain_solver *k, const qcu_spinor *b) {
    const world *w = k->s->w;
    combine(w, 1, b, 0, k->p);
    for (int step = 0; step < STEPS; ++step) {
        const number rho = dot(w, b, k->r);
        apply(k, false, k->v, k->p);
        const number alpha = rho / dot(w, b, k->v);
        combine(w, -alpha, k->v, 1, k->r);
        apply(k, false, k->t, k->r);
        const number tr = dot(w, k->t, k->r), tt = dot(w, k->t, k->t);
        const double cosine = cabs(tr) / sqrt(creal(tt * dot(w, k->r, k->r)));
        const number omega = fmax(1, 0.7 / cosine) * tr / tt; /* Sleijpen and van der Vorst */

        combine(w, alpha, k->p, 1, k->x);
        combine(w, omega, k->r, 1, k->x);
        combine(w, -omega, k->t, 1, k->r);
        combine(w, -omega, k->v, 1, k->p);
        combine(w, 1, k->r, dot(w, b, k->r) / rho * alpha / omega, k->p);
    }
}

static void plain_cg(const plain_solver *k) {
    const world *w = k->s->w;
    const bool hermitian = k->params.mode == QCU_NORMAL;
    qcu_spinor *z = hermitian ? k->r : k->t;
    number rho = INFINITY;
    for (int step = 0; step < STEPS; ++step) {
        if (!hermitian)
            apply(k, true, z, k->r);
        const number z2 = dot(w, z, z);
        combine(w, 1, z, creal(z2) / creal(rho), k->p);
        rho = z2;
        apply(k, false, k->v, k->p);
        const number alpha = rho / dot(w, hermitian ? k->p : k->v, k->v);
        combine(w, alpha, k->p, 1, k->x);
        combine(w, -alpha, k->v, 1, k->r);
    }
}

static void check_steps(const setting *s, qcu_solve_params params, qcu_sites sites) {
    world *w = s->w;
    const qcu_spinor *b = new_noise(w, QCU_F64, sites);
    const plain_solver k = {s,
                            params,
                            new_spinor(w, QCU_F64, sites),
                            new_spinor(w, QCU_F64, sites),
                            new_spinor(w, QCU_F64, sites),
                            new_spinor(w, QCU_F64, sites),
                            new_spinor(w, QCU_F64, sites)};
    OK(w, qcu_copy(w->context, b, k.r));
    if (params.method == QCU_CG)
        plain_cg(&k);
    else
        plain_bicgstab(&k, b);
    params.max_iterations = STEPS;
    for (params.precision = QCU_F64; params.precision < QCU_STORAGE_END; ++params.precision) {
        FAILS(w, qcu_solve(w->context, s->dirac, k.t, b, &params, NULL), QCU_ERROR_MAX_ITERATIONS,
              "after 3 iterations");
        const double error = vector_distance(w, values_of(w, k.t), values_of(w, k.x));
        cr_assert(error <= 10 * rounding(params.precision), "%s, form %d, mode %d, %s: %g",
                  qcu_method_name(params.method), params.form, params.mode,
                  qcu_storage_name(params.precision), error);
    }
}

CASE(fused, iterations_equal_their_unfused_composition) {
    const setting rows[] = {small_setting(clover_params()), small_setting(generic_params())};
    for (int k = 0; k < 12; ++k)
        check_steps(
            &rows[(k + k / 4) % 2],
            (qcu_solve_params){.method = k % 2 || k / 4 == QCU_NORMAL ? QCU_CG : QCU_BICGSTAB,
                               .form = (qcu_form)(1 + k / 2 % 2),
                               .mode = (qcu_mode)(k / 4)},
            (qcu_sites)(1 + k / 6));
    check_steps(&rows[0], (qcu_solve_params){.method = QCU_CG, .mode = QCU_NORMAL}, QCU_ALL_SITES);
    use_colours(2);
    const setting shifted = small_setting(
        (qcu_dirac_params){.kappa = 0.12, .csw = 1, .chemical_potential = 0.2, .diquark = {1, 2}});
    check_steps(&shifted, (qcu_solve_params){.method = QCU_CG, .mode = QCU_NORMAL}, QCU_ALL_SITES);
}

/* Large enough for a GPU's sums to need both levels of their tree. */
CASE(fused, reruns_give_the_same_bits) {
    world *w = open_world(16, 16, 12, 12);
    qcu_dirac *dirac = new_dirac(w, new_gauge(w, 0.3), (qcu_dirac_params){.kappa = 0.06, .csw = 1});
    qcu_spinor *b = new_noise(w, QCU_F64, QCU_ALL_SITES),
               *x = new_spinor(w, QCU_F64, QCU_ALL_SITES),
               *again = new_spinor(w, QCU_F64, QCU_ALL_SITES);
    const qcu_solve_params params = {.precision = QCU_I16, .tolerance = 1e-5};
    double gap = 1;
    OK(w, qcu_solve(w->context, dirac, x, b, &params, NULL));
    OK(w, qcu_solve(w->context, dirac, again, b, &params, NULL));
    OK(w, qcu_axpy_norm2(w->context, -1, x, again, &gap));
    cr_assert(gap == 0);
}
