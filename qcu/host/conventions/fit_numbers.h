/* A host code's couplings and boundaries, once its layout is known. Its operator is linear in
 * them, so each is an overlap of its answer to a point source with that of one term of qcu's
 * operator. A number that was described rightly stays as it was. */
#ifndef QCU_HOST_CONVENTIONS_FIT_NUMBERS_H
#define QCU_HOST_CONVENTIONS_FIT_NUMBERS_H

#include "fit_structure.h"

QCU_PRIVATE bool qcu_near(const qcu_probing *p, double a, double b) {
    return fabs(a - b) <= p->tolerance * fmax(1, fabs(b));
}

QCU_PRIVATE bool qcu_near_complex(const qcu_probing *p, qcu_complex_f64 a, qcu_complex_f64 b) {
    return qcu_near(p, a.re, b.re) && qcu_near(p, a.im, b.im);
}

/* `given` means `unset` if it is zero. */
QCU_PRIVATE void qcu_mend(qcu_mending *m, const char *name, double *given, double unset,
                          double found) {
    if (qcu_near(m->probing, *given != 0 ? *given : unset, found))
        return;
    *given = qcu_near(m->probing, found, 0) ? 0 : found;
    qcu_advise(m, 1, "%s = %.10g", name, *given);
}

/* On the source's site, the host code's operator is
 *     c[0] + i c[1] g_5 + c[2] C_spatial + c[3] C_temporal.
 * Gives how many of these the links let it tell apart, or 0 after a failure. */
QCU_PRIVATE int qcu_fit_diagonal(qcu_mending *m, qcu_complex_f64 c[QCU_MAX_DENSE]) {
    qcu_probing *p = m->probing;
    qcu_star theirs, terms[4] = QCU_ZEROED;
    qcu_complex_f64 gram[QCU_MAX_DENSE][QCU_MAX_DENSE] = QCU_ZEROED;
    terms[0].at[QCU_CENTRE][0].re = terms[1].at[QCU_CENTRE][0].im = 1;
    bool ok = qcu_hosts_star(p, &m->host.spinor_layout, qcu_probed_site, 0, &theirs);
    for (int i = 2; ok && i < 4; ++i) {
        qcu_dirac_params params = QCU_ZEROED;
        params.normalisation = QCU_MASS_NORMALISATION;
        params.mass = -4;
        params.use_csw_temporal = true;
        *(i == 2 ? &params.csw : &params.csw_temporal) = 2;
        ok = qcu_apply_own(p, params, QCU_DIAGONAL) &&
             qcu_fetch_star(p, p->own, qcu_probed_site, &terms[i]);
    }
    for (int i = 0; ok && i < 4; ++i) {
        const qcu_complex_f64 *term = terms[i].at[QCU_CENTRE];
        c[i] = qcu_cmake_f64(qcu_plain_dot(term, theirs.at[QCU_CENTRE], QCU_STAR_ENTRIES).re, 0);
        for (int j = 0; j <= i; ++j)
            gram[i][j].re = qcu_plain_dot(term, terms[j].at[QCU_CENTRE], QCU_STAR_ENTRIES).re;
    }
    return ok ? qcu_solve_dense(fmin(gram[2][2].re, gram[3][3].re) > 1e-6 ? 4 : 2, gram, c) : 0;
}

/* The factors on the hops, over -diagonal: that of most links, and of the last other one. Sources
 * on the lattice's diagonal reach every slice. Zero links give NaN, which is near nothing. */
