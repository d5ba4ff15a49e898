/* A caller's operator and preconditioner. */
#include "setting.h"

typedef struct wrapped {
    qcu_dirac *dirac;
    qcu_mode mode;
    int calls, fails_at;
    bool saw_f32, wrong_in_f32;
} wrapped;

static qcu_status apply(qcu_context *context, void *user, qcu_spinor *out, const qcu_spinor *in) {
    wrapped *op = user;
    const bool single = qcu_spinor_describe(in).storage != QCU_F64;
    op->saw_f32 = op->saw_f32 || single;
    const qcu_status status = qcu_dirac_apply(
        context, op->dirac, single && op->wrong_in_f32 ? QCU_HOP : QCU_FULL, op->mode, out, in);
    return ++op->calls == op->fails_at ? QCU_ERROR_FILE : status;
}

static qcu_status apply_adjoint(qcu_context *context, void *user, qcu_spinor *out,
                                const qcu_spinor *in) {
    return qcu_dirac_apply(context, ((wrapped *)user)->dirac, QCU_FULL, QCU_ADJOINT, out, in);
}

/* A rough solve, which differs from call to call. */
static qcu_status precondition(qcu_context *context, void *user, qcu_spinor *out,
                               const qcu_spinor *in) {
    wrapped *op = user;
    return qcu_solve(context, op->dirac, out, in,
                     &(qcu_solve_params){.tolerance = ++op->calls % 2 ? 0.02 : 0.005}, NULL);
}

static qcu_solve_result solved(const setting *s, const qcu_operator *op, qcu_solve_params params,
                               const qcu_spinor *b) {
    qcu_spinor *x = new_spinor(s->w, QCU_F64, QCU_ALL_SITES);
    qcu_solve_result result;
    OK(s->w, qcu_solve_operator(s->w->context, op, x, b, &params, &result));
    AT_MOST(plain_residual(s, (qcu_solve_params){.mode = ((wrapped *)op->user)->mode}, x, b),
            1e-10);
    return result;
}

/* Without even-odd preconditioning, a point source makes BiCGStab's first shadow residual useless.
 */
CASE(callers, every_method_solves_with_a_callers_operator) {
    const setting s = small_setting((qcu_dirac_params){.kappa = 0.12});
    qcu_spinor *b = new_spinor(s.w, QCU_F64, QCU_ALL_SITES);
    OK(s.w, qcu_source_point(s.w->context, b, (int[]){0, 0, 0, 0}, 0, 0));
    for (int k = 0; k < 2 * (QCU_GCR + 1); ++k) {
        wrapped user = {.dirac = s.dirac};
        const qcu_operator op = {
            .apply = apply, .apply_adjoint = apply_adjoint, .user = &user, .takes_f32 = k % 2};
        solved(&s, &op, (qcu_solve_params){.method = (qcu_method)(k / 2)}, b);
        cr_assert_eq(user.saw_f32, op.takes_f32);
    }
    wrapped normal = {.dirac = s.dirac, .mode = QCU_NORMAL};
    cr_assert_eq(solved(&s, &(qcu_operator){.apply = apply, .user = &normal, .hermitian = true},
                        (qcu_solve_params){0}, b)
                     .method,
                 QCU_CG);
}

CASE(hard, auto_leaves_a_precision_that_stalls) {
    const setting s = small_setting(clover_params());
    wrapped user = {.dirac = s.dirac, .wrong_in_f32 = true};
    const qcu_operator op = {.apply = apply, .user = &user, .takes_f32 = true};
    cr_assert_eq(
        solved(&s, &op, (qcu_solve_params){0}, new_noise(s.w, QCU_F64, QCU_ALL_SITES)).precision,
        QCU_F64);
}

CASE(callers, gcr_takes_a_varying_preconditioner) {
    const setting s = small_setting(clover_params());
    wrapped user = {.dirac = s.dirac};
    const qcu_operator inner_solve = {.apply = precondition, .user = &user, .takes_f32 = true};
    qcu_spinor *x = new_spinor(s.w, QCU_F64, QCU_ALL_SITES),
               *b = new_noise(s.w, QCU_F64, QCU_ALL_SITES);
    const qcu_solve_result result =
        checked_solve(&s, (qcu_solve_params){.preconditioner = &inner_solve, .restart = 3}, x, b);
    cr_assert(result.method == QCU_GCR && result.iterations <= 6 &&
              user.calls == result.iterations);
    FAILS(s.w,
          qcu_solve(s.w->context, s.dirac, x, b,
                    &(qcu_solve_params){.preconditioner = &inner_solve, .method = QCU_CG}, NULL),
          QCU_ERROR_ARGUMENT, "only GCR");
}

CASE(callers, a_failure_on_one_rank_ends_the_solve_on_all) {
    const setting s = small_setting(clover_params());
    qcu_spinor *x = new_noise(s.w, QCU_F64, QCU_ALL_SITES),
               *b = new_noise(s.w, QCU_F64, QCU_ALL_SITES);
    const site_vector *before = values_of(s.w, x);
    for (qcu_method method = QCU_AUTO; method <= QCU_GCR; ++method) {
        wrapped user = {.dirac = s.dirac, .fails_at = case_rank() == case_ranks() - 1 ? 5 : 0};
        const qcu_operator op = {.apply = apply, .apply_adjoint = apply_adjoint, .user = &user};
        FAILS(s.w,
              qcu_solve_operator(s.w->context, &op, x, b, &(qcu_solve_params){.method = method},
                                 NULL),
              QCU_ERROR_FILE, "qcu_solve_operator: the caller's operator returned");
        cr_assert(user.calls == 5 && same_vector_bits(s.w, values_of(s.w, x), before));
    }
    FAILS(s.w,
          qcu_solve_operator(s.w->context, &(qcu_operator){.apply = apply}, x, b,
                             &(qcu_solve_params){.method = QCU_CG}, NULL),
          QCU_ERROR_ARGUMENT, "apply_adjoint");
    FAILS(s.w,
          qcu_solve_operator(s.w->context, &(qcu_operator){.apply = apply}, x, b,
                             &(qcu_solve_params){.precision = QCU_F32}, NULL),
          QCU_ERROR_ARGUMENT, "takes_f32");
}
