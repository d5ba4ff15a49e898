/* The set-up, which finds the null vectors. Noise is smoothed with a zero source, which leaves the
 * low modes. In each further round the coarse levels that they give take them nearer to the lowest,
 * by inverse iteration, and they are smoothed again. A coarser level takes the same vectors,
 * restricted and smoothed there.
 *
 * All ranks call these functions together, and those that return false do so on all. */
#ifndef QCU_MULTIGRID_SETUP_H
#define QCU_MULTIGRID_SETUP_H

#include "../field/sources.h"
#include "../solve/vector_algebra.h"
#include "cycle.h"
#include "galerkin.h"

/* The solves on level 1 in a round, and the batch below which little more memory is saved. */
enum { QCU_INVERSE_STEPS = 3, QCU_FEWEST_SETUP_COLUMNS = 3 };

/* The work space. */
typedef struct qcu_setup {
    qcu_galerkin galerkin; /* whose fields are free between its products */
    qcu_cycle cycle;
    qcu_prepared_form schur;
    qcu_panel grams[QCU_MAX_COARSE_LEVELS];
    qcu_field restricted; /* all null vectors on level 1 */
} qcu_setup;

QCU_PRIVATE bool qcu_prepare_setup(qcu_setup *s, qcu_scope *scope, qcu_dirac *dirac,
                                   qcu_multigrid *mg, int columns) {
    const qcu_field one = qcu_column_view(&mg->null_vectors, 0, 1),
                    batch = qcu_column_view(&mg->null_vectors, 0, columns);
    for (int l = 0; l + 1 < mg->info.params.levels; ++l) {
        const qcu_transfer *t = &mg->transfers[l];
        s->grams[l] = qcu_take_panel(scope, 2 * t->items, t->vectors, t->vectors, QCU_EXACT);
    }
    s->restricted = qcu_take_coarse_field(scope, mg->transfers, mg->null_vectors.columns);
    return qcu_prepare_galerkin(&s->galerkin, scope, dirac, mg, columns) &&
           qcu_prepare_wilson(&s->schur, scope, dirac, QCU_SCHUR_ASYMMETRIC, QCU_PLAIN, &one,
                              QCU_FAST_LINKS) &&
           qcu_prepare_cycle(&s->cycle, scope, dirac, mg, QCU_PLAIN,
                             qcu_fastest_storage(scope->context), &batch);
}

/* Whether to take the work space again with half the columns, since it found no memory. */
QCU_PRIVATE bool qcu_narrow_setup(qcu_scope *scope, int *columns) {
    if (*columns <= QCU_FEWEST_SETUP_COLUMNS ||
        !qcu_withdraw(&scope->context->comm.error, QCU_ERROR_MEMORY))
        return false;
    qcu_scope_close(scope);
    *columns /= 2;
    return true;
}

/* Brings each column to length 1. Returns by how many digits the furthest was off. */
QCU_PRIVATE double qcu_normalise_null_vectors(const qcu_field *vectors) {
    double norms[QCU_MAX_BATCH], digits = 0;
    QCU_BLAS(norm2, QCU_NO_COEFFICIENTS, vectors);
    qcu_allow_interruption(vectors->context);
    qcu_collect_sums(vectors->context, norms, vectors->columns);
    for (int i = 0; i < vectors->columns; ++i) {
        const qcu_field one = qcu_column_view(vectors, i, 1);
        if ((!isnan(norms[i]) || qcu_all_ok(one.context, true)) &&
            QCU_CHECK(
                one.context, norms[i] > 0 && isfinite(norms[i]), QCU_ERROR_STAGNATED,
                "multigrid finds no null vectors; kappa may be far beyond its critical value"))
            QCU_BLAS(ax, qcu_reals(1 / sqrt(norms[i]), 0, 0), &one);
        digits = fmax(digits, fabs(log10(norms[i])) / 2);
    }
    return digits;
}

/* Smooths the even sites of a batch on level l. Heavy quarks' vectors would soon underflow, so each
 * stretch of sweeps is as long as the one before shows to be safe. */
