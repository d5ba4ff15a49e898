/* Three-point functions of the conserved vector current, with the hop factors f and b of H:
 *
 *     J_mu(x) = kappa [b qbar(x + mu) (1 + g_mu) U_mu(x)^+ q(x) - f qbar(x) (1 - g_mu) U_mu(x) q(x
 * + mu)].
 *
 * Each term is a meson, after one hop of the quark. */
#ifndef QCU_MEASURE_QUARKS_CURRENT_H
#define QCU_MEASURE_QUARKS_CURRENT_H

#include "../../dirac/wilson/forms.h"
#include "mesons.h"
#include "sources.h"

/* Collective: out = the term of H with this hop. */
QCU_PRIVATE bool qcu_apply_one_hop(qcu_dirac *dirac, int hop, const qcu_field *out,
                                   const qcu_field *in) {
    qcu_context *context = dirac->context;
    const qcu_block_term only = {{1, 1, 1, 1}, hop, false};
    qcu_scope scope = qcu_scope_open(context);
    qcu_allocation factors = QCU_ZEROED;
    qcu_prepared_form w;
    const bool ok =
        qcu_all_ok(context, qcu_upload_factors(dirac, QCU_ALL_HOPS, &only, QCU_F64, &factors)) &&
        qcu_prepare_wilson(&w, &scope, dirac, QCU_HOP, QCU_PLAIN, in, QCU_EXACT_LINKS);
    if (ok) {
        w.hopping.factors = factors.data;
        qcu_apply_operator(&w.op, QCU_PLAIN, out, in);
    }
    qcu_pool_give_back(&context->pool, &factors);
    qcu_scope_close(&scope);
    return ok;
}

/* The backward hop arrives at x + mu, and its sums are moved back to x. */
QCU_PRIVATE void qcu_join_current(const qcu_dirac *dirac, int axis,
                                  const qcu_momentum_list *momenta, const qcu_complex_f64 *forward,
                                  const qcu_complex_f64 *backward, qcu_complex_f64 *current) {
    const int *extent = dirac->context->geometry.global, slices = extent[3];
    for (int p = 0; p < (momenta ? momenta->count : 1); ++p) {
        const qcu_complex_f64 phase =
            qcu_plane_wave(momenta && axis < 3 ? momenta->n[3 * p + axis] : 0, 1, extent[axis]);
        for (int t = 0; t < slices; ++t)
            current[p * slices + t] = qcu_cscale_f64(
                dirac->couplings.hop,
                qcu_cmul_add_f64(phase, backward[p * slices + (t + (axis == 3)) % slices],
                                 qcu_cneg_f64(forward[p * slices + t])));
    }
}

QCU_API qcu_status qcu_contract_current(qcu_context *context, qcu_dirac *dirac,
                                        const qcu_propagator *quark,
                                        const qcu_propagator *sequential, int axis, qcu_gamma gamma,
                                        const qcu_momentum_list *momenta,
                                        qcu_complex_f64 *correlators) {
    qcu_pair_job job = QCU_ZEROED;
    if (QCU_BEGIN(
            context,
            qcu_check_wilson(context, dirac) && qcu_check_four_spins(context, quark, "quark") &&
                qcu_check_four_spins(context, sequential, "sequential") &&
                qcu_check_one_source(context, quark, sequential) && qcu_check_axis(context, axis) &&
                qcu_check_gamma(context, &gamma, "gamma") && qcu_check_momenta(context, momenta) &&
                QCU_REQUIRE_SET(context, correlators)) &&
        qcu_begin_pairs(context, &job, 1, momenta, quark->source)) {
        const int64_t count = qcu_pair_results(&job);
        const qcu_meson scalar = {qcu_gamma_of("1"), gamma, QCU_MESON};
        const qcu_field hopped = qcu_take_like(&job.scope, quark->columns);
        qcu_complex_f64 *terms = QCU_NEW(context, qcu_complex_f64, 2 * count);
        job.channels[0] = qcu_meson_channel(&scalar, 1, quark->diquark);
        bool ok = qcu_all_ok(context, terms != NULL);
        for (int behind = 0; ok && behind < 2; ++behind)
            ok = qcu_apply_one_hop(dirac, 2 * axis + behind, &hopped, quark->columns) &&
                 qcu_contract_pairs(&job, &hopped, sequential->columns, QCU_COLUMNS_WITH_SPIN,
                                    terms + behind * count);
        if (ok)
            qcu_join_current(dirac, axis, momenta, terms, terms + count, correlators);
        qcu_host_free(terms);
        qcu_scope_park(&job.scope);
    }
    qcu_end_pairs(&job);
    return qcu_leave(context);
}

#endif
