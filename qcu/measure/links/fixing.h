/* Landau and Coulomb gauge, by over-relaxation of the transformation g on one parity after the
 * other. The links stay as they are until the end, which halves the memory traffic:
 *
 *     g(x) goes towards the largest Re tr g(x) K(x),
 *     K(x) = sum over mu of U_mu(x) g(x + mu)^+ + U_mu(x - mu)^+ g(x - mu)^+.
 *
 * The divergence D is the traceless anti-Hermitian part of g K. */
#ifndef QCU_MEASURE_LINKS_FIXING_H
#define QCU_MEASURE_LINKS_FIXING_H

#include "../../gauge/observables.h"
#include "projection.h"
#include "transformations.h"

typedef struct qcu_fixing_arguments {
    qcu_walk walk;
    qcu_links g;
    int parity, axes;
    double omega; /* 0 only measures */
    bool holds_first_slice;
} qcu_fixing_arguments;

#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../measure/links/fixing.inc.h"
#include "../../core/each_storage.h"

/* Collective. The quality is that from before each site's step. */
QCU_PRIVATE qcu_fixing_result qcu_fixing_sweep(qcu_fixing_arguments a, const qcu_field *g) {
    qcu_context *context = g->context;
    double sums[4];
    for (a.parity = 0; a.parity < 2; ++a.parity) {
        qcu_launch_sums(&context->device, QCU_PICK_LANES_F64(relax_gauge, context->colours), &a,
                        context->geometry.sites / QCU_LANES_F64, QCU_HEAVY_ITEMS, 2);
        if (qcu_is_bounded(context))
            qcu_renew_matrix_ghosts(g, 1);
        else
            qcu_exchange_matrices(context, QCU_F64, qcu_links_part(&a.g, 0, a.parity), a.parity);
    }
    qcu_collect_sums(context, sums, 4);
    const double traces = context->colours * qcu_global_volume(context);
    const qcu_fixing_result found = {(sums[0] + sums[2]) / (2 * a.axes * traces),
                                     (sums[1] + sums[3]) / traces, 0};
    return found;
}

enum { QCU_FIXING_WINDOW = 20 };

/* Young's theory of over-relaxation: the rate at one omega gives Jacobi's, and that the best omega.
 * It holds once the iteration is nearly linear. Two digits of 2 - omega keep the choice free of the
 * sums' last bits. */
QCU_PRIVATE double qcu_better_relaxation(double omega, double former_theta, double theta) {
    const double rate = pow(theta / former_theta, 0.5 / QCU_FIXING_WINDOW),
                 jacobi2 = pow(rate + omega - 1, 2) / (rate * omega * omega);
    if (!(rate < 1 && rate > pow(omega - 1, 0.6)))
        return omega;
    const double gap = fmax(2 - 2 / (1 + sqrt(1 - jacobi2)), fmax(0.8 * (2 - omega), 0.03)),
                 unit = pow(10, floor(log10(gap)) - 1);
    return 2 - unit * ceil(gap / unit - 0.3);
}

