/* Files with boundaries in time, as openQCD and HiRep write them. */
#ifndef TESTS_IO_BOUNDED_H
#define TESTS_IO_BOUNDED_H

#include "writers.h"

typedef struct bounded_field {
    const matrix *links;
    file_image image;
    qcu_file_params params; /* what its reader must be told */
} bounded_field;

/* Three colours. Away from the boundaries it looks thermalised: smooth, and in a random gauge. */
bounded_field new_bounded_field(world *w, qcu_format format, qcu_file_boundary boundary);

#endif
