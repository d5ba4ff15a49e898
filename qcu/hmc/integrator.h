/* Nested symmetric integrators (Sexton and Weingarten). A step of a level alternates momentum steps
 * p -> p - e F, with the forces of that level's terms, and link moves. Each link move is an
 * integration by the next level, and on the last U -> exp(i e p) U. Momentum steps wait until the
 * links move, so that adjacent ones of a level take one force. */
#ifndef QCU_HMC_INTEGRATOR_H
#define QCU_HMC_INTEGRATOR_H

#include "../gauge/action.h"
#include "../gauge/motion.h"
#include "term.h"

#define QCU_INTEGRATOR_NAME(id, name) name,

QCU_API const char *qcu_integrator_name(qcu_integrator integrator) {
    static const char *const names[] = {QCU_INTEGRATOR_LIST(QCU_INTEGRATOR_NAME)};
    return (unsigned)integrator < QCU_INTEGRATOR_COUNT ? names[integrator] : "unknown";
}

/* A step alternates between the momenta and the links, `moves` times. These are its shares of
 * the time, up to the middle. */
typedef struct qcu_scheme {
    int moves;
    double shares[6];
} qcu_scheme;

QCU_PRIVATE qcu_scheme qcu_scheme_of(qcu_integrator integrator) {
    const double lambda = 0.1931833275037836, r1 = 0.08398315262876693, r2 = 0.2539785108410595,
                 r3 = 0.6822365335719091, r4 = -0.03230286765269967;
    const qcu_scheme leapfrog = {1, {0.5, 1}}, omf2 = {2, {lambda, 0.5, 1 - 2 * lambda}},
                     omf4 = {5, {r1, r2, r3, r4, 0.5 - r1 - r3, 1 - 2 * (r2 + r4)}};
    return integrator == QCU_LEAPFROG ? leapfrog : integrator == QCU_OMF2 ? omf2 : omf4;
}

typedef struct qcu_integration {
    qcu_gauge *gauge;
    qcu_algebra *momenta;
    const qcu_dynamics *dynamics;
    double waiting[QCU_MAX_LEVELS]; /* the momentum step that each level still owes */
} qcu_integration;

/* Term n of all levels, or NULL. */
enum { QCU_ALL_TERMS = QCU_MAX_LEVELS * QCU_LEVEL_TERMS };
QCU_PRIVATE qcu_term *qcu_term_at(const qcu_dynamics *dynamics, int n) {
    return dynamics->levels[n / QCU_LEVEL_TERMS].terms[n % QCU_LEVEL_TERMS];
}

/* Collective: takes the momentum steps that wait, of all levels in one sum. */
QCU_PRIVATE bool qcu_step_momenta(qcu_integration *in) {
    qcu_force_sum sum = qcu_begin_force_sum(in->gauge, in->momenta);
    bool ok = qcu_goes_on(in->gauge->context);
    for (int n = 0; ok && n < QCU_ALL_TERMS; ++n) {
        qcu_term *term = qcu_term_at(in->dynamics, n);
        ok = !term || in->waiting[n / QCU_LEVEL_TERMS] == 0 ||
             qcu_add_term_force(&sum, term, -in->waiting[n / QCU_LEVEL_TERMS]);
    }
    memset(in->waiting, 0, sizeof in->waiting);
    return qcu_end_force_sum(&sum);
}

/* Collective: integrates over `length` on this level; below the last, that is a link move. */
/* NOLINTNEXTLINE(misc-no-recursion): one call per level */
QCU_PRIVATE bool qcu_run_level(qcu_integration *in, int depth, double length) {
    if (depth == QCU_MAX_LEVELS || in->dynamics->levels[depth].steps == 0) {
        const bool ok = qcu_step_momenta(in);
        if (ok)
            qcu_move_links(in->gauge, length, in->momenta, QCU_REUNITARISED);
        return ok;
    }
    const qcu_level *level = &in->dynamics->levels[depth];
    const qcu_scheme scheme = qcu_scheme_of(level->integrator);
    for (int step = 0; step < level->steps; ++step)
        for (int i = 0; i <= 2 * scheme.moves; ++i) {
            const double time =
                scheme.shares[i <= scheme.moves ? i : 2 * scheme.moves - i] * length / level->steps;
            if (i % 2 == 0)
                in->waiting[depth] += time;
            else if (!qcu_run_level(in, depth + 1, time))
                return false;
        }
    return true;
}

QCU_PRIVATE bool qcu_run_dynamics(qcu_gauge *gauge, qcu_algebra *momenta,
                                  const qcu_dynamics *dynamics) {
    qcu_integration in = {gauge, momenta, dynamics, {0}};
    return qcu_run_level(&in, 0, qcu_or_one(dynamics->length)) && qcu_step_momenta(&in);
}

QCU_PRIVATE bool qcu_check_level(qcu_context *context, const qcu_gauge *gauge,
                                 const qcu_dynamics *dynamics, int depth) {
    const qcu_level *level = &dynamics->levels[depth];
    bool ok = QCU_REQUIRE(context, (unsigned)level->integrator < QCU_INTEGRATOR_COUNT,
                          "levels[%d].integrator is %d, which is no qcu_integrator", depth,
                          (int)level->integrator) &&
              QCU_REQUIRE(context, level->steps >= (depth == 0), "levels[%d].steps is %d", depth,
                          level->steps) &&
              QCU_REQUIRE(context, !level->steps || depth == 0 || dynamics->levels[depth - 1].steps,
                          "levels[%d] follows a level without steps", depth) &&
              qcu_require_same(context, level->integrator, "levels") &&
              qcu_require_same(context, level->steps, "levels");
    for (int i = 0; ok && i < QCU_LEVEL_TERMS; ++i) {
        const qcu_term *term = level->terms[i];
        qcu_require_same(context, term ? (double)term->serial : 0, "levels");
        ok = !term ||
             (QCU_REQUIRE(context, level->steps > 0, "levels[%d] has terms, but no steps", depth) &&
              QCU_MATCH(context, term->gauge == gauge,
                        "levels[%d].terms[%d] is on another gauge field", depth, i));
        for (int earlier = 0; ok && term && earlier < depth * QCU_LEVEL_TERMS + i; ++earlier)
            ok = QCU_REQUIRE(context, qcu_term_at(dynamics, earlier) != term,
                             "levels[%d].terms[%d] is there twice; more flavours need a term each",
                             depth, i);
    }
    return ok;
}

QCU_PRIVATE bool qcu_check_dynamics(qcu_context *context, const qcu_gauge *gauge,
                                    const qcu_dynamics *dynamics) {
    bool ok = QCU_OWN(context, gauge) && QCU_REQUIRE_SET(context, dynamics) &&
              qcu_check_number(context, dynamics->length, "length") &&
              qcu_check_periodic_action(gauge);
    for (int depth = 0; ok && depth < QCU_MAX_LEVELS; ++depth)
        ok = qcu_check_level(context, gauge, dynamics, depth);
    return qcu_all_ok(context, ok) && qcu_check_in_group(gauge);
}

#endif
