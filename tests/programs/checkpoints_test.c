/* What qcu-hmc's files hold, and what a later job makes of them. */
#include "runs.h"

#include <qcu/io.h>

static const char action[] = "--beta 2.1 --action iwasaki --kappa 0.12345678901234567 --csw 1.1 "
                             "--mu 0.1 --diquark 0.05,0.02 --bc 1,0.3pi,-1,1",
                  algorithm[] = "--length 0.4 --integrator leapfrog --gauge-steps 2 --hasenbusch "
                                "0.1 --force-tol 1e-8 --energy-tol 1e-10 --solver cg",
                  stated[] =
                      "\"action\": \"iwasaki\", \"beta\": 2.1, \"kappa\": "
                      "0.12345678901234566, \"csw\": 1.1, \"mu\": 0.1, \"diquark\": [0.05, "
                      "0.02], \"bc\": \"1,0.3pi,-1,1\", \"length\": 0.4, \"gauge_steps\": 2, "
                      "\"solver\": \"cg\", \"hasenbusch\": [0.1], \"integrator\": "
                      "\"leapfrog\", \"force_tol\": 1e-08, \"energy_tol\": 1e-10, "
                      "\"lattice\": [2, 2, 2, 4], \"colours\": 2",
                  plain[] = "--lattice 2x2x2x4 --beta 5.4 --kappa 0.125 --json";

CASE(checkpoints, hold_all_that_their_run_needs) {
    const char *folder = new_folder(),
               *run = formatted("--gauge start %s %s --keep 2 --json", action, algorithm);
    cr_assert_eq(run_program_in(folder, 0, "qcu-gauge",
                                "generate start --lattice 2x2x2x4 --colours 2 --beta 2 --seed 1")
                     .status,
                 0);
    const char *first = hmc(folder, formatted("%s --trajectories 2 --checkpoint jobs", run));
    const double seed = json_number(first, "seed");
    hmc(folder, formatted("%s --trajectories 9 --checkpoint whole --seed %.0f", run, seed));
    shell(folder, "rm start");
    hmc(folder, formatted("%s --trajectories 3 --checkpoint jobs", run));
    const char *last = hmc(folder, "--checkpoint jobs --trajectories 9 --json");
    cr_assert(json_holds(first, stated) && json_holds(first, "\"file\": \"start\"") &&
                  json_holds(last, stated) && json_number(last, "seed") == seed &&
                  json_number(last, "trajectory") == 4 &&
                  json_holds(last, "\"version\": \"" QCU_VERSION
                                   "\", \"file\": \"jobs/field.000003.nersc\""),
              "%s", last);
    cr_assert_str_eq(shell(folder, "diff -r whole jobs && ls jobs | cut -c12 | xargs"),
                     "2 4 6 8 9\n");
    qcu_file_info info;
    cr_assert(qcu_file_inspect(formatted("%s/jobs/field.000009.nersc", folder), NULL, &info) ==
                  QCU_OK &&
              info.trajectory == 9);
}

CASE(checkpoints, give_a_continued_run_its_defaults) {
    const char *folder = new_folder(), *from = "--gauge a/field.000001.nersc --trajectories 1";
    hmc(folder,
        formatted("--lattice 2x2x2x4 %s %s --trajectories 1 --checkpoint a", action, algorithm));
    const char *line =
        hmc(folder, formatted("%s --beta 2.1 --kappa 0.12345678901234567 --json", from));
    cr_assert(json_holds(line, stated), "%s", line);
    line = hmc(folder, formatted("%s --kappa 0.09 --mu 0", from));
    cr_assert(strstr(line, "iwasaki, beta 2.1, kappa 0.09, csw 1.1, mu 0, diquark 0.05,0.02, bc "
                           "1,0.3pi,-1,1\nalgorithm  omf2, length 1, steps auto") &&
                  strstr(line, "start      a/field.000001.nersc\nseed "),
              "%s", line);
}

/* The field at a given time depends on the momenta, and hardly on the integrator. */
CASE(checkpoints, let_the_algorithm_change_and_keep_the_stream) {
    const char *folder = new_folder();
    hmc(folder,
        formatted("%s --length 0.2 --steps 8 --trajectories 1 --seed 1 --checkpoint a", plain));
    shell(folder, "cp -r a b");
    const char *same = hmc(folder, "--checkpoint a --trajectories 2 --json"),
               *other = hmc(folder, "--checkpoint b --trajectories 2 --json --integrator omf4 "
                                    "--steps 3 --force-tol 1e-8 --solver cg");
    AT_MOST(fabs(json_number(same, "plaquette") - json_number(other, "plaquette")), 1e-5);
    cr_assert(json_number(other, "steps") == 3 && json_number(other, "gauge_steps") == 1);
    other = hmc(folder, "--checkpoint b --trajectories 3 --json --hasenbusch 0.1");
    cr_assert(json_number(other, "steps") == 3 &&
              json_holds(other, "\"hasenbusch\": [0.1], \"integrator\": \"omf4\""));
    other = hmc(folder, "--checkpoint b --trajectories 4 --json --hasenbusch none --steps auto");
    cr_assert(json_number(other, "steps") == 1 && json_holds(other, "\"hasenbusch\": []"));
}

