/* One rank's share of a file's links: reading or writing it, its byte order, and the checksums. */
#ifndef QCU_IO_LOCAL_PART_H
#define QCU_IO_LOCAL_PART_H

#include "../lattice/call.h"
#include "file.h"

#include <zlib.h>

/* The share as it lies in the file. */
QCU_PRIVATE qcu_layout qcu_file_layout(const qcu_file *file) {
    qcu_layout layout = QCU_ZEROED;
    if (file->info.format == QCU_FORMAT_OPENQCD)
        layout = qcu_layout_preset(QCU_OPENQCD);
    for (int i = 0; file->info.format == QCU_FORMAT_DDALPHAAMG && i < 4; ++i)
        layout.direction_order[i] = 3 - i;
    if (file->info.format == QCU_FORMAT_SU2HMC)
        layout = qcu_layout_preset(QCU_SU2HMC);
    else if (file->rows < file->info.colours)
        layout.link_format = QCU_LINKS_TWO_ROWS;
    layout.precision = file->info.precision;
    return layout;
}

QCU_PRIVATE size_t qcu_local_bytes(const qcu_context *context, const qcu_file *file) {
    return 2 * (size_t)context->geometry.sites * (size_t)qcu_file_site_bytes(file);
}

#ifdef QCU_MPI
/* Collective. An element is two sites along the fastest axis: in openQCD's files, one odd site.
 * su2hmc's hold eight lattices of one number each. */
QCU_PRIVATE void qcu_move_subarray(qcu_context *context, const qcu_file *file, MPI_File handle,
                                   void *data, bool writing) {
    const qcu_geometry *g = &context->geometry;
    qcu_team *team = &context->team;
    const int lattices = file->info.format == QCU_FORMAT_SU2HMC ? 8 : 1;
    int whole[4], part[4], start[4];
    for (int i = 0; i < 4; ++i) {
        const int mu = file->info.format == QCU_FORMAT_OPENQCD && i < 3 ? 2 - i : i,
                  pair = i == 0 ? 2 : 1;
        whole[i] = g->global[mu] / pair;
        part[i] = g->extent[mu] / pair;
        start[i] = g->origin[mu] / pair;
    }
    MPI_Datatype element, share;
    MPI_Type_contiguous(2 * qcu_file_site_bytes(file) / lattices, MPI_BYTE, &element);
    MPI_Type_commit(&element);
    MPI_Type_create_subarray(4, whole, part, start, MPI_ORDER_FORTRAN, element, &share);
    MPI_Type_commit(&share);
    bool ok = qcu_mpi_ok(
        team,
        MPI_File_set_view(handle, file->data_offset, MPI_BYTE, share, "native", MPI_INFO_NULL),
        "to view the file");
    for (int i = 0; qcu_agree(context, ok) && i < lattices; ++i) {
        char *first = (char *)data + qcu_local_bytes(context, file) / (size_t)lattices * (size_t)i;
        MPI_Status status;
        int count = 0;
        ok = qcu_mpi_ok(team,
                        writing ? MPI_File_write_all(handle, first, g->sites, element, &status)
                                : MPI_File_read_all(handle, first, g->sites, element, &status),
                        writing ? "to write the file" : "to read the file") &&
             qcu_mpi_ok(team, MPI_Get_count(&status, element, &count), "to count") &&
             QCU_FILE_CHECK(file, count == g->sites, QCU_ERROR_FILE,
                            "only %d of this rank's %d site pairs could be %s", count, g->sites,
                            writing ? "written" : "read");
    }
    if (writing && qcu_healthy(context))
        qcu_mpi_ok(team, MPI_File_sync(handle), "to flush the file");
    MPI_Type_free(&share);
    MPI_Type_free(&element);
}

/* Collective. */
QCU_PRIVATE bool qcu_move_parts(qcu_context *context, const qcu_file *file, const char *path,
                                void *data, bool writing) {
    MPI_File handle = MPI_FILE_NULL;
    const int code =
        MPI_File_open(context->team.all, path, writing ? MPI_MODE_WRONLY : MPI_MODE_RDONLY,
                      MPI_INFO_NULL, &handle);
    if (qcu_agree(context, qcu_mpi_ok(&context->team, code, "to open the file"))) {
        qcu_move_subarray(context, file, handle, data, writing);
        qcu_mpi_ok(&context->team, MPI_File_close(&handle), "to close the file");
    }
    return qcu_agree(context, true);
}
#else
#define qcu_move_parts(context, file, path, data, writing) false
#endif

