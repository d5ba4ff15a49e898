/* Exact identities of domain-wall quarks, most through the overlap operator that they stand for. */
#include "plain.h"

typedef struct dense {
    int n;
    number **rows;
} dense;

static dense new_dense(int n, double diagonal) {
    const dense m = {n, (number **)case_memory((size_t)n, sizeof(number *))};
    for (int i = 0; i < n; ++i) {
        m.rows[i] = case_memory((size_t)n, sizeof(number));
        m.rows[i][i] = diagonal;
    }
    return m;
}

/* x a + y b */
static dense dense_sum(double x, dense a, double y, dense b) {
    const dense m = new_dense(a.n, 0);
    for (int k = 0; k < a.n * a.n; ++k)
        m.rows[k / a.n][k % a.n] = x * a.rows[k / a.n][k % a.n] + y * b.rows[k / a.n][k % a.n];
    return m;
}

static dense dense_product(dense a, dense b) {
    const dense m = new_dense(a.n, 0);
    for (int i = 0; i < a.n; ++i)
        for (int k = 0; k < a.n; ++k)
            for (int j = 0; j < a.n; ++j)
                m.rows[i][j] += a.rows[i][k] * b.rows[k][j];
    return m;
}

/* a^-1 b, by elimination with pivots. It overwrites both. */
static dense dense_quotient(dense a, dense b) {
    for (int i = 0; i < a.n; ++i) {
        int pivot = i;
        for (int k = i; k < a.n; ++k)
            pivot = cabs(a.rows[k][i]) > cabs(a.rows[pivot][i]) ? k : pivot;
        number *const rows[2] = {a.rows[pivot], b.rows[pivot]};
        a.rows[pivot] = a.rows[i];
        b.rows[pivot] = b.rows[i];
        a.rows[i] = rows[0];
        b.rows[i] = rows[1];
        for (int k = 0; k < a.n; ++k) {
            const number factor = k == i ? 1 - 1 / rows[0][i] : a.rows[k][i] / rows[0][i];
            for (int j = 0; j < a.n; ++j) {
                a.rows[k][j] -= factor * rows[0][j];
                b.rows[k][j] -= factor * rows[1][j];
            }
        }
    }
    return b;
}

static number *component(site_vector *v, int i) {
    const int colours = case_colours();
    return &v[i / colours / 4].e[i / colours % 4][i % colours];
}

/* Of the plain W if `dirac` is NULL, and otherwise of qcu's M. */
static dense dense_of(const world *w, const plain_walls *plain, qcu_dirac *dirac) {
    const int sites = w->lattice.volume * (dirac ? plain->params.ls : 1);
    const dense m = new_dense(4 * case_colours() * sites, 0);
    for (int j = 0; j < m.n; ++j) {
        const void *mark = case_mark();
        site_vector *unit = case_memory((size_t)sites, sizeof *unit);
        *component(unit, j) = 1;
        site_vector *image =
            dirac ? walls_applied(w, dirac, QCU_FULL, QCU_PLAIN, QCU_F64, QCU_ALL_SITES, unit)
                  : reference_apply(&plain->wilson, QCU_FULL, QCU_PLAIN, QCU_ALL_SITES, unit);
        for (int i = 0; i < m.n; ++i)
            m.rows[i][j] = *component(image, i);
        case_release_to(mark);
    }
    return m;
}

/* g_5 R a, where R reflects `ls` slices. */
static dense with_gamma5(dense a, int ls) {
    const dense m = new_dense(a.n, 0);
    const int size = a.n / ls;
    for (int s = 0; s < ls; ++s)
        for (int i = 0; i < size; ++i)
            for (int k = 0; k < a.n; ++k)
                m.rows[(ls - 1 - s) * size + i][k] =
                    (i / case_colours() % 4 < 2 ? 1 : -1) * a.rows[s * size + i][k];
    return m;
}

static dense overlap_operator(const world *w, const plain_walls *plain) {
    const qcu_domain_wall_params *p = &plain->params;
    const dense wilson = dense_of(w, plain, NULL), one = new_dense(wilson.n, 1),
                h = with_gamma5(dense_quotient(dense_sum(2, one, p->b - p->c, wilson),
                                               dense_sum(0, one, p->b + p->c, wilson)),
                                1);
    dense powers[2] = {dense_sum(1, one, 1, h), dense_sum(1, one, -1, h)};
    for (int done = 1; done < p->ls; done *= 2)
        for (int i = 0; i < 2; ++i)
            powers[i] = dense_product(powers[i], powers[i]);
    const dense sign = dense_quotient(dense_sum(1, powers[0], 1, powers[1]),
                                      dense_sum(1, powers[0], -1, powers[1]));
    return dense_sum((1 + p->mass) / 2, one, (1 - p->mass) / 2, with_gamma5(sign, 1));
}

