/* The site-diagonal part of the Wilson operator, A = mass + hop C + i twist g_5 n, with the clover
 * term C of docs/conventions.md and the couplings of parameters.h; its inverse; and log det A.
 *
 * On a site C is two Hermitian blocks of 2N x 2N, one for each chirality. A twisted A is not
 * Hermitian, and its inverse is kept as A^-1 = P + i g_5 n R with Hermitian P and R. C and A^-1 are
 * made in f64 when first asked for, rounded to other storages from that, and kept with the operator
 * until its links or parameters change. Functions that take an operator are collective. */
#ifndef QCU_DIRAC_WILSON_CLOVER_H
#define QCU_DIRAC_WILSON_CLOVER_H

#include "../../blas/run.h"
#include "../../gauge/staple.h"
#include "../../site/dense.h"
#include "clover_ends.h"

/* shift + scale blocks + i twist g_5 n twist_blocks, with n as in qcu_couplings. Missing blocks are
 * 0, missing twist_blocks 1. */
typedef struct qcu_diagonal {
    const void *blocks, *twist_blocks;
    double shift, scale, twist, axis;
    qcu_complex_f64 off;
} qcu_diagonal;

QCU_PRIVATE qcu_diagonal qcu_diagonal_without_blocks(const qcu_couplings *c, double shift,
                                                     double twist) {
    qcu_diagonal diagonal = QCU_ZEROED;
    diagonal.shift = shift;
    diagonal.twist = twist;
    diagonal.axis = c->axis;
    diagonal.off = c->off;
    return diagonal;
}

/* The first `shifted_sites` lose `shift` times the unit matrix, which leaves fixed point its whole
 * range for what varies. Without `to` there is nothing to do. */
typedef struct qcu_round_arguments {
    const void *from;
    void *to;
    qcu_storage storage;
    int sites, shifted_sites;
    double shift;
} qcu_round_arguments;

typedef struct qcu_invert_arguments {
    qcu_diagonal diagonal;
    void *inverse, *twist_inverse;
    qcu_round_arguments rounding; /* of the result */
} qcu_invert_arguments;

typedef struct qcu_clover_arguments {
    qcu_walk walk;
    void *term[2];
    double csw[2];
    qcu_invert_arguments inversions[2]; /* by parity; done at once if they have an `inverse` */
} qcu_clover_arguments;

/* What the inverting kernels sum: the blocks they refuse, and of each determinant log |det|, the
 * argument if there is a twist, and otherwise whether it is negative. */
enum { QCU_SUM_REFUSED, QCU_SUM_MODULUS, QCU_SUM_ARGUMENT, QCU_SUM_SIGN_CHANGES, QCU_INVERSE_SUMS };

#define QCU_COLOUR_TEMPLATE "../dirac/wilson/round_blocks.inc.h"
#include "../../core/each_storage.h"
#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../dirac/wilson/clover_term.inc.h"
#include "../../core/each_storage.h"
#define QCU_ONLY_F64
#define QCU_COLOUR_TEMPLATE "../dirac/wilson/invert_general.inc.h"
#include "../../core/each_storage.h"

/* Of one parity. */
QCU_PRIVATE size_t qcu_clover_bytes(const qcu_context *context, qcu_storage storage) {
    return (size_t)context->geometry.sites *
           qcu_site_bytes(storage, qcu_clover_reals(context->colours));
}

QCU_PRIVATE void *qcu_clover_part(const qcu_context *context, const qcu_allocation *memory,
                                  qcu_storage storage, int part) {
    return (char *)memory->data + (size_t)part * qcu_clover_bytes(context, storage);
}

/* Plans the version in this storage of data that will have `epoch` in f64, unless that is there. */
QCU_PRIVATE bool qcu_plan_rounding(qcu_context *context, qcu_derived versions[], uint64_t epoch,
                                   qcu_storage storage, double shift, qcu_round_arguments *a) {
    const qcu_allocation *exact = &versions[QCU_F64].memory;
    const int sites = context->geometry.sites,
              parts = (int)(exact->bytes / qcu_clover_bytes(context, QCU_F64));
    if (storage == QCU_F64 || versions[storage].epoch == epoch)
        return true;
    const bool ok = qcu_pool_take(&context->pool, &versions[storage].memory,
                                  (size_t)parts * qcu_clover_bytes(context, storage));
    const qcu_round_arguments planned = {
        exact->data, versions[storage].memory.data, storage, parts * sites, sites, shift};
    *a = planned;
    return qcu_all_ok(context, ok);
}

QCU_PRIVATE void qcu_round_blocks(qcu_context *context, const qcu_round_arguments *a) {
    if (a->to)
        qcu_launch(&context->device, QCU_PICK(round_blocks, context->colours, a->storage), a,
                   a->sites, QCU_LIGHT_ITEMS);
}

