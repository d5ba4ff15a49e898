/* The best rational approximation of x^p on a range, in the relative error. At p = +-1/2 that is
 * Zolotarev's. A rational function that interpolates a power at positive nodes has simple negative
 * poles and zeros, and Thiele's continued fraction finds it stably. So Remez's exchange works on
 * the nodes: they move until the error between them is level. */
#ifndef QCU_HMC_RATIONAL_H
#define QCU_HMC_RATIONAL_H

#include "../lattice/context.h"
#include "api.h"

enum { QCU_MOST_NODES = 2 * QCU_MAX_POLES + 1 };

/* x^power = d_0 + (x - x_0) / (d_1 + (x - x_1) / ...), for a positive power. */
typedef struct qcu_continued_fraction {
    int count;
    long double power, lowest, highest, x[QCU_MOST_NODES], d[QCU_MOST_NODES];
    double turns[QCU_MOST_NODES + 2]; /* the range's ends, and the nodes between them */
} qcu_continued_fraction;

/* A turn from 0 to 1 crosses the range, with ln x as the cosine of Chebyshev's angle. */
QCU_PRIVATE long double qcu_point_of_range(const qcu_continued_fraction *f, double turn) {
    return f->lowest * powl(f->highest / f->lowest, (1 - cos(QCU_PI * turn)) / 2);
}

QCU_PRIVATE void qcu_interpolate_power(qcu_continued_fraction *f) {
    for (int j = 0; j < f->count; ++j) {
        f->x[j] = qcu_point_of_range(f, f->turns[j + 1]);
        f->d[j] = powl(f->x[j], f->power);
        for (int k = 0; k < j; ++k)
            f->d[j] = (f->x[j] - f->x[k]) / (f->d[j] - f->d[k]);
    }
}

/* The numerator at x, or with `first` = 1 the denominator. */
QCU_PRIVATE long double qcu_continuant(const qcu_continued_fraction *f, int first, long double x) {
    long double value = 1, former = 0;
    for (int k = f->count - 1; k >= first; --k) {
        const long double next = f->d[k] * value + (x - f->x[k]) * former;
        former = value;
        value = next;
    }
    return value;
}

/* An error e falls as exp(-1 / width), so a width scaled by (mean / e)^(1 / |ln mean|) levels it.
 */
QCU_PRIVATE void qcu_level_errors(qcu_continued_fraction *f) {
    const int gaps = f->count + 1;
    for (int j = 0; j <= gaps; ++j)
        f->turns[j] = fmin(1, fmax(0, (j - 0.5) / f->count));
    for (int round = 0; round < 300; ++round) {
        double logs[QCU_MOST_NODES + 1], widths[QCU_MOST_NODES + 1], mean = 0, spread = 0, sum = 0;
        qcu_interpolate_power(f);
        for (int j = 0; j < gaps; ++j) {
            const long double x = qcu_point_of_range(f, j == 0 ? 0
                                                        : j == gaps - 1
                                                            ? 1
                                                            : (f->turns[j] + f->turns[j + 1]) / 2),
                              ratio = qcu_continuant(f, 0, x) / qcu_continuant(f, 1, x);
            logs[j] = log(fabs((double)(ratio / powl(x, f->power) - 1)) + 1e-19);
            mean += logs[j] / gaps;
        }
        for (int j = 0; j < gaps; ++j) {
            spread = fmax(spread, fabs(logs[j] - mean));
            widths[j] = (f->turns[j + 1] - f->turns[j]) * exp((mean - logs[j]) / (2 - mean));
            sum += widths[j];
        }
        if (spread < 1e-3)
            return;
        for (int j = 0; j < gaps - 1; ++j)
            f->turns[j + 1] = f->turns[j] + widths[j] / sum;
    }
    qcu_interpolate_power(f);
}

/* The t, rising, at which a continuant of -t vanishes. False if rounding has hidden one. */
QCU_PRIVATE bool qcu_find_negative_roots(const qcu_continued_fraction *f, int first,
                                         long double *roots) {
    const long double step = 1.0625L;
    long double t = 1e-9L * f->lowest;
    int found = 0;
    for (bool sign = qcu_continuant(f, first, -t) > 0;
         t < 1e9L * f->highest && found < f->count / 2;) {
        long double below = t, above = t *= step;
        if (sign == (qcu_continuant(f, first, -above) > 0))
            continue;
        for (int bit = 0; bit < 62; ++bit) {
            const long double middle = (below + above) / 2;
            *(sign == (qcu_continuant(f, first, -middle) > 0) ? &below : &above) = middle;
        }
        roots[found++] = below;
        sign = !sign;
    }
    return found == f->count / 2;
}

