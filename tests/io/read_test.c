#include "writers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const file_style styles[] = {
    {.format = QCU_FORMAT_NERSC},
    {.format = QCU_FORMAT_ILDG},
    {.format = QCU_FORMAT_SCIDAC, .single = true},
    {.format = QCU_FORMAT_MILC, .single = true},
    {.format = QCU_FORMAT_OPENQCD, .little = true},
    {.format = QCU_FORMAT_DDALPHAAMG, .little = true},
    {.format = QCU_FORMAT_NERSC, .single = true, .two_rows = true},
    {.format = QCU_FORMAT_NERSC, .little = true, .two_rows = true},
    {.format = QCU_FORMAT_NERSC, .single = true, .bare = true},
    {.format = QCU_FORMAT_NERSC, .single = true, .little = true, .bare = true},
    {.format = QCU_FORMAT_NERSC, .little = true, .bare = true},
    {.format = QCU_FORMAT_ILDG, .single = true},
    {.format = QCU_FORMAT_SCIDAC},
    {.format = QCU_FORMAT_MILC, .single = true, .little = true},
};

/* The first rows have one style of each SU(3) format. */
enum { FORMATS = QCU_FORMAT_DDALPHAAMG };

static qcu_file_info check_read(world *w, const char *path, const qcu_file_params *params,
                                const matrix *links, double tolerance) {
    qcu_gauge *gauge = new_gauge(w, 0);
    qcu_file_info info;
    OK(w, qcu_gauge_read(w->context, gauge, path, params, &info));
    AT_MOST(distance(links_of(w, gauge), links, 36 * (size_t)w->lattice.volume), tolerance);
    return info;
}

CASE(files, every_format_gives_back_its_links) {
    world *w = open_world(4, 2, 6, 8);
    const matrix *links = links_of(w, new_gauge(w, 0.4));
    for (int i = 0; i < COUNT(styles); ++i) {
        const char *path = save_image(write_image(&w->lattice, links, styles[i]));
        qcu_file_info info;
        cr_assert_eq(
            qcu_file_inspect(path, &(qcu_file_params){.communicator = case_settings().communicator},
                             &info),
            QCU_OK, "%s", info.message);
        cr_assert(info.format == styles[i].format && info.colours == 3 &&
                  info.precision == (styles[i].single ? QCU_F32 : QCU_F64));
        cr_assert(memcmp(info.lattice, w->lattice.extent, sizeof info.lattice) == 0, "%s",
                  qcu_format_name(info.format));
        check_read(w, path, NULL, links, styles[i].single ? 1e-7 : styles[i].two_rows ? 1e-15 : 0);
    }
}

/* On a hot field a sample of plaquettes cannot tell the two formats apart. */
CASE(files, openqcd_and_ddalphaamg_are_told_apart_on_hot_fields) {
    for (int k = 0; k < 4; ++k) {
        world *w = k % 2 ? open_world(4, 2, 6, 4) : open_world(12, 2, 12, 2);
        const matrix *links = links_of(w, new_gauge(w, 5));
        const char *path = save_image(write_image(&w->lattice, links, styles[4 + k / 2]));
        qcu_file_info info;
        cr_assert_eq(qcu_file_inspect(path, NULL, &info), QCU_OK);
        cr_assert(memcmp(info.lattice, w->lattice.extent, sizeof info.lattice) == 0);
        cr_assert_eq(check_read(w, path, NULL, links, 0).format, styles[4 + k / 2].format);
    }
}

CASE(files, unit_links_of_openqcd_need_their_lattice) {
    world *w = open_world(2, 2, 10, 2);
    const matrix *links = links_of(w, new_gauge(w, 0));
    const char *path = save_image(write_image(&w->lattice, links, styles[4]));
    qcu_file_info info;
    cr_assert(qcu_file_inspect(path, NULL, &info) == QCU_ERROR_FORMAT &&
              strstr(info.message, "give the lattice"));
    check_read(w, path, NULL, links, 0);
}

CASE(files, a_bare_record_needs_its_lattice) {
    world *w = open_small_world();
    const matrix *links = links_of(w, new_gauge(w, 0.4));
    const char *path = save_image(
        write_image(&w->lattice, links, (file_style){.format = QCU_FORMAT_ILDG, .bare = true}));
    qcu_file_info info;
    cr_assert_eq(qcu_file_inspect(path, NULL, &info), QCU_ERROR_FORMAT);
    cr_assert(strstr(info.message, "does not state its lattice"));
    cr_assert_not(check_read(w, path, NULL, links, 0).has_checksum);
}

