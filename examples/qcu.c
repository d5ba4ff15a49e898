/* The one implementation file of a program. A C compiler makes it the CPU back end. */
#define QCU_IMPLEMENTATION
#include <qcu/io.h>
