/* What a writer puts before and after the links. */
#ifndef QCU_IO_FRAMING_H
#define QCU_IO_FRAMING_H

#include "lime.h"
#include "milc_hirep.h"

QCU_PRIVATE void qcu_frame_integer(qcu_frame *frame, uint64_t value, int count, bool big_endian) {
    for (int i = 0; i < count; ++i)
        frame->bytes[frame->length++] = (char)(value >> 8 * (big_endian ? count - 1 - i : i));
}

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

/* Makes a record of the text since the last one, and of `data` bytes that are to follow. As QIO
 * does, SciDAC's records of text count a closing NUL. */
QCU_PRIVATE void qcu_wrap_record(qcu_frame *frame, const char *type, int flags, int64_t data) {
    const size_t bytes = frame->length - frame->record + (!data && qcu_begins_with(type, "scidac"));
    char *header = frame->bytes + frame->record;
    memmove(header + QCU_LIME_HEADER, header, bytes);
    memset(header, 0, QCU_LIME_HEADER);
    frame->length = frame->record;
    qcu_frame_integer(frame, (uint64_t)QCU_LIME_MAGIC << 32 | 0x10000U | (unsigned)flags, 8,
                      QCU_BIG_ENDIAN);
    qcu_frame_integer(frame, bytes + (uint64_t)data, 8, QCU_BIG_ENDIAN);
    qcu_frame_text(frame, "%s", type);
    frame->length = frame->record += QCU_LIME_HEADER + (bytes + 7) / 8 * 8;
}

QCU_PRIVATE void qcu_frame_label(const qcu_file *file, qcu_frame *frame, int label, int flags) {
    qcu_frame_text(frame, "%s", qcu_label_or_filler(file, label));
    if (frame->length > frame->record)
        qcu_wrap_record(frame, qcu_label_places[label].record, flags, 0);
}

QCU_PRIVATE void qcu_frame_scidac_file(const qcu_file *file, qcu_frame *frame) {
    qcu_frame_text(frame,
                   QCU_XML_DECLARATION "<scidacFile><version>1.1</version><spacetime>4</spacetime>"
                                       "<dims>%d %d %d %d </dims><volfmt>0</volfmt></scidacFile>",
                   QCU_EXTENTS(file->info.lattice));
    qcu_wrap_record(frame, "scidac-private-file-xml", QCU_LIME_FIRST, 0);
}

/* A site has `items` of this type. There is no date, so that reruns give the same bytes. */
QCU_PRIVATE void qcu_frame_scidac_record(const qcu_file *file, const char *type, int spins,
                                         int items, qcu_frame *frame) {
    const char precision = file->info.precision == QCU_F32 ? 'F' : 'D';
    qcu_frame_text(frame,
                   QCU_XML_DECLARATION
                   "<scidacRecord><version>1.1</version><date>unknown</date>"
                   "<recordtype>0</recordtype><datatype>QDP_%c%d_%s</datatype>"
                   "<precision>%c</precision><colors>%d</colors><spins>%d</spins>"
                   "<typesize>%d</typesize><datacount>%d</datacount></scidacRecord>",
                   precision, file->info.colours, type, precision, file->info.colours, spins,
                   qcu_file_site_bytes(file) / items, items);
    qcu_wrap_record(frame, "scidac-private-record-xml", QCU_LIME_FIRST, 0);
}

QCU_PRIVATE void qcu_frame_scidac_checksum(const qcu_file *file, qcu_frame *frame) {
    qcu_frame_text(frame,
                   QCU_XML_DECLARATION "<scidacChecksum><version>1.0</version>"
                                       "<suma>%08x</suma><sumb>%08x</sumb></scidacChecksum>",
                   (unsigned)file->checksum[0], (unsigned)file->checksum[1]);
    qcu_wrap_record(frame, "scidac-checksum", QCU_LIME_LAST, 0);
}

/* QIO verifies the checksum, and believes in two colours, only with just these records in just this
 * order. Grid needs the logical file name. */
QCU_PRIVATE size_t qcu_frame_ildg(const qcu_file *file, qcu_frame *frame) {
    const int *lattice = file->info.lattice, colours = file->info.colours,
              whole = QCU_LIME_FIRST | QCU_LIME_LAST;
    qcu_frame_scidac_file(file, frame);
    qcu_frame_label(file, frame, QCU_LABEL_FILE_XML, QCU_LIME_LAST);
    qcu_frame_scidac_record(file, "ColorMatrix", 1, 4, frame);
    qcu_frame_label(file, frame, QCU_LABEL_RECORD_XML, QCU_LIME_INNER);
    qcu_frame_text(frame,
                   QCU_XML_DECLARATION
                   "<ildgFormat xmlns=\"http://www.lqcd.org/ildg\"><version>1.0</version>"
                   "<field>su%dgauge</field><precision>%d</precision>"
                   "<lx>%d</lx><ly>%d</ly><lz>%d</lz><lt>%d</lt></ildgFormat>",
                   colours, 8 * qcu_storage_bytes(file->info.precision), QCU_EXTENTS(lattice));
    qcu_wrap_record(frame, "ildg-format", QCU_LIME_INNER, 0);
    qcu_frame_label(file, frame, QCU_LABEL_LFN, QCU_LIME_INNER);
    qcu_wrap_record(frame, "ildg-binary-data", QCU_LIME_INNER, qcu_file_data_bytes(file));
    const size_t head = frame->length;
    qcu_frame_scidac_checksum(file, frame);
    qcu_frame_label(file, frame, QCU_LABEL_XLF_INFO, whole);
    qcu_frame_provenance(file, frame);
    qcu_wrap_record(frame, "qcu-keys", whole, 0);
    return head;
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
    memset(frame, 0, sizeof *frame);
    switch (file->info.format) {
    case QCU_FORMAT_NERSC: qcu_frame_nersc(file, frame); return frame->length;
    case QCU_FORMAT_ILDG: return qcu_frame_ildg(file, frame);
    case QCU_FORMAT_MILC: qcu_frame_milc(file, frame); return frame->length;
    case QCU_FORMAT_OPENQCD: qcu_frame_openqcd(file, frame); return frame->length;
    default: /* su2hmc's: one seed, which follows the links */
        qcu_frame_integer(frame, 1, 4, QCU_LITTLE_ENDIAN);
        qcu_frame_integer(frame, file->info.seed, 8, QCU_LITTLE_ENDIAN);
        return 4;
    }
}

#endif
