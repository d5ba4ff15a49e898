/* What all fields share: storage checks, link arrays, and the accessors of each storage. */
#ifndef QCU_FIELD_STORAGE_H
#define QCU_FIELD_STORAGE_H

#include "../backend/lanes.h"
#include "../lattice/call.h"
#include "api.h"
#include "blocks.h"
#include "fixed_point_lanes.h"

/* Data read once can bypass the cache and leave it to data that neighbours read again. */
typedef enum qcu_reuse { QCU_REUSED, QCU_STREAMED } qcu_reuse;

/* The links of a gauge field in one form: [direction][parity][local and ghost sites]. */
typedef struct qcu_links {
    void *data;
    size_t part_bytes;
    int reals;
    double unit; /* what load_link leaves for its caller to multiply by */
} qcu_links;

/* Whether a link is linear in its stored numbers, so that their scale can wait in `unit`. */
QCU_INLINE bool qcu_link_is_linear(int colours, int reals) { return colours == 2 || reals == 18; }

QCU_INLINE void *qcu_links_part(const qcu_links *links, int mu, int parity) {
    return (char *)links->data + links->part_bytes * (size_t)(2 * mu + parity);
}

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

QCU_PRIVATE double qcu_or_one(double factor) { return factor != 0 ? factor : 1; }

QCU_PRIVATE qcu_storage qcu_or_f64(qcu_storage storage) {
    return storage == QCU_STORAGE_DEFAULT ? QCU_F64 : storage;
}

#define QCU_COLOUR_TEMPLATE "../field/access.inc.h"
#include "../core/each_storage.h"
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../field/access.inc.h"
#include "../core/each_storage.h"
#if !QCU_ON_CUDA
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../field/gather_cpu.inc.h"
#include "../core/each_storage.h"
#endif

#endif
