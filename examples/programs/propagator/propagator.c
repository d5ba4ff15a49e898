/* qcu-propagator: a point-source quark propagator and its correlators.
 *
 * A meson is tr[K S(mu) K^+ S(-mu)^+], since g_5 M(mu)^+ g_5 = M(-mu). So with a chemical potential
 * the antiquark takes solves of its own. */
#include "propagator.h"
#include "fields.h"
#include "mesons.h"
#include "options.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { QUARK, ANTIQUARK, LINES };

typedef struct job {
    program program;
    propagator_options options;
    qcu_context *context;
    qcu_context_info info;
    qcu_gauge *gauge;
    qcu_dirac *dirac;
    int lines;                      /* 2 if the antiquark's propagator is not the quark's */
    qcu_tensor *propagators[LINES]; /* for --mesons */
    double *sums;                   /* work space: two numbers for each slice */
    qcu_complex_f64 *overlaps;      /* the same */
    measurements found;
} job;

static void check(const job *j, qcu_status status) {
    program_check(&j->program, j->context, status);
}

static void *zeroed(const job *j, size_t per_slice, size_t size) {
    void *memory = calloc(per_slice * (size_t)j->info.lattice[3], size);
    program_require(&j->program, memory != NULL, "out of memory");
    return memory;
}

static void create_context(job *j) {
    propagator_options *o = &j->options;
    qcu_context_params params = j->program.context;
    qcu_file_info file = {.colours = o->file.colours};
    memcpy(file.lattice, o->file.lattice, sizeof file.lattice);
    if (o->gauge && qcu_file_inspect(o->gauge, &o->file, &file) != QCU_OK)
        program_fail(&j->program, EXIT_FAILURE, "%s", file.message);
    complete_propagator_options(&j->program, &file, o);
    /* These options need boundaries, so the links are asked before a context can refuse them. */
    if (o->gauge && !o->boundary.kind && (o->boundary.cf != 0 || o->boundary.cg != 0) &&
        program_is_open(&j->program, o->gauge, &o->file, &file)) {
        o->boundary.kind = QCU_TIME_OPEN;
        complete_propagator_options(&j->program, &file, o);
    }
    params.time_boundary = o->boundary;
    memcpy(params.lattice, file.lattice, sizeof params.lattice);
    params.colours = file.colours;
    params.memory_limit = o->memory_limit;
    const qcu_status status = qcu_context_create(&j->context, &params);
    check(j, status);
    j->info = qcu_context_describe(j->context);
    if (o->kind == QCU_GORKOV && j->info.colours != 2)
        program_fail(&j->program, EXIT_USAGE, "--diquark needs two colours, but the field has %d",
                     j->info.colours);
    j->found.columns = (o->kind == QCU_GORKOV ? 8 : 4) * j->info.colours;
    j->lines = o->kind == QCU_FOUR_SPIN && o->dirac.chemical_potential != 0 ? 2 : 1;
}

/* False if the links are open and the lattice is not. --bc alone asks for them as they are stored.
 */
static bool read_gauge(job *j) {
    const propagator_options *o = &j->options;
    const bool stated = program_given(&j->program, "boundary");
    qcu_file_info file;
    program_read_gauge_up_to(&j->program, j->context, j->gauge, o->gauge, &o->file, &file,
                             stated ? QCU_FILE_PERIODIC : QCU_FILE_OPEN);
    const bool as_stored = file.boundary == QCU_FILE_OPEN && !o->boundary.kind;
    if (as_stored && !o->has_boundaries)
        return false;
    j->found.cut_in_time |= as_stored;
    if (as_stored && o->source[3] % (j->info.lattice[3] - 1) == 0)
        program_fail(&j->program, EXIT_USAGE,
                     "%s has open boundaries in time, and the source is on one; give --source a t "
                     "from 1 to %d",
                     o->gauge, j->info.lattice[3] - 2);
    for (int mu = 0; mu < 4; ++mu)
        if (file.boundary_sign[mu] && !j->options.has_boundaries)
            program_fail(&j->program, EXIT_USAGE,
                         "%s holds an antiperiodic sign in its %c links, so --bc must be given. It "
                         "applies on top of "
                         "the links as stored: with --bc 1,1,1,1 the stored sign alone counts",
                         j->options.gauge, "xyzt"[mu]);
    return true;
}

