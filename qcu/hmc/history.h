/* Starting guesses from the earlier solutions v_i of A x = b, where A = F^+ F changes slowly. The
 * combination sum c_i v_i with the least error in the norm of A has (v_i^+ A v_j) c_j = v_i^+ b
 * (Brower, Ivanenko, Levi and Orginos). */
#ifndef QCU_HMC_HISTORY_H
#define QCU_HMC_HISTORY_H

#include "../invert/calls.h"
#include "../site/dense.h"
#include "api.h"

struct qcu_history {
    qcu_context *context;
    uint64_t serial;
    int depth, count;
    qcu_scope scope;                  /* of the kept solutions */
    qcu_spinor kept[QCU_MAX_HISTORY]; /* the newest first */
};

QCU_PRIVATE void qcu_forget(qcu_history *history) {
    qcu_scope_close(&history->scope);
    history->count = 0;
}

/* Collective: the guess for A = op^+ op, in x, which is its work space first. */
QCU_PRIVATE bool qcu_guess(const qcu_history *history, const qcu_linear_operator *op,
                           const qcu_field *x, const qcu_field *b) {
    const int n = history->count;
    for (int j = 0; j < n; ++j) {
        qcu_apply_operator(op, QCU_NORMAL, x, &history->kept[j]);
        for (int i = j; i <= n; ++i)
            QCU_BLAS(dot, QCU_NO_COEFFICIENTS, &history->kept[i < n ? i : j], i < n ? x : b);
    }
    double sums[QCU_MAX_HISTORY * (QCU_MAX_HISTORY + 3)];
    qcu_complex_f64 gram[QCU_MAX_DENSE][QCU_MAX_DENSE], weights[QCU_MAX_DENSE];
    qcu_collect_sums(history->context, sums, n * (n + 3));
    for (int j = 0, next = 0; j < n; ++j)
        for (int i = j; i <= n; ++i, next += 2)
            *(i < n ? &gram[i][j] : &weights[j]) = qcu_complex_sum(sums, next);
    qcu_solve_dense(n, gram, weights);
    QCU_BLAS(zero, QCU_NO_COEFFICIENTS, x);
    qcu_add_combination(weights, history->kept, n, x);
    return qcu_check_finite(history->context, sums, n * (n + 3), "b");
}

/* Collective: puts x first. The oldest solution makes way, or a new field is taken; without the
 * memory for that, nothing is kept. */
QCU_PRIVATE bool qcu_remember(qcu_history *history, const qcu_spinor *x) {
    if (history->depth == 0)
        return true;
    if (history->count < history->depth) {
        history->kept[history->count++] = qcu_take_like(&history->scope, x);
        if (!qcu_all_ok(history->context, true)) {
            qcu_forget(history);
            return false;
        }
    }
    const qcu_spinor newest = history->kept[history->count - 1];
    memmove(history->kept + 1, history->kept, sizeof newest * (size_t)(history->count - 1));
    history->kept[0] = newest;
    qcu_convert(x, &newest);
    return true;
}

/* Collective. x and b are known to fit the form and the history. A solve that ends short of its
 * tolerance leaves its best solution in x, and any other failure leaves x as it was. */
QCU_PRIVATE bool qcu_solve_remembering(qcu_history *history, qcu_dirac *dirac, const qcu_spinor *x,
                                       const qcu_spinor *b, qcu_solve_params params,
                                       qcu_solve_result *result) {
    qcu_scope scope = qcu_scope_open(dirac->context), guessing = qcu_scope_inside(&scope);
    const qcu_spinor fresh = qcu_take_like(&scope, x);
    qcu_prepared_form w;
    params.use_guess = history->count > 0;
    const bool ready = qcu_all_ok(dirac->context, true) &&
                       (!params.use_guess || (qcu_prepare_form(&w, &guessing, dirac, params.form,
                                                               QCU_NORMAL, x, QCU_EXACT_LINKS) &&
                                              qcu_guess(history, &w.op, &fresh, b)));
    qcu_scope_close(&guessing);
    const bool solved = ready && qcu_solve_inside(dirac, &fresh, b, &params, result) &&
                        qcu_remember(history, &fresh);
    qcu_error *error = &dirac->context->comm.error;
    const qcu_status status = error->status;
    if (solved || qcu_withdraw(error, QCU_ERROR_STAGNATED) ||
        qcu_withdraw(error, QCU_ERROR_MAX_ITERATIONS)) {
        qcu_convert(&fresh, x);
        error->status = error->status ? error->status : status;
    }
    qcu_scope_close(&scope);
    return solved;
}

QCU_PRIVATE bool qcu_check_depth(qcu_context *context, int depth, const char *name) {
    return QCU_REQUIRE(context, depth >= 0 && depth <= QCU_MAX_HISTORY,
                       "%s is %d, but must be 0 to %d", name, depth, QCU_MAX_HISTORY) &&
           qcu_require_same(context, depth, name);
}

QCU_API qcu_status qcu_history_create(qcu_context *context, int depth, qcu_history **history) {
    if (history)
        *history = NULL;
    if (!qcu_enter(context, __func__))
        return qcu_leave(context);
    qcu_history *created = QCU_NEW(context, qcu_history, 1);
    if (qcu_all_ok(context, created && QCU_REQUIRE_SET(context, history) &&
                                qcu_check_depth(context, depth, "depth"))) {
        created->serial = qcu_next_serial(context);
        created->context = qcu_context_retain(context);
        created->scope = qcu_scope_open(context);
        created->depth = depth;
        *history = created;
    } else {
        qcu_host_free(created);
    }
    return qcu_leave(context);
}

QCU_API void qcu_history_destroy(qcu_history *history) {
    if (!history)
        return;
    qcu_forget(history);
    qcu_context_destroy(history->context);
    qcu_host_free(history);
}

QCU_API qcu_status qcu_history_clear(qcu_context *context, qcu_history *history) {
    if (QCU_BEGIN(context, QCU_OWN(context, history)))
        qcu_forget(history);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_solve_with_history(qcu_context *context, qcu_dirac *dirac,
                                          qcu_history *history, qcu_spinor *x, const qcu_spinor *b,
                                          const qcu_solve_params *params,
                                          qcu_solve_result *result) {
    qcu_problem problem = QCU_ZEROED;
    problem.dirac = dirac;
    if (params)
        problem.params = *params;
    problem.params.mode = problem.params.mode ? problem.params.mode : QCU_NORMAL;
    if (QCU_BEGIN(
            context,
            QCU_OWN(context, history) && QCU_OWN(context, x) && qcu_check_single(context, x, "x") &&
                qcu_check_solve_fields(context, x, b, QCU_SOURCE_PER_COLUMN) &&
                qcu_check_dirac_system(context, &problem, x) && qcu_check_operand(dirac, x, "x") &&
                QCU_REQUIRE(context,
                            x->storage == QCU_F64 && b->storage == QCU_F64 &&
                                problem.params.mode == QCU_NORMAL,
                            "a history needs f64 fields and the mode QCU_NORMAL") &&
                (!history->count ||
                 qcu_check_alike(context, x, "x", &history->kept[0], "the history")) &&
                qcu_check_solve_params(context, &problem.params)))
        qcu_solve_remembering(history, dirac, x, b, problem.params, result);
    return qcu_leave(context);
}

#endif
