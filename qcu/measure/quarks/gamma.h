/* Gamma matrices as values, and the hadrons that are made of them. */
#ifndef QCU_MEASURE_QUARKS_GAMMA_H
#define QCU_MEASURE_QUARKS_GAMMA_H

#include "../../lattice/call.h"
#include "api.h"

QCU_API qcu_gamma qcu_gamma_mul(qcu_gamma a, qcu_gamma b) {
    qcu_gamma product = QCU_ZEROED;
    for (int n = 0; n < 64; ++n) {
        qcu_complex_f64 *entry = &product.e[n / 16][n / 4 % 4];
        *entry = qcu_cmul_add_f64(a.e[n / 16][n % 4], b.e[n % 4][n / 4 % 4], *entry);
    }
    return product;
}

QCU_API qcu_gamma qcu_gamma_add(qcu_gamma a, qcu_complex_f64 z, qcu_gamma b) {
    for (int n = 0; n < 16; ++n)
        a.e[n / 4][n % 4] = qcu_cmul_add_f64(z, b.e[n / 4][n % 4], a.e[n / 4][n % 4]);
    return a;
}

QCU_API qcu_gamma qcu_gamma_scale(qcu_complex_f64 z, qcu_gamma a) {
    const qcu_gamma zero = QCU_ZEROED;
    return qcu_gamma_add(zero, z, a);
}

QCU_API qcu_gamma qcu_gamma_adjoint(qcu_gamma a) {
    qcu_gamma adjoint;
    for (int n = 0; n < 16; ++n)
        adjoint.e[n / 4][n % 4] = qcu_conj_f64(a.e[n % 4][n / 4]);
    return adjoint;
}

QCU_PRIVATE qcu_gamma qcu_gamma_of_letter(char letter) {
    static const char axes[] = "xyzt";
    const char *axis = strchr(axes, letter);
    qcu_gamma g = QCU_ZEROED;
    for (int row = 0; !axis && row < 4; ++row)
        g.e[row][row].re = letter == '1' ? 1 : letter != '5' ? (double)NAN : row < 2 ? 1 : -1;
    for (int row = 0; axis && row < 2; ++row) {
        const int mu = (int)(axis - axes), column = qcu_gamma_column(mu, row);
        g.e[row][column] = qcu_crotate_f64(
            qcu_gamma_is_imaginary(mu) + 2 * qcu_gamma_is_negative(mu, row), qcu_cmake_f64(1, 0));
        g.e[column][row] = qcu_conj_f64(g.e[row][column]);
    }
    return g;
}

QCU_API qcu_gamma qcu_gamma_of(const char *product) {
    qcu_gamma g = qcu_gamma_of_letter(product ? '1' : '?');
    for (; product && *product; ++product)
        g = qcu_gamma_mul(g, qcu_gamma_of_letter(*product));
    return g;
}

/* C g^T C^-1, with C = g_t g_y. */
QCU_PRIVATE qcu_gamma qcu_charge_conjugate(qcu_gamma g) {
    qcu_gamma transposed;
    for (int n = 0; n < 16; ++n)
        transposed.e[n / 4][n % 4] = g.e[n % 4][n / 4];
    return qcu_gamma_mul(qcu_gamma_mul(qcu_gamma_of("ty"), transposed), qcu_gamma_of("yt"));
}

QCU_PRIVATE bool qcu_check_gamma(qcu_context *context, const qcu_gamma *g, const char *name) {
    double size = 0;
    for (int n = 0; n < 16; ++n)
        size = qcu_cnorm_add_f64(g->e[n / 4][n % 4], size);
    return QCU_REQUIRE(context, isfinite(size),
                       "%s is no matrix in spin; a product has only x, y, z, t, 5 and 1", name) &&
           QCU_REQUIRE(context, size > 0, "%s is zero", name) &&
           qcu_comm_require_same_numbers(&context->comm, (const double *)g, 32, name);
}

QCU_API qcu_meson qcu_meson_of(const char *sink, const char *source) {
    const qcu_meson meson = {qcu_gamma_of(sink), qcu_gamma_of(source), QCU_MESON};
    return meson;
}

QCU_API qcu_baryon qcu_nucleon(void) {
    const qcu_gamma sum = qcu_gamma_add(qcu_gamma_of("1"), qcu_cmake_f64(1, 0), qcu_gamma_of("t"));
    const qcu_baryon nucleon = {qcu_gamma_of("ty5"), qcu_gamma_scale(qcu_cmake_f64(0.5, 0), sum),
                                1};
    return nucleon;
}

QCU_API qcu_baryon qcu_delta(void) {
    const qcu_complex_f64 minus_i = {0, -1};
    const qcu_gamma lowering = qcu_gamma_add(qcu_gamma_of("tyx"), minus_i, qcu_gamma_of("tyy")),
                    up = qcu_gamma_add(qcu_gamma_of("1"), minus_i, qcu_gamma_of("xy"));
    const qcu_baryon delta = {qcu_gamma_scale(qcu_cmake_f64(0.5, 0), lowering),
                              qcu_gamma_mul(qcu_nucleon().projector, up), 2};
    return delta;
}

#endif
