/* One pass of the stencil: a hop onto one parity, with the site-diagonal work fused in. */
#ifndef QCU_DIRAC_STENCIL_H
#define QCU_DIRAC_STENCIL_H

#include "clover.h"

/* With h = hop_scale H in and y = x_scale x (zero without x), and D the diagonal, out is: */
typedef enum qcu_finish {
    QCU_FINISH_SUM,    /* h + y */
    QCU_FINISH_ON_HOP, /* D h + y */
    QCU_FINISH_ON_X,   /* h + D y */
    QCU_FINISH_ON_SUM  /* D (h + y) */
} qcu_finish;

/* `out` may be `x`. */
typedef struct qcu_pass {
    void *out;
    const void *in, *x;
    int parity; /* of out and x */
    bool adjoint;
    qcu_finish finish;
    double hop_scale, x_scale;
    qcu_diagonal diagonal;
} qcu_pass;

typedef struct qcu_stencil_arguments {
    qcu_pass pass;
    qcu_route route;
qcu_sweep sweep;
    const void *links[QCU_HOPS], *factors[QCU_HOPS];
    qcu_boxes boxes;
    qcu_faces faces;
    double direction; /* 1 for H, -1 for H^+ */
    bool phases;
    qcu_geometry geometry;
} qcu_stencil_arguments;

#define QCU_ALL_LANES
#if QCU_ON_CUDA
#define QCU_COLOUR_TEMPLATE "../dirac/survey_cuda.inc.h"
#else
#define QCU_COLOUR_TEMPLATE "../dirac/survey_cpu.inc.h"
#endif
#include "../core/each_storage.h"
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../dirac/stencil.inc.h"
#include "../core/each_storage.h"
#define QCU_COLOUR_TEMPLATE "../dirac/pack.inc.h"
#include "../core/each_storage.h"

/* The GPU has a kernel without the branches for ghosts and phases; the CPU needs none. */
#if QCU_ON_CUDA
#define QCU_STENCIL_CASE(count, reals, general, colours, storage)                                  \
    (reals) == (count) ? ((general) ? QCU_PICK_LANES(general_stencil_##count, colours, storage)    \
                                    : QCU_PICK_LANES(plain_stencil_##count, colours, storage))     \
                       :
#else
#define QCU_STENCIL_CASE(count, reals, general, colours, storage)                                  \
    (reals) == (count) ? QCU_PICK_LANES(general_stencil_##count, colours, storage):
#endif

QCU_PRIVATE void qcu_launch_region(qcu_context *context, qcu_stencil_arguments *arguments,
                                   qcu_storage storage, int reals, qcu_region region) {
    const qcu_kernel kernel =
        QCU_LINK_FORM_LIST(QCU_STENCIL_CASE, reals, arguments->phases || region == QCU_BOUNDARY,
                           context->colours, storage) NULL;
    arguments->route = context->routes.route[arguments->pass.parity][region];
    qcu_launch(&context->device, kernel, arguments, arguments->route.items, QCU_HEAVY_ITEMS);
}

/* Adds the site-diagonal work of a pass to the counters. */
QCU_PRIVATE void qcu_count_diagonal(qcu_context *context, qcu_storage storage,
                                    const qcu_diagonal *d) {
    const double sites = context->geometry.sites, n = context->colours;
    const int blocks = (d->blocks != NULL) + (d->twist_blocks != NULL);
    context->flops += sites * blocks * (64 * n * n - 24 * n);
    context->bytes +=
        sites * blocks * qcu_clover_reals(context->colours) * qcu_storage_bytes(storage);
}

QCU_PRIVATE void qcu_count_pass(qcu_context *context, qcu_storage storage, int link_reals,
                                bool reads_x, const qcu_diagonal *d) {
    const double sites = context->geometry.sites, n = context->colours;
    context->flops += sites * (128 * n * n + 56 * n + (reads_x ? 16 * n : 0));
    context->bytes +=
        sites * (8.0 * link_reals + 8 * n * (reads_x ? 3 : 2)) * qcu_storage_bytes(storage);
    qcu_count_diagonal(context, storage, d);
}

/* Collective. The factors must be current. */
QCU_PRIVATE void qcu_run_pass(const qcu_dirac *dirac, const qcu_links *links, qcu_storage storage,
                              const qcu_pass *pass) {
    qcu_context *context = dirac->context;
    const qcu_geometry *g = &context->geometry;
    qcu_stencil_arguments arguments = QCU_ZEROED;
    arguments.pass = *pass;
    arguments.geometry = *g;
arguments.sweep = qcu_sweep_of(g, qcu_site_bytes(storage, 16 * context->colours));
    arguments.direction = pass->adjoint ? -1 : 1;
    arguments.phases = qcu_has_phases(&dirac->params);
    for (int hop = 0; hop < QCU_HOPS; ++hop) {
        arguments.links[hop] = qcu_links_part(links, hop / 2, pass->parity ^ hop % 2);
        arguments.factors[hop] = (const char *)dirac->factors[storage].memory.data +
                                 qcu_factor_offset(&context->routes, pass->adjoint, hop) *
                                     (storage == QCU_F64 ? sizeof(double) : sizeof(float));
    }
    if (g->split) {
        size_t bytes[4];
        arguments.faces = qcu_faces_of(g, qcu_site_bytes(storage, 4 * context->colours), bytes);
        arguments.boxes = qcu_exchange_begin(&context->halos, bytes);
        qcu_launch(&context->device, QCU_PICK(pack_halo, context->colours, storage), &arguments,
                   arguments.faces.first[QCU_HOPS], QCU_LIGHT_ITEMS);
        qcu_exchange_send(&context->halos);
    }
    qcu_launch_region(context, &arguments, storage, links->reals, QCU_INTERIOR);
    if (g->split) {
        qcu_exchange_receive(&context->halos);
        qcu_launch_region(context, &arguments, storage, links->reals, QCU_BOUNDARY);
        qcu_exchange_end(&context->halos);
    }
    qcu_count_pass(context, storage, links->reals, pass->x != NULL, &pass->diagonal);
}

/* out = D in on one parity; the two may be the same. */
QCU_PRIVATE void qcu_run_diagonal(qcu_diagonal diagonal, const qcu_spinor *out,
                                  const qcu_spinor *in) {
    qcu_context *context = out->context;
    const qcu_pass pass = {out->data, NULL, in->data, 0, false, QCU_FINISH_ON_X, 0, 1, diagonal};
    qcu_launch(&context->device, QCU_PICK_LANES(diagonal, context->colours, out->storage), &pass,
               context->geometry.sites / qcu_lanes_of(out->storage), QCU_LIGHT_ITEMS);
    context->bytes += 2.0 * (double)qcu_spinor_bytes(out);
    qcu_count_diagonal(context, out->storage, &diagonal);
}

#endif
