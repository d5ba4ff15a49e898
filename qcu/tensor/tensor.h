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

static const qcu_tensor qcu_no_tensor = QCU_ZEROED;

QCU_PRIVATE int qcu_number_bytes(const qcu_tensor_params *p) {
    return qcu_storage_bytes(p->precision) * (p->real_valued ? 1 : 2);
}

/* Of one parity. */
QCU_PRIVATE int qcu_tensor_sites(const qcu_tensor *t) {
    return t->params.uniform ? 1 : t->context->geometry.sites;
}

/* A tensor without data. In qcu's own memory an entry has an odd number of blocks, or else all
 * entries of a site would fall into the same sets of a CPU's caches. */
QCU_PRIVATE qcu_tensor qcu_tensor_pattern(qcu_context *context, const qcu_tensor_params *like,
                                          int count) {
    qcu_tensor t = QCU_ZEROED;
    t.context = context;
    t.params = *like;
    t.params.precision = qcu_or_f64(like->precision);
    t.params.sites = like->uniform ? QCU_EVEN_SITES : like->sites;
    t.count = count;
    t.field = qcu_field_pattern(context, qcu_shape_of(like->real_valued ? 1 : 2, count),
                                t.params.precision, t.params.sites, 1);
    t.field.arrangement = QCU_AS_ARRAY;
    t.field.part_sites[0] = t.field.part_sites[1] =
        qcu_tensor_sites(&t) | (like->uniform || like->memory || QCU_SIMT ? 0 : (int)QCU_BLOCK);
    t.entries.single = like->precision == QCU_F32;
    t.entries.real_valued = like->real_valued;
    t.entries.site_stride = like->uniform ? 0 : qcu_number_bytes(like);
    t.entries.entry_stride = (int64_t)qcu_part_bytes(&t.field, 0);
    t.entries.parity_stride = t.params.sites == QCU_ALL_SITES ? count * t.entries.entry_stride : 0;
    return t;
}

/* The same in work space, with any content. */
QCU_PRIVATE qcu_tensor qcu_take_entries(qcu_scope *scope, const qcu_tensor_params *like,
                                        int count) {
    qcu_tensor t = qcu_tensor_pattern(scope->context, like, count);
    t.field = qcu_take_like(scope, &t.field);
    t.entries.data = (char *)t.field.data;
    return t;
}

/* Items are a tensor's sites, and the batch counts its parities. */
#define qcu_launch_on_tensor(t, kernel, arguments)                                                 \
    qcu_launch_each((t)->context, kernel, arguments, qcu_tensor_sites(t),                          \
                    qcu_parities_of((t)->params.sites))

/* A part of a message. */
typedef struct qcu_phrase {
    char text[160];
} qcu_phrase;

QCU_PRIVATE qcu_phrase qcu_shape_text(const qcu_tensor *t) {
    qcu_phrase s = {"()"};
    for (int i = 0, used = 1; i < t->rank; ++i)
        used += snprintf(s.text + used, sizeof s.text - (size_t)used, "%s%d)", i ? ", " : "",
                         t->params.shape[i]) -
                1;
    return s;
}

QCU_PRIVATE bool qcu_check_shape(const qcu_tensor *t, const char *name, const qcu_tensor *like) {
    return QCU_MATCH(t->context,
                     t->rank == like->rank && memcmp(t->params.shape, like->params.shape,
                                                     sizeof(int) * (size_t)t->rank) == 0,
                     "%s has shape %s, but must have %s", name, qcu_shape_text(t).text,
                     qcu_shape_text(like).text);
}

/* `t` has a value of its own wherever `other` has one. */
QCU_PRIVATE bool qcu_check_tensor_sites(const qcu_tensor *t, const char *name,
                                        const qcu_tensor *other, const char *other_name) {
    return other->params.uniform || (QCU_MATCH(t->context, !t->params.uniform,
                                               "%s is uniform, but %s is not", name, other_name) &&
                                     QCU_MATCH(t->context, t->params.sites == other->params.sites,
                                               "%s is on %s sites, but %s on %s sites", name,
                                               qcu_sites_name(t->params.sites), other_name,
                                               qcu_sites_name(other->params.sites)));
}

