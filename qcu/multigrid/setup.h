/* Finding the near-null vectors: smoothed noise, improved by inverse iteration with the hierarchy
 * that it gives. The coarser levels take the same vectors, restricted. */
#ifndef QCU_MULTIGRID_SETUP_H
#define QCU_MULTIGRID_SETUP_H

#include "../field/sources.h"
#include "cycle.h"
#include "galerkin.h"
#include "orthonormalise.h"

/* Collective: Gram-Schmidt over the whole lattice, so that they do not all turn to the lowest mode.
 */
QCU_PRIVATE bool qcu_separate_null_vectors(const qcu_spinor *null_vectors) {
    qcu_context *context = null_vectors->context;
    qcu_spinor views[QCU_MAX_VECTORS];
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
                "multigrid finds no near-null vectors; kappa may be far beyond its critical value"))
            return false;
        QCU_BLAS(ax, qcu_reals(1 / sqrt(norm2), 0, 0), &views[j]);
    }
    return true;
}

/* Collective. A few sweeps at a time, since heavy quarks' vectors would soon underflow. */
QCU_PRIVATE bool qcu_smooth_null_vectors(qcu_dirac *dirac, int sweeps) {
    const qcu_spinor *null_vectors = &dirac->multigrid->null_vectors;
    const int batch = qcu_batch_limit(null_vectors), stretch = 10;
    bool ok = true;
    for (int first = 0; ok && first < null_vectors->columns; first += batch) {
        const qcu_spinor part = qcu_column_view(null_vectors, first, batch);
        qcu_smoother smoother = QCU_ZEROED;

        ok = qcu_take_smoother(&smoother, dirac, qcu_fastest_storage(dirac->context), &part);
        const double kappa =
            dirac->couplings.hop / hypot(dirac->couplings.mass, dirac->couplings.twist);
        for (int left = sweeps, now = 0; ok && left > 0; left -= now) {
            double norms[QCU_MAX_BATCH];
            now = !(fabs(kappa) > 0.03) ? 1 : left < stretch ? left : stretch;
            qcu_smooth(&smoother, false, now, &part, NULL);
            QCU_BLAS(norm2, QCU_NO_COEFFICIENTS, &part);
            qcu_collect_sums(dirac->context, norms, part.columns);
            for (int i = 0; i < part.columns; ++i) {
                const qcu_spinor one = qcu_column_view(&part, i, 1);
                QCU_BLAS(ax, qcu_reals(1 / sqrt(norms[i]), 0, 0), &one);
            }
        }
        qcu_give_back_smoother(&smoother);
    }
    return ok && qcu_separate_null_vectors(null_vectors);
}

/* Collective: the rows of level l's P^+, from the null_vectors with their odd sites filled in. */
QCU_PRIVATE bool qcu_fill_transfer(qcu_dirac *dirac, int l) {
    qcu_context *context = dirac->context;
    qcu_multigrid *mg = dirac->multigrid;
    const int batch = qcu_batch_limit(&mg->null_vectors), vectors = mg->info.params.vectors[l];
    const qcu_spinor like = qcu_pattern(context, QCU_F32, QCU_ALL_SITES, batch, 1),
                     even_like = qcu_column_view(&mg->null_vectors, 0, 1);
    qcu_spinor whole = QCU_ZEROED;
    qcu_wilson bound = QCU_ZEROED;
    qcu_allocation coarse[QCU_MAX_COARSE_LEVELS] = QCU_ZEROED;
    bool ok = qcu_take_spinor(&whole, &like, QCU_F32, batch);
    for (int above = 0; ok && above < l; ++above)
        ok = qcu_pool_take(&context->pool, &coarse[above],
                           qcu_coarse_field_bytes(&mg->coarse[above]) * (size_t)batch);
    ok = qcu_all_ok(context, ok) &&
         qcu_bind(&bound, dirac, QCU_SCHUR_ASYMMETRIC, QCU_PLAIN, QCU_F32, &even_like, false);
    for (int first = 0; ok && first < vectors; first += batch) {
        const int columns = vectors - first < batch ? vectors - first : batch;
        const qcu_spinor part = qcu_column_view(&mg->null_vectors, first, columns),
                         room = qcu_column_view(&whole, 0, columns),
                         even = qcu_parity_view(&room, 0), odd = qcu_parity_view(&room, 1);
        qcu_columns field = qcu_columns_of(&room);
        qcu_convert(&part, &even);
        qcu_hop(&bound, false, &odd, dirac->couplings.hop, &even, NULL, QCU_EPILOGUE_ON_HOP,
                &bound.inverse[1]);
        for (int above = 0; above < l; ++above) {
            const qcu_crossing down = {
                field,         qcu_coarse_field(&mg->coarse[above], &coarse[above]),
                QCU_ALL_SITES, columns,
                false,         false};
            qcu_restrict(context, &mg->transfers[above], &down);
            field = down.coarse;
        }
        qcu_move_rows(context, &mg->transfers[l], first, field, columns, false);
    }
    for (int above = 0; above < l; ++above)
        qcu_pool_give_back(&context->pool, &coarse[above]);
    qcu_unbind(&bound);
    qcu_give_back_spinor(&whole);
    return ok;
}

