/* The object behind qcu_dirac: its parameters, the tables of hop factors, and what it has derived
 * from the links (the clover term C and the inverses of A, in each storage). Derived data are made
 * when a form is prepared, and carry the epoch of what they were made from. */
#ifndef QCU_DIRAC_WILSON_OPERATOR_H
#define QCU_DIRAC_WILSON_OPERATOR_H

#include "parameters.h"

/* Current while `epoch` equals the operator's counter for its kind. */
typedef struct qcu_derived {
    qcu_allocation memory;
    uint64_t epoch;
} qcu_derived;

/* A^-1 = P + i g_5 n R on one parity: P, then R if there is a twist or a diquark source. */
typedef struct qcu_inverse {
    qcu_derived blocks[QCU_STORAGE_END];
    qcu_complex_f64 log_det;
} qcu_inverse;

/* Frees what an attachment holds, but not the attachment. It also tells attachments apart. */
typedef void (*qcu_destructor)(qcu_context *context, void *data);

/* What a later folder keeps with an operator, such as a multigrid hierarchy. */
typedef struct qcu_attachment {
    struct qcu_attachment *next;
    qcu_destructor destroy;
    void *data;
} qcu_attachment;

/* What an operator would derive from its links, for a forecast of memory. */
typedef struct qcu_dirac_needs {
    bool term[QCU_STORAGE_END], links[QCU_STORAGE_END][QCU_MOST_LINK_FORMS];
    int inverse_blocks[QCU_STORAGE_END][2]; /* by parity: P, or P and R */
} qcu_dirac_needs;

struct qcu_dirac {
    qcu_context *context;
    int references;
    uint64_t serial;
    qcu_gauge *gauge;
    qcu_dirac_params params;
    qcu_couplings couplings;    /* on four-spin fields */
    double *time_factors;       /* that params points to */
    bool supplied;              /* the clover term is the caller's ... */
    qcu_couplings supplied_for; /* ... and holds only at this mass and hop, unless hop is 0 */
    uint64_t gauge_version;     /* that the epochs refer to */
    uint64_t term_epoch, params_epoch, inverse_epoch;
    qcu_derived factors[QCU_STORAGE_END]; /* [mirrored][hop][row][re, im][site of the item] */
    qcu_derived force_factors;            /* as qcu_upload_factors_by_coordinate lays them out */
    qcu_derived term[QCU_STORAGE_END];    /* C: [parity][site] */
    qcu_inverse inverse[2][2];            /* [with the diquark source][parity] */
    qcu_attachment *attachments;
    qcu_dirac_needs *needs; /* only of an operator without links, which dry scopes prepare */
};

/* The attachment with this destructor, or NULL. */
QCU_PRIVATE void *qcu_attached(const qcu_dirac *dirac, qcu_destructor destroy) {
    const qcu_attachment *found = dirac->attachments;
    while (found && found->destroy != destroy)
        found = found->next;
    return found ? found->data : NULL;
}

/* The same, made of zeros if there is none. NULL on all ranks if one has no memory for it. */
QCU_PRIVATE void *qcu_attach(qcu_dirac *dirac, size_t bytes, qcu_destructor destroy) {
    if (qcu_attached(dirac, destroy))
        return qcu_attached(dirac, destroy);
    qcu_attachment *made =
        (qcu_attachment *)qcu_host_allocate(&dirac->context->comm.error, 1, sizeof *made + bytes);
    if (!qcu_all_ok(dirac->context, made != NULL)) {
        qcu_host_free(made);
        return NULL;
    }
    made->next = dirac->attachments;
    made->destroy = destroy;
    made->data = made + 1;
    dirac->attachments = made;
    return made->data;
}

QCU_PRIVATE void qcu_detach_all(qcu_dirac *dirac) {
    while (dirac->attachments) {
        qcu_attachment *first = dirac->attachments;
        dirac->attachments = first->next;
        first->destroy(dirac->context, first->data);
        qcu_host_free(first);
    }
}

