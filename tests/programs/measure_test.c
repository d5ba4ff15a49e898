/* What the programs measure, against the library's calls on the same files. */
#include "measure/fields.h"
#include "runs.h"
#include "io/writers.h"

#include <jansson.h>
#include <qcu/io.h>
#include <stdlib.h>

static void release_json(void *json) { json_decref(json); }

static json_t *parsed(const char *text) {
    return case_owns(json_loads(text, 0, NULL), release_json);
}

static double entry(const json_t *object, const char *key, int i) {
    return json_number_value(json_array_get(json_object_get(object, key), (size_t)i));
}

/* Writes "field.nersc" into a new folder. */
typedef struct stored {
    const char *folder;
    world *w;
    qcu_gauge *gauge;
} stored;

static stored store_field(qcu_time_kind kind, int t) {
    stored s = {new_folder(), open_bounded((qcu_time_boundary){.kind = kind}, 4, 4, 4, t), NULL};
    s.gauge = new_gauge(s.w, 0.6);
    OK(s.w, qcu_gauge_write(s.w->context, s.gauge, formatted("%s/field.nersc", s.folder), NULL));
    return s;
}

static qcu_gauge *read_back(const stored *s, const char *name) {
    qcu_gauge *gauge = new_gauge(s->w, 0);
    OK(s->w, qcu_gauge_read(s->w->context, gauge, formatted("%s/%s", s->folder, name), NULL, NULL));
    return gauge;
}

CASE(measure_programs, the_flow_of_a_periodic_and_an_open_file) {
    for (qcu_time_kind kind = 0; kind <= QCU_TIME_OPEN; ++kind) {
        const stored s = store_field(kind, 8);
        const json_t *json = parsed(
            output_in(s.folder, "qcu-gauge",
                      "flow field.nersc --action Symanzik --step 0.02 --steps 3 --slices --json"));
        qcu_topology total, slices[8];
        OK(s.w, qcu_flow_until(s.w->context, s.gauge,
                               &(qcu_gradient_flow){QCU_SYMANZIK, .step = 0.02}, 0.06));
        OK(s.w, qcu_measure_topology(s.w->context, s.gauge, QCU_IMPROVED_LEAVES, &total, slices));
        const double bulk = (slices[2].plain.energy + slices[3].plain.energy +
                             slices[4].plain.energy + slices[5].plain.energy) /
                            4;
        cr_assert(json_array_size(json_object_get(json, "t")) == 4 &&
                  json_is_null(json_object_get(json, "t0")));
        AT_MOST(fabs(entry(json, "energy", 3) - (kind ? bulk : total.plain.energy)) +
                    fabs(entry(json, "t", 3) - 0.06) +
                    fabs(entry(json, "charge_improved", 3) - total.improved.charge) +
                    fabs(json_number_value(json_array_get(
                             json_array_get(json_object_get(json, "charge_slices"), 3), 4)) -
                         slices[4].plain.charge),
                1e-13);
    }
}

CASE(measure_programs, adaptive_steps_give_the_scales_of_fixed_ones) {
    const char *folder = new_folder();
    output_in(folder, "qcu-gauge", "generate a --lattice 6^4 --beta 5.6 --sweeps 10 --seed 1");
    const char *adaptive = output_in(folder, "qcu-gauge", "flow a --json"),
               *fixed = output_in(folder, "qcu-gauge", "flow a --json --step 0.02 --until 1.2");
    AT_MOST(fabs(json_number(adaptive, "t0") / json_number(fixed, "t0") - 1), 3e-4);
    AT_MOST(fabs(json_number(adaptive, "w0") / json_number(fixed, "w0") - 1), 3e-4);
    const outcome far =
        run_program_in(folder, 0, "qcu-gauge", "flow a --until t0 --reference 50 --tol 1e-2");
    cr_assert(far.status == 0 && strstr(far.output, "not reached") &&
              strstr(far.errors, "covers the lattice at t = 4.5"));
}

