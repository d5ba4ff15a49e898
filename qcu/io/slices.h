/* A file's links pass through a buffer that holds one rank's part of one time slice. */
#ifndef QCU_IO_SLICES_H
#define QCU_IO_SLICES_H

#include "../field/gauge_import.h"
#include "../field/presets.h"
#include "checksum.h"
#include "temporary.h"

typedef struct qcu_slices {
    qcu_context *context;
    const qcu_file *file;
    unsigned char *data;
    size_t bytes;
    int lattices; /* su2hmc's files hold eight, of one number each */
    int axes[3];  /* of space, the file's fastest first */
    qcu_scope scope;
    void *copy;    /* of the buffer, on a GPU */
    qcu_view view; /* of the buffer, as any slice */
    qcu_checksum checksum;
} qcu_slices;

QCU_PRIVATE qcu_layout qcu_file_layout(const qcu_file *file) {
    const qcu_format format = file->info.format;
    qcu_layout layout = qcu_layout_preset(format == QCU_FORMAT_OPENQCD  ? QCU_OPENQCD
                                          : format == QCU_FORMAT_HIREP  ? QCU_HIREP
                                          : format == QCU_FORMAT_SU2HMC ? QCU_SU2HMC
                                                                        : QCU_ILDG);
    for (int i = 0; format == QCU_FORMAT_DDALPHAAMG && i < 4; ++i)
        layout.direction_order[i] = 3 - i;
    if (file->rows < file->info.colours)
        layout.link_format = file->rows == 2 ? QCU_LINKS_TWO_ROWS : QCU_LINKS_FIRST_ROW;
    layout.precision = file->info.precision;
    return layout;
}

/* Collective. The struct starts zeroed, and goes to qcu_close_slices in any case. */
QCU_PRIVATE bool qcu_open_slices(qcu_context *context, qcu_slices *s, const qcu_file *file) {
    const qcu_layout layout = qcu_file_layout(file);
    const int slices = context->geometry.extent[3];
    s->context = context;
    s->file = file;
    s->lattices = layout.site_fastest ? 8 : 1;
    for (int i = 0; i < 3; ++i)
        s->axes[i] = layout.axis_order[0] ? layout.axis_order[i] : i;
    s->bytes =
        2 * (size_t)qcu_face_sites(&context->geometry, 3) * (size_t)qcu_file_site_bytes(file);
    s->data = (unsigned char *)qcu_host_allocate(&context->comm.error, s->bytes, 1);
    s->scope = qcu_scope_open(context);
    s->copy = QCU_SEPARATE_MEMORY ? qcu_take_bytes(&s->scope, s->bytes) : NULL;
    if (!qcu_all_ok(context, s->data && qcu_resolve_view(context, &layout,
                                                         qcu_link_array(context, QCU_ONE_ARRAY),
                                                         &s->view, "the file's layout")))
        return false;
    qcu_view_at(&s->view, s->copy ? s->copy : s->data);
    s->view.axis_stride[3] = 0;
    s->view.colour_stride /= layout.site_fastest ? slices : 1;
    for (int mu = 0; mu < 4; ++mu)
        s->view.direction_offset[mu] /= layout.site_fastest ? slices : 1;
    return true;
}

/* Moves local slice t of the rank at `origin` between the buffer and the file, in the longest runs
 * of sites that are neighbours in both. Does nothing after a failure. */
QCU_PRIVATE void qcu_move_runs(const qcu_slices *s, const int origin[4], int t,
                               qcu_disk_direction direction) {
    const qcu_geometry *g = &s->context->geometry;
    const int64_t sites = 2 * (int64_t)qcu_face_sites(g, 3),
                  site_bytes = qcu_file_site_bytes(s->file) / s->lattices;
    int64_t run = g->extent[s->axes[0]];
    for (int i = 0; i < 2 && g->extent[s->axes[i]] == g->global[s->axes[i]]; ++i)
        run *= g->extent[s->axes[i + 1]];
    for (int64_t n = 0; n < s->lattices * sites && qcu_healthy(s->context); n += run) {
        int64_t place = 0, stride = 1, rest = n;
        for (int i = 0; i < 3; ++i) {
            const int mu = s->axes[i];
            place += stride * (origin[mu] + rest % g->extent[mu]);
            stride *= g->global[mu];
            rest /= g->extent[mu];
        }
        place += stride * (rest * g->global[3] + origin[3] + t);
        qcu_file_move(s->file, direction, s->file->data_offset + place * site_bytes,
                      s->data + n * site_bytes, (size_t)(run * site_bytes));
    }
}

/* Collective: each rank reads its own part of its local slice t. */
QCU_PRIVATE bool qcu_read_slice(const qcu_slices *s, int t) {
    qcu_move_runs(s, s->context->geometry.origin, t, QCU_FROM_DISK);
    return qcu_all_ok(s->context, true);
}

/* Called by rank 0 and by `sender`, whose data replace rank 0's. */
QCU_PRIVATE void qcu_hand_to_first_rank(qcu_comm *comm, int sender, void *data, size_t bytes) {
    if (comm->rank > 0)
        qcu_comm_send(comm, data, bytes, 0);
    else if (sender > 0)
        qcu_comm_receive(comm, data, bytes, sender);
}

/* Collective: rank 0 writes each rank's part in turn, through its own buffer. */
QCU_PRIVATE bool qcu_write_slice(const qcu_slices *s, int t) {
    qcu_comm *comm = &s->context->comm;
    int origin[4];
    memcpy(origin, s->context->geometry.origin, sizeof origin);
    for (int sender = comm->rank; sender < (comm->rank ? comm->rank + 1 : comm->size); ++sender) {
        qcu_hand_to_first_rank(comm, sender, origin, sizeof origin);
        qcu_hand_to_first_rank(comm, sender, s->data, s->bytes);
        if (comm->rank == 0)
            qcu_move_runs(s, origin, t, QCU_TO_DISK);
    }
    return qcu_all_ok(s->context, true);
}

QCU_PRIVATE void qcu_close_slices(qcu_slices *s) {
    qcu_scope_park(&s->scope);
    qcu_host_free(s->data);
}

#endif
