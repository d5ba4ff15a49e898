/* qcu-gauge, and what qcu-propagator makes of awkward files. */
#include "io/bounded.h"
#include "runs.h"

#include <stdlib.h>
#include <string.h>

CASE(gauge_program, a_generated_field_goes_through_every_format) {
    const char *folder = new_folder(), *const formats[] = {"ildg", "openqcd", "nersc", "milc"};
    const char *made = output_in(
        folder, "qcu-gauge", "generate 0 --lattice 4x2x6x4 --beta 5.7 --sweeps 3 --seed 5 --json");
    world *w = open_single(&(world){.lattice.extent = {4, 2, 6, 4}});
    qcu_gauge *gauge = new_gauge(w, 0);
    OK(w, qcu_gauge_read(w->context, gauge, formatted("%s/0", folder), NULL, NULL));
    const matrix *links = links_of(w, gauge);
    const double plaquette = mean_plaquette(&w->lattice, links);
    cr_assert(fabs(json_number(made, "plaquette") - plaquette) < 1e-14 && plaquette > 0.4 &&
              plaquette < 0.65);
    for (int i = 0; i < COUNT(formats); ++i) {
        output_in(folder, "qcu-gauge",
                  formatted("convert %d %d --format %s", i, i + 1, formats[i]));
        const char *info = output_in(folder, "qcu-gauge", formatted("--json info %d", i + 1));
        cr_assert(
            json_holds(info,
                       formatted("\"format\": \"%s\", \"lattice\": [4, 2, 6, 4], \"colours\": 3",
                                 formats[i])),
            "%s", info);
        AT_MOST(fabs(json_number(info, "plaquette") - plaquette) +
                    fabs(json_number(info, "link_trace") - json_number(made, "link_trace")),
                i < 3 ? 1e-14 : 1e-7);
    }
    OK(w, qcu_gauge_read(w->context, gauge, formatted("%s/3", folder), NULL, NULL));
    cr_assert(same_link_bits(w, links_of(w, gauge), links));
    output_in(folder, "qcu-gauge",
              "generate con --lattice 2x2x4x4 --beta 2 --sweeps 1 --format su2hmc");
    is_refused_in(folder, "qcu-gauge", "info con", 1, "must be given");
    cr_assert(
        strstr(output_in(folder, "qcu-gauge", "info con --lattice 2x2x4x4"), "colours     2"));
}

CASE(gauge_program, each_field_has_a_fresh_seed_that_repeats_it) {
    const char *folder = new_folder(),
               *command = "generate --lattice 2x2x2x4 --beta 5.7 --sweeps 1 --json";
    const char *first = output_in(folder, "qcu-gauge", formatted("%s a", command)),
               *second = output_in(folder, "qcu-gauge", formatted("%s b", command));
    const double seed = json_number(first, "seed");
    cr_assert(seed != json_number(second, "seed") &&
              json_number(first, "plaquette") != json_number(second, "plaquette"));
    cr_assert(strstr(output_in(folder, "qcu-gauge", "info a"),
                     formatted("qcu-gauge 1: beta=5.7 sweeps=1 seed=%.0f\n", seed)));
    output_in(folder, "qcu-gauge", formatted("%s c --seed %.0f", command, seed));
    cr_assert(same_files(formatted("%s/a", folder), formatted("%s/c", folder)));
    /* As version 0.1.0 gave it. Over-relaxation magnifies the compilers' different rounding. */
    const char *fixed = output_in(folder, "qcu-gauge", formatted("%s d --seed 1", command));
    AT_MOST(fabs(json_number(fixed, "plaquette") - 0.3470017632234586) +
                fabs(json_number(fixed, "link_trace") - 0.0032013110842669204),
            1e-10);
}

