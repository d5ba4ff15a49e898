/* A file's links pass through a buffer that holds one rank's part of one time slice. */
#ifndef QCU_IO_SLICES_H
#define QCU_IO_SLICES_H

#include "../field/gauge_transfer.h"
#include "../field/presets.h"
#include "checksum.h"
#include "draft.h"

typedef struct qcu_slices {
    qcu_context *context;
    const qcu_file *file;
    const qcu_draft *draft; /* if writing */
    unsigned char *data;
    size_t bytes;
    int lattices;        /* su2hmc's files hold eight, of one number each */
    qcu_allocation copy; /* on a GPU */
    qcu_view view;       /* of the buffer, as any slice */
    qcu_checksum checksum;
#ifdef QCU_MPI
    bool open;
    MPI_File handle;
    MPI_Datatype pair;
#endif
} qcu_slices;

QCU_PRIVATE qcu_layout qcu_file_layout(const qcu_file *file) {
    const qcu_format format = file->info.format;
    qcu_layout layout = qcu_layout_preset(format == QCU_FORMAT_OPENQCD  ? QCU_OPENQCD
                                          : format == QCU_FORMAT_HIREP  ? QCU_HIREP
                                          : format == QCU_FORMAT_SU2HMC ? QCU_SU2HMC
                                                                        : QCU_ILDG);
    for (int i = 0; format == QCU_FORMAT_DDALPHAAMG && i < 4; ++i)
        layout.direction_order[i] = 3 - i;
    if (file->rows == 2 && file->info.colours == 3)
        layout.link_format = QCU_LINKS_TWO_ROWS;
    layout.precision = file->info.precision;
    return layout;
}

#ifdef QCU_MPI
/* Collective. An element is two sites along the fastest axis: in openQCD's files, one odd site. */
QCU_PRIVATE bool qcu_share_file(qcu_slices *s) {
    const qcu_geometry *g = &s->context->geometry;
    const qcu_layout layout = qcu_file_layout(s->file);
    qcu_team *team = &s->context->team;
    /* Open MPI 4.1 cannot open a bare name of one letter. */
    const char *path = s->draft ? s->draft->path : s->file->path;
    const char dotted[] = {'.', '/', path[0], 0};
    const int code =
        MPI_File_open(team->all, path[1] ? path : dotted,
                      s->draft ? MPI_MODE_WRONLY : MPI_MODE_RDONLY, MPI_INFO_NULL, &s->handle);
    s->open = qcu_agree(s->context, qcu_mpi_ok(team, code, "to open the file"));
    if (!s->open)
        return false;
    int whole[4], part[4], start[4];
    for (int i = 0; i < 4; ++i) {
        const int mu = layout.axis_order[0] ? layout.axis_order[i] : i, pair = i == 0 ? 2 : 1;
        whole[i] = g->global[mu] / pair;
        part[i] = g->extent[mu] / pair;
        start[i] = g->origin[mu] / pair;
    }
    MPI_Datatype share;
    MPI_Type_contiguous(2 * qcu_file_site_bytes(s->file) / s->lattices, MPI_BYTE, &s->pair);
    MPI_Type_commit(&s->pair);
    MPI_Type_create_subarray(4, whole, part, start, MPI_ORDER_FORTRAN, s->pair, &share);
    MPI_Type_commit(&share);
    qcu_mpi_ok(
        team,
        MPI_File_set_view(s->handle, s->file->data_offset, s->pair, share, "native", MPI_INFO_NULL),
        "to view the file");
    MPI_Type_free(&share);
    return qcu_agree(s->context, true);
}

/* Collective: piece `number` of this rank's share. */
QCU_PRIVATE void qcu_move_shared_piece(qcu_slices *s, int64_t number, void *data) {
    qcu_team *team = &s->context->team;
    const int pairs = qcu_face_sites(&s->context->geometry, 3);
    MPI_Status status;
    int count = 0;
    if (qcu_mpi_ok(
            team,
            s->draft
                ? MPI_File_write_at_all(s->handle, number * pairs, data, pairs, s->pair, &status)
                : MPI_File_read_at_all(s->handle, number * pairs, data, pairs, s->pair, &status),
            s->draft ? "to write the file" : "to read the file") &&
        qcu_mpi_ok(team, MPI_Get_count(&status, s->pair, &count), "to count"))
        QCU_FILE_CHECK(s->file, count == pairs, QCU_ERROR_FILE,
                       "only %d of this rank's %d site pairs of a slice could be %s", count, pairs,
                       s->draft ? "written" : "read");
}

/* Collective. */
QCU_PRIVATE void qcu_unshare_file(qcu_slices *s) {
    if (!s->open)
        return;
    if (s->draft && qcu_agree(s->context, true))
        qcu_mpi_ok(&s->context->team, MPI_File_sync(s->handle), "to flush the file");
    qcu_mpi_ok(&s->context->team, MPI_File_close(&s->handle), "to close the file");
    MPI_Type_free(&s->pair);
}
#else
#define qcu_share_file(s) false
#define qcu_move_shared_piece(s, number, data) ((void)0)
#define qcu_unshare_file(s) ((void)0)
#endif

/* Collective. The struct starts zeroed, and goes to qcu_close_slices in any case. */
QCU_PRIVATE bool qcu_open_slices(qcu_context *context, qcu_slices *s, const qcu_file *file,
                                 const qcu_draft *draft) {
    const qcu_layout layout = qcu_file_layout(file);
    const int slices = context->geometry.extent[3];
    s->context = context;
    s->file = file;
    s->draft = draft;
    s->lattices = layout.site_fastest ? 8 : 1;
    s->bytes =
        2 * (size_t)qcu_face_sites(&context->geometry, 3) * (size_t)qcu_file_site_bytes(file);
    s->data = (unsigned char *)qcu_host_allocate(&context->team.error, s->bytes, 1);
    if (!qcu_agree(context,
                   s->data && (!QCU_ON_CUDA || qcu_pool_take(&context->pool, &s->copy, s->bytes)) &&
                       qcu_resolve_layout(context, &layout, QCU_LINKS, QCU_ALL_SITES, &s->view,
                                          "the file's layout")))
        return false;
    qcu_view_at(&s->view, QCU_ON_CUDA ? s->copy.data : s->data);
    s->view.axis_stride[3] = 0;
    s->view.colour_stride /= layout.site_fastest ? slices : 1;
    for (int mu = 0; mu < 4; ++mu)
        s->view.direction_offset[mu] /= layout.site_fastest ? slices : 1;
    return context->team.size == 1 || qcu_share_file(s);
}

/* Collective: between the buffer and the file. */
QCU_PRIVATE bool qcu_move_slice(qcu_slices *s, int t) {
    const size_t bytes = s->bytes / (size_t)s->lattices;
    for (int i = 0; i < s->lattices && qcu_agree(s->context, true); ++i) {
        const int64_t number = (int64_t)i * s->context->geometry.extent[3] + t,
                      offset = s->file->data_offset + number * (int64_t)bytes;
        unsigned char *piece = s->data + bytes * (size_t)i;
        if (s->context->team.size > 1)
            qcu_move_shared_piece(s, number, piece);
        else if (s->draft)
            qcu_draft_put(s->draft, offset, piece, bytes);
        else
            qcu_file_read(s->file, offset, piece, bytes);
    }
    return qcu_agree(s->context, true);
}

/* Collective. */
QCU_PRIVATE void qcu_close_slices(qcu_slices *s) {
    qcu_unshare_file(s);
    qcu_pool_park(&s->context->pool, &s->copy);
    qcu_host_free(s->data);
}

#endif
