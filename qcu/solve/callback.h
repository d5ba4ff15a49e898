/* A caller's functions as a linear operator: A + shift, or the Schur complement of its blocks,
 *
 *     A^ = A_pp - A_pq A_qq^-1 A_qp.
 */
#ifndef QCU_SOLVE_CALLBACK_H
#define QCU_SOLVE_CALLBACK_H

#include "../blas/run.h"
#include "linear_operator.h"

/* `op` points to it, so it is not copied. */
typedef struct qcu_callback {
    qcu_linear_operator op;
    qcu_operator callers;
    double shift;
    bool checked[2];      /* a loop has applied it, or its adjoint */
    qcu_field between[2]; /* for the Schur complement; on either parity */
} qcu_callback;

/* Applies A, or else `block`. If that fails on any rank, the next sums are NaN on all.
 *
 * A function may wait for other ranks, or leave before it does; so all ranks learn of a failure at
 * once, and none calls again. One that only enqueues is spared those two all-reduces. A rank that
 * has failed then goes on calling it, since the others count on its halos. */
QCU_PRIVATE void qcu_call_back(const qcu_operator *callers, const qcu_block *block, qcu_mode mode,
                               const qcu_field *out, const qcu_field *in) {
    qcu_context *context = out->context;
    qcu_error *error = &context->comm.error;
    if ((!callers->only_enqueues || context->comm.size == 1) && !qcu_all_ok(context, true))
        return;
    const qcu_error before = *error;
    /* The function gets handles, with those of their parities and columns. */
    qcu_field handles[2][3 * (1 + QCU_MAX_BATCH)], *to = handles[0], *from = handles[1];
    for (int i = 0; i < 2; ++i) {
        handles[i][0] = qcu_column_view(i ? in : out, 0, out->columns);
        handles[i][0].serial = qcu_next_serial(context);
        qcu_make_handles(handles[i]);
    }
    const qcu_status status =
        block ? callers->apply_block(context, callers->user, *block, mode, to, from)
              : (mode == QCU_ADJOINT ? callers->apply_adjoint
                                     : callers->apply)(context, callers->user, to, from);
    error->call = before.call;
    if (before.status != QCU_OK) {
        *error = before;
    } else if (status != QCU_OK && status != error->status) {
        error->status = QCU_OK;
        qcu_record_failure(error, status, "the caller's operator returned \"%s\"",
                           qcu_status_text(status));
    } else if (!callers->only_enqueues) {
        error->status = status; /* it may have recovered from a failed call of its own */
    }
    if (!callers->only_enqueues)
        qcu_all_ok(context, true);
}

QCU_PRIVATE void qcu_apply_callers_block(const qcu_linear_operator *schur, qcu_mode mode,
                                         qcu_block block, const qcu_field *out,
                                         const qcu_field *in) {
    qcu_call_back(&((const qcu_callback *)schur->self)->callers, &block, mode, out, in);
}

QCU_PRIVATE qcu_field qcu_between(const qcu_linear_operator *schur, int which, int parity,
                                  int columns) {
    qcu_field view =
        qcu_column_view(&((const qcu_callback *)schur->self)->between[which], 0, columns);
    view.sites = qcu_sites_of(parity);
    return view;
}

QCU_PRIVATE void qcu_callers_hop(const qcu_linear_operator *schur, qcu_mode mode, qcu_hop_end end,
                                 const qcu_field *out, const qcu_field *in, const qcu_field *x) {
    const qcu_field hopped = qcu_between(schur, 0, qcu_first_parity(out->sites), out->columns);
    qcu_apply_callers_block(schur, mode, QCU_HOP_BLOCK, &hopped, in);
    if (x)
        QCU_BLAS(xpay, qcu_reals(-1, 0, 0), x, &hopped);
    else
        QCU_BLAS(ax, qcu_reals(-1, 0, 0), &hopped);
    if (end == QCU_THEN_INVERSE)
        qcu_apply_callers_block(schur, mode, QCU_INVERSE_BLOCK, out, &hopped);
    else
        qcu_convert(&hopped, out);
}

