/* Copies of the links in the smallest form that reproduces every one of them. */
#ifndef QCU_FIELD_COMPRESSION_H
#define QCU_FIELD_COMPRESSION_H

#include "gauge.h"

typedef struct qcu_compress_arguments {
    qcu_links from, to;
    int sites, all_sites;
    double tolerance;
} qcu_compress_arguments;

#define QCU_COLOUR_TEMPLATE "../field/compression.inc.h"
#include "../core/each_storage.h"

#define QCU_FORM_ENTRY(reals, ...) reals,
#define QCU_TOLERANCE_CASE(id, one, all, bytes, error, storage) (storage) == (id) ? (error):

QCU_PRIVATE int qcu_form_reals(int form) {
    const int reals[] = {QCU_LINK_FORM_LIST(QCU_FORM_ENTRY, ~)};
    return reals[form];
}

/* The position in QCU_LINK_FORM_LIST, or -1. */
QCU_PRIVATE int qcu_form_of(int reals) {
    int form = QCU_LINK_FORMS - 1;
    while (form >= 0 && qcu_form_reals(form) != reals)
        --form;
    return form;
}

/* Collective: current links in this storage with at least `least_reals` each, or NULL on failure.
 * A form serves only if expanding it gives back every link on every rank. */
QCU_PRIVATE const qcu_links *qcu_links_in(qcu_gauge *gauge, qcu_storage storage, int least_reals) {
    qcu_context *context = gauge->context;
    const int full = gauge->links.reals;
    qcu_link_copy *copy = &gauge->copies[storage][qcu_form_of(least_reals)];
    for (int form = qcu_form_of(least_reals); copy->version != gauge->version; ++form) {
        const int reals = qcu_form_reals(form);
        if (reals == full && storage == QCU_F64) {
            qcu_pool_free(&context->pool, &copy->memory);
            copy->links = gauge->links;
            copy->version = gauge->version;
            break;
        }
        if (!qcu_agree(context,
                       qcu_take_links(context, &copy->links, &copy->memory, storage, reals)))
            return NULL;
        /* Full links in fixed point widen their range until they fit. */
        const bool ranged = reals == full && storage == QCU_I16;
        double misses = 1;
        for (int range = 0; misses > 0 && range < (ranged ? 100 : 1); ++range) {
            copy->links.unit = ranged ? ldexp(1 / (double)QCU_FULL_SCALE, range) : 1;
            const qcu_compress_arguments arguments = {
                gauge->links, copy->links, context->geometry.sites, context->geometry.all_sites,
                ldexp(QCU_STORAGE_LIST(QCU_TOLERANCE_CASE, storage) 0, range)};
            misses = qcu_total(context, QCU_PICK(compress_links, context->colours, storage),
                               &arguments, arguments.all_sites);
        }
        if (!qcu_check_finite(context, &misses, 1, "a link"))
            return NULL;
        if (misses == 0 || reals == full)
            copy->version = gauge->version;
    }
    return &copy->links;
}

#endif
