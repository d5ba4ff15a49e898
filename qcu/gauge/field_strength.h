/* The field strength of staple.h on one lane. */
#ifndef QCU_GAUGE_FIELD_STRENGTH_H
#define QCU_GAUGE_FIELD_STRENGTH_H

#include "../field/gauge.h"

#define QCU_ONLY_F64
#define QCU_COLOUR_TEMPLATE "../gauge/field_strength.inc.h"
#include "../core/each_storage.h"

#endif
