/* What a writer puts before and after the links. */
#ifndef QCU_IO_FRAMING_H
#define QCU_IO_FRAMING_H

#include "lime.h"
#include "milc.h"

QCU_PRIVATE void qcu_frame_nersc(const qcu_file *file, qcu_frame *head) {
    qcu_frame_text(head, "BEGIN_HEADER\nHDR_VERSION = 1.0\nDATATYPE = %s\nSTORAGE_FORMAT = 1.0\n",
                   file->info.colours == 2 ? "4D_SU2_GAUGE_2x2"
                   : file->rows == 2       ? "4D_SU3_GAUGE"
                                           : "4D_SU3_GAUGE_3x3");
    for (int mu = 0; mu < 4; ++mu)
        qcu_frame_text(head, "DIMENSION_%d = %d\n", mu + 1, file->info.lattice[mu]);
    for (int mu = 0; mu < 4; ++mu)
        qcu_frame_text(head, "BOUNDARY_%d = %s\n", mu + 1,
                       mu == 3 && file->info.boundary == QCU_FILE_OPEN ? "OPEN" : "PERIODIC");
    qcu_frame_observable(head, "LINK_TRACE", file->info.link_trace);
    qcu_frame_observable(head, "PLAQUETTE", file->info.plaquette);
    qcu_frame_provenance(file, head);
    qcu_frame_text(head, "CHECKSUM = %08x\nFLOATING_POINT = IEEE%dBIG\nEND_HEADER\n",
                   (unsigned)file->checksum[0], 8 * qcu_storage_bytes(file->info.precision));
}

/* A record's place in its message. */
enum { QCU_LIME_INNER = 0, QCU_LIME_FIRST = 0x8000, QCU_LIME_LAST = 0x4000 };

QCU_PRIVATE void qcu_frame_lime_header(qcu_frame *frame, const char *type, int flags,
                                       uint64_t bytes) {
    const size_t end = frame->length + QCU_LIME_HEADER;
    qcu_frame_integer(frame, QCU_LIME_MAGIC, 4, QCU_BIG_ENDIAN);
    qcu_frame_integer(frame, 0x10000U | (unsigned)flags, 4, QCU_BIG_ENDIAN);
    qcu_frame_integer(frame, bytes, 8, QCU_BIG_ENDIAN);
    qcu_frame_text(frame, "%s", type);
    frame->length = end;
}

/* As QIO does, SciDAC's own records count a closing NUL. */
QCU_PRIVATE void qcu_frame_lime_record(qcu_frame *frame, const char *type, int flags,
                                       const char *text) {
    const size_t bytes = strlen(text) + qcu_begins_with(type, "scidac");
    qcu_frame_lime_header(frame, type, flags, bytes);
    qcu_frame_text(frame, "%s", text);
    frame->length += (bytes + 7) / 8 * 8 - strlen(text);
}

QCU_PRIVATE void qcu_frame_label(const qcu_file *file, qcu_frame *frame, int label, int flags) {
    const char *text = qcu_label_or_filler(file, label);
    if (*text)
        qcu_frame_lime_record(frame, qcu_place_of_label(label).record, flags, text);
}

/* QIO verifies the checksum, and believes in two colours, only with just these records in just this
 * order. Grid needs the logical file name. There is no date, so that reruns give the same bytes. */
QCU_PRIVATE void qcu_frame_ildg_head(const qcu_file *file, qcu_frame *head) {
    const int *lattice = file->info.lattice, colours = file->info.colours;
    const char precision = file->info.precision == QCU_F32 ? 'F' : 'D';
    char xml[512];
    snprintf(xml, sizeof xml,
             QCU_XML_DECLARATION "<scidacFile><version>1.1</version><spacetime>4</spacetime>"
                                 "<dims>%d %d %d %d </dims><volfmt>0</volfmt></scidacFile>",
             lattice[0], lattice[1], lattice[2], lattice[3]);
    qcu_frame_lime_record(head, "scidac-private-file-xml", QCU_LIME_FIRST, xml);
    qcu_frame_label(file, head, QCU_LABEL_FILE_XML, QCU_LIME_LAST);
    snprintf(xml, sizeof xml,
             QCU_XML_DECLARATION
             "<scidacRecord><version>1.1</version><date>unknown</date>"
             "<recordtype>0</recordtype><datatype>QDP_%c%d_ColorMatrix</datatype>"
             "<precision>%c</precision><colors>%d</colors><spins>1</spins>"
             "<typesize>%d</typesize><datacount>4</datacount></scidacRecord>",
             precision, colours, precision, colours, qcu_file_site_bytes(file) / 4);
    qcu_frame_lime_record(head, "scidac-private-record-xml", QCU_LIME_FIRST, xml);
    qcu_frame_label(file, head, QCU_LABEL_RECORD_XML, QCU_LIME_INNER);
    snprintf(xml, sizeof xml,
             QCU_XML_DECLARATION "<ildgFormat xmlns=\"http://www.lqcd.org/ildg\">"
                                 "<version>1.0</version><field>su%dgauge</field>"
                                 "<precision>%d</precision>"
                                 "<lx>%d</lx><ly>%d</ly><lz>%d</lz><lt>%d</lt></ildgFormat>",
             colours, 8 * qcu_storage_bytes(file->info.precision), lattice[0], lattice[1],
             lattice[2], lattice[3]);
    qcu_frame_lime_record(head, "ildg-format", QCU_LIME_INNER, xml);
    qcu_frame_label(file, head, QCU_LABEL_LFN, QCU_LIME_INNER);
    qcu_frame_lime_header(head, "ildg-binary-data", QCU_LIME_INNER,
                          (uint64_t)qcu_file_link_bytes(file));
}

