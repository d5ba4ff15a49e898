/* Molecular dynamics and whole trajectories. A trajectory draws the momenta, refreshes the terms in
 * the order of their levels, integrates, and accepts with probability min(1, exp(-dH)). The order
 * of those draws is what a checkpoint relies on. Both calls work on a copy of the links, which a
 * failure or a rejection drops. */
#ifndef QCU_HMC_TRAJECTORY_H
#define QCU_HMC_TRAJECTORY_H

#include "integrator.h"

/* Collective: `former` takes the links' memory, and the field a copy of them. */
QCU_PRIVATE bool qcu_set_links_aside(qcu_gauge *gauge, qcu_scope *scope, qcu_field *former) {
    *former = qcu_take_like(scope, &gauge->field);
    if (!qcu_all_ok(gauge->context, true))
        return false;
    qcu_device_copy(&gauge->context->device, former->data, gauge->field.data,
                    qcu_field_bytes(former));
    qcu_gauge_swap(gauge, scope, former);
    return true;
}

QCU_PRIVATE void qcu_restore_links(qcu_gauge *gauge, qcu_scope *scope, qcu_field *former) {
    qcu_gauge_swap(gauge, scope, former);
    ++gauge->field.version;
}

QCU_API qcu_status qcu_integrate(qcu_context *context, qcu_gauge *gauge, qcu_algebra *momenta,
                                 const qcu_dynamics *dynamics) {
    if (!qcu_enter(context, __func__) || !qcu_check_dynamics(context, gauge, dynamics))
        return qcu_leave(context);
    qcu_scope scope = qcu_scope_open(context);
    qcu_field former;
    qcu_energy energy;
    qcu_algebra moving = qcu_take_algebra_field(&scope);
    if (qcu_all_ok(context, qcu_check_f64_algebra(context, momenta, "momenta")) &&
        qcu_kinetic_energy_of(momenta, &energy) && qcu_set_links_aside(gauge, &scope, &former)) {
        qcu_convert(&momenta->field, &moving.field);
        if (qcu_run_dynamics(gauge, &moving, dynamics) && qcu_kinetic_energy_of(&moving, &energy) &&
            qcu_check_in_group(gauge))
            qcu_convert(&moving.field, &momenta->field);
        else
            qcu_restore_links(gauge, &scope, &former);
    }
    qcu_scope_close(&scope);
    return qcu_leave(context);
}

QCU_PRIVATE bool qcu_total_action(const qcu_dynamics *dynamics, qcu_energy *action) {
    bool ok = true;
    action->coarse = action->fine = 0;
    for (int n = 0; ok && n < QCU_ALL_TERMS; ++n) {
        qcu_energy part = {0, 0};
        ok = !qcu_term_at(dynamics, n) || qcu_energy_of_term(qcu_term_at(dynamics, n), &part);
        *action = qcu_energy_sum(*action, part);
    }
    return ok;
}

QCU_PRIVATE bool qcu_metropolis(double change, qcu_random *random) {
    qcu_stream stream = qcu_stream_of(*random, 0);
    ++random->draw;
    return qcu_uniform_pair(&stream).re < exp(-change);
}

QCU_API qcu_status qcu_accept(qcu_context *context, double change, qcu_random *random,
                              bool *accepted) {
    if (QCU_BEGIN(context, qcu_check_number(context, change, "change") &&
                               qcu_check_random(context, random) &&
                               QCU_REQUIRE_SET(context, accepted)))
        *accepted = qcu_metropolis(change, random);
    return qcu_leave(context);
}

/* Collective: draws all that a trajectory starts with, and gives its energies. */
QCU_PRIVATE bool qcu_start_trajectory(qcu_algebra *momenta, const qcu_dynamics *dynamics,
                                      qcu_random *random, qcu_energy *kinetic, qcu_energy *action) {
    qcu_draw_momenta(momenta, random);
    for (int n = 0; n < QCU_ALL_TERMS; ++n)
        if (qcu_term_at(dynamics, n) && !qcu_refresh_term(qcu_term_at(dynamics, n), random))
            return false;
    return qcu_kinetic_energy_of(momenta, kinetic) && qcu_total_action(dynamics, action);
}

