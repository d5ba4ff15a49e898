/* A term of the action: a gauge field, four functions and their state. The library's terms and a
 * caller's are called alike, and nothing here or in the integrator knows what a term computes. */
#ifndef QCU_HMC_TERM_H
#define QCU_HMC_TERM_H

#include "../blas/run.h"
#include "../field/sources.h"
#include "../gauge/force_sum.h"
#include "api.h"

struct qcu_term {
    qcu_context *context;
    uint64_t serial;
    int references;
    bool wrapped; /* by a stout term */
    bool monitored;
    qcu_gauge *gauge;
    qcu_term_functions functions;
    void *self;
    qcu_spinor *pseudofermion; /* that `self` owns and shows to the caller, or NULL */
    qcu_term_counts counts;
    bool has_energy; /* since its refresh */
    qcu_energy first_energy;

    /* While one of the functions runs. */
    int64_t *iterations;    /* where it counts them */
    const char *call;       /* the public call that it serves */
    uint64_t gauge_version; /* which it must leave */
    double started;
};

/* Collective: a term whose `self` is that many zeroed bytes, freed with it. */
QCU_PRIVATE bool qcu_new_term(qcu_gauge *gauge, const qcu_term_functions *functions,
                              size_t self_bytes, qcu_term **term) {
    qcu_context *context = gauge->context;
    qcu_term *created =
        (qcu_term *)qcu_host_allocate(&context->comm.error, 1, sizeof *created + self_bytes);
    if (!qcu_all_ok(context, created && QCU_REQUIRE_SET(context, term))) {
        qcu_host_free(created);
        return false;
    }
    created->context = context;
    created->serial = qcu_next_serial(context);
    created->references = 1;
    created->gauge = qcu_gauge_retain(gauge);
    created->functions = *functions;
    created->self = created + 1;
    *term = created;
    return true;
}

QCU_API qcu_status qcu_term_create(qcu_context *context, qcu_gauge *gauge,
                                   const qcu_term_functions *functions, void *self,
                                   qcu_term **term) {
    if (term)
        *term = NULL;
    if (QCU_BEGIN(context, QCU_OWN(context, gauge) && QCU_REQUIRE_SET(context, functions) &&
                               QCU_REQUIRE_SET(context, functions->energy) &&
                               QCU_REQUIRE_SET(context, functions->force) &&
                               qcu_require_same(context, functions->refresh != NULL,
                                                "functions->refresh")) &&
        qcu_new_term(gauge, functions, 0, term))
        (*term)->self = self;
    return qcu_leave(context);
}

QCU_PRIVATE qcu_term *qcu_retain_term(qcu_term *term) {
    ++term->references;
    return term;
}

QCU_API void qcu_term_destroy(qcu_term *term) {
    if (!term || --term->references > 0)
        return;
    if (term->functions.destroy)
        term->functions.destroy(term->self);
    qcu_gauge_destroy(term->gauge);
    qcu_host_free(term);
}

QCU_API qcu_spinor *qcu_term_pseudofermion(qcu_term *term) {
    return term ? term->pseudofermion : NULL;
}

QCU_API qcu_term_counts qcu_term_usage(const qcu_term *term) {
    const qcu_term_counts none = QCU_ZEROED;
    return term ? term->counts : none;
}

QCU_API void qcu_term_monitor(qcu_term *term, bool monitored) {
    if (term)
        term->monitored = monitored;
}

QCU_API void qcu_term_count_iterations(qcu_term *term, int64_t iterations) {
    if (term && term->iterations)
        *term->iterations += iterations;
}

/* Collective. The function's own calls to qcu would wipe out an earlier failure, so there must be
 * none. */
QCU_PRIVATE bool qcu_begin_term_call(qcu_term *term, int64_t *iterations) {
    term->iterations = iterations;
    term->call = term->context->comm.error.call;
    term->gauge_version = term->gauge->field.version;
    if (term->monitored)
        term->started = qcu_waited_seconds(term->context);
    return qcu_all_ok(term->context,
                      qcu_require_same(term->context, term->monitored, "qcu_term_monitor"));
}

