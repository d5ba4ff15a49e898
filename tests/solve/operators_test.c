/* What a caller's operator can ask for: any shape, batches, 16 bits, even-odd preconditioning, and
 * calls without all-reduces. */
#include "setting.h"

#ifdef QCU_MPI
#include <mpi.h>

static int64_t all_reduces;

int MPI_Allreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm communicator) {
    ++all_reduces;
    return PMPI_Allreduce(from, to, count, type, op, communicator);
}
#else
static const int64_t all_reduces = 0;
#endif

/* ---- Any shape: at each site, a ring of all its numbers ---- */

typedef struct ring {
    const world *w;
    int numbers;
    number forward, backward;
    number *in, *out;
    int most_columns;
    qcu_storage lowest;
} ring;

static void multiply_ring(const ring *r) {
    const int n = r->numbers;
    for (int site = 0; site < r->w->local.volume; ++site)
        for (int k = 0; k < n; ++k) {
            const number *x = r->in + (ptrdiff_t)site * n;
            r->out[site * n + k] = (1.2 + 0.1 * ((r->w->global_site[site] + 3 * k) % 7)) * x[k] +
                                   r->forward * x[(k + 1) % n] + r->backward * x[(k + n - 1) % n];
        }
}

static qcu_status apply_ring(qcu_context *context, void *user, qcu_field *out,
                             const qcu_field *in) {
    ring *r = user;
    const qcu_field_params given = qcu_field_describe(in);
    r->most_columns = given.columns > r->most_columns ? given.columns : r->most_columns;
    r->lowest = given.storage > r->lowest ? given.storage : r->lowest;
    for (int i = 0; i < given.columns; ++i) {
        OK(r->w, qcu_field_export(context, qcu_field_column((qcu_field *)in, i), r->in, NULL));
        multiply_ring(r);
        OK(r->w, qcu_field_import(context, qcu_field_column(out, i), r->out, NULL));
    }
    return QCU_OK;
}

/* |b - A x| on the site where it is largest. The entries of b have modulus 1. */
static double ring_residual(const ring *r, const qcu_field *x, const qcu_field *b) {
    double worst = 0;
    OK(r->w, qcu_field_export(r->w->context, x, r->in, NULL));
    multiply_ring(r);
    OK(r->w, qcu_field_export(r->w->context, b, r->in, NULL));
    for (int i = 0; i < r->w->local.volume * r->numbers; ++i) {
        const double miss = cabs(r->in[i] - r->out[i]);
        worst = miss <= worst ? worst : miss;
    }
    return worst;
}

/* Column 1 of the three has a zero source, and so never starts. */
static qcu_status solve_ring(world *w, qcu_site_shape shape, qcu_solve_params params) {
    const bool hermitian = params.method == QCU_CG;
    const size_t bytes =
        sizeof(number) * (size_t)(w->local.volume * shape.copies * shape.reals / 2);
    ring r = {.w = w,
              .numbers = shape.copies * shape.reals / 2,
              .forward = 0.2 + 0.1 * I,
              .backward = hermitian ? 0.2 - 0.1 * I : -0.1,
              .in = malloc(bytes),
              .out = malloc(bytes)};
    const qcu_operator op = {.apply = apply_ring,
                             .user = &r,
                             .hermitian = hermitian,
                             .takes_f32 = true,
                             .takes_i16 = true,
                             .takes_batches = true};
    const qcu_field_params fields = {.shape = shape, .columns = 3};
    qcu_field *x = NULL, *b = NULL;
    qcu_solve_result results[3];
    OK(w, qcu_field_create(w->context, &fields, &x));
    OK(w, qcu_field_create(w->context, &fields, &b));
    OK(w, qcu_source_noise(w->context, b, QCU_NOISE_Z2, &w->random));
    OK(w, qcu_zero(w->context, qcu_field_column(b, 1)));
    const qcu_status status = qcu_solve_operator(w->context, &op, x, b, &params, results);
    for (int i = 0; status == QCU_OK && i < 3; ++i) {
        AT_MOST(ring_residual(&r, qcu_field_column(x, i), qcu_field_column(b, i)), 2e-9);
        cr_assert(results[i].precision == params.precision && r.lowest == params.precision);
        AT_MOST(results[i].iterations, i == 1 ? 0 : 30);
    }
    cr_assert(status != QCU_OK || shape.copies > 2 || r.most_columns == 3);
    qcu_field_destroy(x);
    qcu_field_destroy(b);
    free(r.in);
    free(r.out);
    return status;
}

