/* Writing, and su2hmc's files. */
#include "writers.h"

#include "support/ledger.h"
#include "support/text.h"

#include <string.h>
#include <sys/stat.h>

static qcu_file_info read_back(world *w, const char *path, const matrix *links) {
    qcu_gauge *gauge = new_gauge(w, 0);
    qcu_file_info info;
    OK(w, qcu_gauge_read(w->context, gauge, path, NULL, &info));
    cr_assert(same_link_bits(w, links_of(w, gauge), links), "%s", path);
    return info;
}

CASE(files, written_files_read_back_bit_for_bit_and_do_not_depend_on_the_grid) {
    const qcu_format formats[] = {QCU_FORMAT_NERSC, QCU_FORMAT_ILDG, QCU_FORMAT_NERSC,
                                  QCU_FORMAT_ILDG, QCU_FORMAT_SU2HMC};
    for (int i = 0; i < COUNT(formats); ++i) {
        use_colours(i < 2 ? 3 : 2);
        world *w = open_world(4, 2, 6, 4);
        const qcu_gauge *gauge = new_gauge(w, 0.7);
        const char *folder = new_folder(), *path = formatted("%s/field", folder);
        OK(w, qcu_gauge_write(w->context, gauge, path, &(qcu_write_params){.format = formats[i]}));
        const matrix *links = links_of(w, gauge);
        const qcu_file_info info = read_back(w, path, links);
        cr_assert(info.format == formats[i] &&
                  info.has_checksum == (formats[i] != QCU_FORMAT_SU2HMC) && files_in(folder) == 1);
        read_back(open_single(w), path, links);
    }
}

/* The CPU cuts these into sub-lattices along no axis, along time alone, and along both kinds. */
CASE(files, slices_and_plaquettes_hold_on_every_shape_of_lattice) {
    const int shapes[][4] = {
        {6, 2, 2, 6}, {2, 2, 2, 16}, {2, 4, 2, 8}, {8, 2, 2, 12}, {16, 2, 2, 2}};
    use_colours(3);
    for (int i = 0; i < COUNT(shapes); ++i) {
        world *w = open_world(shapes[i][0], shapes[i][1], shapes[i][2], shapes[i][3]);
        const qcu_gauge *gauge = new_gauge(w, 0.5);
        const matrix *links = links_of(w, gauge);
        const qcu_write_params params = {.format = i % 2 ? QCU_FORMAT_OPENQCD : QCU_FORMAT_NERSC};
        const char *path = formatted("%s/field", new_folder());
        read_back(w,
                  save_image(write_image(&w->lattice, links,
                                         (file_style){params.format, .little = i % 2})),
                  links);
        OK(w, qcu_gauge_write(w->context, gauge, path, &params));
        read_back(w, path, links);
    }
}

