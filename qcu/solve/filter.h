/* The polynomial filter of an eigensolver, and the bounds of the spectrum that it needs.
 *
 * Chebyshev's polynomial stays within [-1, 1] from `cut` to the top of the spectrum, and grows fast
 * below. A Lanczos run on one random vector finds both: its Ritz values and the squares of their
 * first components are a Gauss quadrature for the density of eigenvalues. */
#ifndef QCU_SOLVE_FILTER_H
#define QCU_SOLVE_FILTER_H

#include "../blas/run.h"
#include "../field/sources.h"
#include "../site/hermitian.h"
#include "linear_operator.h"
#include "vectors.h"

/* sign A, with A an operator in a mode. It counts the columns that it is applied to. */
typedef struct qcu_hermitian_operator {
    const qcu_linear_operator *op;
    qcu_mode mode;
    double sign;
    int64_t *applications;
} qcu_hermitian_operator;

/* Without the sign. */
QCU_PRIVATE void qcu_apply_hermitian(const qcu_hermitian_operator *a, const qcu_field *out,
                                     const qcu_field *in) {
    qcu_apply_operator(a->op, a->mode, out, in);
    *a->applications += in->columns;
}

typedef struct qcu_spectrum_bounds {
    double lowest, cut, top;
} qcu_spectrum_bounds;

typedef struct qcu_filter {
    double cut, top;
    int degree;
} qcu_filter;

/* It amplifies the lowest eigenvalue by at least cosh `strength`. */
QCU_PRIVATE qcu_filter qcu_filter_for(qcu_spectrum_bounds b, double strength) {
    const double rate = acosh(1 + 2 * (b.cut - b.lowest) / (b.top - b.cut));
    const qcu_filter filter = {b.cut, b.top, (int)fmin(ceil(strength / rate), 1e5)};
    return filter;
}

/* Filters fields[0], and returns the one of the three that holds the result. */
QCU_PRIVATE const qcu_field *qcu_apply_filter(const qcu_hermitian_operator *a, qcu_filter f,
                                              const qcu_field fields[3]) {
    const double slope = -2 * a->sign / (f.top - f.cut), offset = (f.top + f.cut) / (f.top - f.cut);
    for (int k = 0; k < f.degree; ++k) {
        const qcu_field *last = &fields[k % 2], *next = &fields[1 - k % 2];
        qcu_apply_hermitian(a, k ? &fields[2] : next, last);
        if (k == 0)
            qcu_combine_three(slope, next, offset, last, 0, last);
        else
            qcu_combine_three(-1, next, 2 * slope, &fields[2], 2 * offset, last);
    }
    return &fields[f.degree % 2];
}

/* From `steps` coefficients: the cut is the first Ritz value clear of those that hold this share of
 * all eigenvalues. `room` has 3 steps. */
QCU_PRIVATE qcu_spectrum_bounds qcu_read_bounds(const double *alpha, const double *beta, int steps,
                                                double share, double *room) {
    double *node = room;
    const qcu_tridiagonal t = {node, room + steps, room + 2 * (ptrdiff_t)steps, steps, 1};
    for (int i = 0; i < steps; ++i) {
        t.diagonal[i] = alpha[i];
        t.beside[i] = beta[i];
        t.rows[i] = i == 0;
    }
    qcu_diagonalise_tridiagonal(t, QCU_RISING);
    const double highest = node[steps - 1],
                 range = fmax(highest - node[0], fmax(1e-6 * fabs(highest), 1e-100));
    int last = 0, next = 0;
    for (; last < steps - 1 && (share -= t.rows[last] * t.rows[last]) > 0; ++last)
        continue;
    while (next < steps && node[next] < node[last] + 0.05 * (node[last] - node[0]) + 1e-9 * range)
        ++next;
    const qcu_spectrum_bounds b = {node[0], next < steps ? node[next] : highest + 0.02 * range,
                                   highest + 0.04 * range};
    return b;
}

