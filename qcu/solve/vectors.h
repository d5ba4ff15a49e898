/* The kernels on a Krylov method's vectors, whose coefficients are in device memory. They take
 * fields of any shape, a portion at a time: at most 12 numbers of a site, and so a whole spinor. */
#ifndef QCU_SOLVE_VECTORS_H
#define QCU_SOLVE_VECTORS_H

#include "../field/numbers.h"
#include "recurrences.h"

typedef struct qcu_vector_arguments {
    const qcu_iteration_state *state;
    int sites, reals;                       /* that the items cover, and at each */
    int portions;                           /* of an item */
    bool finds_alpha;                       /* the stage is QCU_BICGSTAB_ALPHA */
    qcu_columns z, p, v, t, shadow, recent; /* v and shadow are BiCGStab's */
    qcu_columns step, kept;  /* in the storage of the arithmetic; `kept` gets the old z */
    qcu_columns x, b, image; /* f64; image = A x */
    double weights[3];       /* of t, v and p in a combination */
} qcu_vector_arguments;

/* `count` complex numbers of a site, from `first` on. */
typedef struct qcu_portion {
    int column, site, reals, first, count;
} qcu_portion;

/* Portion k of the item at a site. A GPU starts at the end, where the kernel before it has left
 * its data in L2. */
QCU_INLINE qcu_portion qcu_portion_of(int sites, int reals, int column, int64_t site, int k) {
    const int in_site = (reals / 2 - 1) / QCU_MAX_SITE_NUMBERS + 1,
              first = k % in_site * QCU_MAX_SITE_NUMBERS,
              start = QCU_SIMT ? (sites - 1 - (int)site) ^ (QCU_BLOCK - 1) : (int)site;
    const qcu_portion at = {column, start + k / in_site * sites, reals, first,
                            qcu_run_length(reals, first)};
    return at;
}

/* Constant indices keep a GPU's values in registers; those beyond a portion's count are zero. */
#if QCU_SIMT
#define QCU_FOR_NUMBERS(i, at) QCU_FOR_UNROLLED (i, ((void)(at), QCU_MAX_SITE_NUMBERS))
#else
#define QCU_FOR_NUMBERS(i, at) for (int i = 0; (i) < (at).count; ++(i))
#endif

/* The names for any shape, which the first gauge group's inclusion makes. */
#define QCU_IN(storage, name) QCU_PASTE(qcu_any, , _##name##_, storage)
#define QCU_S(name) QCU_PASTE(qcu_any, , _##name##_, QCU_STORED)
#define QCU_COLOUR_TEMPLATE "../solve/vectors.inc.h"
#include "../core/each_storage.h"
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../solve/vectors.inc.h"
#include "../core/each_storage.h"

/* `lanes` is QCU_PICK_ALL, or for the kernels of a reliable update QCU_PICK_ONE. */
#define QCU_PICK_VECTORS(lanes, name, storage)                                                     \
    (QCU_BUILT_STORAGE_LIST(lanes, any, _##name##_, storage) NULL)

/* t = of_t t + of_v v + of_p p, on all columns in one launch. */
QCU_PRIVATE void qcu_combine_three(double of_t, const qcu_field *t, double of_v, const qcu_field *v,
                                   double of_p, const qcu_field *p) {
    qcu_vector_arguments a = QCU_ZEROED;
    a.sites = (int)qcu_field_sites(t);
    a.reals = t->shape.reals;
    a.portions = (a.reals / 2 - 1) / QCU_MAX_SITE_NUMBERS + 1;
    a.t = qcu_columns_of(t);
    a.v = qcu_columns_of(v);
    a.p = qcu_columns_of(p);
    a.weights[0] = of_t;
    a.weights[1] = of_v;
    a.weights[2] = of_p;
    qcu_launch_each(t->context, QCU_PICK_VECTORS(QCU_PICK_ALL, combine, t->storage), &a,
                    a.sites / qcu_lanes_of(t->storage), t->columns);
}

#endif