/* Reals before the factors of a hop; hop 8 of the mirrored ones is the end. */
QCU_PRIVATE size_t qcu_factor_offset(const qcu_index_tables *tables, bool mirrored, int hop) {
    size_t rows = 0;
    for (int before = 0; before < hop + (mirrored ? QCU_HOPS : 0); ++before)
        rows += (size_t)tables->rows[before % QCU_HOPS / 2];
    return rows * 2 * QCU_ITEM_SITES;
}

QCU_PRIVATE void qcu_put_real(void *array, bool single, size_t index, double value) {
    if (single)
        ((float *)array)[index] = (float)value;
    else
        ((double *)array)[index] = value;
}

/* Local to a rank. `only` may be NULL. */
QCU_PRIVATE bool qcu_upload_factors(const qcu_dirac *dirac, qcu_hops hops,
                                    const qcu_block_term *only, qcu_storage storage,
                                    qcu_allocation *memory) {
    qcu_context *context = dirac->context;
    const qcu_index_tables *tables = &context->tables;
    const bool single = storage != QCU_F64;
    const size_t bytes =
        qcu_factor_offset(tables, true, QCU_HOPS) * (single ? sizeof(float) : sizeof(double));
    void *table = qcu_host_allocate(&context->comm.error, bytes, 1);
    for (int i = 0; table && i < 2 * QCU_HOPS; ++i) {
        const int hop = i % QCU_HOPS;
        const size_t first = qcu_factor_offset(tables, i >= QCU_HOPS, hop);
        for (size_t n = 0; n < (size_t)tables->rows[hop / 2] * QCU_ITEM_SITES; ++n) {
            const qcu_complex_f64 z =
                qcu_hop_factor(&dirac->params, &context->geometry, hops, i >= QCU_HOPS, hop,
                               tables->row_coordinates[hop / 2][n]);
            const size_t re = first + 2 * n - n % QCU_ITEM_SITES;
            if (only && !qcu_in_block_term(only, hop, tables->row_coordinates[hop / 2][n]))
                continue;
            qcu_put_real(table, single, re, z.re);
            qcu_put_real(table, single, re + QCU_ITEM_SITES, z.im);
        }
    }
    const bool ok = table && qcu_pool_upload(&context->pool, memory, table, bytes);
    qcu_host_free(table);
    return ok && qcu_healthy(context);
}

/* For kernels on one lane the factors are complex numbers, [set][hop][local coordinate], and the
 * second set is the first mirrored. This is the number of reals before those of i = 8 set + hop. */
QCU_PRIVATE size_t qcu_coordinate_factor_offset(const qcu_context *context, int i) {
    size_t reals = 0;
    for (int before = 0; before < i; ++before)
        reals += 2 * (size_t)context->geometry.extent[before % QCU_HOPS / 2];
    return reals;
}

QCU_PRIVATE void qcu_point_at_factors(const qcu_context *context, qcu_storage precision,
                                      const qcu_allocation *memory,
                                      const void *factors[2][QCU_HOPS]) {
    for (int i = 0; i < 2 * QCU_HOPS; ++i)
        factors[i / QCU_HOPS][i % QCU_HOPS] =
            (const char *)memory->data +
            qcu_coordinate_factor_offset(context, i) * (size_t)qcu_storage_bytes(precision);
}

QCU_PRIVATE bool qcu_upload_factors_by_coordinate(qcu_context *context,
                                                  const qcu_dirac_params *params,
                                                  qcu_storage precision, bool mirrored, int sets,
                                                  qcu_allocation *memory) {
    const size_t bytes =
        qcu_coordinate_factor_offset(context, 2 * QCU_HOPS) * (size_t)qcu_storage_bytes(precision);
    void *table = qcu_host_allocate(&context->comm.error, bytes, 1);
    size_t n = 0;
    for (int i = 0; table && i < sets * QCU_HOPS; ++i)
        for (int at = 0; at < context->geometry.extent[i % QCU_HOPS / 2]; ++at) {
            const qcu_complex_f64 z = qcu_hop_factor(params, &context->geometry, QCU_ALL_HOPS,
                                                     mirrored != (i >= QCU_HOPS), i % QCU_HOPS, at);
            qcu_put_real(table, precision == QCU_F32, n++, z.re);
            qcu_put_real(table, precision == QCU_F32, n++, z.im);
        }
    const bool ok = table && qcu_pool_upload(&context->pool, memory, table, bytes);
    qcu_host_free(table);
    return ok && qcu_healthy(context);
}

