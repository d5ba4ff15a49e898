/* Runs that qcu 0.1.0 saved go on as its unbroken runs did, to the solvers' tolerance. */
#include "runs.h"

static const char *copy_of(const char *run) {
    const char *folder = new_folder();
    shell(folder, formatted("cp '%s/%s'/* .", QCU_RELEASED_RUNS, run));
    return folder;
}

static void assert_unbroken(const char *folder, const char *lines) {
    const char *const keys[] = {"trajectory", "dH", "plaquette", "steps", "pbp"};
    const char *unbroken = file_text(formatted("%s/unbroken.jsonl", folder));
    for (int i = 0; i < COUNT(keys); ++i) {
        double found[8], expected[8];
        const int count = json_series(unbroken, keys[i], expected, 8);
        cr_assert_eq(json_series(lines, keys[i], found, 8), count, "%s", keys[i]);
        for (int n = 0; n < count; ++n)
            AT_MOST(fabs(found[n] - expected[n]), 1e-5);
    }
}

/* Each goes on with its first command line, with none of it, and in two jobs. */
CASE(released, checkpoints_go_on) {
    const struct {
        const char *run, *options, *kept;
        int saved, last;
    } rows[] = {{"hmc_new",
                 "--lattice 2x2x2x2 --colours 2 --beta 1.8 --action symanzik --kappa 0.12 --csw 1 "
                 "--mu 0.1 --bc 1,0.3pi,1,-1 --hasenbusch 0.1 --keep 5",
                 "field.000005.nersc", 5, 10},
                {"hmc_from_file",
                 "--gauge start.nersc --beta 5.5 --kappa 0.13 --seed 7 --steps 4 --keep 2",
                 "field.000002.nersc", 2, 5}};
    for (int i = 0; i < 2 * COUNT(rows); ++i) {
        const char *folder = copy_of(rows[i / 2].run), *options = i % 2 ? rows[i / 2].options : "",
                   *job = "--checkpoint . --json --trajectories",
                   *first = hmc(folder, formatted("%s %s %d", options, job, rows[i / 2].saved + 2)),
                   *second = hmc(folder, formatted("%s %s %d", options, job, rows[i / 2].last));
        assert_unbroken(folder, formatted("%s%s", first, second));
        shell(folder, formatted("test -e %s", rows[i / 2].kept));
    }
}

CASE(released, a_checkpoint_states_its_action) {
    const char *line =
        hmc(copy_of("hmc_new"), "--gauge field.000005.nersc --trajectories 1 --json");
    cr_assert(json_holds(line,
                         "\"action\": \"symanzik\", \"beta\": 1.8, \"kappa\": 0.12, \"csw\": 1, "
                         "\"mu\": 0.1, \"diquark\": [0, 0], \"bc\": \"1,0.3pi,1,-1\""),
              "%s", line);
}

/* The folder is that of "--lattice 2x2x2x2" with input_of(5, 0). */
CASE(released, a_folder_of_qcu_su2hmc_goes_on) {
    const char *const options[] = {"--lattice 2x2x2x2", "--lattice 2x2x2x2 --seed 1"};
    for (int i = 0; i < COUNT(options); ++i) {
        const char *folder = copy_of("su2hmc"), *first = su2hmc(folder, input_of(3, 3), options[i]);
        assert_unbroken(folder,
                        formatted("%s%s", first, su2hmc(folder, input_of(1, 6), options[i])));
        cr_assert_str_eq(shell(folder, "cat bose.* fermi.* diq.* | wc -l; grep -c '^dH' Output.*"),
                         "24\n7\n");
    }
}
