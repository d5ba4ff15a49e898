/* A tensor is a field with one copy for each entry, [parity][entry][site], so that neighbouring
 * threads read neighbouring numbers of any entry. Here are its handle and views, and shared checks.
 */
#ifndef QCU_TENSOR_TENSOR_H
#define QCU_TENSOR_TENSOR_H

#include "../field/field.h"
#include "../field/view.h"
#include "api.h"
#include "entries.h"

struct qcu_tensor {
    qcu_field field;      /* an array with a copy for each entry; for a view, all of its parent */
    qcu_context *context; /* these two repeat the field's */
    uint64_t serial;
    qcu_tensor_params params; /* with the precision filled in, and a uniform one's sites even */
    int rank, count;
    qcu_entries entries;
    qcu_tensor *parent; /* of a view */
};

QCU_PRIVATE int qcu_number_bytes(const qcu_tensor_params *p) {
    return qcu_storage_bytes(p->precision) * (p->real_valued ? 1 : 2);
}

/* Of one parity. */
QCU_PRIVATE int qcu_tensor_sites(const qcu_tensor *t) {
    return t->params.uniform ? 1 : t->context->geometry.sites;
}

/* A tensor without data, of `count` entries on `sites` sites of each parity. */
QCU_PRIVATE qcu_tensor qcu_tensor_pattern(qcu_context *context, const qcu_tensor_params *like,
                                          int count, int sites) {
    qcu_tensor t = QCU_ZEROED;
    t.context = context;
    t.params = *like;
    t.params.precision = qcu_or_f64(like->precision);
    t.params.sites = like->uniform ? QCU_EVEN_SITES : like->sites;
    t.count = count;
    t.field = qcu_field_pattern(context, qcu_shape_of(like->real_valued ? 1 : 2, count),
                                t.params.precision, t.params.sites, 1);
    t.field.arrangement = QCU_AS_ARRAY;
    t.field.part_sites[0] = t.field.part_sites[1] = like->uniform ? 1 : sites;
    t.entries.single = like->precision == QCU_F32;
    t.entries.real_valued = like->real_valued;
    t.entries.site_stride = like->uniform ? 0 : qcu_number_bytes(like);
    t.entries.entry_stride = (int64_t)qcu_part_bytes(&t.field, 0);
    t.entries.parity_stride = t.params.sites == QCU_ALL_SITES ? count * t.entries.entry_stride : 0;
    return t;
}

/* The same in work space, with any content. */
QCU_PRIVATE qcu_tensor qcu_take_entries(qcu_scope *scope, const qcu_tensor_params *like, int count,
                                        int sites) {
    qcu_tensor t = qcu_tensor_pattern(scope->context, like, count, sites);
    t.field = qcu_take_like(scope, &t.field);
    t.entries.data = (char *)t.field.data;
    return t;
}

/* A launch whose batch counts a tensor's parities. */
QCU_PRIVATE void qcu_launch_on_tensor(const qcu_tensor *t, qcu_kernel_call call, int64_t items) {
    qcu_enqueue_batch(&t->context->device, call, items,
                      qcu_plain_batch(qcu_parities_of(t->params.sites)));
}

typedef struct qcu_shape_text {
    char text[12 * QCU_MAX_RANK + 3];
} qcu_shape_text;

QCU_PRIVATE qcu_shape_text qcu_text_of_shape(const int *shape, int rank) {
    qcu_shape_text s = {"("};
    int used = 1;
    for (int i = 0; i < rank; ++i)
        used +=
            snprintf(s.text + used, sizeof s.text - (size_t)used, "%s%d", i ? ", " : "", shape[i]);
    snprintf(s.text + used, sizeof s.text - (size_t)used, ")");
    return s;
}