CASE(gauge_program, conversion_keeps_provenance_and_reports_the_file_as_written) {
    world *w = open_single(&(world){.lattice.extent = {2, 2, 2, 4}});
    const char *folder = new_folder(), *note = "run \"7\": kappa=0.135",
               *xlf_info = "trajectory nr = 200\n beta = 5.690000, kappa = 0.125000\n";
    const file_image image = write_image(&w->lattice, links_of(w, new_gauge(w, 0.4)),
                                         (file_style){QCU_FORMAT_ILDG, .xlf_info = xlf_info});
    save_bytes(formatted("%s/tm", folder), image.bytes, image.size);
    cr_assert(strstr(output_in(folder, "qcu-gauge", "convert tm tm.nersc"), "format      nersc"));
    cr_assert(strstr(file_text(formatted("%s/tm.nersc", folder)), "\nSEQUENCE_NUMBER = 200\n"));
    output_in(folder, "qcu-gauge", "convert tm.nersc tm.lime");
    qcu_file_info info;
    cr_assert(qcu_file_inspect(formatted("%s/tm.lime", folder), NULL, &info) == QCU_OK &&
              info.format == QCU_FORMAT_ILDG && info.trajectory == 200);
    cr_assert_str_eq(info.labels.text[QCU_LABEL_XLF_INFO], xlf_info);

    OK(w, qcu_gauge_write(w->context, new_gauge(w, 0.4), formatted("%s/own", folder),
                          &(qcu_write_params){.note = note, .trajectory = 12}));
    cr_assert(json_holds(output_in(folder, "qcu-gauge", "convert own own.lime --json"),
                         "\"trajectory\": 12, \"note\": \"run \\\"7\\\": kappa=0.135\""));
    output_in(folder, "qcu-gauge", "convert own.lime own.nersc");
    cr_assert(same_files(formatted("%s/own", folder), formatted("%s/own.nersc", folder)));

    const outcome rounded = run_program_in(folder, 0, "qcu-gauge", "convert own own.milc --json");
    const char *found = output_in(folder, "qcu-gauge", "info own.milc --json");
    cr_assert(strstr(rounded.errors, "note") && json_number(found, "deviation") > 1e-9);
    cr_assert(json_number(rounded.output, "deviation") == json_number(found, "deviation") &&
              json_number(rounded.output, "plaquette") == json_number(found, "plaquette"));
    cr_assert(strstr(
        output_in(folder, "qcu-gauge", "generate x.lime --lattice 2x2x2x4 --beta 6 --sweeps 0"),
        "format      ildg"));
}

CASE(gauge_program, boundaries_in_time_are_reported_kept_and_never_run_as_periodic) {
    world *w = open_single(&(world){.lattice.extent = {2, 2, 2, 6}});
    const char *folder = new_folder();
    const bounded_field open = new_bounded_field(w, QCU_FORMAT_HIREP, QCU_FILE_OPEN),
                        sf = new_bounded_field(w, QCU_FORMAT_OPENQCD, QCU_FILE_SF);
    save_bytes(formatted("%s/open", folder), open.image.bytes, open.image.size);
    save_bytes(formatted("%s/sf", folder), sf.image.bytes, sf.image.size);
    output_in(folder, "qcu-gauge", "convert open open.lime");
    cr_assert(json_holds(output_in(folder, "qcu-gauge", "info open.lime --json"),
                         "\"boundary\": \"open\""));
    const char *angles =
        formatted("--phi %g,%g --phi-prime %g,%g", sf.params.phi[0], sf.params.phi[1],
                  sf.params.phi_prime[0], sf.params.phi_prime[1]);
    cr_assert(strstr(output_in(folder, "qcu-gauge", formatted("info sf --boundary sf %s", angles)),
                     "boundary    sf in time"));
    is_refused_in(folder, "qcu-gauge", "info sf --from openqcd", 1, "--phi-prime");
    is_refused_in(folder, "qcu-gauge", "info sf --phi-prime 1", 2, "two angles");
    is_refused_in(folder, "qcu-gauge", "info open --boundary periodic", 1,
                  "open boundaries in time, not periodic");
    is_refused_in(folder, "qcu-gauge", formatted("convert sf sf.nersc %s", angles), 1,
                  "would lose");
    const char *const inputs[] = {"open --boundary periodic", "sf", "sf --ignore-checksum"};
    for (int i = 0; i < COUNT(inputs); ++i) {
        is_refused_in(folder, "qcu-propagator", formatted("--kappa 0.1 --gauge %s", inputs[i]), 1,
                      "boundaries in time");
        is_refused_in(folder, "qcu-hmc",
                      formatted("--beta 5 --kappa 0.05 --trajectories 1 --gauge %s", inputs[i]), 1,
                      "boundaries in time");
    }
}