/* Blocks in f64 as a field, whose odd sites follow the even ones if `sites` has both. */
QCU_PRIVATE qcu_field qcu_clover_field(qcu_context *context, void *blocks, qcu_sites sites) {
    qcu_field field = qcu_field_pattern(
        context, qcu_shape_of(qcu_clover_reals(context->colours), 1), QCU_F64, sites, 1);
    field.data = blocks;
    return field;
}

QCU_PRIVATE void qcu_clear_dead_blocks(qcu_context *context, void *blocks) {
    const qcu_field field = qcu_clover_field(context, blocks, QCU_ALL_SITES);
    qcu_clear_dead_slices(&field);
}

/* Whether the term's kernel is followed by that of clover_ends.h. */
QCU_PRIVATE bool qcu_finishes_term(const qcu_dirac *dirac) {
    return dirac->params.clover || qcu_is_bounded(dirac->context);
}

QCU_PRIVATE qcu_allocation *qcu_plain_term(qcu_dirac *dirac) {
    return dirac->params.clover ? &dirac->plain_term : &dirac->term[QCU_F64].memory;
}

/* Takes the term's memory. `a` starts zeroed. */
QCU_PRIVATE bool qcu_plan_term(qcu_dirac *dirac, qcu_clover_arguments *a) {
    qcu_context *context = dirac->context;
    const size_t bytes = 2 * qcu_clover_bytes(context, QCU_F64);
    if (!qcu_all_ok(context, qcu_pool_take(&context->pool, &dirac->term[QCU_F64].memory, bytes) &&
                                 qcu_pool_take(&context->pool, qcu_plain_term(dirac), bytes)))
        return false;
    a->walk = qcu_walk_of(dirac->gauge);
    for (int i = 0; i < 2; ++i) {
        a->term[i] = qcu_clover_part(context, qcu_plain_term(dirac), QCU_F64, i);
        a->csw[i] = dirac->couplings.csw[i];
    }
    return true;
}

/* Returns the pivots that its inversions refuse. */
QCU_PRIVATE double qcu_make_term(qcu_context *context, const qcu_clover_arguments *a) {
    double refused = 0;
    qcu_sum_items(context, QCU_PICK_LANES_F64(clover_term, context->colours), a,
                  qcu_local_volume(context) / QCU_LANES_F64, QCU_HEAVY_ITEMS, &refused, 1);
    return refused;
}

QCU_PRIVATE bool qcu_renew_term(qcu_dirac *dirac) {
    qcu_context *context = dirac->context;
    qcu_derived *term = &dirac->term[QCU_F64];
    const qcu_allocation *plain = qcu_plain_term(dirac);
    const size_t bytes = qcu_clover_bytes(context, QCU_F64);
    if (term->epoch == dirac->term_epoch)
        return true;
    qcu_clover_arguments a = QCU_ZEROED;
    if (!qcu_plan_term(dirac, &a))
        return false;
    const qcu_finish_arguments finish = {context->geometry,
                                         qcu_exponential_of(dirac, (char *)plain->data, bytes),
                                         {term->memory.data, (char *)term->memory.data + bytes}};
    double refused = qcu_make_term(context, &a);
    qcu_clear_dead_blocks(context, plain->data);
    if (qcu_finishes_term(dirac))
        qcu_sum_items(context, QCU_PICK_LANES_F64(finish_term, context->colours), &finish,
                      qcu_local_volume(context) / QCU_LANES_F64, QCU_HEAVY_ITEMS, &refused, 1);
    term->epoch = refused == 0 ? dirac->term_epoch : 0;
    return QCU_REQUIRE(context, refused == 0,
                       "an exponential clover term needs unitary links, but %.0f of its blocks "
                       "are larger than those can make them",
                       refused);
}

/* A on one parity. */
QCU_PRIVATE bool qcu_get_diagonal(qcu_dirac *dirac, qcu_storage storage, int copies, int parity,
                                  qcu_diagonal *diagonal) {
    const qcu_couplings c = qcu_couplings_on(&dirac->params, copies, parity);
    *diagonal = qcu_diagonal_without_blocks(&c, c.mass, c.twist);
    diagonal->scale = c.hop;
    if (!qcu_has_clover(dirac))
        return true;
    qcu_round_arguments rounding = QCU_ZEROED;
    if (!qcu_renew_term(dirac) ||
        !qcu_plan_rounding(dirac->context, dirac->term, dirac->term_epoch, storage, 0, &rounding))
        return false;
    qcu_round_blocks(dirac->context, &rounding);
    dirac->term[storage].epoch = dirac->term_epoch;
    diagonal->blocks =
        qcu_clover_part(dirac->context, &dirac->term[storage].memory, storage, parity);
    return true;
}

