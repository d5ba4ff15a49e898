/* Mesons and diquarks.
 *
 * The halves of a Gor'kov field are the first flavour, and the charge conjugate of the second. With
 * s = ((0, j*), (j, 0)) / |j| between them, the propagator back to the source is
 * (s g_5) S^+ (s g_5), so one solve gives the normal and the anomalous terms of every channel. */
#ifndef QCU_MEASURE_QUARKS_MESONS_H
#define QCU_MEASURE_QUARKS_MESONS_H

#include "../../field/slices.h"
#include "pairs.h"

typedef enum qcu_vertex_end { QCU_AT_SINK, QCU_AT_SOURCE } qcu_vertex_end;

QCU_PRIVATE qcu_complex_f64 qcu_phase_of(qcu_complex_f64 j) {
    const double size = hypot(j.re, j.im);
    return size == 0 ? qcu_cmake_f64(1, 0) : qcu_cscale_f64(1 / size, j);
}

/* The matrix of a bilinear. At the source it is the adjoint in the halves. */
QCU_PRIVATE qcu_vertex qcu_vertex_of(qcu_gamma g, qcu_pair_kind kind, qcu_vertex_end end,
                                     int halves, qcu_complex_f64 j) {
    const qcu_complex_f64 share = {sqrt(0.5), 0}, phase = qcu_cscale_f64(share.re, qcu_phase_of(j));
    const int row = end == QCU_AT_SOURCE;
    qcu_vertex v = QCU_ZEROED;
    if (halves == 1) {
        v.between[0][0] = g;
    } else if (kind == QCU_MESON || kind == QCU_ISOSCALAR_MESON) {
        v.between[0][0] = qcu_gamma_scale(share, g);
        v.between[1][1] = qcu_gamma_scale(kind == QCU_MESON ? qcu_cneg_f64(share) : share,
                                          qcu_charge_conjugate(g));
    } else if (kind == QCU_DIQUARK || kind == QCU_ANTIDIQUARK) {
        const int i = row ^ (kind == QCU_DIQUARK);
        v.between[i][1 - i] = g;
    } else {
        v.between[0][1] = qcu_gamma_scale(qcu_conj_f64(phase), g);
        v.between[1][0] = qcu_gamma_scale(phase, g);
        if (kind == QCU_HIGGS)
            v.between[1 - row][row] =
                qcu_gamma_scale(qcu_cmake_f64(-1, 0), v.between[1 - row][row]);
    }
    return v;
}

/* With the s g_5 of the propagator back to the source. */
QCU_PRIVATE qcu_pair_channel qcu_meson_channel(const qcu_meson *meson, int halves,
                                               qcu_complex_f64 j) {
    const qcu_vertex sink = qcu_vertex_of(meson->sink, meson->kind, QCU_AT_SINK, halves, j),
                     source = qcu_vertex_of(meson->source, meson->kind, QCU_AT_SOURCE, halves, j);
    const qcu_gamma g5 = qcu_gamma_of("5");
    const qcu_complex_f64 phase = halves == 1 ? qcu_cmake_f64(1, 0) : qcu_phase_of(j),
                          s[2] = {qcu_conj_f64(phase), phase};
    qcu_pair_channel c = QCU_ZEROED;
    for (int n = 0; n < halves * halves; ++n) {
        const int i = n / halves, k = n % halves, other = halves - 1 - i;
        c.sink.between[i][k] = qcu_gamma_mul(qcu_gamma_scale(s[i], g5), sink.between[other][k]);
        c.source.between[k][i] =
            qcu_gamma_mul(source.between[k][other], qcu_gamma_scale(s[other], g5));
    }
    return c;
}

enum { QCU_MAX_CHANNELS = 4096, QCU_MAX_MOMENTA = 65536 };

QCU_PRIVATE bool qcu_check_momenta(qcu_context *context, const qcu_momentum_list *momenta) {
    return !momenta
               ? qcu_require_same(context, 0, "momenta")
               : QCU_REQUIRE(context,
                             momenta->n && momenta->count > 0 &&
                                 momenta->count <= QCU_MAX_MOMENTA &&
                                 (double)momenta->count * context->geometry.global[3] < 1 << 25,
                             "momenta has a count of %d and %s; it takes 1 to %d", momenta->count,
                             momenta->n ? "its n" : "no n", QCU_MAX_MOMENTA) &&
                     qcu_comm_require_same(&context->comm, momenta->n,
                                           3 * sizeof(int) * (size_t)momenta->count, "momenta");
}

