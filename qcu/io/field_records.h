/* The records of a SciDAC file of fields. After the two that open it, each column has four: two of
 * XML, its numbers on all sites, and their checksum. The last record, qcu-fields, has the rest as
 * big-endian words of 8 bytes:
 *
 *     version, content, lattice[4], colours, reals, copies, sites, columns, bytes of a real,
 *     source[4], diquark[2], the number of values, the values; the note; a CRC of all that. */
#ifndef QCU_IO_FIELD_RECORDS_H
#define QCU_IO_FIELD_RECORDS_H

#include "../field/handles.h"
#include "framing.h"

enum { QCU_FIELDS_VERSION = 1, QCU_FIELDS_WORDS = 19, QCU_MOST_FILE_SITE_BYTES = 576 };

typedef struct qcu_field_file {
    qcu_file *file;
    qcu_field_file_info info;
    double *values;                /* when read, from qcu_host_allocate */
    int64_t data[QCU_MAX_COLUMNS]; /* offsets */
    uint32_t checksums[QCU_MAX_COLUMNS][2];
} qcu_field_file;

QCU_PRIVATE const char *qcu_content_name(qcu_field_content content) {
    return content == QCU_PROPAGATOR_FILE ? "a propagator" : "eigenvectors";
}

/* So that the calls on gauge files move its sites. */
QCU_PRIVATE void qcu_shape_field_file(const qcu_field_file *f) {
    qcu_set_format(f->file, QCU_FORMAT_SCIDAC, f->info.colours, f->info.field.storage,
                   QCU_BIG_ENDIAN);
    memcpy(f->file->info.lattice, f->info.lattice, sizeof f->info.lattice);
    f->file->info.has_checksum = true;
    f->file->site_reals = f->info.field.shape.reals * f->info.field.shape.copies;
}

/* ---- Writing ---- */

/* All before a column's numbers. */
QCU_PRIVATE void qcu_frame_column_head(const qcu_field_file *f, int column, qcu_frame *frame) {
    const qcu_field_file_info *info = &f->info;
    const int colours = info->colours, spins = info->field.shape.reals / 2 / colours,
              copies = info->field.shape.copies;
    memset(frame, 0, sizeof *frame);
    if (column == 0) {
        qcu_frame_scidac_file(f->file, frame);
        qcu_frame_text(frame, QCU_XML_DECLARATION "<qcuFields>%s</qcuFields>",
                       qcu_content_name(info->content));
        qcu_wrap_record(frame, "scidac-file-xml", QCU_LIME_LAST, 0);
    }
    qcu_frame_scidac_record(f->file,
                            spins == 4   ? "DiracFermion"
                            : spins == 1 ? "ColorVector"
                                         : "Field",
                            spins, copies, frame);
    if (info->content == QCU_PROPAGATOR_FILE)
        qcu_frame_text(frame,
                       QCU_XML_DECLARATION "<usqcdPropInfo><version>1.0</version><spin>%d</spin>"
                                           "<color>%d</color><info></info></usqcdPropInfo>",
                       column / colours, column % colours);
    else
        qcu_frame_text(frame, QCU_XML_DECLARATION "<eigenvector>%d</eigenvector>", column);
    qcu_wrap_record(frame, "scidac-record-xml", QCU_LIME_INNER, 0);
    qcu_wrap_record(frame, "scidac-binary-data", QCU_LIME_INNER, qcu_file_data_bytes(f->file));
}

QCU_PRIVATE int64_t qcu_fields_record_bytes(int64_t values) {
    return 8 * (QCU_FIELDS_WORDS + values + 1) + QCU_NOTE_SIZE;
}

QCU_PRIVATE void qcu_encode_word(unsigned char *record, int64_t word, uint64_t bits) {
    for (int i = 0; i < 8; ++i)
        record[8 * word + i] = (unsigned char)(bits >> 8 * (7 - i));
}

