/* The four solvers. Each runs the method of its name, and stops at a true residual of atol. */
#include "adapter.h"

#include <stdio.h>

typedef struct problem {
    const call *call;
    char *out;
    const char *in, *gauge;
    clover_arrays clover;
    qcu_dirac *dirac; /* NULL if qcu's operator cannot hold the clover arrays */
    qcu_solve_params params;
    qcu_solve_result result;
    qcu_status status;
} problem;

static void note_outcome(problem *p, qcu_status status) {
    p->status = status;
    if (status != QCU_ERROR_MAX_ITERATIONS && status != QCU_ERROR_STAGNATED)
        check(p->call, status);
}

/* The residual of `out` as the caller has it, rounded or rebuilt from the odd sites. */
static void judge(problem *p) {
    const call *c = p->call;
    const qcu_layout layout = spinor_layout(c, QCU_ALL_SITES);
    qcu_spinor *x = field(c, 0), *r = field(c, 1);
    double norm2 = 0;
    check(c, qcu_spinor_import(c->context, x, p->out, &layout));
    check(c, qcu_dirac_apply(c->context, p->dirac, QCU_FULL, QCU_PLAIN, r, x));
    check(c, qcu_spinor_import(c->context, x, p->in, &layout));
    check(c, qcu_axpy_norm2(c->context, -1, x, r, &norm2));
    p->result.absolute_residual = sqrt(norm2);
}

/* In double, with the source in field 1. */
static void solve_whole(problem *p) {
    const call *c = p->call;
    const qcu_layout layout = spinor_layout(c, QCU_ALL_SITES);
    qcu_spinor *x = field(c, 0);
    note_outcome(p, qcu_solve(c->context, p->dirac, x, field(c, 1), &p->params, &p->result));
    check(c, qcu_spinor_export(c->context, x, p->out, &layout));
    if (c->precision == QCU_F32)
        judge(p);
}

static qcu_status apply_schur(qcu_context *context, void *user, qcu_spinor *out,
                              const qcu_spinor *in) {
    const problem *p = user;
    if (p->dirac)
        return qcu_dirac_apply(context, p->dirac, QCU_SCHUR_ASYMMETRIC, QCU_PLAIN, out, in);
    const call *c = p->call;
    const qcu_layout layout = spinor_layout(c, QCU_ODD_SITES);
    char *const from = scratch(c, 48), *const to = from + 12 * c->entry;
    check(c, qcu_spinor_export(context, in, from, &layout));
    schur(c, QCU_PLAIN, to, from, p->gauge, p->clover.odd, p->clover.even_inverse,
          to + 12 * c->entry);
    return qcu_spinor_import(context, out, to, &layout);
}

/* S x_o = b_o + kappa D A_ee^-1 b_e, then x_e = A_ee^-1 (b_e + kappa D x_o). */
static void solve_odd_sites(problem *p, const qcu_operator *op) {
    const call *c = p->call;
    const qcu_layout layout = spinor_layout(c, QCU_ODD_SITES);
    qcu_spinor *x = qcu_spinor_part(field(c, 0), QCU_ODD_SITES),
               *b = qcu_spinor_part(field(c, 1), QCU_ODD_SITES);
    char *const work = scratch(c, 48), *const out_odd = p->out + 12 * c->entry;
    multiply(c, work, p->clover.even_inverse, p->in);
    hop(c, QCU_ODD_SITES, QCU_PLAIN, out_odd, work, p->gauge);
    combine(c, 1, p->in + 12 * c->entry, c->kappa, out_odd);
    check(c, qcu_spinor_import(c->context, b, out_odd, &layout));
    note_outcome(p, qcu_solve_operator(c->context, op, x, b, &p->params, &p->result));
    check(c, qcu_spinor_export(c->context, x, out_odd, &layout));
    hop(c, QCU_EVEN_SITES, QCU_PLAIN, work, out_odd, p->gauge);
    combine(c, 1, p->in, c->kappa, work);
    multiply(c, p->out, p->clover.even_inverse, work);
    if (p->dirac)
        judge(p);
}

