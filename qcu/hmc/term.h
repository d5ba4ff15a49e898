/* The objects for terms of the action. */
#ifndef QCU_HMC_TERM_H
#define QCU_HMC_TERM_H

#include "../gauge/action.h"
#include "history.h"

struct qcu_term {
    qcu_context *context;
    uint64_t serial;
    qcu_gauge *gauge;
    qcu_gauge_action action;
    qcu_quark_term_params params; /* with the defaults filled in; no quark in a gauge term */
    qcu_form form;
    qcu_spinor *pseudofermion;
    qcu_history history;
    qcu_method method; /* params.method, or what that has fallen back on since the last refresh */
    int iterations;    /* since they were last read */
};

QCU_API void qcu_term_destroy(qcu_term *term) {
    if (!term)
        return;
    qcu_forget(&term->history);
    qcu_spinor_destroy(term->pseudofermion);
    qcu_dirac_destroy(term->params.quark);
    qcu_dirac_destroy(term->params.heavy);
    qcu_gauge_destroy(term->gauge);
    qcu_host_free(term);
}

/* Collective; NULL on failure. */
QCU_PRIVATE qcu_term *qcu_new_term(qcu_gauge *gauge, qcu_term **term) {
    qcu_context *context = gauge->context;
    qcu_term *created = (qcu_term *)qcu_host_allocate(&context->comm.error, 1, sizeof *created);
    if (!qcu_all_ok(context, created && QCU_REQUIRE_SET(context, term))) {
        qcu_host_free(created);
        return NULL;
    }
    created->context = created->history.context = context;
    created->serial = qcu_next_serial(context);
    created->gauge = gauge;
    ++gauge->references;
    return *term = created;
}

QCU_API qcu_status qcu_gauge_term_create(qcu_context *context, qcu_gauge *gauge,
                                         const qcu_gauge_action *action, qcu_term **term) {
    if (term)
        *term = NULL;
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context, qcu_check_gauge_action(context, gauge, action)) &&
        qcu_new_term(gauge, term))
        (*term)->action = *action;
    return qcu_leave(context);
}

/* The operators' parameters may change after the term is made, so each use checks them. */
QCU_PRIVATE bool qcu_check_term_operators(qcu_context *context, const qcu_quark_term_params *p,
                                          qcu_form form) {
    return QCU_REQUIRE(context, !p->heavy || !qcu_has_diquark(&p->heavy->params),
                       "heavy must have no diquark source") &&
           QCU_REQUIRE(
               context, form == QCU_FULL || !qcu_has_diquark(&p->quark->params),
               "quark has gained a diquark source, which needs a term on the whole lattice");
}

QCU_PRIVATE qcu_solve_params qcu_term_solver(const qcu_quark_term_params *p, qcu_form form,
                                             double tolerance) {
    qcu_solve_params solver = QCU_ZEROED;
    solver.tolerance = tolerance;
    solver.form = form;
    solver.mode = QCU_NORMAL;
    solver.method = p->method;
    solver.precision = p->precision;
    solver.max_iterations = p->max_iterations;
    return solver;
}

QCU_PRIVATE bool qcu_check_quark_term(qcu_context *context, const qcu_quark_term_params *p) {
    if (!QCU_REQUIRE(context, p != NULL, "params is NULL"))
        return false;
    const qcu_solve_params solver = qcu_term_solver(p, QCU_FULL, 0);
    const double choices[] = {(double)(p->heavy != NULL), (double)p->whole_lattice,
                              p->force_tolerance,         p->energy_tolerance,
                              (double)p->zero_guesses,    (double)p->method,
                              (double)p->precision,       (double)p->max_iterations};
    return qcu_comm_require_same_numbers(&context->comm, choices,
                                         (int)(sizeof choices / sizeof *choices), "params") &&
           QCU_REQUIRE_OWN(context, p->quark, "quark") &&
           (!p->heavy || (QCU_REQUIRE_OWN(context, p->heavy, "heavy") &&
                          QCU_CHECK(context, p->heavy->gauge == p->quark->gauge, QCU_ERROR_MISMATCH,
                                    "quark and heavy are on different gauge fields"))) &&
           qcu_check_term_operators(context, p, QCU_FULL) &&
           qcu_check_depth(context, p->history, "history") &&
           qcu_check_solve_params(context, &solver) &&
           QCU_REQUIRE(context,
                       p->force_tolerance >= 0 && p->force_tolerance < 1 &&
                           p->energy_tolerance >= 0 && p->energy_tolerance < 1,
                       "force_tolerance is %g and energy_tolerance %g; each must be from 0 "
                       "to below 1",
                       p->force_tolerance, p->energy_tolerance);
}

QCU_API qcu_status qcu_quark_term_create(qcu_context *context, const qcu_quark_term_params *params,
                                         qcu_term **term) {
    if (term)
        *term = NULL;
    if (!qcu_enter(context, __func__) ||
        !qcu_all_ok(context, qcu_check_quark_term(context, params)) ||
        !qcu_new_term(params->quark->gauge, term))
        return qcu_leave(context);
    qcu_term *t = *term;
    t->params = *params;
    ++params->quark->references;
    if (params->heavy)
        ++params->heavy->references;
    t->params.force_tolerance = params->force_tolerance != 0 ? params->force_tolerance : 1e-9;
    t->params.energy_tolerance = params->energy_tolerance != 0 ? params->energy_tolerance : 1e-11;
    t->history.depth = params->zero_guesses ? 0 : params->history ? params->history : 4;
    t->method = params->method;
    t->form = params->whole_lattice || qcu_has_diquark(&params->quark->params)
                  ? QCU_FULL
                  : QCU_SCHUR_ASYMMETRIC;
    const qcu_spinor_params kind = {QCU_F64, t->form == QCU_FULL ? QCU_ALL_SITES : QCU_EVEN_SITES,
                                    1, QCU_FOUR_SPIN};
    if (qcu_spinor_create(context, &kind, &t->pseudofermion) != QCU_OK) {
        qcu_term_destroy(t);
        *term = NULL;
    }
    return qcu_leave(context);
}

QCU_API qcu_spinor *qcu_term_pseudofermion(qcu_term *term) {
    return term ? term->pseudofermion : NULL;
}

#endif