/* Collective. */
QCU_PRIVATE bool qcu_read_local_part(qcu_context *context, const qcu_file *file, void *data) {
    return context->team.size > 1
               ? qcu_move_parts(context, file, file->path, data, false)
               : qcu_file_read(file, file->data_offset, data, qcu_local_bytes(context, file));
}

QCU_PRIVATE void qcu_swap_bytes(void *data, size_t bytes, qcu_storage precision) {
    for (size_t i = 0; precision == QCU_F64 && i < bytes / 8; ++i)
        ((uint64_t *)data)[i] = __builtin_bswap64(((uint64_t *)data)[i]);
    for (size_t i = 0; precision == QCU_F32 && i < bytes / 4; ++i)
        ((uint32_t *)data)[i] = __builtin_bswap32(((uint32_t *)data)[i]);
}

QCU_PRIVATE uint32_t qcu_word_at(const unsigned char *bytes, size_t index) {
    uint32_t word = 0;
    memcpy(&word, bytes + 4 * index, sizeof word);
    return word;
}

QCU_PRIVATE uint32_t qcu_rotate_left(uint32_t word, int64_t bits) {
    return word << bits | word >> (-bits & 31);
}

/* Collective. LIME's sums are of the bytes as stored, the others of words in the host's order. */
QCU_PRIVATE void qcu_checksum(qcu_context *context, const qcu_file *file, const unsigned char *data,
                              uint32_t sums[2]) {
    const qcu_geometry *g = &context->geometry;
    const qcu_format format = file->info.format;
    const size_t site_bytes = (size_t)qcu_file_site_bytes(file), words = site_bytes / 4;
    sums[0] = sums[1] = 0;
    for (int n = 0; n < 2 * g->sites; ++n, data += site_bytes) {
        int x[4];
        for (int mu = 0, rest = n; mu < 4; rest /= g->extent[mu++])
            x[mu] = rest % g->extent[mu];
        const int64_t site = qcu_global_site(g, x);
        for (size_t i = 0; format == QCU_FORMAT_NERSC && i < words; ++i)
            sums[0] += qcu_word_at(data, i);
        const size_t terms = format == QCU_FORMAT_NERSC ? 0 : format == QCU_FORMAT_MILC ? words : 1;
        for (size_t i = 0; i < terms; ++i) {
            const uint32_t term = format == QCU_FORMAT_MILC
                                      ? qcu_word_at(data, i)
                                      : (uint32_t)crc32(0, data, (uInt)site_bytes);
            const int64_t index = site * (int64_t)terms + (int64_t)i;
            sums[0] ^= qcu_rotate_left(term, index % 29);
            sums[1] ^= qcu_rotate_left(term, index % 31);
        }
    }
    if (format == QCU_FORMAT_NERSC) {
        double total = sums[0];
        qcu_team_sum(&context->team, &total, 1);
        sums[0] = (uint32_t)(uint64_t)total;
    } else {
        qcu_team_xor(&context->team, sums, 2);
    }
}

/* Collective: brings the share into the host's byte order and holds it to the checksum. */
QCU_PRIVATE bool qcu_verify_local_part(qcu_context *context, const qcu_file *file,
                                       unsigned char *data, bool ignore_checksum) {
    const size_t bytes = qcu_local_bytes(context, file);
    const bool lime =
                   file->info.format == QCU_FORMAT_ILDG || file->info.format == QCU_FORMAT_SCIDAC,
               stated = file->info.has_checksum;
    uint32_t sums[2] = {0, 0};
    if (stated && lime)
        qcu_checksum(context, file, data, sums);
    if (file->big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
        qcu_swap_bytes(data, bytes, file->info.precision);
    if (stated && !lime)
        qcu_checksum(context, file, data, sums);
    if (stated && file->order_in_doubt && sums[0] != file->checksum[0]) {
        uint32_t other[2];
        qcu_swap_bytes(data, bytes, file->info.precision);
        qcu_checksum(context, file, data, other);
        if (other[0] == file->checksum[0])
            return true;
        qcu_swap_bytes(data, bytes, file->info.precision);
    }
    const bool one_sum = file->info.format == QCU_FORMAT_NERSC;
    char text[2][20];
    snprintf(text[0], one_sum ? 9 : 18, "%08x %08x", (unsigned)file->checksum[0],
             (unsigned)file->checksum[1]);
    snprintf(text[1], one_sum ? 9 : 18, "%08x %08x", (unsigned)sums[0], (unsigned)sums[1]);
    return QCU_FILE_CHECK(file, ignore_checksum || memcmp(sums, file->checksum, sizeof sums) == 0,
                          QCU_ERROR_CHECKSUM,
                          "the checksum is stated as %s, but the links give %s; the file is "
                          "damaged, or its writer's sum is wrong",
                          text[0], text[1]);
}

#endif
