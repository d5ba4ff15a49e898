/* The public calls for domain-wall quarks, and their checks. */
#ifndef QCU_DIRAC_DOMAIN_WALL_CALLS_H
#define QCU_DIRAC_DOMAIN_WALL_CALLS_H

#include "force.h"
#include "walls.h"

QCU_PRIVATE qcu_dirac *qcu_new_pauli_villars(const qcu_dirac *dirac) {
    qcu_domain_wall_params params = qcu_domain_wall_of(dirac)->params;
    qcu_dirac *made = NULL;
    params.mass = 1;
    qcu_domain_wall_create(dirac->context, dirac->gauge, &params, &made);
    return made;
}

static const qcu_family qcu_domain_wall_family = {
    "domain-wall",           false,
    qcu_prepare_domain_wall, qcu_add_domain_wall_force,
    qcu_new_pauli_villars,   qcu_lift_to_walls,
    qcu_take_from_slices,    qcu_apply_wall_scaling};

QCU_PRIVATE qcu_domain_wall qcu_domain_wall_with(qcu_domain_wall_params p) {
    qcu_domain_wall d = QCU_ZEROED;
    p.m5 = p.m5 != 0 ? p.m5 : 1.8;
    p.b = p.b != 0 || p.c != 0 ? p.b : 1;
    d.params = p;
    d.diagonal = -p.m5;
    for (int mu = 0; mu < 4; ++mu)
        d.diagonal += qcu_or_one(p.hop_factor[mu]);
    d.b.own = p.b;
    d.b.next = p.c;
    d.a.own = d.diagonal * p.b + 1;
    d.a.next = d.diagonal * p.c - 1;
    d.inverse.own = 1 / d.a.own;
    d.inverse.ratio = -d.a.next / d.a.own;
    d.c = qcu_times_slices(d.inverse.own, d.b);
    d.c.ratio = d.inverse.ratio;
    d.scaling.own = 1 + p.c / p.b;
    d.scaling.ratio = -p.c / p.b;
    return d;
}

/* Within these limits |ratio| < 1, so that A has an inverse and its recurrence is stable. */
QCU_PRIVATE bool qcu_check_domain_wall_params(qcu_context *context,
                                              const qcu_domain_wall_params *given) {
    if (!QCU_REQUIRE(context, given != NULL, "params is NULL"))
        return false;
    const qcu_domain_wall d = qcu_domain_wall_with(*given);
    const qcu_domain_wall_params *p = &d.params;
    return QCU_CHECK_MEMBER(mass) && QCU_CHECK_MEMBER(m5) && QCU_CHECK_MEMBER(ls) &&
           QCU_CHECK_MEMBER(b) && QCU_CHECK_MEMBER(c) &&
           qcu_check_number(context, d.diagonal, "hop_factor") &&
           QCU_REQUIRE(context, p->ls >= 2 && p->ls <= QCU_MAX_LS && p->ls % 2 == 0,
                       "ls is %d, but must be even and from 2 to %d", p->ls, QCU_MAX_LS) &&
           QCU_REQUIRE(context, p->mass >= 0 && p->mass <= 1,
                       "mass is %g, but must be from 0 to the Pauli-Villars mass 1", p->mass) &&
           QCU_REQUIRE(context, p->m5 > 0 && p->m5 < 2, "m5 is %g, but must be between 0 and 2%s",
                       p->m5, p->m5 < 0 ? "; QUDA's has the other sign" : "") &&
           QCU_REQUIRE(context, p->b >= p->c && p->c >= 0 && p->b >= 1e-3 && p->b <= 1e3,
                       "b is %g and c %g, but the operator may be singular unless b >= c >= 0, "
                       "with b from 0.001 to 1000",
                       p->b, p->c) &&
           QCU_REQUIRE(context, d.diagonal > 0, "the sum of hop_factor must exceed m5") &&
           QCU_REQUIRE(context, (double)context->geometry.sites * p->ls < 1 << 30,
                       "a rank holds fewer than 2^31 sites of all slices; use more ranks");
}

QCU_API qcu_status qcu_domain_wall_create(qcu_context *context, qcu_gauge *gauge,
                                          const qcu_domain_wall_params *params, qcu_dirac **dirac) {
    qcu_dirac_params wilson = QCU_ZEROED;
    if (dirac)
        *dirac = NULL;
    if (!qcu_enter_outer(context, __func__) ||
        !qcu_all_ok(context, QCU_OWN(context, gauge) &&
                                 qcu_check_periodic_links(gauge, "domain-wall quarks") &&
                                 qcu_check_domain_wall_params(context, params)))
        return qcu_leave(context);
    wilson.normalisation = QCU_MASS_NORMALISATION;
    memcpy(wilson.hop_factor, params->hop_factor, sizeof wilson.hop_factor);
    memcpy(wilson.boundary, params->boundary, sizeof wilson.boundary);
    if (qcu_dirac_create(context, gauge, &wilson, dirac) != QCU_OK)
        return qcu_leave(context);
    qcu_domain_wall *d = (qcu_domain_wall *)qcu_attach(*dirac, sizeof *d, qcu_forget_domain_wall);
    if (d) {
        *d = qcu_domain_wall_with(*params);
        (*dirac)->family = &qcu_domain_wall_family;
        (*dirac)->shape = qcu_spinor_shape(context, params->ls);
        /* The size of C^-1 grows as 2 / (b - c), and at c = 0 the two are the same. */
        (*dirac)->prefers_scaled = d->params.c > 0 && d->params.b - d->params.c > 0.9;
    } else {
        qcu_dirac_destroy(*dirac);
        *dirac = NULL;
    }
    return qcu_leave(context);
}

QCU_API qcu_layout qcu_domain_wall_layout(const qcu_field *field, qcu_slice_order order,
                                          qcu_storage precision) {
    qcu_layout layout = QCU_ZEROED;
    layout.precision = precision;
    if (!field || (unsigned)order > QCU_QUDA_SLICES) {
        layout.axis_order[0] = -1;
    } else if (order == QCU_QUDA_SLICES) {
        layout.site_stride = (int64_t)field->shape.reals * qcu_storage_bytes(precision);
        layout.row_stride = layout.site_stride * field->context->geometry.sites;
        if (field->sites == QCU_ALL_SITES) {
            layout.order = QCU_ORDER_EVEN_ODD;
            layout.parity_stride = layout.row_stride * field->shape.copies;
        }
    }
    return layout;
}

#endif
