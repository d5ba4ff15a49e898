/* The links that boundaries in time hold still. With their help, kernels for a periodic lattice
 * meet only the loops that exist:
 *
 *     open       the time links from the last slice are zero
 *     sf         the space links of slice 0 are the boundary field
 *     sf and open-sf have ghosts in time. Those ahead of the last slice are the slice at time T,
 * with the second boundary field and zero time links. Those behind slice 0 are all zero. */
#ifndef QCU_FIELD_STATIC_LINKS_H
#define QCU_FIELD_STATIC_LINKS_H

#include "slices.h"

/* A link's bits in a mask of copies. */
enum { QCU_SPACE_LINKS = 7, QCU_TIME_LINKS = 8 };

/* The diagonal of a link along each axis of space. */
typedef struct qcu_boundary_field {
    qcu_complex_f64 diagonal[3][3];
} qcu_boundary_field;

/* exp(i phi_j / L), where the angles add up to 0. */
QCU_PRIVATE qcu_boundary_field qcu_boundary_field_of(const qcu_context *context,
                                                     const double phi[2]) {
    const double second = context->colours == 2 ? -phi[0] : phi[1],
                 angles[3] = {phi[0], second, -phi[0] - second};
    qcu_boundary_field field;
    for (int mu = 0; mu < 3; ++mu)
        for (int j = 0; j < 3; ++j) {
            const double angle = angles[j] / context->geometry.global[mu];
            field.diagonal[mu][j] = qcu_cmake_f64(cos(angle), sin(angle));
        }
    return field;
}

typedef struct qcu_static_arguments {
    qcu_geometry geometry;
    qcu_links links;
    qcu_box slice;   /* with its ghosts in space */
    int parts;       /* a bit for each that is set */
    int fixed_parts; /* those that get the field, and not `otherwise` times 1 */
    qcu_boundary_field field;
    double otherwise;
    bool summing;
} qcu_static_arguments;

#define QCU_ONLY_F64
#define QCU_COLOUR_TEMPLATE "../field/static_links.inc.h"
#include "../core/each_storage.h"

/* What is to be done on a global slice from -1 to T. It has no sites if this rank lacks it. */
QCU_PRIVATE qcu_static_arguments qcu_static_slice(const qcu_field *links, int t, int parts) {
    const qcu_geometry *g = &links->context->geometry;
    qcu_static_arguments a = QCU_ZEROED;
    const int at = t - g->origin[3];
    a.geometry = *g;
    a.links = qcu_links_of(links);
    a.parts = parts;
    a.slice = qcu_slice_box(g, 3, at);
    for (int mu = 0; mu < 3; ++mu) {
        a.slice.first[mu] -= g->depth[mu];
        a.slice.extent[mu] += 2 * g->depth[mu];
    }
    a.slice.extent[3] = at >= -g->depth[3] && at < g->extent[3] + g->depth[3];
    return a;
}

QCU_PRIVATE void qcu_set_slice(qcu_context *context, const qcu_static_arguments *a) {
    if (a->slice.extent[3])
        qcu_launch(&context->device, QCU_PICK_F64(set_static_links, context->colours), a,
                   qcu_box_sites(&a->slice), QCU_HEAVY_ITEMS);
}

/* The static links that the lattice itself holds; open-sf has none. */
QCU_PRIVATE qcu_static_arguments qcu_stored_static_links(const qcu_field *links) {
    const qcu_time_boundary *b = &links->context->time_boundary;
    if (b->kind == QCU_TIME_OPEN)
        return qcu_static_slice(links, qcu_stored_ends(links->context).slice[1], QCU_TIME_LINKS);
    qcu_static_arguments a =
        qcu_static_slice(links, 0, b->kind == QCU_TIME_SF ? QCU_SPACE_LINKS : 0);
    a.fixed_parts = QCU_SPACE_LINKS;
    a.field = qcu_boundary_field_of(links->context, b->phi);
    return a;
}

/* What stands for a link that does not exist. Unit matrices serve where no loop is formed, and
 * zeros would disturb: in compression, and in the distance from the group. */
typedef enum qcu_missing_links { QCU_MISSING_ARE_ZERO, QCU_MISSING_ARE_UNIT } qcu_missing_links;

/* Local to a rank, after any exchange of ghosts. */
QCU_PRIVATE void qcu_impose_static_links(const qcu_field *links, qcu_missing_links missing) {
    qcu_context *context = links->context;
    qcu_static_arguments slices[] = {qcu_stored_static_links(links),
                                     qcu_static_slice(links, -1, 15),
                                     qcu_static_slice(links, context->geometry.global[3], 15)};
    slices[2].fixed_parts = QCU_SPACE_LINKS;
    slices[2].field = qcu_boundary_field_of(context, context->time_boundary.phi_prime);
    for (int i = 0; i < 3; ++i) {
        slices[i].otherwise = missing == QCU_MISSING_ARE_UNIT;
        qcu_set_slice(context, &slices[i]);
    }
}

/* Collective: sets the stored ones, and refuses them if that is more than rounding to f32 undone.
 */
QCU_PRIVATE bool qcu_check_static_links(const qcu_field *links) {
    qcu_context *context = links->context;
    qcu_static_arguments a = qcu_stored_static_links(links);
    double change2 = 0;
    a.summing = true;
    qcu_sum_items(context, QCU_PICK_F64(set_static_links, context->colours), &a,
                  qcu_box_sites(&a.slice), QCU_HEAVY_ITEMS, &change2, 1);
    return QCU_MATCH(context, change2 < 1e-11 * qcu_slice_volume(context), "%s",
                     context->time_boundary.kind == QCU_TIME_OPEN
                         ? "the lattice is open in time, but the time links from its last slice "
                           "are not zero"
                         : "the lattice has sf boundaries, but the space links at time 0 are not "
                           "those of time_boundary.phi");
}

/* Of momenta or a force. */
QCU_PRIVATE void qcu_clear_on_static_links(const qcu_field *algebra) {
    const qcu_context *context = algebra->context;
    if (context->time_boundary.kind == QCU_TIME_OPEN)
        qcu_scale_slice(algebra, qcu_stored_ends(context).slice[1], QCU_TIME_LINKS, 0);
    if (context->time_boundary.kind == QCU_TIME_SF)
        qcu_scale_slice(algebra, 0, QCU_SPACE_LINKS, 0);
}

#endif