CASE(measure_programs, smearing_loops_and_gauge_fixing) {
    const stored s = store_field(QCU_TIME_PERIODIC, 4);
    world *w = s.w;
    qcu_gauge *smeared = new_gauge(w, 0);
    double loops[6], polyakov[3];
    cr_assert(json_holds(output_in(s.folder, "qcu-gauge",
                                   "smear field.nersc hyp.lime --links 'HYP3: 0.6, .3' --json"),
                         "\"links\": \"hyp3:0.6,0.3\", \"format\": \"ildg\""));
    OK(w, qcu_smear_links(w->context, s.gauge,
                          &(qcu_link_smearing){QCU_HYP, 1, 0, {0.6, 0.3}, true}, smeared));
    AT_MOST(link_distance(w, links_of(w, read_back(&s, "hyp.lime")), links_of(w, smeared)), 1e-14);

    const json_t *json = parsed(
        output_in(s.folder, "qcu-gauge", "loops field.nersc --links ape3:2x0.4 --max 2,3 --json"));
    OK(w, qcu_smear_links(w->context, s.gauge,
                          &(qcu_link_smearing){QCU_APE, 2, 0.4, .spatial = true}, smeared));
    OK(w, qcu_wilson_loops(w->context, smeared, 2, 3, loops));
    OK(w, qcu_polyakov_correlator(w->context, smeared, 2, polyakov));
    AT_MOST(fabs(json_number_value(
                     json_array_get(json_array_get(json_object_get(json, "loops"), 1), 0)) -
                 loops[3]) +
                fabs(entry(json, "polyakov_correlator", 2) - polyakov[2]),
            1e-14);
    cr_assert(strstr(output_in(s.folder, "qcu-gauge", "loops field.nersc --max 1,1"),
                     "Polyakov correlator"));

    const char *fixed =
        output_in(s.folder, "qcu-gauge", "fix field.nersc coulomb.nersc --coulomb --json");
    qcu_fixing_result again;
    OK(w, qcu_gauge_fix(w->context, read_back(&s, "coulomb.nersc"),
                        &(qcu_fixing_params){QCU_COULOMB, .tolerance = 1.1e-14}, NULL, &again));
    cr_assert(again.iterations == 0 && json_number(fixed, "iterations") > 5 &&
              json_number(fixed, "theta") <= 1e-14);
    AT_MOST(fabs(again.link_trace - json_number(fixed, "link_trace")), 1e-14);
}

CASE(measure_programs, bad_requests_name_their_cause_and_write_nothing) {
    const stored s = store_field(QCU_TIME_PERIODIC, 4);
    static const struct {
        const char *program, *arguments, *words;
        int status;
    } rows[] = {
        {"gauge", "flow field.nersc --step 0.2 --steps 50", "unstable", 1},
        {"gauge", "flow field.nersc --steps 5 --until t0", "not both", 2},
        {"gauge", "flow field.nersc --until t1", "t0, w0", 2},
        {"gauge", "smear field.nersc out", "needs --links", 2},
        {"gauge", "smear field.nersc out --links stout:0.1", "stout:NxRHO", 2},
        {"gauge", "smear field.nersc out --links hyp:0.7,0.6", "hyp:A1,A2,A3", 2},
        {"gauge", "smear field.nersc out --links stout:20x0.3", "roughest", 1},
        {"gauge", "smear field.nersc field.nersc --links stout:1x0.1", "exists", 1},
        {"gauge", "loops field.nersc --max 5,2", "go up to 4,4", 2},
        {"gauge", "fix field.nersc out", "--landau or --coulomb", 2},
        {"gauge", "fix field.nersc out --landau --max-iter 2", "not converged", 1},
        {"eigen", "--gauge field.nersc --count 2", "--kappa or --mass", 2},
        {"eigen", "--gauge field.nersc --kappa 0.12 --max-restarts 1 --save out", "not converged",
         1},
        {"eigen", "--gauge field.nersc --kappa 0.12 --count 100 --memory 8MB", "no memory", 1},
        {"propagator", "--gauge field.nersc --smear 4,2", "roughest", 1},
        {"propagator", "--gauge field.nersc --smear-sink", "needs --smear", 2},
        {"propagator", "--gauge field.nersc --channels pion,proton", "not \"proton\"", 2},
        {"propagator", "--gauge field.nersc --channels diquark", "two colours", 2},
        {"propagator", "--gauge field.nersc --channels delta --twist 0.1", "twist", 2},
        {"propagator", "--gauge field.nersc --momentum 0,0.5,1", "whole numbers", 2},
        {"propagator", "--gauge field.nersc --save field.nersc", "exists", 1},
        {"propagator", "--gauge field.nersc --load field.nersc",
         "field.nersc: this is no file of qcu's", 1},
        {"propagator", "--lattice 16^4 --sweeps 100000 --pcac --memory 100MB", "no memory", 1}};
    for (int i = 0; i < COUNT(rows); ++i)
        is_refused_in(s.folder, formatted("qcu-%s", rows[i].program), rows[i].arguments,
                      rows[i].status, rows[i].words);
    cr_assert_str_eq(shell(s.folder, "ls"), "field.nersc\n");
}

