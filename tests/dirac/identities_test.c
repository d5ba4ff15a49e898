/* Exact properties of the operator, which need no second implementation. */
#include "support/world.h"

static site_vector *rotated(const world *w, const matrix *g, const site_vector *in) {
    site_vector *out = case_memory((size_t)w->lattice.volume, sizeof *out);
    for (int site = 0; site < w->lattice.volume; ++site)
        for (int n = 0; n < 36; ++n)
            out[site].e[n / 9][n / 3 % 3] += g[site].e[n / 3 % 3][n % 3] * in[site].e[n / 9][n % 3];
    return out;
}

CASE(identities, gauge_covariance) {
    world *w = open_small_world();
    qcu_gauge *gauge = new_gauge(w, 0.4), *transformed = new_gauge(w, 2);
    const matrix *g = links_of(w, transformed);
    matrix *links = links_of(w, gauge);
    for (int n = 0; n < 4 * w->lattice.volume; ++n)
        links[n] =
            times(g[n / 4], times(links[n], dagger(g[neighbour(&w->lattice, n / 4, n % 4, 1)])));
    set_links(w, transformed, links);
    qcu_dirac *plain = new_dirac(w, gauge, generic_params()),
              *turned = new_dirac(w, transformed, generic_params());
    const site_vector *in = random_vector(w, 1);
    for (qcu_storage storage = QCU_F64; storage < QCU_STORAGE_END; ++storage)
        for (qcu_form form = QCU_FULL; form <= QCU_SCHUR_SYMMETRIC; ++form) {
            const qcu_sites sites = (qcu_sites)form;
            AT_MOST(vector_distance(
                        w, applied(w, turned, form, QCU_PLAIN, storage, sites, rotated(w, g, in)),
                        rotated(w, g, applied(w, plain, form, QCU_PLAIN, storage, sites, in))),
                    rounding(storage));
        }
}

/* g_5 M(twist, mu)^+ g_5 = M(-twist, -mu) */
CASE(identities, gamma5_hermiticity) {
    world *w = open_small_world();
    qcu_gauge *gauge = new_gauge(w, 0.4);
    qcu_dirac_params mirrored = generic_params();
    mirrored.twist = -mirrored.twist;
    mirrored.chemical_potential = -mirrored.chemical_potential;
    qcu_dirac *dirac = new_dirac(w, gauge, generic_params()),
              *mirror = new_dirac(w, gauge, mirrored);
    const site_vector *in = random_vector(w, 1),
                      *flipped = on_spin(&w->lattice, gamma_matrices[4], in);
    for (qcu_storage storage = QCU_F64; storage < QCU_STORAGE_END; ++storage)
        for (qcu_form form = QCU_FULL; form <= QCU_SCHUR_ASYMMETRIC; ++form) {
            const site_vector *adjoint =
                applied(w, dirac, form, QCU_ADJOINT, storage, (qcu_sites)form, flipped);
            AT_MOST(
                vector_distance(w, on_spin(&w->lattice, gamma_matrices[4], adjoint),
                                applied(w, mirror, form, QCU_PLAIN, storage, (qcu_sites)form, in)),
                rounding(storage));
        }
}

CASE(identities, adjoints) {
    world *w = open_small_world();
    const lattice *l = &w->lattice;
    qcu_dirac *dirac = new_dirac(w, new_gauge(w, 0.4), generic_params());
    const site_vector *x = random_vector(w, 1), *y = random_vector(w, 2);
    for (qcu_storage storage = QCU_F64; storage < QCU_STORAGE_END; ++storage)
        for (qcu_form form = QCU_FULL; form <= QCU_DIAGONAL_INVERSE; ++form) {
            const qcu_sites sites = form < QCU_HOP ? (qcu_sites)form : QCU_ALL_SITES;
            const number left = inner(l, x, applied(w, dirac, form, QCU_PLAIN, storage, sites, y));
            const number right =
                inner(l, applied(w, dirac, form, QCU_ADJOINT, storage, sites, x), y);
            AT_MOST(cabs(left - right) / sqrt(creal(inner(l, x, x))), 4 * rounding(storage));
        }
}

