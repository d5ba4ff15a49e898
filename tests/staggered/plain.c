#include "plain.h"

static matrix *new_links(const lattice *l) {
    return case_memory(4 * (size_t)l->volume, sizeof(matrix));
}

/* The paths that go out along `out`, one step along mu and back the same way; and longer ones. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static matrix staples_beyond(const lattice *l, const matrix *links, int link,
                             const double weights[4], double lepage, int out[3], int count) {
    const int mu = link % 4;
    int steps[7];
    for (int i = 0; i < count; ++i) {
        steps[i] = out[i];
        steps[2 * count - i] = -out[i];
    }
    steps[count] = mu + 1;
    const bool straight = count == 2 && out[0] == out[1];
    matrix sum = plus((matrix){0}, straight ? lepage : weights[count],
                      path_product(l, links, link / 4, steps, 2 * count + 1));
    for (int step = -4; count < 3 && !straight && step <= 4; ++step) {
        bool free_axis = step != 0 && abs(step) != mu + 1;
        for (int i = 0; i < count; ++i)
            free_axis = free_axis && abs(step) != abs(out[i]);
        out[count] = step;
        if (free_axis || (count == 1 && step == out[0]))
            sum = plus(sum, 1, staples_beyond(l, links, link, weights, lepage, out, count + 1));
    }
    return sum;
}

matrix *plain_fat_links(const lattice *l, const matrix *links, qcu_path_weights w) {
    matrix *fat = new_links(l);
    for (int link = 0; link < 4 * l->volume; ++link)
        fat[link] = staples_beyond(l, links, link, (double[]){w.link, w.three, w.five, w.seven},
                                   w.lepage, (int[3]){0}, 0);
    return fat;
}

matrix *plain_long_links(const lattice *l, const matrix *links, double weight) {
    matrix *far = new_links(l);
    for (int link = 0; link < 4 * l->volume; ++link) {
        const int step = link % 4 + 1;
        far[link] = plus((matrix){0}, weight,
                         path_product(l, links, link / 4, (int[]){step, step, step}, 3));
    }
    return far;
}

/* By Newton and Schulz: W <- (3 W - W W^+ W) / 2 draws all singular values to 1. */
matrix *plain_projection(const lattice *l, const matrix *links) {
    matrix *projected = new_links(l);
    for (int link = 0; link < 4 * l->volume; ++link) {
        matrix w =
            plus((matrix){0}, 1 / sqrt(creal(trace(times(links[link], dagger(links[link]))))),
                 links[link]);
        for (int turn = 0, near = 0; near < 3 && turn < 200; ++turn) {
            const matrix square = times(w, dagger(w));
            near += creal(trace(square)) > case_colours() - 1e-6;
            w = plus(plus(w, 0.5, w), -0.5, times(square, w));
        }
        projected[link] = w;
    }
    return projected;
}

plain_staggered plain_staggered_of(const world *w, const matrix *links,
                                   qcu_staggered_params params) {
    const lattice *l = &w->lattice;
    const double epsilon = params.epsilon;
    if (params.action == QCU_PLAIN_STAGGERED)
        return (plain_staggered){*l, params, links, NULL};
    qcu_path_weights weights = {1.0 / 8, 0, 1.0 / 16, 1.0 / 64, 1.0 / 384, 0};
    const matrix *unitary = plain_projection(l, plain_fat_links(l, links, weights));
    weights.link = 1 + epsilon / 8;
    weights.lepage = -1.0 / 8;
    return (plain_staggered){*l, params, plain_fat_links(l, unitary, weights),
                             plain_long_links(l, unitary, -(1 + epsilon) / 24)};
}

static number phase_of(const plain_staggered *r, int site, int mu, int steps) {
    const lattice *l = &r->lattice;
    qcu_boundary boundary = r->params.boundary[mu];
    int exponent = r->params.phases == QCU_MILC_PHASES ? coordinate(l, site, 3) : 0;
    for (int nu = 0; nu < mu; ++nu)
        exponent += coordinate(l, site, nu);
    number phase = exponent % 2 && !(mu == 3 && r->params.phases == QCU_MILC_PHASES) ? -1 : 1;
    if (boundary.kind == QCU_BOUNDARY_DEFAULT)
        boundary.kind = mu == 3 ? QCU_BOUNDARY_ANTIPERIODIC : QCU_BOUNDARY_PERIODIC;
    for (int i = 0; i < steps; ++i)
        phase *=
            boundary_factor(boundary, coordinate(l, neighbour(l, site, mu, i), mu), l->extent[mu]);
    return phase;
}

