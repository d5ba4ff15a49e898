/* Fused BLAS on fields of one shape, such as spinors, and on arrays of complex numbers.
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
 * The last takes a site at a time: for fields in 16 bits, or in f32 with 2, 6, 10... reals on a
 * GPU.
 */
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
                            const qcu_coefficients *coefficients, qcu_field *const *fields,
                            double *sums);
QCU_API qcu_status qcu_blas_arrays(qcu_context *context, const qcu_blas_operator *op,
                                   qcu_blas_variant variant, const qcu_coefficients *coefficients,
                                   int64_t count, void *const *arrays, double *sums);

/* The named calls. Statements run left to right, each seeing the one before. */

/* x = 0 */
QCU_API qcu_status qcu_zero(qcu_context *context, qcu_field *x);
QCU_API qcu_status qcu_zero_f64(qcu_context *context, int64_t count, qcu_complex_f64 *x);
QCU_API qcu_status qcu_zero_f32(qcu_context *context, int64_t count, qcu_complex_f32 *x);

/* y = x; fields may differ in storage */
QCU_API qcu_status qcu_copy(qcu_context *context, const qcu_field *x, qcu_field *y);
QCU_API qcu_status qcu_copy_f64(qcu_context *context, int64_t count, const qcu_complex_f64 *x,
                                qcu_complex_f64 *y);
QCU_API qcu_status qcu_copy_f32(qcu_context *context, int64_t count, const qcu_complex_f32 *x,
                                qcu_complex_f32 *y);

/* x = a x */
QCU_API qcu_status qcu_ax(qcu_context *context, double a, qcu_field *x);
QCU_API qcu_status qcu_ax_f64(qcu_context *context, int64_t count, double a, qcu_complex_f64 *x);
QCU_API qcu_status qcu_ax_f32(qcu_context *context, int64_t count, double a, qcu_complex_f32 *x);

/* y += x */
QCU_API qcu_status qcu_xpy(qcu_context *context, const qcu_field *x, qcu_field *y);
QCU_API qcu_status qcu_xpy_f64(qcu_context *context, int64_t count, const qcu_complex_f64 *x,
                               qcu_complex_f64 *y);
QCU_API qcu_status qcu_xpy_f32(qcu_context *context, int64_t count, const qcu_complex_f32 *x,
                               qcu_complex_f32 *y);

/* y -= x */
QCU_API qcu_status qcu_mxpy(qcu_context *context, const qcu_field *x, qcu_field *y);
QCU_API qcu_status qcu_mxpy_f64(qcu_context *context, int64_t count, const qcu_complex_f64 *x,
                                qcu_complex_f64 *y);
QCU_API qcu_status qcu_mxpy_f32(qcu_context *context, int64_t count, const qcu_complex_f32 *x,
                                qcu_complex_f32 *y);

/* y += a x; the field y may be f64 with x in f32 */
QCU_API qcu_status qcu_axpy(qcu_context *context, double a, const qcu_field *x, qcu_field *y);
QCU_API qcu_status qcu_axpy_f64(qcu_context *context, int64_t count, double a,
                                const qcu_complex_f64 *x, qcu_complex_f64 *y);
QCU_API qcu_status qcu_axpy_f32(qcu_context *context, int64_t count, double a,
                                const qcu_complex_f32 *x, qcu_complex_f32 *y);

/* y = x + a y */
QCU_API qcu_status qcu_xpay(qcu_context *context, const qcu_field *x, double a, qcu_field *y);
QCU_API qcu_status qcu_xpay_f64(qcu_context *context, int64_t count, const qcu_complex_f64 *x,
                                double a, qcu_complex_f64 *y);
QCU_API qcu_status qcu_xpay_f32(qcu_context *context, int64_t count, const qcu_complex_f32 *x,
                                double a, qcu_complex_f32 *y);

/* y = a x + b y */
QCU_API qcu_status qcu_axpby(qcu_context *context, double a, const qcu_field *x, double b,
                             qcu_field *y);
QCU_API qcu_status qcu_axpby_f64(qcu_context *context, int64_t count, double a,
                                 const qcu_complex_f64 *x, double b, qcu_complex_f64 *y);
QCU_API qcu_status qcu_axpby_f32(qcu_context *context, int64_t count, double a,
                                 const qcu_complex_f32 *x, double b, qcu_complex_f32 *y);

