/* A host code's couplings and boundaries, once its layout is known. Its operator is linear in
 * them, so each is an overlap of its answer to noise with that of one term of qcu's operator. A
 * number that was described rightly stays as it was. */
#ifndef QCU_HOST_CONVENTIONS_FIT_NUMBERS_H
#define QCU_HOST_CONVENTIONS_FIT_NUMBERS_H

#include "../../site/dense.h"
#include "fit_structure.h"

QCU_PRIVATE bool qcu_near(const qcu_probing *p, double a, double b) {
    return fabs(a - b) <= p->tolerance * fmax(1, fabs(b));
}

QCU_PRIVATE bool qcu_near_complex(const qcu_probing *p, qcu_complex_f64 a, qcu_complex_f64 b) {
    return qcu_near(p, a.re, b.re) && qcu_near(p, a.im, b.im);
}

QCU_PRIVATE void qcu_mend(const qcu_probing *p, double *given, double found) {
    if (!qcu_near(p, *given, found))
        *given = qcu_near(p, found, 0) ? 0 : found;
}

/* On the even sites of an even source, the host code's operator is
 *     c[0] + i c[1] g_5 + c[2] C_spatial + c[3] C_temporal. */
QCU_PRIVATE bool qcu_fit_diagonal(qcu_probing *p, const qcu_layout *layout,
                                  qcu_complex_f64 c[QCU_MAX_DENSE], bool *sees_clover) {
    const int64_t count = (int64_t)p->volume * p->entries;
    for (int64_t i = 0; i < count; ++i) {
        int x[4];
        qcu_probe_coordinates(p, (int)(i / p->entries), x);
        p->x[i] = qcu_cscale_f64(1 - qcu_parity_of(x), p->noise[i]);
        p->z[0][i] = qcu_crotate_f64(i % p->entries < p->entries / 2 ? 1 : 3, p->x[i]);
    }
    for (int temporal = 0; temporal < 2; ++temporal) {
        qcu_dirac_params params = QCU_ZEROED;
        params.normalisation = QCU_MASS_NORMALISATION;
        params.mass = -4;
        params.use_csw_temporal = true;
        *(temporal ? &params.csw_temporal : &params.csw) = 2;
        if (!qcu_apply_own(p, params, QCU_DIAGONAL, p->z[1 + temporal]))
            return false;
    }
    if (!qcu_apply_hosts(p, layout))
        return false;
    const qcu_complex_f64 *const terms[4] = {p->x, p->z[0], p->z[1], p->z[2]};
    qcu_complex_f64 gram[QCU_MAX_DENSE][QCU_MAX_DENSE] = QCU_ZEROED;
    for (int i = 0; i < 4; ++i) {
        c[i] = qcu_cmake_f64(qcu_probe_dot(p, terms[i], p->y), 0);
        for (int j = 0; j <= i; ++j)
            gram[i][j].re = qcu_probe_dot(p, terms[i], terms[j]);
    }
    *sees_clover = fmin(gram[2][2].re, gram[3][3].re) > 1e-6 * gram[0][0].re;
    qcu_solve_dense(*sees_clover ? 4 : 2, gram, c);
    return true;
}

/* x lies on every other slice across mu, and only one of the two hops along mu sees
 * it. Adds up z* y and z* z on the other slices, by the coordinate of the link that was crossed. */
QCU_PRIVATE bool qcu_measure_hops(qcu_probing *p, const qcu_host_system *host, int hop, int slices,
                                  qcu_complex_f64 *sums) {
    const int mu = hop / 2, colours = p->context->colours, extent = p->context->geometry.global[mu];
    const qcu_spin_matrix gamma = qcu_own_gamma(mu);
    qcu_dirac_params bare = QCU_ZEROED;
    bare.kappa = 1;
    bare.time_forward = host->dirac.time_forward;
    bare.time_backward = host->dirac.time_backward;
    bare.boundary[3].kind = QCU_BOUNDARY_PERIODIC;
    int x[4];
    for (int64_t i = 0; i < (int64_t)p->volume * p->entries; ++i) {
        const int spin = (int)(i % p->entries) / colours;
        qcu_probe_coordinates(p, (int)(i / p->entries), x);
        qcu_complex_f64 z = p->noise[i];
        for (int s = 0; s < 4; ++s)
            z = qcu_cmul_add_f64(qcu_cscale_f64(qcu_projector_sign(hop, 1), gamma.e[spin][s]),
                                 p->noise[i + (int64_t)(s - spin) * colours], z);
        p->x[i] = qcu_cscale_f64(x[mu] % 2 == slices, z);
    }
    if (!qcu_apply_hosts(p, &host->spinor_layout) || !qcu_apply_own(p, bare, QCU_HOP, p->z[0]))
        return false;
    for (int site = 0; site < p->volume; ++site) {
        qcu_probe_coordinates(p, site, x);
        const qcu_complex_f64 *z = p->z[0] + (int64_t)site * p->entries;
        const int link = (x[mu] + extent - hop % 2) % extent;
        for (int k = 0; x[mu] % 2 != slices && k < 2; ++k)
            sums[2 * link + k] = qcu_cadd_f64(
                sums[2 * link + k],
                qcu_plain_dot(z, k ? z : p->y + (int64_t)site * p->entries, p->entries));
    }
    return true;
}

/* The factor on a hop, over -diagonal: that of most links, and of the first other one.
 */
