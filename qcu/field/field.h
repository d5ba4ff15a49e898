/* Spinor fields: [column][parity][half][block]. Only a Gor'kov field has two halves. */
#ifndef QCU_FIELD_FIELD_H
#define QCU_FIELD_FIELD_H

#include "../lattice/context.h"
#include "storage.h"

/* Copies of this struct are views; only `memory` owns. */
struct qcu_field {
    qcu_context *context;
    qcu_storage storage;
    qcu_sites sites;
    int columns;
    qcu_site_shape shape;
    void *data;
    size_t column_bytes;
    qcu_allocation memory;
    uint64_t serial; /* of a handle or its part; otherwise 0 */
};

QCU_PRIVATE qcu_sites qcu_sites_of(int parity) { return parity ? QCU_ODD_SITES : QCU_EVEN_SITES; }
QCU_PRIVATE int qcu_first_parity(qcu_sites sites) { return sites == QCU_ODD_SITES; }
QCU_PRIVATE int qcu_end_parity(qcu_sites sites) { return sites == QCU_EVEN_SITES ? 1 : 2; }
#define QCU_FOR_PARITIES(parity, sites)                                                            \
    for (int parity = qcu_first_parity(sites); (parity) < qcu_end_parity(sites); ++(parity))

QCU_PRIVATE const char *qcu_sites_name(qcu_sites sites) {
    return sites == QCU_ALL_SITES ? "all" : sites == QCU_EVEN_SITES ? "the even" : "the odd";
}

/* Of one column, with each half counted. */
QCU_PRIVATE int qcu_spinor_sites(const qcu_spinor *spinor) {
    return spinor->context->geometry.sites * (spinor->sites == QCU_ALL_SITES ? 2 : 1) *
           spinor->shape.copies;
}

QCU_PRIVATE size_t qcu_spinor_bytes(const qcu_spinor *spinor) {
    return (size_t)qcu_spinor_sites(spinor) * qcu_site_bytes(spinor->storage, spinor->shape.reals);
}

QCU_PRIVATE qcu_columns qcu_columns_of(const qcu_spinor *spinor) {
    const qcu_columns columns = {spinor ? spinor->data : NULL, spinor ? spinor->column_bytes : 0};
    return columns;
}

/* A view of `count` columns from `first` on, or of as many as are left. */
QCU_PRIVATE qcu_spinor qcu_column_view(const qcu_spinor *spinor, int first, int count) {
    const qcu_spinor view = {spinor->context,
                             spinor->storage,
                             spinor->sites,
                             count < spinor->columns - first ? count : spinor->columns - first,
                             spinor->shape,
                             qcu_column_data(qcu_columns_of(spinor), first),
                             spinor->column_bytes,
                             {NULL, 0},
                             0};
    return view;
}

/* A view of one parity that the field has. */
QCU_PRIVATE qcu_spinor qcu_parity_view(const qcu_spinor *spinor, int parity) {
    qcu_spinor view = qcu_column_view(spinor, 0, spinor->columns);
    view.sites = qcu_sites_of(parity);
    if (spinor->sites == QCU_ALL_SITES && parity)
        view.data = (char *)view.data + qcu_spinor_bytes(&view);
    return view;
}

/* A four-spin view of one half on one parity. */
QCU_PRIVATE qcu_spinor qcu_half_view(const qcu_spinor *spinor, int parity, int half) {
    qcu_spinor view = qcu_parity_view(spinor, parity);
    view.shape.copies = 1;
    view.data = (char *)view.data + (size_t)half * qcu_spinor_bytes(&view);
    return view;
}

/* The most columns that go through a kernel together. */
QCU_PRIVATE int qcu_batch_limit(const qcu_spinor *spinor) {
    return (spinor->context->geometry.split ? (int)QCU_MAX_HALO_COLUMNS : (int)QCU_MAX_BATCH) /
           spinor->shape.copies;
}

