/* The K-cycle, as a preconditioner of the asymmetric Schur complement or its adjoint:
 *
 *     z = P D^-1 P^+ r, then sweeps of the smoother on z.
 *
 * D^-1 is a rough solve on the next level: GCR on its even-odd system, preconditioned in the same
 * way unless the level is the last. A residual on one parity is restricted as it is, since that of
 * the other is zero. Applying the cycle only enqueues, so on one GPU the loops of all levels nest
 * in the device loop of the solver that calls it. All ranks apply it together. */
#ifndef QCU_MULTIGRID_CYCLE_H
#define QCU_MULTIGRID_CYCLE_H

#include "../solve/even_odd.h"
#include "../solve/gcr.h"
#include "hierarchy.h"
#include "smoother.h"

/* The directions that GCR keeps on level 0, and below: near the critical mass, coarse levels stall
 * with fewer. */
enum { QCU_OUTER_KEPT = 6, QCU_COARSE_KEPT = 18 };

/* D x = b on one coarse level, as (1 + X^-1 Y) x = X^-1 b. GCR works on the even sites of its
 * fields; their odd sites and ghosts are the operators' work space. */
typedef struct qcu_coarse_solve {
    const qcu_coarse_level *level;
    const qcu_coarse_operator *op;
    const qcu_transfer *transfer;  /* from the finer level */
    struct qcu_coarse_solve *next; /* or NULL */
    int sweeps;
    qcu_linear_operator schur, preconditioner;
    qcu_gcr gcr;
    qcu_field b, scaled; /* the second is X^-1 b */
} qcu_coarse_solve;

/* out = x - X^-1 Y in. The diagonal blocks are 1, and M^+ has coarse operators of its own. */
QCU_PRIVATE void qcu_coarse_hop(const qcu_linear_operator *schur, qcu_mode mode, qcu_hop_end end,
                                const qcu_field *out, const qcu_field *in, const qcu_field *x) {
    const qcu_coarse_solve *s = (const qcu_coarse_solve *)schur->self;
    (void)mode, (void)end;
    qcu_apply_coarse_part(s->level, s->op, QCU_COARSE_HOPS, out, -1, in, x);
}

/* 1 - (X^-1 Y)^2, or without a checkerboard the whole of 1 + X^-1 Y. */
QCU_PRIVATE void qcu_apply_coarse_schur(const qcu_linear_operator *schur, qcu_mode mode,
                                        const qcu_field *out, const qcu_field *in,
                                        const qcu_fused *fused) {
    const qcu_coarse_solve *s = (const qcu_coarse_solve *)schur->self;
    const qcu_field in_even = qcu_parity_view(in, 0), in_odd = qcu_parity_view(in, 1),
                    out_even = qcu_parity_view(out, 0);
    (void)fused;
    if (s->level->lattice.checkered)
        qcu_reconstruct(schur, mode, &in_even, &in_odd, NULL);
    qcu_apply_coarse_part(s->level, s->op, QCU_COARSE_HOPS, &out_even, 1, in, in);
}

/* z = P D^-1 P^+ r, for fields of the level above that of `s`. */
QCU_PRIVATE void qcu_coarse_correction(qcu_coarse_solve *s, unsigned transfer_flags,
                                       const qcu_field *z, const qcu_field *r,
                                       qcu_active_mask active) {
    const bool checkered = s->level->lattice.checkered;
    const qcu_field source = qcu_parity_view(&s->gcr.r, 0),
                    scaled_even = qcu_parity_view(&s->scaled, 0),
                    scaled_odd = qcu_parity_view(&s->scaled, 1),
                    x_even = qcu_parity_view(&s->gcr.x, 0), x_odd = qcu_parity_view(&s->gcr.x, 1);
    qcu_restrict(s->transfer, transfer_flags, &s->b, r);
    qcu_apply_coarse_part(s->level, s->op, QCU_COARSE_INVERSE, checkered ? &s->scaled : &source, 1,
                          &s->b, NULL);
    if (checkered)
        qcu_reduce_source(&s->schur, QCU_PLAIN, &source, NULL, &scaled_even, &scaled_odd);
    qcu_enqueue_gcr(&s->gcr, active);
    if (checkered)
        qcu_reconstruct(&s->schur, QCU_PLAIN, &x_even, &x_odd, &scaled_odd);
    qcu_prolong(s->transfer, transfer_flags, z, &s->gcr.x);
}

/* The cycle from a coarse level down. A sweep is red-black Gauss-Seidel, or without a checkerboard
 * two steps of Jacobi. b, and in that case `scaled`, are free by now. */
QCU_PRIVATE void qcu_apply_coarse_cycle(const qcu_linear_operator *cycle, qcu_mode mode,
                                        const qcu_field *z, const qcu_field *r,
                                        const qcu_fused *fused) {
    const qcu_coarse_solve *s = (const qcu_coarse_solve *)cycle->self;
    const bool checkered = s->level->lattice.checkered;
    const qcu_field unscaled = qcu_parity_view(&s->b, 0), z_even = qcu_parity_view(z, 0),
                    between = checkered ? qcu_parity_view(z, 1) : s->scaled;
    qcu_apply_coarse_part(s->level, s->op, QCU_COARSE_SITE, &unscaled, 1, r, NULL);
    qcu_coarse_correction(s->next, QCU_ROUGH_TRANSFER, &z_even, &unscaled, fused->active);
    for (int sweep = 0; sweep < s->sweeps; ++sweep) {
        qcu_coarse_hop(&s->schur, mode, QCU_THEN_INVERSE, &between, &z_even, checkered ? NULL : r);
        qcu_coarse_hop(&s->schur, mode, QCU_THEN_INVERSE, &z_even, &between, r);
    }
}

