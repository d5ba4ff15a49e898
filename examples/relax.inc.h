/* The operator of own_operator.c on one element: y += a (x - y), and the sum of |x - y|^2.
 * QCU_R(name) is qcu_name_f64 or qcu_name_f32. */
QCU_INLINE void QCU_R(relax_element)(const QCU_R(coefficients) *k, QCU_R(element) *e) {
    const QCU_R(complex) gap = QCU_R(csub)(e->x, e->y);
    e->y = QCU_R(cscale_add)(k->a, gap, e->y);
    QCU_R(add_norm2)(e->sums, gap);
}
