/* A file's links pass through a buffer that holds one rank's part of one time slice. All that the
 * host does to them, it does piece by piece, while a piece is in the cache. */
#ifndef QCU_IO_SLICES_H
#define QCU_IO_SLICES_H

#include "../backend/peer.h"
#include "../field/gauge_import.h"
#include "../field/presets.h"
#include "checksum.h"

enum { QCU_PIECE_BYTES = 1 << 18 };

typedef struct qcu_slices {
    const qcu_file *file;
    qcu_scope scope;
    unsigned char *data, *copy; /* the second is on a GPU, or NULL */
    size_t bytes;
    int lattices;  /* su2hmc's files hold eight, of one number each */
    int axes[3];   /* of space, the file's fastest first */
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
    s->file = file;
    s->lattices = layout.site_fastest ? 8 : 1;
    for (int i = 0; i < 3; ++i)
        s->axes[i] = layout.axis_order[0] ? layout.axis_order[i] : i;
    s->bytes =
        2 * (size_t)qcu_face_sites(&context->geometry, 3) * (size_t)qcu_file_site_bytes(file);
    s->data = QCU_SEPARATE_MEMORY ? (unsigned char *)qcu_pinned_allocate(&context->device, s->bytes)
                                  : QCU_NEW(context, unsigned char, s->bytes);
    s->scope = qcu_scope_open(context);
    s->copy = QCU_SEPARATE_MEMORY ? (unsigned char *)qcu_take_bytes(&s->scope, s->bytes) : NULL;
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

/* Sites that are neighbours in both the buffer and the file. */
typedef struct qcu_piece {
    size_t start, bytes;  /* in the buffer */
    int64_t site, offset; /* in the file */
} qcu_piece;

/* Steps from a zeroed piece through local slice t of the rank at `origin`. */
QCU_PRIVATE bool qcu_next_piece(const qcu_slices *s, const int origin[4], int t, qcu_piece *piece) {
    const qcu_geometry *g = &s->scope.context->geometry;
    const int64_t site_bytes = qcu_file_site_bytes(s->file) / s->lattices,
                  n = (int64_t)(piece->start += piece->bytes) / site_bytes;
    int64_t run = 1, stride = 1, rest = n;
    piece->site = 0;
    for (int i = 0; i < 3; ++i) {
        const int mu = s->axes[i];
        run *= run == stride ? g->extent[mu] : 1;
        piece->site += stride * (origin[mu] + rest % g->extent[mu]);
        stride *= g->global[mu];
        rest /= g->extent[mu];
    }
    piece->site += stride * (rest * g->global[3] + origin[3] + t);
    piece->offset = s->file->data_offset + piece->site * site_bytes;
    piece->bytes = (size_t)(qcu_at_most(run - n % run, QCU_PIECE_BYTES / site_bytes) * site_bytes);
    return piece->start < s->bytes && qcu_file_ok(s->file);
}

QCU_PRIVATE void qcu_close_slices(qcu_slices *s) {
    qcu_scope_park(&s->scope);
    if (QCU_SEPARATE_MEMORY)
        qcu_pinned_free(s->data);
    else
        qcu_host_free(s->data);
}

#endif
