/* The transfer P from a level to the finer one above it. Its columns are the null vectors, cut to
 * one chirality of one block: restriction is coarse = P^+ fine, and prolongation fine = P coarse.
 *
 * Such a chirality of a block is an item of a panel. Its numbers are those of the block's even
 * sites and then of its odd ones, so that a field on one parity reads half of P. */
#ifndef QCU_MULTIGRID_TRANSFER_H
#define QCU_MULTIGRID_TRANSFER_H

#include "api.h"
#include "coarse_operator.h"

typedef struct qcu_transfer {
    qcu_coarse_lattice fine, coarse;
    bool spinors; /* the fine level is level 0, and has the context's numbering */
    int block[4], items, vectors;
    int pairs;          /* of numbers in a chirality of a fine site */
    int half;           /* an item's numbers on one parity, padded */
    const int *members; /* the index table of a fine field, followed by the order of the items */
    qcu_panel p[2];     /* by qcu_accuracy */
} qcu_transfer;

typedef struct qcu_members_arguments {
    qcu_transfer transfer;
    qcu_geometry geometry;
    int *table;
    int face; /* only the sites where this hop leaves the block; QCU_HOPS for all */
} qcu_members_arguments;

/* Blocks share cache lines with their neighbours along x or, on the CPU, with the blocks at the
 * same place of the other sub-lattices. */
QCU_DEVICE int qcu_transfer_item(const qcu_transfer *t, const qcu_geometry *g, int turn) {
    int cuts[4], inner[4], part[4], x[4];
    QCU_FOR_UNROLLED (mu, 4) {
        cuts[mu] = g->extent[mu] / g->inner[mu];
        cuts[mu] = t->coarse.extent[mu] % cuts[mu] ? 1 : cuts[mu];
        inner[mu] = t->coarse.extent[mu] / cuts[mu];
    }
    const int parts = qcu_volume_of(cuts, 0);
    qcu_unfold(cuts, turn % parts, part);
    qcu_unfold(inner, turn / parts / 2, x);
    QCU_FOR_UNROLLED (mu, 4)
        x[mu] += part[mu] * inner[mu];
    return 2 * qcu_coarse_site(&t->coarse, x) + turn / parts % 2;
}

/* Items run over [item][parity][site of the block]. The pairs of two sites alternate in the table,
 * as they do in a GPU's memory. */
QCU_KERNEL(qcu_members_kernel, qcu_members_arguments) {
    const qcu_members_arguments *a = QCU_ARGUMENTS(qcu_members_arguments);
    const qcu_transfer *t = &a->transfer;
    const int sites = t->half / 2 / t->pairs, mu = a->face / 2 % 4;
    QCU_FOR_ITEMS (i) {
        const int n = (int)i % sites, parity = (int)i / sites % 2, item = (int)i / sites / 2;
        if (i < t->items)
            a->table[(int64_t)t->items * t->half + i] = qcu_transfer_item(t, &a->geometry, (int)i);
        qcu_box box;
        int x[4];
        qcu_coarse_coordinates(&t->coarse, item / 2, box.first);
        QCU_FOR_UNROLLED (nu, 4)
            box.first[nu] *= box.extent[nu] = t->block[nu];
        const bool there =
            2 * n < qcu_volume_of(t->block, 0) &&
            qcu_box_coordinates(&box, parity ^ t->fine.first_parity, n, x) &&
            (a->face == QCU_HOPS || (qcu_component(x, mu) + 1 - a->face % 2) % t->block[mu] == 0);
        const int first =
            !there       ? 0
            : t->spinors ? (int)(qcu_site_offset(qcu_site_format_of(4, 8 * t->pairs, QCU_SITE_DATA),
                                                 parity * a->geometry.sites +
                                                     qcu_local_site(&a->geometry, x)) /
                                 4)
                         : 8 * t->pairs * qcu_coarse_site(&t->fine, x);
        for (int pair = 0; pair < t->pairs; ++pair) {
            const int offset = 4 * (item % 2 * t->pairs + pair);
            a->table[(i / 2 * t->pairs + pair) * 2 + i % 2] =
                there ? first + (t->spinors ? qcu_real_offset(4, offset) / 4 : offset) : -1;
        }
    }
}

