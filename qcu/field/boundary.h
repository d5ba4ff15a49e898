/* The factor that a boundary condition puts on a link. */
#ifndef QCU_FIELD_BOUNDARY_H
#define QCU_FIELD_BOUNDARY_H

#include "../lattice/call.h"
#include "layout.h"

/* Links that start at global coordinate `edge` take `on_edge`, all others `elsewhere`. */
typedef struct qcu_phases {
    qcu_complex_f64 on_edge, elsewhere;
    int edge;
} qcu_phases;

QCU_PRIVATE bool qcu_check_boundaries(qcu_context *context, const qcu_boundary boundary[4],
                                      const char *name) {
    bool ok = true;
    for (int mu = 0; ok && mu < 4; ++mu) {
        const qcu_boundary *b = &boundary[mu];
        ok = QCU_REQUIRE(context, (unsigned)b->kind <= QCU_BOUNDARY_SPREAD_PHASE,
                         "%s[%d].kind is %d, which is no qcu_boundary_kind", name, mu,
                         (int)b->kind) &&
             QCU_CHECK(context, isfinite(b->angle), QCU_ERROR_NOT_FINITE, "%s[%d].angle is %g",
                       name, mu, b->angle) &&
             QCU_REQUIRE(context, b->angle == 0 || b->kind >= QCU_BOUNDARY_PHASE,
                         "%s[%d] has an angle, but its kind is not a phase", name, mu) &&
             QCU_REQUIRE(context, b->origin >= 0 && b->origin <= context->geometry.global[mu],
                         "%s[%d].origin is %d, outside the lattice", name, mu, b->origin);
    }
    return ok;
}

QCU_PRIVATE qcu_phases qcu_phases_of(const qcu_boundary *b, int extent,
                                     bool antiperiodic_by_default) {
    qcu_phases phases = {{1, 0}, {1, 0}, (b->origin + extent - 1) % extent};
    if (b->kind == QCU_BOUNDARY_ANTIPERIODIC ||
        (b->kind == QCU_BOUNDARY_DEFAULT && antiperiodic_by_default))
        phases.on_edge.re = -1;
    else if (b->kind == QCU_BOUNDARY_OPEN)
        phases.on_edge.re = 0;
    else if (b->kind == QCU_BOUNDARY_PHASE)
        phases.on_edge = qcu_cmake_f64(cos(b->angle), sin(b->angle));
    else if (b->kind == QCU_BOUNDARY_SPREAD_PHASE)
        phases.on_edge = phases.elsewhere =
            qcu_cmake_f64(cos(b->angle / extent), sin(b->angle / extent));
    return phases;
}

/* For the link along mu from local coordinate `at`, which may be -1. */
QCU_INLINE qcu_complex_f64 qcu_phase_at(const qcu_phases *phases, const qcu_geometry *g, int mu,
                                        int at) {
    const int global = g->origin[mu] + at;
    return (global < 0 ? g->global[mu] - 1 : global) == phases->edge ? phases->on_edge
                                                                     : phases->elsewhere;
}

#endif
