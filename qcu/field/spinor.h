/* Spinor fields: [parity][block]. */
#ifndef QCU_FIELD_SPINOR_H
#define QCU_FIELD_SPINOR_H

#include "../lattice/context.h"
#include "storage.h"

/* Copies of this struct are views; only `memory` owns. */
struct qcu_spinor {
    qcu_context *context;
    qcu_storage storage;
    qcu_sites sites;
    void *data;
    qcu_allocation memory;
};

QCU_PRIVATE qcu_sites qcu_sites_of(int parity) { return parity ? QCU_ODD_SITES : QCU_EVEN_SITES; }
QCU_PRIVATE int qcu_first_parity(qcu_sites sites) { return sites == QCU_ODD_SITES; }
QCU_PRIVATE int qcu_end_parity(qcu_sites sites) { return sites == QCU_EVEN_SITES ? 1 : 2; }
#define QCU_FOR_PARITIES(parity, sites)                                                            \
    for (int parity = qcu_first_parity(sites); (parity) < qcu_end_parity(sites); ++(parity))

QCU_PRIVATE const char *qcu_sites_name(qcu_sites sites) {
    return sites == QCU_ALL_SITES ? "all" : sites == QCU_EVEN_SITES ? "the even" : "the odd";
}

QCU_PRIVATE size_t qcu_parity_bytes(const qcu_context *context, qcu_storage storage) {
    return (size_t)context->geometry.sites * qcu_site_bytes(storage, 8 * context->colours);
}

QCU_PRIVATE size_t qcu_spinor_bytes(const qcu_spinor *spinor) {
    return qcu_parity_bytes(spinor->context, spinor->storage) *
           (spinor->sites == QCU_ALL_SITES ? 2 : 1);
}

QCU_PRIVATE bool qcu_spinors_overlap(const qcu_spinor *a, const qcu_spinor *b) {
    return qcu_overlap(a->data, qcu_spinor_bytes(a), b->data, qcu_spinor_bytes(b));
}

/* A view of one parity that the field has. */
QCU_PRIVATE qcu_spinor qcu_parity_view(const qcu_spinor *spinor, int parity) {
    const size_t skipped = spinor->sites == QCU_ALL_SITES && parity
                               ? qcu_parity_bytes(spinor->context, spinor->storage)
                               : 0;
    const qcu_spinor view = {spinor->context,
                             spinor->storage,
                             qcu_sites_of(parity),
                             (char *)spinor->data + skipped,
                             {NULL, 0}};
    return view;
}

/* Work space with any content, in a zeroed struct. Not collective. */
QCU_PRIVATE bool qcu_take_spinor(qcu_context *context, qcu_spinor *spinor, qcu_storage storage,
                                 qcu_sites sites) {
    spinor->context = context;
    spinor->storage = storage;
    spinor->sites = sites;
    const bool ok = qcu_pool_take(&context->pool, &spinor->memory, qcu_spinor_bytes(spinor));
    spinor->data = spinor->memory.data;
    return ok;
}

QCU_PRIVATE void qcu_give_back_spinor(qcu_spinor *spinor) {
    if (spinor->context)
        qcu_pool_give_back(&spinor->context->pool, &spinor->memory);
}

/* The two entries that follow a handle on all sites are its parities. */
QCU_PRIVATE void qcu_attach_parts(qcu_spinor handle[3]) {
    for (int parity = 0; handle->sites == QCU_ALL_SITES && parity < 2; ++parity)
        handle[1 + parity] = qcu_parity_view(handle, parity);
}

QCU_PRIVATE bool qcu_check_sites(qcu_context *context, qcu_sites sites) {
    return QCU_REQUIRE(context, (unsigned)sites <= QCU_ODD_SITES,
                       "sites is %d, which is no qcu_sites", (int)sites);
}

QCU_API qcu_status qcu_spinor_create(qcu_context *context, const qcu_spinor_params *params,
                                     qcu_spinor **spinor) {
    if (spinor)
        *spinor = NULL;
    if (!qcu_enter(context, __func__))
        return qcu_leave(context);
    const qcu_storage storage = qcu_or_f64(params ? params->storage : QCU_F64);
    const qcu_sites sites = params ? params->sites : QCU_ALL_SITES;
    const double compared[] = {(double)storage, (double)sites};
    qcu_spinor *created = (qcu_spinor *)qcu_host_allocate(&context->team.error, 3, sizeof *created);
    if (qcu_agree(context, created && QCU_REQUIRE_SET(context, spinor) &&
                               qcu_check_storage(context, storage, "storage") &&
                               qcu_check_sites(context, sites) &&
                               qcu_take_spinor(context, created, storage, sites)) &&
        qcu_team_same(&context->team, compared, 2, "storage or sites")) {
        qcu_device_clear(&context->device, created->data, qcu_spinor_bytes(created));
        qcu_context_retain(context);
        qcu_attach_parts(created);
        *spinor = created;
    } else if (created) {
        qcu_pool_free(&context->pool, &created->memory);
        free(created);
    }
    return qcu_leave(context);
}

QCU_API void qcu_spinor_destroy(qcu_spinor *spinor) {
    if (!spinor || !spinor->memory.data)
        return;
    qcu_pool_free(&spinor->context->pool, &spinor->memory);
    qcu_context_destroy(spinor->context);
    free(spinor);
}

QCU_API qcu_spinor_params qcu_spinor_describe(const qcu_spinor *spinor) {
    qcu_spinor_params params = QCU_ZEROED;
    if (spinor) {
        params.storage = spinor->storage;
        params.sites = spinor->sites;
    }
    return params;
}

QCU_API qcu_spinor *qcu_spinor_part(qcu_spinor *spinor, qcu_sites sites) {
    if (!spinor || spinor->sites == sites)
        return spinor;
    return spinor->sites == QCU_ALL_SITES && (unsigned)sites <= QCU_ODD_SITES ? spinor + sites
                                                                              : NULL;
}

#endif
