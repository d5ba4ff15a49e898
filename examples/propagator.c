/* qcu-propagator: a point-source quark propagator and its pion correlator. */
#include "mesons.h"
#include "propagator_options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_COLUMNS = 16 };

typedef struct job {
    program program;
    propagator_options options;
    qcu_context *context;
    qcu_context_info info;
    qcu_gauge *gauge;
    int columns;
    double plaquette, seconds;
    double *pion, *mesons;
    qcu_tensor *propagator; /* for --mesons */
    qcu_solve_result results[MAX_COLUMNS];
} job;

static void check(const job *j, qcu_status status) {
    program_check(&j->program, j->context, status);
}

static void create_context(job *j) {
    const propagator_options *o = &j->options;
    qcu_context_params params = j->program.context;
    qcu_file_info file = {.colours = o->file.colours};
    memcpy(file.lattice, o->file.lattice, sizeof file.lattice);
    if (o->gauge && qcu_file_inspect(o->gauge, &o->file, &file) != QCU_OK)
        program_fail(&j->program, EXIT_FAILURE, "%s", file.message);
    memcpy(params.lattice, file.lattice, sizeof params.lattice);
    params.colours = file.colours;
    params.memory_limit = o->memory_limit;
    const qcu_status status = qcu_context_create(&j->context, &params);
    check(j, status);
    j->info = qcu_context_describe(j->context);
    if (o->kind == QCU_GORKOV && j->info.colours != 2)
        program_fail(&j->program, EXIT_USAGE, "--diquark needs two colours, but the field has %d",
                     j->info.colours);
    j->columns = (o->kind == QCU_GORKOV ? 8 : 4) * j->info.colours;
}

static void read_gauge(const job *j) {
    qcu_file_info file;
    program_read_gauge(&j->program, j->context, j->gauge, j->options.gauge, &j->options.file,
                       &file);
    for (int mu = 0; mu < 4; ++mu)
        if (file.boundary_sign[mu] && !j->options.has_boundaries)
            program_fail(&j->program, EXIT_USAGE,
                         "%s holds an antiperiodic sign in its %c links, so --bc must be given. It "
                         "applies on top of "
                         "the links as stored: with --bc 1,1,1,1 the stored sign alone counts",
                         j->options.gauge, "xyzt"[mu]);
}

/* Solves `count` columns together and adds them to the correlator. False if they do not fit. */
static bool solve_batch(job *j, qcu_dirac *dirac, int first, int count) {
    const qcu_spinor_params batch = {.columns = count, .kind = j->options.kind};
    const int slices = j->info.lattice[3], colours = j->info.colours;
    double *norms = j->pion + slices;
    qcu_spinor *sources = NULL, *solutions = NULL;
    qcu_status status = qcu_spinor_create(j->context, &batch, &sources);
    if (status == QCU_OK)
        status = qcu_spinor_create(j->context, &batch, &solutions);
    for (int i = 0; status == QCU_OK && i < count; ++i)
        status = qcu_source_point(j->context, qcu_spinor_column(sources, i), j->options.source,
                                  (first + i) / colours, (first + i) % colours);
    if (status == QCU_OK)
        status =
            qcu_solve(j->context, dirac, solutions, sources, &j->options.solve, &j->results[first]);
    if (status == QCU_OK && j->propagator)
        status = propagator_store(j->context, j->propagator, first, solutions);
    if (status == QCU_OK)
        status = qcu_spinor_slice_norms(j->context, solutions, 3, norms);
    for (int t = 0; status == QCU_OK && t < slices; ++t)
        j->pion[t] += norms[t];
    qcu_spinor_destroy(sources);
    qcu_spinor_destroy(solutions);
    if (status != QCU_ERROR_MEMORY || count == 1)
        check(j, status);
    return status == QCU_OK;
}

/* On the CPU a batch gains little and outgrows the cache, so columns go one by one. */
static void solve_columns(job *j, qcu_dirac *dirac) {
    const double started = program_seconds();
    for (int done = 0, batch = j->info.cuda ? j->columns : 1; done < j->columns;) {
        const int count = batch < j->columns - done ? batch : j->columns - done;
        program_progress(&j->program, "columns", done, j->columns, started);
        if (solve_batch(j, dirac, done, count))
            done += count;
        else
            batch = (count + 1) / 2;
    }
    j->seconds = program_seconds() - started;
    program_progress(&j->program, "columns", j->columns, j->columns, started);
}

static void contract_mesons(job *j) {
    const size_t slices = (size_t)j->info.lattice[3];
    qcu_complex_f64 *pairs = calloc(256 * slices, sizeof *pairs);
    j->mesons = calloc(MESONS * slices, sizeof *j->mesons);
    program_require(&j->program, pairs && j->mesons, "out of memory");
    check(j, measure_mesons(j->context, j->propagator, pairs, j->mesons));
    free(pairs);
}

static void print_mesons(const job *j) {
    const int slices = j->info.lattice[3];
    for (int first = 0; first < MESONS; first += 4) {
        printf("\n%4s", "t");
        for (int i = first; i < first + 4; ++i)
            printf("  %19s", meson_names[i]);
        for (int t = 0; t < slices; ++t) {
            printf("\n%4d", t);
            for (int i = first; i < first + 4; ++i)
                printf("  %19.12e", j->mesons[i * slices + t]);
        }
        puts("");
    }
}

