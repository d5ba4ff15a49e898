/* The public calls for staggered quarks, and their checks. */
#ifndef QCU_DIRAC_STAGGERED_CALLS_H
#define QCU_DIRAC_STAGGERED_CALLS_H

#include "../../field/presets.h"
#include "force.h"

static const qcu_family qcu_staggered_family = {
    "staggered", true, qcu_prepare_staggered, qcu_add_staggered_force, NULL, NULL, NULL, NULL};

QCU_PRIVATE bool qcu_check_staggered(qcu_context *context, const qcu_dirac *dirac) {
    return QCU_OWN(context, dirac) &&
           QCU_MATCH(context, qcu_has_skew_hop(dirac), "the operator is not for staggered quarks");
}

QCU_PRIVATE bool qcu_check_hop_phases(qcu_context *context, const qcu_staggered_params *p) {
    if (!QCU_REQUIRE(context, p != NULL, "params is NULL"))
        return false;
    bool stated = false;
    for (int mu = 0; mu < 4; ++mu)
        stated = stated || p->boundary[mu].kind > QCU_BOUNDARY_PERIODIC;
    return QCU_CHECK_MEMBER(phases) &&
           QCU_REQUIRE(context, (unsigned)p->phases <= QCU_PHASES_IN_LINKS,
                       "phases is %d, which is no qcu_staggered_phases", (int)p->phases) &&
           qcu_check_same_boundaries(context, p->boundary) &&
           QCU_REQUIRE(context, !stated || p->phases != QCU_PHASES_IN_LINKS,
                       "with QCU_PHASES_IN_LINKS the links hold the boundary too; leave it zero");
}

QCU_PRIVATE bool qcu_check_staggered_params(qcu_context *context, const qcu_staggered_params *p,
                                            bool supplied) {
    return qcu_check_hop_phases(context, p) && QCU_CHECK_MEMBER(mass) && QCU_CHECK_MEMBER(action) &&
           QCU_CHECK_MEMBER(epsilon) && QCU_CHECK_MEMBER(link_reals) &&
           QCU_REQUIRE(context, p->mass >= 1e-8 && p->mass <= 1e8,
                       "mass is %g, but must be from 1e-8 to 1e8", p->mass) &&
           QCU_REQUIRE(context, (unsigned)p->action <= QCU_PLAIN_STAGGERED,
                       "action is %d, which is no qcu_staggered_action", (int)p->action) &&
           QCU_REQUIRE(context, !supplied || (!p->action && p->epsilon == 0),
                       "supplied links hold the action and epsilon; leave those zero") &&
           QCU_REQUIRE(context, p->action == QCU_HISQ || p->epsilon == 0,
                       "epsilon is set, but plain staggered quarks have no Naik term") &&
           QCU_REQUIRE(context, fabs(p->epsilon) <= 8, "epsilon is %g, but must be from -8 to 8",
                       p->epsilon) &&
           QCU_REQUIRE(context, supplied || p->phases != QCU_PHASES_IN_LINKS,
                       "QCU_PHASES_IN_LINKS is for supplied links; qcu_staggered_rephase takes the "
                       "phases out of thin ones") &&
           QCU_REQUIRE(context, p->link_reals == 0 || p->link_reals == 8 || p->link_reals == 18,
                       "link_reals is %d, but must be 8 or 18", p->link_reals);
}

/* A bound on |K| / 2 for unitary links: the weights of all paths of one hop, for four directions.
 */
QCU_PRIVATE double qcu_most_half_hop(const qcu_staggered_params *p) {
    const qcu_path_weights w = qcu_hisq_weights(p->epsilon);
    return p->action == QCU_PLAIN_STAGGERED ? 4
                                            : 4 * (fabs(w.link) + fabs(w.naik) + 6 * w.three +
                                                   24 * w.five + 48 * w.seven - 6 * w.lepage);
}

