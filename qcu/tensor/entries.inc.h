/* A complex number that a GPU moves in one access. */
typedef struct QCU_R(aligned) {
    QCU_REAL re __attribute__((aligned(2 * sizeof(QCU_REAL)))), im;
} QCU_R(aligned);

QCU_DEVICE QCU_R(complex) QCU_R(load_entry)(const char *place, bool real_valued) {
    if (real_valued)
        return QCU_R(cmake)(*(const QCU_REAL *)place, 0);
    const QCU_R(aligned) z = *(const QCU_R(aligned) *)place;
    return QCU_R(cmake)(z.re, z.im);
}

QCU_DEVICE void QCU_R(store_entry)(char *place, bool real_valued, QCU_R(complex) z) {
    const QCU_R(aligned) whole = {z.re, z.im};
    if (real_valued)
        *(QCU_REAL *)place = z.re;
    else
        *(QCU_R(aligned) *)place = whole;
}