CASE(files, damage_is_found_and_the_field_is_kept) {
    world *w = open_small_world();
    qcu_gauge *gauge = new_gauge(w, 0.3);
    const matrix *before = links_of(w, gauge), *links = links_of(w, new_gauge(w, 0.4));
    qcu_dirac *dirac = new_dirac(w, gauge, clover_params());
    const site_vector *in = random_vector(w, 1),
                      *out = applied(w, dirac, QCU_FULL, QCU_PLAIN, QCU_F64, QCU_ALL_SITES, in);
    for (int i = 0; i < FORMATS; ++i) {
        file_image image = write_image(&w->lattice, links, styles[i]);
        image
            .bytes[image.links_at + 280 * (size_t)w->lattice.volume + (styles[i].little ? 6 : 2)] ^=
            8;
        const char *path = save_image(image);
        FAILS(w, qcu_gauge_read(w->context, gauge, path, NULL, NULL), QCU_ERROR_CHECKSUM,
              i < 4 ? "the checksum is stated as" : "the plaquette is stated as");
        if (i > 0 && i < 4)
            check_read(w, path, &(qcu_file_params){.ignore_checksum = true}, links, 1e-3);
        image.size -= 600;
        FAILS(w, qcu_gauge_read(w->context, gauge, save_image(image), NULL, NULL), QCU_ERROR_FORMAT,
              "cut short");
    }
    cr_assert(same_link_bits(w, links_of(w, gauge), before));
    cr_assert(same_vector_bits(
        w, applied(w, dirac, QCU_FULL, QCU_PLAIN, QCU_F64, QCU_ALL_SITES, in), out));
}

CASE(files, nersc_headers_read_as_editors_leave_them) {
    world *w = open_small_world();
    const matrix *links = links_of(w, new_gauge(w, 0.4));
    const file_image image = write_image(&w->lattice, links, styles[0]);
    const char *const edits[][2] = {{"\n", "\r\n"},
                                    {"\n", " \t\n"},
                                    {" = ", "="},
                                    {" = ", "\t=\t"},
                                    {"BEGIN_", "\xEF\xBB\xBF\nBEGIN_"},
                                    {"\nDIM", "\n\n  DIM"},
                                    {"DIMENSION", "dimension"},
                                    {"BEGIN_HEADER", "begin_header"},
                                    {"CHECKSUM = ", "CHECKSUM = 0x"},
                                    {"CHECKSUM", "NOTHING"}};
    for (int i = 0; i < COUNT(edits); ++i)
        check_read(w, save_image(edit_header(image, edits[i][0], edits[i][1], true)), NULL, links,
                   0);
}

CASE(files, faults_in_a_header_are_named) {
    world *w = open_small_world();
    qcu_gauge *gauge = new_gauge(w, 0.4);
    const matrix *links = links_of(w, gauge);
    const struct {
        int style;
        const char *old, *replacement, *words;
    } rows[] = {{0, "DIMENSION_3", "DIMENSION_5", "lacks DIMENSION_3"},
                {0, "DIMENSION_1 = ", "DIMENSION_1 = 1e", "DIMENSION_1 is"},
                {0, "DIMENSION_2 = ", "DIMENSION_2 = 9999999", "cut short"},
                {0, "_3x3", "", "too long"},
                {0, "GAUGE", "SPINOR", "DATATYPE is"},
                {0, "IEEE", "TIDSP", "FLOATING_POINT is"},
                {0, "END_HEADER", "END", "no END_HEADER"},
                {0, "CHECKSUM = ", "CHECKSUM = z", "CHECKSUM is"},
                {0, "= 0.", "= 0,", "PLAQUETTE is"},
                {0, "BEGIN", "START", "no NERSC, ILDG"},
                {0, "BEGIN", "\x1f\x8b\x08", "gunzip"},
                {1, "su3gauge", "u1_gauge", "no SU(2) or SU(3)"},
                {1, "<precision>64", "<precision>16", "<precision> is 16"},
                {1, "<lx> ", "<lx>-", "<lx> is"},
                {2, "<volfmt>0", "<volfmt>1", "partitioned"},
                {2, "<datacount>4", "<datacount>1", "not the four links"}};
    for (int i = 0; i < COUNT(rows); ++i) {
        const file_image image = edit_header(write_image(&w->lattice, links, styles[rows[i].style]),
                                             rows[i].old, rows[i].replacement, false);
        FAILS(w, qcu_gauge_read(w->context, gauge, save_image(image), NULL, NULL), QCU_ERROR_FORMAT,
              rows[i].words);
    }
    const file_image image = write_image(&w->lattice, links, styles[0]);
    FAILS(w,
          qcu_gauge_read(w->context, gauge, save_image(edit_header(image, "= 0.", "= 0.0", false)),
                         NULL, NULL),
          QCU_ERROR_CHECKSUM, "plaquette");
    FAILS(w,
          qcu_gauge_read(w->context, gauge, save_image(image),
                         &(qcu_file_params){.format = QCU_FORMAT_MILC}, NULL),
          QCU_ERROR_MISMATCH, "nersc, not milc");
    world *other = open_world(4, 4, 4, 2 * w->lattice.extent[3]);
    FAILS(other, qcu_gauge_read(other->context, new_gauge(other, 0), save_image(image), NULL, NULL),
          QCU_ERROR_MISMATCH, "the file's lattice is");
}

