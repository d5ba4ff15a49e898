/* The public calls on an operator's hierarchy. */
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
        qcu_free_multigrid(dirac);
        if (qcu_multigrid_of(dirac)) {
            dirac->multigrid->info = planned;
            dirac->multigrid->requested = true;
            if (!qcu_ready_multigrid(dirac, 0))
                qcu_free_multigrid(dirac);
        }
    }
    return qcu_leave(context);
}

QCU_API qcu_status qcu_multigrid_drop(qcu_context *context, qcu_dirac *dirac) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context, QCU_REQUIRE_OWN(context, dirac, "dirac")))
        qcu_free_multigrid(dirac);
    return qcu_leave(context);
}

QCU_API qcu_multigrid_info qcu_multigrid_describe(const qcu_dirac *dirac) {
    qcu_multigrid_info info = QCU_ZEROED;
    if (dirac && dirac->multigrid) {
        info = dirac->multigrid->info;
        info.memory = dirac->multigrid->null_vectors.memory.bytes;
        for (int n = 0; n < QCU_MAX_COARSE_LEVELS * QCU_LEVEL_ALLOCATIONS; ++n)
            info.memory += qcu_multigrid_allocation(dirac->multigrid, n)->bytes;
    }
    return info;
}

/* A caller's array on a coarse level, and its copy. */
typedef struct qcu_coarse_operand {
    const qcu_coarse_level *level;
    qcu_box_view view;
    qcu_allocation copy;
} qcu_coarse_operand;

/* Collective: `level` and `deeper` more below it exist, and are current. */
QCU_PRIVATE bool qcu_check_coarse_level(qcu_context *context, qcu_dirac *dirac, int level,
                                        int deeper, int side) {
    const int levels = dirac && dirac->multigrid ? dirac->multigrid->info.params.levels : 0;
    return qcu_all_ok(
               context,
               QCU_REQUIRE_OWN(context, dirac, "dirac") &&
                   QCU_REQUIRE(context, levels > 0,
                               "dirac has no hierarchy; call qcu_multigrid_setup") &&
                   QCU_REQUIRE(context, level >= 1 && level < levels - deeper,
                               "level is %d, but the hierarchy's coarse levels are 1 to %d%s",
                               level, levels - 1, deeper ? ", and the last has none below" : "") &&
                   QCU_REQUIRE_SAME(context, level) && qcu_require_same(context, side, "mode")) &&
           qcu_ready_multigrid(dirac, side);
}

/* Collective. The copy goes to qcu_close_operand in any case. */
QCU_PRIVATE bool qcu_open_operand(qcu_dirac *dirac, int level, const qcu_complex_f32 *array,
                                  const char *name, bool reading, qcu_coarse_operand *o) {
    qcu_context *context = dirac->context;
    o->level = &dirac->multigrid->coarse[level - 1];
    const bool ok = qcu_all_ok(
        context, qcu_view_box(context, NULL, o->level->lattice.extent, o->level->n, array, 4, name,
                              &o->view) &&
                     qcu_pool_take(&context->pool, &o->copy, qcu_coarse_field_bytes(o->level)));
    if (ok && reading)
        qcu_reorder(context, &o->level->lattice, &o->view, 4, o->copy.data, false);
    return ok;
}

QCU_PRIVATE void qcu_close_operand(qcu_context *context, qcu_coarse_operand *o, bool written) {
    if (written && o->copy.data)
        qcu_reorder(context, &o->level->lattice, &o->view, 4, o->copy.data, true);
    qcu_pool_give_back(&context->pool, &o->copy);
}

