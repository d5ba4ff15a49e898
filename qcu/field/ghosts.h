/* Ghost sites, at any depth and for any field: each rank's copies of the sites around its own.
 *
 * A geometry says how deep they go (qcu_set_ghost_depth). Layers beyond the next rank's extent
 * arrive in further rounds, in which each rank passes on what it has just received. With corners
 * the axes go one after the other, and each takes the ghosts of the earlier ones along. */
#ifndef QCU_FIELD_GHOSTS_H
#define QCU_FIELD_GHOSTS_H

#include "../lattice/numbering.h"
#include "box_copy.h"

/* Gives a field that holds no ghosts room for those of `g`. Local to a rank. */
QCU_PRIVATE void qcu_take_ghosts(qcu_scope *scope, const qcu_geometry *g, qcu_padded_field *field) {
    const int sites = g->all_sites - g->sites;
    if (sites > 0)
        field->ghosts =
            qcu_packed_parts(field, qcu_take_bytes(scope, qcu_packed_bytes(field, sites)), sites);
}

/* Adds the boxes of one round along mu to a job, if the ghosts go that deep. */
QCU_PRIVATE void qcu_add_ghost_boxes(qcu_box_job *job, int mu, int round) {
    const qcu_geometry *g = &job->arguments.geometry;
    const int extent = g->extent[mu], done = round * extent, left = g->depth[mu] - done;
    qcu_box box = qcu_slice_box(g, -1, 0);
    for (int nu = 0; g->corners && nu < mu; ++nu) {
        box.first[nu] = -g->depth[nu];
        box.extent[nu] += 2 * g->depth[nu];
    }
    box.extent[mu] = left < extent ? left : extent;
    for (int behind = 0; left > 0 && behind < 2; ++behind) {
        box.first[mu] = behind ? -done - box.extent[mu] : extent + done;
        qcu_add_box(job, 2 * mu + behind, &box);
    }
}

/* Collective: so that no exchange of such a field, without corners, allocates. */
QCU_PRIVATE bool qcu_reserve_ghosts(qcu_context *context, const qcu_geometry *g,
                                    const qcu_padded_field *field) {
    qcu_box_job job = qcu_box_job_of(g, field, field);
    for (int mu = 0; mu < 4; ++mu)
        qcu_add_ghost_boxes(&job, mu, 0);
    return !g->split || qcu_halo_reserve(context, &job.plan);
}

/* Collective: renews the ghosts. `interior`, if not NULL, runs once, while the first ones travel.
 */
QCU_PRIVATE void qcu_exchange_ghosts(qcu_context *context, const qcu_geometry *g,
                                     const qcu_padded_field *field, qcu_halo_stage interior,
                                     void *self) {
    const int axes_together = g->corners ? 1 : 4;
    for (int first = 0; g->split && first < 4; first += axes_together)
        for (int round = 0;; ++round) {
            qcu_box_job job = qcu_box_job_of(g, field, field);
            for (int mu = first; mu < first + axes_together; ++mu)
                qcu_add_ghost_boxes(&job, mu, round);
            if (job.arguments.count == 0)
                break;
            job.interior = interior;
            job.self = self;
            qcu_run_box_job(context, &job);
            interior = NULL;
        }
    if (interior)
        interior(context, self);
}

/* Collective: the same for one parity of matrices that hold one layer of ghosts, as links do. */
QCU_PRIVATE void qcu_exchange_matrices(qcu_context *context, qcu_storage storage, void *part,
                                       int parity) {
    const qcu_site_shape shape = qcu_shape_of(2 * context->colours * context->colours, 1);
    qcu_field matrices = qcu_link_pattern(context, shape, storage, QCU_WITH_GHOSTS);
    matrices.sites = qcu_sites_of(parity);
    matrices.data = part;
    const qcu_padded_field padded = qcu_padded_field_of(&matrices);
    qcu_exchange_ghosts(context, &context->geometry, &padded, NULL, NULL);
}

/* Collective: the same for all parts of a field of matrices, one by one to keep the buffers small.
 */
QCU_PRIVATE void qcu_exchange_parts(const qcu_field *field) {
    for (int part = 0; part < 2 * field->shape.copies; ++part)
        qcu_exchange_matrices(field->context, field->storage,
                              qcu_part_view(field, part % 2, part / 2).data, part % 2);
}

#endif
