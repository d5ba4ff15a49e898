#include "stopping.h"

#include <signal.h>

static volatile sig_atomic_t terminated;

static void note_termination(int number) {
    terminated = 1;
    signal(number, SIG_DFL);
}

void catch_termination(void) {
    const struct sigaction action = {.sa_handler = note_termination, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
}

/* Trajectories vary, so the next must fit with a margin. */
stop_cause cause_to_stop(const program *self, const job_clock *clock) {
    const bool late = clock->limit > 0 &&
                      program_seconds() + 1.5 * clock->longest > clock->started + clock->limit;
    return program_sum(self, (uint64_t)terminated) ? TERMINATED
           : program_sum(self, late)               ? OUT_OF_TIME
                                                   : GOES_ON;
}