CASE(operators, every_method_and_precision_takes_batches_of_any_shape) {
    world *w = open_world(2, 2, 2, 4);
    for (qcu_method method = QCU_CG; method <= QCU_GCR; ++method) {
        for (qcu_storage storage = QCU_F64; storage <= QCU_I16; ++storage)
            OK(w, solve_ring(w, (qcu_site_shape){6, 1},
                             (qcu_solve_params){.method = method, .precision = storage}));
        const qcu_solve_params single = {.method = method, .precision = QCU_F32};
        OK(w, solve_ring(w, (qcu_site_shape){54, 2}, single));
        OK(w, solve_ring(w, (qcu_site_shape){24, 14}, single));
    }
    OK(w, solve_ring(w, (qcu_site_shape){10, 2},
                     (qcu_solve_params){.precision = QCU_F32, .slice_tolerance = 2e-11}));
    cr_assert_eq(solve_ring(w, (qcu_site_shape){54, 1}, (qcu_solve_params){.precision = QCU_I16}),
                 QCU_ERROR_UNSUPPORTED);
}

/* ---- The library's operator, as a caller would give it ---- */

typedef struct wilson {
    qcu_dirac *dirac;
    double kappa;
    int calls, fails_at;
} wilson;

static qcu_status apply_wilson(qcu_context *context, void *user, qcu_field *out,
                               const qcu_field *in) {
    wilson *m = user;
    const qcu_status status = qcu_dirac_apply(context, m->dirac, QCU_FULL, QCU_PLAIN, out, in);
    return ++m->calls == m->fails_at ? QCU_ERROR_FILE : status;
}

static qcu_status apply_wilson_adjoint(qcu_context *context, void *user, qcu_field *out,
                                       const qcu_field *in) {
    return qcu_dirac_apply(context, ((wilson *)user)->dirac, QCU_FULL, QCU_ADJOINT, out, in);
}

static qcu_status apply_wilson_block(qcu_context *context, void *user, qcu_block block,
                                     qcu_mode mode, qcu_field *out, const qcu_field *in) {
    const wilson *m = user;
    const qcu_form forms[] = {[QCU_DIAGONAL_BLOCK] = QCU_DIAGONAL,
                              [QCU_INVERSE_BLOCK] = QCU_DIAGONAL_INVERSE,
                              [QCU_HOP_BLOCK] = QCU_HOP};
    const qcu_status status = qcu_dirac_apply(context, m->dirac, forms[block], mode, out, in);
    return status == QCU_OK && block == QCU_HOP_BLOCK ? qcu_ax(context, -m->kappa, out) : status;
}

static int iterations_with(const setting *s, const qcu_operator *op, qcu_solve_params params,
                           const qcu_spinor *b) {
    qcu_spinor *x = new_spinor(s->w, QCU_F64, QCU_ALL_SITES);
    qcu_solve_result result;
    OK(s->w, qcu_solve_operator(s->w->context, op, x, b, &params, &result));
    AT_MOST(plain_residual(s, params, x, b), 1e-10);
    return result.iterations;
}

CASE(operators, blocks_give_even_odd_preconditioning) {
    const qcu_dirac_params params = {.kappa = 0.1, .csw = 1, .twist = 0.1};
    const setting s = small_setting(params);
    const qcu_spinor *b = new_noise(s.w, QCU_F64, QCU_ALL_SITES);
    wilson m = {.dirac = s.dirac, .kappa = params.kappa};
    for (qcu_method method = QCU_CG; method <= QCU_GCR; ++method) {
        qcu_operator op = {.apply = apply_wilson,
                           .apply_adjoint = apply_wilson_adjoint,
                           .user = &m,
                           .takes_f32 = true};
        const int whole = iterations_with(&s, &op, (qcu_solve_params){.method = method}, b);
        op.apply_block = apply_wilson_block;
        AT_MOST(iterations_with(&s, &op, (qcu_solve_params){.method = method}, b), 0.7 * whole);
    }
}

/* A = ((1, -K^+), (K, 1)) with K = kappa H_oe, so A^ = 1 + K^+ K, as for staggered quarks. */
static qcu_status apply_skew_block(qcu_context *context, void *user, qcu_block block, qcu_mode mode,
                                   qcu_field *out, const qcu_field *in) {
    const wilson *m = user;
    cr_assert_eq(mode, QCU_PLAIN);
    if (block != QCU_HOP_BLOCK)
        return qcu_copy(context, in, out);
    const bool onto_even = qcu_field_describe(out).sites == QCU_EVEN_SITES;
    const qcu_status status =
        qcu_dirac_apply(context, m->dirac, QCU_HOP, onto_even ? QCU_ADJOINT : QCU_PLAIN, out, in);
    return status == QCU_OK ? qcu_ax(context, onto_even ? -m->kappa : m->kappa, out) : status;
}

static qcu_status apply_skew(qcu_context *context, void *user, qcu_field *out,
                             const qcu_field *in) {
    qcu_status status = QCU_OK;
    for (int odd = 0; status == QCU_OK && odd < 2; ++odd)
        status =
            apply_skew_block(context, user, QCU_HOP_BLOCK, QCU_PLAIN,
                             qcu_field_part(out, odd ? QCU_ODD_SITES : QCU_EVEN_SITES),
                             qcu_field_part((qcu_field *)in, odd ? QCU_EVEN_SITES : QCU_ODD_SITES));
    return status == QCU_OK ? qcu_axpy(context, 1, in, out) : status;
}

