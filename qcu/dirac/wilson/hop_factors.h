/* The number on each hop (anisotropy, chemical potential, boundary phase) as a table for kernels.
 *
 * It depends only on the coordinate along the hop, so the table is [set][hop][row][re, im][site of
 * the row]. A row is what one item needs or, for kernels on one lane, one local coordinate. The
 * second set is the first mirrored, as H^+ and a Gor'kov field's second copy need it.
 *
 * No hop in time reaches or leaves a dead slice. Those within one stay, and act on zeros. */
#ifndef QCU_DIRAC_WILSON_HOP_FACTORS_H
#define QCU_DIRAC_WILSON_HOP_FACTORS_H

#include "parameters.h"

typedef enum qcu_factor_rows { QCU_ROW_PER_ITEM, QCU_ROW_PER_SITE } qcu_factor_rows;

/* Zeros give both sets of all hops, for all lanes, in f64. */
typedef struct qcu_factor_table {
    qcu_factor_rows rows;
    qcu_storage storage;
    qcu_hops hops;
    const qcu_block_term *only; /* if set, all other hops get zero */
    bool mirrored, one_set;     /* of the first set; and the second is not wanted */
} qcu_factor_table;

/* Bytes before hop i % 8 of set i / 8. */
QCU_PRIVATE size_t qcu_factor_bytes(const qcu_context *context, qcu_factor_rows rows,
                                    qcu_storage storage, int i) {
    size_t sites = 0;
    for (int before = 0; before < i; ++before) {
        const int mu = before % QCU_HOPS / 2;
        sites += (size_t)(rows == QCU_ROW_PER_ITEM ? context->tables.rows[mu] * QCU_ITEM_SITES
                                                   : context->geometry.extent[mu]);
    }
    return 2 * sites * (storage == QCU_F64 ? sizeof(double) : sizeof(float));
}

QCU_PRIVATE void qcu_locate_factors(const qcu_context *context, qcu_factor_rows rows,
                                    qcu_storage storage, const void *table, int set,
                                    const void *factors[QCU_HOPS]) {
    for (int hop = 0; hop < QCU_HOPS; ++hop)
        factors[hop] =
            (const char *)table + qcu_factor_bytes(context, rows, storage, QCU_HOPS * set + hop);
}

/* Local to a rank. */
QCU_PRIVATE bool qcu_upload_factor_table(qcu_context *context, const qcu_dirac_params *params,
                                         qcu_factor_table t, qcu_allocation *memory) {
    const bool items = t.rows == QCU_ROW_PER_ITEM;
    const size_t width = items ? (size_t)QCU_ITEM_SITES : 1;
    t.storage = qcu_or_f64(t.storage);
    const size_t bytes = qcu_factor_bytes(context, t.rows, t.storage, 2 * QCU_HOPS);
    void *table = qcu_host_allocate(&context->comm.error, bytes, 1);
    size_t n = 0;
    for (int i = 0; table && i < (t.one_set ? 1 : 2) * QCU_HOPS; ++i) {
        const int hop = i % QCU_HOPS, mu = hop / 2,
                  count = items ? context->tables.rows[mu] * QCU_ITEM_SITES
                                : context->geometry.extent[mu];
        for (int k = 0; k < count; ++k, ++n) {
            const int at = items ? context->tables.row_coordinates[mu][k] : k;
            const int time = context->geometry.origin[3] + at;
            if ((t.only && !qcu_in_block_term(t.only, hop, at)) ||
                (mu == 3 &&
                 !(qcu_is_live(context, time) && qcu_is_live(context, time + (hop % 2 ? -1 : 1)))))
                continue;
            const qcu_complex_f64 z = qcu_hop_factor(params, &context->geometry, t.hops,
                                                     t.mirrored != (i >= QCU_HOPS), hop, at);
            const size_t re = 2 * n - n % width;
            if (t.storage == QCU_F64) {
                ((double *)table)[re] = z.re;
                ((double *)table)[re + width] = z.im;
            } else {
                ((float *)table)[re] = (float)z.re;
                ((float *)table)[re + width] = (float)z.im;
            }
        }
    }
    const bool ok = table && qcu_pool_upload(&context->pool, memory, table, bytes);
    qcu_host_free(table);
    return ok && qcu_healthy(context);
}

#endif
