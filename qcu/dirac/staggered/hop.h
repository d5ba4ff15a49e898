/* The staggered hop onto one parity, with all that a form adds to it:
 *
 *     out = of_hop K in + of_x x + of_y y,
 *
 * and a solver's sums. An item takes one column, or one for each colour, which then share the work
 * on its links. */
#ifndef QCU_DIRAC_STAGGERED_HOP_H
#define QCU_DIRAC_STAGGERED_HOP_H

#include "../../solve/vectors.h"
#include "../wilson/forms.h"
#include "links.h"

typedef struct qcu_staggered_hop {
    qcu_geometry geometry; /* with the ghosts of `in` */
    qcu_tile_order order;
    qcu_index_table tables[2]; /* of near and far hops */
    qcu_links records;
    qcu_padded_field in;
    qcu_columns out, x, y; /* a missing x or y is 0; `out` may be either */
    qcu_number of_hop, of_x, of_y;
    qcu_fused fused;
    int parity, first_column;
    int far_steps[4]; /* 3, less what goes right round the lattice */
} qcu_staggered_hop;

/* X(complex numbers of a near matrix, of a far one, whether there may be ghosts) */
/* clang-format off */
#if QCU_SIMT
#define QCU_HOP_KERNELS_su3(X) X(5, 0, 0) X(9, 5, 0) X(5, 0, 1) X(9, 0, 1) X(9, 5, 1) X(9, 9, 1)
#else
#define QCU_HOP_KERNELS_su3(X) X(5, 0, 1) X(9, 0, 1) X(9, 5, 1) X(9, 9, 1)
#endif
#define QCU_HOP_KERNELS_su2(X) X(4, 0, 1) X(4, 4, 1)
#define QCU_HOP_KERNEL_LIST(X) QCU_PASTE(QCU_HOP_KERNELS_, QCU_GROUP, , )(X)
/* clang-format on */

/* A GPU's qcu_far_site for one hop, from strides. */
QCU_INLINE int qcu_site_after_hop(const qcu_staggered_hop *a, const qcu_item *item, int mu,
                                  bool far, bool backward, bool ghosts) {
    const qcu_geometry *g = &a->geometry;
    const int extent = g->extent[mu], length = far ? a->far_steps[mu] : 1,
              steps = backward ? -length : length, to = item->x[mu] + steps;
    int stride = 1, lower = 0, upper = 0;
    QCU_FOR_UNROLLED (nu, 4) {
        lower += nu < mu ? stride * item->x[nu] : 0;
        stride *= nu < mu ? g->extent[nu] : 1;
        upper = 3 - nu > mu ? upper * g->extent[3 - nu] + item->x[3 - nu] : upper;
    }
    const bool outside = backward ? to < 0 : to >= extent;
    const int wrap = backward ? extent : -extent;
    if (ghosts && outside && qcu_is_split(g, mu))
        return qcu_face_start(g, 2 * mu + backward) +
               ((lower + stride * (to + (backward ? g->depth[mu] : wrap) + g->depth[mu] * upper)) >>
                1);
    return (2 * item->site + (item->x[0] & 1) + stride * (steps + (outside ? wrap : 0))) >> 1;
}

#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../dirac/staggered/hop.inc.h"
#include "../../core/each_storage.h"

/* What a form wants of one hop; x and y may be NULL. */
typedef struct qcu_hop_terms {
    double of_hop;
    const qcu_field *in;
    double of_x;
    const qcu_field *x;
    double of_y;
    const qcu_field *y;
} qcu_hop_terms;

/* With the form's room for ghosts. */
QCU_PRIVATE qcu_padded_field qcu_padded_operand(const qcu_prepared_form *w, const qcu_field *in) {
    qcu_padded_field padded = qcu_padded_field_of(in);
    padded.ghosts = qcu_packed_parts(&padded, w->spare.data, w->spare.part_sites[0]);
    return padded;
}

/* Collective. */
QCU_PRIVATE void qcu_run_staggered_hop(const qcu_prepared_form *w, const qcu_field *out,
                                       qcu_hop_terms terms, const qcu_fused *fused) {
    qcu_context *context = out->context;
    const qcu_staggered_links *links = qcu_staggered_links_of(w->dirac);
    const size_t site_bytes = qcu_field_site_bytes(out);
    qcu_staggered_hop a = QCU_ZEROED;
    a.geometry = links->geometry;
    a.order = qcu_tile_order_of(&a.geometry, 4 * site_bytes * (size_t)out->columns);
    a.parity = qcu_first_parity(out->sites);
    for (int far = 0; far < 2; ++far)
        a.tables[far] = links->tables[far].table[a.parity][QCU_INTERIOR];
    for (int mu = 0; mu < 4; ++mu)
        a.far_steps[mu] = qcu_is_split(&a.geometry, mu) ? 3 : 3 % a.geometry.extent[mu];
    a.records = *w->hopping.links;
    a.in = qcu_padded_operand(w, terms.in);
    a.out = qcu_columns_of(out);
    a.x = qcu_columns_of(terms.of_x != 0 ? terms.x : NULL);
    a.y = qcu_columns_of(terms.of_y != 0 ? terms.y : NULL);
    a.of_hop = qcu_number_of(terms.of_hop * a.records.unit);
    a.of_x = qcu_number_of(terms.of_x);
    a.of_y = qcu_number_of(terms.of_y);
    a.fused = *fused;
    qcu_exchange_ghosts(context, &a.geometry, &a.in, NULL, NULL);
    for (int width = context->colours; a.first_column < out->columns; width = 1) {
        double *resident = fused->reduction.resident;
        qcu_batch batch = qcu_summing_batch(
            (out->columns - a.first_column) / width,
            resident ? resident + (ptrdiff_t)QCU_MAX_KERNEL_SUMS * a.first_column : NULL);
        batch.summing = fused->reduction.summing;
        batch.sums *= width;
        if (batch.columns > 0)
            qcu_launch_batch(&context->device,
                             QCU_PICK_LANES(choose_staggered_hop, context->colours,
                                            out->storage)(a.records.reals, a.geometry.split, width),
                             &a, a.geometry.sites / qcu_lanes_of(out->storage), batch);
        a.first_column += batch.columns * width;
    }
    const double sites = a.geometry.sites, n = context->colours,
                 fields = 2 + (a.x.data != NULL) + (a.y.data != NULL);
    context->flops += sites * out->columns * (qcu_has_far_hops(links) ? 16 : 8) * 8 * n * n;
    context->bytes += sites * (4.0 * a.records.reals * qcu_storage_bytes(out->storage) +
                               fields * out->columns * (double)site_bytes);
}

#endif
