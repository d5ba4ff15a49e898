/* Baryons, and their sequential sources. With capitals for spins, primes at the source, and
 * (X, Y, Z) = e_abc e_a'b'c' X_aa' Y_bb' Z_cc' for three colour matrices, a baryon is
 *
 *     D_AB D_A'B'* T_C'C [(S0_AA', S1_BB', S2_CC') + exchange (S0_AC', S1_BB', S2_CA')]. */
#ifndef QCU_MEASURE_QUARKS_BARYONS_H
#define QCU_MEASURE_QUARKS_BARYONS_H

#include "mesons.h"
#include "sources.h"

/* Each row's entries that are not zero, and then zeros up to `width`. */
typedef struct qcu_sparse_gamma {
    qcu_complex_f64 entry[4][4];
    int column[4][4], count[4], width;
} qcu_sparse_gamma;

QCU_PRIVATE qcu_sparse_gamma qcu_sparse_gamma_of(const qcu_gamma *g) {
    qcu_sparse_gamma s = QCU_ZEROED;
    for (int n = 0; n < 16; ++n)
        if (g->e[n / 4][n % 4].re != 0 || g->e[n / 4][n % 4].im != 0) {
            const int k = s.count[n / 4]++;
            s.entry[n / 4][k] = g->e[n / 4][n % 4];
            s.column[n / 4][k] = n % 4;
            s.width += k == s.width;
        }
    return s;
}

/* Each A' gets a slot. */
typedef struct qcu_baryon_arguments {
    qcu_geometry geometry;
    qcu_parts quarks[3];
    qcu_sparse_gamma diquark, projector;
    double exchange;
    qcu_site_value *values;
} qcu_baryon_arguments;

/* The weights of the pairs of spins of one line, and those of the two others. */
typedef struct qcu_line_weights {
    qcu_complex_f64 of[16][16][16];
} qcu_line_weights;

typedef struct qcu_open_line_arguments {
    qcu_geometry geometry;
    qcu_parts out, others[2];
    const qcu_line_weights *weights;
    int slice;
} qcu_open_line_arguments;

#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../measure/quarks/baryons.inc.h"
#include "../../core/each_storage.h"

QCU_PRIVATE bool qcu_check_baryon(qcu_context *context, const qcu_propagator *const quarks[3],
                                  const qcu_baryon *baryon) {
    bool ok = QCU_MATCH(context, context->colours == 3,
                        "a baryon of three quarks needs three colours; with two it is a diquark") &&
              QCU_REQUIRE_SET(context, quarks) && QCU_REQUIRE_SET(context, baryon) &&
              qcu_check_gamma(context, &baryon->diquark, "diquark") &&
              qcu_check_gamma(context, &baryon->projector, "projector") &&
              qcu_check_number(context, baryon->exchange, "exchange");
    for (int i = 0; ok && i < 3; ++i)
        ok = qcu_check_propagator(context, quarks[i], "a quark") &&
             qcu_check_one_source(context, quarks[0], quarks[i]);
    return ok;
}

QCU_API qcu_status qcu_contract_baryon(qcu_context *context, const qcu_propagator *const quarks[3],
                                       const qcu_baryon *baryon, const qcu_momentum_list *momenta,
                                       qcu_complex_f64 *correlators) {
    if (!QCU_BEGIN(context, qcu_check_baryon(context, quarks, baryon) &&
                                qcu_check_momenta(context, momenta) &&
                                QCU_REQUIRE_SET(context, correlators)))
        return qcu_leave(context);
    qcu_scope scope = qcu_scope_open(context);
    qcu_slice_sums s = qcu_take_slice_sums(&scope, 4, momenta ? momenta->count : 1,
                                           momenta ? momenta->n : NULL, quarks[0]->source);
    qcu_baryon_arguments a = QCU_ZEROED;
    a.geometry = context->geometry;
    a.diquark = qcu_sparse_gamma_of(&baryon->diquark);
    a.projector = qcu_sparse_gamma_of(&baryon->projector);
    a.exchange = baryon->exchange;
    a.values = s.values;
    for (int i = 0; i < 3; ++i)
        a.quarks[i] = qcu_parts_of(quarks[i]->columns, 0);
    if (qcu_all_ok(context, true)) {
        QCU_IF_SU3(qcu_launch_each(context, qcu_su3_contract_baryon_v64, &a,
                                   4 * qcu_local_volume(context) / QCU_LANES_F64, 1);)
        memset(correlators, 0,
               sizeof *correlators * (size_t)s.momenta * (size_t)a.geometry.global[3]);
        for (int slot = qcu_sum_site_values(&s, 4, "a propagator") ? 0 : 4; slot < 4; ++slot)
            qcu_add_slot(&s, slot, 0, correlators);
    }
    qcu_end_slice_sums(&s);
    qcu_scope_close(&scope);
    return qcu_leave(context);
}