/* Collective. If the function hands on the status of a call to qcu, that call's message stays. */
QCU_PRIVATE bool qcu_end_term_call(qcu_term *term, const char *function, qcu_status status) {
    qcu_context *context = term->context;
    term->iterations = NULL;
    if (term->monitored)
        term->counts.seconds += qcu_waited_seconds(context) - term->started;
    context->comm.error.call = term->call;
    if (status != context->comm.error.status)
        context->comm.error.status = QCU_OK;
    return qcu_all_ok(context,
                      QCU_CHECK(context, status == QCU_OK, status,
                                "a term's %s function returned \"%s\"", function,
                                qcu_status_text(status)) &&
                          QCU_REQUIRE(context, term->gauge->field.version == term->gauge_version,
                                      "a term's %s function has changed its links", function));
}

/* These are collective. */

QCU_PRIVATE bool qcu_refresh_term(qcu_term *term, qcu_random *random) {
    qcu_context *context = term->context;
    memset(&term->counts, 0, sizeof term->counts);
    term->has_energy = false;
    return !term->functions.refresh ||
           (qcu_begin_term_call(term, &term->counts.energy_iterations) &&
            qcu_end_term_call(term, "refresh",
                              term->functions.refresh(context, term->self, random)) &&
            qcu_all_ok(context, qcu_check_random(context, random)));
}

QCU_PRIVATE bool qcu_energy_of_term(qcu_term *term, qcu_energy *energy) {
    qcu_context *context = term->context;
    energy->coarse = energy->fine = 0;
    if (!qcu_begin_term_call(term, &term->counts.energy_iterations) ||
        !qcu_end_term_call(term, "energy", term->functions.energy(context, term->self, energy)))
        return false;
    term->first_energy = term->has_energy ? term->first_energy : *energy;
    term->has_energy = true;
    term->counts.action_change = qcu_energy_difference(*energy, term->first_energy);
    return qcu_all_ok(context,
                      qcu_check_number(context, energy->coarse + energy->fine, "a term's energy"));
}

QCU_PRIVATE bool qcu_call_force(qcu_force_sum *sum, qcu_term *term, double coefficient) {
    return qcu_begin_term_call(term, &term->counts.force_iterations) &&
           qcu_end_term_call(term, "force",
                             term->functions.force(term->context, term->self, coefficient, sum));
}

/* A force that is measured needs a sum of its own. */
QCU_PRIVATE bool qcu_add_term_force(qcu_force_sum *sum, qcu_term *term, double coefficient) {
    if (term->counts.forces++ > 0 || !term->monitored)
        return qcu_call_force(sum, term, coefficient);
    qcu_scope scope = qcu_scope_open(term->context);
    qcu_algebra force = qcu_take_algebra_field(&scope);
    qcu_force_sum own = qcu_begin_force_sum(term->gauge, &force);
    if (qcu_all_ok(term->context, true)) {
        qcu_field_clear(&force.field);
        qcu_call_force(&own, term, 1);
    }
    const bool ok = qcu_end_force_sum(&own);
    if (ok) {
        term->counts.force =
            sqrt(qcu_norm2_of(&force.field) / 4 / qcu_global_volume(term->context));
        QCU_BLAS(axpy, qcu_reals(coefficient, 0, 0), &force.field, &sum->force->field);
    }
    qcu_scope_close(&scope);
    return ok;
}

QCU_API qcu_status qcu_term_refresh(qcu_context *context, qcu_term *term, qcu_random *random) {
    if (QCU_BEGIN(context, QCU_OWN(context, term) && qcu_check_random(context, random)))
        qcu_refresh_term(term, random);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_term_energy(qcu_context *context, qcu_term *term, qcu_energy *energy) {
    if (QCU_BEGIN(context, QCU_OWN(context, term) && QCU_REQUIRE_SET(context, energy)))
        qcu_energy_of_term(term, energy);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_term_force(qcu_context *context, qcu_term *term, double coefficient,
                                  qcu_algebra *force) {
    if (QCU_BEGIN(context,
                  QCU_OWN(context, term) && qcu_check_force(context, coefficient, force))) {
        qcu_force_sum sum = qcu_begin_force_sum(term->gauge, force);
        qcu_add_term_force(&sum, term, coefficient);
        qcu_end_force_sum(&sum);
    }
    return qcu_leave(context);
}

#endif
