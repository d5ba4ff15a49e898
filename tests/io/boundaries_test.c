/* Files with open and Schroedinger-functional boundaries in time. */
#include "bounded.h"

#include <string.h>

static qcu_gauge *read_bounded(world *w, const char *path, const qcu_file_params *params,
                               const matrix *links, qcu_file_boundary boundary) {
    qcu_gauge *gauge = new_gauge(w, 0);
    qcu_file_info info;
    OK(w, qcu_gauge_read(w->context, gauge, path, params, &info));
    cr_assert_str_eq(qcu_file_boundary_name(info.boundary), qcu_file_boundary_name(boundary));
    AT_MOST(distance(links_of(w, gauge), links, 36 * (size_t)w->lattice.volume),
            info.precision == QCU_F32 ? 1e-7 : 0);
    return gauge;
}

CASE(files, open_boundaries_are_found_and_go_through_every_format) {
    world *w = open_world(4, 2, 6, 6);
    const char *folder = new_folder(), *const names[] = {"f.nersc", "f.lime", "f.milc",
                                                         "f.openqcd"};
    const bounded_field openqcd = new_bounded_field(w, QCU_FORMAT_OPENQCD, QCU_FILE_OPEN),
                        hirep = new_bounded_field(w, QCU_FORMAT_HIREP, QCU_FILE_OPEN);
    read_bounded(w, save_image(openqcd.image), NULL, openqcd.links, QCU_FILE_OPEN);
    qcu_gauge *gauge = read_bounded(w, save_image(hirep.image), NULL, hirep.links, QCU_FILE_OPEN);
    for (int i = 0; i < COUNT(names); ++i) {
        const char *path = formatted("%s/%s", folder, names[i]);
        OK(w, qcu_gauge_write(w->context, gauge, path, NULL));
        read_bounded(w, path, NULL, hirep.links, QCU_FILE_OPEN);
    }
    const file_image bare =
        write_image(&w->lattice, hirep.links, (file_style){QCU_FORMAT_ILDG, .bare = true});
    read_bounded(w, save_image(bare), NULL, hirep.links, QCU_FILE_OPEN);
    memset(bare.bytes + bare.links_at, 0, 576);
    FAILS(w, qcu_gauge_read(w->context, gauge, save_image(bare), NULL, NULL), QCU_ERROR_CHECKSUM,
          "links are not in SU(3)");
    memset(hirep.image.bytes + hirep.image.links_at, 0, 576);
    FAILS(w, qcu_gauge_read(w->context, gauge, save_image(hirep.image), NULL, NULL),
          QCU_ERROR_CHECKSUM, "plaquette");
}

CASE(files, fixed_boundaries_verify_once_they_are_given) {
    world *w = open_world(4, 2, 6, 6);
    const struct {
        qcu_format format;
        qcu_file_boundary boundary;
        const char *words;
    } rows[] = {{QCU_FORMAT_OPENQCD, QCU_FILE_SF, "boundaries in time, so their exact angles"},
                {QCU_FORMAT_OPENQCD, QCU_FILE_OPEN_SF, "boundaries in time, so their exact angles"},
                {QCU_FORMAT_HIREP, QCU_FILE_SF, "boundaries in time, so their weight cg"}};
    for (int i = 0; i < COUNT(rows); ++i) {
        const bounded_field field = new_bounded_field(w, rows[i].format, rows[i].boundary);
        const char *path = save_image(field.image);
        qcu_gauge *gauge = read_bounded(w, path, &field.params, field.links, rows[i].boundary);
        FAILS(w, qcu_gauge_read(w->context, gauge, path, NULL, NULL), QCU_ERROR_CHECKSUM,
              rows[i].words);
        read_bounded(w, path, &(qcu_file_params){.ignore_checksum = true}, field.links,
                     rows[i].boundary);
        FAILS(w, qcu_gauge_heat_bath(w->context, gauge, 6, 1, 0, &w->random), QCU_ERROR_UNSUPPORTED,
              "boundary");
        if (rows[i].boundary == QCU_FILE_OPEN_SF)
            FAILS(w, qcu_gauge_write(w->context, gauge, formatted("%s/f", new_folder()), NULL),
                  QCU_ERROR_MISMATCH, "would lose");
        memset(field.image.bytes + field.image.size / 2, 0, 144);
        FAILS(w, qcu_gauge_read(w->context, gauge, save_image(field.image), &field.params, NULL),
              QCU_ERROR_CHECKSUM, "plaquette");
    }
}

CASE(files, angles_must_be_those_of_the_file) {
    world *w = open_world(2, 2, 2, 6);
    qcu_gauge *gauge = new_gauge(w, 0.3);
    bounded_field field = new_bounded_field(w, QCU_FORMAT_OPENQCD, QCU_FILE_SF);
    const char *periodic = save_image(write_image(
        &w->lattice, links_of(w, gauge), (file_style){QCU_FORMAT_OPENQCD, .little = true}));
    read_bounded(w, periodic, NULL, links_of(w, gauge), QCU_FILE_PERIODIC);
    FAILS(w, qcu_gauge_read(w->context, gauge, periodic, &field.params, NULL), QCU_ERROR_MISMATCH,
          "are periodic");
    field.params.phi[1] += 1e-3;
    FAILS(w, qcu_gauge_read(w->context, gauge, save_image(field.image), &field.params, NULL),
          QCU_ERROR_MISMATCH, "not those of phi");
    field.params.cg = NAN;
    FAILS(w, qcu_gauge_read(w->context, gauge, periodic, &field.params, NULL), QCU_ERROR_NOT_FINITE,
          "cg");
}

CASE(conformance_files, other_codes_files_with_quaternions_boundaries_and_damage) {
    const struct {
        const char *name;
        qcu_file_params params;
        qcu_status status;
        qcu_file_boundary boundary;
        double plaquette; /* the plain mean, or 0 */
    } rows[] = {{"su2_quaternions.hirep", .plaquette = 0.8038200782853826},
                {"su2_first_row.nersc", .plaquette = 0.8038200782853826},
                {"open.hirep", .boundary = QCU_FILE_OPEN, .plaquette = 0.33272284568966},
                {"schroedinger.openqcd",
                 {.phi = {-1.047, 0}, .phi_prime = {-3.14, 1.047}},
                 .boundary = QCU_FILE_SF},
                {"schroedinger.openqcd", .status = QCU_ERROR_CHECKSUM, .boundary = QCU_FILE_SF},
                {"damaged/config.b170k1780mu0250j040s04t08.000040", .status = QCU_ERROR_CHECKSUM}};
    for (int i = 0; i < COUNT(rows); ++i) {
        const char *path = reference_path(formatted("../cases/%s", rows[i].name));
        qcu_file_info info;
        qcu_plaquettes found;
        cr_assert_eq(qcu_file_inspect(path, NULL, &info), QCU_OK, "%s", info.message);
        use_colours(info.colours);
        world *w = open_world(info.lattice[0], info.lattice[1], info.lattice[2], info.lattice[3]);
        qcu_gauge *gauge = new_gauge(w, 0);
        FAILS(w, qcu_gauge_read(w->context, gauge, path, &rows[i].params, &info), rows[i].status,
              "");
        OK(w, qcu_plaquette(w->context, gauge, &found));
        cr_assert(info.boundary == rows[i].boundary &&
                      (!rows[i].plaquette || fabs(found.mean - rows[i].plaquette) < 1e-13),
                  "%s", path);
    }
}
