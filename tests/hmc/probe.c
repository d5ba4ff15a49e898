#include "probe.h"

static void destroy_algebra(void *object) { qcu_algebra_destroy(object); }
static void destroy_term(void *object) { qcu_term_destroy(object); }

qcu_algebra *new_algebra(const world *w, qcu_storage storage) {
    qcu_algebra *algebra = NULL;
    OK(w, qcu_algebra_create(w->context, storage, &algebra));
    return case_owns(algebra, destroy_algebra);
}

qcu_algebra *new_momenta(world *w) {
    qcu_algebra *momenta = new_algebra(w, QCU_F64);
    OK(w, qcu_momenta_refresh(w->context, momenta, &w->random));
    return momenta;
}

double *components_of(const world *w, const qcu_algebra *algebra) {
    const size_t bytes = 32 * sizeof(double) * (size_t)w->lattice.volume;
    double *all = case_memory(bytes, 1);
    OK(w, qcu_algebra_export(
              w->context, algebra, all,
              &(qcu_algebra_layout){.array = {.site_table = w->global_site,
                                              .direction_stride = 8 * sizeof(double)}}));
    if (w->info.ranks > 1)
        merge_over_ranks(all, bytes);
    return all;
}

double algebra_distance(const world *w, const qcu_algebra *a, const qcu_algebra *b) {
    return distance(components_of(w, a), components_of(w, b), 16 * (size_t)w->lattice.volume);
}

qcu_term *new_gauge_term(const world *w, qcu_gauge *gauge, qcu_gauge_action action) {
    qcu_term *term = NULL;
    OK(w, qcu_gauge_term_create(w->context, gauge, &action, &term));
    return case_owns(term, destroy_term);
}

qcu_term *new_quark_term(const world *w, qcu_quark_term_params params) {
    qcu_term *term = NULL;
    OK(w, qcu_quark_term_create(w->context, &params, &term));
    return case_owns(term, destroy_term);
}

qcu_term *new_rational_term(const world *w, qcu_rational_term_params params) {
    qcu_term *term = NULL;
    OK(w, qcu_rational_term_create(w->context, &params, &term));
    return case_owns(term, destroy_term);
}

qcu_term *low_poles_of(const world *w, qcu_term *term, double shift) {
    qcu_term *low = NULL;
    OK(w, qcu_rational_term_split(w->context, term, shift, &low));
    return case_owns(low, destroy_term);
}

static void destroy_stout_links(void *links) { qcu_stout_links_destroy(links); }

qcu_stout_links *new_stout_links(const world *w, qcu_gauge *thin, double rho, int steps) {
    qcu_stout_links *links = NULL;
    OK(w, qcu_stout_links_create(w->context, thin, rho, steps, &links));
    return case_owns(links, destroy_stout_links);
}

qcu_term *new_stout_term(const world *w, qcu_stout_links *links, qcu_term *const *terms,
                         int count) {
    qcu_term *term = NULL;
    OK(w, qcu_stout_term_create(w->context, links, terms, count, &term));
    return case_owns(term, destroy_term);
}

matrix plain_generator(int a) {
    const double r = 0.5 / sqrt(3);
    const matrix all[8] = {{{{0, 0.5}, {0.5, 0}}},
                           {{{0, -0.5 * I}, {0.5 * I, 0}}},
                           {{{0.5, 0}, {0, -0.5}}},
                           {{{0, 0, 0.5}, {0}, {0.5}}},
                           {{{0, 0, -0.5 * I}, {0}, {0.5 * I}}},
                           {{{0}, {0, 0, 0.5}, {0, 0.5}}},
                           {{{0}, {0, 0, -0.5 * I}, {0, 0.5 * I}}},
                           {{{r}, {0, r}, {0, 0, -2 * r}}}};
    return all[a];
}

