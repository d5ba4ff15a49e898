/* A field of any shape as kernels see it, and the traversal by which they visit its sites:
 *
 *     QCU_FOR_ITEMS (item) {
 *         const qcu_visit v = qcu_visit_of(&a->over, item, QCU_BATCH_INDEX);
 *         ... site v.site of v.part, which has the coordinates v.x ...
 *     }
 *
 * field.h describes a field so, and launches such kernels. */
#ifndef QCU_FIELD_PARTS_H
#define QCU_FIELD_PARTS_H

#include "../lattice/geometry.h"
#include "blocks.h"

/* Where the parts of a field are. A stride is 0 if there is only one of a kind. */
typedef struct qcu_parts {
    char *data;
    size_t column_bytes, parity_bytes, copy_bytes;
} qcu_parts;

/* Without data it is no address to use. On the CPU it is then NULL, to which C forbids adding 0. */
QCU_INLINE char *qcu_part_at(const qcu_parts *parts, int column, int parity, int copy) {
    if (!QCU_SIMT && !parts->data)
        return NULL;
    return parts->data + parts->column_bytes * (size_t)column +
           parts->parity_bytes * (size_t)parity + parts->copy_bytes * (size_t)copy;
}

/* A site is `pieces` pieces, QCU_BLOCK pieces apart, and its scale if the format has one. */
typedef struct qcu_padded_field {
    qcu_parts local, ghosts;
    qcu_site_format format;
    int columns, copies, first_parity, parities;
    int piece_bytes, pieces, site_bytes;
} qcu_padded_field;

/* Of one column. The items are the sites of its parities, and the batch counts its copies. */
typedef struct qcu_traversal {
    qcu_geometry geometry;
    qcu_padded_field field;
    int slice; /* the one local time slice to visit of a field on all sites, or -1 */
} qcu_traversal;

typedef struct qcu_visit {
    void *part;
    int parity, site, x[4];
} qcu_visit;

QCU_INLINE qcu_visit qcu_visit_of(const qcu_traversal *over, int64_t item, int copy) {
    qcu_visit v = {NULL, over->field.first_parity, (int)item, {0, 0, 0, 0}};
    if (over->slice >= 0) {
        v.parity = v.site % 2;
        v.site = qcu_slice_site(&over->geometry, over->slice, v.site / 2);
    } else if (over->field.parities == 2) {
        v.parity = qcu_item_parity(item);
        v.site = qcu_item_site(item);
    }
    v.part = qcu_part_at(&over->field.local, 0, v.parity, copy);
    qcu_coordinates(&over->geometry, v.parity, v.site, v.x);
    return v;
}

#endif
