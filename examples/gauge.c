/* qcu-gauge: checks, converts and makes gauge files. */
#include "gauge_options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct job {
    program program;
    gauge_options options;
    qcu_context *context;
    qcu_gauge *gauge;
    qcu_file_info file;
    double plaquette, link_trace, deviation;
} job;

static void check(const job *j, qcu_status status) {
    program_check(&j->program, j->context, status);
}

static void check_output(const job *j) {
    const gauge_options *o = &j->options;
    struct stat old;
    program_require(&j->program,
                    o->write.overwrite || stat(o->out, &old) != 0 || !S_ISREG(old.st_mode),
                    "%s exists; --overwrite replaces it", o->out);
    check(j, qcu_check_write(j->context, o->out, &o->write));
}

static void create_field(job *j) {
    const gauge_options *o = &j->options;
    qcu_context_params params = j->program.context;
    j->file.colours = o->file.colours;
    memcpy(j->file.lattice, o->file.lattice, sizeof j->file.lattice);
    if (o->in && qcu_file_inspect(o->in, &o->file, &j->file) != QCU_OK)
        program_fail(&j->program, EXIT_FAILURE, "%s", j->file.message);
    memcpy(params.lattice, j->file.lattice, sizeof params.lattice);
    params.colours = j->file.colours;
    const qcu_status status = qcu_context_create(&j->context, &params);
    check(j, status);
    if (o->out)
        check_output(j);
    check(j, qcu_gauge_create(j->context, &j->gauge));
    if (o->in)
        program_read_gauge(&j->program, j->context, j->gauge, o->in, &o->file, &j->file);
    else
        program_thermalise(&j->program, j->context, j->gauge, o->beta, o->sweeps, o->seed);
}

/* From here on `file` describes the output. */
static void write_field(job *j) {
    const qcu_file_info in = j->file;
    qcu_write_params write = j->options.write;
    write.seed = j->options.in ? in.seed : j->options.seed;
    write.note = write.format == QCU_FORMAT_NERSC ? in.note : NULL;
    check(j, qcu_gauge_write(j->context, j->gauge, j->options.out, &write));
    qcu_file_params written = {.colours = in.colours,
                               .format = write.format,
                               .communicator = j->options.file.communicator};
    memcpy(written.lattice, in.lattice, sizeof written.lattice);
    if (qcu_file_inspect(j->options.out, &written, &j->file) != QCU_OK)
        program_fail(&j->program, EXIT_FAILURE, "%s", j->file.message);
    for (int mu = 0; mu < 4; ++mu)
        j->file.boundary_sign[mu] = in.boundary_sign[mu] && !j->options.file.remove_boundary_signs;
    if (j->program.prints && in.precision == QCU_F64 && j->file.precision == QCU_F32)
        fprintf(stderr, "%s: the links are rounded from f64 to f32\n", j->program.name);
}

static const char *checksum_state(const job *j) {
    return !j->file.has_checksum             ? "none"
           : j->options.out                  ? "written"
           : j->options.file.ignore_checksum ? "ignored"
                                             : "verified";
}

static void print_json(const job *j) {
    const qcu_file_info *f = &j->file;
    printf("{\"format\": \"%s\", \"lattice\": [%d, %d, %d, %d], \"colours\": %d, \"plaquette\": "
           "%.17g, \"link_trace\": %.17g, ",
           qcu_format_name(f->format), f->lattice[0], f->lattice[1], f->lattice[2], f->lattice[3],
           f->colours, j->plaquette, j->link_trace);
    printf(
        "\"precision\": \"%s\", \"checksum\": \"%s\", \"deviation\": %.17g, \"boundary_sign\": [",
        qcu_storage_name(f->precision), checksum_state(j), j->deviation);
    for (int mu = 0; mu < 4; ++mu)
        printf("%s%d", mu ? ", " : "", f->boundary_sign[mu] ? -1 : 1);
    puts("]}");
}

static void print_table(const job *j) {
    const qcu_file_info *f = &j->file;
    printf("format      %s, %s\nlattice     %dx%dx%dx%d\ncolours     %d\n",
           qcu_format_name(f->format), qcu_storage_name(f->precision), f->lattice[0], f->lattice[1],
           f->lattice[2], f->lattice[3], f->colours);
    printf("plaquette   %.15f\nlink trace  %.15f\nchecksum    %s\ndeviation   %.1e from SU(%d)\n",
           j->plaquette, j->link_trace, checksum_state(j), j->deviation, f->colours);
    for (int mu = 0; mu < 4; ++mu)
        if (f->boundary_sign[mu])
            printf("boundary    the %c links hold an antiperiodic sign\n", "xyzt"[mu]);
}

int main(int argc, char **argv) {
    job j = {.program = program_start("qcu-gauge", gauge_help, &argc, &argv)};
    j.options = read_gauge_options(&j.program, argc, argv);
    create_field(&j);
    qcu_plaquettes plaquettes;
    check(&j, qcu_plaquette(j.context, j.gauge, &plaquettes));
    check(&j, qcu_link_trace(j.context, j.gauge, &j.link_trace));
    check(&j, qcu_link_deviation(j.context, j.gauge, &j.deviation));
    j.plaquette = plaquettes.mean;
    if (j.options.out)
        write_field(&j);
    if (j.program.prints)
        (j.program.json ? print_json : print_table)(&j);
    qcu_gauge_destroy(j.gauge);
    qcu_context_destroy(j.context);
    program_exit(&j.program, EXIT_SUCCESS);
}
