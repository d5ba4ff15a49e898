/* The convention check: a host code's operator and qcu's are applied to the same noise. If they
 * differ, the orders of the sites are tried in turn, and for each the rest is measured: directions
 * and gamma matrices (fit_structure.h), then couplings and boundaries (fit_numbers.h). A
 * description is offered only after the two operators have agreed under it. Without one,
 * the check says where they differ (locate.h). */
#ifndef QCU_HOST_CONVENTIONS_CHECK_H
#define QCU_HOST_CONVENTIONS_CHECK_H

#include "fit_numbers.h"
#include "locate.h"
#include "variants.h"

/* Whether to look for a description with fewer mistakes than the best one, whose weight is 0 until
 * there is one. */
QCU_PRIVATE bool qcu_search_goes_on(const qcu_mending *best) {
    return qcu_forgive_guess(best->probing) && best->weight != 1;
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

/* Completes a guess at the order of the sites, and keeps it if it is the best so far. */
QCU_PRIVATE void qcu_try_description(qcu_mending *best, const qcu_host_system *given,
                                     const qcu_host_system *guess, const qcu_star response[4]) {
    static const char *const orders[] = {"PACKED", "LEXICOGRAPHIC", "EVEN_ODD", "ODD_EVEN"};
    const qcu_layout *old = &given->spinor_layout, *now = &guess->spinor_layout;
    qcu_mending m = {best->probing, *guess, "", 0};
    qcu_spin_matrix gamma[4];
    double deviation = 1;
    /* The same mistake in both layouts counts once. */
    qcu_advise_on_order(&m, 1, "spinor_layout.axis_order", old->axis_order, now->axis_order);
    qcu_advise_on_order(&m, m.weight == 0, "link_layout.axis_order", given->link_layout.axis_order,
                        guess->link_layout.axis_order);
    if (old->order != now->order)
        qcu_advise(&m, 1, "spinor_layout.order = QCU_ORDER_%s", orders[now->order]);
    if (given->link_layout.order != guess->link_layout.order)
        qcu_advise(&m, old->order == now->order, "link_layout.order = QCU_ORDER_%s",
                   orders[guess->link_layout.order]);
    const int limit = best->weight ? best->weight : INT32_MAX;
    if (m.weight >= limit || !qcu_fit_directions(&m, response, gamma))
        return;
    qcu_fit_basis(&m, gamma);
    if (m.weight < limit && qcu_fit_numbers(&m) && m.weight < limit &&
        qcu_measure_deviation(m.probing, &m.host, &deviation) && deviation < m.probing->tolerance)
        *best = m;
}

/* The links' axes are as given or like the spinors'; if those are as given, any. */
QCU_PRIVATE void qcu_search_descriptions(qcu_mending *best, const qcu_host_system *given) {
    for (int spinors = 0; qcu_search_goes_on(best) && spinors < QCU_SITE_ORDERS; ++spinors) {
        qcu_host_system guess = *given;
        qcu_star response[4];
        if (!qcu_vary_sites(&guess.spinor_layout, spinors) ||
            !qcu_measure_response(best->probing, guess.spinor_layout, response))
            continue;
        for (int links = 0; qcu_search_goes_on(best) && links < QCU_SITE_ORDERS; ++links) {
            guess.link_layout = given->link_layout;
            if ((spinors < 3 || links < 3 || links / 3 == spinors / 3) &&
                qcu_vary_sites(&guess.link_layout, links))
                qcu_try_description(best, given, &guess, response);
        }
    }
}

/* Layouts may differ among the ranks, but not in what decides the course of the search. */
QCU_PRIVATE bool qcu_require_same_conventions(qcu_context *context, const qcu_layout *layout,
                                              const char *name) {
    const double members[] = {(double)layout->order,           (double)!layout->site_table,
                              (double)layout->link_format,     (double)layout->reversed_hop,
                              (double)layout->reversed_gamma5, layout->csw_factor};
    return QCU_SAME_NUMBERS(context, members, name) &&
           qcu_comm_require_same_numbers(&context->comm, (const double *)layout->spin_map, 32,
                                         name) &&
           QCU_SAME_BYTES(context, layout->axis_order, name) &&
           QCU_SAME_BYTES(context, layout->direction_order, name);
}

/* The most that rounding explains in an operator of single precision. */
#define QCU_SINGLE_DEVIATION 5e-6

/* A host code with f64 arrays may still compute a part in single precision. */
QCU_PRIVATE void qcu_explain_deviation(qcu_probing *p, const qcu_host_system *host,
                                       qcu_convention_report *report) {
    const int *extent = p->context->geometry.global;
    const bool searchable = host->kind == QCU_FOUR_SPIN && extent[0] > 2 && extent[1] > 2 &&
                            extent[2] > 2 && extent[3] > 2 && !qcu_is_bounded(p->context) &&
                            !p->op->diagonal,
               slight = report->deviation <= QCU_SINGLE_DEVIATION;
    const qcu_gauge as_given = *p->gauge;
    const double tolerance = p->tolerance;
    qcu_mending best = {p, *host, "", 0};
    qcu_try_diagonals(&best);
    if (!best.weight)
        qcu_find_stored_boundary(&best);
    if (searchable && !best.weight)
        qcu_search_descriptions(&best, host);
    if (searchable && !best.weight && p->tolerance < QCU_SINGLE_DEVIATION && !slight) {
        p->tolerance = QCU_SINGLE_DEVIATION;
        qcu_search_descriptions(&best, host);
    }
    report->mended = best.weight > 0;
    report->host = best.host;
    p->tolerance = tolerance;
    const bool partly = report->mended || qcu_locate_difference(&best);
    if (!report->mended)
        qcu_check_no_boundary(&as_given, best.advice);
    qcu_record_failure(
        &p->context->comm.error, QCU_ERROR_MISMATCH, "the operators differ by %.1e%s%s%s",
        report->deviation, report->mended ? ", but would agree with: " : ": ", best.advice,
        report->mended ? ""
        : slight       ? ", as if a part of the caller's were in single precision; see op.tolerance"
        : partly && searchable ? ""
        : searchable
            ? ", and no site order, basis, coupling or boundary explains it; check the "
              "strides, the site table, the grid, the order of rows and columns, and the halos"
            : "; finding the cause needs four spins, extents of at least 4, a periodic "
              "lattice and qcu's own clover term");
}

/* Operators may agree on links that are not in the group, which are slower and unfit for HMC. */
QCU_PRIVATE void qcu_review_links(qcu_probing *p, qcu_convention_report *report) {
    qcu_mending m = {p, report->host, "", 0};
    report->other_stored_boundary = qcu_find_stored_boundary(&m);
    report->host = m.host;
    if (report->other_stored_boundary)
        qcu_log(p->context, "conventions: the links are in the group with %s", m.advice);
}

QCU_PRIVATE void qcu_compare_operators(qcu_context *context, const qcu_host_system *host,
                                       const qcu_host_operator *op, qcu_convention_report *report) {
    const bool single =
        host->spinor_layout.precision == QCU_F32 || host->link_layout.precision == QCU_F32;
    qcu_probing p = QCU_ZEROED;
    qcu_spinor_params like = QCU_ZEROED;
    qcu_dirac_params any = QCU_ZEROED;
    like.kind = host->kind;
    any.kappa = 1;
    p.context = context;
    p.op = op;
    p.tolerance = op->tolerance != 0 ? op->tolerance : single ? QCU_SINGLE_DEVIATION : 1e-12;
    p.plain = QCU_NEW(context, qcu_complex_f64, QCU_STAR_ENTRIES * qcu_local_volume(context));
    if (qcu_all_ok(context, qcu_require_same(context, single, "the layouts' precision")) &&
        !qcu_spinor_create(context, &like, &p.source) &&
        !qcu_spinor_create(context, &like, &p.theirs) &&
        !qcu_spinor_create(context, &like, &p.own) && !qcu_gauge_create(context, &p.gauge) &&
        !qcu_dirac_create(context, p.gauge, &any, &p.dirac) &&
        qcu_measure_deviation(&p, host, &report->deviation)) {
        if (report->deviation < p.tolerance)
            qcu_review_links(&p, report);
        else if (qcu_all_ok(
                     context,
                     qcu_require_same_conventions(context, &host->spinor_layout, "spinor_layout") &&
                         qcu_require_same_conventions(context, &host->link_layout, "link_layout")))
            qcu_explain_deviation(&p, host, report);
    }
    qcu_dirac_destroy(p.dirac);
    qcu_gauge_destroy(p.gauge);
    qcu_spinor_destroy(p.own);
    qcu_spinor_destroy(p.theirs);
    qcu_spinor_destroy(p.source);
    qcu_host_free(p.plain);
}

QCU_API qcu_status qcu_check_conventions(qcu_context *context, const qcu_host_system *host,
                                         const qcu_host_operator *op,
                                         qcu_convention_report *report) {
    qcu_convention_report own = QCU_ZEROED;
    own.deviation = (double)NAN;
    if (host)
        own.host = *host;
    if (qcu_enter_outer(context, __func__) &&
        qcu_all_ok(context,
                   QCU_REQUIRE_SET(context, host) && qcu_check_kind(context, host->kind) &&
                       qcu_check_number(context, host->factor, "factor") &&
                       QCU_REQUIRE(context,
                                   op && op->apply && op->in && op->out && op->in != op->out,
                                   "op needs its apply function and two arrays") &&
                       qcu_check_number(context, op->tolerance, "op.tolerance") &&
                       QCU_REQUIRE(context, op->tolerance >= 0 && op->tolerance < 0.01,
                                   "op.tolerance is %g, but must be below 0.01", op->tolerance) &&
                       qcu_require_same(context, !op->diagonal, "whether op.diagonal is NULL")))
        qcu_compare_operators(context, host, op, &own);
    if (report)
        *report = own;
    return qcu_leave(context);
}

#endif