/* An eigenvalue below x has a weight of at most 1 / sum p_k(x)^2 in the starting vector, with
 * Lanczos' polynomials p_k and x below all Ritz values. Its mean weight is 1 / dimension, so this
 * is wrong once in a million times that there is one. */
QCU_PRIVATE bool qcu_nothing_below(double x, const double *alpha, const double *beta, int steps,
                                   double dimension) {
    double p = 1, former = 0, sum = 1;
    for (int k = 0; k < steps && sum < 1e6 * dimension; ++k) {
        const double next = ((x - alpha[k]) * p - (k ? beta[k - 1] * former : 0)) / beta[k];
        former = p;
        p = next;
        sum += p * p;
    }
    return sum >= 1e6 * dimension;
}

enum { QCU_MOST_BOUND_STEPS = 32768, QCU_BOUNDS_ROOM = 5 * QCU_MOST_BOUND_STEPS };

/* Collective. `fields` are three single columns. It runs until no eigenvalue can lie below `lowest`
 * by a third of the way to the cut; or, if none are wanted, below half of `lowest`. */
QCU_PRIVATE bool qcu_find_bounds(const qcu_hermitian_operator *a, const qcu_field fields[3],
                                 double wanted, double dimension, qcu_random *random,
                                 double room[QCU_BOUNDS_ROOM], qcu_spectrum_bounds *bounds) {
    qcu_context *context = fields->context;
    double *alpha = room, size = 0;
    bool ok = qcu_all_ok(context, alpha != NULL);
    if (ok) {
        qcu_fill_noise(&fields[0], QCU_NOISE_COMPLEX_Z2, random);
        QCU_BLAS(ax, qcu_reals(1 / sqrt(qcu_norm2_of(&fields[0])), 0, 0), &fields[0]);
    }
    for (int k = 0, check = 24; ok; ++k) {
        const qcu_field *v = &fields[k % 3], *w = &fields[(k + 1) % 3];
        double *beta = alpha + QCU_MOST_BOUND_STEPS, sums[2];
        qcu_apply_hermitian(a, w, v);
        QCU_BLAS(dot, QCU_NO_COEFFICIENTS, v, w);
        qcu_collect_sums(context, sums, 2);
        if (k > 0)
            QCU_BLAS(axpy, qcu_reals(-beta[k - 1], 0, 0), &fields[(k + 2) % 3], w);
        QCU_BLAS(axpy_norm2, qcu_reals(-sums[0], 0, 0), v, w);
        alpha[k] = a->sign * sums[0];
        beta[k] = sqrt(qcu_real_sum(context));
        size = fmax(size, fabs(alpha[k]) + beta[k]);
        ok = qcu_check_finite(context, &beta[k], 1, "the operator's result") &&
             QCU_REQUIRE(context,
                         fabs(sums[1]) <=
                             (v->storage == QCU_F64 ? 1e-6 : 1e-4) * size / sqrt(dimension),
                         "the operator is not Hermitian");
        const bool exhausted = beta[k] <= (v->storage == QCU_F64 ? 1e-10 : 1e-6) * size ||
                               k + 1 == QCU_MOST_BOUND_STEPS;
        if (ok && (exhausted || k + 1 == check)) {
            *bounds = qcu_read_bounds(alpha, beta, k + 1, wanted / dimension,
                                      beta + QCU_MOST_BOUND_STEPS);
            const double limit = wanted > 0 ? bounds->lowest - (bounds->cut - bounds->lowest) / 3
                                            : bounds->lowest / 2;
            if (exhausted || (wanted == 0 && limit < 1e-13 * size) ||
                qcu_nothing_below(limit, alpha, beta, k + 1, dimension))
                break;
            check += check / 4;
        }
        QCU_BLAS(ax, qcu_reals(1 / beta[k], 0, 0), w);
    }
    return qcu_all_ok(context, ok);
}

#endif
