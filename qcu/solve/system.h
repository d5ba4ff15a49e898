/* The operator that a solver iterates with: the library's or a caller's. */
#ifndef QCU_SOLVE_SYSTEM_H
#define QCU_SOLVE_SYSTEM_H

#include "../dirac/wilson/forms.h"
#include "../invert/api.h"

typedef struct qcu_system {
    const qcu_operator *callers; /* or NULL for `bound` in `mode` */
    qcu_wilson bound;
    qcu_mode mode;
    double shift; /* added to a caller's operator */
} qcu_system;

/* Collective. If the function fails on any rank, all ranks fail and their next sums are NaN. */
QCU_PRIVATE void qcu_call_back(qcu_apply_function function, void *user, const qcu_spinor *out,
                               const qcu_spinor *in) {
    qcu_context *context = out->context;
    qcu_error *error = &context->comm.error;
    if (!qcu_all_ok(context, true))
        return;
    qcu_spinor handles[2][3] = {{*out}, {*in}};
    for (int i = 0; i < 2; ++i) {
        handles[i][0].memory.data = NULL;
        qcu_attach_parts(handles[i]);
    }
    const char *const call = error->call;
    const qcu_status status = function(context, user, handles[0], handles[1]);
    error->call = call;
    if (status == QCU_OK || status != error->status) {
        error->status = QCU_OK;
        if (status != QCU_OK)
            qcu_record_failure(error, status, "the caller's operator returned \"%s\"",
                               qcu_status_text(status));
    }
    qcu_all_ok(context, true);
}

QCU_PRIVATE bool qcu_is_hermitian(const qcu_system *system) {
    return system->callers ? system->callers->hermitian : system->mode == QCU_NORMAL;
}

QCU_PRIVATE bool qcu_has_adjoint(const qcu_system *system) {
    return !system->callers || system->callers->hermitian || system->callers->apply_adjoint;
}

/* Collective. The adjoint is for a system that is not Hermitian. `tail` may be NULL, and must be
 * for a caller's operator. */
QCU_PRIVATE void qcu_apply_system_with(const qcu_system *system, bool adjoint,
                                       const qcu_spinor *out, const qcu_spinor *in,
                                       const qcu_reduction *tail) {
    if (system->callers)
        qcu_call_back(adjoint ? system->callers->apply_adjoint : system->callers->apply,
                      system->callers->user, out, in);
    else
        qcu_apply_bound(&system->bound,
                        !adjoint                    ? system->mode
                        : system->mode == QCU_PLAIN ? QCU_ADJOINT
                                                    : QCU_PLAIN,
                        out, in, tail);
    if (system->callers && system->shift != 0)
        QCU_BLAS(axpy, qcu_reals(system->shift, 0, 0), in, out);
}

QCU_PRIVATE void qcu_apply_system(const qcu_system *system, const qcu_spinor *out,
                                  const qcu_spinor *in) {
    qcu_apply_system_with(system, false, out, in, NULL);
}

/* Collective: r = scale b - A x for r and x in f64. Returns |r|^2. */
QCU_PRIVATE double qcu_true_residual(const qcu_system *system, const qcu_spinor *r, double scale,
                                     const qcu_spinor *b, const qcu_spinor *x) {
    qcu_apply_system(system, r, x);
    QCU_BLAS(residual, qcu_reals(scale, 0, 0), b, r);
    return qcu_real_sum(r->context);
}

#endif
