/* LIME containers: ILDG and SciDAC. Real files hold ill-formed XML and unreliable message flags,
 * so tags are found by name and flags are ignored. */
#ifndef QCU_IO_LIME_H
#define QCU_IO_LIME_H

#include "provenance.h"

enum { QCU_LIME_MAGIC = 0x456789ab, QCU_LIME_HEADER = 144, QCU_TAG_SIZE = 96 };

/* X(record, its type in the file) */
#define QCU_LIME_RECORD_LIST(X)                                                                    \
    X(ILDG_FORMAT, "ildg-format")                                                                  \
    X(FILE_XML, "scidac-private-file-xml")                                                         \
    X(RECORD_XML, "scidac-private-record-xml")                                                     \
    X(CHECKSUM, "scidac-checksum")                                                                 \
    X(KEYS, "qcu-keys")                                                                            \
    X(XLF, "xlf-info")                                                                             \
    X(ILDG_DATA, "ildg-binary-data") X(SCIDAC_DATA, "scidac-binary-data")
#define QCU_LIME_ENUMERATOR(id, type) QCU_LIME_##id,
#define QCU_LIME_TYPE(id, type) type,
enum { QCU_LIME_RECORD_LIST(QCU_LIME_ENUMERATOR) QCU_LIME_RECORDS };

typedef struct qcu_lime {
    char *text[QCU_LIME_ILDG_DATA]; /* or NULL */
    int64_t data_bytes;
} qcu_lime;

QCU_PRIVATE void qcu_read_label(qcu_file *file, const char *type, int64_t offset, int64_t bytes) {
    for (int label = 0; label < QCU_LABEL_COUNT; ++label) {
        const char *record = qcu_place_of_label(label).record;
        char *text = file->info.labels.text[label];
        if (record && strcmp(type, record) == 0 && !*text &&
            qcu_file_read(file, offset, text,
                          bytes < QCU_NOTE_SIZE ? (size_t)bytes : (size_t)QCU_NOTE_SIZE))
            qcu_settle_label(file, label, text[QCU_NOTE_SIZE - 1] ? (size_t)QCU_NOTE_SIZE : 0);
    }
}

/* Notes a record that belongs to the file's first binary field. False when the second begins. */
QCU_PRIVATE bool qcu_note_record(qcu_file *file, qcu_lime *lime, const char *type, int64_t offset,
                                 int64_t bytes) {
    static const char *const types[] = {QCU_LIME_RECORD_LIST(QCU_LIME_TYPE)};
    int record = 0;
    /* A record's XML that follows the links is the next field's. */
    if (!file->data_offset || strcmp(type, qcu_place_of_label(QCU_LABEL_RECORD_XML).record) != 0)
        qcu_read_label(file, type, offset, bytes);
    while (record < QCU_LIME_RECORDS && strcmp(type, types[record]) != 0)
        ++record;
    if (record < QCU_LIME_ILDG_DATA && !lime->text[record])
        lime->text[record] = qcu_file_text(file, offset, bytes, 1 << 16);
    if (record < QCU_LIME_ILDG_DATA || record == QCU_LIME_RECORDS)
        return true;
    if (file->data_offset)
        return false;
    file->info.format = record == QCU_LIME_ILDG_DATA ? QCU_FORMAT_ILDG : QCU_FORMAT_SCIDAC;
    file->data_offset = offset;
    lime->data_bytes = bytes;
    return true;
}

