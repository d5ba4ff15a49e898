/* The midpoint correlator and the residual mass. */
#ifndef QCU_MEASURE_DOMAIN_WALL_MIDPOINT_H
#define QCU_MEASURE_DOMAIN_WALL_MIDPOINT_H

#include "../../dirac/domain_wall/calls.h"
#include "../../invert/calls.h"
#include "api.h"

QCU_API qcu_status qcu_domain_wall_solve(qcu_context *context, qcu_dirac *dirac, qcu_spinor *x,
                                         const qcu_spinor *b, const qcu_solve_params *params,
                                         qcu_solve_result *result, double *midpoint) {
    qcu_problem problem = qcu_problem_of(dirac, NULL, params);
    problem.midpoint = midpoint;
    if (QCU_BEGIN(
            context,
            QCU_OWN(context, dirac) && QCU_REQUIRE_SET(context, midpoint) && QCU_OWN(context, b) &&
                QCU_MATCH(
                    context, qcu_is_physical(&problem, b),
                    "this needs an operator for domain-wall quarks, and spinors of four spins"))) {
        memset(midpoint, 0, sizeof *midpoint * (size_t)context->geometry.global[3]);
        qcu_call_solver(context, __func__, problem, x, b, result);
    }
    return qcu_leave(context);
}

QCU_API qcu_status qcu_residual_mass(qcu_context *context, const qcu_spinor *x,
                                     const double *midpoint, double *mass) {
    if (QCU_BEGIN(context, qcu_check_spinor(context, x, "x") &&
                               QCU_REQUIRE(context, midpoint && mass && midpoint != mass,
                                           "midpoint and mass must be two arrays"))) {
        qcu_sum_slices(context, x, 3, mass);
        for (int t = 0; t < context->geometry.global[3]; ++t)
            mass[t] = midpoint[t] / mass[t];
    }
    return qcu_leave(context);
}

#endif
