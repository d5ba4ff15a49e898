#include "writers.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

static file_image empty_image(size_t room) {
    return (file_image){.bytes = case_memory(room + 8192, 1)};
}

static void append(file_image *image, const void *data, size_t bytes) {
    memcpy(image->bytes + image->size, data, bytes);
    image->size += bytes;
}

static void append_integer(file_image *image, uint64_t value, int bytes, bool little) {
    for (int i = 0; i < bytes; ++i)
        image->bytes[image->size++] = (unsigned char)(value >> 8 * (little ? i : bytes - 1 - i));
}

static uint64_t bits_of(double value, bool single) {
    const float rounded = (float)value;
    uint32_t word = 0;
    uint64_t words = 0;
    memcpy(&word, &rounded, 4);
    memcpy(&words, &value, 8);
    return single ? word : words;
}

static uint32_t rotated(uint32_t word, size_t by) {
    return by ? word << by | word >> (32 - by) : word;
}

/* NERSC's sum, and MILC's two. */
typedef struct word_sums {
    uint32_t plain, by_29, by_31;
} word_sums;

static void append_link(file_image *image, matrix u, file_style style, word_sums *sums) {
    const int colours = case_colours(), rows = colours - (style.two_rows || style.short_su2);
    const double quaternion[4] = {creal(u.e[1][1]), cimag(u.e[1][0]), creal(u.e[1][0]),
                                  -cimag(u.e[1][1])};
    for (int n = 0; n < 2 * colours * rows; ++n) {
        const number z = u.e[n / 2 / colours][n / 2 % colours];
        const double real = style.short_su2 && style.format == QCU_FORMAT_HIREP ? quaternion[n % 4]
                            : n % 2                                             ? cimag(z)
                                                                                : creal(z);
        const uint64_t bits = bits_of(real, style.single);
        sums->plain += (uint32_t)bits + (uint32_t)(bits >> 32);
        sums->by_29 ^= rotated((uint32_t)bits, image->size / 4 % 29);
        sums->by_31 ^= rotated((uint32_t)bits, image->size / 4 % 31);
        append_integer(image, bits, style.single ? 4 : 8, style.little);
    }
}

static file_image link_bytes(const lattice *l, const matrix *links, file_style style,
                             word_sums *sums) {
    const lattice z_fastest = {{l->extent[2], l->extent[1], l->extent[0], l->extent[3]}, l->volume};
    file_image image = empty_image(576 * (size_t)l->volume);
    for (int n = 0; n < l->volume; ++n) {
        const int x[4] = {coordinate(&z_fastest, n, 2), coordinate(&z_fastest, n, 1),
                          coordinate(&z_fastest, n, 0), coordinate(&z_fastest, n, 3)};
        for (int slot = 0; slot < 4; ++slot) {
            const int site = site_at(l, x), mu = (slot + 3) % 4;
            if (style.format == QCU_FORMAT_HIREP) {
                append_link(&image, links[4 * site + mu], style, sums);
            } else if (style.format != QCU_FORMAT_OPENQCD) {
                append_link(
                    &image,
                    links[4 * n + (style.format == QCU_FORMAT_DDALPHAAMG ? 3 - slot : slot)], style,
                    sums);
            } else if (is_among(l, site, QCU_ODD_SITES)) {
                append_link(&image, links[4 * site + mu], style, sums);
                append_link(&image, links[4 * neighbour(l, site, mu, -1) + mu], style, sums);
            }
        }
    }
    return image;
}

static void append_record(file_image *image, const char *type, const void *data, size_t bytes) {
    char name[128] = {0};
    snprintf(name, sizeof name, "%s", type);
    append_integer(image, 0x456789ab00010000, 8, false);
    append_integer(image, bytes, 8, false);
    append(image, name, sizeof name);
    image->links_at = strstr(type, "binary") ? image->size : image->links_at;
    append(image, data, bytes);
    image->size += (8 - bytes % 8) % 8;
}

static void append_lime(file_image *image, const lattice *l, file_image data, file_style style) {
    const int *e = l->extent;
    const size_t site_bytes = data.size / (size_t)l->volume;
    char text[400];
    if (style.xlf_info)
        append_record(image, "xlf-info", style.xlf_info, strlen(style.xlf_info));
    if (style.format == QCU_FORMAT_SCIDAC) {
        snprintf(text, sizeof text,
                 "<scidacFile><dims>%d %d %d %d </dims><volfmt>0</volfmt></scidacFile>", e[0], e[1],
                 e[2], e[3]);
        append_record(image, "scidac-private-file-xml", text, strlen(text) + 1);
        snprintf(text, sizeof text,
                 "<precision>%c</precision><colors>3</colors><typesize>%zu</typesize><datacount>4</"
                 "datacount>",
                 style.single ? 'F' : 'D', site_bytes / 4);
        append_record(image, "scidac-private-record-xml", text, strlen(text) + 1);
    } else if (!style.bare) {
        append_record(image, "someone-elses-record", "<lx>99</lx>", 11);
        snprintf(text, sizeof text,
                 "\n<?xml a=\"?><field> su3gauge </field><precision>%d</precision><lx> "
                 "%d</lx><ly>%d </ly><lz>%d</lz><lt>%d</lt>",
                 style.single ? 32 : 64, e[0], e[1], e[2], e[3]);
        append_record(image, "ildg-format", text, strlen(text));
    }
    append_record(image,
                  style.format == QCU_FORMAT_ILDG ? "ildg-binary-data" : "scidac-binary-data",
                  data.bytes, data.size);
    uint32_t a = 0, b = 0;
    for (size_t site = 0; site < (size_t)l->volume; ++site) {
        const uint32_t crc = (uint32_t)crc32(0, data.bytes + site * site_bytes, (uInt)site_bytes);
        a ^= rotated(crc, site % 29);
        b ^= rotated(crc, site % 31);
    }
    snprintf(text, sizeof text, "<suma>%x</suma><sumb>%x</sumb>", a, b);
    if (!style.bare)
        append_record(image, "scidac-checksum", text, strlen(text));
}