/* Against the tests' own writers, whose headers differ only in what is free text. */
CASE(files, each_written_format_holds_the_bytes_of_an_independent_writer) {
    use_colours(3);
    world *w = open_world(4, 2, 6, 4);
    qcu_gauge *gauge = new_gauge(w, 0.5);
    matrix *links = links_of(w, gauge);
    const file_style styles[] = {{QCU_FORMAT_MILC, .single = true, .little = true},
                                 {QCU_FORMAT_OPENQCD, .little = true},
                                 {QCU_FORMAT_NERSC, .two_rows = true},
                                 {QCU_FORMAT_NERSC, .single = true, .two_rows = true},
                                 {QCU_FORMAT_ILDG, .single = true}};
    const char *path = formatted("%s/field", new_folder());
    for (int i = 0; i < COUNT(styles); ++i) {
        const qcu_write_params params = {styles[i].format, true,
                                         styles[i].single && i > 0 ? QCU_F32 : QCU_STORAGE_DEFAULT,
                                         .two_rows = styles[i].two_rows};
        const file_image expected = write_image(&w->lattice, links, styles[i]);
        const size_t link_bytes =
            (size_t)w->lattice.volume * (styles[i].two_rows ? 48 : 72) * (styles[i].single ? 4 : 8);
        qcu_file_info info;
        size_t size = 0;
        OK(w, qcu_gauge_write(w->context, gauge, path, &params));
        OK(w, qcu_gauge_read(w->context, new_gauge(w, 0), path, NULL, &info));
        const unsigned char *written = file_bytes(path, &size);
        size_t start = 0;
        while (start + link_bytes <= size &&
               memcmp(written + start, expected.bytes + expected.links_at, link_bytes) != 0)
            ++start;
        cr_assert(start + link_bytes <= size && info.format == styles[i].format &&
                      info.has_checksum == (i != 1),
                  "style %d", i);
        cr_assert(i > 1 ||
                  (start == expected.links_at && memcmp(written, expected.bytes, 16) == 0));
        merge_over_ranks(&(char){0}, 1);
    }
    FAILS(w,
          qcu_gauge_write(w->context, gauge, path,
                          &(qcu_write_params){QCU_FORMAT_MILC, .precision = QCU_F64}),
          QCU_ERROR_ARGUMENT, "milc cannot hold f64");
    FAILS(w,
          qcu_gauge_write(w->context, gauge, path,
                          &(qcu_write_params){QCU_FORMAT_ILDG, .two_rows = true}),
          QCU_ERROR_ARGUMENT, "two_rows needs");
    FAILS(
        w,
        qcu_gauge_write(w->context, gauge, path, &(qcu_write_params){.format = QCU_FORMAT_SU2HMC}),
        QCU_ERROR_ARGUMENT, "two colours");
    links[3].e[2][2] += 1e-9;
    set_links(w, gauge, links);
    FAILS(w, qcu_gauge_write(w->context, gauge, path, &(qcu_write_params){.two_rows = true}),
          QCU_ERROR_MISMATCH, "1 links are not in SU(3)");
    links[3].e[2][2] = 1e39;
    set_links(w, gauge, links);
    FAILS(w,
          qcu_gauge_write(w->context, gauge, path, &(qcu_write_params){.format = QCU_FORMAT_MILC}),
          QCU_ERROR_MISMATCH, "too large for f32");
}

/* Beside the new links, a reader holds a slice on the host and one on the device. */
CASE(files, reading_and_writing_stream_through_one_slice) {
    ledger *l = new_ledger();
    world *w = open_world_with(ledger_params(l, 4, 4, 4, 16 * (case_settings().grid[3] + 1)));
    qcu_gauge *gauge = new_gauge(w, 0.5);
    const char *path = formatted("%s/field", new_folder());
    const int64_t before = l->bytes;
    qcu_gauge *other = new_gauge(w, 0);
    const int64_t field = l->bytes - before, slice = 576L * w->local.volume / w->local.extent[3];
    l->most_bytes = l->bytes;
    OK(w, qcu_gauge_write(w->context, gauge, path, &(qcu_write_params){.format = QCU_FORMAT_ILDG}));
    OK(w, qcu_gauge_read(w->context, other, path, NULL, NULL));
    AT_MOST((double)(l->most_bytes - before - 2 * field), 2.0 * (double)slice + 1000);
}

CASE(files, a_file_is_replaced_only_when_asked_and_only_by_a_whole_one) {
    world *w = open_small_world();
    const qcu_gauge *first = new_gauge(w, 0.7), *second = new_gauge(w, 0.7);
    const qcu_write_params replacing = {.overwrite = true};
    const char *folder = new_folder(), *path = formatted("%s/field", folder);
    OK(w, qcu_gauge_write(w->context, first, path, NULL));
    FAILS(w, qcu_gauge_write(w->context, second, path, NULL), QCU_ERROR_FILE,
          "overwrite is not set");
    FAILS(w, qcu_gauge_write(w->context, second, formatted("%s/none/field", folder), NULL),
          QCU_ERROR_FILE, "No such file");
    FAILS(
        w,
        qcu_gauge_write(w->context, second, path, &(qcu_write_params){.format = QCU_FORMAT_SCIDAC}),
        QCU_ERROR_UNSUPPORTED, "scidac");
    read_back(w, path, links_of(w, first));
    OK(w, qcu_gauge_write(w->context, second, path, &replacing));
    read_back(w, path, links_of(w, second));
    cr_assert_eq(files_in(folder), 1);
}

