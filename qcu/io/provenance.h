/* What a file says of its field, in the keys that NERSC and ILDG files share. */
#ifndef QCU_IO_PROVENANCE_H
#define QCU_IO_PROVENANCE_H

#include "keys.h"

#define QCU_XML_DECLARATION "<?xml version=\"1.0\" encoding=\"UTF-8\"?>"

typedef struct qcu_label_place {
    const char *key;
    const char *record; /* of LIME, or NULL if the label goes under its key there too */
    const char *filler; /* stands for an empty label where other codes need one */
} qcu_label_place;

static const qcu_label_place qcu_label_places[QCU_LABEL_COUNT] = {
    {"ENSEMBLE_ID", NULL, "qcu"},
    {"ENSEMBLE_LABEL", NULL, ""},
    {"QCU_XLF_INFO", "xlf-info", ""},
    {"QCU_LFN", "ildg-data-lfn", "lfn://"},
    {"QCU_FILE_XML", "scidac-file-xml", QCU_XML_DECLARATION "<title>gauge field</title>"},
    {"QCU_RECORD_XML", "scidac-record-xml", QCU_XML_DECLARATION "<info>links</info>"}};

QCU_PRIVATE const char *qcu_label_or_filler(const qcu_file *file, int label) {
    return *file->info.labels.text[label] ? file->info.labels.text[label]
                                          : qcu_label_places[label].filler;
}

/* After a label was copied as far as it fits. A part of one would be broken XML. */
QCU_PRIVATE void qcu_settle_label(qcu_file *file, int label) {
    char *text = file->info.labels.text[label];
    file->info.labels.incomplete |= text[QCU_NOTE_SIZE - 1] != 0;
    if (text[QCU_NOTE_SIZE - 1] || strcmp(text, qcu_label_places[label].filler) == 0)
        memset(text, 0, QCU_NOTE_SIZE);
}

QCU_PRIVATE void qcu_parse_provenance(qcu_file *file, const char *lines) {
    qcu_file_info *info = &file->info;
    const char *line = strstr(lines, "\nQCU_NOTE = ");
    /* A note in one line keeps the blanks at its ends. */
    if (line)
        snprintf(info->note, QCU_NOTE_SIZE, "%.*s", (int)strcspn(line + 12, "\r\n"), line + 12);
    else
        qcu_key_text(lines, "QCU_NOTE", info->note);
    info->note[QCU_NOTE_SIZE - 1] = '\0';
    for (int label = 0; label < QCU_LABEL_COUNT; ++label) {
        if (!info->labels.text[label][0])
            qcu_key_text(lines, qcu_label_places[label].key, info->labels.text[label]);
        qcu_settle_label(file, label);
    }
    qcu_parse_trajectory(file, qcu_key_value(lines, "SEQUENCE_NUMBER").text);
}

QCU_PRIVATE void qcu_frame_provenance(const qcu_file *file, qcu_frame *frame) {
    const qcu_file_info *info = &file->info;
    qcu_frame_text(frame, "SEQUENCE_NUMBER = %lld\nCREATOR = qcu " QCU_VERSION "\n",
                   (long long)info->trajectory);
    qcu_frame_key_text(frame, "QCU_NOTE", info->note);
    for (int label = 0; label < QCU_LABEL_COUNT; ++label) {
        const qcu_label_place place = qcu_label_places[label];
        if (!place.record)
            qcu_frame_key_text(frame, place.key, qcu_label_or_filler(file, label));
        else if (info->format == QCU_FORMAT_NERSC)
            qcu_frame_key_text(frame, place.key, info->labels.text[label]);
    }
}

#endif
