/* One pass of the stencil: a hop onto one parity or both, with the site-diagonal work fused in. */
#ifndef QCU_DIRAC_WILSON_STENCIL_H
#define QCU_DIRAC_WILSON_STENCIL_H

#include "stencil_item.h"

/* X(reals per link, general, halves). The general kernels have branches for phases and, on the GPU,
 * for ghosts. Of SU(3)'s, only they take a pass that is whole or has a y. */
/* clang-format off */
#define QCU_STENCILS_su3(X) X(8, 0, 1) X(12, 0, 1) X(18, 0, 1) X(8, 1, 1) X(12, 1, 1) X(18, 1, 1)
#if QCU_SIMT
#define QCU_STENCILS_su2(X) X(4, 0, 1) X(4, 0, 2) X(4, 1, 1) X(4, 1, 2) X(8, 1, 1) X(8, 1, 2)
#else
#define QCU_STENCILS_su2(X) X(4, 1, 2) X(8, 1, 2)
#endif
#define QCU_STENCIL_LIST(X) QCU_PASTE(QCU_STENCILS_, QCU_GROUP, , )(X)
/* clang-format on */

/* Of a GPU thread, by the bytes of a stored real. */
#define QCU_STENCIL_REGISTERS(colours, real_bytes, halves)                                         \
    ((colours) == 2 && (halves) == 1 ? ((real_bytes) == 8   ? 128                                  \
                                        : (real_bytes) == 4 ? 80                                   \
                                                            : 64)                                  \
     : (real_bytes) == 8             ? 255                                                         \
                                     : 128)

#define QCU_ALL_LANES
#if QCU_SIMT
#define QCU_COLOUR_TEMPLATE "../dirac/wilson/lookup_gpu.inc.h"
#else
#define QCU_COLOUR_TEMPLATE "../dirac/wilson/lookup_cpu.inc.h"
#endif
#include "../../core/each_storage.h"

#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../dirac/wilson/epilogue.inc.h"
#include "../../core/each_storage.h"

#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../dirac/wilson/stencil.inc.h"
#include "../../core/each_storage.h"

#define QCU_COLOUR_TEMPLATE "../dirac/wilson/pack.inc.h"
#include "../../core/each_storage.h"

typedef qcu_kernel (*qcu_stencil_chooser)(int link_reals, bool branches, int field_halves);

/* A dslash under way: its kernels' arguments, and what picks the kernels. */
typedef struct qcu_stencil_job {
    qcu_stencil_arguments arguments;
    qcu_storage storage;
    int link_reals;
} qcu_stencil_job;

QCU_PRIVATE void qcu_launch_region(qcu_context *context, qcu_stencil_job *job, qcu_region region) {
    qcu_stencil_arguments *arguments = &job->arguments;
    const qcu_storage storage = job->storage;
    const qcu_dslash *pass = &arguments->pass;
    const qcu_stencil_chooser choose =
        (qcu_stencil_chooser)QCU_PICK_LANES(choose_stencil, context->colours, storage);
    for (int layer = 0; layer <= (int)pass->whole; ++layer)
        arguments->route[layer] = context->tables.route[pass->parity + layer][region];
    const int64_t items = arguments->route[0].items;
    /* Two blocks of the largest kernels would take all of a multiprocessor's registers. */
    const bool fit =
        QCU_STENCIL_REGISTERS(context->colours, qcu_storage_bytes(storage), pass->halves) <= 128;
    const qcu_batch batch = {pass->columns, pass->reduction.summing, pass->reduction.resident,
                             !fit          ? QCU_UNPAIRED
                             : pass->whole ? QCU_PAIR_BLOCKS
                                           : QCU_PAIR_COLUMNS};
    const bool general = arguments->phases || (QCU_SIMT && region == QCU_BOUNDARY) ||
                         (context->colours == 3 && (pass->whole || pass->y.data));
    qcu_launch_batch(&context->device, choose(job->link_reals, general, pass->halves), arguments,
                     pass->whole ? (items + QCU_STRIPE - 1) / QCU_STRIPE * QCU_STRIPE * 2 : items,
                     batch);
}

QCU_PRIVATE void qcu_pack_stencil(qcu_context *context, void *self) {
    const qcu_stencil_job *job = (const qcu_stencil_job *)self;
    const qcu_stencil_arguments *a = &job->arguments;
    const qcu_batch parts = qcu_plain_batch(a->pass.columns * a->pass.halves);
    qcu_launch_batch(&context->device, QCU_PICK(pack_halo, context->colours, job->storage), a,
                     a->faces.first[QCU_HOPS], parts);
}

