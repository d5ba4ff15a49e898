/* How far domain-wall quarks are from chiral symmetry. */
#ifndef QCU_MEASURE_DOMAIN_WALL_API_H
#define QCU_MEASURE_DOMAIN_WALL_API_H

#include "../../invert/api.h"

/* qcu_solve on physical spinors. midpoint[t] becomes J(t), the sum of |P_- psi_(Ls/2) + P_+
 * psi_(Ls/2-1)|^2 over slice t and all columns. */
QCU_API qcu_status qcu_domain_wall_solve(qcu_context *context, qcu_dirac *dirac, qcu_spinor *x,
                                         const qcu_spinor *b, const qcu_solve_params *params,
                                         qcu_solve_result *result, double *midpoint);

/* mass[t] = J(t) over the sum of |x|^2 on slice t. Its plateau is the residual mass. */
QCU_API qcu_status qcu_residual_mass(qcu_context *context, const qcu_spinor *x,
                                     const double *midpoint, double *mass);

#endif
