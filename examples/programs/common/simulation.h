/* A model on a lattice: what qcu-hmc and qcu-su2hmc both run. */
#ifndef SIMULATION_H
#define SIMULATION_H

#include "json_line.h"
#include "model.h"

typedef struct named_term {
    term_name name;
    time_scale scale;
    qcu_term *term;
} named_term;

typedef struct simulation {
    const program *program;
    stated_action action;
    bool monitored; /* the terms measure their forces and times */
    qcu_context *context;
    qcu_gauge *gauge;
    qcu_stout_links *stout; /* or NULL */
    qcu_dirac *pair;        /* or NULL */
    qcu_dirac *split_quark; /* of the last domain-wall pair, or NULL */

    named_term terms[2 * QUARK_TERMS]; /* the gauge action is the last */
    int term_count;
    qcu_term *rational_terms[QUARK_TERMS], *stout_terms[TIME_SCALES];
    qcu_dynamics dynamics;
} simulation;

typedef enum monitoring { UNMONITORED, MONITORED } monitoring;

/* Under a host, on its links. */
void simulation_open(simulation *s, const program *self, const int lattice[4], int colours,
                     const model *m, monitoring terms);
/* Anew, for another algorithm on the same action. */
void simulation_make_terms(simulation *s, const model *m);
void simulation_drop_terms(simulation *s);
void simulation_note_ranges(const simulation *s, model *m);
/* Before any use of `pair` outside a trajectory. */
void simulation_update_stout(const simulation *s);
void simulation_close(simulation *s);
void simulation_check(const simulation *s, qcu_status status);
/* A failure names the trajectory. */
void simulation_check_in(const simulation *s, int trajectory, qcu_status status);
qcu_plaquettes simulation_plaquettes(const simulation *s);
/* Each trajectory has its own draws, so that a run can go on from any of them. 0 is the start. */
qcu_random simulation_random(uint64_t stream, int trajectory);

qcu_trajectory_result simulation_update(simulation *s, int trajectory, int steps,
                                        qcu_random *random);
/* The JSON keys that both programs have. `file` is empty for a new field. */
json_t *trajectory_json(int trajectory, double energy_change, bool accepted, double plaquette,
                        double seconds);
int64_t term_iterations(qcu_term_counts counts);
/* What each term has spent on the last trajectory. */
json_t *terms_json(const simulation *s);
void put_simulation_settings(json_t *settings, const simulation *s, const model *m,
                             const char *file, uint64_t seed);

#endif