CASE(files, a_write_can_be_checked_beforehand_and_without_a_trace) {
    world *w = open_small_world();
    const qcu_gauge *gauge = new_gauge(w, 0.7);
    const char *folder = new_folder(), *path = formatted("%s/field", folder);
    OK(w, qcu_check_write(w->context, path, NULL));
    cr_assert_eq(files_in(folder), 0);
    OK(w, qcu_gauge_write(w->context, gauge, path, NULL));
    OK(w, qcu_check_write(w->context, path, &(qcu_write_params){.overwrite = true}));
    FAILS(w, qcu_check_write(w->context, path, NULL), QCU_ERROR_FILE, "overwrite is not set");
    FAILS(w, qcu_check_write(w->context, folder, NULL), QCU_ERROR_FILE, "a folder");
    FAILS(w, qcu_check_write(w->context, formatted("%s/none/field", folder), NULL), QCU_ERROR_FILE,
          "No such file");
    FAILS(w, qcu_check_write(w->context, path, &(qcu_write_params){.format = QCU_FORMAT_HIREP}),
          QCU_ERROR_UNSUPPORTED, "hirep");
    FAILS(w, qcu_check_write(w->context, NULL, NULL), QCU_ERROR_ARGUMENT, "path is NULL");
    read_back(w, path, links_of(w, gauge));
    cr_assert_eq(files_in(folder), 1);
}

CASE(files, replacing_keeps_permissions_and_spares_what_is_no_file) {
    world *w = open_small_world();
    const qcu_gauge *gauge = new_gauge(w, 0.7);
    const qcu_write_params replacing = {.overwrite = true};
    const char *folder = new_folder(), *path = formatted("%s/field", folder),
               *fifo = formatted("%s/pipe", folder);
    const mode_t modes[] = {0600, 0666, 0440};
    struct stat found;
    OK(w, qcu_gauge_write(w->context, gauge, path, NULL));
    for (int i = 0; i < COUNT(modes); ++i) {
        cr_assert(case_rank() != 0 || chmod(path, modes[i]) == 0);
        OK(w, qcu_gauge_write(w->context, gauge, path, &replacing));
        cr_assert(case_rank() != 0 ||
                  (stat(path, &found) == 0 && (found.st_mode & 0777) == modes[i]));
    }
    cr_assert(case_rank() != 0 || mkfifo(fifo, 0600) == 0);
    FAILS(w, qcu_gauge_write(w->context, gauge, fifo, &replacing), QCU_ERROR_FILE,
          "pipe, and only");
    FAILS(w, qcu_gauge_write(w->context, gauge, folder, &replacing), QCU_ERROR_FILE, "a folder");
    cr_assert(stat(fifo, &found) == 0 && S_ISFIFO(found.st_mode));
    cr_assert_eq(files_in(folder), 2);
}

