/* The one field: spinors, links, momenta, tensors, coarse vectors and a caller's own shapes.
 *
 * A field is a batch of `columns`, one after the other. A column has a part for each parity and
 * each copy of its shape, and a part has shape.reals numbers at each site.
 *
 * The struct is passed by value. Without data it is a pattern, which says what to take or create.
 * With data it is a view, of memory that a scope or one field's `memory` owns. */
#ifndef QCU_FIELD_FIELD_H
#define QCU_FIELD_FIELD_H

#include "parts.h"
#include "scope.h"
#include "storage.h"

/* How a column lies in memory. blocks.h describes a block of sites. */
typedef enum qcu_arrangement {
    QCU_AS_SPINORS, /* [parity][copy][block]; in 16 bits each site has a scale */
    QCU_AS_LINKS,   /* [copy][parity][block], without scales: links, momenta, planes */
    QCU_AS_ARRAY    /* [parity][copy][site][real], in floating point: tensors, coarse vectors */
} qcu_arrangement;

struct qcu_field {
    qcu_context *context;
    qcu_site_shape shape;
    qcu_arrangement arrangement;
    qcu_storage storage;
    qcu_sites sites;
    int part_sites[2]; /* held in a part of each parity, ghost sites included */
    int columns;
    void *data;
    size_t column_bytes; /* from a column to the next */

    /* Views have zeros from here on. Of a field that owns its memory: */
    qcu_allocation memory;
    uint64_t version; /* grows with every change, where something is derived from the field */

    /* Of a caller's handle: */
    uint64_t serial;
    int references;
};

QCU_PRIVATE qcu_sites qcu_sites_of(int parity) { return parity ? QCU_ODD_SITES : QCU_EVEN_SITES; }
QCU_PRIVATE int qcu_first_parity(qcu_sites sites) { return sites == QCU_ODD_SITES; }
QCU_PRIVATE int qcu_end_parity(qcu_sites sites) { return sites == QCU_EVEN_SITES ? 1 : 2; }
QCU_PRIVATE int qcu_parities_of(qcu_sites sites) { return sites == QCU_ALL_SITES ? 2 : 1; }
#define QCU_FOR_PARITIES(parity, sites)                                                            \
    for (int parity = qcu_first_parity(sites); (parity) < qcu_end_parity(sites); ++(parity))

QCU_PRIVATE const char *qcu_sites_name(qcu_sites sites) {
    return sites == QCU_ALL_SITES ? "all" : sites == QCU_EVEN_SITES ? "the even" : "the odd";
}

/* ---- Patterns ---- */

QCU_PRIVATE qcu_site_shape qcu_shape_of(int reals, int copies) {
    const qcu_site_shape shape = {reals, copies};
    return shape;
}

/* Four spins of the context's colours, in each copy. */
QCU_PRIVATE qcu_site_shape qcu_spinor_shape(const qcu_context *context, int copies) {
    return qcu_shape_of(8 * context->colours, copies);
}

/* On the context's lattice, arranged as spinors and without ghost sites. For another lattice or
 * arrangement, set part_sites or arrangement afterwards. */
QCU_PRIVATE qcu_field qcu_field_pattern(qcu_context *context, qcu_site_shape shape,
                                        qcu_storage storage, qcu_sites sites, int columns) {
    qcu_field pattern = QCU_ZEROED;
    pattern.context = context;
    pattern.shape = shape;
    pattern.storage = storage;
    pattern.sites = sites;
    pattern.part_sites[0] = pattern.part_sites[1] = context->geometry.sites;
    pattern.columns = columns;
    return pattern;
}

/* Of spinors. */
QCU_PRIVATE qcu_field qcu_pattern(qcu_context *context, qcu_storage storage, qcu_sites sites,
                                  int columns, int copies) {
    return qcu_field_pattern(context, qcu_spinor_shape(context, copies), storage, sites, columns);
}

typedef enum qcu_ghost_sites { QCU_NO_GHOSTS, QCU_WITH_GHOSTS } qcu_ghost_sites;

/* One column on all sites, arranged as links: a copy is a direction or a plane. */
QCU_PRIVATE qcu_field qcu_link_pattern(qcu_context *context, qcu_site_shape shape,
                                       qcu_storage storage, qcu_ghost_sites ghosts) {
    qcu_field pattern = qcu_field_pattern(context, shape, storage, QCU_ALL_SITES, 1);
    pattern.arrangement = QCU_AS_LINKS;
    if (ghosts == QCU_WITH_GHOSTS)
        pattern.part_sites[0] = pattern.part_sites[1] = context->geometry.all_sites;
    return pattern;
}

