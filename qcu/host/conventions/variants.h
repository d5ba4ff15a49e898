/* Descriptions that no fit of numbers reaches, and that are simply tried: the other clover term, a
 * twist on one parity, and the boundaries that the links hold. */
#ifndef QCU_HOST_CONVENTIONS_VARIANTS_H
#define QCU_HOST_CONVENTIONS_VARIANTS_H

#include "../../gauge/observables.h"
#include "probe.h"

QCU_PRIVATE bool qcu_agrees(qcu_probing *p, const qcu_host_system *host) {
    double deviation = 1;
    const bool measured = qcu_measure_deviation(p, host, &deviation);
    return qcu_forgive_guess(p) && measured && deviation < p->tolerance;
}

/* Keeps the first that agrees. */
QCU_PRIVATE void qcu_try_diagonals(qcu_mending *best) {
    for (int which = 1; which < 8 && !best->weight && qcu_forgive_guess(best->probing); ++which) {
        qcu_mending m = *best;
        qcu_dirac_params *d = &m.host.dirac;
        const double twist = d->twist + d->twist_even + d->twist_odd;
        double *const places[] = {NULL, &d->twist_even, &d->twist_odd, &d->twist};
        if (which % 2) {
            d->clover = d->clover ? QCU_STANDARD_CLOVER : QCU_EXPONENTIAL_CLOVER;
            qcu_advise(&m, 1, "dirac.clover = QCU_%s_CLOVER",
                       d->clover ? "EXPONENTIAL" : "STANDARD");
        }
        if (places[which / 2]) {
            d->twist = d->twist_even = d->twist_odd = 0;
            *places[which / 2] = twist;
            qcu_advise(&m, 1, "dirac.twist = %.10g, twist_even = %.10g, twist_odd = %.10g",
                       d->twist, d->twist_even, d->twist_odd);
        }
        if ((which < 2 || twist != 0) && qcu_agrees(m.probing, &m.host))
            *best = m;
    }
}

/* From SU(N), or infinity if the links are refused. */
QCU_PRIVATE double qcu_distance_of_links(qcu_probing *p, const qcu_host_system *host) {
    const bool loaded = qcu_load_host_links(p->gauge, host->links, &host->link_layout);
    return qcu_forgive_guess(p) && loaded ? qcu_link_means_of(p->gauge).deviation
                                          : (double)INFINITY;
}

/* Looks for the stored_boundary that leaves the links in the group: none, the quarks', or a sign on
 * any slice. The quarks keep their boundary or take that one, whichever agrees. */
QCU_PRIVATE bool qcu_find_stored_boundary(qcu_mending *best) {
    qcu_probing *p = best->probing;
    qcu_mending m = *best;
    double least = qcu_distance_of_links(p, &m.host);
    int changed = 0;
    for (int mu = 3; mu >= 0 && least > 1e-5; --mu) {
        qcu_boundary *stored = &m.host.link_layout.stored_boundary[mu], kept = *stored;
        for (int i = -2; i < p->context->geometry.global[mu] && least > 1e-5; ++i) {
            const qcu_boundary guess = {0, i < 0 ? QCU_BOUNDARY_DEFAULT : QCU_BOUNDARY_ANTIPERIODIC,
                                        i < 0 ? 0 : i};
            *stored = i == -1 ? m.host.dirac.boundary[mu] : guess;
            const double distance = qcu_distance_of_links(p, &m.host);
            if (distance < 0.999 * least) {
                least = distance;
                kept = *stored;
                changed |= 1 << mu;
            }
        }
        *stored = kept;
    }
    for (int moved = 0; changed && least <= 1e-5 && moved < 2; ++moved) {
        qcu_mending tried = m;
        for (int mu = 0; mu < 4; ++mu) {
            const qcu_boundary *stored = &m.host.link_layout.stored_boundary[mu];
            if (!(changed >> mu & 1))
                continue;
            qcu_advise_on_boundary(&tried, "link_layout.stored_boundary", mu, stored);
            if (moved) {
                tried.host.dirac.boundary[mu] = *stored;
                qcu_advise_on_boundary(&tried, "dirac.boundary", mu, stored);
            }
        }
        if (qcu_agrees(p, &tried.host)) {
            *best = tried;
            return true;
        }
    }
    return false;
}

#endif