QCU_PRIVATE bool qcu_check_shape(const qcu_tensor *t, const char *name, const int *shape,
                                 int rank) {
    return QCU_CHECK(
        t->context,
        t->rank == rank && memcmp(t->params.shape, shape, sizeof(int) * (size_t)rank) == 0,
        QCU_ERROR_MISMATCH, "%s has shape %s, but must have %s", name,
        qcu_text_of_shape(t->params.shape, t->rank).text, qcu_text_of_shape(shape, rank).text);
}

/* `t` has a value of its own wherever `other` has one. */
QCU_PRIVATE bool qcu_check_tensor_sites(const qcu_tensor *t, const char *name,
                                        const qcu_tensor *other, const char *other_name) {
    return other->params.uniform ||
           (QCU_CHECK(t->context, !t->params.uniform, QCU_ERROR_MISMATCH,
                      "%s is uniform, but %s is not", name, other_name) &&
            QCU_CHECK(t->context, t->params.sites == other->params.sites, QCU_ERROR_MISMATCH,
                      "%s is on %s sites, but %s on %s sites", name,
                      qcu_sites_name(t->params.sites), other_name,
                      qcu_sites_name(other->params.sites)));
}

/* `out` can take a result of this shape that is made from `in`. */
QCU_PRIVATE bool qcu_check_result(qcu_context *context, const qcu_tensor *out, const char *name,
                                  const qcu_tensor *in, const int *shape, int rank,
                                  bool real_valued) {
    return QCU_REQUIRE_OWN(context, out, name) && qcu_check_shape(out, name, shape, rank) &&
           qcu_check_tensor_sites(out, name, in, "an operand") &&
           QCU_CHECK(context, real_valued || !out->params.real_valued, QCU_ERROR_MISMATCH,
                     "%s is real, but the result is complex", name);
}

QCU_PRIVATE bool qcu_tensors_overlap(const qcu_tensor *a, const qcu_tensor *b) {
    bool found = false;
    for (int n = 0; n < 4; ++n)
        found = found || qcu_overlap(qcu_entry_place(&a->entries, n / 2, 0, 0),
                                     (size_t)(a->count * a->entries.entry_stride),
                                     qcu_entry_place(&b->entries, n % 2, 0, 0),
                                     (size_t)(b->count * b->entries.entry_stride));
    return found;
}

/* For kernels that read a site's entry, or matrix, before they write the same one. */
QCU_PRIVATE bool qcu_check_in_place(const qcu_tensor *out, const qcu_tensor *in) {
    const qcu_entries *a = &out->entries, *b = &in->entries;
    return QCU_REQUIRE(out->context,
                       !qcu_tensors_overlap(out, in) ||
                           (a->data == b->data && out->count == in->count &&
                            a->parity_stride == b->parity_stride &&
                            a->site_stride == b->site_stride),
                       "the result overlaps an operand without being the same");
}

QCU_PRIVATE bool qcu_count_entries(qcu_context *context, const qcu_tensor_params *params, int *rank,
                                   int *count) {
    double product = 1;
    bool ok = QCU_REQUIRE_SET(context, params) && qcu_check_sites(context, params->sites);
    *rank = 0;
    for (int i = 0; ok && i < QCU_MAX_RANK; ++i) {
        const int extent = params->shape[i];
        ok = QCU_REQUIRE(context, extent == 0 || (extent > 0 && *rank == i),
                         "shape[%d] is %d, but a shape is positive numbers and then zeros", i,
                         extent);
        product *= extent > 0 ? extent : 1;
        *rank += extent > 0;
    }
    *count = (int)fmin(product, QCU_MAX_ENTRIES);
    return ok &&
           QCU_REQUIRE(context, product <= QCU_MAX_ENTRIES,
                       "shape has %.0f entries; the limit is %d", product, QCU_MAX_ENTRIES) &&
           qcu_comm_require_same(&context->comm, params->shape, sizeof params->shape, "shape");
}

