/* Noisy estimators: each is Re noise^+ O xi, with xi = G^-1 noise. */
#ifndef QCU_INVERT_ESTIMATORS_H
#define QCU_INVERT_ESTIMATORS_H

#include "calls.h"

enum { QCU_ESTIMATED = 4, QCU_NOISE_BATCH = 3 };

/* Welford's running sums. */
typedef struct qcu_running_mean {
    double mean, scatter;
    int count;
} qcu_running_mean;

QCU_PRIVATE void qcu_add_sample(qcu_running_mean *m, double value) {
    const double step = value - m->mean;
    m->mean += step / ++m->count;
    m->scatter += step * (value - m->mean);
}

QCU_PRIVATE qcu_estimate qcu_estimate_of(const qcu_running_mean *m) {
    const qcu_estimate estimate = {
        m->mean, m->count > 1 ? sqrt(m->scatter / (m->count - 1) / m->count) : (double)NAN};
    return estimate;
}

typedef struct qcu_estimator {
    qcu_prepared_form hop;
    qcu_allocation factors[2]; /* of the hops in time and of their derivative by mu */
    qcu_field noise, xi, image;
    qcu_running_mean means[QCU_ESTIMATED];
    int iterations;
} qcu_estimator;

/* Takes one vector into the running sums. */
QCU_PRIVATE void qcu_estimate_with(qcu_estimator *e, const qcu_field *noise, const qcu_field *xi) {
    qcu_context *context = noise->context;
    const double hop = e->hop.dirac->couplings.hop,
                 volume = qcu_live_volume(context) * noise->shape.copies;
    /* dG/dj for real j; it has no four-spin counterpart. */
    qcu_diagonal source = QCU_ZEROED;
    source.twist = noise->shape.copies == 2 ? hop : 0;
    source.off.im = -1;
    QCU_BLAS(real_dot, QCU_NO_COEFFICIENTS, noise, xi);
    for (int parity = 0; parity < 2; ++parity) {
        const qcu_field out = qcu_parity_view(&e->image, parity), in = qcu_parity_view(xi, parity);
        qcu_apply_diagonal(&source, QCU_PLAIN, &out, &in, qcu_all_columns());
    }
    QCU_BLAS(real_dot, QCU_NO_COEFFICIENTS, noise, &e->image);
    for (int i = 0; i < 2; ++i) {
        e->hop.hopping.factors = e->factors[i].data;
        qcu_apply_operator(&e->hop.op, QCU_PLAIN, &e->image, xi);
        QCU_BLAS(real_dot, QCU_NO_COEFFICIENTS, noise, &e->image);
    }
    const double weights[QCU_ESTIMATED] = {0.5, 1, -hop, -hop};
    double sums[QCU_ESTIMATED];
    qcu_collect_sums(context, sums, QCU_ESTIMATED);
    for (int k = 0; k < QCU_ESTIMATED; ++k)
        qcu_add_sample(&e->means[k], weights[k] * sums[k] / volume);
}

QCU_PRIVATE bool qcu_estimate_columns(qcu_estimator *e, const qcu_field *noise,
                                      const qcu_solve_params *params) {
    for (int first = 0; first < noise->columns; first += e->xi.columns) {
        const qcu_field given = qcu_column_view(noise, first, e->xi.columns),
                        sources = qcu_column_view(&e->noise, 0, given.columns),
                        solutions = qcu_column_view(&e->xi, 0, given.columns);
        qcu_solve_result results[QCU_NOISE_BATCH];
        qcu_convert(&given, &sources);
        if (!qcu_solve_inside(e->hop.dirac, &solutions, &sources, params, results))
            return false;
        for (int i = 0; i < given.columns; ++i) {
            const qcu_field source = qcu_column_view(&sources, i, 1),
                            xi = qcu_column_view(&solutions, i, 1);
            qcu_estimate_with(e, &source, &xi);
            e->iterations += results[i].iterations;
        }
    }
    return qcu_all_ok(noise->context, true);
}

QCU_PRIVATE bool qcu_check_estimator_solves(qcu_context *context, const qcu_solve_params *p) {
    return QCU_REQUIRE(context, !p || (!p->form && !p->mode && !p->use_guess),
                       "params.form, mode and use_guess must be zero");
}

QCU_PRIVATE bool qcu_check_estimator(qcu_context *context, const qcu_dirac *dirac,
                                     const qcu_field *noise, const qcu_solve_params *p) {
    return qcu_check_wilson(context, dirac) && qcu_check_spinor(context, noise, "noise") &&
           QCU_MATCH(context, noise->sites == QCU_ALL_SITES, "noise must be on all sites") &&
           QCU_MATCH(context, noise->shape.copies == 2 || !qcu_has_diquark(&dirac->params),
                     "with a diquark source, noise must be a Gor'kov field") &&
           qcu_check_estimator_solves(context, p);
}

QCU_API qcu_status qcu_measure_quarks(qcu_context *context, qcu_dirac *dirac,
                                      const qcu_field *noise, const qcu_solve_params *params,
                                      qcu_quark_observables *observables) {
    if (!QCU_BEGIN(context, qcu_check_estimator(context, dirac, noise, params) &&
                                QCU_REQUIRE_SET(context, observables)))
        return qcu_leave(context);
    const int batch = QCU_ON_GPU && noise->columns >= QCU_NOISE_BATCH ? QCU_NOISE_BATCH : 1;
    qcu_estimator e = QCU_ZEROED;
    qcu_scope scope = qcu_scope_open(context);
    e.noise = qcu_take_field(&scope, noise, QCU_F64, batch);
    e.xi = qcu_take_like(&scope, &e.noise);
    e.image = qcu_take_field(&scope, noise, QCU_F64, 1);
    if (qcu_all_ok(context,
                   qcu_upload_factors(dirac, QCU_TIME_HOPS, NULL, QCU_F64, &e.factors[0]) &&
                       qcu_upload_factors(dirac, QCU_CURRENT_HOPS, NULL, QCU_F64, &e.factors[1])) &&
        qcu_prepare_wilson(&e.hop, &scope, dirac, QCU_HOP, QCU_PLAIN, &e.image, QCU_EXACT_LINKS) &&
        qcu_estimate_columns(&e, noise, params)) {
        qcu_estimate *const estimates[QCU_ESTIMATED] = {
            &observables->chiral_condensate, &observables->diquark_condensate,
            &observables->energy_density, &observables->number_density};
        for (int k = 0; k < QCU_ESTIMATED; ++k)
            *estimates[k] = qcu_estimate_of(&e.means[k]);
        observables->iterations = e.iterations;
    }
    qcu_scope_close(&scope);
    for (int i = 0; i < 2; ++i)
        qcu_pool_give_back(&context->pool, &e.factors[i]);
    return qcu_leave(context);
}

#endif
