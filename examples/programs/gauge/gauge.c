/* qcu-gauge: checks, converts and makes gauge files. */
#include "fields.h"
#include "gauge_options.h"
#include "time_boundary.h"

#include <inttypes.h>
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
    qcu_time_boundary boundary; /* of the context; a file that states none is read as it is */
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
    program_require(&j->program,
                    j->boundary.kind < QCU_TIME_SF || (o->write.format != QCU_FORMAT_MILC &&
                                                       o->write.format != QCU_FORMAT_SU2HMC),
                    "%s would lose the %s boundaries in time", o->out,
                    qcu_time_kind_name(j->boundary.kind));
    check(j, qcu_check_write(j->context, o->out, &o->write));
}

static void read_field(job *j) {
    const gauge_options *o = &j->options;
    const qcu_file_info *f = &j->file;
    program_read_gauge_up_to(&j->program, j->context, j->gauge, o->in, &o->file, &j->file,
                             QCU_FILE_OPEN_SF);
    const char *boundary = qcu_file_boundary_name(f->boundary);
    program_require(&j->program, !o->has_boundary || (int)o->boundary.kind == (int)f->boundary,
                    "%s has %s boundaries in time, not %s", o->in, boundary,
                    qcu_time_kind_name(o->boundary.kind));
    program_require(&j->program,
                    !o->out || f->boundary < QCU_FILE_SF || j->boundary.kind ||
                        (f->format != QCU_FORMAT_OPENQCD && f->format != QCU_FORMAT_HIREP),
                    "%s has %s boundaries in time, which %s would lose", o->in, boundary, o->out);
}

static void generate_field(job *j) {
    const gauge_options *o = &j->options;
    program_thermalise(&j->program, j->context, j->gauge, o->beta, o->sweeps, o->seed);
    j->file.seed = o->seed;
    snprintf(j->file.note, sizeof j->file.note,
             "qcu-gauge 1: beta=%.15g sweeps=%d seed=%" PRIu64 "%.400s", o->beta, o->sweeps,
             o->seed, boundary_words(&j->boundary).text);
    j->file.boundary = (qcu_file_boundary)j->boundary.kind;
}

/* Fixed boundaries go from openQCD's format to another if the options state all of them. */
static qcu_time_boundary boundary_of_context(job *j) {
    gauge_options *o = &j->options;
    qcu_time_boundary stated = {0};
    if (!o->in)
        return o->boundary;
    if (read_stated_boundary(&j->program, o->in, j->file.note, &stated) && stated.kind) {
        stated = o->boundary;
        take_stated_boundary(&j->program, o->in, j->file.note, &stated);
        memset(o->file.phi, 0, sizeof o->file.phi);
        memset(o->file.phi_prime, 0, sizeof o->file.phi_prime);
        return stated;
    }
    return o->out && j->file.format == QCU_FORMAT_OPENQCD && o->boundary.kind >= QCU_TIME_SF
               ? o->boundary
               : stated;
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
    params.time_boundary = j->boundary = boundary_of_context(j);
    const qcu_status status = qcu_context_create(&j->context, &params);
    check(j, status);
    if (o->out)
        check_output(j);
    check(j, qcu_gauge_create(j->context, &j->gauge));
    (o->in ? read_field : generate_field)(j);
}

static void warn(const job *j, bool applies, const char *text) {
    if (applies && j->program.prints)
        fprintf(stderr, "%s: %s\n", j->program.name, text);
}

static bool has_provenance(const qcu_file_info *f) {
    bool found = f->note[0] || f->trajectory;
    for (int label = 0; label < QCU_LABEL_COUNT; ++label)
        found = found || f->labels.text[label][0];
    return found;
}

