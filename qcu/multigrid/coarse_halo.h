/* The ghosts of a coarse field: a copy of the neighbouring ranks' faces, one site deep. */
#ifndef QCU_MULTIGRID_COARSE_HALO_H
#define QCU_MULTIGRID_COARSE_HALO_H

#include "../lattice/halo.h"
#include "coarse_lattice.h"

/* A face takes in the ghosts of the earlier axes, so that an exchange along one axis after the
 * other also brings the corners. */
typedef struct qcu_coarse_halo {
    qcu_coarse_lattice lattice;
    qcu_halo_buffers buffers;
    qcu_columns field;
    int faces[4][4], most; /* the extents of each axis's, or zeros; the sites of the largest */
    int site_bytes, columns;
    bool unpacking;
} qcu_coarse_halo;

/* The batch runs over the hops, and items over [site of the face][column]. */
QCU_KERNEL(qcu_coarse_halo_kernel, qcu_coarse_halo) {
    const qcu_coarse_halo *a = QCU_ARGUMENTS(qcu_coarse_halo);
    const int hop = QCU_BATCH_INDEX, *face = a->faces[hop / 2], out = a->unpacking;
    QCU_FOR_ITEMS (i) {
        if (i >= qcu_volume_of(face, 0) * (int64_t)a->columns)
            continue;
        int x[4];
        qcu_unfold(face, (int)(i / a->columns), x);
        QCU_FOR_UNROLLED (mu, 4)
            x[mu] = mu != hop / 2    ? x[mu] - (face[mu] > a->lattice.extent[mu])
                    : hop % 2 != out ? a->lattice.extent[mu] - 1 + out
                                     : -out;
        char *site = (char *)qcu_column_data(a->field, (int)(i % a->columns)) +
                     (int64_t)a->site_bytes * qcu_coarse_site(&a->lattice, x);
        const char *from = out ? (const char *)a->buffers.in[hop] + i * a->site_bytes : site;
        char *to = out ? site : (char *)a->buffers.out[hop] + i * a->site_bytes;
        for (int byte = 0; byte < a->site_bytes; byte += 8)
            memcpy(__builtin_assume_aligned(to + byte, 8), __builtin_assume_aligned(from + byte, 8),
                   8);
    }
}

/* The stage that packs, and the next time unpacks. */
QCU_PRIVATE void qcu_copy_coarse_faces(qcu_context *context, void *self) {
    qcu_coarse_halo *a = (qcu_coarse_halo *)self;
    qcu_launch_each(context, qcu_coarse_halo_kernel, a, (int64_t)a->most * a->columns, QCU_HOPS);
    a->unpacking = !a->unpacking;
}

/* Renews the ghosts along the split axes whose bits are set. All ranks together. */
QCU_PRIVATE void qcu_exchange_coarse(const qcu_coarse_lattice *l, int axes,
                                     const qcu_field *field) {
    qcu_coarse_halo a = QCU_ZEROED;
    qcu_halo_plan plan = QCU_ZEROED;
    a.lattice = *l;
    a.field = qcu_columns_of(field);
    if (field->sites == QCU_ODD_SITES)
        a.field.data = (char *)field->data - qcu_part_bytes(field, 0);
    a.site_bytes = field->shape.reals * qcu_storage_bytes(field->storage);
    a.columns = field->columns;
    for (int mu = 0; mu < 4; ++mu) {
        for (int nu = 0; (axes & l->split) >> mu & 1 && nu < 4; ++nu)
            a.faces[mu][nu] = nu == mu ? 1 : l->extent[nu] + 2 * (nu < mu && l->split >> nu & 1);
        const int sites = qcu_volume_of(a.faces[mu], 0), hop = 2 * mu;
        a.most = sites > a.most ? sites : a.most;
        plan.bytes[hop] = plan.bytes[hop + 1] = (size_t)sites * (size_t)(a.site_bytes * a.columns);
    }
    plan.buffers = &a.buffers;
    plan.pack = plan.boundary = qcu_copy_coarse_faces;
    plan.self = &a;
    if (a.most > 0)
        qcu_halo_run(field->context, &plan);
}

#endif
