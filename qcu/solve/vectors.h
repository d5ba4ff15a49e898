/* The kernels on a Krylov method's vectors, whose coefficients are in device memory. Each is
 * written once, and compiled for spinors of each gauge group and for fields of any other shape. */
#ifndef QCU_SOLVE_VECTORS_H
#define QCU_SOLVE_VECTORS_H

#include "recurrences.h"

typedef struct qcu_vector_arguments {
    const qcu_iteration_state *state;
    qcu_active_mask active;
    int sites;                            /* that the items cover */
    int folds, numbers;                   /* an item takes `folds` sites of `numbers` each */
    qcu_columns r, p, v, t, shadow, step; /* t and shadow are BiCGStab's */
    qcu_columns x, b, image;              /* f64; image = A x */
} qcu_vector_arguments;

/* A GPU kernel that starts where the last one ended finds the first of its data still in L2. */
QCU_INLINE int qcu_site_from_the_end(const qcu_vector_arguments *a, int64_t site) {
    return QCU_SIMT ? (a->sites - 1 - (int)site) ^ (QCU_BLOCK - 1) : (int)site;
}

/* `count` of the `numbers` complex numbers of a site, from `first` on. */
typedef struct qcu_portion {
    int site, first, count, numbers;
} qcu_portion;

/* The portion from number `first` on, or else the first of the item's next site. */
QCU_INLINE qcu_portion qcu_portion_at(const qcu_vector_arguments *a, int site, int first) {
    const bool beyond = first >= a->numbers;
    const int left = beyond ? a->numbers : a->numbers - first;
    const qcu_portion at = {beyond ? site + a->sites : site, beyond ? 0 : first,
                            left < QCU_MAX_SITE_NUMBERS ? left : (int)QCU_MAX_SITE_NUMBERS,
                            a->numbers};
    return at;
}

#define QCU_SHAPE_TEMPLATE "vectors.inc.h"
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../solve/each_shape.inc.h"
#include "../core/each_storage.h"
#undef QCU_SHAPE_TEMPLATE

#define QCU_SHAPE_TEMPLATE "update.inc.h"
#define QCU_COLOUR_TEMPLATE "../solve/each_shape.inc.h"
#include "../core/each_storage.h"
#undef QCU_SHAPE_TEMPLATE

/* The back end has room for the sums of QCU_MAX_BATCH fields. With more copies than that in a
 * batch, an item takes all copies of its site. */
QCU_PRIVATE int qcu_folds_of(const qcu_field *like) {
    return like->shape.copies * like->columns > QCU_MAX_BATCH ? like->shape.copies : 1;
}

QCU_PRIVATE bool qcu_has_spinor_kernels(const qcu_field *like) {
    return like->shape.reals == qcu_spinor_shape(like->context, 1).reals && qcu_folds_of(like) == 1;
}

/* `lanes` is QCU_PICK_ALL for the kernels of vectors.inc.h, QCU_PICK_ONE for those of update.inc.h.
 */
#define QCU_PICK_ANY_SHAPE(lanes, name, like)                                                      \
    (QCU_BUILT_STORAGE_LIST(lanes, any, _##name##_, (like)->storage) NULL)
#define QCU_PICK_SHAPE(lanes, name, like)                                                          \
    (qcu_has_spinor_kernels(like) ? QCU_PICK_AMONG(QCU_BUILT_STORAGE_LIST, lanes, _##name##_,      \
                                                   (like)->context->colours, (like)->storage)      \
                                  : QCU_PICK_ANY_SHAPE(lanes, name, like))

#endif
