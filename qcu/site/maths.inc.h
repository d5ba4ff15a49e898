/* All site maths for one number type. */
#include "complex.inc.h"

#define QCU_COLOUR_TEMPLATE "../site/group.inc.h"
#include "../core/each_colour.h"
#undef QCU_COLOUR_TEMPLATE
