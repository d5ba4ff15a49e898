/* From qcu_dirac_params to the numbers that kernels use. */
#ifndef QCU_DIRAC_PARAMETERS_H
#define QCU_DIRAC_PARAMETERS_H

#include "../field/boundary.h"
#include "../field/compression.h"
#include "api.h"

/* The operator is  mass + hop (C - H) + i twist g_5. */
typedef struct qcu_couplings {
    double mass, hop, twist;
    double csw[2]; /* spatial, temporal */
} qcu_couplings;

QCU_PRIVATE qcu_couplings qcu_couplings_of(const qcu_dirac_params *p) {
    const bool by_mass = p->normalisation == QCU_MASS_NORMALISATION;
    const double hop = by_mass ? 0.5 : p->kappa;
    const qcu_couplings couplings = {by_mass ? 4 + p->mass : 1,
                                     hop,
                                     2 * hop * p->twist,
                                     {p->csw, p->use_csw_temporal ? p->csw_temporal : p->csw}};
    return couplings;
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

/* Collective. H alone needs neither kappa nor mass. */
QCU_PRIVATE bool qcu_check_dirac_params(qcu_context *context, const qcu_dirac_params *p,
                                        bool hop_only) {
    static const char *const names[] = {"kappa",         "mass",          "csw",
                                        "csw_temporal",  "twist",         "chemical_potential",
                                        "hop_factor[0]", "hop_factor[1]", "hop_factor[2]",
                                        "hop_factor[3]"};
    if (!qcu_agree(context, QCU_REQUIRE(context, p != NULL, "params is NULL")))
        return false;
    double values[25] = {p->kappa,
                         p->mass,
                         p->csw,
                         p->csw_temporal,
                         p->twist,
                         p->chemical_potential,
                         p->hop_factor[0],
                         p->hop_factor[1],
                         p->hop_factor[2],
                         p->hop_factor[3],
                         (double)p->normalisation,
                         (double)p->use_csw_temporal,
                         (double)p->link_reals};
    bool ok = true;
    for (int i = 0; ok && i < 10; ++i)
        ok = QCU_CHECK(context, isfinite(values[i]), QCU_ERROR_NOT_FINITE, "%s is %g", names[i],
                       values[i]);
    for (int mu = 0; mu < 4; ++mu) {
        values[13 + mu] = p->boundary[mu].angle;
        values[17 + mu] = p->boundary[mu].kind;
        values[21 + mu] = p->boundary[mu].origin;
    }
    return qcu_agree(context,
                     ok && (hop_only || qcu_check_strength(context, p)) &&
                         qcu_check_boundaries(context, p->boundary, "boundary") &&
                         QCU_REQUIRE(context, fabs(p->chemical_potential) < 50,
                                     "chemical_potential is %g, far beyond saturation",
                                     p->chemical_potential) &&
                         QCU_REQUIRE(context, p->use_csw_temporal || p->csw_temporal == 0,
                                     "csw_temporal is set, but use_csw_temporal is not") &&
                         QCU_REQUIRE(context, !p->link_reals || qcu_form_of(p->link_reals) >= 0,
                                     "link_reals is %d, but must be 8, 12 or 18", p->link_reals)) &&
           qcu_team_same(&context->team, values, 25, "the Dirac operator's params");
}

/* The factor of H, or of H^+, on a hop that arrives at local coordinate `at`. */
QCU_PRIVATE qcu_complex_f64 qcu_hop_factor(const qcu_dirac_params *p, const qcu_geometry *g,
                                           bool adjoint, int hop, int at) {
    const int mu = hop / 2, backward = hop % 2;
    const qcu_phases phases = qcu_phases_of(&p->boundary[mu], g->global[mu], mu == 3);
    const qcu_complex_f64 phase = qcu_phase_at(&phases, g, mu, at - backward);
    double size = p->hop_factor[mu] != 0 ? p->hop_factor[mu] : 1;
    if (mu == 3)
        size *= exp(backward != (int)adjoint ? -p->chemical_potential : p->chemical_potential);
    return qcu_cscale_f64(size, backward ? qcu_conj_f64(phase) : phase);
}

QCU_PRIVATE bool qcu_has_phases(const qcu_dirac_params *p) {
    bool found = false;
    for (int mu = 0; mu < 4; ++mu)
        found = found || p->boundary[mu].angle != 0;
    return found;
}

/* The sign s of the projector 1 + s gamma_mu in a hop of H (direction 1) or H^+ (direction -1). */
QCU_INLINE double qcu_projector_sign(int hop, double direction) {
    return hop % 2 ? direction : -direction;
}

#endif
