/* Counter-based random numbers (Philox 4x32-10): a stream is a function of seed, draw and site. */
#ifndef QCU_SITE_RANDOM_H
#define QCU_SITE_RANDOM_H

/* The whole state of a generator. Calls that take one advance `draw`; save both to resume. */
typedef struct qcu_random {
    uint64_t seed, draw;
} qcu_random;

typedef struct qcu_stream {
    uint32_t key[2], counter[4];
} qcu_stream;

QCU_INLINE void qcu_philox(const uint32_t key[2], const uint32_t counter[4], uint32_t out[4]) {
    QCU_FOR_UNROLLED (i, 4)
        out[i] = counter[i];
    QCU_FOR_UNROLLED (turn, 10) {
        const uint64_t low = (uint64_t)0xD2511F53U * out[0], high = (uint64_t)0xCD9E8D57U * out[2];
        out[0] = (uint32_t)(high >> 32) ^ out[1] ^ (key[0] + 0x9E3779B9U * (uint32_t)turn);
        out[1] = (uint32_t)high;
        out[2] = (uint32_t)(low >> 32) ^ out[3] ^ (key[1] + 0xBB67AE85U * (uint32_t)turn);
        out[3] = (uint32_t)low;
    }
}

/* The stream of a global site below 2^48. It holds 2^16 pairs of numbers. */
QCU_INLINE qcu_stream qcu_stream_of(qcu_random source, int64_t site) {
    const qcu_stream stream = {{(uint32_t)source.seed, (uint32_t)(source.seed >> 32)},
                               {(uint32_t)site, (uint32_t)(site >> 32) & 0xFFFFU,
                                (uint32_t)source.draw, (uint32_t)(source.draw >> 32)}};
    return stream;
}

QCU_INLINE void qcu_skip_pairs(qcu_stream *stream, int pairs) {
    stream->counter[1] += 0x10000U * (uint32_t)pairs;
}

/* Two uniform numbers in (0, 1), of 52 bits each. */
QCU_INLINE qcu_complex_f64 qcu_uniform_pair(qcu_stream *stream) {
    uint32_t bits[4];
    qcu_philox(stream->key, stream->counter, bits);
    qcu_skip_pairs(stream, 1);
    const double unit = 1.0 / 4503599627370496.0;
    return qcu_cmake_f64(((double)((uint64_t)bits[0] << 20 | bits[1] >> 12) + 0.5) * unit,
                         ((double)((uint64_t)bits[2] << 20 | bits[3] >> 12) + 0.5) * unit);
}

/* A complex Gaussian with <|z|^2> = 1. */
QCU_INLINE qcu_complex_f64 qcu_gaussian_pair(qcu_stream *stream) {
    const qcu_complex_f64 u = qcu_uniform_pair(stream);
    const double angle = 2 * QCU_PI * u.im;
    return qcu_cscale_f64(sqrt(-log(u.re)), qcu_cmake_f64(cos(angle), sin(angle)));
}

#endif
