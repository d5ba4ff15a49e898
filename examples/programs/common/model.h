/* What a Markov chain is to run: its action, and its algorithm. */
#ifndef MODEL_H
#define MODEL_H

#include "stated_action.h"

/* The places of the quark terms. With ratios, the pair is the heaviest operator's. */
enum {
    MAX_RATIOS = 4,
    FIRST_RATIO = 0,
    PAIR = FIRST_RATIO + MAX_RATIOS,
    FIRST_SINGLE,
    FIRST_DOUBLET = FIRST_SINGLE + MAX_SINGLES,
    FIRST_GROUP = FIRST_DOUBLET + MAX_DOUBLETS,
    QUARK_TERMS = FIRST_GROUP + MAX_GROUPS
};

/* Each divides the link moves of the one before. */
typedef enum time_scale { OUTER_SCALE, INNER_SCALE, GAUGE_SCALE, TIME_SCALES } time_scale;

/* A term's own settings. Zero leaves one to the model, and so scales and solvers count from 1. */
typedef enum term_setting {
    SET_SCALE,
    SET_SOLVER,
    SET_FORCE_TOL,
    SET_ENERGY_TOL,
    SET_SPLIT, /* the shift below which poles go to SET_LOW_SCALE; negative for none */
    SET_LOW_SCALE,
    SET_ERROR,
    TERM_SETTINGS
} term_setting;

typedef struct model {
    qcu_gauge_action action;
    qcu_dirac_params quark; /* the pair's; there is none if kappa is 0 */
    further_quarks further;
    qcu_time_boundary boundary;

    double heavy_kappas[MAX_RATIOS]; /* Hasenbusch's, falling; zero ends the list. For domain-wall
                                        quarks they are masses, and rise. */
    qcu_quark_term_params solver;    /* without its operators */
    qcu_integrator integrators[TIME_SCALES];
    int inner_steps, gauge_steps; /* 0 joins a scale to the one before */
    double length;
    double settings[QUARK_TERMS][TERM_SETTINGS];
    double ranges[QUARK_TERMS][2]; /* that rational terms have reached; 0 before their first use */
} model;

stated_action action_of(const model *m);
int ratio_count(const model *m);
/* The first group of domain-wall quarks with a pair, which the ratios split; or -1. */
int split_group(const model *m);
bool has_term(const model *m, int place);

typedef struct term_name {
    char text[24];
} term_name;

/* "ratio1", "pair", "single2", "doublet1", "quark1" */
term_name name_of_term(int place);

#endif
