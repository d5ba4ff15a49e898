#include "writers.h"

#include "support/ledger.h"
#include "support/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const file_style styles[] = {
    {.format = QCU_FORMAT_NERSC},
    {.format = QCU_FORMAT_ILDG},
    {.format = QCU_FORMAT_SCIDAC, .single = true},
    {.format = QCU_FORMAT_MILC, .single = true},
    {.format = QCU_FORMAT_OPENQCD, .little = true},
    {.format = QCU_FORMAT_DDALPHAAMG, .little = true},
    {.format = QCU_FORMAT_HIREP},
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
enum { FORMATS = QCU_FORMAT_HIREP };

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

/* A slice of more than 256 kB is read and written in pieces. */
CASE(files, large_slices_keep_their_links_and_checksums) {
    world *w = open_world(10, 10, 10, 2);
    const qcu_gauge *gauge = new_gauge(w, 0.4);
    const matrix *links = links_of(w, gauge);
    for (int i = 0; i < 4; i += 1 + i) {
        const char *path = formatted("%s/field", new_folder());
        const double tolerance = styles[i].single ? 1e-7 : 0;
        check_read(w, save_image(write_image(&w->lattice, links, styles[i])), NULL, links,
                   tolerance);
        OK(w, qcu_gauge_write(w->context, gauge, path,
                              &(qcu_write_params){.format = styles[i].format}));
        cr_assert(check_read(w, path, NULL, links, tolerance).has_checksum);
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
        /* Without a true plaquette, nothing tells these two apart on so smooth a field. */
        qcu_file_params anyway = {.ignore_checksum = true};
        if (styles[i].format == QCU_FORMAT_OPENQCD || styles[i].format == QCU_FORMAT_DDALPHAAMG)
            anyway.format = styles[i].format;
        cr_assert_eq(check_read(w, path, &anyway, links, 1e-2).format, styles[i].format);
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
                                    {"END_HEADER\n", "END_HEADER\n \r\n\n"},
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
                {0, "BEGIN", "BZh9", "bunzip2"},
                {0, "BEGIN", "\3757zXZ", "unxz"},
                {0, "BEGIN", "\x28\xb5\x2f\xfd", "unzstd"},
                {0, "BEGIN", "PK\3\4", "with unzip"},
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
    int ends[2];
    cr_assert(pipe(ends) == 0 && write(ends[1], "BEGIN", 5) == 5);
    FAILS(w, qcu_gauge_read(w->context, gauge, formatted("/dev/fd/%d", ends[0]), NULL, NULL),
          QCU_ERROR_FILE, "is a pipe");
    cr_assert(close(ends[0]) == 0 && close(ends[1]) == 0);
    image.size = 0;
    FAILS(w, qcu_gauge_read(w->context, gauge, save_image(image), NULL, NULL), QCU_ERROR_FORMAT,
          "empty");
    OK(w, qcu_gauge_read(w->context, gauge, path, NULL, NULL));
}

CASE(files, a_stored_boundary_sign_stays_and_must_be_reckoned_with) {
    world *w = open_small_world();
    const qcu_gauge *gauge = new_gauge(w, 0.4);
    const matrix *links = links_of(w, gauge), minus = {{{-1, 0, 0}, {0, -1, 0}, {0, 0, -1}}};
    matrix *with_sign = links_of(w, gauge);
    for (int site = 0; site < w->lattice.volume; ++site)
        if (coordinate(&w->lattice, site, 3) == w->lattice.extent[3] - 1)
            with_sign[4 * site + 3] = times(minus, links[4 * site + 3]);
    const char *path = save_image(write_image(&w->lattice, with_sign, styles[1]));
    const qcu_file_info info = check_read(w, path, NULL, with_sign, 0);
    cr_assert(info.boundary_sign[3] && !info.boundary_sign[0] && !info.boundary_sign[1] &&
              !info.boundary_sign[2]);
    cr_assert(check_read(w, path, &(qcu_file_params){.remove_boundary_signs = true}, links, 0)
                  .boundary_sign[3]);
    qcu_gauge *read = new_gauge(w, 0);
    qcu_dirac *dirac = new_dirac(w, read, clover_params());
    OK(w, qcu_gauge_read(w->context, read, path, NULL, NULL));
    FAILS(w, qcu_dirac_prepare(w->context, dirac, QCU_F64, NULL), QCU_ERROR_MISMATCH,
          "antiperiodic sign");
    FAILS(w,
          qcu_gauge_write(w->context, read, path,
                          &(qcu_write_params){.two_rows = true, .overwrite = true}),
          QCU_ERROR_MISMATCH, "two rows would not hold");
    OK(w, qcu_gauge_read(w->context, read, path, &(qcu_file_params){.remove_boundary_signs = true},
                         NULL));
    OK(w, qcu_dirac_prepare(w->context, dirac, QCU_F64, NULL));
}

CASE(files, the_plaquette_in_xlf_info_counts_in_both_normalisations) {
    world *w = open_world(2, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.4);
    const matrix *links = links_of(w, gauge);
    const double plaquette = mean_plaquette(&w->lattice, links);
    const double stated[] = {plaquette, 6 * w->lattice.volume * plaquette, 0, plaquette + 1e-3};
    for (int i = 0; i < COUNT(stated); ++i) {
        const file_style style = {QCU_FORMAT_ILDG,
                                  .xlf_info =
                                      formatted("plaquette = %f\n trajectory nr = \n", stated[i])};
        const char *path = save_image(write_image(&w->lattice, links, style));
        if (i == 3)
            FAILS(w, qcu_gauge_read(w->context, gauge, path, NULL, NULL), QCU_ERROR_CHECKSUM,
                  formatted("stated as %.6g, but the links give %.12g", stated[i], plaquette));
        cr_assert_eq(
            isnan(check_read(w, path, &(qcu_file_params){.ignore_checksum = i == 3}, links, 0)
                      .plaquette) != 0,
            i == 2);
    }
}

CASE(files, su2_links_are_read_as_matrices_first_rows_and_quaternions) {
    use_colours(2);
    world *w = open_world(4, 2, 6, 4);
    const matrix *links = links_of(w, new_gauge(w, 0.6));
    const file_style rows[] = {
        {.format = QCU_FORMAT_HIREP},
        {QCU_FORMAT_HIREP, .short_su2 = true},
        {QCU_FORMAT_NERSC, .short_su2 = true},
        {QCU_FORMAT_NERSC, .short_su2 = true, .single = true, .little = true, .bare = true}};
    for (int i = 0; i < COUNT(rows); ++i) {
        file_image image = write_image(&w->lattice, links, rows[i]);
        check_read(w, save_image(image), NULL, links, rows[i].single ? 1e-7 : 1e-15);
        image.size -= 32;
        FAILS(w, qcu_gauge_read(w->context, new_gauge(w, 0), save_image(image), NULL, NULL),
              QCU_ERROR_FORMAT, "cut short");
    }
}

/* The NERSC header has no checksum, and a plaquette that the damage moves by less than its digits.
 */
CASE(files, a_zeroed_block_is_found_where_no_checksum_would) {
    world *w = open_small_world();
    qcu_gauge *gauge = new_gauge(w, 0.2);
    const matrix *links = links_of(w, gauge);
    const file_image nersc = edit_header(
        write_image(&w->lattice, links, (file_style){QCU_FORMAT_NERSC, .plaquette = 0.5}),
        "CHECKSUM", "NOTHING", false);
    const char *rough = formatted("= %.1f", mean_plaquette(&w->lattice, links));
    const file_image images[] = {
        write_image(&w->lattice, links, (file_style){QCU_FORMAT_ILDG, .bare = true}),
        write_image(&w->lattice, links,
                    (file_style){QCU_FORMAT_ILDG, .bare = true, .single = true}),
        edit_header(nersc, "= 0.500000", rough, false)};
    for (int i = 0; i < COUNT(images); ++i) {
        check_read(w, save_image(images[i]), NULL, links, 1e-7);
        memset(images[i].bytes + images[i].links_at + 1440, 0, 720);
        const char *path = save_image(images[i]);
        FAILS(w, qcu_gauge_read(w->context, gauge, path, NULL, NULL), QCU_ERROR_CHECKSUM,
              formatted(" %d links are not in SU(3)", i == 1 ? 10 : 5));
        check_read(w, path, &(qcu_file_params){.ignore_checksum = true}, links, 0.1);
    }
}

CASE(files, su2_links_under_grids_old_su3_label_are_known_by_their_length) {
    use_colours(2);
    world *w = open_world(2, 2, 2, 4);
    const qcu_gauge *gauge = new_gauge(w, 0.4);
    const char *path = formatted("%s/field", new_folder());
    file_image image = {.links_at = 100};
    OK(w, qcu_gauge_write(w->context, gauge, path, NULL));
    image.bytes = file_bytes(path, &image.size);
    cr_assert_eq(check_read(w,
                            save_image(edit_header(image, "SU2_GAUGE_2x2", "SU3_GAUGE_3x3", false)),
                            NULL, links_of(w, gauge), 0)
                     .colours,
                 2);
}

/* The file is sparse: a foreign record of 5 GiB comes first. */
CASE(files, links_beyond_4_gb_are_found) {
    world *w = open_world(2, 2, 2, 4);
    const matrix *links = links_of(w, new_gauge(w, 0.4));
    const file_image image = write_image(&w->lattice, links, styles[1]);
    unsigned char header[144] = {0x45, 0x67, 0x89, 0xAB, 0, 1, [11] = 1, 0x40, [16] = 'x'};
    const char *path = save_image((file_image){header, sizeof header, 0});
    if (case_rank() == 0) {
        FILE *stream = fopen(path, "r+b");
        cr_assert(stream && fseek(stream, 144 + (5L << 30), SEEK_SET) == 0 &&
                  fwrite(image.bytes, image.size, 1, stream) == 1 && fclose(stream) == 0);
    }
    merge_over_ranks(&(char){0}, 1);
    check_read(w, path, NULL, links, 0);
}

CASE(files, huge_claims_are_refused_before_any_large_allocation) {
    ledger *l = new_ledger();
    world *w = open_world_with(ledger_params(l, 2, 2, 2, 4));
    qcu_gauge *gauge = new_gauge(w, 0.4);
    const matrix *links = links_of(w, gauge);
    const struct {
        int style, at;
        unsigned char byte;
    } rows[] = {{1, 8, 0x7F}, {1, 8, 0xFF}, {2, 11, 1},   {3, 4, 0x7F}, {3, 4, 0xFF},
                {4, 1, 0x0F}, {5, 3, 0x7F}, {6, 6, 0x0F}, {6, 3, 4}};
    for (int i = 0; i < COUNT(rows); ++i) {
        const file_image image = write_image(&w->lattice, links, styles[rows[i].style]);
        image.bytes[rows[i].at] = rows[i].byte;
        l->most_bytes = l->bytes;
        FAILS(w, qcu_gauge_read(w->context, gauge, save_image(image), NULL, NULL), QCU_ERROR_FORMAT,
              "");
        AT_MOST((double)(l->most_bytes - l->bytes), 1000);
    }
    FAILS(w,
          qcu_gauge_read(w->context, gauge,
                         save_image((file_image){(unsigned char[]){0, 0, 0xE7, 0xDA}, 4, 0}), NULL,
                         NULL),
          QCU_ERROR_FORMAT, "before version 5");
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
