/* APE and HYP smearing, as levels of one kind:
 *
 *     link = project(own U_mu + weight (staples in some planes, of the level below)).
 *
 * HYP's inner levels have three sets of links. Link mu of set k belongs to the plane of mu and
 * mu ^ (1 + k): on the first level it has the staples of that plane, and on the second those of the
 * two others. */
#ifndef QCU_MEASURE_LINKS_SMEARING_H
#define QCU_MEASURE_LINKS_SMEARING_H

#include "../../gauge/observables.h"
#include "../../gauge/stout.h"
#include "api.h"
#include "projection.h"

typedef enum qcu_level_planes { QCU_ONE_PLANE, QCU_OTHER_PLANES, QCU_ALL_PLANES } qcu_level_planes;

typedef struct qcu_smearing_arguments {
    qcu_walk walk;
    qcu_links below[3], out[3];
    qcu_level_planes planes;
    int below_rows, axes, sets; /* the last of `out` */
    double own, weight;
} qcu_smearing_arguments;

#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../measure/links/smearing.inc.h"
#include "../../core/each_storage.h"

/* `below` is three sets, or NULL for the links themselves. */
QCU_PRIVATE void qcu_smear_level(qcu_smearing_arguments a, qcu_level_planes planes, double own,
                                 double weight, const qcu_gauge *below, qcu_gauge *out, int sets) {
    a.planes = planes;
    a.own = own;
    a.weight = weight;
    a.sets = sets;
    a.below_rows = below ? out->context->colours - 1 : a.walk.rows;
    for (int k = 0; k < 3; ++k) {
        a.below[k] = below ? below[k].links : a.walk.links;
        a.out[k] = out[k % sets].links;
    }
    QCU_WALK(out->context, smearing_level, &a, 4 * sets);
    for (int k = 0; sets > 1 && k < sets; ++k)
        qcu_gauge_changed(&out[k]);
}

/* Returns the one of `work` that holds the new links, without their ghosts. */
QCU_PRIVATE qcu_gauge *qcu_smear_once(const qcu_gauge *in, const qcu_link_smearing *s,
                                      qcu_gauge *work) {
    qcu_smearing_arguments a = QCU_ZEROED;
    a.walk = qcu_walk_of(in);
    a.axes = s->spatial ? 3 : 4;
    if (s->kind == QCU_APE) {
        qcu_smear_level(a, QCU_ALL_PLANES, 1, s->weight, NULL, work, 1);
        return work;
    }
    const double *alpha = s->alpha + !s->spatial;
    qcu_smear_level(a, QCU_ONE_PLANE, 1 - alpha[1], alpha[1] / 2, NULL, work, 3);
    qcu_smear_level(a, QCU_OTHER_PLANES, 1 - alpha[0], alpha[0] / 4, work, work + 3,
                    s->spatial ? 1 : 3);
    if (s->spatial)
        return work + 3;
    qcu_smear_level(a, QCU_ALL_PLANES, 1 - s->alpha[0], s->alpha[0] / 6, work + 3, work, 1);
    return work;
}

/* On a smooth field APE is stout smearing with rho = weight / (1 + staples weight). */
QCU_PRIVATE bool qcu_check_projected_smearing(qcu_context *context, const qcu_link_smearing *s) {
    const int axes = s->spatial ? 3 : 4;
    const double rho = s->weight / (1 + 2 * (axes - 1) * s->weight),
                 growth = pow(fabs(1 - 4 * axes * rho), s->steps);
    bool fractions = true;
    for (int i = 0; i < 3; ++i)
        fractions = fractions && s->alpha[i] >= 0 && s->alpha[i] <= (i < axes - 1);
    if (s->kind == QCU_HYP)
        return QCU_REQUIRE(context, fractions && s->weight == 0,
                           "HYP takes %s alpha from 0 to 1, and no weight",
                           s->spatial ? "two" : "three");
    return QCU_REQUIRE(context, s->weight >= 0 && s->weight < 1e100, "weight is %g", s->weight) &&
           QCU_REQUIRE(context, growth <= QCU_MAX_ROUGHENING,
                       "weight is %g, so %d steps would amplify the roughest modes %.3g times; a "
                       "weight up to 1/2 smooths",
                       s->weight, s->steps, growth);
}

QCU_PRIVATE bool qcu_check_link_smearing(qcu_context *context, const qcu_gauge *in,
                                         const qcu_link_smearing *s) {
    const double numbers[] = {(double)s->kind, (double)s->steps, s->weight,         s->alpha[0],
                              s->alpha[1],     s->alpha[2],      (double)s->spatial};
    return QCU_REQUIRE(context, (unsigned)s->kind <= QCU_HYP,
                       "kind is %d, which is no qcu_smearing_kind", (int)s->kind) &&
           QCU_REQUIRE(context, s->steps >= 0, "steps is %d", s->steps) &&
           QCU_SAME_NUMBERS(context, numbers, "smearing") &&
           (s->kind == QCU_STOUT ||
            (qcu_check_projected_smearing(context, s) &&
             qcu_check_no_boundary(in, "the projection would not keep it") &&
             QCU_MATCH(context, !in->signed_axes && !in->phased_axes,
                       "the links hold a boundary's sign or phase, which the projection onto "
                       "SU(%d) would destroy; take it out first",
                       context->colours)));
}

QCU_PRIVATE void qcu_smear_projected(const qcu_gauge *in, const qcu_link_smearing *s,
                                     qcu_gauge *out) {
    qcu_context *context = in->context;
    qcu_scope scope = qcu_scope_open(context);
    qcu_gauge work[6];
    for (int i = 0; i < (s->kind == QCU_APE ? 1 : s->spatial ? 4 : 6); ++i) {
        work[i] = qcu_take_gauge(&scope);
        work[i].bounded = in->bounded;
    }
    const bool completed = !s->spatial || qcu_is_completed(in);
    for (int step = qcu_all_ok(context, true) ? 0 : s->steps; step < s->steps; ++step) {
        qcu_gauge *smeared = qcu_smear_once(step ? out : in, s, work);
        qcu_gauge_swap(out, &scope, &smeared->field);
        smeared->links = qcu_links_of(&smeared->field);
        qcu_copy_findings(out, in);
        qcu_gauge_changed(out);
        out->completed_version = completed ? out->field.version : 0;
    }
    qcu_scope_park(&scope);
}

QCU_API qcu_status qcu_smear_links(qcu_context *context, const qcu_gauge *in,
                                   const qcu_link_smearing *smearing, qcu_gauge *out) {
    if (!qcu_enter_outer(context, __func__) ||
        !qcu_all_ok(context, QCU_OWN(context, in) && QCU_OWN(context, out) &&
                                 QCU_REQUIRE_SET(context, smearing) &&
                                 qcu_check_link_smearing(context, in, smearing)))
        return qcu_leave(context);
    if (smearing->steps == 0)
        qcu_gauge_copy(context, in, out);
    else if (smearing->kind == QCU_STOUT)
        qcu_smear_stout(context, in, smearing->weight, smearing->steps, smearing->spatial, out);
    else if (qcu_is_completed(in) || qcu_check_in_group(in))
        qcu_smear_projected(in, smearing, out);
    return qcu_leave(context);
}

#endif
