/* The memory that a solve will take: a dry run of its attempts, on an operator that has no links
 * and only notes what it would derive from them. */
#ifndef QCU_INVERT_MEMORY_H
#define QCU_INVERT_MEMORY_H

#include "calls.h"

typedef enum qcu_link_kind { QCU_LINKS_IN_THE_GROUP, QCU_ANY_LINKS } qcu_link_kind;

/* Links, and all that the operator keeps. Outside the group, no compressed form serves. */
QCU_PRIVATE size_t qcu_operator_bytes(const qcu_dirac *dirac, qcu_link_kind kind) {
    const qcu_context *context = dirac->context;
    const qcu_dirac_needs *needs = dirac->needs;
    const size_t links = 8 * (size_t)context->geometry.all_sites;
    size_t bytes = links * qcu_link_bytes(QCU_F64, qcu_matrix_reals(context));
    for (int s = QCU_F64; s < QCU_STORAGE_END; ++s) {
        const qcu_storage storage = (qcu_storage)s;
        bytes += qcu_factor_bytes(context, QCU_ROW_PER_ITEM, QCU_F64, 2 * QCU_HOPS);
        if (qcu_has_clover(dirac))
            bytes +=
                (size_t)(2 * needs->term[s] + 2 * (storage == QCU_F64 && dirac->params.clover) +
                         needs->inverse_blocks[s][0] + needs->inverse_blocks[s][1]) *
                qcu_clover_bytes(context, storage);
        for (int form = 0; form < QCU_MOST_LINK_FORMS; ++form)
            if (needs->links[s][form])
                bytes +=
                    links * qcu_link_bytes(storage, kind == QCU_ANY_LINKS
                                                        ? qcu_matrix_reals(context)
                                                        : qcu_form_reals(context->colours, form));
    }
    return bytes;
}

QCU_PRIVATE void qcu_try_dry(const qcu_refinement *s, int attempt, int columns) {
    qcu_scope scope = qcu_scope_inside(&s->scope);
    const qcu_field trial = qcu_take_field(&scope, &s->r, QCU_F64, columns);
    qcu_progress progress[QCU_MAX_BATCH] = QCU_ZEROED;
    qcu_find_correction(s->problem, s->attempts[attempt], &trial, &trial, progress);
    qcu_scope_close(&scope);
}

/* For x and b like `fields`. Dry scopes hold nothing, and so need no closing. */
QCU_PRIVATE qcu_memory_need qcu_memory_of(const qcu_problem *problem, const qcu_field *fields) {
    const qcu_field batch = qcu_column_view(fields, 0, qcu_columns_together(problem, fields));
    const qcu_multigrid_advice unless_named = QCU_ZEROED;
    qcu_refinement s = QCU_ZEROED, around_slices = QCU_ZEROED;
    qcu_memory_need need = QCU_ZEROED;
    problem->forecast->held = 2 * (size_t)fields->columns * qcu_field_bytes(fields);
    if (problem->params.slice_tolerance != 0)
        qcu_prepare_refinement(&around_slices, problem, &batch);
    qcu_prepare_refinement(&s, problem, &batch);
    qcu_list_attempts(&s, unless_named);
    /* For `rounded`, which an x in f64 needs only at extreme scales. */
    const size_t column = qcu_field_bytes(fields);
    qcu_try_dry(&s, 0, batch.columns);
    need.usual = problem->forecast->peak + (fields->storage == QCU_F64 ? 0 : column) +
                 qcu_operator_bytes(problem->dirac, QCU_LINKS_IN_THE_GROUP);
    for (int attempt = 0; attempt < s.attempt_count; ++attempt) {
        qcu_try_dry(&s, attempt, batch.columns);
        qcu_try_dry(&s, attempt, 1);
    }
    need.most =
        problem->forecast->peak + column + qcu_operator_bytes(problem->dirac, QCU_ANY_LINKS);
    return need;
}

QCU_API qcu_status qcu_solve_memory(qcu_context *context, const qcu_dirac_params *dirac,
                                    const qcu_spinor_params *fields, const qcu_solve_params *params,
                                    qcu_memory_need *need) {
    static const qcu_spinor_params plain = QCU_ZEROED;
    if (!QCU_BEGIN(context, qcu_check_dirac_members(context, dirac, false)))
        return qcu_leave(context);
    fields = fields ? fields : &plain;
    const qcu_field like =
        qcu_pattern(context, qcu_or_f64(fields->storage), fields->sites,
                    fields->columns ? fields->columns : 1, 1 + (fields->kind == QCU_GORKOV));
    qcu_dirac described = QCU_ZEROED;
    qcu_dirac_needs needs = QCU_ZEROED;
    qcu_forecast forecast = QCU_ZEROED;
    qcu_problem problem = qcu_problem_of(&described, NULL, params);
    described.context = context;
    described.params = *dirac;
    described.couplings = qcu_couplings_of(dirac, 1);
    described.needs = &needs;
    problem.forecast = &forecast;
    if (qcu_all_ok(context,
                   QCU_REQUIRE_SET(context, need) &&
                       QCU_REQUIRE(context, like.columns > 0, "columns is %d", like.columns) &&
                       qcu_require_same(context, like.columns, "columns") &&
                       qcu_require_same(context, like.storage, "storage") &&
                       QCU_REQUIRE(context, (unsigned)like.storage <= QCU_F32,
                                   "x and b must be f64 or f32") &&
                       qcu_check_sites(context, like.sites) &&
                       qcu_check_kind(context, fields->kind) &&
                       qcu_check_problem(context, &problem, &like))) {
        qcu_fill_solve_defaults(&problem.params, like.storage);
        *need = qcu_memory_of(&problem, &like);
    }
    return qcu_leave(context);
}

#endif
