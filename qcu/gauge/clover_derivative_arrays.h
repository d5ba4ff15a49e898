/* The clover derivative on a caller's arrays. It needs the corners of links and matrices, so it
 * works on f64 copies with ghosts. */
#ifndef QCU_GAUGE_CLOVER_DERIVATIVE_ARRAYS_H
#define QCU_GAUGE_CLOVER_DERIVATIVE_ARRAYS_H

#include "../field/gauge_import.h"
#include "algebra_import.h"
#include "clover_derivative.h"

QCU_PRIVATE qcu_status qcu_derivative_on_arrays(qcu_context *context, const char *name,
                                                qcu_storage precision,
                                                const qcu_derivative_layouts *given,
                                                const void *links, const void *matrices,
                                                qcu_sites sites, double coefficient, void *result) {
    if (!qcu_enter(context, name))
        return qcu_leave(context);
    qcu_derivative_layouts layouts = QCU_ZEROED;
    if (given)
        layouts = *given;
    qcu_layout *const all[] = {&layouts.links, &layouts.planes, &layouts.force.array};
    bool ok =
        qcu_check_sites(context, sites) && qcu_check_number(context, coefficient, "coefficient");
    for (int i = 0; ok && i < 3; ++i) {
        ok = QCU_MATCH(context, !all[i]->precision || all[i]->precision == precision,
                       "a layout's precision differs from the call's");
        all[i]->precision = precision;
        all[i]->memory = QCU_DEVICE_MEMORY;
    }
    layouts.force.add = true;
    qcu_scope scope = qcu_scope_open(context);
    qcu_gauge gauge = QCU_ZEROED;
    const qcu_planes planes = qcu_take_planes(&scope, sites);
    const qcu_algebra force = qcu_take_algebra_field(&scope);
    qcu_field_clear(&planes.field);
    qcu_field_clear(&force.field);
    if (qcu_all_ok(context, ok && qcu_check_periodic(context, "this call")) &&
        qcu_take_callers_links(&scope, &gauge, &links, &layouts.links, QCU_ONE_ARRAY) &&
        qcu_import_planes(context, &planes, matrices, &layouts.planes)) {
        qcu_add_clover_derivative(qcu_walk_of(&gauge), &planes, coefficient, &force);
        qcu_move_algebra(context, &force, result, &layouts.force, QCU_EXPORT);
    }
    qcu_scope_close(&scope);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_clover_derivative_f64(qcu_context *context,
                                             const qcu_derivative_layouts *layouts,
                                             const double *links, const double *planes,
                                             qcu_sites sites, double coefficient, double *force) {
    return qcu_derivative_on_arrays(context, __func__, QCU_F64, layouts, links, planes, sites,
                                    coefficient, force);
}

QCU_API qcu_status qcu_clover_derivative_f32(qcu_context *context,
                                             const qcu_derivative_layouts *layouts,
                                             const float *links, const float *planes,
                                             qcu_sites sites, double coefficient, float *force) {
    return qcu_derivative_on_arrays(context, __func__, QCU_F32, layouts, links, planes, sites,
                                    coefficient, force);
}

#endif
