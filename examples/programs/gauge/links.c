/* qcu-gauge smear, loops and fix. */
#include "job.h"
#include "time_boundary.h"

#include <stdio.h>
#include <string.h>

static void open_input(job *j) {
    gauge_options *o = &j->options;
    open_gauge_file(&j->program, j->in, &o->file, o->boundary, o->memory_limit, &j->field);
    if (j->out)
        check_output(j);
}

static void smear(const job *j) {
    check(j, qcu_smear_links(j->field.context, j->field.gauge, &j->options.links.smearing,
                             j->field.gauge));
}

/* Smeared links are no field of the input's action, so its note and labels do not go with them. */
void run_smear(job *j) {
    qcu_file_info *file = &j->field.info;
    open_input(j);
    smear(j);
    memset(&file->labels, 0, sizeof file->labels);
    snprintf(file->note, sizeof file->note, "qcu-gauge 1: links=%s%.400s", j->options.links.text,
             boundary_words(&j->field.boundary).text);
    write_field(j);
    json_t *settings = j->program.prints ? json_line() : NULL;
    if (settings)
        json_put(settings, "links", json_string(j->options.links.text));
    report_field(j, NULL, settings);
}

static void print_loops_json(const job *j, const double *polyakov) {
    const int *max = j->options.max;
    json_t *found = json_line(), *rows = json_array(), *settings = json_of_gauge_file(&j->field);
    for (int r = 0; r < max[0]; ++r)
        json_array_append_new(rows, json_of_reals(j->numbers + (ptrdiff_t)r * max[1], max[1]));
    json_put(found, "loops", rows);
    if (polyakov)
        json_put(found, "polyakov_correlator", json_of_reals(polyakov, max[0] + 1));
    json_put(settings, "links", json_string(j->options.links.text));
    json_print_line(found, settings);
}

static void print_loops_table(const job *j, const double *polyakov) {
    const int *max = j->options.max;
    print_gauge_file(&j->field);
    printf("smearing   %s\n\n%4s  %4s  %19s\n", j->options.links.text, "r", "t", "Wilson loop");
    for (int n = 0; n < max[0] * max[1]; ++n)
        printf("%4d  %4d  %19.12e\n", 1 + n / max[1], 1 + n % max[1], j->numbers[n]);
    for (int r = 0; polyakov && r <= max[0]; ++r)
        printf("%s%4d  %19.12e\n", r ? "" : "\n   r  Polyakov correlator\n", r, polyakov[r]);
}

void run_loops(job *j) {
    const int *max = j->options.max, *l = j->field.info.lattice;
    open_input(j);
    const int longest = (int)fmin(l[0], fmin(l[1], l[2]));
    if (max[0] > longest || max[1] > l[3] - (j->field.boundary.kind != QCU_TIME_PERIODIC))
        program_fail(&j->program, EXIT_USAGE, "--max is %d,%d, but the loops of %s go up to %d,%d",
                     max[0], max[1], j->in, longest,
                     l[3] - (j->field.boundary.kind != QCU_TIME_PERIODIC));
    reserve_numbers(j, (size_t)(max[0] + 1) * (size_t)(max[1] + 1));
    double *polyakov = j->field.boundary.kind ? NULL : j->numbers + (ptrdiff_t)max[0] * max[1];
    smear(j);
    check(j, qcu_wilson_loops(j->field.context, j->field.gauge, max[0], max[1], j->numbers));
    if (polyakov)
        check(j, qcu_polyakov_correlator(j->field.context, j->field.gauge, max[0], polyakov));
    program_status(&j->program, "");
    if (j->program.prints)
        (j->program.json ? print_loops_json : print_loops_table)(j, polyakov);
}

void run_fix(job *j) {
    const gauge_options *o = &j->options;
    const qcu_fixing_params params = {o->coulomb ? QCU_COULOMB : QCU_LANDAU, o->tolerance,
                                      o->max_iterations, 0};
    const char *name = o->coulomb ? "coulomb" : "landau";
    qcu_fixing_result fixed;
    j->program.context.logger = (qcu_logger){program_show_log, &j->program};
    open_input(j);
    check(j, qcu_gauge_fix(j->field.context, j->field.gauge, &params, NULL, &fixed));
    program_status(&j->program, "");
    write_field(j);
    json_t *found = j->program.prints ? json_line() : NULL, *settings = found ? json_line() : NULL;
    if (found) {
        json_put(found, "link_trace", json_of_real(fixed.link_trace));
        json_put(found, "theta", json_of_real(fixed.theta));
        json_put(found, "iterations", json_integer(fixed.iterations));
        json_put(settings, "condition", json_string(name));
        json_put(settings, "tolerance", json_of_real(o->tolerance));
    }
    report_field(j, found, settings);
    if (j->program.prints && !j->program.json)
        printf("gauge       %s: trace %.15f over its directions, theta %.1e after %d iterations\n",
               name, fixed.link_trace, fixed.theta, fixed.iterations);
}
