/* The memory that a solve will take, from the attempts that it would make. */
#ifndef QCU_INVERT_MEMORY_H
#define QCU_INVERT_MEMORY_H

#include "calls.h"

/* What an operator keeps in each storage, and the largest work space of any attempt. */
typedef struct qcu_tally {
    bool term[QCU_STORAGE_END], links[QCU_STORAGE_END][QCU_MOST_LINK_FORMS];
    int inverses[QCU_STORAGE_END]; /* in parities of blocks */
    size_t work;
} qcu_tally;

QCU_PRIVATE size_t qcu_bytes_as(qcu_spinor like, qcu_storage storage) {
    like.storage = storage;
    return qcu_spinor_bytes(&like) * (size_t)like.columns;
}

/* Follows qcu_bind, and gives its work space. */
QCU_PRIVATE size_t qcu_tally_binding(qcu_tally *t, const qcu_dirac *dirac, qcu_form form,
                                     qcu_mode mode, qcu_storage storage, qcu_spinor like,
                                     bool exact) {
    const int inverses = (qcu_is_schur(form) + (form == QCU_SCHUR_SYMMETRIC)) *
                         (qcu_couplings_of(&dirac->params, like.shape.copies).twist != 0 ? 2 : 1);
    t->term[storage] |= storage == QCU_F64 || form != QCU_SCHUR_SYMMETRIC;
    t->inverses[storage] = inverses > t->inverses[storage] ? inverses : t->inverses[storage];
    t->links[storage][qcu_form_of(dirac->context->colours,
                                  qcu_least_link_reals(dirac, storage, like.columns))] |= !exact;
    return (size_t)(qcu_is_schur(form) + (mode == QCU_NORMAL)) * qcu_bytes_as(like, storage);
}

/* Follows qcu_find_correction. */
QCU_PRIVATE void qcu_tally_attempt(qcu_tally *t, const qcu_problem *problem, qcu_attempt attempt,
                                   qcu_spinor like) {
    const qcu_solve_params *p = &problem->params;
    const bool by_factors = attempt.method != QCU_CG && qcu_has_factors(problem);
    const qcu_mode mode = by_factors ? QCU_PLAIN : p->mode;
    const bool even_odd = p->form == QCU_FULL && mode != QCU_NORMAL && !p->preconditioner;
    const qcu_form form =
        even_odd || attempt.method == QCU_MULTIGRID ? QCU_SCHUR_SYMMETRIC : p->form;
    size_t work = 0;
    if (by_factors && qcu_goes_through_gorkov(problem, like.shape.copies)) {
        like.shape.copies = 2;
        like = qcu_column_view(&like, 0, qcu_batch_limit(&like));
        work = 2 * qcu_bytes_as(like, QCU_F64);
    }
    like.sites = even_odd ? QCU_EVEN_SITES : like.sites;
    work += qcu_tally_binding(t, problem->dirac, form, mode, QCU_F64, like, true) +
            qcu_bytes_as(like, QCU_F64);
    if (attempt.method == QCU_MULTIGRID) {
        /* The set-up works on whole batches. */
        for (int i = 0; i < 4; ++i) {
            const qcu_spinor batch = qcu_pattern(like.context, QCU_F32, QCU_EVEN_SITES,
                                                 i % 2 ? like.columns : QCU_MAX_BATCH, 1);
            qcu_tally_binding(t, problem->dirac, form, mode, qcu_fastest_storage(like.context),
                              batch, false);
            qcu_tally_binding(t, problem->dirac, i / 2 ? form : QCU_SCHUR_ASYMMETRIC, mode, QCU_F32,
                              batch, false);
        }
        work += qcu_multigrid_bytes(like.context, like.columns, p->mode != QCU_PLAIN);
    } else {
        const int vectors = attempt.method == QCU_GCR  ? 1 + 2 * p->restart
                            : attempt.method == QCU_CG ? 3
                                                       : 5;
        work += qcu_tally_binding(t, problem->dirac, form, mode, attempt.storage, like, false) +
                (size_t)vectors * qcu_bytes_as(like, attempt.storage);
        if (attempt.method == QCU_GCR || attempt.storage != QCU_F64)
            work += qcu_bytes_as(like, qcu_step_storage(attempt.storage));
    }
    t->work = work > t->work ? work : t->work;
}