CASE(measure_programs, a_bad_file_among_many_is_named_and_the_others_are_done) {
    const stored s = store_field(QCU_TIME_PERIODIC, 4);
    shell(s.folder,
          "head -c 9000 field.nersc > short.nersc; cp field.nersc last.nersc; mkdir saved");
    static const char *const commands[][2] = {
        {"qcu-gauge", "info"},
        {"qcu-gauge", "flow --steps 1"},
        {"qcu-gauge", "loops --max 1,1"},
        {"qcu-eigen", "--kappa 0.1 --count 1 --tol 1e-4 --save saved --gauge"},
        {"qcu-propagator", "--kappa 0.1 --save saved --gauge"}};
    for (int i = 0; i < COUNT(commands); ++i) {
        const outcome result = run_program_in(
            s.folder, 0, commands[i][0],
            formatted("%s field.nersc short.nersc missing last.nersc --json", commands[i][1]));
        double colours[4];
        cr_assert(result.status == 1 && json_series(result.output, "colours", colours, 4) == 2 &&
                      strstr(result.output, "\"last.nersc\"") &&
                      strstr(result.errors, "short.nersc: the file is cut short") &&
                      strstr(result.errors, "missing: ") &&
                      strstr(result.errors, "2 of 4 files failed"),
                  "%s: %s", commands[i][1], result.errors);
    }
    cr_assert_str_eq(shell(s.folder, "ls saved"),
                     "field.nersc.eigenvectors.lime\nfield.nersc.propagator.lime\n"
                     "last.nersc.eigenvectors.lime\nlast.nersc.propagator.lime\n");
}

CASE(measure_programs, an_ensemble_goes_on_with_the_bits_of_an_unbroken_one) {
    const char *folder = new_folder();
    for (int k = 0; k < 2; ++k) {
        const char *common =
            k ? "--lattice 2x2x2x4 --beta 2.6 --action iwasaki --sweeps 12 --every 3 --json"
              : "--lattice 4x2x2x4 --beta 5.8 --boundary open --sweeps 3 --every 2 --json";
        double plaquettes[4];
        cr_assert(json_series(output_in(folder, "qcu-gauge",
                                        formatted("generate whole%d.lime --count 3 --seed 7 %s", k,
                                                  common)),
                              "plaquette", plaquettes, 4) == 3);
        cr_assert(plaquettes[0] != plaquettes[1] && plaquettes[2] > 0.35 && plaquettes[2] < 0.75,
                  "%g", plaquettes[2]);
        output_in(folder, "qcu-gauge",
                  formatted("generate parts%d.lime --count 2 --seed 7 %s", k, common));
        cr_assert(json_series(output_in(folder, "qcu-gauge",
                                        formatted("generate parts%d.lime --count 3 %s", k, common)),
                              "plaquette", plaquettes, 4) == 1);
        cr_assert(same_files(formatted("%s/whole%d.000003.lime", folder, k),
                             formatted("%s/parts%d.000003.lime", folder, k)));
        is_refused_in(folder, "qcu-gauge",
                      formatted("generate parts%d.lime --count 4 --seed 8 %s", k, common), 1,
                      "of this ensemble");
    }
}

static void check_correlator(const json_t *json, int place, const char *name,
                             const qcu_complex_f64 *expected, int slices) {
    const json_t *c = json_array_get(json_object_get(json, "correlators"), (size_t)place);
    qcu_complex_f64 found[8];
    cr_assert_str_eq(json_string_value(json_object_get(c, "name")), name);
    for (int t = 0; t < slices; ++t)
        found[t] = (qcu_complex_f64){entry(c, "re", t), entry(c, "im", t)};
    AT_MOST(distance(found, expected, (size_t)slices), 1e-9);
}