/* `wanted` has the gauge fields. */
QCU_PRIVATE qcu_status qcu_create_staggered(qcu_context *context, const char *call,
                                            qcu_staggered_links wanted,
                                            const qcu_staggered_params *params, qcu_dirac **dirac) {
    const qcu_gauge *gauge = wanted.gauge, *long_links = wanted.long_links;
    qcu_dirac_params common = QCU_ZEROED;
    if (dirac)
        *dirac = NULL;
    if (!qcu_enter_outer(context, call) ||
        !qcu_all_ok(context,
                    QCU_OWN(context, gauge) &&
                        qcu_check_periodic_links(gauge, "staggered quarks and their links") &&
                        QCU_REQUIRE_SAME(context, long_links != NULL) &&
                        (!long_links || QCU_OWN(context, long_links)) &&
                        qcu_check_staggered_params(context, params, wanted.supplied)))
        return qcu_leave(context);
    wanted.params = *params;
    common.normalisation = QCU_MASS_NORMALISATION;
    common.mass = params->mass;
    memcpy(common.boundary, params->boundary, sizeof common.boundary);
    if (qcu_dirac_create(context, wanted.gauge, &common, dirac) != QCU_OK)
        return qcu_leave(context);
    qcu_dirac *made = *dirac;
    made->family = &qcu_staggered_family;
    made->shape = qcu_shape_of(2 * context->colours, 1);
    if (!wanted.supplied) {
        made->bounds[0] = params->mass * params->mass;
        made->bounds[1] = made->bounds[0] + pow(qcu_most_half_hop(params), 2);
    }
    void *links = qcu_attach(made, sizeof(qcu_staggered_links *), qcu_release_staggered_links);
    if (!links ||
        !qcu_all_ok(context, qcu_share_staggered_links(&wanted, (qcu_staggered_links **)links))) {
        qcu_dirac_destroy(made);
        *dirac = NULL;
    }
    return qcu_leave(context);
}

QCU_API qcu_status qcu_staggered_create(qcu_context *context, qcu_gauge *gauge,
                                        const qcu_staggered_params *params, qcu_dirac **dirac) {
    qcu_staggered_links wanted = QCU_ZEROED;
    wanted.gauge = gauge;
    return qcu_create_staggered(context, __func__, wanted, params, dirac);
}

QCU_API qcu_status qcu_staggered_create_on(qcu_context *context, qcu_gauge *fat_links,
                                           qcu_gauge *long_links,
                                           const qcu_staggered_params *params, qcu_dirac **dirac) {
    qcu_staggered_links wanted = QCU_ZEROED;
    wanted.supplied = true;
    wanted.gauge = fat_links;
    wanted.long_links = long_links;
    return qcu_create_staggered(context, __func__, wanted, params, dirac);
}

QCU_API qcu_layout qcu_milc_staggered_layout(void) {
    qcu_layout layout = qcu_layout_preset(QCU_MILC);
    layout.reversed_hop = false;
    return layout;
}

QCU_PRIVATE void qcu_links_made(qcu_gauge *gauge) {
    qcu_copy_findings(gauge, NULL);
    qcu_gauge_changed(gauge);
}

QCU_PRIVATE bool qcu_check_path_weights(qcu_context *context, const qcu_path_weights *p) {
    return QCU_REQUIRE(context, p != NULL, "weights is NULL") && QCU_CHECK_MEMBER(link) &&
           QCU_CHECK_MEMBER(naik) && QCU_CHECK_MEMBER(three) && QCU_CHECK_MEMBER(five) &&
           QCU_CHECK_MEMBER(seven) && QCU_CHECK_MEMBER(lepage);
}

QCU_API qcu_status qcu_fatten_links(qcu_context *context, const qcu_gauge *links,
                                    const qcu_path_weights *weights, qcu_gauge *fat_links,
                                    qcu_gauge *long_links) {
    if (!QCU_BEGIN(
            context,
            QCU_OWN(context, links) &&
                qcu_check_periodic_links(links, "staggered quarks and their links") &&
                QCU_OWN(context, fat_links) && QCU_REQUIRE_SAME(context, long_links != NULL) &&
                (!long_links || QCU_OWN(context, long_links)) &&
                QCU_REQUIRE(context,
                            links != fat_links && links != long_links && fat_links != long_links,
                            "links, fat_links and long_links must be different fields") &&
                qcu_check_path_weights(context, weights)) ||
        !qcu_fatten(links, &links->field, *weights, &fat_links->field))
        return qcu_leave(context);
    qcu_links_made(fat_links);
    if (long_links) {
        qcu_lengthen(links, &links->field, weights->naik, &long_links->field);
        qcu_links_made(long_links);
    }
    return qcu_leave(context);
}

