/* The difference between two descriptions of a host code, as the assignments that turn one into the
 * other. */
#ifndef QCU_HOST_CONVENTIONS_ADVICE_H
#define QCU_HOST_CONVENTIONS_ADVICE_H

#include "fit_structure.h"

/* `weight` counts the independent mistakes; of two descriptions that fit, the lighter is offered.
 */
typedef struct qcu_advice {
    char text[QCU_MESSAGE_SIZE - 160];
    int weight;
} qcu_advice;

__attribute__((format(printf, 3, 4))) QCU_PRIVATE void qcu_advise(qcu_advice *a, int weight,
                                                                  const char *format, ...) {
    size_t used = strlen(a->text);
    if (used > 0 && used + 2 < sizeof a->text)
        used += (size_t)snprintf(a->text + used, 3, "; ");
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(a->text + used, sizeof a->text - used, format, arguments);
    va_end(arguments);
    a->weight += weight;
}

QCU_PRIVATE bool qcu_same_order(const int a[4], const int b[4]) {
    bool same = true;
    for (int i = 0; i < 4; ++i)
        same = same && (a[0] == a[1] ? i : a[i]) == (b[0] == b[1] ? i : b[i]);
    return same;
}

QCU_PRIVATE void qcu_advise_on_order(qcu_advice *a, int weight, const char *name,
                                     const int given[4], const int found[4]) {
    if (!qcu_same_order(given, found))
        qcu_advise(a, weight, "%s = {%d, %d, %d, %d}", name, found[0], found[1], found[2],
                   found[3]);
}

QCU_PRIVATE void qcu_advise_on_layouts(qcu_advice *a, const qcu_host_system *given,
                                       const qcu_host_system *found) {
    static const char *const orders[] = {"PACKED", "LEXICOGRAPHIC", "EVEN_ODD", "ODD_EVEN"};
#define QCU_HOST_CODE_NAME(id) #id,
    static const char *const codes[] = {QCU_HOST_CODE_LIST(QCU_HOST_CODE_NAME)};
    const qcu_layout *old = &given->spinor_layout, *now = &found->spinor_layout,
                     *links = &found->link_layout;
    qcu_advise_on_order(a, 1, "spinor_layout.axis_order", old->axis_order, now->axis_order);
    qcu_advise_on_order(a, qcu_same_order(old->axis_order, now->axis_order),
                        "link_layout.axis_order", given->link_layout.axis_order, links->axis_order);
    qcu_advise_on_order(a, 1, "link_layout.direction_order", given->link_layout.direction_order,
                        links->direction_order);
    if (old->order != now->order)
        qcu_advise(a, 1, "spinor_layout.order = QCU_ORDER_%s", orders[now->order]);
    if (given->link_layout.order != links->order)
        qcu_advise(a, old->order == now->order, "link_layout.order = QCU_ORDER_%s",
                   orders[links->order]);
    const qcu_spin_matrix map = qcu_spin_map_in(now);
    const qcu_host_code code = qcu_code_with_basis(&map);
    qcu_layout flipped = *old;
    flipped.reversed_hop = !old->reversed_hop;
    if (qcu_same_basis(&map, &flipped))
        qcu_advise(a, 1, "spinor_layout.reversed_hop = %s (the sign of gamma in the hop)",
                   now->reversed_hop ? "true" : "false");
    else if (!qcu_same_basis(&map, old))
        qcu_advise(a, code < QCU_HOST_CODE_COUNT ? 1 : 3,
                   "the gamma basis (spin_map and reversed_hop) of %s",
                   code < QCU_HOST_CODE_COUNT ? codes[code] : "the report");
    if (old->reversed_gamma5 != now->reversed_gamma5)
        qcu_advise(a, 1, "spinor_layout.reversed_gamma5 = %s (the sign of the twist)",
                   now->reversed_gamma5 ? "true" : "false");
    if (old->csw_factor != now->csw_factor)
        qcu_advise(a, 1, "spinor_layout.csw_factor = %.10g (the clover term's size)",
                   now->csw_factor);
}

QCU_PRIVATE qcu_advice qcu_advice_of(const qcu_host_system *given, const qcu_host_system *found) {
    static const char *const kinds[] = {"DEFAULT", "PERIODIC", "ANTIPERIODIC",
                                        "OPEN",    "PHASE",    "SPREAD_PHASE"};
    static const char *const names[] = {"kappa",         "mass",          "csw",
                                        "csw_temporal",  "twist",         "chemical_potential",
                                        "hop_factor[0]", "hop_factor[1]", "hop_factor[2]"};
    const qcu_dirac_params *old = &given->dirac, *now = &found->dirac;
    qcu_advice a = QCU_ZEROED;
    double values[2][9];
    qcu_advise_on_layouts(&a, given, found);
    for (int i = 0; i < 2; ++i) {
        const qcu_dirac_params *d = i ? now : old;
        const double row[9] = {d->kappa,         d->mass,          d->csw,
                               d->csw_temporal,  d->twist,         d->chemical_potential,
                               d->hop_factor[0], d->hop_factor[1], d->hop_factor[2]};
        memcpy(values[i], row, sizeof row);
    }
    if (old->normalisation != now->normalisation)
        qcu_advise(&a, 1, "dirac.normalisation = QCU_%s_NORMALISATION",
                   now->normalisation ? "MASS" : "KAPPA");
    if (old->use_csw_temporal != now->use_csw_temporal)
        qcu_advise(&a, 0, "dirac.use_csw_temporal = %s", now->use_csw_temporal ? "true" : "false");
    for (int i = 0; i < 9; ++i)
        if (values[0][i] != values[1][i])
            qcu_advise(&a, i > 1 || old->normalisation == now->normalisation, "dirac.%s = %.10g",
                       names[i], values[1][i]);
    if (given->factor != found->factor)
        qcu_advise(&a, 1, "factor = %.10g", qcu_or_one(found->factor));
    for (int mu = 0; mu < 4; ++mu) {
        const qcu_boundary *b = &now->boundary[mu], *was = &old->boundary[mu];
        if (b->kind != was->kind || b->angle != was->angle || b->origin != was->origin)
            qcu_advise(&a, 1, "dirac.boundary[%d] = {%.10g, QCU_BOUNDARY_%s, %d}", mu, b->angle,
                       kinds[b->kind], b->origin);
    }
    return a;
}

#endif