/* y += A x */
QCU_API qcu_status qcu_caxpy(qcu_context *context, qcu_complex_f64 ca, const qcu_field *x,
                             qcu_field *y);
QCU_API qcu_status qcu_caxpy_f64(qcu_context *context, int64_t count, qcu_complex_f64 ca,
                                 const qcu_complex_f64 *x, qcu_complex_f64 *y);
QCU_API qcu_status qcu_caxpy_f32(qcu_context *context, int64_t count, qcu_complex_f64 ca,
                                 const qcu_complex_f32 *x, qcu_complex_f32 *y);

/* y = A x + B y */
QCU_API qcu_status qcu_caxpby(qcu_context *context, qcu_complex_f64 ca, const qcu_field *x,
                              qcu_complex_f64 cb, qcu_field *y);
QCU_API qcu_status qcu_caxpby_f64(qcu_context *context, int64_t count, qcu_complex_f64 ca,
                                  const qcu_complex_f64 *x, qcu_complex_f64 cb, qcu_complex_f64 *y);
QCU_API qcu_status qcu_caxpby_f32(qcu_context *context, int64_t count, qcu_complex_f64 ca,
                                  const qcu_complex_f32 *x, qcu_complex_f64 cb, qcu_complex_f32 *y);

/* z = x + A y + B z */
QCU_API qcu_status qcu_cxpaypbz(qcu_context *context, const qcu_field *x, qcu_complex_f64 ca,
                                const qcu_field *y, qcu_complex_f64 cb, qcu_field *z);
QCU_API qcu_status qcu_cxpaypbz_f64(qcu_context *context, int64_t count, const qcu_complex_f64 *x,
                                    qcu_complex_f64 ca, const qcu_complex_f64 *y,
                                    qcu_complex_f64 cb, qcu_complex_f64 *z);
QCU_API qcu_status qcu_cxpaypbz_f32(qcu_context *context, int64_t count, const qcu_complex_f32 *x,
                                    qcu_complex_f64 ca, const qcu_complex_f32 *y,
                                    qcu_complex_f64 cb, qcu_complex_f32 *z);

/* z += A x + B y */
QCU_API qcu_status qcu_caxpbypz(qcu_context *context, qcu_complex_f64 ca, const qcu_field *x,
                                qcu_complex_f64 cb, const qcu_field *y, qcu_field *z);
QCU_API qcu_status qcu_caxpbypz_f64(qcu_context *context, int64_t count, qcu_complex_f64 ca,
                                    const qcu_complex_f64 *x, qcu_complex_f64 cb,
                                    const qcu_complex_f64 *y, qcu_complex_f64 *z);
QCU_API qcu_status qcu_caxpbypz_f32(qcu_context *context, int64_t count, qcu_complex_f64 ca,
                                    const qcu_complex_f32 *x, qcu_complex_f64 cb,
                                    const qcu_complex_f32 *y, qcu_complex_f32 *z);

/* w += A x + B y + C z */
QCU_API qcu_status qcu_caxpbypczpw(qcu_context *context, qcu_complex_f64 ca, const qcu_field *x,
                                   qcu_complex_f64 cb, const qcu_field *y, qcu_complex_f64 cc,
                                   const qcu_field *z, qcu_field *w);
QCU_API qcu_status qcu_caxpbypczpw_f64(qcu_context *context, int64_t count, qcu_complex_f64 ca,
                                       const qcu_complex_f64 *x, qcu_complex_f64 cb,
                                       const qcu_complex_f64 *y, qcu_complex_f64 cc,
                                       const qcu_complex_f64 *z, qcu_complex_f64 *w);
QCU_API qcu_status qcu_caxpbypczpw_f32(qcu_context *context, int64_t count, qcu_complex_f64 ca,
                                       const qcu_complex_f32 *x, qcu_complex_f64 cb,
                                       const qcu_complex_f32 *y, qcu_complex_f64 cc,
                                       const qcu_complex_f32 *z, qcu_complex_f32 *w);

/* y += a x, x = b z + c x; the field y may be f64 with the others in f32 */
QCU_API qcu_status qcu_axpyBzpcx(qcu_context *context, double a, qcu_field *x, qcu_field *y,
                                 double b, const qcu_field *z, double c);
QCU_API qcu_status qcu_axpyBzpcx_f64(qcu_context *context, int64_t count, double a,
                                     qcu_complex_f64 *x, qcu_complex_f64 *y, double b,
                                     const qcu_complex_f64 *z, double c);