/* The sum over each slice of S(mu) S(-mu)*, over all columns of a batch. */
static qcu_status sum_overlaps(job *j, qcu_spinor *const solutions[LINES], double *sums) {
    const qcu_tensor_params column = {.shape = {4, j->info.colours}};
    const int slices = j->info.lattice[3];
    qcu_tensor *lines[LINES] = {NULL, NULL};
    qcu_status status = QCU_OK;
    memset(sums, 0, sizeof *sums * (size_t)slices);
    for (int line = 0; status == QCU_OK && line < LINES; ++line)
        status = qcu_tensor_create(j->context, &column, &lines[line]);
    for (int i = 0; status == QCU_OK && i < qcu_spinor_describe(solutions[QUARK]).columns; ++i) {
        for (int line = 0; status == QCU_OK && line < LINES; ++line)
            status = qcu_tensor_from_spinor(j->context, lines[line],
                                            qcu_spinor_column(solutions[line], i));
        if (status == QCU_OK)
            status = qcu_einsum_slices(j->context, "sa,sa*->", LINES,
                                       (const qcu_tensor *[]){lines[QUARK], lines[ANTIQUARK]},
                                       slices, j->overlaps);
        for (int t = 0; status == QCU_OK && t < slices; ++t)
            sums[t] += j->overlaps[t].re;
    }
    qcu_tensor_destroy(lines[QUARK]);
    qcu_tensor_destroy(lines[ANTIQUARK]);
    return status;
}

static qcu_status solve_line(job *j, int line, int first, qcu_spinor *solutions,
                             const qcu_spinor *sources) {
    qcu_solve_result results[MAX_COLUMNS];
    qcu_dirac_params quark = j->options.dirac;
    quark.chemical_potential *= line == QUARK ? 1 : -1;
    qcu_status status = j->lines == 1 ? QCU_OK : qcu_dirac_set_params(j->context, j->dirac, &quark);
    if (status == QCU_OK)
        status = qcu_solve(j->context, j->dirac, solutions, sources, &j->options.solve, results);
    for (int i = 0; status == QCU_OK && i < qcu_spinor_describe(sources).columns; ++i) {
        qcu_solve_result *total = &j->found.results[first + i];
        if (line == ANTIQUARK) {
            results[i].iterations += total->iterations;
            results[i].residual = fmax(results[i].residual, total->residual);
        }
        *total = results[i];
    }
    if (status == QCU_OK && j->propagators[line])
        status = propagator_store(j->context, j->propagators[line], first, solutions);
    return status;
}

/* Solves `count` columns together and adds them to the correlators. False if they do not fit. */
static bool solve_batch(job *j, int first, int count) {
    const qcu_spinor_params batch = {.columns = count, .kind = j->options.kind};
    const int slices = j->info.lattice[3], colours = j->info.colours;
    double *norms = j->sums, *pion = j->lines == 1 ? norms : norms + slices;
    qcu_spinor *sources = NULL, *solutions[LINES] = {NULL, NULL};
    qcu_status status = qcu_spinor_create(j->context, &batch, &sources);
    for (int i = 0; status == QCU_OK && i < count; ++i)
        status = qcu_source_point(j->context, qcu_spinor_column(sources, i), j->options.source,
                                  (first + i) / colours, (first + i) % colours);
    for (int line = 0; status == QCU_OK && line < j->lines; ++line)
        status = qcu_spinor_create(j->context, &batch, &solutions[line]);
    for (int line = 0; status == QCU_OK && line < j->lines; ++line)
        status = solve_line(j, line, first, solutions[line], sources);
    if (status == QCU_OK)
        status = qcu_spinor_slice_norms(j->context, solutions[QUARK], 3, norms);
    if (status == QCU_OK && j->lines == 2)
        status = sum_overlaps(j, solutions, pion);
    for (int t = 0; status == QCU_OK && t < slices; ++t) {
        j->found.slice_norms[t] += norms[t];
        if (j->found.pion)
            j->found.pion[t] += pion[t];
    }
    qcu_spinor_destroy(sources);
    qcu_spinor_destroy(solutions[QUARK]);
    qcu_spinor_destroy(solutions[ANTIQUARK]);
    if (status != QCU_ERROR_MEMORY || count == 1)
        check(j, status);
    return status == QCU_OK;
}

/* On the CPU a batch outgrows the cache, and pays only under multigrid. So the first column goes
 * alone, and the others together if it shows the quark to be light. A host that runs out of memory
 * kills the job, so a batch takes at most a quarter of the share of this rank's threads. */
