/* Sources, local mesons and the condensate of staggered quarks. Fields have qcu_dirac_shape's one
 * colour vector, on all sites. A propagator is a batch with a column for each colour. */
#ifndef QCU_MEASURE_STAGGERED_API_H
#define QCU_MEASURE_STAGGERED_API_H

#include "../../invert/api.h"

typedef enum qcu_staggered_source_shape {
    QCU_STAGGERED_POINT,
    QCU_STAGGERED_WALL,       /* the site's whole time slice */
    QCU_STAGGERED_CORNER_WALL /* of that, the sites an even distance away along each axis */
} qcu_staggered_source_shape;

/* 1 on these sites, in each column's own colour. */
QCU_API qcu_status qcu_staggered_source(qcu_context *context, qcu_field *source,
                                        qcu_staggered_source_shape shape, const int site[4]);

/* correlators[n][t] is the sum over slice t of (-1)^(n . (x - site)) Re tr S S'^+, where the bits
 * of n stand for x, y and z. S is `quark` and S' `other`; they may be the same. n = 0 is the
 * Goldstone pion, one bit a vector meson, two bits a vector meson of another taste, and n = 7 a
 * second pion.
 */
enum { QCU_LOCAL_MESONS = 8 };
QCU_API qcu_status qcu_staggered_mesons(qcu_context *context, const qcu_field *quark,
                                        const qcu_field *other, const int site[4],
                                        double *correlators);

/* tr M^-1 over the volume, which is that of four flavours, from each column of `noise`. That has
 * <|z|^2> = 1. params may be NULL. */
QCU_API qcu_status qcu_staggered_condensate(qcu_context *context, qcu_dirac *dirac,
                                            const qcu_field *noise, const qcu_solve_params *params,
                                            qcu_estimate *condensate);

#endif
