/* How a kernel is written, once for all back ends:
 *
 *     QCU_KERNEL(name, arguments_type) {
 *         const arguments_type *a = QCU_ARGUMENTS(arguments_type);
 *         QCU_FOR_ITEMS (i) ...
 *     }
 *
 * QCU_ARGUMENTS comes first. A kernel that sums loops with QCU_FOR_SUMMED_ITEMS and ends in
 * QCU_SUBMIT_SUMS. A batch runs the items once for each QCU_BATCH_INDEX, called QCU_COLUMN where it
 * counts right-hand sides; its kernel loops with QCU_FOR_ITEMS, summing or not.
 *
 * A kernel may instead begin with QCU_EARLY_ARGUMENTS, and work out its sites while the one before
 * it still runs. It calls qcu_await_inputs() before it touches memory, and in every launch.
 *
 * The QCU_TILE_ITEMS items of a tile work together. They have a QCU_TILE_ROOM, of `most` entries or
 * the launch's block_bytes, divide each stage by QCU_FOR_SHARES, and meet at qcu_block_barrier().
 * An item's shares are QCU_FIRST_SHARE and every QCU_TILE_ITEMS-th after it.
 *
 * QCU_KERNEL_OF(arguments_type) is the type of a pointer to such a kernel. qcu_vote_any(vote) tells
 * all threads of a warp whether any voted true; all must call it, so it stands outside the loop. */
#ifndef QCU_BACKEND_KERNEL_H
#define QCU_BACKEND_KERNEL_H

#include "../core/variants.h"

/* Fields are stored in blocks of 8 sites. Even extents make every parity a whole number of them. */
enum { QCU_BLOCK = 8, QCU_MAX_KERNEL_SUMS = 8, QCU_MAX_BATCH = 12 };

#if QCU_ON_CUDA
#include "cuda/warp.h"
#else
#include "cpu/kernel.h"
#endif

#define QCU_ARGUMENTS(type) (qcu_await_inputs(), QCU_EARLY_ARGUMENTS(type))
#define QCU_COLUMN QCU_BATCH_INDEX
#define QCU_SUBMIT_SUMS(sums, count) qcu_submit_sums(qcu_range, sums, count)

/* A kernel with the arguments that it takes, for code that launches kernels of any type. The
 * arguments are not copied before the launch. */
typedef void (*qcu_kernel)(void);
typedef struct qcu_kernel_call {
    qcu_kernel kernel;
    const void *arguments;
} qcu_kernel_call;

QCU_PRIVATE qcu_kernel_call qcu_unchecked_call(qcu_kernel kernel, const void *arguments) {
    const qcu_kernel_call call = {kernel, arguments};
    return call;
}

/* Does not compile unless `arguments` points to the type that the kernel takes. */
#define QCU_KERNEL_CALL(kernel, arguments)                                                         \
    qcu_unchecked_call((qcu_kernel)QCU_MUST_TAKE(kernel, __typeof__(*(arguments))), arguments)

/* NULL passes too: it is the kernel of a variant that the build leaves out. */
/* clang-format off */
#ifdef __cplusplus
#define QCU_MUST_TAKE(kernel, type) (true ? (kernel) : (QCU_KERNEL_OF(type))0)
#else
#define QCU_MUST_TAKE(kernel, type) _Generic(kernel, QCU_KERNEL_OF(type): kernel, void *: 0)
#endif
/* clang-format on */

#endif