/* `word` is -1 for Fortran's record length; seeds begin with the bytes 7 and 0. */
static file_image su2hmc_image(const lattice *l, const matrix *links, int word, size_t seed_bytes,
                               bool big_endian) {
    const size_t link_bytes = 128 * (size_t)l->volume,
                 size = link_bytes + seed_bytes + (word < 0 ? 8 : 4);
    unsigned char *bytes = case_memory(size, 1);
    const uint32_t first = word < 0 ? (uint32_t)size - 8 : (uint32_t)word,
                   stored = big_endian ? __builtin_bswap32(first) : first;
    memcpy(bytes, &stored, 4);
    for (int n = 0; n < 16 * l->volume; ++n) {
        const number z =
            links[n / 2 % l->volume * 4 + n / 2 / l->volume % 4].e[0][n / 8 / l->volume];
        uint64_t bits = 0;
        memcpy(&bits, &(double){n % 2 ? cimag(z) : creal(z)}, 8);
        bits = big_endian ? __builtin_bswap64(bits) : bits;
        memcpy(bytes + 4 + 8 * (size_t)n, &bits, 8);
    }
    bytes[4 + link_bytes] = 7;
    if (word < 0)
        memcpy(bytes + size - 4, &stored, 4);
    return (file_image){bytes, size, 4};
}

CASE(files, every_version_of_su2hmcs_format_is_read) {
    use_colours(2);
    world *w = open_world(4, 2, 6, 4);
    const qcu_gauge *gauge = new_gauge(w, 0.7);
    const matrix *links = links_of(w, gauge);
    const int versions[][3] = {{1, 8, 0},  {6, 48, 0}, {3, 12, 0}, {-1, 8, 0},
                               {-1, 4, 0}, {-1, 8, 1}, {2, 16, 1}};
    for (int i = 0; i < COUNT(versions); ++i) {
        const char *path = save_image(su2hmc_image(&w->lattice, links, versions[i][0],
                                                   (size_t)versions[i][1], versions[i][2]));
        cr_assert(read_back(w, path, links).seed == (versions[i][2] ? (uint64_t)7 << 56 : 7));
        qcu_file_info info;
        cr_assert(qcu_file_inspect(path, NULL, &info) == QCU_ERROR_FORMAT &&
                      strstr(info.message, "must be given"),
                  "%s", info.message);
    }
    const char *path = formatted("%s/con", new_folder());
    const file_image expected = su2hmc_image(&w->lattice, links, 1, 8, false);
    size_t size = 0;
    OK(w, qcu_gauge_write(w->context, gauge, path,
                          &(qcu_write_params){.format = QCU_FORMAT_SU2HMC, .seed = 7}));
    const unsigned char *written = file_bytes(path, &size);
    cr_assert(size == expected.size && memcmp(written, expected.bytes, size) == 0);
}

CASE(files, su2hmcs_names_state_the_lattice) {
    use_colours(2);
    world *w = open_single(&(world){.lattice.extent = {2, 2, 2, 16}});
    matrix *links = links_of(w, new_gauge(w, 0.7));
    const file_image image = su2hmc_image(&w->lattice, links, 1, 8, false);
    const char *folder = new_folder();
    const struct {
        const char *name, *words;
        size_t missing;
    } rows[] = {{"config.b170k1780mu0250j040s02t16.000040", "", 0},
                {"config.b170k1780mu-250j040c125s02t16.000040.copy", "", 0},
                {"config.b170k1780mu0250j040s04t16.000040", "cut short", 0},
                {"config.b170k1780mu0250j040s02t16.000041", "cut short", 3000},
                {"config.b170k1780mu0250j040s02t16.000042", "seeds", 3}};
    for (int i = 0; i < COUNT(rows); ++i) {
        const char *path = formatted("%s/%s", folder, rows[i].name);
        save_bytes(path, image.bytes, image.size - rows[i].missing);
        qcu_file_info info;
        cr_assert((qcu_file_inspect(path, NULL, &info) == QCU_OK) == !*rows[i].words &&
                      strstr(info.message, rows[i].words),
                  "%s", info.message);
        cr_assert(*rows[i].words || (info.lattice[0] == 2 && info.lattice[3] == 16 &&
                                     info.colours == 2 && info.trajectory == (i ? 0 : 40)));
    }
    world *other = open_single(&(world){.lattice.extent = {4, 4, 4, 2}});
    FAILS(other,
          qcu_gauge_read(other->context, new_gauge(other, 0),
                         formatted("%s/%s", folder, rows[0].name), NULL, NULL),
          QCU_ERROR_MISMATCH, "2x2x2x16, not 4x4x4x2");

    const qcu_write_params params = {.format = QCU_FORMAT_SU2HMC};
    qcu_gauge *gauge = new_gauge(w, 0);
    FAILS(w,
          qcu_gauge_write(w->context, gauge, formatted("%s/%s.new", folder, rows[2].name), &params),
          QCU_ERROR_MISMATCH, "another lattice");
    links[5].e[1][0] += 1e-9;
    set_links(w, gauge, links);
    FAILS(w, qcu_gauge_write(w->context, gauge, formatted("%s/con", folder), &params),
          QCU_ERROR_MISMATCH, "1 links are not of the form");
}

