/* The named BLAS calls. Statements run left to right, each seeing the one before. */

/* x = 0 */
QCU_API qcu_status QCU_CALL(zero)(QCU_LEADING, QCU_OPERAND *x);

/* y = x; fields may differ in storage */
QCU_API qcu_status QCU_CALL(copy)(QCU_LEADING, const QCU_OPERAND *x, QCU_OPERAND *y);

/* x = a x */
QCU_API qcu_status QCU_CALL(ax)(QCU_LEADING, double a, QCU_OPERAND *x);

/* y += x */
QCU_API qcu_status QCU_CALL(xpy)(QCU_LEADING, const QCU_OPERAND *x, QCU_OPERAND *y);

/* y -= x */
QCU_API qcu_status QCU_CALL(mxpy)(QCU_LEADING, const QCU_OPERAND *x, QCU_OPERAND *y);

/* y += a x; the field y may be f64 with x in f32 */
QCU_API qcu_status QCU_CALL(axpy)(QCU_LEADING, double a, const QCU_OPERAND *x, QCU_OPERAND *y);

/* y = x + a y */
QCU_API qcu_status QCU_CALL(xpay)(QCU_LEADING, const QCU_OPERAND *x, double a, QCU_OPERAND *y);

/* y = a x + b y */
QCU_API qcu_status QCU_CALL(axpby)(QCU_LEADING, double a, const QCU_OPERAND *x, double b,
                                   QCU_OPERAND *y);

/* y += A x */
QCU_API qcu_status QCU_CALL(caxpy)(QCU_LEADING, qcu_complex_f64 ca, const QCU_OPERAND *x,
                                   QCU_OPERAND *y);

/* y = A x + B y */
QCU_API qcu_status QCU_CALL(caxpby)(QCU_LEADING, qcu_complex_f64 ca, const QCU_OPERAND *x,
                                    qcu_complex_f64 cb, QCU_OPERAND *y);

/* z = x + A y + B z */
QCU_API qcu_status QCU_CALL(cxpaypbz)(QCU_LEADING, const QCU_OPERAND *x, qcu_complex_f64 ca,
                                      const QCU_OPERAND *y, qcu_complex_f64 cb, QCU_OPERAND *z);

/* z += A x + B y */
QCU_API qcu_status QCU_CALL(caxpbypz)(QCU_LEADING, qcu_complex_f64 ca, const QCU_OPERAND *x,
                                      qcu_complex_f64 cb, const QCU_OPERAND *y, QCU_OPERAND *z);

/* w += A x + B y + C z */
QCU_API qcu_status QCU_CALL(caxpbypczpw)(QCU_LEADING, qcu_complex_f64 ca, const QCU_OPERAND *x,
                                         qcu_complex_f64 cb, const QCU_OPERAND *y,
                                         qcu_complex_f64 cc, const QCU_OPERAND *z, QCU_OPERAND *w);

/* y += a x, x = b z + c x; the field y may be f64 with the others in f32 */
QCU_API qcu_status QCU_CALL(axpyBzpcx)(QCU_LEADING, double a, QCU_OPERAND *x, QCU_OPERAND *y,
                                       double b, const QCU_OPERAND *z, double c);

/* y += a x, x = z + b x; the field y may be f64 with the others in f32 */
QCU_API qcu_status QCU_CALL(axpyZpbx)(QCU_LEADING, double a, QCU_OPERAND *x, QCU_OPERAND *y,
                                      const QCU_OPERAND *z, double b);

/* x = a x, y += B x */
QCU_API qcu_status QCU_CALL(cabxpyAx)(QCU_LEADING, double a, qcu_complex_f64 cb, QCU_OPERAND *x,
                                      QCU_OPERAND *y);

/* y += A x, x -= A z */
QCU_API qcu_status QCU_CALL(caxpyXmaz)(QCU_LEADING, qcu_complex_f64 ca, QCU_OPERAND *x,
                                       QCU_OPERAND *y, const QCU_OPERAND *z);

/* z += A x + B y, y -= B w */
QCU_API qcu_status QCU_CALL(caxpbypzYmbw)(QCU_LEADING, qcu_complex_f64 ca, const QCU_OPERAND *x,
                                          qcu_complex_f64 cb, QCU_OPERAND *y, QCU_OPERAND *z,
                                          const QCU_OPERAND *w);

/* y += a w, z -= a x, w = z + b w; the field y may be f64 with the others in f32 */
QCU_API qcu_status QCU_CALL(tripleCGUpdate)(QCU_LEADING, double a, double b, const QCU_OPERAND *x,
                                            QCU_OPERAND *y, QCU_OPERAND *z, QCU_OPERAND *w);

/* sum |x|^2 */
QCU_API qcu_status QCU_CALL(norm2)(QCU_LEADING, const QCU_OPERAND *x, double *norm2);

/* Re sum x* y */
QCU_API qcu_status QCU_CALL(real_dot)(QCU_LEADING, const QCU_OPERAND *x, const QCU_OPERAND *y,
                                      double *dot);

/* sum x* y */
QCU_API qcu_status QCU_CALL(dot)(QCU_LEADING, const QCU_OPERAND *x, const QCU_OPERAND *y,
                                 qcu_complex_f64 *dot);

/* y += a x, sum |y|^2 */
QCU_API qcu_status QCU_CALL(axpy_norm2)(QCU_LEADING, double a, const QCU_OPERAND *x, QCU_OPERAND *y,
                                        double *norm2);

/* y += A x, sum |y|^2 */
QCU_API qcu_status QCU_CALL(caxpy_norm2)(QCU_LEADING, qcu_complex_f64 ca, const QCU_OPERAND *x,
                                         QCU_OPERAND *y, double *norm2);