static int cpu_batch(const job *j) {
    enum { LIGHT_ITERATIONS = 200, COLUMN_BYTES_PER_SITE = 2500 };
    const qcu_solve_result *first = j->found.results;
    const qcu_method named = j->options.solve.method;
    if (first->method != QCU_MULTIGRID &&
        (named != QCU_AUTO || first->iterations < LIGHT_ITERATIONS * j->lines))
        return 1;
    const double share = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE) *
                         fmin(j->info.threads / (double)sysconf(_SC_NPROCESSORS_ONLN), 1),
                 fitting = share / 4 / COLUMN_BYTES_PER_SITE / (double)j->info.local_volume;
    int batch = (int)fmax(fmin(fitting, MAX_COLUMNS), 1);
    program_share(&batch, sizeof batch);
    return batch;
}

static void solve_columns(job *j) {
    const double started = program_seconds();
    const int columns = j->found.columns;
    for (int done = 0, batch = j->info.cuda ? columns : 1; done < columns;) {
        const int count = batch < columns - done ? batch : columns - done;
        program_progress(&j->program, "columns", done, columns, started);
        if (!solve_batch(j, done, count)) {
            batch = (count + 1) / 2;
            continue;
        }
        batch = done == 0 && !j->info.cuda ? cpu_batch(j) : batch;
        done += count;
    }
    j->found.seconds = program_seconds() - started;
    program_progress(&j->program, "columns", columns, columns, started);
}

static void contract_mesons(job *j) {
    qcu_complex_f64 *pairs = zeroed(j, 256, sizeof *pairs);
    j->found.mesons = zeroed(j, MESONS, sizeof *j->found.mesons);
    check(j, measure_mesons(j->context, j->propagators[QUARK], j->propagators[j->lines - 1], pairs,
                            j->found.mesons));
    free(pairs);
}

/* These calls check the options, so they come before the slow work. */
static void check_options(const job *j) {
    qcu_spinor *source = NULL;
    qcu_memory_need need;
    check(j, qcu_solve_memory(j->context, &j->options.dirac,
                              &(qcu_spinor_params){.kind = j->options.kind}, &j->options.solve,
                              &need));
    check(j, qcu_spinor_create(j->context, NULL, &source));
    check(j, qcu_source_point(j->context, source, j->options.source, 0, 0));
    qcu_spinor_destroy(source);
}

static void make_field(job *j) {
    propagator_options *o = &j->options;
    for (;;) {
        create_context(j);
        check_options(j);
        check(j, qcu_gauge_create(j->context, &j->gauge));
        if (!o->gauge)
            program_thermalise(&j->program, j->context, j->gauge, o->beta, o->sweeps, o->seed);
        if (!o->gauge || read_gauge(j))
            return;
        qcu_gauge_destroy(j->gauge);
        qcu_context_destroy(j->context);
        o->boundary.kind = QCU_TIME_OPEN;
    }
}

int main(int argc, char **argv) {
    job j = {.program = program_start("qcu-propagator", &argc, &argv)};
    const propagator_options *o = &j.options;
    j.options = read_propagator_options(&j.program, argc, argv);
    make_field(&j);
    j.sums = zeroed(&j, 2, sizeof *j.sums);
    j.overlaps = zeroed(&j, 1, sizeof *j.overlaps);
    j.found.slice_norms = zeroed(&j, 1, sizeof *j.found.slice_norms);
    j.found.pion = o->kind == QCU_FOUR_SPIN ? zeroed(&j, 1, sizeof *j.found.pion) : NULL;
    j.found.cut_in_time |= o->dirac.boundary[3].kind == QCU_BOUNDARY_OPEN;

    qcu_plaquettes plaquettes;
    check(&j, qcu_plaquette(j.context, j.gauge, &plaquettes));
    j.found.plaquette = plaquettes.mean;
    check(&j, qcu_dirac_create(j.context, j.gauge, &o->dirac, &j.dirac));
    for (int line = 0; o->mesons && line < j.lines; ++line)
        check(&j, propagator_create(j.context, &j.propagators[line]));
    solve_columns(&j);
    if (o->mesons)
        contract_mesons(&j);
    if (j.program.prints)
        (j.program.json ? print_propagator_json : print_propagator_table)(j.context, o, &j.found);

    free(j.sums);
    free(j.overlaps);
    free(j.found.slice_norms);
    free(j.found.pion);
    free(j.found.mesons);
    qcu_tensor_destroy(j.propagators[QUARK]);
    qcu_tensor_destroy(j.propagators[ANTIQUARK]);
    qcu_dirac_destroy(j.dirac);
    qcu_gauge_destroy(j.gauge);
    qcu_context_destroy(j.context);
    program_exit(&j.program, EXIT_SUCCESS);
}
