/* SU(2) matrices ((a, b), (-b*, a*)) on all lanes, and drawing one with weight exp(alpha Re a). */
#ifndef QCU_GAUGE_SU2_SAMPLING_H
#define QCU_GAUGE_SU2_SAMPLING_H

#include "../field/streams.h"

typedef struct qcu_quaternion {
    qcu_complex_v64 a, b;
} qcu_quaternion;

QCU_DEVICE qcu_quaternion qcu_quaternion_mul(qcu_quaternion p, qcu_quaternion q) {
    const qcu_quaternion product = {
        qcu_cmul_add_v64(qcu_cneg_v64(p.b), qcu_conj_v64(q.b), qcu_cmul_v64(p.a, q.a)),
        qcu_cmul_add_v64(p.b, qcu_conj_v64(q.a), qcu_cmul_v64(p.a, q.b))};
    return product;
}

/* d = 1 - Re a, with density sqrt(d (2 - d)) exp(-alpha d). Kennedy and Pendleton's proposal
 * serves steep densities and Creutz's the others; either accepts more than two in three. */
QCU_DEVICE qcu_v64 qcu_draw_depth(qcu_streams *streams, qcu_v64 alphas) {
    qcu_v64 depths = alphas;
    int steep = 0;
    for (int lane = 0; lane < QCU_LANES_F64; ++lane)
        steep |= (QCU_LANE(alphas, lane) > 2) << lane;
    for (int pending = QCU_EVERY_LANE; pending;) {
        qcu_complex_v64 u = qcu_uniform_pairs(streams, pending),
                        v = qcu_uniform_pairs(streams, pending & steep);
        qcu_v64 cosine = qcu_cos_turns_v64(v.im),
                logs = qcu_log_v64(u.re) + cosine * cosine * qcu_log_v64(v.re);
        for (int lane = 0; lane < QCU_LANES_F64; ++lane) {
            if (!(pending >> lane & 1))
                continue;
            const double alpha = QCU_LANE(alphas, lane), first = QCU_LANE(u.re, lane),
                         second = QCU_LANE(u.im, lane),
                         d = alpha > 2        ? -QCU_LANE(logs, lane) / alpha
                             : alpha > 1e-100 ? -log1p(first * expm1(-2 * alpha)) / alpha
                                              : 2 * first;
            QCU_LANE(depths, lane) = d;
            pending ^= (second * second <= (alpha > 2 ? 1 - d / 2 : d * (2 - d))) << lane;
        }
    }
    return depths;
}

QCU_OUT_OF_LINE_ON_CPU qcu_quaternion qcu_draw_quaternion(qcu_streams *streams, qcu_v64 alpha) {
    const qcu_v64 depth = qcu_draw_depth(streams, alpha),
                  radius = qcu_sqrt_v64(depth * (2 - depth));
    const qcu_complex_v64 u = qcu_uniform_pairs(streams, QCU_EVERY_LANE);
    const qcu_v64 ring = 2 * radius * qcu_sqrt_v64(u.re * (1 - u.re));
    const qcu_quaternion drawn = {{1 - depth, radius * (2 * u.re - 1)},
                                  {ring * qcu_cos_turns_v64(u.im), ring * qcu_sin_turns_v64(u.im)}};
    return drawn;
}

#endif