QCU_PRIVATE uint64_t qcu_bits_of(double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

QCU_PRIVATE void qcu_encode_fields_record(const qcu_field_file_info *info, const double *values,
                                          unsigned char *record) {
    const qcu_field_params *field = &info->field;
    const int numbers[] = {QCU_FIELDS_VERSION,
                           (int)info->content,
                           QCU_EXTENTS(info->lattice),
                           info->colours,
                           field->shape.reals,
                           field->shape.copies,
                           (int)field->sites,
                           field->columns,
                           qcu_storage_bytes(field->storage),
                           QCU_EXTENTS(info->source)};
    const int64_t checked = qcu_fields_record_bytes(info->values) - 8;
    int64_t word = 0;
    for (; word < QCU_FIELDS_WORDS - 3; ++word)
        qcu_encode_word(record, word, (uint64_t)numbers[word]);
    qcu_encode_word(record, word++, qcu_bits_of(info->diquark.re));
    qcu_encode_word(record, word++, qcu_bits_of(info->diquark.im));
    qcu_encode_word(record, word++, (uint64_t)info->values);
    for (int i = 0; i < info->values; ++i)
        qcu_encode_word(record, word++, qcu_bits_of(values[i]));
    memcpy(record + 8 * word, info->note, QCU_NOTE_SIZE);
    qcu_encode_word(record, checked / 8, qcu_crc(record, (size_t)checked));
}

/* ---- Reading ---- */

QCU_PRIVATE void qcu_decode_fields_record(qcu_field_file *f, const unsigned char *record,
                                          int64_t bytes) {
    qcu_field_file_info *info = &f->info;
    int n[QCU_FIELDS_WORDS];
    for (ptrdiff_t i = 0; i < QCU_FIELDS_WORDS; ++i)
        n[i] = (int)(qcu_decode_integer(record + 8 * i, 8, QCU_BIG_ENDIAN) & INT32_MAX);
    if (!QCU_FILE_CHECK(f->file,
                        qcu_decode_integer(record + bytes - 8, 8, QCU_BIG_ENDIAN) ==
                            qcu_crc(record, (size_t)bytes - 8),
                        QCU_ERROR_CHECKSUM, "its qcu-fields record is damaged") ||
        !QCU_WELL_FORMED(f->file, n[0] == QCU_FIELDS_VERSION,
                         "it has the format version %d, from a later qcu", n[0]) ||
        !QCU_WELL_FORMED(f->file,
                         bytes == qcu_fields_record_bytes(n[18]) && n[1] <= QCU_EIGENVECTOR_FILE &&
                             n[9] <= QCU_ODD_SITES && (n[11] == 4 || n[11] == 8) &&
                             (double)n[7] * n[8] * n[11] <= QCU_MOST_FILE_SITE_BYTES,
                         "its qcu-fields record is malformed"))
        return;
    const qcu_field_params field = {
        {n[7], n[8]}, n[11] == 4 ? QCU_F32 : QCU_F64, (qcu_sites)n[9], n[10]};
    const unsigned char *reals = record + (ptrdiff_t)8 * (QCU_FIELDS_WORDS - 3);
    info->content = (qcu_field_content)n[1];
    memcpy(info->lattice, n + 2, sizeof info->lattice);
    info->colours = n[6];
    info->field = field;
    memcpy(info->source, n + 12, sizeof info->source);
    info->diquark = qcu_cmake_f64(qcu_decode_real(reals, 8, QCU_BIG_ENDIAN),
                                  qcu_decode_real(reals + 8, 8, QCU_BIG_ENDIAN));
    info->values = n[18];
    f->values = (double *)qcu_host_allocate(&f->file->comm->error, (size_t)n[18], sizeof(double));
    for (ptrdiff_t i = 0; f->values && i < n[18]; ++i)
        f->values[i] = qcu_decode_real(reals + 8 * (3 + i), 8, QCU_BIG_ENDIAN);
    memcpy(info->note, record + bytes - 8 - QCU_NOTE_SIZE, QCU_NOTE_SIZE - 1);
    qcu_shape_field_file(f);
}

/* Local to a rank: finds all records of an open file. */
QCU_PRIVATE bool qcu_scan_field_file(qcu_field_file *f) {
    qcu_file *file = f->file;
    qcu_lime_record r = QCU_ZEROED;
    int columns = 0, sums = 0;
    int64_t data_bytes = 0;
    bool described = false, own = false;
    unsigned char magic[4] = {0};
    qcu_file_read(file, 0, magic, qcu_at_most(file->size, sizeof magic));
    const bool lime = qcu_decode_integer(magic, 4, QCU_BIG_ENDIAN) == QCU_LIME_MAGIC;
    while (lime && !described && qcu_next_record(file, &r)) {
        const bool data = strcmp(r.type, "scidac-binary-data") == 0;
        described = strcmp(r.type, "qcu-fields") == 0 && r.bytes >= qcu_fields_record_bytes(0);
        char *text = data || (r.bytes > 1 << 16 && !described)
                         ? NULL
                         : qcu_file_text(file, r.offset, r.bytes);
        own = own || (text && strstr(text, "<qcuFields>"));
        if (data &&
            QCU_WELL_FORMED(file, columns < QCU_MAX_COLUMNS && (!columns || r.bytes == data_bytes),
                            "its fields are too many, or differ in size")) {
            f->data[columns++] = r.offset;
            data_bytes = r.bytes;
        } else if (text && strcmp(r.type, "scidac-checksum") == 0 && sums < columns) {
            qcu_parse_scidac_checksum(file, text, f->checksums[sums++]);
        } else if (text && described && qcu_file_ok(file)) {
            qcu_decode_fields_record(f, (const unsigned char *)text, r.bytes);
        }
        qcu_host_free(text);
    }
    return qcu_file_ok(file) &&
           QCU_WELL_FORMED(file, described, "%s",
                           own ? "the file is cut short: it lacks its last record"
                               : "this is no file of qcu's with a propagator or eigenvectors") &&
           QCU_WELL_FORMED(file, columns == f->info.field.columns && sums == columns,
                           "it has %d fields and %d checksums, but states %d", columns, sums,
                           f->info.field.columns) &&
           QCU_WELL_FORMED(file,
                           (double)data_bytes == qcu_file_volume(file) * qcu_file_site_bytes(file),
                           "the size of its fields is not that of their lattice");
}

#endif
