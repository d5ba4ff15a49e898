/* The public calls on an operator's hierarchy: its set-up, and its transfers and coarse operators
 * one by one. A caller's coarse array is copied to a coarse field and back. */
#ifndef QCU_MULTIGRID_CALLS_H
#define QCU_MULTIGRID_CALLS_H

#include "supplied/box.h"
#include "setup.h"

QCU_API qcu_status qcu_multigrid_setup(qcu_context *context, qcu_dirac *dirac,
                                       const qcu_multigrid_params *params) {
    qcu_multigrid_info planned = QCU_ZEROED;
    if (params)
        planned.params = *params;
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context, QCU_REQUIRE_OWN(context, dirac, "dirac")) &&
        qcu_plan_multigrid(context, &planned)) {
        qcu_detach_all(dirac);
        qcu_multigrid *mg = qcu_multigrid_of(dirac);
        if (mg) {
            mg->info = planned;
            mg->requested = true;
            if (!qcu_ready_multigrid(dirac, 0))
                qcu_detach_all(dirac);
        }
    }
    return qcu_leave(context);
}

QCU_API qcu_status qcu_multigrid_drop(qcu_context *context, qcu_dirac *dirac) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context, QCU_REQUIRE_OWN(context, dirac, "dirac")))
        qcu_detach_all(dirac);
    return qcu_leave(context);
}

QCU_API qcu_multigrid_info qcu_multigrid_describe(const qcu_dirac *dirac) {
    qcu_multigrid_info info = QCU_ZEROED;
    const qcu_multigrid *mg = dirac ? qcu_multigrid_in(dirac) : NULL;
    if (!mg)
        return info;
    info = mg->info;
    for (int dagger = 0; dagger < 2; ++dagger)
        for (int i = 0; i < mg->memory[dagger].count; ++i)
            info.memory += mg->memory[dagger].taken[i].bytes;
    return info;
}

/* The hierarchy, brought up to date, if `level` and `deeper` more below it exist; otherwise NULL on
 * all ranks. */
QCU_PRIVATE const qcu_multigrid *qcu_hierarchy_with_level(qcu_context *context, qcu_dirac *dirac,
                                                          int level, int deeper, qcu_mode mode) {
    const int levels = qcu_multigrid_describe(dirac).params.levels;
    const bool ok = qcu_all_ok(
        context,
        QCU_REQUIRE_OWN(context, dirac, "dirac") &&
            QCU_REQUIRE(context, levels > 0, "dirac has no hierarchy; call qcu_multigrid_setup") &&
            QCU_REQUIRE(context, level >= 1 && level < levels - deeper,
                        "level is %d, but the hierarchy's coarse levels are 1 to %d%s", level,
                        levels - 1, deeper ? ", and the last has none below" : "") &&
            QCU_REQUIRE_SAME(context, level) && QCU_REQUIRE_SAME(context, mode));
    return ok && qcu_ready_multigrid(dirac, mode == QCU_ADJOINT) ? qcu_multigrid_in(dirac) : NULL;
}

/* A caller's array on a coarse level, and its copy. Without a level, `field` is a caller's spinor.
 */
typedef struct qcu_coarse_operand {
    const qcu_coarse_level *level;
    qcu_box_view view;
    qcu_field field;
} qcu_coarse_operand;

QCU_PRIVATE bool qcu_take_operand(qcu_coarse_operand *o, qcu_scope *scope,
                                  const qcu_coarse_level *level, const qcu_complex_f32 *array,
                                  const char *name) {
    o->level = level;
    o->field = qcu_take_coarse_field(scope, level, 1);
    return qcu_view_box(scope->context, NULL, level->lattice.extent, level->n, array, QCU_F32, name,
                        &o->view);
}

QCU_PRIVATE void qcu_move_operand(const qcu_coarse_operand *o, qcu_flow flow) {
    if (o->level)
        qcu_reorder(&o->level->lattice, &o->field, &o->view, flow);
}

