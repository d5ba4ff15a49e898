/* Tensors to and from global arrays of complex numbers, [site][entry]. */
#ifndef TESTS_TENSOR_FIELDS_H
#define TESTS_TENSOR_FIELDS_H

#include "support/world.h"

int entries_of(const qcu_tensor *tensor);
/* `values` may be NULL. A real tensor takes the real parts. */
qcu_tensor *new_tensor(const world *w, qcu_tensor_params params, const number *values);
qcu_tensor *new_view(const world *w, qcu_tensor *tensor, int first, qcu_tensor_params params);
number *numbers_of(const world *w, const qcu_tensor *tensor);
number *random_entries(const world *w, int entries, unsigned seed);
double tensor_distance(const world *w, const qcu_tensor *tensor, const number *expected);

#endif
