/* The solves and contractions of qcu-propagator for staggered quarks. */
#include "job.h"

static qcu_status new_vectors(const job *j, int columns, qcu_field **field) {
    return qcu_field_create(j->field.context,
                            &(qcu_field_params){qcu_dirac_shape(j->dirac), .columns = columns},
                            field);
}

static qcu_status find_mesons(job *j) {
    const propagator_options *o = &j->options;
    qcu_context *context = j->field.context;
    qcu_field *source = NULL, *quark = NULL;
    qcu_status status = new_vectors(j, j->info.colours, &source);
    status = status ? status : new_vectors(j, j->info.colours, &quark);
    status = status ? status : qcu_staggered_source(context, source, o->source_shape, o->source);
    status =
        status ? status : qcu_solve(context, j->dirac, quark, source, &o->solve, j->found.results);
    status = status ? status : qcu_staggered_mesons(context, quark, quark, o->source, j->sums);
    qcu_field_destroy(source);
    qcu_field_destroy(quark);
    return status;
}

/* Its noise is not that of a field which the same seed has thermalised. */
static qcu_status find_condensate(job *j) {
    const propagator_options *o = &j->options;
    qcu_solve_params solve = o->solve;
    qcu_field *noise = NULL;
    solve.slice_tolerance = 0;
    qcu_status status = new_vectors(j, o->noise_vectors, &noise);
    status = status ? status
                    : qcu_source_noise(j->field.context, noise, QCU_NOISE_COMPLEX_Z2,
                                       &(qcu_random){o->seed, (uint64_t)1 << 40});
    status = status ? status
                    : qcu_staggered_condensate(j->field.context, j->dirac, noise, &solve,
                                               &j->found.condensate);
    qcu_field_destroy(noise);
    return status;
}

void solve_staggered(job *j) {
    const double started = program_seconds();
    const int slices = j->info.lattice[3];
    measurements *found = &j->found;
    check(j, find_mesons(j));
    for (int t = 0; t < slices; ++t) {
        found->slice_norms[t] = found->pion[t] = j->sums[t];
        if (found->correlators[0])
            found->correlators[0][t].re = j->sums[t];
    }
    for (int n = 0; found->mesons && n < QCU_LOCAL_MESONS * slices; ++n)
        found->mesons[n].re = j->sums[n];
    if (j->options.noise_vectors)
        check(j, find_condensate(j));
    found->seconds = program_seconds() - started;
}