/* `rounding` is that of the source. */
static void print_outcome(const problem *p, double rounding) {
    const call *c = p->call;
    const int iterations = p->result.iterations;
    const double residual = p->result.absolute_residual;
    printf("##RANK:%d##LOOP:%d##Residual(norm2):(%g,0i)\n", world_rank(),
           iterations - (iterations > 0), residual * residual);
    report(c, "%s in %s, %d iterations, true residual %.6e", qcu_method_name(p->result.method),
           qcu_storage_name(p->result.precision), iterations, residual);
    if (residual > c->set->atol && world_rank() == 0)
        fprintf(stderr,
                "%s: %s after %d iterations, with a true residual of %.2e where atol is %.2e\n",
                c->name,
                p->status == QCU_ERROR_MAX_ITERATIONS ? "stopped at the iteration limit"
                : residual < 1e3 * rounding           ? "stopped at the precision's floor"
                                                      : "stagnated",
                iterations, residual, c->set->atol);
}

/* QCU_GCR is preconditioned by the caller's multigrid. */
static void solve(const call *c, qcu_method method, address out, address in, address gauge,
                  clover_arrays clover) {
    const qcu_layout layout = spinor_layout(c, QCU_ALL_SITES);
    const double atol = c->set->atol;
    const int limit = c->set->params[P_MAX_ITER];
    problem p = {.call = c,
                 .out = pointer(c, out, "out"),
                 .in = pointer(c, in, "in"),
                 .gauge = pointer(c, gauge, "gauge"),
                 .clover = clover};
    require_apart(c, p.out, p.in, 24, "out and in");
    if (!(atol >= 0) || limit < 1)
        fail(c->name, "argv[1] (atol) is %g and params[13] (max_iter) %d", atol, limit);
    double norm2 = 0;
    check(c, qcu_spinor_import(c->context, field(c, 1), p.in, &layout));
    check(c, qcu_norm2(c->context, field(c, 1), &norm2));
    /* Nothing is gained below the rounding of the source; and that of a complex64 solution needs
     * room. */
    const double rounding = (c->precision == QCU_F32 ? 3e-8 : 3e-16) * sqrt(norm2);
    p.params =
        (qcu_solve_params){.tolerance = fmax(c->precision == QCU_F32 ? 0.8 * atol : atol, rounding),
                           .absolute = true,
                           .method = method,
                           .max_iterations = limit};
    p.dirac = operator_with(c, p.gauge, clover);
    const qcu_operator op = {.apply = apply_schur, .user = &p, .takes_f32 = p.dirac != NULL};
    if (method == QCU_GCR) {
        const qcu_operator cycle = open_multigrid(c, &op);
        p.params.preconditioner = &cycle;
        solve_odd_sites(&p, &op);
        close_multigrid(&cycle);
    } else if (p.dirac) {
        solve_whole(&p);
    } else {
        solve_odd_sites(&p, &op);
    }
    print_outcome(&p, rounding);
    end_call(c);
}

void applyWilsonBistabCgQcu(address out, address in, address gauge, address set_ptrs,
                            address params) {
    const call c = begin_call(__func__, set_ptrs, params, WHOLE);
    solve(&c, QCU_BICGSTAB, out, in, gauge, (clover_arrays){0});
}

void applyWilsonCgQcu(address out, address in, address gauge, address set_ptrs, address params) {
    const call c = begin_call(__func__, set_ptrs, params, WHOLE);
    solve(&c, QCU_CG, out, in, gauge, (clover_arrays){0});
}

void applyCloverBistabCgQcu(address out, address in, address gauge, address clover_ee,
                            address clover_oo, address clover_ee_inv, address clover_oo_inv,
                            address set_ptrs, address params) {
    const call c = begin_call(__func__, set_ptrs, params, WHOLE);
    check_inverses(&c, clover_ee, clover_oo, clover_ee_inv, clover_oo_inv);
    solve(&c, QCU_BICGSTAB, out, in, gauge, take_clover(&c, clover_oo, clover_ee_inv));
}

/* With one level it is BiCGStab. */
void applyCloverMultigridQcu(address out, address in, address gauge, address clover_ee,
                             address clover_oo, address clover_ee_inv, address clover_oo_inv,
                             address set_ptrs, address params) {
    const call c = begin_call(__func__, set_ptrs, params, WHOLE);
    check_inverses(&c, clover_ee, clover_oo, clover_ee_inv, clover_oo_inv);
    solve(&c, c.set->params[P_LEVELS] > 1 ? QCU_GCR : QCU_BICGSTAB, out, in, gauge,
          take_clover(&c, clover_oo, clover_ee_inv));
}
