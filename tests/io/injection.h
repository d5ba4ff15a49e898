/* Programs under the faults of faults/faults.h. */
#ifndef TESTS_IO_INJECTION_H
#define TESTS_IO_INJECTION_H

#include "support/text.h"

enum { EVERY_RANK = -1 };

/* Runs a program in a folder, with a fault such as "kill" at a rank's n-th call on files there. */
outcome run_with_fault(const char *folder, const char *kind, int call, int rank, const char *name,
                       const char *arguments);

#endif
