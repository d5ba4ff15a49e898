/* The Laplacian and both smearings against plain sums, and under gauge transformations. */
#include "tensor/fields.h"

static site_vector transported(matrix u, const site_vector *v) {
    site_vector out = {0};
    for (int n = 0; n < 36; ++n)
        out.e[n / 9][n / 3 % 3] += u.e[n / 3 % 3][n % 3] * v->e[n / 9][n % 3];
    return out;
}

/* shift + weight Laplacian */
static site_vector *plain_laplacian(const world *w, const matrix *links, int axis, double shift,
                                    double weight, const site_vector *in) {
    site_vector *out = case_memory((size_t)w->lattice.volume, sizeof *out);
    for (int site = 0; site < w->lattice.volume; ++site)
        for (int hop = 0; hop < 8; ++hop) {
            const int mu = hop / 2, step = hop % 2 ? -1 : 1;
            const site_vector moved =
                transported(path_product(&w->lattice, links, site, (int[]){step * (mu + 1)}, 1),
                            &in[neighbour(&w->lattice, site, mu, step)]);
            for (int n = 0; mu != axis && n < 12; ++n)
                out[site].e[n / 3][n % 3] += weight * moved.e[n / 3][n % 3] +
                                             (shift / 6 - weight) * in[site].e[n / 3][n % 3];
        }
    return out;
}

CASE(smearing, the_laplacian_and_its_powers_match_plain_sums) {
    world *w = open_world(2, 4, 2, 6);
    const qcu_gauge *gauge = new_gauge(w, 0.7);
    const matrix *links = links_of(w, gauge);
    const site_vector *in = random_vector(w, 1), *smeared = in;
    for (int axis = 0; axis < 4; ++axis) {
        const qcu_storage storage = 1 + axis % 3;
        qcu_spinor *psi = spinor_from(w, storage, QCU_ALL_SITES, in),
                   *out = axis % 2 ? psi : new_spinor(w, storage, QCU_ALL_SITES);
        OK(w, qcu_laplacian(w->context, gauge, axis, out, psi));
        AT_MOST(vector_distance(w, values_of(w, out), plain_laplacian(w, links, axis, 0, 1, in)),
                rounding(storage));
    }
    qcu_spinor *batch = new_batch(w, QCU_F64, QCU_ALL_SITES, 2),
               *second = qcu_spinor_column(batch, 1);
    qcu_tensor *vectors = new_tensor(w, (qcu_tensor_params){.shape = {2, 4, case_colours()}}, NULL);
    qcu_tensor *seven =
        new_view(w, vectors, case_colours(), (qcu_tensor_params){.shape = {7, case_colours()}});
    OK(w, qcu_copy(w->context, spinor_from(w, QCU_F64, QCU_ALL_SITES, in), second));
    OK(w, qcu_smear_gaussian(w->context, gauge, 1.5, 3, batch));
    for (int step = 0; step < 3; ++step)
        smeared = plain_laplacian(w, links, 3, 1, 2.25 / 12, smeared);
    AT_MOST(vector_distance(w, values_of(w, second), smeared), 5e-15);
    OK(w, qcu_tensor_from_spinor(w->context, vectors, batch));
    OK(w, qcu_tensor_laplacian(w->context, gauge, 3, seven, seven));
    OK(w, qcu_tensor_to_spinor(w->context, vectors, batch));
    AT_MOST(vector_distance(w, values_of(w, second), plain_laplacian(w, links, 3, 0, 1, smeared)),
            5e-15);
    FAILS(w, qcu_smear_gaussian(w->context, gauge, 1, 0, batch), QCU_ERROR_ARGUMENT, "steps 0");
    FAILS(w, qcu_smear_gaussian(w->context, gauge, 1, 1, new_spinor(w, QCU_F64, QCU_ODD_SITES)),
          QCU_ERROR_MISMATCH, "all sites");
    FAILS(w,
          qcu_tensor_laplacian(w->context, gauge, 3, seven,
                               new_view(w, vectors, 0, (qcu_tensor_params){.shape = {5}})),
          QCU_ERROR_MISMATCH, "does not end in");
}

