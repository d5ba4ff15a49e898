#include "bounded.h"

#include <string.h>

qcu_time_boundary generic_boundary(qcu_time_kind kind) {
    const double second = case_colours() == 3, lower = kind == QCU_TIME_SF,
                 upper = kind >= QCU_TIME_SF;
    if (kind == QCU_TIME_PERIODIC)
        return (qcu_time_boundary){0};
    return (qcu_time_boundary){.kind = kind,
                               .cf = 0.9,
                               .cf_prime = 1.2,
                               .cg = 1.3,
                               .cg_prime = 0.7,
                               .phi = {0.4 * lower, -0.9 * lower * second},
                               .phi_prime = {-1.1 * upper, 0.3 * upper * second}};
}

world *open_bounded(qcu_time_boundary boundary, int x, int y, int z, int t) {
    qcu_context_params params = settings_for(x, y, z, t);
    params.time_boundary = boundary;
    return open_world_with(params);
}

static int last_time(const world *w) {
    return w->lattice.extent[3] - (w->info.time_boundary.kind == QCU_TIME_OPEN);
}

bool is_live(const world *w, int site) {
    const int t = site / (w->lattice.volume / w->lattice.extent[3]);
    return !w->info.time_boundary.kind || (t > 0 && t < last_time(w));
}

static site_vector *projected(const world *w, const site_vector *in, int room) {
    site_vector *out = case_memory((size_t)room, sizeof *out);
    for (int site = 0; site < w->lattice.volume; ++site)
        if (is_live(w, site))
            out[site] = in[site];
    return out;
}

site_vector *on_live_slices(const world *w, const site_vector *in) {
    return projected(w, in, w->lattice.volume);
}

matrix boundary_link(const world *w, const double phi[2], int mu) {
    const number a = cexp(I * phi[0] / w->lattice.extent[mu]),
                 b = cexp(I * phi[1] / w->lattice.extent[mu]);
    return case_colours() == 2 ? (matrix){{{a}, {0, conj(a)}}}
                               : (matrix){{{a}, {0, b}, {0, 0, conj(a * b)}}};
}

const matrix *lengthened(const world *w, const matrix *links, lattice *l) {
    const int slice = w->lattice.volume / w->lattice.extent[3];
    *l = w->lattice;
    if (!w->info.time_boundary.kind)
        return links;
    l->extent[3] += 2;
    l->volume += 2 * slice;
    matrix *all = case_memory(4 * (size_t)l->volume, sizeof *all);
    memcpy(all, links, 4 * (size_t)w->lattice.volume * sizeof *all);
    for (int n = 0; n < 3 * slice; ++n)
        all[4 * (w->lattice.volume + n / 3) + n % 3] =
            boundary_link(w, w->info.time_boundary.phi_prime, n % 3);
    return all;
}

static double deficit(matrix loop) { return 1 - creal(trace(loop)) / case_colours(); }

double bounded_action(const world *w, const matrix *links, void *state) {
    const qcu_gauge_action *action = state;
    const qcu_time_boundary b = w->info.time_boundary;
    const int end = last_time(w);
    const bool open[2] = {b.kind != QCU_TIME_SF, b.kind == QCU_TIME_OPEN};
    lattice l;
    links = lengthened(w, links, &l);
    double sum = 0;
    for (int n = 0; n < 16 * l.volume; ++n) {
        const int site = n / 16, mu = 1 + n / 4 % 4, nu = 1 + n % 4, t = coordinate(&l, site, 3);
        const bool temporal = mu == 4 || nu == 4;
        if (mu == nu || t + temporal > end)
            continue;
        const int at = t == 0 ? 0 : t + temporal == end ? 1 : -1;
        const double cg = at == 0 ? b.cg : b.cg_prime,
                     within = at < 0 || temporal ? 1 : open[at] * cg / 2;
        const bool touches = at >= 0 && temporal && !open[at];
        const matrix p = path_product(&l, links, site, (int[]){mu, nu, -mu, -nu}, 4);
        if (mu < nu)
            sum += (1 - 8 * action->c1) * (touches ? cg : within) * deficit(p) +
                   touches * action->c1 * deficit(times(p, p)) / 2;
        if (mu != 4 || t + 2 <= end)
            sum += action->c1 * within *
                   deficit(path_product(&l, links, site, (int[]){mu, mu, nu, -mu, -mu, -nu}, 6));
    }
    return action->beta * sum;
}

/* exp(factor m), by a long Taylor series. */
static site_matrix exponential(const site_matrix *m, double factor) {
    site_matrix sum = {0}, term = {0};
    for (int i = 0; i < 12; ++i)
        sum.e[i][i] = term.e[i][i] = 1;
    for (int order = 1; factor != 0 && order < 22; ++order) {
        const site_matrix last = term;
        for (int n = 0; n < 144; ++n) {
            number z = 0;
            for (int k = n / 72 * 6; k < n / 72 * 6 + 6; ++k)
                z += last.e[n / 12][k] * m->e[k][n % 12];
            sum.e[n / 12][n % 12] += term.e[n / 12][n % 12] = z * factor / order;
        }
    }
    return sum;
}

reference bounded_dirac(const world *w, const matrix *links, qcu_dirac_params params) {
    const qcu_time_boundary b = w->info.time_boundary;
    const double mass = params.normalisation ? 4 + params.mass : 1;
    lattice l;
    links = lengthened(w, links, &l);
    const reference plain = reference_dirac(&l, links, params, NULL);
    site_matrix *terms = case_memory((size_t)l.volume, sizeof *terms);
    for (int site = 0; site < w->lattice.volume; ++site) {
        const int t = coordinate(&l, site, 3);
        const double cf = t == 1                  ? b.cf
                          : t == last_time(w) - 1 ? b.cf_prime
                                                  : 1,
                     c = mass + 2 * plain.hopping * (cf - 1);
        const site_matrix e =
            exponential(&plain.clover[site], params.clover * plain.hopping / mass);
        for (int n = 0; n < 144; ++n)
            if (n / 12 % 3 < case_colours())
                terms[site].e[n / 12][n % 12] =
                    (c * e.e[n / 12][n % 12] - mass * (n % 13 == 0)) / plain.hopping +
                    !params.clover * plain.clover[site].e[n / 12][n % 12];
    }
    reference r = reference_dirac(&l, links, params, terms);
    r.log_det[0] = r.log_det[1] = 0;
    for (int site = 0; site < l.volume; ++site)
        if (is_live(w, site))
            r.log_det[is_among(&l, site, QCU_ODD_SITES)] +=
                invert_site_matrix(&r.diagonal[site], &r.inverse[site]);
        else
            r.inverse[site] = (site_matrix){0};
    return r;
}

site_vector *bounded_apply(const world *w, const reference *r, qcu_form form, qcu_mode mode,
                           qcu_sites sites, const site_vector *in) {
    if (mode == QCU_NORMAL)
        in = reference_apply(r, form, QCU_PLAIN, sites, projected(w, in, r->lattice.volume));
    return on_live_slices(w, reference_apply(r, form, mode ? QCU_ADJOINT : QCU_PLAIN, sites,
                                             projected(w, in, r->lattice.volume)));
}
