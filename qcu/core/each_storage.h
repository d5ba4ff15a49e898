/* Includes QCU_COLOUR_TEMPLATE once per built storage and gauge group, then undefines it.
 * Memory holds QCU_SCALAR, which is fixed point if QCU_FIXED, and arithmetic is in QCU_FLOAT.
 * QCU_REAL is the back end's vector of QCU_LANES of those if QCU_ALL_LANES is defined, else one.
 * QCU_ONLY_F64, QCU_ONLY_FLOATS and QCU_ONLY_BELOW_F64 leave out the other storages. */
#ifdef QCU_ALL_LANES
#define QCU_BY_LANES(one, all) all
#else
#define QCU_BY_LANES(one, all) one
#endif

#ifndef QCU_ONLY_BELOW_F64
#define QCU_NUMBER QCU_BY_LANES(f64, v64)
#define QCU_STORED QCU_NUMBER
#define QCU_SCALAR double
#define QCU_FIXED 0
#define QCU_FLOAT double
#define QCU_REAL QCU_BY_LANES(double, qcu_v64)
#define QCU_LANES QCU_BY_LANES(1, QCU_LANES_F64)
#include "each_colour.h"
#include "forget_number.h"
#endif

#if !defined(QCU_WITHOUT_F32) && !defined(QCU_ONLY_F64)
#define QCU_NUMBER QCU_BY_LANES(f32, v32)
#define QCU_STORED QCU_NUMBER
#define QCU_SCALAR float
#define QCU_FIXED 0
#define QCU_FLOAT float
#define QCU_REAL QCU_BY_LANES(float, qcu_v32)
#define QCU_LANES QCU_BY_LANES(1, QCU_LANES_F32)
#include "each_colour.h"
#include "forget_number.h"
#endif

#if QCU_WITH_I16 && !defined(QCU_ONLY_F64) && !defined(QCU_ONLY_FLOATS)
#define QCU_NUMBER QCU_BY_LANES(f32, v32)
#define QCU_STORED QCU_BY_LANES(i16, v16)
#define QCU_SCALAR int16_t
#define QCU_FIXED 1
#define QCU_FLOAT float
#define QCU_REAL QCU_BY_LANES(float, qcu_v32)
#define QCU_LANES QCU_BY_LANES(1, QCU_LANES_F32)
#include "each_colour.h"
#include "forget_number.h"
#endif

#undef QCU_BY_LANES
#undef QCU_ALL_LANES
#undef QCU_ONLY_F64
#undef QCU_ONLY_FLOATS
#undef QCU_ONLY_BELOW_F64
#undef QCU_COLOUR_TEMPLATE
