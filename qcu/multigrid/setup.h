/* The set-up, which finds the null vectors: noise is smoothed with a zero source, which leaves the
 * low modes, and then improved by inverse iteration with the hierarchy that it gives. The coarser
 * levels take the same vectors, restricted.
 *
 * All ranks call these functions together, and those that return false do so on all. */
#ifndef QCU_MULTIGRID_SETUP_H
#define QCU_MULTIGRID_SETUP_H

#include "../field/sources.h"
#include "../solve/vector_algebra.h"
#include "cycle.h"
#include "galerkin.h"
#include "orthonormalise.h"

/* Gram-Schmidt over the whole lattice, so that they do not all turn to the lowest mode. */
QCU_PRIVATE bool qcu_separate_null_vectors(const qcu_field *null_vectors) {
    qcu_context *context = null_vectors->context;
    qcu_field views[QCU_MAX_VECTORS];
    double sums[2 * QCU_MAX_VECTORS];
    qcu_complex_f64 removed[QCU_MAX_VECTORS];
    for (int j = 0; j < null_vectors->columns; ++j) {
        views[j] = qcu_column_view(null_vectors, j, 1);
        for (int i = 0; i < j; ++i)
            QCU_BLAS(dot, QCU_NO_COEFFICIENTS, &views[i], &views[j]);
        qcu_collect_sums(context, sums, 2 * j);
        for (int i = 0; i < j; ++i)
            removed[i] = qcu_cneg_f64(qcu_complex_sum(sums, 2 * i));
        qcu_add_combination(removed, views, j, &views[j]);
        const double norm2 = qcu_norm2_of(&views[j]);
        if (!qcu_all_ok(context, true) ||
            !QCU_CHECK(
                context, norm2 > 0 && isfinite(norm2), QCU_ERROR_STAGNATED,
                "multigrid finds no null vectors; kappa may be far beyond its critical value"))
            return false;
        QCU_BLAS(ax, qcu_reals(1 / sqrt(norm2), 0, 0), &views[j]);
    }
    return true;
}

/* A few sweeps at a time, since heavy quarks' vectors would soon underflow. */
QCU_PRIVATE bool qcu_smooth_null_vectors(qcu_dirac *dirac, int sweeps) {
    const qcu_field *null_vectors = &qcu_multigrid_in(dirac)->null_vectors;
    const double kappa =
        dirac->couplings.hop / hypot(dirac->couplings.mass, dirac->couplings.twist);
    const int batch = qcu_batch_limit(null_vectors), stretch = fabs(kappa) > 0.03 ? 10 : 1;
    bool ok = true;
    for (int first = 0; ok && first < null_vectors->columns; first += batch) {
        const qcu_field part = qcu_column_view(null_vectors, first, batch);
        qcu_scope scope = qcu_scope_open(dirac->context);
        qcu_smoother smoother = QCU_ZEROED;
        ok = qcu_prepare_smoother(&smoother, &scope, dirac, qcu_fastest_storage(dirac->context),
                                  &part);
        for (int left = sweeps; ok && left > 0; left -= stretch) {
            double norms[QCU_MAX_BATCH];
            qcu_smooth(&smoother, QCU_PLAIN, left < stretch ? left : stretch, &part, NULL,
                       qcu_all_columns());
            QCU_BLAS(norm2, QCU_NO_COEFFICIENTS, &part);
            qcu_collect_sums(dirac->context, norms, part.columns);
            for (int i = 0; i < part.columns; ++i) {
                const qcu_field one = qcu_column_view(&part, i, 1);
                QCU_BLAS(ax, qcu_reals(1 / sqrt(norms[i]), 0, 0), &one);
            }
        }
        qcu_scope_close(&scope);
    }
    return ok && qcu_separate_null_vectors(null_vectors);
}

