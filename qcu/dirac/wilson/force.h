/* The forces of M, G and their Schur complements: that of 2 Re y^+ F x at fixed vectors, which is a
 * hop force and a clover insertion, and that of ln |det A|. With M^ = A_pp - M_pq A_qq^-1 M_qp,
 * y^+ dM^ x = y^+ dM x once x_q = -A_qq^-1 M_qp x_p, and y_q likewise with M^+. The symmetric
 * complement S = A_pp^-1 M^ has dS = A_pp^-1 (dM^ - dA_pp S). And d ln |det A| = tr(P dA) for each
 * copy, where P is the Hermitian part of A^-1.
 *
 * This is all that the terms of hmc/ know of the discretisation. */
#ifndef QCU_DIRAC_WILSON_FORCE_H
#define QCU_DIRAC_WILSON_FORCE_H

#include "../../gauge/force_sum.h"
#include "../../solve/even_odd.h"
#include "api.h"
#include "forms.h"

/* The columns whose forces one pass of the kernels adds up. */
enum { QCU_FORCE_COLUMNS = 4 };

typedef struct qcu_quark_force_arguments {
    qcu_walk walk;
    qcu_padded_field vectors;         /* on all sites: the columns of x, then those of y */
    int parts;                        /* of each: columns times copies */
    const void *inverses[2];          /* P by parity, or NULL */
    double weight, inverse_weight;    /* both times the hop's coupling */
    const void *factors[2][QCU_HOPS]; /* plain and mirrored */
    double csw[2];
    qcu_links force, planes;
    bool adding; /* to the planes */
    qcu_exponential exponential;
} qcu_quark_force_arguments;

/* A part of x, or with `which` = 1 of y. */
QCU_DEVICE qcu_padded_part qcu_force_vector(const qcu_quark_force_arguments *a, int which, int part,
                                            int parity) {
    const int n = which * a->parts + part, two = a->vectors.copies - 1;
    return qcu_padded_part_of(&a->walk.geometry, &a->vectors, n >> two, parity, n & two);
}

#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../dirac/wilson/hop_force.inc.h"
#include "../../core/each_storage.h"
#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../dirac/wilson/insertions.inc.h"
#include "../../core/each_storage.h"

/* weight 2 Re y^+ F x + log_det ln |det A| on some sites, for each of x's copies. Without y, that
 * is F x. Without x, there is only the determinant. */
struct qcu_quark_action {
    qcu_dirac *dirac;
    qcu_form form;
    const qcu_spinor *y, *x;
    double weight, log_det;
    qcu_sites log_det_sites;
    const void *odd_inverse; /* if set, in place of P on the odd sites */
};

/* With `weight` times 2 ln |det A| on the sites where a Schur complement has divided by A. */
QCU_PRIVATE qcu_quark_action qcu_with_log_det(qcu_quark_action action) {
    action.log_det = action.form == QCU_FULL ? 0 : 2 * action.weight;
    action.log_det_sites =
        action.form == QCU_SCHUR_SYMMETRIC ? QCU_ALL_SITES : qcu_opposite_sites(action.x->sites);
    return action;
}

/* Collective: adds the arguments' insertions to the sum. Those of A^-1 are then done. */
QCU_PRIVATE bool qcu_insert(qcu_force_sum *sum, qcu_quark_force_arguments *a) {
    qcu_context *context = sum->gauge->context;
    a->adding = sum->planes.field.data != NULL;
    if (!a->adding)
        sum->planes = qcu_take_planes(&sum->scope, QCU_ALL_SITES);
    if (!qcu_all_ok(context, true))
        return false;
    a->planes = qcu_links_of(&sum->planes.field);
    if (a->exponential.degree)
        QCU_WALK(context, exponential_insertions, a, 1);
    else
        QCU_WALK(context, insertions, a, 1);
    a->inverses[0] = a->inverses[1] = NULL;
    return true;
}

/* Fills x and y on all sites: on its own from those given, or y = F x; and on the others with what
 * a Schur complement has eliminated. Gives x on its own sites. */
QCU_PRIVATE qcu_spinor qcu_fill_vectors(qcu_prepared_form *w, const qcu_spinor whole[2],
                                        const qcu_spinor *x, const qcu_spinor *y) {
    const int parity = qcu_first_parity(x->sites);
    const bool schur = x->sites != QCU_ALL_SITES;
    const qcu_spinor own_x = schur ? qcu_parity_view(&whole[0], parity) : whole[0],
                     own_y = schur ? qcu_parity_view(&whole[1], parity) : whole[1],
                     other_y = qcu_parity_view(&whole[1], 1 - parity);
    w->between = qcu_parity_view(&whole[0], 1 - parity); /* F x passes through x on those sites */
    qcu_convert(x, &own_x);
    if (y)
        qcu_convert(y, &own_y);
    else
        qcu_apply_operator(&w->op, QCU_PLAIN, &own_y, &own_x);
    if (schur && y)
        qcu_reconstruct(&w->op, QCU_PLAIN, &own_x, &w->between, NULL);
    if (schur)
        qcu_reconstruct(&w->op, QCU_ADJOINT, &own_y, &other_y, NULL);
    return own_x;
}