CASE(gauge_program, failures_name_their_cause_and_lose_nothing) {
    world *w = open_single(&(world){.lattice.extent = {4, 4, 4, 4}});
    const char *folder = new_folder(), *kept = formatted("%s/kept", folder);
    file_image image = write_image(&w->lattice, links_of(w, new_gauge(w, 0.4)),
                                   (file_style){.format = QCU_FORMAT_ILDG});
    save_bytes(formatted("%s/good", folder), image.bytes, image.size);
    save_bytes(kept, image.bytes, image.size);
    image.bytes[image.links_at + 7] ^= 1;
    save_bytes(formatted("%s/bad", folder), image.bytes, image.size);
    const struct {
        const char *arguments, *words;
        int status;
    } rows[] = {{"", "give a command", 2},
                {"show good", "info, convert, generate", 2},
                {"convert good", "IN and OUT", 2},
                {"convert good out", "needs --format", 2},
                {"convert good out --format hirep", "nersc, ildg, milc, openqcd, su2hmc", 2},
                {"info good --beta 6", "info takes no --beta", 2},
                {"generate out --beta 6", "needs --lattice", 2},
                {"info none", "none: No such file", 1},
                {"info bad", "--ignore-checksum", 1},
                {"info good --lattice 4x4x4x8", "not 4x4x4x8", 1},
                {"info good --from milc", "ildg, not milc", 1},
                {"convert good kept --format milc", "--overwrite", 1},
                {"convert bad kept --format milc --overwrite", "checksum", 1},
                {"convert good kept --format su2hmc --overwrite", "two colours", 1}};
    for (int i = 0; i < COUNT(rows); ++i)
        is_refused_in(folder, "qcu-gauge", rows[i].arguments, rows[i].status, rows[i].words);
    cr_assert(strstr(output_in(folder, "qcu-gauge", "info bad --ignore-checksum"),
                     "checksum    ignored"));

    /* SIGXFSZ kills the writer when its file reaches 100 kB; under CUDA the write fails instead. */
    const char *killed =
        formatted("cd '%s' && ulimit -c 0 -f 100 && "
                  "%s/qcu-gauge convert good kept --format nersc "
                  "--overwrite 2>&1 | grep -q 'too large' || ls kept.*.part >/dev/null",
                  folder, QCU_BUILD_BIN);
    cr_assert_eq(system(formatted("bash -c \"%s\"", killed)), 0);
    cr_assert(same_files(kept, formatted("%s/good", folder)));
}

/* The sweeps would take days, so each refusal must come before them. */
CASE(gauge_program, an_output_that_cannot_be_written_is_refused_before_the_sweeps) {
    const char *folder = new_folder(), *const rows[][2] = {
                                           {"none/out", "none/out: writing failed: No such file"},
                                           {"out/", "No such file"},
                                           {".", "a folder"},
                                           {". --overwrite", "a folder"},
                                           {"out --format su2hmc --colours 3", "two colours"},
                                           {"out --format milc --colours 2", "three colours"},
                                           {"out --format ildg --two-rows", "the format nersc"},
                                           {"out --format openqcd --precision f32",
                                            "cannot hold f32"}};
    for (int i = 0; i < COUNT(rows); ++i)
        is_refused_in(
            folder, "qcu-gauge",
            formatted("generate %s --lattice 4x4x4x4 --beta 6 --sweeps 1000000000", rows[i][0]), 1,
            rows[i][1]);
}

