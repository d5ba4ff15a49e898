/* How kernels reach a tensor. Within a parity its sites are lexicographic on both back ends. */
#ifndef QCU_TENSOR_ENTRIES_H
#define QCU_TENSOR_ENTRIES_H

#include "../field/storage.h"

/* A stride of zero repeats the same data. */
typedef struct qcu_entries {
    char *data;
    int64_t parity_stride, entry_stride;
    int site_stride;
    bool single, real_valued;
} qcu_entries;

QCU_INLINE char *qcu_entry_place(const qcu_entries *e, int parity, int site, int entry) {
    return e->data + parity * e->parity_stride + entry * e->entry_stride +
           (int64_t)site * e->site_stride;
}

QCU_INLINE int qcu_tensor_site(const qcu_geometry *g, const int x[4]) {
    return (x[0] + g->extent[0] * (x[1] + g->extent[1] * (x[2] + g->extent[2] * x[3]))) / 2;
}

QCU_INLINE void qcu_tensor_coordinates(const qcu_geometry *g, int parity, int site, int x[4]) {
    const qcu_box lattice = qcu_slice_box(g, -1, 0);
    qcu_box_coordinates(&lattice, parity, site, x);
}

#define QCU_TEMPLATE "../tensor/entries.inc.h"
#include "../core/each_precision.h"

/* In double, whatever the tensor's precision. */
QCU_DEVICE qcu_complex_f64 qcu_get_entry(const qcu_entries *e, int parity, int site, int entry) {
    const char *place = qcu_entry_place(e, parity, site, entry);
    if (!e->single)
        return qcu_load_entry_f64(place, e->real_valued);
    const qcu_complex_f32 z = qcu_load_entry_f32(place, e->real_valued);
    return qcu_cmake_f64(z.re, z.im);
}

QCU_DEVICE void qcu_put_entry(const qcu_entries *e, int parity, int site, int entry,
                              qcu_complex_f64 z) {
    char *place = qcu_entry_place(e, parity, site, entry);
    if (e->single)
        qcu_store_entry_f32(place, e->real_valued, qcu_csplat_f32(z.re, z.im));
    else
        qcu_store_entry_f64(place, e->real_valued, z);
}

#endif
