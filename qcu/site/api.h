/* Scalar site maths for the host and for a caller's own kernels: qcu_cmul_f32, qcu_su3_mul_f64...
 */
#ifndef QCU_SITE_API_H
#define QCU_SITE_API_H

#include "../core/variants.h"
#include "primitives.h"

#define QCU_EVERY_GROUP
#define QCU_TEMPLATE "../site/maths.inc.h"
#include "../core/each_precision.h"

#define QCU_ONLY_F64
#define QCU_COLOUR_TEMPLATE "../site/unitary.inc.h"
#include "../core/each_storage.h"
#undef QCU_EVERY_GROUP

#include "random.h"

#endif
