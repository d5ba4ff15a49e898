/* The K-cycle. Every level runs GCR on its even-odd system, preconditioned by a solve on the next
 * level and then smoothing. A residual on one parity is restricted as it is, since the other's is
 * zero. */
#ifndef QCU_MULTIGRID_CYCLE_H
#define QCU_MULTIGRID_CYCLE_H

#include "gcr.h"
#include "hierarchy.h"
#include "smoother.h"

/* Coarse levels keep all the directions they can: near the critical mass they stall with fewer. */
enum { QCU_COARSE_FIELDS = 6, QCU_OUTER_KEPT = 6 };

/* A solve of D x = b on one coarse level. */
typedef struct qcu_coarse_solve {
    qcu_batch_gcr gcr;
    const qcu_coarse_level *level;
    const qcu_coarse_operator *op;
    const qcu_transfer *transfer; /* to the next level, or NULL */
    struct qcu_coarse_solve *next;
    int sweeps;
    qcu_columns b, scaled; /* the second is X^-1 b */
    qcu_allocation memory;
} qcu_coarse_solve;

/* Collective: out = weight part in + extra. */
QCU_PRIVATE void qcu_apply_coarse_part(const qcu_coarse_solve *s, qcu_coarse_part part,
                                       qcu_sites sites, qcu_columns out, float weight,
                                       qcu_columns in, const qcu_columns *extra) {
    qcu_product p =
        qcu_coarse_product(s->level, s->op, part, sites, out, in, s->gcr.fields.columns);
    p.weight[0] = p.weight[1] = weight;
    if (extra)
        p.extra = *extra;
    if (part == QCU_COARSE_HOPS)
        qcu_exchange_coarse(s->gcr.context, &s->level->lattice, 15, in, s->level->n, p.columns);
    qcu_multiply(s->gcr.context, &p);
}

/* Collective: from b to x. The system is 1 + X^-1 Y, reduced to the even sites if there are odd
 * ones. */
QCU_PRIVATE void qcu_solve_coarse(qcu_coarse_solve *s) {
    const qcu_gcr_fields *f = &s->gcr.fields;
    const bool checkered = s->level->lattice.checkered;
    qcu_apply_coarse_part(s, QCU_COARSE_INVERSE, QCU_ALL_SITES, checkered ? s->scaled : f->r, 1,
                          s->b, NULL);
    if (checkered)
        qcu_apply_coarse_part(s, QCU_COARSE_HOPS, QCU_EVEN_SITES, f->r, -1, s->scaled, &s->scaled);
    qcu_run_batch_gcr(&s->gcr);
    if (checkered)
        qcu_apply_coarse_part(s, QCU_COARSE_HOPS, QCU_ODD_SITES, f->x, -1, f->x, &s->scaled);
}

/* Collective: z = P D^-1 P^+ r, on these sites of the level above `coarse`. */
QCU_PRIVATE void qcu_correct_from_below(qcu_coarse_solve *coarse, const qcu_transfer *transfer,
                                        qcu_sites sites, bool mirrored, qcu_columns z,
                                        qcu_columns r) {
    const int columns = coarse->gcr.fields.columns;
    const qcu_crossing down = {r, coarse->b, sites, columns, true, mirrored},
                       up = {z, coarse->gcr.fields.x, sites, columns, true, mirrored};
    qcu_restrict(coarse->gcr.context, transfer, &down);
    qcu_solve_coarse(coarse);
    qcu_prolong(coarse->gcr.context, transfer, &up);
}

