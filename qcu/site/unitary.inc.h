/* Branchy maths on one matrix in double precision: projection, exponential, compression. */
#include "reunitarise.inc.h"

/* exp(a), by a Taylor series at norm below 1/4 and repeated squaring. */
QCU_INLINE QCU_C(matrix) QCU_C(exponential)(const QCU_C(matrix) *a) {
    const int squarings = qcu_squarings_for(QCU_C(inner)(a, a));
    const double scale = ldexp(1.0, -squarings);
    QCU_C(matrix) result = QCU_C(diagonal_matrix)(1);
    QCU_NO_UNROLL
    for (int order = QCU_EXPONENTIAL_ORDER; order > 0; --order) {
        const QCU_C(matrix) term = QCU_C(mul)(a, &result);
        result = QCU_C(diagonal_matrix)(1);
        QCU_C(add_scaled)(&result, scale / order, &term);
    }
    QCU_NO_UNROLL
    for (int i = 0; i < squarings; ++i)
        result = QCU_C(mul)(&result, &result);
    return result;
}

#if QCU_NC == 3
/* 1 + re for a unit vector whose other components have squared norm `rest`, without cancelling. */
QCU_INLINE double QCU_C(height_above_pole)(double re, double rest) {
    return re >= 0 ? 1 + re : rest / (1 - re);
}

/* The inverse of expand_stereographic for u in SU(3). If `bounded`, it chooses the signs that keep
 * all 8 reals within [-1, 1]. Otherwise they are 1, and the result is not finite at the maps'
 * poles. */
QCU_INLINE void QCU_C(compress_stereographic)(QCU_C(matrix) *u, bool bounded, double signs[2]) {
    signs[0] = bounded && u->e[0].re < 0 ? -1 : 1;
    QCU_FOR_UNROLLED (j, 3)
        u->e[j] = qcu_cscale_f64(signs[0], u->e[j]);
    const double rest =
        qcu_cnorm_add_f64(u->e[2], qcu_cnorm_add_f64(u->e[1], u->e[0].im * u->e[0].im));
    const double g = QCU_C(height_above_pole)(u->e[0].re, rest), over_g = 1 / g;
    const qcu_complex_f64 w[3] = {
        {1, u->e[0].im * over_g}, qcu_cscale_f64(over_g, u->e[1]), qcu_cscale_f64(over_g, u->e[2])};
    qcu_complex_f64 s = {0, 0};
    QCU_FOR_UNROLLED (j, 3)
        s = qcu_cmul_add_f64(qcu_conj_f64(w[j]), u->e[3 + j], s);
    s = qcu_cscale_f64(-g / qcu_cnorm_f64(w[0]), qcu_cmul_f64(qcu_conj_f64(w[0]), s));
    qcu_complex_f64 alpha = qcu_cmul_add_f64(s, w[1], u->e[4]);
    signs[1] = bounded && alpha.re < 0 ? -1 : 1;
    alpha = qcu_cscale_f64(signs[1], alpha);
    const qcu_complex_f64 beta = qcu_cscale_f64(signs[1], qcu_cmul_add_f64(s, w[2], u->e[5]));
    const double over_k =
        1 / QCU_C(height_above_pole)(alpha.re, qcu_cnorm_add_f64(beta, alpha.im * alpha.im));
    u->e[0] = qcu_cmake_f64(w[0].im, alpha.im * over_k);
    u->e[1] = w[1];
    u->e[2] = w[2];
    u->e[3] = qcu_cscale_f64(over_k, beta);
}

#endif

/* The inverse of expand_link. */
QCU_INLINE void QCU_C(compress_link)(QCU_C(matrix) *u, int reals) {
#if QCU_NC == 3
    double signs[2];
    if (reals == 8)
        QCU_C(compress_stereographic)(u, false, signs);
#else
    (void)u, (void)reals;
#endif
}
