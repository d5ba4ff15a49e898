/* What staggered operators derive from a gauge field. They find it in the field's list, and share
 * it: all HISQ operators the two levels of fattening, and those that differ only in mass the hop's
 * records too. Each part carries the version of the links that it was made from. */
#ifndef QCU_DIRAC_STAGGERED_LINKS_H
#define QCU_DIRAC_STAGGERED_LINKS_H

#include "../wilson/operator.h"
#include "fattening.h"
#include "projection.h"
#include "records.h"

/* The fat links at epsilon = 0, and the long ones without their weight. */
enum { QCU_HISQ_V, QCU_HISQ_W, QCU_HISQ_FAT, QCU_HISQ_LONG, QCU_HISQ_FIELDS };

typedef struct qcu_hisq_levels {
    int references;
    uint64_t version;
    qcu_field fields[QCU_HISQ_FIELDS];
} qcu_hisq_levels;

typedef struct qcu_staggered_links {
    struct qcu_staggered_links *next;
    int references;
    qcu_staggered_params params;   /* but for the mass */
    bool supplied;                 /* `gauge` is the fat links, ... */
    qcu_gauge *gauge, *long_links; /* ... and these are the long ones, or NULL */
    qcu_hisq_levels *levels;       /* or NULL */
    qcu_geometry geometry;         /* with the ghosts of the longest hop */
    qcu_index_tables tables[2];    /* the CPU's, of near and far hops */
    qcu_link_copy records[QCU_STORAGE_END];
} qcu_staggered_links;

QCU_PRIVATE bool qcu_has_far_hops(const qcu_staggered_links *links) {
    return links->levels || links->long_links;
}

/* `attachment` holds a pointer to the links, or NULL. */
QCU_PRIVATE void qcu_release_staggered_links(qcu_context *context, void *attachment) {
    qcu_staggered_links *links = *(qcu_staggered_links **)attachment;
    if (!links || --links->references > 0)
        return;
    for (qcu_staggered_links *other = (qcu_staggered_links *)links->gauge->shared; other;
         other = other->next)
        other->next = other->next == links ? links->next : other->next;
    links->gauge->shared = links->gauge->shared == links ? links->next : links->gauge->shared;
    if (links->levels && --links->levels->references == 0) {
        for (int i = 0; i < QCU_HISQ_FIELDS; ++i)
            qcu_field_free(&links->levels->fields[i]);
        qcu_host_free(links->levels);
    }
    for (int storage = 0; storage < QCU_STORAGE_END; ++storage)
        qcu_field_free(&links->records[storage].field);
    for (int far = 0; far < 2; ++far)
        qcu_index_tables_destroy(&links->tables[far], &context->pool);
    qcu_gauge_destroy(links->long_links);
    qcu_host_free(links);
}

QCU_PRIVATE qcu_staggered_links *qcu_staggered_links_of(const qcu_dirac *dirac) {
    return *(qcu_staggered_links **)qcu_attached(dirac, qcu_release_staggered_links);
}

QCU_PRIVATE bool qcu_have_same_hop(const qcu_staggered_links *a, const qcu_staggered_links *b) {
    const qcu_staggered_params *p = &a->params, *q = &b->params;
    bool same = a->supplied == b->supplied && a->long_links == b->long_links &&
                p->action == q->action && p->epsilon == q->epsilon && p->phases == q->phases &&
                p->link_reals == q->link_reals;
    for (int mu = 0; mu < 4; ++mu)
        same = same && p->boundary[mu].kind == q->boundary[mu].kind &&
               p->boundary[mu].angle == q->boundary[mu].angle &&
               p->boundary[mu].origin == q->boundary[mu].origin;
    return same;
}

/* Sets *found to the gauge field's links with the hop of `wanted`, new ones if need be. They are to
 * be released, also after a failure. Local to a rank. */
