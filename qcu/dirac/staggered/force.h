/* The force of staggered quarks. Every action is a sum of terms Re y^+ K x, with x and y on
 * opposite parities, whose derivatives by X and L are outer products. A force sum adds those up for
 * all poles, terms and epsilons, and only then goes back through HISQ's levels, once:
 *
 *     X, L  ->  W  ->  V  ->  U.
 *
 * fattening.h says what a derivative by links is. All functions here are collective. */
#ifndef QCU_DIRAC_STAGGERED_FORCE_H
#define QCU_DIRAC_STAGGERED_FORCE_H

#include "../wilson/force.h"
#include "forms.h"

/* A force sum's derivatives: by the fat links at epsilon = 0, by the long ones without their
 * weight, and by W itself. */
enum { QCU_BY_FAT, QCU_BY_LONG, QCU_BY_W, QCU_DERIVATIVES };

/* The batch counts the directions. */
typedef struct qcu_outer_arguments {
    qcu_walk walk;               /* with the geometry of the vectors' ghosts */
    qcu_padded_field vectors[2]; /* by parity */
    qcu_hop_phases phases;
    double weights[QCU_DERIVATIVES];      /* for y on the odd sites */
    qcu_links by[QCU_DERIVATIVES], force; /* plain quarks have only the last */
} qcu_outer_arguments;

#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../dirac/staggered/force.inc.h"
#include "../../core/each_storage.h"

QCU_PRIVATE void qcu_finish_hisq_force(qcu_force_sum *sum, bool ok) {
    qcu_dirac *dirac = (qcu_dirac *)sum->fattened;
    const qcu_gauge *gauge = dirac->gauge;
    const qcu_field *by = sum->by_links, *f = qcu_staggered_links_of(dirac)->levels->fields;
    ok = ok && qcu_follow_thin_staggered(dirac) &&
         qcu_chain_fattening(gauge, &f[QCU_HISQ_W], qcu_hisq_weights(0), &by[QCU_BY_FAT],
                             &by[QCU_BY_W]);
    if (ok) {
        qcu_chain_lengthening(gauge, &f[QCU_HISQ_W], &by[QCU_BY_LONG], &by[QCU_BY_W]);
        qcu_chain_projection(gauge, &f[QCU_HISQ_V], &by[QCU_BY_W]);
        qcu_field_clear(&by[QCU_BY_FAT]);
    }
    qcu_outer_arguments a = QCU_ZEROED;
    a.walk = qcu_walk_of(gauge);
    a.by[0] = qcu_links_of(&by[QCU_BY_FAT]);
    a.force = qcu_links_of(&sum->force->field);
    if (ok && qcu_chain_fattening(gauge, &gauge->field, qcu_fat7_weights(), &by[QCU_BY_W],
                                  &by[QCU_BY_FAT]))
        QCU_WALK(gauge->context, add_derivative, &a, 4);
    qcu_dirac_destroy(dirac);
}

QCU_PRIVATE bool qcu_begin_hisq_force(qcu_force_sum *sum, qcu_dirac *dirac) {
    if (sum->finish)
        return true;
    for (int i = 0; i < QCU_DERIVATIVES; ++i)
        sum->by_links[i] = qcu_take_matrices(&sum->scope, 4);
    if (!qcu_all_ok(dirac->context, true))
        return false;
    for (int i = 0; i < QCU_DERIVATIVES; ++i)
        qcu_field_clear(&sum->by_links[i]);
    ++dirac->references;
    sum->fattened = dirac;
    sum->finish = qcu_finish_hisq_force;
    return true;
}

/* Of weight Re y^+ K x, summed over the columns, which are f64. */
QCU_PRIVATE bool qcu_add_hop_force(qcu_force_sum *sum, qcu_dirac *dirac, double weight,
                                   const qcu_field *y, const qcu_field *x) {
    const qcu_staggered_links *links = qcu_staggered_links_of(dirac);
    const int parity = qcu_first_parity(y->sites);
    const double epsilon = links->params.epsilon;
    qcu_scope scope = qcu_scope_open(dirac->context);
    qcu_outer_arguments a = QCU_ZEROED;
    a.walk = qcu_walk_of(dirac->gauge);
    a.walk.geometry = links->geometry;
    a.vectors[parity] = qcu_with_ghosts(&scope, &links->geometry, y);
    a.vectors[1 - parity] = qcu_with_ghosts(&scope, &links->geometry, x);
    a.phases = qcu_hop_phases_of(&links->geometry, &links->params);
    a.weights[QCU_BY_FAT] = parity ? weight : -weight;
    a.weights[QCU_BY_LONG] = a.weights[QCU_BY_FAT] * qcu_hisq_weights(epsilon).naik;
    a.weights[QCU_BY_W] = a.weights[QCU_BY_FAT] * epsilon / 8;
    a.force = qcu_links_of(&sum->force->field);
    const bool ok =
        qcu_all_ok(dirac->context, true) && (!links->levels || qcu_begin_hisq_force(sum, dirac));
    for (int i = 0; ok && links->levels && i < QCU_DERIVATIVES; ++i)
        a.by[i] = qcu_links_of(&sum->by_links[i]);
    if (ok)
        QCU_WALK(dirac->context, add_outer_products, &a, 4);
    qcu_scope_close(&scope);
    return ok;
}

