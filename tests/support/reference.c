#include "reference.h"

#include <string.h>

const number gamma_matrices[5][4][4] = {
    {{0, 0, 0, I}, {0, 0, I, 0}, {0, -I, 0, 0}, {-I, 0, 0, 0}},
    {{0, 0, 0, -1}, {0, 0, 1, 0}, {0, 1, 0, 0}, {-1, 0, 0, 0}},
    {{0, 0, I, 0}, {0, 0, 0, -I}, {-I, 0, 0, 0}, {0, I, 0, 0}},
    {{0, 0, 1, 0}, {0, 0, 0, 1}, {1, 0, 0, 0}, {0, 1, 0, 0}},
    {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, -1, 0}, {0, 0, 0, -1}},
};

int coordinate(const lattice *l, int site, int mu) {
    for (int nu = 0; nu < mu; ++nu)
        site /= l->extent[nu];
    return site % l->extent[mu];
}

int site_at(const lattice *l, const int x[4]) {
    return x[0] + l->extent[0] * (x[1] + l->extent[1] * (x[2] + l->extent[2] * x[3]));
}

int neighbour(const lattice *l, int site, int mu, int steps) {
    int x[4];
    for (int nu = 0; nu < 4; ++nu)
        x[nu] = (coordinate(l, site, nu) + l->extent[nu] + (nu == mu ? steps : 0)) % l->extent[nu];
    return site_at(l, x);
}

bool is_among(const lattice *l, int site, qcu_sites sites) {
    int sum = 0;
    for (int mu = 0; mu < 4; ++mu)
        sum += coordinate(l, site, mu);
    return sites == QCU_ALL_SITES || sites == (sum % 2 ? QCU_ODD_SITES : QCU_EVEN_SITES);
}

matrix times(matrix a, matrix b) {
    matrix c = {0};
    for (int i = 0; i < 3; ++i)
        for (int j = 0; j < 3; ++j)
            for (int k = 0; k < 3; ++k)
                c.e[i][j] += a.e[i][k] * b.e[k][j];
    return c;
}

matrix dagger(matrix a) {
    matrix c;
    for (int i = 0; i < 3; ++i)
        for (int j = 0; j < 3; ++j)
            c.e[i][j] = conj(a.e[j][i]);
    return c;
}

number trace(matrix a) { return a.e[0][0] + a.e[1][1] + a.e[2][2]; }

matrix path_product(const lattice *l, const matrix *links, int site, const int *steps, int count) {
    matrix product = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    for (int i = 0; i < count; ++i) {
        const int mu = steps[i] > 0 ? steps[i] - 1 : -steps[i] - 1;
        const int next = neighbour(l, site, mu, steps[i] > 0 ? 1 : -1);
        product =
            times(product, steps[i] > 0 ? links[4 * site + mu] : dagger(links[4 * next + mu]));
        site = next;
    }
    return product;
}

double reference_plaquette(const lattice *l, const matrix *links, bool temporal) {
    long double sum = 0;
    for (int site = 0; site < l->volume; ++site)
        for (int b = temporal ? 4 : 2; b <= (temporal ? 4 : 3); ++b)
            for (int a = 1; a < b; ++a)
                sum += creal(trace(path_product(l, links, site, (int[]){a, b, -a, -b}, 4)));
    return (double)(sum / (3 * case_colours() * l->volume));
}

number boundary_factor(qcu_boundary boundary, int at, int extent) {
    if (boundary.kind == QCU_BOUNDARY_SPREAD_PHASE)
        return cexp(I * boundary.angle / extent);
    if ((at + 1) % extent != boundary.origin)
        return 1;
    return boundary.kind == QCU_BOUNDARY_ANTIPERIODIC ? -1
           : boundary.kind == QCU_BOUNDARY_OPEN       ? 0
                                                      : cexp(I * boundary.angle);
}

static void add_plane(const reference *r, int site, int mu, int nu, site_matrix *clover) {
    const int a = mu + 1, b = nu + 1,
              leaves[4][4] = {{a, b, -a, -b}, {b, -a, -b, a}, {-a, -b, a, b}, {-b, a, b, -a}};
    const double csw =
        nu == 3 && r->params.use_csw_temporal ? r->params.csw_temporal : r->params.csw;
    matrix f = {0};
    for (int leaf = 0; leaf < 4; ++leaf) {
        const matrix q = path_product(&r->lattice, r->links, site, leaves[leaf], 4);
        for (int n = 0; n < 9; ++n)
            f.e[n / 3][n % 3] += (q.e[n / 3][n % 3] - conj(q.e[n % 3][n / 3])) / 8;
    }
    for (int i = 0; i < 12; ++i)
        for (int j = 0; j < 12; ++j)
            for (int k = 0; k < 4; ++k)
                clover->e[i][j] -= csw * gamma_matrices[mu][i / 3][k] *
                                   gamma_matrices[nu][k][j / 3] * f.e[i % 3][j % 3];
}