/* Between `upper` on a coarse level, or without one `spinor`, and `lower` on the next. */
QCU_PRIVATE qcu_status qcu_cross_levels(qcu_context *context, const char *call, qcu_dirac *dirac,
                                        const int *coarse_level, const qcu_spinor *spinor,
                                        const qcu_complex_f32 *upper, const qcu_complex_f32 *lower,
                                        bool prolonging) {
    if (!qcu_enter(context, call))
        return qcu_leave(context);
    const bool fine = !coarse_level;
    const int level = fine ? 0 : *coarse_level;
    qcu_coarse_operand above = QCU_ZEROED, below = QCU_ZEROED;
    if (qcu_check_coarse_level(context, dirac, fine ? 1 : level, !fine, 0) &&
        (fine ? qcu_all_ok(
                    context,
                    qcu_check_one_column(context, spinor, "fine") &&
                        QCU_CHECK(context, spinor->storage == QCU_F32 && spinor->shape.copies == 1,
                                  QCU_ERROR_MISMATCH, "fine must be a four-spin field in f32"))
              : qcu_open_operand(dirac, level, upper, "coarse", !prolonging, &above)) &&
        qcu_open_operand(dirac, level + 1, lower, fine ? "coarse" : "coarser", prolonging,
                         &below)) {
        const qcu_crossing c = {fine ? qcu_columns_of(spinor)
                                     : qcu_coarse_field(above.level, &above.copy),
                                qcu_coarse_field(below.level, &below.copy),
                                fine ? spinor->sites : QCU_ALL_SITES,
                                1,
                                false,
                                false};
        (prolonging ? qcu_prolong : qcu_restrict)(context, &dirac->multigrid->transfers[level], &c);
    }
    qcu_close_operand(context, &above, prolonging);
    qcu_close_operand(context, &below, !prolonging);
    return qcu_leave(context);
}

/* NOLINTBEGIN(readability-non-const-parameter): written through a view */
QCU_API qcu_status qcu_multigrid_restrict(qcu_context *context, qcu_dirac *dirac,
                                          qcu_complex_f32 *coarse, const qcu_spinor *fine) {
    return qcu_cross_levels(context, __func__, dirac, NULL, fine, NULL, coarse, false);
}

QCU_API qcu_status qcu_multigrid_prolong(qcu_context *context, qcu_dirac *dirac, qcu_spinor *fine,
                                         const qcu_complex_f32 *coarse) {
    return qcu_cross_levels(context, __func__, dirac, NULL, fine, NULL, coarse, true);
}

QCU_API qcu_status qcu_multigrid_restrict_coarse(qcu_context *context, qcu_dirac *dirac, int level,
                                                 qcu_complex_f32 *coarser,
                                                 const qcu_complex_f32 *coarse) {
    return qcu_cross_levels(context, __func__, dirac, &level, NULL, coarse, coarser, false);
}

QCU_API qcu_status qcu_multigrid_prolong_coarse(qcu_context *context, qcu_dirac *dirac, int level,
                                                qcu_complex_f32 *coarse,
                                                const qcu_complex_f32 *coarser) {
    return qcu_cross_levels(context, __func__, dirac, &level, NULL, coarse, coarser, true);
}

QCU_API qcu_status qcu_multigrid_apply(qcu_context *context, qcu_dirac *dirac, int level,
                                       qcu_mode mode, qcu_complex_f32 *out,
                                       const qcu_complex_f32 *in) {
    if (!qcu_enter(context, __func__))
        return qcu_leave(context);
    qcu_coarse_operand from = QCU_ZEROED, to = QCU_ZEROED;
    if (qcu_all_ok(context, QCU_REQUIRE(context, mode == QCU_PLAIN || mode == QCU_ADJOINT,
                                        "mode must be QCU_PLAIN or QCU_ADJOINT")) &&
        qcu_check_coarse_level(context, dirac, level, 0, (int)mode) &&
        qcu_open_operand(dirac, level, in, "in", true, &from) &&
        qcu_open_operand(dirac, level, out, "out", false, &to)) {
        const qcu_coarse_level *l = from.level;
        const qcu_product p =
            qcu_coarse_product(l, &l->side[mode], QCU_COARSE_WHOLE, QCU_ALL_SITES,
                               qcu_coarse_field(l, &to.copy), qcu_coarse_field(l, &from.copy), 1);
        qcu_exchange_coarse(context, &l->lattice, 15, p.in.columns, l->n, 1);
        qcu_multiply(context, &p);
    }
    qcu_close_operand(context, &from, false);
    qcu_close_operand(context, &to, true);
    return qcu_leave(context);
}
/* NOLINTEND(readability-non-const-parameter) */

#endif
