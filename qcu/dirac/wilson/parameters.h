/* From qcu_dirac_params to the numbers that kernels use. */
#ifndef QCU_DIRAC_WILSON_PARAMETERS_H
#define QCU_DIRAC_WILSON_PARAMETERS_H

#include "../../field/boundary.h"
#include "../../field/compression.h"
#include "../api.h"

/* The operator is  mass + hop (C - H) + i twist g_5 n.  On a Gor'kov field n is the Hermitian
 * matrix ((axis, off), (off*, -axis)) between the copies, whose square is 1; otherwise it is 1. */
typedef struct qcu_couplings {
    double mass, hop, twist;
    double csw[2]; /* spatial, temporal */
    double axis;
    qcu_complex_f64 off;
} qcu_couplings;

QCU_PRIVATE qcu_couplings qcu_couplings_of(const qcu_dirac_params *p, int copies) {
    const bool by_mass = p->normalisation == QCU_MASS_NORMALISATION;
    const double hop = by_mass ? 0.5 : p->kappa, twist = 2 * hop * p->twist;
    const double mass = by_mass ? 4 + p->mass : 1,
                 temporal = p->use_csw_temporal ? p->csw_temporal : p->csw;
    qcu_couplings c = {mass, hop, twist, {p->csw, temporal}, 1, {0, 0}};
    const qcu_complex_f64 off = {-hop * p->diquark.im, -hop * p->diquark.re};
    if (copies == 2 && (off.re != 0 || off.im != 0)) {
        c.twist = hypot(twist, hypot(off.re, off.im));
        c.axis = twist / c.twist;
        c.off = qcu_cmake_f64(off.re / c.twist, off.im / c.twist);
    }
    return c;
}

QCU_PRIVATE bool qcu_has_parity_twist(const qcu_dirac_params *p) {
    return p->twist_even != 0 || p->twist_odd != 0;
}

/* With all of one parity's twist. */
QCU_PRIVATE qcu_couplings qcu_couplings_on(const qcu_dirac_params *p, int copies, int parity) {
    qcu_dirac_params own = *p;
    own.twist += parity ? p->twist_odd : p->twist_even;
    return qcu_couplings_of(&own, copies);
}

QCU_PRIVATE bool qcu_is_twisted(const qcu_dirac_params *p) {
    return p->twist + p->twist_even != 0 || p->twist + p->twist_odd != 0;
}

QCU_PRIVATE qcu_dirac_params qcu_scale_twists(qcu_dirac_params params, double factor) {
    params.twist *= factor;
    params.twist_even *= factor;
    params.twist_odd *= factor;
    return params;
}

/* The largest root of tr C^2 on a block that unitary links can give. */
QCU_PRIVATE double qcu_most_clover(const qcu_context *context, const qcu_couplings *c) {
    return sqrt(6.0 * context->colours) * (fabs(c->csw[0]) + fabs(c->csw[1]));
}

QCU_API qcu_dirac_params qcu_translate_params(const qcu_layout *layout, qcu_dirac_params params) {
    const double sign = layout && layout->reversed_gamma5 ? -1 : 1,
                 factor = layout ? qcu_or_one(layout->csw_factor) : 1;
    params = qcu_scale_twists(params, sign);
    params.diquark = qcu_cscale_f64(sign, params.diquark);
    params.csw *= factor;
    params.csw_temporal *= factor;
    return params;
}

QCU_PRIVATE bool qcu_has_diquark(const qcu_dirac_params *p) {
    return p->diquark.re != 0 || p->diquark.im != 0;
}

/* kappa^2 |j|^2 */
QCU_PRIVATE double qcu_diquark_shift(const qcu_dirac_params *p) {
    return qcu_cnorm_f64(qcu_cscale_f64(qcu_couplings_of(p, 1).hop, p->diquark));
}

QCU_PRIVATE bool qcu_check_strength(qcu_context *context, const qcu_dirac_params *p) {
    if (p->normalisation == QCU_MASS_NORMALISATION)
        return QCU_REQUIRE(context, p->kappa == 0, "kappa is set, but normalisation says mass");
    return QCU_REQUIRE(context, p->normalisation == QCU_KAPPA_NORMALISATION,
                       "normalisation is %d, which is no qcu_normalisation",
                       (int)p->normalisation) &&
           QCU_REQUIRE(context, p->mass == 0,
                       "mass is set, but normalisation says kappa; set QCU_MASS_NORMALISATION") &&
           QCU_REQUIRE(context, p->kappa != 0, "kappa is not set");
}

QCU_PRIVATE bool qcu_check_time_factors(qcu_context *context, const qcu_dirac_params *p) {
    bool ok =
        QCU_REQUIRE(context, !p->time_forward == !p->time_backward,
                    "time_forward and time_backward must be set together") &&
        QCU_REQUIRE(
            context, !p->time_forward || p->chemical_potential == 0,
            "time_forward and time_backward replace chemical_potential; set one or the other");
    for (int i = 0;
         ok && p->time_forward && p->time_backward && i < 2 * context->geometry.global[3]; ++i) {
        const double factor = (i % 2 ? p->time_backward : p->time_forward)[i / 2];
        ok = QCU_CHECK(context, isfinite(factor), QCU_ERROR_NOT_FINITE, "time_%s[%d] is %g",
                       i % 2 ? "backward" : "forward", i / 2, factor) &&
             qcu_require_same(context, factor, "time_forward or time_backward");
    }
    return ok;
}