/* ---- Sizes and views ---- */

QCU_PRIVATE qcu_site_format qcu_field_format(const qcu_field *field) {
    return qcu_site_format_of(qcu_storage_bytes(field->storage), field->shape.reals,
                              field->arrangement == QCU_AS_LINKS);
}

QCU_PRIVATE size_t qcu_field_site_bytes(const qcu_field *field) {
    const qcu_site_format format = qcu_field_format(field);
    return field->arrangement == QCU_AS_ARRAY ? (size_t)(format.reals * format.real_bytes)
                                              : qcu_format_bytes(format);
}

QCU_PRIVATE size_t qcu_part_bytes(const qcu_field *field, int parity) {
    return (size_t)field->part_sites[parity] * qcu_field_site_bytes(field);
}

/* Of one column, with each copy counted. */
QCU_PRIVATE int64_t qcu_field_sites(const qcu_field *field) {
    int64_t sites = 0;
    QCU_FOR_PARITIES (parity, field->sites)
        sites += field->part_sites[parity];
    return sites * field->shape.copies;
}

/* Of one column. */
QCU_PRIVATE size_t qcu_field_bytes(const qcu_field *field) {
    return (size_t)qcu_field_sites(field) * qcu_field_site_bytes(field);
}

QCU_PRIVATE qcu_columns qcu_columns_of(const qcu_field *field) {
    const qcu_columns columns = {field ? field->data : NULL, field ? field->column_bytes : 0};
    return columns;
}

/* What kernels take of a field that is arranged as links. */
QCU_PRIVATE qcu_links qcu_links_of(const qcu_field *field) {
    const qcu_links links = {field->data, qcu_part_bytes(field, 0), field->shape.reals, 1};
    return links;
}

/* A stride of 0 repeats the one column or parity that there is. */
QCU_PRIVATE qcu_parts qcu_parts_of(const qcu_field *field, int parity) {
    const size_t parities = (size_t)qcu_parities_of(field->sites),
                 even = (parities - 1) * qcu_part_bytes(field, 0);
    const bool links = field->arrangement == QCU_AS_LINKS;
    const qcu_parts parts = {(char *)field->data, field->columns > 1 ? field->column_bytes : 0,
                             links ? even : even * (size_t)field->shape.copies,
                             qcu_part_bytes(field, parity) * (links ? parities : 1)};
    return parts;
}

/* `count` columns from `first` on, or as many as are left. */
QCU_PRIVATE qcu_field qcu_column_view(const qcu_field *field, int first, int count) {
    qcu_field view = *field;
    view.columns = count < field->columns - first ? count : field->columns - first;
    view.data = qcu_column_data(qcu_columns_of(field), first);
    memset(&view.memory, 0, sizeof view - offsetof(qcu_field, memory));
    return view;
}

/* One copy on one parity that the field has. */
QCU_PRIVATE qcu_field qcu_part_view(const qcu_field *field, int parity, int copy) {
    const qcu_parts parts = qcu_parts_of(field, parity);
    qcu_field view = qcu_column_view(field, 0, field->columns);
    view.sites = qcu_sites_of(parity);
    view.shape.copies = 1;
    view.data = view.data ? qcu_part_at(&parts, 0, parity, copy) : NULL;
    return view;
}

/* All copies on one parity that the field has. Not for links, whose parities alternate. */
QCU_PRIVATE qcu_field qcu_parity_view(const qcu_field *field, int parity) {
    qcu_field view = qcu_part_view(field, parity, 0);
    view.shape = field->shape;
    return view;
}

QCU_PRIVATE bool qcu_fields_overlap(const qcu_field *a, const qcu_field *b) {
    const size_t a_bytes = qcu_field_bytes(a), b_bytes = qcu_field_bytes(b);
    for (int i = 0; i < a->columns; ++i)
        for (int j = 0; j < b->columns; ++j)
            if (qcu_overlap(qcu_column_data(qcu_columns_of(a), i), a_bytes,
                            qcu_column_data(qcu_columns_of(b), j), b_bytes))
                return true;
    return false;
}

/* The most columns that go through a kernel together. */
QCU_PRIVATE int qcu_batch_limit(const qcu_field *field) {
    return QCU_MAX_BATCH > field->shape.copies ? QCU_MAX_BATCH / field->shape.copies : 1;
}

/* ---- In kernels ---- */