QCU_API qcu_status qcu_project_links(qcu_context *context, const qcu_gauge *from, qcu_gauge *to) {
    if (!QCU_BEGIN(context, QCU_OWN(context, from) && QCU_OWN(context, to) &&
                                qcu_check_periodic_links(from, "staggered quarks and their links")))
        return qcu_leave(context);
    qcu_scope scope = qcu_scope_open(context);
    qcu_field projected = qcu_take_like(&scope, &from->field);
    if (qcu_all_ok(context, true) && qcu_project_to_unitary(from, &from->field, &projected)) {
        qcu_gauge_swap(to, &scope, &projected);
        qcu_links_made(to);
    }
    qcu_scope_close(&scope);
    return qcu_leave(context);
}

typedef struct qcu_rephase_arguments {
    qcu_walk walk;
    qcu_hop_phases phases;
} qcu_rephase_arguments;

#define QCU_ONLY_F64
#define QCU_COLOUR_TEMPLATE "../dirac/staggered/rephase.inc.h"
#include "../../core/each_storage.h"

QCU_API qcu_status qcu_staggered_rephase(qcu_context *context, qcu_gauge *gauge,
                                         const qcu_staggered_params *params) {
    if (!QCU_BEGIN(context,
                   QCU_OWN(context, gauge) &&
                       qcu_check_periodic_links(gauge, "staggered quarks and their links") &&
                       qcu_check_hop_phases(context, params)))
        return qcu_leave(context);
    for (int mu = 0; mu < 4; ++mu)
        if (!QCU_REQUIRE(context, params->boundary[mu].kind != QCU_BOUNDARY_OPEN,
                         "boundary[%d] is open, and a zero cannot be taken out of links", mu))
            return qcu_leave(context);
    const qcu_rephase_arguments a = {qcu_walk_of(gauge),
                                     qcu_hop_phases_of(&context->geometry, params)};
    qcu_launch_each(context, QCU_PICK_F64(rephase, context->colours), &a, qcu_local_volume(context),
                    4);
    qcu_links_made(gauge);
    return qcu_leave(context);
}

QCU_PRIVATE bool qcu_check_poles(qcu_context *context, int count,
                                 const qcu_staggered_poles *actions) {
    bool ok =
        QCU_REQUIRE(context, count > 0 && actions, "count is %d, or actions is NULL", count) &&
        QCU_REQUIRE_SAME(context, count);
    for (const qcu_staggered_poles *a = actions; ok && a < actions + count; ++a) {
        ok = qcu_check_staggered(context, a->dirac) && qcu_check_staggered_force(a->dirac) &&
             QCU_MATCH(context, a->dirac->gauge == actions->dirac->gauge,
                       "the operators are on different gauge fields") &&
             qcu_check_operand(a->dirac, a->solutions, "solutions") &&
             QCU_MATCH(context, a->solutions->sites != QCU_ALL_SITES,
                       "solutions must be on one parity") &&
             QCU_REQUIRE(context, a->residues, "residues is NULL");
        for (int j = 0; ok && j < a->solutions->columns; ++j)
            ok = qcu_check_number(context, a->residues[j], "a residue");
    }
    return ok;
}

/* dS = -2 sum_j residues[j] Re (K x_j)^+ dK x_j */
QCU_API qcu_status qcu_staggered_force(qcu_context *context, int count,
                                       const qcu_staggered_poles *actions, double coefficient,
                                       qcu_algebra *force) {
    if (!QCU_BEGIN(context, qcu_check_poles(context, count, actions) &&
                                qcu_check_force(context, coefficient, force)))
        return qcu_leave(context);
    qcu_force_sum sum = qcu_begin_force_sum(actions->dirac->gauge, force);
    bool ok = true;
    for (const qcu_staggered_poles *a = actions; ok && a < actions + count; ++a)
        ok = qcu_add_pair_force(&sum, a->dirac, -2 * coefficient, a->solutions, a->solutions,
                                a->residues);
    qcu_end_force_sum(&sum);
    return qcu_leave(context);
}

#endif
