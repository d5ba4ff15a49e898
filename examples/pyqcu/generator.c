/* PyQCU's seeded links, number for number: exp(i sigma u_k lambda_k), with uniform u_k from
 * cuRAND's XORWOW. Each site has a subsequence, and those start 2^67 draws apart. */
#include "adapter.h"

#include <stdlib.h>
#include <string.h>

enum { WORDS = 5, BITS = 32 * WORDS, DRAWS = 64 };

/* The xorshift part of the generator, which is linear over the bits. */
typedef struct state {
    uint32_t word[WORDS];
} state;

static state advanced(state s) {
    const uint32_t oldest = s.word[0] ^ s.word[0] >> 2, newest = s.word[4] ^ s.word[4] << 4;
    return (state){{s.word[1], s.word[2], s.word[3], s.word[4], newest ^ oldest ^ oldest << 1}};
}

/* A linear map is the images of the single bits. */
static state mapped(const state map[BITS], state s) {
    state image = {{0}};
    for (int bit = 0; bit < BITS; ++bit) {
        const uint32_t mask = 0U - (s.word[bit / 32] >> bit % 32 & 1);
        for (int i = 0; i < WORDS; ++i)
            image.word[i] ^= mask & map[bit].word[i];
    }
    return image;
}

static void find_jump(state jump[BITS]) {
    for (int bit = 0; bit < BITS; ++bit) {
        state single = {{0}};
        single.word[bit / 32] = 1U << bit % 32;
        jump[bit] = advanced(single);
    }
    for (int doubling = 0; doubling < 67; ++doubling) {
        state square[BITS];
        for (int bit = 0; bit < BITS; ++bit)
            square[bit] = mapped(jump, jump[bit]);
        memcpy(jump, square, sizeof square);
    }
}

static void draw_uniforms(uint64_t seed, int64_t sites, float *uniforms) {
    const uint32_t low = 1099087573U * ((uint32_t)seed ^ 0xAAD26B49U),
                   high = 2591861531U * ((uint32_t)(seed >> 32) ^ 0xF7DCEFDDU);
    state jump[BITS], start = {{123456789U + low, 362436069U ^ low, 521288629U + high,
                                88675123U ^ high, 5783321U + low}};
    find_jump(jump);
    for (int64_t site = 0; site < sites; ++site, start = mapped(jump, start)) {
        state s = start;
        for (uint32_t draw = 1; draw <= DRAWS; ++draw) {
            s = advanced(s);
            *uniforms++ =
                (float)(s.word[4] + 6615241U + low + high + 362437U * draw) * 0x1p-32F + 0x1p-33F;
        }
    }
}

/* A site's draws are [direction][generator][parity], and lambda_k is twice qcu's generator. */
void applyGaussGaugeQcu(address gauge, address set_ptrs, address params) {
    const call c = begin_call(__func__, set_ptrs, params, WHOLE);
    const qcu_algebra_layout draws = {.array = {.precision = QCU_F32,
                                                .order = QCU_ORDER_EVEN_ODD,
                                                .direction_order = {3, 2, 1, 0},
                                                .parity_stride = sizeof(float),
                                                .colour_stride = 2 * sizeof(float)}};
    const int64_t sites = c.entry / c.number;
    float *uniforms = malloc(sizeof(float) * DRAWS * (size_t)sites);
    if (!uniforms)
        fail(c.name, "out of memory");
    draw_uniforms((uint64_t)(int64_t)c.set->params[P_SEED], sites, uniforms);
    qcu_layout layout = link_layout(&c);
    layout.link_format = QCU_LINKS_FULL;
    qcu_algebra *angles = NULL;
    operator_on(&c, NULL, 0);
    check(&c, qcu_algebra_create(c.context, QCU_F64, &angles));
    check(&c, qcu_algebra_import(c.context, angles, uniforms, &draws));
    check(&c, qcu_gauge_unit(c.context, c.cached->gauge));
    check(&c, qcu_gauge_evolve(c.context, c.cached->gauge, 2 * c.set->sigma, angles));
    check(&c, qcu_gauge_export(c.context, c.cached->gauge, pointer(&c, gauge, "gauge"), &layout));
    qcu_algebra_destroy(angles);
    free(uniforms);
    end_call(&c);
}