QCU_PRIVATE bool qcu_scan_records(qcu_file *file, qcu_lime *lime) {
    /* Some writers leave a newline after the last record. */
    for (int64_t offset = 0; file->size - offset > 2;) {
        unsigned char header[QCU_LIME_HEADER + 1] = {0};
        if (!qcu_file_read(file, offset, header, QCU_LIME_HEADER) ||
            !QCU_WELL_FORMED(file, qcu_decode_integer(header, 4, QCU_BIG_ENDIAN) == QCU_LIME_MAGIC,
                             "no LIME record begins at byte %lld", (long long)offset))
            return false;
        offset += QCU_LIME_HEADER;
        const uint64_t bytes = qcu_decode_integer(header + 8, 8, QCU_BIG_ENDIAN);
        if (!QCU_WELL_FORMED(file, bytes <= (uint64_t)(file->size - offset),
                             "the file is cut short: a LIME record of %llu bytes has only %lld",
                             (unsigned long long)bytes, (long long)(file->size - offset)))
            return false;
        if (!qcu_note_record(file, lime, (const char *)header + 16, offset, (int64_t)bytes))
            break;
        offset += (int64_t)(bytes + 7) / 8 * 8;
    }
    return QCU_WELL_FORMED(file, file->data_offset,
                           "the LIME file has no ildg-binary-data or scidac-binary-data record") &&
           file->error->status == QCU_OK;
}

QCU_PRIVATE bool qcu_tag_text(const char *xml, const char *element, char value[QCU_TAG_SIZE]) {
    snprintf(value, QCU_TAG_SIZE, "<%s>", element);
    const char *start = xml ? strstr(xml, value) : NULL;
    start = start ? start + strlen(value) : "";
    qcu_copy_trimmed(value, QCU_TAG_SIZE, start, start + strcspn(start, "<"));
    return value[0] != '\0';
}

/* Leaves *number as it is if the tag is absent. */
QCU_PRIVATE bool qcu_tag_number(const qcu_file *file, const char *xml, const char *element,
                                int *number) {
    char value[QCU_TAG_SIZE];
    uint32_t parsed = (uint32_t)*number;
    const bool ok =
        !qcu_tag_text(xml, element, value) || qcu_parse_whole(value, 10, INT32_MAX, &parsed, NULL);
    *number = (int)parsed;
    return QCU_WELL_FORMED(file, ok, "<%s> is \"%s\", which is no whole number", element, value);
}

QCU_PRIVATE bool qcu_lime_lattice(qcu_file *file, const qcu_lime *lime,
                                  const qcu_file_params *params) {
    int *lattice = file->info.lattice, parts = 0;
    char dims[QCU_TAG_SIZE], element[] = "l?";
    const bool listed = qcu_tag_text(lime->text[QCU_LIME_FILE_XML], "dims", dims);
    const char *next = dims;
    for (int mu = 0; mu < 4; ++mu) {
        uint32_t extent = (uint32_t)params->lattice[mu];
        if (!QCU_WELL_FORMED(file, !listed || qcu_parse_whole(next, 10, INT32_MAX, &extent, &next),
                             "<dims> is \"%s\", not four extents", dims))
            return false;
        lattice[mu] = (int)extent;
        element[1] = "xyzt"[mu];
        if (!qcu_tag_number(file, lime->text[QCU_LIME_ILDG_FORMAT], element, &lattice[mu]))
            return false;
    }
    return QCU_WELL_FORMED(file, qcu_file_volume(file) > 0,
                           "the file does not state its lattice, so it must be given") &&
           qcu_tag_number(file, lime->text[QCU_LIME_FILE_XML], "volfmt", &parts) &&
           qcu_tag_number(file, lime->text[QCU_LIME_FILE_XML], "multifile", &parts) &&
           QCU_WELL_FORMED(file, parts == 0,
                           "this is one part of a partitioned SciDAC file; join the parts first");
}

