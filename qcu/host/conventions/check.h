/* The convention check: a host code's operator and qcu's are applied to the same noise. If they
 * differ, the orders of the sites are tried in turn, and for each the rest is measured: directions
 * and gamma matrices (fit_structure.h), then couplings and boundaries (fit_numbers.h). A
 * description is offered only after the two operators have agreed under it. */
#ifndef QCU_HOST_CONVENTIONS_CHECK_H
#define QCU_HOST_CONVENTIONS_CHECK_H

#include "advice.h"
#include "fit_numbers.h"

typedef struct qcu_search {
    qcu_probing *probing;
    const qcu_host_system *given;
    qcu_host_system best;
    qcu_advice advice;
    bool found;
} qcu_search;

/* A wrong guess may be refused, which is no failure of the check. False after a real one. */
QCU_PRIVATE bool qcu_search_goes_on(const qcu_search *s) {
    qcu_error *error = &s->probing->context->comm.error;
    if (!s->probing->host_failed &&
        (error->status == QCU_ERROR_ARGUMENT || error->status == QCU_ERROR_NOT_FINITE))
        error->status = QCU_OK;
    return error->status == QCU_OK && !(s->found && s->advice.weight <= 1);
}

/* Three orders of the parities, times the given order of the axes and all 24. */
enum { QCU_SITE_ORDERS = 3 * 25 };

/* Order 0 is the given one. False for one that repeats another, or cannot be. */
QCU_PRIVATE bool qcu_vary_sites(qcu_layout *layout, int which) {
    int axes[4] = {0, 1, 2, 3};
    for (int i = 0, rest = which / 3 - 1; which >= 3 && i < 3; rest /= 4 - i++) {
        const int other = i + rest % (4 - i), axis = axes[other];
        axes[other] = axes[i];
        axes[i] = axis;
    }
    const bool repeats = which >= 3 && qcu_same_order(axes, layout->axis_order);
    if (which >= 3)
        memcpy(layout->axis_order, axes, sizeof axes);
    if (which % 3)
        layout->order = (qcu_site_order)(1 + ((layout->order ? layout->order - 1 : 0) + which) % 3);
    return !repeats &&
           (which % 3 == 0 || (!layout->site_table && layout->link_format != QCU_LINKS_PAIRED));
}

/* Completes a guess at the order of the sites. */
QCU_PRIVATE void qcu_try_description(qcu_search *s, const qcu_response *response,
                                     qcu_host_system host) {
    qcu_probing *p = s->probing;
    qcu_spin_matrix gamma[4];
    double deviation = 1;
    if (!qcu_fit_directions(p, response, &host, gamma))
        return;
    qcu_fit_basis(gamma, &host.spinor_layout);
    if ((s->found && qcu_advice_of(s->given, &host).weight >= s->advice.weight) ||
        !qcu_fit_numbers(p, &host) || !qcu_measure_deviation(p, &host, &deviation))
        return;
    const qcu_advice advice = qcu_advice_of(s->given, &host);
    if (deviation < p->tolerance && (!s->found || advice.weight < s->advice.weight)) {
        s->found = true;
        s->best = host;
        s->advice = advice;
    }
}

/* The links' axes are as given or like the spinors'; if those are as given, any. */
QCU_PRIVATE void qcu_search_descriptions(qcu_search *s) {
    for (int spinors = 0; spinors < QCU_SITE_ORDERS && qcu_search_goes_on(s); ++spinors) {
        qcu_host_system host = *s->given;
        qcu_response response;
        if (!qcu_vary_sites(&host.spinor_layout, spinors) ||
            !qcu_measure_response(s->probing, host.spinor_layout, &response))
            continue;
        for (int links = 0; links < QCU_SITE_ORDERS && qcu_search_goes_on(s); ++links) {
            host.link_layout = s->given->link_layout;
            if ((spinors < 3 || links < 3 || links / 3 == spinors / 3) &&
                qcu_vary_sites(&host.link_layout, links))
                qcu_try_description(s, &response, host);
        }
    }
    qcu_search_goes_on(s);
}

