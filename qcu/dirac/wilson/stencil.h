/* Runs a dslash (dslash.h): the Wilson hop onto one parity or both,
 *
 *     (H psi)(x) = sum over mu of (1 - g_mu) U_mu(x) psi(x + mu)
 *                               + (1 + g_mu) U_mu^+(x - mu) psi(x - mu),
 *
 * each hop times its factor (hop_factors.h), with the site-diagonal epilogue fused in. A halo holds
 * projected spinors, two spins a site, which the boundary kernel reads where they arrive. */
#ifndef QCU_DIRAC_WILSON_STENCIL_H
#define QCU_DIRAC_WILSON_STENCIL_H

#include "hop_factors.h"
#include "stencil_item.h"

/* X(reals per link, general, copies). The general kernels have branches for phases and, on the GPU,
 * for ghosts. Of SU(3)'s, only they take a dslash that is whole or has a y. */
/* clang-format off */
#define QCU_STENCILS_su3(X) QCU_LINK_FORMS_su3(X, 0, 1) QCU_LINK_FORMS_su3(X, 1, 1)
#if QCU_SIMT
#define QCU_STENCILS_su2(X) X(4, 0, 1) X(4, 0, 2) X(4, 1, 1) X(4, 1, 2) X(8, 1, 1) X(8, 1, 2)
#else
#define QCU_STENCILS_su2(X) X(4, 1, 2) X(8, 1, 2)
#endif
#define QCU_STENCIL_LIST(X) QCU_PASTE(QCU_STENCILS_, QCU_GROUP, , )(X)
/* clang-format on */

/* Of a GPU thread, by the bytes of a stored real. */
#define QCU_STENCIL_REGISTERS(colours, real_bytes, copies)                                         \
    ((colours) == 2 && (copies) == 1       ? ((real_bytes) == 8   ? 128                            \
                                              : (real_bytes) == 4 ? 80                             \
                                                                  : 64)                            \
     : (real_bytes) == 8                   ? 255                                                   \
     : (real_bytes) == 2 && (colours) == 3 ? 96                                                    \
                                           : 128)

#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../dirac/wilson/held.inc.h"
#include "../../core/each_storage.h"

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

/* A dslash under way: its kernels' arguments, and what picks the kernels. */
typedef struct qcu_stencil_job {
    qcu_stencil_arguments arguments;
    qcu_storage storage;
    void (*launch)(qcu_context *context, struct qcu_stencil_job *job, qcu_region region);
} qcu_stencil_job;

/* Whether the kernels that share links pay. They take four columns at a time, and a block of sites
 * on each multiprocessor. */
QCU_PRIVATE bool qcu_fills_warps(const qcu_context *context, int columns) {
    return context->colours == 3 && columns >= 3 && context->geometry.sites >= 16384;
}

QCU_PRIVATE void qcu_launch_region(qcu_context *context, qcu_stencil_job *job, qcu_region region) {
    qcu_stencil_arguments *arguments = &job->arguments;
    const qcu_storage storage = job->storage;
    const qcu_dslash *dslash = &arguments->dslash;
    for (int layer = 0; layer <= (int)dslash->whole; ++layer)
        arguments->table[layer] = qcu_table_of(context, dslash->parity + layer, region);
    const int64_t items = arguments->table[0].items;
    /* Two blocks of the largest kernels would take all of a multiprocessor's registers. */
    const bool fit =
        QCU_STENCIL_REGISTERS(context->colours, qcu_storage_bytes(storage), dslash->copies) <= 128;
    qcu_batch batch = qcu_plain_batch(dslash->columns);
    batch.summing = dslash->reduction.summing;
    batch.resident = dslash->reduction.resident;
    /* SU(3)'s columns lose more by starting together than they gain by sharing links. */
    batch.pairing = !fit                    ? QCU_UNPAIRED
                    : dslash->whole         ? QCU_PAIR_BLOCKS
                    : context->colours == 2 ? QCU_PAIR_COLUMNS
                                            : QCU_UNPAIRED;
    const bool general = arguments->phases || (QCU_SIMT && region != QCU_INTERIOR) ||
                         (context->colours == 3 && (dslash->whole || dslash->y.data));
    QCU_KERNEL_OF(qcu_stencil_arguments) kernel = QCU_PICK_LANES(
        choose_stencil, context->colours, storage)(arguments->link_reals, general, dslash->copies);
#ifdef QCU_WITH_SHARED_LINKS
    if (storage == QCU_I16 && region == QCU_INTERIOR && qcu_fills_warps(context, dslash->columns)) {
        kernel = qcu_su3_stencil_sharing_links_v16;
        batch.pairing = QCU_UNPAIRED;
        batch.sharing_warps = QCU_SHARING_WARPS;
        batch.block_bytes = QCU_SHARING_WARPS * sizeof(qcu_su3_shared_hops_v16);
    }
#endif
    qcu_launch_batch(&context->device, kernel, arguments,
                     dslash->whole ? (items + QCU_STRIPE - 1) / QCU_STRIPE * QCU_STRIPE * 2 : items,
                     batch);
}

