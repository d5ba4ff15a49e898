/* Restriction, prolongation and coarse stencils from a caller's own vectors and matrices, for a
 * host code that has its own multigrid. The kernel reads those arrays where they lie; qcu's own
 * hierarchy uses none of this. */
#ifndef QCU_MULTIGRID_SUPPLIED_CALLS_H
#define QCU_MULTIGRID_SUPPLIED_CALLS_H

#include "../coarse_halo.h"
#include "box.h"

typedef enum qcu_supplied_kind { QCU_RESTRICT, QCU_PROLONG, QCU_STENCIL } qcu_supplied_kind;

typedef struct qcu_supplied_arguments {
    qcu_supplied_kind kind;
    qcu_box_shape out_shape, in_shape;
    qcu_box_view out, in;     /* a stencil's input is a copy with ghosts, on `lattice` */
    qcu_box_view matrices[3]; /* the vectors; or those of the site, the hops and the diagonals */
    qcu_coarse_lattice lattice;
    int block[4], terms;
} qcu_supplied_arguments;

/* A row of one of the `matrices` times a site of `in`: where each starts, and its stride. */
typedef struct qcu_supplied_term {
    int array;
    int64_t entry, entry_stride, in, in_stride;
} qcu_supplied_term;

/* Term n of one component of the result at x: a site of its block, or a point of the stencil. */
QCU_DEVICE qcu_supplied_term qcu_supplied_term_at(const qcu_supplied_arguments *a, const int x[4],
                                                  int64_t row, int n) {
    const int64_t inner = a->in_shape.components;
    qcu_supplied_term t = QCU_ZEROED;
    int y[4];
    t.array = a->kind == QCU_STENCIL ? (n > 0) + (n > 8) : 0;
    const qcu_box_view *matrices = &a->matrices[t.array];
    t.entry_stride = matrices->entry_stride;
    if (a->kind == QCU_STENCIL) {
        const int index = n - (t.array == 2 ? 9 : t.array), plane = index % QCU_PLANES;
        if (t.array == 2) {
            qcu_step(x, qcu_plane_axis(plane, 0), index < 12 ? 1 : -1, y);
            qcu_step(y, qcu_plane_axis(plane, 1), index / QCU_PLANES % 2 ? -1 : 1, y);
        } else {
            qcu_step(x, index % 4, index < 4 ? t.array : -1, y);
        }
        t.entry = qcu_box_index(matrices, x, (index * inner + row) * inner);
        t.in = inner * qcu_coarse_site(&a->lattice, y);
        t.in_stride = 1;
        return t;
    }
    const bool down = a->kind == QCU_RESTRICT;
    qcu_unfold(a->block, n, y);
    QCU_FOR_UNROLLED (mu, 4)
        y[mu] += down ? x[mu] * a->block[mu] : x[mu] / a->block[mu];
    t.entry = down ? qcu_box_index(matrices, y, row * inner) : qcu_box_index(matrices, x, row);
    t.entry_stride *= down ? 1 : a->out_shape.components;
    t.in = qcu_box_index(&a->in, y, 0);
    t.in_stride = a->in.entry_stride;
    return t;
}

typedef struct qcu_supplied_call {
    const char *name;
    qcu_supplied_kind kind;
    const qcu_box_layout *layout;
    const qcu_box_shape *fine, *coarse; /* of a stencil, the same */
    const void *out, *in, *matrices[3];
    bool wrap_locally;
} qcu_supplied_call;