CASE(measure_programs, smeared_hadrons_with_momenta_solved_and_loaded) {
    const stored s = store_field(QCU_TIME_PERIODIC, 6);
    world *w = s.w;
    const char *common =
        "--gauge field.nersc --kappa 0.11 --csw 1 --mu 0.1 --source 1,2,3,4 --quark-links "
        "stout:1x0.1 "
        "--smear 1.5,4 --smear-links ape3:1x0.4 --smear-sink --channels 'rho, Nucleon,pion' "
        "--momentum 0,0,0 --momentum=-1,0,1 --pcac";
    qcu_gauge *stout = new_gauge(w, 0), *ape = new_gauge(w, 0);
    OK(w, qcu_smear_stout(w->context, s.gauge, 0.1, 1, false, stout));
    OK(w, qcu_smear_links(w->context, s.gauge,
                          &(qcu_link_smearing){QCU_APE, 1, 0.4, .spatial = true}, ape));
    qcu_propagator *source = new_propagator(w, QCU_FOUR_SPIN), *lines[2];
    OK(w, qcu_propagator_source(w->context, source, &(qcu_source_params){.site = {1, 2, 3, 4}}));
    OK(w, qcu_smear_gaussian(w->context, ape, 1.5, 4, source->columns));
    for (int i = 0; i < 2; ++i) {
        lines[i] =
            solved(w,
                   new_dirac(w, stout,
                             (qcu_dirac_params){
                                 .kappa = 0.11, .csw = 1, .chemical_potential = i ? -0.1 : 0.1}),
                   source);
        OK(w, qcu_smear_gaussian(w->context, ape, 1.5, 4, lines[i]->columns));
    }
    const qcu_meson mesons[] = {qcu_meson_of("5", "5"), qcu_meson_of("x", "x"),
                                qcu_meson_of("y", "y"), qcu_meson_of("z", "z")};
    const qcu_baryon baryon = qcu_nucleon();
    const qcu_momentum_list momenta = {2, (int[]){0, 0, 0, -1, 0, 1}};
    qcu_complex_f64 c[4][12], nucleon[12];
    double pcac[6];
    OK(w, qcu_contract_mesons(w->context, lines[0], lines[1], 4, mesons, &momenta, c[0]));
    OK(w, qcu_contract_baryon(w->context, (const qcu_propagator *[]){lines[0], lines[0], lines[0]},
                              &baryon, &momenta, nucleon));
    OK(w, qcu_pcac_mass(w->context, lines[0], lines[1], pcac));
    for (int n = 0; n < 12; ++n)
        c[1][n] = qcu_cscale_f64(1.0 / 3, qcu_cadd_f64(c[1][n], qcu_cadd_f64(c[2][n], c[3][n])));
    for (int loading = 0; loading < 2; ++loading) {
        const json_t *json = parsed(
            output_in(s.folder, "qcu-propagator",
                      formatted("%s --json --%s s.lime", common, loading ? "load" : "save")));
        check_correlator(json, 1, "pion", c[0] + 6, 6);
        check_correlator(json, 2, "rho", c[1], 6);
        check_correlator(json, 5, "nucleon", nucleon + 6, 6);
        AT_MOST(fabs(entry(json, "pion", 1) / c[0][1].re - 1) +
                    fabs(entry(json, "pcac", 2) - pcac[2]),
                1e-8);
    }
    cr_assert(strstr(output_in(s.folder, "qcu-propagator", formatted("%s --load s.lime", common)),
                     "nucleon at momentum -1,0,1"));
    is_refused_in(s.folder, "qcu-propagator", "--gauge field.nersc --load s.lime", 1,
                  "Its note is: qcu-propagator 1: kappa=0.11");
}

CASE(measure_programs, two_colours_have_diquarks_with_and_without_a_source) {
    use_colours(2);
    const stored s = store_field(QCU_TIME_PERIODIC, 4);
    world *w = s.w;
    for (int sourced = 0; sourced < 2; ++sourced) {
        const qcu_dirac_params params = {
            .kappa = 0.12, .chemical_potential = 0.3, .diquark = {0.1 * sourced, 0.2 * sourced}};
        const qcu_propagator *p =
            from_point(w, new_dirac(w, s.gauge, params), QCU_GORKOV, (int[4]){0});
        const json_t *json =
            parsed(output_in(s.folder, "qcu-propagator",
                             formatted("--gauge field.nersc --kappa 0.12 --mu 0.3 --json "
                                       "--channels pion,diquark,antidiquark%s",
                                       sourced ? ",higgs,goldstone --diquark 0.1,0.2" : "")));
        for (int i = 0; i < 3 + 2 * sourced; ++i) {
            qcu_meson m = qcu_meson_of("5", "5");
            qcu_complex_f64 expected[4];
            m.kind = (qcu_pair_kind[]){QCU_MESON, QCU_DIQUARK, QCU_ANTIDIQUARK, QCU_HIGGS,
                                       QCU_GOLDSTONE}[i];
            OK(w, qcu_contract_mesons(w->context, p, p, 1, &m, NULL, expected));
            check_correlator(
                json, i,
                (const char *[]){"pion", "diquark", "antidiquark", "higgs", "goldstone"}[i],
                expected, 4);
        }
    }
}

