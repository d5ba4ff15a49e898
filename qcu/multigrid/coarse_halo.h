/* The ghosts of a coarse field: a copy of the neighbouring ranks' faces, one site deep. */
#ifndef QCU_MULTIGRID_COARSE_HALO_H
#define QCU_MULTIGRID_COARSE_HALO_H

#include "../lattice/halo.h"
#include "coarse_lattice.h"

/* The extents of a face across mu. It takes in the ghosts of the earlier axes, so that an exchange
 * along one axis after the other also brings the corners. */
QCU_INLINE void qcu_coarse_face(const qcu_coarse_lattice *l, int mu, int extent[4]) {
    QCU_FOR_UNROLLED (nu, 4)
        extent[nu] = nu == mu ? l->split >> nu & 1
                              : l->extent[nu] + (nu < mu ? 2 * (l->split >> nu & 1) : 0);
}

/* Site n of what a hop sends, or of the ghosts that it fills. */
QCU_INLINE int qcu_coarse_face_site(const qcu_coarse_lattice *l, int hop, bool ghosts, int n) {
    int face[4], x[4];
    qcu_coarse_face(l, hop / 2, face);
    qcu_unfold(face, n, x);
    QCU_FOR_UNROLLED (nu, 4) {
        const int last = l->extent[nu] - 1;
        const int slice = hop % 2 ? (ghosts ? -1 : last) : (ghosts ? last + 1 : 0);
        x[nu] = nu == hop / 2 ? slice : x[nu] - (face[nu] > l->extent[nu]);
    }
    return qcu_coarse_site(l, x);
}

typedef struct qcu_coarse_halo {
    qcu_coarse_lattice lattice;
    qcu_halo_buffers buffers;
    qcu_columns field;
    int words, columns;     /* 8-byte words in a site */
    int64_t count[4], most; /* of the words in a message along each axis */
    bool unpacking;
} qcu_coarse_halo;

/* The batch runs over the hops, and items over [site of the face][column][word]. */
QCU_KERNEL(qcu_coarse_halo_kernel, qcu_coarse_halo) {
    const qcu_coarse_halo *a = QCU_ARGUMENTS(qcu_coarse_halo);
    const int hop = QCU_BATCH_INDEX;
    int64_t part = -1;
    char *site = NULL;
    QCU_FOR_ITEMS (word) {
        if (word >= a->count[hop / 2])
            continue;
        if (word / a->words != part) {
            part = word / a->words;
            site =
                (char *)qcu_column_data(a->field, (int)(part % a->columns)) +
                (int64_t)8 * a->words *
                    qcu_coarse_face_site(&a->lattice, hop, a->unpacking, (int)(part / a->columns));
        }
        char *own = site + 8 * (word % a->words);
        memcpy(__builtin_assume_aligned(a->unpacking ? own : (char *)a->buffers.out[hop] + 8 * word,
                                        8),
               __builtin_assume_aligned(
                   a->unpacking ? (const char *)a->buffers.in[hop] + 8 * word : own, 8),
               8);
    }
}

/* The stage that packs, and the next time unpacks. */
QCU_PRIVATE void qcu_copy_coarse_faces(qcu_context *context, void *self) {
    qcu_coarse_halo *a = (qcu_coarse_halo *)self;
    qcu_launch_batch(&context->device, qcu_coarse_halo_kernel, a, a->most,
                     qcu_plain_batch(QCU_HOPS));
    a->unpacking = !a->unpacking;
}

/* For the axes whose bits are set. `a` starts zeroed. */
QCU_PRIVATE qcu_halo_plan qcu_plan_coarse_halo(qcu_coarse_halo *a, const qcu_coarse_lattice *l,
                                               int axes, const qcu_field *field) {
    const qcu_field whole = qcu_whole_coarse_field(field);
    qcu_halo_plan plan = QCU_ZEROED;
    a->lattice = *l;
    a->field = qcu_columns_of(&whole);
    a->words = field->shape.reals * qcu_storage_bytes(field->storage) / 8;
    a->columns = field->columns;
    for (int hop = 0; hop < QCU_HOPS; ++hop) {
        const int mu = hop / 2;
        int face[4];
        qcu_coarse_face(l, mu, face);
        a->count[mu] = (axes >> mu & 1) * (int64_t)qcu_volume_of(face, 0) * a->words * a->columns;
        a->most = a->count[mu] > a->most ? a->count[mu] : a->most;
        plan.bytes[hop] = 8 * (size_t)a->count[mu];
    }
    plan.buffers = &a->buffers;
    plan.pack = plan.boundary = qcu_copy_coarse_faces;
    plan.self = a;
    return plan;
}

/* Renews the ghosts along the axes whose bits are set. All ranks together. */
QCU_PRIVATE void qcu_exchange_coarse(const qcu_coarse_lattice *l, int axes,
                                     const qcu_field *field) {
    if (!(axes & l->split))
        return;
    qcu_coarse_halo a = QCU_ZEROED;
    const qcu_halo_plan plan = qcu_plan_coarse_halo(&a, l, axes, field);
    qcu_halo_run(field->context, &plan);
}

/* So that later exchanges of such fields allocate nothing. All ranks together. */
QCU_PRIVATE void qcu_reserve_coarse_halo(const qcu_coarse_lattice *l, const qcu_field *like) {
    qcu_coarse_halo a = QCU_ZEROED;
    const qcu_halo_plan plan = qcu_plan_coarse_halo(&a, l, l->split, like);
    qcu_halo_reserve(like->context, &plan);
}

#endif
