/* One pass of the stencil: a hop onto one parity, with the site-diagonal work fused in. */
#ifndef QCU_DIRAC_STENCIL_H
#define QCU_DIRAC_STENCIL_H

#include "pass.h"

typedef struct qcu_stencil_arguments {
    qcu_pass pass;
    qcu_route route;
    qcu_sweep sweep;
    const void *links[QCU_HOPS], *factors[QCU_HOPS];
    qcu_boxes boxes;
    qcu_faces faces;
    size_t face_bytes[4]; /* of one column in a box */
    qcu_number signs[2];  /* of the projectors of forward and backward hops */
    bool phases;
    qcu_geometry geometry;
} qcu_stencil_arguments;

QCU_INLINE void *qcu_box_column(const qcu_stencil_arguments *a, void *const boxes[QCU_HOPS],
                                int hop, int column) {
    return (char *)boxes[hop] + a->face_bytes[hop / 2] * (size_t)column;
}

#define QCU_ALL_LANES
#if QCU_ON_CUDA
#define QCU_COLOUR_TEMPLATE "../dirac/survey_cuda.inc.h"
#else
#define QCU_COLOUR_TEMPLATE "../dirac/survey_cpu.inc.h"
#endif
#include "../core/each_storage.h"
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../dirac/finish.inc.h"
#include "../core/each_storage.h"
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../dirac/stencil.inc.h"
#include "../core/each_storage.h"
#define QCU_COLOUR_TEMPLATE "../dirac/pack.inc.h"
#include "../core/each_storage.h"

/* The general kernels have branches for phases and, on the GPU, for ghosts. */
#define QCU_STENCIL_CASE(count, reals, general, colours, storage)                                  \
    (reals) == (count) ? ((general) ? QCU_PICK_LANES(general_stencil_##count, colours, storage)    \
                                    : QCU_PICK_LANES(plain_stencil_##count, colours, storage))     \
                       :

QCU_PRIVATE void qcu_launch_region(qcu_context *context, qcu_stencil_arguments *arguments,
                                   qcu_storage storage, int reals, qcu_region region) {
    const qcu_kernel kernel = QCU_LINK_FORM_LIST(
        QCU_STENCIL_CASE, reals, arguments->phases || (QCU_ON_CUDA && region == QCU_BOUNDARY),
        context->colours, storage) NULL;
    arguments->route = context->routes.route[arguments->pass.parity][region];
    /* A pair of f64 columns would take all of a multiprocessor's registers. */
    const qcu_batch batch = {arguments->pass.columns, arguments->pass.tail.summing,
                             arguments->pass.tail.resident, storage != QCU_F64};
    qcu_launch_batch(&context->device, kernel, arguments, arguments->route.items, batch);
}

QCU_PRIVATE int qcu_blocks_read(const qcu_pass *pass) {
    return (pass->blocks != NULL) + (pass->twist_blocks != NULL);
}

/* Adds a pass to the counters; one without a hop has no links. Columns share links and blocks. */
QCU_PRIVATE void qcu_count_pass(qcu_context *context, qcu_storage storage, int columns,
                                int link_reals, int spinors, int blocks) {
    const double sites = context->geometry.sites, n = context->colours;
    context->flops += sites * columns *
                      ((link_reals ? 128 * n * n + 56 * n : 0) + 16 * n * (spinors - 2) +
                       blocks * (64 * n * n - 24 * n));
    context->bytes += sites * (8.0 * link_reals + 8 * n * spinors * columns + 8 * n * n * blocks) *
                      qcu_storage_bytes(storage);
}

/* Collective. The factors must be current. With halos, the interior and the boundary each add
 * their sums to the pending ones. */
QCU_PRIVATE void qcu_run_pass(const qcu_dirac *dirac, const qcu_links *links, qcu_storage storage,
                              const qcu_pass *pass) {
    qcu_context *context = dirac->context;
    const qcu_geometry *g = &context->geometry;
    qcu_stencil_arguments arguments = QCU_ZEROED;
    arguments.pass = *pass;
    arguments.geometry = *g;
    arguments.sweep = qcu_sweep_of(g, qcu_site_bytes(storage, 8 * context->colours) *
                                          (size_t)(1 + pass->columns));
    for (int backward = 0; backward < 2; ++backward)
        arguments.signs[backward] =
            qcu_number_of(qcu_projector_sign(backward, pass->adjoint ? -1 : 1));
    arguments.phases = qcu_has_phases(&dirac->params);
    for (int hop = 0; hop < QCU_HOPS; ++hop) {
        arguments.links[hop] = qcu_links_part(links, hop / 2, pass->parity ^ hop % 2);
        arguments.factors[hop] = (const char *)dirac->factors[storage].memory.data +
                                 qcu_factor_offset(&context->routes, pass->adjoint, hop) *
                                     (storage == QCU_F64 ? sizeof(double) : sizeof(float));
    }
    if (g->split) {
        size_t bytes[4];
        arguments.faces =
            qcu_faces_of(g, qcu_site_bytes(storage, 4 * context->colours), arguments.face_bytes);
        for (int mu = 0; mu < 4; ++mu)
            bytes[mu] = arguments.face_bytes[mu] * (size_t)pass->columns;
        arguments.boxes = qcu_exchange_begin(&context->halos, bytes);
        const qcu_batch batch = {pass->columns, false, NULL, false};
        qcu_launch_batch(&context->device, QCU_PICK(pack_halo, context->colours, storage),
                         &arguments, arguments.faces.first[QCU_HOPS], batch);
        qcu_exchange_send(&context->halos);
    }
    qcu_launch_region(context, &arguments, storage, links->reals, QCU_INTERIOR);
    if (g->split) {
        qcu_exchange_receive(&context->halos);
        qcu_launch_region(context, &arguments, storage, links->reals, QCU_BOUNDARY);
        qcu_exchange_end(&context->halos);
    }
    qcu_count_pass(context, storage, pass->columns, links->reals,
                   2 + (pass->x.data != NULL) + (pass->tail.b.data != NULL), qcu_blocks_read(pass));
}

/* Runs a pass that has no hop. */
QCU_PRIVATE void qcu_run_diagonal_pass(qcu_context *context, qcu_storage storage,
                                       const qcu_pass *pass) {
    const qcu_batch batch = {pass->columns, false, NULL, false};
    qcu_launch_batch(&context->device, QCU_PICK_LANES(diagonal, context->colours, storage), pass,
                     context->geometry.sites / qcu_lanes_of(storage), batch);
    qcu_count_pass(context, storage, pass->columns, 0, 2, qcu_blocks_read(pass));
}

#endif
