/* The gradient flow dU/dt = Z U, by Luescher's third-order steps in their form with one register:
 *
 *     X = keep X + weight step Z,    U = exp(X) U,    three times.
 *
 * Z is minus the force of the action at beta = 2 N. At an open boundary in time that of the space
 * links counts twice, as in openQCD. */
#ifndef QCU_MEASURE_LINKS_FLOW_H
#define QCU_MEASURE_LINKS_FLOW_H

#include "../../gauge/action.h"
#include "../../gauge/motion.h"
#include "api.h"

typedef struct qcu_flow_arguments {
    qcu_walk walk;
    qcu_links out, x;
    double keep, weight;
    bool stores_x, completes;
} qcu_flow_arguments;

#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../measure/links/flow.inc.h"
#include "../../core/each_storage.h"

/* A fixed step is refused once it has amplified the roughest modes of a free field this much. Some
 * published flows amplify them elevenfold. */
enum { QCU_MAX_FLOW_ROUGHENING = 30 };

typedef struct qcu_flow_work {
    qcu_scope scope;
    qcu_gauge *gauge;
    qcu_gradient_flow *flow;
    qcu_algebra x, error;
    qcu_field spare, start; /* links: for a fused stage, and from before an adaptive step */
    bool fused, completes;
} qcu_flow_work;

/* The largest rate at which a mode of a free field decays. */
QCU_PRIVATE double qcu_flow_stiffness(double c1) { return 16 * fmax(1 - 8 * c1, 1); }

QCU_PRIVATE bool qcu_check_flow_step(qcu_context *context, const qcu_gradient_flow *flow,
                                     double steps) {
    const double stiffness = qcu_flow_stiffness(flow->c1), z = flow->step * stiffness,
                 growth = pow(fabs(flow->euler ? 1 - z : 1 - z * (1 - z / 2 * (1 - z / 3))), steps);
    return QCU_REQUIRE(context, growth <= QCU_MAX_FLOW_ROUGHENING,
                       "step is %g, so the flow is unstable: %.0f steps would amplify the roughest "
                       "modes %.3g times; with this action a step up to %.3f is stable",
                       flow->step, steps, growth,
                       floor((flow->euler ? 2000 : 2500) / stiffness) / 1000);
}

QCU_PRIVATE bool qcu_check_flow(qcu_context *context, const qcu_gauge *gauge,
                                const qcu_gradient_flow *flow, double until) {
    if (!QCU_OWN(context, gauge) || !QCU_REQUIRE_SET(context, flow))
        return false;
    const double numbers[] = {flow->c1,        flow->step, (double)flow->euler, flow->tolerance,
                              flow->next_step, flow->time, (double)flow->steps, until};
    return qcu_check_no_boundary(gauge, "the flow would treat them as periodic") &&
           QCU_REQUIRE(context, flow->c1 > -1e3 && flow->c1 < 0.125,
                       "c1 is %g, but the flow smooths only below 1/8", flow->c1) &&
           QCU_REQUIRE(context, flow->step >= 0 && flow->next_step >= 0 && isfinite(flow->step),
                       "step is %g and next_step %g", flow->step, flow->next_step) &&
           QCU_REQUIRE(context, flow->step > 0 || !flow->euler, "euler needs a fixed step") &&
           QCU_REQUIRE(context,
                       flow->tolerance == 0 || (flow->tolerance >= 1e-13 && flow->tolerance < 1),
                       "tolerance is %g, but must be from 1e-13 to below 1", flow->tolerance) &&
           QCU_REQUIRE(context, until >= flow->time && isfinite(flow->time),
                       "until is %g, but the flow is at %g and cannot go back", until,
                       flow->time) &&
           QCU_SAME_NUMBERS(context, numbers, "flow");
}

QCU_PRIVATE void qcu_scale_open_ends(const qcu_algebra *x, double factor) {
    for (int end = 0; end < 2; ++end)
        if (qcu_is_open_end(x->field.context, end))
            qcu_scale_slice(&x->field, qcu_stored_ends(x->field.context).slice[end],
                            QCU_SPACE_LINKS, factor);
}

QCU_PRIVATE void qcu_flow_stage(qcu_flow_work *w, double keep, double weight, bool stores_x) {
    qcu_gauge *gauge = w->gauge;
    if (w->fused) {
        const qcu_flow_arguments a = {qcu_walk_of(gauge),
                                      qcu_links_of(&w->spare),
                                      qcu_links_of(&w->x.field),
                                      keep,
                                      2 * weight,
                                      stores_x,
                                      w->completes};
        QCU_WALK(gauge->context, flow_stage, &a, 4);
        qcu_gauge_swap(gauge, &w->scope, &w->spare);
        qcu_gauge_changed(gauge);
        gauge->completed_version = w->completes ? gauge->field.version : 0;
        return;
    }
    const qcu_gauge_action action = {2.0 * gauge->context->colours, w->flow->c1};
    if (keep == 0)
        qcu_field_clear(&w->x.field);
    else
        QCU_BLAS(ax, qcu_reals(keep, 0, 0), &w->x.field);
    qcu_scale_open_ends(&w->x, 0.5);
    qcu_add_gauge_force(gauge, &action, QCU_UNIMPROVED_ENDS, -weight, &w->x);
    qcu_scale_open_ends(&w->x, 2);
    qcu_move_links(gauge, 1, &w->x, w->completes ? QCU_REUNITARISED : QCU_AS_COMPUTED);
}