QCU_PRIVATE qcu_inverse *qcu_inverse_of(qcu_dirac *dirac, int copies, int parity) {
    return &dirac->inverse[copies == 2 && qcu_has_diquark(&dirac->params)][parity];
}

/* Positive blocks, the usual case, need no pivoting; one other block on any rank sends
 * all through the general kernel, so that the result does not depend on the grid. */
QCU_PRIVATE bool qcu_invert_blocks(qcu_context *context, const qcu_invert_arguments *arguments,
                                   int parity, qcu_complex_f64 *log_det) {
    const int sites = context->geometry.sites;
    double sums[QCU_INVERSE_SUMS] = {0};
    if (!arguments->twist_inverse)
        qcu_sum_items(context, QCU_PICK_LANES_F64(invert_definite, context->colours), arguments,
                      sites / QCU_LANES_F64, QCU_HEAVY_ITEMS, sums, 2);
    if (arguments->twist_inverse || sums[QCU_SUM_REFUSED] != 0) {
        qcu_sum_items(context, QCU_PICK_F64(invert_general, context->colours), arguments, sites,
                      QCU_HEAVY_ITEMS, sums, QCU_INVERSE_SUMS);
        qcu_round_blocks(context, &arguments->rounding);
    }
    *log_det = qcu_cmake_f64(sums[QCU_SUM_MODULUS],
                             sums[QCU_SUM_ARGUMENT] + QCU_PI * fmod(sums[QCU_SUM_SIGN_CHANGES], 2));
    return qcu_check_finite(context, sums, 1, "the clover term") &&
           QCU_CHECK(context, sums[QCU_SUM_REFUSED] == 0, QCU_ERROR_SINGULAR,
                     "%.0f clover blocks on %s sites are singular to double precision; check kappa "
                     "(or mass) and csw",
                     sums[QCU_SUM_REFUSED], qcu_sites_name(qcu_sites_of(parity)));
}

/* What the stored blocks of A^-1 lack of it: in 16 bits, its value without a clover term. */
QCU_PRIVATE double qcu_inverse_shift(const qcu_couplings *c, qcu_storage storage) {
    const double norm = c->mass * c->mass + c->twist * c->twist;
    return storage == QCU_I16 && norm > 0 ? c->mass / norm : 0;
}

/* Takes the memory of A^-1 on one parity, and fills in all of `a` but its diagonal. */
QCU_PRIVATE bool qcu_plan_inverse(qcu_dirac *dirac, qcu_storage storage, int copies, int parity,
                                  qcu_invert_arguments *a) {
    qcu_context *context = dirac->context;
    const qcu_couplings c = qcu_couplings_on(&dirac->params, copies, parity);
    qcu_derived *versions = qcu_inverse_of(dirac, copies, parity)->blocks,
                *exact = &versions[QCU_F64];
    const size_t bytes = (c.twist != 0 ? 2 : 1) * qcu_clover_bytes(context, QCU_F64);
    if (exact->epoch != dirac->inverse_epoch &&
        !qcu_all_ok(context, qcu_pool_take(&context->pool, &exact->memory, bytes)))
        return false;
    a->inverse = exact->memory.data;
    a->twist_inverse = c.twist != 0 ? qcu_clover_part(context, &exact->memory, QCU_F64, 1) : NULL;
    return qcu_plan_rounding(context, versions, dirac->inverse_epoch, storage,
                             qcu_inverse_shift(&c, storage), &a->rounding);
}

QCU_PRIVATE bool qcu_renew_inverse(qcu_dirac *dirac, qcu_storage storage, int copies, int parity) {
    qcu_inverse *kept = qcu_inverse_of(dirac, copies, parity);
    const bool stale = kept->blocks[QCU_F64].epoch != dirac->inverse_epoch;
    qcu_invert_arguments a = QCU_ZEROED;
    if ((stale && !qcu_get_diagonal(dirac, QCU_F64, copies, parity, &a.diagonal)) ||
        !qcu_plan_inverse(dirac, storage, copies, parity, &a) ||
        (stale && !qcu_invert_blocks(dirac->context, &a, parity, &kept->log_det)))
        return false;
    if (!stale)
        qcu_round_blocks(dirac->context, &a.rounding);
    kept->blocks[QCU_F64].epoch = kept->blocks[storage].epoch = dirac->inverse_epoch;
    return true;
}

/* Makes a term that is due, and A^-1 on these sites in the same kernel, whose arithmetic hides the
 * inverse's traffic. It leaves log det as NaN, since its sum would have other bits. What needs
 * pivots or more kernels is left to qcu_get_inverse. */
