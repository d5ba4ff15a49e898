/* A host code's operator, resident on the device. It is `factor` times qcu's M, so a source is
 * divided by that factor on its way in, and an image multiplied on its way out. */
#ifndef QCU_HOST_SOLVER_H
#define QCU_HOST_SOLVER_H

#include "../field/gauge_import.h"
#include "../field/import.h"
#include "../invert/calls.h"
#include "api.h"

struct qcu_solver {
    qcu_context *context;
    uint64_t serial;
    qcu_host_system host;
    qcu_gauge *gauge;
    qcu_dirac *dirac;
    qcu_layout solution_layout;
    qcu_dirac *variant; /* what a dialect means by a twisted Schur complement, once one is used */
    uint64_t variant_epoch; /* of dirac's parameters, when it took its own from them */
};

/* How many of `links` are set tells which of the three forms they have. */
QCU_PRIVATE bool qcu_load_host_links(qcu_gauge *gauge, const void *const links[4],
                                     const qcu_layout *layout) {
    return qcu_load_gauge(gauge->context, gauge, links, layout,
                          links[2] || links[3] ? QCU_DIRECTION_INDEX
                          : links[1]           ? QCU_COLOUR_INDEX
                                               : QCU_ONE_ARRAY);
}

/* The host code's form over qcu's. */
QCU_PRIVATE double qcu_host_factor(const qcu_host_system *host, qcu_form form, qcu_mode mode) {
    return form == QCU_SCHUR_SYMMETRIC ? 1
                                       : pow(qcu_or_one(host->factor), mode == QCU_NORMAL ? 2 : 1);
}

/* A factor that the import takes out of the links is lost unless the operator has it too. */
QCU_PRIVATE bool qcu_check_restored_boundaries(qcu_context *context, const qcu_layout *links,
                                               const qcu_dirac_params *params) {
    bool ok = true;
    for (int mu = 0; ok && mu < 4; ++mu) {
        const qcu_boundary *stored = &links->stored_boundary[mu];
        const bool is_default =
            mu == 3 && stored->kind == QCU_BOUNDARY_ANTIPERIODIC &&
            (stored->origin - params->boundary[3].origin) % context->geometry.global[3] == 0;
        ok = QCU_MATCH(context,
                       params->boundary[mu].kind != QCU_BOUNDARY_DEFAULT || is_default ||
                           (stored->kind != QCU_BOUNDARY_ANTIPERIODIC && stored->angle == 0),
                       "stored_boundary[%d] takes a factor out of the links that the default "
                       "boundary does not put back; set the operator's boundary[%d] too",
                       mu, mu);
    }
    return ok;
}

QCU_API void qcu_solver_destroy(qcu_solver *solver) {
    if (!solver)
        return;
    qcu_dirac_destroy(solver->variant);
    qcu_dirac_destroy(solver->dirac);
    qcu_gauge_destroy(solver->gauge);
    qcu_host_free(solver);
}

