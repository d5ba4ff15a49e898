/* Forces and Hybrid Monte Carlo. Each call can serve a host's own HMC alone.
 *
 * The generators T_a are half the Pauli or Gell-Mann matrices. The force of an action S is
 * F_a = dS/dw under U -> exp(i w T_a) U, the kinetic energy is sum p_a^2 / 2, and a step e moves
 * U -> exp(i e p_a T_a) U or p -> p - e F. Every force call adds `coefficient` F to a field, so
 * with the momenta and -e it is the momentum step. */
#ifndef QCU_HMC_API_H
#define QCU_HMC_API_H

#include "../invert/api.h"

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
    /* A host's own basis: real k of a link is sum_a basis[k][a] F_a, for k below `components`. */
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
/* True with probability min(1, exp(-change)), alike on all ranks. */
QCU_API qcu_status qcu_accept(qcu_context *context, double change, qcu_random *random,
                              bool *accepted);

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
 * is the smallest link form to try, as in qcu_dirac_params; 0 takes full links. */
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

/* In these F is QCU_FULL or a Schur complement, and a batch adds up its columns. */

/* The force of 2 Re y^+ F x at fixed x and y. */
QCU_API qcu_status qcu_dirac_force(qcu_context *context, qcu_dirac *dirac, qcu_form form,
                                   const qcu_spinor *y, const qcu_spinor *x, double coefficient,
                                   qcu_algebra *force);
/* That of phi^+ (F^+ F)^-1 phi, from the solution x of a solve in QCU_NORMAL. `with_log_det` adds,
 * once, that of -2 ln |det A| on the sites where a Schur complement has divided by A. */
QCU_API qcu_status qcu_two_flavour_force(qcu_context *context, qcu_dirac *dirac, qcu_form form,
                                         bool with_log_det, const qcu_spinor *x, double coefficient,
                                         qcu_algebra *force);
/* That of ln |det A| on these sites. */
QCU_API qcu_status qcu_log_det_force(qcu_context *context, qcu_dirac *dirac, qcu_sites sites,
                                     double coefficient, qcu_algebra *force);

/* The last solutions of a system (F^+ F) x = b that changes slowly. */
typedef struct qcu_history qcu_history;
enum { QCU_MAX_HISTORY = 8 };
QCU_API qcu_status qcu_history_create(qcu_context *context, int depth, qcu_history **history);
QCU_API void qcu_history_destroy(qcu_history *history);
QCU_API qcu_status qcu_history_clear(qcu_context *context, qcu_history *history);
/* qcu_solve in QCU_NORMAL on one f64 column, starting from the best combination of the kept
 * solutions. The new one is kept. */
QCU_API qcu_status qcu_solve_with_history(qcu_context *context, qcu_dirac *dirac,
                                          qcu_history *history, qcu_spinor *x, const qcu_spinor *b,
                                          const qcu_solve_params *params, qcu_solve_result *result);

/* A term of the action. It keeps its gauge field and operators alive. */
typedef struct qcu_term qcu_term;

/* Two flavours, with the weight det(M^+ M + kappa^2 |j|^2) of `quark`. With `heavy` that is divided
 * by det(W^+ W), Hasenbusch's ratio, and another term must supply W's two flavours. Even-odd
 * preconditioning, with its ln det A, is used unless there is a diquark source. */
typedef struct qcu_quark_term_params {
    qcu_dirac *quark, *heavy;
    bool whole_lattice;      /* no even-odd preconditioning of the action */
    double force_tolerance;  /* default 1e-9 */
    double energy_tolerance; /* default 1e-11; also of a ratio's refresh */
    bool zero_guesses;       /* start each solve from zero, for exact reversibility */
    int history;             /* otherwise from this many earlier solutions; default 4 */
    qcu_method method;
    qcu_storage precision;
    int max_iterations;
} qcu_quark_term_params;

QCU_API qcu_status qcu_gauge_term_create(qcu_context *context, qcu_gauge *gauge,
                                         const qcu_gauge_action *action, qcu_term **term);
QCU_API qcu_status qcu_quark_term_create(qcu_context *context, const qcu_quark_term_params *params,
                                         qcu_term **term);
QCU_API void qcu_term_destroy(qcu_term *term);
/* Draws the pseudofermion, and forgets all that earlier solves have left. */
QCU_API qcu_status qcu_term_refresh(qcu_context *context, qcu_term *term, qcu_random *random);
/* The term's own field, on the even sites or on all; NULL for a gauge term. */
QCU_API qcu_spinor *qcu_term_pseudofermion(qcu_term *term);
QCU_API qcu_status qcu_term_energy(qcu_context *context, qcu_term *term, qcu_energy *energy);
QCU_API qcu_status qcu_term_force(qcu_context *context, qcu_term *term, double coefficient,
                                  qcu_algebra *force);

/* X(enumerator, name): Omelyan, Mryglod and Folk's schemes of order 2 and 4, with 2 and 5 forces a
 * step */
#define QCU_INTEGRATOR_LIST(X) X(QCU_OMF2, "omf2") X(QCU_LEAPFROG, "leapfrog") X(QCU_OMF4, "omf4")
#define QCU_INTEGRATOR_ENUMERATOR(id, name) id,
typedef enum qcu_integrator {
    QCU_INTEGRATOR_LIST(QCU_INTEGRATOR_ENUMERATOR) QCU_INTEGRATOR_COUNT
} qcu_integrator;
QCU_API const char *qcu_integrator_name(qcu_integrator integrator);

enum { QCU_MAX_LEVELS = 4, QCU_LEVEL_TERMS = 8 };

/* A time scale. The first divides the trajectory into its steps, and each further one every link
 * move of the one before. */
typedef struct qcu_level {
    qcu_integrator integrator;
    int steps; /* 0: the level is not used */
    qcu_term *terms[QCU_LEVEL_TERMS];
} qcu_level;

typedef struct qcu_dynamics {
    double length; /* default 1; negative runs backwards */
    qcu_level levels[QCU_MAX_LEVELS];
} qcu_dynamics;

/* Molecular dynamics alone, on links in SU(N). A failure leaves links and momenta as they were. */
QCU_API qcu_status qcu_integrate(qcu_context *context, qcu_gauge *gauge, qcu_algebra *momenta,
                                 const qcu_dynamics *dynamics);

typedef struct qcu_trajectory_result {
    double energy_change, action_change; /* new minus old: of H, and of all terms */
    bool accepted;
    double action, kinetic_energy; /* of the links that are kept; at the end of the dynamics */
    int force_iterations, energy_iterations;
} qcu_trajectory_result;

/* Refreshes, integrates and takes the accept step. The outcome depends on the links and `random`
 * alone. A failure, such as of a solve, leaves both as they were. */
QCU_API qcu_status qcu_trajectory(qcu_context *context, qcu_gauge *gauge,
                                  const qcu_dynamics *dynamics, qcu_random *random,
                                  qcu_trajectory_result *result);

#endif
