/* One pass of the stencil: a hop onto one parity, with the site-diagonal work fused in. */
#ifndef QCU_DIRAC_STENCIL_H
#define QCU_DIRAC_STENCIL_H

#include "clover.h"

/* A coefficient that no kernel has to round. */
typedef struct qcu_number {
    double in_f64;
    float in_f32;
} qcu_number;

QCU_INLINE qcu_number qcu_number_of(double value) {
    const qcu_number number = {value, (float)value};
    return number;
}

/* A combination of H in and x. */
typedef struct qcu_weights {
    qcu_number hop, x;
    bool reads_x;
} qcu_weights;

QCU_PRIVATE qcu_weights qcu_weights_of(double hop, double x) {
    const qcu_weights weights = {qcu_number_of(hop), qcu_number_of(x), x != 0};
    return weights;
}

/* out = direct + blocks blocked + i g_5 twist_blocks twisted. Missing blocks and x are 0, missing
 * twist_blocks 1. `out` may be `x`. */
typedef struct qcu_pass {
    void *out;
    const void *in, *x, *blocks, *twist_blocks;
    int parity; /* of out and x */
    bool adjoint, is_twisted;
    qcu_weights direct, blocked, twisted;
} qcu_pass;

/* With h = hop_scale H in and D a diagonal, out is: */
typedef enum qcu_finish {
    QCU_FINISH_SUM,    /* h + x */
    QCU_FINISH_ON_HOP, /* D h + x */
    QCU_FINISH_ON_X,   /* h + D x */
    QCU_FINISH_ON_SUM  /* D (h + x) */
} qcu_finish;

/* `in`, `x` and `d` may be NULL. `adjoint` applies to H and to D. */
QCU_PRIVATE qcu_pass qcu_pass_of(bool adjoint, const qcu_spinor *out, double hop_scale,
                                 const qcu_spinor *in, const qcu_spinor *x, qcu_finish finish,
                                 const qcu_diagonal *d) {
    const qcu_diagonal none = {NULL, NULL, 0, 0, 0};
    d = d ? d : &none;
    const double hop_under = finish & QCU_FINISH_ON_HOP ? hop_scale : 0,
                 x_under = x && finish & QCU_FINISH_ON_X;
    const double twist = adjoint ? -d->twist : d->twist;
    const qcu_pass pass = {out->data,
                           in ? in->data : NULL,
                           x ? x->data : NULL,
                           d->blocks,
                           d->twist_blocks,
                           qcu_first_parity(out->sites),
                           adjoint,
                           twist != 0,
                           qcu_weights_of(hop_scale - hop_under + d->shift * hop_under,
                                          (x != NULL) - x_under + d->shift * x_under),
                           qcu_weights_of(d->scale * hop_under, d->scale * x_under),
                           qcu_weights_of(twist * hop_under, twist * x_under)};
    return pass;
}

typedef struct qcu_stencil_arguments {
    qcu_pass pass;
    qcu_route route;
    qcu_sweep sweep;
    const void *links[QCU_HOPS], *factors[QCU_HOPS];
    qcu_boxes boxes;
    qcu_faces faces;
    qcu_number signs[2]; /* of the projectors of forward and backward hops */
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
    qcu_launch(&context->device, kernel, arguments, arguments->route.items, QCU_HEAVY_ITEMS);
}

QCU_PRIVATE int qcu_blocks_read(const qcu_pass *pass) {
    return (pass->blocks != NULL) + (pass->twist_blocks != NULL);
}

/* Adds the site-diagonal work of a pass to the counters. */
QCU_PRIVATE void qcu_count_diagonal(qcu_context *context, qcu_storage storage, int blocks) {
    const double sites = context->geometry.sites, n = context->colours;

    context->flops += sites * blocks * (64 * n * n - 24 * n);
    context->bytes +=
        sites * blocks * qcu_clover_reals(context->colours) * qcu_storage_bytes(storage);
}

QCU_PRIVATE void qcu_count_pass(qcu_context *context, qcu_storage storage, int link_reals,
                                bool reads_x, int blocks) {
    const double sites = context->geometry.sites, n = context->colours;
    context->flops += sites * (128 * n * n + 56 * n + (reads_x ? 16 * n : 0));
    context->bytes +=
        sites * (8.0 * link_reals + 8 * n * (reads_x ? 3 : 2)) * qcu_storage_bytes(storage);
    qcu_count_diagonal(context, storage, blocks);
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
    qcu_count_pass(context, storage, links->reals, pass->x != NULL, qcu_blocks_read(pass));
}

/* out = D in or D^+ in, on one parity; the two may be the same. */
QCU_PRIVATE void qcu_run_diagonal(const qcu_diagonal *d, bool adjoint, const qcu_spinor *out,
                                  const qcu_spinor *in) {
    qcu_context *context = out->context;
    const qcu_pass pass = qcu_pass_of(adjoint, out, 0, NULL, in, QCU_FINISH_ON_X, d);
    qcu_launch(&context->device, QCU_PICK_LANES(diagonal, context->colours, out->storage), &pass,
               context->geometry.sites / qcu_lanes_of(out->storage), QCU_LIGHT_ITEMS);
    context->bytes += 2.0 * (double)qcu_spinor_bytes(out);
    qcu_count_diagonal(context, out->storage, qcu_blocks_read(&pass));
}

#endif