QCU_API qcu_status qcu_solver_create(qcu_context *context, const qcu_host_system *host,
                                     qcu_solver **solver) {
    if (solver)
        *solver = NULL;
    if (!qcu_enter_outer(context, __func__))
        return qcu_leave(context);
    qcu_solver *s = QCU_NEW(context, qcu_solver, 1);
    if (qcu_all_ok(context,
                   s && QCU_REQUIRE_SET(context, host) && QCU_REQUIRE_SET(context, solver) &&
                       qcu_check_kind(context, host->kind) &&
                       qcu_check_sites(context, host->schur_sites) &&
                       qcu_check_number(context, host->factor, "factor") &&
                       qcu_check_restored_boundaries(context, &host->link_layout, &host->dirac))) {
        const qcu_dirac_params params = qcu_translate_params(&host->spinor_layout, host->dirac);
        s->context = context;
        s->serial = qcu_next_serial(context);
        s->host = *host;
        s->solution_layout = host->solution_layout ? *host->solution_layout : host->spinor_layout;
        if (qcu_gauge_create(context, &s->gauge) == QCU_OK &&
            qcu_dirac_create(context, s->gauge, &params, &s->dirac) == QCU_OK &&
            qcu_load_host_links(s->gauge, host->links, &host->link_layout)) {
            *solver = s;
            s = NULL;
        }
    }
    qcu_solver_destroy(s);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_solver_load_links(qcu_context *context, qcu_solver *solver,
                                         const void *const links[4]) {
    if (QCU_BEGIN(context, QCU_OWN(context, solver)) &&
        qcu_load_host_links(solver->gauge, links ? links : solver->host.links,
                            &solver->host.link_layout) &&
        links)
        memcpy((void *)solver->host.links, (const void *)links, sizeof solver->host.links);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_solver_set_params(qcu_context *context, qcu_solver *solver,
                                         const qcu_dirac_params *params) {
    if (qcu_enter_outer(context, __func__) &&
        qcu_all_ok(context,
                   QCU_OWN(context, solver) && QCU_REQUIRE_SET(context, params) &&
                       qcu_check_restored_boundaries(context, &solver->host.link_layout, params))) {
        const qcu_dirac_params own = qcu_translate_params(&solver->host.spinor_layout, *params);
        qcu_dirac_set_params(context, solver->dirac, &own);
    }
    return qcu_leave(context);
}

QCU_API qcu_gauge *qcu_solver_gauge(qcu_solver *solver) { return solver ? solver->gauge : NULL; }
QCU_API qcu_dirac *qcu_solver_dirac(qcu_solver *solver) { return solver ? solver->dirac : NULL; }

/* Collective: the operator of a form as the host code means it, or NULL. openQCD's Schur complement
 * has its twist on the even sites only, and tmLQCD's Qsw_pm_psi is F^+ F at the opposite twist. */
QCU_PRIVATE qcu_dirac *qcu_host_dirac(qcu_solver *solver, qcu_form form, qcu_mode mode) {
    qcu_context *context = solver->context;
    const qcu_dialect dialect = solver->host.spinor_layout.dialect;
    qcu_dirac_params params = solver->dirac->params;
    if (form == QCU_FULL ||
        !(dialect == QCU_OPENQCD_DIALECT
              ? params.twist != 0
              : dialect == QCU_TMLQCD_DIALECT && mode == QCU_NORMAL && qcu_is_twisted(&params)))
        return solver->dirac;
    if (dialect == QCU_TMLQCD_DIALECT) {
        params = qcu_scale_twists(params, -1);
    } else {
        params.twist_even += params.twist;
        params.twist = 0;
    }
    if (!QCU_CHECK(context, !solver->dirac->supplied, QCU_ERROR_UNSUPPORTED,
                   "this code's twisted Schur complement needs qcu's own clover term; or state its "
                   "twists in twist_even and twist_odd, with QCU_NO_DIALECT") ||
        (solver->variant_epoch != solver->dirac->params_epoch &&
         (solver->variant ? qcu_dirac_set_params(context, solver->variant, &params)
                          : qcu_dirac_create(context, solver->gauge, &params, &solver->variant))))
        return NULL;
    solver->variant_epoch = solver->dirac->params_epoch;
    return solver->variant;
}

/* Checks the solver and the form, and gives the pattern of its vectors, in f64. */
QCU_PRIVATE bool qcu_check_host_form(qcu_context *context, const qcu_solver *solver, qcu_form form,
                                     qcu_mode mode, qcu_field *like) {
    if (!QCU_OWN(context, solver) || !QCU_REQUIRE(context, form == QCU_FULL || qcu_is_schur(form),
                                                  "form must be QCU_FULL or a Schur complement"))
        return false;
    const qcu_host_system *host = &solver->host;
    const qcu_sites sites =
        form == QCU_FULL ? QCU_ALL_SITES : qcu_sites_of(host->schur_sites == QCU_ODD_SITES);
    *like = qcu_pattern(context, QCU_F64, sites, 1, 1 + (host->kind == QCU_GORKOV));
    return qcu_check_form(context, form, mode, sites) &&
           QCU_MATCH(
               context,
               form == QCU_FULL || host->schur_sites ||
                   host->spinor_layout.dialect != QCU_TMLQCD_DIALECT,
               "schur_sites is not set, and the default is even, but tmLQCD's are odd; set it");
}

/* Between the columns of a field and as many arrays, which are `factor` times them. The scale of
 * the host code's layout would cancel, and is left out. */
QCU_PRIVATE bool qcu_move_for_host(qcu_layout layout, qcu_flow flow, const qcu_field *field,
                                   const void *const *arrays, double factor) {
    layout.scale = factor;
    for (int i = 0; i < field->columns && qcu_all_ok(field->context, true); ++i) {
        const qcu_field column = qcu_column_view(field, i, 1);
        qcu_move_field(field->context, &column, arrays[i], &layout, QCU_OF_SPINORS, flow);
    }
    return qcu_all_ok(field->context, true);
}

QCU_PRIVATE qcu_storage qcu_host_storage(const qcu_solver *solver) {
    return solver->solution_layout.precision == QCU_F32 ? QCU_F32 : QCU_F64;
}

/* `count` solutions: of as many sources, or with shifts of one. */
typedef struct qcu_host_solve {
    int count;
    const void *const *x, *const *b;
    const double *shifts;
    qcu_solve_params params;
    qcu_solve_result *results;
} qcu_host_solve;

/* A solve that falls short still hands back its best x. */
QCU_PRIVATE void qcu_solve_for_host(qcu_solver *solver, const qcu_field *like, qcu_host_solve s) {
    qcu_context *context = solver->context;
    qcu_error *error = &context->comm.error;
    const double factor = qcu_host_factor(&solver->host, s.params.form, s.params.mode);
    qcu_scope scope = qcu_scope_open(context);
    const qcu_field x = qcu_take_field(&scope, like, qcu_host_storage(solver), s.count),
                    b = qcu_take_field(&scope, like, QCU_F64, s.shifts ? 1 : s.count);
    double *shifts = s.shifts ? QCU_NEW(context, double, (size_t)s.count) : NULL;
    for (int i = 0; shifts && i < s.count; ++i)
        shifts[i] = s.shifts[i] / factor;
    qcu_fill_solve_defaults(&s.params, x.storage);
    s.params.tolerance /= s.params.absolute ? fabs(factor) : 1;
    qcu_dirac *dirac =
        qcu_all_ok(context, true) ? qcu_host_dirac(solver, s.params.form, s.params.mode) : NULL;
    const qcu_problem problem = qcu_problem_of(dirac, NULL, &s.params);
    if (dirac && qcu_move_for_host(solver->host.spinor_layout, QCU_IMPORT, &b, s.b, factor) &&
        (!s.params.use_guess || qcu_move_for_host(solver->solution_layout, QCU_IMPORT, &x, s.x, 1)))
        qcu_call_solver(context, error->call, shifts ? qcu_with_shifts(problem, shifts) : problem,
                        &x, &b, s.results);
    for (int i = 0; s.results && i < x.columns; ++i)
        s.results[i].absolute_residual *= fabs(factor);
    const qcu_error outcome = *error;
    qcu_withdraw(error, QCU_ERROR_STAGNATED);
    qcu_withdraw(error, QCU_ERROR_MAX_ITERATIONS);
    if (error->status == QCU_OK &&
        qcu_move_for_host(solver->solution_layout, QCU_EXPORT, &x, s.x, 1))
        *error = outcome;
    qcu_host_free(shifts);
    qcu_scope_close(&scope);
}

QCU_PRIVATE qcu_status qcu_call_for_host(qcu_context *context, const char *name, qcu_solver *solver,
                                         qcu_host_solve s, qcu_sources sources) {
    const bool has_shifts = sources == QCU_SOURCES_PER_SHIFT;
    const int count = s.count;
    qcu_field like = QCU_ZEROED;
    bool set = s.x && s.b;
    for (int i = 0; i < count; ++i) {
        set = set && s.x[i] && s.b[has_shifts ? 0 : i];
        if (s.results)
            s.results[i] = qcu_unknown_result();
    }
    if (qcu_enter_outer(context, name) &&
        qcu_all_ok(
            context,
            qcu_check_host_form(context, solver, s.params.form, s.params.mode, &like) &&
                qcu_check_storage(context, qcu_host_storage(solver), "spinor_layout.precision") &&
                QCU_REQUIRE(context, count > 0, "count is %d", count) &&
                QCU_REQUIRE_SAME(context, count) &&
                qcu_require_same(context, s.params.use_guess, "use_guess") &&
                QCU_REQUIRE(context, s.shifts || !has_shifts, "shifts is NULL") &&
                QCU_REQUIRE(context, set, "x or b is NULL")))
        qcu_solve_for_host(solver, &like, s);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_solver_solve_batch(qcu_context *context, qcu_solver *solver, int count,
                                          void *const x[], const void *const b[],
                                          const qcu_solve_params *params,
                                          qcu_solve_result *results) {
    const qcu_host_solve s = {
        count, (const void *const *)x, b, NULL, qcu_problem_of(NULL, NULL, params).params, results};
    return qcu_call_for_host(context, __func__, solver, s, QCU_SOURCE_PER_COLUMN);
}

QCU_API qcu_status qcu_solver_solve_shifts(qcu_context *context, qcu_solver *solver, int count,
                                           const double *shifts, void *const x[], const void *b,
                                           const qcu_solve_params *params,
                                           qcu_solve_result *results) {
    qcu_host_solve s = {
        count,  (const void *const *)x, &b, shifts, qcu_problem_of(NULL, NULL, params).params,
        results};
    s.params.mode = QCU_NORMAL;
    return qcu_call_for_host(context, __func__, solver, s, QCU_SOURCES_PER_SHIFT);
}

QCU_API qcu_status qcu_solver_solve(qcu_context *context, qcu_solver *solver, void *x,
                                    const void *b, const qcu_solve_params *params,
                                    qcu_solve_result *result) {
    qcu_enter_outer(context, __func__);
    qcu_solver_solve_batch(context, solver, 1, &x, &b, params, result);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_solver_apply(qcu_context *context, qcu_solver *solver, qcu_form form,
                                    qcu_mode mode, void *out, const void *in) {
    qcu_field like = QCU_ZEROED;
    if (!qcu_enter_outer(context, __func__) ||
        !qcu_all_ok(context, qcu_check_host_form(context, solver, form, mode, &like)))
        return qcu_leave(context);
    qcu_scope scope = qcu_scope_open(context);
    const qcu_field image = qcu_take_like(&scope, &like), source = qcu_take_like(&scope, &like);
    const void *const target = out;
    qcu_dirac *dirac = qcu_all_ok(context, true) ? qcu_host_dirac(solver, form, mode) : NULL;
    if (dirac && qcu_move_for_host(solver->host.spinor_layout, QCU_IMPORT, &source, &in, 1) &&
        qcu_apply_form(dirac, form, mode, &image, &source))
        qcu_move_for_host(solver->host.spinor_layout, QCU_EXPORT, &image, &target,
                          qcu_host_factor(&solver->host, form, mode));
    qcu_scope_close(&scope);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_solve_once(const qcu_context_params *lattice, const qcu_host_system *host,
                                  void *x, const void *b, const qcu_solve_params *params,
                                  qcu_solve_result *result, char *message) {
    qcu_context *context = NULL;
    qcu_solver *solver = NULL;
    if (result)
        *result = qcu_unknown_result();
    qcu_status status = qcu_context_create(&context, lattice);
    if (status == QCU_OK) {
        if (qcu_enter_outer(context, __func__) &&
            qcu_solver_create(context, host, &solver) == QCU_OK &&
            qcu_solver_solve(context, solver, x, b, params, result) == QCU_OK)
            qcu_device_wait(&context->device);
        status = qcu_leave(context);
    }
    if (message)
        snprintf(message, QCU_MESSAGE_SIZE, "%s",
                 status == QCU_OK ? ""
                 : context        ? qcu_message(context)
                                  : qcu_status_text(status));
    qcu_solver_destroy(solver);
    qcu_context_destroy(context);
    return status;
}

#endif
