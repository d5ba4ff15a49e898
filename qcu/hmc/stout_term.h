/* Terms on stout links, as one term on the thin links. Their forces share one clover derivative and
 * one chain rule. All functions here are collective. */
#ifndef QCU_HMC_STOUT_TERM_H
#define QCU_HMC_STOUT_TERM_H

#include "../gauge/stout_force.h"
#include "term.h"

typedef struct qcu_stout_terms {
    qcu_term *outer, *inner[QCU_LEVEL_TERMS];
    int count;
    qcu_stout_links *links;
} qcu_stout_terms;

QCU_PRIVATE qcu_status qcu_end_stout_terms(const qcu_stout_terms *s) {
    s->outer->counts.force_iterations = s->outer->counts.energy_iterations = 0;
    for (int i = 0; i < s->count; ++i) {
        s->outer->counts.force_iterations += s->inner[i]->counts.force_iterations;
        s->outer->counts.energy_iterations += s->inner[i]->counts.energy_iterations;
    }
    return s->outer->context->comm.error.status;
}

QCU_PRIVATE qcu_status qcu_refresh_stout_terms(qcu_context *context, void *self,
                                               qcu_random *random) {
    const qcu_stout_terms *s = (const qcu_stout_terms *)self;
    bool ok = qcu_all_ok(context, qcu_follow_thin_links(s->links));
    for (int i = 0; ok && i < s->count; ++i)
        ok = qcu_refresh_term(s->inner[i], random);
    return qcu_end_stout_terms(s);
}

QCU_PRIVATE qcu_status qcu_stout_terms_energy(qcu_context *context, void *self,
                                              qcu_energy *energy) {
    const qcu_stout_terms *s = (const qcu_stout_terms *)self;
    bool ok = qcu_all_ok(context, qcu_follow_thin_links(s->links));
    for (int i = 0; ok && i < s->count; ++i) {
        qcu_energy part = {0, 0};
        ok = qcu_energy_of_term(s->inner[i], &part);
        *energy = qcu_energy_sum(*energy, part);
    }
    return qcu_end_stout_terms(s);
}

QCU_PRIVATE qcu_status qcu_stout_terms_force(qcu_context *context, void *self, double coefficient,
                                             qcu_force_sum *sum) {
    const qcu_stout_terms *s = (const qcu_stout_terms *)self;
    qcu_scope scope = qcu_scope_open(context);
    qcu_algebra force = qcu_take_algebra_field(&scope);
    if (qcu_follow_thin_links(s->links)) {
        qcu_field_clear(&force.field);
        qcu_force_sum smeared = qcu_begin_force_sum(qcu_stout_links_gauge(s->links), &force);
        for (int i = 0; i < s->count && qcu_add_term_force(&smeared, s->inner[i], 1); ++i)
            continue;
        if (qcu_end_force_sum(&smeared) && qcu_chain_stout_force(s->links, &force))
            QCU_BLAS(axpy, qcu_reals(coefficient, 0, 0), &force.field, &sum->force->field);
    }
    qcu_scope_close(&scope);
    return qcu_end_stout_terms(s);
}

QCU_PRIVATE void qcu_destroy_stout_terms(void *self) {
    const qcu_stout_terms *s = (const qcu_stout_terms *)self;
    for (int i = 0; i < s->count; ++i) {
        s->inner[i]->wrapped = false;
        qcu_term_destroy(s->inner[i]);
    }
    qcu_stout_links_destroy(s->links);
}

QCU_PRIVATE bool qcu_check_stout_terms(qcu_context *context, qcu_stout_links *links,
                                       qcu_term *const *terms, int count) {
    bool ok = QCU_OWN(context, links) && QCU_REQUIRE_SET(context, terms) &&
              QCU_REQUIRE(context, count >= 1 && count <= QCU_LEVEL_TERMS,
                          "count is %d, but must be 1 to %d", count, QCU_LEVEL_TERMS) &&
              QCU_REQUIRE_SAME(context, count);
    for (int i = 0; ok && i < count; ++i) {
        ok = QCU_REQUIRE_OWN(context, terms[i], "a term") &&
             QCU_MATCH(context, terms[i]->gauge == qcu_stout_links_gauge(links),
                       "terms[%d] is not on qcu_stout_links_gauge(links)", i);
        for (int earlier = 0; ok && earlier < i; ++earlier)
            ok = QCU_REQUIRE(context, terms[earlier] != terms[i],
                             "terms[%d] is there twice; more flavours need a term each", i);
        ok =
            ok && QCU_REQUIRE(context, !terms[i]->wrapped, "terms[%d] is in another stout term", i);
    }
    return ok;
}

QCU_API qcu_status qcu_stout_term_create(qcu_context *context, qcu_stout_links *links,
                                         qcu_term *const *terms, int count, qcu_term **term) {
    const qcu_term_functions functions = {qcu_refresh_stout_terms, qcu_stout_terms_energy,
                                          qcu_stout_terms_force, qcu_destroy_stout_terms};
    if (term)
        *term = NULL;
    if (!QCU_BEGIN(context, qcu_check_stout_terms(context, links, terms, count)) ||
        !qcu_new_term(links->levels[0], &functions, sizeof(qcu_stout_terms), term))
        return qcu_leave(context);
    qcu_stout_terms *s = (qcu_stout_terms *)(*term)->self;
    s->outer = *term;
    s->links = links;
    ++links->references;
    for (s->count = 0; s->count < count; ++s->count) {
        s->inner[s->count] = qcu_retain_term(terms[s->count]);
        terms[s->count]->wrapped = true;
    }
    return qcu_leave(context);
}

#endif