/* Of a field on the context's lattice. As an array it has 4, 8 or 16 bytes at a site. */
QCU_PRIVATE qcu_padded_field qcu_padded_field_of(const qcu_field *field) {
    const int sites = field->context->geometry.sites;
    qcu_padded_field p = QCU_ZEROED;
    p.local = qcu_parts_of(field, 0);
    p.format = qcu_field_format(field);
    p.columns = field->columns;
    p.copies = field->shape.copies;
    p.first_parity = qcu_first_parity(field->sites);
    p.parities = qcu_parities_of(field->sites);
    p.site_bytes = (int)qcu_field_site_bytes(field);
    p.piece_bytes =
        p.format.real_bytes *
        (field->arrangement == QCU_AS_ARRAY ? p.format.reals : qcu_first_piece_reals(p.format));
    p.pieces = (p.format.reals * p.format.real_bytes - 1) / p.piece_bytes + 1;
    if (field->data && field->part_sites[0] > sites) {
        p.ghosts = p.local;
        p.ghosts.data += (size_t)sites * (size_t)p.site_bytes;
    }
    return p;
}

QCU_PRIVATE qcu_traversal qcu_traversal_of(const qcu_field *field) {
    const qcu_traversal over = {field->context->geometry, qcu_padded_field_of(field), -1};
    return over;
}

/* `call` takes the traversal. If it is summing, each copy adds QCU_MAX_KERNEL_SUMS pending sums. */
QCU_PRIVATE void qcu_launch_traversal(qcu_context *context, const qcu_traversal *over,
                                      qcu_kernel_call call, bool summing) {
    const int sites = over->slice < 0 ? over->geometry.sites : qcu_face_sites(&over->geometry, 3);
    qcu_batch copies = qcu_plain_batch(over->field.copies);
    copies.summing = summing;
    qcu_enqueue_batch(&context->device, call, (int64_t)over->field.parities * sites, copies);
}

/* ---- Memory ---- */

/* The pattern of `like` in another storage and with other columns, laid out without gaps. */
QCU_PRIVATE qcu_field qcu_pattern_like(const qcu_field *like, qcu_storage storage, int columns) {
    qcu_field pattern = qcu_column_view(like, 0, 0);
    pattern.data = NULL;
    pattern.storage = storage;
    pattern.columns = columns;
    pattern.column_bytes = qcu_field_bytes(&pattern);
    return pattern;
}

/* Work space with the shape and sites of `like`, and any content. */
QCU_PRIVATE qcu_field qcu_take_field(qcu_scope *scope, const qcu_field *like, qcu_storage storage,
                                     int columns) {
    qcu_field field = qcu_pattern_like(like, storage, columns);
    field.data = qcu_take_bytes(scope, field.column_bytes * (size_t)columns);
    return field;
}

QCU_PRIVATE qcu_field qcu_take_like(qcu_scope *scope, const qcu_field *like) {
    return qcu_take_field(scope, like, like->storage, like->columns);
}

/* Gives a field that outlives the call memory of its own, with any content, until qcu_field_free.
 * `field` is zeroed, or keeps the memory that it has if the size is right. Local to a rank. */
QCU_PRIVATE bool qcu_field_allocate(qcu_field *field, const qcu_field *like) {
    const qcu_field former = *field;
    *field = qcu_pattern_like(like, like->storage, like->columns);
    field->memory = former.memory;
    field->version = former.version;
    const bool ok = qcu_pool_take(&field->context->pool, &field->memory,
                                  field->column_bytes * (size_t)field->columns);
    field->data = field->memory.data;
    return ok;
}

QCU_PRIVATE void qcu_field_free(qcu_field *field) {
    if (field->context)
        qcu_pool_free(&field->context->pool, &field->memory);
    field->data = NULL;
}

/* Zeros in a field whose columns have no gaps between them. */
QCU_PRIVATE void qcu_field_clear(const qcu_field *field) {
    qcu_device_clear(&field->context->device, field->data,
                     qcu_field_bytes(field) * (size_t)field->columns);
}

/* ---- Handles ---- */

/* A caller's object of `bytes` that starts with a zero field like `like`; the rest is zeroed too.
 * If `like` has data, the field is a view of those. NULL on all ranks unless `ok` holds on all, and
 * the memory is there. */
QCU_PRIVATE void *qcu_handle_create(qcu_context *context, bool ok, size_t bytes,
                                    const qcu_field *like) {
    qcu_field *field = ok ? (qcu_field *)qcu_host_allocate(&context->comm.error, 1, bytes) : NULL;
    if (field && like->data)
        *field = qcu_column_view(like, 0, like->columns);
    if (qcu_all_ok(context, field && (like->data || qcu_field_allocate(field, like)))) {
        qcu_device_clear(&context->device, field->memory.data, field->memory.bytes);
        qcu_context_retain(context);
        field->serial = qcu_next_serial(context);
        field->references = 1;
        return field;
    }
    if (field)
        qcu_field_free(field);
    qcu_host_free(field);
    return NULL;
}

