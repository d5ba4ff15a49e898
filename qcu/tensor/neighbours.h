/* Tensors across sites and ranks: their ghosts, and rolling. Both are those of any field. */
#ifndef QCU_TENSOR_NEIGHBOURS_H
#define QCU_TENSOR_NEIGHBOURS_H

#include "../field/ghosts.h"
#include "../field/shift.h"
#include "pointwise.h"

/* A tensor's sites are lexicographic on both back ends. */
QCU_PRIVATE qcu_geometry qcu_tensor_geometry(const qcu_context *context) {
    qcu_geometry g = context->geometry;
    qcu_number_in_rows(&g);
    return g;
}

/* A copy is an entry. The strides are the tensor's own, since it may be a view. */
QCU_PRIVATE qcu_padded_field qcu_padded_tensor(const qcu_tensor *t) {
    qcu_padded_field padded = qcu_padded_field_of(&t->field);
    padded.copies = t->count;
    padded.local.data = t->entries.data;
    padded.local.parity_bytes = (size_t)t->entries.parity_stride;
    return padded;
}

/* out(x) = in(x - shifts). The numbers move as `in` stores them, and are converted afterwards. */
QCU_PRIVATE void qcu_roll_tensor(const qcu_tensor *out, const qcu_tensor *in, const int shifts[4]) {
    qcu_context *context = in->context;
    const qcu_geometry g = qcu_tensor_geometry(context);
    const bool converts = out->params.precision != in->params.precision ||
                          out->params.real_valued != in->params.real_valued;
    qcu_scope scope = qcu_scope_open(context);
    const qcu_tensor rolled =
        converts ? qcu_take_entries(&scope, &in->params, in->count, g.sites) : *out;
    qcu_offset offset;
    for (int mu = 0; mu < 4; ++mu)
        offset.steps[mu] = -(shifts[mu] % g.global[mu]);
    if (qcu_all_ok(context, true)) {
        const qcu_padded_field to = qcu_padded_tensor(&rolled), from = qcu_padded_tensor(in);
        qcu_shift_padded(context, &g, &to, &from, offset,
                         qcu_tensors_overlap(&rolled, in) ? QCU_OVERLAPPING : QCU_APART);
        if (converts)
            qcu_copy_tensor(out, &rolled);
    }
    qcu_scope_close(&scope);
}

QCU_API qcu_status qcu_tensor_roll(qcu_context *context, qcu_tensor *out, const qcu_tensor *in,
                                   const int shifts[4]) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(
            context,
            QCU_REQUIRE_OWN(context, in, "in") && QCU_REQUIRE_SET(context, shifts) &&
                qcu_comm_require_same(&context->comm, shifts, 4 * sizeof *shifts, "shifts") &&
                QCU_CHECK(context, in->params.sites == QCU_ALL_SITES, QCU_ERROR_MISMATCH,
                          "in must be on all sites, and not uniform") &&
                qcu_check_result(context, out, "out", in, in->params.shape, in->rank,
                                 in->params.real_valued)))
        qcu_roll_tensor(out, in, shifts);
    return qcu_leave(context);
}

#endif
