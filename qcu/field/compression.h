/* Operators are bound by memory bandwidth, so they read links in the storage of their spinors and
 * in a form of fewer reals: 12 or 8 of SU(3)'s 18, 4 of SU(2)'s 8. A gauge field keeps these
 * copies, and makes one anew when it is asked for after the links have changed. */
#ifndef QCU_FIELD_COMPRESSION_H
#define QCU_FIELD_COMPRESSION_H

#include "gauge.h"

typedef struct qcu_compress_arguments {
    qcu_links from, to;
    int sites, all_sites;
    double tolerance;
    bool completed; /* the last rows need not be read */
} qcu_compress_arguments;

#define QCU_COLOUR_TEMPLATE "../field/compression.inc.h"
#include "../core/each_storage.h"

#define QCU_FORM_ENTRY(reals, ...) reals,
#define QCU_TOLERANCE_CASE(id, one, all, bytes, error, storage) (storage) == (id) ? (error):

QCU_PRIVATE int qcu_form_reals(int colours, int form) {
    const int reals[2][QCU_MOST_LINK_FORMS] = {{QCU_LINK_FORMS_su2(QCU_FORM_ENTRY, ~)},
                                               {QCU_LINK_FORMS_su3(QCU_FORM_ENTRY, ~)}};
    return reals[colours - 2][form];
}

/* The position in the group's list of forms, or -1. */
QCU_PRIVATE int qcu_form_of(int colours, int reals) {
    int form = QCU_MOST_LINK_FORMS - 1;
    while (form >= 0 && qcu_form_reals(colours, form) != reals)
        --form;
    return form;
}

QCU_PRIVATE bool qcu_check_link_reals(qcu_context *context, int reals) {
    return QCU_REQUIRE(context, !reals || qcu_form_of(context->colours, reals) >= 0,
                       "link_reals is %d, but must be %s", reals,
                       context->colours == 2 ? "4 or 8" : "8, 12 or 18") &&
           qcu_require_same(context, reals, "link_reals");
}

/* Collective: current links in this storage with at least `least_reals` each, or NULL on failure.
 * A form serves only if expanding it gives back every link on every rank. */
QCU_PRIVATE const qcu_links *qcu_links_in(qcu_gauge *gauge, qcu_storage storage, int least_reals) {
    qcu_context *context = gauge->context;
    const int full = gauge->links.reals;
    const int first = qcu_form_of(context->colours, least_reals);
    qcu_link_copy *copy = &gauge->copies[storage][first];
    for (int form = first; copy->field.version != gauge->field.version; ++form) {
        const int reals = qcu_form_reals(context->colours, form);
        if (reals == full && storage == QCU_F64) {
            qcu_pool_give_back(&context->pool, &copy->field.memory);
            copy->links = gauge->links;
            copy->field.version = gauge->field.version;
            break;
        }
        /* With room for the largest form tried, trying again allocates nothing. */
        const int room = copy->field.shape.reals;
        qcu_field stored = qcu_gauge_pattern(context, storage, reals > room ? reals : room);
        if (!qcu_all_ok(context, qcu_field_allocate(&copy->field, &stored)))
            return NULL;
        stored.shape.reals = reals;
        stored.data = copy->field.data;
        copy->links = qcu_links_of(&stored);

        /* Full links in fixed point widen their range until they fit. */
        const bool ranged = reals == full && storage == QCU_I16;
        double misses = 1;
        if (reals < full)
            qcu_restore_boundary(gauge, QCU_MISSING_ARE_UNIT);
        for (int range = 0; misses > 0 && range < (ranged ? 100 : 1); ++range) {
            copy->links.unit = storage == QCU_I16 && qcu_link_is_linear(context->colours, reals)
                                   ? ldexp(1 / (double)QCU_FULL_SCALE, range)
                                   : 1;
            const qcu_compress_arguments arguments = {
                gauge->links,
                copy->links,
                context->geometry.sites,
                context->geometry.all_sites,
                ldexp(QCU_STORAGE_LIST(QCU_TOLERANCE_CASE, storage) 0, range),
                qcu_is_completed(gauge)};
            qcu_launch_sums(&context->device, QCU_PICK(compress_links, context->colours, storage),
                            &arguments, arguments.all_sites, QCU_LIGHT_ITEMS, 1);
            qcu_collect_sums(context, &misses, 1);
        }
        qcu_restore_boundary(gauge, QCU_MISSING_ARE_ZERO);
        if (!qcu_check_finite(context, &misses, 1, "a link"))
            return NULL;
        if (misses == 0 || reals == full)
            copy->field.version = gauge->field.version;
        else
            qcu_log(context, "links: %d reals in %s do not reproduce them", reals,
                    qcu_storage_name(storage));
    }
    return &copy->links;
}

#endif
