/* Copies boxes of sites between fields and between ranks, as they are stored: one kernel for every
 * shape and storage. Ghosts and shifts are made of it. */
#ifndef QCU_FIELD_BOX_COPY_H
#define QCU_FIELD_BOX_COPY_H

#include "../lattice/halo.h"
#include "field.h"
#include "neighbours.h"

/* The parts of `sites` sites of such a field, one after the other: [column][parity][copy]. */
QCU_INLINE qcu_parts qcu_packed_parts(const qcu_padded_field *field, void *data, int64_t sites) {
    const size_t copy_bytes = qcu_whole_blocks(sites) * (size_t)field->site_bytes,
                 parity_bytes = copy_bytes * (size_t)field->copies;
    const qcu_parts parts = {(char *)data,
                             field->columns > 1 ? parity_bytes * (size_t)field->parities : 0,
                             field->parities > 1 ? parity_bytes : 0, copy_bytes};
    return parts;
}

QCU_PRIVATE size_t qcu_packed_bytes(const qcu_padded_field *field, int64_t sites) {
    return qcu_packed_parts(field, NULL, sites).copy_bytes * (size_t)field->columns *
           (size_t)(field->parities * field->copies);
}

typedef enum qcu_box_stage { QCU_PACK_BOXES, QCU_COPY_OWN_BOX, QCU_UNPACK_BOXES } qcu_box_stage;

/* to(x - offset) = from(x) for the sites x of the boxes, in this rank's coordinates. */
typedef struct qcu_box_arguments {
    qcu_geometry geometry;
    qcu_padded_field from, to;
    qcu_offset offset;
    qcu_box own;             /* sites that this rank has itself */
    qcu_box boxes[QCU_HOPS]; /* `count` boxes that come from the ranks in the directions `hops` */
    int count, hops[QCU_HOPS];
    qcu_halo_buffers buffers;
    qcu_box_stage stage;
} qcu_box_arguments;

/* A site within some parts. */
typedef struct qcu_part_site {
    qcu_parts parts;
    int parity, site;
} qcu_part_site;

QCU_DEVICE qcu_part_site qcu_locate(const qcu_geometry *g, const qcu_padded_field *field,
                                    const int x[4], qcu_offset back) {
    int y[4];
    QCU_FOR_UNROLLED (mu, 4)
        y[mu] = x[mu] - back.steps[mu];
    const int site = qcu_far_site(g, y);
    const bool ghost = site >= g->sites;
    const qcu_part_site place = {ghost ? field->ghosts : field->local, qcu_parity_of(y),
                                 ghost ? site - g->sites : site};
    return place;
}

/* A site's entry in a row of its block that has `bytes` for each site. */
QCU_DEVICE char *qcu_entry_of(const qcu_part_site *place, size_t site_bytes, size_t bytes) {
    const size_t lane = (size_t)place->site % QCU_BLOCK;
    return qcu_part_at(&place->parts, 0, place->parity, 0) +
           ((size_t)place->site - lane) * site_bytes + lane * bytes;
}

/* One load and one store. */
#define QCU_COPY_ALIGNED(to, from, bytes)                                                          \
    memcpy(__builtin_assume_aligned(to, bytes), __builtin_assume_aligned(from, bytes), bytes)

/* For all columns and copies of a site: `rows` entries of a constant `bytes`, from `first` bytes
 * into its block. */
QCU_DEVICE void qcu_copy_rows(qcu_padded_field f, qcu_part_site to, qcu_part_site from,
                              size_t first, int rows, size_t bytes) {
    to.parts.data = qcu_entry_of(&to, (size_t)f.site_bytes, bytes) + first;
    from.parts.data = qcu_entry_of(&from, (size_t)f.site_bytes, bytes) + first;
    for (int column = 0; column < f.columns; ++column)
        for (int copy = 0; copy < f.copies; ++copy) {
            char *__restrict__ out = qcu_part_at(&to.parts, column, 0, copy);
            const char *__restrict__ in = qcu_part_at(&from.parts, column, 0, copy);
            for (size_t at = 0; at < (size_t)rows * QCU_BLOCK * bytes; at += QCU_BLOCK * bytes)
                bytes == 16  ? QCU_COPY_ALIGNED(out + at, in + at, 16)
                : bytes == 8 ? QCU_COPY_ALIGNED(out + at, in + at, 8)
                : bytes == 4 ? QCU_COPY_ALIGNED(out + at, in + at, 4)
                             : QCU_COPY_ALIGNED(out + at, in + at, 2);
        }
}

