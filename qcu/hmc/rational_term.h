/* A fraction of a pair of flavours (RHMC). With K = F^+ F as in flavours.h, and p half the
 * flavours,
 *
 *     S = phi^+ K^-p phi - 2 p ln |det A_oo|,    phi = K^(p/2) eta.
 *
 * For a doublet, F and A are those of dirac/wilson/doublet.h. For staggered quarks K is M^+ M on
 * the even sites, and p a quarter of the flavours. With a regulator, whose F^+ F is R,
 *
 *     S = b^+ K^-p b,    b = R^(p/2) phi.
 *
 * Both powers are rational functions to the stated error, on a range that every refresh and energy
 * holds against K's spectrum. The force has a coarser one, which the accept step corrects. All
 * functions here are collective. */
#ifndef QCU_HMC_RATIONAL_TERM_H
#define QCU_HMC_RATIONAL_TERM_H

#include "../dirac/wilson/doublet_force.h"
#include "pole_solves.h"

QCU_PRIVATE qcu_status qcu_refresh_rational(qcu_context *context, void *self, qcu_random *random) {
    qcu_rational_flavours *f = (qcu_rational_flavours *)self;
    qcu_term *term = f->poles.term;
    qcu_begin_trajectory_solves(f->solves.quark);
    if (!qcu_watch_spectrum(f, term))
        return context->comm.error.status;
    if (f->force.lowest != f->energy.lowest || f->force.highest != f->energy.highest)
        f->force.poles = 0;
    qcu_scope scope = qcu_scope_open(context);
    const qcu_spinor noise = qcu_take_like(&scope, term->pseudofermion);
    if (qcu_all_ok(context, true))
        qcu_fill_noise(&noise, QCU_NOISE_GAUSSIAN, random);
    const qcu_spinor b = qcu_apply_rational(qcu_all_poles(f, f->solves.quark, &f->refresh), &scope,
                                            &noise),
                     phi = f->solves.heavy ? qcu_apply_rational(qcu_all_poles(f, f->solves.heavy,
                                                                              &f->inverse_root),
                                                                &scope, &b)
                                           : b;
    if (qcu_all_ok(context, true))
        qcu_convert(&phi, term->pseudofermion);
    qcu_scope_close(&scope);
    return context->comm.error.status;
}

/* Each phi^+ x is taken as 2 Re phi^+ x - x^+ (K + shift) x. */
QCU_PRIVATE qcu_status qcu_rational_energy(qcu_context *context, void *self, qcu_energy *energy) {
    qcu_rational_flavours *f = (qcu_rational_flavours *)self;
    qcu_term *term = f->poles.term;
    if (!qcu_watch_spectrum(f, term))
        return context->comm.error.status;
    const qcu_rational *r = &f->energy;
    qcu_scope scope = qcu_scope_open(context);
    const qcu_spinor b = f->solves.heavy
                             ? qcu_apply_rational(qcu_all_poles(f, f->solves.heavy, &f->refresh),
                                                  &scope, term->pseudofermion)
                             : *term->pseudofermion,
                     *phi = &b,
                     x = qcu_solve_poles(qcu_all_poles(f, f->solves.quark, r), &scope, phi),
                     image = qcu_take_like(&scope, phi);
    qcu_system system;
    bool ok = qcu_prepare_exactly(f, f->solves.quark, &system, &scope) &&
              qcu_quadratic_energy(r->constant, phi, phi, phi, "the pseudofermion", energy);
    for (int k = 0; ok && k < r->poles; ++k) {
        const qcu_spinor column = qcu_column_view(&x, k, 1);
        qcu_energy part = {0, 0};
        qcu_apply_operator(&system.op, QCU_NORMAL, &image, &column);
        QCU_BLAS(axpy, qcu_reals(r->shifts[k], 0, 0), &column, &image);
        ok = qcu_quadratic_energy(r->residues[k], &column, phi, &image, "a solution", &part);
        *energy = qcu_energy_sum(*energy, part);
    }
    if (ok && f->doublet.dirac)
        qcu_add_to_energy(energy, -2 * f->power * f->doublet.log_det);
    else if (ok && f->form != QCU_FULL)
        qcu_add_odd_determinant(f->solves.quark, -2 * f->power, energy);
    qcu_scope_close(&scope);
    return context->comm.error.status;
}

/* With chi = K^-p b, the change of b adds 2 Re chi^+ db = -sum a_k 2 Re u_k^+ dR v_k, where v and u
 * solve R's poles for phi and chi. That is half the difference of the forms in u + v and u - v. */
