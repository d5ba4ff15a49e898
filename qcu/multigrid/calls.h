/* The public calls on an operator's hierarchy: its set-up, and its transfers and coarse operators
 * one by one. A caller's coarse array is copied to a coarse field and back. */
#ifndef QCU_MULTIGRID_CALLS_H
#define QCU_MULTIGRID_CALLS_H

#include "setup.h"
#include "supplied/box.h"

QCU_API qcu_status qcu_multigrid_setup(qcu_context *context, qcu_dirac *dirac,
                                       const qcu_multigrid_params *params) {
    qcu_multigrid_info planned = QCU_ZEROED;
    if (!QCU_BEGIN(context, qcu_check_wilson(context, dirac)) ||
        !qcu_plan_multigrid(context, params, &planned))
        return qcu_leave(context);
    qcu_detach_all(dirac);
    qcu_multigrid *mg = qcu_multigrid_of(dirac);
    if (mg) {
        mg->info = planned;
        mg->requested = true;
        if (!qcu_ready_multigrid(dirac, mg, 0))
            qcu_detach_all(dirac);
    }
    return qcu_leave(context);
}

QCU_API qcu_status qcu_multigrid_drop(qcu_context *context, qcu_dirac *dirac) {
    if (QCU_BEGIN(context, qcu_check_wilson(context, dirac)))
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
        for (int i = 0; i < mg->coarse[dagger].memory.count; ++i)
            info.memory += mg->coarse[dagger].memory.taken[i].bytes;
    return info;
}

/* A caller's coarse array with its copy in `field`, or on level 0 a spinor. */
typedef struct qcu_operand {
    const void *given;
    const char *name;
    const qcu_coarse_lattice *lattice;
    qcu_box_view view;
    qcu_field field;
} qcu_operand;

QCU_PRIVATE qcu_operand qcu_operand_of(const void *given, const char *name) {
    qcu_operand operand = QCU_ZEROED;
    operand.given = given;
    operand.name = name;
    return operand;
}

QCU_PRIVATE bool qcu_take_operand(qcu_operand *o, qcu_scope *scope, const qcu_multigrid *mg,
                                  int level) {
    qcu_context *context = scope->context;
    if (level > 0) {
        o->lattice = &mg->transfers[level - 1].coarse;
        o->field = qcu_take_coarse_field(scope, &mg->transfers[level - 1], 1);
        return qcu_view_box(context, NULL, o->lattice->extent, o->field.shape.reals / 2, o->given,
                            QCU_F32, o->name, &o->view);
    }
    if (!qcu_check_one_column(context, (const qcu_spinor *)o->given, o->name))
        return false;
    o->field = *(const qcu_spinor *)o->given;
    return QCU_MATCH(context, o->field.storage == QCU_F32 && o->field.shape.copies == 1,
                     "fine must be a four-spin field in f32");
}

/* The operator of a coarse level; or the transfer to it, or to the next, from the level above. */
typedef enum qcu_level_part {
    QCU_ITS_OPERATOR,
    QCU_ITS_TRANSFER,
    QCU_NEXT_TRANSFER
} qcu_level_part;

/* A transfer restricts from `upper` to `lower`, and its adjoint prolongs back. An operator goes
 * from `upper` to `lower` in both modes. */
