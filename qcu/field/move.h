/* The one import and export: a traversal of a field, beside a view of a caller's arrays.
 *
 * A kernel takes a qcu_move, or a struct that holds one. qcu_run_move checks the layout, brings
 * host arrays to the device and back, and launches the kernel. */
#ifndef QCU_FIELD_MOVE_H
#define QCU_FIELD_MOVE_H

#include "shift.h"
#include "staging.h"

typedef struct qcu_move {
    qcu_traversal over;
    qcu_view view;
    qcu_flow flow;
    bool summing; /* each copy adds QCU_MAX_KERNEL_SUMS to the pending sums */
} qcu_move;

/* Of one column. It lacks the view. */
QCU_PRIVATE qcu_move qcu_move_of(const qcu_field *field, qcu_flow flow) {
    qcu_move move = QCU_ZEROED;
    move.over = qcu_traversal_of(field);
    move.flow = flow;
    return move;
}

/* Visits a link of direction mu, and gives its place in the array. A paired array has the link from
 * an even x at the odd x + mu. Along a split axis that may be on the next rank, so the field has
 * the link under the odd site's number during a move, unless ghosts can be read. */
QCU_DEVICE char *qcu_visit_link(const qcu_move *a, int64_t item, int mu, qcu_visit *v) {
    const qcu_geometry *g = &a->over.geometry;
    *v = qcu_visit_of(&a->over, item, mu);
    const bool behind = a->view.paired && !v->parity;
    if (behind)
        qcu_coordinates(g, 1, v->site, v->x);
    char *link = qcu_view_site(&a->view, v->x) + a->view.direction_offset[mu];
    if (!behind)
        return link;
    qcu_step(v->x, mu, -1, v->x);
    if (!qcu_is_split(g, mu) || (a->over.field.ghosts.data && a->flow != QCU_IMPORT))
        v->site = qcu_site(g, v->x);
    return link + a->view.pair_stride;
}

/* Collective: steps = -1 gives even links those numbers, and 1 takes them back. */
QCU_PRIVATE void qcu_renumber_paired(qcu_context *context, qcu_padded_field even, int steps) {
    even.first_parity = steps > 0;
    even.parities = even.copies = 1;
    even.local.parity_bytes = 0;
    for (int mu = 0; mu < 4; ++mu, even.local.data += even.local.copy_bytes)
        if (qcu_is_split(&context->geometry, mu))
            qcu_shift_padded(context, &context->geometry, &even, &even, qcu_along(mu, steps),
                             QCU_OVERLAPPING);
}

/* Collective. `call` takes `move`, which gets its view here. `arrays` has an address for each value
 * of the shape's split index, or one. A NULL layout is the zeroed one. */
QCU_PRIVATE bool qcu_run_move(qcu_scope *scope, qcu_move *move, qcu_kernel_call call,
                              const void *const *arrays, const qcu_layout *layout,
                              qcu_array_shape shape) {
    static const qcu_layout plain = QCU_ZEROED;
    qcu_context *context = scope->context;
    const qcu_padded_field *field = &move->over.field;
    qcu_staging staged = QCU_ZEROED;
    layout = layout ? layout : &plain;
    const bool ok = qcu_healthy(context) &&
                    qcu_view_arrays(context, arrays, layout, shape, &move->view, "layout");
    if (ok && QCU_SEPARATE_MEMORY && layout->memory == QCU_HOST_MEMORY)
        qcu_stage_view(scope, &staged, move->flow, arrays, &shape, &move->view);
    if (!qcu_all_ok(context, ok && qcu_require_same(context, move->view.paired, "link_format")))
        return false;
    if (move->view.paired && !field->ghosts.data)
        qcu_renumber_paired(context, *field, -1);
    qcu_launch_traversal(context, &move->over, call, move->summing);
    if (move->view.paired && (!field->ghosts.data || move->flow == QCU_IMPORT))
        qcu_renumber_paired(context, *field, 1);
    for (int i = 0; move->flow != QCU_IMPORT && i < staged.stretches; ++i)
        qcu_device_copy(&context->device, staged.start[i], staged.copy[i], staged.bytes[i]);
    if (staged.stretches)
        qcu_device_wait(&context->device);
    return true;
}

#endif
