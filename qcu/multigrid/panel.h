/* A panel has a small complex matrix for each item, such as a coarse site or a block. Transfers,
 * coarse operators and batches of fields are all panels, so one product and one copy serve them.
 * Layouts, parities and ghosts are in their strides and tables. */
#ifndef QCU_MULTIGRID_PANEL_H
#define QCU_MULTIGRID_PANEL_H

#include "../backend/tensor.h"
#include "../field/field.h"

/* Number n of a column of an item lies `stride` after number n - 1. With a table that holds only
 * within pairs of numbers, and the table places the pairs. Strides count reals. */
typedef struct qcu_panel {
    void *data;
    int64_t first, item_stride, column_stride;
    const int *table; /* [item][pair], -1 for none; item_stride is then the table's */
    const int *order; /* unless NULL, of the items: those that share cache lines come together */
    int stride;
    bool fp8; /* otherwise f32 */
} qcu_panel;

/* Rough matrices only precondition, and are in fp8 where there are tensor cores. */
typedef enum qcu_accuracy { QCU_EXACT, QCU_ROUGH } qcu_accuracy;

/* As an array [item][column][number]. */
QCU_PRIVATE qcu_panel qcu_take_panel(qcu_scope *scope, int items, int columns, int numbers,
                                     qcu_accuracy accuracy) {
    qcu_panel panel = QCU_ZEROED;
    panel.fp8 = QCU_TENSOR_CORES && accuracy == QCU_ROUGH;
    panel.stride = 2;
    panel.column_stride = 2 * (int64_t)numbers;
    panel.item_stride = columns * panel.column_stride;
    panel.data = qcu_take_bytes(scope, (size_t)(items * panel.item_stride) * (panel.fp8 ? 1 : 4));
    return panel;
}

/* A batch in f32. The table, which may be NULL, is for the field on all sites. */
QCU_PRIVATE qcu_panel qcu_field_panel(const qcu_field *field, const int *table, int item_stride) {
    qcu_panel panel = QCU_ZEROED;
    panel.data = field->data;
    panel.first =
        field->sites == QCU_ODD_SITES ? -(int64_t)field->shape.reals * field->part_sites[0] : 0;
    panel.item_stride = item_stride;
    panel.column_stride = (int64_t)field->column_bytes / 4;
    panel.table = table;
    panel.stride = QCU_SIMT || field->arrangement == QCU_AS_ARRAY ? 2 : 2 * QCU_BLOCK;
    return panel;
}

/* What is left from this item, even number and column on. */
QCU_PRIVATE qcu_panel qcu_panel_from(qcu_panel panel, int item, int number, int column) {
    if (panel.table)
        panel.table += item * panel.item_stride + number / 2;
    else
        panel.first += item * panel.item_stride + (int64_t)number * panel.stride;
    panel.first += column * panel.column_stride;
    return panel;
}

/* Of a panel without a table. */
QCU_PRIVATE qcu_panel qcu_transposed(qcu_panel panel) {
    const int stride = panel.stride;
    panel.stride = (int)panel.column_stride;
    panel.column_stride = stride;
    return panel;
}

QCU_DEVICE int qcu_item_in_turn(const qcu_panel *a, const qcu_panel *b, int turn) {
    return a->order ? a->order[turn] : b->order ? b->order[turn] : turn;
}

/* A number lies at the start of its column plus its place, which is negative if there is none. */
QCU_DEVICE int64_t qcu_column_start(const qcu_panel *panel, int item, int column) {
    return panel->first + (panel->table ? 0 : item) * panel->item_stride +
           column * panel->column_stride;
}

QCU_DEVICE int qcu_number_place(const qcu_panel *panel, int item, int n) {
    const int pair = panel->table ? (panel->table + item * panel->item_stride)[n >> 1]
                                  : (n & ~1) * panel->stride;
    return n & 1 && pair >= 0 ? pair + panel->stride : pair;
}

/* From f32 `data` that lie like the panel's. A CPU spinor has its imaginary parts a block away. */
QCU_DEVICE qcu_complex_f32 qcu_get_number(const qcu_panel *panel, const void *data,
                                          int64_t offset) {
    const float *at =
        (const float *)__builtin_assume_aligned((const float *)data + offset, QCU_SIMT ? 8 : 4);
    return qcu_cmake_f32(at[0], at[!QCU_SIMT && panel->table ? panel->stride / 2 : 1]);
}

QCU_DEVICE void qcu_put_number(const qcu_panel *panel, int64_t offset, qcu_complex_f32 z) {
#if QCU_TENSOR_CORES
    if (panel->fp8) {
        ((uint16_t *)panel->data)[offset >> 1] = qcu_pack_fp8(z);
        return;
    }
#endif
    float *at = (float *)__builtin_assume_aligned((float *)panel->data + offset, QCU_SIMT ? 8 : 4);
    at[0] = z.re;
    at[!QCU_SIMT && panel->table ? panel->stride / 2 : 1] = z.im;
}

/* to = weight from, which is in f32. Numbers that it lacks are zero. */
typedef struct qcu_panel_copy {
    qcu_panel to, from;
    int items, numbers, columns;
    float weight[2]; /* for even and odd items */
} qcu_panel_copy;

QCU_KERNEL(qcu_copy_panel_kernel, qcu_panel_copy) {
    const qcu_panel_copy *a = QCU_ARGUMENTS(qcu_panel_copy);
    QCU_FOR_ITEMS (i) {
        const int item = qcu_item_in_turn(&a->to, &a->from, (int)i / a->numbers),
                  n = (int)i % a->numbers;
        const int to = qcu_number_place(&a->to, item, n),
                  from = qcu_number_place(&a->from, item, n);
        const float weight = from < 0 ? 0 : a->weight[item % 2];
        for (int column = 0; to >= 0 && column < a->columns; ++column) {
            qcu_complex_f32 z = {0, 0};
            if (weight != 0)
                z = qcu_get_number(&a->from, a->from.data,
                                   qcu_column_start(&a->from, item, column) + from);
            qcu_put_number(&a->to, qcu_column_start(&a->to, item, column) + to,
                           qcu_cscale_f32(weight, z));
        }
    }
}

QCU_PRIVATE void qcu_copy_panel(qcu_context *context, const qcu_panel_copy *copy) {
    qcu_launch(&context->device, qcu_copy_panel_kernel, copy, (int64_t)copy->items * copy->numbers,
               QCU_LIGHT_ITEMS);
}

#endif