QCU_PRIVATE bool qcu_make_term_and_inverses(qcu_dirac *dirac, qcu_storage storage, int copies,
                                            qcu_sites sites) {
    if (!qcu_has_clover(dirac) || dirac->term[QCU_F64].epoch == dirac->term_epoch ||
        qcu_finishes_term(dirac) || qcu_is_twisted(&dirac->params) ||
        qcu_has_diquark(&dirac->params))
        return true;
    qcu_clover_arguments a = QCU_ZEROED;
    if (!qcu_plan_term(dirac, &a))
        return false;
    QCU_FOR_PARITIES (parity, sites) {
        qcu_invert_arguments *inversion = &a.inversions[parity];
        inversion->diagonal.blocks = a.term[parity];
        inversion->diagonal.shift = dirac->couplings.mass;
        inversion->diagonal.scale = dirac->couplings.hop;
        if (!qcu_plan_inverse(dirac, storage, copies, parity, inversion))
            return false;
    }
    const double refused = qcu_make_term(dirac->context, &a);
    if (!qcu_all_ok(dirac->context, true))
        return false;
    dirac->term[QCU_F64].epoch = dirac->term_epoch;
    QCU_FOR_PARITIES (parity, sites) {
        qcu_inverse *kept = qcu_inverse_of(dirac, copies, parity);
        kept->blocks[QCU_F64].epoch = kept->blocks[storage].epoch =
            refused == 0 ? dirac->inverse_epoch : 0;
        kept->log_det.re = NAN;
    }
    return true;
}

/* A^-1 on one parity. If it makes that, it also sets the parity's log_det. */
QCU_PRIVATE bool qcu_get_inverse(qcu_dirac *dirac, qcu_storage storage, int copies, int parity,
                                 qcu_diagonal *inverse) {
    qcu_context *context = dirac->context;
    const qcu_couplings couplings = qcu_couplings_on(&dirac->params, copies, parity),
                        *c = &couplings;
    qcu_inverse *kept = qcu_inverse_of(dirac, copies, parity);
    const double norm = c->mass * c->mass + c->twist * c->twist;
    if (!qcu_has_clover(dirac)) {
        if (!QCU_CHECK(context, norm > 0, QCU_ERROR_SINGULAR,
                       "mass is -4, so the site-diagonal part is zero"))
            return false;
        *inverse = qcu_diagonal_without_blocks(c, c->mass / norm, -c->twist / norm);
        kept->log_det = qcu_cmake_f64(context->colours * qcu_global_volume(context) * log(norm), 0);
        return true;
    }
    const qcu_allocation *memory = &kept->blocks[storage].memory;
    if (!qcu_renew_inverse(dirac, storage, copies, parity))
        return false;
    *inverse = qcu_diagonal_without_blocks(c, qcu_inverse_shift(c, storage), c->twist != 0 ? 1 : 0);
    inverse->scale = 1;
    inverse->blocks = memory->data;
    inverse->twist_blocks = c->twist != 0 ? qcu_clover_part(context, memory, storage, 1) : NULL;
    return true;
}

/* sum += log det A on these sites, without the dead slices. */
QCU_PRIVATE bool qcu_add_log_det(qcu_dirac *dirac, qcu_sites sites, qcu_complex_f64 *sum) {
    QCU_FOR_PARITIES (parity, sites) {
        qcu_inverse *kept = qcu_inverse_of(dirac, 1, parity);
        qcu_diagonal inverse;
        if (isnan(kept->log_det.re))
            kept->blocks[QCU_F64].epoch = 0;
        if (!qcu_get_inverse(dirac, QCU_F64, 1, parity, &inverse))
            return false;
        const qcu_context *context = dirac->context;
        const qcu_couplings c = qcu_couplings_on(&dirac->params, 1, parity);
        *sum = qcu_cadd_f64(*sum, kept->log_det);
        if (qcu_is_bounded(context))
            sum->re -= context->colours * (qcu_global_volume(context) - qcu_live_volume(context)) *
                       log(c.mass * c.mass + c.twist * c.twist);
    }
    return true;
}

QCU_API qcu_status qcu_dirac_log_det(qcu_context *context, qcu_dirac *dirac, qcu_sites sites,
                                     qcu_complex_f64 *log_det) {
    qcu_complex_f64 sum = {0, 0};
    if (QCU_BEGIN(context, qcu_check_wilson(context, dirac) && qcu_check_sites(context, sites) &&
                               QCU_REQUIRE_SET(context, log_det) && qcu_follow_gauge(dirac)) &&
        qcu_add_log_det(dirac, sites, &sum))
        *log_det = qcu_cmake_f64(sum.re, remainder(sum.im, 2 * QCU_PI));
    return qcu_leave(context);
}

#endif
