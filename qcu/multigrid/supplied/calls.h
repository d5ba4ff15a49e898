/* Restriction, prolongation and coarse stencils from a caller's own vectors and matrices, for a
 * host code that has its own multigrid. The kernels read those arrays where they lie; qcu's own
 * hierarchy uses none of this. */
#ifndef QCU_MULTIGRID_SUPPLIED_CALLS_H
#define QCU_MULTIGRID_SUPPLIED_CALLS_H

#include "../coarse_halo.h"
#include "box.h"

typedef struct qcu_supplied_arguments {
    qcu_box_shape fine, coarse;
    qcu_box_view out, in;
    qcu_box_view matrices[3]; /* the vectors; or those of the site, the hops and the diagonals */
    qcu_coarse_lattice lattice;
    int block[4];
    bool prolonging;
} qcu_supplied_arguments;

/* Entry `item` of `out` as it lies in memory: its component, and its site in x. */
QCU_DEVICE int qcu_supplied_item(const qcu_supplied_arguments *a, int64_t item, int x[4]) {
    const qcu_box_shape *shape = a->prolonging ? &a->fine : &a->coarse;
    QCU_FOR_UNROLLED (mu, 4)
        x[mu] = (int)(item / a->out.axis_stride[mu] % shape->extent[mu]);
    return (int)(item / a->out.entry_stride % shape->components);
}

typedef struct qcu_supplied_call {
    const char *name;
    QCU_KERNEL_OF(qcu_supplied_arguments) kernel;
    qcu_storage precision;
    const qcu_box_layout *layout;
    const void *out, *in, *matrices[3];
} qcu_supplied_call;

QCU_PRIVATE bool qcu_view_operands(qcu_context *context, const qcu_supplied_call *call,
                                   const qcu_box_shape *out, const qcu_box_shape *in,
                                   qcu_supplied_arguments *a) {
    const size_t bytes = 2 * (size_t)qcu_storage_bytes(call->precision);
    bool ok = qcu_view_box(context, call->layout, out->extent, out->components, call->out,
                           call->precision, "the result", &a->out) &&
              qcu_view_box(context, call->layout, in->extent, in->components, call->in,
                           call->precision, "the input", &a->in);
    for (int i = 0; ok && i < 4; ++i) {
        const qcu_box_view *read = i < 3 ? &a->matrices[i] : &a->in;
        ok = QCU_REQUIRE(context,
                         !qcu_overlap(call->out, bytes * (size_t)a->out.count, read->base,
                                      bytes * (size_t)read->count),
                         "the result overlaps another array");
    }
    return ok;
}

QCU_PRIVATE qcu_status qcu_supplied_transfer_call(qcu_context *context,
                                                  const qcu_supplied_call *call,
                                                  const qcu_box_shape *fine,
                                                  const qcu_box_shape *coarse,
                                                  qcu_transfer_way way) {
    const bool prolonging = way == QCU_PROLONG;
    if (!qcu_enter(context, call->name))
        return qcu_leave(context);
    qcu_supplied_arguments a = QCU_ZEROED;
    bool ok = qcu_check_box(context, fine, "fine_shape") &&
              qcu_check_box(context, coarse, "coarse_shape");
    for (int mu = 0; ok && mu < 4; ++mu) {
        a.block[mu] = fine->extent[mu] / coarse->extent[mu];
        ok = QCU_REQUIRE(context, fine->extent[mu] % coarse->extent[mu] == 0,
                         "the coarse extent %d along %c does not divide the fine one, %d",
                         coarse->extent[mu], "xyzt"[mu], fine -> extent[mu]);
    }
    if (qcu_all_ok(context, ok &&
                                qcu_view_box(context, call->layout, fine->extent,
                                             (int64_t)fine->components * coarse->components,
                                             call->matrices[0], call->precision, "vectors",
                                             &a.matrices[0]) &&
                                qcu_view_operands(context, call, prolonging ? fine : coarse,
                                                  prolonging ? coarse : fine, &a))) {
        a.fine = *fine;
        a.coarse = *coarse;
        a.prolonging = prolonging;
        qcu_launch(&context->device, call->kernel, &a, a.out.count, QCU_HEAVY_ITEMS);
    }
    return qcu_leave(context);
}

QCU_PRIVATE qcu_status qcu_supplied_stencil_call(qcu_context *context,
                                                 const qcu_supplied_call *call,
                                                 const qcu_box_shape *shape, bool wrap_locally) {
    static const char *const names[] = {"stencil.site", "stencil.hops", "stencil.diagonals"};
    const int64_t points[] = {1, 8, 24};
    if (!qcu_enter(context, call->name))
        return qcu_leave(context);
    qcu_supplied_arguments a = QCU_ZEROED;
    qcu_scope scope = qcu_scope_open(context);
    qcu_field copy = QCU_ZEROED; /* of the input, with ghosts */
    bool ok = qcu_check_box(context, shape, "shape");
    for (int i = 0; ok && i < (call->matrices[2] ? 3 : 2); ++i)
        ok = qcu_view_box(context, call->layout, shape->extent,
                          points[i] * shape->components * shape->components, call->matrices[i],
                          call->precision, names[i], &a.matrices[i]);
    if (ok && qcu_view_operands(context, call, shape, shape, &a)) {
        a.lattice = qcu_coarse_lattice_of(context, shape->extent,
                                          wrap_locally ? 0 : context->geometry.split);
        copy = qcu_coarse_pattern(context, &a.lattice, shape->components, call->precision, 1);
        copy = qcu_take_like(&scope, &copy);
    }
    if (qcu_all_ok(context,
                   copy.data && QCU_REQUIRE_SAME(context, wrap_locally) &&
                       qcu_require_same(context, call->matrices[2] != NULL, names[2]) &&
                       qcu_comm_require_same(&context->comm, shape, sizeof *shape, "shape"))) {
        qcu_reorder(&a.lattice, &copy, &a.in, QCU_IMPORT);
        for (int mu = 0; mu < 4; ++mu)
            qcu_exchange_coarse(&a.lattice, 1 << mu, &copy);
        a.coarse = *shape;
        a.in.base = copy.data;
        qcu_launch(&context->device, call->kernel, &a, a.out.count, QCU_HEAVY_ITEMS);
    }
    qcu_scope_close(&scope);
    return qcu_leave(context);
}

#define QCU_TEMPLATE "../multigrid/supplied/calls.inc.h"
#include "../../core/each_precision.h"

#endif
