/* What a rational term keeps, and the range of its functions, which it widens as the spectrum of
 * K = F^+ F moves. All functions here are collective. */
#ifndef QCU_HMC_RATIONAL_RANGE_H
#define QCU_HMC_RATIONAL_RANGE_H

#include "../solve/filter.h"
#include "quark_term.h"
#include "rational.h"

/* The poles of the force with shifts in [from, below), in a whole term or one split off it. */
typedef struct qcu_poles {
    qcu_term *term, *whole;
    double from, below;
} qcu_poles;

typedef struct qcu_rational_flavours {
    qcu_poles poles;
    qcu_quark_term_params solves;
    qcu_form form;
    qcu_doublet doublet; /* without an operator for single flavours */
    uint64_t watched[2]; /* the links and parameters whose spectrum is in the range */
    double power, error, force_error;
    qcu_rational energy, refresh, force;   /* without poles until they are made */
    qcu_rational inverse_root, force_root; /* of a regulator: R^(-p/2), and a coarse R^(p/2) */
    double room[QCU_BOUNDS_ROOM];
} qcu_rational_flavours;

/* K^-p; for p = 1 that is one pole at zero. */
QCU_PRIVATE bool qcu_approximate_weight(const qcu_rational_flavours *f, double lowest,
                                        double highest, double error, qcu_rational *r) {
    const qcu_rational inverse = {-1, lowest, highest, 0, 1, 0, {0}, {1}};
    if (f->power == 1)
        *r = inverse;
    return f->power == 1 ||
           qcu_approximate_power(f->poles.term->context, -f->power, lowest, highest, error, r);
}

QCU_PRIVATE bool qcu_set_range(qcu_rational_flavours *f, double lowest, double highest) {
    qcu_context *context = f->poles.term->context;
    qcu_rational energy = QCU_ZEROED;
    const bool ok =
        qcu_approximate_weight(f, lowest, highest, f->error, &energy) &&
        qcu_approximate_power(context, f->power / 2, lowest, highest, f->error / 2, &f->refresh) &&
        (!f->solves.heavy || qcu_approximate_power(context, -f->power / 2, lowest, highest,
                                                   f->error / 2, &f->inverse_root));
    if (ok)
        f->energy = energy;
    return qcu_all_ok(context, ok);
}

/* K or R, which take shifts. */
QCU_PRIVATE qcu_problem qcu_rational_problem(qcu_rational_flavours *f, qcu_dirac *dirac,
                                             double tolerance) {
    const qcu_solve_params solver = qcu_term_solver(&f->solves, f->form, tolerance);
    qcu_problem problem = qcu_problem_of(dirac, NULL, &solver);
    problem.doublet = f->doublet.dirac ? &f->doublet : NULL;
    return problem;
}

QCU_PRIVATE bool qcu_prepare_exactly(qcu_rational_flavours *f, qcu_dirac *dirac, qcu_system *k,
                                     qcu_scope *scope) {
    const qcu_problem problem = qcu_rational_problem(f, dirac, 0);
    return qcu_all_ok(scope->context,
                      qcu_check_term_operators(scope->context, &f->solves, f->form)) &&
           qcu_prepare_system(k, scope, &problem, f->form, f->poles.term->pseudofermion,
                              QCU_EXACT_LINKS);
}

/* Widens the range to hold one operator's spectrum. Ritz values lie above the lowest eigenvalue, so
 * that happens before they reach its end. */
QCU_PRIVATE bool qcu_hold_spectrum(qcu_rational_flavours *f, qcu_dirac *dirac) {
    const qcu_spinor *phi = f->poles.term->pseudofermion;
    qcu_context *context = phi->context;
    const double *known = dirac->bounds;
    if (known[0] > 0)
        return (f->energy.poles && f->energy.lowest <= known[0] && f->energy.highest >= known[1]) ||
               qcu_set_range(f, known[0], fmax(known[1], 2 * known[0]));
    qcu_scope scope = qcu_scope_open(context);
    const qcu_field fields[3] = {qcu_take_like(&scope, phi), qcu_take_like(&scope, phi),
                                 qcu_take_like(&scope, phi)};
    const double dimension = qcu_live_volume(context) * qcu_parities_of(phi->sites) *
                             phi->shape.copies * phi->shape.reals / 4;
    qcu_system k;
    int64_t steps = 0;
    const qcu_hermitian_operator normal = {&k.op, QCU_NORMAL, 1, &steps};
    qcu_random random = QCU_ZEROED;
    qcu_spectrum_bounds b = QCU_ZEROED;
    const bool ok =
        qcu_prepare_exactly(f, dirac, &k, &scope) &&
        qcu_find_bounds(&normal, fields, 0, dimension, &random, f->room, &b) &&
        QCU_REQUIRE(context, steps < QCU_MOST_BOUND_STEPS && b.lowest > 1e-12 * b.top,
                    "the quark operator is too near singular for a rational term: F^+ F has "
                    "eigenvalues from below %.3g to %.3g",
                    b.lowest, b.top);
    qcu_scope_close(&scope);

    const bool low = !f->energy.poles || b.lowest / 2 < f->energy.lowest,
               high = !f->energy.poles || b.top > f->energy.highest;
    return ok && (!(low || high) || qcu_set_range(f, low ? b.lowest / 16 : f->energy.lowest,
                                                  high ? 1.25 * b.top : f->energy.highest));
}

QCU_PRIVATE bool qcu_watch_spectrum(qcu_rational_flavours *f, const qcu_term *term) {
    const uint64_t now[2] = {qcu_gauge_version(term->gauge), f->solves.quark->params_epoch};
    const bool ok = memcmp(now, f->watched, sizeof now) == 0 ||
                    (qcu_hold_spectrum(f, f->solves.quark) &&
                     (!f->solves.heavy || qcu_hold_spectrum(f, f->solves.heavy)));
    if (ok)
        memcpy(f->watched, now, sizeof now);
    return ok;
}

#endif