CASE(operators, a_hermitian_complement_gets_cg) {
    const setting s = small_setting((qcu_dirac_params){.kappa = 0.1});
    qcu_spinor *x = new_spinor(s.w, QCU_F64, QCU_ALL_SITES),
               *image = new_spinor(s.w, QCU_F64, QCU_ALL_SITES),
               *b = new_noise(s.w, QCU_F64, QCU_ALL_SITES);
    wilson m = {.dirac = s.dirac, .kappa = 0.1};
    qcu_operator op = {
        .apply = apply_skew, .user = &m, .apply_block = apply_skew_block, .hermitian_schur = true};
    qcu_solve_result result;
    OK(s.w, qcu_solve_operator(s.w->context, &op, x, b, NULL, &result));
    OK(s.w, apply_skew(s.w->context, &m, image, x));
    AT_MOST(vector_distance(s.w, values_of(s.w, image), values_of(s.w, b)), 1e-10);
    cr_assert(result.method == QCU_CG && result.iterations < 15, "%d", result.iterations);
    op.apply_block = NULL;
    FAILS(s.w, qcu_solve_operator(s.w->context, &op, x, b, NULL, NULL), QCU_ERROR_ARGUMENT,
          "no apply_block");
}

/* A rough solve with the Schur complement. */
static qcu_status invert_complement(qcu_context *context, void *user, qcu_field *out,
                                    const qcu_field *in) {
    wilson *m = user;
    ++m->calls;
    cr_assert_eq(qcu_field_describe(in).sites, QCU_EVEN_SITES);
    return qcu_solve(context, m->dirac, out, in,
                     &(qcu_solve_params){.tolerance = 0.005, .form = QCU_SCHUR_ASYMMETRIC}, NULL);
}

CASE(operators, a_preconditioner_on_even_sites_keeps_even_odd) {
    const qcu_dirac_params params = {.kappa = 0.1, .csw = 1};
    const setting s = small_setting(params);
    wilson inner = {.dirac = s.dirac}, m = {.dirac = s.dirac, .kappa = params.kappa};
    const qcu_operator rough = {
        .apply = invert_complement, .user = &inner, .takes_f32 = true, .on_even_sites = true};
    qcu_spinor *x = new_spinor(s.w, QCU_F64, QCU_ALL_SITES),
               *b = new_noise(s.w, QCU_F64, QCU_ALL_SITES);
    const qcu_solve_params solve = {.preconditioner = &rough};
    const int iterations = checked_solve(&s, solve, x, b).iterations;
    cr_assert(iterations <= 5 && inner.calls == iterations, "%d", iterations);
    qcu_operator op = {.apply = apply_wilson, .user = &m};
    FAILS(s.w, qcu_solve_operator(s.w->context, &op, x, b, &solve, NULL), QCU_ERROR_ARGUMENT,
          "on_even_sites");
    op.apply_block = apply_wilson_block;
    AT_MOST(iterations_with(&s, &op, solve, b), 5);
}

CASE(operators, one_that_only_enqueues_adds_no_all_reduce_and_still_fails_on_all_ranks) {
    const setting s = small_setting((qcu_dirac_params){.kappa = 0.08});
    qcu_spinor *x = new_spinor(s.w, QCU_F64, QCU_ALL_SITES),
               *b = new_noise(s.w, QCU_F64, QCU_ALL_SITES);
    wilson m = {.dirac = s.dirac};
    const qcu_operator op = {.apply = apply_wilson, .user = &m, .only_enqueues = true};
    int64_t counts[2];
    int calls[2];
    OK(s.w, apply_wilson(s.w->context, &m, x, b));
    for (int i = 0; i < 2; ++i) {
        const qcu_solve_params params = {.tolerance = i ? 1e-9 : 1e-3};
        const int64_t before = all_reduces;
        m.calls = 0;
        OK(s.w, qcu_solve_operator(s.w->context, &op, x, b, &params, NULL));
        counts[i] = all_reduces - before;
        calls[i] = m.calls;
        AT_MOST(plain_residual(&s, params, x, b), params.tolerance);
    }
    /* Each further application has only the one that takes its sums. */
    cr_assert(case_ranks() == 1 ||
              (calls[1] > calls[0] && counts[1] - counts[0] == calls[1] - calls[0]));
    for (qcu_method method = QCU_BICGSTAB; method <= QCU_GCR; ++method) {
        m.calls = 0;
        m.fails_at = case_rank() == case_ranks() - 1 ? 2 : 0;
        FAILS(s.w,
              qcu_solve_operator(s.w->context, &op, x, b, &(qcu_solve_params){.method = method},
                                 NULL),
              QCU_ERROR_FILE, "the caller's operator returned");
        AT_MOST(m.calls, 6);
    }
}