/* Collective. The odd sites of z are work space; without a checkerboard, q is. */
QCU_PRIVATE void qcu_direct_coarse(void *owner) {
    const qcu_coarse_solve *s = (const qcu_coarse_solve *)owner;
    const qcu_gcr_fields *f = &s->gcr.fields;
    const bool checkered = s->level->lattice.checkered;
    const qcu_columns between = checkered ? f->z : f->q;
    if (s->next) {
        qcu_apply_coarse_part(s, QCU_COARSE_SITE, QCU_EVEN_SITES, s->b, 1, f->r, NULL);
        qcu_correct_from_below(s->next, s->transfer, QCU_EVEN_SITES, false, f->z, s->b);
    }
    for (int sweep = 0; sweep < s->sweeps; ++sweep) {
        qcu_apply_coarse_part(s, QCU_COARSE_HOPS, checkered ? QCU_ODD_SITES : QCU_EVEN_SITES,
                              between, -1, f->z, checkered ? NULL : &f->r);
        qcu_apply_coarse_part(s, QCU_COARSE_HOPS, QCU_EVEN_SITES, f->z, -1, between, &f->r);
    }
    if (checkered)
        qcu_apply_coarse_part(s, QCU_COARSE_HOPS, QCU_ODD_SITES, f->z, -1, f->z, NULL);
    qcu_apply_coarse_part(s, QCU_COARSE_HOPS, QCU_EVEN_SITES, f->q, 1, f->z, &f->z);
}

/* GCR in f32 on the asymmetric Schur complement or its adjoint, from r to x. It holds its own
 * addresses, so it stays where it is made. */
typedef struct qcu_cycle {
    qcu_dirac *dirac;
    bool adjoint, mirrored; /* the second: g_5 D g_5 stands for D^+ */
    qcu_spinor x, r, z, q;
    qcu_wilson schur;
    qcu_smoother smoother;
    qcu_batch_gcr gcr;
    qcu_coarse_solve coarse[QCU_MAX_COARSE_LEVELS];
#if QCU_ON_CUDA
    qcu_recording recording;
#endif
} qcu_cycle;

QCU_PRIVATE void qcu_direct_fine(void *owner) {
    qcu_cycle *c = (qcu_cycle *)owner;
    const qcu_multigrid *mg = c->dirac->multigrid;
    qcu_correct_from_below(c->coarse, mg->transfers, c->r.sites, c->mirrored, c->gcr.fields.z,
                           c->gcr.fields.r);
    qcu_smooth(&c->smoother, c->adjoint, mg->info.params.smoothing[0], &c->z, &c->r);
    qcu_apply_bound(&c->schur, (qcu_mode)c->adjoint, &c->q, &c->z, NULL);
}

/* M^+ needs operators of its own unless it is g_5 M g_5. */
QCU_PRIVATE int qcu_needs_dagger(const qcu_dirac *dirac, bool adjoint) {
    const qcu_dirac_params *p = &dirac->params;
    return adjoint && (p->twist != 0 || p->chemical_potential != 0 || p->time_forward);
}

/* Not collective. */
QCU_PRIVATE bool qcu_take_coarse_solve(qcu_cycle *c, int l) {
    qcu_context *context = c->dirac->context;
    qcu_multigrid *mg = c->dirac->multigrid;
    const qcu_multigrid_params *p = &mg->info.params;
    const int columns = c->r.columns;
    qcu_coarse_solve *s = &c->coarse[l];
    s->level = &mg->coarse[l];
    s->op = &s->level->side[qcu_needs_dagger(c->dirac, c->adjoint)];
    if (l + 2 < p->levels) {
        s->next = s + 1;
        s->transfer = &mg->transfers[l + 1];
        s->sweeps = p->smoothing[l + 1];
    }
    const size_t bytes = qcu_coarse_field_bytes(s->level);
    if (!qcu_pool_take(&context->pool, &s->memory, bytes * (size_t)columns * QCU_COARSE_FIELDS) ||
        !qcu_take_gcr(context, &s->gcr, (int64_t)s->level->lattice.even * s->level->n, columns,
                      p->iterations[l] < QCU_MAX_KEPT ? p->iterations[l] : (int)QCU_MAX_KEPT))
        return false;
    qcu_gcr_fields *f = &s->gcr.fields;
    qcu_columns *const fields[QCU_COARSE_FIELDS] = {&s->b, &s->scaled, &f->x, &f->r, &f->z, &f->q};
    for (size_t i = 0; i < QCU_COARSE_FIELDS; ++i) {
        fields[i]->data = (char *)s->memory.data + bytes * (size_t)columns * i;
        fields[i]->stride = bytes;
    }
    f->z = s->next ? f->z : f->r;
    f->parent = (l ? s[-1].gcr : c->gcr).fields.state->active;
    s->gcr.direct = qcu_direct_coarse;
    s->gcr.owner = s;
    qcu_gcr_column orders[QCU_MAX_BATCH] = QCU_ZEROED;
    for (int column = 0; column < columns; ++column) {
        orders[column].tolerance2 = p->tolerance[l] * p->tolerance[l];
        orders[column].limit = p->iterations[l];
    }
    qcu_instruct_gcr(&s->gcr, orders);
    qcu_halve_transfer(context, &mg->transfers[l], l == 0 && c->r.sites == QCU_ODD_SITES);
    return true;
}

