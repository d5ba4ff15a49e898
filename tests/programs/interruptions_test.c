/* Kills, full disks and rival jobs; under QCU_TEST_LAUNCHER, on many ranks. */
#include "io/injection.h"
#include "runs.h"

#include <stdlib.h>

static const char hmc_job[] = "--lattice 2x2x2x8 --colours 2 --beta 2 --kappa 0.1 --length 0.2 "
                              "--seed 3 --json --checkpoint .";

/* Faults strike every n-th call on the folder. mpirun starts slowly, so it gets fewer.
 * QCU_TEST_KILL_STEP=1 strikes them all. */
static int stride(int usual) {
    const char *step = getenv("QCU_TEST_KILL_STEP");
    return step ? (int)strtol(step, NULL, 10) : getenv("QCU_TEST_LAUNCHER") ? 7 * usual : usual;
}

static void assert_reported(const char *fault, outcome result, int call) {
    cr_assert(result.status == 0 || strcmp(fault, "kill") == 0 ||
                  (result.status == 1 && strstr(result.errors, "No space left")),
              "call %d: status %d: %s", call, result.status, result.errors);
}

/* The next job needs no options if a field was saved, and the lines of the two leave no gap. */
static void interrupt_hmc(const char *fault) {
    const char *whole = new_folder(), *job = formatted("%s --trajectories 3", hmc_job);
    hmc(whole, job);
    const int step = stride(11);
    int struck = 0;
    for (int call = 1 + step / 2, status = 1; status != 0; call += step) {
        const char *folder = new_folder();
        const outcome first = run_with_fault(folder, fault, call, EVERY_RANK, "qcu-hmc", job);
        assert_reported(fault, first, call);
        status = first.status;
        struck += status != 0;
        const bool saved = strstr(shell(folder, "ls"), ".nersc\n");
        cr_assert(saved || !*first.output, "call %d: the only checkpoint is lost", call);
        const char *lines =
            formatted("%s%s", first.output,
                      hmc(folder, saved ? "--checkpoint . --trajectories 3 --json" : job));
        double numbers[8];
        unsigned seen = 0;
        for (int i = json_series(lines, "trajectory", numbers, COUNT(numbers)); i-- > 0;)
            seen |= 1U << ((int)numbers[i] - 1);
        cr_assert_eq(seen, 7, "call %d", call);
        cr_assert_str_eq(shell(folder, "cksum *"), shell(whole, "cksum *"), "call %d", call);
    }
    cr_assert_gt(struck, 0);
}

CASE(interruptions, qcu_hmc_outlives_a_kill) { interrupt_hmc("kill"); }
CASE(interruptions, qcu_hmc_outlives_a_full_disk) { interrupt_hmc("full"); }

/* The job that is struck has the line of trajectory 4 to set aside. */
static void interrupt_su2hmc(const char *fault) {
    const char *whole = new_folder(), *begun = new_folder();
    su2hmc(whole, input_of(7, 0), "--lattice 2x2x2x8 --seed 3");
    su2hmc(begun, input_of(4, 0), "--lattice 2x2x2x8 --seed 3");
    const int step = stride(37);
    int struck = 0;
    for (int call = 1 + step / 2, status = 1; status != 0; call += step) {
        const char *folder = new_folder();
        shell(folder, formatted("cp '%s'/* .", begun));
        save_input(folder, input_of(4, 3));
        const outcome first =
            run_with_fault(folder, fault, call, EVERY_RANK, "qcu-su2hmc", "--lattice 2x2x2x8");
        assert_reported(fault, first, call);
        status = first.status;
        struck += status != 0;
        const int saved = strstr(shell(folder, "ls config*"), ".000006\n") ? 6 : 3;
        su2hmc(folder, input_of(7 - saved, saved), "--lattice 2x2x2x8");
        assert_same_series(folder, whole);
        cr_assert_str_eq(shell(folder, "cksum *config*"), shell(whole, "cksum *config*"), "call %d",
                         call);
    }
    cr_assert_gt(struck, 0);
}

CASE(interruptions, qcu_su2hmc_outlives_a_kill) { interrupt_su2hmc("kill"); }
CASE(interruptions, qcu_su2hmc_outlives_a_full_disk) { interrupt_su2hmc("full"); }

/* The rest run without a launcher. */

CASE(interruptions, a_line_that_cannot_be_written_ends_the_run_before_its_field_is_saved) {
    const char *folder = new_folder();
    const outcome results[] = {
        run_program_in(folder, 0, "qcu-hmc", formatted("%s --trajectories 3 >/dev/full", hmc_job)),
        try_su2hmc(folder, input_of(3, 0), ">/dev/full")};
    for (int i = 0; i < COUNT(results); ++i)
        cr_assert(results[i].status == 1 && strstr(results[i].errors, "output: No space left"),
                  "%s", results[i].errors);
    cr_assert_str_eq(shell(folder, "ls | grep -E 'field|config'"), "field.000000.nersc\n");
}

/* The first job lasts until the second has ended, which closes its pipe. */
CASE(interruptions, a_second_job_in_the_folder_is_refused) {
    const char *folder = new_folder();
    const char *const jobs[][2] = {{"qcu-hmc", formatted("%s --trajectories 1000", hmc_job)},
                                   {"qcu-su2hmc", "--lattice 2x2x2x8 --json"}};
    save_input(folder, input_of(1000, 0));
    for (int i = 0; i < COUNT(jobs); ++i) {
        const outcome second =
            run_program_in(folder, 0, jobs[i][0],
                           formatted("%s | { read -r line; '%s/%s' %s; }", jobs[i][1],
                                     programs_folder(), jobs[i][0], jobs[i][1]));
        cr_assert(second.status == 1 && strstr(second.errors, "another job is writing") &&
                      !*second.output,
                  "%s", second.errors);
    }
}