QCU_PRIVATE void qcu_apply_callers_schur(const qcu_linear_operator *op, qcu_mode mode,
                                         const qcu_field *out, const qcu_field *in) {
    const int parity = qcu_first_parity(in->sites);
    const qcu_field there = qcu_between(op, 0, 1 - parity, in->columns),
                    inverted = qcu_between(op, 1, 1 - parity, in->columns),
                    back = qcu_between(op, 0, parity, in->columns);
    qcu_apply_callers_block(op, mode, QCU_HOP_BLOCK, &there, in);
    qcu_apply_callers_block(op, mode, QCU_INVERSE_BLOCK, &inverted, &there);
    qcu_apply_callers_block(op, mode, QCU_HOP_BLOCK, &back, &inverted);
    qcu_apply_callers_block(op, mode, QCU_DIAGONAL_BLOCK, out, in);
    QCU_BLAS(mxpy, QCU_NO_COEFFICIENTS, &back, out);
}

/* A loop gives the same fields each time. So if the functions only enqueue, the ranks compare the
 * calls that those make only once, and after that each checks by itself, as in a recording. */
QCU_PRIVATE void qcu_apply_callback(const qcu_linear_operator *op, qcu_mode mode,
                                    const qcu_field *out, const qcu_field *in,
                                    const qcu_fused *fused) {
    qcu_callback *c = (qcu_callback *)op->self;
    bool *alone = &out->context->comm.checks_alone;
    const bool before = *alone, in_loop = fused->active.states != NULL;
    *alone = before || (c->callers.only_enqueues && c->checked[mode == QCU_ADJOINT]);
    c->checked[mode == QCU_ADJOINT] = in_loop && !before;
    if (op->blocks)
        qcu_apply_callers_schur(op, mode, out, in);
    else
        qcu_call_back(&c->callers, NULL, mode, out, in);
    if (c->shift != 0)
        QCU_BLAS(axpy, qcu_reals(c->shift, 0, 0), in, out);
    *alone = before;
}

/* Functions may derive their data on first use, which must not happen in a recording. */
QCU_PRIVATE void qcu_warm_up(const qcu_linear_operator *op, const qcu_scope *outer) {
    qcu_scope scope = qcu_scope_inside(outer);
    const qcu_field in = qcu_take_like(&scope, &op->like), out = qcu_take_like(&scope, &op->like);
    if (!scope.forecast && qcu_healthy(scope.context)) {
        qcu_field_clear(&in);
        qcu_apply_operator(op, QCU_PLAIN, &out, &in);
        if (op->traits & QCU_HAS_ADJOINT && !(op->traits & QCU_HERMITIAN))
            qcu_apply_operator(op, QCU_ADJOINT, &out, &in);
    }
    qcu_scope_close(&scope);
}

typedef enum qcu_callers_form { QCU_CALLERS_OPERATOR, QCU_CALLERS_COMPLEMENT } qcu_callers_form;

/* For inputs like `like`, on one parity for the complement. All ranks get the same answer. */
QCU_PRIVATE bool qcu_prepare_callback(qcu_callback *c, qcu_scope *scope,
                                      const qcu_operator *callers, qcu_callers_form form,
                                      const qcu_field *like) {
    static const qcu_blocks blocks = {qcu_apply_callers_block, qcu_callers_hop};
    const bool schur = form == QCU_CALLERS_COMPLEMENT;
    memset(c, 0, sizeof *c);
    c->callers = *callers;
    c->op = qcu_operator_of(
        qcu_apply_callback, c, like,
        (callers->hermitian || (schur && callers->hermitian_schur) ? QCU_HERMITIAN : 0) |
            (callers->apply_adjoint ? QCU_HAS_ADJOINT : 0) |
            (callers->only_enqueues ? QCU_RECORDABLE : 0));
    c->op.blocks = schur ? &blocks : NULL;
    for (int i = 0; schur && i < 2; ++i)
        c->between[i] = qcu_take_like(scope, like);
    if (QCU_DEVICE_LOOPS && qcu_can_record(&c->op))
        qcu_warm_up(&c->op, scope);
    return qcu_all_ok(scope->context, true);
}

#endif