/* The derivative by one line, between two g_5. A pair of spins is 4 sink + source. */
QCU_PRIVATE void qcu_weigh_open_line(const qcu_baryon *baryon, int line, qcu_line_weights *w) {
    memset(w, 0, sizeof *w);
    for (int n = 0; n < 2 << 12; ++n) {
        const int a = n & 3, b = n >> 2 & 3, c = n >> 4 & 3, a2 = n >> 6 & 3, b2 = n >> 8 & 3,
                  c2 = n >> 10 & 3, swapped = n >> 12;
        const int pairs[3] = {4 * a + (swapped ? c2 : a2), 4 * b + b2, 4 * c + (swapped ? a2 : c2)},
                  own = pairs[line];
        const double sign = (own / 8 == own % 4 / 2 ? 1 : -1) * (swapped ? baryon->exchange : 1);
        qcu_complex_f64 *entry = &w->of[own][pairs[(line + 1) % 3]][pairs[(line + 2) % 3]];
        *entry = qcu_cmul_add_f64(
            qcu_cproduct_f64(baryon->diquark.e[a2][b2], true, baryon->diquark.e[a][b]),
            qcu_cscale_f64(sign, baryon->projector.e[c2][c]), *entry);
    }
}

QCU_API qcu_status qcu_baryon_sequential_source(qcu_context *context, qcu_propagator *source,
                                                const qcu_propagator *const quarks[3],
                                                const qcu_baryon *baryon, int lines,
                                                const qcu_sink *sink) {
    if (!QCU_BEGIN(context, qcu_check_baryon(context, quarks, baryon) &&
                                qcu_check_propagator(context, source, "source") &&
                                QCU_REQUIRE(context,
                                            source->columns != quarks[0]->columns &&
                                                source->columns != quarks[1]->columns &&
                                                source->columns != quarks[2]->columns,
                                            "source is one of the quarks") &&
                                QCU_REQUIRE(context, lines > 0 && lines < 8,
                                            "lines is %d, but must be 1 to 7", lines) &&
                                QCU_REQUIRE_SAME(context, lines) && qcu_check_sink(context, sink)))
        return qcu_leave(context);
    const qcu_geometry *g = &context->geometry;
    qcu_scope scope = qcu_scope_open(context);
    qcu_line_weights *weights = QCU_NEW(context, qcu_line_weights, 1);
    qcu_open_line_arguments a = QCU_ZEROED;
    a.geometry = *g;
    a.out = qcu_parts_of(source->columns, 0);
    a.slice = sink->t - g->origin[3];
    qcu_field_clear(source->columns);
    for (int line = 0; weights && line < 3; ++line) {
        if (!(lines >> line & 1) || a.slice < 0 || a.slice >= g->extent[3])
            continue;
        qcu_weigh_open_line(baryon, line, weights);
        a.weights = (const qcu_line_weights *)qcu_take_upload(&scope, weights, sizeof *weights);
        for (int i = 0; i < 2; ++i)
            a.others[i] = qcu_parts_of(quarks[(line + 1 + i) % 3]->columns, 0);
        QCU_IF_SU3(qcu_launch_each(context, qcu_su3_open_line_v64, &a,
                                   qcu_local_volume(context) / QCU_LANES_F64, 16);)
    }
    qcu_cut_to_sink(source, quarks[0], qcu_gamma_of("1"), sink, source->columns);
    qcu_host_free(weights);
    qcu_scope_close(&scope);
    return qcu_leave(context);
}

#endif
