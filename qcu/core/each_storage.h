/* Includes QCU_COLOUR_TEMPLATE once per built storage and gauge group, then undefines it.
 * QCU_REAL is the back end's vector of QCU_LANES sites if QCU_ALL_LANES is defined, else one
 * QCU_SCALAR. QCU_ONLY_F64 leaves out the other storages. */
#ifdef QCU_ALL_LANES
#define QCU_BY_LANES(one, all) all
#else
#define QCU_BY_LANES(one, all) one
#endif

#define QCU_NUMBER QCU_BY_LANES(f64, v64)
#define QCU_STORED QCU_NUMBER
#define QCU_SCALAR double
#define QCU_REAL QCU_BY_LANES(double, qcu_v64)
#define QCU_LANES QCU_BY_LANES(1, QCU_LANES_F64)
#define QCU_PRECISION QCU_F64
#include "each_colour.h"
#include "forget_number.h"

#if !defined(QCU_WITHOUT_F32) && !defined(QCU_ONLY_F64)
#define QCU_NUMBER QCU_BY_LANES(f32, v32)
#define QCU_STORED QCU_NUMBER
#define QCU_SCALAR float
#define QCU_REAL QCU_BY_LANES(float, qcu_v32)
#define QCU_LANES QCU_BY_LANES(1, QCU_LANES_F32)
#define QCU_PRECISION QCU_F32
#include "each_colour.h"
#include "forget_number.h"
#endif

#undef QCU_BY_LANES
#undef QCU_ALL_LANES
#undef QCU_ONLY_F64
#undef QCU_COLOUR_TEMPLATE