QCU_PRIVATE void qcu_stencil_interior(qcu_context *context, void *self) {
    qcu_launch_region(context, (qcu_stencil_job *)self, QCU_INTERIOR);
}

QCU_PRIVATE void qcu_stencil_boundary(qcu_context *context, void *self) {
    qcu_launch_region(context, (qcu_stencil_job *)self, QCU_BOUNDARY);
}

QCU_PRIVATE int qcu_blocks_read(const qcu_dslash *pass) {
    return (pass->blocks != NULL) + (pass->twist_blocks != NULL);
}

/* Adds a pass onto one parity to the counters; one without a hop has no links. The halves of all
 * columns, `parts`, share links and blocks. */
QCU_PRIVATE void qcu_count_dslash(qcu_context *context, qcu_storage storage, int parts,
                                  int link_reals, int spinors, int blocks) {
    const double sites = context->geometry.sites, n = context->colours;
    context->flops += sites * parts *
                      ((link_reals ? 128 * n * n + 56 * n : 0) + 16 * n * (spinors - 2) +
                       blocks * (64 * n * n - 24 * n));
    context->bytes += sites * (8.0 * link_reals + 8 * n * spinors * parts + 8 * n * n * blocks) *
                      qcu_storage_bytes(storage);
}

/* What H is made of, in one storage. */
typedef struct qcu_hopping {
    const qcu_links *links;
    const void *factors; /* from qcu_upload_factors */
    bool phases;
} qcu_hopping;

QCU_PRIVATE qcu_stencil_arguments qcu_stencil_arguments_of(const qcu_context *context,
                                                           const qcu_hopping *h,
                                                           qcu_storage storage,
                                                           const qcu_dslash *pass) {
    qcu_stencil_arguments arguments = QCU_ZEROED;
    arguments.pass = *pass;
    arguments.geometry = context->geometry;
    arguments.sweep = qcu_tile_order_of(
        &context->geometry, qcu_site_bytes(storage, 8 * context->colours) *
                                (size_t)((1 + pass->columns * pass->halves) << pass->whole));
    for (int backward = 0; backward < 2; ++backward)
        arguments.signs[backward] =
            qcu_number_of(qcu_projector_sign(backward, pass->adjoint ? -1 : 1));
    arguments.phases = h->phases;
    for (int hop = 0; hop < QCU_HOPS; ++hop) {
        arguments.links[hop / 2] = qcu_links_part(h->links, hop / 2, 0);
        for (int half = 0; half < 2; ++half)
            arguments.factors[half][hop] =
                (const char *)h->factors +
                qcu_factor_offset(&context->tables, pass->adjoint != (bool)half, hop) *
                    (storage == QCU_F64 ? sizeof(double) : sizeof(float));
    }
    return arguments;
}

/* Collective. With halos a pass is onto one parity, and its interior and boundary each add their
 * sums to the pending ones. */
QCU_PRIVATE void qcu_run_dslash(qcu_context *context, const qcu_hopping *h, qcu_storage storage,
                                const qcu_dslash *pass) {
    const qcu_geometry *g = &context->geometry;
    const int parts = pass->columns * pass->halves, reals = h->links->reals;
    qcu_stencil_job job = {qcu_stencil_arguments_of(context, h, storage, pass), storage, reals};
    qcu_halo_plan plan =
        qcu_plan_faces(g, QCU_EVERY_HOP, qcu_site_bytes(storage, 4 * context->colours), parts,
                       &job.arguments.faces);
    plan.pack = qcu_pack_stencil;
    plan.interior = qcu_stencil_interior;
    plan.boundary = qcu_stencil_boundary;
    plan.self = &job;
    qcu_halo_run(context, &plan);
    for (int layer = 0; layer <= (int)pass->whole; ++layer)
        qcu_count_dslash(context, storage, parts, reals,
                         2 + (pass->x.data != NULL) + (pass->y.data || pass->reduction.b.data),
                         qcu_blocks_read(pass));
}

/* Runs a pass onto one parity that has no hop. */
QCU_PRIVATE void qcu_run_epilogue(qcu_context *context, qcu_storage storage,
                                  const qcu_dslash *pass) {
    const qcu_batch batch = qcu_plain_batch(pass->columns);
    qcu_launch_batch(&context->device, QCU_PICK_LANES(diagonal, context->colours, storage), pass,
                     pass->sites / qcu_lanes_of(storage), batch);
    qcu_count_dslash(context, storage, pass->columns * pass->halves, 0, 2, qcu_blocks_read(pass));
}

#endif
