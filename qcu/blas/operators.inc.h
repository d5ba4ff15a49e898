/* The library's operators on one element. api.h has the formulas of the public ones. */
#define QCU_ELEMENT(name)                                                                          \
    QCU_INLINE void QCU_R(name)(const QCU_R(coefficients) *k __attribute__((unused)),              \
                                QCU_R(element) *e)

/* a is 0. Given the constant, gcc starts a string instruction for each block, at a third the speed.
 */
QCU_ELEMENT(zero_element) { e->x = QCU_R(cmake)(k->a, k->a); }

QCU_ELEMENT(copy_element) { e->y = e->x; }

/* y = a x */
QCU_ELEMENT(scaled_copy_element) { e->y = QCU_R(cscale)(k->a, e->x); }

QCU_ELEMENT(ax_element) { e->x = QCU_R(cscale)(k->a, e->x); }

QCU_ELEMENT(xpy_element) { e->y = QCU_R(cadd)(e->y, e->x); }

QCU_ELEMENT(mxpy_element) { e->y = QCU_R(csub)(e->y, e->x); }

QCU_ELEMENT(axpy_element) { e->y = QCU_R(cscale_add)(k->a, e->x, e->y); }

QCU_ELEMENT(xpay_element) { e->y = QCU_R(cscale_add)(k->a, e->y, e->x); }

QCU_ELEMENT(axpby_element) { e->y = QCU_R(cscale_add)(k->a, e->x, QCU_R(cscale)(k->b, e->y)); }

QCU_ELEMENT(caxpy_element) { e->y = QCU_R(cmul_add)(k->ca, e->x, e->y); }

QCU_ELEMENT(caxpby_element) { e->y = QCU_R(cmul_add)(k->ca, e->x, QCU_R(cmul)(k->cb, e->y)); }

QCU_ELEMENT(cxpaypbz_element) {
    e->z = QCU_R(cmul_add)(k->cb, e->z, QCU_R(cmul_add)(k->ca, e->y, e->x));
}

QCU_ELEMENT(caxpbypz_element) {
    e->z = QCU_R(cmul_add)(k->cb, e->y, QCU_R(cmul_add)(k->ca, e->x, e->z));
}

QCU_ELEMENT(caxpbypczpw_element) {
    e->w = QCU_R(cmul_add)(k->cb, e->y, QCU_R(cmul_add)(k->ca, e->x, e->w));
    e->w = QCU_R(cmul_add)(k->cc, e->z, e->w);
}

QCU_ELEMENT(axpyBzpcx_element) {
    QCU_R(axpy_element)(k, e);
    e->x = QCU_R(cscale_add)(k->b, e->z, QCU_R(cscale)(k->c, e->x));
}

QCU_ELEMENT(axpyZpbx_element) {
    QCU_R(axpy_element)(k, e);
    e->x = QCU_R(cscale_add)(k->b, e->x, e->z);
}

QCU_ELEMENT(cabxpyAx_element) {
    QCU_R(ax_element)(k, e);
    e->y = QCU_R(cmul_add)(k->cb, e->x, e->y);
}

QCU_ELEMENT(caxpyXmaz_element) {
    QCU_R(caxpy_element)(k, e);
    e->x = QCU_R(cmul_add)(QCU_R(cneg)(k->ca), e->z, e->x);
}

QCU_ELEMENT(caxpbypzYmbw_element) {
    QCU_R(caxpbypz_element)(k, e);
    e->y = QCU_R(cmul_add)(QCU_R(cneg)(k->cb), e->w, e->y);
}

QCU_ELEMENT(tripleCGUpdate_element) {
    e->y = QCU_R(cscale_add)(k->a, e->w, e->y);
    e->z = QCU_R(cscale_add)(-k->a, e->x, e->z);
    e->w = QCU_R(cscale_add)(k->b, e->w, e->z);
}

QCU_ELEMENT(norm2_element) { QCU_R(add_norm2)(e->sums, e->x); }

QCU_ELEMENT(real_dot_element) { QCU_R(add_real_dot)(e->sums, e->x, e->y); }

QCU_ELEMENT(dot_element) { QCU_R(add_dot)(e->sums, e->x, e->y); }

QCU_ELEMENT(axpy_norm2_element) {
    QCU_R(axpy_element)(k, e);
    QCU_R(add_norm2)(e->sums, e->y);
}

QCU_ELEMENT(caxpy_norm2_element) {
    QCU_R(caxpy_element)(k, e);
    QCU_R(add_norm2)(e->sums, e->y);
}

/* y = a x - y, sum |y|^2 */
QCU_ELEMENT(residual_element) {
    e->y = QCU_R(cscale_add)(k->a, e->x, QCU_R(cneg)(e->y));
    QCU_R(add_norm2)(e->sums, e->y);
}

#undef QCU_ELEMENT
