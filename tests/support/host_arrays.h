/* A rank's part of the reference's arrays, written out as a qcu_layout with all strides given
 * describes it. */
#ifndef TESTS_HOST_ARRAYS_H
#define TESTS_HOST_ARRAYS_H

#include "world.h"

typedef struct host_array {
    char *data; /* every real that the layout does not use is 7 */
    size_t bytes;
    qcu_storage precision;
} host_array;

typedef enum array_content { SPINORS, LINKS, CLOVER } array_content;

enum { SAMPLE_LAYOUTS = 7 };

/* Layouts that between them use every member. */
qcu_layout sample_layout(const world *w, int which, array_content content, qcu_storage precision);

host_array spinor_array(const world *w, const qcu_layout *layout, qcu_sites sites,
                        const site_vector *values);
host_array link_array(const world *w, const qcu_layout *layout, const matrix *links);
host_array clover_array(const world *w, const qcu_layout *layout, const site_matrix *clover);

/* The largest difference between two reals at the same place. */
double array_difference(host_array a, const void *b);

/* The layout with its site table copied to the device. */
qcu_layout device_layout(const world *w, qcu_layout layout);

#endif
