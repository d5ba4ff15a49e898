/* Products of up to three matrix fields, each at x or one step ahead: lines, loops and gauge
 * transformations are made of them. The fields are arranged as links, with ghosts. */
#ifndef QCU_MEASURE_LINKS_TRANSPORT_H
#define QCU_MEASURE_LINKS_TRANSPORT_H

#include "../../backend/lane_functions.h"
#include "../../gauge/staple.h"
#include "api.h"

typedef enum qcu_factor_site { QCU_HERE, QCU_AHEAD } qcu_factor_site;

/* In place of a part or an axis: the batch index. */
enum { QCU_BY_BATCH = -1 };

typedef struct qcu_matrix_factor {
    qcu_links field; /* without data, the factor is left out */
    int part;
    qcu_factor_site site;
    bool adjoint;
} qcu_matrix_factor;

/* out = the product, and if `against` has data the sum of Re tr(against^+ out) */
typedef struct qcu_transport_arguments {
    qcu_walk walk;
    qcu_matrix_factor factors[3];
    qcu_links out, against;
    int axis;
} qcu_transport_arguments;

#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../measure/links/transport.inc.h"
#include "../../core/each_storage.h"

QCU_PRIVATE qcu_matrix_factor qcu_factor_at(const qcu_field *field, int part, qcu_factor_site site,
                                            qcu_mode mode) {
    const qcu_matrix_factor factor = {qcu_links_of(field), part, site, mode == QCU_ADJOINT};
    return factor;
}

QCU_PRIVATE qcu_transport_arguments qcu_transport_along(const qcu_gauge *gauge, int axis,
                                                        const qcu_field *out) {
    qcu_transport_arguments a = QCU_ZEROED;
    a.walk = qcu_walk_of(gauge);
    a.axis = axis;
    a.out = qcu_links_of(out);
    return a;
}

/* Collective. Beyond a fixed boundary in time, the ghosts become `beyond` times 1. */
QCU_PRIVATE void qcu_renew_matrix_ghosts(const qcu_field *field, double beyond) {
    qcu_context *context = field->context;
    qcu_static_arguments last =
        qcu_static_slice(field, context->geometry.global[3], (1 << field->shape.copies) - 1);
    last.otherwise = beyond;
    qcu_exchange_parts(field);
    if (qcu_is_bounded(context))
        qcu_set_slice(context, &last);
}

#endif
