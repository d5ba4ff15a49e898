/* The command line of qcu-propagator. */
#ifndef PROPAGATOR_OPTIONS_H
#define PROPAGATOR_OPTIONS_H

#include "valence.h"

enum { MOST_MOMENTA = 1024 };

typedef struct propagator_options {
    const char *gauge; /* or NULL to thermalise a field */
    qcu_file_params file;
    double beta;
    int sweeps;
    uint64_t seed;
    qcu_time_boundary boundary;
    qcu_dirac_params dirac;
    fermion fermion;     /* unless it is Wilson's, `dirac` has only the boundary, ... */
    flavour_group quark; /* ... and this the rest */
    qcu_staggered_source_shape source_shape;
    int noise_vectors;
    bool has_boundaries, mesons;
    qcu_spinor_kind kind;
    qcu_solve_params solve;
    int source[4];
    size_t memory_limit;

    links_option quark_links, smear_links;
    double smear_width;
    int smear_steps;
    bool smear_sink, pcac, overwrite;
    unsigned channels; /* a bit for each of channel_names */
    int momentum_count, momenta[MOST_MOMENTA][3];
    const char *save, *load;
} propagator_options;

propagator_options read_propagator_options(program *self, int argc, char **argv);
/* Takes what the file states of the action for the options that were not given. */
void complete_propagator_options(const program *self, const qcu_file_info *file,
                                 propagator_options *options);

#endif
