/* When an iteration takes a reliable update, and when it stops. Runs on the host and the device.
 *
 * A method iterates r. Whenever that has fallen far enough, it is replaced by the true residual
 * b - A x in f64, while the method keeps its search directions. */
#ifndef QCU_SOLVE_PROGRESS_H
#define QCU_SOLVE_PROGRESS_H

#include "../site/api.h"

/* A residual that falls quickly belongs to a well-conditioned system, and drifts little. */
enum { QCU_QUICK_ITERATIONS = 40 };

typedef struct qcu_progress {
    double target2, fall2; /* an update is due at the target, or fall2 below the last peak */
    double quick_fall2; /* ... but within QCU_QUICK_ITERATIONS of the last, only this far below */
    int budget;
    int patience; /* iterations without halving the residual after which to give up */
    /* Unless `allowance` is 0, give up once the iterations foreseen in all exceed it, plus `credit`
     * times those already made. A credit of a quarter or less means that others wait for the
     * verdict, so the run also stops once it has safely gone a third of the way. */
    double credit;
    int allowance;

    bool started, stopping;
    bool arrived;  /* at the target by more than the drift, so that no update need confirm it */
    bool too_slow; /* it stopped on the forecast */
    int iterations, marked_at, updated_at, updates, strikes;
    double first2, r2, peak2, mark2, best_true2;
} qcu_progress;

/* The pace so far, carried on to the target. The first digits come almost free, and are left out.
 */
QCU_INLINE double qcu_foreseen_iterations(const qcu_progress *p) {
    const double gained = log10(p->first2 / fmin(p->r2, p->mark2)) / 2,
                 wanted = log10(p->first2 / p->target2) / 2, left_out = fmin(1.5, 0.45 * gained);
    return p->iterations * (wanted - left_out) / (gained - left_out);
}

/* Counts an iteration that left |r|^2 = r2. True if an update is due. */
QCU_INLINE bool qcu_count_iteration(qcu_progress *p, double r2) {
    ++p->iterations;
    p->r2 = r2;
    p->peak2 = fmax(p->peak2, r2);
    if (r2 < p->mark2 / 4) {
        p->mark2 = r2;
        p->marked_at = p->iterations;
    }
    const bool diverged = !(r2 < 1e16 * p->mark2);
    if (p->allowance > 0 && p->iterations % 4 == 0) {
        const double foreseen = qcu_foreseen_iterations(p);
        const bool affordable = foreseen <= p->allowance + p->credit * p->iterations;
        p->too_slow = !affordable && p->iterations >= 32 + p->allowance / 32;
        p->stopping |= affordable && p->credit <= 0.25 && foreseen < 3 * p->iterations;
    }
    p->stopping |= p->too_slow || diverged || p->iterations >= p->budget ||
                   p->iterations - p->marked_at > p->patience + p->marked_at / 2;
    const bool quick = p->iterations - p->updated_at < QCU_QUICK_ITERATIONS;
    const double drift2 = (quick ? p->quick_fall2 : p->fall2) * p->peak2;
    p->arrived = r2 + 4 * drift2 <= p->target2;
    p->stopping |= p->arrived;
    return p->stopping || r2 <= p->target2 || r2 < drift2;
}

/* Takes a true |r|^2, the first being |b|^2. Stops at the target, or when rounding has three times
 * kept the true residual from following the iterated one. */
QCU_INLINE void qcu_count_update(qcu_progress *p, double true2) {
    if (!p->started) {
        /* Below the lower bound, a new start from the true residual does better. */
        p->target2 = fmax(fmin(p->target2, true2 / 16), 1e-30 * true2);
        p->first2 = p->mark2 = p->best_true2 = true2;
        p->started = true;
    } else {
        ++p->updates;
        p->strikes += !(true2 < p->best_true2 / 4) && !(true2 < 4 * p->r2 && p->r2 > p->target2);
        p->best_true2 = fmin(p->best_true2, true2);
    }
    p->stopping |= !(true2 > p->target2) || p->strikes >= 3 || p->budget <= 0;
    p->r2 = p->peak2 = true2;
    p->updated_at = p->iterations;
}

#endif
