/* The field strength at a site, F_mu,nu = (Q_mu,nu - Q_mu,nu^+) / 8, where Q is the sum of the four
 * plaquettes (leaves) that start and end there. It is a function for kernels, and is not stored. */
#ifndef QCU_GAUGE_FIELD_STRENGTH_H
#define QCU_GAUGE_FIELD_STRENGTH_H

#include "staple.h"

#define QCU_ONLY_F64
#define QCU_COLOUR_TEMPLATE "../gauge/field_strength.inc.h"
#include "../core/each_storage.h"

#endif
