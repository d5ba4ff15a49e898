/* Includes QCU_SHAPE_TEMPLATE for the spinors of this gauge group and, with the first group, for
 * any shape. The template works on portions of a field: a whole spinor, or at most 12 numbers of a
 * site. A `kind` is QCU_STORED, QCU_NUMBER or f64.
 *
 *     QCU_S(name)                    a name of this instantiation
 *     QCU_FOR_PORTIONS (at, site)    over those of an item; `a` is the kernel's arguments
 *     QCU_FOR_NUMBERS (i, at)        over the numbers of a portion
 *     QCU_VALUES(kind)                the type that holds them, in its member e
 *     QCU_GET(kind, field, at), QCU_PUT(kind, field, at, &values)    in the column `column`
 */
#define QCU_ANY_SHAPE 0
#define QCU_S(name) QCU_PASTE(qcu_, QCU_GROUP, _##name##_, QCU_STORED)
#define QCU_PORTION int
#define QCU_FOR_PORTIONS(at, site) for (int at = (site), qcu_left = 1; qcu_left; qcu_left = 0)
#define QCU_FOR_NUMBERS(i, at)                                                                     \
    (void)(at);                                                                                    \
    QCU_FOR_UNROLLED (i, 4 * QCU_NC)
#define QCU_VALUES(kind) QCU_PASTE(qcu_, QCU_GROUP, _spinor_, kind)
#define QCU_GET(kind, field, at)                                                                   \
    QCU_PASTE(qcu_, QCU_GROUP, _load_spinor_, kind)(qcu_column_data(field, column), at)
#define QCU_PUT(kind, field, at, values)                                                           \
    QCU_PASTE(qcu_, QCU_GROUP, _store_spinor_, kind)(qcu_column_data(field, column), at, values)
#include QCU_SHAPE_TEMPLATE
#include "forget_shape.h"

#if QCU_NC == 3 || defined(QCU_WITHOUT_SU3)
#define QCU_ANY_SHAPE 1
#define QCU_S(name) QCU_PASTE(qcu_, any, _##name##_, QCU_STORED)
#define QCU_PORTION qcu_portion
#define QCU_FOR_PORTIONS(at, first_site)                                                           \
    for (qcu_portion at = qcu_portion_at(a, first_site, 0); (at).site < a->sites * a->folds;       \
         (at) = qcu_portion_at(a, (at).site, (at).first + (at).count))
#if QCU_SIMT /* constant indices keep the values in registers */
#define QCU_FOR_NUMBERS(i, at)                                                                     \
    QCU_FOR_UNROLLED (i, QCU_MAX_SITE_NUMBERS)                                                     \
        if ((i) < (at).count)
#else
#define QCU_FOR_NUMBERS(i, at) for (int i = 0; (i) < (at).count; ++(i))
#endif
#define QCU_VALUES(kind) QCU_PASTE(qcu_, any, _values_, kind)
#define QCU_GET(kind, field, at)                                                                   \
    QCU_PASTE(qcu_, any, _get_, kind)(qcu_column_data(field, column), at)
#define QCU_PUT(kind, field, at, values)                                                           \
    QCU_PASTE(qcu_, any, _put_, kind)(qcu_column_data(field, column), at, values)

#if !QCU_FIXED
typedef struct QCU_S(values) {
    QCU_R(complex) e[QCU_MAX_SITE_NUMBERS];
} QCU_S(values);
#endif

QCU_DEVICE QCU_SCALAR *QCU_S(start)(const void *field, qcu_portion at) {
    return (QCU_SCALAR *)((char *)QCU_K(at)(field, 2 * at.numbers, at.site) +
                          qcu_real_offset(sizeof(QCU_SCALAR), 2 * at.first));
}

/* These two move whole pieces, with their padding. In 16 bits a portion is a whole site. */
QCU_OUT_OF_LINE_ON_CPU QCU_VALUES(QCU_NUMBER) QCU_S(get)(const void *field, qcu_portion at) {
    const int piece = (qcu_piece_reals(sizeof(QCU_SCALAR)) + 1) / 2;
    const QCU_SCALAR *start = QCU_S(start)(field, at);
    QCU_VALUES(QCU_NUMBER) values;
    if (QCU_SIMT)
        memset(&values, 0, sizeof values);
    QCU_FOR_NUMBERS (i, at) {
        if (i % piece == 0)
            QCU_K(load)(&values.e[i], start, i, piece, QCU_REUSED);
    }
#if QCU_FIXED
    const QCU_REAL scale = QCU_R(get_scale)(QCU_K(scale_place)(field, 2 * at.numbers, at.site));
    QCU_FOR_NUMBERS (i, at)
        values.e[i] = QCU_R(cscale)(scale, values.e[i]);
#endif
    return values;
}

QCU_OUT_OF_LINE_ON_CPU void QCU_S(put)(void *field, qcu_portion at,
                                       const QCU_VALUES(QCU_NUMBER) *values) {
    const int piece = (qcu_piece_reals(sizeof(QCU_SCALAR)) + 1) / 2;
    QCU_SCALAR *start = QCU_S(start)(field, at);
#if QCU_FIXED
    QCU_REAL largest = QCU_R(splat)(0);
    QCU_VALUES(QCU_NUMBER) rounded = QCU_ZEROED;
    QCU_FOR_NUMBERS (i, at)
        largest = QCU_R(larger)(QCU_R(larger)(largest, values->e[i].re), values->e[i].im);
    const QCU_REAL inverse = QCU_R(reciprocal)(
        QCU_R(put_scale)(QCU_K(scale_place)(field, 2 * at.numbers, at.site), largest));
    QCU_FOR_NUMBERS (i, at)
        rounded.e[i] =
            QCU_R(cscale_add)(inverse, values->e[i], QCU_R(csplat)(QCU_ROUNDER, QCU_ROUNDER));
    values = &rounded;
#endif
    QCU_FOR_NUMBERS (i, at) {
        if (i % piece == 0)
            QCU_K(store)(start, i, piece, &values->e[i]);
    }
}

#include QCU_SHAPE_TEMPLATE
#include "forget_shape.h"
#endif
