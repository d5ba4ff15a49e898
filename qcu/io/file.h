/* An open file, and what its header says about the links in it. Only the first failure is recorded,
 * and reads do nothing after it, so a parser may state its checks one after the other. */
#ifndef QCU_IO_FILE_H
#define QCU_IO_FILE_H

#include "../lattice/call.h"
#include "api.h"
#include "disk.h"

#include <zlib.h>

typedef struct qcu_file {
    qcu_comm *comm;
    const char *path;
    bool is_open;
    int descriptor;
    int64_t size;

    qcu_file_info info;
    int64_t data_offset;
    int rows;
    int site_reals; /* of a field that is not links */
    bool big_endian;

    bool format_in_doubt; /* the whole plaquette decides between openQCD and DDalphaAMG */
    uint32_t checksum[2];
    double plaquette_tolerance, link_trace_tolerance;
} qcu_file;

#define QCU_FILE_CHECK(file, condition, status, ...)                                               \
    ((condition) ? true : (qcu_record_file_failure(file, status, __VA_ARGS__), qcu_false()))
#define QCU_WELL_FORMED(file, condition, ...)                                                      \
    QCU_FILE_CHECK(file, condition, QCU_ERROR_FORMAT, __VA_ARGS__)
#define QCU_FILE_MATCH(file, condition, ...)                                                       \
    QCU_FILE_CHECK(file, condition, QCU_ERROR_MISMATCH, __VA_ARGS__)

__attribute__((format(printf, 3, 4))) QCU_PRIVATE void
qcu_record_file_failure(const qcu_file *file, qcu_status status, const char *format, ...) {
    char cause[QCU_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    const size_t length = strlen(file->path), skipped = length > 300 ? length - 300 : 0;
    qcu_record_failure(&file->comm->error, status, "%s%s: %s", skipped ? "..." : "",
                       file->path + skipped, cause);
}

QCU_PRIVATE bool qcu_file_ok(const qcu_file *file) { return file->comm->error.status == QCU_OK; }

QCU_PRIVATE const char *qcu_base_name(const char *path) {
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

/* For reading. A pipe without a writer would make a blocking open wait for ever. */
QCU_PRIVATE bool qcu_file_open(qcu_file *file, const char *path) {
    struct stat found;
    file->descriptor = qcu_disk_open(path, O_RDONLY | O_NONBLOCK, 0);
    file->is_open = file->descriptor >= 0;
    if (!QCU_FILE_CHECK(file,
                        file->is_open && fcntl(file->descriptor, F_SETFL, 0) == 0 &&
                            fstat(file->descriptor, &found) == 0,
                        QCU_ERROR_FILE, "%s", strerror(errno)))
        return false;
    file->size = found.st_size;
    return QCU_FILE_CHECK(file, S_ISREG(found.st_mode), QCU_ERROR_FILE, "%s",
                          S_ISDIR(found.st_mode)
                              ? strerror(EISDIR)
                              : "this is a pipe or a device; save its content as a file first");
}

QCU_PRIVATE bool qcu_file_close(qcu_file *file) {
    const bool closed = !file->is_open || close(file->descriptor) == 0 || errno == EINTR;
    file->is_open = false;
    return closed;
}

QCU_PRIVATE bool qcu_file_move(const qcu_file *file, qcu_disk_direction direction, int64_t offset,
                               void *data, size_t bytes) {
    return qcu_file_ok(file) &&
           QCU_FILE_CHECK(file, qcu_disk_move(file->descriptor, direction, offset, data, bytes),
                          QCU_ERROR_FILE, "%s failed: %s",
                          direction == QCU_TO_DISK ? "writing" : "reading", strerror(errno));
}

QCU_PRIVATE bool qcu_file_read(const qcu_file *file, int64_t offset, void *data, int64_t bytes) {
    return QCU_WELL_FORMED(file, bytes <= file->size - offset,
                           "the file is cut short: it ends after %lld bytes",
                           (long long)file->size) &&
           qcu_file_move(file, QCU_FROM_DISK, offset, data, (size_t)bytes);
}

QCU_PRIVATE int64_t qcu_at_most(int64_t value, int64_t most) { return value < most ? value : most; }

/* As a string, which the caller frees; NULL without memory. */
QCU_PRIVATE char *qcu_file_text(const qcu_file *file, int64_t offset, int64_t bytes) {
    char *text = (char *)qcu_host_allocate(&file->comm->error, (size_t)bytes + 1, 1);
    if (text)
        qcu_file_read(file, offset, text, bytes);
    return text;
}

QCU_PRIVATE uint32_t qcu_crc(const void *data, size_t bytes) {
    return (uint32_t)crc32_z(0, (const unsigned char *)data, bytes);
}

/* The values of an argument `big_endian`. */
enum { QCU_LITTLE_ENDIAN, QCU_BIG_ENDIAN };

QCU_PRIVATE uint64_t qcu_decode_integer(const unsigned char *bytes, int count, bool big_endian) {
    uint64_t value = 0;
    for (int i = 0; i < count; ++i)
        value = value << 8 | bytes[big_endian ? i : count - 1 - i];
    return value;
}

QCU_PRIVATE double qcu_decode_real(const unsigned char *bytes, int count, bool big_endian) {
    const uint64_t bits = qcu_decode_integer(bytes, count, big_endian);
    const uint32_t word = (uint32_t)bits;
    double value = 0;
    float single = 0;
    memcpy(&value, &bits, sizeof value);
    memcpy(&single, &word, sizeof single);
    return count == 8 ? value : single;
}

QCU_PRIVATE double qcu_file_volume(const qcu_file *file) {
    const int *lattice = file->info.lattice;
    return (double)lattice[0] * lattice[1] * lattice[2] * lattice[3];
}

QCU_PRIVATE int qcu_file_site_bytes(const qcu_file *file) {
    return (file->site_reals ? file->site_reals : 8 * file->rows * file->info.colours) *
           qcu_storage_bytes(file->info.precision);
}

QCU_PRIVATE int64_t qcu_file_data_bytes(const qcu_file *file) {
    return (int64_t)qcu_file_volume(file) * qcu_file_site_bytes(file);
}

QCU_PRIVATE void qcu_set_format(qcu_file *file, qcu_format format, int colours,
                                qcu_storage precision, bool big_endian) {
    file->info.format = format;
    file->info.colours = file->rows = colours;
    file->info.precision = precision;
    file->big_endian = big_endian;
}

#define QCU_EXTENTS(lattice) (lattice)[0], (lattice)[1], (lattice)[2], (lattice)[3]

/* The links must take exactly `bytes`, but for up to `slack` more after them. */
QCU_PRIVATE bool qcu_check_data_length(const qcu_file *file, int64_t bytes, int slack) {
    const int *lattice = file->info.lattice;
    const double expected = qcu_file_volume(file) * qcu_file_site_bytes(file),
                 surplus = (double)bytes - expected;
    return QCU_WELL_FORMED(file,
                           lattice[0] > 0 && lattice[1] > 0 && lattice[2] > 0 && lattice[3] > 0,
                           "the lattice is given as %dx%dx%dx%d", QCU_EXTENTS(lattice)) &&
           QCU_WELL_FORMED(
               file, surplus >= 0 && surplus <= slack,
               "the file is %s: %s SU(%d) links on %dx%dx%dx%d take %.0f bytes, but it has %lld",
               surplus < 0 ? "cut short, or its lattice is wrong" : "too long for its lattice",
               qcu_storage_name(file->info.precision), file->info.colours, QCU_EXTENTS(lattice),
               expected, (long long)bytes);
}

#endif