QCU_API qcu_status qcu_axpyBzpcx_f32(qcu_context *context, int64_t count, double a,
                                     qcu_complex_f32 *x, qcu_complex_f32 *y, double b,
                                     const qcu_complex_f32 *z, double c);

/* y += a x, x = z + b x; the field y may be f64 with the others in f32 */
QCU_API qcu_status qcu_axpyZpbx(qcu_context *context, double a, qcu_field *x, qcu_field *y,
                                const qcu_field *z, double b);
QCU_API qcu_status qcu_axpyZpbx_f64(qcu_context *context, int64_t count, double a,
                                    qcu_complex_f64 *x, qcu_complex_f64 *y,
                                    const qcu_complex_f64 *z, double b);
QCU_API qcu_status qcu_axpyZpbx_f32(qcu_context *context, int64_t count, double a,
                                    qcu_complex_f32 *x, qcu_complex_f32 *y,
                                    const qcu_complex_f32 *z, double b);

/* x = a x, y += B x */
QCU_API qcu_status qcu_cabxpyAx(qcu_context *context, double a, qcu_complex_f64 cb, qcu_field *x,
                                qcu_field *y);
QCU_API qcu_status qcu_cabxpyAx_f64(qcu_context *context, int64_t count, double a,
                                    qcu_complex_f64 cb, qcu_complex_f64 *x, qcu_complex_f64 *y);
QCU_API qcu_status qcu_cabxpyAx_f32(qcu_context *context, int64_t count, double a,
                                    qcu_complex_f64 cb, qcu_complex_f32 *x, qcu_complex_f32 *y);

/* y += A x, x -= A z */
QCU_API qcu_status qcu_caxpyXmaz(qcu_context *context, qcu_complex_f64 ca, qcu_field *x,
                                 qcu_field *y, const qcu_field *z);
QCU_API qcu_status qcu_caxpyXmaz_f64(qcu_context *context, int64_t count, qcu_complex_f64 ca,
                                     qcu_complex_f64 *x, qcu_complex_f64 *y,
                                     const qcu_complex_f64 *z);
QCU_API qcu_status qcu_caxpyXmaz_f32(qcu_context *context, int64_t count, qcu_complex_f64 ca,
                                     qcu_complex_f32 *x, qcu_complex_f32 *y,
                                     const qcu_complex_f32 *z);

/* z += A x + B y, y -= B w */
QCU_API qcu_status qcu_caxpbypzYmbw(qcu_context *context, qcu_complex_f64 ca, const qcu_field *x,
                                    qcu_complex_f64 cb, qcu_field *y, qcu_field *z,
                                    const qcu_field *w);
QCU_API qcu_status qcu_caxpbypzYmbw_f64(qcu_context *context, int64_t count, qcu_complex_f64 ca,
                                        const qcu_complex_f64 *x, qcu_complex_f64 cb,
                                        qcu_complex_f64 *y, qcu_complex_f64 *z,
                                        const qcu_complex_f64 *w);
QCU_API qcu_status qcu_caxpbypzYmbw_f32(qcu_context *context, int64_t count, qcu_complex_f64 ca,
                                        const qcu_complex_f32 *x, qcu_complex_f64 cb,
                                        qcu_complex_f32 *y, qcu_complex_f32 *z,
                                        const qcu_complex_f32 *w);

/* y += a w, z -= a x, w = z + b w; the field y may be f64 with the others in f32 */
QCU_API qcu_status qcu_tripleCGUpdate(qcu_context *context, double a, double b, const qcu_field *x,
                                      qcu_field *y, qcu_field *z, qcu_field *w);
QCU_API qcu_status qcu_tripleCGUpdate_f64(qcu_context *context, int64_t count, double a, double b,
                                          const qcu_complex_f64 *x, qcu_complex_f64 *y,
                                          qcu_complex_f64 *z, qcu_complex_f64 *w);
QCU_API qcu_status qcu_tripleCGUpdate_f32(qcu_context *context, int64_t count, double a, double b,
                                          const qcu_complex_f32 *x, qcu_complex_f32 *y,
                                          qcu_complex_f32 *z, qcu_complex_f32 *w);

