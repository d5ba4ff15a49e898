/* The one implementation file of a program. nvcc makes it the GPU back end. */
#define QCU_IMPLEMENTATION
#include <qcu/io.h>