/* Beyond an exponent of 10 the series would lose digits. */
QCU_PRIVATE bool qcu_check_clover_kind(qcu_context *context, const qcu_dirac_params *p) {
    const qcu_couplings c = qcu_couplings_of(p, 1);
    return QCU_REQUIRE(context, (unsigned)p->clover <= QCU_EXPONENTIAL_CLOVER,
                       "clover is %d, which is no qcu_clover_kind", (int)p->clover) &&
           QCU_REQUIRE(context,
                       !p->clover || fabs(c.hop) * qcu_most_clover(context, &c) < 10 * fabs(c.mass),
                       "kappa csw is %g, too large for an exponential clover term",
                       c.hop / c.mass * c.csw[0]);
}

QCU_PRIVATE bool qcu_check_same_boundaries(qcu_context *context, const qcu_boundary boundary[4]) {
    for (const qcu_boundary *b = boundary; b < boundary + 4; ++b) {
        const double members[] = {b->angle, (double)b->kind, (double)b->origin};
        QCU_SAME_NUMBERS(context, members, "boundary");
    }
    return qcu_check_boundaries(context, boundary, "boundary");
}

#define QCU_CHECK_MEMBER(member) qcu_check_number(context, (double)p->member, #member)

/* H alone needs neither kappa nor mass. */
QCU_PRIVATE bool qcu_check_dirac_members(qcu_context *context, const qcu_dirac_params *p,
                                         bool hop_only) {
    if (!QCU_REQUIRE(context, p != NULL, "params is NULL"))
        return false;
    return QCU_CHECK_MEMBER(kappa) && QCU_CHECK_MEMBER(mass) && QCU_CHECK_MEMBER(csw) &&
           QCU_CHECK_MEMBER(csw_temporal) && QCU_CHECK_MEMBER(twist) &&
           QCU_CHECK_MEMBER(chemical_potential) && QCU_CHECK_MEMBER(diquark.re) &&
           QCU_CHECK_MEMBER(diquark.im) && QCU_CHECK_MEMBER(hop_factor[0]) &&
           QCU_CHECK_MEMBER(hop_factor[1]) && QCU_CHECK_MEMBER(hop_factor[2]) &&
           QCU_CHECK_MEMBER(hop_factor[3]) && QCU_CHECK_MEMBER(normalisation) &&
           QCU_CHECK_MEMBER(use_csw_temporal) && QCU_CHECK_MEMBER(clover) &&
           QCU_CHECK_MEMBER(twist_even) && QCU_CHECK_MEMBER(twist_odd) &&
           qcu_check_clover_kind(context, p) &&
           QCU_REQUIRE(context, !qcu_has_diquark(p) || !qcu_has_parity_twist(p),
                       "twist_even and twist_odd do not go with a diquark source") &&
           (hop_only || qcu_check_strength(context, p)) &&
           qcu_check_same_boundaries(context, p->boundary) &&
           QCU_REQUIRE(context, fabs(p->chemical_potential) < 50,
                       "chemical_potential is %g, far beyond saturation", p->chemical_potential) &&
           QCU_REQUIRE(context, p->use_csw_temporal || p->csw_temporal == 0,
                       "csw_temporal is set, but use_csw_temporal is not") &&
           QCU_REQUIRE(context, !qcu_has_diquark(p) || context->colours == 2,
                       "diquark is set, which needs two colours") &&
           qcu_check_link_reals(context, p->link_reals) && qcu_check_time_factors(context, p);
}

/* Which terms of H are meant: all, those in time, or the derivative of those by mu. */
typedef enum qcu_hops { QCU_ALL_HOPS, QCU_TIME_HOPS, QCU_CURRENT_HOPS } qcu_hops;

/* A term of H on a lattice of blocks: one hop where it leaves a block, or for QCU_HOPS all that do
 * not. */
typedef struct qcu_block_term {
    int block[4], term;
    bool both_ways; /* with the opposite hop */
} qcu_block_term;

QCU_INLINE bool qcu_in_block_term(const qcu_block_term *t, int hop, int at) {
    const bool leaves = at % t->block[hop / 2] == (hop % 2 ? 0 : t->block[hop / 2] - 1);
    return (t->term ^ (leaves ? hop : QCU_HOPS)) <= (int)t->both_ways;
}

/* The factor on a hop that arrives at local coordinate `at`. `mirrored` exchanges the sizes of the
 * two directions, as H^+ and the lower half of G do. */
QCU_PRIVATE qcu_complex_f64 qcu_hop_factor(const qcu_dirac_params *p, const qcu_geometry *g,
                                           qcu_hops hops, bool mirrored, int hop, int at) {
    const int mu = hop / 2, backward = hop % 2;
    const qcu_phases phases = qcu_phases_of(&p->boundary[mu], g->global[mu], mu == 3);
    const qcu_complex_f64 phase = qcu_phase_at(&phases, g, mu, at - backward);
    double size = mu < 3 && hops != QCU_ALL_HOPS ? 0 : qcu_or_one(p->hop_factor[mu]);
    if (mu == 3) {
        const bool against = backward != (int)mirrored;
        const double *given = against ? p->time_backward : p->time_forward;
        size *= given ? given[(g->origin[3] + at - backward + g->global[3]) % g->global[3]]
                      : exp(against ? -p->chemical_potential : p->chemical_potential);
        size = against && hops == QCU_CURRENT_HOPS ? -size : size;
    }
    return qcu_cscale_f64(size, backward ? qcu_conj_f64(phase) : phase);
}

QCU_PRIVATE bool qcu_has_phases(const qcu_dirac_params *p) {
    const qcu_boundary *b = p->boundary;
    return b[0].angle != 0 || b[1].angle != 0 || b[2].angle != 0 || b[3].angle != 0;
}

/* The sign s of the projector 1 + s gamma_mu in a hop of H (direction 1) or H^+ (direction -1). */
QCU_INLINE double qcu_projector_sign(int hop, double direction) {
    return hop % 2 ? direction : -direction;
}

#endif