/* sum |x|^2 */
QCU_API qcu_status qcu_norm2(qcu_context *context, const qcu_field *x, double *norm2);
QCU_API qcu_status qcu_norm2_f64(qcu_context *context, int64_t count, const qcu_complex_f64 *x,
                                 double *norm2);
QCU_API qcu_status qcu_norm2_f32(qcu_context *context, int64_t count, const qcu_complex_f32 *x,
                                 double *norm2);

/* Re sum x* y */
QCU_API qcu_status qcu_real_dot(qcu_context *context, const qcu_field *x, const qcu_field *y,
                                double *dot);
QCU_API qcu_status qcu_real_dot_f64(qcu_context *context, int64_t count, const qcu_complex_f64 *x,
                                    const qcu_complex_f64 *y, double *dot);
QCU_API qcu_status qcu_real_dot_f32(qcu_context *context, int64_t count, const qcu_complex_f32 *x,
                                    const qcu_complex_f32 *y, double *dot);

/* sum x* y */
QCU_API qcu_status qcu_dot(qcu_context *context, const qcu_field *x, const qcu_field *y,
                           qcu_complex_f64 *dot);
QCU_API qcu_status qcu_dot_f64(qcu_context *context, int64_t count, const qcu_complex_f64 *x,
                               const qcu_complex_f64 *y, qcu_complex_f64 *dot);
QCU_API qcu_status qcu_dot_f32(qcu_context *context, int64_t count, const qcu_complex_f32 *x,
                               const qcu_complex_f32 *y, qcu_complex_f64 *dot);

/* y += a x, sum |y|^2 */
QCU_API qcu_status qcu_axpy_norm2(qcu_context *context, double a, const qcu_field *x, qcu_field *y,
                                  double *norm2);
QCU_API qcu_status qcu_axpy_norm2_f64(qcu_context *context, int64_t count, double a,
                                      const qcu_complex_f64 *x, qcu_complex_f64 *y, double *norm2);
QCU_API qcu_status qcu_axpy_norm2_f32(qcu_context *context, int64_t count, double a,
                                      const qcu_complex_f32 *x, qcu_complex_f32 *y, double *norm2);

/* y += A x, sum |y|^2 */
QCU_API qcu_status qcu_caxpy_norm2(qcu_context *context, qcu_complex_f64 ca, const qcu_field *x,
                                   qcu_field *y, double *norm2);
QCU_API qcu_status qcu_caxpy_norm2_f64(qcu_context *context, int64_t count, qcu_complex_f64 ca,
                                       const qcu_complex_f64 *x, qcu_complex_f64 *y, double *norm2);
QCU_API qcu_status qcu_caxpy_norm2_f32(qcu_context *context, int64_t count, qcu_complex_f64 ca,
                                       const qcu_complex_f32 *x, qcu_complex_f32 *y, double *norm2);

/* Copies between a four-spin field and the upper (0) or lower (1) half of a Gor'kov field. */
QCU_API qcu_status qcu_gorkov_get_half(qcu_context *context, const qcu_spinor *gorkov, int half,
                                       qcu_spinor *spinor);
QCU_API qcu_status qcu_gorkov_set_half(qcu_context *context, qcu_spinor *gorkov, int half,
                                       const qcu_spinor *spinor);

#ifndef QCU_WITHOUT_ARRAY_CALLS
/* out[column][row] = in[row][column]. With sites as rows this turns site-major into
 * component-major order, with components as rows back. out may be in. */
QCU_API qcu_status qcu_transpose_real_f32(qcu_context *context, int64_t rows, int64_t columns,
                                          const float in[], float out[]);
QCU_API qcu_status qcu_transpose_real_f64(qcu_context *context, int64_t rows, int64_t columns,
                                          const double in[], double out[]);
QCU_API qcu_status qcu_transpose_complex_f32(qcu_context *context, int64_t rows, int64_t columns,
                                             const qcu_complex_f32 in[], qcu_complex_f32 out[]);
QCU_API qcu_status qcu_transpose_complex_f64(qcu_context *context, int64_t rows, int64_t columns,
                                             const qcu_complex_f64 in[], qcu_complex_f64 out[]);
QCU_API qcu_status qcu_transpose_int32(qcu_context *context, int64_t rows, int64_t columns,
                                       const int32_t in[], int32_t out[]);
QCU_API qcu_status qcu_transpose_uint32(qcu_context *context, int64_t rows, int64_t columns,
                                        const uint32_t in[], uint32_t out[]);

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
