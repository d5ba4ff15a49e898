/* Sums of short paths through fields of matrices, of which fattening and its derivative are made.
 *
 * A staple pair of the fields P, M and Q, along mu and across nu, is
 *
 *     P(x) M(x + nu) Q(x + mu)^+  +  P(x - nu)^+ M(x - nu) Q(x - nu + mu).
 *
 * A line is a product of three matrices, each some steps along mu from x. */
#ifndef QCU_DIRAC_STAGGERED_PATHS_H
#define QCU_DIRAC_STAGGERED_PATHS_H

#include "../../gauge/staple.h"

typedef struct qcu_staple_term {
    void *first, *middle, *last;
    int across;
    double weight;
} qcu_staple_term;

/* out = the addends at x plus the staple pairs, each with its weight. A field is one matrix on all
 * sites and ghosts. `out` may be an addend. */
typedef struct qcu_staple_sum {
    void *out, *addends[5];
    double weights[5];
    int along, addend_count, term_count;
    qcu_staple_term terms[8];
} qcu_staple_sum;

/* The batch counts the sums. */
typedef struct qcu_staple_arguments {
    qcu_walk walk;
    qcu_staple_sum sums[4];
} qcu_staple_arguments;

typedef struct qcu_line_factor {
    int field, steps;
    bool adjoint;
} qcu_line_factor;

/* The batch counts the directions. The walk has the geometry of the fields' ghosts. */
typedef struct qcu_line_sum_arguments {
    qcu_walk walk;
    qcu_padded_field fields[2];
    qcu_links out;
    bool adding;
    int count;
    double weight;
    qcu_line_factor lines[3][3];
} qcu_line_sum_arguments;

#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../dirac/staggered/paths.inc.h"
#include "../../core/each_storage.h"

QCU_PRIVATE void *qcu_matrices_of(const qcu_field *field, int part) {
    return qcu_part_view(field, 0, part).data;
}

QCU_PRIVATE qcu_staple_sum qcu_empty_sum(void *out, int along) {
    qcu_staple_sum sum = QCU_ZEROED;
    sum.out = out;
    sum.along = along;
    return sum;
}

QCU_PRIVATE void qcu_add_addend(qcu_staple_sum *sum, double weight, void *matrices) {
    sum->addends[sum->addend_count] = matrices;
    sum->weights[sum->addend_count] = weight;
    sum->addend_count += weight != 0;
}

QCU_PRIVATE void qcu_add_staples(qcu_staple_sum *sum, double weight, int across, void *first,
                                 void *middle, void *last) {
    const qcu_staple_term term = {first, middle, last, across, weight};
    sum->terms[sum->term_count] = term;
    sum->term_count += weight != 0;
}

/* The context's geometry with the ghosts that a hop of so many steps reaches. Local to a rank. */
QCU_PRIVATE bool qcu_deepen(qcu_context *context, int steps, qcu_geometry *deep) {
    *deep = context->geometry;
    return QCU_CHECK(context, qcu_set_ghost_depth(deep, steps, QCU_FACES_ONLY),
                     QCU_ERROR_UNSUPPORTED, "a rank would hold 2^31 sites with its ghosts");
}

/* Collective: the field with ghosts of this geometry, which are the scope's. */
QCU_PRIVATE qcu_padded_field qcu_with_ghosts(qcu_scope *scope, const qcu_geometry *deep,
                                             const qcu_field *field) {
    qcu_padded_field padded = qcu_padded_field_of(field);
    qcu_take_ghosts(scope, deep, &padded);
    if (qcu_all_ok(scope->context, true))
        qcu_exchange_ghosts(scope->context, deep, &padded, NULL, NULL);
    return padded;
}

/* Collective. `a` has its lines, which name `first` and `second` as 0 and 1; `second` may be NULL.
 */
QCU_PRIVATE void qcu_sum_lines(const qcu_gauge *gauge, qcu_line_sum_arguments a,
                               const qcu_field *out, const qcu_field *first,
                               const qcu_field *second) {
    qcu_context *context = gauge->context;
    qcu_scope scope = qcu_scope_open(context);
    a.walk = qcu_walk_of(gauge);
    a.out = qcu_links_of(out);
    if (qcu_all_ok(context, qcu_deepen(context, 2, &a.walk.geometry))) {
        a.fields[0] = qcu_with_ghosts(&scope, &a.walk.geometry, first);
        a.fields[1] = second ? qcu_with_ghosts(&scope, &a.walk.geometry, second) : a.fields[0];
        QCU_WALK(context, sum_lines, &a, 4);
    }
    qcu_scope_close(&scope);
}

#endif