/* Checks the call, and fills in all but the lattice. */
QCU_PRIVATE bool qcu_view_supplied(qcu_context *context, const qcu_supplied_call *call,
                                   qcu_storage precision, qcu_supplied_arguments *a) {
    static const char *const names[] = {"stencil.site", "stencil.hops", "stencil.diagonals"};
    const int64_t points[] = {1, 8, 24};
    const qcu_box_shape *fine = call->fine, *coarse = call->coarse;
    const bool stencil = call->kind == QCU_STENCIL, up = call->kind == QCU_PROLONG;
    const size_t bytes = 2 * (size_t)qcu_storage_bytes(precision);
    if (!qcu_check_box(context, fine, stencil ? "shape" : "fine_shape") ||
        !qcu_check_box(context, coarse, "coarse_shape"))
        return false;
    a->kind = call->kind;
    a->out_shape = up ? *fine : *coarse;
    a->in_shape = up ? *coarse : *fine;
    bool ok = true;
    for (int mu = 0; ok && mu < 4; ++mu) {
        a->block[mu] = fine->extent[mu] / coarse->extent[mu];
        ok = QCU_REQUIRE(context, fine->extent[mu] % coarse->extent[mu] == 0,
                         "the coarse extent %d along %c does not divide the fine one, %d",
                         coarse->extent[mu], "xyzt"[mu], fine -> extent[mu]);
    }
    a->terms = stencil ? (call->matrices[2] ? 33 : 9) : up ? 1 : qcu_volume_of(a->block, 0);
    for (int i = 0; ok && i < 1 + stencil + (call->matrices[2] != NULL); ++i)
        ok = qcu_view_box(context, call->layout, fine->extent,
                          points[i] * fine->components * coarse->components, call->matrices[i],
                          precision, stencil ? names[i] : "vectors", &a->matrices[i]);
    ok = ok &&
         qcu_view_box(context, call->layout, a->out_shape.extent, a->out_shape.components,
                      call->out, precision, "the result", &a->out) &&
         qcu_view_box(context, call->layout, a->in_shape.extent, a->in_shape.components, call->in,
                      precision, "the input", &a->in);
    for (int i = 0; ok && i < 4; ++i) {
        const qcu_box_view *read = i < 3 ? &a->matrices[i] : &a->in;
        ok = QCU_REQUIRE(context,
                         !qcu_overlap(call->out, bytes * (size_t)a->out.count, read->base,
                                      bytes * (size_t)read->count),
                         "the result overlaps another array");
    }
    return ok && (!stencil || (qcu_require_same(context, call->wrap_locally, "wrap_locally") &&
                               qcu_require_same(context, a->terms, names[2]) &&
                               QCU_SAME_BYTES(context, *fine, "shape")));
}

QCU_PRIVATE qcu_status qcu_run_supplied(qcu_context *context, const qcu_supplied_call *call,
                                        qcu_storage precision,
                                        QCU_KERNEL_OF(qcu_supplied_arguments) kernel) {
    qcu_supplied_arguments a = QCU_ZEROED;
    if (!qcu_enter(context, call->name) ||
        !qcu_all_ok(context, qcu_view_supplied(context, call, precision, &a)))
        return qcu_leave(context);
    qcu_scope scope = qcu_scope_open(context);
    if (a.kind == QCU_STENCIL) {
        a.lattice = qcu_coarse_lattice_of(context, a.in_shape.extent,
                                          call->wrap_locally ? 0 : context->geometry.split);
        qcu_field copy =
            qcu_coarse_pattern(context, &a.lattice, a.in_shape.components, precision, 1);
        copy = qcu_take_like(&scope, &copy);
        qcu_reorder(&a.lattice, &copy, &a.in, QCU_IMPORT);
        for (int mu = 0; mu < 4; ++mu)
            qcu_exchange_coarse(&a.lattice, 1 << mu, &copy);
        a.in.base = copy.data;
    }
    if (a.kind != QCU_STENCIL || qcu_all_ok(context, true))
        qcu_launch(&context->device, kernel, &a, a.out.count, QCU_HEAVY_ITEMS);
    qcu_scope_close(&scope);
    return qcu_leave(context);
}

#define QCU_TEMPLATE "../multigrid/supplied/calls.inc.h"
#include "../../core/each_precision.h"

#endif
