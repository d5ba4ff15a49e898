/* The force of the hopping term, that of 2 Re y^+ H x: at each link, U_mu(x) times outer products
 * of projected spinors at its two ends. Only the far end can lie on another rank, so the halo is
 * the projected x and y of the forward neighbours. */
#ifndef QCU_DIRAC_WILSON_HOP_FORCE_H
#define QCU_DIRAC_WILSON_HOP_FORCE_H

#include "../../lattice/halo.h"
#include "hop_factors.h"
#include "operator.h"
#include "stencil.h"
#include "../../gauge/algebra.h"

typedef struct qcu_hop_force_arguments {
    qcu_geometry geometry;
    qcu_tile_order order;
    qcu_links links, force;
    const void *vectors[2][2];        /* x and y, by parity */
    const void *factors[2][QCU_HOPS]; /* plain and mirrored, by coordinate */
    qcu_faces faces;                  /* the parts are x and y */
    int parity, copy;
    double coefficient;
} qcu_hop_force_arguments;

#define QCU_ONLY_F64
#define QCU_COLOUR_TEMPLATE "../dirac/wilson/hop_force.inc.h"
#include "../../core/each_storage.h"

QCU_PRIVATE void qcu_pack_hop_force(qcu_context *context, void *self) {
    const qcu_hop_force_arguments *a = (const qcu_hop_force_arguments *)self;
    qcu_launch(&context->device, QCU_PICK_F64(pack_force_halo, context->colours), a,
               a->faces.first[QCU_HOPS], QCU_HEAVY_ITEMS);
}

QCU_PRIVATE void qcu_launch_hop_force(qcu_context *context, void *self) {
    const qcu_hop_force_arguments *a = (const qcu_hop_force_arguments *)self;
    qcu_launch_batch(&context->device, QCU_PICK_F64(hop_force, context->colours), a,
                     a->geometry.sites, qcu_plain_batch(4));
}

/* Uploads the factors on the hops, unless they are current. Local to a rank. */
QCU_PRIVATE bool qcu_renew_force_factors(qcu_dirac *dirac) {
    qcu_derived *factors = &dirac->force_factors;
    qcu_factor_table table = QCU_ZEROED;
    table.rows = QCU_ROW_PER_SITE;
    if (factors->epoch != dirac->params_epoch &&
        qcu_upload_factor_table(dirac->context, &dirac->params, table, &factors->memory))
        factors->epoch = dirac->params_epoch;
    return factors->epoch == dirac->params_epoch;
}

/* Collective: the force of 2 Re y^+ H x, for one f64 column on all sites. The operator's force
 * factors are current. */
QCU_PRIVATE void qcu_add_hop_force(const qcu_dirac *dirac, const qcu_spinor *y, const qcu_spinor *x,
                                   double coefficient, const qcu_algebra *force) {
    qcu_context *context = dirac->context;
    qcu_hop_force_arguments a = QCU_ZEROED;
    qcu_halo_plan plan = qcu_plan_faces(&context->geometry, QCU_FORWARD_HOPS,
                                        qcu_site_bytes(QCU_F64, x->shape.reals / 2), 2, &a.faces);
    plan.pack = qcu_pack_hop_force;
    plan.boundary = qcu_launch_hop_force;
    plan.self = &a;
    a.geometry = context->geometry;
    a.order = qcu_link_order(context);
    a.links = dirac->gauge->links;
    a.force = qcu_links_of(&force->field);
    a.coefficient = coefficient;
    for (int set = 0; set < 2; ++set)
        qcu_locate_factors(context, QCU_ROW_PER_SITE, QCU_F64, dirac->force_factors.memory.data,
                           set, a.factors[set]);
    for (a.copy = 0; a.copy < x->shape.copies; ++a.copy) {
        for (int i = 0; i < 4; ++i)
            a.vectors[i / 2][i % 2] = qcu_part_view(i / 2 ? y : x, i % 2, a.copy).data;
        for (a.parity = 0; a.parity < 2; ++a.parity)
            qcu_halo_run(context, &plan);
    }
}

#endif