QCU_PRIVATE void qcu_smooth_null_vectors(const qcu_setup *s, int l, const qcu_field *vectors,
                                         int sweeps) {
    const qcu_field even = qcu_parity_view(vectors, 0);
    for (int stretch = 1; sweeps > 0;) {
        stretch = stretch < sweeps ? stretch : sweeps;
        sweeps -= stretch;
        if (l == 0)
            qcu_smooth(&s->cycle.smoother, QCU_PLAIN, stretch, vectors, NULL, qcu_all_columns());
        else
            qcu_smooth_coarse(s->cycle.coarse[l - 1].op, stretch, vectors, vectors, NULL, NULL);
        stretch = 1 + (int)(stretch * 10 / (0.5 + fmin(qcu_normalise_null_vectors(&even), 99)));
    }
}

/* Gram-Schmidt over the whole lattice, so that they do not all turn to the lowest mode. */
QCU_PRIVATE void qcu_separate_null_vectors(const qcu_field *vectors) {
    qcu_field views[QCU_MAX_VECTORS];
    double sums[2 * QCU_MAX_VECTORS];
    qcu_complex_f64 removed[QCU_MAX_VECTORS];
    for (int j = 0; j < vectors->columns; ++j) {
        views[j] = qcu_column_view(vectors, j, 1);
        for (int i = 0; i < j; ++i)
            QCU_BLAS(dot, QCU_NO_COEFFICIENTS, &views[i], &views[j]);
        qcu_collect_sums(vectors->context, sums, 2 * j);
        for (int i = 0; i < j; ++i)
            removed[i] = qcu_cneg_f64(qcu_complex_sum(sums, 2 * i));
        qcu_add_combination(removed, views, j, &views[j]);
        qcu_normalise_null_vectors(&views[j]);
    }
}

/* Fills in the odd sites of a batch on a coarse level. */
QCU_PRIVATE void qcu_complete_null_vectors(const qcu_coarse_solve *level,
                                           const qcu_field *vectors) {
    const qcu_field odd = qcu_parity_view(vectors, 1);
    if (level->op->lattice.checkered)
        qcu_reconstruct(&level->schur, QCU_PLAIN, vectors, &odd, NULL);
}

/* v <- P D^-n P^+ v, by subspace iteration on the even sites of level 1. Its GCR takes whole
 * batches; the columns that it has no vector for keep the last ones. */
QCU_PRIVATE void qcu_invert_null_vectors(qcu_setup *s, const qcu_field *vectors) {
    qcu_coarse_solve *solve = s->cycle.coarse;
    qcu_context *context = vectors->context;
    const qcu_field even = qcu_parity_view(&s->restricted, 0),
                    r = qcu_parity_view(&solve->gcr.r, 0), x = qcu_parity_view(&solve->gcr.x, 0);
    const qcu_product down = qcu_restriction(solve->transfer, QCU_ROUGH, &s->restricted, vectors),
                      up = qcu_adjoint_product(&down);
    qcu_multiply(context, &down);
    for (int step = 0; step < QCU_INVERSE_STEPS; ++step) {
        qcu_separate_null_vectors(&even);
        for (int first = 0; first < even.columns; first += r.columns) {
            const qcu_field part = qcu_column_view(&even, first, r.columns),
                            solutions = qcu_column_view(&x, 0, part.columns);
            qcu_convert(&part, &r);
            qcu_enqueue_gcr(&solve->gcr, qcu_all_columns());
            qcu_convert(&solutions, &part);
        }
    }
    qcu_separate_null_vectors(&even);
    for (int first = 0; first < even.columns; first += r.columns) {
        const qcu_field part = qcu_column_view(&s->restricted, first, r.columns);
        qcu_complete_null_vectors(solve, &part);
    }
    qcu_multiply(context, &up);
}