/* Gaussian elimination on (a | 1). Returns ln det a. */
number invert_site_matrix(const site_matrix *a, site_matrix *inverse) {
    number rows[12][24], log_det = 0;
    for (int n = 0; n < 144; ++n) {
        rows[n / 12][n % 12] = a->e[n / 12][n % 12];
        rows[n / 12][12 + n % 12] = n % 13 == 0;
    }
    for (int k = 0; k < 12; ++k) {
        int best = k;
        for (int i = k + 1; i < 12; ++i)
            best = cabs(rows[i][k]) > cabs(rows[best][k]) ? i : best;
        const number pivot = rows[best][k];
        log_det += clog(best == k ? pivot : -pivot);
        for (int j = 0; j < 24; ++j) {
            const number entry = rows[best][j];
            rows[best][j] = rows[k][j];
            rows[k][j] = entry / pivot;
        }
        for (int i = 0; i < 12; ++i) {
            const number factor = i == k ? 0 : rows[i][k];
            for (int j = 0; j < 24; ++j)
                rows[i][j] -= factor * rows[k][j];
        }
    }
    for (int i = 0; i < 12; ++i)
        memcpy(inverse->e[i], &rows[i][12], sizeof inverse->e[i]);
    return log_det;
}

reference reference_dirac(const lattice *l, const matrix *links, qcu_dirac_params params,
                          const site_matrix *clover) {
    const bool by_mass = params.normalisation == QCU_MASS_NORMALISATION;
    const size_t volume = (size_t)l->volume;
    reference r = {*l,
                   links,
                   params,
                   by_mass ? 0.5 : params.kappa,
                   case_memory(volume, sizeof(site_matrix)),
                   case_memory(volume, sizeof(site_matrix)),
                   case_memory(volume, sizeof(site_matrix)),
                   {0, 0}};
    if (r.params.boundary[3].kind == QCU_BOUNDARY_DEFAULT)
        r.params.boundary[3].kind = QCU_BOUNDARY_ANTIPERIODIC;
    for (int site = 0; site < l->volume; ++site) {
        for (int plane = 0; plane < 16; ++plane)
            if (plane / 4 < plane % 4 && (params.csw != 0 || params.use_csw_temporal))
                add_plane(&r, site, plane / 4, plane % 4, &r.clover[site]);
        if (clover)
            r.clover[site] = clover[site];
        const double twist = params.twist + (is_among(l, site, QCU_ODD_SITES) ? params.twist_odd
                                                                              : params.twist_even);
        for (int i = 0; i < 12; ++i) {
            for (int j = 0; j < 12; ++j)
                r.diagonal[site].e[i][j] = r.hopping * r.clover[site].e[i][j];
            r.diagonal[site].e[i][i] +=
                i % 3 >= case_colours()
                    ? 1
                    : (by_mass ? 4 + params.mass : 1) +
                          2 * I * r.hopping * twist * gamma_matrices[4][i / 3][i / 3];
        }
        r.log_det[is_among(l, site, QCU_ODD_SITES)] +=
            invert_site_matrix(&r.diagonal[site], &r.inverse[site]);
    }
    return r;
}

static site_vector *new_vector(const lattice *l) {
    return case_memory((size_t)l->volume, sizeof(site_vector));
}

/* The entries of H in row `row` and column `column`, or the same entries of H^+. */
static void add_hop(int row, int column, number factor, int mu, double sign, matrix u, bool adjoint,
                    site_vector *out, const site_vector *in) {
    for (int s = 0; s < 4; ++s)
        for (int t = 0; t < 4; ++t) {
            const number spin = factor * ((s == t) + sign * gamma_matrices[mu][s][t]);
            for (int n = 0; spin != 0 && n < 9; ++n) {
                const number entry = spin * u.e[n / 3][n % 3];
                if (adjoint)
                    out[column].e[t][n % 3] += conj(entry) * in[row].e[s][n / 3];
                else
                    out[row].e[s][n / 3] += entry * in[column].e[t][n % 3];
            }
        }
}

static site_vector *hop(const reference *r, bool adjoint, const site_vector *in) {
    const lattice *l = &r->lattice;
    site_vector *out = new_vector(l);
    for (int site = 0; site < l->volume; ++site)
        for (int mu = 0; mu < 4; ++mu) {
            const int ahead = neighbour(l, site, mu, 1);
            const number phase =
                boundary_factor(r->params.boundary[mu], coordinate(l, site, mu), l->extent[mu]);
            const double size = r->params.hop_factor[mu] != 0 ? r->params.hop_factor[mu] : 1;
            const int t = coordinate(l, site, 3);
            const double *given[] = {r->params.time_forward, r->params.time_backward};
            const double forward = mu < 3     ? 1
                                   : given[0] ? given[0][t]
                                              : exp(r->params.chemical_potential),
                         backward = mu == 3 && given[1] ? given[1][t] : 1 / forward;
            add_hop(site, ahead, size * forward * phase, mu, -1, r->links[4 * site + mu], adjoint,
                    out, in);
            add_hop(ahead, site, size * backward * conj(phase), mu, 1,
                    dagger(r->links[4 * site + mu]), adjoint, out, in);
        }
    return out;
}

