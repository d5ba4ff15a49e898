/* One step of an einsum: out[g, m, n] = sum_k a[g, m, k] b[g, n, k], where each letter is a set of
 * labels, and tables turn its values into entries. */
#ifndef QCU_TENSOR_CONTRACTION_H
#define QCU_TENSOR_CONTRACTION_H

#include "subscripts.h"
#include "tensor.h"

/* A thread takes a square of m and n at one site. The squares of a run of sites follow each other,
 * and so share a and b in the cache. */
enum { QCU_SQUARE = 4, QCU_SITE_RUN = 128 };
enum { QCU_GROUPS, QCU_ROWS, QCU_COLUMNS, QCU_SUMMED, QCU_INDEX_SETS };

typedef struct qcu_contraction {
    qcu_entries operand[3]; /* a, b and out; without data, b is 1 */
    bool conjugated[2];
    const int *table[QCU_INDEX_SETS]; /* [value][operand] */
    int values[QCU_INDEX_SETS];
    int first_parity, first_site, sites; /* out's sites start at 0 */
} qcu_contraction;

QCU_INLINE int qcu_squares_along(int values) { return (values + QCU_SQUARE - 1) / QCU_SQUARE; }

#define QCU_TEMPLATE "../tensor/contraction.inc.h"
#include "../core/each_precision.h"

/* A tensor, with the step in entries that each label makes: 0 for one that it lacks. */
typedef struct qcu_labelled {
    qcu_tensor tensor;
    int stride[QCU_LABELS];
    bool conjugated;
} qcu_labelled;

QCU_PRIVATE void qcu_attach_labels(qcu_labelled *t, const qcu_indices *indices) {
    for (int i = indices->rank - 1, stride = 1; i >= 0; stride *= indices->shape[i--])
        t->stride[indices->label[i]] += indices->shape[i] > 1 ? stride : 0;
    t->conjugated = indices->conjugated;
}

QCU_PRIVATE int qcu_index_set_of(const qcu_labelled *const t[3], int label) {
    const bool in_a = t[0]->stride[label], in_b = t[1]->stride[label];
    return !in_a && !in_b         ? -1
           : !t[2]->stride[label] ? QCU_SUMMED
           : in_a && in_b         ? QCU_GROUPS
           : in_a                 ? QCU_ROWS
                                  : QCU_COLUMNS;
}

/* Fills in `c`, with its index tables in work space. Local to a rank. */
QCU_PRIVATE bool qcu_plan_contraction(qcu_scope *scope, const int extent[QCU_LABELS],
                                      const qcu_labelled *const t[3], qcu_contraction *c) {
    size_t first[QCU_INDEX_SETS + 1] = {0};
    for (int set = 0; set < QCU_INDEX_SETS; ++set) {
        c->values[set] = 1;
        for (int label = 0; label < QCU_LABELS; ++label)
            c->values[set] *= qcu_index_set_of(t, label) == set ? extent[label] : 1;
        first[set + 1] = first[set] + 3 * (size_t)c->values[set];
    }
    int *tables =
        (int *)qcu_host_allocate(&scope->context->comm.error, first[QCU_INDEX_SETS], sizeof(int));
    int filled[QCU_INDEX_SETS] = {3, 3, 3, 3};
    for (int label = QCU_LABELS - 1; tables && label >= 0; --label) {
        const int set = qcu_index_set_of(t, label);
        if (set < 0)
            continue;
        int *table = tables + first[set];
        for (int n = filled[set]; n < filled[set] * extent[label]; ++n)
            table[n] = table[n - filled[set]] + t[n % 3]->stride[label];
        filled[set] *= extent[label];
    }
    const int *uploaded =
        tables ? (const int *)qcu_take_upload(scope, tables, sizeof(int) * first[QCU_INDEX_SETS])
               : NULL;
    qcu_host_free(tables);
    for (int set = 0; uploaded && set < QCU_INDEX_SETS; ++set)
        c->table[set] = uploaded + first[set];
    for (int i = 0; i < 3; ++i)
        c->operand[i] = t[i]->tensor.entries;
    c->conjugated[0] = t[0]->conjugated;
    c->conjugated[1] = t[1]->conjugated;
    c->first_parity = qcu_first_parity(t[2]->tensor.params.sites);
    return uploaded != NULL;
}

QCU_PRIVATE void qcu_launch_contraction(const qcu_tensor *out, qcu_contraction *c, int first_site,
                                        int sites) {
    const int64_t squares = (int64_t)c->values[QCU_GROUPS] *
                            qcu_squares_along(c->values[QCU_ROWS]) *
                            qcu_squares_along(c->values[QCU_COLUMNS]);
    c->first_site = first_site;
    c->sites = sites;
    qcu_launch_on_tensor(
        out, QCU_KERNEL_CALL(out->entries.single ? qcu_contract_f32 : qcu_contract_f64, c),
        squares * ((sites + QCU_SITE_RUN - 1) / QCU_SITE_RUN) * QCU_SITE_RUN);
}

#endif