/* M_ov ((1 - m) q + f) = f */
CASE(wall_identities, the_propagator_is_the_overlap_operators) {
    world *w = open_world(2, 2, 2, 2);
    qcu_gauge *gauge = new_gauge(w, 0.6);
    const qcu_domain_wall_params params = {.mass = 0.2, .m5 = 1.4, .ls = 4, .b = 1.6, .c = 0.4};
    const plain_walls plain = plain_walls_of(w, links_of(w, gauge), params);
    site_vector *f = random_vector(w, 1),
                *image = case_memory((size_t)w->lattice.volume, sizeof *image);
    qcu_spinor *q = new_spinor(w, QCU_F64, QCU_ALL_SITES);
    OK(w, qcu_solve(w->context, new_domain_wall(w, gauge, params), q,
                    spinor_from(w, QCU_F64, QCU_ALL_SITES, f),
                    &(qcu_solve_params){.tolerance = 1e-13}, NULL));
    site_vector *x =
        combination(&w->lattice, QCU_ALL_SITES, 1 - params.mass, values_of(w, q), 1, f);
    const dense overlap = overlap_operator(w, &plain);
    for (int k = 0; k < overlap.n * overlap.n; ++k)
        *component(image, k / overlap.n) +=
            overlap.rows[k / overlap.n][k % overlap.n] * *component(x, k % overlap.n);
    AT_MOST(vector_distance(w, image, f), 1e-11);
}

static double log_det_of(dense m) { return log_det_of_rows(m.rows, m.n); }

CASE(wall_identities, the_weight_is_the_overlap_determinant_and_pseudofermions_estimate_it) {
    world *w = open_world(2, 2, 2, 2);
    qcu_gauge *gauge = new_gauge(w, 0.6);
    qcu_domain_wall_params params[3];
    qcu_dirac *operators[3];
    double log_dets[3];
    for (int i = 2; i >= 0; --i) {
        params[i] = (qcu_domain_wall_params){
            .mass = i == 2 ? 1 : 0.3 + 0.02 * i, .m5 = 1.2, .ls = 2, .b = 1.5, .c = 0.5};
        const plain_walls plain = plain_walls_of(w, links_of(w, gauge), params[i]);
        operators[i] = new_domain_wall(w, gauge, params[i]);
        log_dets[i] = log_det_of(dense_of(w, &plain, operators[i]));
        if (i == 0)
            AT_MOST(fabs(log_dets[0] - log_dets[2] - log_det_of(overlap_operator(w, &plain))),
                    1e-9);
    }
    qcu_term *pairs[2], *singles[2];
    for (int i = 0; i < 2; ++i) {
        pairs[i] =
            new_quark_term(w, (qcu_quark_term_params){operators[i], .energy_tolerance = 1e-5});
        singles[i] = new_rational_term(
            w, (qcu_rational_term_params){operators[i], .error = 1e-5, .energy_tolerance = 1e-5});
    }
    /* The terms leave out the diagonal block on one parity, which does not depend on the links. It
     * is own + next T, with the determinant own^2 + mass next^2 for each of 8 x 12 components. */
    const double own = 2.8 * 1.5 + 1, next = 2.8 * 0.5 - 1;
    for (int i = 0; i < 2; ++i)
        log_dets[i] -= 96 * log(own * own + params[i].mass * next * next);
    check_weight_ratio(w, pairs, 2 * (log_dets[1] - log_dets[0]));
    check_weight_ratio(w, singles, log_dets[1] - log_dets[0]);
}