/* The steps alternate between two fields, of which the caller's is one if it is in f64. */
CASE(smearing, batches_of_any_size_and_storage_take_even_and_odd_steps) {
    world *w = open_world(2, 4, 2, 2);
    const qcu_gauge *gauge = new_gauge(w, 0.7);
    for (int k = 0; k < 4; ++k) {
        const qcu_storage storage = k / 2 ? QCU_F32 : QCU_F64;
        const int steps = 1 + k % 2;
        qcu_spinor *batch = new_batch(w, storage, QCU_ALL_SITES, 14);
        const site_vector *expected[14];
        OK(w, qcu_source_noise(w->context, batch, QCU_NOISE_GAUSSIAN, &w->random));
        for (int column = 0; column < 14; ++column) {
            expected[column] = values_of(w, qcu_spinor_column(batch, column));
            for (int step = 0; step < steps; ++step)
                expected[column] =
                    plain_laplacian(w, links_of(w, gauge), 3, 1, 0.0625 / steps, expected[column]);
        }
        OK(w, qcu_smear_gaussian(w->context, gauge, 0.5, steps, batch));
        for (int column = 0; column < 14; ++column)
            AT_MOST(vector_distance(w, values_of(w, qcu_spinor_column(batch, column)),
                                    expected[column]),
                    rounding(storage));
    }
}

static matrix plain_stout_link(const lattice *l, const matrix *links, int site, int mu, double rho,
                               int axes) {
    matrix q = {0}, sum = links[4 * site + mu], term = sum;
    for (int n = 0; mu < axes && n < 2 * axes; ++n) {
        const int side = n % 2 ? n / 2 + 1 : -n / 2 - 1;
        const matrix omega = path_product(l, links, site, (int[]){side, mu + 1, -side, -mu - 1}, 4);
        for (int k = 0; n / 2 != mu && k < 9; ++k)
            q.e[k / 3][k % 3] += rho / 2 * (omega.e[k / 3][k % 3] - conj(omega.e[k % 3][k / 3])) -
                                 (k % 4 == 0 && k / 4 < case_colours()
                                      ? rho * I * cimag(trace(omega)) / case_colours()
                                      : 0);
    }
    for (int order = 1; order < 30; ++order) {
        term = times(q, term);
        for (int k = 0; k < 9; ++k)
            sum.e[k / 3][k % 3] += term.e[k / 3][k % 3] /= order;
    }
    return sum;
}

CASE(smearing, stout_steps_match_morningstar_and_peardons_formula) {
    world *w = open_world(2, 4, 2, 4);
    for (int axes = 3; axes <= 4; ++axes) {
        qcu_gauge *gauge = new_gauge(w, 0.7), *out = axes == 3 ? gauge : new_gauge(w, 0);
        const matrix *links = links_of(w, gauge);
        for (int step = 0; step < 2; ++step) {
            matrix *next = links_of(w, gauge);
            for (int n = 0; n < 4 * w->lattice.volume; ++n)
                next[n] = plain_stout_link(&w->lattice, links, n / 4, n % 4, 0.12, axes);
            links = next;
        }
        OK(w, qcu_smear_stout(w->context, gauge, 0.12, 2, axes == 3, out));
        AT_MOST(distance(links_of(w, out), links, 36 * (size_t)w->lattice.volume), 5e-15);
        FAILS(w, qcu_smear_stout(w->context, gauge, NAN, 1, false, out), QCU_ERROR_ARGUMENT,
              "rho is");
    }
}

/* On unit links each step multiplies the roughest mode, (-1)^(x + y + z), by 1 - 3 width^2 / steps.
 */
