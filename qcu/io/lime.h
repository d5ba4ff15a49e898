/* LIME containers: ILDG and SciDAC. Real files hold ill-formed XML and unreliable message flags,
 * so tags are found by name and flags are ignored. */
#ifndef QCU_IO_LIME_H
#define QCU_IO_LIME_H

#include "provenance.h"

enum { QCU_LIME_MAGIC = 0x456789ab, QCU_LIME_HEADER = 144 };

/* The first text record of each type, or NULL. */
typedef struct qcu_lime {
    char *format, *file_xml, *record_xml, *checksum, *keys, *xlf_info;
    int64_t data_bytes;
} qcu_lime;

QCU_PRIVATE void qcu_note_record(qcu_file *file, qcu_lime *lime, const char *type, int64_t offset,
                                 int64_t bytes) {
    const struct {
        const char *type;
        char **text;
    } records[] = {{"ildg-format", &lime->format},
                   {"scidac-private-file-xml", &lime->file_xml},
                   {"scidac-private-record-xml", &lime->record_xml},
                   {"scidac-checksum", &lime->checksum},
                   {"qcu-keys", &lime->keys},
                   {"xlf-info", &lime->xlf_info}};
    for (size_t i = 0; i < sizeof records / sizeof *records; ++i)
        if (strcmp(type, records[i].type) == 0 && !*records[i].text)
            *records[i].text = qcu_file_text(file, offset, qcu_at_most(bytes, 1 << 16));
    for (int label = 0; label < QCU_LABEL_COUNT; ++label) {
        const char *record = qcu_label_places[label].record;
        char *text = file->info.labels.text[label];
        /* A record's XML that follows the links is the next field's. */
        if (record && strcmp(type, record) == 0 && !*text &&
            !(label == QCU_LABEL_RECORD_XML && file->data_offset))
            qcu_file_read(file, offset, text, qcu_at_most(bytes, QCU_NOTE_SIZE));
        qcu_settle_label(file, label);
    }
}

/* Where a record's content lies. */
typedef struct qcu_lime_record {
    char type[QCU_LIME_HEADER - 15];
    int64_t offset, bytes;
} qcu_lime_record;

/* Steps from a zeroed record through the file. Some writers leave a newline after the last. */
QCU_PRIVATE bool qcu_next_record(const qcu_file *file, qcu_lime_record *r) {
    unsigned char header[QCU_LIME_HEADER];
    const int64_t start = r->offset + (r->bytes + 7) / 8 * 8;
    if (file->size - start <= 2 || !qcu_file_read(file, start, header, QCU_LIME_HEADER))
        return false;
    const uint64_t bytes = qcu_decode_integer(header + 8, 8, QCU_BIG_ENDIAN);
    memcpy(r->type, header + 16, sizeof r->type - 1);
    r->offset = start + QCU_LIME_HEADER;
    r->bytes = (int64_t)bytes;
    return QCU_WELL_FORMED(file, qcu_decode_integer(header, 4, QCU_BIG_ENDIAN) == QCU_LIME_MAGIC,
                           "no LIME record begins at byte %lld", (long long)start) &&
           QCU_WELL_FORMED(file, bytes <= (uint64_t)(file->size - r->offset),
                           "the file is cut short: a LIME record of %llu bytes has only %lld",
                           (unsigned long long)bytes, (long long)(file->size - r->offset));
}

/* Those up to the second binary field. */
QCU_PRIVATE void qcu_scan_records(qcu_file *file, qcu_lime *lime) {
    for (qcu_lime_record r = QCU_ZEROED; qcu_next_record(file, &r);) {
        const bool binary =
            strcmp(r.type, "ildg-binary-data") == 0 || strcmp(r.type, "scidac-binary-data") == 0;
        if (binary && file->data_offset)
            break;
        if (binary) {
            file->info.format =
                qcu_begins_with(r.type, "ildg") ? QCU_FORMAT_ILDG : QCU_FORMAT_SCIDAC;
            file->data_offset = r.offset;
            lime->data_bytes = r.bytes;
        }
        qcu_note_record(file, lime, r.type, r.offset, r.bytes);
    }
    QCU_WELL_FORMED(file, file->data_offset,
                    "the LIME file has no ildg-binary-data or scidac-binary-data record");
}

QCU_PRIVATE int qcu_tag_number(const qcu_file *file, const char *xml, const char *element,
                               int otherwise) {
    return (int)qcu_whole_number(file, element, qcu_value_after(xml, element, "<"), 10, otherwise);
}