static site_vector *local(const lattice *l, const site_matrix *m, bool adjoint,
                          const site_vector *in) {
    site_vector *out = new_vector(l);
    for (int site = 0; site < l->volume; ++site)
        for (int i = 0; i < 12; ++i)
            for (int j = 0; j < 12; ++j)
                out[site].e[i / 3][i % 3] +=
                    (adjoint ? conj(m[site].e[j][i]) : m[site].e[i][j]) * in[site].e[j / 3][j % 3];
    return out;
}

static site_vector *add_scaled(const lattice *l, site_vector *sum, double factor,
                               const site_vector *v, qcu_sites sites) {
    for (int site = 0; site < l->volume; ++site)
        for (int i = 0; is_among(l, site, sites) && i < 12; ++i)
            sum[site].e[i / 3][i % 3] += factor * v[site].e[i / 3][i % 3];
    return sum;
}

static site_vector *apply_once(const reference *r, qcu_form form, bool adjoint,
                               const site_vector *in) {
    const lattice *l = &r->lattice;
    if (form == QCU_HOP)
        return hop(r, adjoint, in);
    if (form == QCU_DIAGONAL_INVERSE)
        return local(l, r->inverse, adjoint, in);
    if (form == QCU_SCHUR_SYMMETRIC && adjoint)
        in = local(l, r->inverse, true, in);
    site_vector *out = local(l, r->diagonal, adjoint, in);
    if (form == QCU_DIAGONAL)
        return out;
    if (form == QCU_FULL)
        return add_scaled(l, out, -r->hopping, hop(r, adjoint, in), QCU_ALL_SITES);
    add_scaled(l, out, -r->hopping * r->hopping,
               hop(r, adjoint, local(l, r->inverse, adjoint, hop(r, adjoint, in))), QCU_ALL_SITES);
    return form == QCU_SCHUR_SYMMETRIC && !adjoint ? local(l, r->inverse, false, out) : out;
}

site_vector *reference_apply(const reference *r, qcu_form form, qcu_mode mode, qcu_sites sites,
                             const site_vector *in) {
    in = add_scaled(&r->lattice, new_vector(&r->lattice), 1, in, sites);
    return apply_once(r, form, mode != QCU_PLAIN,
                      mode == QCU_NORMAL ? apply_once(r, form, false, in) : in);
}

site_vector *on_spin(const lattice *l, const number spin[4][4], const site_vector *in) {
    site_vector *out = new_vector(l);
    for (int site = 0; site < l->volume; ++site)
        for (int i = 0; i < 12; ++i)
            for (int t = 0; t < 4; ++t)
                out[site].e[i / 3][i % 3] += spin[i / 3][t] * in[site].e[t][i % 3];
    return out;
}

number inner(const lattice *l, const site_vector *a, const site_vector *b) {
    long double complex sum = 0;
    for (int site = 0; site < l->volume; ++site)
        for (int i = 0; i < 12; ++i)
            sum += conj(a[site].e[i / 3][i % 3]) * b[site].e[i / 3][i % 3];
    return (number)sum;
}

double distance(const void *a, const void *b, size_t count) {
    const double *x = a, *y = b;
    double gap = 0, size = 0;
    for (size_t i = 0; i < 2 * count; ++i) {
        gap += (x[i] - y[i]) * (x[i] - y[i]);
        size += y[i] * y[i];
    }
    return gap == 0 ? 0 : sqrt(gap / size);
}

number *random_numbers(size_t count, unsigned seed) {
    double *reals = case_memory(count, sizeof(number));
    uint64_t state = 0x9E3779B97F4A7C15U * (seed + 1U);
    for (size_t i = 0; i < 2 * count; ++i) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        reals[i] = ldexp((double)(state >> 11), -52) - 1;
    }
    return (number *)reals;
}

site_vector *hopping_series(const reference *r, const site_vector *b) {
    const size_t count = 12 * (size_t)r->lattice.volume;
    number *x = case_memory(count, sizeof *x), *source = case_memory(count, sizeof *source);
    const site_vector *term = b;
    for (int order = 0; order < r->lattice.extent[3] / 2 + 60; ++order) {
        const number *step = (const number *)reference_apply(r, QCU_DIAGONAL_INVERSE, QCU_PLAIN,
                                                             QCU_ALL_SITES, term),
                     *hopped = (const number *)reference_apply(r, QCU_HOP, QCU_PLAIN, QCU_ALL_SITES,
                                                               (const site_vector *)step);
        for (size_t n = 0; n < count; ++n) {
            x[n] += step[n];
            source[n] = r->hopping * hopped[n];
        }
        term = (const site_vector *)source;
    }
    return (site_vector *)x;
}