QCU_PRIVATE void qcu_pack_stencil(qcu_context *context, void *self) {
    const qcu_stencil_job *job = (const qcu_stencil_job *)self;
    const qcu_stencil_arguments *a = &job->arguments;
    const qcu_batch parts = qcu_plain_batch(a->dslash.columns * a->dslash.copies);
    qcu_launch_batch(&context->device, QCU_PICK(pack_halo, context->colours, job->storage), a,
                     a->faces.first[QCU_HOPS], parts);
}

QCU_PRIVATE void qcu_stencil_interior(qcu_context *context, void *self) {
    qcu_stencil_job *job = (qcu_stencil_job *)self;
    job->launch(context, job, QCU_INTERIOR);
}

QCU_PRIVATE void qcu_stencil_boundary(qcu_context *context, void *self) {
    qcu_stencil_job *job = (qcu_stencil_job *)self;
    job->launch(context, job, QCU_BOUNDARY);
}

QCU_PRIVATE void qcu_stencil_everywhere(qcu_context *context, void *self) {
    qcu_stencil_job *job = (qcu_stencil_job *)self;
    job->launch(context, job, QCU_EVERYWHERE);
}

QCU_PRIVATE int qcu_blocks_read(const qcu_dslash *dslash) {
    return (dslash->blocks != NULL) + (dslash->twist_blocks != NULL);
}

/* Adds a dslash onto one parity to the counters; one without a hop has no links. The copies of all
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
                                                           const qcu_dslash *dslash) {
    qcu_stencil_arguments arguments = QCU_ZEROED;
    arguments.dslash = *dslash;
    arguments.geometry = context->geometry;
    /* A batch is fastest in slabs half as thick as its bytes would allow. */
    const int parts = dslash->columns * dslash->copies, spinors = parts > 1 ? 2 * parts : 1;
    arguments.order =
        qcu_tile_order_of(&context->geometry, qcu_site_bytes(storage, 8 * context->colours) *
                                                  (size_t)((1 + spinors) << dslash->whole));
    for (int backward = 0; backward < 2; ++backward)
        arguments.signs[backward] =
            qcu_sign_of(qcu_projector_sign(backward, dslash->adjoint ? -1 : 1));
    arguments.phases = h->phases;
    arguments.link_reals = h->links->reals;
    for (int mu = 0; mu < 4; ++mu)
        arguments.links[mu] = qcu_links_part(h->links, mu, 0);
    for (int copy = 0; copy < 2; ++copy)
        qcu_locate_factors(context, QCU_ROW_PER_ITEM, storage, h->factors,
                           dslash->adjoint != (bool)copy, arguments.factors[copy]);
    return arguments;
}

QCU_PRIVATE qcu_stencil_job qcu_stencil_job_of(const qcu_context *context, const qcu_hopping *h,
                                               qcu_storage storage, const qcu_dslash *dslash) {
    const qcu_stencil_job job = {qcu_stencil_arguments_of(context, h, storage, dslash), storage,
                                 qcu_launch_region};
    return job;
}

/* Collective. With halos a dslash is onto one parity, and its interior and boundary each add their
 * sums to the pending ones. */
QCU_PRIVATE void qcu_run_stencil(qcu_context *context, qcu_stencil_job *job) {
    const qcu_dslash *dslash = &job->arguments.dslash;
    const int parts = dslash->columns * dslash->copies;
    qcu_halo_plan plan = qcu_plan_faces(&context->geometry, QCU_EVERY_HOP,
                                        qcu_site_bytes(job->storage, 4 * context->colours), parts,
                                        &job->arguments.faces);
    plan.pack = qcu_pack_stencil;
    plan.interior = qcu_stencil_interior;
    plan.boundary = qcu_stencil_boundary;
    plan.everywhere = qcu_stencil_everywhere;
    plan.self = job;
    qcu_halo_run(context, &plan);
    for (int layer = 0; layer <= (int)dslash->whole; ++layer)
        qcu_count_dslash(context, job->storage, parts, job->arguments.link_reals,
                         2 + (dslash->x.data != NULL) +
                             (dslash->y.data || dslash->reduction.b.data),
                         qcu_blocks_read(dslash));
}

QCU_PRIVATE void qcu_run_dslash(qcu_context *context, const qcu_hopping *h, qcu_storage storage,
                                const qcu_dslash *dslash) {
    qcu_stencil_job job = qcu_stencil_job_of(context, h, storage, dslash);
    qcu_run_stencil(context, &job);
}

/* Runs a dslash onto one parity that has no hop. */
QCU_PRIVATE void qcu_run_epilogue(qcu_context *context, qcu_storage storage,
                                  const qcu_dslash *dslash) {
    const qcu_batch batch = qcu_plain_batch(dslash->columns);
    qcu_launch_batch(&context->device, QCU_PICK_LANES(diagonal, context->colours, storage), dslash,
                     dslash->sites / qcu_lanes_of(storage), batch);
    qcu_count_dslash(context, storage, dslash->columns * dslash->copies, 0, 2,
                     qcu_blocks_read(dslash));
}

#endif