/* Collective: makes the caller's handle from a pattern or a view, if `ok` holds everywhere. */
QCU_PRIVATE void qcu_deliver_tensor(qcu_context *context, qcu_tensor like, bool ok,
                                    qcu_tensor **tensor) {
    qcu_tensor *made = (qcu_tensor *)qcu_handle_create(
        context, ok && QCU_REQUIRE(context, tensor != NULL, "the place for the new tensor is NULL"),
        sizeof *made, &like.field);
    if (!made)
        return;
    like.field = made->field;
    like.serial = made->field.serial;
    if (like.parent)
        ++like.parent->field.references;
    else
        like.entries.data = (char *)made->field.data;
    *made = like;
    *tensor = made;
}

QCU_API qcu_status qcu_tensor_create(qcu_context *context, const qcu_tensor_params *params,
                                     qcu_tensor **tensor) {
    if (tensor)
        *tensor = NULL;
    if (!qcu_enter(context, __func__))
        return qcu_leave(context);
    qcu_tensor t = QCU_ZEROED;
    int rank = 0, count = 0;
    const bool ok =
        qcu_count_entries(context, params, &rank, &count) &&
        qcu_check_storage(context, params->precision, "precision") &&
        QCU_REQUIRE(context, params->precision != QCU_I16, "precision must be f64 or f32") &&
        qcu_require_same(context, params->real_valued, "real_valued") &&
        qcu_require_same(context, params->uniform, "uniform") &&
        (!params->memory ||
         qcu_check_array(context, params->memory, (size_t)qcu_number_bytes(params),
                         QCU_DEVICE_MEMORY, "memory"));
    if (ok) {
        t = qcu_tensor_pattern(context, params, count, context->geometry.sites);
        t.rank = rank;
        t.field.data = params->memory;
    }
    qcu_deliver_tensor(context, t, ok, tensor);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_tensor_view(qcu_context *context, qcu_tensor *tensor, int first,
                                   const qcu_tensor_params *params, qcu_tensor **view) {
    if (view)
        *view = NULL;
    if (!qcu_enter(context, __func__))
        return qcu_leave(context);
    qcu_tensor t = QCU_ZEROED;
    if (tensor)
        t = *tensor;
    const bool ok = QCU_REQUIRE_OWN(context, tensor, "tensor") &&
                    qcu_count_entries(context, params, &t.rank, &t.count) &&
                    QCU_REQUIRE(context, first >= 0 && first <= tensor->count - t.count,
                                "the view has %d entries from %d on, but tensor has %d", t.count,
                                first, tensor->count) &&
                    QCU_REQUIRE_SAME(context, first) &&
                    QCU_CHECK(context,
                              tensor->params.uniform || tensor->params.sites == QCU_ALL_SITES ||
                                  tensor->params.sites == params->sites,
                              QCU_ERROR_MISMATCH, "the view is on %s sites, but tensor on %s sites",
                              qcu_sites_name(params->sites), qcu_sites_name(tensor->params.sites));
    if (ok) {
        t.parent = tensor->parent ? tensor->parent : tensor;
        t.params.sites = tensor->params.uniform ? QCU_EVEN_SITES : params->sites;
        memcpy(t.params.shape, params->shape, sizeof params->shape);
        t.entries.data =
            qcu_entry_place(&tensor->entries, qcu_first_parity(t.params.sites), 0, first);
        t.entries.parity_stride *= t.params.sites == QCU_ALL_SITES;
    }
    qcu_deliver_tensor(context, t, ok, view);
    return qcu_leave(context);
}

QCU_API void qcu_tensor_destroy(qcu_tensor *tensor) {
    if (!tensor)
        return;
    if (tensor->parent)
        qcu_handle_release(&tensor->parent->field);
    qcu_handle_release(&tensor->field);
}

QCU_API qcu_tensor_params qcu_tensor_describe(const qcu_tensor *tensor) {
    qcu_tensor_params params = QCU_ZEROED;
    if (tensor)
        params = tensor->params;
    params.sites = params.uniform ? QCU_ALL_SITES : params.sites;
    params.memory = NULL;
    return params;
}

#endif
