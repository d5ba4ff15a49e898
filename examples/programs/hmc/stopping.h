/* Why a job ends before its last trajectory. It then ends between two, after the checkpoint. */
#ifndef STOPPING_H
#define STOPPING_H

#include "program.h"

typedef struct job_clock {
    double started, limit; /* the second in seconds from the first, or 0 */
    double longest;        /* of the trajectories, with their measurements and checkpoints */
} job_clock;

/* From here on SIGTERM asks for the end. A second one ends the process at once. */
void catch_termination(void);

typedef enum stop_cause { GOES_ON, TERMINATED, OUT_OF_TIME } stop_cause;

/* The same on all ranks. */
stop_cause cause_to_stop(const program *self, const job_clock *clock);

#endif