CASE(gauge_program, a_stored_sign_is_reported_and_needs_explicit_boundaries) {
    world *w = open_single(&(world){.lattice.extent = {2, 2, 2, 4}});
    const char *folder = new_folder();
    void *links = links_of(w, new_gauge(w, 0));
    OK(w, qcu_gauge_export(w->context, new_gauge(w, 0.4), links,
                           &(qcu_layout){.stored_boundary[3].kind = QCU_BOUNDARY_ANTIPERIODIC}));
    const file_image image =
        write_image(&w->lattice, links, (file_style){.format = QCU_FORMAT_SCIDAC});
    save_bytes(formatted("%s/signed", folder), image.bytes, image.size);
    cr_assert(strstr(output_in(folder, "qcu-gauge", "info signed"),
                     "the t links hold an antiperiodic sign"));
    cr_assert(json_holds(output_in(folder, "qcu-gauge", "convert signed copy --format ildg --json"),
                         "\"boundary_sign\": [1, 1, 1, -1]"));
    output_in(folder, "qcu-gauge", "convert copy clean --format nersc --two-rows --remove-signs");
    is_refused_in(folder, "qcu-propagator", "--gauge copy", 2, "--bc must be given");
    const char *const runs[] = {"copy --bc 1,1,1,1", "clean", "copy --bc 1,1,1,-1",
                                "clean --bc 1,1,1,1"};
    double pions[4][4];
    for (int i = 0; i < 4; ++i)
        cr_assert_eq(json_numbers(output_in(folder, "qcu-propagator",
                                            formatted("--kappa 0.1 --json --gauge %s", runs[i])),
                                  "pion", pions[i], 4),
                     4);
    AT_MOST(distance(pions[0], pions[1], 2) + distance(pions[2], pions[3], 2), 1e-9);
    cr_assert(distance(pions[0], pions[2], 2) > 1e-4);
    cr_assert(strstr(run_program_in(folder, 0, "qcu-hmc",
                                    "--gauge copy --beta 5 --kappa 0.05 --trajectories 1 --steps 2")
                         .errors,
                     "is taken out"));
}

/* The product of the gamma matrices that a channel's name lists, times g_5. */
static void channel_matrix(const char *name, number g[4][4]) {
    memcpy(g, gamma_matrices[4], sizeof gamma_matrices[4]);
    for (; *name == 'g'; name += 2) {
        number product[4][4] = {0};
        for (int n = 0; n < 64; ++n)
            product[n / 16][n % 4] +=
                g[n / 16][n / 4 % 4] *
                gamma_matrices[strcspn("xyzt5", (char[]){name[1], 0})][n / 4 % 4][n % 4];
        memcpy(g, product, sizeof product);
    }
}

CASE(programs, propagator_prints_all_sixteen_meson_channels) {
    world *w = open_world(2, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.5);
    qcu_dirac *dirac = new_dirac(w, gauge, (qcu_dirac_params){.kappa = 0.11, .csw = 1});
    qcu_spinor *x = new_spinor(w, QCU_F64, QCU_ALL_SITES),
               *b = new_spinor(w, QCU_F64, QCU_ALL_SITES);
    const site_vector *columns[12];
    for (int i = 0; i < 12; ++i) {
        OK(w, qcu_source_point(w->context, b, (int[]){0, 0, 0, 0}, i / 3, i % 3));
        OK(w, qcu_solve(w->context, dirac, x, b, NULL, NULL));
        columns[i] = values_of(w, x);
    }
    const char *options =
        formatted("--gauge '%s' --kappa 0.11 --csw 1 --mesons",
                  save_image(write_image(&w->lattice, links_of(w, gauge),
                                         (file_style){.format = QCU_FORMAT_NERSC})));
    const char *json = output_in(".", "qcu-propagator", formatted("%s --json", options)),
               *table = output_in(".", "qcu-propagator", options);
    const char *const names[] = {"1",    "gx",   "gy",   "gz",   "gt",   "g5",   "gxg5", "gyg5",
                                 "gzg5", "gtg5", "gxgy", "gxgz", "gygz", "gxgt", "gygt", "gzgt"};
    for (int k = 0; k < COUNT(names); ++k) {
        number g[4][4];
        double expected[4] = {0}, found[4];
        channel_matrix(names[k], g);
        for (int n = 0; n < 144 * w->lattice.volume; ++n) {
            const int site = n / 144, source = n / 12 % 12;
            for (int m = 0; m < 16; ++m)
                expected[coordinate(&w->lattice, site, 3)] += creal(
                    g[n / 3 % 4][m / 4] * columns[3 * (m % 4) + source % 3][site].e[m / 4][n % 3] *
                    conj(g[source / 3][m % 4] * columns[source][site].e[n / 3 % 4][n % 3]));
        }
        cr_assert(json_numbers(json, names[k], found, 4) == 4 &&
                  strstr(table, formatted(" %s", names[k])));
        AT_MOST(distance(found, expected, 2), 1e-8);
    }
    is_refused_in(".", "qcu-propagator", "--channels nucleon --diquark 0.1", 2,
                  "needs three colours");
}