double mean_plaquette(const lattice *l, const matrix *links) {
    return (reference_plaquette(l, links, false) + reference_plaquette(l, links, true)) / 2;
}

file_image write_image(const lattice *l, const matrix *links, file_style style) {
    const int *e = l->extent;
    const double plaquette = style.plaquette ? style.plaquette : mean_plaquette(l, links);
    word_sums sums = {0};
    const file_image data = link_bytes(l, links, style, &sums);
    file_image image = empty_image(data.size);
    if (style.format == QCU_FORMAT_ILDG || style.format == QCU_FORMAT_SCIDAC) {
        append_lime(&image, l, data, style);
        return image;
    }
    if (style.format == QCU_FORMAT_NERSC) {
        image.size = (size_t)snprintf(
            (char *)image.bytes, 1000,
            "BEGIN_HEADER\nCHECKSUM = %x\nLABEL = a = b\nEMPTY = \nDATATYPE = "
            "4D_SU%d_GAUGE%s\nDIMENSION_1 = %d\nDIMENSION_2 = %d\nDIMENSION_3 = %d\n"
            "DIMENSION_4 = %d\nPLAQUETTE  = %.6f\nFLOATING_POINT = IEEE%d%s\nEND_HEADER\n",
            sums.plain, case_colours(),
            style.two_rows || style.short_su2 ? ""
            : case_colours() == 2             ? "_2x2"
                                              : "_3x3",
            e[0], e[1], e[2], e[3], plaquette, style.single ? 32 : 64,
            style.bare     ? ""
            : style.little ? "LITTLE"
                           : "BIG");
    } else if (style.format == QCU_FORMAT_MILC) {
        const uint32_t header[24] = {20103,          (uint32_t)e[0], (uint32_t)e[1],
                                     (uint32_t)e[2], (uint32_t)e[3], [22] = sums.by_29,
                                     sums.by_31};
        for (int i = 0; i < 24; ++i)
            append_integer(&image, header[i], 4, style.little);
    } else if (style.format == QCU_FORMAT_HIREP) {
        for (int i = 0; i < 5; ++i)
            append_integer(&image, i ? (uint64_t)e[(i + 2) % 4] : (uint64_t)case_colours(), 4,
                           false);
        append_integer(&image, bits_of(plaquette, false), 8, false);
    } else {
        for (int i = 0; i < 4; ++i)
            append_integer(&image,
                           (uint64_t)e[style.format == QCU_FORMAT_OPENQCD ? (i + 3) % 4 : 3 - i], 4,
                           true);
        append_integer(&image, bits_of(3 * plaquette, false), 8, true);
    }
    image.links_at = image.size;
    append(&image, data.bytes, data.size);
    return image;
}

file_image edit_header(file_image image, const char *old, const char *replacement, bool every) {
    file_image edited = empty_image(image.size + strlen(replacement) * (every ? 100 : 1));
    int edits = 0;
    for (size_t at = 0; at < image.links_at;) {
        const bool here = (every || edits == 0) && memcmp(image.bytes + at, old, strlen(old)) == 0;
        append(&edited, here ? (const void *)replacement : image.bytes + at,
               here ? strlen(replacement) : 1);
        at += here ? strlen(old) : 1;
        edits += here;
    }
    cr_assert(edits > 0, "the header has no \"%s\"", old);
    edited.links_at = edited.size;
    append(&edited, image.bytes + image.links_at, image.size - image.links_at);
    return edited;
}

static void remove_file(void *path) {
    int barrier = 0;
    merge_over_ranks(&barrier, sizeof barrier);
    if (case_rank() == 0)
        unlink(path);
}

const char *save_image(file_image image) {
    enum { ROOM = 512 };
    char *path = case_memory(ROOM, 1);
    if (case_rank() == 0) {
        const char *folder = getenv("TMPDIR");
        snprintf(path, ROOM, "%s/qcu test-XXXXXX", folder ? folder : "/tmp");
        const int file = mkstemp(path);
        cr_assert(file >= 0 && write(file, image.bytes, image.size) == (ssize_t)image.size &&
                  close(file) == 0);
    }
    merge_over_ranks(path, ROOM);
    return case_owns(path, remove_file);
}

const char *built_file(const char *name) {
    const char *programs = getenv("QCU_TEST_BIN");
    return formatted("%s/../lib/%s", programs && *programs ? programs : QCU_BUILD_BIN, name);
}

int files_in(const char *folder) {
    DIR *listing = opendir(folder);
    int count = -2;
    while (listing && readdir(listing))
        ++count;
    cr_assert(listing && closedir(listing) == 0);
    merge_over_ranks(&(char){0}, 1);
    return count;
}

void empty_folder(const char *folder) {
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        unlinkat(dirfd(listing), entry->d_name, 0);
    cr_assert(listing && closedir(listing) == 0);
}