CASE(smearing, steps_that_would_amplify_rough_modes_are_refused) {
    world *w = open_world(2, 2, 2, 2);
    qcu_gauge *gauge = new_gauge(w, 0);
    site_vector *rough = case_memory((size_t)w->lattice.volume, sizeof *rough);
    for (int site = 0; site < w->lattice.volume; ++site)
        rough[site].e[0][0] = is_among(&w->lattice, site, QCU_EVEN_SITES) ? 1 : -1;
    qcu_spinor *spinor = spinor_from(w, QCU_F64, QCU_ALL_SITES, rough);
    FAILS(w, qcu_smear_gaussian(w->context, gauge, 5, 10, spinor), QCU_ERROR_ARGUMENT,
          "width 5 is smooth from 38 steps on");
    FAILS(w, qcu_smear_gaussian(w->context, gauge, 5, 36, spinor), QCU_ERROR_ARGUMENT,
          "steps is 36");
    FAILS(w, qcu_smear_gaussian(w->context, gauge, 0, -1, spinor), QCU_ERROR_ARGUMENT, "steps -1");
    OK(w, qcu_smear_gaussian(w->context, gauge, 0, 0, spinor));
    OK(w, qcu_smear_gaussian(w->context, gauge, 5, 38, spinor));
    AT_MOST(cabs(values_of(w, spinor)[0].e[0][0] - pow(37.0 / 38, 38)), 1e-14);
    OK(w, qcu_smear_gaussian(w->context, gauge, 2, 5, spinor));

    FAILS(w, qcu_smear_stout(w->context, gauge, 0.15, 20, false, gauge), QCU_ERROR_ARGUMENT,
          "rho from 0 to 1/8");
    FAILS(w, qcu_smear_stout(w->context, gauge, 0.5, 2, true, gauge), QCU_ERROR_ARGUMENT,
          "rho from 0 to 1/6");
    FAILS(w, qcu_smear_stout(w->context, gauge, -0.1, 3, false, gauge), QCU_ERROR_ARGUMENT,
          "amplify");
    OK(w, qcu_smear_stout(w->context, gauge, 0.15, 2, false, gauge));
    OK(w, qcu_smear_stout(w->context, gauge, 0.15, 20, true, gauge));
}

static matrix *transformed_links(const world *w, const matrix *g, const qcu_gauge *gauge) {
    matrix *links = links_of(w, gauge);
    for (int n = 0; n < 4 * w->lattice.volume; ++n)
        links[n] =
            times(g[n / 4], times(links[n], dagger(g[neighbour(&w->lattice, n / 4, n % 4, 1)])));
    return links;
}

static site_vector *transformed_vector(const world *w, const matrix *g, const qcu_spinor *spinor) {
    site_vector *values = values_of(w, spinor);
    for (int site = 0; site < w->lattice.volume; ++site)
        values[site] = transported(g[site], &values[site]);
    return values;
}

CASE(smearing, is_gauge_covariant) {
    world *w = open_world(4, 2, 4, 2);
    const matrix *g = links_of(w, new_gauge(w, 3));
    qcu_gauge *gauges[2] = {new_gauge(w, 0.5), new_gauge(w, 0)};
    qcu_spinor *sources[2] = {new_noise(w, QCU_F64, QCU_ALL_SITES)};
    set_links(w, gauges[1], transformed_links(w, g, gauges[0]));
    sources[1] = spinor_from(w, QCU_F64, QCU_ALL_SITES, transformed_vector(w, g, sources[0]));
    for (int i = 0; i < 2; ++i) {
        OK(w, qcu_smear_stout(w->context, gauges[i], 0.1, 3, false, gauges[i]));
        OK(w, qcu_smear_gaussian(w->context, gauges[i], 2, 8, sources[i]));
    }
    AT_MOST(distance(links_of(w, gauges[1]), transformed_links(w, g, gauges[0]),
                     36 * (size_t)w->lattice.volume),
            1e-14);
    AT_MOST(vector_distance(w, values_of(w, sources[1]), transformed_vector(w, g, sources[0])),
            1e-14);
}
