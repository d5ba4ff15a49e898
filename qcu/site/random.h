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

/* The ten rounds on four words w, of which the lower 32 bits count. `times` gives the `wide`
 * product of a word and a constant. */
#define QCU_PHILOX_ROUNDS(word, wide, times, key, w)                                               \
    QCU_FOR_UNROLLED (turn, 10) {                                                                  \
        const wide low = times((w)[0], 0xD2511F53U), high = times((w)[2], 0xCD9E8D57U);            \
        (w)[0] = (word)(high >> 32) ^ (w)[1] ^ ((key)[0] + 0x9E3779B9U * (uint32_t)turn);          \
        (w)[1] = (word)high;                                                                       \
        (w)[2] = (word)(low >> 32) ^ (w)[3] ^ ((key)[1] + 0xBB67AE85U * (uint32_t)turn);           \
        (w)[3] = (word)low;                                                                        \
    }

QCU_INLINE uint64_t qcu_wide_product(uint32_t a, uint32_t b) { return (uint64_t)a * b; }

QCU_INLINE void qcu_philox(const uint32_t key[2], const uint32_t counter[4], uint32_t out[4]) {
    QCU_FOR_UNROLLED (i, 4)
        out[i] = counter[i];
    QCU_PHILOX_ROUNDS(uint32_t, uint64_t, qcu_wide_product, key, out)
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