QCU_PRIVATE void qcu_frame_ildg_foot(const qcu_file *file, qcu_frame *foot) {
    char xml[256];
    qcu_frame keys = QCU_ZEROED;
    snprintf(xml, sizeof xml,
             QCU_XML_DECLARATION "<scidacChecksum><version>1.0</version>"
                                 "<suma>%08x</suma><sumb>%08x</sumb></scidacChecksum>",
             (unsigned)file->checksum[0], (unsigned)file->checksum[1]);
    qcu_frame_lime_record(foot, "scidac-checksum", QCU_LIME_LAST, xml);
    qcu_frame_label(file, foot, QCU_LABEL_XLF_INFO, QCU_LIME_FIRST | QCU_LIME_LAST);
    qcu_frame_provenance(file, &keys);
    qcu_frame_lime_header(foot, "qcu-keys", QCU_LIME_FIRST | QCU_LIME_LAST, keys.length);
    qcu_frame_provenance(file, foot);
    foot->length += -keys.length % 8;
}

QCU_PRIVATE void qcu_frame_milc(const qcu_file *file, qcu_frame *head) {
    qcu_frame_integer(head, QCU_MILC_MAGIC, 4, QCU_LITTLE_ENDIAN);
    for (int mu = 0; mu < 4; ++mu)
        qcu_frame_integer(head, (uint64_t)file->info.lattice[mu], 4, QCU_LITTLE_ENDIAN);
    qcu_frame_text(head, "qcu " QCU_VERSION);
    head->length = QCU_MILC_HEADER - 8;
    for (int i = 0; i < 2; ++i)
        qcu_frame_integer(head, file->checksum[i], 4, QCU_LITTLE_ENDIAN);
}

QCU_PRIVATE void qcu_frame_openqcd(const qcu_file *file, qcu_frame *head) {
    const double trace = 3 * file->info.plaquette;
    uint64_t bits = 0;
    memcpy(&bits, &trace, sizeof bits);
    for (int i = 0; i < 4; ++i)
        qcu_frame_integer(head, (uint64_t)file->info.lattice[(i + 3) % 4], 4, QCU_LITTLE_ENDIAN);
    qcu_frame_integer(head, bits, 8, QCU_LITTLE_ENDIAN);
}

/* Head and foot, one after the other. Gives the head's length, which no checksum changes. */
QCU_PRIVATE size_t qcu_frame_file(const qcu_file *file, qcu_frame *frame) {
    const qcu_format format = file->info.format;
    switch (format) {
    case QCU_FORMAT_NERSC: qcu_frame_nersc(file, frame); break;
    case QCU_FORMAT_ILDG: qcu_frame_ildg_head(file, frame); break;
    case QCU_FORMAT_MILC: qcu_frame_milc(file, frame); break;
    case QCU_FORMAT_OPENQCD: qcu_frame_openqcd(file, frame); break;
    default: qcu_frame_integer(frame, 1, 4, QCU_LITTLE_ENDIAN);
    }
    const size_t head = frame->length;
    if (format == QCU_FORMAT_ILDG)
        qcu_frame_ildg_foot(file, frame);
    if (format == QCU_FORMAT_SU2HMC)
        qcu_frame_integer(frame, file->info.seed, 8, QCU_LITTLE_ENDIAN);
    return head;
}

#endif
