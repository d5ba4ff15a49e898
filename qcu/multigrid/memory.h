/* A bound on the memory of a hierarchy before it is made. */
#ifndef QCU_MULTIGRID_MEMORY_H
#define QCU_MULTIGRID_MEMORY_H

#include "cycle.h"
#include "hierarchy.h"

QCU_PRIVATE size_t qcu_multigrid_bytes(qcu_context *context, int columns, bool both_sides) {
    qcu_multigrid_info info = QCU_ZEROED;
    if (!qcu_plan_multigrid(context, &info))
        return 0;
    const qcu_multigrid_params *p = &info.params;
    const qcu_spinor even = qcu_pattern(context, QCU_F32, QCU_EVEN_SITES, 1, 1);
    const double spinor = (double)qcu_spinor_bytes(&even), batch = qcu_batch_limit(&even);
    double kept = spinor * p->vectors[0], coarse_column = 0, gram = 0;
    for (int l = 0; l + 1 < p->levels; ++l) {
        const int *block = p->block[l];
        const double sites = qcu_volume_of(info.local[l + 1], 0),
                     padded = qcu_volume_of(info.local[l + 1], 1), vectors = p->vectors[l],
                     n = 2 * vectors;
        /* An odd block is padded to whole pairs of sites. */
        const double numbers = 2 * sites *
                               (qcu_volume_of(block, 0) * (1 + (double)(block[0] % 2) / block[0]) *
                                    (l ? p->vectors[l - 1] : 2 * context->colours) +
                                8);
        kept +=
            numbers * (2 + (8 + 5 * QCU_TENSOR_CORES) * (vectors + QCU_TENSOR_CORES)) +
            40 * padded + 40 * sites * n +
            (1 + both_sides) * 8 * sites * n * n * (QCU_TERMS + 1 + (QCU_HOPS >> QCU_TENSOR_CORES));
        coarse_column += 8 * n *
                         (QCU_COARSE_FIELDS * (context->geometry.split ? padded : sites) +
                          2 * QCU_MAX_KEPT * sites);
        gram = fmax(gram, 16 * sites * vectors * (vectors + 1));
    }
    /* Per column: GCR's pairs of kept vectors, its four fields, and four of the operators. */
    const double work = fmax(batch * ((2 * 2 + 8) * spinor + coarse_column),
                             columns * ((2 * QCU_OUTER_KEPT + 8) * spinor + coarse_column));
    return (size_t)(kept + fmax(work, gram)) + (1 + QCU_MAX_COARSE_LEVELS) * sizeof(qcu_gcr_state);
}

#endif