QCU_PRIVATE bool qcu_renew_factors(qcu_dirac *dirac, qcu_storage storage) {
    qcu_derived *factors = &dirac->factors[storage];
    if (factors->epoch != dirac->params_epoch &&
        qcu_upload_factors(dirac, QCU_ALL_HOPS, NULL, storage, &factors->memory))
        factors->epoch = dirac->params_epoch;
    return factors->epoch == dirac->params_epoch;
}

QCU_PRIVATE bool qcu_has_clover(const qcu_dirac *dirac) {
    return dirac->supplied || dirac->couplings.csw[0] != 0 || dirac->couplings.csw[1] != 0;
}

QCU_PRIVATE void qcu_outdate_clover(qcu_dirac *dirac) {
    dirac->gauge_version = qcu_gauge_version(dirac->gauge);
    ++dirac->term_epoch;
    ++dirac->inverse_epoch;
}

/* The operator must not repeat, cancel or ignore a boundary that the links hold. */
QCU_PRIVATE bool qcu_check_stored_boundaries(const qcu_dirac *dirac) {
    qcu_context *context = dirac->context;
    const qcu_gauge *gauge = dirac->gauge;
    const qcu_boundary *boundary = dirac->params.boundary;
    const bool unstated = boundary[3].kind == QCU_BOUNDARY_DEFAULT,
               open = boundary[3].kind == QCU_BOUNDARY_OPEN;
    if (gauge->dialect == QCU_OPENQCD_DIALECT &&
        !(qcu_check_no_boundary(gauge, "openQCD's quarks vanish on its slices, and qcu's do not") &&
          QCU_CHECK(context, !open, QCU_ERROR_UNSUPPORTED,
                    "boundary[3] is open, which only cuts the hops; openQCD's open and "
                    "Schroedinger functional boundaries are not supported")))
        return false;
    for (int mu = 0; mu < 4; ++mu)
        if (gauge->phased_axes >> mu & 1 && boundary[mu].angle != 0)
            return QCU_FAIL(
                &context->comm.error, QCU_ERROR_MISMATCH,
                "the links along %c hold a phase, and boundary[%d] would apply one again; set it "
                "to periodic, or declare the links' phase in the layout's stored_boundary",
                "xyzt"[mu], mu);
    return QCU_CHECK(context, !unstated || !(gauge->signed_axes >> 3), QCU_ERROR_MISMATCH,
                     "the links hold an antiperiodic sign in time, which the default boundary "
                     "would cancel; "
                     "set boundary[3] to periodic to use it, or declare it in the layout's "
                     "stored_boundary") &&
           (!unstated ||
            qcu_check_no_boundary(
                gauge, "quarks would live on all slices, without boundary terms. To take the links "
                       "as they are, state the boundary in time as periodic or antiperiodic")) &&
           (!open || !qcu_has_clover(dirac) ||
            qcu_check_no_boundary(gauge, "an open boundary for the quarks only cuts the hops, and "
                                         "the clover term is periodic"));
}

QCU_PRIVATE bool qcu_check_supplied_mass(const qcu_dirac *dirac) {
    const qcu_couplings *then = &dirac->supplied_for, *now = &dirac->couplings;
    return QCU_CHECK(
        dirac->context, then->hop == 0 || (then->hop == now->hop && then->mass == now->mass),
        QCU_ERROR_MISMATCH,
        "kappa or mass has changed since the clover term was imported, and that term has a trace, "
        "so it may depend on them, as an exponential one does; import it again");
}

