#include "support/world.h"

#include <string.h>

static qcu_su3_matrix_f64 random_link(unsigned seed) {
    qcu_su3_matrix_f64 u;
    memcpy(&u, random_numbers(9, seed), sizeof u);
    qcu_su3_reunitarise_f64(&u);
    qcu_su3_reunitarise_f64(&u);
    return u;
}

static matrix plain(qcu_su3_matrix_f64 u) {
    matrix m;
    memcpy(&m, &u, sizeof m);
    return m;
}

/* The known answers published with Philox by Salmon, Moraes, Dror and Shaw. */
CASE(site, philox_gives_known_answers) {
    const uint32_t zeros[4] = {0}, ones[4] = {~0U, ~0U, ~0U, ~0U};
    uint32_t out[4];
    qcu_philox(zeros, zeros, out);
    cr_assert(out[0] == 0x6627e8d5 && out[1] == 0xe169c58d && out[2] == 0xbc57ac4c &&
              out[3] == 0x9b00dbd8);
    qcu_philox(ones, ones, out);
    cr_assert(out[0] == 0x408f276d && out[1] == 0x41c83b0e && out[2] == 0xa20bc7c6 &&
              out[3] == 0x6d5451fd);
}

CASE(site, streams_differ_beyond_32_bits) {
    const uint64_t big = (uint64_t)1 << 32;
    qcu_stream streams[] = {qcu_stream_of((qcu_random){1, 2}, 3),
                            qcu_stream_of((qcu_random){1 + big, 2}, 3),
                            qcu_stream_of((qcu_random){1, 2 + big}, 3),
                            qcu_stream_of((qcu_random){1, 2}, 3 + (int64_t)big)};
    double drawn[8];
    for (int i = 0; i < 8; ++i) {
        drawn[i] = qcu_uniform_pair(&streams[i % 4]).re;
        for (int j = 0; j < i; ++j)
            cr_assert(drawn[i] != drawn[j]);
    }
}

CASE(site, products_match_plain_ones) {
    const qcu_su3_matrix_f64 a = random_link(1), b = random_link(2);
    for (int flags = 0; flags < 4; ++flags) {
        const qcu_su3_matrix_f64 found = qcu_su3_product_f64(&a, flags & 1, &b, flags & 2);
        const matrix expected =
            times(flags & 1 ? dagger(plain(a)) : plain(a), flags & 2 ? dagger(plain(b)) : plain(b));
        AT_MOST(distance(&found, &expected, 9), 1e-15);
    }
    const qcu_complex_f64 determinant = qcu_su3_determinant_f64(&a);
    AT_MOST(hypot(determinant.re - 1, determinant.im), 1e-15);
    AT_MOST(fabs(qcu_su3_inner_f64(&a, &b) - creal(trace(times(dagger(plain(a)), plain(b))))),
            1e-15);
}

CASE(site, projectors_are_one_plus_or_minus_gamma) {
    const lattice point = {{1, 1, 1, 1}, 1};
    const site_vector *in = (site_vector *)random_numbers(12, 3);
    qcu_su3_spinor_f64 psi;
    memcpy(&psi, in, sizeof psi);
    for (int hop = 0; hop < 8; ++hop) {
        const double sign = hop % 2 ? 1 : -1;
        const qcu_su3_half_f64 h = qcu_su3_project_f64(&psi, hop / 2, sign);
        qcu_su3_spinor_f64 found = qcu_su3_zero_spinor_f64();
        qcu_su3_add_projected_f64(&found, &h, hop / 2, sign, 1);
        site_vector *expected = on_spin(&point, gamma_matrices[hop / 2], in);
        for (int i = 0; i < 12; ++i)
            expected->e[i / 3][i % 3] = in->e[i / 3][i % 3] + sign * expected->e[i / 3][i % 3];
        AT_MOST(distance(&found, expected, 12), 1e-15);
    }
}

static qcu_su3_matrix_f64 near_unit(unsigned seed, double size) {
    const matrix *z = (matrix *)random_numbers(9, seed);
    qcu_su3_matrix_f64 generator;
    for (int n = 0; n < 9; ++n) {
        const number entry = size * (z->e[n / 3][n % 3] - conj(z->e[n % 3][n / 3]) -
                                     (n % 4 ? 0 : 2 * I * cimag(trace(*z)) / 3));
        generator.e[n] = qcu_cmake_f64(creal(entry), cimag(entry));
    }
    return qcu_su3_exponential_f64(&generator);
}

CASE(site, exponential_is_a_one_parameter_group) {
    for (int scale = -6; scale < 4; ++scale) {
        const qcu_su3_matrix_f64 once = near_unit(4, ldexp(1, scale)),
                                 thrice = near_unit(4, ldexp(3, scale));
        const matrix cubed = times(plain(once), times(plain(once), plain(once)));
        AT_MOST(distance(&thrice, &cubed, 9), 1e-12);
    }
    qcu_su3_matrix_f64 diagonal = qcu_su3_diagonal_matrix_f64(0);
    diagonal.e[0].im = 2.5;
    const qcu_complex_f64 entry = qcu_su3_exponential_f64(&diagonal).e[0];
    AT_MOST(hypot(entry.re - cos(2.5), entry.im - sin(2.5)), 2e-15);
}

/* Near diag(-1, -1, 1) and diag(1, -1, -1) the two charts of the 8-real form have their poles. */
CASE(site, link_forms_return_the_link_even_near_their_poles) {
    for (unsigned seed = 0; seed < 600; ++seed) {
        qcu_su3_matrix_f64 u =
            seed < 200 ? random_link(seed) : near_unit(seed, pow(10, -(double)(seed % 9)));
        for (int n = 0; seed >= 200 && seed % 4 < 2 && n < 6; ++n)
            u.e[n + 3 * (seed % 4)] = qcu_cneg_f64(u.e[n + 3 * (seed % 4)]);
        qcu_su3_reunitarise_f64(&u);
        for (int reals = 8; reals <= 12; reals += 4) {
            qcu_su3_matrix_f64 stored = u;
            qcu_su3_compress_link_f64(&stored, reals);
            qcu_su3_matrix_f32 single;
            for (int n = 0; n < 9; ++n) {
                stored.e[n] = n < reals / 2 ? stored.e[n] : qcu_cmake_f64(NAN, NAN);
                single.e[n] = qcu_csplat_f32(stored.e[n].re, stored.e[n].im);
            }
            qcu_su3_expand_link_f64(&stored, reals);
            qcu_su3_expand_link_f32(&single, reals);
            AT_MOST(distance(&stored, &u, 9), 2e-15);
            for (int n = 0; n < 9; ++n)
                AT_MOST(hypot(single.e[n].re - u.e[n].re, single.e[n].im - u.e[n].im), 1e-6);
        }
    }
}

CASE(site, inverse_block_undoes_the_block) {
    qcu_su3_block_f64 block;
    qcu_su3_half_f64 v;
    memcpy(&block, random_numbers(18, 5), sizeof block);
    memcpy(&v, random_numbers(6, 6), sizeof v);
    qcu_su3_shift_block_f64(&block, 1, 0.15);
    const qcu_su3_half_f64 image = qcu_su3_apply_block_f64(&block, &v);
    double pivots[6];
    qcu_su3_invert_definite_block_f64(&block, pivots);
    const qcu_su3_half_f64 back = qcu_su3_apply_block_f64(&block, &image);
    AT_MOST(distance(&back, &v, 6), 1e-15);
}
