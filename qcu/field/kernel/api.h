/* Reaching across sites and ranks: shifts of any field, and running a caller's own site kernel.
 * <qcu/kernel.h> says how to write one. */
#ifndef QCU_FIELD_KERNEL_API_H
#define QCU_FIELD_KERNEL_API_H

#include "../api.h"

/* out(x) = in(x + steps along `axis`), periodically and without links, for any number of steps. The
 * fields have the same shape, storage and columns, and may be the same. An odd number of steps
 * takes a field on one parity to the other. */
QCU_API qcu_status qcu_field_shift(qcu_context *context, qcu_field *out, const qcu_field *in,
                                   int axis, int steps);

enum { QCU_KERNEL_INPUTS = 4, QCU_KERNEL_NUMBERS = 16, QCU_MAX_KERNEL_DEPTH = 64 };

/* Made by <qcu/kernel.h>. */
typedef void (*qcu_kernel_address)(void);
typedef struct qcu_site_kernel {
    qcu_kernel_address (*pick)(int colours, qcu_storage storage);
    bool on_gpu, chained;
} qcu_site_kernel;

/* All fields have one storage, in which the kernel also gets the links. */
typedef struct qcu_kernel_params {
    qcu_field *out;                         /* the kernel runs on its sites, for each column */
    const qcu_field *in[QCU_KERNEL_INPUTS]; /* with as many columns, or one that all share */
    const qcu_gauge *gauge;                 /* optional */
    int depth[QCU_KERNEL_INPUTS]; /* the most steps along an axis at which each input is read; only
                                     one of depth 0 may be `out` */
    int link_depth;               /* the same for the sites at which links start; default 1 */
    bool corners; /* offsets go along several axes at once; links of depth 1 always may */
    double numbers[QCU_KERNEL_NUMBERS]; /* for the kernel's own use */
} qcu_kernel_params;

/* Fetches the sites within those depths from other ranks, and runs the kernel. */
QCU_API qcu_status qcu_kernel_run(qcu_context *context, const qcu_site_kernel *kernel,
                                  const qcu_kernel_params *params);

#endif
