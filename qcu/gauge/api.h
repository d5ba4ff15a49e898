/* Gauge observables, generators and smearing. Traces are divided by the number of colours. */
#ifndef QCU_GAUGE_API_H
#define QCU_GAUGE_API_H

#include "../field/api.h"
#ifndef QCU_WITHOUT_TENSORS
#include "../tensor/api.h"
#endif

/* Means of Re tr U_mu(x) U_nu(x + mu) U_mu(x + nu)^+ U_nu(x)^+. */
typedef struct qcu_plaquettes {
    double mean, spatial, temporal;
} qcu_plaquettes;

QCU_API qcu_status qcu_plaquette(qcu_context *context, const qcu_gauge *gauge,
                                 qcu_plaquettes *plaquettes);

/* The mean of Re tr U. */
QCU_API qcu_status qcu_link_trace(qcu_context *context, const qcu_gauge *gauge, double *trace);

/* The root mean square over links of the distance from SU(N), |U U^+ - 1|^2 + |det U - 1|^2. */
QCU_API qcu_status qcu_link_deviation(qcu_context *context, const qcu_gauge *gauge,
                                      double *deviation);

/* The mean of tr of the product of the links around `axis` (3 is time). */
QCU_API qcu_status qcu_polyakov_loop(qcu_context *context, const qcu_gauge *gauge, int axis,
                                     qcu_complex_f64 *loop);

#ifndef QCU_WITHOUT_TENSORS
/* The periodic Laplacian within the slices across `axis` (3 is time), which is negative:
 *     out(x) = sum_{k != axis} [U_k(x) in(x + k) + U_k(x - k)^+ in(x - k) - 2 in(x)].
 * Fields are on all sites, and `out` may be `in`. A tensor's last index is its colour. */
QCU_API qcu_status qcu_laplacian(qcu_context *context, const qcu_gauge *gauge, int axis,
                                 qcu_spinor *out, const qcu_spinor *in);
QCU_API qcu_status qcu_tensor_laplacian(qcu_context *context, const qcu_gauge *gauge, int axis,
                                        qcu_tensor *out, const qcu_tensor *in);

/* Smearing is refused if it would amplify the roughest modes of a free field more than this. Some
 * published actions and sources amplify them a little. */
enum { QCU_MAX_ROUGHENING = 10 };

/* spinor = (1 + width^2 / (4 steps) Laplacian)^steps spinor, in space. It is smooth from
 * 3 width^2 / 2 steps on. */
QCU_API qcu_status qcu_smear_gaussian(qcu_context *context, const qcu_gauge *gauge, double width,
                                      int steps, qcu_spinor *spinor);

/* Morningstar and Peardon's steps with weight rho. With `spatial` the time links stay as they are,
 * and take no part. `out` may be `in`. It is smooth for rho up to 1/8, or 1/6 in space. */
QCU_API qcu_status qcu_smear_stout(qcu_context *context, const qcu_gauge *in, double rho, int steps,
                                   bool spatial, qcu_gauge *out);
#endif

#ifndef QCU_WITHOUT_GENERATORS

QCU_API qcu_status qcu_gauge_unit(qcu_context *context, qcu_gauge *gauge);
QCU_API qcu_status qcu_gauge_haar(qcu_context *context, qcu_gauge *gauge, qcu_random *random);

/* U = exp(i sigma sum_a w_a T_a), with normal w_a and tr T_a T_b = delta_ab / 2. */
QCU_API qcu_status qcu_gauge_gaussian(qcu_context *context, qcu_gauge *gauge, double sigma,
                                      qcu_random *random);

/* `steps` times: one heat-bath sweep of the Wilson action, then `over_relaxations` sweeps. */
QCU_API qcu_status qcu_gauge_heat_bath(qcu_context *context, qcu_gauge *gauge, double beta,
                                       int steps, int over_relaxations, qcu_random *random);

#endif

#endif
