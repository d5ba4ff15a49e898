/* Eigenpairs of Hermitian operators, and deflation. docs/eigenvalues.md describes the method.
 *
 * `vectors` is an f64 batch, whose columns say how many pairs are wanted. A call succeeds only if
 * each has norm 1 and |A v - value v|, recomputed in double, meets the tolerance. `values` and
 * `residuals` have an entry for each. params, residuals and result may be NULL. */
#ifndef QCU_MEASURE_SPECTRUM_API_H
#define QCU_MEASURE_SPECTRUM_API_H

#include "../../invert/api.h"

typedef struct qcu_eigen_params {
    double tolerance;      /* default 1e-10 */
    bool largest;          /* the largest eigenvalues, falling, in place of the lowest */
    int block;             /* vectors that go through the operator together; default 4 */
    int max_restarts;      /* default 300 */
    qcu_storage precision; /* that the filter starts in; default: the fastest for the tolerance */
} qcu_eigen_params;

typedef struct qcu_eigen_result {
    double residual;      /* the largest */
    int64_t applications; /* of the operator to a vector */
    int restarts;
} qcu_eigen_result;

/* Of F^+ F, with F a form of the operator on the sites of `vectors`. */
QCU_API qcu_status qcu_normal_eigenpairs(qcu_context *context, qcu_dirac *dirac, qcu_form form,
                                         qcu_spinor *vectors, const qcu_eigen_params *params,
                                         double *values, double *residuals,
                                         qcu_eigen_result *result);

/* Of g_5 M nearest zero, with their signs, by magnitude. It is Hermitian without a twist and a
 * chemical potential. */
QCU_API qcu_status qcu_dirac_eigenpairs(qcu_context *context, qcu_dirac *dirac, qcu_spinor *vectors,
                                        const qcu_eigen_params *params, double *values,
                                        double *residuals, qcu_eigen_result *result);

/* Of a caller's Hermitian operator, which need not be positive, on fields of any shape. */
QCU_API qcu_status qcu_operator_eigenpairs(qcu_context *context, const qcu_operator *op,
                                           qcu_field *vectors, const qcu_eigen_params *params,
                                           double *values, double *residuals,
                                           qcu_eigen_result *result);

/* Of minus the Laplacian in space, on all time slices at once. `vectors` has one colour vector at a
 * site, and column k holds the vector k of every slice. Values and residuals are [t][k]. */
QCU_API qcu_status qcu_laplacian_eigenpairs(qcu_context *context, const qcu_gauge *gauge,
                                            qcu_field *vectors, const qcu_eigen_params *params,
                                            double *values, double *residuals,
                                            qcu_eigen_result *result);

/* Low eigenpairs of a positive system: F^+ F of `dirac` and `form`, or else `op`. */
typedef struct qcu_deflation {
    const qcu_field *vectors;
    const double *values;
    qcu_dirac *dirac;
    qcu_form form;
    const qcu_operator *op;
} qcu_deflation;

/* x = the sum of v v^+ b / value, for each column: a guess that has the low modes right. */
QCU_API qcu_status qcu_deflate(qcu_context *context, const qcu_deflation *deflation, qcu_field *x,
                               const qcu_field *b);

/* For params.preconditioner in a solve of that system. Each application goes on from the guess with
 * CG, as far as the low modes stay out. `deflation` must outlive it. */
QCU_API qcu_operator qcu_deflation_preconditioner(const qcu_deflation *deflation);

/* The same for a solve of M itself, from eigenpairs on the even sites: of QCU_SCHUR_ASYMMETRIC, or
 * for staggered quarks of QCU_FULL. */
QCU_API qcu_operator qcu_even_odd_deflation(const qcu_deflation *deflation);

#endif