static site_vector *hopped(const plain_staggered *r, const site_vector *in) {
    const lattice *l = &r->lattice;
    site_vector *out = case_memory((size_t)l->volume, sizeof *out);
    for (int link = 0; link < 4 * l->volume; ++link)
        for (int steps = 1; steps <= (r->far ? 3 : 1); steps += 2) {
            const int here = link / 4, there = neighbour(l, here, link % 4, steps);
            const number phase = phase_of(r, here, link % 4, steps);
            for (int n = 0; n < 36; ++n) {
                const int s = n / 9, i = n / 3 % 3, j = n % 3;
                const number entry = phase * (steps == 1 ? r->fat : r->far)[link].e[i][j];
                out[here].e[s][i] += entry * in[there].e[s][j];
                out[there].e[s][j] -= conj(entry) * in[here].e[s][i];
            }
        }
    return out;
}

site_vector *combination(const lattice *l, qcu_sites sites, number a, const site_vector *x,
                         number b, const site_vector *y) {
    site_vector *sum = case_memory((size_t)l->volume, sizeof *sum);
    for (int n = 0; n < 12 * l->volume; ++n)
        if (is_among(l, n / 12, sites))
            sum[n / 12].e[n / 3 % 4][n % 3] =
                a * x[n / 12].e[n / 3 % 4][n % 3] + b * y[n / 12].e[n / 3 % 4][n % 3];
    return sum;
}

static site_vector *applied_once(const plain_staggered *r, qcu_form form, double sign,
                                 const site_vector *in) {
    const double m = r->params.mass;
    const bool schur = form == QCU_SCHUR_ASYMMETRIC || form == QCU_SCHUR_SYMMETRIC;
    const double diagonal[] = {m, m, 1, 0, m, 1 / m},
                 hop[] = {sign / 2, -0.25 / m, -0.25 / m / m, sign, 0, 0};
    return combination(&r->lattice, QCU_ALL_SITES, diagonal[form], in, hop[form],
                       hopped(r, schur ? hopped(r, in) : in));
}

site_vector *plain_staggered_apply(const plain_staggered *r, qcu_form form, qcu_mode mode,
                                   qcu_sites sites, const site_vector *in) {
    site_vector *out = applied_once(r, form, mode == QCU_ADJOINT ? -1 : 1,
                                    combination(&r->lattice, sites, 1, in, 0, in));
    return mode == QCU_NORMAL ? applied_once(r, form, -1, out) : out;
}

qcu_dirac *new_staggered(const world *w, qcu_gauge *gauge, qcu_staggered_params params) {
    qcu_dirac *dirac = NULL;
    OK(w, qcu_staggered_create(w->context, gauge, &params, &dirac));
    return case_owns(dirac, destroy_dirac);
}

qcu_field *new_vectors(const world *w, qcu_storage storage, qcu_sites sites, int columns) {
    qcu_field *field = NULL;
    OK(w, qcu_field_create(w->context,
                           &(qcu_field_params){{2 * w->info.colours, 1}, storage, sites, columns},
                           &field));
    return case_owns(field, destroy_field);
}

qcu_field *vectors_from(const world *w, qcu_storage storage, qcu_sites sites,
                        const site_vector *values) {
    const qcu_layout layout = {.site_table = w->global_site, .site_stride = sizeof *values};
    qcu_field *field = new_vectors(w, storage, sites, 4);
    for (int s = 0; s < 4; ++s)
        OK(w, qcu_field_import(w->context, qcu_field_column(field, s), values->e[s], &layout));
    return field;
}

site_vector *vector_values(const world *w, qcu_field *field) {
    const qcu_layout layout = {.site_table = w->global_site, .site_stride = sizeof(site_vector)};
    site_vector *values = case_memory((size_t)w->lattice.volume, sizeof *values);
    for (int s = 0; s < 4 && s < qcu_field_describe(field).columns; ++s)
        OK(w, qcu_field_export(w->context, qcu_field_column(field, s), values->e[s], &layout));
    if (w->info.ranks > 1)
        merge_over_ranks(values, sizeof *values * (size_t)w->lattice.volume);
    return values;
}

qcu_field *point_propagator(const world *w, qcu_dirac *dirac, const int site[4]) {
    qcu_field *source = new_vectors(w, QCU_F64, QCU_ALL_SITES, w->info.colours),
              *solution = new_vectors(w, QCU_F64, QCU_ALL_SITES, w->info.colours);
    OK(w, qcu_staggered_source(w->context, source, QCU_STAGGERED_POINT, site));
    OK(w, qcu_solve(w->context, dirac, solution, source, &(qcu_solve_params){.tolerance = 1e-13},
                    NULL));
    return solution;
}
