/* The lowest eigenpairs of a Hermitian operator A: thick-restart Lanczos in blocks, on a polynomial
 * filter B of A that makes them its largest.
 *
 * The error that Lanczos leaves is spread over the whole spectrum, so most of the residual in A
 * comes from high modes. Two short filters remove those, and Lanczos can stop early, or run in
 * fewer bits. Only the true residual decides on success.
 *
 * A block of b vectors sees at most b of a degenerate level. So if b converged values cannot be
 * told apart, it starts again with a wider block. */
#ifndef QCU_SOLVE_LANCZOS_H
#define QCU_SOLVE_LANCZOS_H

#include "subspace.h"

typedef struct qcu_eigenproblem {
    qcu_hermitian_operator in[QCU_STORAGE_END]; /* A; its op may be NULL below f64 */
    qcu_storage precision;                      /* that the filter starts in; 0 leaves the choice */
    qcu_hermitian_operator root; /* if its op is set, A is its square, and its pairs are wanted */
    qcu_segments segments;
    double dimension; /* of a segment */
    double tolerance;
    int block, max_restarts;

    const qcu_field *vectors;
    double *values, *residuals; /* [segment][vector] */
    double residual;            /* the largest */
    int restarts;
} qcu_eigenproblem;

typedef enum qcu_lanczos_outcome {
    QCU_LANCZOS_GOES_ON,
    QCU_LANCZOS_ENDED, /* with success or with an error */
    QCU_NEEDS_WIDER_BLOCK,
    QCU_NEEDS_HIGHER_CUT,
    QCU_NEEDS_HIGHER_TOP,
    QCU_NEEDS_MORE_BITS
} qcu_lanczos_outcome;

typedef struct qcu_lanczos {
    qcu_eigenproblem *problem;
    qcu_subspace space;
    qcu_vectors basis, found; /* the first has one more block than `size` */
    qcu_matrices remainder;
    int block, kept, size, filled; /* the last is `size`, unless a cycle has ended early */
    qcu_spectrum_bounds bounds;
    qcu_storage storage; /* of the filter */
    double threshold;    /* on a Ritz pair's relative residual in B */
    double *estimates;
    int amplified; /* the least number of Ritz values above 1 */
} qcu_lanczos;

/* The filters' amplifications of the lowest mode are the cosh of these. The second begins this many
 * times further up, and the third an eighth of the way to the top. These two lower the residual by
 * up to QCU_CLEANING_GAIN. */
enum {
    QCU_FILTER_STRENGTH = 3,
    QCU_CLEANING_STRENGTH = 7,
    QCU_FINISHING_STRENGTH = 2,
    QCU_CLEANING_REACH = 64,
    QCU_CLEANING_GAIN = 2000
};

/* Rounding hides a smaller relative residual in B. */
#define QCU_LEAST_ESTIMATE 3e-15

/* With the cut in the upper half of the spectrum, B is linear and there is nothing to clean. */
QCU_PRIVATE bool qcu_filter_pays(qcu_spectrum_bounds b) { return 2 * b.cut < b.lowest + b.top; }

/* By which the filter's shift of the spectrum raises rounding errors. */
QCU_PRIVATE double qcu_rounding_gain(qcu_spectrum_bounds b) {
    return fmax(fabs(b.lowest), fabs(b.top)) / (b.top - b.lowest);
}

/* Of a filter in a storage: the least threshold that is worth asking of it, and by how much it
 * may split a level of B. */
static const double qcu_least_threshold[QCU_STORAGE_END] = {0, 0, 1e-7, 3e-5},
                    qcu_level_noise[QCU_STORAGE_END] = {0, 1e-11, 1e-5, 1e-4};

/* Most modes are near the top, so a few steps in f64 take out the rounding of f32. */
QCU_PRIVATE void qcu_clean_vectors(qcu_lanczos *l, qcu_storage storage) {
    const qcu_hermitian_operator *in = l->problem->in;
    qcu_spectrum_bounds b = l->bounds;
    if (!qcu_filter_pays(b))
        return;
    b.cut = fmin(b.lowest + QCU_CLEANING_REACH * (b.cut - b.lowest), (b.cut + b.top) / 2);
    qcu_filter filter = qcu_filter_for(b, QCU_CLEANING_STRENGTH);
    qcu_apply_to_vectors(&l->space, &in[storage], &filter, l->found, l->found);
    b.cut = fmax(b.cut, b.lowest + (b.top - b.lowest) / 8);
    filter = qcu_filter_for(b, QCU_FINISHING_STRENGTH);
    qcu_apply_to_vectors(&l->space, &in[QCU_F64], &filter, l->found, l->found);
}

