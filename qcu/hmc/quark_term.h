/* From qcu_quark_term_params to a pair or a ratio: the checks and the defaults. */
#ifndef QCU_HMC_QUARK_TERM_H
#define QCU_HMC_QUARK_TERM_H

#include "flavours.h"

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
           QCU_REQUIRE(context, !p->whole_lattice || !qcu_has_skew_hop(p->quark),
                       "whole_lattice has no meaning for staggered quarks") &&
           (!p->heavy || (QCU_REQUIRE_OWN(context, p->heavy, "heavy") &&
                          QCU_MATCH(context,
                                    p->heavy->family == p->quark->family &&
                                        p->heavy->shape.copies == p->quark->shape.copies,
                                    "quark and heavy act on different kinds of fields") &&
                          QCU_MATCH(context, p->heavy->gauge == p->quark->gauge,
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

QCU_PRIVATE qcu_form qcu_term_form(const qcu_quark_term_params *p) {
    return p->whole_lattice || qcu_has_diquark(&p->quark->params) || qcu_has_skew_hop(p->quark)
               ? QCU_FULL
               : QCU_SCHUR_ASYMMETRIC;
}

/* Collective: `p` gets references of its own, and the regulator if the quarks need one. */
QCU_PRIVATE bool qcu_keep_operators(qcu_quark_term_params *p) {
    const qcu_family *family = p->quark->family;
    ++p->quark->references;
    if (p->heavy)
        ++p->heavy->references;
    else if (family && family->new_regulator)
        return (p->heavy = family->new_regulator(p->quark)) != NULL;
    return true;
}

/* Collective. */
QCU_PRIVATE bool qcu_new_pseudofermion(qcu_term *term, const qcu_quark_term_params *p, int copies) {
    const bool whole = qcu_term_form(p) == QCU_FULL && !qcu_has_skew_hop(p->quark);
    qcu_field_params kind = {qcu_dirac_shape(p->quark), QCU_F64,
                             whole ? QCU_ALL_SITES : QCU_EVEN_SITES, 1};
    kind.shape.copies *= copies;
    return qcu_field_create(term->context, &kind, &term->pseudofermion) == QCU_OK;
}

QCU_API qcu_status qcu_quark_term_create(qcu_context *context, const qcu_quark_term_params *params,
                                         qcu_term **term) {
    const qcu_term_functions functions = {qcu_refresh_flavours, qcu_flavours_energy,
                                          qcu_flavours_force, qcu_destroy_flavours};
    if (term)
        *term = NULL;
    if (!QCU_BEGIN(
            context,
            qcu_check_quark_term(context, params) &&
                QCU_CHECK(context, !qcu_has_skew_hop(params->quark), QCU_ERROR_UNSUPPORTED,
                          "staggered quarks take a rational term, for any flavours up to 4")) ||
        !qcu_new_term(params->quark->gauge, &functions, sizeof(qcu_flavours), term))
        return qcu_leave(context);
    qcu_flavours *f = (qcu_flavours *)(*term)->self;
    f->term = *term;
    f->history.context = context;
    f->history.scope = qcu_scope_open(context);
    f->params = *params;
    const bool kept = qcu_keep_operators(&f->params);
    f->params.force_tolerance = params->force_tolerance != 0 ? params->force_tolerance : 1e-9;
    f->params.energy_tolerance = params->energy_tolerance != 0 ? params->energy_tolerance : 1e-11;
    f->history.depth = params->zero_guesses ? 0 : params->history ? params->history : 4;
    f->method = params->method;
    f->form = qcu_term_form(params);
    if (!kept || !qcu_new_pseudofermion(*term, params, 1)) {
        qcu_term_destroy(*term);
        *term = NULL;
    }
    return qcu_leave(context);
}

#endif