QCU_PRIVATE bool qcu_spinors_overlap(const qcu_spinor *a, const qcu_spinor *b) {
    const size_t a_bytes = qcu_spinor_bytes(a), b_bytes = qcu_spinor_bytes(b);
    for (int i = 0; i < a->columns; ++i)
        for (int j = 0; j < b->columns; ++j)
            if (qcu_overlap(qcu_column_data(qcu_columns_of(a), i), a_bytes,
                            qcu_column_data(qcu_columns_of(b), j), b_bytes))
                return true;
    return false;
}

/* The same kind, and as many columns. */
QCU_PRIVATE bool qcu_check_columns(qcu_context *context, const qcu_spinor *a, const char *a_name,
                                   const qcu_spinor *b, const char *b_name) {
    return QCU_CHECK(context, a->shape.copies == b->shape.copies, QCU_ERROR_MISMATCH,
                     "%s has %d spins, but %s has %d", a_name, 4 * a->shape.copies, b_name,
                     4 * b->shape.copies) &&
           QCU_CHECK(context, a->columns == b->columns, QCU_ERROR_MISMATCH,
                     "%s has %d columns, but %s has %d", a_name, a->columns, b_name, b->columns);
}

QCU_PRIVATE bool qcu_check_alike(qcu_context *context, const qcu_spinor *a, const char *a_name,
                                 const qcu_spinor *b, const char *b_name) {
    return QCU_CHECK(context, a->sites == b->sites, QCU_ERROR_MISMATCH,
                     "%s is on %s sites, but %s on %s sites", a_name, qcu_sites_name(a->sites),
                     b_name, qcu_sites_name(b->sites)) &&
           qcu_check_columns(context, a, a_name, b, b_name);
}

QCU_PRIVATE bool qcu_check_one_column(qcu_context *context, const qcu_spinor *spinor,
                                      const char *name) {
    return QCU_REQUIRE_OWN(context, spinor, name) &&
           QCU_CHECK(context, spinor->columns == 1, QCU_ERROR_MISMATCH,
                     "%s has %d columns; pass one, from qcu_spinor_column", name, spinor->columns);
}

/* A field without data, to say what kind is meant. */
QCU_PRIVATE qcu_spinor qcu_pattern(qcu_context *context, qcu_storage storage, qcu_sites sites,
                                   int columns, int halves) {
    const qcu_spinor pattern = {
        context, storage, sites, columns, {8 * context->colours, halves}, NULL, 0, {NULL, 0}, 0};
    return pattern;
}

/* Work space with the sites and spins of `like` and any content, in a zeroed struct. Not
 * collective. */
QCU_PRIVATE bool qcu_take_spinor(qcu_spinor *spinor, const qcu_spinor *like, qcu_storage storage,
                                 int columns) {
    qcu_context *context = spinor->context = like->context;
    spinor->storage = storage;
    spinor->sites = like->sites;
    spinor->shape = like->shape;
    spinor->columns = columns;
    spinor->column_bytes = qcu_spinor_bytes(spinor);
    const bool ok =
        qcu_pool_take(&context->pool, &spinor->memory, spinor->column_bytes * (size_t)columns);
    spinor->data = spinor->memory.data;
    return ok;
}

QCU_PRIVATE void qcu_give_back_spinor(qcu_spinor *spinor) {
    if (spinor->context)
        qcu_pool_give_back(&spinor->context->pool, &spinor->memory);
}

/* A handle is followed by its two parities, and a batch then by three such entries per column. */
QCU_PRIVATE void qcu_attach_parts(qcu_spinor *handle) {
    for (int column = 0; column <= (handle->columns > 1 ? handle->columns : 0); ++column) {
        qcu_spinor *whole = handle + (ptrdiff_t)3 * column;
        if (column > 0)
            *whole = qcu_column_view(handle, column - 1, 1);
        whole->serial = qcu_next_serial(handle->context);
        for (int parity = 0; whole->sites == QCU_ALL_SITES && parity < 2; ++parity) {
            whole[1 + parity] = qcu_parity_view(whole, parity);
            whole[1 + parity].serial = qcu_next_serial(handle->context);
        }
    }
}

