/* What a writer puts before and after the links. */
#ifndef QCU_IO_FRAMING_H
#define QCU_IO_FRAMING_H

#include "lime.h"
#include "milc.h"

enum { QCU_FRAME_SIZE = 2048 };

typedef struct qcu_frame {
    unsigned char bytes[QCU_FRAME_SIZE];
    size_t length;
} qcu_frame;

QCU_PRIVATE void qcu_frame_integer(qcu_frame *frame, uint64_t value, int count, bool big_endian) {
    for (int i = 0; i < count; ++i)
        frame->bytes[frame->length++] =
            (unsigned char)(value >> 8 * (big_endian ? count - 1 - i : i));
}

__attribute__((format(printf, 2, 3))) QCU_PRIVATE void qcu_frame_text(qcu_frame *frame,
                                                                      const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    frame->length += (size_t)vsnprintf((char *)frame->bytes + frame->length,
                                       QCU_FRAME_SIZE - frame->length, format, arguments);
    va_end(arguments);
}

/* With 13 digits, and a point whatever the host's locale is. */
QCU_PRIVATE void qcu_frame_observable(qcu_frame *frame, const char *key, double value) {
    char digits[48];
    snprintf(digits, sizeof digits, "%.12e", fabs(value));
    qcu_frame_text(frame, "%s = %s%c.%s\n", key, value < 0 ? "-" : "", digits[0],
                   strrchr(digits, 'e') - 12);
}

QCU_PRIVATE void qcu_frame_nersc(const qcu_file *file, qcu_frame *head) {
    qcu_frame_text(head, "BEGIN_HEADER\nHDR_VERSION = 1.0\nDATATYPE = %s\nSTORAGE_FORMAT = 1.0\n",
                   file->info.colours == 2 ? "4D_SU2_GAUGE_2x2"
                   : file->rows == 2       ? "4D_SU3_GAUGE"
                                           : "4D_SU3_GAUGE_3x3");
    for (int mu = 0; mu < 4; ++mu)
        qcu_frame_text(head, "DIMENSION_%d = %d\n", mu + 1, file->info.lattice[mu]);
    qcu_frame_observable(head, "LINK_TRACE", file->info.link_trace);
    qcu_frame_observable(head, "PLAQUETTE", file->info.plaquette);
    for (int mu = 0; mu < 4; ++mu)
        qcu_frame_text(head, "BOUNDARY_%d = PERIODIC\n", mu + 1);
    if (file->info.note[0])
        qcu_frame_text(head, "QCU_NOTE = %s\n", file->info.note);
    qcu_frame_text(
        head,
        "CHECKSUM = %08x\nENSEMBLE_ID = qcu\nSEQUENCE_NUMBER = 0\nCREATOR = qcu " QCU_VERSION
        "\nFLOATING_POINT = IEEE%dBIG\nEND_HEADER\n",
        (unsigned)file->checksum[0], 8 * qcu_storage_bytes(file->info.precision));
}

enum { QCU_LIME_FIRST = 0x8000, QCU_LIME_LAST = 0x4000 };

QCU_PRIVATE void qcu_frame_lime_header(qcu_frame *frame, const char *type, int flags,
                                       uint64_t bytes) {
    const size_t end = frame->length + QCU_LIME_HEADER;
    qcu_frame_integer(frame, QCU_LIME_MAGIC, 4, true);
    qcu_frame_integer(frame, 0x10000U | (unsigned)flags, 4, true);
    qcu_frame_integer(frame, bytes, 8, true);
    qcu_frame_text(frame, "%s", type);
    frame->length = end;
}

QCU_PRIVATE void qcu_frame_lime_record(qcu_frame *frame, const char *type, int flags,
                                       const qcu_frame *text) {
    qcu_frame_lime_header(frame, type, flags, text->length);
    memcpy(frame->bytes + frame->length, text->bytes, text->length);
    frame->length += (text->length + 7) / 8 * 8;
}

QCU_PRIVATE void qcu_frame_ildg(const qcu_file *file, qcu_frame *head, qcu_frame *foot) {
    const char *const declaration = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>";
    const int *lattice = file->info.lattice;
    qcu_frame format = QCU_ZEROED, checksum = QCU_ZEROED;
    qcu_frame_text(
        &format,
        "%s<ildgFormat "
        "xmlns=\"http://www.lqcd.org/ildg\"><version>1.0</version><field>su%dgauge</"
        "field><precision>%d</precision><lx>%d</lx><ly>%d</ly><lz>%d</lz><lt>%d</lt></ildgFormat>",
        declaration, file->info.colours, 8 * qcu_storage_bytes(file->info.precision), lattice[0],
        lattice[1], lattice[2], lattice[3]);
    qcu_frame_text(&checksum,
                   "%s<scidacChecksum><version>1.0</version><suma>%08x</suma><sumb>%08x</sumb></"
                   "scidacChecksum>",
                   declaration, (unsigned)file->checksum[0], (unsigned)file->checksum[1]);
    qcu_frame_lime_record(head, "ildg-format", QCU_LIME_FIRST, &format);
    qcu_frame_lime_header(head, "ildg-binary-data", 0,
                          (uint64_t)qcu_file_volume(file) * (uint64_t)qcu_file_site_bytes(file));
    qcu_frame_lime_record(foot, "scidac-checksum", QCU_LIME_LAST, &checksum);
}

QCU_PRIVATE void qcu_frame_milc(const qcu_file *file, qcu_frame *head) {
    qcu_frame_integer(head, QCU_MILC_MAGIC, 4, false);
    for (int mu = 0; mu < 4; ++mu)
        qcu_frame_integer(head, (uint64_t)file->info.lattice[mu], 4, false);
    qcu_frame_text(head, "qcu " QCU_VERSION);
    head->length = QCU_MILC_HEADER - 8;
    for (int i = 0; i < 2; ++i)
        qcu_frame_integer(head, file->checksum[i], 4, false);
}

QCU_PRIVATE void qcu_frame_openqcd(const qcu_file *file, qcu_frame *head) {
    const double trace = 3 * file->info.plaquette;
    uint64_t bits = 0;
    memcpy(&bits, &trace, sizeof bits);
    for (int i = 0; i < 4; ++i)
        qcu_frame_integer(head, (uint64_t)file->info.lattice[(i + 3) % 4], 4, false);
    qcu_frame_integer(head, bits, 8, false);
}

QCU_PRIVATE void qcu_frame_file(const qcu_file *file, qcu_frame *head, qcu_frame *foot) {
    memset(head, 0, sizeof *head);
    memset(foot, 0, sizeof *foot);
    switch (file->info.format) {
    case QCU_FORMAT_NERSC: qcu_frame_nersc(file, head); break;
    case QCU_FORMAT_ILDG: qcu_frame_ildg(file, head, foot); break;
    case QCU_FORMAT_MILC: qcu_frame_milc(file, head); break;
    case QCU_FORMAT_OPENQCD: qcu_frame_openqcd(file, head); break;
    default:
        qcu_frame_integer(head, 1, 4, false);
        qcu_frame_integer(foot, file->info.seed, 8, false);
    }
}

#endif
