/* The staple: the three other links of a plaquette through U_mu(x), multiplied so that U_mu(x)
 * times the staple is that plaquette. In the plane of mu and nu there are two:
 *
 *     above    U_nu(x + mu)         U_mu(x + nu)^+    U_nu(x)^+
 *     below    U_nu(x + mu - nu)^+  U_mu(x - nu)^+    U_nu(x - nu)
 *
 * The factors are called out, over and back, and are multiplied from the left. The heat bath,
 * smearing, the field strength and all forces are made of them. */
#ifndef QCU_GAUGE_STAPLE_H
#define QCU_GAUGE_STAPLE_H

#include "walk.h"

enum { QCU_ABOVE, QCU_BELOW };
enum { QCU_STAPLE_OUT, QCU_STAPLE_OVER, QCU_STAPLE_BACK };

#define QCU_ONLY_FLOATS
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../gauge/staple.inc.h"
#include "../core/each_storage.h"

#endif
