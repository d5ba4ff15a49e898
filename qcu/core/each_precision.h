/* Includes QCU_TEMPLATE once per scalar precision, then undefines it. The template sees
 * QCU_NUMBER (the tag), QCU_REAL (the C type) and QCU_PRECISION (the enumerator). */
#define QCU_NUMBER f64
#define QCU_REAL double
#define QCU_PRECISION QCU_F64
#include QCU_TEMPLATE
#include "forget_number.h"

#define QCU_NUMBER f32
#define QCU_REAL float
#define QCU_PRECISION QCU_F32
#include QCU_TEMPLATE
#include "forget_number.h"

#undef QCU_TEMPLATE