CASE(measure_programs, the_saved_eigenvectors_are_those_of_the_printed_values) {
    const stored s = store_field(QCU_TIME_OPEN, 4);
    world *w = s.w;
    double printed[3], values[3], square = 1;
    json_numbers(
        output_in(s.folder, "qcu-eigen",
                  "--gauge field.nersc --mass -0.5 --csw 1 --count 3 --save v.lime --json"),
        "eigenvalues", printed, 3);
    qcu_spinor *vectors = new_batch(w, QCU_F64, QCU_ALL_SITES, 3),
               *image = new_spinor(w, QCU_F64, QCU_ALL_SITES);
    OK(w,
       qcu_eigenpairs_read(w->context, vectors, 3, values, formatted("%s/v.lime", s.folder), NULL));
    OK(w, qcu_dirac_apply(w->context,
                          new_dirac(w, s.gauge, (qcu_dirac_params){.kappa = 1 / 7.0, .csw = 1}),
                          QCU_FULL, QCU_NORMAL, image, qcu_spinor_column(vectors, 2)));
    OK(w, qcu_axpy_norm2(w->context, -printed[2] * printed[2], qcu_spinor_column(vectors, 2), image,
                         &square));
    cr_assert(sqrt(square) < 1e-9 && values[2] == printed[2] && fabs(values[0]) < fabs(values[2]));
    cr_assert(strstr(output_in(s.folder, "qcu-eigen", "--gauge field.nersc --kappa 0.1 --count 1"),
                     "eigenvalue"));
}

CASE(measure_programs, stored_propagators_and_eigenvectors_still_read) {
    const char *folder = new_folder(),
               *quark = formatted("--gauge %s --kappa 0.11 --csw 1 --source 1,0,0,1 --json",
                                  built_file("stored/su2.nersc"));
    const json_t *solved_now = parsed(output_in(folder, "qcu-propagator", quark)),
                 *loaded = parsed(output_in(
                     folder, "qcu-propagator",
                     formatted("%s --load %s", quark, built_file("stored/su2.propagator"))));
    for (int t = 0; t < 2; ++t)
        AT_MOST(fabs(entry(loaded, "pion", t) / entry(solved_now, "pion", t) - 1), 1e-9);

    use_colours(3);
    world *w = open_single(&(world){.lattice.extent = {2, 2, 2, 2}});
    qcu_gauge *gauge = new_gauge(w, 0);
    qcu_spinor *vectors = new_batch(w, QCU_F64, QCU_ALL_SITES, 2),
               *image = new_batch(w, QCU_F64, QCU_ALL_SITES, 1);
    double values[2], norm = 0, miss = 1;
    OK(w, qcu_gauge_read(w->context, gauge, built_file("stored/su3.nersc"), NULL, NULL));
    OK(w, qcu_eigenpairs_read(w->context, vectors, 2, values, built_file("stored/su3.eigenvectors"),
                              NULL));
    qcu_dirac *dirac = new_dirac(w, gauge, (qcu_dirac_params){.kappa = 0.11});
    for (int i = 0; i < 2; ++i) {
        OK(w, qcu_dirac_apply(w->context, dirac, QCU_FULL, QCU_NORMAL, image,
                              qcu_spinor_column(vectors, i)));
        OK(w, qcu_norm2(w->context, image, &norm));
        OK(w, qcu_axpy(w->context, -values[i] * values[i], qcu_spinor_column(vectors, i), image));
        OK(w, qcu_norm2(w->context, image, &miss));
        AT_MOST(sqrt(miss / norm), 1e-8);
    }
}