/* Columns of P from level l: the null vectors from `first` on, with their odd sites filled in. */
QCU_PRIVATE void qcu_fill_transfer(const qcu_setup *s, int l, int first) {
    const qcu_multigrid *mg = s->galerkin.mg;
    const qcu_transfer *t = &mg->transfers[l];
    qcu_field v = qcu_column_view(&s->galerkin.in[0], 0, t->vectors - first);
    const qcu_field part = qcu_column_view(&mg->null_vectors, first, v.columns),
                    even = qcu_parity_view(&v, 0), odd = qcu_parity_view(&v, 1);
    qcu_convert(&part, &even);
    qcu_reconstruct(&s->schur.op, QCU_PLAIN, &even, &odd, NULL);
    for (int k = 1; k <= l; ++k) {
        const qcu_field coarser = qcu_column_view(&s->galerkin.in[k], 0, v.columns);
        const qcu_product p = qcu_restriction(&mg->transfers[k - 1], QCU_EXACT, &coarser, &v);
        qcu_multiply(v.context, &p);
        v = coarser;
    }
    if (l > 0 && t->fine.checkered) {
        qcu_smooth_null_vectors(s, l, &v, mg->info.params.setup_smoothing / 2);
        qcu_complete_null_vectors(&s->cycle.coarse[l - 1], &v);
    }
    const qcu_panel_copy copy = {qcu_panel_from(t->p[QCU_EXACT], 0, 0, first),
                                 qcu_fine_panel(t, &v),
                                 t->items,
                                 2 * t->half,
                                 v.columns,
                                 {1, 1}};
    qcu_copy_panel(v.context, &copy);
}

/* All transfers and the coarse operators of M, from the null vectors. Levels that only serve
 * the set-up may be roughly orthonormal. */
QCU_PRIVATE void qcu_build_levels(qcu_setup *s, qcu_accuracy accuracy) {
    const qcu_multigrid *mg = s->galerkin.mg;
    qcu_context *context = mg->null_vectors.context;
    for (int l = 0; l + 1 < mg->info.params.levels; ++l) {
        const qcu_transfer *t = &mg->transfers[l];
        const qcu_panel_copy rounding = {t->p[QCU_ROUGH], t->p[QCU_EXACT], t->items,
                                         2 * t->half,     t->vectors,      {1, 1}};
        for (int first = 0; first < t->vectors; first += s->galerkin.in[0].columns)
            qcu_fill_transfer(s, l, first);
        qcu_orthonormalise(context, t->p[QCU_EXACT], s->grams[l], t->items, t->vectors, 2 * t->half,
                           accuracy);
        if (rounding.to.fp8)
            qcu_copy_panel(context, &rounding);
        qcu_coarsen(&s->galerkin, l, 0);
    }
}

QCU_PRIVATE void qcu_mark_current(qcu_coarse_operators *coarse, const qcu_dirac *dirac) {
    coarse->links = qcu_gauge_version(dirac->gauge);
    coarse->term = dirac->term_epoch;
    coarse->params = dirac->params_epoch;
}