CASE(checkpoints, that_a_job_kept_outlast_every_later_one) {
    const char *folder = new_folder();
    hmc(folder, formatted("%s --length 0.1 --trajectories 3 --keep 3 --checkpoint a", plain));
    hmc(folder, "--checkpoint a --trajectories 5 --keep 100");
    hmc(folder, "--checkpoint a --trajectories 6 --keep 5");
    hmc(folder, "--checkpoint a --trajectories 8 --keep 100");
    cr_assert_str_eq(shell(folder, "ls a | cut -c12 | xargs"), "3 5 8\n");
}

CASE(checkpoints, refuse_another_run_and_change_nothing) {
    const char *folder = new_folder(), *run = "--checkpoint b --trajectories 3 --json";
    hmc(folder, formatted("%s --length 0.1 --trajectories 2 --keep 1 --checkpoint a", plain));
    hmc(folder, "--gauge a/field.000001.nersc --trajectories 1 --seed 4 --checkpoint b");
    const char *before = shell(folder, "cksum b/*");
    const char *const rows[][2] = {{"--gauge a/field.000002.nersc", "another --gauge"},
                                   {"--start hot", "another --start"},
                                   {"--seed 5", "another --seed (4)"},
                                   {"--csw 1", "another --csw (0)"},
                                   {"--bc 1,1,1,1", "another --bc"},
                                   {"--colours 2", "colours"}};
    for (int i = 0; i < COUNT(rows); ++i)
        hmc_fails(folder, formatted("%s %s", run, rows[i][0]), rows[i][1]);
    cr_assert_str_eq(shell(folder, "cksum b/*"), before);
    hmc_fails(folder, "--checkpoint typo --trajectories 3", "typo holds no checkpoint");
    shell(folder, "test ! -e typo");
}

CASE(checkpoints, with_a_note_that_cannot_be_read_are_refused) {
    const char *folder = new_folder(), *path = formatted("%s/field", folder);
    const char *const rows[][2] = {
        {"qcu-hmc 5: 1", "later than qcu"},
        {"qcu-hmc 4: 1", "action in qcu-hmc's note is damaged"},
        {"qcu-hmc 2: 1 4 0 beta=5.6 action=0 kappa=0.1x", "action in qcu-hmc's note is damaged"},
        {"qcu-hmc 1: 1 4 0 beta=5 action=0 kappa=0.1 csw=0 mu=0 diquark=0,0 bc=1:0,1:0,1:0,2:0",
         "state in qcu-hmc's note is damaged"},
        {"qcu-hmc made this: kappa=0.1", "--beta is needed, as field does not state"}};
    world *w = open_world(2, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.1);
    for (int i = 0; i < COUNT(rows); ++i) {
        OK(w, qcu_gauge_write(w->context, gauge, path,
                              &(qcu_write_params){.note = rows[i][0], .overwrite = true}));
        hmc_fails(folder, "--gauge field --trajectories 1", rows[i][1]);
    }
}

CASE(checkpoints, are_missed_aloud) {
    const outcome result = run_program("qcu-hmc", formatted("%s --trajectories 1", plain));
    cr_assert(result.status == 0 && strstr(result.errors, "saves nothing") &&
              json_holds(result.output, "\"file\": null"));
}

CASE(checkpoints, keep_a_folders_name_as_text_in_json) {
    const char *folder = new_folder(),
               *name = "'a\"\\\t%s\xC3\xA9\xF0\x9F\x99\x82 \xE9\xED\xA0\x80\xC0\xAF'";
    hmc(folder, formatted("%s --length 0.1 --trajectories 1 --checkpoint %s", plain, name));
    const char *line = hmc(folder, formatted("--trajectories 2 --json --checkpoint %s", name));
    cr_assert(
        json_holds(line,
                   "\"file\": \"a\\\"\\\\\\u0009%s\xC3\xA9\xF0\x9F\x99\x82 \\ufffd\\ufffd\\ufffd"
                   "\\ufffd\\ufffd\\ufffd/field.000001.nersc\""),
        "%s", line);
}
