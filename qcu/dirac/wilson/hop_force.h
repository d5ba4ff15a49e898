/* The force of the hopping term. */
#ifndef QCU_DIRAC_WILSON_HOP_FORCE_H
#define QCU_DIRAC_WILSON_HOP_FORCE_H

#include "forms.h"
#include "../../gauge/algebra.h"

typedef struct qcu_hop_force_arguments {
    qcu_geometry geometry;
    qcu_tile_order sweep;
    qcu_links links, force;
    const void *vectors[2][2];        /* x and y, by parity */
    const void *factors[2][QCU_HOPS]; /* plain and mirrored, by coordinate */
    qcu_halo_buffers boxes;
    qcu_faces faces;
    size_t face_bytes[4]; /* of one vector in a box */
    int parity, half;
    double coefficient;
} qcu_hop_force_arguments;

#define QCU_ONLY_F64
#define QCU_COLOUR_TEMPLATE "../dirac/wilson/hop_force.inc.h"
#include "../../core/each_storage.h"

/* Collective. */
QCU_PRIVATE void qcu_run_hop_force(qcu_context *context, qcu_hop_force_arguments *a) {
    const qcu_geometry *g = &context->geometry;
    const qcu_batch directions = {4, false, NULL, QCU_UNPAIRED};
    if (g->split) {
        size_t bytes[4];
        a->faces = qcu_faces_of(g, qcu_site_bytes(QCU_F64, 4 * context->colours), a->face_bytes);
        for (int mu = 0; mu < 4; ++mu)
            bytes[mu] = 2 * a->face_bytes[mu];
        a->boxes = qcu_exchange_begin(&context->halos, bytes);
        qcu_launch(&context->device, QCU_PICK_F64(pack_force_halo, context->colours), a,
                   a->faces.first[QCU_HOPS], QCU_HEAVY_ITEMS);
        qcu_exchange_send(&context->halos);
        qcu_exchange_receive(&context->halos);
    }
    qcu_launch_batch(&context->device, QCU_PICK_F64(hop_force, context->colours), a, g->sites,
                     directions);
    if (g->split)
        qcu_exchange_end(&context->halos);
}

/* Not collective. */
QCU_PRIVATE bool qcu_renew_force_factors(qcu_dirac *dirac) {
    qcu_derived *factors = &dirac->force_factors;
    if (factors->epoch != dirac->params_epoch &&
        qcu_upload_factors_by_coordinate(dirac->context, &dirac->params, QCU_F64, false, 2,
                                         &factors->memory))
        factors->epoch = dirac->params_epoch;
    return factors->epoch == dirac->params_epoch;
}

/* Collective: the force of 2 Re y^+ H x, for one f64 column on all sites. The operator's force
 * factors are current. */
QCU_PRIVATE void qcu_add_hop_force(const qcu_dirac *dirac, const qcu_spinor *y, const qcu_spinor *x,
                                   double coefficient, const qcu_algebra *force) {
    qcu_context *context = dirac->context;
    qcu_hop_force_arguments a = QCU_ZEROED;

    a.geometry = context->geometry;
    a.sweep = qcu_link_sweep(context);
    a.links = dirac->gauge->links;
    a.force = force->parts;
    a.coefficient = coefficient;
    qcu_point_at_factors(context, QCU_F64, &dirac->force_factors.memory, a.factors);
    for (a.half = 0; a.half < x->shape.copies; ++a.half) {
        for (int i = 0; i < 4; ++i)
            a.vectors[i / 2][i % 2] = qcu_half_view(i / 2 ? y : x, i % 2, a.half).data;
        for (a.parity = 0; a.parity < 2; ++a.parity)
            qcu_run_hop_force(context, &a);
    }
}

#endif
