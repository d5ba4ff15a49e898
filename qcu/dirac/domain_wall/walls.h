/* Between physical spinors and the slices. A source f becomes (1 - c W) times P_+ f on the first
 * slice and P_- f on the last. A solution gives P_- psi_s + P_+ psi_(s-1): the propagator at s = 0,
 * where the slice before is the last, and the midpoint's at s = Ls / 2. */
#ifndef QCU_DIRAC_DOMAIN_WALL_WALLS_H
#define QCU_DIRAC_DOMAIN_WALL_WALLS_H

#include "forms.h"

/* out = P_+ from[0] + P_- from[1] on one parity, where NULL stands for zero */
typedef struct qcu_chiral_arguments {
    void *out;
    const void *from[2];
} qcu_chiral_arguments;

#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../dirac/domain_wall/walls.inc.h"
#include "../../core/each_storage.h"

QCU_PRIVATE void qcu_join_chiralities(qcu_context *context, void *out, const void *upper,
                                      const void *lower) {
    const qcu_chiral_arguments a = {out, {upper, lower}};
    qcu_launch_each(context, QCU_PICK_LANES_F64(join_chiralities, context->colours), &a,
                    context->geometry.sites / QCU_LANES_F64, 1);
}

/* Collective: as qcu_family's. */
QCU_PRIVATE bool qcu_lift_to_walls(qcu_dirac *dirac, const qcu_field *source,
                                   const qcu_field *physical) {
    const qcu_domain_wall *d = qcu_domain_wall_of(dirac);
    qcu_scope scope = qcu_scope_open(dirac->context);
    const qcu_field walls = qcu_take_like(&scope, source);
    qcu_prepared_form w;
    const bool ok =
        qcu_prepare_form(&w, &scope, dirac, QCU_FULL, QCU_PLAIN, source, QCU_EXACT_LINKS);
    const qcu_wall_column c = qcu_wall_column_of(&w, QCU_PLAIN);
    if (ok)
        qcu_field_clear(&walls);
    for (int parity = 0; ok && parity < 2; ++parity) {
        const void *f = qcu_parity_view(physical, parity).data;
        qcu_join_chiralities(dirac->context, qcu_part_view(&walls, parity, 0).data, f, NULL);
        qcu_join_chiralities(dirac->context, qcu_part_view(&walls, parity, d->params.ls - 1).data,
                             NULL, f);
    }
    for (int parity = 0; ok && parity < 2; ++parity) {
        const qcu_field out = qcu_slices_of(source, 0, parity),
                        same = qcu_slices_of(&walls, 0, parity),
                        other = qcu_slices_of(&walls, 0, 1 - parity);
        qcu_end_slices(&c, &out, qcu_plain_slices(d->params.c / 2), &other,
                       qcu_plain_slices(1 - d->params.c * d->diagonal), &same);
    }
    qcu_scope_close(&scope);
    return ok;
}

QCU_PRIVATE void qcu_take_from_slices(const qcu_field *physical, const qcu_field *solution, int s) {
    const int slices = solution->shape.copies;
    for (int parity = 0; parity < 2; ++parity)
        qcu_join_chiralities(solution->context, qcu_parity_view(physical, parity).data,
                             qcu_part_view(solution, parity, (s + slices - 1) % slices).data,
                             qcu_part_view(solution, parity, s).data);
}

#endif
