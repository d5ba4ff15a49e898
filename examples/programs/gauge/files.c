/* qcu-gauge info and convert, and the writing and the report that other commands share. */
#include "fields.h"
#include "job.h"
#include "time_boundary.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void check_output(const job *j) {
    const gauge_options *o = &j->options;
    struct stat old;
    program_require(&j->program,
                    o->write.overwrite || stat(j->out, &old) != 0 || !S_ISREG(old.st_mode),
                    "%s exists; --overwrite replaces it", j->out);
    program_require(&j->program,
                    j->field.boundary.kind < QCU_TIME_SF || (o->write.format != QCU_FORMAT_MILC &&
                                                             o->write.format != QCU_FORMAT_SU2HMC),
                    "%s would lose the %s boundaries in time", j->out,
                    qcu_time_kind_name(j->field.boundary.kind));
    check(j, qcu_check_write(j->field.context, j->out, &o->write));
}

static void read_field(job *j, const qcu_file_params *params) {
    const gauge_options *o = &j->options;
    const qcu_file_info *f = &j->field.info;
    program_read_gauge_up_to(&j->program, j->field.context, j->field.gauge, j->in, params,
                             &j->field.info, QCU_FILE_OPEN_SF);
    const char *boundary = qcu_file_boundary_name(f->boundary);
    program_require(&j->program, !o->has_boundary || (int)o->boundary.kind == (int)f->boundary,
                    "%s has %s boundaries in time, not %s", j->in, boundary,
                    qcu_time_kind_name(o->boundary.kind));
    program_require(&j->program,
                    !j->out || f->boundary < QCU_FILE_SF || j->field.boundary.kind ||
                        (f->format != QCU_FORMAT_OPENQCD && f->format != QCU_FORMAT_HIREP),
                    "%s has %s boundaries in time, which %s would lose", j->in, boundary, j->out);
}

/* Fixed boundaries go from openQCD's format to another if the options state all of them. */
static qcu_time_boundary boundary_of_context(const job *j, qcu_file_params *params) {
    const gauge_options *o = &j->options;
    qcu_time_boundary stated = {0};

    if (read_stated_boundary(&j->program, j->in, j->field.info.note, &stated) && stated.kind) {
        stated = o->boundary;
        take_stated_boundary(&j->program, j->in, j->field.info.note, &stated);
        memset(params->phi, 0, sizeof params->phi);
        memset(params->phi_prime, 0, sizeof params->phi_prime);
        return stated;
    }
    return j->out && j->field.info.format == QCU_FORMAT_OPENQCD && o->boundary.kind >= QCU_TIME_SF
               ? o->boundary
               : stated;
}

/* A file that states no boundary is read as it is. */
void run_info_or_convert(job *j) {
    qcu_file_params params = j->options.file;
    gauge_file *field = &j->field;
    if (qcu_file_inspect(j->in, &params, &field->info) != QCU_OK)
        program_fail(&j->program, EXIT_FAILURE, "%s", field->info.message);
    field->boundary = boundary_of_context(j, &params);
    program_create_context(&j->program, &field->info, field->boundary, j->options.memory_limit,
                           &field->context);
    if (j->out)
        check_output(j);
    check(j, qcu_gauge_create(field->context, &field->gauge));
    read_field(j, &params);
    if (j->out)
        write_field(j);
    report_field(j, NULL, NULL);
}

static bool has_provenance(const qcu_file_info *f) {
    bool found = f->note[0] || f->trajectory;
    for (int label = 0; label < QCU_LABEL_COUNT; ++label)
        found = found || f->labels.text[label][0];
    return found;
}

void write_field(job *j) {
    const gauge_options *o = &j->options;
    const qcu_file_info in = j->field.info;
    qcu_write_params write = o->write;
    const bool holds_text = write.format == QCU_FORMAT_NERSC || write.format == QCU_FORMAT_ILDG;
    write.seed = in.seed;
    line note;
    snprintf(note.text, sizeof note.text, "qcu-gauge 1:%.400s",
             boundary_words(&j->field.boundary).text);
    write.note = !holds_text ? NULL : j->field.boundary.kind && !in.note[0] ? note.text : in.note;
    write.trajectory = in.trajectory;
    write.labels = &in.labels;
    check(j, qcu_gauge_write(j->field.context, j->field.gauge, j->out, &write));
    qcu_file_params written = {
        .colours = in.colours, .format = write.format, .communicator = o->file.communicator};
    memcpy(written.lattice, in.lattice, sizeof written.lattice);
    if (qcu_file_inspect(j->out, &written, &j->field.info) != QCU_OK)
        program_fail(&j->program, EXIT_FAILURE, "%s", j->field.info.message);
    if (j->field.info.precision == QCU_F32 || write.two_rows || write.format == QCU_FORMAT_SU2HMC)
        check(j, qcu_gauge_read(j->field.context, j->field.gauge, j->out, &written, NULL));
    j->field.info.boundary = in.boundary;
    for (int mu = 0; mu < 4; ++mu)
        j->field.info.boundary_sign[mu] = in.boundary_sign[mu] && !o->file.remove_boundary_signs;
    warn(j, in.precision == QCU_F64 && j->field.info.precision == QCU_F32,
         "the links are rounded from f64 to f32");
    warn(j, j->in && has_provenance(&in) && !holds_text,
         "only nersc and ildg have room for the input's note, trajectory and labels");
    warn(j, in.labels.incomplete, "a label of the input is too long, and is left out");
}