QCU_PRIVATE bool qcu_add_regulator_force(qcu_pole_solves s, qcu_force_sum *sum, double coefficient,
                                         const qcu_spinor *v, const qcu_spinor *chi) {
    qcu_scope scope = qcu_scope_open(chi->context);
    const qcu_spinor u = qcu_solve_poles(s, &scope, chi);
    bool ok = qcu_all_ok(chi->context, true);
    for (int k = 0; ok && k < s.count; ++k) {
        const qcu_spinor own_u = qcu_column_view(&u, k, 1), own_v = qcu_column_view(v, k, 1);
        for (int side = 1; ok && side >= -1; side -= 2) {
            const qcu_quark_action action = {
                s.dirac, s.f->form,     NULL, &own_u, -side * coefficient * s.r->residues[k] / 2,
                0,       QCU_ALL_SITES, NULL};
            QCU_BLAS(axpy, qcu_reals(side > 0 ? 1 : -2, 0, 0), &own_v, &own_u);
            ok = qcu_add_quark_force(sum, action);
        }
    }
    qcu_scope_close(&scope);
    return ok;
}

QCU_PRIVATE bool qcu_make_force_functions(qcu_rational_flavours *f, const qcu_term *term) {
    const qcu_rational *range = &f->energy;
    return (range->poles || qcu_watch_spectrum(f, term)) &&
           (f->force.poles ||
            qcu_all_ok(term->context,
                       (!f->solves.heavy ||
                        qcu_approximate_power(term->context, f->power / 2, range->lowest,
                                              range->highest, f->force_error, &f->force_root)) &&
                           qcu_approximate_weight(f, range->lowest, range->highest, f->force_error,
                                                  &f->force)));
}

/* dS = -2 Re (F x)^+ dF x for each pole, with the root of its residue in x. The determinant and the
 * function's constant go with the whole term. */
QCU_PRIVATE qcu_status qcu_poles_force(qcu_context *context, void *self, double coefficient,
                                       qcu_force_sum *sum) {
    const qcu_poles *poles = (const qcu_poles *)self;
    qcu_rational_flavours *f = (qcu_rational_flavours *)poles->whole->self;
    const qcu_rational *r = &f->force;
    if (!qcu_make_force_functions(f, poles->term))
        return context->comm.error.status;
    int first = 0, count = 0;
    for (int k = 0; k < r->poles; ++k) {
        first += r->shifts[k] < poles->from;
        count += r->shifts[k] >= poles->from && r->shifts[k] < poles->below;
    }
    const bool whole = poles->term == poles->whole, determinant = whole && f->form != QCU_FULL;
    const qcu_pole_solves own = {f,     poles->term, f->solves.quark,          r,
                                 first, count,       f->solves.force_tolerance},
                          root = {f, poles->term,         f->solves.heavy,          &f->force_root,
                                  0, f->force_root.poles, f->solves.force_tolerance};
    const qcu_spinor *phi = poles->whole->pseudofermion;
    qcu_scope scope = qcu_scope_open(context);
    const qcu_spinor v = qcu_solve_poles(root, &scope, phi),
                     b = root.count ? qcu_sum_poles(root, &scope, root.r->constant, phi, &v) : *phi,
                     x = qcu_solve_poles(own, &scope, &b);
    if (root.count) {
        const qcu_spinor chi = qcu_sum_poles(own, &scope, whole ? r->constant : 0, &b, &x);
        qcu_add_regulator_force(root, sum, coefficient, &v, &chi);
    }
    const bool ok = qcu_all_ok(context, true);
    for (int k = 0; ok && k < count; ++k) {
        const qcu_spinor column = qcu_column_view(&x, k, 1);
        QCU_BLAS(ax, qcu_reals(sqrt(r->residues[first + k]), 0, 0), &column);
    }
    const qcu_quark_action action = {
        f->solves.quark,   f->form,      NULL,
        count ? &x : NULL, -coefficient, determinant ? -2 * f->power * coefficient : 0,
        QCU_ODD_SITES,     NULL};
    if (ok && (count || determinant) && f->doublet.dirac)
        qcu_add_doublet_force(sum, &f->doublet, action);
    else if (ok && (count || determinant))
        qcu_add_quark_force(sum, action);
    qcu_scope_close(&scope);
    return context->comm.error.status;
}

QCU_PRIVATE void qcu_destroy_rational(void *self) {
    qcu_rational_flavours *f = (qcu_rational_flavours *)self;
    if (f->doublet.dirac)
        qcu_free_doublet(&f->doublet);
    qcu_spinor_destroy(f->poles.term->pseudofermion);
    qcu_dirac_destroy(f->solves.quark);
    qcu_dirac_destroy(f->solves.heavy);
}

QCU_PRIVATE bool qcu_check_flavours(qcu_context *context, const qcu_rational_term_params *p) {
    const double n = qcu_or_one(p->flavours);
    return qcu_has_skew_hop(p->quark)
               ? QCU_REQUIRE(context, n == 4 || (n >= 0.02 && n <= 3.98),
                             "flavours is %g, but must be from 0.02 to 3.98, or 4; more take "
                             "several terms",
                             n)
               : QCU_REQUIRE(
                     context, n >= 0.01 && n <= 1.99,
                     "flavours is %g, but must be from 0.01 to 1.99; a pair is a quark term", n);
}

