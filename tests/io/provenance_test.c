/* Notes and labels, what other codes' readers make of qcu's files, and the files of version 0.1.0.
 */
#include "writers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* As long as may be, with all that is awkward at every place in a line. */
static char *awkward_text(const char *pattern) {
    char *text = case_memory(QCU_NOTE_SIZE, 1);
    for (size_t i = 0; i + 1 < QCU_NOTE_SIZE; ++i)
        text[i] = pattern[i % strlen(pattern)];
    return text;
}

static qcu_write_params awkward_params(qcu_format format) {
    qcu_labels *labels = case_memory(1, sizeof *labels);
    for (int label = 0; label < QCU_LABEL_COUNT; ++label)
        snprintf(labels->text[label], QCU_NOTE_SIZE, "%s",
                 awkward_text(formatted("<a b=\"%d\">\r\nplaquette = 0.123456\n", label)));
    return (qcu_write_params){
        format, .trajectory = 5000000000, .labels = labels,
        .note = awkward_text(" a=b END_HEADER END_ HEADER 100%3D \xC3\xA9\xFF\t  x")};
}

static const char *written(world *w, qcu_write_params params) {
    const char *path = formatted("%s/field", new_folder());
    OK(w, qcu_gauge_write(w->context, new_gauge(w, 0.4), path, &params));
    return path;
}

CASE(files, notes_trajectories_and_labels_read_back_whole) {
    world *w = open_world(2, 2, 2, 2);
    for (qcu_format format = QCU_FORMAT_NERSC; format <= QCU_FORMAT_ILDG; ++format) {
        const qcu_write_params rows[] = {awkward_params(format),
                                         {format, .note = "Short and plain"},
                                         {format, .note = " "},
                                         {.format = format}};
        for (int i = 0; i < COUNT(rows); ++i) {
            qcu_file_info info;
            OK(w, qcu_gauge_read(w->context, new_gauge(w, 0), written(w, rows[i]), NULL, &info));
            cr_assert_str_eq(info.note, rows[i].note ? rows[i].note : "");
            cr_assert(info.trajectory == rows[i].trajectory && !info.labels.incomplete);
            for (int label = 0; label < QCU_LABEL_COUNT; ++label)
                cr_assert_str_eq(info.labels.text[label], i ? "" : rows[i].labels->text[label]);
        }
    }
    FAILS(w, qcu_check_write(w->context, "f.milc", &(qcu_write_params){.note = "a"}),
          QCU_ERROR_ARGUMENT, "nersc or ildg");
}

CASE(files, other_codes_labels_are_found_or_reported_as_too_long) {
    world *w = open_world(2, 2, 2, 2);
    const matrix *links = links_of(w, new_gauge(w, 0.4));
    const file_image nersc = edit_header(
        write_image(&w->lattice, links, (file_style){.format = QCU_FORMAT_NERSC}), "LABEL = a = b",
        "ensemble_label = Beta=5.55 \nSEQUENCE_NUMBER = 01000\nENSEMBLE_ID = ukqcd", false);
    qcu_file_info info;
    cr_assert(qcu_file_inspect(save_image(nersc), NULL, &info) == QCU_OK &&
              info.trajectory == 1000);
    cr_assert_str_eq(info.labels.text[QCU_LABEL_ENSEMBLE_LABEL], "Beta=5.55");
    cr_assert_str_eq(info.labels.text[QCU_LABEL_ENSEMBLE_ID], "ukqcd");
    const file_style style = {
        QCU_FORMAT_ILDG,
        .xlf_info = formatted(" trajectory nr = \n trajectory nr = 7\n%s", awkward_text("x"))};
    cr_assert_eq(qcu_file_inspect(save_image(write_image(&w->lattice, links, style)), NULL, &info),
                 QCU_OK);
    cr_assert(info.trajectory == 7 && info.labels.incomplete &&
              !info.labels.text[QCU_LABEL_XLF_INFO][0]);
}

/* QDP++ and GLU read a line into 128 bytes, and MILC and GLU have room for 512 keys. PyQUDA decodes
 * a line and splits it into exactly two parts. Grid drops all blanks, and then looks for
 * END_HEADER. */
CASE(files, nersc_headers_suit_the_readers_of_other_codes) {
    world *w = open_world(2, 2, 2, 2);
    const char *path = written(w, awkward_params(QCU_FORMAT_NERSC)), *text = file_text(path),
               *line = text;
    size_t size = 0;
    cr_assert(file_bytes(path, &size) && strncmp(line, "BEGIN_HEADER\n", 13) == 0);
    for (int keys = 0;; ++keys) {
        line = strchr(line, '\n') + 1;
        const size_t length = strcspn(line, "\n");
        char packed[128] = "";
        int signs = 0;
        cr_assert(length < 120 && keys < 512);
        for (size_t i = 0, used = 0; i < length; ++i) {
            cr_assert(line[i] >= ' ' && line[i] <= '~');
            signs += line[i] == '=';
            if (line[i] != ' ')
                packed[used++] = line[i];
        }
        if (strstr(packed, "END_HEADER"))
            break;
        cr_assert(signs == 1 && strstr(line, " = ") < line + length - 3, "%.120s", line);
    }
    cr_assert_eq(size - (size_t)(strchr(line, '\n') + 1 - text), 576 * (size_t)w->lattice.volume);
}

typedef struct record {
    const char *type, *data;
    size_t bytes;
    bool first, last;
} record;

