/* A coarse operator D = X + Y, where X acts on a site and Y is its eight hops, each by a dense n x
 * n matrix. The cycle solves with 1 + X^-1 Y, so X^-1 and X^-1 Y are kept too. */
#ifndef QCU_MULTIGRID_COARSE_OPERATOR_H
#define QCU_MULTIGRID_COARSE_OPERATOR_H

#include "../dirac/wilson/parameters.h"
#include "coarse_halo.h"
#include "elimination.h"

/* The eight hops, then the site itself. */
enum { QCU_TERMS = QCU_HOPS + 1 };

/* D, X, X^-1 or X^-1 Y */
typedef enum qcu_coarse_part {
    QCU_COARSE_WHOLE,
    QCU_COARSE_SITE,
    QCU_COARSE_INVERSE,
    QCU_COARSE_HOPS
} qcu_coarse_part;

typedef struct qcu_coarse_operator {
    qcu_coarse_lattice lattice;
    int n;
    const int *neighbours; /* the index table, [site][term][pair] */
    qcu_panel parts[4];    /* [site][row][term][column], of the terms that each has */
} qcu_coarse_operator;

typedef struct qcu_neighbours_arguments {
    qcu_coarse_operator op;
    int *table;
    qcu_block_term only; /* unless its blocks are zero */
} qcu_neighbours_arguments;

/* Items run over [site][term]. */
QCU_KERNEL(qcu_neighbours_kernel, qcu_neighbours_arguments) {
    const qcu_neighbours_arguments *a = QCU_ARGUMENTS(qcu_neighbours_arguments);
    QCU_FOR_ITEMS (i) {
        const int n = a->op.n, term = (int)(i % QCU_TERMS);
        int x[4];
        qcu_coarse_coordinates(&a->op.lattice, (int)(i / QCU_TERMS), x);
        const bool kept =
            !a->only.block[0] ||
            (term == QCU_HOPS ? a->only.term == QCU_HOPS
                              : qcu_in_block_term(&a->only, term, qcu_component(x, term / 2)));
        qcu_step(x, term / 2, term % 2 ? -1 : 1, x);
        const int first = 2 * n * qcu_coarse_site(&a->op.lattice, x);
        for (int pair = 0; pair < n / 2; ++pair)
            a->table[i * (n / 2) + pair] = kept ? first + 4 * pair : -1;
    }
}

/* The index table of all hops or, with `only`, of those in one term of the next level. */
QCU_PRIVATE const int *qcu_take_coarse_neighbours(qcu_scope *scope, const qcu_coarse_operator *op,
                                                  const qcu_block_term *only) {
    const int64_t count = (int64_t)op->lattice.sites * QCU_TERMS;
    qcu_neighbours_arguments a = QCU_ZEROED;
    a.op = *op;
    a.table = (int *)qcu_take_bytes(scope, sizeof(int) * (size_t)(count * op->n / 2));
    if (only)
        a.only = *only;
    if (a.table)
        qcu_launch(&scope->context->device, qcu_neighbours_kernel, &a, count, QCU_LIGHT_ITEMS);
    return a.table;
}

/* The room and the index table. */
QCU_PRIVATE qcu_coarse_operator qcu_take_coarse_operator(qcu_scope *scope,
                                                         const qcu_coarse_lattice *lattice, int n) {
    qcu_coarse_operator op = QCU_ZEROED;
    op.lattice = *lattice;
    op.n = n;
    op.neighbours = qcu_take_coarse_neighbours(scope, &op, NULL);
    op.parts[QCU_COARSE_WHOLE] = qcu_take_panel(scope, lattice->sites, n, QCU_TERMS * n, QCU_EXACT);
    op.parts[QCU_COARSE_SITE] = qcu_panel_from(op.parts[QCU_COARSE_WHOLE], 0, QCU_HOPS * n, 0);
    op.parts[QCU_COARSE_INVERSE] = qcu_take_panel(scope, lattice->sites, n, n, QCU_EXACT);
    op.parts[QCU_COARSE_HOPS] = qcu_take_panel(scope, lattice->sites, n, QCU_HOPS * n, QCU_ROUGH);
    return op;
}

/* From D to X^-1 and X^-1 Y. The room of the second is work space for the first. */
QCU_PRIVATE void qcu_precondition_coarse(qcu_context *context, const qcu_coarse_operator *op) {
    const int sites = op->lattice.sites, n = op->n;
    const qcu_panel inverse = op->parts[QCU_COARSE_INVERSE], hops = op->parts[QCU_COARSE_HOPS];
    const qcu_panel_copy copy = {inverse, op->parts[QCU_COARSE_SITE], sites, n, n, {1, 1}};
    const qcu_elimination inversion = {(qcu_complex_f32 *)inverse.data,
                                       (qcu_complex_f32 *)hops.data,
                                       sites,
                                       n,
                                       QCU_INVERSE_MATRIX,
                                       0,
                                       0};
    const qcu_product scaling = qcu_product_of(hops, qcu_transposed(op->parts[QCU_COARSE_WHOLE]),
                                               inverse, sites, QCU_HOPS * n, n, n);
    qcu_copy_panel(context, &copy);
    qcu_eliminate(context, inversion);
    qcu_multiply(context, &scaling);
}

/* out = weight part in + extra, on the sites of `out`; `extra` may be NULL. A part with hops renews
 * the ghosts of `in`, so all ranks call it together. */
QCU_PRIVATE void qcu_apply_coarse_part(const qcu_coarse_operator *op, qcu_coarse_part part,
                                       const qcu_field *out, float weight, const qcu_field *in,
                                       const qcu_field *extra) {
    const int terms[] = {QCU_TERMS, 1, 1, QCU_HOPS};
    const int n = op->n, first = out->sites == QCU_ODD_SITES ? op->lattice.even : 0,
              end = out->sites == QCU_EVEN_SITES ? op->lattice.even : op->lattice.sites;
    const qcu_panel read = terms[part] > 1 ? qcu_field_panel(in, op->neighbours, QCU_TERMS * n / 2)
                                           : qcu_field_panel(in, NULL, 2 * n);
    qcu_product p = qcu_product_of(qcu_panel_from(qcu_field_panel(out, NULL, 2 * n), first, 0, 0),
                                   qcu_panel_from(op->parts[part], first, 0, 0),
                                   qcu_panel_from(read, first, 0, 0), end - first, n,
                                   terms[part] * n, in->columns);
    p.weight[0] = p.weight[1] = weight;
    p.extra = extra ? extra->data : NULL;
    if (terms[part] > 1)
        qcu_exchange_coarse(&op->lattice, op->lattice.split, in);
    qcu_multiply(out->context, &p);
}

#endif