QCU_API double qcu_rational_value(const qcu_rational *rational, double x) {
    long double sum = rational->constant;
    for (int k = 0; k < rational->poles; ++k)
        sum += rational->residues[k] / ((long double)x + rational->shifts[k]);
    return (double)sum;
}

/* The partial fractions, and their error as they stand in double: infinite if there are none. */
QCU_PRIVATE void qcu_split_fraction(const qcu_continued_fraction *f, qcu_rational *r) {
    long double zeros[QCU_MAX_POLES] = {0}, poles[QCU_MAX_POLES] = {0};
    r->poles = f->count / 2;
    r->error = INFINITY;
    if (!qcu_find_negative_roots(f, r->power < 0, zeros) ||
        !qcu_find_negative_roots(f, r->power > 0, poles))
        return;
    const long double node = f->x[r->poles];
    long double constant = powl(node, r->power);
    for (int k = 0; k < r->poles; ++k)
        constant *= (node + poles[k]) / (node + zeros[k]);
    r->constant = (double)constant;
    for (int k = 0; k < r->poles; ++k) {
        long double residue = constant;
        for (int j = 0; j < r->poles; ++j)
            residue *= (zeros[j] - poles[k]) / (j == k ? 1 : poles[j] - poles[k]);
        r->shifts[k] = (double)poles[k];
        r->residues[k] = (double)residue;
    }
    double largest = 0;
    for (int n = 0; n <= 32 * (f->count + 1); ++n) {
        const double *turn = &f->turns[n / 32],
                     x = (double)qcu_point_of_range(
                         f, n % 32 ? turn[0] + (turn[1] - turn[0]) * (n % 32) / 32 : turn[0]),
                     error = fabs(qcu_rational_value(r, x) / pow(x, r->power) - 1);
        largest = error <= largest ? largest : error;
    }
    r->error = 1.002 * largest; /* for what lies between the samples */
}

/* n poles have an error of about 4 sin(pi p) exp(-(2 n + 1) pi^2 / ln(16 highest / lowest)). */
QCU_PRIVATE bool qcu_approximate_power(qcu_context *context, double power, double lowest,
                                       double highest, double error, qcu_rational *rational) {
    qcu_continued_fraction f = QCU_ZEROED;
    qcu_rational r = QCU_ZEROED;
    r.power = power;
    f.power = fabs(power);
    f.lowest = r.lowest = lowest;
    f.highest = r.highest = highest;
    r.error = INFINITY;
    const double nodes =
        log(4 * sin(QCU_PI * fabs(power)) / error) * log(16 * highest / lowest) / (QCU_PI * QCU_PI);
    const int first = (int)fmax(1, nodes / 2 - 1);
    for (int n = first; n <= QCU_MAX_POLES && n < first + 4 && !(r.error <= error); ++n) {
        f.count = 2 * n + 1;
        qcu_level_errors(&f);
        qcu_split_fraction(&f, &r);
    }
    if (r.error <= error)
        *rational = r;
    return QCU_REQUIRE(context, r.error <= error,
                       "%d poles in double precision cannot give x^%g from %g to %g within %g",
                       QCU_MAX_POLES, power, lowest, highest, error);
}

QCU_PRIVATE bool qcu_check_rational_error(qcu_context *context, double error, const char *name) {
    return QCU_REQUIRE(context, error >= 1e-14 && error <= 0.1,
                       "%s is %g, but must be from 1e-14 to 0.1", name, error);
}

QCU_PRIVATE bool qcu_check_rational_range(qcu_context *context, double lowest, double highest) {
    return QCU_REQUIRE(context, lowest >= 1e-20 && highest >= 2 * lowest && highest <= 1e20,
                       "the range is %g to %g, but must span a factor 2 within 1e-20 to 1e20",
                       lowest, highest);
}

QCU_API qcu_status qcu_rational_approximate(qcu_context *context, double power, double lowest,
                                            double highest, double error, qcu_rational *rational) {
    if (qcu_enter(context, __func__) && QCU_REQUIRE_SET(context, rational) &&
        QCU_REQUIRE(context, fabs(power) >= 1e-3 && fabs(power) <= 0.999,
                    "power is %g, but its magnitude must be from 0.001 to 0.999", power) &&
        qcu_check_rational_range(context, lowest, highest) &&
        qcu_check_rational_error(context, error, "error"))
        qcu_approximate_power(context, power, lowest, highest, error, rational);
    return qcu_leave(context);
}

#endif