/* Notices a change of the links, and refuses what does not fit them or the parameters. */
QCU_PRIVATE bool qcu_follow_gauge(qcu_dirac *dirac) {
    if (!qcu_check_stored_boundaries(dirac) || !qcu_check_supplied_mass(dirac))
        return false;
    if (dirac->gauge_version == qcu_gauge_version(dirac->gauge))
        return true;
    if (dirac->supplied)
        return QCU_FAIL(&dirac->context->comm.error, QCU_ERROR_MISMATCH,
                        "the links have changed since the clover term was imported; call "
                        "qcu_dirac_import_clover again");
    qcu_outdate_clover(dirac);
    return true;
}

QCU_PRIVATE void qcu_adopt_params(qcu_dirac *dirac, const qcu_dirac_params *params) {
    const qcu_couplings old = dirac->couplings, now = qcu_couplings_of(params, 1);
    const bool new_term =
        !dirac->supplied && (now.csw[0] != old.csw[0] || now.csw[1] != old.csw[1]);
    dirac->term_epoch += new_term;
    dirac->inverse_epoch += new_term || now.mass != old.mass || now.hop != old.hop ||
                            now.twist != old.twist ||
                            qcu_diquark_shift(params) != qcu_diquark_shift(&dirac->params);
    ++dirac->params_epoch;
    dirac->params = *params;
    dirac->couplings = now;
    if (params->time_forward) {
        const size_t slices = (size_t)dirac->context->geometry.global[3];
        dirac->params.time_forward =
            (double *)memcpy(dirac->time_factors, params->time_forward, sizeof(double) * slices);
        dirac->params.time_backward = (double *)memcpy(
            dirac->time_factors + slices, params->time_backward, sizeof(double) * slices);
    }
}

QCU_API qcu_status qcu_dirac_create(qcu_context *context, qcu_gauge *gauge,
                                    const qcu_dirac_params *params, qcu_dirac **dirac) {
    if (dirac)
        *dirac = NULL;
    if (!qcu_enter(context, __func__))
        return qcu_leave(context);
    qcu_dirac *created = (qcu_dirac *)qcu_host_allocate(
        &context->comm.error, 1,
        sizeof *created + 2 * sizeof(double) * (size_t)context->geometry.global[3]);
    if (qcu_all_ok(context, created && QCU_REQUIRE_OWN(context, gauge, "gauge") &&
                                QCU_REQUIRE_SET(context, dirac) &&
                                qcu_check_dirac_members(context, params, false))) {
        created->context = context;
        created->serial = qcu_next_serial(context);
        created->references = 1;
        created->time_factors = (double *)(created + 1);
        created->gauge = gauge;
        qcu_gauge_retain(gauge);
        qcu_adopt_params(created, params);
        qcu_outdate_clover(created);
        *dirac = created;
    } else {
        qcu_host_free(created);
    }
    return qcu_leave(context);
}

QCU_API qcu_status qcu_dirac_set_params(qcu_context *context, qcu_dirac *dirac,
                                        const qcu_dirac_params *params) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context, QCU_REQUIRE_OWN(context, dirac, "dirac") &&
                                qcu_check_dirac_members(context, params, false)))
        qcu_adopt_params(dirac, params);
    return qcu_leave(context);
}

QCU_API void qcu_dirac_destroy(qcu_dirac *dirac) {
    if (!dirac || --dirac->references > 0)
        return;
    qcu_pool *pool = &dirac->context->pool;
    qcu_detach_all(dirac);
    qcu_pool_free(pool, &dirac->force_factors.memory);
    for (int storage = 0; storage < QCU_STORAGE_END; ++storage) {
        qcu_pool_free(pool, &dirac->factors[storage].memory);
        qcu_pool_free(pool, &dirac->term[storage].memory);
        for (int i = 0; i < 4; ++i)
            qcu_pool_free(pool, &dirac->inverse[i / 2][i % 2].blocks[storage].memory);
    }
    qcu_gauge_destroy(dirac->gauge);
    qcu_host_free(dirac);
}

#endif