CASE(files, su2hmcs_files_hold_only_links_in_the_group) {
    use_colours(2);
    world *w = open_small_world();
    qcu_gauge *gauge = new_gauge(w, 0.7);
    matrix *links = links_of(w, gauge);
    const file_image image = su2hmc_image(&w->lattice, links, 1, 8, false);
    memset(image.bytes + 4 + 8192, 0, 4096);
    FAILS(w, qcu_gauge_read(w->context, gauge, save_image(image), NULL, NULL), QCU_ERROR_CHECKSUM,
          " 256 links are not in SU(2)");
    links[5] = (matrix){0};
    set_links(w, gauge, links);
    FAILS(w, qcu_gauge_write(w->context, gauge, formatted("%s/con.su2hmc", new_folder()), NULL),
          QCU_ERROR_MISMATCH, "would read as damaged");
}

/* Smeared links may be far from the group. */
CASE(files, a_checksum_or_a_whole_plaquette_vouches_for_any_links) {
    world *w = open_small_world();
    qcu_gauge *gauge = new_gauge(w, 0.3);
    matrix *links = links_of(w, gauge);
    const char *folder = new_folder(), *const names[] = {"f.nersc", "f.lime", "f.openqcd"};
    for (int n = 0; n < 4 * w->lattice.volume; n += 7)
        links[n].e[0][1] += 0.5;
    set_links(w, gauge, links);
    for (int i = 0; i < COUNT(names); ++i) {
        OK(w, qcu_gauge_write(w->context, gauge, formatted("%s/%s", folder, names[i]), NULL));
        read_back(w, formatted("%s/%s", folder, names[i]), links);
    }
}

CASE(files, the_extension_chooses_the_format) {
    world *w = open_world(2, 2, 2, 2);
    const qcu_gauge *gauge = new_gauge(w, 0.3);
    const char *folder = new_folder();
    const struct {
        const char *name;
        qcu_format format;
    } rows[] = {{"a.lime", QCU_FORMAT_ILDG},   {"a.1.ILDG", QCU_FORMAT_ILDG},
                {"a.milc", QCU_FORMAT_MILC},   {"a.openqcd", QCU_FORMAT_OPENQCD},
                {"a.limes", QCU_FORMAT_NERSC}, {"lime", QCU_FORMAT_NERSC}};
    for (int i = 0; i < COUNT(rows); ++i) {
        const char *path = formatted("%s/%s", folder, rows[i].name);
        qcu_file_info info;
        OK(w, qcu_gauge_write(w->context, gauge, path, NULL));
        OK(w, qcu_gauge_read(w->context, new_gauge(w, 0), path, NULL, &info));
        cr_assert_eq(info.format, rows[i].format, "%s", path);
    }
    FAILS(w, qcu_check_write(w->context, formatted("%s/a.hirep", folder), NULL),
          QCU_ERROR_UNSUPPORTED, "hirep");
    cr_assert(qcu_format_of_path("x.lime/config.b170k1780mu0250j040s02t16.000040") ==
                  QCU_FORMAT_SU2HMC &&
              qcu_format_of_path("x.lime/a") == QCU_FORMAT_AUTO);
}