/* Collective: the force of up to `most` columns from `first` on. */
QCU_PRIVATE bool qcu_add_columns_force(qcu_force_sum *sum, const qcu_quark_action *action,
                                       int first, int most, qcu_quark_force_arguments *a) {
    qcu_dirac *dirac = action->dirac;
    qcu_context *context = dirac->context;
    const qcu_spinor x = qcu_column_view(action->x, first, most),
                     y = qcu_column_view(action->y ? action->y : action->x, first, most),
                     like = qcu_pattern(context, QCU_F64, QCU_ALL_SITES, 2 * x.columns,
                                        x.shape.copies);
    qcu_scope scope = qcu_scope_open(context);
    const qcu_spinor both = qcu_take_like(&scope, &like),
                     whole[2] = {qcu_column_view(&both, 0, x.columns),
                                 qcu_column_view(&both, x.columns, x.columns)};
    qcu_spinor image = qcu_pattern_like(&x, QCU_F64, x.columns);
    if (action->form == QCU_SCHUR_SYMMETRIC && qcu_has_clover(dirac))
        image = qcu_take_like(&scope, &image);
    a->parts = x.columns * x.shape.copies;
    a->vectors = qcu_padded_field_of(&both);
    a->vectors.ghosts = a->vectors.local;
    qcu_take_ghosts(&scope, &context->geometry, &a->vectors);
    qcu_prepared_form w;
    bool ok =
        qcu_prepare_wilson(&w, &scope, dirac, action->form, QCU_PLAIN, &image, QCU_EXACT_LINKS);
    if (ok) {
        const qcu_spinor own_x = qcu_fill_vectors(&w, whole, &x, action->y ? &y : NULL);
        qcu_clear_dead_slices(&both);
        qcu_exchange_ghosts(context, &context->geometry, &a->vectors, NULL, NULL);
        for (int set = 0; set < 2; ++set)
            qcu_locate_factors(context, QCU_ROW_PER_ITEM, QCU_F64,
                               dirac->factors[QCU_F64].memory.data, set, a->factors[set]);
        QCU_WALK(context, hop_force, a, 4);
        if (image.data) {
            qcu_apply_operator(&w.op, QCU_PLAIN, &image, &own_x);
            QCU_BLAS(mxpy, QCU_NO_COEFFICIENTS, &image, &own_x);
        }
        ok = !qcu_has_clover(dirac) || qcu_insert(sum, a);
    }
    qcu_scope_close(&scope);
    return ok;
}

/* Collective. */
QCU_PRIVATE bool qcu_add_wilson_force(qcu_force_sum *sum, qcu_quark_action action) {
    qcu_dirac *dirac = action.dirac;
    const int copies = action.x ? action.x->shape.copies : 1;
    bool ok = qcu_all_ok(
        dirac->context,
        QCU_REQUIRE(dirac->context, !dirac->supplied,
                    "the operator's clover term was imported, so its derivative is unknown") &&
            qcu_follow_gauge(dirac));
    qcu_quark_force_arguments a = QCU_ZEROED;
    ok = ok && (!dirac->params.clover || qcu_renew_term(dirac));
    if (ok && dirac->params.clover)
        a.exponential = qcu_exponential_of(dirac, (char *)dirac->plain_term.data,
                                           qcu_clover_bytes(dirac->context, QCU_F64));
    a.walk = qcu_walk_of(dirac->gauge);
    a.weight = action.weight * dirac->couplings.hop;
    a.inverse_weight = copies * action.log_det * dirac->couplings.hop;
    a.force = qcu_links_of(&sum->force->field);
    memcpy(a.csw, dirac->couplings.csw, sizeof a.csw);
    QCU_FOR_PARITIES (parity, action.log_det_sites) {
        qcu_diagonal inverse = QCU_ZEROED;
        if (ok && action.log_det != 0 && qcu_has_clover(dirac)) {
            inverse.blocks = action.odd_inverse;
            ok = inverse.blocks || qcu_get_inverse(dirac, QCU_F64, copies, parity, &inverse);
        }
        a.inverses[parity] = inverse.blocks;
    }
    if (!action.x)
        return ok && (!qcu_has_clover(dirac) || qcu_insert(sum, &a));
    const int limit = qcu_batch_limit(action.x),
              most = limit < QCU_FORCE_COLUMNS ? limit : (int)QCU_FORCE_COLUMNS;
    for (int first = 0; ok && first < action.x->columns; first += most)
        ok = qcu_add_columns_force(sum, &action, first, most, &a);
    return ok;
}

