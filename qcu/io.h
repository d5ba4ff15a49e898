/* qcu's gauge file readers. Include this in the implementation file too, and link with zlib. */
#include "qcu.h"

#include "io/api.h"

#if defined(QCU_IMPLEMENTATION) || defined(QCU_STATIC)
#include "io/read.h"
#endif