matrix *plain_evolved(const world *w, const matrix *links, const double *momenta, double step) {
    matrix *moved = case_memory(4 * (size_t)w->lattice.volume, sizeof *moved);
    for (int link = 0; link < 4 * w->lattice.volume; ++link) {
        matrix exponent = {0}, term = moved[link] = links[link];
        for (int a = 0; a < 8; ++a) {
            const matrix t = plain_generator(a);
            for (int n = 0; n < 9; ++n)
                exponent.e[n / 3][n % 3] += I * step * momenta[8 * link + a] * t.e[n / 3][n % 3];
        }
        for (int order = 1; order < (fabs(step) < 0.01 ? 9 : 40); ++order) {
            term = times(exponent, term);
            for (int n = 0; n < 9; ++n)
                moved[link].e[n / 3][n % 3] += term.e[n / 3][n % 3] /= order;
        }
    }
    return moved;
}

double force_error(world *w, const matrix *links, const qcu_algebra *force, action_function action,
                   void *state) {
    const double *direction = components_of(w, new_momenta(w)),
                 *components = components_of(w, force), step = 1e-3;
    double slope = 0, along = 0;
    for (int k = -2; k <= 2; k += 1 + (k == -1))
        slope += action(w, plain_evolved(w, links, direction, k * step), state) *
                 (k % 2 ? 8.0 * k : -0.5 * k) / (12 * step);
    for (int i = 0; i < 32 * w->lattice.volume; ++i)
        along += direction[i] * components[i];
    return fabs(along / slope - 1);
}

double term_energy(const world *w, const matrix *links, void *state) {
    const term_on_links *t = state;
    qcu_energy energy;
    set_links(w, t->gauge, links);
    OK(w, qcu_term_energy(w->context, t->term, &energy));
    return energy.coarse + energy.fine;
}

double energy_of_term(const world *w, qcu_term *term) {
    qcu_energy energy;
    OK(w, qcu_term_energy(w->context, term, &energy));
    return energy.coarse + energy.fine;
}

double dense_log_det(const world *w, const matrix *links, qcu_dirac_params params, int flavours,
                     double mubar, double epsbar) {
    const int colours = case_colours(), one = 4 * colours * w->lattice.volume, n = flavours * one;
    number **rows = (number **)case_memory((size_t)n, sizeof *rows);
    for (int flavour = 0; flavour < flavours; ++flavour) {
        params.twist += flavour ? -2 * mubar : mubar;
        const reference r = reference_dirac(&w->lattice, links, params, NULL);
        for (int i = 0; i < one; ++i) {
            site_vector *unit = case_memory((size_t)w->lattice.volume, sizeof *unit);
            unit[i / colours / 4].e[i / colours % 4][i % colours] = 1;
            const site_vector *image =
                reference_apply(&r, QCU_FULL, QCU_PLAIN, QCU_ALL_SITES, unit);
            number *row = rows[flavour * one + i] = case_memory((size_t)n, sizeof **rows);
            for (int j = 0; j < one; ++j)
                row[flavour * one + j] = image[j / colours / 4].e[j / colours % 4][j % colours];
            if (flavours == 2)
                row[(1 - flavour) * one + i] = -2 * params.kappa * epsbar;
        }
    }
    return log_det_of_rows(rows, n); /* M is dominated by its diagonal */
}

double log_det_of_rows(number **rows, int n) {
    double sum = 0;
    for (int i = 0; i < n; ++i) {
        sum += log(cabs(rows[i][i]));
        for (int below = i + 1; below < n; ++below) {
            const number factor = rows[below][i] / rows[i][i];
            for (int j = i; j < n; ++j)
                rows[below][j] -= factor * rows[i][j];
        }
    }
    return sum;
}

void check_weight_ratio(world *w, qcu_term *const terms[2], double log_ratio) {
    const int samples = 100;
    double mean = 0, squares = 0;
    for (int i = 0; i < samples; ++i) {
        OK(w, qcu_term_refresh(w->context, terms[0], &w->random));
        OK(w, qcu_copy(w->context, qcu_term_pseudofermion(terms[0]),
                       qcu_term_pseudofermion(terms[1])));
        const double ratio =
            exp(energy_of_term(w, terms[0]) - energy_of_term(w, terms[1]) - log_ratio);
        mean += ratio / samples;
        squares += ratio * ratio / samples;
    }
    const double error = sqrt((squares - mean * mean) / samples);
    cr_assert(fabs(mean - 1) < 3 * error && 8 * error < fabs(log_ratio), "%g +- %g of exp(%g)",
              mean, error, log_ratio);
}
