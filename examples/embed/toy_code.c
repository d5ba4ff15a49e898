#include "toy_code.h"

#include <math.h>
#include <stdint.h>

su3 links[SITES][4];
const double kappa = 0.12;

static const su3 one = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
static const double complex gammas[4][4][4] = {
    {{0, 0, -1, 0}, {0, 0, 0, -1}, {-1, 0, 0, 0}, {0, -1, 0, 0}},
    {{0, 0, 0, -I}, {0, 0, -I, 0}, {0, I, 0, 0}, {I, 0, 0, 0}},
    {{0, 0, 0, -1}, {0, 0, 1, 0}, {0, 1, 0, 0}, {-1, 0, 0, 0}},
    {{0, 0, -I, 0}, {0, 0, 0, I}, {I, 0, 0, 0}, {0, -I, 0, 0}}};

int next_site(int site, int mu, int steps) {
    const int stride = (int)pow(EXTENT, 3 - mu), at = site / stride % EXTENT;
    return site + stride * ((at + steps + EXTENT) % EXTENT - at);
}

su3 product(su3 a, su3 b) {
    su3 c = {0};
    for (int n = 0; n < 27; ++n)
        c.e[n / 9][n % 3] += a.e[n / 9][n / 3 % 3] * b.e[n / 3 % 3][n % 3];
    return c;
}

su3 adjoint(su3 a) {
    su3 c;
    for (int n = 0; n < 9; ++n)
        c.e[n / 3][n % 3] = conj(a.e[n % 3][n / 3]);
    return c;
}

double normal(void) {
    static uint64_t state = 1;
    double uniform[2];
    for (int i = 0; i < 2; ++i) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        uniform[i] = ldexp((double)(state >> 11) + 0.5, -53);
    }
    return sqrt(-2 * log(uniform[0])) * cos(2 * acos(-1) * uniform[1]);
}

su3 random_generator(void) {
    const double third = normal() / 2, eighth = normal() / sqrt(12);
    su3 a = {{{I * (eighth + third)}, {0, I * (eighth - third)}, {0, 0, -2 * I * eighth}}};
    for (int i = 0; i < 3; ++i) {
        const double re = normal() / 2, im = normal() / 2;
        a.e[i][(i + 1) % 3] = re + I * im;
        a.e[(i + 1) % 3][i] = -re + I * im;
    }
    return a;
}

su3 exponential(double step, su3 a) {
    su3 sum = one;
    for (int order = 24; order > 0; --order) {
        sum = product(a, sum);
        for (int n = 0; n < 9; ++n)
            sum.e[n / 3][n % 3] = one.e[n / 3][n % 3] + step / order * sum.e[n / 3][n % 3];
    }
    return sum;
}

void random_links(double width) {
    const su3 minus_one = {{{-1, 0, 0}, {0, -1, 0}, {0, 0, -1}}};
    for (int site = 0; site < SITES; ++site)
        for (int mu = 0; mu < 4; ++mu)
            links[site][mu] = product(mu == 0 && next_site(site, 0, 1) < site ? minus_one : one,
                                      exponential(width, random_generator()));
}

void wilson(spinor *out, const spinor *in, double sign) {
    for (int site = 0; site < SITES; ++site) {
        out[site] = in[site];
        for (int hop = 0; hop < 8; ++hop) {
            const int mu = hop / 2, steps = hop % 2 ? -1 : 1, from = next_site(site, mu, steps);
            const su3 u = steps > 0 ? links[site][mu] : adjoint(links[from][mu]);
            for (int n = 0; n < 16 * 9; ++n) {
                const int s = n / 36, t = n / 9 % 4, i = n / 3 % 3, j = n % 3;
                out[site].e[s][i] -= kappa * ((s == t) - sign * steps * gammas[mu][s][t]) *
                                     u.e[i][j] * in[from].e[t][j];
            }
        }
    }
}
