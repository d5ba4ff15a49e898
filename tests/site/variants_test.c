/* Exact identities of the site maths, for each group and precision. */
#include "support/world.h"

#define QCU_EVERY_GROUP
#define QCU_TEMPLATE "site/variant_precision.inc.h"
#include <qcu/core/each_precision.h>

CASE(site, identities_hold_in_every_instantiation) {
    qcu_su2_check_identities_f64(1e-14);
    qcu_su3_check_identities_f64(1e-14);
    qcu_su2_check_identities_f32(5e-6);
    qcu_su3_check_identities_f32(5e-6);
}