/* Starts from noise, or gives the vectors that there are one more round. A failure leaves none. */
QCU_PRIVATE bool qcu_find_vectors(qcu_dirac *dirac, qcu_multigrid *mg) {
    const qcu_multigrid_params *p = &mg->info.params;
    const qcu_field *vectors = &mg->null_vectors;
    const bool anew = !mg->vectors_version;
    const int rounds = anew ? p->setup_rounds : 1;
    qcu_random random = {p->seed ^ 0x6D756C7469677269U, 0};
    qcu_scope scope = qcu_scope_open(dirac->context);
    qcu_setup s;
    mg->rescues = mg->vectors_version == qcu_gauge_version(dirac->gauge) ? mg->rescues : 0;
    mg->fresh_pace = anew ? 0 : mg->fresh_pace;
    qcu_forget_vectors(mg);
    bool ok = qcu_provide_levels(dirac->context, mg, 0);
    for (int columns = QCU_MAX_BATCH; ok && !qcu_prepare_setup(&s, &scope, dirac, mg, columns);)
        ok = qcu_narrow_setup(&scope, &columns);
    if (ok && anew)
        qcu_fill_noise(vectors, QCU_NOISE_COMPLEX_Z2, &random);
    for (int round = 0; ok && round <= rounds; ++round) {
        if (round > 0)
            qcu_invert_null_vectors(&s, vectors);
        for (int first = 0; first < vectors->columns; first += s.cycle.op.like.columns) {
            const qcu_field part = qcu_column_view(vectors, first, s.cycle.op.like.columns);
            qcu_smooth_null_vectors(&s, 0, &part,
                                    anew && round == 0 ? p->setup_smoothing
                                                       : (p->setup_smoothing + 2) / 3);
        }
        qcu_build_levels(&s, round == rounds ? QCU_EXACT : QCU_ROUGH);
        ok = qcu_all_ok(dirac->context, true);
    }
    qcu_scope_close(&scope);
    if (!ok)
        return false;
    qcu_mark_current(&mg->coarse[0], dirac);
    mg->vectors_version = qcu_gauge_version(dirac->gauge);
    ++*(anew ? &mg->info.setups : &mg->info.refreshes);
    qcu_log(dirac->context, "multigrid: %s vectors for %d levels", anew ? "new" : "refreshed",
            p->levels);
    return true;
}

/* Whether a null vector is hardly smoother on these links than noise, whose image under the
 * symmetric complement is as long as itself or longer. */
QCU_PRIVATE bool qcu_vectors_are_foreign(qcu_dirac *dirac, const qcu_multigrid *mg) {
    const qcu_field first = qcu_column_view(&mg->null_vectors, 0, 1);
    qcu_scope scope = qcu_scope_open(dirac->context);
    const qcu_field image = qcu_take_like(&scope, &first);
    const bool foreign = qcu_all_ok(dirac->context, true) &&
                         qcu_apply_form(dirac, QCU_SCHUR_SYMMETRIC, QCU_PLAIN, &image, &first) &&
                         !(qcu_norm2_of(&image) < 0.5);
    qcu_scope_close(&scope);
    return foreign;
}

/* Brings the hierarchy up to date with the links and parameters, for M or, by qcu_needs_dagger,
 * M^+. Null vectors are kept unless they are worn, or belong to unrelated links. */
QCU_PRIVATE bool qcu_ready_multigrid(qcu_dirac *dirac, qcu_multigrid *mg, int dagger) {
    qcu_context *context = dirac->context;
    qcu_coarse_operators *coarse = &mg->coarse[dagger];
    const uint64_t links = qcu_gauge_version(dirac->gauge);
    if (!qcu_all_ok(context, qcu_follow_gauge(dirac)) ||
        (mg->info.params.levels == 0 && !qcu_plan_multigrid(context, NULL, &mg->info)))
        return false;
    if (mg->vectors_version && mg->vectors_version != links && mg->coarse[0].links != links &&
        mg->coarse[1].links != links && qcu_vectors_are_foreign(dirac, mg))
        qcu_forget_vectors(mg);
    if (!qcu_all_ok(context, true) ||
        ((!mg->vectors_version || mg->worn) && !qcu_find_vectors(dirac, mg)))
        return false;
    if (coarse->links == links && coarse->term == dirac->term_epoch &&
        coarse->params == dirac->params_epoch)
        return true;
    qcu_scope scope = qcu_scope_open(context);
    qcu_galerkin galerkin;
    ++mg->info.updates;
    coarse->links = 0;
    bool ok = qcu_provide_levels(context, mg, dagger);
    for (int columns = QCU_MAX_BATCH;
         ok && !qcu_prepare_galerkin(&galerkin, &scope, dirac, mg, columns);)
        ok = qcu_narrow_setup(&scope, &columns);
    for (int l = 0; ok && l + 1 < mg->info.params.levels; ++l)
        qcu_coarsen(&galerkin, l, dagger);
    qcu_scope_close(&scope);
    if (qcu_all_ok(context, true))
        qcu_mark_current(coarse, dirac);
    return coarse->links == links;
}

#endif