QCU_PRIVATE bool qcu_check_mesons(qcu_context *context, int count, const qcu_meson *mesons,
                                  int halves, qcu_pair_columns columns) {
    const qcu_pair_kind last = halves == 2                        ? QCU_GOLDSTONE
                               : columns == QCU_COLUMNS_WITH_SPIN ? QCU_DIQUARK
                                                                  : QCU_MESON;
    bool ok = QCU_REQUIRE(context, count > 0 && count <= QCU_MAX_CHANNELS,
                          "count is %d, but must be 1 to %d", count, QCU_MAX_CHANNELS) &&
              QCU_REQUIRE_SET(context, mesons) && QCU_REQUIRE_SAME(context, count);
    for (int i = 0; ok && i < count; ++i) {
        const qcu_pair_kind kind = mesons[i].kind;
        ok = qcu_check_gamma(context, &mesons[i].sink, "a meson's sink") &&
             (columns == QCU_PLAIN_COLUMNS ||
              qcu_check_gamma(context, &mesons[i].source, "a meson's source")) &&
             QCU_REQUIRE(context, (unsigned)kind <= QCU_GOLDSTONE,
                         "the kind of channel %d is %d, which is no qcu_pair_kind", i, (int)kind) &&
             QCU_MATCH(context,
                       kind == QCU_MESON || kind == QCU_ISOSCALAR_MESON || context->colours == 2,
                       "channel %d has a diquark, which is a hadron only with two colours", i) &&
             QCU_MATCH(context, kind <= last, "the kind of channel %d needs Gor'kov fields", i) &&
             QCU_REQUIRE_SAME(context, kind);
    }
    return ok;
}

QCU_PRIVATE bool qcu_check_one_source(qcu_context *context, const qcu_propagator *a,
                                      const qcu_propagator *b) {
    return qcu_check_columns(context, a->columns, "one propagator", b->columns, "another") &&
           QCU_MATCH(context, memcmp(a->source, b->source, sizeof a->source) == 0,
                     "the propagators have different sources, at %d,%d,%d,%d and %d,%d,%d,%d",
                     a->source[0], a->source[1], a->source[2], a->source[3], b->source[0],
                     b->source[1], b->source[2], b->source[3]) &&
           QCU_MATCH(context,
                     qcu_cnorm_f64(
                         qcu_csub_f64(qcu_phase_of(a->diquark), qcu_phase_of(b->diquark))) < 1e-24,
                     "the propagators' diquark sources differ in phase");
}

QCU_API qcu_status qcu_contract_mesons(qcu_context *context, const qcu_propagator *quark,
                                       const qcu_propagator *other, int count,
                                       const qcu_meson *mesons, const qcu_momentum_list *momenta,
                                       qcu_complex_f64 *correlators) {
    qcu_pair_job job = QCU_ZEROED;
    if (QCU_BEGIN(context,
                  qcu_check_propagator(context, quark, "quark") &&
                      qcu_check_propagator(context, other, "other") &&
                      qcu_check_one_source(context, quark, other) &&
                      qcu_check_mesons(context, count, mesons, quark->columns->shape.copies,
                                       QCU_COLUMNS_WITH_SPIN) &&
                      qcu_check_momenta(context, momenta) &&
                      QCU_REQUIRE_SET(context, correlators)) &&
        qcu_begin_pairs(context, &job, count, momenta, quark->source)) {
        for (int i = 0; i < count; ++i)
            job.channels[i] =
                qcu_meson_channel(&mesons[i], quark->columns->shape.copies, quark->diquark);
        memset(correlators, 0, sizeof *correlators * (size_t)qcu_pair_results(&job));
        qcu_contract_pairs(&job, quark->columns, other->columns, QCU_COLUMNS_WITH_SPIN,
                           correlators);
    }
    qcu_end_pairs(&job);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_pcac_mass(qcu_context *context, const qcu_propagator *quark,
                                 const qcu_propagator *other, double *mass) {
    if (!qcu_enter_outer(context, __func__))
        return qcu_leave(context);
    const int slices = context->geometry.global[3];
    const qcu_meson mesons[] = {qcu_meson_of("5", "5"), qcu_meson_of("t5", "5")};
    qcu_complex_f64 *pion = QCU_NEW(context, qcu_complex_f64, 2 * slices);
    if (qcu_all_ok(context, pion && QCU_REQUIRE_SET(context, mass)) &&
        qcu_contract_mesons(context, quark, other, 2, mesons, NULL, pion) == QCU_OK)
        for (int t = 0; t < slices; ++t) {
            const qcu_complex_f64 *axial = pion + slices;
            mass[t] = qcu_is_live(context, t - 1) && qcu_is_live(context, t + 1)
                          ? (axial[(t + 1) % slices].re - axial[(t + slices - 1) % slices].re) /
                                (4 * pion[t].re)
                          : (double)NAN;
        }
    qcu_host_free(pion);
    return qcu_leave(context);
}

#endif