/* The batch counts the parities of each box, and the items are a parity's sites. */
QCU_KERNEL(qcu_box_kernel, qcu_box_arguments) {
    const qcu_box_arguments *a = QCU_ARGUMENTS(qcu_box_arguments);
    const qcu_geometry *g = &a->geometry;
    const qcu_padded_field *f = &a->from;
    const int index = QCU_BATCH_INDEX / f->parities, hop = a->hops[index],
              parity = f->first_parity + QCU_BATCH_INDEX % f->parities;
    const bool packing = a->stage == QCU_PACK_BOXES, unpacking = a->stage == QCU_UNPACK_BOXES;
    const qcu_box *box = packing || unpacking ? &a->boxes[index] : &a->own;
    const int64_t sites = qcu_box_sites(box);
    /* All local sites go in the order of memory. */
    const bool whole = !packing && !unpacking && sites == g->sites;
    /* A rank packs the box of the rank opposite to the hop. */
    const qcu_offset sender = qcu_along(hop / 2, packing * (hop % 2 ? -1 : 1) * g->extent[hop / 2]);
    const qcu_parts message =
        qcu_packed_parts(f, packing ? a->buffers.out[hop] : a->buffers.in[hop], sites);
    QCU_FOR_ITEMS (item) {
        int x[4];
        if (whole)
            qcu_coordinates(g, parity, (int)item, x);
        else if (item >= sites || !qcu_box_coordinates(box, parity, (int)item, x))
            continue;
        const qcu_part_site sent = {whole ? f->local : message, parity, (int)item},
                            from = unpacking || whole ? sent : qcu_locate(g, f, x, sender),
                            to = packing ? sent : qcu_locate(g, &a->to, x, a->offset);
        QCU_FOR_UNROLLED (log_bytes, 4)
            if (f->piece_bytes == 2 << log_bytes)
                qcu_copy_rows(*f, to, from, 0, f->pieces, (size_t)2 << log_bytes);
        if (f->format.scaled)
            qcu_copy_rows(*f, to, from, (size_t)QCU_BLOCK * qcu_value_bytes(f->format), 1,
                          sizeof(qcu_site_scale));
    }
}

typedef struct qcu_box_job {
    qcu_box_arguments arguments;
    qcu_halo_plan plan;
    int64_t most_sites;      /* of the boxes */
    qcu_halo_stage interior; /* other work to do meanwhile, or NULL */
    void *self;
} qcu_box_job;

/* A job that copies nothing yet. The fields are alike, and may be the same. */
QCU_PRIVATE qcu_box_job qcu_box_job_of(const qcu_geometry *g, const qcu_padded_field *to,
                                       const qcu_padded_field *from) {
    qcu_box_job job = QCU_ZEROED;
    job.arguments.geometry = *g;
    job.arguments.to = *to;
    job.arguments.from = *from;
    return job;
}

/* At most one for each hop direction. */
QCU_PRIVATE void qcu_add_box(qcu_box_job *job, int hop, const qcu_box *box) {
    qcu_box_arguments *a = &job->arguments;
    const int64_t sites = qcu_box_sites(box);
    a->hops[a->count] = hop;
    a->boxes[a->count++] = *box;
    job->plan.bytes[hop] = qcu_packed_bytes(&a->from, sites);
    job->most_sites = sites > job->most_sites ? sites : job->most_sites;
}

QCU_PRIVATE void qcu_launch_boxes(qcu_context *context, qcu_box_job *job, qcu_box_stage stage) {
    qcu_box_arguments *a = &job->arguments;
    const bool own = stage == QCU_COPY_OWN_BOX;
    a->stage = stage;
    qcu_launch_each(context, qcu_box_kernel, a, own ? qcu_box_sites(&a->own) : job->most_sites,
                    (own ? 1 : a->count) * a->from.parities);
}

QCU_PRIVATE void qcu_pack_boxes(qcu_context *context, void *self) {
    qcu_launch_boxes(context, (qcu_box_job *)self, QCU_PACK_BOXES);
}

QCU_PRIVATE void qcu_copy_own_box(qcu_context *context, void *self) {
    qcu_box_job *job = (qcu_box_job *)self;
    if (qcu_box_sites(&job->arguments.own) > 0)
        qcu_launch_boxes(context, job, QCU_COPY_OWN_BOX);
    if (job->interior)
        job->interior(context, job->self);
}

QCU_PRIVATE void qcu_unpack_boxes(qcu_context *context, void *self) {
    qcu_launch_boxes(context, (qcu_box_job *)self, QCU_UNPACK_BOXES);
}

/* Collective: the own box is copied while the others travel. */
QCU_PRIVATE void qcu_run_box_job(qcu_context *context, qcu_box_job *job) {
    job->plan.buffers = &job->arguments.buffers;
    job->plan.pack = qcu_pack_boxes;
    job->plan.interior = qcu_copy_own_box;
    job->plan.boundary = qcu_unpack_boxes;
    job->plan.self = job;
    qcu_halo_run(context, &job->plan);
}

#endif
