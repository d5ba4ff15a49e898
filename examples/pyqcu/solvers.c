/* The four solvers. They differ only in their system, so all take qcu's default method, and stop
 * at a true residual of atol. */
#include "adapter.h"

#include <stdio.h>

typedef struct problem {
    const call *call;
    char *out;
    const char *in, *gauge, *odd, *even_inverse; /* the last two are NULL for Wilson quarks */
    qcu_solve_params params;
    qcu_solve_result result;
    qcu_status status;
} problem;

static void note_outcome(problem *p, qcu_status status) {
    p->status = status;
    if (status != QCU_ERROR_MAX_ITERATIONS && status != QCU_ERROR_STAGNATED)
        check(p->call, status);
}

static bool has_two_blocks(const call *c, const char *clover) {
    qcu_complex_f64 norm2 = {0, 0};
    for (int row = 0; row < 12 && norm2.re == 0; ++row) {
        qcu_tensor *beside = wrap(c, clover + (12 * row + (row < 6 ? 6 : 0)) * c->entry, 6, 0);
        check(c, qcu_tensor_vdot(c->context, beside, beside, &norm2));
        qcu_tensor_destroy(beside);
    }
    return norm2.re == 0;
}

/* NULL if the caller's arrays are not two Hermitian blocks. */
static qcu_dirac *operator_of(const problem *p) {
    const call *c = p->call;
    const qcu_dirac_params params = quark(c, 0);
    const qcu_layout layout = clover_layout(c);
    const qcu_diagonal_array parts[] = {{p->even_inverse, QCU_DIAGONAL_INVERSE},
                                        {p->odd, QCU_DIAGONAL}};
    qcu_dirac *wilson = operator_on(c, p->gauge, 0);
    if (!p->odd)
        return wilson;
    if (!has_two_blocks(c, p->odd) || !has_two_blocks(c, p->even_inverse))
        return NULL;
    check(c, qcu_dirac_set_params(c->context, c->shop->supplied, &params));
    const qcu_status status =
        qcu_dirac_import_diagonal(c->context, c->shop->supplied, parts, &layout);
    check(c, status == QCU_ERROR_ARGUMENT ? QCU_OK : status);
    return status == QCU_OK ? c->shop->supplied : NULL;
}

/* In double. A complex64 solution is then judged again, as rounded. */
static void solve_whole(problem *p, qcu_dirac *dirac) {
    const call *c = p->call;
    const qcu_layout layout = spinor_layout(c, QCU_ALL_SITES);
    qcu_spinor *x = field(c, 0), *b = field(c, 1);
    double norm2 = 0;
    note_outcome(p, qcu_solve(c->context, dirac, x, b, &p->params, &p->result));
    check(c, qcu_spinor_export(c->context, x, p->out, &layout));
    if (c->precision == QCU_F64)
        return;
    check(c, qcu_spinor_import(c->context, x, p->out, &layout));
    check(c, qcu_dirac_apply(c->context, dirac, QCU_FULL, QCU_PLAIN, b, x));
    check(c, qcu_spinor_import(c->context, x, p->in, &layout));
    check(c, qcu_axpy_norm2(c->context, -1, x, b, &norm2));
    p->result.absolute_residual = sqrt(norm2);
}

static qcu_status apply_schur(qcu_context *context, void *user, qcu_spinor *out,
                              const qcu_spinor *in) {
    const problem *p = user;
    const call *c = p->call;
    const qcu_layout layout = spinor_layout(c, QCU_ODD_SITES);
    char *const from = scratch(c, 48), *const to = from + 12 * c->entry;
    check(c, qcu_spinor_export(context, in, from, &layout));
    schur(c, QCU_PLAIN, to, from, p->gauge, p->odd, p->even_inverse, to + 12 * c->entry);
    return qcu_spinor_import(context, out, to, &layout);
}

/* With any 144 entries: S x_o = b_o + kappa D A_ee^-1 b_e, then x_e = A_ee^-1 (b_e + kappa D x_o).
 */
