/* qcu's files: gauge fields, propagators and eigenvectors. Include this in the implementation file
 * too, and link with zlib. */
#include "qcu.h"

#include "io/api.h"

#if defined(QCU_IMPLEMENTATION) || defined(QCU_STATIC)
#include "io/fields.h"
#include "io/write.h"
#endif
