/* The factor on a staggered hop: eta, and the boundary's on each link that it covers. */
#ifndef QCU_DIRAC_STAGGERED_PHASES_H
#define QCU_DIRAC_STAGGERED_PHASES_H

#include "../../field/boundary.h"
#include "api.h"

typedef struct qcu_hop_phases {
    int eta[4]; /* a bit for each coordinate that counts */
    qcu_phases boundary[4];
} qcu_hop_phases;

QCU_PRIVATE qcu_hop_phases qcu_hop_phases_of(const qcu_geometry *g, const qcu_staggered_params *p) {
    static const int eta[][4] = {{0, 1, 3, 7}, {8, 9, 11, 0}, {0, 0, 0, 0}};
    qcu_hop_phases phases;
    for (int mu = 0; mu < 4; ++mu) {
        phases.eta[mu] = eta[p->phases][mu];
        phases.boundary[mu] = qcu_phases_of(&p->boundary[mu], g->global[mu],
                                            mu == 3 && p->phases != QCU_PHASES_IN_LINKS);
    }
    return phases;
}

/* On `steps` links along mu from the local site x, which may be up to 3 steps outside. A rank's
 * origin is even. */
QCU_INLINE qcu_complex_f64 qcu_hop_phase(const qcu_hop_phases *phases, const qcu_geometry *g,
                                         const int x[4], int mu, int steps) {
    const qcu_phases *b = &phases->boundary[mu];
    int odd = 0;
    QCU_FOR_UNROLLED (nu, 4)
        odd ^= x[nu] & phases->eta[mu] >> nu & 1;
    qcu_complex_f64 phase = qcu_cmake_f64(1 - 2 * odd, 0);
    for (int i = 0; i < steps; ++i) {
        const int from_edge = g->origin[mu] + qcu_component(x, mu) + i - b->edge;
        phase = qcu_cmul_f64(phase, from_edge % g->global[mu] == 0 ? b->on_edge : b->elsewhere);
    }
    return phase;
}

#endif
