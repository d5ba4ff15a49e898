/* The ghost sites of fields of colour matrices. */
#ifndef QCU_FIELD_GHOSTS_H
#define QCU_FIELD_GHOSTS_H

#include "storage.h"

typedef struct qcu_ghost_arguments {
    qcu_geometry geometry;
    void *field;
    void *boxes[2];
    qcu_box faces[2];
    int parity, face_sites;
    bool unpacking;
} qcu_ghost_arguments;

#define QCU_ONLY_FLOATS
#define QCU_COLOUR_TEMPLATE "../field/ghosts.inc.h"
#include "../core/each_storage.h"

/* Collective: renews the ghosts, corners included, of one parity of a matrix field. */
QCU_PRIVATE void qcu_exchange_matrices(qcu_context *context, qcu_storage storage, void *field,
                                       int parity) {
    const qcu_geometry *g = &context->geometry;
    const QCU_KERNEL_OF(qcu_ghost_arguments) kernel =
        QCU_PICK_FLOAT(move_ghosts, context->colours, storage);
    for (int mu = 0; mu < 4; ++mu) {
        if (!qcu_is_split(g, mu))
            continue;
        size_t bytes[4] = {0, 0, 0, 0};
        bytes[mu] = context->halos.matrix_bytes[mu] / (storage == QCU_F64 ? 1 : 2);
        const qcu_halo_buffers boxes = qcu_exchange_begin(&context->halos, bytes);
        const int ahead = 2 * mu, behind = ahead + 1, extent = g->extent[mu];
        const qcu_box first = qcu_widened_face(g, mu, 0);
        const int sites = (int)qcu_box_sites(&first);
        const qcu_ghost_arguments pack = {*g,
                                          field,
                                          {boxes.out[ahead], boxes.out[behind]},
                                          {first, qcu_widened_face(g, mu, extent - 1)},
                                          parity,
                                          sites,
                                          false};
        const qcu_ghost_arguments unpack = {
            *g,
            field,
            {boxes.in[ahead], boxes.in[behind]},
            {qcu_widened_face(g, mu, extent), qcu_widened_face(g, mu, -1)},
            parity,
            sites,
            true};
        qcu_launch(&context->device, kernel, &pack, 2 * (int64_t)sites, QCU_LIGHT_ITEMS);
        qcu_exchange_send(&context->halos);
        qcu_exchange_receive(&context->halos);
        qcu_launch(&context->device, kernel, &unpack, 2 * (int64_t)sites, QCU_LIGHT_ITEMS);
        qcu_exchange_end(&context->halos);
    }
}

#endif
