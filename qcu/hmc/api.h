/* Hybrid Monte Carlo: terms of the action, integrators and trajectories. Each call can serve a host
 * code's own HMC alone. gauge/api.h has the momenta, the gauge forces and the normalisation, and
 * dirac/wilson/api.h the quarks' forces. */
#ifndef QCU_HMC_API_H
#define QCU_HMC_API_H

#include "../dirac/wilson/api.h"
#include "../gauge/api.h"
#include "../invert/api.h"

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

/* A term S of the action. It keeps its gauge field and operators alive. */
typedef struct qcu_term qcu_term;

/* What makes a term. All ranks call each function together, and it may call qcu with the same
 * context. It reads the term's links as they are at that moment, and must not change them. A status
 * other than QCU_OK, on any rank, fails the call that it serves on all. */
typedef struct qcu_term_functions {
    /* Draws the term's auxiliary fields from `random`, and forgets what earlier calls have left, so
     * that a trajectory depends on links and random numbers alone. May be NULL. */
    qcu_status (*refresh)(qcu_context *context, void *self, qcu_random *random);
    /* S on the whole lattice, the same on all ranks. *energy is zero at first. */
    qcu_status (*energy)(qcu_context *context, void *self, qcu_energy *energy);
    /* Adds `coefficient` times the force of S to `sum`, which is valid during the call only. */
    qcu_status (*force)(qcu_context *context, void *self, double coefficient, qcu_force_sum *sum);
    /* Called by qcu_term_destroy. May be NULL. */
    void (*destroy)(void *self);
} qcu_term_functions;

/* A caller's own term. `functions` is copied. After a failure `self` is still the caller's. */
QCU_API qcu_status qcu_term_create(qcu_context *context, qcu_gauge *gauge,
                                   const qcu_term_functions *functions, void *self,
                                   qcu_term **term);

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

/* x^power = constant + sum residues[k] / (x + shifts[k]), within a relative `error` from `lowest`
 * to `highest`. The shifts are positive and rise. */
enum { QCU_MAX_POLES = 48 };
typedef struct qcu_rational {
    double power, lowest, highest, error;
    int poles;
    double constant, shifts[QCU_MAX_POLES], residues[QCU_MAX_POLES];
} qcu_rational;
/* The best one with the fewest poles, for a power between -1 and 1. It needs no other rank. */
QCU_API qcu_status qcu_rational_approximate(qcu_context *context, double power, double lowest,
                                            double highest, double error, qcu_rational *rational);
QCU_API double qcu_rational_value(const qcu_rational *rational, double x);

/* Fewer flavours than two: the weight of a quark term to the power flavours / 2. The term measures
 * the spectrum at every refresh and energy, and widens its range to hold it. Staggered quarks have
 * det(M)^(flavours / 4) for up to four flavours, and a spectrum with known bounds. */
typedef struct qcu_rational_term_params {
    qcu_dirac *quark;
    double flavours;         /* default 1 */
    double error;            /* of the action's rational function; default 1e-10 */
    double force_error;      /* of the force's, which only the acceptance feels; default 1e-6 */
    double lowest, highest;  /* the range to start with; by default from the first links */
    double force_tolerance;  /* default 1e-8 */
    double energy_tolerance; /* default 1e-11; also of the refresh */
    int max_iterations;
    bool whole_lattice;
    /* M + 2 kappa (i mubar g_5 tau_3 - epsbar tau_1) in place of `quark`, which has no twist. The
     * default flavours then give the doublet once. The pseudofermion has a copy for each half. */
    bool doublet;
    double mubar, epsbar;
} qcu_rational_term_params;
QCU_API qcu_status qcu_rational_term_create(qcu_context *context,
                                            const qcu_rational_term_params *params,
                                            qcu_term **term);
/* Moves the force of the poles below `shift` into a new term, for another time scale. The
 * pseudofermion and all the energy stay. Either term can be split again. */
QCU_API qcu_status qcu_rational_term_split(qcu_context *context, qcu_term *term, double shift,
                                           qcu_term **low_poles);
/* The action's function, without poles before the first use; NULL unless it is a rational term. A
 * term made with its range goes on with the same bits. */