static const char *checksum_state(const job *j) {
    return !j->field.info.has_checksum       ? "none"
           : j->out                          ? "written"
           : j->options.file.ignore_checksum ? "ignored"
                                             : "verified";
}

typedef struct means {
    double plaquette, link_trace, deviation;
} means;

static void print_json(const job *j, means m, json_t *results, json_t *settings) {
    const qcu_file_info *f = &j->field.info;
    int signs[4];
    for (int mu = 0; mu < 4; ++mu)
        signs[mu] = f->boundary_sign[mu] ? -1 : 1;
    json_t *json = json_line();
    json_put(json, "format", json_string(qcu_format_name(f->format)));
    json_put(json, "lattice", json_of_extents(f->lattice));
    json_put(json, "colours", json_integer(f->colours));
    json_put(json, "plaquette", json_of_real(m.plaquette));
    json_put(json, "link_trace", json_of_real(m.link_trace));
    json_put(json, "precision", json_string(qcu_storage_name(f->precision)));
    json_put(json, "checksum", json_string(checksum_state(j)));
    json_put(json, "deviation", json_of_real(m.deviation));
    json_put(json, "boundary_sign", json_of_extents(signs));
    json_put(json, "boundary", json_string(qcu_file_boundary_name(f->boundary)));
    json_put(json, "trajectory", json_integer(f->trajectory));
    json_put(json, "note", json_of_text(f->note));
    json_put(json, "file", json_of_text(j->out ? j->out : j->in));
    if (j->out && j->in)
        json_put(json, "input", json_of_text(j->in));
    json_put(json, "version", json_string(QCU_VERSION));
    json_object_update_new(json, results);
    json_print_line(json, settings);
}

static void print_table(const job *j, means m) {
    const qcu_file_info *f = &j->field.info;
    if (j->program.files.count > 1 || j->options.count)
        printf("\nfile        %s\n", j->out ? j->out : j->in);
    printf("format      %s, %s\nlattice     %dx%dx%dx%d\ncolours     %d\n",
           qcu_format_name(f->format), qcu_storage_name(f->precision), f->lattice[0], f->lattice[1],
           f->lattice[2], f->lattice[3], f->colours);
    printf("plaquette   %.15f\nlink trace  %.15f\nchecksum    %s\ndeviation   %.1e from SU(%d)\n",
           m.plaquette, m.link_trace, checksum_state(j), m.deviation, f->colours);
    for (int mu = 0; mu < 4; ++mu)
        if (f->boundary_sign[mu])
            printf("boundary    the %c links hold an antiperiodic sign\n", "xyzt"[mu]);
    if (f->boundary)
        printf("boundary    %s in time\n", qcu_file_boundary_name(f->boundary));
    if (f->trajectory)
        printf("trajectory  %" PRId64 "\n", f->trajectory);
    if (f->note[0])
        printf("note        %s\n", f->note);
    if (!j->in)
        printf("seed        %" PRIu64 "\n", j->options.seed);
}

void report_field(const job *j, json_t *results, json_t *settings) {
    qcu_plaquettes plaquettes;
    means m = {0};
    check(j, qcu_plaquette(j->field.context, j->field.gauge, &plaquettes));
    check(j, qcu_link_trace(j->field.context, j->field.gauge, &m.link_trace));
    check(j, qcu_link_deviation(j->field.context, j->field.gauge, &m.deviation));
    m.plaquette = plaquettes.mean;
    program_status(&j->program, "");
    if (j->program.prints && j->program.json) {
        print_json(j, m, results, settings);
        return;
    }
    if (j->program.prints)
        print_table(j, m);
    json_decref(results);
    json_decref(settings);
}