/* `out` can take a result with the shape, sites and realness of `like`. */
QCU_PRIVATE bool qcu_check_result(qcu_context *context, const qcu_tensor *out, const char *name,
                                  qcu_tensor like) {
    return QCU_REQUIRE_OWN(context, out, name) && qcu_check_shape(out, name, &like) &&
           qcu_check_tensor_sites(out, name, &like, "an operand") &&
           QCU_MATCH(context, like.params.real_valued || !out->params.real_valued,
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

/* Gives `t` the rank and the count of the shape in `params`. */
QCU_PRIVATE bool qcu_count_entries(qcu_context *context, const qcu_tensor_params *params,
                                   qcu_tensor *t) {
    double product = 1;
    bool ok = QCU_REQUIRE_SET(context, params) && qcu_check_sites(context, params->sites);
    for (int i = t->rank = 0; ok && i < QCU_MAX_RANK; ++i) {
        const int extent = params->shape[i];
        ok = QCU_REQUIRE(context, extent == 0 || (extent > 0 && t->rank++ == i),
                         "shape[%d] is %d, but a shape is positive numbers and then zeros", i,
                         extent);
        product *= extent > 0 ? extent : 1;
    }
    t->count = (int)fmin(product, QCU_MAX_ENTRIES);
    return ok &&
           QCU_REQUIRE(context, product <= QCU_MAX_ENTRIES,
                       "shape has %.0f entries; the limit is %d", product, QCU_MAX_ENTRIES) &&
           QCU_SAME_BYTES(context, params->shape, "shape");
}

/* Collective: the caller's handle for a pattern or a view, if `ok` holds everywhere. */
QCU_PRIVATE qcu_tensor *qcu_deliver_tensor(qcu_context *context, qcu_tensor like, bool ok) {
    qcu_tensor *made = (qcu_tensor *)qcu_handle_create(context, ok, sizeof *made, &like.field);
    if (!made)
        return NULL;
    like.field = made->field;
    like.serial = made->field.serial;
    if (like.parent)
        ++like.parent->field.references;
    else
        like.entries.data = (char *)made->field.data;
    *made = like;
    return made;
}

QCU_PRIVATE bool qcu_plan_tensor(qcu_context *context, const qcu_tensor_params *params,
                                 qcu_tensor *t) {
    if (!qcu_count_entries(context, params, t) ||
        !qcu_check_storage(context, params->precision, "precision") ||
        !QCU_REQUIRE(context, params->precision != QCU_I16, "precision must be f64 or f32"))
        return false;
    const int rank = t->rank;
    *t = qcu_tensor_pattern(context, params, t->count);
    t->rank = rank;
    t->field.data = params->memory;
    return qcu_require_same(context, params->real_valued, "real_valued") &&
           qcu_require_same(context, params->uniform, "uniform") &&
           (!params->memory ||
            qcu_check_array(context, params->memory, (size_t)qcu_number_bytes(params),
                            QCU_DEVICE_MEMORY, "memory"));
}

QCU_API qcu_status qcu_tensor_create(qcu_context *context, const qcu_tensor_params *params,
                                     qcu_tensor **tensor) {
    qcu_tensor t = QCU_ZEROED;
    const bool entered = qcu_enter(context, __func__), ok = entered &&
                                                            QCU_REQUIRE_SET(context, tensor) &&
                                                            qcu_plan_tensor(context, params, &t);
    qcu_tensor *made = entered ? qcu_deliver_tensor(context, t, ok) : NULL;
    if (tensor)
        *tensor = made;
    return qcu_leave(context);
}

QCU_PRIVATE bool qcu_plan_view(qcu_tensor *tensor, int first, const qcu_tensor_params *params,
                               qcu_tensor *t) {
    qcu_context *context = tensor->context;
    const qcu_sites sites = tensor->params.sites;
    *t = *tensor;
    if (!qcu_count_entries(context, params, t) ||
        !QCU_REQUIRE(context, first >= 0 && first <= tensor->count - t->count,
                     "the view has %d entries from %d on, but tensor has %d", t->count, first,
                     tensor->count))
        return false;
    t->parent = tensor->parent ? tensor->parent : tensor;
    t->params.sites = tensor->params.uniform ? sites : params->sites;
    memcpy(t->params.shape, params->shape, sizeof params->shape);
    t->entries.data =
        qcu_entry_place(&tensor->entries, qcu_first_parity(t->params.sites), 0, first);
    t->entries.parity_stride *= t->params.sites == QCU_ALL_SITES;
    return QCU_REQUIRE_SAME(context, first) &&
           QCU_MATCH(context, sites == QCU_ALL_SITES || sites == t->params.sites,
                     "the view is on %s sites, but tensor on %s sites",
                     qcu_sites_name(params->sites), qcu_sites_name(sites));
}

QCU_API qcu_status qcu_tensor_view(qcu_context *context, qcu_tensor *tensor, int first,
                                   const qcu_tensor_params *params, qcu_tensor **view) {
    qcu_tensor t = QCU_ZEROED;
    const bool entered = qcu_enter(context, __func__),
               ok = entered && QCU_OWN(context, tensor) && QCU_REQUIRE_SET(context, view) &&
                    qcu_plan_view(tensor, first, params, &t);
    qcu_tensor *made = entered ? qcu_deliver_tensor(context, t, ok) : NULL;
    if (view)
        *view = made;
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
