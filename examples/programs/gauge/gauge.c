/* qcu-gauge: checks, converts, makes and measures gauge files. */
#include "job.h"
#include "many_files.h"

#include <stdio.h>
#include <stdlib.h>

void check(const job *j, qcu_status status) {
    program_check(&j->program, j->field.context, status);
}

void reserve_numbers(job *j, size_t count) {
    double *grown = realloc(j->numbers, sizeof *grown * count);
    j->numbers = grown ? grown : j->numbers;
    program_require(&j->program, grown != NULL, "out of memory");
}

void warn(const job *j, bool applies, const char *text) {
    if (applies && j->program.prints)
        fprintf(stderr, "%s: %s\n", j->program.name, text);
}

static void run(void *state, const char *path) {
    static void (*const commands[])(job *) = {
        run_info_or_convert, run_info_or_convert, run_generate, run_flow,
        run_smear,           run_loops,           run_fix};
    job *j = state;
    j->in = path;
    j->out = j->options.out;
    commands[j->options.command](j);
}

static void clean_up(void *state) {
    job *j = state;
    close_gauge_file(&j->field);
    free(j->numbers);
    j->numbers = NULL;
}

int main(int argc, char **argv) {
    job j = {.program = program_start("qcu-gauge", &argc, &argv)};
    j.options = read_gauge_options(&j.program, argc, argv);
    program_run_on_files(&j.program, j.options.inputs, j.options.input_count,
                         (file_work){run, clean_up, &j});
}