/* The rows of P^+ from level l, out of the null vectors with their odd sites filled in. */
QCU_PRIVATE bool qcu_fill_transfer(qcu_dirac *dirac, int l) {
    const qcu_multigrid *mg = qcu_multigrid_in(dirac);
    const int batch = qcu_batch_limit(&mg->null_vectors), vectors = mg->info.params.vectors[l];
    const qcu_field like = qcu_pattern(dirac->context, QCU_F32, QCU_ALL_SITES, batch, 1),
                    even_like = qcu_column_view(&mg->null_vectors, 0, 1);
    qcu_scope scope = qcu_scope_open(dirac->context);
    qcu_field on_level[QCU_MAX_COARSE_LEVELS] = {qcu_take_like(&scope, &like)};
    for (int k = 1; k <= l; ++k)
        on_level[k] = qcu_take_coarse_field(&scope, &mg->coarse[k - 1], batch);
    qcu_wilson schur;
    const bool ok = qcu_prepare_wilson(&schur, &scope, dirac, QCU_SCHUR_ASYMMETRIC, QCU_PLAIN,
                                       &even_like, QCU_FAST_LINKS);
    for (int first = 0; ok && first < vectors; first += batch) {
        for (int k = 0; k <= l; ++k)
            on_level[k] = qcu_column_view(&on_level[k], 0, vectors - first);
        const qcu_field part = qcu_column_view(&mg->null_vectors, first, on_level[0].columns),
                        even = qcu_parity_view(on_level, 0), odd = qcu_parity_view(on_level, 1);
        qcu_convert(&part, &even);
        qcu_reconstruct(&schur.op, QCU_PLAIN, &even, &odd, NULL);
        for (int k = 0; k < l; ++k)
            qcu_restrict(&mg->transfers[k], QCU_EXACT_TRANSFER, &on_level[k + 1], &on_level[k]);
        qcu_move_vectors(&mg->transfers[l], QCU_SET_NULL_VECTORS, first, &on_level[l]);
    }
    qcu_scope_close(&scope);
    return ok;
}

/* All transfers and coarse operators, from the null vectors. A hierarchy that only serves the
 * set-up need not be orthonormal to the last digit, and takes one turn. */
QCU_PRIVATE bool qcu_build_levels(qcu_dirac *dirac, int turns) {
    qcu_multigrid *mg = qcu_multigrid_in(dirac);
    bool ok = true;
    memset(mg->built, 0, sizeof mg->built);
    for (int l = 0; ok && l + 1 < mg->info.params.levels; ++l)
        ok = qcu_fill_transfer(dirac, l) &&
             qcu_orthonormalise_blocks(dirac->context, &mg->transfers[l], turns);
    return ok && qcu_coarsen_all(dirac, 0);
}

enum { QCU_SETUP_ITERATIONS = 2 };

/* Each null vector becomes a rough solution with itself as the source. */
QCU_PRIVATE bool qcu_invert_null_vectors(qcu_dirac *dirac) {
    qcu_context *context = dirac->context;
    const qcu_field *null_vectors = &qcu_multigrid_in(dirac)->null_vectors;
    const int batch = qcu_batch_limit(null_vectors);
    bool ok = true;
    for (int first = 0; ok && first < null_vectors->columns; first += batch) {
        const qcu_field part = qcu_column_view(null_vectors, first, batch);
        qcu_gcr_order orders[QCU_MAX_BATCH] = QCU_ZEROED;
        for (int i = 0; i < part.columns; ++i)
            orders[i].limit = QCU_SETUP_ITERATIONS;
        qcu_scope scope = qcu_scope_open(context);
        qcu_wilson schur;
        qcu_cycle cycle;
        qcu_gcr gcr = QCU_ZEROED;
        gcr.op = &schur.op;
        gcr.preconditioner = &cycle.op;
        gcr.kept = QCU_SETUP_ITERATIONS;
        if (qcu_prepare_wilson(&schur, &scope, dirac, QCU_SCHUR_ASYMMETRIC, QCU_PLAIN, &part,
                               QCU_FAST_LINKS) &&
            qcu_prepare_cycle(&cycle, &scope, dirac, QCU_PLAIN, qcu_fastest_storage(context),
                              &part))
            qcu_prepare_gcr(&gcr, &scope);
        ok = qcu_all_ok(context, true);
        if (ok) {
            qcu_convert(&part, &gcr.r);
            qcu_run_gcr(&gcr, orders);
            qcu_convert(&gcr.x, &part);
            qcu_release_gcr(&gcr);
        }
        qcu_scope_close(&scope);
    }
    return ok && qcu_separate_null_vectors(null_vectors);
}

