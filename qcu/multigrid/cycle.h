/* The K-cycle, as a preconditioner of the asymmetric Schur complement or its adjoint:
 *
 *     z = P D^-1 P^+ r, then sweeps of the smoother on z.
 *
 * D^-1 is a rough solve on the next level: GCR on its even-odd system, preconditioned in the same
 * way, or on the last level by sweeps alone. A residual on one parity is restricted as it is, since
 * that of the other is zero. Applying the cycle only enqueues, so on one GPU the loops of all
 * levels nest in the device loop of the solver that calls it. All ranks apply it together. */
#ifndef QCU_MULTIGRID_CYCLE_H
#define QCU_MULTIGRID_CYCLE_H

#include "../solve/even_odd.h"
#include "../solve/gcr.h"
#include "hierarchy.h"
#include "smoother.h"

/* The directions that a coarse GCR keeps, and the sweeps in each iteration of the last. */
enum { QCU_COARSE_KEPT = 18, QCU_LAST_SWEEPS = 3 };

/* D x = b on one coarse level, as (1 + X^-1 Y) x = X^-1 b. GCR works on the even sites of its
 * fields; their odd sites and ghosts are the operators' work space. */
typedef struct qcu_coarse_solve {
    const qcu_coarse_operator *op;
    const qcu_transfer *transfer;  /* from the finer level */
    struct qcu_coarse_solve *next; /* or NULL */
    bool with_gamma5;              /* g_5 D g_5 stands for D^+ */
    float gain;                    /* on the correction */
    int sweeps;
    qcu_linear_operator schur, preconditioner;
    qcu_gcr gcr;
    qcu_field b, scaled; /* the second is X^-1 b */
} qcu_coarse_solve;

/* out = x - X^-1 Y in. The diagonal blocks are 1, and M^+ has coarse operators of its own. */
QCU_PRIVATE void qcu_coarse_hop(const qcu_linear_operator *schur, qcu_mode mode, qcu_hop_end end,
                                const qcu_field *out, const qcu_field *in, const qcu_field *x) {
    (void)mode, (void)end;
    qcu_apply_coarse_part(((const qcu_coarse_solve *)schur->self)->op, QCU_COARSE_HOPS, out, -1, in,
                          x);
}

/* 1 - (X^-1 Y)^2, or without a checkerboard the whole of 1 + X^-1 Y. */
QCU_PRIVATE void qcu_apply_coarse_schur(const qcu_linear_operator *schur, qcu_mode mode,
                                        const qcu_field *out, const qcu_field *in,
                                        const qcu_fused *fused) {
    const qcu_coarse_operator *op = ((const qcu_coarse_solve *)schur->self)->op;
    const qcu_field in_odd = qcu_parity_view(in, 1), out_even = qcu_parity_view(out, 0);
    (void)fused;
    if (op->lattice.checkered)
        qcu_reconstruct(schur, mode, in, &in_odd, NULL);
    qcu_apply_coarse_part(op, QCU_COARSE_HOPS, &out_even, 1, in, in);
}

/* z = P D^-1 P^+ r, for fields of the level above that of `s`, which may be the same. */
QCU_PRIVATE void qcu_coarse_correction(qcu_coarse_solve *s, const qcu_field *z, const qcu_field *r,
                                       qcu_active_mask active) {
    const bool checkered = s->op->lattice.checkered;
    const qcu_field source = qcu_parity_view(&s->gcr.r, 0), x_odd = qcu_parity_view(&s->gcr.x, 1),
                    scaled_odd = qcu_parity_view(&s->scaled, 1);
    qcu_product down = qcu_restriction(s->transfer, QCU_ROUGH, &s->b, r);
    down.weight[1] = s->with_gamma5 ? -1 : 1;
    qcu_product up = qcu_adjoint_product(&down);
    up.weight[0] *= s->gain;
    up.weight[1] *= s->gain;
    up.in.data = s->gcr.x.data;
    up.out.data = z->data;
    qcu_multiply(r->context, &down);
    qcu_apply_coarse_part(s->op, QCU_COARSE_INVERSE, checkered ? &s->scaled : &source, 1, &s->b,
                          NULL);
    if (checkered)
        qcu_reduce_source(&s->schur, QCU_PLAIN, &source, NULL, &s->scaled, &scaled_odd);
    qcu_enqueue_gcr(&s->gcr, active);
    if (checkered)
        qcu_reconstruct(&s->schur, QCU_PLAIN, &s->gcr.x, &x_odd, &scaled_odd);
    qcu_multiply(r->context, &up);
}

