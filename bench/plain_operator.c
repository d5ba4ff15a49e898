/* M and G at single sites of host arrays, straight from docs/conventions.md. */
#include "bench.h"

#include <complex.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLES = 256, MOST_COLOURS = 3 };

typedef double complex number;

/* x, y, z, t: the column of each row's one entry, and that entry. */
static const int gamma_column[4][4] = {{3, 2, 1, 0}, {3, 2, 1, 0}, {2, 3, 0, 1}, {2, 3, 0, 1}};
static const number gamma_entry[4][4] = {
    {I, I, -I, -I}, {-1, 1, 1, -1}, {I, -I, -I, I}, {1, 1, 1, 1}};

typedef struct arrays {
    const qcu_dirac_params *quark;
    ptrdiff_t colours, spins, stride[4];
    number *links, *in, *out;
} arrays;

/* result += weight (the links along the path from `site`) v. A step is mu + 1 or -(mu + 1). */
static void add_transported(const arrays *a, ptrdiff_t site, const int *path, int steps,
                            number weight, const number *v, number *result) {
    const ptrdiff_t n = a->colours;
    number moved[MOST_COLOURS];
    memcpy(moved, v, sizeof *v * (size_t)n);
    for (int k = 0; k < steps; ++k)
        site += path[k] > 0 ? a->stride[path[k] - 1] : -a->stride[-path[k] - 1];
    for (int k = steps - 1; k >= 0; --k) {
        const int mu = abs(path[k]) - 1;
        const ptrdiff_t before = site + (path[k] > 0 ? -a->stride[mu] : a->stride[mu]);
        const number *u = a->links + (4 * (path[k] > 0 ? before : site) + mu) * n * n;
        number next[MOST_COLOURS] = {0};
        for (ptrdiff_t i = 0; i < n * n; ++i)
            next[i / n] += (path[k] > 0 ? u[i] : conj(u[i % n * n + i / n])) * moved[i % n];
        memcpy(moved, next, sizeof next);
        site = before;
    }
    for (ptrdiff_t c = 0; c < n; ++c)
        result[c] += weight * moved[c];
}

static const number *component(const arrays *a, ptrdiff_t site, int spin) {
    return a->in + (site * a->spins + spin) * a->colours;
}

/* One spin of the result, away from the boundaries. Spins 4 to 7 have the opposite mu. */
static void apply_at(const arrays *a, ptrdiff_t site, int spin, number *result) {
    const qcu_dirac_params *q = a->quark;
    const int s = spin % 4, first = spin - s;
    const number j = q->diquark.re + I * q->diquark.im;
    add_transported(a, site, NULL, 0, 1, component(a, site, spin), result);
    if (a->spins == 8)
        add_transported(a, site, NULL, 0, q->kappa * (first ? -j : conj(j)) * (s < 2 ? 1 : -1),
                        component(a, site, spin ^ 4), result);
    for (int hop = 0; hop < 8; ++hop) {
        const int mu = hop / 2, sign = hop % 2 ? -1 : 1, step = sign * (mu + 1);
        const ptrdiff_t from = site + sign * a->stride[mu];
        const double weight =
            -q->kappa * exp(mu < 3 ? 0 : (first ? -sign : sign) * q->chemical_potential);
        add_transported(a, site, &step, 1, weight, component(a, from, spin), result);
        add_transported(a, site, &step, 1, -sign * weight * gamma_entry[mu][s],
                        component(a, from, first + gamma_column[mu][s]), result);
    }
    /* -kappa csw g_mu g_nu Q_mu,nu / 8 over all ordered pairs, since Q_nu,mu = Q_mu,nu^+. */
    for (int pair = 0; pair < 16; ++pair) {
        const int mu = pair / 4, nu = pair % 4, between = gamma_column[mu][s];
        const int turns[] = {mu + 1, nu + 1, -mu - 1, -nu - 1, mu + 1, nu + 1, -mu - 1};
        for (int leaf = 0; mu != nu && leaf < 4; ++leaf)
            add_transported(a, site, turns + leaf, 4,
                            -q->kappa * q->csw / 8 * gamma_entry[mu][s] * gamma_entry[nu][between],
                            component(a, site, first + gamma_column[nu][between]), result);
    }
}

static number *host_numbers(const bench *b, ptrdiff_t per_site) {
    return (number *)bench_host_array(b, 2 * (size_t)per_site * (size_t)bench_volume(b));
}

void bench_verify_plainly(const bench *b, const qcu_gauge *gauge, const qcu_dirac_params *quark,
                          const qcu_spinor *out, const qcu_spinor *in, qcu_sites sites) {
    const qcu_context_info info = qcu_context_describe(b->context);
    arrays a = {.quark = quark, .colours = info.colours, .spins = b->kind == QCU_GORKOV ? 8 : 4};
    a.links = host_numbers(b, 4 * a.colours * a.colours);
    a.in = host_numbers(b, a.spins * a.colours);
    a.out = host_numbers(b, a.spins * a.colours);
    bench_check(b, qcu_gauge_export(b->context, gauge, a.links, NULL));
    bench_check(b, qcu_spinor_export(b->context, in, a.in, NULL));
    bench_check(b, qcu_spinor_export(b->context, out, a.out, NULL));
    for (int mu = 0; mu < 4; ++mu) {
        program_require(b->program, info.local[mu] >= 4,
                        "%s needs extents of 4 or more on each rank", b->id);
        a.stride[mu] = mu ? a.stride[mu - 1] * info.local[mu - 1] : 1;
    }
    double error2 = 0, size2 = 0;
    for (uint64_t sample = 1; sample <= SAMPLES; ++sample) {
        ptrdiff_t site = 0;
        int parity = 0;
        for (int mu = 0; mu < 4; ++mu) {
            const int x = 1 + (int)((sample * 0x9E3779B97F4A7C15U >> (16 * mu + 3) & 0x1FFF) %
                                    (uint64_t)(info.local[mu] - 2));
            site += x * a.stride[mu];
            parity ^= x % 2;
        }
        for (int spin = 0; sites != (parity ? QCU_EVEN_SITES : QCU_ODD_SITES) && spin < a.spins;
             ++spin) {
            number result[MOST_COLOURS] = {0};
            apply_at(&a, site, spin, result);
            for (ptrdiff_t c = 0; c < a.colours; ++c) {
                error2 += pow(cabs(result[c] - a.out[(site * a.spins + spin) * a.colours + c]), 2);
                size2 += pow(cabs(result[c]), 2);
            }
        }
    }
    program_require(b->program, error2 < 1e-28 * size2,
                    "%s: the f64 kernel is off the plain operator by %.3g", b->id,
                    sqrt(error2 / size2));
    free(a.links);
    free(a.in);
    free(a.out);
}
