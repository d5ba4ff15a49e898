/* Energy and topological charge, from the traceless field strength G of the clover leaves:
 *
 *     E = - sum_{mu<nu} tr G_mu,nu^2,    q = - tr(G_xy G_zt - G_xz G_yt + G_xt G_yz) / (4 pi^2).
 *
 * The improved ones are 5/3 of these less 2/3 of the same from the 1 x 2 leaves. */
#ifndef QCU_MEASURE_LINKS_DENSITIES_H
#define QCU_MEASURE_LINKS_DENSITIES_H

#include "../../gauge/action.h"
#include "../site_values.h"
#include "api.h"

/* Slot 0 gets the energy in space and in time, and slot 1 the charge. */
typedef struct qcu_density_arguments {
    qcu_walk walk;
    qcu_links detours;
    qcu_site_value *values;
} qcu_density_arguments;

#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../measure/links/densities.inc.h"
#include "../../core/each_storage.h"

QCU_PRIVATE void qcu_add_densities(qcu_densities *sum, double energy_weight, double charge_weight,
                                   const qcu_densities *term) {
    sum->spatial_energy += energy_weight * term->spatial_energy;
    sum->temporal_energy += energy_weight * term->temporal_energy;
    sum->energy = sum->spatial_energy + sum->temporal_energy;
    sum->charge += charge_weight * term->charge;
}

QCU_PRIVATE qcu_densities qcu_densities_on(const qcu_slice_sums *s, int t) {
    const qcu_complex_f64 energy =
        qcu_cscale_f64(1 / qcu_slice_volume(s->context), *qcu_slice_sum(s, 0, t, 0));
    const qcu_densities found = {energy.re + energy.im, energy.re, energy.im,
                                 qcu_slice_sum(s, 1, t, 0)->re / (4 * QCU_PI * QCU_PI)};
    return found;
}

/* Leaves that would cross a boundary in time are left out: all on a dead slice, and next to one the
 * rectangles. `slices` starts zeroed. */
QCU_PRIVATE void qcu_measure_slices(const qcu_gauge *gauge, qcu_leaves leaves,
                                    qcu_topology *slices) {
    qcu_context *context = gauge->context;
    qcu_scope scope = qcu_scope_open(context);
    qcu_slice_sums s = qcu_take_slice_sums(&scope, 2, 0, NULL, NULL);
    qcu_field detours = QCU_ZEROED;
    if (leaves == QCU_IMPROVED_LEAVES)
        detours = qcu_take_detours(&scope);
    qcu_density_arguments a = {qcu_walk_of(gauge), QCU_ZEROED, s.values};
    bool ok = qcu_all_ok(context, true);
    if (ok)
        QCU_WALK(context, plain_densities, &a, 1);
    ok = ok && qcu_sum_site_values(&s, 2, "gauge");
    for (int t = 0; ok && t < context->geometry.global[3]; ++t)
        if (qcu_is_live(context, t))
            slices[t].plain = slices[t].improved = qcu_densities_on(&s, t);
    if (ok && detours.data) {
        a.walk = qcu_make_detours(gauge, &detours);
        a.detours = qcu_links_of(&detours);
        qcu_exchange_parts(&detours);
        QCU_WALK(context, rectangle_densities, &a, 1);
        ok = qcu_sum_site_values(&s, 2, "gauge");
    }
    for (int t = 0; ok && detours.data && t < context->geometry.global[3]; ++t)
        if (qcu_is_live(context, t - 1) && qcu_is_live(context, t + 1)) {
            const qcu_densities rectangles = qcu_densities_on(&s, t);
            qcu_add_densities(&slices[t].improved, 2.0 / 3, 2.0 / 3, &slices[t].plain);
            qcu_add_densities(&slices[t].improved, -2.0 / 3, -2.0 / 3, &rectangles);
        }
    qcu_end_slice_sums(&s);
    qcu_scope_close(&scope);
}

QCU_API qcu_status qcu_measure_topology(qcu_context *context, const qcu_gauge *gauge,
                                        qcu_leaves leaves, qcu_topology *total,
                                        qcu_topology *slices) {
    if (!qcu_enter(context, __func__))
        return qcu_leave(context);
    const int count = context->geometry.global[3];
    qcu_topology *found = QCU_NEW(context, qcu_topology, count), sum = QCU_ZEROED;
    if (qcu_all_ok(context,
                   found && QCU_OWN(context, gauge) && QCU_REQUIRE_SET(context, total) &&
                       QCU_REQUIRE(context, (unsigned)leaves <= QCU_IMPROVED_LEAVES,
                                   "leaves is %d, which is no qcu_leaves", (int)leaves) &&
                       QCU_REQUIRE_SAME(context, leaves) &&
                       qcu_check_no_boundary(gauge, "the leaves would be those of a periodic one")))
        qcu_measure_slices(gauge, leaves, found);
    const double share = qcu_slice_volume(context) / qcu_live_volume(context);
    const qcu_densities unknown = {NAN, NAN, NAN, NAN};
    for (int t = 0; found && total && qcu_healthy(context) && t < count; ++t) {
        if (leaves == QCU_PLAIN_LEAVES)
            found[t].improved = unknown;
        qcu_add_densities(&sum.plain, share, 1, &found[t].plain);
        qcu_add_densities(&sum.improved, share, 1, &found[t].improved);
        *total = sum;
        if (slices)
            slices[t] = found[t];
    }
    qcu_host_free(found);
    return qcu_leave(context);
}

#endif