/* The cycle from a coarse level down. b, and without a checkerboard `scaled`, are free by now. */
QCU_PRIVATE void qcu_apply_coarse_cycle(const qcu_linear_operator *cycle, qcu_mode mode,
                                        const qcu_field *z, const qcu_field *r,
                                        const qcu_fused *fused) {
    const qcu_coarse_solve *s = (const qcu_coarse_solve *)cycle->self;
    const qcu_field unscaled = qcu_parity_view(&s->b, 0);
    (void)mode;
    if (s->next) {
        qcu_apply_coarse_part(s->op, QCU_COARSE_SITE, &unscaled, 1, r, NULL);
        qcu_coarse_correction(s->next, z, &unscaled, fused->active);
    }
    qcu_smooth_coarse(s->op, s->sweeps, z, s->next ? z : r, r, &s->scaled);
}

/* It points to itself, so it stays where it is prepared. */
typedef struct qcu_cycle {
    qcu_linear_operator op;
    int sweeps;
    qcu_smoother smoother;
    qcu_coarse_solve coarse[QCU_MAX_COARSE_LEVELS];
} qcu_cycle;

/* `mode` is the one that it was prepared for. */
QCU_PRIVATE void qcu_apply_cycle(const qcu_linear_operator *cycle, qcu_mode mode,
                                 const qcu_field *z, const qcu_field *r, const qcu_fused *fused) {
    qcu_cycle *c = (qcu_cycle *)cycle->self;
    qcu_coarse_correction(c->coarse, z, r, fused->active);
    qcu_smooth(&c->smoother, mode, c->sweeps, z, r, fused->active);
}

/* Wires up the zeroed solve on level l + 1, and takes its work space. All ranks together. */
QCU_PRIVATE void qcu_prepare_coarse_solve(qcu_coarse_solve *s, qcu_scope *scope,
                                          const qcu_multigrid *mg, int dagger, int l, int columns) {
    static const qcu_blocks blocks = {NULL, qcu_coarse_hop};
    const qcu_multigrid_params *p = &mg->info.params;
    s->op = &mg->coarse[dagger].levels[l];
    s->transfer = &mg->transfers[l];
    s->next = l + 2 < p->levels ? s + 1 : NULL;
    s->sweeps = s->next ? p->smoothing[l + 1] : (int)QCU_LAST_SWEEPS;
    /* The edges of the blocks make the low modes of level 1 heavier than those of M, and a
     * solve on further levels falls short of them too. */
    s->gain = l > 0 ? 1 : s->next ? 1.3F : 1.2F;
    s->b = qcu_take_coarse_field(scope, s->transfer, columns);
    s->scaled = qcu_take_like(scope, &s->b);
    s->preconditioner = qcu_operator_of(qcu_apply_coarse_cycle, s, &s->b, QCU_RECORDABLE);
    s->schur = qcu_operator_of(qcu_apply_coarse_schur, s, &s->b, QCU_RECORDABLE);
    s->schur.blocks = &blocks;
    s->gcr.op = &s->schur;
    s->gcr.preconditioner = &s->preconditioner;
    s->gcr.kept = p->iterations[l] < QCU_COARSE_KEPT ? p->iterations[l] : (int)QCU_COARSE_KEPT;
    s->gcr.restart = p->iterations[l] < QCU_MAX_RESTART ? p->iterations[l] : (int)QCU_MAX_RESTART;
    s->gcr.numbers = (int64_t)s->op->lattice.even * s->op->n;
    qcu_prepare_gcr(&s->gcr, scope);
    if (!qcu_all_ok(scope->context, !scope->forecast))
        return;
    qcu_gcr_order orders[QCU_MAX_BATCH] = QCU_ZEROED;
    for (int column = 0; column < columns; ++column) {
        orders[column].tolerance2 = p->tolerance[l] * p->tolerance[l];
        orders[column].limit = p->iterations[l];
    }
    qcu_set_gcr_orders(&s->gcr, orders);
    /* So that the buffers do not grow in a loop. */
    qcu_exchange_coarse(&s->op->lattice, s->op->lattice.split, &s->b);
}

/* For f32 fields like `like`, on one parity and without gaps. The smoother works in the storage
 * `smoothing`. False on all ranks if one fails. */
QCU_PRIVATE bool qcu_prepare_cycle(qcu_cycle *c, qcu_scope *scope, qcu_dirac *dirac,
                                   const qcu_multigrid *mg, qcu_mode mode, qcu_storage smoothing,
                                   const qcu_field *like) {
    const int dagger = qcu_needs_dagger(dirac, mode);
    memset(c, 0, sizeof *c);
    c->op = qcu_operator_of(qcu_apply_cycle, c, like, QCU_RECORDABLE);
    c->sweeps = mg->info.params.smoothing[0];
    c->coarse[0].with_gamma5 = mode == QCU_ADJOINT && !dagger;
    for (int l = 0; l + 1 < mg->info.params.levels; ++l)
        qcu_prepare_coarse_solve(&c->coarse[l], scope, mg, dagger, l, like->columns);
    return qcu_prepare_smoother(&c->smoother, scope, dirac, smoothing, like);
}

#endif
