/* An einsum as a sequence of pairwise contractions, the cheapest first. */
#ifndef QCU_TENSOR_EINSUM_H
#define QCU_TENSOR_EINSUM_H

#include "contraction.h"
#include "pointwise.h"

typedef struct qcu_einsum_job {
    qcu_scope scope;
    qcu_subscripts subscripts;
    qcu_labelled *operands; /* those still to contract, then one without data or labels */
    qcu_labelled result;    /* without data */
    int count;
} qcu_einsum_job;

/* Not collective. The job starts zeroed, and goes to qcu_end_einsum in any case. */
QCU_PRIVATE bool qcu_start_einsum(qcu_context *context, qcu_einsum_job *job, const char *subscripts,
                                  int count, const qcu_tensor *const *operands) {
    qcu_subscripts *s = &job->subscripts;
    qcu_tensor_params *kind = &job->result.tensor.params;
    job->scope = qcu_scope_open(context);
    if (!QCU_REQUIRE_SET(context, subscripts) || !QCU_REQUIRE_SET(context, operands) ||
        !QCU_REQUIRE(context, count > 0, "count is %d", count) ||
        !(job->operands = QCU_NEW(context, qcu_labelled, (size_t)count + 1)))
        return false;
    s->context = job->result.tensor.context = context;
    s->text = s->at = subscripts;
    qcu_take_token(s, "");
    kind->real_valued = kind->uniform = true;
    for (; job->count < count; ++job->count) {
        const qcu_tensor *t = operands[job->count];
        char name[32];
        snprintf(name, sizeof name, "operands[%d]", job->count);
        if (!QCU_REQUIRE_OWN(context, t, name) ||
            !(t->params.uniform ||
              qcu_check_tensor_sites(t, name, &job->result.tensor, "an earlier one")) ||
            !QCU_MATCH(context, t->params.precision == operands[0]->params.precision,
                       "%s differs in precision from an earlier one; qcu_tensor_copy converts",
                       name))
            return false;
        kind->precision = t->params.precision;
        kind->sites = t->params.uniform ? kind->sites : t->params.sites;
        kind->uniform &= t->params.uniform;
        kind->real_valued &= t->params.real_valued;
        job->operands[job->count].tensor = *t;
        if (!qcu_read_operand(s, job->count, count, &job->operands[job->count]))
            return false;
    }
    return qcu_require_same_text(context, subscripts, "subscripts") &&
           qcu_read_result(s, &job->result);
}

QCU_PRIVATE void qcu_end_einsum(qcu_einsum_job *job) {
    qcu_scope_close(&job->scope);
    qcu_host_free(job->operands);
}

/* The labels that operands i and j must hand on, as the strides of their product. Gives its
 * entries. */
QCU_PRIVATE double qcu_surviving_labels(const qcu_einsum_job *job, int i, int j,
                                        int stride[QCU_LABELS]) {
    double entries = 1;
    for (int label = QCU_LABELS - 1; label >= 0; --label) {
        bool needed = job->result.stride[label];
        stride[label] = 0;
        if (!job->operands[i].stride[label] && !job->operands[j].stride[label])
            continue;
        for (int k = 0; !needed && k < job->count; ++k)
            needed = k != i && k != j && job->operands[k].stride[label];
        stride[label] = needed ? (int)fmin(entries, INT32_MAX) : 0;
        entries *= needed ? job->subscripts.extent[label] : 1;
    }
    return entries;
}

/* Multiplications per site; those of two uniform tensors hardly count. */
QCU_PRIVATE double qcu_contraction_cost(const qcu_einsum_job *job, int i, int j) {
    const qcu_labelled *a = &job->operands[i], *b = &job->operands[j];
    double cost = 1;
    for (int label = 0; label < QCU_LABELS; ++label)
        cost *= a->stride[label] || b->stride[label] ? job->subscripts.extent[label] : 1;
    return cost * (a->tensor.params.uniform && b->tensor.params.uniform ? 1e-3 : 1);
}

QCU_PRIVATE void qcu_contract_into(const qcu_einsum_job *job, int i, int j,
                                   const qcu_labelled *out) {
    const qcu_labelled *const three[] = {&job->operands[i], &job->operands[j], out};
    qcu_contraction c = QCU_ZEROED;
    c.operand[2] = out->tensor.entries;
    c.slices = c.turns = 1;
    c.sites = c.out_sites = qcu_tensor_sites(&out->tensor);
    qcu_contract(c, job->subscripts.extent, three);
}

