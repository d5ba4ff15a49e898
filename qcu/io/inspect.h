/* Recognising a gauge file and reading its header. */
#ifndef QCU_IO_INSPECT_H
#define QCU_IO_INSPECT_H

#include "hirep.h"
#include "lime.h"
#include "milc.h"
#include "nersc.h"
#include "openqcd.h"
#include "su2hmc.h"

#define QCU_FORMAT_NAME(id, name) name,
QCU_API const char *qcu_format_name(qcu_format format) {
    static const char *const names[] = {QCU_FORMAT_LIST(QCU_FORMAT_NAME)};
    return (unsigned)format < QCU_FORMAT_COUNT ? names[format] : "unknown";
}

QCU_PRIVATE bool qcu_has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(qcu_base_name(path), '.');
    return dot && strlen(dot + 1) == strlen(extension) && qcu_begins_with(dot + 1, extension);
}

QCU_API qcu_format qcu_format_of_path(const char *path) {
    int lattice[4];
    path = path ? path : "";
    for (int format = QCU_FORMAT_NERSC; format < QCU_FORMAT_COUNT; ++format)
        if (qcu_has_extension(path, qcu_format_name((qcu_format)format)))
            return (qcu_format)format;
    return qcu_has_extension(path, "lime")           ? QCU_FORMAT_ILDG
           : qcu_su2hmc_named_lattice(path, lattice) ? QCU_FORMAT_SU2HMC
                                                     : QCU_FORMAT_AUTO;
}

/* The program that unpacks a file with these first four bytes, or NULL. */
QCU_PRIVATE const char *qcu_unpacker(uint64_t magic) {
    return magic >> 8 == 0x1F8B08   ? "gunzip"
           : magic >> 8 == 0x425A68 ? "bunzip2"
           : magic == 0xFD377A58    ? "unxz"
           : magic == 0x28B52FFD    ? "unzstd"
           : magic == 0x504B0304    ? "unzip"
                                    : NULL;
}

QCU_PRIVATE bool qcu_parse_header(qcu_file *file, const qcu_file_params *params) {
    unsigned char start[65] = {0};
    const char *text = (const char *)start;
    file->info.plaquette = file->info.link_trace = (double)NAN;
    if (!QCU_WELL_FORMED(file, file->size > 0, "the file is empty") ||
        !qcu_file_read(file, 0, start, file->size < 64 ? (size_t)file->size : 64))
        return false;
    const uint64_t big = qcu_decode_integer(start, 4, QCU_BIG_ENDIAN),
                   little = qcu_decode_integer(start, 4, QCU_LITTLE_ENDIAN);
    const size_t blanks = strspn(text, "\xEF\xBB\xBF \t\r\n");
    if (qcu_begins_with(text + blanks, "BEGIN_HEADER"))
        return qcu_parse_nersc(file, (int64_t)blanks);
    if (big == QCU_LIME_MAGIC)
        return qcu_parse_lime(file, params);
    if (big == QCU_MILC_MAGIC || little == QCU_MILC_MAGIC)
        return qcu_parse_milc(file, big == QCU_MILC_MAGIC);
    if (qcu_is_hirep(start))
        return qcu_parse_hirep(file, start);
    return QCU_WELL_FORMED(file, !qcu_is_old_milc(big) && !qcu_is_old_milc(little),
                           "this is MILC's format before version 5; let MILC save it again") &&
           QCU_WELL_FORMED(file, !qcu_unpacker(big), "the file is compressed; unpack it with %s",
                           qcu_unpacker(big)) &&
           QCU_WELL_FORMED(file, strncmp(text, "version https://git-lfs", 23) != 0,
                           "the file is a Git LFS pointer; fetch its content with git lfs pull") &&
           (!qcu_has_extents(start, QCU_LITTLE_ENDIAN) && qcu_is_su2hmc(file, start, params)
                ? qcu_parse_su2hmc(file, start, params)
                : qcu_parse_openqcd(file, start, params));
}

