/* A caller's fields and spinors: creation, and the handles of their parities and columns. Those are
 * views that lie in one host allocation with the field, and so share its lifetime. */
#ifndef QCU_FIELD_HANDLES_H
#define QCU_FIELD_HANDLES_H

#include "field.h"

enum { QCU_MAX_COLUMNS = 1024, QCU_MAX_SITE_REALS = 4096, QCU_MAX_COPIES = 1024 };

QCU_PRIVATE bool qcu_check_pattern(const qcu_field *like) {
    qcu_context *context = like->context;
    const int reals = like->shape.reals, copies = like->shape.copies, columns = like->columns;
    return QCU_REQUIRE(context, columns > 0 && columns <= QCU_MAX_COLUMNS,
                       "columns is %d, but must be 1 to %d", columns, QCU_MAX_COLUMNS) &&
           QCU_REQUIRE(context, reals > 0 && reals <= QCU_MAX_SITE_REALS && reals % 2 == 0,
                       "shape.reals is %d, but must be even and 2 to %d", reals,
                       QCU_MAX_SITE_REALS) &&
           QCU_REQUIRE(context, copies > 0 && copies <= QCU_MAX_COPIES,
                       "shape.copies is %d, but must be 1 to %d", copies, QCU_MAX_COPIES) &&
           qcu_check_storage(context, like->storage, "storage") &&
           qcu_check_sites(context, like->sites) &&
           QCU_CHECK(context, like->storage != QCU_I16 || reals <= 2 * QCU_MAX_SITE_NUMBERS,
                     QCU_ERROR_UNSUPPORTED,
                     "shape.reals is %d, but a copy in 16 bits has at most %d; use more copies",
                     reals, 2 * QCU_MAX_SITE_NUMBERS) &&
           QCU_REQUIRE(context, qcu_field_sites(like) <= INT32_MAX,
                       "a rank holds fewer than 2^31 sites of all copies; use more ranks") &&
           QCU_REQUIRE_SAME(context, columns) && qcu_require_same(context, reals, "shape.reals") &&
           qcu_require_same(context, copies, "shape.copies");
}

/* Ends a call whose other checks gave `ok`. */
QCU_PRIVATE qcu_status qcu_create_with_handles(qcu_context *context, bool ok, qcu_site_shape shape,
                                               qcu_storage storage, qcu_sites sites, int columns,
                                               qcu_field **field) {
    shape.copies = shape.copies ? shape.copies : 1;
    const qcu_field like =
        qcu_field_pattern(context, shape, qcu_or_f64(storage), sites, columns ? columns : 1);
    qcu_field *created =
        (qcu_field *)qcu_handle_create(context, ok && qcu_check_pattern(&like),
                                       3 * (1 + (size_t)like.columns) * sizeof like, &like);
    if (created)
        qcu_make_handles(*field = created);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_field_create(qcu_context *context, const qcu_field_params *params,
                                    qcu_field **field) {
    const qcu_field_params none = QCU_ZEROED, *p = params ? params : &none;
    if (field)
        *field = NULL;
    if (!qcu_enter(context, __func__))
        return qcu_leave(context);
    return qcu_create_with_handles(
        context, QCU_REQUIRE_SET(context, field) && QCU_REQUIRE_SET(context, params), p->shape,
        p->storage, p->sites, p->columns, field);
}

QCU_API void qcu_field_destroy(qcu_field *field) { qcu_handle_release(field); }

QCU_API qcu_field_params qcu_field_describe(const qcu_field *field) {
    qcu_field_params params = QCU_ZEROED;
    if (field) {
        params.shape = field->shape;
        params.storage = field->storage;
        params.sites = field->sites;
        params.columns = field->columns;
    }
    return params;
}

QCU_API qcu_field *qcu_field_part(qcu_field *field, qcu_sites sites) {
    if (!field || field->sites == sites)
        return field;
    return field->sites == QCU_ALL_SITES && (unsigned)sites <= QCU_ODD_SITES ? field + sites : NULL;
}

QCU_API qcu_field *qcu_field_column(qcu_field *field, int column) {
    if (!field || column < 0 || column >= field->columns)
        return NULL;
    return field->columns == 1 ? field : field + (ptrdiff_t)3 * (1 + column);
}

QCU_API qcu_status qcu_spinor_create(qcu_context *context, const qcu_spinor_params *params,
                                     qcu_spinor **spinor) {
    const qcu_spinor_params defaults = QCU_ZEROED, *p = params ? params : &defaults;
    if (spinor)
        *spinor = NULL;
    if (!qcu_enter(context, __func__))
        return qcu_leave(context);
    return qcu_create_with_handles(
        context, QCU_REQUIRE_SET(context, spinor) && qcu_check_kind(context, p->kind),
        qcu_spinor_shape(context, 1 + (p->kind == QCU_GORKOV)), p->storage, p->sites, p->columns,
        spinor);
}

QCU_API void qcu_spinor_destroy(qcu_spinor *spinor) { qcu_field_destroy(spinor); }

QCU_API qcu_spinor_params qcu_spinor_describe(const qcu_spinor *spinor) {
    const qcu_field_params p = qcu_field_describe(spinor);
    const qcu_spinor_params params = {p.storage, p.sites, p.columns,
                                      p.shape.copies == 2 ? QCU_GORKOV : QCU_FOUR_SPIN};
    return params;
}

QCU_API qcu_spinor *qcu_spinor_part(qcu_spinor *spinor, qcu_sites sites) {
    return qcu_field_part(spinor, sites);
}

QCU_API qcu_spinor *qcu_spinor_column(qcu_spinor *spinor, int column) {
    return qcu_field_column(spinor, column);
}

#endif
