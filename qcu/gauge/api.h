/* All that needs the links alone: observables, smearing, generators, momenta, gauge actions and
 * their forces. The traces of observables are divided by the number of colours.
 *
 * The generators T_a are half the Pauli or Gell-Mann matrices. The force of an action S is
 * F_a = dS/dw under U -> exp(i w T_a) U, the kinetic energy is sum p_a^2 / 2, and a step e moves
 * U -> exp(i e p_a T_a) U or p -> p - e F. Every force call adds `coefficient` F to a field, so
 * with the momenta and -e it is the momentum step. */
#ifndef QCU_GAUGE_API_H
#define QCU_GAUGE_API_H

#include "../field/api.h"
#ifndef QCU_WITHOUT_TENSORS
#include "../tensor/api.h"
#endif

/* Means of Re tr U_mu(x) U_nu(x + mu) U_mu(x + nu)^+ U_nu(x)^+, over the plaquettes that exist. */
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

/* Smearing is refused if it would amplify the roughest modes of a free field more than this. Some
 * published actions and sources amplify them a little. */
enum { QCU_MAX_ROUGHENING = 10 };

/* Morningstar and Peardon's steps with weight rho. With `spatial` the time links stay as they are,
 * and take no part. `out` may be `in`. It is smooth for rho up to 1/8, or 1/6 in space. */
QCU_API qcu_status qcu_smear_stout(qcu_context *context, const qcu_gauge *in, double rho, int steps,
                                   bool spatial, qcu_gauge *out);

#ifndef QCU_WITHOUT_TENSORS
/* The periodic Laplacian within the slices across `axis` (3 is time), which is negative:
 *     out(x) = sum_{k != axis} [U_k(x) in(x + k) + U_k(x - k)^+ in(x - k) - 2 in(x)].
 * Fields are on all sites, and `out` may be `in`. A tensor's last index is its colour. */
QCU_API qcu_status qcu_laplacian(qcu_context *context, const qcu_gauge *gauge, int axis,
                                 qcu_spinor *out, const qcu_spinor *in);
QCU_API qcu_status qcu_tensor_laplacian(qcu_context *context, const qcu_gauge *gauge, int axis,
                                        qcu_tensor *out, const qcu_tensor *in);

/* spinor = (1 + width^2 / (4 steps) Laplacian)^steps spinor, in space. It is smooth from
 * 3 width^2 / 2 steps on. */
QCU_API qcu_status qcu_smear_gaussian(qcu_context *context, const qcu_gauge *gauge, double width,
                                      int steps, qcu_spinor *spinor);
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

#if !defined(QCU_WITHOUT_SOLVERS) && !defined(QCU_WITHOUT_HMC)

/* Momenta or forces: N^2 - 1 reals per link, zero at first. f32 serves the clover derivative,
 * import, export, axpy and dot; the other calls need f64. */
typedef struct qcu_algebra qcu_algebra;
QCU_API qcu_status qcu_algebra_create(qcu_context *context, qcu_storage storage,
                                      qcu_algebra **algebra);
QCU_API void qcu_algebra_destroy(qcu_algebra *algebra);
QCU_API qcu_status qcu_algebra_zero(qcu_context *context, qcu_algebra *x);
/* y += a x */
QCU_API qcu_status qcu_algebra_axpy(qcu_context *context, double a, const qcu_algebra *x,
                                    qcu_algebra *y);
QCU_API qcu_status qcu_algebra_dot(qcu_context *context, const qcu_algebra *x, const qcu_algebra *y,
                                   double *dot);

enum { QCU_MAX_COMPONENTS = 18 };

/* HiRep's generators are (-T_2, T_1, T_3), and (-T_2, -T_5, T_1, T_3, -T_7, T_4, T_6, T_8). */
typedef enum qcu_generator_order { QCU_GELL_MANN_ORDER, QCU_HIREP_ORDER } qcu_generator_order;

/* All zero: f64 on the host, [site][direction][a]. */
typedef struct qcu_algebra_layout {
    qcu_layout array; /* colour_stride leads from one real of a link to the next; `scale` applies */
    /* A host code's basis: real k of a link is sum_a basis[k][a] F_a, for k below `components`. */
    int components;
    const double *basis;
    bool add;                       /* to the target, which is otherwise overwritten */
    qcu_generator_order generators; /* of the reals of a link, if there is no basis */
    int colours;                    /* if set, the only number of colours that the basis is for */
} qcu_algebra_layout;

/* How a code keeps its forces: sites, directions, generators, and in array.scale its force over
 * qcu's. MILC and openQCD get the entries of i F_a T_a that their SU(3) structs hold, the others
 * components. */
QCU_API qcu_algebra_layout qcu_algebra_preset(qcu_host_code code);

/* Import undoes the basis by least squares. */
QCU_API qcu_status qcu_algebra_import(qcu_context *context, qcu_algebra *algebra, const void *array,
                                      const qcu_algebra_layout *layout);
QCU_API qcu_status qcu_algebra_export(qcu_context *context, const qcu_algebra *algebra, void *array,
                                      const qcu_algebra_layout *layout);