/* Collective, for fields on the sites of `like` and current coarse operators. The cycle starts
 * zeroed, and goes to qcu_give_back_cycle in any case. */
QCU_PRIVATE bool qcu_take_cycle(qcu_cycle *c, qcu_dirac *dirac, bool adjoint, qcu_storage smoothing,
                                const qcu_spinor *like, int kept) {
    qcu_context *context = dirac->context;
    qcu_spinor *const fields[] = {&c->x, &c->r, &c->z, &c->q};
    qcu_columns *const columns[] = {&c->gcr.fields.x, &c->gcr.fields.r, &c->gcr.fields.z,
                                    &c->gcr.fields.q};
    c->dirac = dirac;
    c->adjoint = adjoint;
    c->mirrored = adjoint && !qcu_needs_dagger(dirac, adjoint);
    c->gcr.direct = qcu_direct_fine;
    c->gcr.owner = c;
    c->gcr.fields.blocked = true;
    bool ok =
        qcu_take_gcr(context, &c->gcr, (int64_t)context->geometry.sites * 4 * context->colours,
                     like->columns, kept);
    for (int i = 0; ok && i < 4; ++i) {
        ok = qcu_take_spinor(fields[i], like, QCU_F32, like->columns);
        *columns[i] = qcu_columns_of(fields[i]);
    }
    for (int l = 0; ok && l + 1 < dirac->multigrid->info.params.levels; ++l)
        ok = qcu_take_coarse_solve(c, l);
    if (!qcu_all_ok(context, ok) ||
        !qcu_bind(&c->schur, dirac, QCU_SCHUR_ASYMMETRIC, QCU_PLAIN, QCU_F32, &c->r, false) ||
        !qcu_take_smoother(&c->smoother, dirac, smoothing, &c->r))
        return false;
    const qcu_active_mask active = {c->gcr.fields.state->active, 1};
    c->schur.active = c->smoother.bound.active = active;
#if QCU_ON_CUDA
    if (!context->geometry.split)
        c->recording = qcu_record(&context->device, qcu_run_batch_gcr, &c->gcr);
#endif
    return qcu_all_ok(context, true);
}

QCU_PRIVATE void qcu_give_back_cycle(qcu_context *context, qcu_cycle *c) {
    qcu_spinor *const fields[] = {&c->x, &c->r, &c->z, &c->q};
#if QCU_ON_CUDA
    qcu_discard(c->recording);
#endif
    for (int i = 0; i < 4; ++i)
        qcu_give_back_spinor(fields[i]);
    for (int l = 0; l < QCU_MAX_COARSE_LEVELS; ++l) {
        qcu_give_back_gcr(context, &c->coarse[l].gcr);
        qcu_pool_give_back(&context->pool, &c->coarse[l].memory);
    }
    qcu_give_back_gcr(context, &c->gcr);
    qcu_give_back_smoother(&c->smoother);
    qcu_unbind(&c->schur);
}

/* Collective. `orders` brings each column's tolerance and limit, and takes back its iterations. */
QCU_PRIVATE void qcu_run_cycles(qcu_cycle *c, qcu_gcr_column *orders) {
    qcu_instruct_gcr(&c->gcr, orders);
#if QCU_ON_CUDA
    if (c->recording.runnable)
        qcu_play(&c->gcr.context->device, c->recording);
    else
#endif
        qcu_run_batch_gcr(&c->gcr);
    qcu_fetch_gcr(&c->gcr, orders, c->gcr.fields.state->columns,
                  sizeof *orders * (size_t)c->r.columns);
}

#endif
