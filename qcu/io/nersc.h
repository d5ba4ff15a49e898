/* The NERSC header: lines of KEY = value between BEGIN_HEADER and END_HEADER. */
#ifndef QCU_IO_NERSC_H
#define QCU_IO_NERSC_H

#include "provenance.h"

/* Writers disagree on what a bare IEEE32 means. It is little-endian if only so the first row has
 * length 1. */
QCU_PRIVATE bool qcu_looks_big_endian(const qcu_file *file) {
    const int bytes = qcu_storage_bytes(file->info.precision), reals = 2 * file->info.colours;
    unsigned char row[6 * 8] = {0};
    double norms[2] = {0, 0};
    qcu_file_read(file, file->data_offset, row, (size_t)reals * (size_t)bytes);
    for (int n = 0; n < 2 * reals; ++n)
        norms[n % 2] += pow(qcu_decode_real(row + (ptrdiff_t)(n / 2) * bytes, bytes, n % 2), 2);
    return !(fabs(norms[0] - 1) < 1e-4) || fabs(norms[1] - 1) < 1e-4;
}

QCU_PRIVATE bool qcu_nersc_number_format(qcu_file *file, const char *header) {
    static const char *const names[] = {"IEEE32", "IEEE32BIG", "IEEE32LITTLE",
                                        "IEEE64", "IEEE64BIG", "IEEE64LITTLE"};
    char value[QCU_VALUE_SIZE];
    int found = qcu_key_value(header, "FLOATING_POINT", value) ? -1 : 0;
    for (int i = 0; i < 6; ++i)
        found = strcmp(value, names[i]) == 0 ? i : found;
    file->info.precision = found < 3 ? QCU_F32 : QCU_F64;
    /* Grid once labelled every group SU(3), so that only the length tells. */
    if (file->rows == 3 && (double)(file->size - file->data_offset) ==
                               qcu_file_volume(file) * 32 * qcu_storage_bytes(file->info.precision))
        file->info.colours = file->rows = 2;
    file->big_endian = found % 3 == 0 ? qcu_looks_big_endian(file) : found % 3 != 2;
    return QCU_WELL_FORMED(
        file, found >= 0,
        "FLOATING_POINT is \"%s\"; only IEEE32 and IEEE64, BIG or LITTLE, can be read", value);
}

QCU_PRIVATE bool qcu_nersc_shape(qcu_file *file, const char *header) {
    char value[QCU_VALUE_SIZE], key[] = "DIMENSION_?";
    for (int mu = 0; mu < 4; ++mu) {
        uint32_t extent = 0;
        key[10] = (char)('1' + mu);
        if (!QCU_WELL_FORMED(file, qcu_key_value(header, key, value), "the header lacks %s", key) ||
            !QCU_WELL_FORMED(file, qcu_parse_whole(value, 10, INT32_MAX, &extent, NULL),
                             "%s is \"%s\", which is no extent", key, value))
            return false;
        file->info.lattice[mu] = (int)extent;
    }
    if (!QCU_WELL_FORMED(file, qcu_key_value(header, "DATATYPE", value),
                         "the header lacks DATATYPE"))
        return false;
    static const struct {
        const char *name;
        int colours, rows;
    } types[] = {{"4D_SU3_GAUGE_3X3", 3, 3},
                 {"4D_SU3_GAUGE", 3, 2},
                 {"4D_SU2_GAUGE_2X2", 2, 2},
                 {"4D_SU2_GAUGE", 2, 1}};
    for (int i = 0; i < 4; ++i)
        if (strcmp(value, types[i].name) == 0) {
            file->info.colours = types[i].colours;
            file->rows = types[i].rows;
        }
    return QCU_WELL_FORMED(file, file->rows, "DATATYPE is \"%s\", which is no known gauge field",
                           value);
}

/* Blank lines after END_HEADER look like data; they show as bytes beyond the 32 that every kind of
 * site is a multiple of. An editor's newline at the file's end shows in the same way. */
QCU_PRIVATE bool qcu_skip_blank_lines(qcu_file *file, const char *after_header) {
    const double surplus =
        fmod((double)(file->size - file->data_offset), 32 * qcu_file_volume(file));
    char last = 0;
    if (!(surplus > 0 && surplus <= (double)strspn(after_header, " \t\r\n")) ||
        after_header[(size_t)surplus - 1] != '\n')
        return true;
    const bool ok = qcu_file_read(file, file->size - 1, &last, 1);
    file->data_offset += last == '\n' && surplus <= 2 ? 0 : (int64_t)surplus;
    return ok;
}

/* The newline before END_HEADER in any case, or NULL. */
QCU_PRIVATE char *qcu_find_end_of_header(char *header) {
    for (char *line = strchr(header, '\n'); line; line = strchr(line + 1, '\n'))
        if (qcu_begins_with(line + 1, "END_HEADER"))
            return line;
    return NULL;
}

/* `start` is where BEGIN_HEADER stands. */
QCU_PRIVATE bool qcu_parse_nersc(qcu_file *file, int64_t start) {
    char *header = qcu_file_text(file, start, file->size - start, 1 << 20), value[QCU_VALUE_SIZE];
    if (!header)
        return false;
    char *end = qcu_find_end_of_header(header);
    const size_t last_line = end ? 11 + strspn(end + 11, " \t\r") : 0;
    bool ok = QCU_WELL_FORMED(file, end && end[last_line] == '\n',
                              "the NERSC header has no END_HEADER line");
    if (ok) {
        file->data_offset = start + (end - header) + (int64_t)last_line + 1;
        *end = '\0';
        file->info.format = QCU_FORMAT_NERSC;
        qcu_parse_provenance(file, header);
        file->info.has_checksum = qcu_key_value(header, "CHECKSUM", value);
        ok = QCU_WELL_FORMED(file,
                             !file->info.has_checksum ||
                                 qcu_parse_whole(value, 16, UINT32_MAX, file->checksum, NULL),
                             "CHECKSUM is \"%s\", which is no 32-bit hexadecimal number", value) &&
             qcu_nersc_shape(file, header) && qcu_skip_blank_lines(file, end + last_line + 1) &&
             qcu_nersc_number_format(file, header) &&
             qcu_key_observable(file, header, "PLAQUETTE", &file->info.plaquette,
                                &file->plaquette_tolerance) &&
             qcu_key_observable(file, header, "LINK_TRACE", &file->info.link_trace,
                                &file->link_trace_tolerance) &&
             qcu_check_data_length(file, file->size - file->data_offset, 2);
    }
    qcu_host_free(header);
    return ok;
}

#endif