/* Collective: the pairs in the span of `v`. Returns the largest true residual. */
QCU_PRIVATE double qcu_extract_pairs(qcu_lanczos *l, qcu_vectors v) {
    qcu_eigenproblem *p = l->problem;
    const qcu_hermitian_operator *a = p->root.op ? &p->root : &p->in[QCU_F64];
    const int count = l->found.count;
    if (!qcu_rayleigh_ritz(&l->space, a, v, p->root.op ? QCU_BY_MAGNITUDE : QCU_RISING, count))
        return NAN;
    for (int n = 0; n < l->space.products.segments * count; ++n)
        p->values[n] = qcu_ritz_values(&l->space, n / count)[n % count];
    return p->residual =
               qcu_true_residuals(&l->space, a, qcu_some_vectors(v, 0, count), p->residuals);
}

/* Where the wanted pairs end inside a level of A, a vector may mix the root's eigenvalues +x and
 * -x. (root + x) then takes out the second. */
QCU_PRIVATE void qcu_separate_signs(qcu_lanczos *l) {
    const qcu_eigenproblem *p = l->problem;
    for (int i = 0; i < l->found.count; ++i) {
        const qcu_vectors v = qcu_some_vectors(l->found, i, 1);
        const double x = copysign(hypot(p->values[i], p->residuals[i]), p->values[i]);
        if (p->residuals[i] > p->tolerance)
            qcu_copy_vectors(&l->space.products, v,
                             qcu_shifted_images(&l->space, &p->root, v, 1, &x));
    }
}

/* Collective: tries the leading Ritz vectors of B, and if they fall short asks more of them. */
QCU_PRIVATE qcu_lanczos_outcome qcu_try_ritz_vectors(qcu_lanczos *l, double estimate) {
    qcu_eigenproblem *p = l->problem;
    qcu_context *context = p->vectors->context;
    qcu_copy_vectors(&l->space.products, l->found, l->basis);
    const bool rough = l->storage != QCU_F64 && p->tolerance > 1e-7 * l->bounds.top;
    qcu_clean_vectors(l, rough ? QCU_F32 : QCU_F64);
    double residual = qcu_extract_pairs(l, l->found);
    for (int n = 0; !isnan(residual) && n < l->space.products.segments * l->found.count; ++n)
        if ((p->root.op ? p->values[n] * p->values[n] : p->values[n]) > l->bounds.top)
            return QCU_NEEDS_HIGHER_TOP;
    if ((p->root.op || rough) && residual > p->tolerance) {
        if (p->root.op)
            qcu_separate_signs(l);
        qcu_clean_vectors(l, QCU_F64);
        const double mixed = residual;
        residual = qcu_extract_pairs(l, l->found);
        residual = residual > mixed ? mixed : residual;
    }
    if (!(residual > p->tolerance))
        return QCU_LANCZOS_ENDED;
    l->threshold = estimate * fmax(0.5 * p->tolerance / residual, 1e-3);
    if (l->threshold < qcu_least_threshold[l->storage])
        return QCU_NEEDS_MORE_BITS;
    return QCU_CHECK(context, estimate > QCU_LEAST_ESTIMATE, QCU_ERROR_STAGNATED,
                     "the eigensolver has not converged: rounding holds the residual at %.2g, and "
                     "the tolerance is %.2g",
                     p->residual, p->tolerance)
               ? QCU_LANCZOS_GOES_ON
               : QCU_LANCZOS_ENDED;
}

/* |B v - value v| / value of a segment's leading Ritz pairs, from the last block's remainder. */
QCU_PRIVATE void qcu_estimate_residuals(const qcu_lanczos *l, int segment) {
    for (int k = 0; k < l->found.count; ++k) {
        const qcu_complex_f64 *y =
            qcu_matrix_column(l->space.rotation, segment, k) + l->filled - l->block;
        double square = 0;
        for (int j = 0; j < l->block; ++j)
            square +=
                qcu_cmul_f64(qcu_host_dot(y, qcu_matrix_column(l->remainder, segment, j), l->block),
                             y[j])
                    .re;
        l->estimates[k] =
            sqrt(fmax(square, 0)) / fmax(fabs(qcu_ritz_values(&l->space, segment)[k]), 1);
    }
}