/* Also says how the term solves. */
QCU_PRIVATE bool qcu_check_rational_term(qcu_context *context, const qcu_rational_term_params *p,
                                         qcu_quark_term_params *solves) {
    if (!QCU_REQUIRE(context, p != NULL, "params is NULL"))
        return false;
    solves->quark = p->quark;
    solves->whole_lattice = p->whole_lattice;
    solves->force_tolerance = p->force_tolerance != 0 ? p->force_tolerance : 1e-8;
    solves->energy_tolerance = p->energy_tolerance != 0 ? p->energy_tolerance : 1e-11;
    solves->max_iterations = p->max_iterations;
    const double numbers[] = {p->flavours, p->error,           p->force_error, p->lowest,
                              p->highest,  (double)p->doublet, p->mubar,       p->epsbar};
    return qcu_check_quark_term(context, solves) &&
           qcu_check_number(context, p->mubar + p->epsbar, "mubar or epsbar") &&
           QCU_REQUIRE(context, p->doublet ? !p->whole_lattice : p->mubar == 0 && p->epsbar == 0,
                       "mubar and epsbar need doublet, which excludes whole_lattice") &&
           (!p->doublet || qcu_check_doublet_quark(context, p->quark)) &&
           QCU_SAME_NUMBERS(context, numbers, "params") && qcu_check_flavours(context, p) &&
           (p->error == 0 || qcu_check_rational_error(context, p->error, "error")) &&
           (p->force_error == 0 ||
            qcu_check_rational_error(context, p->force_error, "force_error")) &&
           ((p->lowest == 0 && p->highest == 0) ||
            qcu_check_rational_range(context, p->lowest, p->highest));
}

QCU_API qcu_status qcu_rational_term_create(qcu_context *context,
                                            const qcu_rational_term_params *params,
                                            qcu_term **term) {
    const qcu_term_functions functions = {qcu_refresh_rational, qcu_rational_energy,
                                          qcu_poles_force, qcu_destroy_rational};
    qcu_quark_term_params solves = QCU_ZEROED;
    if (term)
        *term = NULL;
    if (!QCU_BEGIN(context, qcu_check_rational_term(context, params, &solves)) ||
        !qcu_new_term(params->quark->gauge, &functions, sizeof(qcu_rational_flavours), term))
        return qcu_leave(context);
    qcu_rational_flavours *f = (qcu_rational_flavours *)(*term)->self;
    const qcu_poles all = {*term, *term, 0, INFINITY};
    f->poles = all;
    f->solves = solves;
    const bool kept = qcu_keep_operators(&f->solves);
    f->form = qcu_term_form(&solves);
    f->doublet.dirac = params->doublet ? solves.quark : NULL;
    f->doublet.mubar = params->mubar;
    f->doublet.epsbar = params->epsbar;
    f->power = qcu_or_one(params->flavours) / (qcu_has_skew_hop(solves.quark) ? 4 : 2);
    f->error = params->error != 0 ? params->error : 1e-10;
    f->force_error = params->force_error != 0 ? params->force_error : 1e-6;
    if (!kept || !qcu_new_pseudofermion(*term, &solves, 1 + params->doublet) ||
        (params->lowest != 0 && !qcu_set_range(f, params->lowest, params->highest))) {
        qcu_term_destroy(*term);
        *term = NULL;
    }
    return qcu_leave(context);
}

QCU_PRIVATE qcu_status qcu_no_energy(qcu_context *context, void *self, qcu_energy *energy) {
    (void)context, (void)self, (void)energy;
    return QCU_OK;
}

QCU_PRIVATE void qcu_destroy_poles(void *self) { qcu_term_destroy(((qcu_poles *)self)->whole); }

QCU_API qcu_status qcu_rational_term_split(qcu_context *context, qcu_term *term, double shift,
                                           qcu_term **low_poles) {
    const qcu_term_functions functions = {NULL, qcu_no_energy, qcu_poles_force, qcu_destroy_poles};
    if (low_poles)
        *low_poles = NULL;
    if (!QCU_BEGIN(context, QCU_OWN(context, term) &&
                                QCU_REQUIRE(context, term->functions.force == qcu_poles_force,
                                            "term is not a rational term") &&
                                QCU_REQUIRE_SAME(context, shift)))
        return qcu_leave(context);
    qcu_poles *high = (qcu_poles *)term->self;
    if (QCU_REQUIRE(context, shift > high->from && shift < high->below,
                    "shift is %g, but the term's poles lie between %g and %g", shift, high->from,
                    high->below) &&
        qcu_new_term(term->gauge, &functions, sizeof *high, low_poles)) {
        const qcu_poles low = {*low_poles, qcu_retain_term(high->whole), high->from, shift};
        *(qcu_poles *)(*low_poles)->self = low;
        high->from = shift;
    }
    return qcu_leave(context);
}

QCU_API const qcu_rational *qcu_rational_of_term(const qcu_term *term) {
    return term && term->functions.force == qcu_poles_force
               ? &((const qcu_rational_flavours *)((const qcu_poles *)term->self)->whole->self)
                      ->energy
               : NULL;
}

#endif