/* As c-lime does, this insists that a message begins exactly where the one before it ends. */
static int lime_records(const char *path, record records[16]) {
    size_t size = 0;
    size_t at = 0;
    const unsigned char *bytes = file_bytes(path, &size);
    int count = 0;
    for (; at < size; ++count) {
        const unsigned char *header = bytes + at;
        record r = {(const char *)header + 16, (const char *)header + 144, 0, header[6] & 0x80,
                    header[6] & 0x40};
        for (int i = 8; i < 16; ++i)
            r.bytes = r.bytes << 8 | header[i];
        cr_assert(count < 16 && memcmp(header, "\x45\x67\x89\xab\0\1", 6) == 0 &&
                  r.first == (count == 0 || records[count - 1].last));
        records[count] = r;
        at += 144 + (r.bytes + 7) / 8 * 8;
    }
    cr_assert(at == size && count > 0 && records[count - 1].last);
    return count;
}

static long tag_number(record r, const char *tag) {
    const char *found = strstr(formatted("%.*s", (int)r.bytes, r.data), formatted("<%s>", tag));
    cr_assert(found, "%s lacks %s", r.type, tag);
    return strtol(found + strlen(tag) + 2, NULL, 10);
}

/* QIO takes the first four records by their place, the sizes from the third, and the checksum from
 * just after the links; with another first record it assumes SU(3) and verifies nothing. Grid
 * insists on ildg-format before the links, a logical file name and a checksum. */
CASE(files, ildg_files_suit_qio_and_grid) {
    const char *const types[] = {
        "scidac-private-file-xml", "scidac-file-xml", "scidac-private-record-xml",
        "scidac-record-xml",       "ildg-format",     "ildg-data-lfn",
        "ildg-binary-data",        "scidac-checksum"};
    for (int colours = 2; colours <= 3; ++colours) {
        use_colours(colours);
        world *w = open_world(2, 4, 6, 2);
        const int *e = w->lattice.extent;
        const qcu_write_params params =
            colours == 3 ? awkward_params(QCU_FORMAT_ILDG)
                         : (qcu_write_params){QCU_FORMAT_ILDG, .precision = QCU_F32};
        record r[16] = {0};
        cr_assert_geq(lime_records(written(w, params), r), COUNT(types));
        for (int i = 0; i < COUNT(types); ++i)
            cr_assert(r[i].type && strcmp(r[i].type, types[i]) == 0 && r[i].bytes > 0 &&
                          r[i].last == (i == 1 || i == 7),
                      "record %d", i);
        cr_assert(
            strstr(r[0].data, formatted("<dims>%d %d %d %d </dims>", e[0], e[1], e[2], e[3])) &&
            tag_number(r[0], "spacetime") == 4 && tag_number(r[0], "volfmt") == 0);
        cr_assert(tag_number(r[2], "colors") == colours && tag_number(r[2], "recordtype") == 0 &&
                  strstr(r[2].data, colours == 3 ? "<precision>D<" : "<precision>F<"));
        cr_assert(tag_number(r[2], "datacount") == 4 &&
                  tag_number(r[2], "typesize") * 4 * w->lattice.volume == (long)r[6].bytes);
        cr_assert(tag_number(r[4], "precision") == (colours == 3 ? 64 : 32) &&
                  tag_number(r[4], "lz") == e[2]);
    }
}

/* The links of an f64 NERSC file of 2^4, which are its last bytes. */
static matrix *decoded(const char *path, int colours) {
    size_t size = 0;
    const unsigned char *bytes = file_bytes(path, &size);
    matrix *links = case_memory(64, sizeof *links);
    cr_assert(bytes, "%s is missing", path);
    bytes += size - 1024 * (size_t)(colours * colours);
    for (int n = 0; n < 128 * colours * colours; ++n) {
        uint64_t bits = 0;
        for (int i = 0; i < 8; ++i)
            bits = bits << 8 | *bytes++;
        memcpy((double *)&links[n / 2 / colours / colours]
                       .e[n / 2 / colours % colours][n / 2 % colours] +
                   n % 2,
               &bits, 8);
    }
    return links;
}

CASE(files, those_of_version_0_1_0_read_whole) {
    const char *const names[] = {"su3.nersc",   "su3_two_rows.nersc", "su3.lime", "su3.milc",
                                 "su3.openqcd", "su2.nersc",          "su2.lime", "su2.su2hmc"};
    char note[768] = " Mixed Case, a=b, 100%3D, \xC3\xA9, END_HEADER ";
    for (int i = 40; i < 767; ++i)
        note[i] = (char)(i < 766 ? 'a' + i % 26 : ' ');
    for (int i = 0; i < COUNT(names); ++i) {
        use_colours(names[i][2] - '0');
        world *w = open_single(&(world){.lattice.extent = {2, 2, 2, 2}});
        qcu_gauge *gauge = new_gauge(w, 0);
        qcu_file_info info;
        OK(w, qcu_gauge_read(w->context, gauge, built_file(formatted("stored/%s", names[i])), NULL,
                             &info));
        AT_MOST(
            distance(links_of(w, gauge),
                     decoded(built_file(formatted("stored/%.3s.nersc", names[i])), case_colours()),
                     576),
            info.precision == QCU_F32          ? 1e-7
            : info.format == QCU_FORMAT_SU2HMC ? 1e-15
                                               : 0);
        cr_assert(strcmp(info.note, i ? "" : note) == 0 &&
                  info.seed == (info.format == QCU_FORMAT_SU2HMC ? 77 : 0));
    }
}