QCU_PRIVATE bool qcu_fit_hops(qcu_mending *m, double diagonal, qcu_phases found[QCU_HOPS]) {
    qcu_probing *p = m->probing;
    const int *extent = p->context->geometry.global;
    const int longest = (int)fmax(fmax(extent[0], extent[1]), fmax(extent[2], extent[3]));
    qcu_complex_f64 *factors = QCU_NEW(p->context, qcu_complex_f64, QCU_HOPS * longest);
    bool ok = qcu_all_ok(p->context, factors != NULL);
    for (int k = 0; ok && k < longest; ++k) {
        const int x[4] = {k % extent[0], k % extent[1], k % extent[2], k % extent[3]};
        qcu_star theirs, own;
        ok = qcu_hosts_star(p, &m->host.spinor_layout, x, 0, &theirs) &&
             qcu_bare_hops(p, &m->host.dirac, x, &own);
        for (int hop = 0; ok && hop < QCU_HOPS; ++hop) {
            /* A forward hop carries the source to the site behind, where its link starts. */
            const qcu_complex_f64 *bare = own.at[hop ^ 1];
            const int link = (k + extent[hop / 2] - 1 + hop % 2) % extent[hop / 2];
            factors[hop * longest + link] =
                qcu_cscale_f64(-1 / (diagonal * qcu_plain_dot(bare, bare, QCU_STAR_ENTRIES).re),
                               qcu_plain_dot(bare, theirs.at[hop ^ 1], QCU_STAR_ENTRIES));
        }
    }
    for (int hop = 0; ok && hop < QCU_HOPS; ++hop) {
        const qcu_complex_f64 *f = factors + (ptrdiff_t)hop * longest;
        found[hop].on_edge = found[hop].elsewhere = f[qcu_near_complex(p, f[0], f[1]) ? 0 : 2];
        found[hop].edge = extent[hop / 2] - 1;
        for (int k = 0; k < extent[hop / 2]; ++k)
            if (!isnan(f[k].re) && !qcu_near_complex(p, f[k], found[hop].elsewhere)) {
                found[hop].on_edge = f[k];
                found[hop].edge = k;
            }
    }
    qcu_host_free(factors);
    return ok;
}

QCU_PRIVATE void qcu_mend_boundary(qcu_mending *m, int mu, qcu_phases found) {
    const qcu_probing *p = m->probing;
    qcu_boundary *given = &m->host.dirac.boundary[mu];
    const int extent = p->context->geometry.global[mu];
    const double size = sqrt(qcu_cnorm_f64(found.elsewhere));
    const qcu_complex_f64 edge = qcu_cscale_f64(1 / size, found.on_edge),
                          bulk = qcu_cscale_f64(1 / size, found.elsewhere);
    const qcu_phases described = qcu_phases_of(given, extent, mu == 3);
    const bool even = qcu_near_complex(p, edge, bulk), plain = qcu_near(p, edge.im, 0);
    if (qcu_near_complex(p, described.on_edge, edge) &&
        qcu_near_complex(p, described.elsewhere, bulk) && (even || described.edge == found.edge))
        return;
    given->origin = (found.edge + 1) % extent;
    given->kind = plain && qcu_near(p, edge.re, 1) ? QCU_BOUNDARY_PERIODIC
                  : even                           ? QCU_BOUNDARY_SPREAD_PHASE
                  : !plain                         ? QCU_BOUNDARY_PHASE
                  : qcu_near(p, edge.re, 0)        ? QCU_BOUNDARY_OPEN
                                                   : QCU_BOUNDARY_ANTIPERIODIC;
    given->angle =
        given->kind < QCU_BOUNDARY_PHASE ? 0 : atan2(edge.im, edge.re) * (even ? extent : 1);
    qcu_advise_on_boundary(m, "dirac.boundary", mu, given);
}

/* The host code's operator is diagonal (1 - kappa H ...). */
QCU_PRIVATE void qcu_mend_normalisation(qcu_mending *m, double diagonal, double kappa) {
    const qcu_probing *p = m->probing;
    qcu_dirac_params *d = &m->host.dirac;
    const qcu_couplings c = qcu_couplings_of(d, 1);
    const double factor = qcu_or_one(m->host.factor);
    if (qcu_near(p, factor * c.mass, diagonal) && qcu_near(p, factor * c.hop, diagonal * kappa))
        return;
    const bool by_mass = !qcu_near(p, diagonal, 1) && qcu_near(p, diagonal * kappa, 0.5);
    if (by_mass != (d->normalisation == QCU_MASS_NORMALISATION))
        qcu_advise(m, 0, "dirac.normalisation = QCU_%s_NORMALISATION", by_mass ? "MASS" : "KAPPA");
    d->normalisation = by_mass ? QCU_MASS_NORMALISATION : QCU_KAPPA_NORMALISATION;
    qcu_mend(m, "dirac.kappa", &d->kappa, 0, by_mass ? 0 : kappa);
    qcu_mend(m, "dirac.mass", &d->mass, 0, by_mass ? diagonal - 4 : 0);
    qcu_mend(m, "factor", &m->host.factor, 1, by_mass ? 1 : diagonal);
}

