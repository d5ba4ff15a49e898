/* The values of the measurements' options: link smearings, and short lists of numbers. */
#ifndef MEASURE_VALUES_H
#define MEASURE_VALUES_H

#include "options.h"
#include "stated_action.h"

#include <qcu/measure.h>

typedef struct links_option {
    qcu_link_smearing smearing; /* of no steps, if the option is not given */
    char text[96];              /* in one spelling, or "none" */
} links_option;

#define NO_SMEARING ((links_option){.text = "none"})
#define LINKS_HELP                                                                                 \
    "stout:NxRHO, ape:NxWEIGHT or hyp:A1,A2,A3; in space alone stout3:NxRHO, ape3:NxWEIGHT or "    \
    "hyp3:A2,A3"
#define READ_LINKS(member) READ(read_links, links_option, member)
option_reader read_links;
/* The sea quarks'. */
links_option quark_links_of(const further_quarks *sea);

/* `count` finite numbers with commas between them, those with a bit in `whole` whole. Otherwise
 * it ends the process, showing the example. */
void option_numbers(const option_value *value, int count, unsigned whole, const char *example,
                    double *numbers);

/* A bit for each of `names` that a list with commas has. */
unsigned option_set(const option_value *value, const char *const *names, int count);

#endif