QCU_API const qcu_rational *qcu_rational_of_term(const qcu_term *term);

/* Up to QCU_LEVEL_TERMS terms on qcu_stout_links_gauge(links), as one on the thin links. It keeps
 * them and `links` alive, and the smeared links up to date. */
QCU_API qcu_status qcu_stout_term_create(qcu_context *context, qcu_stout_links *links,
                                         qcu_term *const *terms, int count, qcu_term **term);

QCU_API void qcu_term_destroy(qcu_term *term);
/* Draws the pseudofermion, and forgets all that earlier solves have left. */
QCU_API qcu_status qcu_term_refresh(qcu_context *context, qcu_term *term, qcu_random *random);
/* The pseudofermion, on the even sites or on all; NULL unless it is a quark or rational term. */
QCU_API qcu_spinor *qcu_term_pseudofermion(qcu_term *term);
QCU_API qcu_status qcu_term_energy(qcu_context *context, qcu_term *term, qcu_energy *energy);
QCU_API qcu_status qcu_term_force(qcu_context *context, qcu_term *term, double coefficient,
                                  qcu_algebra *force);

/* What a term has spent since its last refresh began: after qcu_trajectory, on that trajectory. */
typedef struct qcu_term_counts {
    int64_t forces, force_iterations;
    int64_t energy_iterations; /* the refresh's included */
    double action_change;      /* from its first energy to its last */
    /* Of a monitored term; otherwise 0: */
    double force;   /* the root mean square over links of |F|, at its first force */
    double seconds; /* without the clover derivative that terms share */
} qcu_term_counts;
/* It costs a wait for the device at each call, and one clover derivative in a trajectory. */
QCU_API void qcu_term_monitor(qcu_term *term, bool monitored);
QCU_API qcu_term_counts qcu_term_usage(const qcu_term *term);
/* How a term's function reports the iterations of its solves. */
QCU_API void qcu_term_count_iterations(qcu_term *term, int64_t iterations);

/* X(enumerator, name): Omelyan, Mryglod and Folk's schemes of order 2 and 4, with 2 and 5 forces a
 * step */
#define QCU_INTEGRATOR_LIST(X) X(QCU_OMF2, "omf2") X(QCU_LEAPFROG, "leapfrog") X(QCU_OMF4, "omf4")
#define QCU_INTEGRATOR_ENUMERATOR(id, name) id,
typedef enum qcu_integrator {
    QCU_INTEGRATOR_LIST(QCU_INTEGRATOR_ENUMERATOR) QCU_INTEGRATOR_COUNT
} qcu_integrator;
QCU_API const char *qcu_integrator_name(qcu_integrator integrator);

enum { QCU_MAX_LEVELS = 4, QCU_LEVEL_TERMS = 24 };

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

/* True with probability min(1, exp(-change)), alike on all ranks. */
QCU_API qcu_status qcu_accept(qcu_context *context, double change, qcu_random *random,
                              bool *accepted);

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

/* What a trajectory and its way back leave changed; the last two are root mean squares over links.
 */
typedef struct qcu_reversal {
    double energy_change, links, momenta;
} qcu_reversal;
/* Of the trajectory that `random` would give. It leaves the links as they are. */
QCU_API qcu_status qcu_check_reversibility(qcu_context *context, qcu_gauge *gauge,
                                           const qcu_dynamics *dynamics, qcu_random random,
                                           qcu_reversal *reversal);

typedef struct qcu_reweighting_params {
    double ratio;     /* of the wanted twists to the operator's; 0 takes them out */
    int factors;      /* into which the determinant is split; default 1 */
    int noise;        /* vectors for each; default 24 */
    double tolerance; /* of the solves; default 1e-10 */
} qcu_reweighting_params;
/* ln W, where W estimates det(M'^+ M') / det(M^+ M) without bias, and M' has the wanted twists. */
QCU_API qcu_status qcu_twist_reweighting(qcu_context *context, qcu_dirac *dirac,
                                         const qcu_reweighting_params *params, qcu_random *random,
                                         qcu_estimate *log_factor);

#endif