QCU_PRIVATE void qcu_mend_clover(qcu_mending *m, double spatial, double temporal) {
    const qcu_probing *p = m->probing;
    qcu_dirac_params *d = &m->host.dirac;
    double *factor = &m->host.spinor_layout.csw_factor;
    if (d->csw != 0 && !qcu_near(p, spatial, 0) &&
        qcu_near(p, spatial / d->csw * qcu_couplings_of(d, 1).csw[1], temporal)) {
        qcu_mend(m, "spinor_layout.csw_factor", factor, 1, spatial / d->csw);
        return;
    }
    if (!d->use_csw_temporal && !qcu_near(p, spatial, temporal)) {
        d->use_csw_temporal = true;
        qcu_advise(m, 0, "dirac.use_csw_temporal = true");
    }
    qcu_mend(m, "dirac.csw", &d->csw, 0, spatial / qcu_or_one(*factor));
    if (d->use_csw_temporal)
        qcu_mend(m, "dirac.csw_temporal", &d->csw_temporal, 0, temporal / qcu_or_one(*factor));
}

QCU_PRIVATE void qcu_mend_twist(qcu_mending *m, double twist) {
    bool *reversed = &m->host.spinor_layout.reversed_gamma5;
    double *given = &m->host.dirac.twist;
    if (!qcu_near(m->probing, twist, 0) &&
        qcu_near(m->probing, *reversed ? *given : -*given, twist)) {
        *reversed = !*reversed;
        qcu_advise(m, 1, "spinor_layout.reversed_gamma5 = %s (the sign of the twist)",
                   *reversed ? "true" : "false");
    }
    qcu_mend(m, "dirac.twist", given, 0, *reversed ? -twist : twist);
}

/* Corrects the couplings and boundaries, and the sign and factor for them in the layout. */
QCU_PRIVATE bool qcu_fit_numbers(qcu_mending *m) {
    static const char *const names[] = {"dirac.hop_factor[0]", "dirac.hop_factor[1]",
                                        "dirac.hop_factor[2]"};
    qcu_dirac_params *d = &m->host.dirac;
    qcu_complex_f64 c[QCU_MAX_DENSE];
    qcu_phases hops[QCU_HOPS];
    const int terms = qcu_load_host_links(m->probing->gauge, m->host.links, &m->host.link_layout)
                          ? qcu_fit_diagonal(m, c)
                          : 0;
    if (!terms || !qcu_fit_hops(m, c[0].re, hops))
        return false;
    const double forward = sqrt(qcu_cnorm_f64(hops[6].elsewhere)),
                 backward = sqrt(qcu_cnorm_f64(hops[7].elsewhere)),
                 kappa = sqrt(forward * backward) / qcu_or_one(d->hop_factor[3]),
                 hop = c[0].re * kappa;
    qcu_mend_normalisation(m, c[0].re, kappa);
    if (terms == 4)
        qcu_mend_clover(m, c[2].re / hop, c[3].re / hop);
    qcu_mend_twist(m, c[1].re / (2 * hop));
    qcu_mend(m, "dirac.chemical_potential", &d->chemical_potential, 0,
             0.5 * log(forward / backward));
    for (int mu = 0; mu < 4; ++mu) {
        const qcu_phases found = hops[(ptrdiff_t)2 * mu];
        if (mu < 3)
            qcu_mend(m, names[mu], &d->hop_factor[mu], 1,
                     sqrt(qcu_cnorm_f64(found.elsewhere)) / kappa);
        qcu_mend_boundary(m, mu, found);
    }
    return true;
}

#endif
