/* Solving A x = b, for a Dirac operator or a caller's own (solve/api.h).
 *
 * A solve succeeds only if |b - A x|, recomputed in double for the x handed back and on the
 * caller's own links, meets the tolerance. After QCU_ERROR_STAGNATED or QCU_ERROR_MAX_ITERATIONS,
 * x is the best solution found and the result has its residual. Other errors leave x as it was,
 * but for columns of a batch that were already finished. */
#ifndef QCU_INVERT_API_H
#define QCU_INVERT_API_H

#include "../dirac/api.h"

QCU_API const char *qcu_method_name(qcu_method method);

typedef struct qcu_solve_params {
    double tolerance; /* on |b - A x| / |b|; default 1e-10, or 1e-6 if x is f32 */
    bool absolute;    /* the tolerance is on |b - A x| */
    bool use_guess;   /* start from x, not from zero */
    qcu_form form;    /* A is this form of a Dirac operator: M or a Schur complement, ... */
    qcu_mode mode;    /* ... or its adjoint, or F^+ F */
    qcu_method method;
    qcu_storage precision;              /* of the iteration; default: the fastest that converges */
    int max_iterations;                 /* in all; default 100000 */
    int restart;                        /* vectors that GCR keeps; default 16, at most 64 */
    const qcu_operator *preconditioner; /* approximates A^-1 and may vary; GCR only */
    /* For correlators, which fall by many orders along time: unless 0, each time slice t must also
     * have |b - A x|_t / |b| <= slice_tolerance |x|_t / |x|. x is f64. An error on the way to that
     * leaves an x that meets `tolerance`. */
    double slice_tolerance;
} qcu_solve_params;

typedef struct qcu_solve_result {
    double residual; /* the true |b - A x| / |b| */
    double absolute_residual;
    int iterations, reliable_updates;
    qcu_method method;     /* that finished the solve ... */
    qcu_storage precision; /* ... and its precision */
} qcu_solve_result;

/* x and b are f64 or f32, each by itself, and must not overlap. Their columns go through the
 * iteration together, and `result` has an entry for each. params and result may be NULL.
 *
 * M and M^+ are solved by even-odd preconditioning, unless there is a preconditioner that does not
 * set on_even_sites. */
QCU_API qcu_status qcu_solve(qcu_context *context, qcu_dirac *dirac, qcu_spinor *x,
                             const qcu_spinor *b, const qcu_solve_params *params,
                             qcu_solve_result *result);

/* The same for a caller's operator, on fields of any shape; params.form and params.mode stay zero.
 */
QCU_API qcu_status qcu_solve_operator(qcu_context *context, const qcu_operator *op, qcu_spinor *x,
                                      const qcu_spinor *b, const qcu_solve_params *params,
                                      qcu_solve_result *result);

/* Multi-shift CG: (A + shifts[i]) x_i = b, where A is F^+ F (params.mode is QCU_NORMAL) or a
 * caller's Hermitian operator. x and `result` have all columns of b for the first shift, then all
 * for the next. Guesses are not used. */
QCU_API qcu_status qcu_solve_shifts(qcu_context *context, qcu_dirac *dirac, const double *shifts,
                                    qcu_spinor *x, const qcu_spinor *b,
                                    const qcu_solve_params *params, qcu_solve_result *result);
QCU_API qcu_status qcu_solve_operator_shifts(qcu_context *context, const qcu_operator *op,
                                             const double *shifts, qcu_spinor *x,
                                             const qcu_spinor *b, const qcu_solve_params *params,
                                             qcu_solve_result *result);

/* Bytes on this rank beyond the context's own: links, x, b, all that the operator derives, and
 * work space. A memory limit with that much room neither fails the solve nor splits its batch. */
typedef struct qcu_memory_need {
    size_t usual; /* if the links are in SU(N) and the first method and precision succeed */
    size_t most;  /* on any links, through all fallbacks */
} qcu_memory_need;

/* Allocates nothing. `fields` describes x and b; it and params may be NULL. Multigrid counts if
 * it is named, with its defaults: QCU_AUTO does without where it does not fit. */
QCU_API qcu_status qcu_solve_memory(qcu_context *context, const qcu_dirac_params *dirac,
                                    const qcu_spinor_params *fields, const qcu_solve_params *params,
                                    qcu_memory_need *need);

/* A mean over noise vectors with its standard error, which is NaN for a single vector. */
typedef struct qcu_estimate {
    double mean, error;
} qcu_estimate;

/* Per flavour, without subtractions; docs/two-colours.md has the formulas. */
typedef struct qcu_quark_observables {
    qcu_estimate chiral_condensate, diquark_condensate, energy_density, number_density;
    int iterations; /* of all solves */
} qcu_quark_observables;

/* Estimates them with each column of `noise`, which is on all sites and has <|z|^2> = 1. It is a
 * Gor'kov field or, without a diquark source, may have four spins. params may be NULL. */
QCU_API qcu_status qcu_measure_quarks(qcu_context *context, qcu_dirac *dirac,
                                      const qcu_spinor *noise, const qcu_solve_params *params,
                                      qcu_quark_observables *observables);

#endif
