/* qcu.c with the measurements and all kinds of quarks. */
#define QCU_IMPLEMENTATION
#include <qcu/io.h>
#include <qcu/measure.h>
#include <qcu/staggered.h>
#include <qcu/domain_wall.h>
