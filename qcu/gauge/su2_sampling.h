/* SU(2) matrices ((a, b), (-b*, a*)), and drawing one with weight exp(alpha Re a). */
#ifndef QCU_GAUGE_SU2_SAMPLING_H
#define QCU_GAUGE_SU2_SAMPLING_H

#include "../site/api.h"

typedef struct qcu_quaternion {
    qcu_complex_f64 a, b;
} qcu_quaternion;

QCU_INLINE qcu_quaternion qcu_quaternion_mul(qcu_quaternion p, qcu_quaternion q) {
    const qcu_quaternion product = {
        qcu_cmul_add_f64(qcu_cneg_f64(p.b), qcu_conj_f64(q.b), qcu_cmul_f64(p.a, q.a)),
        qcu_cmul_add_f64(p.b, qcu_conj_f64(q.a), qcu_cmul_f64(p.a, q.b))};
    return product;
}

/* d = 1 - Re a, with density sqrt(d (2 - d)) exp(-alpha d). Kennedy and Pendleton's proposal
 * serves large alpha and Creutz's small; either accepts more than two in three. */
QCU_INLINE double qcu_draw_depth(qcu_stream *stream, double alpha) {
    for (;;) {
        const qcu_complex_f64 u = qcu_uniform_pair(stream);
        if (alpha > 2) {
            const qcu_complex_f64 v = qcu_uniform_pair(stream);
            const double cosine = cos(2 * QCU_PI * v.im),
                         depth = -(log(u.re) + cosine * cosine * log(v.re)) / alpha;
            if (u.im * u.im <= 1 - depth / 2)
                return depth;
        } else {
            const double depth =
                alpha > 1e-100 ? -log1p(u.re * expm1(-2 * alpha)) / alpha : 2 * u.re;
            if (u.im * u.im <= depth * (2 - depth))
                return depth;
        }
    }
}

QCU_INLINE qcu_quaternion qcu_draw_quaternion(qcu_stream *stream, double alpha) {
    const double depth = qcu_draw_depth(stream, alpha), radius = sqrt(depth * (2 - depth));
    const qcu_complex_f64 u = qcu_uniform_pair(stream);
    const double ring = 2 * radius * sqrt(u.re * (1 - u.re)), angle = 2 * QCU_PI * u.im;
    const qcu_quaternion drawn = {{1 - depth, radius * (2 * u.re - 1)},
                                  {ring * cos(angle), ring * sin(angle)}};
    return drawn;
}

#endif
