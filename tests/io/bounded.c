#include "bounded.h"

#include <string.h>

static matrix fixed_link(const double phi[2], int extent) {
    return (matrix){{{cexp(I * phi[0] / extent), 0, 0},
                     {0, cexp(I * phi[1] / extent), 0},
                     {0, 0, cexp(-I * (phi[0] + phi[1]) / extent)}}};
}

static void fix_slice(const lattice *l, matrix *links, int t, const double phi[2]) {
    const int sites = l->volume / l->extent[3];
    for (int n = 4 * t * sites; n < 4 * (t + 1) * sites; ++n)
        if (n % 4 < 3)
            links[n] = fixed_link(phi, l->extent[n % 4]);
}

static void set_time_links(const lattice *l, matrix *links, int t, number value) {
    const int sites = l->volume / l->extent[3];
    for (int site = t * sites; site < (t + 1) * sites; ++site)
        links[4 * site + 3] = (matrix){{{value, 0, 0}, {0, value, 0}, {0, 0, value}}};
}

/* Over the space of the lattice: the sum of Re tr / 3 of the plaquettes that start on slices
 * `first` to `last`, in time or not. */
static double plaquette_sum(const lattice *l, const matrix *links, int first, int last,
                            bool temporal) {
    const int sites = l->volume / l->extent[3];
    double sum = 0;
    for (int site = first * sites; site < (last + 1) * sites; ++site)
        for (int mu = 1; mu <= 3; ++mu) {
            const int nu = temporal ? 4 : mu % 3 + 1;
            sum += creal(trace(path_product(l, links, site, (int[]){mu, nu, -mu, -nu}, 4))) / 3;
        }
    return sum / (6 * sites);
}

bounded_field new_bounded_field(world *w, qcu_format format, qcu_file_boundary boundary) {
    const int slices = w->lattice.extent[3], sites = w->lattice.volume / slices;
    const bool hirep = format == QCU_FORMAT_HIREP;
    const double phi[2] = {-1.047, 0.25}, phi_prime[2] = {-3.14, 1.047}, zero[2] = {0, 0};
    bounded_field field = {0};

    /* One more slice than the file has, for openQCD's fixed links at time T. */
    lattice l = w->lattice;
    ++l.extent[3];
    l.volume += sites;
    matrix *links = case_memory(4 * (size_t)l.volume, sizeof *links);
    const matrix *smooth = links_of(w, new_gauge(w, 0.2)), *turn = links_of(w, new_gauge(w, 5));
    for (int n = 0; n < 4 * w->lattice.volume; ++n) {
        const int ahead = neighbour(&l, n / 4, n % 4, 1);
        links[n] = times(turn[n / 4], smooth[n]);
        if (ahead < w->lattice.volume)
            links[n] = times(links[n], dagger(turn[ahead]));
    }

    double plaquette = 0;
    if (boundary == QCU_FILE_OPEN) {
        set_time_links(&l, links, slices - 1, 0);
        if (hirep)
            plaquette = (plaquette_sum(&l, links, 0, slices - 2, true) +
                         plaquette_sum(&l, links, 0, slices - 2, false) / 2 +
                         plaquette_sum(&l, links, 1, slices - 1, false) / 2) /
                        (slices - 1);
    } else if (hirep) {
        field.params.cg = 0.9;
        fix_slice(&l, links, 0, zero);
        fix_slice(&l, links, 1, phi);
        fix_slice(&l, links, slices - 1, phi_prime);
        set_time_links(&l, links, 0, 1);
        set_time_links(&l, links, slices - 1, 1);
        plaquette = (plaquette_sum(&l, links, 2, slices - 2, false) +
                     plaquette_sum(&l, links, 2, slices - 3, true) +
                     0.9 * (plaquette_sum(&l, links, 1, 1, true) +
                            plaquette_sum(&l, links, slices - 2, slices - 2, true))) /
                    (slices - 2);
    } else {
        if (boundary == QCU_FILE_SF)
            fix_slice(&l, links, 0, phi);
        fix_slice(&l, links, slices, phi_prime);
        memcpy(field.params.phi, phi, sizeof phi);
        memcpy(field.params.phi_prime, phi_prime, sizeof phi_prime);
        plaquette = (plaquette_sum(&l, links, 0, slices, false) +
                     plaquette_sum(&l, links, 0, slices - 1, true)) /
                    slices;
    }
    field.links = links;
    field.image = write_image(&w->lattice, links,
                              (file_style){format, .little = !hirep, .plaquette = plaquette});
    return field;
}
