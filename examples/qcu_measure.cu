/* qcu.cu with the measurements as well. */
#define QCU_IMPLEMENTATION
#include <qcu/io.h>
#include <qcu/measure.h>
