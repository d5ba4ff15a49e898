/* Gauge fields: the links as given, in f64, with ghost sites that are always current. Operators
 * read copies in smaller storages and forms, which compression.h makes when they ask. */
#ifndef QCU_FIELD_GAUGE_H
#define QCU_FIELD_GAUGE_H

#include "field.h"
#include "ghosts.h"
#include "static_links.h"

/* The links in another storage or form. */
typedef struct qcu_link_copy {
    qcu_field field; /* of the largest form tried, and with the version that it was made from */
    qcu_links links;
} qcu_link_copy;

/* What a boundary in time leaves in the links. */
typedef enum qcu_static_links {
    QCU_NO_BOUNDARY,
    QCU_DEAD_SLICE, /* open: the time links of whole slices are zero */
    QCU_FIXED_SLICE /* Schroedinger functional: the space links of up to three slices are diagonal
                     */
} qcu_static_links;

struct qcu_gauge {
    qcu_field field;
    qcu_context *context; /* these three repeat the field's, in the form that users need */
    uint64_t serial;
    qcu_links links;
    uint64_t completed_version; /* at which each last row was made from the rows before it */

    bool bounded; /* it has the static links of the context's boundaries in time */

    /* Found when the links arrive. */
    int signed_axes; /* bit mu: one slice of these links has determinant -1 */
    int phased_axes; /* bit mu: one slice of them, or all, has one other phase as determinant */
    qcu_static_links static_links;
    qcu_dialect dialect; /* of the layout that they came in */