/* Collective: the whole trajectory, but for putting rejected links back. */
QCU_PRIVATE bool qcu_propose(qcu_gauge *gauge, qcu_algebra *momenta, const qcu_dynamics *dynamics,
                             qcu_random *random, qcu_trajectory_result *result) {
    const qcu_energy none = {0, 0};
    qcu_energy kinetic[2], action[2];
    if (!qcu_start_trajectory(momenta, dynamics, random, &kinetic[0], &action[0]) ||
        !qcu_run_dynamics(gauge, momenta, dynamics) ||
        !qcu_kinetic_energy_of(momenta, &kinetic[1]) || !qcu_total_action(dynamics, &action[1]))
        return false;
    result->force_iterations = result->energy_iterations = 0;
    for (int n = 0; n < QCU_ALL_TERMS; ++n) {
        const qcu_term_counts counts = qcu_term_usage(qcu_term_at(dynamics, n));
        result->force_iterations += (int)counts.force_iterations;
        result->energy_iterations += (int)counts.energy_iterations;
    }
    result->action_change = qcu_energy_difference(action[1], action[0]);
    result->energy_change = qcu_energy_difference(qcu_energy_sum(action[1], kinetic[1]),
                                                  qcu_energy_sum(action[0], kinetic[0]));
    result->accepted = qcu_metropolis(result->energy_change, random);
    result->action = qcu_energy_difference(action[result->accepted], none);
    result->kinetic_energy = qcu_energy_difference(kinetic[1], none);
    return qcu_all_ok(gauge->context,
                      qcu_require_same(gauge->context, result->accepted, "the accept step"));
}

QCU_API qcu_status qcu_trajectory(qcu_context *context, qcu_gauge *gauge,
                                  const qcu_dynamics *dynamics, qcu_random *random,
                                  qcu_trajectory_result *result) {
    if (!qcu_enter(context, __func__) || !qcu_check_dynamics(context, gauge, dynamics))
        return qcu_leave(context);
    qcu_scope scope = qcu_scope_open(context);
    qcu_field former;
    qcu_algebra momenta = qcu_take_algebra_field(&scope);
    if (qcu_all_ok(context,
                   qcu_check_random(context, random) && QCU_REQUIRE_SET(context, result)) &&
        qcu_set_links_aside(gauge, &scope, &former)) {
        qcu_random advanced = *random;
        const bool ok = qcu_propose(gauge, &momenta, dynamics, &advanced, result);
        if (ok)
            *random = advanced;
        if (!ok || !result->accepted)
            qcu_restore_links(gauge, &scope, &former);
    }
    qcu_scope_close(&scope);
    return qcu_leave(context);
}

/* Collective: the root mean square over links of y - x, without the ghosts. It overwrites y. */
QCU_PRIVATE double qcu_distance_per_link(const qcu_field *x, const qcu_field *y) {
    qcu_context *context = x->context;
    double sum = 0;
    for (int n = 0; n < 8; ++n) {
        qcu_field parts[2] = {qcu_part_view(x, n % 2, n / 2), qcu_part_view(y, n % 2, n / 2)};
        parts[0].part_sites[n % 2] = parts[1].part_sites[n % 2] = context->geometry.sites;
        QCU_BLAS(residual, qcu_reals(1, 0, 0), &parts[0], &parts[1]);
        sum += qcu_real_sum(context);
    }
    return sqrt(sum / 4 / qcu_global_volume(context));
}

QCU_API qcu_status qcu_check_reversibility(qcu_context *context, qcu_gauge *gauge,
                                           const qcu_dynamics *dynamics, qcu_random random,
                                           qcu_reversal *reversal) {
    if (!qcu_enter(context, __func__) || !qcu_check_dynamics(context, gauge, dynamics))
        return qcu_leave(context);
    qcu_scope scope = qcu_scope_open(context);
    qcu_field former;
    qcu_algebra momenta = qcu_take_algebra_field(&scope), first = qcu_take_algebra_field(&scope);
    if (qcu_all_ok(context,
                   qcu_check_random(context, &random) && QCU_REQUIRE_SET(context, reversal)) &&
        qcu_set_links_aside(gauge, &scope, &former)) {
        qcu_dynamics back = *dynamics;
        qcu_energy kinetic[2], action[2];
        qcu_random same = random;
        back.length = -qcu_or_one(dynamics->length);
        qcu_draw_momenta(&first, &same);
        if (qcu_start_trajectory(&momenta, dynamics, &random, &kinetic[0], &action[0]) &&
            qcu_run_dynamics(gauge, &momenta, dynamics) &&
            qcu_run_dynamics(gauge, &momenta, &back) &&
            qcu_kinetic_energy_of(&momenta, &kinetic[1]) &&
            qcu_total_action(dynamics, &action[1])) {
            reversal->energy_change = qcu_energy_difference(qcu_energy_sum(action[1], kinetic[1]),
                                                            qcu_energy_sum(action[0], kinetic[0]));
            reversal->momenta = qcu_distance_per_link(&first.field, &momenta.field);
            reversal->links = qcu_distance_per_link(&former, &gauge->field);
        }
        qcu_restore_links(gauge, &scope, &former);
    }
    qcu_scope_close(&scope);
    return qcu_leave(context);
}

#endif