/* From noise if `anew`, otherwise by one more round on those that there are. A failure leaves none.
 */
QCU_PRIVATE bool qcu_find_vectors(qcu_dirac *dirac, bool anew) {
    qcu_multigrid *mg = qcu_multigrid_in(dirac);
    const qcu_multigrid_params *p = &mg->info.params;
    const int rounds = anew ? p->setup_rounds : 1;
    const double pace = anew ? 0 : mg->fresh_pace;
    qcu_random random = {p->seed ^ 0x6D756C7469677269U, 0};
    mg->rescues = mg->vectors_version == qcu_gauge_version(dirac->gauge) && !anew ? mg->rescues : 0;
    qcu_forget_vectors(mg);
    bool ok = qcu_provide_levels(dirac->context, mg, 0);
    if (ok && anew)
        qcu_fill_noise(&mg->null_vectors, QCU_NOISE_COMPLEX_Z2, &random);
    ok = ok && qcu_smooth_null_vectors(dirac, anew ? p->setup_smoothing : p->smoothing[0]);
    for (int round = 0; ok && round <= rounds; ++round)
        ok = qcu_build_levels(dirac, round == rounds ? 2 : 1) &&
             (round == rounds || qcu_invert_null_vectors(dirac));
    mg->vectors_version = ok ? qcu_gauge_version(dirac->gauge) : 0;
    mg->fresh_pace = pace;
    *(anew ? &mg->info.setups : &mg->info.refreshes) += ok;
    if (ok)
        qcu_log(dirac->context, "multigrid: %s vectors for %d levels", anew ? "new" : "refreshed",
                p->levels);
    return ok;
}

/* Whether a null vector is hardly smoother on these links than noise, whose image under the
 * symmetric complement is as long as itself or longer. */
QCU_PRIVATE bool qcu_vectors_are_foreign(qcu_dirac *dirac) {
    const qcu_field first = qcu_column_view(&qcu_multigrid_in(dirac)->null_vectors, 0, 1);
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
QCU_PRIVATE bool qcu_ready_multigrid(qcu_dirac *dirac, int dagger) {
    qcu_context *context = dirac->context;
    qcu_multigrid *mg = qcu_multigrid_of(dirac);
    if (!mg || !qcu_all_ok(context, qcu_follow_gauge(dirac)))
        return false;
    if (mg->info.params.levels == 0) {
        qcu_multigrid_info planned = mg->info;
        if (!qcu_plan_multigrid(context, &planned))
            return false;
        mg->info = planned;
    }
    const bool moved = mg->vectors_version != qcu_gauge_version(dirac->gauge);
    const bool anew =
        !mg->vectors_version ||
        (moved && mg->built[0].links != qcu_gauge_version(dirac->gauge) &&
         mg->built[1].links != qcu_gauge_version(dirac->gauge) && qcu_vectors_are_foreign(dirac));
    if (!qcu_all_ok(context, true) || ((anew || mg->worn) && !qcu_find_vectors(dirac, anew)))
        return false;
    const qcu_stamp now = qcu_stamp_of(dirac), *built = &mg->built[dagger];
    if (built->links == now.links && built->term == now.term && built->params == now.params)
        return true;
    ++mg->info.updates;
    return qcu_coarsen_all(dirac, dagger);
}

#endif