/* Returns the error of an adaptive step: the third-order sum of the Z less the second-order one,
 * which is 3/4 X_0 - 5/4 X_1 + X_2. */
QCU_PRIVATE double qcu_try_flow_step(qcu_flow_work *w, double step) {
    static const double keep[] = {0, -17.0 / 9, -1}, weight[] = {0.25, 8.0 / 9, 0.75},
                        error[] = {0.75, -1.25, 1};
    const bool adaptive = w->flow->step == 0;
    if (w->flow->euler)
        qcu_flow_stage(w, 0, step, false);
    for (int stage = 0; stage < 3 && !w->flow->euler; ++stage) {
        qcu_flow_stage(w, keep[stage], weight[stage] * step, adaptive || stage < 2);
        if (adaptive && stage == 0)
            QCU_BLAS(scaled_copy, qcu_reals(error[stage], 0, 0), &w->x.field, &w->error.field);
        else if (adaptive)
            QCU_BLAS(axpy, qcu_reals(error[stage], 0, 0), &w->x.field, &w->error.field);
    }
    return adaptive ? sqrt(qcu_norm2_of(&w->error.field) / 8 / qcu_global_volume(w->gauge->context))
                    : 0;
}

QCU_PRIVATE double qcu_flow_tolerance(const qcu_gradient_flow *flow) {
    return flow->tolerance != 0 ? flow->tolerance : QCU_FLOW_TOLERANCE;
}

/* Steps are rounded to three digits, so that they do not depend on the last bits of a sum. */
QCU_PRIVATE double qcu_next_flow_step(const qcu_gradient_flow *flow, double step, double error) {
    const double wanted = step * fmin(0.9 * cbrt(qcu_flow_tolerance(flow) / error), 2),
                 unit = pow(10, floor(log10(wanted)) - 2);
    return fmin(unit * floor(wanted / unit + 0.25), 2.4 / qcu_flow_stiffness(flow->c1));
}

QCU_PRIVATE bool qcu_advance_flow(qcu_flow_work *w, double until) {
    qcu_gauge *gauge = w->gauge;
    qcu_context *context = gauge->context;
    qcu_gradient_flow *flow = w->flow;
    const size_t bytes = qcu_field_bytes(&gauge->field);
    if (flow->step == 0)
        qcu_device_copy(&context->device, w->start.data, gauge->field.data, bytes);
    for (;;) {
        const double planned = flow->step != 0        ? flow->step
                               : flow->next_step != 0 ? flow->next_step
                                                      : 0.01,
                     left = until - flow->time;
        const bool last = left <= planned * (1 + 1e-9);
        const double step = last ? left : planned, error = qcu_try_flow_step(w, step);
        if (!qcu_check_finite(context, &error, 1, "gauge") || !qcu_all_ok(context, true))
            return false;
        const double next = flow->step == 0 ? qcu_next_flow_step(flow, step, error) : 0;
        const bool accepted = error <= qcu_flow_tolerance(flow);
        flow->next_step = accepted && last ? fmax(next, flow->next_step) : next;
        if (accepted) {
            ++flow->steps;
            flow->time = last ? until : flow->time + step;
            return true;
        }
        qcu_device_copy(&context->device, gauge->field.data, w->start.data, bytes);
        ++gauge->field.version;
    }
}

QCU_PRIVATE void qcu_run_flow(qcu_gauge *gauge, qcu_gradient_flow *flow, double until,
                              double most_steps) {
    qcu_context *context = gauge->context;
    const double steps = fmin(ceil((until - flow->time) / flow->step - 1e-9), most_steps);
    if ((flow->step != 0 && !qcu_check_flow_step(context, flow, flow->steps + steps)) ||
        until == flow->time)
        return;
    qcu_flow_work w = QCU_ZEROED;
    w.scope = qcu_scope_open(context);
    w.gauge = gauge;
    w.flow = flow;
    w.fused = flow->c1 == 0 && !gauge->bounded;
    w.completes =
        qcu_is_completed(gauge) || (flow->steps == 0 && qcu_link_means_of(gauge).deviation < 1e-13);
    w.x = qcu_take_algebra_field(&w.scope);
    if (w.fused)
        w.spare = qcu_take_like(&w.scope, &gauge->field);
    if (flow->step == 0) {
        w.error = qcu_take_algebra_field(&w.scope);
        w.start = qcu_take_like(&w.scope, &gauge->field);
    }
    const int first = flow->steps;
    bool ok = qcu_all_ok(context, true);
    while (ok && flow->time < until && flow->steps - first < most_steps)
        ok = qcu_goes_on(context) && qcu_advance_flow(&w, until);
    qcu_scope_close(&w.scope);
}

QCU_API qcu_status qcu_flow_step(qcu_context *context, qcu_gauge *gauge, qcu_gradient_flow *flow,
                                 double until) {
    if (QCU_BEGIN(context, qcu_check_flow(context, gauge, flow, until)))
        qcu_run_flow(gauge, flow, until, 1);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_flow_until(qcu_context *context, qcu_gauge *gauge, qcu_gradient_flow *flow,
                                  double until) {
    if (QCU_BEGIN(context, qcu_check_flow(context, gauge, flow, until) &&
                               qcu_check_number(context, until, "until")))
        qcu_run_flow(gauge, flow, until, INFINITY);
    return qcu_leave(context);
}

#endif