typedef struct qcu_lanczos_survey {
    double estimate; /* the largest */
    int amplified;
    bool unresolved, degenerate; /* a block's worth of values may be, or are, one level */
} qcu_lanczos_survey;

/* The level of the last wanted pair need not be whole. */
QCU_PRIVATE qcu_lanczos_survey qcu_survey_ritz_pairs(const qcu_lanczos *l) {
    const int count = l->found.count;
    const double noise = qcu_level_noise[l->storage] * qcu_rounding_gain(l->bounds);
    qcu_lanczos_survey s = {0, count, false, false};
    for (int segment = 0; segment < l->space.products.segments; ++segment) {
        const double *values = qcu_ritz_values(&l->space, segment);
        qcu_estimate_residuals(l, segment);
        for (int k = 0; k < count; ++k) {
            double blur = noise;
            for (int i = k; i < k + l->block && i < count; ++i)
                blur = fmax(blur, l->estimates[i]);
            const double width = 4 * blur * fmax(fabs(values[k]), 1);
            const bool level = k + l->block < count &&
                               values[k] - values[k + l->block - 1] < width &&
                               values[k] - values[count - 1] > (blur > noise ? -1 : width);
            s.unresolved |= level;
            s.degenerate |= level && blur == noise;
            s.estimate = fmax(s.estimate, l->estimates[k]);
            s.amplified = values[k] < 1.02 && k < s.amplified ? k : s.amplified;
        }
    }
    return s;
}

/* Collective: grows the basis from `start` vectors and a block, and finds the Ritz pairs of B.
 * Where that costs little beside a block, it looks after each whether they will do. */
QCU_PRIVATE bool qcu_grow_basis(qcu_lanczos *l, qcu_filter filter, int start) {
    const qcu_eigenproblem *p = l->problem;
    qcu_subspace *s = &l->space;
    const bool watches = (double)filter.degree * l->block * p->dimension > 300 * pow(l->size, 3);
    for (l->filled = start + l->block;; l->filled += l->block) {
        const int n = l->filled;
        const qcu_vectors next = qcu_some_vectors(l->basis, n, l->block);
        const qcu_matrices projection = qcu_columns_from(s->projected, n - l->block);
        qcu_apply_to_vectors(s, &p->in[l->storage], &filter, next,
                             qcu_some_vectors(l->basis, n - l->block, l->block));
        if (!qcu_orthonormalise_block(s, qcu_some_vectors(l->basis, 0, n), next, &projection,
                                      &l->remainder))
            return false;
        if (n < l->size && !(watches && n > l->kept))
            continue;
        qcu_find_ritz_pairs(s, n, QCU_FALLING, l->kept);
        if (n == l->size || qcu_survey_ritz_pairs(l).estimate <= l->threshold)
            return true;
    }
}