/* A plane wave is an eigenvector of M^+ M, with (1 - 2 kappa sum c cos p)^2 + 4 kappa^2 sum c^2
 * sin^2 p + (2 kappa twist)^2. */
CASE(identities, free_spectrum_with_boundary_phases) {
    world *w = open_world(4, 6, 2, 8);
    const double angles[4] = {0.7, -1.9, 0, QCU_PI};
    const qcu_dirac_params params = {
        .kappa = 0.12,
        .csw = 1,
        .twist = 0.1,
        .hop_factor = {0.8, 1, 1.2, 1},
        .boundary = {{.kind = QCU_BOUNDARY_PHASE, .angle = angles[0]},
                     {.kind = QCU_BOUNDARY_SPREAD_PHASE, .angle = angles[1]}}};
    qcu_dirac *dirac = new_dirac(w, new_gauge(w, 0), params);
    const number *polarisation = (const number *)random_vector(w, 1);
    for (int mode = 0; mode < 3; ++mode) {
        double wave_vector[4], cosines = 1, sines = pow(2 * params.kappa * params.twist, 2);
        for (int mu = 0; mu < 4; ++mu) {
            const double p = (2 * QCU_PI * mode * (mu + 1) + angles[mu]) / w->lattice.extent[mu];
            wave_vector[mu] = mu == 1 ? p - angles[mu] / w->lattice.extent[mu] : p;
            cosines -= 2 * params.kappa * params.hop_factor[mu] * cos(p);
            sines += pow(2 * params.kappa * params.hop_factor[mu] * sin(p), 2);
        }
        site_vector *wave = random_vector(w, 0), *expected = random_vector(w, 0);
        for (int site = 0; site < w->lattice.volume; ++site) {
            number phase = 1;
            for (int mu = 0; mu < 4; ++mu)
                phase *= cexp(I * wave_vector[mu] * coordinate(&w->lattice, site, mu));
            for (int i = 0; i < 12; ++i)
                expected[site].e[i / 3][i % 3] =
                    (cosines * cosines + sines) *
                    (wave[site].e[i / 3][i % 3] = phase * polarisation[i]);
        }
        AT_MOST(
            vector_distance(
                w, applied(w, dirac, QCU_FULL, QCU_NORMAL, QCU_F64, QCU_ALL_SITES, wave), expected),
            3e-14);
    }
}

/* With U_y = exp(i B x diag(1, -1, 0)), C = -csw g_x g_y i sin B diag(1, -1, 0). */
CASE(identities, clover_term_has_the_right_size_on_a_uniform_flux) {
    world *w = open_world(8, 2, 2, 2);
    const double flux = 2 * QCU_PI / w->lattice.extent[0];
    const qcu_dirac_params params = clover_params();
    qcu_gauge *gauge = new_gauge(w, 0);
    matrix *links = links_of(w, gauge);
    for (int site = 0; site < w->lattice.volume; ++site)
        links[4 * site + 1].e[1][1] =
            conj(links[4 * site + 1].e[0][0] = cexp(I * flux * coordinate(&w->lattice, site, 0)));
    set_links(w, gauge, links);
    const site_vector *in = random_vector(w, 1);
    site_vector *expected =
        on_spin(&w->lattice, gamma_matrices[0], on_spin(&w->lattice, gamma_matrices[1], in));
    for (int site = 0; site < w->lattice.volume; ++site)
        for (int i = 0; i < 12; ++i) {
            number *z = &expected[site].e[i / 3][i % 3];
            *z = in[site].e[i / 3][i % 3] -
                 params.kappa * params.csw * I * sin(flux) * ((i % 3 == 0) - (i % 3 == 1)) * *z;
        }
    AT_MOST(vector_distance(w,
                            applied(w, new_dirac(w, gauge, params), QCU_DIAGONAL, QCU_PLAIN,
                                    QCU_F64, QCU_ALL_SITES, in),
                            expected),
            1e-15);
}
