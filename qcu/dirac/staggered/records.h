/* The links as the hop reads them. For each direction a site has a record of all matrices that act
 * on it: forward the near and the far one, then backward the same, with phases, signs and adjoints
 * applied. So the hop reads one stream, and no link of a neighbour.
 *
 * A matrix is full, or scaled: the 8 reals of a matrix of SU(3), and a complex factor. */
#ifndef QCU_DIRAC_STAGGERED_RECORDS_H
#define QCU_DIRAC_STAGGERED_RECORDS_H

#include "../../field/compression.h"
#include "paths.h"
#include "phases.h"

enum { QCU_SCALED_NUMBERS = 5, QCU_MOST_RECORD_NUMBERS = 36 };

/* X = fat + of_more more, and L = of_long long_links. The last two may be NULL. */
typedef struct qcu_record_sources {
    const qcu_field *fat, *more, *long_links;
    double of_more, of_long;
} qcu_record_sources;

/* The batch counts the directions. */
typedef struct qcu_record_arguments {
    qcu_walk walk; /* with the geometry of the ghosts */
    qcu_padded_field from[3];
    double of_more, of_long, tolerance;
    qcu_hop_phases phases;
    qcu_links to;
    int numbers[2];
} qcu_record_arguments;

#define QCU_COLOUR_TEMPLATE "../dirac/staggered/records.inc.h"
#include "../../core/each_storage.h"

/* Collective: in one form and with one unit. Counts the matrices that a scaled form misses, and
 * those that the unit is too small for. */
QCU_PRIVATE bool qcu_try_records(qcu_record_arguments *a, qcu_link_copy *copy, qcu_field pattern,
                                 double misses[2]) {
    qcu_context *context = pattern.context;
    qcu_batch directions = qcu_summing_batch(4, NULL);
    double sums[4][2];
    pattern.shape.reals = 4 * (a->numbers[0] + a->numbers[1]);
    if (!qcu_all_ok(context, qcu_field_allocate(&copy->field, &pattern)))
        return false;
    const double unit = a->to.unit;
    a->to = qcu_links_of(&copy->field);
    a->to.unit = unit;
    copy->links = a->to;
    directions.sums = 2;
    qcu_launch_batch(&context->device, QCU_PICK(make_records, context->colours, pattern.storage), a,
                     qcu_local_volume(context), directions);
    qcu_collect_sums(context, sums[0], 8);
    for (int k = 0; k < 2; ++k)
        misses[k] = sums[0][k] + sums[1][k] + sums[2][k] + sums[3][k];
    return qcu_check_finite(context, misses, 2, "a link");
}

/* Collective. `a` has its walk and phases. The last kind of matrices is scaled if that is wanted,
 * and gives all of them back. */
QCU_PRIVATE bool qcu_make_records(qcu_record_arguments a, qcu_record_sources from, bool scaled,
                                  qcu_storage storage, qcu_link_copy *copy) {
    qcu_context *context = from.fat->context;
    const int full = context->colours * context->colours, last = from.long_links != NULL;
    const qcu_field *const fields[3] = {from.fat, from.more, from.long_links};
    const qcu_field pattern = qcu_link_pattern(context, qcu_shape_of(0, 4), storage, QCU_NO_GHOSTS);
    qcu_scope scope = qcu_scope_open(context);
    for (int i = 0; i < 3; ++i)
        if (fields[i])
            a.from[i] = qcu_with_ghosts(&scope, &a.walk.geometry, fields[i]);
    a.of_more = from.of_more;
    a.of_long = from.of_long;
    a.numbers[0] = full;
    a.numbers[last] = scaled && context->colours == 3 ? QCU_SCALED_NUMBERS : full;
    double misses[2] = {1, 1};
    bool ok = qcu_all_ok(context, true);
    for (int range = last; ok && misses[0] + misses[1] > 0; range += misses[1] > 0) {
        a.to.unit = storage == QCU_I16 ? ldexp(1 / (double)QCU_FULL_SCALE, range) : 1;
        a.tolerance = ldexp(QCU_STORAGE_LIST(QCU_TOLERANCE_CASE, storage) 0, range);
        ok = qcu_try_records(&a, copy, pattern, misses);
        a.numbers[last] = misses[0] > 0 && misses[1] == 0 ? full : a.numbers[last];
    }
    qcu_scope_close(&scope);
    return ok;
}

#endif