QCU_PRIVATE const int *qcu_take_members(qcu_scope *scope, const qcu_transfer *t, int face) {
    const int64_t entries = (int64_t)t->items * t->half;
    const qcu_members_arguments a = {
        *t, scope->context->geometry,
        (int *)qcu_take_bytes(scope, sizeof(int) * (size_t)(entries + t->items)), face};
    if (a.table)
        qcu_launch(&scope->context->device, qcu_members_kernel, &a, entries / t->pairs,
                   QCU_LIGHT_ITEMS);
    return a.table;
}

/* The room and the index table of the step from level l. */
QCU_PRIVATE qcu_transfer qcu_take_transfer(qcu_scope *scope, const qcu_multigrid_info *info,
                                           int l) {
    qcu_context *context = scope->context;
    qcu_transfer t = QCU_ZEROED;
    t.fine = qcu_coarse_lattice_of(context, info->local[l], context->geometry.split);
    t.coarse = qcu_coarse_lattice_of(context, info->local[l + 1], context->geometry.split);
    t.spinors = l == 0;
    memcpy(t.block, info->params.block[l], sizeof t.block);
    t.items = 2 * t.coarse.sites;
    t.vectors = info->params.vectors[l];
    t.pairs = l ? info->params.vectors[l - 1] / 2 : context->colours;
    t.half = (qcu_volume_of(t.block, 0) + 3) / 4 * 4 * t.pairs;
    if (!scope->forecast &&
        !QCU_REQUIRE(context, (int64_t)t.items * t.half < 1 << 29,
                     "a rank has too many sites for multigrid's tables; use more ranks"))
        return t;
    t.members = qcu_take_members(scope, &t, QCU_HOPS);
    t.p[QCU_EXACT] = qcu_take_panel(scope, t.items, t.vectors, 2 * t.half, QCU_EXACT);
    t.p[QCU_ROUGH] = QCU_TENSOR_CORES
                         ? qcu_take_panel(scope, t.items, t.vectors, 2 * t.half, QCU_ROUGH)
                         : t.p[QCU_EXACT];
    return t;
}

QCU_PRIVATE qcu_field qcu_take_coarse_field(qcu_scope *scope, const qcu_transfer *t, int columns) {
    const qcu_field like =
        qcu_coarse_pattern(scope->context, &t->coarse, 2 * t->vectors, QCU_F32, columns);
    return qcu_take_like(scope, &like);
}

QCU_PRIVATE qcu_panel qcu_fine_panel(const qcu_transfer *t, const qcu_field *fine) {
    qcu_panel panel = qcu_field_panel(fine, t->members, t->half);
    panel.order = t->members + (int64_t)t->items * t->half;
    return panel;
}

/* coarse = P^+ fine. A fine field on one parity counts as zero on the other. */
QCU_PRIVATE qcu_product qcu_restriction(const qcu_transfer *t, qcu_accuracy accuracy,
                                        const qcu_field *coarse, const qcu_field *fine) {
    const int first = fine->sites == QCU_ODD_SITES ? t->half : 0,
              parities = t->fine.checkered ? qcu_parities_of(fine->sites) : 2;
    qcu_product p = qcu_product_of(qcu_field_panel(coarse, NULL, 2 * t->vectors),
                                   qcu_panel_from(t->p[accuracy], 0, first, 0),
                                   qcu_panel_from(qcu_fine_panel(t, fine), 0, first, 0), t->items,
                                   t->vectors, parities * t->half, fine->columns);
    p.conjugate = true;
    return p;
}

/* The way back: for a restriction, fine = P coarse. */
QCU_PRIVATE qcu_product qcu_adjoint_product(const qcu_product *p) {
    qcu_product adjoint = qcu_product_of(p->in, qcu_transposed(p->matrix), p->out, p->items,
                                         p->inner, p->rows, p->columns);
    memcpy(adjoint.weight, p->weight, sizeof adjoint.weight);
    adjoint.conjugate = !p->conjugate;
    return adjoint;
}

#endif
