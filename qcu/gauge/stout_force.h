/* The chain rule through stout smearing. A step is U' = exp(i Q) U, where Q is 2 rho times the
 * force of the sum of all Re tr plaquette. With ad X = i [Q, X], a force F' on U' is on U
 *
 *     F = F' - ad L + the force of 2 rho L . Q at fixed L,    L = sum (-ad)^k F' / (k + 1)!.
 *
 * L . Q is made of plaquettes with i L U in place of one link, as rectangles are with detours. */
#ifndef QCU_GAUGE_STOUT_FORCE_H
#define QCU_GAUGE_STOUT_FORCE_H

#include "action.h"
#include "stout.h"

typedef struct qcu_stout_force_arguments {
    qcu_walk walk;
    qcu_links force, marked;
    double rho;
    int terms; /* of L */
} qcu_stout_force_arguments;

#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../gauge/stout_force.inc.h"
#include "../core/each_storage.h"

struct qcu_stout_links {
    qcu_context *context;
    uint64_t serial;
    int references, steps;
    double rho;
    qcu_gauge **levels;   /* the thin links, then those after each step */
    uint64_t versions[2]; /* of the first and the last, when they agreed */
};

/* Collective. */
QCU_PRIVATE bool qcu_follow_thin_links(qcu_stout_links *s) {
    qcu_context *context = s->context;
    const char *call = context->comm.error.call;
    const qcu_field *thin = &s->levels[0]->field, *smeared = &s->levels[s->steps]->field;
    const bool stale = s->versions[0] != thin->version + 1 || s->versions[1] != smeared->version;
    bool ok = qcu_all_ok(context, true);
    for (int step = 0; ok && stale && step < s->steps; ++step)
        ok = qcu_smear_stout(context, s->levels[step], s->rho, 1, false, s->levels[step + 1]) ==
             QCU_OK;
    s->versions[0] = ok ? thin->version + 1 : 0;
    s->versions[1] = smeared->version;
    context->comm.error.call = call;
    return ok;
}

/* Collective: from a force on the smeared links to that on the thin ones. */
QCU_PRIVATE bool qcu_chain_stout_force(const qcu_stout_links *s, const qcu_algebra *force) {
    qcu_context *context = s->context;
    qcu_scope scope = qcu_scope_open(context);
    const qcu_field marked = qcu_take_matrices(&scope, 4);
    qcu_stout_force_arguments a = QCU_ZEROED;
    qcu_action_arguments plaquettes = QCU_ZEROED;
    a.force = plaquettes.force = qcu_links_of(&force->field);
    a.marked = plaquettes.detours = qcu_links_of(&marked);
    a.rho = s->rho;
    plaquettes.weight = 2 * s->rho;
    double size = 1; /* a bound on the next term, as |ad| <= 12 rho */
    while (size > 1e-16)
        size *= 12 * fabs(s->rho) / (++a.terms + 1);
    const bool ok = qcu_all_ok(context, true);
    for (int step = s->steps - 1; ok && step >= 0; --step) {
        a.walk = plaquettes.walk = qcu_walk_of(s->levels[step]);
        qcu_clear_on_static_links(&force->field);
        QCU_WALK(context, stout_insertions, &a, 4);
        qcu_exchange_detours(&marked);
        QCU_WALK(context, rectangle_force, &plaquettes, 4);
    }
    if (ok)
        qcu_clear_on_static_links(&force->field);
    qcu_scope_close(&scope);
    return ok;
}

QCU_API void qcu_stout_links_destroy(qcu_stout_links *links) {
    if (!links || --links->references > 0)
        return;
    for (int step = 0; step <= links->steps; ++step)
        qcu_gauge_destroy(links->levels[step]);
    qcu_host_free(links);
}

QCU_API qcu_status qcu_stout_links_create(qcu_context *context, qcu_gauge *thin, double rho,
                                          int steps, qcu_stout_links **links) {
    if (links)
        *links = NULL;
    if (!QCU_BEGIN(context,
                   QCU_OWN(context, thin) && QCU_REQUIRE_SET(context, links) &&
                       qcu_check_stout_weight(context, rho, steps, 4) &&
                       QCU_REQUIRE(context, fabs(rho) <= 0.5 && steps >= 1 && steps <= 1000,
                                   "rho is %g and steps %d, but a force needs |rho| up to "
                                   "0.5, and 1 to 1000 steps",
                                   rho, steps)))
        return qcu_leave(context);
    qcu_stout_links *s = (qcu_stout_links *)qcu_host_allocate(
        &context->comm.error, 1, sizeof *s + (size_t)(steps + 1) * sizeof(qcu_gauge *));
    if (!qcu_all_ok(context, s != NULL)) {
        qcu_host_free(s);
        return qcu_leave(context);
    }
    const qcu_stout_links made = {context, qcu_next_serial(context), 1,     steps,
                                  rho,     (qcu_gauge **)(s + 1),    {0, 0}};
    *s = made;
    s->levels[0] = qcu_gauge_retain(thin);
    for (int step = 1; step <= steps && qcu_gauge_create(context, &s->levels[step]) == QCU_OK;
         ++step)
        continue;
    if (s->levels[steps] && qcu_follow_thin_links(s))
        *links = s;
    else
        qcu_stout_links_destroy(s);
    return qcu_leave(context);
}

QCU_API qcu_gauge *qcu_stout_links_gauge(qcu_stout_links *links) {
    return links ? links->levels[links->steps] : NULL;
}

QCU_API qcu_status qcu_stout_links_update(qcu_context *context, qcu_stout_links *links) {
    if (QCU_BEGIN(context, QCU_OWN(context, links)))
        qcu_follow_thin_links(links);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_stout_force(qcu_context *context, qcu_stout_links *links,
                                   qcu_algebra *force) {
    if (QCU_BEGIN(context,
                  QCU_OWN(context, links) && qcu_check_f64_algebra(context, force, "force") &&
                      QCU_REQUIRE(context,
                                  links->versions[0] == links->levels[0]->field.version + 1,
                                  "the thin links have changed since qcu_stout_links_update")))
        qcu_chain_stout_force(links, force);
    return qcu_leave(context);
}

#endif
