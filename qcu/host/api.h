/* Solves from a host code's arrays to its arrays, and a check of its conventions. A qcu_solver is
 * only a gauge field, an operator on it and the two layouts: each call imports, makes the call on
 * fields, and exports. All ranks make every call together. */
#ifndef QCU_HOST_API_H
#define QCU_HOST_API_H

#include "../invert/api.h"
#ifndef QCU_WITHOUT_HMC
#include "../hmc/api.h"
#endif

/* A host code's Dirac operator, in the host code's own terms. Site tables must outlive what is made
 * from it.
 */
typedef struct qcu_host_system {
    const void *links[4]; /* one array; SU(2)'s u11 and u12; or one array per direction */
    qcu_layout link_layout, spinor_layout;
    qcu_dirac_params dirac; /* goes through qcu_translate_params */
    double factor;          /* the host code's operator over qcu's; default 1 */
    qcu_spinor_kind kind;
    qcu_sites schur_sites;             /* of the Schur forms; default even */
    const qcu_layout *solution_layout; /* of x in solves and forces, if not spinor_layout; copied */
} qcu_host_system;

/* Everything in one call: context, import, qcu_solve and export. `message` has room for
 * QCU_MESSAGE_SIZE bytes; it, params and result may be NULL. */
QCU_API qcu_status qcu_solve_once(const qcu_context_params *lattice, const qcu_host_system *host,
                                  void *x, const void *b, const qcu_solve_params *params,
                                  qcu_solve_result *result, char *message);

/* The resident form: links, clover term and multigrid stay on the device between solves. */
typedef struct qcu_solver qcu_solver;
QCU_API qcu_status qcu_solver_create(qcu_context *context, const qcu_host_system *host,
                                     qcu_solver **solver);
QCU_API void qcu_solver_destroy(qcu_solver *solver);
/* Call this whenever the host code's links have changed. NULL takes the same addresses as before.
 */
QCU_API qcu_status qcu_solver_load_links(qcu_context *context, qcu_solver *solver,
                                         const void *const links[4]);
QCU_API qcu_status qcu_solver_set_params(qcu_context *context, qcu_solver *solver,
                                         const qcu_dirac_params *params);
/* The solver's own objects, for calls on fields. */
QCU_API qcu_gauge *qcu_solver_gauge(qcu_solver *solver);
QCU_API qcu_dirac *qcu_solver_dirac(qcu_solver *solver);

/* qcu_solve and qcu_dirac_apply with the host code's operator, for M or a Schur complement. The
 * residual is that of x in the array's precision. Input and output may be one array. */
QCU_API qcu_status qcu_solver_solve(qcu_context *context, qcu_solver *solver, void *x,
                                    const void *b, const qcu_solve_params *params,
                                    qcu_solve_result *result);
QCU_API qcu_status qcu_solver_apply(qcu_context *context, qcu_solver *solver, qcu_form form,
                                    qcu_mode mode, void *out, const void *in);

/* qcu_solver_solve for `count` sources together, such as a propagator's, which is faster than one
 * by one. All are on the device at once. `results` has an entry for each, or is NULL. */
QCU_API qcu_status qcu_solver_solve_batch(qcu_context *context, qcu_solver *solver, int count,
                                          void *const x[], const void *const b[],
                                          const qcu_solve_params *params,
                                          qcu_solve_result *results);

/* (F^+ F + shifts[i]) x[i] = b with the host code's F, for `count` shifts in one Krylov space.
 * params.mode is taken as QCU_NORMAL. */
QCU_API qcu_status qcu_solver_solve_shifts(qcu_context *context, qcu_solver *solver, int count,
                                           const double *shifts, void *const x[], const void *b,
                                           const qcu_solve_params *params,
                                           qcu_solve_result *results);

#ifndef QCU_WITHOUT_HMC
/* qcu_two_flavour_force from the host code's x = (F^+ F)^-1 phi. It adds to the host code's array
 * of forces or momenta, whatever layout.add says. */
QCU_API qcu_status qcu_solver_force(qcu_context *context, qcu_solver *solver, qcu_form form,
                                    bool with_log_det, const void *x, double coefficient,
                                    void *force, const qcu_algebra_layout *layout);
#endif

/* The host code's own M or G on all sites. `out` and `in` are two of its spinor arrays, with
 * whatever room its halos need; the check overwrites them. `apply` is collective, and finishes
 * before it returns. */
typedef struct qcu_host_operator {
    qcu_status (*apply)(void *user, void *out, const void *in);
    void *user, *out, *in;
    double tolerance; /* default 1e-12, or 5e-6 if a layout has f32 */
    /* If set, qcu's operator takes this diagonal, as by qcu_dirac_import_diagonal. */
    const qcu_diagonal_array *diagonal;
    const qcu_layout *diagonal_layout;
} qcu_host_operator;

typedef struct qcu_convention_report {
    double deviation;     /* |host's - qcu's| / |host's| on a random vector */
    bool mended;          /* they differ, but agree under ... */
    qcu_host_system host; /* ... this description; otherwise the one given */
    /* They agree, and `host` has another stored_boundary, which leaves the links in the group. */
    bool other_stored_boundary;
} qcu_convention_report;

/* QCU_ERROR_MISMATCH if the two operators differ by more than rounding, with a message that says
 * what would make them agree, or else where they differ. That search applies the host code's
 * operator some hundred times, and needs four spins, extents of 4 or more, and links that are far
 * from unit ones. `report` may be NULL. */
QCU_API qcu_status qcu_check_conventions(qcu_context *context, const qcu_host_system *host,
                                         const qcu_host_operator *op,
                                         qcu_convention_report *report);

#endif
