/* qcu's gauge file readers and writers. Include this in the implementation file too, and link with
 * zlib. */
#include "qcu.h"

#include "io/api.h"

#if defined(QCU_IMPLEMENTATION) || defined(QCU_STATIC)
#include "io/write.h"
#endif