CASE(wall_identities, the_reflected_operator_is_hermitian_without_its_moebius_factor) {
    world *w = open_world(2, 2, 2, 2);
    qcu_gauge *gauge = new_gauge(w, 0.6);
    const qcu_domain_wall_params params = {.mass = 0.2, .m5 = 1.4, .ls = 2, .b = 1.3, .c = 0.3};
    const plain_walls plain = plain_walls_of(w, links_of(w, gauge), params);
    const dense wilson = dense_of(w, &plain, NULL), factor = new_dense(2 * wilson.n, 1);
    for (int k = 0; k < factor.n * wilson.n; ++k) {
        const int i = k / wilson.n;
        factor.rows[i][i / wilson.n * wilson.n + k % wilson.n] -=
            params.c * wilson.rows[i % wilson.n][k % wilson.n];
    }
    const dense m = with_gamma5(
        dense_quotient(factor, dense_of(w, &plain, new_domain_wall(w, gauge, params))), 2);
    double worst = 0;
    for (int k = 0; k < m.n * m.n; ++k)
        worst = fmax(worst, cabs(m.rows[k / m.n][k % m.n] - conj(m.rows[k % m.n][k / m.n])));
    AT_MOST(worst, 1e-10);
}

CASE(wall_solves, the_ward_identity_holds_and_gives_the_residual_mass) {
    world *w = open_world(4, 2, 2, 6);
    const int slices = w->lattice.extent[3];
    qcu_gauge *gauge = new_gauge(w, 0.4);
    qcu_dirac *dirac = new_domain_wall(
        w, gauge, (qcu_domain_wall_params){.mass = 0.05, .ls = 6, .b = 1.5, .c = 0.5});
    qcu_spinor *f = new_batch(w, QCU_F32, QCU_ALL_SITES, 2),
               *q = new_batch(w, QCU_F64, QCU_ALL_SITES, 2);
    double *midpoint = case_memory(3 * (size_t)slices, sizeof *midpoint), *pion = midpoint + slices,
           *mass = pion + slices, sum = 0;
    OK(w, qcu_source_noise(w->context, f, QCU_NOISE_Z2, &w->random));
    OK(w, qcu_domain_wall_solve(w->context, dirac, q, f, &(qcu_solve_params){.tolerance = 1e-12},
                                NULL, midpoint));
    OK(w, qcu_spinor_slice_norms(w->context, q, 3, pion));
    OK(w, qcu_residual_mass(w->context, q, midpoint, mass));
    for (int t = 0; t < slices; ++t) {
        sum += 0.05 * pion[t] + midpoint[t];
        AT_MOST(fabs(mass[t] * pion[t] / midpoint[t] - 1), 1e-14);
    }
    number overlap = 0;
    for (int i = 0; i < 2; ++i)
        overlap += inner(&w->lattice, values_of(w, qcu_spinor_column(f, i)),
                         values_of(w, qcu_spinor_column(q, i)));
    AT_MOST(fabs(creal(overlap) / sum - 1), 1e-10);
}

CASE(wall_solves, a_plane_wave_on_unit_links_has_the_free_propagator) {
    world *w = open_world(4, 2, 2, 6);
    const lattice *l = &w->lattice;
    const double m = 0.1, p[4] = {2 * QCU_PI / l->extent[0], 0, 0, QCU_PI / l->extent[3]};
    site_vector *f = case_memory((size_t)l->volume, sizeof *f);
    for (int site = 0; site < l->volume; ++site)
        f[site].e[1][0] = cexp(I * (p[0] * coordinate(l, site, 0) + p[3] * coordinate(l, site, 3)));
    qcu_spinor *q = new_spinor(w, QCU_F64, QCU_ALL_SITES);
    OK(w, qcu_solve(w->context,
                    new_domain_wall(w, new_gauge(w, 0),
                                    (qcu_domain_wall_params){.mass = m, .ls = 6, .b = 2, .c = 1}),
                    q, spinor_from(w, QCU_F64, QCU_ALL_SITES, f),
                    &(qcu_solve_params){.tolerance = 1e-13}, NULL));
    const number wilson = 2 - cos(p[0]) - cos(p[3]) - 1.8 + I * hypot(sin(p[0]), sin(p[3])),
                 y = 3 * wilson / (2 + wilson);
    const double r = pow((1 - cabs(y)) / (1 + cabs(y)), 6);
    const number d = (1 + m) / 2 + (1 - m) / 2 * y / cabs(y) * (1 - r) / (1 + r);
    const site_vector *found = values_of(w, q);
    AT_MOST(fabs(sqrt(creal(inner(l, found, found)) / l->volume) * (1 - m) / cabs(1 / d - 1) - 1),
            1e-11);
}
