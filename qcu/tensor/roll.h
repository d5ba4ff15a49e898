/* Rolling a tensor is the shift of any field, on sites that are numbered row by row. */
#ifndef QCU_TENSOR_ROLL_H
#define QCU_TENSOR_ROLL_H

#include "../field/shift.h"
#include "../lattice/numbering.h"
#include "pointwise.h"

/* A copy is an entry. The strides are the tensor's own, since it may be a view. */
QCU_PRIVATE qcu_padded_field qcu_padded_tensor(const qcu_tensor *t) {
    qcu_padded_field padded = qcu_padded_field_of(&t->field);
    padded.copies = t->count;
    padded.local.data = t->entries.data;
    padded.local.parity_bytes = (size_t)t->entries.parity_stride;
    return padded;
}

/* The numbers move as `in` stores them, and are converted afterwards. */
QCU_API qcu_status qcu_tensor_roll(qcu_context *context, qcu_tensor *out, const qcu_tensor *in,
                                   const int shifts[4]) {
    if (!QCU_BEGIN(context, QCU_OWN(context, in) && QCU_REQUIRE_SET(context, shifts) &&
                                qcu_comm_require_same(&context->comm, shifts, 4 * sizeof *shifts,
                                                      "shifts") &&
                                QCU_MATCH(context, in->params.sites == QCU_ALL_SITES,
                                          "in must be on all sites, and not uniform") &&
                                qcu_check_result(context, out, "out", *in)))
        return qcu_leave(context);
    const bool converts = out->entries.single != in->entries.single ||
                          out->entries.real_valued != in->entries.real_valued;
    qcu_scope scope = qcu_scope_open(context);
    const qcu_tensor rolled = converts ? qcu_take_entries(&scope, &in->params, in->count) : *out;
    const qcu_padded_field to = qcu_padded_tensor(&rolled), from = qcu_padded_tensor(in);
    qcu_geometry g = context->geometry;
    qcu_offset offset;
    qcu_number_in_rows(&g);
    for (int mu = 0; mu < 4; ++mu)
        offset.steps[mu] = -(shifts[mu] % g.global[mu]);
    if (qcu_all_ok(context, true))
        qcu_shift_padded(context, &g, &to, &from, offset,
                         qcu_tensors_overlap(&rolled, in) ? QCU_OVERLAPPING : QCU_APART);
    if (converts)
        qcu_set_entries(QCU_SET_COPY, out, &rolled);
    qcu_scope_close(&scope);
    return qcu_leave(context);
}

#endif