/* In f64, from the scope: the field, or with `hopping` K times it. */
QCU_PRIVATE qcu_field qcu_take_hopped(qcu_scope *scope, qcu_dirac *dirac, const qcu_field *field,
                                      bool hopping) {
    const bool converts = field->storage != QCU_F64;
    const qcu_field exact =
        converts ? qcu_take_field(scope, field, QCU_F64, field->columns) : *field;
    qcu_field hopped = hopping ? qcu_take_like(scope, &exact) : exact;
    hopped.sites = hopping ? qcu_opposite_sites(field->sites) : field->sites;
    const bool ok = qcu_all_ok(dirac->context, true);
    if (ok && converts)
        qcu_convert(field, &exact);
    if (ok && hopping)
        qcu_apply_form(dirac, QCU_HOP, QCU_PLAIN, &hopped, &exact);
    return hopped;
}

/* Of weight Re y^+ dK x if they are on opposite parities; on the same one, with K y in place of y.
 * Unless `residues` is NULL, they weigh the columns of K y. */
QCU_PRIVATE bool qcu_add_pair_force(qcu_force_sum *sum, qcu_dirac *dirac, double weight,
                                    const qcu_field *y, const qcu_field *x,
                                    const double *residues) {
    qcu_scope scope = qcu_scope_open(dirac->context);
    const qcu_field left = qcu_take_hopped(&scope, dirac, y, y->sites == x->sites),
                    right = qcu_take_hopped(&scope, dirac, x, false);
    bool ok = qcu_all_ok(dirac->context, true);
    for (int j = 0; ok && residues && j < left.columns; ++j) {
        const qcu_field column = qcu_column_view(&left, j, 1);
        QCU_BLAS(ax, qcu_reals(residues[j], 0, 0), &column);
    }
    ok = ok && qcu_add_hop_force(sum, dirac, weight, &left, &right);
    qcu_scope_close(&scope);
    return ok;
}

QCU_PRIVATE bool qcu_check_staggered_force(const qcu_dirac *dirac) {
    return QCU_REQUIRE(dirac->context, !qcu_staggered_links_of(dirac)->supplied,
                       "the operator's links were supplied, so their derivative is unknown");
}

/* x^+ d(M^+ M) x = Re (K x)^+ dK x / 2 on each parity, and a Schur complement is a multiple of
 * M^+ M. */
QCU_PRIVATE bool qcu_add_staggered_force(qcu_force_sum *sum, const qcu_quark_action *action) {
    qcu_dirac *dirac = action->dirac;
    const qcu_field *x = action->x;
    const double m = dirac->params.mass;
    bool ok = qcu_all_ok(dirac->context, qcu_check_staggered_force(dirac)) &&
              qcu_follow_thin_staggered(dirac);
    if (action->form == QCU_FULL) {
        QCU_FOR_PARITIES (parity, x->sites) {
            const qcu_field part = qcu_parity_view(x, parity),
                            other = action->y ? qcu_parity_view(action->y, 1 - parity) : part;
            ok = ok && qcu_add_pair_force(sum, dirac, action->weight / (action->y ? 1 : 2), &other,
                                          &part, NULL);
        }
        return ok;
    }
    qcu_scope scope = qcu_scope_open(dirac->context);
    const qcu_field y = action->y ? *action->y : qcu_take_like(&scope, x);
    const double weight =
        action->weight / (action->form == QCU_SCHUR_SYMMETRIC ? 2 * m * m : 2 * m);
    ok = qcu_all_ok(dirac->context, ok) &&
         (action->y || qcu_apply_form(dirac, action->form, QCU_PLAIN, &y, x)) &&
         qcu_add_pair_force(sum, dirac, weight, &y, x, NULL) &&
         qcu_add_pair_force(sum, dirac, weight, x, &y, NULL);
    qcu_scope_close(&scope);
    return ok;
}

#endif
