/* An open file, and what its header says about the links in it. */
#ifndef QCU_IO_FILE_H
#define QCU_IO_FILE_H

#include "../comm/communicator.h"
#include "api.h"
#include "disk.h"

#include <zlib.h>

typedef struct qcu_file {
    qcu_error *error;
    const char *path;
    bool is_open;
    int descriptor;
    int64_t size;

    qcu_file_info info;
    int64_t data_offset;
    int rows;
    bool big_endian;

    bool format_in_doubt; /* the whole plaquette decides between openQCD and DDalphaAMG */
    uint32_t checksum[2];
    double plaquette_tolerance, link_trace_tolerance;
} qcu_file;

#define QCU_FILE_CHECK(file, condition, status, ...)                                               \
    ((condition) ? true : (qcu_record_file_failure(file, status, __VA_ARGS__), qcu_false()))
#define QCU_WELL_FORMED(file, condition, ...)                                                      \
    QCU_FILE_CHECK(file, condition, QCU_ERROR_FORMAT, __VA_ARGS__)

__attribute__((format(printf, 3, 4))) QCU_PRIVATE void
qcu_record_file_failure(const qcu_file *file, qcu_status status, const char *format, ...) {
    char cause[QCU_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    const size_t length = strlen(file->path), skipped = length > 300 ? length - 300 : 0;
    qcu_record_failure(file->error, status, "%s%s: %s", skipped ? "..." : "", file->path + skipped,
                       cause);
}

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
    return QCU_FILE_CHECK(file, qcu_disk_move(file->descriptor, direction, offset, data, bytes),
                          QCU_ERROR_FILE, "%s failed: %s",
                          direction == QCU_TO_DISK ? "writing" : "reading", strerror(errno));
}

QCU_PRIVATE bool qcu_file_read(const qcu_file *file, int64_t offset, void *data, size_t bytes) {
    return QCU_WELL_FORMED(file, offset <= file->size && bytes <= (uint64_t)(file->size - offset),
                           "the file is cut short: it ends after %lld bytes",
                           (long long)file->size) &&
           qcu_file_move(file, QCU_FROM_DISK, offset, data, bytes);
}

QCU_PRIVATE uint32_t qcu_crc(uint32_t so_far, const void *data, size_t bytes) {
    return (uint32_t)crc32_z(so_far, (const unsigned char *)data, bytes);
}

/* At most `most` bytes as a string, which the caller frees. */
QCU_PRIVATE char *qcu_file_text(const qcu_file *file, int64_t offset, int64_t length,
                                int64_t most) {
    const size_t bytes = (size_t)(length < most ? length : most);
    char *text = (char *)qcu_host_allocate(file->error, bytes + 1, 1);
    if (text && qcu_file_read(file, offset, text, bytes))
        return text;
    qcu_host_free(text);
    return NULL;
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

enum { QCU_VALUE_SIZE = 64 };

/* A stated observable, which is good to its last digit, and to 1e-5 if it was taken before rounding
 * to f32. Digits and exponent are read apart, since strtod follows the host's locale. */
QCU_PRIVATE bool qcu_parse_observable(const char value[QCU_VALUE_SIZE], double *stated,
                                      double *tolerance) {
    const size_t point = strcspn(value, "."),
                 decimals = value[point] ? strspn(value + point + 1, "0123456789") : 0;
    const char *exponent = strpbrk(value, "eE");
    char digits[QCU_VALUE_SIZE], *end = NULL;
    snprintf(digits, sizeof digits, "%.*s%s", (int)point, value,
             value + point + (value[point] != '\0'));
    *stated = strtod(digits, &end) * pow(10, -(double)decimals);
    *tolerance =
        1e-5 + pow(10, (exponent ? (double)strtol(exponent + 1, NULL, 10) : 0) - (double)decimals);
    return end != digits && !*end && isfinite(*stated);
}

/* A whole number up to `most`, ended by a blank or by the text's end. */
QCU_PRIVATE bool qcu_parse_whole(const char *text, int base, uint32_t most, uint32_t *value,
                                 const char **rest) {
    char *end = NULL;
    const long long parsed = strtoll(text, &end, base);
    *value = (uint32_t)parsed;
    if (rest)
        *rest = end;
    return end != text && parsed >= 0 && parsed <= most &&
           (!*end || (rest && strchr(" \t\r\n", *end)));
}

/* Whatever the host's locale is. */
QCU_PRIVATE void qcu_to_upper(char *text) {
    for (; *text; ++text)
        *text = (char)(*text >= 'a' && *text <= 'z' ? *text - 'a' + 'A' : *text);
}

/* In any case. */
QCU_PRIVATE bool qcu_begins_with(const char *text, const char *word) {
    char both[2][QCU_VALUE_SIZE];
    for (int i = 0; i < 2; ++i) {
        snprintf(both[i], sizeof both[i], "%.*s", (int)strlen(word), i ? word : text);
        qcu_to_upper(both[i]);
    }
    return strcmp(both[0], both[1]) == 0;
}

/* Copies the text between `first` and `end` without the blanks around it. */
QCU_PRIVATE void qcu_copy_trimmed(char *to, size_t room, const char *first, const char *end) {
    while (first < end && strchr(" \t\r\n", *first))
        ++first;
    while (end > first && strchr(" \t\r\n", end[-1]))
        --end;
    snprintf(to, room, "%.*s", (int)(end - first), first);
}

QCU_PRIVATE bool qcu_has_angles(const double phi[2]) { return phi[0] != 0 || phi[1] != 0; }

QCU_PRIVATE double qcu_file_volume(const qcu_file *file) {
    const int *lattice = file->info.lattice;
    return (double)lattice[0] * lattice[1] * lattice[2] * lattice[3];
}

QCU_PRIVATE int qcu_file_site_bytes(const qcu_file *file) {
    return 8 * file->rows * file->info.colours * qcu_storage_bytes(file->info.precision);
}

QCU_PRIVATE int64_t qcu_file_link_bytes(const qcu_file *file) {
    return (int64_t)qcu_file_volume(file) * qcu_file_site_bytes(file);
}

/* The links must take exactly `bytes`, but for up to `slack` more after them. */
QCU_PRIVATE bool qcu_check_data_length(const qcu_file *file, int64_t bytes, int slack) {
    const int *lattice = file->info.lattice;
    const double expected = qcu_file_volume(file) * qcu_file_site_bytes(file);
    return QCU_WELL_FORMED(file,
                           lattice[0] > 0 && lattice[1] > 0 && lattice[2] > 0 && lattice[3] > 0,
                           "the lattice is given as %dx%dx%dx%d", lattice[0], lattice[1],
                           lattice[2], lattice[3]) &&
           QCU_WELL_FORMED(file, (double)bytes >= expected && (double)bytes <= expected + slack,
                           "%s: %s SU(%d) links on %dx%dx%dx%d take %.0f bytes, but it has %lld",
                           (double)bytes < expected
                               ? "the file is cut short, or its lattice is wrong"
                               : "the file is too long for its lattice",
                           qcu_storage_name(file->info.precision), file->info.colours, lattice[0],
                           lattice[1], lattice[2], lattice[3], expected, (long long)bytes);
}

#endif
