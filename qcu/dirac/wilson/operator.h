/* The object behind qcu_dirac: its parameters, the tables of hop factors, and what it has derived
 * from the links (the clover term C and the inverses of A, in each storage). Derived data are made
 * when a form is prepared, and carry the epoch of what they were made from. */
#ifndef QCU_DIRAC_WILSON_OPERATOR_H
#define QCU_DIRAC_WILSON_OPERATOR_H

#include "../family.h"
#include "hop_factors.h"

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
    qcu_derived factors[QCU_STORAGE_END];
    qcu_derived term[QCU_STORAGE_END]; /* C: [parity][site] */
    qcu_allocation plain_term;         /* C, where `term` has its exponential */
    qcu_inverse inverse[2][2];         /* [with the diquark source][parity] */
    qcu_attachment *attachments;
    qcu_dirac_needs *needs; /* only of an operator without links, which dry scopes prepare */

    const qcu_family *family; /* NULL for Wilson quarks; any other keeps an attachment */
    qcu_site_shape shape;     /* of a family's fields */
    double bounds[2];         /* on the spectrum of a term's F^+ F, where they are known */
    bool prefers_scaled;      /* the family's scaled complement is better conditioned than M^ */
};

QCU_PRIVATE bool qcu_has_skew_hop(const qcu_dirac *dirac) {
    return dirac && dirac->family && dirac->family->skew_hop;
}

/* QCU_OWN, for the calls that serve no other quarks. */
QCU_PRIVATE bool qcu_check_wilson(qcu_context *context, const qcu_dirac *dirac) {
    return QCU_OWN(context, dirac) &&
           QCU_CHECK(context, !dirac->family, QCU_ERROR_UNSUPPORTED,
                     "this is for Wilson quarks, but the operator is for %s ones",
                     dirac->family->name);
}

/* For a caller's field that a known operator is to act on. It includes QCU_REQUIRE_OWN. */
QCU_PRIVATE bool qcu_check_operand(const qcu_dirac *dirac, const qcu_field *field,
                                   const char *name) {
    qcu_context *context = dirac->context;
    if (!dirac->family)
        return qcu_check_spinor(context, field, name);
    return QCU_REQUIRE_OWN(context, field, name) &&
           QCU_MATCH(context,
                     field->shape.reals == dirac->shape.reals &&
                         field->shape.copies == dirac->shape.copies,
                     "%s has %d copies of %d reals at a site, but these %s quarks have %d of %d",
                     name, field->shape.copies, field->shape.reals, dirac->family->name,
                     dirac->shape.copies, dirac->shape.reals);
}

QCU_API qcu_site_shape qcu_dirac_shape(const qcu_dirac *dirac) {
    return !dirac          ? qcu_shape_of(0, 0)
           : dirac->family ? dirac->shape
                           : qcu_spinor_shape(dirac->context, 1);
}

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

/* Local to a rank. `only` may be NULL. */
QCU_PRIVATE bool qcu_upload_factors(const qcu_dirac *dirac, qcu_hops hops,
                                    const qcu_block_term *only, qcu_storage storage,
                                    qcu_allocation *memory) {
    qcu_factor_table table = QCU_ZEROED;
    table.storage = storage;
    table.hops = hops;
    table.only = only;
    return qcu_upload_factor_table(dirac->context, &dirac->params, table, memory);
}

QCU_PRIVATE bool qcu_renew_factors(qcu_dirac *dirac, qcu_storage storage) {
    qcu_derived *factors = &dirac->factors[storage];
    if (factors->epoch != dirac->params_epoch &&
        qcu_upload_factors(dirac, QCU_ALL_HOPS, NULL, storage, &factors->memory))
        factors->epoch = dirac->params_epoch;
    return factors->epoch == dirac->params_epoch;
}

QCU_PRIVATE bool qcu_has_clover(const qcu_dirac *dirac) {
    const qcu_time_boundary *b = &dirac->context->time_boundary;
    return dirac->supplied || dirac->couplings.csw[0] != 0 || dirac->couplings.csw[1] != 0 ||
           b->cf != 1 || b->cf_prime != 1;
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
    if (gauge->dialect == QCU_OPENQCD_DIALECT && !gauge->bounded &&
        !(qcu_check_no_boundary(gauge, "without one, quarks do not vanish where openQCD's do") &&
          QCU_CHECK(context, !open, QCU_ERROR_UNSUPPORTED,
                    "boundary[3] is open, which only cuts the hops; openQCD's boundaries go in "
                    "the context's time_boundary")))
        return false;
    for (int mu = 0; mu < 4; ++mu)
        if (gauge->phased_axes >> mu & 1 && boundary[mu].angle != 0)
            return QCU_REFUSE(
                context, QCU_ERROR_MISMATCH,
                "the links along %c hold a phase, and boundary[%d] would apply one again; set it "
                "to periodic, or declare the links' phase in the layout's stored_boundary",
                "xyzt"[mu], mu);
    return QCU_MATCH(context, !unstated || !(gauge->signed_axes >> 3),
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
    return QCU_MATCH(
        dirac->context, then->hop == 0 || (then->hop == now->hop && then->mass == now->mass),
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
        return QCU_REFUSE(dirac->context, QCU_ERROR_MISMATCH,
                          "the links have changed since the clover term was imported; call "
                          "qcu_dirac_import_clover again");
    qcu_outdate_clover(dirac);
    return true;
}

QCU_PRIVATE void qcu_adopt_params(qcu_dirac *dirac, const qcu_dirac_params *params) {
    const qcu_couplings old = dirac->couplings, now = qcu_couplings_of(params, 1);
    const qcu_dirac_params *then = &dirac->params;
    const bool new_mass = now.mass != old.mass || now.hop != old.hop,
               new_term = !dirac->supplied &&
                          (now.csw[0] != old.csw[0] || now.csw[1] != old.csw[1] ||
                           params->clover != then->clover || (params->clover && new_mass));
    dirac->term_epoch += new_term;
    dirac->inverse_epoch += new_term || new_mass || now.twist != old.twist ||
                            params->twist_even != then->twist_even ||
                            params->twist_odd != then->twist_odd ||
                            qcu_diquark_shift(params) != qcu_diquark_shift(&dirac->params);
    ++dirac->params_epoch;
    dirac->params = *params;
    dirac->couplings = now;
    if (params->time_forward) {
        const size_t slices = (size_t)dirac->context->geometry.global[3];
        dirac->params.time_forward =
            (double *)memmove(dirac->time_factors, params->time_forward, sizeof(double) * slices);
        dirac->params.time_backward = (double *)memmove(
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
    if (qcu_all_ok(context, created && QCU_OWN(context, gauge) && QCU_REQUIRE_SET(context, dirac) &&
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
    if (QCU_BEGIN(context, qcu_check_wilson(context, dirac) &&
                               qcu_check_dirac_members(context, params, false)))
        qcu_adopt_params(dirac, params);
    return qcu_leave(context);
}

QCU_API void qcu_dirac_destroy(qcu_dirac *dirac) {
    if (!dirac || --dirac->references > 0)
        return;
    qcu_pool *pool = &dirac->context->pool;
    qcu_detach_all(dirac);
    qcu_pool_free(pool, &dirac->plain_term);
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