/* It points to itself, so it stays where it is prepared. */
typedef struct qcu_cycle {
    qcu_linear_operator op;
    unsigned transfer_flags; /* with g_5 where g_5 D g_5 stands for D^+ */
    int sweeps;
    qcu_smoother smoother;
    qcu_coarse_solve coarse[QCU_MAX_COARSE_LEVELS];
} qcu_cycle;

/* `mode` is the one that it was prepared for. */
QCU_PRIVATE void qcu_apply_cycle(const qcu_linear_operator *cycle, qcu_mode mode,
                                 const qcu_field *z, const qcu_field *r, const qcu_fused *fused) {
    qcu_cycle *c = (qcu_cycle *)cycle->self;
    qcu_coarse_correction(c->coarse, c->transfer_flags, z, r, fused->active);
    qcu_smooth(&c->smoother, mode, c->sweeps, z, r, fused->active);
}

/* Wires up the coarse levels of a zeroed cycle, and takes their work space. */
QCU_PRIVATE void qcu_take_coarse_solves(qcu_cycle *c, qcu_scope *scope, const qcu_multigrid *mg,
                                        int dagger, int columns) {
    static const qcu_blocks blocks = {NULL, qcu_coarse_hop};
    const qcu_multigrid_params *p = &mg->info.params;
    for (int l = 0; l + 1 < p->levels; ++l) {
        qcu_coarse_solve *s = &c->coarse[l];
        s->level = &mg->coarse[l];
        s->op = &s->level->operators[dagger];
        s->transfer = &mg->transfers[l];
        s->b = qcu_take_coarse_field(scope, s->level, columns);
        s->scaled = qcu_take_like(scope, &s->b);
        s->schur.apply = qcu_apply_coarse_schur;
        s->schur.like = qcu_pattern_like(&s->b, QCU_F32, columns);
        s->schur.traits = QCU_RECORDABLE;
        s->schur.self = s;
        if (l + 2 < p->levels) {
            s->next = s + 1;
            s->sweeps = p->smoothing[l + 1];
            s->preconditioner = s->schur;
            s->preconditioner.apply = qcu_apply_coarse_cycle;
            s->gcr.preconditioner = &s->preconditioner;
        }
        s->schur.blocks = &blocks;
        s->gcr.op = &s->schur;
        s->gcr.kept = p->iterations[l] < QCU_COARSE_KEPT ? p->iterations[l] : (int)QCU_COARSE_KEPT;
        s->gcr.numbers = (int64_t)s->level->lattice.even * s->level->n;
        qcu_prepare_gcr(&s->gcr, scope);
    }
}

/* For f32 fields like `like`, on one parity, once qcu_ready_multigrid has succeeded for this mode.
 * The smoother works in the storage `smoothing`. False on all ranks if one fails. */
QCU_PRIVATE bool qcu_prepare_cycle(qcu_cycle *c, qcu_scope *scope, qcu_dirac *dirac, qcu_mode mode,
                                   qcu_storage smoothing, const qcu_field *like) {
    qcu_multigrid *mg = qcu_multigrid_in(dirac);
    const qcu_multigrid_params *p = &mg->info.params;
    const int dagger = qcu_needs_dagger(dirac, mode == QCU_ADJOINT);
    memset(c, 0, sizeof *c);
    c->op.apply = qcu_apply_cycle;
    c->op.like = qcu_pattern_like(like, QCU_F32, like->columns);
    c->op.traits = QCU_RECORDABLE;
    c->op.self = c;
    c->transfer_flags =
        QCU_ROUGH_TRANSFER | (mode == QCU_ADJOINT && !dagger ? QCU_TRANSFER_WITH_GAMMA5 : 0);
    c->sweeps = p->smoothing[0];
    qcu_take_coarse_solves(c, scope, mg, dagger, like->columns);
    if (!qcu_prepare_smoother(&c->smoother, scope, dirac, smoothing, like))
        return false;
    for (int l = 0; l + 1 < p->levels; ++l) {
        qcu_gcr_order orders[QCU_MAX_BATCH] = QCU_ZEROED;
        for (int column = 0; column < like->columns; ++column) {
            orders[column].tolerance2 = p->tolerance[l] * p->tolerance[l];
            orders[column].limit = p->iterations[l];
        }
        qcu_reserve_coarse_halo(&mg->coarse[l].lattice, &c->coarse[l].b);
        qcu_set_gcr_orders(&c->coarse[l].gcr, orders);
        qcu_round_transfer(dirac->context, &mg->transfers[l],
                           l == 0 ? qcu_first_parity(like->sites) : 0);
    }
    return qcu_all_ok(dirac->context, true);
}

#endif