QCU_PRIVATE void qcu_lime_lattice(qcu_file *file, const qcu_lime *lime, const int given[4]) {
    static const char *const tags[] = {"<lx>", "<ly>", "<lz>", "<lt>"};
    const qcu_value dims = qcu_value_after(lime->file_xml, "<dims>", "<");
    const char *next = dims.text;
    for (int mu = 0; mu < 4; ++mu) {
        const char *end = next + strcspn(next, QCU_BLANKS);
        const int listed = dims.found ? (int)qcu_whole_number(file, "an extent in <dims>",
                                                              qcu_trimmed(next, end), 10, 0)
                                      : given[mu];
        file->info.lattice[mu] = qcu_tag_number(file, lime->format, tags[mu], listed);
        next = end + strspn(end, QCU_BLANKS);
    }
    QCU_WELL_FORMED(file, qcu_file_volume(file) > 0,
                    "the file does not state its lattice, so it must be given");
    QCU_WELL_FORMED(file,
                    !qcu_tag_number(file, lime->file_xml, "<multifile>",
                                    qcu_tag_number(file, lime->file_xml, "<volfmt>", 0)),
                    "this is one part of a partitioned SciDAC file; join the parts first");
}

/* What is not stated follows from the length: SU(2) has none that SU(3) has. */
QCU_PRIVATE void qcu_lime_links(qcu_file *file, const qcu_lime *lime, int given_colours) {
    const double site_bytes = (double)lime->data_bytes / qcu_file_volume(file);
    const qcu_value field = qcu_value_after(lime->format, "<field>", "<"),
                    letter = qcu_value_after(lime->record_xml, "<precision>", "<");
    int colours = qcu_tag_number(file, lime->record_xml, "<colors>",
                                 given_colours                            ? given_colours
                                 : site_bytes == 128 || site_bytes == 256 ? 2
                                                                          : 3);
    if (field.found)
        colours = qcu_is_word(field.text, "su3gauge")   ? 3
                  : qcu_is_word(field.text, "su2gauge") ? 2
                                                        : 0;
    if (!QCU_WELL_FORMED(file, colours == 2 || colours == 3,
                         "the file holds no SU(2) or SU(3) gauge field"))
        return;
    const bool single = letter.found ? letter.text[0] == 'F' : site_bytes == 32 * colours * colours;
    const int bits = qcu_tag_number(file, lime->format, "<precision>", single ? 32 : 64),
              items = qcu_tag_number(file, lime->record_xml, "<datacount>", 4),
              item_bytes = qcu_tag_number(file, lime->record_xml, "<typesize>", 0);
    qcu_set_format(file, file->info.format, colours, bits == 32 ? QCU_F32 : QCU_F64,
                   QCU_BIG_ENDIAN);
    QCU_WELL_FORMED(file, bits == 32 || bits == 64, "<precision> is %d, not 32 or 64", bits);
    QCU_WELL_FORMED(
        file,
        !item_bytes || ((items == 4 || (items == 1 && lime->format)) &&
                        item_bytes == qcu_file_site_bytes(file) / items),
        "a site holds %d items of %d bytes, which are not the four links of a gauge field", items,
        item_bytes);
    qcu_check_data_length(file, lime->data_bytes, 0);
}

/* Free text from tmLQCD and CL2QCD. The latter has written the sum over all plaquettes, and
 * converters write zero, and a first trajectory line may be empty. */
QCU_PRIVATE void qcu_parse_xlf_info(qcu_file *file, const char *text) {
    const double stated = qcu_parse_observable(qcu_value_after(text, "plaquette = ", "\n"),
                                               &file->plaquette_tolerance);
    if (stated != 0 && (stated <= 1 || stated > 3))
        file->info.plaquette = stated > 3 ? stated / (6 * qcu_file_volume(file)) : stated;
    for (const char *line = text; line && (line = strstr(line, "trajectory nr =")); ++line)
        qcu_parse_trajectory(file, strchr(line, '=') + 1);
}

QCU_PRIVATE void qcu_parse_scidac_checksum(const qcu_file *file, const char *xml,
                                           uint32_t sums[2]) {
    for (int i = 0; i < 2; ++i) {
        const char *element = i ? "<sumb>" : "<suma>";
        qcu_value sum = qcu_value_after(xml, element, "<");
        sum.found = true;
        sums[i] = qcu_whole_number(file, element, sum, 16, 0);
    }
}

QCU_PRIVATE void qcu_parse_lime(qcu_file *file, const qcu_file_params *params) {
    qcu_lime lime = QCU_ZEROED;
    qcu_scan_records(file, &lime);
    qcu_lime_lattice(file, &lime, params->lattice);
    qcu_lime_links(file, &lime, params->colours);
    file->info.has_checksum = lime.checksum != NULL;
    if (lime.checksum)
        qcu_parse_scidac_checksum(file, lime.checksum, file->checksum);
    /* In qcu's files xlf-info is handed down from an input, and vouches for nothing. */
    if (lime.keys)
        qcu_parse_provenance(file, lime.keys);
    else
        qcu_parse_xlf_info(file, lime.xlf_info);
    char *const texts[] = {lime.format,   lime.file_xml, lime.record_xml,
                           lime.checksum, lime.keys,     lime.xlf_info};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; ++i)
        qcu_host_free(texts[i]);
}

#endif