QCU_PRIVATE bool qcu_check_expectations(const qcu_file *file, const qcu_file_params *params) {
    const int *found = file->info.lattice, *wanted = params->lattice;
    const bool any_lattice = !(wanted[0] | wanted[1] | wanted[2] | wanted[3]);
    return QCU_FILE_CHECK(file, any_lattice || memcmp(found, wanted, sizeof params->lattice) == 0,
                          QCU_ERROR_MISMATCH, "the file's lattice is %dx%dx%dx%d, not %dx%dx%dx%d",
                          found[0], found[1], found[2], found[3], wanted[0], wanted[1], wanted[2],
                          wanted[3]) &&
           QCU_FILE_CHECK(file, !params->colours || params->colours == file->info.colours,
                          QCU_ERROR_MISMATCH, "the file has %d colours, not %d", file->info.colours,
                          params->colours) &&
           QCU_FILE_CHECK(file, !params->format || params->format == file->info.format,
                          QCU_ERROR_MISMATCH, "the file's format is %s, not %s",
                          qcu_format_name(file->info.format), qcu_format_name(params->format));
}

/* Of a file's two ends, to tell files apart that have neither checksum nor plaquette. */
QCU_PRIVATE uint32_t qcu_file_fingerprint(const qcu_file *file) {
    unsigned char ends[2][1024] = {{0}};
    const int64_t bytes = file->size < 1024 ? file->size : 1024;
    for (int i = 0; i < 2; ++i)
        qcu_file_read(file, i * (file->size - bytes), ends[i], (size_t)bytes);
    return qcu_crc(0, ends, sizeof ends);
}

/* Collective. The caller closes the file in any case. */
QCU_PRIVATE bool qcu_open_gauge_file(qcu_comm *comm, qcu_file *file, const char *path,
                                     const qcu_file_params *params) {
    file->error = &comm->error;
    file->path = path;
    const bool ok = QCU_ENSURE(file->error, path, QCU_ERROR_ARGUMENT, "path is NULL") &&
                    QCU_ENSURE(file->error,
                               isfinite(params->phi[0] + params->phi[1] + params->phi_prime[0] +
                                        params->phi_prime[1] + params->cg),
                               QCU_ERROR_NOT_FINITE, "phi, phi_prime or cg is not finite") &&
                    qcu_file_open(file, path) && qcu_parse_header(file, params) &&
                    qcu_check_expectations(file, params);
    const qcu_file_info *info = &file->info;
    const double traits[] = {ok ? (double)qcu_file_fingerprint(file) : 0,
                             (double)file->size,
                             (double)info->format,
                             (double)qcu_crc(0, info->lattice, sizeof info->lattice),
                             (double)info->colours,
                             (double)qcu_crc(0, file->checksum, sizeof file->checksum),
                             (double)file->format_in_doubt,
                             (double)params->ignore_checksum,
                             (double)params->remove_boundary_signs,
                             params->phi[0],
                             params->phi[1],
                             params->phi_prime[0],
                             params->phi_prime[1],
                             params->cg};
    qcu_comm_require_same(comm, path, ok ? strlen(path) : 0, "path");
    qcu_comm_require_same_numbers(comm, traits, (int)(sizeof traits / sizeof traits[0]),
                                  "which file to read, or how");
    return qcu_comm_all_ok(comm) && ok;
}

QCU_API qcu_status qcu_file_inspect(const char *path, const qcu_file_params *params,
                                    qcu_file_info *info) {
    static const qcu_file_params none = QCU_ZEROED;
    qcu_comm comm = QCU_ZEROED;
    qcu_file file = QCU_ZEROED;
    comm.error.call = __func__;
    params = params ? params : &none;
    if (!info)
        qcu_record_failure(&comm.error, QCU_ERROR_ARGUMENT, "info is NULL");
    if (qcu_comm_open(&comm, params->communicator))
        qcu_open_gauge_file(&comm, &file, path, params);
    qcu_file_close(&file);
    qcu_comm_close(&comm);
    if (info) {
        *info = file.info;
        memcpy(info->message, comm.error.message, QCU_MESSAGE_SIZE);
    }
    return comm.error.status;
}

#endif
