/* Links to and from a caller's arrays. */
#ifndef QCU_FIELD_GAUGE_TRANSFER_H
#define QCU_FIELD_GAUGE_TRANSFER_H

#include "gauge.h"
#include "spinor_transfer.h"

typedef struct qcu_shift_arguments {
    qcu_geometry geometry;
    const void *odd;
    void *even;
    int mu;
} qcu_shift_arguments;

#define QCU_ONLY_F64
#define QCU_COLOUR_TEMPLATE "../field/gauge_transfer.inc.h"
#include "../core/each_storage.h"

/* Moves the links that the array holds at sites of one parity. */
QCU_PRIVATE void qcu_transfer_links(qcu_context *context, const qcu_staging *staging, void *field,
                                    int mu, int parity, bool behind) {
    const qcu_transfer_arguments arguments = {context->geometry,  staging->view, field, parity, mu,
                                              staging->exporting, behind};
    qcu_launch(&context->device, QCU_PICK_F64(transfer_link, context->colours), &arguments,
               context->geometry.sites, QCU_LIGHT_ITEMS);
}

/* With paired links an even site's link is held by the odd site ahead, maybe on the next rank. */
QCU_PRIVATE void qcu_read_links(qcu_context *context, const qcu_staging *staging,
                                const qcu_links *links) {
    for (int mu = 0; mu < 4; ++mu) {
        const qcu_shift_arguments shift = {context->geometry, qcu_links_part(links, mu, 1),
                                           qcu_links_part(links, mu, 0), mu};
        if (staging->view.paired) {
            qcu_transfer_links(context, staging, qcu_links_part(links, mu, 1), mu, 1, true);
            qcu_exchange_matrices(context, QCU_F64, qcu_links_part(links, mu, 1), 1);
            qcu_launch(&context->device, QCU_PICK_F64(shift_links, context->colours), &shift,
                       context->geometry.sites, QCU_LIGHT_ITEMS);
        } else {
            qcu_transfer_links(context, staging, shift.even, mu, 0, false);
        }
        qcu_transfer_links(context, staging, qcu_links_part(links, mu, 1), mu, 1, false);
    }
}

QCU_PRIVATE void qcu_swap_links(qcu_gauge *gauge, qcu_allocation *memory) {
    const qcu_allocation old = gauge->memory;
    gauge->memory = *memory;
    gauge->links.data = memory->data;
    *memory = old;
}

/* Collective. On success `replaced` holds the former links; the caller frees it in any case. */
QCU_PRIVATE bool qcu_import_links(qcu_context *context, qcu_gauge *gauge, const void *const *arrays,
                                  const qcu_layout *layout, qcu_content content,
                                  qcu_allocation *replaced) {
    qcu_staging staging = QCU_ZEROED;
    qcu_gauge_arguments fresh = {context->geometry, {NULL, 0, 0, 0}};
    bool ok = qcu_agree(context,
                        QCU_REQUIRE_OWN(context, gauge, "gauge") &&
                            qcu_stage(context, &staging, arrays, layout, content, QCU_ALL_SITES) &&
                            qcu_take_links(context, &fresh.links, replaced, QCU_F64,
                                           qcu_matrix_reals(context))) &&
              qcu_same_choice(context, staging.view.paired, "link_format");
    if (ok) {
        qcu_read_links(context, &staging, &fresh.links);
        const double norm = qcu_total(context, QCU_PICK_F64(link_norm, context->colours), &fresh,
                                      context->geometry.sites);
        ok = qcu_check_finite(context, &norm, 1, "a link");
    }
    qcu_unstage(context, &staging, false);
    if (ok) {
        gauge->links = fresh.links;
        qcu_swap_links(gauge, replaced);
        qcu_gauge_changed(gauge);
    }
    return ok;
}

/* Collective: fills a zeroed struct with the links of a typed call's arrays, in work space. Its
 * `memory` goes back to the pool in any case. */
QCU_PRIVATE bool qcu_borrow_links(qcu_context *context, qcu_gauge *copy, const void *const *arrays,
                                  qcu_layout layout, qcu_storage precision, qcu_content content) {
    qcu_allocation replaced = QCU_ZEROED;
    layout.precision = precision;
    layout.memory = QCU_DEVICE_MEMORY;
    copy->context = context;
    const bool ok = qcu_import_links(context, copy, arrays, &layout, content, &replaced);
    qcu_pool_give_back(&context->pool, &replaced);
    return ok;
}

QCU_PRIVATE qcu_status qcu_gauge_import_as(qcu_context *context, const char *call, qcu_gauge *gauge,
                                           const void *const *arrays, const qcu_layout *layout,
                                           qcu_content content) {
    if (qcu_enter(context, call)) {
        qcu_allocation replaced = QCU_ZEROED;
        qcu_import_links(context, gauge, arrays, layout, content, &replaced);
        qcu_pool_free(&context->pool, &replaced);
    }
    return qcu_leave(context);
}

QCU_PRIVATE qcu_status qcu_gauge_export_as(qcu_context *context, const char *call,
                                           const qcu_gauge *gauge, void *const *arrays,
                                           const qcu_layout *layout, qcu_content content) {
    if (!qcu_enter(context, call))
        return qcu_leave(context);
    qcu_staging staging = QCU_ZEROED;
    staging.exporting = true;
    if (qcu_agree(context, QCU_REQUIRE_OWN(context, gauge, "gauge") &&
                               qcu_stage(context, &staging, (const void *const *)arrays, layout,
                                         content, QCU_ALL_SITES)))
        for (int part = 0; part < 8; ++part) {
            const int mu = part / 2, parity = part % 2;
            const bool behind = staging.view.paired && parity == 0;
            qcu_transfer_links(context, &staging, qcu_links_part(&gauge->links, mu, parity), mu,
                               parity || behind, behind);
        }
    qcu_unstage(context, &staging, false);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_gauge_import(qcu_context *context, qcu_gauge *gauge, const void *array,
                                    const qcu_layout *layout) {
    return qcu_gauge_import_as(context, __func__, gauge, &array, layout, QCU_LINKS);
}

QCU_API qcu_status qcu_gauge_import_directions(qcu_context *context, qcu_gauge *gauge,
                                               const void *const arrays[4],
                                               const qcu_layout *layout) {
    return qcu_gauge_import_as(context, __func__, gauge, arrays, layout, QCU_LINK_DIRECTIONS);
}

QCU_API qcu_status qcu_gauge_import_su2(qcu_context *context, qcu_gauge *gauge, const void *u11,
                                        const void *u12, const qcu_layout *layout) {
    const void *const arrays[] = {u11, u12};
    return qcu_gauge_import_as(context, __func__, gauge, arrays, layout, QCU_LINK_NUMBERS);
}

QCU_API qcu_status qcu_gauge_export_su2(qcu_context *context, const qcu_gauge *gauge, void *u11,
                                        void *u12, const qcu_layout *layout) {
    void *const arrays[] = {u11, u12};
    return qcu_gauge_export_as(context, __func__, gauge, arrays, layout, QCU_LINK_NUMBERS);
}

QCU_API qcu_status qcu_gauge_export(qcu_context *context, const qcu_gauge *gauge, void *array,
                                    const qcu_layout *layout) {
    return qcu_gauge_export_as(context, __func__, gauge, &array, layout, QCU_LINKS);
}

QCU_API qcu_status qcu_gauge_export_directions(qcu_context *context, const qcu_gauge *gauge,
                                               void *const arrays[4], const qcu_layout *layout) {
    return qcu_gauge_export_as(context, __func__, gauge, arrays, layout, QCU_LINK_DIRECTIONS);
}

#endif
