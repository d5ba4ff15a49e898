/* Fat and long links, and their derivative. With s_nu the staple pair of the links across nu, the
 * fat link F[A] of a field A along mu takes 12 pairs for its 84 paths:
 *
 *     S_nu = s_nu[A],
 *     Y_nu = share three A + lepage S_nu + sum (five S_rho + seven s_rho[S_sigma]),
 *     F[A] = (link - 6 lepage) A + sum ((1 - share) three S_nu + s_nu[Y_nu]).
 *
 * mu, nu, rho and sigma all differ. The 6 are paths that go back on themselves.
 *
 * A derivative B by links A means dS = Re tr B^+ dA. F is self-adjoint, so a derivative B by F[A]
 * is F[B] by A. The links across enter as the outer, the inner or the middle staple: S and Y of A
 * and of B give all three, if the share is 1/2. All functions here are collective. */
#ifndef QCU_DIRAC_STAGGERED_FATTENING_H
#define QCU_DIRAC_STAGGERED_FATTENING_H

#include "api.h"
#include "paths.h"

QCU_API qcu_path_weights qcu_fat7_weights(void) {
    const qcu_path_weights w = {1.0 / 8, 0, 1.0 / 16, 1.0 / 64, 1.0 / 384, 0};
    return w;
}

QCU_API qcu_path_weights qcu_hisq_weights(double epsilon) {
    qcu_path_weights w = qcu_fat7_weights();
    w.link = 1 + epsilon / 8;
    w.naik = -(1 + epsilon) / 24;
    w.lepage = -1.0 / 8;
    return w;
}

/* One direction of a fattening. Part k of S and Y is for the axis k + 1 after mu. */
typedef struct qcu_fat_paths {
    const qcu_gauge *gauge; /* for its lattice */
    const qcu_field *links;
    qcu_path_weights weights;
    double share; /* of the three-link staple, that Y has */
    int mu;
} qcu_fat_paths;

typedef struct qcu_nested_staples {
    void *a;
    qcu_field s, y;
} qcu_nested_staples;

QCU_PRIVATE qcu_nested_staples qcu_take_nested_staples(qcu_scope *scope) {
    const qcu_nested_staples n = {NULL, qcu_take_matrices(scope, 3), qcu_take_matrices(scope, 3)};
    return n;
}

QCU_PRIVATE int qcu_axis_across(const qcu_fat_paths *p, int k) { return (p->mu + 1 + k % 3) % 4; }

QCU_PRIVATE void qcu_add_link_staples(qcu_staple_sum *sum, const qcu_fat_paths *p, double weight,
                                      int k, void *middle) {
    void *const sides = qcu_matrices_of(p->links, qcu_axis_across(p, k));
    qcu_add_staples(sum, weight, qcu_axis_across(p, k), sides, middle, sides);
}

/* S and Y of the direction mu of `field`, which has its ghosts. */
QCU_PRIVATE void qcu_nest_staples(const qcu_fat_paths *p, const qcu_field *field,
                                  qcu_nested_staples *n) {
    const qcu_path_weights *w = &p->weights;
    qcu_staple_arguments a = QCU_ZEROED;
    a.walk = qcu_walk_of(p->gauge);
    n->a = qcu_matrices_of(field, p->mu);
    for (int k = 0; k < 3; ++k) {
        a.sums[k] = qcu_empty_sum(qcu_matrices_of(&n->s, k), p->mu);
        qcu_add_link_staples(&a.sums[k], p, 1, k, n->a);
    }
    QCU_WALK(field->context, sum_staples, &a, 3);
    qcu_exchange_parts(&n->s);
    for (int k = 0; k < 3; ++k) {
        a.sums[k] = qcu_empty_sum(qcu_matrices_of(&n->y, k), p->mu);
        qcu_add_addend(&a.sums[k], p->share * w->three, n->a);
        for (int j = 0; j < 3; ++j) {
            qcu_add_addend(&a.sums[k], j == k ? w->lepage : w->five, qcu_matrices_of(&n->s, j));
            if (j != k)
                qcu_add_link_staples(&a.sums[k], p, w->seven, j, qcu_matrices_of(&n->s, 3 - j - k));
        }
    }
    QCU_WALK(field->context, sum_staples, &a, 3);
    qcu_exchange_parts(&n->y);
}

/* F[A] */
QCU_PRIVATE qcu_staple_sum qcu_fat_sum(const qcu_fat_paths *p, const qcu_nested_staples *n,
                                       const qcu_field *out) {
    qcu_staple_sum sum = qcu_empty_sum(qcu_matrices_of(out, p->mu), p->mu);
    qcu_add_addend(&sum, p->weights.link - 6 * p->weights.lepage, n->a);
    for (int k = 0; k < 3; ++k) {
        qcu_add_addend(&sum, (1 - p->share) * p->weights.three, qcu_matrices_of(&n->s, k));
        qcu_add_link_staples(&sum, p, 1, k, qcu_matrices_of(&n->y, k));
    }
    return sum;
}