/* Between `upper` on a coarse level, or without one `spinor`, and `lower` on the next. */
QCU_PRIVATE qcu_status qcu_transfer_call(qcu_context *context, const char *call,
                                         qcu_transfer_way way, qcu_dirac *dirac,
                                         const int *coarse_level, const qcu_spinor *spinor,
                                         const qcu_complex_f32 *upper,
                                         const qcu_complex_f32 *lower) {
    if (!qcu_enter(context, call))
        return qcu_leave(context);
    const bool fine = !coarse_level;
    const int level = fine ? 0 : *coarse_level;
    const qcu_multigrid *mg =
        qcu_hierarchy_with_level(context, dirac, fine ? 1 : level, !fine, QCU_PLAIN);
    qcu_scope scope = qcu_scope_open(context);
    qcu_coarse_operand above = QCU_ZEROED, below = QCU_ZEROED;
    if (mg &&
        qcu_all_ok(
            context,
            (fine ? qcu_check_one_column(context, spinor, "fine") &&
                        QCU_CHECK(context, spinor->storage == QCU_F32 && spinor->shape.copies == 1,
                                  QCU_ERROR_MISMATCH, "fine must be a four-spin field in f32")
                  : qcu_take_operand(&above, &scope, &mg->coarse[level - 1], upper, "coarse")) &&
                qcu_take_operand(&below, &scope, &mg->coarse[level], lower,
                                 fine ? "coarse" : "coarser"))) {
        const qcu_coarse_operand *in = way == QCU_PROLONG ? &below : &above,
                                 *out = way == QCU_PROLONG ? &above : &below;
        if (fine)
            above.field = *spinor;
        qcu_move_operand(in, QCU_IMPORT);
        (way == QCU_PROLONG ? qcu_prolong : qcu_restrict)(&mg->transfers[level], QCU_EXACT_TRANSFER,
                                                          &out->field, &in->field);
        qcu_move_operand(out, QCU_EXPORT);
    }
    qcu_scope_close(&scope);
    return qcu_leave(context);
}

/* NOLINTBEGIN(readability-non-const-parameter): written through a view */
QCU_API qcu_status qcu_multigrid_restrict(qcu_context *context, qcu_dirac *dirac,
                                          qcu_complex_f32 *coarse, const qcu_spinor *fine) {
    return qcu_transfer_call(context, __func__, QCU_RESTRICT, dirac, NULL, fine, NULL, coarse);
}

QCU_API qcu_status qcu_multigrid_prolong(qcu_context *context, qcu_dirac *dirac, qcu_spinor *fine,
                                         const qcu_complex_f32 *coarse) {
    return qcu_transfer_call(context, __func__, QCU_PROLONG, dirac, NULL, fine, NULL, coarse);
}

QCU_API qcu_status qcu_multigrid_restrict_coarse(qcu_context *context, qcu_dirac *dirac, int level,
                                                 qcu_complex_f32 *coarser,
                                                 const qcu_complex_f32 *coarse) {
    return qcu_transfer_call(context, __func__, QCU_RESTRICT, dirac, &level, NULL, coarse, coarser);
}

QCU_API qcu_status qcu_multigrid_prolong_coarse(qcu_context *context, qcu_dirac *dirac, int level,
                                                qcu_complex_f32 *coarse,
                                                const qcu_complex_f32 *coarser) {
    return qcu_transfer_call(context, __func__, QCU_PROLONG, dirac, &level, NULL, coarse, coarser);
}

QCU_API qcu_status qcu_multigrid_apply(qcu_context *context, qcu_dirac *dirac, int level,
                                       qcu_mode mode, qcu_complex_f32 *out,
                                       const qcu_complex_f32 *in) {
    if (!qcu_enter(context, __func__))
        return qcu_leave(context);
    const qcu_multigrid *mg =
        qcu_all_ok(context, QCU_REQUIRE(context, mode == QCU_PLAIN || mode == QCU_ADJOINT,
                                        "mode must be QCU_PLAIN or QCU_ADJOINT"))
            ? qcu_hierarchy_with_level(context, dirac, level, 0, mode)
            : NULL;
    qcu_scope scope = qcu_scope_open(context);
    qcu_coarse_operand from = QCU_ZEROED, to = QCU_ZEROED;
    if (mg &&
        qcu_all_ok(context, qcu_take_operand(&from, &scope, &mg->coarse[level - 1], in, "in") &&
                                qcu_take_operand(&to, &scope, from.level, out, "out"))) {
        qcu_move_operand(&from, QCU_IMPORT);
        qcu_apply_coarse_part(to.level, &to.level->operators[mode == QCU_ADJOINT], QCU_COARSE_WHOLE,
                              &to.field, 1, &from.field, NULL);
        qcu_move_operand(&to, QCU_EXPORT);
    }
    qcu_scope_close(&scope);
    return qcu_leave(context);
}
/* NOLINTEND(readability-non-const-parameter) */

#endif