QCU_PRIVATE bool qcu_lime_links(qcu_file *file, const qcu_lime *lime,
                                const qcu_file_params *params) {
    const char *format = lime->text[QCU_LIME_ILDG_FORMAT],
               *record = lime->text[QCU_LIME_RECORD_XML];
    char value[QCU_TAG_SIZE];
    int *colours = &file->info.colours, bits = 0, matrices = 4, matrix_bytes = 0;
    /* A bare record of SU(2) has a length that none of SU(3) has. */
    const double site_bytes = (double)lime->data_bytes / qcu_file_volume(file);
    *colours = params->colours ? params->colours : site_bytes == 128 || site_bytes == 256 ? 2 : 3;
    if (qcu_tag_text(record, "precision", value))
        bits = value[0] == 'F' ? 32 : 64;
    if (!qcu_tag_number(file, record, "colors", colours) ||
        !qcu_tag_number(file, format, "precision", &bits) ||
        !qcu_tag_number(file, record, "datacount", &matrices) ||
        !qcu_tag_number(file, record, "typesize", &matrix_bytes))
        return false;
    if (qcu_tag_text(format, "field", value))
        *colours = strcmp(value, "su3gauge") == 0 ? 3 : strcmp(value, "su2gauge") == 0 ? 2 : 0;
    if (!QCU_WELL_FORMED(file, *colours == 2 || *colours == 3,
                         "the file holds no SU(2) or SU(3) gauge field"))
        return false;
    file->rows = *colours;
    if (!bits)
        bits =
            (double)lime->data_bytes == qcu_file_volume(file) * 32 * *colours * *colours ? 32 : 64;
    file->info.precision = bits == 32 ? QCU_F32 : QCU_F64;
    return QCU_WELL_FORMED(file, bits == 32 || bits == 64, "<precision> is %d, not 32 or 64",
                           bits) &&
           QCU_WELL_FORMED(
               file,
               !matrix_bytes || (matrices == 4 && matrix_bytes == qcu_file_site_bytes(file) / 4) ||
                   (matrices == 1 && matrix_bytes == qcu_file_site_bytes(file) && format),
               "a site holds %d items of %d bytes, which are not the four links of a gauge field",
               matrices, matrix_bytes) &&
           qcu_check_data_length(file, lime->data_bytes, 0);
}

QCU_PRIVATE bool qcu_lime_checksum(qcu_file *file, const char *xml) {
    char value[QCU_TAG_SIZE];
    file->info.has_checksum = xml != NULL;
    for (int i = 0; xml && i < 2; ++i) {
        const char *element = i ? "sumb" : "suma";
        qcu_tag_text(xml, element, value);
        if (!QCU_WELL_FORMED(file, qcu_parse_whole(value, 16, UINT32_MAX, &file->checksum[i], NULL),
                             "<%s> is \"%s\", which is no checksum", element, value))
            return false;
    }
    return true;
}

/* Free text from tmLQCD and CL2QCD. The latter has written the sum over all plaquettes, and
 * converters write zero, and a first trajectory line may be empty. */
QCU_PRIVATE void qcu_parse_xlf_info(qcu_file *file, const char *text) {
    const char *start = text ? strstr(text, "plaquette = ") : NULL;
    char value[QCU_VALUE_SIZE];
    double stated = 0;
    for (const char *line = text; line && (line = strstr(line, "trajectory nr =")); ++line)
        qcu_parse_trajectory(file, strchr(line, '=') + 1);
    start = start ? start + strlen("plaquette = ") : "";
    qcu_copy_trimmed(value, sizeof value, start, start + strcspn(start, "\n"));
    if (qcu_parse_observable(value, &stated, &file->plaquette_tolerance) && stated != 0 &&
        (stated <= 1 || stated > 3))
        file->info.plaquette = stated > 3 ? stated / (6 * qcu_file_volume(file)) : stated;
}

QCU_PRIVATE bool qcu_parse_lime(qcu_file *file, const qcu_file_params *params) {
    qcu_lime lime = QCU_ZEROED;
    file->big_endian = true;
    const bool ok = qcu_scan_records(file, &lime) && qcu_lime_lattice(file, &lime, params) &&
                    qcu_lime_links(file, &lime, params) &&
                    qcu_lime_checksum(file, lime.text[QCU_LIME_CHECKSUM]);
    /* In qcu's files xlf-info is handed down from an input, and vouches for nothing. */
    if (ok && lime.text[QCU_LIME_KEYS])
        qcu_parse_provenance(file, lime.text[QCU_LIME_KEYS]);
    else if (ok)
        qcu_parse_xlf_info(file, lime.text[QCU_LIME_XLF]);
    for (int record = 0; record < QCU_LIME_ILDG_DATA; ++record)
        qcu_host_free(lime.text[record]);
    return ok;
}

#endif