static void print_json(const job *j) {
    const qcu_context_info *info = &j->info;
    printf("{\"plaquette\": %.17g, \"pion\": [", j->plaquette);
    for (int t = 0; t < info->lattice[3]; ++t)
        printf("%s%.17g", t ? ", " : "", j->pion[t]);
    printf("], \"iterations\": [");
    for (int i = 0; i < j->columns; ++i)
        printf("%s%d", i ? ", " : "", j->results[i].iterations);
    printf("], \"residual\": [");
    for (int i = 0; i < j->columns; ++i)
        printf("%s%.17g", i ? ", " : "", j->results[i].residual);
    printf("], \"seconds\": %.17g, \"kappa\": %.17g, \"csw\": %.17g", j->seconds,
           j->options.dirac.kappa, j->options.dirac.csw);
    for (int i = 0; j->mesons && i < MESONS; ++i) {
        printf("%s\"%s\": [", i ? ", " : ", \"mesons\": {", meson_names[i]);
        for (int t = 0; t < info->lattice[3]; ++t)
            printf("%s%.17g", t ? ", " : "", j->mesons[i * info->lattice[3] + t]);
        printf(i + 1 < MESONS ? "]" : "]}");
    }
    printf(", \"colours\": %d", info->colours);
    printf(", \"lattice\": [%d, %d, %d, %d]", info->lattice[0], info->lattice[1], info->lattice[2],
           info->lattice[3]);
    printf(", \"grid\": [%d, %d, %d, %d]", info->grid[0], info->grid[1], info->grid[2],
           info->grid[3]);
    printf(", \"halo\": [\"%s\", \"%s\", \"%s\", \"%s\"]", info->transport[0], info->transport[1],
           info->transport[2], info->transport[3]);
    printf(", \"peak_memory\": %zu, \"device\": \"%s\"}\n",
           qcu_context_usage(j->context).peak_memory, info->device_name);
}

/* cosh m = (P(t-1) + P(t+1)) / 2 P(t), which has no solution at the source. */
static double effective_mass(const double *pion, int slices, int t) {
    return acosh((pion[(t + slices - 1) % slices] + pion[(t + 1) % slices]) / (2 * pion[t]));
}

static void print_table(const job *j) {
    const qcu_context_info *info = &j->info;
    const qcu_solve_result *last = &j->results[j->columns - 1];
    int iterations = 0;
    double residual = 0;
    for (int i = 0; i < j->columns; ++i) {
        iterations += j->results[i].iterations;
        residual = fmax(residual, j->results[i].residual);
    }
    printf("lattice    %dx%dx%dx%d on %s", info->lattice[0], info->lattice[1], info->lattice[2],
           info->lattice[3], info->device_name);
    if (info->ranks > 1)
        printf(", grid %dx%dx%dx%d", info->grid[0], info->grid[1], info->grid[2], info->grid[3]);
    printf("\nplaquette  %.12f\n", j->plaquette);
    const qcu_dirac_params *quark = &j->options.dirac;
    printf("quark      SU(%d), kappa %.10g, csw %.10g", info->colours, quark->kappa, quark->csw);
    if (quark->chemical_potential != 0)
        printf(", mu %.10g", quark->chemical_potential);
    if (j->options.kind == QCU_GORKOV)
        printf(", diquark %.10g%+.10gi", quark->diquark.re, quark->diquark.im);
    puts("");
    printf("solver     %s in %s: %d columns, %d iterations, largest true residual %.1e, %.3g s\n\n",
           qcu_method_name(last->method), qcu_storage_name(last->precision), j->columns, iterations,
           residual, j->seconds);
    printf("%4s  %18s  %14s\n", "t", "P(t)", "effective mass");
    for (int t = 0; t < info->lattice[3]; ++t) {
        const double mass = effective_mass(j->pion, info->lattice[3], t);
        printf("%4d  %18.12e  ", t, j->pion[t]);
        if (isfinite(mass))
            printf("%14.6f\n", mass);
        else
            printf("%14s\n", "-");
    }
    if (j->mesons)
        print_mesons(j);
}

int main(int argc, char **argv) {
    job j = {.program = program_start("qcu-propagator", propagator_help, &argc, &argv)};
    j.options = read_propagator_options(&j.program, argc, argv);
    create_context(&j);
    j.pion = calloc(2 * (size_t)j.info.lattice[3], sizeof *j.pion);
    if (!j.pion)
        program_fail(&j.program, EXIT_FAILURE, "out of memory");

    /* These calls check the options, so they come before the slow work. */
    qcu_dirac *dirac = NULL;
    qcu_spinor *source = NULL;
    check(&j, qcu_gauge_create(j.context, &j.gauge));
    check(&j, qcu_dirac_create(j.context, j.gauge, &j.options.dirac, &dirac));
    check(&j, qcu_spinor_create(j.context, NULL, &source));
    check(&j, qcu_source_point(j.context, source, j.options.source, 0, 0));
    qcu_spinor_destroy(source);

    qcu_plaquettes plaquettes;
    if (j.options.gauge)
        read_gauge(&j);
    else
        program_thermalise(&j.program, j.context, j.gauge, j.options.beta, j.options.sweeps,
                           j.options.seed);
    check(&j, qcu_plaquette(j.context, j.gauge, &plaquettes));
    j.plaquette = plaquettes.mean;
    if (j.options.mesons)
        check(&j, propagator_create(j.context, &j.propagator));
    solve_columns(&j, dirac);
    if (j.options.mesons)
        contract_mesons(&j);
    if (j.program.prints)
        (j.program.json ? print_json : print_table)(&j);

    free(j.pion);
    free(j.mesons);
    qcu_tensor_destroy(j.propagator);
    qcu_dirac_destroy(dirac);
    qcu_gauge_destroy(j.gauge);
    qcu_context_destroy(j.context);
    program_exit(&j.program, EXIT_SUCCESS);
}
