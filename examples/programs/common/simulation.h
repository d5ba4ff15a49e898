/* Two flavours with a gauge action: what qcu-hmc and qcu-su2hmc both run. */
#ifndef SIMULATION_H
#define SIMULATION_H

#include "json_line.h"
#include "stated_action.h"

enum { MAX_RATIOS = 4 };

typedef struct model {
    qcu_gauge_action action;
    qcu_dirac_params quark;
    qcu_time_boundary boundary;
    double heavy_kappas[MAX_RATIOS]; /* Hasenbusch's, falling; zero ends the list */
    qcu_quark_term_params solver;    /* without its operators */
    qcu_integrator integrator;
    int gauge_steps; /* per link move of the quarks' level; 0 puts the gauge force on that level */
    double length;
} model;

typedef struct simulation {
    const program *program;
    stated_action action;
    qcu_context *context;
    qcu_gauge *gauge;
    qcu_dirac *diracs[1 + MAX_RATIOS];
    qcu_dynamics dynamics;
} simulation;

stated_action action_of(const model *m);
simulation simulation_open(const program *self, const int lattice[4], int colours, const model *m);
void simulation_close(simulation *s);
void simulation_check(const simulation *s, qcu_status status);
qcu_plaquettes simulation_plaquettes(const simulation *s);
/* Each trajectory has its own draws, so that a run can go on from any of them. 0 is the start. */
qcu_random simulation_random(uint64_t stream, int trajectory);
/* A failure names the trajectory and ends the process. */
qcu_trajectory_result simulation_update(simulation *s, int trajectory, int steps,
                                        qcu_random *random);
/* The JSON keys that both programs have. `file` is empty for a new field. */
json_t *trajectory_json(int trajectory, double energy_change, bool accepted, double plaquette,
                        double seconds);
void put_simulation_settings(json_t *settings, const simulation *s, const model *m,
                             const char *file, uint64_t seed);

#endif
