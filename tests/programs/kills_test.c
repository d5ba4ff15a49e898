/* qcu-gauge is killed while it replaces a file; under QCU_TEST_LAUNCHER, on many ranks. */
#include "io/injection.h"
#include "io/writers.h"

#include <stdlib.h>

/* At every `step`-th call on the output's folder, until the program gets through. */
static void kill_in_turn(int step) {
    const char *folder = new_folder(), *models = new_folder(), *path = formatted("%s/out", folder),
               *old = formatted("%s/old", models), *new = formatted("%s/new", models);
    world *w = open_world(2, 2, 4, 4);
    OK(w, qcu_gauge_write(w->context, new_gauge(w, 0.5), old, NULL));
    const char *command = formatted("convert '%s' --format ildg --overwrite", old);
    cr_assert_eq(run_program("qcu-gauge", formatted("%s '%s'", command, new)).status, 0);
    size_t size = 0;
    const unsigned char *bytes = file_bytes(old, &size);
    int kept = 0;
    for (int call = 1, status = 1; status != 0; call += step) {
        cr_assert_lt(call, 200);
        save_bytes(path, bytes, size);
        status = run_with_fault(folder, "kill", call, EVERY_RANK, "qcu-gauge",
                                formatted("%s out", command))
                     .status;
        const bool is_old = same_files(path, old);
        cr_assert(same_files(path, new) || (is_old && status != 0), "call %d", call);
        kept += is_old;
    }
    cr_assert_geq(kept, 4 / step + 1);
}

/* mpirun starts slowly, so by default it gets a sample. The suite `faults` strikes all calls. */
CASE(kills, leave_the_old_file_or_the_new) {
    const char *step = getenv("QCU_TEST_KILL_STEP");
    kill_in_turn(step ? (int)strtol(step, NULL, 10) : getenv("QCU_TEST_LAUNCHER") ? 9 : 1);
}
