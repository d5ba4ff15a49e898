/* The exponential clover term, and the boundary terms of the quark action. With e = 2 (cf - 1) on
 * the first and the last slice with quarks, and 0 on the others,
 *
 *     A = mass + hop (C + e)    or    A = (mass + hop e) exp(hop C / mass).
 *
 * Both are kept as a term (A - mass) / hop in place of C, so no other kernel knows of them. */
#ifndef QCU_DIRAC_WILSON_CLOVER_ENDS_H
#define QCU_DIRAC_WILSON_CLOVER_ENDS_H

#include "../../field/slices.h"
#include "operator.h"

typedef struct qcu_exponential {
    const void *plain[2]; /* C, by parity */
    int degree;           /* of the series; this and `ratio` are 0 for the standard term */
    double ratio;         /* hop / mass */
    double most_size2;    /* of tr C^2 on a block */
    qcu_end_values ends;  /* e */
} qcu_exponential;

typedef struct qcu_finish_arguments {
    qcu_geometry geometry;
    qcu_exponential exponential;
    void *term[2];
} qcu_finish_arguments;

#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../dirac/wilson/clover_ends.inc.h"
#include "../../core/each_storage.h"

/* `plain` has C on the even sites, and after `part_bytes` on the odd ones. */
QCU_PRIVATE qcu_exponential qcu_exponential_of(const qcu_dirac *dirac, const char *plain,
                                               size_t part_bytes) {
    const qcu_time_boundary *b = &dirac->context->time_boundary;
    qcu_exponential x = QCU_ZEROED;
    x.plain[0] = plain;
    x.plain[1] = plain + part_bytes;
    x.ends =
        qcu_end_values_of(qcu_live_ends(dirac->context), 2 * (b->cf - 1), 2 * (b->cf_prime - 1));
    if (dirac->params.clover != QCU_EXPONENTIAL_CLOVER)
        return x;
    const double most = qcu_most_clover(dirac->context, &dirac->couplings);
    x.ratio = dirac->couplings.hop / dirac->couplings.mass;
    x.most_size2 = 1.001 * most * most;
    double last_term = 1;
    while (last_term > 1e-17)
        last_term *= fabs(x.ratio) * most / ++x.degree;
    return x;
}

#endif