/* Collective: grows the basis, and restarts it. */
QCU_PRIVATE qcu_lanczos_outcome qcu_lanczos_cycle(qcu_lanczos *l, int start) {
    qcu_eigenproblem *p = l->problem;
    qcu_subspace *s = &l->space;
    qcu_filter filter = qcu_filter_for(l->bounds, QCU_FILTER_STRENGTH);
    if (!qcu_filter_pays(l->bounds))
        filter.cut = l->bounds.lowest, filter.degree = 1;
    if (!qcu_grow_basis(l, filter, start))
        return QCU_LANCZOS_ENDED;
    qcu_combine(&s->products, qcu_some_vectors(l->basis, 0, l->kept),
                qcu_some_vectors(l->basis, 0, l->filled), s->rotation);
    qcu_copy_vectors(&s->products, qcu_some_vectors(l->basis, l->kept, l->block),
                     qcu_some_vectors(l->basis, l->filled, l->block));
    const qcu_lanczos_survey survey = qcu_survey_ritz_pairs(l);
    const bool starved = qcu_filter_pays(l->bounds) && survey.amplified < l->found.count,
               stuck = starved && survey.amplified <= l->amplified;
    l->amplified = survey.amplified;
    qcu_log(s->products.context, "lanczos: restart %d, block %d, degree %d, estimate %.1e of %.1e",
            p->restarts, l->block, filter.degree, survey.estimate, l->threshold);
    if (survey.degenerate)
        return QCU_NEEDS_WIDER_BLOCK;
    if (stuck && !survey.unresolved)
        return QCU_NEEDS_HIGHER_CUT;

    /* The trial uses the same matrices. */
    for (int n = 0; n < s->products.segments * l->kept; ++n)
        l->estimates[l->size + n] = qcu_ritz_values(s, n / l->kept)[n % l->kept];
    const qcu_lanczos_outcome outcome =
        survey.estimate <=
                    fmax(l->threshold, fmax(qcu_least_threshold[l->storage], QCU_LEAST_ESTIMATE)) &&
                !starved && !survey.unresolved
            ? qcu_try_ritz_vectors(l, survey.estimate)
            : QCU_LANCZOS_GOES_ON;
    for (int n = 0; n < s->products.segments * l->kept; ++n) {
        qcu_complex_f64 *column = qcu_matrix_column(s->projected, n / l->kept, n % l->kept);
        memset(column, 0, sizeof *column * (size_t)l->kept);
        column[n % l->kept].re = l->estimates[l->size + n];
    }
    return outcome;
}

/* Collective: one run from a random block. */
QCU_PRIVATE qcu_lanczos_outcome qcu_run_lanczos(qcu_lanczos *l) {
    qcu_eigenproblem *p = l->problem;
    qcu_context *context = p->vectors->context;
    const qcu_vectors first = qcu_some_vectors(l->basis, 0, l->block);
    qcu_lanczos_outcome outcome = QCU_LANCZOS_GOES_ON;
    l->amplified = -1;
    qcu_draw_vectors(&l->space, first);
    if (!qcu_orthonormalise_all(&l->space, first))
        return QCU_LANCZOS_ENDED;
    for (int start = 0; outcome == QCU_LANCZOS_GOES_ON; start = l->kept) {
        if (!QCU_CHECK(context, p->restarts < p->max_restarts, QCU_ERROR_MAX_ITERATIONS,
                       "the eigensolver has not converged after %d restarts", p->restarts))
            return QCU_LANCZOS_ENDED;
        ++p->restarts;
        outcome = qcu_lanczos_cycle(l, start);
    }
    return outcome;
}

/* Collective: a basis as large as the whole space needs no iteration. */
QCU_PRIVATE void qcu_diagonalise_whole_space(qcu_lanczos *l) {
    const qcu_eigenproblem *p = l->problem;
    qcu_draw_vectors(&l->space, l->basis);
    const double residual = qcu_extract_pairs(l, l->basis);
    qcu_copy_vectors(&l->space.products, l->found, l->basis);
    if (!isnan(residual))
        QCU_CHECK(p->vectors->context, residual <= p->tolerance, QCU_ERROR_STAGNATED,
                  "the eigensolver has not converged: the residual is %.2g in the whole space, and "
                  "the tolerance %.2g",
                  residual, p->tolerance);
}

/* What 16 bits mix in from just above the cut, no cleaning takes out. */
QCU_PRIVATE bool qcu_has_bits_enough(const qcu_lanczos *l) {
    return l->threshold >= 10 * qcu_least_threshold[l->storage] * qcu_rounding_gain(l->bounds) &&
           (l->storage != QCU_I16 ||
            l->problem->tolerance > 5e-4 * (l->bounds.cut - l->bounds.lowest));
}

