/* From one twisted mass to another. For Gaussian noise eta, det(T^+ T) / det(S^+ S) is the mean of
 * exp(|eta|^2 - |T^-1 S eta|^2). With delta = T^-1 (S - T) eta the exponent is
 * -2 Re eta^+ delta - |delta|^2, in which nothing large cancels. */
#ifndef QCU_HMC_REWEIGHTING_H
#define QCU_HMC_REWEIGHTING_H

#include "../field/sources.h"
#include "../invert/calls.h"
#include "api.h"

/* The twists' squares go in equal steps, which gives the factors similar variances. */
QCU_PRIVATE qcu_dirac_params qcu_twist_between(const qcu_dirac_params *from, double ratio,
                                               double share) {
    return qcu_scale_twists(*from, sqrt(1 + share * (ratio * ratio - 1)));
}

/* Collective: adds the logarithm of one factor, and the square of its error. `dirac` is T. */
QCU_PRIVATE bool qcu_add_factor(qcu_dirac *dirac, const qcu_dirac_params *before,
                                const qcu_reweighting_params *p, const qcu_field fields[3],
                                qcu_random *random, qcu_estimate *sum) {
    const qcu_field *noise = &fields[0], *source = &fields[1], *delta = &fields[2];
    qcu_solve_params solver = QCU_ZEROED;
    solver.tolerance = p->tolerance;
    double top = -INFINITY, sums[2] = {0, 0}; /* of exp(exponent - top), and of its square */
    for (int n = 0; n < p->noise; ++n) {
        qcu_fill_noise(noise, QCU_NOISE_GAUSSIAN, random);
        for (int parity = 0; parity < 2; ++parity) {
            const qcu_field out = qcu_parity_view(source, parity),
                            in = qcu_parity_view(noise, parity);
            qcu_diagonal difference = QCU_ZEROED;
            difference.twist = qcu_couplings_on(before, 1, parity).twist -
                               qcu_couplings_on(&dirac->params, 1, parity).twist;
            qcu_apply_diagonal(&difference, QCU_PLAIN, &out, &in, qcu_all_columns());
        }
        qcu_solve_result result;
        if (!qcu_solve_inside(dirac, delta, source, &solver, &result))
            return false;
        QCU_BLAS(xpay, qcu_reals(2, 0, 0), delta, noise);
        QCU_BLAS(real_dot, QCU_NO_COEFFICIENTS, delta, noise);
        const double exponent = -qcu_real_sum(dirac->context), new_top = fmax(top, exponent);
        for (int k = 0; k < 2; ++k)
            sums[k] =
                sums[k] * exp((1 + k) * (top - new_top)) + exp((1 + k) * (exponent - new_top));
        top = new_top;
    }
    sum->mean += top + log(sums[0] / p->noise);
    sum->error += fmax(p->noise * sums[1] / (sums[0] * sums[0]) - 1, 0) / (p->noise - 1);
    return qcu_all_ok(dirac->context, true);
}

QCU_PRIVATE bool qcu_check_reweighting(qcu_context *context, const qcu_dirac *dirac,
                                       const qcu_reweighting_params *p) {
    const double numbers[] = {p->ratio, (double)p->factors, (double)p->noise, p->tolerance};
    return qcu_check_wilson(context, dirac) && QCU_SAME_NUMBERS(context, numbers, "params") &&
           QCU_REQUIRE(context, qcu_is_twisted(&dirac->params) && !qcu_has_diquark(&dirac->params),
                       "dirac must have a twist, and no diquark source") &&
           QCU_REQUIRE(context, p->ratio >= 0 && isfinite(p->ratio), "ratio is %g", p->ratio) &&
           QCU_REQUIRE(context, p->factors >= 1 && p->noise >= 2,
                       "factors is %d and noise %d; an error needs two vectors", p->factors,
                       p->noise);
}

QCU_API qcu_status qcu_twist_reweighting(qcu_context *context, qcu_dirac *dirac,
                                         const qcu_reweighting_params *params, qcu_random *random,
                                         qcu_estimate *log_factor) {
    qcu_reweighting_params p = QCU_ZEROED;
    if (params)
        p = *params;
    p.factors = p.factors ? p.factors : 1;
    p.noise = p.noise ? p.noise : 24;
    if (!QCU_BEGIN(context, qcu_check_reweighting(context, dirac, &p) &&
                                qcu_check_random(context, random) &&
                                QCU_REQUIRE_SET(context, log_factor)))
        return qcu_leave(context);
    const qcu_dirac_params own = dirac->params;
    const qcu_field like = qcu_pattern(context, QCU_F64, QCU_ALL_SITES, 1, 1);
    qcu_scope scope = qcu_scope_open(context);
    const qcu_field fields[3] = {qcu_take_like(&scope, &like), qcu_take_like(&scope, &like),
                                 qcu_take_like(&scope, &like)};
    qcu_estimate sum = {0, 0};
    bool ok = qcu_all_ok(context, true);
    for (int k = 0; ok && k < p.factors; ++k) {
        const qcu_dirac_params before = dirac->params,
                               after = qcu_twist_between(&own, p.ratio, (k + 1.0) / p.factors);
        qcu_adopt_params(dirac, &after);
        ok = qcu_add_factor(dirac, &before, &p, fields, random, &sum);
    }
    qcu_adopt_params(dirac, &own);
    sum.error = sqrt(sum.error);
    if (ok)
        *log_factor = sum;
    qcu_scope_close(&scope);
    return qcu_leave(context);
}

#endif
