/* How kernels reach a tensor. Within a parity its sites are lexicographic on both back ends.
 * Whatever its precision, they work in double. */
#ifndef QCU_TENSOR_ENTRIES_H
#define QCU_TENSOR_ENTRIES_H

#include "../field/storage.h"

/* A stride of zero repeats the same data, as that of the parities does on a tensor with one. */
typedef struct qcu_entries {
    char *data;
    int64_t parity_stride, entry_stride, site_stride;
    bool single, real_valued;
} qcu_entries;

QCU_INLINE char *qcu_entry_place(const qcu_entries *e, int parity, int64_t site, int entry) {
    return e->data + parity * e->parity_stride + entry * e->entry_stride + site * e->site_stride;
}

QCU_INLINE void qcu_tensor_coordinates(const qcu_geometry *g, int parity, int64_t site, int x[4]) {
    const qcu_box lattice = qcu_slice_box(g, -1, 0);
    qcu_box_coordinates(&lattice, parity, (int)site, x);
}

/* The alignment lets a GPU move a complex number in one access. */
#define QCU_NUMBER_AT(type, place) (*(type *)__builtin_assume_aligned(place, sizeof(type)))

QCU_DEVICE qcu_complex_f64 qcu_load_entry(const qcu_entries *e, const char *place) {
    if (e->real_valued)
        return qcu_cmake_f64(e->single ? *(const float *)place : *(const double *)place, 0);
    if (!e->single)
        return QCU_NUMBER_AT(qcu_complex_f64, place);
    const qcu_complex_f32 z = QCU_NUMBER_AT(qcu_complex_f32, place);
    return qcu_cmake_f64(z.re, z.im);
}

QCU_DEVICE void qcu_store_entry(const qcu_entries *e, char *place, qcu_complex_f64 z) {
    if (e->real_valued && e->single)
        *(float *)place = (float)z.re;
    else if (e->real_valued)
        *(double *)place = z.re;
    else if (e->single)
        QCU_NUMBER_AT(qcu_complex_f32, place) = qcu_csplat_f32(z.re, z.im);
    else
        QCU_NUMBER_AT(qcu_complex_f64, place) = z;
}

#define qcu_get_entry(e, parity, site, n) qcu_load_entry(e, qcu_entry_place(e, parity, site, n))
#define qcu_put_entry(e, parity, site, n, z)                                                       \
    qcu_store_entry(e, qcu_entry_place(e, parity, site, n), z)

#endif
