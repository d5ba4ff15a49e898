/* Includes QCU_SHAPE_TEMPLATE for the spinors of this gauge group and, with the first group, for
 * any shape. The template works on portions of a field: a whole spinor, or at most 12 numbers of a
 * site. A `tag` is QCU_STORED, QCU_NUMBER or f64.
 *
 *     QCU_S(name)                    a name of this instantiation
 *     QCU_FOR_PORTIONS (at, site)    over those of an item; `a` is the kernel's arguments
 *     QCU_FOR_NUMBERS (i, at)        over the numbers of a portion
 *     QCU_VALUES(tag)                the type that holds them, in its member e
 *     QCU_GET(tag, field, at), QCU_PUT(tag, field, at, &values)    in the column `column`
 */
#define QCU_ANY_SHAPE 0
#define QCU_S(name) QCU_PASTE(qcu_, QCU_GROUP, _##name##_, QCU_STORED)
#define QCU_PORTION int
#define QCU_FOR_PORTIONS(at, site) for (int at = (site), qcu_left = 1; qcu_left; qcu_left = 0)
#define QCU_FOR_NUMBERS(i, at)                                                                     \
    (void)(at);                                                                                    \
    QCU_FOR_UNROLLED (i, 4 * QCU_NC)
#define QCU_VALUES(tag) QCU_PASTE(qcu_, QCU_GROUP, _spinor_, tag)
#define QCU_GET(tag, field, at)                                                                    \
    QCU_PASTE(qcu_, QCU_GROUP, _load_spinor_, tag)(qcu_column_data(field, column), at)
#define QCU_PUT(tag, field, at, values)                                                            \
    QCU_PASTE(qcu_, QCU_GROUP, _store_spinor_, tag)(qcu_column_data(field, column), at, values)
#include QCU_SHAPE_TEMPLATE
#include "forget_shape.h"

#if QCU_NC == 3 || defined(QCU_WITHOUT_SU3)
#define QCU_ANY_SHAPE 1
#define QCU_S(name) QCU_PASTE(qcu_, any, _##name##_, QCU_STORED)
#define QCU_PORTION qcu_portion
#define QCU_FOR_PORTIONS(at, first_site)                                                           \
    for (qcu_portion at = qcu_portion_at(a, first_site, 0); (at).site < a->sites * a->folds;       \
         (at) = qcu_portion_at(a, (at).site, (at).first + (at).count))
#define QCU_FOR_NUMBERS(i, at) for (int i = 0; (i) < (at).count; ++(i))
#define QCU_VALUES(tag) QCU_PASTE(qcu_, any, _values_, tag)
#define QCU_GET(tag, field, at) QCU_PASTE(qcu_, any, _get_, tag)(qcu_column_data(field, column), at)
#define QCU_PUT(tag, field, at, values)                                                            \
    QCU_PASTE(qcu_, any, _put_, tag)(qcu_column_data(field, column), at, values)

#if !QCU_FIXED
typedef struct QCU_S(values) {
    QCU_R(complex) e[QCU_MAX_SITE_NUMBERS];
} QCU_S(values);
#endif

/* In 16 bits a portion is a whole site. */
QCU_OUT_OF_LINE_ON_CPU QCU_VALUES(QCU_NUMBER) QCU_S(get)(const void *field, qcu_portion at) {
    QCU_VALUES(QCU_NUMBER) values = QCU_ZEROED;
    if (QCU_FIXED)
        QCU_K(load_site)(values.e, field, at.count, at.site);
    else
        QCU_K(load)(values.e, QCU_K(at)(field, 2 * at.numbers, at.site), at.first, at.count,
                    QCU_REUSED);
    return values;
}

QCU_OUT_OF_LINE_ON_CPU void QCU_S(put)(void *field, qcu_portion at,
                                       const QCU_VALUES(QCU_NUMBER) *values) {
    if (QCU_FIXED)
        QCU_K(store_site)(field, at.count, at.site, values->e);
    else
        QCU_K(store)(QCU_K(at)(field, 2 * at.numbers, at.site), at.first, at.count, values->e);
}

#include QCU_SHAPE_TEMPLATE
#include "forget_shape.h"
#endif
