/* Fused BLAS on spinor fields (qcu_axpy) and on arrays of complex numbers (qcu_axpy_f32, _f64).
 *
 * Arrays must be reachable by kernels; `count` is this rank's length. Sums are accumulated in
 * double in a fixed order, run over all ranks and all columns of a batch, and are an error if not
 * finite.
 *
 * Operands that are only read may alias. A written operand may be the very same as another only
 * if it is the one operand written and nothing is summed. Any other overlap is an error. */
#ifndef QCU_BLAS_API_H
#define QCU_BLAS_API_H

#include "../field/api.h"

enum { QCU_MAX_OPERANDS = 5 };

/* Which kernel of an operator runs. In the mixed one a single operand is f64, the rest f32.
 * The last is for fields, where some are in 16 bits. */
typedef enum qcu_blas_variant {
    QCU_BLAS_F64,
    QCU_BLAS_F32,
    QCU_BLAS_MIXED,
    QCU_BLAS_I16
} qcu_blas_variant;

/* What an operator is called with; formulas write the complex ones as A, B, C, D. */
typedef struct qcu_coefficients {
    double a, b, c, d;
    qcu_complex_f64 ca, cb, cc, cd;
} qcu_coefficients;

/* Made by QCU_BLAS_DEFINE in <qcu/blas/define.h>. */
typedef struct qcu_blas_operator {
    const char *access; /* a letter for each of x, y, z, w, v: r(ead), w(rite) or u(pdate) */
    int sums, flops;    /* flops per complex element */
    int wide;           /* the f64 operand of the mixed variant, or -1 */
    bool cuda, chained; /* how it was compiled */
    void (*kernels[4])(void);
} qcu_blas_operator;

/* Run any operator. `sums` has room for its sums. */
QCU_API qcu_status qcu_blas(qcu_context *context, const qcu_blas_operator *op,
                            const qcu_coefficients *coefficients, qcu_spinor *const *fields,
                            double *sums);
QCU_API qcu_status qcu_blas_arrays(qcu_context *context, const qcu_blas_operator *op,
                                   qcu_blas_variant variant, const qcu_coefficients *coefficients,
                                   int64_t count, void *const *arrays, double *sums);

#define QCU_CALLS "../blas/prototypes.inc.h"
#include "each_operand_kind.h"

#ifndef QCU_WITHOUT_ARRAY_CALLS
/* X(tag, C type) of the elements of plain arrays */
#define QCU_ELEMENT_LIST(X)                                                                        \
    X(real_f32, float)                                                                             \
    X(real_f64, double)                                                                            \
    X(complex_f32, qcu_complex_f32)                                                                \
    X(complex_f64, qcu_complex_f64) X(int32, int32_t) X(uint32, uint32_t)

/* qcu_transpose_real_f32...: out[column][row] = in[row][column]. With sites as rows this turns
 * site-major into component-major order, with components as rows back. out may be in. */
#define QCU_DECLARE_TRANSPOSE(tag, type)                                                           \
    QCU_API qcu_status qcu_transpose_##tag(qcu_context *context, int64_t rows, int64_t columns,    \
                                           const type in[], type out[]);
QCU_ELEMENT_LIST(QCU_DECLARE_TRANSPOSE)

/* y += x, for `count` reals. */
QCU_API qcu_status qcu_add_f32_to_f64(qcu_context *context, int64_t count, const float *x,
                                      double *y);
/* The sum of `count` elements. */
QCU_API qcu_status qcu_sum_real_f32(qcu_context *context, int64_t count, const float *x,
                                    double *sum);
QCU_API qcu_status qcu_sum_real_f64(qcu_context *context, int64_t count, const double *x,
                                    double *sum);
QCU_API qcu_status qcu_sum_complex_f32(qcu_context *context, int64_t count,
                                       const qcu_complex_f32 *x, qcu_complex_f64 *sum);
QCU_API qcu_status qcu_sum_complex_f64(qcu_context *context, int64_t count,
                                       const qcu_complex_f64 *x, qcu_complex_f64 *sum);

#endif

/* The arrays' counterparts of the field calls that take two precisions. */
QCU_API qcu_status qcu_copy_f32_to_f64(qcu_context *context, int64_t count,
                                       const qcu_complex_f32 *x, qcu_complex_f64 *y);
QCU_API qcu_status qcu_copy_f64_to_f32(qcu_context *context, int64_t count,
                                       const qcu_complex_f64 *x, qcu_complex_f32 *y);
QCU_API qcu_status qcu_axpy_mixed(qcu_context *context, int64_t count, double a,
                                  const qcu_complex_f32 *x, qcu_complex_f64 *y);
QCU_API qcu_status qcu_axpyBzpcx_mixed(qcu_context *context, int64_t count, double a,
                                       qcu_complex_f32 *x, qcu_complex_f64 *y, double b,
                                       const qcu_complex_f32 *z, double c);
QCU_API qcu_status qcu_axpyZpbx_mixed(qcu_context *context, int64_t count, double a,
                                      qcu_complex_f32 *x, qcu_complex_f64 *y,
                                      const qcu_complex_f32 *z, double b);
QCU_API qcu_status qcu_tripleCGUpdate_mixed(qcu_context *context, int64_t count, double a, double b,
                                            const qcu_complex_f32 *x, qcu_complex_f64 *y,
                                            qcu_complex_f32 *z, qcu_complex_f32 *w);

#endif
