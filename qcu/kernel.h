/* A site kernel of your own, written once for the CPU's vectors and the GPU's threads.
 *
 * Put its action on one site in a file, here "forward.inc.h" for out(x) = U_t(x) in(x + t):
 *
 *     QCU_DEVICE void QCU_K(forward)(const qcu_cursor *at) {
 *         QCU_C(vector) v;
 *         QCU_K(read)(at, 0, qcu_along(3, 1), 0, QCU_NC, v.e);
 *         const QCU_C(matrix) u = QCU_K(read_link)(at, 3, qcu_along(3, 0));
 *         v = QCU_C(transport_spin)(&u, false, v.e);
 *         QCU_K(write)(at, 0, QCU_NC, v.e);
 *     }
 *
 * Then, in a file that is compiled for the same back end as the implementation and has that one on
 * its include path,
 *
 *     #define QCU_SITE_KERNEL forward
 *     #define QCU_SITE_TEMPLATE "forward.inc.h"
 *     #include <qcu/kernel.h>
 *
 * defines forward_kernel, for qcu_kernel_run. Include this once for each kernel.
 *
 * The template is compiled for each gauge group and storage. It sees QCU_NC, the colours; QCU_REAL,
 * which is QCU_LANES numbers of type QCU_FLOAT, one for each site; the site maths on those, as
 * QCU_R(cmul) and QCU_C(mul); and the accessors of field/kernel/cursor.inc.h. */
#ifndef QCU_KERNEL_H
#define QCU_KERNEL_H

#include "field/kernel/cursor.h"

/* qcu_su3_forward<infix>v64, with the infix ending in an underscore */
#define QCU_SITE_NAME(infix)                                                                       \
    QCU_PASTE(qcu_, QCU_GROUP, QCU_PASTE(_, QCU_SITE_KERNEL, infix, ), QCU_STORED)

#endif

#ifdef QCU_SITE_KERNEL

#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../field/kernel/define.inc.h"
#include "core/each_storage.h"

static qcu_kernel_address QCU_PASTE(qcu_pick_, QCU_SITE_KERNEL, _kernel, )(int qcu_colours,
                                                                           qcu_storage qcu_stored) {
    return (qcu_kernel_address)QCU_PICK_AMONG(QCU_BUILT_STORAGE_LIST, QCU_PICK_ALL,
                                              QCU_PASTE(_, QCU_SITE_KERNEL, _site_kernel_, ),
                                              qcu_colours, qcu_stored);
}

static const qcu_site_kernel QCU_PASTE(QCU_SITE_KERNEL, _kernel, , ) __attribute__((unused)) = {
    QCU_PASTE(qcu_pick_, QCU_SITE_KERNEL, _kernel, ), QCU_ON_GPU, QCU_CHAINED};

#undef QCU_SITE_KERNEL
#undef QCU_SITE_TEMPLATE
#endif