static void solve_odd_sites(problem *p) {
    const call *c = p->call;
    const qcu_layout layout = spinor_layout(c, QCU_ODD_SITES);
    const qcu_operator op = {.apply = apply_schur, .user = p};
    qcu_spinor *x = qcu_spinor_part(field(c, 0), QCU_ODD_SITES),
               *b = qcu_spinor_part(field(c, 1), QCU_ODD_SITES);
    char *const work = scratch(c, 48), *const out_odd = p->out + 12 * c->entry;
    multiply(c, work, p->even_inverse, p->in);
    hop(c, QCU_ODD_SITES, QCU_PLAIN, out_odd, work, p->gauge);
    combine(c, 1, p->in + 12 * c->entry, c->kappa, out_odd);
    check(c, qcu_spinor_import(c->context, b, out_odd, &layout));
    note_outcome(p, qcu_solve_operator(c->context, &op, x, b, &p->params, &p->result));
    check(c, qcu_spinor_export(c->context, x, out_odd, &layout));
    hop(c, QCU_EVEN_SITES, QCU_PLAIN, work, out_odd, p->gauge);
    combine(c, 1, p->in, c->kappa, work);
    multiply(c, p->out, p->even_inverse, work);
}

/* `clover` is NULL, or the addresses of A_oo and A_ee^-1. */
static void solve(const char *name, address out, address in, address gauge, const address *clover,
                  address set_ptrs, address params) {
    const call c = begin_call(name, set_ptrs, params, WHOLE);
    const qcu_layout layout = spinor_layout(&c, QCU_ALL_SITES);
    const double atol = c.set->atol;
    problem p = {&c,
                 pointer(&c, out, "out"),
                 pointer(&c, in, "in"),
                 pointer(&c, gauge, "gauge"),
                 .odd = clover ? pointer(&c, clover[0], "clover_oo") : NULL,
                 .even_inverse = clover ? pointer(&c, clover[1], "clover_ee_inv") : NULL};
    require_apart(&c, p.out, p.in, 24);
    if (!(atol >= 0) || c.set->params[P_MAX_ITER] < 1)
        fail(name, "argv[1] (atol) is %g and params[13] (max_iter) %d", atol,
             c.set->params[P_MAX_ITER]);
    double norm2 = 0;
    check(&c, qcu_spinor_import(c.context, field(&c, 1), p.in, &layout));
    check(&c, qcu_norm2(c.context, field(&c, 1), &norm2));
    /* Nothing is gained below the rounding of the source; and that of a complex64 solution needs
     * room. */
    const double goal = c.precision == QCU_F32 ? fmax(0.8 * atol, 3e-8 * sqrt(norm2))
                                               : fmax(atol, 3e-16 * sqrt(norm2));
    p.params = (qcu_solve_params){
        .tolerance = goal, .absolute = true, .max_iterations = c.set->params[P_MAX_ITER]};
    qcu_dirac *dirac = operator_of(&p);
    if (dirac)
        solve_whole(&p, dirac);
    else
        solve_odd_sites(&p);
    end_call(&c);

    const double residual = p.result.absolute_residual;
    printf("##RANK:%d##LOOP:%d##Residual(norm2):(%g,0i)\n", world_rank(),
           p.result.iterations - (p.result.iterations > 0), residual * residual);
    if (residual > atol && world_rank() == 0)
        fprintf(stderr,
                "%s: stopped at %s after %d iterations, with a true residual of %.2e where atol is "
                "%.2e\n",
                name,
                p.status == QCU_ERROR_MAX_ITERATIONS ? "the iteration limit"
                                                     : "the precision's floor",
                p.result.iterations, residual, atol);
}

void applyWilsonBistabCgQcu(address out, address in, address gauge, address set_ptrs,
                            address params) {
    solve(__func__, out, in, gauge, NULL, set_ptrs, params);
}

void applyWilsonCgQcu(address out, address in, address gauge, address set_ptrs, address params) {
    solve(__func__, out, in, gauge, NULL, set_ptrs, params);
}

void applyCloverBistabCgQcu(address out, address in, address gauge, address clover_ee,
                            address clover_oo, address clover_ee_inv, address clover_oo_inv,
                            address set_ptrs, address params) {
    (void)clover_ee, (void)clover_oo_inv;
    solve(__func__, out, in, gauge, (address[]){clover_oo, clover_ee_inv}, set_ptrs, params);
}

/* The caller's coarse operators are not needed: qcu sets up its own multigrid where that pays. */
void applyCloverMultigridQcu(address out, address in, address gauge, address clover_ee,
                             address clover_oo, address clover_ee_inv, address clover_oo_inv,
                             address set_ptrs, address params) {
    (void)clover_ee, (void)clover_oo_inv;
    solve(__func__, out, in, gauge, (address[]){clover_oo, clover_ee_inv}, set_ptrs, params);
}