/* From here on `file` and `gauge` are those of the output. */
static void write_field(job *j) {
    const gauge_options *o = &j->options;
    const qcu_file_info in = j->file;
    qcu_write_params write = o->write;
    const bool holds_text = write.format == QCU_FORMAT_NERSC || write.format == QCU_FORMAT_ILDG;
    write.seed = in.seed;
    line note;
    snprintf(note.text, sizeof note.text, "qcu-gauge 1:%.400s", boundary_words(&j->boundary).text);
    write.note = !holds_text ? NULL : j->boundary.kind && !in.note[0] ? note.text : in.note;
    write.trajectory = in.trajectory;
    write.labels = &in.labels;
    check(j, qcu_gauge_write(j->context, j->gauge, o->out, &write));
    qcu_file_params written = {
        .colours = in.colours, .format = write.format, .communicator = o->file.communicator};
    memcpy(written.lattice, in.lattice, sizeof written.lattice);
    if (qcu_file_inspect(o->out, &written, &j->file) != QCU_OK)
        program_fail(&j->program, EXIT_FAILURE, "%s", j->file.message);
    if (j->file.precision == QCU_F32 || write.two_rows || write.format == QCU_FORMAT_SU2HMC)
        check(j, qcu_gauge_read(j->context, j->gauge, o->out, &written, NULL));
    j->file.boundary = in.boundary;
    for (int mu = 0; mu < 4; ++mu)
        j->file.boundary_sign[mu] = in.boundary_sign[mu] && !o->file.remove_boundary_signs;
    warn(j, in.precision == QCU_F64 && j->file.precision == QCU_F32,
         "the links are rounded from f64 to f32");
    warn(j, o->in && has_provenance(&in) && !holds_text,
         "only nersc and ildg have room for the input's note, trajectory and labels");
    warn(j, in.labels.incomplete, "a label of the input is too long, and is left out");
}

static const char *checksum_state(const job *j) {
    return !j->file.has_checksum             ? "none"
           : j->options.out                  ? "written"
           : j->options.file.ignore_checksum ? "ignored"
                                             : "verified";
}

static void print_json(const job *j) {
    const qcu_file_info *f = &j->file;
    int signs[4];
    for (int mu = 0; mu < 4; ++mu)
        signs[mu] = f->boundary_sign[mu] ? -1 : 1;
    json_t *json = json_line();
    json_put(json, "format", json_string(qcu_format_name(f->format)));
    json_put(json, "lattice", json_of_extents(f->lattice));
    json_put(json, "colours", json_integer(f->colours));
    json_put(json, "plaquette", json_of_real(j->plaquette));
    json_put(json, "link_trace", json_of_real(j->link_trace));
    json_put(json, "precision", json_string(qcu_storage_name(f->precision)));
    json_put(json, "checksum", json_string(checksum_state(j)));
    json_put(json, "deviation", json_of_real(j->deviation));
    json_put(json, "boundary_sign", json_of_extents(signs));
    json_put(json, "boundary", json_string(qcu_file_boundary_name(f->boundary)));
    json_put(json, "trajectory", json_integer(f->trajectory));
    json_put(json, "note", json_of_text(f->note));
    if (!j->options.in)
        json_put_seed(json, j->options.seed);
    json_print_line(json, NULL);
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
    if (f->boundary)
        printf("boundary    %s in time\n", qcu_file_boundary_name(f->boundary));
    if (f->trajectory)
        printf("trajectory  %" PRId64 "\n", f->trajectory);
    if (f->note[0])
        printf("note        %s\n", f->note);
    if (!j->options.in)
        printf("seed        %" PRIu64 "\n", j->options.seed);
}

int main(int argc, char **argv) {
    job j = {.program = program_start("qcu-gauge", &argc, &argv)};
    j.options = read_gauge_options(&j.program, argc, argv);
    create_field(&j);
    if (j.options.out)
        write_field(&j);
    qcu_plaquettes plaquettes;
    check(&j, qcu_plaquette(j.context, j.gauge, &plaquettes));
    check(&j, qcu_link_trace(j.context, j.gauge, &j.link_trace));
    check(&j, qcu_link_deviation(j.context, j.gauge, &j.deviation));
    j.plaquette = plaquettes.mean;
    if (j.program.prints)
        (j.program.json ? print_json : print_table)(&j);
    qcu_gauge_destroy(j.gauge);
    qcu_context_destroy(j.context);
    program_exit(&j.program, EXIT_SUCCESS);
}
