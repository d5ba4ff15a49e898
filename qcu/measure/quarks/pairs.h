/* Contractions of two fields over colour, which mesons, currents and disconnected loops all are:
 *
 *     sum of sink[a'][a] left[a][b] source[b][b'] right[a'][b']*,
 *
 * with a, a' the spins of the fields, and b, b' those of their columns, if these have any.
 *
 * A product of gamma matrices has a' = a ^ m and b' = b ^ m ^ offset, with one m and offset. A pass
 * reads the fields once, and takes four such terms for each m at one offset. All 16 local mesons
 * are one pass. */
#ifndef QCU_MEASURE_QUARKS_PAIRS_H
#define QCU_MEASURE_QUARKS_PAIRS_H

#include "../../backend/prefetch.h"
#include "../site_values.h"
#include "gamma.h"

typedef struct qcu_pair_weights {
    qcu_aligned_complex of[4][4][4][4]; /* [a ^ b][m][term][a] */
} qcu_pair_weights;

typedef struct qcu_pair_arguments {
    qcu_geometry geometry;
    qcu_parts left, right; /* from their first column and copy on */
    const qcu_pair_weights *weights;
    qcu_site_value *values;
    int terms[4], offset;
    int column_spins, columns; /* 4 or 1, and the columns of each */
} qcu_pair_arguments;

#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../measure/quarks/pairs.inc.h"
#include "../../core/each_storage.h"

/* A matrix in spin for each pair of halves of a Gor'kov field. Four spins have only the first. */
typedef struct qcu_vertex {
    qcu_gamma between[2][2];
} qcu_vertex;

typedef struct qcu_pair_channel {
    qcu_vertex sink, source;
} qcu_pair_channel;

typedef struct qcu_pair_job {
    qcu_scope scope;
    qcu_slice_sums sums;
    qcu_pair_channel *channels;
    int count;
    qcu_pair_weights *uploaded;

    /* Of the pass that is being filled: */
    qcu_pair_arguments pass;
    qcu_pair_weights weights;
    int channel_of[4][4];
} qcu_pair_job;

/* Collective. The job starts zeroed, and goes to qcu_end_pairs in any case. */
QCU_PRIVATE bool qcu_begin_pairs(qcu_context *context, qcu_pair_job *job, int count,
                                 const qcu_momentum_list *momenta, const int *origin) {
    job->scope = qcu_scope_open(context);
    job->count = count;
    job->sums = qcu_take_slice_sums(&job->scope, 16, momenta ? momenta->count : 1,
                                    momenta ? momenta->n : NULL, origin);
    job->uploaded = (qcu_pair_weights *)qcu_take_bytes(&job->scope, sizeof job->weights);
    job->channels = QCU_NEW(context, qcu_pair_channel, count);
    return qcu_all_ok(context, job->channels && job->sums.sums);
}

QCU_PRIVATE void qcu_end_pairs(qcu_pair_job *job) {
    qcu_host_free(job->channels);
    qcu_end_slice_sums(&job->sums);
    qcu_scope_close(&job->scope);
}

QCU_PRIVATE int64_t qcu_pair_results(const qcu_pair_job *job) {
    return (int64_t)job->count * job->sums.momenta * job->scope.context->geometry.global[3];
}

/* Collective: adds the pass's terms to their channels, and empties it. */
QCU_PRIVATE bool qcu_run_pass(qcu_pair_job *job, qcu_complex_f64 *results) {
    qcu_context *context = job->scope.context;
    int *terms = job->pass.terms;
    const int slots = terms[0] + terms[1] + terms[2] + terms[3];
    if (slots == 0)
        return true;
    qcu_device_upload(&context->device, job->uploaded, &job->weights, sizeof job->weights);
    qcu_launch_each(context, QCU_PICK_LANES_F64(contract_pairs, context->colours), &job->pass,
                    qcu_local_volume(context) / QCU_LANES_F64, 1);
    if (!qcu_sum_site_values(&job->sums, slots, "a propagator"))
        return false;
    for (int m = 0, slot = 0; m < 4; terms[m++] = 0)
        for (int term = 0; term < terms[m]; ++term)
            qcu_add_slot(&job->sums, slot++, job->channel_of[m][term], results);
    return true;
}

/* Puts the part of a channel that has this m into the pass, unless it is zero. */
QCU_PRIVATE bool qcu_add_pair_term(qcu_pair_job *job, int channel, const qcu_gamma *sink,
                                   const qcu_gamma *source, int m, qcu_complex_f64 *results) {
    qcu_complex_f64 weights[4][4];
    double size = 0;
    for (int n = 0; n < 16; ++n) {
        const int a = n % 4, b = a ^ n / 4;
        weights[n / 4][a] =
            job->pass.column_spins == 1
                ? sink->e[a ^ m][a]
                : qcu_cmul_f64(sink->e[a ^ m][a], source->e[b][b ^ m ^ job->pass.offset]);
        size += fabs(weights[n / 4][a].re) + fabs(weights[n / 4][a].im);
    }
    if (size == 0)
        return true;
    if (job->pass.terms[m] == 4 && !qcu_run_pass(job, results))
        return false;
    const int term = job->pass.terms[m]++;
    for (int d = 0; d < 4; ++d)
        memcpy(job->weights.of[d][m][term], weights[d], sizeof weights[d]);
    job->channel_of[m][term] = channel;
    return true;
}

typedef enum qcu_pair_columns { QCU_PLAIN_COLUMNS, QCU_COLUMNS_WITH_SPIN } qcu_pair_columns;

/* Collective: adds all channels to `results`. Plain columns are summed over, without a source. */
QCU_PRIVATE bool qcu_contract_pairs(qcu_pair_job *job, const qcu_field *left,
                                    const qcu_field *right, qcu_pair_columns columns,
                                    qcu_complex_f64 *results) {
    const qcu_context *context = left->context;
    const bool spins = columns == QCU_COLUMNS_WITH_SPIN;
    const int halves = left->shape.copies, source_halves = spins ? halves : 1;
    qcu_pair_arguments *a = &job->pass;
    a->geometry = context->geometry;
    a->weights = job->uploaded;
    a->values = job->sums.values;
    a->column_spins = spins ? 4 : 1;
    a->columns = spins ? context->colours : left->columns;
    bool ok = true;
    for (int n = 0; ok && n < halves * halves * source_halves * source_halves; ++n) {
        const int i = n % halves, other_i = n / halves % halves, j = n / halves / halves % halves,
                  other_j = n / halves / halves / halves;
        a->left = qcu_parts_of(left, 0);
        a->right = qcu_parts_of(right, 0);
        a->left.data = qcu_part_at(&a->left, 4 * context->colours * j, 0, i);
        a->right.data = qcu_part_at(&a->right, 4 * context->colours * other_j, 0, other_i);
        for (a->offset = 0; ok && a->offset < a->column_spins; ++a->offset) {
            for (int k = 0; ok && k < 4 * job->count; ++k) {
                const qcu_pair_channel *c = &job->channels[k / 4];
                ok = qcu_add_pair_term(job, k / 4, &c->sink.between[other_i][i],
                                       &c->source.between[j][other_j], k % 4, results);
            }
            ok = ok && qcu_run_pass(job, results);
        }
    }
    return ok;
}

#endif
