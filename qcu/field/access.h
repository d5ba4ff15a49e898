/* What a kernel needs to load and store spinors, links and clover blocks in each storage. It knows
 * no context, so a caller's own kernel file can include it. */
#ifndef QCU_FIELD_ACCESS_H
#define QCU_FIELD_ACCESS_H

#include "../backend/lanes.h"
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

#define QCU_COLOUR_TEMPLATE "../field/access.inc.h"
#include "../core/each_storage.h"
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../field/access.inc.h"
#include "../core/each_storage.h"

#endif
