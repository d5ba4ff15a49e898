/* Eigenpairs by their true residual and orthogonality, and against spectra that are known. */
#include "fields.h"
#include "support/gorkov.h"

#include <stdlib.h>

static int rising(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Of F^+ F, or for QCU_PLAIN of g_5 M. */
static void check_pairs(const world *w, const reference *r, qcu_form form, qcu_mode mode,
                        qcu_spinor *vectors, const double *values, const double *residuals,
                        double tolerance) {
    const qcu_spinor_params batch = qcu_spinor_describe(vectors);
    const site_vector *v[64];
    for (int i = 0; i < batch.columns; ++i) {
        v[i] = values_of(w, qcu_spinor_column(vectors, i));
        site_vector *image = bounded_apply(w, r, form, mode, batch.sites, v[i]);
        image = vector_sum(w, mode ? image : on_spin(&w->lattice, gamma_matrices[4], image),
                           -values[i], v[i]);
        const double residual = sqrt(creal(inner(&w->lattice, image, image)));
        AT_MOST(residual, tolerance);
        AT_MOST(fabs(residual - residuals[i]), 1e-13);
        for (int j = 0; j <= i; ++j)
            AT_MOST(cabs(inner(&w->lattice, v[j], v[i]) - (i == j)), 1e-13);
    }
}

CASE(eigenpairs, have_their_true_residuals_with_and_without_boundaries) {
    for (int k = 0; k < 3; ++k) {
        use_colours(k == 2 ? 2 : 3);
        world *w =
            open_bounded(generic_boundary(k == 1 ? QCU_TIME_OPEN : QCU_TIME_PERIODIC), 4, 2, 2, 6);
        qcu_gauge *gauge = new_gauge(w, 0.7);
        const qcu_dirac_params params = {.kappa = 0.14, .csw = 1.2};
        qcu_dirac *dirac = new_dirac(w, gauge, params);
        const reference r = bounded_dirac(w, links_of(w, gauge), params);
        qcu_spinor *whole = new_batch(w, QCU_F64, QCU_ALL_SITES, 7),
                   *odd = new_batch(w, QCU_F64, QCU_ODD_SITES, 9);
        double roots[7], values[9], residuals[9];
        qcu_eigen_result result;
        OK(w, qcu_dirac_eigenpairs(w->context, dirac, whole, NULL, roots, residuals, &result));
        check_pairs(w, &r, QCU_FULL, QCU_PLAIN, whole, roots, residuals, 1e-10);
        cr_assert(result.residual <= 1e-10 && result.applications > 100 && result.restarts > 0);
        OK(w,
           qcu_normal_eigenpairs(w->context, dirac, QCU_FULL, whole,
                                 &(qcu_eigen_params){1e-6, .block = 3}, values, residuals, NULL));
        check_pairs(w, &r, QCU_FULL, QCU_NORMAL, whole, values, residuals, 1e-6);
        for (int i = 0; i < 7; ++i)
            AT_MOST(fabs(values[i] - roots[i] * roots[i]), 1e-8);
        OK(w,
           qcu_normal_eigenpairs(w->context, dirac, QCU_SCHUR_SYMMETRIC, odd,
                                 &(qcu_eigen_params){.largest = k == 0}, values, residuals, NULL));
        check_pairs(w, &r, QCU_SCHUR_SYMMETRIC, QCU_NORMAL, odd, values, residuals, 1e-10);
        cr_assert(k == 0 ? values[8] > 1 && values[0] > values[8]
                         : values[0] > 0 && values[0] < values[8]);
    }
}

/* Too few bits cost time, and no accuracy. */
CASE(eigenpairs, a_filter_in_any_precision_gives_the_same) {
    world *w = open_world(4, 4, 4, 4);
    qcu_gauge *gauge = new_gauge(w, 0.4);
    const qcu_dirac_params params = {.kappa = 0.13, .csw = 1.2};
    qcu_dirac *dirac = new_dirac(w, gauge, params);
    const reference r = bounded_dirac(w, links_of(w, gauge), params);
    qcu_spinor *vectors = new_batch(w, QCU_F64, QCU_EVEN_SITES, 6);
    const qcu_eigen_params ways[] = {{1e-9, .precision = QCU_F64},
                                     {1e-6, .precision = QCU_F32},
                                     {1e-4, .precision = QCU_I16},
                                     {1e-9, .precision = QCU_I16}};
    double values[COUNT(ways)][6], residuals[6];
    for (int k = 0; k < COUNT(ways); ++k) {
        OK(w, qcu_normal_eigenpairs(w->context, dirac, QCU_SCHUR_SYMMETRIC, vectors, &ways[k],
                                    values[k], residuals, NULL));
        check_pairs(w, &r, QCU_SCHUR_SYMMETRIC, QCU_NORMAL, vectors, values[k], residuals,
                    ways[k].tolerance);
        for (int i = 0; i < 6; ++i)
            AT_MOST(fabs(values[k][i] - values[0][i]), ways[k].tolerance);
    }
}

/* On unit links M^+ M is (1 - 2 kappa sum cos p)^2 + 4 kappa^2 sum sin^2 p, twelve times over. */
CASE(eigenpairs, none_is_missed_on_unit_links) {
    world *w = open_world(4, 2, 2, 4);
    double *levels = case_memory((size_t)w->lattice.volume, sizeof *levels);
    for (int periodic = 0; periodic < 2; ++periodic) {
        const qcu_dirac_params params = {.kappa = 0.125,
                                         .boundary[3].kind = periodic ? QCU_BOUNDARY_PERIODIC
                                                                      : QCU_BOUNDARY_DEFAULT};
        qcu_gauge *gauge = transformed_gauge(w, new_gauge(w, 0), new_haar_transformation(w));
        for (int site = 0; site < w->lattice.volume; ++site) {
            double mass = 1, kinetic = 0;
            for (int mu = 0; mu < 4; ++mu) {
                const double p = (2 * coordinate(&w->lattice, site, mu) + (mu == 3 && !periodic)) *
                                 QCU_PI / w->lattice.extent[mu];
                mass -= 0.25 * cos(p);
                kinetic += pow(0.25 * sin(p), 2);
            }
            levels[site] = sqrt(mass * mass + kinetic);
        }
        qsort(levels, (size_t)w->lattice.volume, sizeof *levels, rising);
        const int count = periodic ? 15 : 29;
        qcu_spinor *vectors = new_batch(w, QCU_F64, QCU_ALL_SITES, count);
        double values[29], residuals[29];
        const reference r = bounded_dirac(w, links_of(w, gauge), params);
        OK(w, qcu_dirac_eigenpairs(w->context, new_dirac(w, gauge, params), vectors, NULL, values,
                                   residuals, NULL));
        check_pairs(w, &r, QCU_FULL, QCU_PLAIN, vectors, values, residuals, 1e-10);
        for (int i = 0; i < count; ++i)
            AT_MOST(fabs(fabs(values[i]) - levels[i / 12]), 1e-12);
    }
}

static number *colour_vectors_of(const world *w, const qcu_field *field) {
    number *v = case_memory(3 * (size_t)w->lattice.volume, sizeof *v);
    OK(w,
       qcu_field_export(w->context, field, v,
                        &(qcu_layout){.site_table = w->global_site, .site_stride = 3 * sizeof *v}));
    merge_over_ranks(v, 3 * sizeof *v * (size_t)w->lattice.volume);
    return v;
}

/* The smallest slices are diagonalised whole. */
CASE(eigenpairs, the_laplacian_has_them_on_every_slice) {
    enum { PAIRS = 10 };
    for (int k = 0; k < 3; ++k) {
        world *w = k == 2 ? open_world(2, 2, 2, 4) : open_world(4, 4, 6, 4);
        const qcu_gauge *gauge = new_gauge(w, k == 1 ? 0 : 0.6);
        const matrix *links = links_of(w, gauge);
        const int slices = w->lattice.extent[3], slice = w->lattice.volume / slices;
        qcu_field *vectors = new_shaped_field(w, 6, 1, PAIRS);
        double values[16 * PAIRS];
        const number *v[PAIRS];
        OK(w, qcu_laplacian_eigenpairs(w->context, gauge, vectors, NULL, values, NULL, NULL));
        for (int i = 0; i < PAIRS; ++i) {
            v[i] = colour_vectors_of(w, qcu_field_column(vectors, i));
            for (int t = 0; t < slices; ++t) {
                number overlaps[PAIRS] = {0};
                double residual = 0;
                for (int n = 3 * slice * t; n < 3 * slice * (t + 1); ++n) {
                    number r = (6 - values[t * PAIRS + i]) * v[i][n];
                    for (int m = 0; m < 18; ++m) {
                        const int mu = m / 6, step = m / 3 % 2 ? -1 : 1;
                        r -= path_product(&w->lattice, links, n / 3, (int[]){step * (mu + 1)}, 1)
                                 .e[n % 3][m % 3] *
                             v[i][3 * neighbour(&w->lattice, n / 3, mu, step) + m % 3];
                    }
                    residual = hypot(residual, cabs(r));
                    for (int j = 0; j <= i; ++j)
                        overlaps[j] += conj(v[j][n]) * v[i][n];
                }
                AT_MOST(residual, 1e-10);
                for (int j = 0; j <= i; ++j)
                    AT_MOST(cabs(overlaps[j] - (i == j)), 1e-13);
                if (k == 1)
                    AT_MOST(fabs(values[t * PAIRS + i] - (i < 3 ? 0 : i < 9 ? 1 : 2)), 1e-12);
            }
        }
    }
}

/* Diagonal in the global numbering: its entries are its eigenvalues. */
typedef struct diagonal {
    const world *w;
    double (*entry)(int n);
    number skew;
} diagonal;

static qcu_status apply_diagonal(qcu_context *context, void *user, qcu_field *out,
                                 const qcu_field *in) {
    const diagonal *d = user;
    const void *mark = case_mark();
    number *v = case_memory(2 * (size_t)d->w->local.volume, sizeof *v);
    OK(d->w, qcu_field_export(context, in, v, NULL));
    for (int n = 0; n < 2 * d->w->local.volume; ++n)
        v[n] *= d->entry(2 * d->w->global_site[n / 2] + n % 2) + d->skew;
    OK(d->w, qcu_field_import(context, out, v, NULL));
    case_release_to(mark);
    return QCU_OK;
}

static double indefinite(int n) { return n * 0.01 - 3; }
static double constant(int n) { return 0 * n + 2; }
static double clustered(int n) { return n < 7 ? 1e-8 * n : 1 + 0.001 * n; }
static double threefold(int n) { return floor(n / 3.0); }
static double sixfold(int n) { return 1e-3 * pow(floor(n / 6.0), 2); }
static double outlying(int n) { return n == 0 ? -100 : n == 300 ? 200 : n * 0.01; }

CASE(eigenpairs, a_callers_operator_with_an_awkward_spectrum) {
    double (*const spectra[])(int) = {indefinite, constant, clustered,
                                      threefold,  sixfold,  outlying};
    world *w = open_world(4, 4, 4, 4);
    qcu_field *vectors = new_shaped_field(w, 4, 1, 14);
    double values[14];
    for (int k = 0; k < 2 * COUNT(spectra); ++k) {
        diagonal d = {w, spectra[k / 2], 0};
        const double tolerance = k % 2 ? 1e-5 : 1e-10;
        OK(w,
           qcu_operator_eigenpairs(
               w->context, &(qcu_operator){.apply = apply_diagonal, .user = &d, .takes_f32 = true},
               vectors, &(qcu_eigen_params){.tolerance = tolerance}, values, NULL, NULL));
        for (int i = 0; i < 14; ++i)
            cr_assert(fabs(values[i] - d.entry(i)) <= tolerance, "spectrum %d: value %d is %.12g",
                      k, i, values[i]);
    }
    diagonal d = {w, indefinite, 0};
    const qcu_operator op = {.apply = apply_diagonal, .user = &d};
    FAILS(w,
          qcu_operator_eigenpairs(w->context, &op, vectors, &(qcu_eigen_params){.max_restarts = 1},
                                  values, NULL, NULL),
          QCU_ERROR_MAX_ITERATIONS, "not converged");
    FAILS(w,
          qcu_operator_eigenpairs(w->context, &op, vectors, &(qcu_eigen_params){.tolerance = 1e-20},
                                  values, NULL, NULL),
          QCU_ERROR_STAGNATED, "rounding");
    d.skew = 1e-3 * I;
    FAILS(w, qcu_operator_eigenpairs(w->context, &op, vectors, NULL, values, NULL, NULL),
          QCU_ERROR_ARGUMENT, "not Hermitian");
    FAILS(w,
          qcu_dirac_eigenpairs(w->context, new_dirac(w, new_gauge(w, 0), generic_params()),
                               new_spinor(w, QCU_F64, QCU_ALL_SITES), NULL, values, NULL, NULL),
          QCU_ERROR_MISMATCH, "not Hermitian");
    FAILS(w,
          qcu_laplacian_eigenpairs(w->context, new_gauge(w, 0), new_shaped_field(w, 6, 1, 1000),
                                   NULL, values, NULL, NULL),
          QCU_ERROR_MISMATCH, "has only");
}

static int64_t applications;

static qcu_status apply_normal(qcu_context *context, void *dirac, qcu_field *out,
                               const qcu_field *in) {
    ++applications;
    return qcu_dirac_apply(context, dirac, QCU_SCHUR_SYMMETRIC, QCU_NORMAL, out, in);
}

CASE(eigenpairs, deflation_saves_iterations) {
    world *w = open_world(4, 4, 4, 4);
    qcu_dirac *dirac =
        new_dirac(w, new_gauge(w, 0.25),
                  (qcu_dirac_params){.kappa = 0.128, .boundary[3].kind = QCU_BOUNDARY_PERIODIC});
    qcu_spinor *vectors = new_batch(w, QCU_F64, QCU_EVEN_SITES, 12),
               *b = new_noise(w, QCU_F64, QCU_EVEN_SITES),
               *x = new_spinor(w, QCU_F64, QCU_EVEN_SITES);
    double values[12];
    OK(w, qcu_normal_eigenpairs(w->context, dirac, QCU_SCHUR_SYMMETRIC, vectors,
                                &(qcu_eigen_params){.tolerance = 1e-6}, values, NULL, NULL));
    const qcu_operator op = {.apply = apply_normal, .user = dirac, .hermitian = true};
    const qcu_deflation own = {vectors, values, .op = &op},
                        built_in = {vectors, values, dirac, QCU_SCHUR_SYMMETRIC, NULL};
    OK(w, qcu_solve_operator(w->context, &op, x, b, NULL, NULL));
    const site_vector *expected = values_of(w, x);
    const int64_t plain = applications;
    qcu_operator preconditioner = qcu_deflation_preconditioner(&own);
    OK(w, qcu_solve_operator(w->context, &op, x, b,
                             &(qcu_solve_params){.preconditioner = &preconditioner}, NULL));
    cr_assert(applications - plain < plain * 2 / 3, "%d, then %d", (int)plain,
              (int)(applications - plain));
    preconditioner = qcu_deflation_preconditioner(&built_in);
    qcu_solve_result result;
    OK(w, qcu_solve(w->context, dirac, x, b,
                    &(qcu_solve_params){.form = QCU_SCHUR_SYMMETRIC,
                                        .mode = QCU_NORMAL,
                                        .preconditioner = &preconditioner},
                    &result));
    cr_assert(result.iterations <= 5);
    AT_MOST(vector_distance(w, values_of(w, x), expected), 1e-8);
    OK(w, qcu_deflate(w->context, &own, x, b));
    AT_MOST(vector_distance(w, values_of(w, x), expected), 0.2);
    FAILS(w, qcu_deflate(w->context, &own, x, new_noise(w, QCU_F64, QCU_ODD_SITES)),
          QCU_ERROR_MISMATCH, "sites");
}
