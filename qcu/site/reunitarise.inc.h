/* Gram-Schmidt on the rows, onto SU(N). */
QCU_INLINE void QCU_C(reunitarise)(QCU_C(matrix) *u) {
    QCU_FOR_UNROLLED (i, QCU_NC - 1) {
        QCU_R(complex) *row = u->e + (ptrdiff_t)QCU_NC * i, overlap = QCU_R(csplat)(0, 0);
        QCU_REAL norm2 = QCU_R(splat)(0);
        QCU_FOR_UNROLLED (j, QCU_NC)
            overlap = QCU_R(cmul_add)(QCU_R(conj)(u->e[j]), row[j], overlap);
        QCU_FOR_UNROLLED (j, QCU_NC) {
            row[j] = i == 0 ? row[j] : QCU_R(cmul_add)(QCU_R(cneg)(overlap), u->e[j], row[j]);
            norm2 = QCU_R(cnorm_add)(row[j], norm2);
        }
        const QCU_REAL scale = 1 / QCU_R(sqrt)(norm2);
        QCU_FOR_UNROLLED (j, QCU_NC)
            row[j] = QCU_R(cscale)(scale, row[j]);
    }
    QCU_C(complete_last_row)(u);
}