/* Drops a reference to such an object; the last one frees it. */
QCU_PRIVATE void qcu_handle_release(qcu_field *field) {
    if (!field || field->references == 0 || --field->references > 0)
        return;
    qcu_field_free(field);
    qcu_context_destroy(field->context);
    qcu_host_free(field);
}

/* A caller's field is followed by the handles of its even and odd sites and, if it is a batch, by
 * the same three for each column. `handles` has room for them, and starts with the field. */
QCU_PRIVATE void qcu_make_handles(qcu_field *handles) {
    for (int n = 1; n < 3 * (handles->columns > 1 ? 1 + handles->columns : 1); ++n) {
        handles[n] = n % 3 ? qcu_parity_view(&handles[n - n % 3], n % 3 - 1)
                           : qcu_column_view(handles, n / 3 - 1, 1);
        handles[n].serial = qcu_next_serial(handles->context);
    }
}

/* ---- Checks ---- */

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

/* Four spins, or with two colours the eight of a Gor'kov field. */
QCU_PRIVATE bool qcu_is_spinor(const qcu_field *field) {
    return field->shape.reals == qcu_spinor_shape(field->context, 1).reals &&
           field->shape.copies <= (field->context->colours == 2 ? 2 : 1);
}

/* For a caller's field where only a spinor will do. It includes QCU_REQUIRE_OWN. */
QCU_PRIVATE bool qcu_check_spinor(qcu_context *context, const qcu_field *field, const char *name) {
    return QCU_REQUIRE_OWN(context, field, name) &&
           QCU_MATCH(context, qcu_is_spinor(field),
                     "%s is no spinor: it has %d copies of %d reals at a site", name,
                     field->shape.copies, field->shape.reals);
}

/* The same shape, and as many columns. */
QCU_PRIVATE bool qcu_check_columns(qcu_context *context, const qcu_field *a, const char *a_name,
                                   const qcu_field *b, const char *b_name) {
    const qcu_site_shape p = a->shape, q = b->shape;
    return QCU_MATCH(context, p.copies == q.copies || !qcu_is_spinor(a) || !qcu_is_spinor(b),
                     "%s has %d spins, but %s has %d", a_name, 4 * p.copies, b_name,
                     4 * q.copies) &&
           QCU_MATCH(context, p.copies == q.copies && p.reals == q.reals,
                     "%s has %d copies of %d reals at a site, but %s has %d of %d", a_name,
                     p.copies, p.reals, b_name, q.copies, q.reals) &&
           QCU_MATCH(context, a->columns == b->columns, "%s has %d columns, but %s has %d", a_name,
                     a->columns, b_name, b->columns);
}

/* The same sites too. */
QCU_PRIVATE bool qcu_check_alike(qcu_context *context, const qcu_field *a, const char *a_name,
                                 const qcu_field *b, const char *b_name) {
    return QCU_MATCH(context, a->sites == b->sites, "%s is on %s sites, but %s on %s sites", a_name,
                     qcu_sites_name(a->sites), b_name, qcu_sites_name(b->sites)) &&
           qcu_check_columns(context, a, a_name, b, b_name);
}

QCU_PRIVATE bool qcu_check_single(qcu_context *context, const qcu_field *field, const char *name) {
    return QCU_MATCH(context, field->columns == 1,
                     "%s has %d columns; pass one, from qcu_%s_column", name, field->columns,
                     qcu_is_spinor(field) ? "spinor" : "field");
}

QCU_PRIVATE bool qcu_check_propagator(qcu_context *context, const qcu_propagator *p,
                                      const char *name) {
    return QCU_REQUIRE(context, p != NULL, "%s is NULL", name) &&
           qcu_check_spinor(context, p->columns, name) &&
           QCU_MATCH(context,
                     p->columns->storage == QCU_F64 && p->columns->sites == QCU_ALL_SITES &&
                         p->columns->columns == 4 * context->colours * p->columns->shape.copies,
                     "%s must have an f64 column on all sites for each spin and colour", name) &&
           QCU_SAME_BYTES(context, p->source, name) && QCU_SAME_BYTES(context, p->diquark, name);
}

/* A caller's spinor of one column. */
QCU_PRIVATE bool qcu_check_one_column(qcu_context *context, const qcu_field *spinor,
                                      const char *name) {
    return qcu_check_spinor(context, spinor, name) && qcu_check_single(context, spinor, name);
}

#endif
