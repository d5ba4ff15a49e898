/* qcu-eigen: the eigenvalues of g_5 M nearest zero. */
#include "gauge_file.h"
#include "many_files.h"
#include "valence.h"

#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "Usage: qcu-eigen --gauge FILE... --kappa K --count N [options]\n"
    "\n"
    "Finds the eigenvalues of g_5 M nearest zero, with their signs, by magnitude.\n";

enum { MOST_PAIRS = 1024 };

typedef struct eigen_options {
    const char *gauge, *save;
    qcu_file_params file;
    qcu_time_boundary boundary;
    qcu_dirac_params quark;
    links_option links;
    qcu_eigen_params eigen;
    qcu_write_params write;
    int count;
    size_t memory_limit;
} eigen_options;

typedef eigen_options option_target;
static const option_row rows[] = {
    {.help = "The gauge field"},
    {"gauge", "FILE...", READ_TEXT(gauge), "in any format that qcu-gauge reads"},
    {"lattice", "L", READ_EXTENTS(file.lattice), "of a file that does not state it"},
    {"colours", "3", READ_POSITIVE_COUNT(file.colours), "or 2; a file that states it decides",
     .alias = "colors"},
    {"ignore-checksum", NULL, READ_FLAG(file.ignore_checksum),
     "read a file despite a wrong checksum or stated plaquette"},
    BOUNDARY_ROWS(boundary, .repeats = false),

    {.help = "The quark (the defaults are the sea quark's, if the file is from qcu-hmc)"},
    VALENCE_ROWS(quark, links, "0"),

    {.help = "The eigenpairs"},
    {"count", "10", READ_POSITIVE_COUNT(count), "how many, up to 1024"},
    {"tol", "1e-10", READ_POSITIVE(eigen.tolerance), "on the true |g_5 M v - value v| of each"},
    {"max-restarts", "300", READ_POSITIVE_COUNT(eigen.max_restarts), "of the Lanczos iteration"},
    {"save", "FILE", READ_TEXT(save),
     "a SciDAC file for the vectors and values, or a folder for one of each gauge file"},
    {"overwrite", NULL, READ_FLAG(write.overwrite), "replace that file if it exists"},
    {"memory", "20GB", READ_BYTES(memory_limit), "use at most this much per rank"},

    {.help = "Running"}};
static const command_line syntax = {
    .usage = usage, .rows = rows, .count = COUNT_OF(rows), .more_values_of = "gauge"};

typedef struct job {
    program program;
    eigen_options options;
    gauge_file field;
    qcu_dirac_params quark;
    links_option links;
    qcu_dirac *dirac;
    qcu_spinor *vectors;
    double values[MOST_PAIRS], residuals[MOST_PAIRS], seconds;
    qcu_eigen_result result;
} job;

static void check(const job *j, qcu_status status) {
    program_check(&j->program, j->field.context, status);
}

static void print_json(const job *j) {
    const eigen_options *o = &j->options;
    json_t *found = json_line(), *settings = json_of_gauge_file(&j->field);
    json_put(found, "eigenvalues", json_of_reals(j->values, o->count));
    json_put(found, "residual", json_of_reals(j->residuals, o->count));
    json_put(found, "applications", json_integer(j->result.applications));
    json_put(found, "seconds", json_of_real(j->seconds));
    json_put_valence(settings, &j->quark, &j->links);
    json_put(settings, "tolerance", json_of_real(o->eigen.tolerance));
    json_print_line(found, settings);
}

static void print_table(const job *j) {
    print_gauge_file(&j->field);
    printf("quark      kappa %.10g, csw %.10g (%s), bc %s, smearing %s\n", j->quark.kappa,
           j->quark.csw, clover_kind_name(j->quark.clover), boundaries_text(j->quark.boundary).text,
           j->links.text);
    printf("solver     %lld applications, %.3g s\n\n%4s  %22s  %9s\n",
           (long long)j->result.applications, j->seconds, "n", "eigenvalue", "residual");
    for (int i = 0; i < j->options.count; ++i)
        printf("%4d  %22.14e  %9.1e\n", i, j->values[i], j->residuals[i]);
}

static void choose_quark(job *j) {
    const program *self = &j->program;
    stated_action sea;
    j->quark = j->options.quark;
    j->links = j->options.links;
    const bool dynamical =
        take_sea_quark(self, j->field.path, &j->field.info, &j->quark, &j->links, &sea);
    if (!dynamical && !program_given(self, "kappa") && !program_given(self, "mass"))
        program_fail(self, EXIT_USAGE, "%s states no quark, so --kappa or --mass must be given",
                     j->field.path);
    check_stored_signs(self, j->field.path, &j->field.info);
}

static void run(void *state, const char *path) {
    job *j = state;
    const eigen_options *o = &j->options;
    const saved_path saved =
        o->save ? path_to_save(&j->program, o->save, path, ".eigenvectors.lime") : (saved_path){""};
    open_gauge_file(&j->program, path, &o->file, o->boundary, o->memory_limit, &j->field);
    qcu_context *context = j->field.context;
    choose_quark(j);
    if (o->save)
        check(j, qcu_check_write(
                     context, saved.text,
                     &(qcu_write_params){QCU_FORMAT_NERSC, .overwrite = o->write.overwrite}));
    check(j, qcu_spinor_create(context, &(qcu_spinor_params){.columns = o->count}, &j->vectors));
    check(j, create_valence_dirac(context, j->field.gauge, &j->links, &j->quark, &j->dirac));
    const double started = program_seconds();
    check(j, qcu_dirac_eigenpairs(context, j->dirac, j->vectors, &o->eigen, j->values, j->residuals,
                                  &j->result));
    j->seconds = program_seconds() - started;
    program_status(&j->program, "");
    if (j->program.prints)
        (j->program.json ? print_json : print_table)(j);
    line note;
    qcu_write_params write = o->write;
    snprintf(note.text, sizeof note.text,
             "qcu-eigen 1: kappa=%s csw=%s clover=%s bc=%.200s links=%s file=%.1200s",
             exact_text(j->quark.kappa).text, exact_text(j->quark.csw).text,
             clover_kind_name(j->quark.clover), boundaries_text(j->quark.boundary).text,
             o->links.text, path);
    write.note = note.text;
    if (o->save)
        check(j,
              qcu_eigenpairs_write(context, j->vectors, o->count, j->values, saved.text, &write));
}

static void clean_up(void *state) {
    job *j = state;
    qcu_spinor_destroy(j->vectors);
    qcu_dirac_destroy(j->dirac);
    close_gauge_file(&j->field);
    j->vectors = NULL;
    j->dirac = NULL;
}

int main(int argc, char **argv) {
    job j = {.program = program_start("qcu-eigen", &argc, &argv),
             .options = {.links = NO_SMEARING, .eigen.tolerance = 1e-10, .count = 10}};
    program *self = &j.program;
    program_read_options(self, &syntax, argc, argv, &j.options);
    settle_valence_mass(self, &j.options.quark);
    if (!j.options.gauge)
        program_fail(self, EXIT_USAGE, "give --gauge FILE");
    if (j.options.count > MOST_PAIRS)
        program_fail(self, EXIT_USAGE, "--count is at most %d", MOST_PAIRS);
    j.options.file.communicator = self->context.communicator;
    self->context.logger = (qcu_logger){program_show_log, self};
    program_run_on_files(self, (const char *const *)self->operands, self->operand_count,
                         (file_work){run, clean_up, &j});
}