/* Collective. The count is padded for the scatter of a one-vector estimate. */
QCU_PRIVATE bool qcu_prepare_filter(qcu_lanczos *l) {
    const qcu_eigenproblem *p = l->problem;
    const double count = l->found.count, segments = l->space.products.segments;
    double *room = QCU_NEW(p->vectors->context, double, QCU_BOUNDS_ROOM);
    const double wanted = segments * (1.2 * count + 3 * sqrt(count) + 6);
    bool bounded = true, resolved = false;
    for (int storage = p->in[QCU_F32].op ? QCU_F32 : QCU_F64; bounded && !resolved; --storage) {
        qcu_field singles[3];
        qcu_work_fields(&l->space, (qcu_storage)storage, 1, singles);
        bounded = qcu_find_bounds(&p->in[storage], singles, wanted, segments * p->dimension,
                                  &l->space.random, room, &l->bounds);
        resolved =
            storage == QCU_F64 || l->bounds.cut - l->bounds.lowest > 1e-5 * fabs(l->bounds.top);
    }
    qcu_host_free(room);
    if (!bounded)
        return false;
    const double range = l->bounds.top - l->bounds.lowest;
    const double per_error = p->root.op
                                 ? sqrt(l->bounds.top) / 10
                                 : l->bounds.cut - l->bounds.lowest + range / QCU_CLEANING_GAIN;
    l->threshold = fmin(1e-3, p->tolerance / per_error);
    l->storage = p->precision ? p->precision : qcu_fastest_storage(p->vectors->context);
    while (!p->in[l->storage].op || (!p->precision && !qcu_has_bits_enough(l)))
        l->storage = (qcu_storage)(l->storage - 1);
    return true;
}

/* Collective: takes the memory for the present block, and runs. The caller's vectors hold those
 * that are found, in the order of the segments until the end. */
QCU_PRIVATE qcu_lanczos_outcome qcu_attempt_lanczos(qcu_lanczos *l) {
    qcu_eigenproblem *p = l->problem;
    qcu_context *context = p->vectors->context;
    const qcu_field *like = &p->in[QCU_F64].op->like;
    const int count = l->found.count, b = l->block;
    l->kept = count + (int)fmax(b, 0.25 * count);
    l->kept += (b - l->kept % b) % b;
    l->size = l->kept + b * (int)fmax(4, ceil(0.4 * count / b));
    const bool whole = l->size + 2 * b > p->dimension;
    const int vectors = whole ? (int)p->dimension : l->size + b;
    qcu_scope scope = qcu_scope_open(context);
    l->basis = qcu_take_vectors(&scope, like, vectors);
    l->space =
        qcu_take_subspace(&scope, like, p->segments, (int)fmax(vectors, fmax(b, like->columns)),
                          (int)fmax(b, like->columns));
    l->remainder = qcu_new_matrices(&l->space, l->space.gram.stride, l->space.gram.stride);
    l->estimates = QCU_NEW(context, double, (int64_t)l->size *(1 + l->space.products.segments));
    qcu_lanczos_outcome outcome = QCU_LANCZOS_ENDED;
    const bool ready = qcu_all_ok(context, true);
    if (ready && whole)
        qcu_diagonalise_whole_space(l);
    else if (ready && (l->threshold != 0 || qcu_prepare_filter(l)))
        outcome = qcu_run_lanczos(l);
    for (int i = 0; ready && outcome == QCU_LANCZOS_ENDED && p->segments && i < count; ++i) {
        const qcu_field own = qcu_column_view(p->vectors, i, 1),
                        ordered = qcu_column_view(&l->space.fields[0], 0, 1);
        qcu_move_vectors(p->segments, QCU_TO_FIELD, qcu_some_vectors(l->found, i, 1), &ordered);
        qcu_convert(&ordered, &own);
    }
    qcu_host_free(l->estimates);
    qcu_host_free(l->remainder.first);
    qcu_end_subspace(&l->space);
    qcu_scope_park(&scope);
    return outcome;
}

/* Collective. */
QCU_PRIVATE bool qcu_solve_eigenproblem(qcu_eigenproblem *p) {
    qcu_lanczos l = QCU_ZEROED;
    l.problem = p;
    l.found = qcu_columns_as_vectors(p->vectors);
    l.block = p->block;
    for (qcu_lanczos_outcome outcome; (outcome = qcu_attempt_lanczos(&l)) != QCU_LANCZOS_ENDED;) {
        qcu_spectrum_bounds *b = &l.bounds;
        if (outcome == QCU_NEEDS_WIDER_BLOCK)
            l.block = (int)fmin(4 * l.block, l.found.count);
        else if (outcome == QCU_NEEDS_HIGHER_CUT)
            b->cut = fmin(2 * b->cut - b->lowest, (b->cut + b->top) / 2);
        else if (outcome == QCU_NEEDS_HIGHER_TOP)
            b->top += (b->top - b->lowest) / 2;
        else
            l.storage = (qcu_storage)(l.storage - 1);
    }
    return qcu_all_ok(p->vectors->context, true);
}

#endif