/* Not collective: replaces operand i by its product with j > i, or by its sums if j is `count`. */
QCU_PRIVATE bool qcu_merge_operands(qcu_einsum_job *job, int i, int j) {
    qcu_labelled *a = &job->operands[i], *b = &job->operands[j], product = QCU_ZEROED;
    const bool alone = j == job->count;
    const double entries = qcu_surviving_labels(job, i, j, product.stride);
    qcu_tensor_params kind = job->result.tensor.params;
    kind.uniform = a->tensor.params.uniform && (alone || b->tensor.params.uniform);
    kind.real_valued = a->tensor.params.real_valued && (alone || b->tensor.params.real_valued);
    if (!QCU_REQUIRE(job->scope.context, entries <= 16 * QCU_MAX_ENTRIES,
                     "a partial product has %.0f entries; the limit is %d", entries,
                     16 * QCU_MAX_ENTRIES))
        return false;
    product.tensor = qcu_take_entries(&job->scope, &kind, (int)entries);
    qcu_contract_into(job, i, j, &product);
    qcu_scope_drop(&job->scope, a->tensor.field.data);
    qcu_scope_drop(&job->scope, b->tensor.field.data);
    *a = product;
    if (!alone)
        memmove(b, b + 1, sizeof *b * (size_t)(job->count-- - j));
    return qcu_healthy(job->scope.context);
}

/* Not collective: leaves at most two operands, neither with a label that only it is summed over. */
QCU_PRIVATE bool qcu_reduce_operands(qcu_einsum_job *job) {
    int stride[QCU_LABELS];
    bool ok = true;
    for (int i = 0; ok && job->count > 1 && i < job->count; ++i)
        if (qcu_surviving_labels(job, i, job->count, stride) <
            qcu_contraction_cost(job, i, job->count))
            ok = qcu_merge_operands(job, i, job->count);
    while (ok && job->count > 2) {
        int best[2] = {0, 1};
        double least = (double)INFINITY;
        for (int j = 1; j < job->count; ++j)
            for (int i = 0; i < j; ++i) {
                const double cost = qcu_contraction_cost(job, i, j) +
                                    qcu_surviving_labels(job, i, j, stride) * 1e-4;
                best[0] = cost < least ? i : best[0];
                best[1] = cost < least ? j : best[1];
                least = fmin(least, cost);
            }
        ok = qcu_merge_operands(job, best[0], best[1]);
    }
    return ok;
}

QCU_PRIVATE qcu_status qcu_einsum_as(qcu_context *context, const char *call, const char *subscripts,
                                     int count, const qcu_tensor *const *operands,
                                     const qcu_tensor *out) {
    if (!qcu_enter(context, call))
        return qcu_leave(context);
    qcu_einsum_job job = QCU_ZEROED;
    qcu_tensor *result = &job.result.tensor;
    if (qcu_all_ok(context, qcu_start_einsum(context, &job, subscripts, count, operands) &&
                                qcu_check_result(context, out, "out", *result) &&
                                qcu_reduce_operands(&job))) {
        const bool overlap = qcu_tensors_overlap(out, &job.operands[0].tensor) ||
                             (job.count > 1 && qcu_tensors_overlap(out, &job.operands[1].tensor));
        *result = overlap ? qcu_take_entries(&job.scope, &result->params, out->count) : *out;
        qcu_contract_into(&job, 0, 1, &job.result);
        if (overlap)
            qcu_set_entries(QCU_SET_COPY, out, result);
    }
    qcu_end_einsum(&job);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_einsum(qcu_context *context, const char *subscripts, int count,
                              const qcu_tensor *const *operands, qcu_tensor *out) {
    return qcu_einsum_as(context, __func__, subscripts, count, operands, out);
}

QCU_API qcu_status qcu_tensor_matmul(qcu_context *context, qcu_tensor *out, const qcu_tensor *a,
                                     const qcu_tensor *b) {
    static const char *const forms[] = {"...ij,...jk->...ik", "...ij,j->...i", "j,...jk->...k",
                                        "j,j->"};
    const qcu_tensor *const operands[] = {a, b};
    const bool both = a && b && a->rank > 0 && b->rank > 0;
    const int left = both ? a->params.shape[a->rank - 1] : 0,
              right = both ? b->params.shape[b->rank > 1 ? b->rank - 2 : 0] : 0;
    if (QCU_BEGIN(context, QCU_MATCH(context, left == right, "a has %d columns, but b has %d rows",
                                     left, right)))
        qcu_einsum_as(context, __func__, forms[2 * (a && a->rank == 1) + (b && b->rank == 1)], 2,
                      operands, out);
    return qcu_leave(context);
}

#endif