QCU_PRIVATE qcu_status qcu_level_call(qcu_context *context, const char *call, qcu_dirac *dirac,
                                      int level, qcu_level_part part, qcu_mode mode,
                                      qcu_operand upper, qcu_operand lower) {
    const int levels = qcu_multigrid_describe(dirac).params.levels,
              deeper = part == QCU_NEXT_TRANSFER,
              dagger = part == QCU_ITS_OPERATOR && mode == QCU_ADJOINT;
    if (!qcu_enter(context, call) ||
        !qcu_all_ok(context,
                    QCU_REQUIRE(context, (unsigned)mode <= QCU_ADJOINT,
                                "mode must be QCU_PLAIN or QCU_ADJOINT") &&
                        qcu_check_wilson(context, dirac) &&
                        QCU_REQUIRE(context, levels > 0,
                                    "dirac has no hierarchy; call qcu_multigrid_setup") &&
                        QCU_REQUIRE(context, level >= 1 && level < levels - deeper,
                                    "level is %d, but the hierarchy's coarse levels are 1 to %d%s",
                                    level, levels - 1,
                                    deeper ? ", and the last has none below" : "") &&
                        QCU_REQUIRE_SAME(context, level) && QCU_REQUIRE_SAME(context, mode)) ||
        !qcu_ready_multigrid(dirac, qcu_multigrid_in(dirac), dagger))
        return qcu_leave(context);
    const qcu_multigrid *mg = qcu_multigrid_in(dirac);
    const bool up = mode == QCU_ADJOINT && !dagger;
    const qcu_operand *in = up ? &lower : &upper, *out = up ? &upper : &lower;
    qcu_scope scope = qcu_scope_open(context);
    level += deeper;
    if (qcu_all_ok(context,
                   qcu_take_operand(&upper, &scope, mg, level - (part != QCU_ITS_OPERATOR)) &&
                       qcu_take_operand(&lower, &scope, mg, level))) {
        const qcu_product down =
            qcu_restriction(&mg->transfers[level - 1], QCU_EXACT, &lower.field, &upper.field);
        const qcu_product transfer = up ? qcu_adjoint_product(&down) : down;
        if (in->lattice)
            qcu_reorder(in->lattice, &in->field, &in->view, QCU_IMPORT);
        if (part == QCU_ITS_OPERATOR)
            qcu_apply_coarse_part(&mg->coarse[dagger].levels[level - 1], QCU_COARSE_WHOLE,
                                  &out->field, 1, &in->field, NULL);
        else
            qcu_multiply(context, &transfer);
        if (out->lattice)
            qcu_reorder(out->lattice, &out->field, &out->view, QCU_EXPORT);
    }
    qcu_scope_close(&scope);
    return qcu_leave(context);
}

/* NOLINTBEGIN(readability-non-const-parameter): written through a view */
QCU_API qcu_status qcu_multigrid_restrict(qcu_context *context, qcu_dirac *dirac,
                                          qcu_complex_f32 *coarse, const qcu_spinor *fine) {
    return qcu_level_call(context, __func__, dirac, 1, QCU_ITS_TRANSFER, QCU_PLAIN,
                          qcu_operand_of(fine, "fine"), qcu_operand_of(coarse, "coarse"));
}

QCU_API qcu_status qcu_multigrid_prolong(qcu_context *context, qcu_dirac *dirac, qcu_spinor *fine,
                                         const qcu_complex_f32 *coarse) {
    return qcu_level_call(context, __func__, dirac, 1, QCU_ITS_TRANSFER, QCU_ADJOINT,
                          qcu_operand_of(fine, "fine"), qcu_operand_of(coarse, "coarse"));
}

QCU_API qcu_status qcu_multigrid_restrict_coarse(qcu_context *context, qcu_dirac *dirac, int level,
                                                 qcu_complex_f32 *coarser,
                                                 const qcu_complex_f32 *coarse) {
    return qcu_level_call(context, __func__, dirac, level, QCU_NEXT_TRANSFER, QCU_PLAIN,
                          qcu_operand_of(coarse, "coarse"), qcu_operand_of(coarser, "coarser"));
}

QCU_API qcu_status qcu_multigrid_prolong_coarse(qcu_context *context, qcu_dirac *dirac, int level,
                                                qcu_complex_f32 *coarse,
                                                const qcu_complex_f32 *coarser) {
    return qcu_level_call(context, __func__, dirac, level, QCU_NEXT_TRANSFER, QCU_ADJOINT,
                          qcu_operand_of(coarse, "coarse"), qcu_operand_of(coarser, "coarser"));
}

QCU_API qcu_status qcu_multigrid_apply(qcu_context *context, qcu_dirac *dirac, int level,
                                       qcu_mode mode, qcu_complex_f32 *out,
                                       const qcu_complex_f32 *in) {
    return qcu_level_call(context, __func__, dirac, level, QCU_ITS_OPERATOR, mode,
                          qcu_operand_of(in, "in"), qcu_operand_of(out, "out"));
}
/* NOLINTEND(readability-non-const-parameter) */

#endif
