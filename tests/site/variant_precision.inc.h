#define QCU_COLOUR_TEMPLATE "site/identities.inc.h"
#include <qcu/core/each_colour.h>
#undef QCU_COLOUR_TEMPLATE
