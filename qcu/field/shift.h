/* out(x) = in(x + offset) on the periodic lattice, for any field and any distance. */
#ifndef QCU_FIELD_SHIFT_H
#define QCU_FIELD_SHIFT_H

#include "box_copy.h"
#include "kernel/api.h"

/* Takes the next move off an offset: all of it along unsplit axes, and along one split axis at most
 * a quarter of a rank's extent, which keeps the halo buffers smaller than the field. */
QCU_PRIVATE qcu_offset qcu_next_move(const qcu_geometry *g, qcu_offset *left) {
    qcu_offset move = QCU_ZEROED;
    bool crosses = false;
    for (int mu = 0; mu < 4; ++mu) {
        const int steps = left->steps[mu], most = !qcu_is_split(g, mu) ? g->extent[mu]
                                                  : crosses            ? 0
                                                                       : (g->extent[mu] + 3) / 4;
        move.steps[mu] = steps > most ? most : steps < -most ? -most : steps;
        left->steps[mu] -= move.steps[mu];
        crosses = crosses || (move.steps[mu] && qcu_is_split(g, mu));
    }
    return move;
}

/* Collective: one such move, between fields that do not overlap. */
QCU_PRIVATE void qcu_shift_once(qcu_context *context, const qcu_geometry *g,
                                const qcu_padded_field *out, const qcu_padded_field *in,
                                qcu_offset move) {
    qcu_box_job job = qcu_box_job_of(g, out, in);
    qcu_box *own = &job.arguments.own;
    job.arguments.offset = move;
    *own = qcu_slice_box(g, -1, 0);
    for (int mu = 0; mu < 4; ++mu) {
        const int steps = move.steps[mu];
        if (!steps || !qcu_is_split(g, mu))
            continue;
        qcu_box slab = qcu_slice_box(g, mu, steps > 0 ? g->extent[mu] : steps);
        slab.extent[mu] = abs(steps);
        qcu_add_box(&job, 2 * mu + (steps < 0), &slab);
        own->first[mu] = steps > 0 ? steps : 0;
        own->extent[mu] -= abs(steps);
    }
    qcu_run_box_job(context, &job);
}

typedef enum qcu_overlapping { QCU_APART, QCU_OVERLAPPING } qcu_overlapping;

/* Collective. `g` numbers the sites of both fields. It goes the shorter way round each axis, and
 * back and forth between `out` and a spare field so that the last move ends in `out`. */
QCU_PRIVATE void qcu_shift_padded(qcu_context *context, const qcu_geometry *g,
                                  const qcu_padded_field *out, const qcu_padded_field *in,
                                  qcu_offset offset, qcu_overlapping overlapping) {
    const qcu_offset none = QCU_ZEROED;
    for (int mu = 0; mu < 4; ++mu) {
        const int extent = g->global[mu], ahead = (offset.steps[mu] % extent + extent) % extent;
        offset.steps[mu] = 2 * ahead > extent ? ahead - extent : ahead;
    }
    int moves = 0;
    for (qcu_offset left = offset; moves == 0 || memcmp(&left, &none, sizeof none) != 0; ++moves)
        qcu_next_move(g, &left);
    moves += overlapping == QCU_OVERLAPPING && moves % 2;

    qcu_scope scope = qcu_scope_open(context);
    qcu_padded_field from = *in, spare = *in;
    if (moves > 1)
        spare.local =
            qcu_packed_parts(in, qcu_take_bytes(&scope, qcu_packed_bytes(in, g->sites)), g->sites);
    for (moves = qcu_all_ok(context, true) ? moves : 0; moves > 0; --moves) {
        const qcu_offset move = qcu_next_move(g, &offset);
        qcu_padded_field to = moves % 2 ? *out : spare;
        to.first_parity = to.parities == 2 ? 0 : from.first_parity ^ qcu_parity_of(move.steps);
        qcu_shift_once(context, g, &to, &from, move);
        from = to;
    }
    qcu_scope_close(&scope);
}

QCU_PRIVATE bool qcu_check_shift(qcu_context *context, const qcu_field *out, const qcu_field *in,
                                 int axis, int steps) {
    if (!QCU_OWN(context, out) || !QCU_OWN(context, in))
        return false;
    const qcu_sites sites = in->sites == QCU_ALL_SITES
                                ? QCU_ALL_SITES
                                : qcu_sites_of(qcu_first_parity(in->sites) ^ (steps & 1));
    return QCU_REQUIRE(context, axis >= 0 && axis < 4, "axis is %d, but must be 0 to 3", axis) &&
           QCU_REQUIRE_SAME(context, axis) && QCU_REQUIRE_SAME(context, steps) &&
           qcu_check_columns(context, out, "out", in, "in") &&
           QCU_MATCH(context, out->storage == in->storage, "out is stored in %s, but in in %s",
                     qcu_storage_name(out->storage), qcu_storage_name(in->storage)) &&
           QCU_MATCH(context, out->sites == sites,
                     "out is on %s sites, but the shifted field is on %s sites",
                     qcu_sites_name(out->sites), qcu_sites_name(sites));
}

QCU_API qcu_status qcu_field_shift(qcu_context *context, qcu_field *out, const qcu_field *in,
                                   int axis, int steps) {
    if (QCU_BEGIN(context, qcu_check_shift(context, out, in, axis, steps))) {
        const qcu_padded_field to = qcu_padded_field_of(out), from = qcu_padded_field_of(in);
        qcu_shift_padded(context, &context->geometry, &to, &from, qcu_along(axis, steps),
                         qcu_fields_overlap(out, in) ? QCU_OVERLAPPING : QCU_APART);
    }
    return qcu_leave(context);
}

#endif
