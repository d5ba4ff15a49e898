/* The example's operator, compiled for the back end under test. */
#include <qcu/blas/define.h>

#define QCU_TEMPLATE "relax.inc.h"
#include <qcu/core/each_precision.h>

QCU_BLAS_DEFINE(qcu_relax, "ru", 1, 10, QCU_WIDE_NONE)

QCU_API const qcu_blas_operator *own_operator(void);
const qcu_blas_operator *own_operator(void) { return &qcu_relax_operator; }
