/* The solves of qcu-propagator, in batches that fit the memory.
 *
 * A meson is tr[K S(mu) K^+ S(-mu)^+], since g_5 M(mu)^+ g_5 = M(-mu). So with a chemical potential
 * the antiquark takes solves of its own. */
#include "job.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

qcu_status smear_spinors(const job *j, qcu_spinor *spinors) {
    return qcu_smear_gaussian(j->field.context,
                              j->smearing_links ? j->smearing_links : j->field.gauge,
                              j->options.smear_width, j->options.smear_steps, spinors);
}

/* Takes the loaded columns as the solutions, and finds their true residuals. */
static qcu_status take_loaded(const job *j, int first, qcu_spinor *solutions, qcu_spinor *sources,
                              qcu_solve_result *results) {
    qcu_context *context = j->field.context;
    qcu_status status = QCU_OK;
    for (int i = 0; status == QCU_OK && i < qcu_spinor_describe(sources).columns; ++i) {
        const qcu_spinor *loaded = qcu_spinor_column(j->propagators[QUARK].columns, first + i),
                         *b = qcu_spinor_column(sources, i);
        qcu_spinor *x = qcu_spinor_column(solutions, i);
        double r2 = 0, b2 = 1;
        status = qcu_dirac_apply(context, j->dirac, QCU_FULL, QCU_PLAIN, x, loaded);
        status = status ? status : qcu_axpy_norm2(context, -1, b, x, &r2);
        status = status ? status : qcu_norm2(context, b, &b2);
        status = status ? status : qcu_copy(context, loaded, x);
        results[i] = (qcu_solve_result){.residual = sqrt(r2 / b2)};
    }
    return status;
}

/* The sum over each slice of S(mu) S(-mu)*, over all columns of a batch. */
static qcu_status sum_overlaps(job *j, qcu_spinor *const solutions[LINES], double *sums) {
    const qcu_tensor_params column = {.shape = {4, j->info.colours}};
    const int slices = j->info.lattice[3];
    qcu_tensor *lines[LINES] = {NULL, NULL};
    qcu_status status = QCU_OK;
    memset(sums, 0, sizeof *sums * (size_t)slices);
    for (int which = 0; status == QCU_OK && which < LINES; ++which)
        status = qcu_tensor_create(j->field.context, &column, &lines[which]);
    for (int i = 0; status == QCU_OK && i < qcu_spinor_describe(solutions[QUARK]).columns; ++i) {
        for (int which = 0; status == QCU_OK && which < LINES; ++which)
            status = qcu_tensor_from_spinor(j->field.context, lines[which],
                                            qcu_spinor_column(solutions[which], i));
        if (status == QCU_OK)
            status = qcu_einsum_slices(j->field.context, "sa,sa*->", LINES,
                                       (const qcu_tensor *[]){lines[QUARK], lines[ANTIQUARK]},
                                       slices, j->overlaps);
        for (int t = 0; status == QCU_OK && t < slices; ++t)
            sums[t] += j->overlaps[t].re;
    }
    qcu_tensor_destroy(lines[QUARK]);
    qcu_tensor_destroy(lines[ANTIQUARK]);
    return status;
}

static double *midpoint_room(const job *j) { return j->sums + (ptrdiff_t)2 * j->info.lattice[3]; }

static qcu_status solve_line(job *j, int which, int first, qcu_spinor *solutions,
                             qcu_spinor *sources) {
    qcu_solve_result results[MAX_COLUMNS];
    qcu_dirac_params quark = j->options.dirac;
    quark.chemical_potential *= which == QUARK ? 1 : -1;
    qcu_status status =
        j->lines == 1 ? QCU_OK : qcu_dirac_set_params(j->field.context, j->dirac, &quark);
    if (status == QCU_OK && j->found.midpoint)
        status = qcu_domain_wall_solve(j->field.context, j->dirac, solutions, sources,
                                       &j->options.solve, results, midpoint_room(j));
    else if (status == QCU_OK)
        status = j->options.load && which == QUARK
                     ? take_loaded(j, first, solutions, sources, results)
                     : qcu_solve(j->field.context, j->dirac, solutions, sources, &j->options.solve,
                                 results);
    for (int i = 0; status == QCU_OK && i < qcu_spinor_describe(sources).columns; ++i) {
        qcu_solve_result *total = &j->found.results[first + i];
        if (which == ANTIQUARK) {
            results[i].iterations += total->iterations;
            results[i].residual = fmax(results[i].residual, total->residual);
        }
        *total = results[i];
    }
    for (int i = 0; status == QCU_OK && j->propagators[which].columns &&
                    i < qcu_spinor_describe(sources).columns;
         ++i)
        status = qcu_copy(j->field.context, qcu_spinor_column(solutions, i),
                          qcu_spinor_column(j->propagators[which].columns, first + i));
    return status;
}

/* Solves `count` columns together and adds them to the correlators. False if they do not fit. */
static bool solve_batch(job *j, int first, int count) {
    const qcu_spinor_params batch = {.columns = count, .kind = j->options.kind};
    const int slices = j->info.lattice[3], colours = j->info.colours;
    double *norms = j->sums, *pion = j->lines == 1 ? norms : norms + slices;
    qcu_spinor *sources = NULL, *solutions[LINES] = {NULL, NULL};
    qcu_status status = qcu_spinor_create(j->field.context, &batch, &sources);
    for (int i = 0; status == QCU_OK && i < count; ++i)
        status = qcu_source_point(j->field.context, qcu_spinor_column(sources, i),
                                  j->options.source, (first + i) / colours, (first + i) % colours);
    if (status == QCU_OK)
        status = smear_spinors(j, sources);
    for (int which = 0; status == QCU_OK && which < j->lines; ++which)
        status = qcu_spinor_create(j->field.context, &batch, &solutions[which]);
    for (int which = 0; status == QCU_OK && which < j->lines; ++which)
        status = solve_line(j, which, first, solutions[which], sources);
    if (status == QCU_OK)
        status = qcu_spinor_slice_norms(j->field.context, solutions[QUARK], 3, norms);
    if (status == QCU_OK && j->lines == 2)
        status = sum_overlaps(j, solutions, pion);
    for (int t = 0; status == QCU_OK && t < slices; ++t) {
        j->found.slice_norms[t] += norms[t];
        if (j->found.pion)
            j->found.pion[t] += pion[t];
        if (j->found.midpoint) {
            j->found.midpoint[t] += midpoint_room(j)[t];
            j->found.residual_mass[t] = j->found.midpoint[t] / j->found.slice_norms[t];
        }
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
    program_share(&j->program, &batch, sizeof batch);
    return batch;
}

void solve_columns(job *j) {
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
