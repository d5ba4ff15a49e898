/* Brings x and p of all shifts up to date, with one load of each kept residual. */
QCU_KERNEL(QCU_R(update_shifts_kernel), qcu_multishift_arguments) {
    const qcu_multishift_arguments *a = QCU_ARGUMENTS(qcu_multishift_arguments);
    QCU_FOR_ITEMS (n) {
        const qcu_quad_place at = {n, a->quads, false};
        QCU_R(quad) terms[QCU_KEPT_RESIDUALS + 1];
        QCU_FOR_UNROLLED (j, QCU_KEPT_RESIDUALS)
            terms[j] = QCU_R(load_quad)(a->residuals, j * a->sources + QCU_COLUMN, at);
        for (int i = QCU_COLUMN; i < a->count; i += a->sources) {
            if (!a->shifts[i].moved)
                continue;
            QCU_R(quad) x = QCU_R(load_quad)(a->x, i, at), p = QCU_ZEROED;
            terms[QCU_KEPT_RESIDUALS] = QCU_R(load_quad)(a->p, i, at);
            QCU_FOR_UNROLLED (j, QCU_KEPT_RESIDUALS + 1) {
                QCU_R(add_scaled_quad)(&x, a->shifts[i].in_x[j], terms[j]);
                QCU_R(add_scaled_quad)(&p, a->shifts[i].in_p[j], terms[j]);
            }
            QCU_R(store_quad)(a->x, i, at, x);
            QCU_R(store_quad)(a->p, i, at, p);
        }
    }
}