    qcu_link_copy copies[QCU_STORAGE_END][QCU_MOST_LINK_FORMS]; /* by the smallest form allowed */
    void *shared; /* a list of what operators derive from these links, and keep between them */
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
QCU_PRIVATE qcu_tile_order qcu_link_order(const qcu_context *context) {
    return qcu_tile_order_of(&context->geometry,
                             8 * qcu_site_bytes(QCU_F64, qcu_matrix_reals(context)));
}

/* A matrix, or `reals` numbers of one, on each link, with ghost sites. */
QCU_PRIVATE qcu_field qcu_gauge_pattern(qcu_context *context, qcu_storage storage, int reals) {
    return qcu_link_pattern(context, qcu_shape_of(reals, 4), storage, QCU_WITH_GHOSTS);
}

/* Work space for links, with any content. */
QCU_PRIVATE qcu_gauge qcu_take_gauge(qcu_scope *scope) {
    const qcu_field like =
        qcu_gauge_pattern(scope->context, QCU_F64, qcu_matrix_reals(scope->context));
    qcu_gauge gauge = QCU_ZEROED;
    gauge.context = scope->context;
    gauge.field = qcu_take_like(scope, &like);
    gauge.links = qcu_links_of(&gauge.field);
    return gauge;
}

/* The gauge field and `work`, taken from `scope` like its field, exchange their memory. */
QCU_PRIVATE void qcu_gauge_swap(qcu_gauge *gauge, qcu_scope *scope, qcu_field *work) {
    void *const former = gauge->field.data;
    qcu_scope_swap(scope, work->data, &gauge->field.memory);
    gauge->links.data = gauge->field.data = work->data;
    work->data = former;
}

QCU_PRIVATE qcu_gauge *qcu_gauge_retain(qcu_gauge *gauge) {
    ++gauge->field.references;
    return gauge;
}

QCU_PRIVATE void qcu_restore_boundary(const qcu_gauge *gauge, qcu_missing_links missing) {
    if (gauge->bounded)
        qcu_impose_static_links(&gauge->field, missing);
}

/* Collective, and undone by qcu_restore_boundary: the ghosts become those of a periodic lattice. An
 * export of paired links takes the last slice's time links from there. */
QCU_PRIVATE void qcu_wrap_ghosts(const qcu_gauge *gauge) {
    if (gauge->bounded)
        qcu_exchange_parts(&gauge->field);
}

/* Collective: ends every change of the local links. */
QCU_PRIVATE void qcu_gauge_changed(qcu_gauge *gauge) {
    qcu_exchange_parts(&gauge->field);
    qcu_restore_boundary(gauge, QCU_MISSING_ARE_ZERO);
    ++gauge->field.version;
}

/* Whether the last rows are, bit for bit, what complete_last_row makes of the others. */
QCU_PRIVATE bool qcu_is_completed(const qcu_gauge *gauge) {
    return gauge->completed_version != 0 && gauge->completed_version == gauge->field.version;
}

/* What was found in the links of `from`, or nothing for NULL. */
QCU_PRIVATE void qcu_copy_findings(qcu_gauge *to, const qcu_gauge *from) {
    to->signed_axes = from ? from->signed_axes : 0;
    to->phased_axes = from ? from->phased_axes : 0;
    to->static_links = from ? from->static_links : QCU_NO_BOUNDARY;
    to->dialect = from ? from->dialect : QCU_NO_DIALECT;
}

QCU_PRIVATE bool qcu_has_zero_slice(const qcu_gauge *gauge) {
    return gauge->bounded ? gauge->context->time_boundary.kind == QCU_TIME_OPEN
                          : gauge->static_links == QCU_DEAD_SLICE;
}

/* For what would take links with a boundary for periodic ones. `advice` ends the message. */
QCU_PRIVATE bool qcu_check_no_boundary(const qcu_gauge *gauge, const char *advice) {
    return QCU_CHECK(gauge->context, gauge->bounded || gauge->static_links == QCU_NO_BOUNDARY,
                     QCU_ERROR_UNSUPPORTED,
                     "the links have %s, but the context has no time_boundary: %s",
                     gauge->static_links == QCU_DEAD_SLICE
                         ? "an open boundary (a slice of zero links in time)"
                         : "a Schroedinger functional boundary (a time slice of fixed links)",
                     advice);
}

/* For what has no boundary in time, even on a context with one. `what` is a plural. */
QCU_PRIVATE bool qcu_check_periodic_links(const qcu_gauge *gauge, const char *what) {
    return QCU_CHECK(gauge->context, !gauge->bounded && gauge->static_links == QCU_NO_BOUNDARY,
                     QCU_ERROR_UNSUPPORTED,
                     "%s take no open or Schroedinger functional boundary of the gauge field",
                     what);
}

QCU_PRIVATE void qcu_fill_unit_links(qcu_gauge *gauge) {
    qcu_context *context = gauge->context;
    const qcu_gauge_arguments arguments = {context->geometry, gauge->links};
    qcu_launch(&context->device, QCU_PICK_F64(unit_links, context->colours), &arguments,
               context->geometry.all_sites, QCU_LIGHT_ITEMS);
    qcu_restore_boundary(gauge, QCU_MISSING_ARE_ZERO);
    qcu_copy_findings(gauge, NULL);
    ++gauge->field.version;
}

QCU_API qcu_status qcu_gauge_create(qcu_context *context, qcu_gauge **gauge) {
    qcu_gauge *created = NULL;
    if (qcu_enter(context, __func__)) {
        const qcu_field like = qcu_gauge_pattern(context, QCU_F64, qcu_matrix_reals(context));
        created = (qcu_gauge *)qcu_handle_create(context, QCU_REQUIRE_SET(context, gauge),
                                                 sizeof *created, &like);
    }
    if (created) {
        created->context = context;
        created->serial = created->field.serial;
        created->links = qcu_links_of(&created->field);
        created->bounded = qcu_is_bounded(context);
        qcu_fill_unit_links(created);
    }
    if (gauge)
        *gauge = created;
    return qcu_leave(context);
}

QCU_API void qcu_gauge_destroy(qcu_gauge *gauge) {
    if (!gauge)
        return;
    for (int storage = 0; gauge->field.references == 1 && storage < QCU_STORAGE_END; ++storage)
        for (int form = 0; form < QCU_MOST_LINK_FORMS; ++form)
            qcu_field_free(&gauge->copies[storage][form].field);
    qcu_handle_release(&gauge->field);
}

QCU_API uint64_t qcu_gauge_version(const qcu_gauge *gauge) {
    return gauge ? gauge->field.version : 0;
}

QCU_API qcu_status qcu_gauge_copy(qcu_context *context, const qcu_gauge *from, qcu_gauge *to) {
    if (QCU_BEGIN(context, QCU_OWN(context, from) && QCU_OWN(context, to)) && from != to) {
        qcu_device_copy(&context->device, to->links.data, from->links.data,
                        qcu_field_bytes(&from->field));
        qcu_copy_findings(to, from);
        ++to->field.version;
        to->completed_version = qcu_is_completed(from) ? to->field.version : 0;
    }
    return qcu_leave(context);
}

#endif