QCU_PRIVATE bool qcu_fit_hop(qcu_probing *p, const qcu_host_system *host, int hop, double diagonal,
                             qcu_phases *found) {
    const int extent = p->context->geometry.global[hop / 2];
    qcu_complex_f64 *sums = (qcu_complex_f64 *)qcu_host_allocate(&p->context->comm.error,
                                                                 2 * (size_t)extent, sizeof *sums);
    const bool ok = qcu_all_ok(p->context, sums != NULL) &&
                    qcu_measure_hops(p, host, hop, 0, sums) &&
                    qcu_measure_hops(p, host, hop, 1, sums);
    if (ok) {
        qcu_comm_sum(&p->context->comm, (double *)sums, 4 * extent);
        /* Zero links leave NaN, which is near nothing. */
        for (ptrdiff_t k = 0; k < extent; ++k)
            sums[k] = qcu_cscale_f64(-1 / (diagonal * sums[2 * k + 1].re), sums[2 * k]);
        found->on_edge = found->elsewhere = sums[qcu_near_complex(p, sums[0], sums[1]) ? 0 : 2];
        found->edge = extent - 1;
        for (int k = 0; k < extent; ++k)
            if (!isnan(sums[k].re) && !qcu_near_complex(p, sums[k], found->elsewhere)) {
                found->on_edge = sums[k];
                found->edge = k;
            }
    }
    qcu_host_free(sums);
    return ok;
}

QCU_PRIVATE void qcu_mend_boundary(const qcu_probing *p, int mu, qcu_phases found,
                                   qcu_boundary *given) {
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
}

/* The host code's operator is diagonal (1 - kappa H ...). */
QCU_PRIVATE void qcu_mend_normalisation(const qcu_probing *p, double diagonal, double kappa,
                                        qcu_host_system *host) {
    qcu_dirac_params *d = &host->dirac;
    const qcu_couplings c = qcu_couplings_of(d, 1);
    const double factor = qcu_or_one(host->factor);
    if (qcu_near(p, factor * c.mass, diagonal) && qcu_near(p, factor * c.hop, diagonal * kappa))
        return;
    const bool unit = qcu_near(p, diagonal, 1),
               by_mass = !unit && qcu_near(p, diagonal * kappa, 0.5);
    d->normalisation = by_mass ? QCU_MASS_NORMALISATION : QCU_KAPPA_NORMALISATION;
    qcu_mend(p, &d->mass, by_mass ? diagonal - 4 : 0);
    qcu_mend(p, &d->kappa, by_mass ? 0 : kappa);
    host->factor = unit || by_mass ? 0 : diagonal;
}

QCU_PRIVATE void qcu_mend_clover(const qcu_probing *p, double spatial, double temporal,
                                 qcu_host_system *host) {
    qcu_dirac_params *d = &host->dirac;
    const qcu_couplings c = qcu_couplings_of(d, 1);
    const double factor = qcu_or_one(host->spinor_layout.csw_factor);
    if (qcu_near(p, factor * c.csw[0], spatial) && qcu_near(p, factor * c.csw[1], temporal))
        return;
    if (c.csw[0] != 0 && !qcu_near(p, spatial, 0) &&
        qcu_near(p, spatial / c.csw[0] * c.csw[1], temporal)) {
        host->spinor_layout.csw_factor = spatial / c.csw[0];
        return;
    }
    d->use_csw_temporal = !qcu_near(p, spatial, temporal);
    qcu_mend(p, &d->csw, spatial / factor);
    qcu_mend(p, &d->csw_temporal, d->use_csw_temporal ? temporal / factor : 0);
}

/* Corrects the couplings and boundaries of `host`, and the two signs and factors in its layout. */
QCU_PRIVATE bool qcu_fit_numbers(qcu_probing *p, qcu_host_system *host) {
    qcu_dirac_params *d = &host->dirac;
    qcu_layout *layout = &host->spinor_layout;
    qcu_complex_f64 c[QCU_MAX_DENSE];
    qcu_phases hops[5]; /* forward along each axis, then backward in time */
    bool sees_clover = false;
    bool ok = qcu_load_host_links(p->gauge, host->links, &host->link_layout) &&
              qcu_fit_diagonal(p, layout, c, &sees_clover);
    for (int i = 0; ok && i < 5; ++i)
        ok = qcu_fit_hop(p, host, i < 4 ? 2 * i : 7, c[0].re, &hops[i]);
    if (!ok)
        return false;
    const double forward = sqrt(qcu_cnorm_f64(hops[3].elsewhere)),
                 backward = sqrt(qcu_cnorm_f64(hops[4].elsewhere)),
                 kappa = sqrt(forward * backward) / qcu_or_one(d->hop_factor[3]),
                 hop = c[0].re * kappa;
    qcu_mend_normalisation(p, c[0].re, kappa, host);
    qcu_mend(p, &d->chemical_potential, 0.5 * log(forward / backward));
    for (int mu = 0; mu < 4; ++mu) {
        const double size = sqrt(qcu_cnorm_f64(hops[mu].elsewhere)) / kappa;
        if (mu < 3 && !qcu_near(p, qcu_or_one(d->hop_factor[mu]), size))
            d->hop_factor[mu] = size;
        qcu_mend_boundary(p, mu, hops[mu], &d->boundary[mu]);
    }
    const double twist = c[1].re / (layout->reversed_gamma5 ? -2 * hop : 2 * hop);
    if (!qcu_near(p, d->twist, twist) && qcu_near(p, -d->twist, twist))
        layout->reversed_gamma5 = !layout->reversed_gamma5;
    else
        qcu_mend(p, &d->twist, twist);
    if (sees_clover)
        qcu_mend_clover(p, c[2].re / hop, c[3].re / hop, host);
    return true;
}

#endif