/* `links` has its ghosts, and `fat` gets none. */
QCU_PRIVATE bool qcu_fatten(const qcu_gauge *gauge, const qcu_field *links,
                            qcu_path_weights weights, const qcu_field *fat) {
    qcu_scope scope = qcu_scope_open(gauge->context);
    qcu_nested_staples n = qcu_take_nested_staples(&scope);
    qcu_staple_arguments a = QCU_ZEROED;
    a.walk = qcu_walk_of(gauge);
    const bool ok = qcu_all_ok(gauge->context, true);
    for (qcu_fat_paths p = {gauge, links, weights, 1, 0}; ok && p.mu < 4; ++p.mu) {
        qcu_nest_staples(&p, links, &n);
        a.sums[0] = qcu_fat_sum(&p, &n, fat);
        QCU_WALK(gauge->context, sum_staples, &a, 1);
    }
    qcu_scope_close(&scope);
    return ok;
}

/* The derivative of Re tr b^+ s_nu[a] by the links along nu, which is the sum's direction. */
QCU_PRIVATE void qcu_add_sides(qcu_staple_sum *sum, const qcu_fat_paths *p, double weight, void *a,
                               void *b) {
    void *const links = qcu_matrices_of(p->links, sum->along);
    qcu_add_staples(sum, weight, p->mu, b, links, a);
    qcu_add_staples(sum, weight, p->mu, a, links, b);
}

/* Adds to `by_links` what follows from a derivative by the fat links, whose ghosts it renews. */
QCU_PRIVATE bool qcu_chain_fattening(const qcu_gauge *gauge, const qcu_field *links,
                                     qcu_path_weights weights, const qcu_field *by_fat,
                                     const qcu_field *by_links) {
    qcu_scope scope = qcu_scope_open(gauge->context);
    qcu_nested_staples a = qcu_take_nested_staples(&scope), b = qcu_take_nested_staples(&scope);
    qcu_staple_arguments arguments = QCU_ZEROED;
    arguments.walk = qcu_walk_of(gauge);
    const bool ok = qcu_all_ok(gauge->context, true);
    if (ok)
        qcu_exchange_parts(by_fat);
    for (qcu_fat_paths p = {gauge, links, weights, 0.5, 0}; ok && p.mu < 4; ++p.mu) {
        qcu_nest_staples(&p, links, &a);
        qcu_nest_staples(&p, by_fat, &b);
        for (int k = 0; k < 3; ++k) {
            const int nu = qcu_axis_across(&p, k);
            qcu_staple_sum *sum = &arguments.sums[k];
            *sum = qcu_empty_sum(qcu_matrices_of(by_links, nu), nu);
            qcu_add_sides(sum, &p, 1, qcu_matrices_of(&a.y, k), b.a);
            qcu_add_sides(sum, &p, 1, a.a, qcu_matrices_of(&b.y, k));
            for (int j = 1; j < 3; ++j)
                qcu_add_sides(sum, &p, weights.seven, qcu_matrices_of(&a.s, (k + j) % 3),
                              qcu_matrices_of(&b.s, (k + 3 - j) % 3));
        }
        arguments.sums[3] = qcu_fat_sum(&p, &b, by_links);
        for (int k = 0; k < 4; ++k)
            qcu_add_addend(&arguments.sums[k], 1, arguments.sums[k].out);
        QCU_WALK(gauge->context, sum_staples, &arguments, 4);
    }
    qcu_scope_close(&scope);
    return ok;
}

/* out = weight A(x) A(x + mu) A(x + 2 mu), without ghosts */
QCU_PRIVATE void qcu_lengthen(const qcu_gauge *gauge, const qcu_field *links, double weight,
                              const qcu_field *out) {
    qcu_line_sum_arguments a = QCU_ZEROED;
    a.count = 1;
    a.weight = weight;
    for (int i = 0; i < 3; ++i)
        a.lines[0][i].steps = i;
    qcu_sum_lines(gauge, a, out, links, NULL);
}

/* Adds to `by_links` what follows from a derivative by those products, for a weight of 1. */
QCU_PRIVATE void qcu_chain_lengthening(const qcu_gauge *gauge, const qcu_field *links,
                                       const qcu_field *by_long, const qcu_field *by_links) {
    static const qcu_line_factor lines[3][3] = {{{1, 0, false}, {0, 2, true}, {0, 1, true}},
                                                {{0, -1, true}, {1, -1, false}, {0, 1, true}},
                                                {{0, -1, true}, {0, -2, true}, {1, -2, false}}};
    qcu_line_sum_arguments a = QCU_ZEROED;
    a.adding = true;
    a.count = 3;
    a.weight = 1;
    memcpy(a.lines, lines, sizeof lines);
    qcu_sum_lines(gauge, a, by_links, links, by_long);
}

#endif