/* coarse + fine, where the first is summed without rounding: differences keep their digits on any
 * volume. */
typedef struct qcu_energy {
    double coarse, fine;
} qcu_energy;

QCU_INLINE qcu_energy qcu_energy_sum(qcu_energy a, qcu_energy b) {
    const qcu_energy sum = {a.coarse + b.coarse, a.fine + b.fine};
    return sum;
}

/* a - b */
QCU_INLINE double qcu_energy_difference(qcu_energy a, qcu_energy b) {
    return (a.coarse - b.coarse) + (a.fine - b.fine);
}

/* Normal components of variance 1. */
QCU_API qcu_status qcu_momenta_refresh(qcu_context *context, qcu_algebra *momenta,
                                       qcu_random *random);
QCU_API qcu_status qcu_kinetic_energy(qcu_context *context, const qcu_algebra *momenta,
                                      qcu_energy *energy);
/* U = exp(i step p_a T_a) U */
QCU_API qcu_status qcu_gauge_evolve(qcu_context *context, qcu_gauge *gauge, double step,
                                    const qcu_algebra *momenta);
/* Projects links that are near SU(N) onto it; others are an error. */
QCU_API qcu_status qcu_gauge_reunitarise(qcu_context *context, qcu_gauge *gauge);

/* S = beta sum [(1 - 8 c1) (1 - Re tr plaquette / N) + c1 (1 - Re tr rectangle / N)] */
typedef struct qcu_gauge_action {
    double beta;
    double c1; /* 0 for Wilson's action, or such as: */
} qcu_gauge_action;
#define QCU_SYMANZIK (-1.0 / 12)
#define QCU_IWASAKI (-0.331)

QCU_API qcu_status qcu_gauge_energy(qcu_context *context, const qcu_gauge *gauge,
                                    const qcu_gauge_action *action, qcu_energy *energy);
QCU_API qcu_status qcu_gauge_force(qcu_context *context, const qcu_gauge *gauge,
                                   const qcu_gauge_action *action, double coefficient,
                                   qcu_algebra *force);

/* A colour matrix L per site and plane, in the order xy xz xt yz yt zt; zero at first. In a layout,
 * direction_stride leads to the next plane, and direction_order names the axes of the pairs. */
typedef struct qcu_planes qcu_planes;
QCU_API qcu_status qcu_planes_create(qcu_context *context, qcu_storage storage, qcu_sites sites,
                                     qcu_planes **planes);
QCU_API void qcu_planes_destroy(qcu_planes *planes);
QCU_API qcu_status qcu_planes_import(qcu_context *context, qcu_planes *planes, const void *array,
                                     const qcu_layout *layout);

/* The force of sum Re tr[L_mu,nu(x) Q_mu,nu(x)], in the storage of `planes` and `force`. link_reals
 * is as in qcu_dirac_params, but the kernel is bound by arithmetic and always takes full links. */
QCU_API qcu_status qcu_clover_derivative(qcu_context *context, qcu_gauge *gauge, int link_reals,
                                         const qcu_planes *planes, double coefficient,
                                         qcu_algebra *force);

/* The same on a caller's arrays, which kernels must be able to reach. Precision and memory follow
 * from the call, and it always adds. */
typedef struct qcu_derivative_layouts {
    qcu_layout links, planes;
    qcu_algebra_layout force;
} qcu_derivative_layouts;
QCU_API qcu_status qcu_clover_derivative_f64(qcu_context *context,
                                             const qcu_derivative_layouts *layouts,
                                             const double *links, const double *planes,
                                             qcu_sites sites, double coefficient, double *force);
QCU_API qcu_status qcu_clover_derivative_f32(qcu_context *context,
                                             const qcu_derivative_layouts *layouts,
                                             const float *links, const float *planes,
                                             qcu_sites sites, double coefficient, float *force);

/* Links that follow `thin` through 1 to 1000 steps of stout smearing in four dimensions. They keep
 * `thin` alive, and the links of every step. */
typedef struct qcu_stout_links qcu_stout_links;
QCU_API qcu_status qcu_stout_links_create(qcu_context *context, qcu_gauge *thin, double rho,
                                          int steps, qcu_stout_links **links);
QCU_API void qcu_stout_links_destroy(qcu_stout_links *links);
/* The smeared links, for operators and terms. They belong to `links`. */
QCU_API qcu_gauge *qcu_stout_links_gauge(qcu_stout_links *links);
/* Smears again if the thin links have changed. */
QCU_API qcu_status qcu_stout_links_update(qcu_context *context, qcu_stout_links *links);
/* Turns a force on the smeared links into that on the thin ones. */
QCU_API qcu_status qcu_stout_force(qcu_context *context, qcu_stout_links *links,
                                   qcu_algebra *force);

/* The forces of one momentum step, on their way into an algebra field. Clover terms wait in it for
 * one derivative that they share; any other force is added straight to the field. */
typedef struct qcu_force_sum qcu_force_sum;
/* That field, which is f64. It may be the momenta themselves, so only add to it. */
QCU_API qcu_algebra *qcu_force_sum_algebra(qcu_force_sum *sum);

#endif

#endif
