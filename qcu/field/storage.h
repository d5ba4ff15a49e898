/* Checks and defaults of a storage, and what else all of field/ shares. */
#ifndef QCU_FIELD_STORAGE_H
#define QCU_FIELD_STORAGE_H

#include "../lattice/call.h"
#include "access.h"
#include "api.h"

/* Two Hermitian blocks per site, for each parity. */
QCU_PRIVATE int qcu_clover_reals(int colours) { return 8 * colours * colours; }

QCU_PRIVATE bool qcu_overlap(const void *a, size_t a_bytes, const void *b, size_t b_bytes) {
    return (uintptr_t)a < (uintptr_t)b + b_bytes && (uintptr_t)b < (uintptr_t)a + a_bytes;
}

#define QCU_STORAGE_MATCHES(id, one, all, bytes, error, storage) (storage) == (id) ||

QCU_PRIVATE bool qcu_check_storage(qcu_context *context, qcu_storage storage, const char *name) {
    return QCU_REQUIRE(context, (unsigned)storage < QCU_STORAGE_END,
                       "%s is %d, which is no qcu_storage", name, (int)storage) &&
           QCU_CHECK(context,
                     QCU_BUILT_STORAGE_LIST(QCU_STORAGE_MATCHES, storage)
                             storage == QCU_STORAGE_DEFAULT,
                     QCU_ERROR_UNSUPPORTED, "%s is %s, which this build leaves out", name,
                     qcu_storage_name(storage)) &&
           qcu_require_same(context, storage, name);
}

QCU_PRIVATE qcu_storage qcu_or_f64(qcu_storage storage) {
    return storage == QCU_STORAGE_DEFAULT ? QCU_F64 : storage;
}

#endif
