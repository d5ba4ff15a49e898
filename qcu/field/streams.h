/* The random streams of site/random.h for all lanes of an item. Each site has its own, so the grid
 * of ranks does not matter. */
#ifndef QCU_FIELD_STREAMS_H
#define QCU_FIELD_STREAMS_H

#include "../backend/lane_functions.h"
#include "../lattice/neighbours.h"

enum { QCU_EVERY_LANE = (1 << QCU_LANES_F64) - 1 };

typedef struct qcu_streams {
    qcu_random random;
    int64_t sites[QCU_LANES_F64];
    int drawn[QCU_LANES_F64];
} qcu_streams;

QCU_DEVICE qcu_streams qcu_streams_of(qcu_random random, const qcu_geometry *g, int parity,
                                      int site) {
    qcu_streams streams = {random, {0}, {0}};
    for (int lane = 0; lane < QCU_LANES_F64; ++lane) {
        int x[4];
        qcu_coordinates(g, parity, site + lane, x);
        streams.sites[lane] = qcu_global_site(g, x);
    }
    return streams;
}

/* Only the lanes whose bit is set in `wanted` advance. */
QCU_OUT_OF_LINE_ON_CPU qcu_complex_v64 qcu_uniform_pairs(qcu_streams *streams, int wanted) {
    qcu_stream own[QCU_LANES_F64];
    QCU_FOR_UNROLLED (lane, QCU_LANES_F64) {
        own[lane] = qcu_stream_of(streams->random, streams->sites[lane]);
        qcu_skip_pairs(&own[lane], streams->drawn[lane]);
        streams->drawn[lane] += wanted >> lane & 1;
    }
    return qcu_uniform_pair_v64(own);
}

/* Complex Gaussians with <|z|^2> = 1. */
QCU_OUT_OF_LINE_ON_CPU qcu_complex_v64 qcu_gaussian_pairs(qcu_streams *streams) {
    const qcu_complex_v64 u = qcu_uniform_pairs(streams, QCU_EVERY_LANE);
    return qcu_cscale_v64(qcu_sqrt_v64(-qcu_log_v64(u.re)),
                          qcu_cmake_v64(qcu_cos_turns_v64(u.im), qcu_sin_turns_v64(u.im)));
}

#endif
