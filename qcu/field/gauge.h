/* Gauge fields: the links as given, in f64, with ghosts that are always current. */
#ifndef QCU_FIELD_GAUGE_H
#define QCU_FIELD_GAUGE_H

#include "../lattice/context.h"
#include "ghosts.h"

/* The links in another storage or form, and the version of the field they were made from. */
typedef struct qcu_link_copy {
    qcu_links links;
    uint64_t version;
    qcu_allocation memory;
    int room; /* reals per link of the largest form tried, so that trying again allocates nothing */
} qcu_link_copy;

/* What a boundary in time leaves in the links. */
typedef enum qcu_time_boundary {
    QCU_NO_BOUNDARY,
    QCU_DEAD_SLICE, /* open: the time links of whole slices are zero */
    QCU_FIXED_SLICE /* Schroedinger functional: the space links of up to three slices are diagonal
                     */
} qcu_time_boundary;

struct qcu_gauge {
    qcu_context *context;
    int references;
    uint64_t serial, version;

    /* Found when the links arrive. */
    int signed_axes; /* bit mu: one slice of these links has determinant -1 */
    int phased_axes; /* bit mu: one slice of them, or all, has one other phase as determinant */
    qcu_time_boundary time_boundary;
    qcu_dialect dialect; /* of the layout that they came in */

    qcu_links links;
    qcu_allocation memory;
    qcu_link_copy copies[QCU_STORAGE_END][QCU_MOST_LINK_FORMS]; /* by the smallest form allowed */
};

/* What kernels over a gauge field take. Items run over [direction][parity][site] or a part of it.
 */
typedef struct qcu_gauge_arguments {
    qcu_geometry geometry;
    qcu_links links;
} qcu_gauge_arguments;

#define QCU_ONLY_F64
#define QCU_COLOUR_TEMPLATE "../field/gauge.inc.h"
#include "../core/each_storage.h"

QCU_PRIVATE int qcu_matrix_reals(const qcu_context *context) {
    return 2 * context->colours * context->colours;
}

/* For kernels that read all links around a site. */
QCU_PRIVATE qcu_tile_order qcu_link_sweep(const qcu_context *context) {
    return qcu_tile_order_of(&context->geometry,
                             8 * qcu_site_bytes(QCU_F64, qcu_matrix_reals(context)));
}

QCU_PRIVATE void qcu_lay_out_links(const qcu_context *context, qcu_links *links,
                                   qcu_storage storage, int reals) {
    links->reals = reals;
    links->unit = 1;
    links->part_bytes = (size_t)context->geometry.all_sites * qcu_link_bytes(storage, reals);
}

QCU_PRIVATE bool qcu_take_links(qcu_context *context, qcu_links *links, qcu_allocation *memory,
                                qcu_storage storage, int reals) {
    qcu_lay_out_links(context, links, storage, reals);

    const bool ok = qcu_pool_take(&context->pool, memory, 8 * links->part_bytes);
    links->data = memory->data;
    return ok;
}

/* Collective: ends every change of the local links. */
QCU_PRIVATE void qcu_gauge_changed(qcu_gauge *gauge) {
    for (int part = 0; part < 8; ++part)
        qcu_exchange_matrices(gauge->context, QCU_F64,
                              qcu_links_part(&gauge->links, part / 2, part % 2), part % 2);
    ++gauge->version;
}

/* What was found in the links of `from`, or nothing for NULL. */
QCU_PRIVATE void qcu_copy_findings(qcu_gauge *to, const qcu_gauge *from) {
    to->signed_axes = from ? from->signed_axes : 0;
    to->phased_axes = from ? from->phased_axes : 0;
    to->time_boundary = from ? from->time_boundary : QCU_NO_BOUNDARY;
    to->dialect = from ? from->dialect : QCU_NO_DIALECT;
}

/* For what would take links with a boundary for periodic ones. `advice` ends the message. */
QCU_PRIVATE bool qcu_check_no_boundary(const qcu_gauge *gauge, const char *advice) {
    return QCU_CHECK(gauge->context, gauge->time_boundary == QCU_NO_BOUNDARY, QCU_ERROR_UNSUPPORTED,
                     "the links have %s, which qcu does not support: %s",
                     gauge->time_boundary == QCU_DEAD_SLICE
                         ? "an open boundary (a slice of zero links in time)"
                         : "a Schroedinger functional boundary (a time slice of fixed links)",
                     advice);
}

QCU_PRIVATE void qcu_fill_unit_links(qcu_gauge *gauge) {
    qcu_context *context = gauge->context;
    const qcu_gauge_arguments arguments = {context->geometry, gauge->links};
    qcu_launch(&context->device, QCU_PICK_F64(unit_links, context->colours), &arguments,
               context->geometry.all_sites, QCU_LIGHT_ITEMS);
    qcu_copy_findings(gauge, NULL);
    ++gauge->version;
}

QCU_API qcu_status qcu_gauge_create(qcu_context *context, qcu_gauge **gauge) {
    if (gauge)
        *gauge = NULL;
    if (!qcu_enter(context, __func__))
        return qcu_leave(context);
    qcu_gauge *created = (qcu_gauge *)qcu_host_allocate(&context->comm.error, 1, sizeof *created);
    if (qcu_all_ok(context, created && QCU_REQUIRE_SET(context, gauge) &&
                                qcu_take_links(context, &created->links, &created->memory, QCU_F64,
                                               qcu_matrix_reals(context)))) {
        created->context = qcu_context_retain(context);
        created->references = 1;
        created->serial = qcu_next_serial(context);
        qcu_fill_unit_links(created);
        *gauge = created;
    } else if (created) {
        qcu_pool_free(&context->pool, &created->memory);
        qcu_host_free(created);
    }
    return qcu_leave(context);
}

QCU_API void qcu_gauge_destroy(qcu_gauge *gauge) {
    if (!gauge || --gauge->references > 0)
        return;
    for (int storage = 0; storage < QCU_STORAGE_END; ++storage)
        for (int form = 0; form < QCU_MOST_LINK_FORMS; ++form)
            qcu_pool_free(&gauge->context->pool, &gauge->copies[storage][form].memory);
    qcu_pool_free(&gauge->context->pool, &gauge->memory);
    qcu_context_destroy(gauge->context);
    qcu_host_free(gauge);
}

QCU_API uint64_t qcu_gauge_version(const qcu_gauge *gauge) { return gauge ? gauge->version : 0; }

QCU_API qcu_status qcu_gauge_copy(qcu_context *context, const qcu_gauge *from, qcu_gauge *to) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context,
                   QCU_REQUIRE_OWN(context, from, "from") && QCU_REQUIRE_OWN(context, to, "to")) &&
        from != to) {
        qcu_device_copy(&context->device, to->links.data, from->links.data, from->memory.bytes);
        qcu_copy_findings(to, from);
        ++to->version;
    }
    return qcu_leave(context);
}

#endif