QCU_PRIVATE bool qcu_check_sites(qcu_context *context, qcu_sites sites) {
    return QCU_REQUIRE(context, (unsigned)sites <= QCU_ODD_SITES,
                       "sites is %d, which is no qcu_sites", (int)sites) &&
           QCU_REQUIRE_SAME(context, sites);
}

QCU_PRIVATE bool qcu_check_kind(qcu_context *context, qcu_spinor_kind kind) {
    return QCU_REQUIRE(context, (unsigned)kind <= QCU_GORKOV,
                       "kind is %d, which is no qcu_spinor_kind", (int)kind) &&
           QCU_REQUIRE(context, kind != QCU_GORKOV || context->colours == 2,
                       "a Gor'kov field needs two colours") &&
           QCU_REQUIRE(context, kind != QCU_GORKOV || context->geometry.sites < 1 << 29,
                       "a rank holds fewer than 2^30 sites of a Gor'kov field; use more ranks") &&
           QCU_REQUIRE_SAME(context, kind);
}

QCU_API qcu_status qcu_spinor_create(qcu_context *context, const qcu_spinor_params *params,
                                     qcu_spinor **spinor) {
    if (spinor)
        *spinor = NULL;
    if (!qcu_enter(context, __func__))
        return qcu_leave(context);
    const qcu_storage storage = qcu_or_f64(params ? params->storage : QCU_F64);
    const qcu_sites sites = params ? params->sites : QCU_ALL_SITES;
    const int columns = params && params->columns ? params->columns : 1;
    const bool counted = QCU_REQUIRE(context, columns > 0 && columns <= 1024,
                                     "columns is %d, but must be 1 to 1024", columns);
    const qcu_spinor_kind kind = params ? params->kind : QCU_FOUR_SPIN;
    const qcu_spinor like = qcu_pattern(context, storage, sites, columns, 1 + (kind == QCU_GORKOV));

    qcu_spinor *created =
        counted ? (qcu_spinor *)qcu_host_allocate(&context->comm.error, 3 * (1 + (size_t)columns),
                                                  sizeof *created)
                : NULL;
    if (qcu_all_ok(context, created && QCU_REQUIRE_SET(context, spinor) &&
                                qcu_check_storage(context, storage, "storage") &&
                                qcu_check_sites(context, sites) && qcu_check_kind(context, kind) &&
                                QCU_REQUIRE_SAME(context, columns) &&
                                qcu_take_spinor(created, &like, storage, columns))) {
        qcu_device_clear(&context->device, created->data, created->memory.bytes);
        qcu_context_retain(context);
        qcu_attach_parts(created);
        *spinor = created;
    } else if (created) {
        qcu_pool_free(&context->pool, &created->memory);
        qcu_host_free(created);
    }
    return qcu_leave(context);
}

QCU_API void qcu_spinor_destroy(qcu_spinor *spinor) {
    if (!spinor || !spinor->memory.data)
        return;
    qcu_pool_free(&spinor->context->pool, &spinor->memory);
    qcu_context_destroy(spinor->context);
    qcu_host_free(spinor);
}

QCU_API qcu_spinor_params qcu_spinor_describe(const qcu_spinor *spinor) {
    qcu_spinor_params params = QCU_ZEROED;
    if (spinor) {
        params.storage = spinor->storage;
        params.sites = spinor->sites;
        params.columns = spinor->columns;
        params.kind = spinor->shape.copies == 2 ? QCU_GORKOV : QCU_FOUR_SPIN;
    }
    return params;
}

QCU_API qcu_spinor *qcu_spinor_part(qcu_spinor *spinor, qcu_sites sites) {
    if (!spinor || spinor->sites == sites)
        return spinor;
    return spinor->sites == QCU_ALL_SITES && (unsigned)sites <= QCU_ODD_SITES ? spinor + sites
                                                                              : NULL;
}

QCU_API qcu_spinor *qcu_spinor_column(qcu_spinor *spinor, int column) {
    if (!spinor || column < 0 || column >= spinor->columns)
        return NULL;
    return spinor->columns == 1 ? spinor : spinor + (ptrdiff_t)3 * (1 + column);
}

#endif
