/* All that a run of qcu-hmc needs besides its links, and the note in which a file holds it. */
#ifndef RUN_STATE_H
#define RUN_STATE_H

#include "monitors.h"
#include "stream.h"
#include "tuning.h"

enum { DEFAULT_KEEP = 10 };

typedef struct run_state {
    int trajectory; /* the last that was made */
    uint64_t seed, stream;
    start_kind start;
    double start_plaquette; /* of a file */
    model model;
    int fixed_steps; /* 0 if they are chosen */
    step_count count;
    bool fixed_splitting;
    monitor_plan monitors;
    int rejections, max_rejections; /* in a row; 0 sets no limit */
    int keep;                       /* 0 from a note that does not state it */
} run_state;

/* The defaults of a new run. */
run_state default_run_state(qcu_integrator integrator);
/* A fixed number of steps holds the splitting too. */
bool chooses_splitting(const run_state *state);

line note_of(const run_state *state);
/* False if the note is not qcu-hmc's. One that is damaged ends the process. */
bool read_run_state(const program *self, const char *file_name, const qcu_file_info *file,
                    run_state *state);

#endif