/* The same for any family. */
QCU_PRIVATE bool qcu_add_quark_force(qcu_force_sum *sum, qcu_quark_action action) {
    const qcu_family *family = action.dirac->family;
    return family ? !action.x || family->add_force(sum, &action)
                  : qcu_add_wilson_force(sum, action);
}

/* `y` may be NULL. */
QCU_PRIVATE bool qcu_check_force_vectors(qcu_context *context, const qcu_dirac *dirac,
                                         qcu_form form, const qcu_spinor *y, const qcu_spinor *x) {
    return QCU_OWN(context, dirac) && qcu_check_operand(dirac, x, "x") &&
           qcu_check_form_of(dirac, form, y ? QCU_PLAIN : QCU_NORMAL, x->sites) &&
           QCU_REQUIRE(context, form < QCU_HOP, "form must be QCU_FULL or a Schur complement") &&
           (!y || (QCU_OWN(context, y) && qcu_check_alike(context, y, "y", x, "x")));
}

QCU_PRIVATE bool qcu_check_force_sum(const qcu_dirac *dirac, double coefficient,
                                     const qcu_force_sum *sum) {
    qcu_context *context = dirac->context;
    return qcu_check_number(context, coefficient, "coefficient") && QCU_REQUIRE_SET(context, sum) &&
           QCU_MATCH(context, dirac->gauge == sum->gauge,
                     "dirac is on another gauge field than the term that sum was given to");
}

QCU_API qcu_status qcu_force_sum_add_dirac(qcu_context *context, qcu_dirac *dirac, qcu_form form,
                                           const qcu_spinor *y, const qcu_spinor *x,
                                           double coefficient, qcu_force_sum *sum) {
    const qcu_quark_action action = {dirac, form, y, x, coefficient, 0, QCU_ALL_SITES, NULL};
    if (QCU_BEGIN(context, QCU_REQUIRE_SET(context, y) &&
                               qcu_check_force_vectors(context, dirac, form, y, x) &&
                               qcu_check_force_sum(dirac, coefficient, sum)))
        qcu_add_quark_force(sum, action);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_force_sum_add_log_det(qcu_context *context, qcu_dirac *dirac,
                                             qcu_sites sites, double coefficient,
                                             qcu_force_sum *sum) {
    const qcu_quark_action action = {dirac, QCU_FULL, NULL, NULL, 0, coefficient, sites, NULL};
    if (QCU_BEGIN(context, QCU_OWN(context, dirac) && qcu_check_sites(context, sites) &&
                               qcu_check_force_sum(dirac, coefficient, sum)))
        qcu_add_quark_force(sum, action);
    return qcu_leave(context);
}

/* Collective: the same, with a sum of its own. */
QCU_PRIVATE void qcu_add_quark_force_alone(qcu_algebra *force, qcu_quark_action action) {
    qcu_force_sum sum = qcu_begin_force_sum(action.dirac->gauge, force);
    qcu_add_quark_force(&sum, action);
    qcu_end_force_sum(&sum);
}

QCU_API qcu_status qcu_dirac_force(qcu_context *context, qcu_dirac *dirac, qcu_form form,
                                   const qcu_spinor *y, const qcu_spinor *x, double coefficient,
                                   qcu_algebra *force) {
    const qcu_quark_action action = {dirac, form, y, x, coefficient, 0, QCU_ALL_SITES, NULL};
    if (QCU_BEGIN(context, QCU_REQUIRE_SET(context, y) &&
                               qcu_check_force_vectors(context, dirac, form, y, x) &&
                               qcu_check_force(context, coefficient, force)))
        qcu_add_quark_force_alone(force, action);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_two_flavour_force(qcu_context *context, qcu_dirac *dirac, qcu_form form,
                                         bool with_log_det, const qcu_spinor *x, double coefficient,
                                         qcu_algebra *force) {
    const qcu_quark_action action = {dirac, form, NULL, x, -coefficient, 0, QCU_ALL_SITES, NULL};
    if (QCU_BEGIN(context, qcu_check_force_vectors(context, dirac, form, NULL, x) &&
                               QCU_REQUIRE_SAME(context, with_log_det) &&
                               qcu_check_force(context, coefficient, force)))
        qcu_add_quark_force_alone(force, with_log_det ? qcu_with_log_det(action) : action);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_log_det_force(qcu_context *context, qcu_dirac *dirac, qcu_sites sites,
                                     double coefficient, qcu_algebra *force) {
    const qcu_quark_action action = {dirac, QCU_FULL, NULL, NULL, 0, coefficient, sites, NULL};
    if (QCU_BEGIN(context, QCU_OWN(context, dirac) && qcu_check_sites(context, sites) &&
                               qcu_check_force(context, coefficient, force)))
        qcu_add_quark_force_alone(force, action);
    return qcu_leave(context);
}

#endif