/* With `any_links`, no compressed form serves. */
QCU_PRIVATE size_t qcu_tallied_bytes(const qcu_tally *t, const qcu_dirac *dirac, bool any_links) {
    const qcu_context *context = dirac->context;
    size_t bytes = t->work + sizeof(qcu_iteration);
    for (int s = QCU_F64; s < QCU_STORAGE_END; ++s) {
        bytes += sizeof(double) * qcu_factor_offset(&context->tables, true, QCU_HOPS);
        if (qcu_has_clover(dirac))
            bytes += (size_t)(2 * t->term[s] + t->inverses[s]) *
                     qcu_clover_bytes(context, (qcu_storage)s);
        for (int form = 0; form < QCU_MOST_LINK_FORMS; ++form)
            if (t->links[s][form])
                bytes += 8 * (size_t)context->geometry.all_sites *
                         qcu_link_bytes((qcu_storage)s,
                                        any_links ? qcu_matrix_reals(context)
                                                  : qcu_form_reals(context->colours, form));
    }
    return bytes;
}

/* Collective. */
QCU_PRIVATE qcu_memory_need qcu_memory_of(const qcu_problem *problem, const qcu_spinor *fields) {
    qcu_context *context = fields->context;
    const qcu_spinor batch = qcu_column_view(fields, 0, qcu_columns_together(problem, fields)),
                     one = qcu_column_view(fields, 0, 1);
    qcu_refinement s = QCU_ZEROED;
    qcu_tally tally = QCU_ZEROED;
    s.context = context;
    s.problem = problem;
    s.system.mode = problem->params.mode;
    qcu_list_attempts(&s, false);
    const size_t sliced = problem->params.slice_tolerance != 0;
    const size_t fixed =
                     8 * (size_t)context->geometry.all_sites *
                         qcu_link_bytes(QCU_F64, qcu_matrix_reals(context)) +
                     2 * qcu_bytes_as(*fields, fields->storage) +
                     (3 + sliced) * qcu_bytes_as(batch, QCU_F64) +
                     (1 + sliced) * qcu_tally_binding(&tally, problem->dirac, problem->params.form,
                                                      problem->params.mode, QCU_F64, one, true),
                 rounded = qcu_bytes_as(one, fields->storage);
    qcu_tally_attempt(&tally, problem, s.attempts[0], batch);
    qcu_memory_need need = {fixed + (fields->storage == QCU_F64 ? 0 : rounded) +
                                qcu_tallied_bytes(&tally, problem->dirac, false),
                            0};
    for (int i = 0; i < 2 * s.attempt_count; ++i)
        qcu_tally_attempt(&tally, problem, s.attempts[i / 2], i % 2 ? one : batch);
    need.most = fixed + rounded + qcu_tallied_bytes(&tally, problem->dirac, true);
    return need;
}

QCU_API qcu_status qcu_solve_memory(qcu_context *context, const qcu_dirac_params *dirac,
                                    const qcu_spinor_params *fields, const qcu_solve_params *params,
                                    qcu_memory_need *need) {
    static const qcu_spinor_params plain = QCU_ZEROED;
    if (!qcu_enter(context, __func__) ||
        !qcu_all_ok(context, qcu_check_dirac_members(context, dirac, false)))
        return qcu_leave(context);
    fields = fields ? fields : &plain;
    const qcu_spinor like =
        qcu_pattern(context, qcu_or_f64(fields->storage), fields->sites,
                    fields->columns ? fields->columns : 1, 1 + (fields->kind == QCU_GORKOV));
    qcu_dirac described = QCU_ZEROED;
    qcu_problem problem = QCU_ZEROED;
    described.context = context;
    described.params = *dirac;
    described.couplings = qcu_couplings_of(dirac, 1);
    problem.dirac = &described;
    if (params)
        problem.params = *params;
    if (qcu_all_ok(context,
                   QCU_REQUIRE_SET(context, need) &&
                       QCU_REQUIRE(context, like.columns > 0, "columns is %d", like.columns) &&
                       qcu_require_same(context, like.columns, "columns") &&
                       qcu_require_same(context, like.storage, "storage") &&
                       QCU_REQUIRE(context, (unsigned)like.storage <= QCU_F32,
                                   "x and b must be f64 or f32") &&
                       qcu_check_sites(context, like.sites) &&
                       qcu_check_kind(context, fields->kind) &&
                       qcu_check_solve_params(context, &problem.params) &&
                       qcu_check_system(context, &problem, false, like.sites) &&
                       qcu_check_multigrid_fits(context, &problem, &like))) {
        qcu_fill_solve_defaults(&problem.params, like.storage);
        *need = qcu_memory_of(&problem, &like);
    }
    return qcu_leave(context);
}

#endif