/* Collective: all levels from the null_vectors. A hierarchy that only serves the set-up need not be
 * orthonormal to the last digit. */
QCU_PRIVATE bool qcu_build_levels(qcu_dirac *dirac, bool final) {
    qcu_multigrid *mg = dirac->multigrid;
    bool ok = true;
    memset(mg->built, 0, sizeof mg->built);
    for (int l = 0; ok && l + 1 < mg->info.params.levels; ++l)
        ok = qcu_fill_transfer(dirac, l) &&
             qcu_orthonormalise_blocks(dirac->context, &mg->transfers[l], 1 + final);
    return ok && qcu_coarsen_all(dirac, 0);
}

/* Collective: each candidate becomes the cycle's answer to it. */
QCU_PRIVATE bool qcu_invert_null_vectors(qcu_dirac *dirac) {
    const qcu_spinor *null_vectors = &dirac->multigrid->null_vectors;
    const int batch = qcu_batch_limit(null_vectors), iterations = 2;
    bool ok = true;
    for (int first = 0; ok && first < null_vectors->columns; first += batch) {
        const qcu_spinor part = qcu_column_view(null_vectors, first, batch);
        qcu_gcr_column orders[QCU_MAX_BATCH] = QCU_ZEROED;
        qcu_cycle cycle = QCU_ZEROED;
        for (int i = 0; i < part.columns; ++i)
            orders[i].limit = iterations;
        ok = qcu_take_cycle(&cycle, dirac, false, qcu_fastest_storage(dirac->context), &part,
                            iterations);
        if (ok) {
            qcu_convert(&part, &cycle.r);
            qcu_run_cycles(&cycle, orders);
            qcu_convert(&cycle.x, &part);
        }
        qcu_give_back_cycle(dirac->context, &cycle);
    }
    return ok && qcu_separate_null_vectors(null_vectors);
}

/* Collective: from noise, or from the vectors of other links. A failure leaves none. */
QCU_PRIVATE bool qcu_find_vectors(qcu_dirac *dirac, bool anew) {
    qcu_multigrid *mg = dirac->multigrid;
    const qcu_multigrid_params *p = &mg->info.params;
    const int rounds = anew ? p->setup_rounds : 1;
    const double pace = anew ? 0 : mg->fresh_pace;
    qcu_random random = {p->seed ^ 0x6D756C7469677269U, 0};
    mg->rescues = mg->vectors_version == dirac->gauge->version && !anew ? mg->rescues : 0;
    qcu_forget_vectors(mg);
    bool ok = qcu_take_levels(dirac->context, mg);
    if (ok && anew)
        qcu_fill_noise(&mg->null_vectors, QCU_NOISE_COMPLEX_Z2, &random);
    ok = ok && qcu_smooth_null_vectors(dirac, anew ? p->setup_smoothing : p->smoothing[0]);
    for (int round = 0; ok && round <= rounds; ++round)
        ok = qcu_build_levels(dirac, round == rounds) &&
             (round == rounds || qcu_invert_null_vectors(dirac));
    mg->vectors_version = ok ? dirac->gauge->version : 0;
    mg->fresh_pace = pace;
    *(anew ? &mg->info.setups : &mg->info.refreshes) += ok;
    if (ok)
        qcu_log(dirac->context, "multigrid: %s vectors for %d levels", anew ? "new" : "refreshed",
                p->levels);
    return ok;
}

/* Collective: whether a candidate is hardly smoother on these links than noise, whose image under
 * the symmetric complement is as long as itself or longer. */
QCU_PRIVATE bool qcu_vectors_are_foreign(qcu_dirac *dirac) {
    const qcu_spinor first = qcu_column_view(&dirac->multigrid->null_vectors, 0, 1);
    qcu_spinor image = QCU_ZEROED;
    const bool foreign = qcu_all_ok(dirac->context, qcu_take_spinor(&image, &first, QCU_F32, 1)) &&
                         qcu_apply_form(dirac, QCU_SCHUR_SYMMETRIC, QCU_PLAIN, &image, &first) &&
                         !(qcu_norm2_of(&image) < 0.5);
    qcu_give_back_spinor(&image);
    return foreign;
}

/* Collective: brings the hierarchy up to date with the links and parameters, for M or M^+. */
QCU_PRIVATE bool qcu_ready_multigrid(qcu_dirac *dirac, int side) {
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
    const bool moved = mg->vectors_version != dirac->gauge->version;
    const bool anew =
        !mg->vectors_version ||
        (moved && mg->built[0].links != dirac->gauge->version &&
         mg->built[1].links != dirac->gauge->version && qcu_vectors_are_foreign(dirac));
    if (!qcu_all_ok(context, true) || ((anew || mg->worn) && !qcu_find_vectors(dirac, anew)))
        return false;
    if (qcu_side_is_current(dirac, side))
        return true;
    ++mg->info.updates;
    return qcu_coarsen_all(dirac, side);
}

#endif
