/* What qcu-propagator measures, and its report. */
#ifndef PROPAGATOR_H
#define PROPAGATOR_H

#include "channels.h"
#include "propagator_options.h"

enum { MAX_COLUMNS = 16 };

typedef struct measurements {
    double plaquette, seconds;
    int columns;
    qcu_solve_result results[MAX_COLUMNS];  /* of the solves at mu and -mu together */
    double *slice_norms;                    /* [t] */
    double *pion;                           /* [t], or NULL for the Gor'kov operator */
    qcu_complex_f64 *mesons;                /* [meson][t], or NULL */
    qcu_complex_f64 *correlators[CHANNELS]; /* [momentum][t], or NULL */
    double *pcac;                           /* [t], or NULL */
    double *midpoint, *residual_mass;       /* [t], or NULL */
    qcu_estimate condensate;
    bool cut_in_time; /* nothing hops from the last slice to the first */
} measurements;

void print_propagator_json(const qcu_context *context, const propagator_options *options,
                           const measurements *found);
void print_propagator_table(const qcu_context *context, const propagator_options *options,
                            const measurements *found);

#endif