CASE(files, a_file_that_one_rank_cannot_read_fails_on_all) {
    world *w = open_small_world();
    qcu_gauge *gauge = new_gauge(w, 0.4);
    file_image image = write_image(&w->lattice, links_of(w, gauge), styles[1]);
    const char *path = save_image(image),
               *mine = case_rank() == case_ranks() - 1 ? "/no/such/file" : path;
    qcu_file_info info;
    FAILS(w, qcu_gauge_read(w->context, gauge, mine, NULL, NULL), QCU_ERROR_FILE,
          "/no/such/file: No such file");
    cr_assert_eq(qcu_file_inspect(
                     mine, &(qcu_file_params){.communicator = case_settings().communicator}, &info),
                 QCU_ERROR_FILE);
    FAILS(w, qcu_gauge_read(w->context, gauge, "/", NULL, NULL), QCU_ERROR_FILE, "directory");
    image.size = 0;
    FAILS(w, qcu_gauge_read(w->context, gauge, save_image(image), NULL, NULL), QCU_ERROR_FORMAT,
          "empty");
    OK(w, qcu_gauge_read(w->context, gauge, path, NULL, NULL));
}

CASE(files, a_stored_boundary_sign_is_taken_out) {
    world *w = open_small_world();
    const qcu_gauge *gauge = new_gauge(w, 0.4);
    const matrix *links = links_of(w, gauge), minus = {{{-1, 0, 0}, {0, -1, 0}, {0, 0, -1}}};
    matrix *with_sign = links_of(w, gauge);
    for (int site = 0; site < w->lattice.volume; ++site)
        if (coordinate(&w->lattice, site, 3) == w->lattice.extent[3] - 1)
            with_sign[4 * site + 3] = times(minus, links[4 * site + 3]);
    const char *path = save_image(write_image(&w->lattice, with_sign, styles[1]));
    const qcu_file_info info = check_read(w, path, NULL, links, 0);
    cr_assert(info.boundary_sign[3] && !info.boundary_sign[0] && !info.boundary_sign[1] &&
              !info.boundary_sign[2]);
    check_read(w, path, &(qcu_file_params){.keep_boundary_signs = true}, with_sign, 0);
}

/* Under the sanitizers this also finds reads past a buffer. */
CASE(fuzz, a_mangled_file_is_refused_or_read_right) {
    world *w = open_world(2, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.4);
    const matrix *links = links_of(w, gauge);
    const number *noise = random_numbers(600, 3);
    char *overlong = case_memory(5000, 1);
    memset(overlong, '9', 4999);
    for (int k = 0; k < 600; ++k) {
        file_image image = write_image(&w->lattice, links, styles[k % FORMATS]);
        const size_t at = (size_t)((creal(noise[k]) + 1) / 2 * (double)image.links_at);
        if (k / FORMATS % 4 == 0)
            image.size = at;
        else if (k % FORMATS == 0 && k / FORMATS % 4 == 1)
            image = edit_header(image, (char[]){(char)image.bytes[at], '\0'}, overlong, false);
        else
            image.bytes[at] = (unsigned char)(128 * (cimag(noise[k]) + 1));
        if (qcu_gauge_read(w->context, gauge, save_image(image), NULL, NULL) == QCU_OK)
            AT_MOST(distance(links_of(w, gauge), links, 36 * (size_t)w->lattice.volume), 1e-7);
    }
}
