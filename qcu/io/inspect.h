/* Recognising a gauge file and reading its header. */
#ifndef QCU_IO_INSPECT_H
#define QCU_IO_INSPECT_H

#include "lime.h"
#include "milc_hirep.h"
#include "nersc.h"
#include "openqcd.h"
#include "su2hmc.h"

#define QCU_FORMAT_NAME(id, name) name,
QCU_API const char *qcu_format_name(qcu_format format) {
    static const char *const names[] = {QCU_FORMAT_LIST(QCU_FORMAT_NAME)};
    return (unsigned)format < QCU_FORMAT_COUNT ? names[format] : "unknown";
}

QCU_API qcu_format qcu_format_of_path(const char *path) {
    const char *dot = path ? strrchr(qcu_base_name(path), '.') : NULL;
    int lattice[4];
    for (int format = QCU_FORMAT_NERSC; dot && format < QCU_FORMAT_COUNT; ++format)
        if (qcu_is_word(dot + 1, qcu_format_name((qcu_format)format)) ||
            (format == QCU_FORMAT_ILDG && qcu_is_word(dot, ".lime")))
            return (qcu_format)format;
    return path && qcu_su2hmc_named_lattice(path, lattice) ? QCU_FORMAT_SU2HMC : QCU_FORMAT_AUTO;
}

QCU_PRIVATE void qcu_refuse_known_strangers(const qcu_file *file, const char *start,
                                            uint64_t little, uint64_t big) {
    static const char *const unpackers[][2] = {{"\x1F\x8B\x08", "gunzip"},
                                               {"BZh", "bunzip2"},
                                               {"\3757zX", "unxz"},
                                               {"\x28\xB5\x2F\xFD", "unzstd"},
                                               {"PK\3\4", "unzip"}};
    for (size_t i = 0; i < sizeof unpackers / sizeof *unpackers; ++i)
        QCU_WELL_FORMED(file, strncmp(start, unpackers[i][0], strlen(unpackers[i][0])) != 0,
                        "the file is compressed; unpack it with %s", unpackers[i][1]);
    QCU_WELL_FORMED(file, little != 59354 && big != 59354 && little != 53546 && big != 53546,
                    "this is MILC's format before version 5; let MILC save it again");
    QCU_WELL_FORMED(file, !qcu_begins_with(start, "version https://git-lfs"),
                    "the file is a Git LFS pointer; fetch its content with git lfs pull");
}

QCU_PRIVATE void qcu_parse_header(qcu_file *file, const qcu_file_params *params) {
    unsigned char start[QCU_MILC_HEADER + 1] = {0};
    const char *text = (const char *)start;
    file->info.plaquette = file->info.link_trace = (double)NAN;
    QCU_WELL_FORMED(file, file->size > 0, "the file is empty");
    qcu_file_read(file, 0, start, qcu_at_most(file->size, QCU_MILC_HEADER));
    const uint64_t big = qcu_decode_integer(start, 4, QCU_BIG_ENDIAN),
                   little = qcu_decode_integer(start, 4, QCU_LITTLE_ENDIAN);
    const size_t blanks = strspn(text, "\xEF\xBB\xBF" QCU_BLANKS);
    const double trace = qcu_decode_real(start + 16, 8, QCU_LITTLE_ENDIAN);
    qcu_refuse_known_strangers(file, text, little, big);
    if (qcu_begins_with(text + blanks, "BEGIN_HEADER")) {
        qcu_parse_nersc(file, (int64_t)blanks);
    } else if (big == QCU_LIME_MAGIC) {
        qcu_parse_lime(file, params);
    } else if (big == QCU_MILC_MAGIC || little == QCU_MILC_MAGIC) {
        qcu_parse_milc(file, start, big == QCU_MILC_MAGIC);
    } else if (big - 2 < 30 && qcu_read_extents(file, start + 4, QCU_BIG_ENDIAN)) {
        qcu_parse_hirep(file, start, (int)big);
    } else if (qcu_read_extents(file, start, QCU_LITTLE_ENDIAN) && isfinite(trace)) {
        file->info.plaquette = trace / 3;
        qcu_parse_openqcd(file, params);
    } else {
        QCU_WELL_FORMED(file, qcu_parse_su2hmc(file, (int64_t)little, (int64_t)big, params),
                        "this is no NERSC, ILDG, SciDAC, MILC, openQCD, DDalphaAMG, HiRep or "
                        "su2hmc gauge file");
    }
}

QCU_PRIVATE void qcu_check_expectations(const qcu_file *file, const qcu_file_params *params) {
    const qcu_file_info *info = &file->info;
    const int *wanted = params->lattice;
    QCU_FILE_MATCH(file,
                   !(wanted[0] | wanted[1] | wanted[2] | wanted[3]) ||
                       memcmp(info->lattice, wanted, sizeof info->lattice) == 0,
                   "the file's lattice is %dx%dx%dx%d, not %dx%dx%dx%d", QCU_EXTENTS(info->lattice),
                   QCU_EXTENTS(wanted));
    QCU_FILE_MATCH(file, !params->colours || params->colours == info->colours,
                   "the file has %d colours, not %d", info->colours, params->colours);
    QCU_FILE_MATCH(file, !params->format || params->format == info->format,
                   "the file's format is %s, not %s", qcu_format_name(info->format),
                   qcu_format_name(params->format));
}

/* Collective. The caller closes the file in any case. The ranks compare its two ends as well, since
 * some formats have neither checksum nor plaquette. */
QCU_PRIVATE bool qcu_open_gauge_file(qcu_comm *comm, qcu_file *file, const char *path,
                                     const qcu_file_params *params) {
    const double boundary[] = {params->phi[0], params->phi[1], params->phi_prime[0],
                               params->phi_prime[1], params->cg};
    unsigned char ends[2][1024] = {{0}};
    file->comm = comm;
    file->path = path;
    if (QCU_ENSURE(&comm->error, path, QCU_ERROR_ARGUMENT, "path is NULL") &&
        QCU_ENSURE(&comm->error,
                   isfinite(boundary[0] + boundary[1] + boundary[2] + boundary[3] + boundary[4]),
                   QCU_ERROR_NOT_FINITE, "phi, phi_prime or cg is not finite") &&
        qcu_file_open(file, path)) {
        const int64_t bytes = qcu_at_most(file->size, sizeof *ends);
        qcu_parse_header(file, params);
        qcu_check_expectations(file, params);
        qcu_file_read(file, 0, ends[0], bytes);
        qcu_file_read(file, file->size - bytes, ends[1], bytes);
        qcu_comm_require_same(comm, path, strlen(path), "path");
    }
    const int64_t traits[] = {qcu_crc(ends, sizeof ends), file->size,
                              file->info.format,          QCU_EXTENTS(file->info.lattice),
                              file->info.colours,         file->checksum[0],
                              file->checksum[1],          file->format_in_doubt,
                              params->ignore_checksum,    params->remove_boundary_signs};
    qcu_comm_require_same(comm, traits, sizeof traits, "which file to read, or how");
    qcu_comm_require_same_numbers(comm, boundary, 5, "which file to read, or how");
    return qcu_comm_all_ok(comm) && path;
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
