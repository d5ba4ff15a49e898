/* Parallel transport along any path, from the public headers alone. */
#include "own_kernels.h"

#define QCU_SITE_KERNEL path
#define QCU_SITE_TEMPLATE "lattice/path.inc.h"
#include <qcu/kernel.h>

const qcu_site_kernel *transport_along_path(void) { return &path_kernel; }