QCU_PRIVATE bool qcu_find_gauge(const qcu_gauge *gauge, const qcu_fixing_params *p,
                                const qcu_field *g, qcu_fixing_result *result) {
    qcu_context *context = gauge->context;
    const double tolerance = p->tolerance != 0 ? p->tolerance : 1e-14;
    const int most = p->max_iterations ? p->max_iterations : 100000;
    qcu_fixing_arguments a = {qcu_walk_of(gauge),
                              qcu_links_of(g),
                              0,
                              p->condition == QCU_LANDAU ? 4 : 3,
                              0,
                              context->time_boundary.kind == QCU_TIME_SF};
    double omega = p->relaxation != 0 ? p->relaxation : 1.5, former = 0, least = INFINITY;
    int iterations = 0, least_at = 0;
    qcu_put_in_group(g, QCU_UNIT_ELEMENT);
    qcu_complete_transformation(g);
    for (;;) {
        qcu_allow_interruption(context);
        *result = qcu_fixing_sweep(a, g);
        result->iterations = iterations += a.omega != 0;
        if (!qcu_check_finite(context, &result->theta, 1, "gauge"))
            return false;
        if (result->theta < least)
            least = result->theta, least_at = iterations;
        const bool met = result->theta <= tolerance,
                   stalled = least < 1e-24 && iterations > least_at + 200;
        if (a.omega == 0 && (met || stalled || iterations == most))
            return QCU_CHECK(context, met, stalled ? QCU_ERROR_STAGNATED : QCU_ERROR_MAX_ITERATIONS,
                             "the gauge fixing has not converged: theta is %.2g after %d "
                             "iterations, and the tolerance %.2g%s",
                             result->theta, iterations, tolerance,
                             stalled ? " is below what rounding allows" : "");
        if (iterations % QCU_FIXING_WINDOW == 0)
            qcu_log(context, "gauge fixing: theta %.1e after %d iterations, omega %.3f",
                    result->theta, iterations, omega);
        if (p->relaxation == 0 && a.omega != 0 && iterations % QCU_FIXING_WINDOW == 0) {
            omega = qcu_better_relaxation(omega, former, result->theta);
            former = result->theta;
        }
        a.omega = met || stalled || iterations == most ? 0 : omega;
    }
}

QCU_PRIVATE bool qcu_check_fixing(qcu_context *context, const qcu_fixing_params *p) {
    const double numbers[] = {(double)p->condition, p->tolerance, (double)p->max_iterations,
                              p->relaxation};
    return QCU_REQUIRE(context, (unsigned)p->condition <= QCU_COULOMB,
                       "condition is %d, which is no qcu_gauge_condition", (int)p->condition) &&
           QCU_REQUIRE(context, p->tolerance >= 0 && p->max_iterations >= 0,
                       "tolerance is %g and max_iterations %d", p->tolerance, p->max_iterations) &&
           QCU_REQUIRE(context, p->relaxation == 0 || (p->relaxation >= 1 && p->relaxation < 2),
                       "relaxation is %g, but must be from 1 to below 2", p->relaxation) &&
           QCU_SAME_NUMBERS(context, numbers, "params");
}

QCU_API qcu_status qcu_gauge_fix(qcu_context *context, qcu_gauge *gauge,
                                 const qcu_fixing_params *params, qcu_field *g,
                                 qcu_fixing_result *result) {
    const qcu_fixing_params defaults = QCU_ZEROED, *p = params ? params : &defaults;
    if (!QCU_BEGIN(context,
                   QCU_OWN(context, gauge) && qcu_check_fixing(context, p) &&
                       (!g || qcu_check_transformation(context, g)) &&
                       qcu_check_no_boundary(gauge, "the transformation would not keep it") &&
                       QCU_MATCH(context,
                                 !((gauge->signed_axes | gauge->phased_axes) &
                                   (p->condition == QCU_LANDAU ? 15 : 7)),
                                 "the links hold a boundary's sign or phase, which would count in "
                                 "their trace; take it out first")))
        return qcu_leave(context);
    qcu_scope scope = qcu_scope_open(context);
    const qcu_field found = qcu_take_matrices(&scope, 1);
    qcu_fixing_result quality = QCU_ZEROED;
    if (qcu_all_ok(context, true) &&
        qcu_all_ok(context, qcu_find_gauge(gauge, p, &found, &quality))) {
        qcu_transform_links(gauge, &found, QCU_PLAIN);
        if (p->condition == QCU_LANDAU &&
            gauge->bounded) /* a sweep meets the links to time T once */
            quality.link_trace = qcu_link_means_of(gauge).trace;
        if (g)
            qcu_copy_transformation(&found, g);
    }
    if (result)
        *result = quality;
    qcu_scope_close(&scope);
    return qcu_leave(context);
}

#endif
