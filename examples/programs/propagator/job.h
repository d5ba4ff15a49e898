/* The work of qcu-propagator on one gauge field. */
#ifndef PROPAGATOR_JOB_H
#define PROPAGATOR_JOB_H

#include "gauge_file.h"
#include "propagator.h"

enum { QUARK, ANTIQUARK, LINES };

/* All after `given` is zero at first. */
typedef struct job {
    program program;
    propagator_options given;
    propagator_options options; /* with what the file states */
    gauge_file field;
    qcu_context_info info;
    qcu_gauge *smearing_links; /* NULL: the field's */
    qcu_dirac *dirac;
    int lines;                         /* 2 if the antiquark's propagator is not the quark's */
    qcu_propagator propagators[LINES]; /* without columns, unless they are wanted whole */
    double *sums;                      /* work space: QCU_LOCAL_MESONS numbers for each slice */
    qcu_complex_f64 *overlaps;         /* one */
    measurements found;
} job;

void check(const job *j, qcu_status status);

/* Completes the options, and reads or thermalises the field. `prepare` comes before that slow work,
 * and may be called more than once. */
void make_field(job *j, void (*prepare)(job *j), void (*release)(job *j));

qcu_status smear_spinors(const job *j, qcu_spinor *spinors);
/* Sets the slice norms, the pion and any whole propagators. */
void solve_columns(job *j);
/* In its place and that of the contractions. */
void solve_staggered(job *j);

#endif