QCU_PRIVATE bool qcu_share_staggered_links(const qcu_staggered_links *wanted,
                                           qcu_staggered_links **found) {
    qcu_context *context = wanted->gauge->context;
    qcu_staggered_links *links = (qcu_staggered_links *)wanted->gauge->shared;
    qcu_hisq_levels *levels = NULL;
    for (; links && !qcu_have_same_hop(links, wanted); links = links->next)
        levels = links->levels ? links->levels : levels;
    *found = links ? links : QCU_NEW(context, qcu_staggered_links, 1);
    if (links || !*found)
        return links && ++links->references;
    links = *found;
    *links = *wanted;
    links->references = 1;
    links->next = (qcu_staggered_links *)wanted->gauge->shared;
    wanted->gauge->shared = links;
    if (links->long_links)
        qcu_gauge_retain(links->long_links);
    if (!links->supplied && links->params.action == QCU_HISQ) {
        links->levels = levels ? levels : QCU_NEW(context, qcu_hisq_levels, 1);
        if (!links->levels)
            return false;
        ++links->levels->references;
    }
    bool ok = qcu_deepen(context, qcu_has_far_hops(links) ? 3 : 1, &links->geometry);
    for (int far = 0; ok && !QCU_SIMT && far <= (int)qcu_has_far_hops(links); ++far)
        ok = qcu_index_tables_create(&links->tables[far], &context->pool, &links->geometry,
                                     1 + 2 * far);
    return ok;
}

/* Collective: refuses thin links that do not fit the operator, and renews HISQ's levels. */
QCU_PRIVATE bool qcu_follow_thin_staggered(const qcu_dirac *dirac) {
    const qcu_staggered_links *links = qcu_staggered_links_of(dirac);
    const qcu_gauge *gauge = dirac->gauge;
    qcu_hisq_levels *levels = links->levels;
    if (!qcu_all_ok(dirac->context,
                    links->supplied || (qcu_check_periodic_links(gauge, "staggered quarks") &&
                                        qcu_check_stored_boundaries(dirac))))
        return false;
    if (!levels || levels->version == gauge->field.version)
        return true;
    const qcu_field *f = levels->fields;
    bool ok = true;
    for (int i = 0; ok && i < QCU_HISQ_FIELDS; ++i)
        ok = qcu_field_allocate(&levels->fields[i], &gauge->field);
    ok = qcu_all_ok(dirac->context, ok) &&
         qcu_fatten(gauge, &gauge->field, qcu_fat7_weights(), &f[QCU_HISQ_V]) &&
         qcu_project_to_unitary(gauge, &f[QCU_HISQ_V], &f[QCU_HISQ_W]) &&
         qcu_fatten(gauge, &f[QCU_HISQ_W], qcu_hisq_weights(0), &f[QCU_HISQ_FAT]);
    if (ok)
        qcu_lengthen(gauge, &f[QCU_HISQ_W], 1, &f[QCU_HISQ_LONG]);
    ok = qcu_all_ok(dirac->context, ok);
    levels->version = ok ? gauge->field.version : 0;
    return ok;
}

/* Collective: current records in this storage, or NULL on failure. Expanding a link saves bytes and
 * costs instructions, which the CPU is short of. */
QCU_PRIVATE const qcu_links *qcu_records_in(const qcu_dirac *dirac, qcu_storage storage) {
    qcu_staggered_links *links = qcu_staggered_links_of(dirac);
    qcu_link_copy *copy = &links->records[storage];
    const qcu_staggered_params *p = &links->params;
    const uint64_t version = qcu_gauge_version(links->gauge) + qcu_gauge_version(links->long_links);
    if (!qcu_follow_thin_staggered(dirac))
        return NULL;
    if (copy->field.version == version)
        return &copy->links;
    qcu_record_sources from = {&links->gauge->field, NULL,
                               links->long_links ? &links->long_links->field : NULL, 0, 1};
    if (links->levels) {
        const qcu_field *f = links->levels->fields;
        const qcu_record_sources hisq = {&f[QCU_HISQ_FAT], p->epsilon != 0 ? &f[QCU_HISQ_W] : NULL,
                                         &f[QCU_HISQ_LONG], p->epsilon / 8,
                                         qcu_hisq_weights(p->epsilon).naik};
        from = hisq;
    }
    qcu_record_arguments a = QCU_ZEROED;
    a.walk = qcu_walk_of(links->gauge);
    a.walk.geometry = links->geometry;
    a.phases = qcu_hop_phases_of(&links->geometry, p);
    const bool ok =
        qcu_make_records(a, from, p->link_reals ? p->link_reals == 8 : QCU_ON_GPU, storage, copy);
    copy->field.version = ok ? version : 0;
    return ok ? &copy->links : NULL;
}

#endif
