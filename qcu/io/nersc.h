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
    qcu_file_read(file, file->data_offset, row, (int64_t)reals * bytes);
    for (int n = 0; n < 2 * reals; ++n)
        norms[n % 2] += pow(qcu_decode_real(row + (ptrdiff_t)(n / 2) * bytes, bytes, n % 2), 2);
    return !(fabs(norms[0] - 1) < 1e-4) || fabs(norms[1] - 1) < 1e-4;
}

QCU_PRIVATE void qcu_nersc_shape(qcu_file *file, const char *header) {
    static const char *const types[] = {"4D_SU2_GAUGE", "4D_SU2_GAUGE_2X2", "4D_SU3_GAUGE",
                                        "4D_SU3_GAUGE_3X3"};
    for (int mu = 0; mu < 4; ++mu) {
        char key[] = "DIMENSION_?";
        key[10] = (char)('1' + mu);
        QCU_WELL_FORMED(file, qcu_key_value(header, key).found, "the header lacks %s", key);
        file->info.lattice[mu] =
            (int)qcu_whole_number(file, key, qcu_key_value(header, key), 10, 0);
    }
    const qcu_value type = qcu_key_value(header, "DATATYPE");
    for (int i = 0; i < 4; ++i)
        if (qcu_is_word(type.text, types[i])) {
            file->info.colours = 2 + i / 2;
            file->rows = 1 + i / 2 + i % 2;
        }
    QCU_WELL_FORMED(file, type.found, "the header lacks DATATYPE");
    QCU_WELL_FORMED(file, file->rows, "DATATYPE is \"%s\", which is no known gauge field",
                    type.text);
}

QCU_PRIVATE void qcu_nersc_number_format(qcu_file *file, const char *header) {
    const qcu_value value = qcu_key_value(header, "FLOATING_POINT");
    const bool single = !value.found || qcu_begins_with(value.text, "IEEE32");
    const char *order = value.text + strlen("IEEE32");
    QCU_WELL_FORMED(file,
                    (single || qcu_begins_with(value.text, "IEEE64")) &&
                        (!*order || qcu_is_word(order, "BIG") || qcu_is_word(order, "LITTLE")),
                    "FLOATING_POINT is \"%s\"; only IEEE32 and IEEE64, BIG or LITTLE, can be read",
                    value.text);
    file->info.precision = single ? QCU_F32 : QCU_F64;
    /* Grid once labelled every group SU(3), so that only the length tells. */
    if (file->rows == 3 &&
        (double)(file->size - file->data_offset) == qcu_file_volume(file) * (single ? 128 : 256))
        file->info.colours = file->rows = 2;
    file->big_endian = *order ? qcu_is_word(order, "BIG") : qcu_looks_big_endian(file);
}

/* Blank lines after END_HEADER look like data; they show as bytes beyond the 32 that every kind of
 * site is a multiple of. An editor's newline at the file's end shows in the same way. */
QCU_PRIVATE void qcu_skip_blank_lines(qcu_file *file, const char *after_header) {
    const double surplus =
        fmod((double)(file->size - file->data_offset), 32 * qcu_file_volume(file));
    char last = 0;
    if (surplus > 0 && surplus <= (double)strspn(after_header, QCU_BLANKS) &&
        after_header[(size_t)surplus - 1] == '\n' &&
        qcu_file_read(file, file->size - 1, &last, 1) && (last != '\n' || surplus > 2))
        file->data_offset += (int64_t)surplus;
}

QCU_PRIVATE double qcu_key_observable(const qcu_file *file, const char *header, const char *key,
                                      double *tolerance) {
    const qcu_value value = qcu_key_value(header, key);
    const double stated = qcu_parse_observable(value, tolerance);
    QCU_WELL_FORMED(file, !value.text[0] || !isnan(stated), "%s is \"%s\", which is no number", key,
                    value.text);
    return stated;
}

/* `start` is where BEGIN_HEADER stands. */
QCU_PRIVATE void qcu_parse_nersc(qcu_file *file, int64_t start) {
    qcu_file_info *info = &file->info;
    char *header = qcu_file_text(file, start, qcu_at_most(file->size - start, 1 << 20)),
         *end = header ? strchr(header, '\n') : NULL;
    while (end && !qcu_begins_with(end, "\nEND_HEADER"))
        end = strchr(end + 1, '\n');
    const char *newline = end ? end + 11 + strspn(end + 11, " \t\r") : NULL;
    if (QCU_WELL_FORMED(file, end && *newline == '\n', "the NERSC header has no END_HEADER line")) {
        file->data_offset = start + (newline + 1 - header);
        *end = '\0';
        const qcu_value checksum = qcu_key_value(header, "CHECKSUM");
        info->format = QCU_FORMAT_NERSC;
        info->has_checksum = checksum.found;
        file->checksum[0] = qcu_whole_number(file, "CHECKSUM", checksum, 16, 0);
        qcu_parse_provenance(file, header);
        qcu_nersc_shape(file, header);
        qcu_skip_blank_lines(file, newline + 1);
        qcu_nersc_number_format(file, header);
        info->plaquette = qcu_key_observable(file, header, "PLAQUETTE", &file->plaquette_tolerance);
        info->link_trace =
            qcu_key_observable(file, header, "LINK_TRACE", &file->link_trace_tolerance);
        qcu_check_data_length(file, file->size - file->data_offset, 2);
    }
    qcu_host_free(header);
}

#endif