/* Layouts may differ among the ranks, but not in what decides the course of the search. */
QCU_PRIVATE bool qcu_require_same_conventions(qcu_context *context, const qcu_layout *layout,
                                              const char *name) {
    qcu_comm *comm = &context->comm;
    const double members[] = {(double)layout->order,           (double)!layout->site_table,
                              (double)layout->link_format,     (double)layout->reversed_hop,
                              (double)layout->reversed_gamma5, layout->csw_factor};
    return qcu_comm_require_same_numbers(comm, members, (int)(sizeof members / sizeof *members),
                                         name) &&
           qcu_comm_require_same_numbers(comm, (const double *)layout->spin_map, 32, name) &&
           qcu_comm_require_same(comm, layout->axis_order, sizeof layout->axis_order, name) &&
           qcu_comm_require_same(comm, layout->direction_order, sizeof layout->direction_order,
                                 name);
}

/* The most that rounding explains in an operator of single precision. */
#define QCU_SINGLE_DEVIATION 5e-6

/* A host code with f64 arrays may still compute a part in single precision. */
QCU_PRIVATE void qcu_explain_deviation(qcu_probing *p, const qcu_host_system *host,
                                       qcu_convention_report *report) {
    const int *extent = p->context->geometry.global;
    const bool searchable = host->kind == QCU_FOUR_SPIN && extent[0] > 2 && extent[1] > 2 &&
                            extent[2] > 2 && extent[3] > 2;
    const qcu_gauge as_given = *p->gauge;
    qcu_search s = QCU_ZEROED;
    s.probing = p;
    s.given = host;
    if (searchable)
        qcu_search_descriptions(&s);
    if (searchable && !s.found && p->tolerance < QCU_SINGLE_DEVIATION &&
        report->deviation > QCU_SINGLE_DEVIATION) {
        p->tolerance = QCU_SINGLE_DEVIATION;
        qcu_search_descriptions(&s);
    }
    report->mended = s.found && s.advice.weight > 0;
    if (report->mended)
        report->host = s.best;
    else
        qcu_check_no_boundary(&as_given, "the two operators differ");
    qcu_record_failure(
        &p->context->comm.error, QCU_ERROR_MISMATCH, "the operators differ by %.1e%s%s",
        report->deviation,
        report->mended ? ", but would agree with: "
        : report->deviation <= QCU_SINGLE_DEVIATION
            ? ", as if a part of the caller's were in single precision"
        : searchable ? ", and no site order, basis, coupling or boundary explains it; check the "
                       "strides, the site table, the order of rows and columns, and the halos"
                     : "; finding the cause needs four spins and extents of at least 4",
        report->mended ? s.advice.text : "");
}

QCU_API qcu_status qcu_check_conventions(qcu_context *context, const qcu_host_system *host,
                                         const qcu_host_operator *op,
                                         qcu_convention_report *report) {
    qcu_convention_report own = QCU_ZEROED;
    qcu_probing p = QCU_ZEROED;
    own.deviation = (double)NAN;
    if (host)
        own.host = *host;
    if (qcu_enter_outer(context, __func__) &&
        qcu_all_ok(context,
                   QCU_REQUIRE_SET(context, host) && qcu_check_kind(context, host->kind) &&
                       qcu_check_number(context, host->factor, "factor") &&
                       QCU_REQUIRE(context,
                                   op && op->apply && op->in && op->out && op->in != op->out,
                                   "op needs its apply function and two arrays")) &&
        qcu_start_probing(&p, context, host->kind)) {
        p.op = op;
        p.tolerance =
            host->spinor_layout.precision == QCU_F32 || host->link_layout.precision == QCU_F32
                ? QCU_SINGLE_DEVIATION
                : 1e-12;
        if (qcu_require_same(context, p.tolerance, "the layouts' precision") &&
            qcu_measure_deviation(&p, host, &own.deviation) && !(own.deviation < p.tolerance) &&
            qcu_all_ok(
                context,
                qcu_require_same_conventions(context, &host->spinor_layout, "spinor_layout") &&
                    qcu_require_same_conventions(context, &host->link_layout, "link_layout")))
            qcu_explain_deviation(&p, host, &own);
    }
    qcu_end_probing(&p);
    if (report)
        *report = own;
    return qcu_leave(context);
}

#endif
