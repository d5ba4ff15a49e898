/* Disconnected loops: tr[G S(x, x)] is the mean over noise eta of eta(x)^+ G (S eta)(x), summed
 * over the parts of a dilution. */
#ifndef QCU_MEASURE_QUARKS_DISCONNECTED_H
#define QCU_MEASURE_QUARKS_DISCONNECTED_H

#include "mesons.h"
#include "propagator.h"
#include "sources.h"

typedef struct qcu_loop_job {
    qcu_pair_job pairs;
    qcu_dirac *dirac;
    qcu_dilution dilution;
    qcu_solve_params solve;
    qcu_field noise, sources, solutions;
} qcu_loop_job;

/* Collective: adds the estimate of one noise vector. */
QCU_PRIVATE bool qcu_estimate_loops(qcu_loop_job *job, qcu_random *random,
                                    qcu_complex_f64 *sample) {
    const int parts = qcu_dilution_parts(&job->noise, &job->dilution);
    qcu_fill_noise(&job->noise, QCU_NOISE_COMPLEX_Z2, random);
    for (int first = 0; first < parts; first += job->sources.columns) {
        const qcu_field sources = qcu_column_view(&job->sources, 0, parts - first),
                        solutions = qcu_column_view(&job->solutions, 0, parts - first);
        qcu_solve_result results[QCU_MAX_BATCH];
        qcu_dilute(&sources, &job->noise, &job->dilution, first);
        if (!qcu_solve_quark_columns(job->dirac, &solutions, &sources, &job->solve, results) ||
            !qcu_contract_pairs(&job->pairs, &solutions, &sources, QCU_PLAIN_COLUMNS, sample))
            return false;
    }
    return true;
}

/* Welford's running sums, on real and imaginary parts alike. */
QCU_PRIVATE void qcu_average_loops(qcu_loop_job *job, int vectors, qcu_random *random,
                                   double *means, double *errors) {
    qcu_context *context = job->dirac->context;
    const int64_t reals = 2 * qcu_pair_results(&job->pairs);
    double *sample = QCU_NEW(context, double, reals);
    bool ok = qcu_all_ok(context, sample != NULL);
    for (int done = 1; ok && done <= vectors; ++done) {
        ok = qcu_estimate_loops(job, random, (qcu_complex_f64 *)sample);
        for (int64_t k = 0; ok && k < reals; sample[k++] = 0) {
            const double former = done == 1 ? 0 : means[k];
            means[k] = former + (sample[k] - former) / done;
            errors[k] = (done == 1 ? 0 : errors[k]) + (sample[k] - former) * (sample[k] - means[k]);
        }
    }
    for (int64_t k = 0; ok && k < reals; ++k)
        errors[k] = sqrt(fmax(errors[k], 0) / (vectors - 1) / vectors);
    qcu_host_free(sample);
}

QCU_API qcu_status qcu_quark_loops(qcu_context *context, qcu_dirac *dirac,
                                   const qcu_quark_loop_params *params, qcu_random *random,
                                   int count, const qcu_meson *mesons,
                                   const qcu_momentum_list *momenta, qcu_complex_f64 *means,
                                   qcu_complex_f64 *errors) {
    qcu_loop_job job = QCU_ZEROED;
    const int halves = params && params->kind == QCU_GORKOV ? 2 : 1;
    if (params && params->solve)
        job.solve = *params->solve;
    if (QCU_BEGIN(context,
                  QCU_REQUIRE_SET(context, params) && qcu_check_kind(context, params->kind) &&
                      qcu_check_plain_solve(context, dirac, halves, &job.solve) &&
                      QCU_REQUIRE(context, !job.solve.use_guess, "use_guess is set") &&
                      QCU_REQUIRE(context, params->vectors >= 2,
                                  "vectors is %d, but an error needs 2 or more", params->vectors) &&
                      QCU_REQUIRE_SAME(context, params->vectors) &&
                      qcu_check_dilution(context, &params->dilution) &&
                      qcu_check_random(context, random) &&
                      qcu_check_mesons(context, count, mesons, halves, QCU_PLAIN_COLUMNS) &&
                      qcu_check_momenta(context, momenta) && QCU_REQUIRE_SET(context, means) &&
                      QCU_REQUIRE_SET(context, errors)) &&
        qcu_begin_pairs(context, &job.pairs, count, momenta, NULL)) {
        const qcu_field like = qcu_pattern(context, QCU_F64, QCU_ALL_SITES, 1, halves);
        const int batch =
            (int)fmin(qcu_dilution_parts(&like, &params->dilution), qcu_batch_limit(&like));
        job.dirac = dirac;
        job.dilution = params->dilution;
        job.noise = qcu_take_like(&job.pairs.scope, &like);
        job.sources = qcu_take_field(&job.pairs.scope, &like, QCU_F64, batch);
        job.solutions = qcu_take_like(&job.pairs.scope, &job.sources);
        for (int i = 0; i < count; ++i)
            job.pairs.channels[i].sink = qcu_vertex_of(mesons[i].sink, mesons[i].kind, QCU_AT_SINK,
                                                       halves, dirac->params.diquark);
        qcu_average_loops(&job, params->vectors, random, (double *)means, (double *)errors);
    }
    qcu_end_pairs(&job.pairs);
    return qcu_leave(context);
}

#endif
