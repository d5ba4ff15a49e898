#include "su2hmc_files.h"

#include <errno.h>
#include <qcu/io.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const series_names[SERIES] = {"bose", "fermi", "diq"};
static const char *const headings[SERIES] = {"avplaqs\tavplaqt\tpoly\n", "pbp\tendenf\tdenf\n",
                                             "Re(qq)\n"};
/* A line per configuration: its trajectory, and the lengths that the series had. */
static const char journal[] = "saved";

typedef struct name {
    char text[NAME_SIZE];
} name;

static name name_of(const run_files *files, const char *kind) {
    name n;
    snprintf(n.text, sizeof n.text, "%s.%s", kind, files->suffix);
    return n;
}

static name configuration_name(const char *suffix, int trajectory) {
    name n;
    snprintf(n.text, sizeof n.text, "config.%s.%06d", suffix, trajectory);
    return n;
}

/* su2hmc rounds its parameters in single precision. */
static long rounded(float scale, double value) { return lroundf(scale * (float)value); }

static run_files files_with(const simulation *s, const su2hmc_input *input, int clover_digits) {
    const qcu_context_info info = qcu_context_describe(s->context);
    run_files files = {.simulation = s};
    char clover[24] = "";
    if (input->c_sw != 0)
        snprintf(clover, sizeof clover, "c%0*ld", clover_digits, rounded(100, input->c_sw));
    snprintf(files.suffix, sizeof files.suffix, "b%03dk%04dmu%04dj%03d%ss%02dt%02d",
             (int)rounded(100, input->beta), (int)rounded(10000, input->akappa),
             (int)rounded(1000, input->fmu), (int)rounded(1000, input->jqq), clover,
             info.lattice[0], info.lattice[3]);
    return files;
}

run_files run_files_of(const simulation *s, const su2hmc_input *input) {
    return files_with(s, input, 3);
}

/* Older configurations have two digits for c_sw. */
uint64_t load_configuration(const run_files *files, const su2hmc_input *input) {
    const simulation *s = files->simulation;
    const run_files older = files_with(s, input, 2);
    const name names[] = {configuration_name(files->suffix, input->iread),
                          configuration_name(older.suffix, input->iread)};
    qcu_file_info info;
    simulation_check(
        s, qcu_gauge_read(
               s->context, s->gauge,
               names[access(names[0].text, F_OK) != 0 && access(names[1].text, F_OK) == 0].text,
               NULL, &info));
    return info.seed;
}

static long size_of(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? (long)status.st_size : 0;
}

/* A line goes out in one write. */
static void append(const run_files *files, const char *kind, const char *format,
                   va_list arguments) {
    const program *self = files->simulation->program;
    const name n = name_of(files, kind);
    FILE *stream = self->prints ? fopen(n.text, "a") : NULL;
    bool ok = !self->prints || (stream && vfprintf(stream, format, arguments) >= 0);
    ok = (!stream || fclose(stream) == 0) && ok;
    program_require(self, ok, "cannot write %s: %s", n.text, strerror(errno));
}

void add_to_series(const run_files *files, series which, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append(files, which < SERIES ? series_names[which] : journal, format, arguments);
    va_end(arguments);
}

void add_to_output(const run_files *files, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append(files, "Output", format, arguments);
    va_end(arguments);
}

/* Leaves `lengths` as they are if the journal does not know the trajectory. */
static void look_up(const run_files *files, int trajectory, long lengths[SERIES]) {
    const name n = name_of(files, journal);
    FILE *stream = fopen(n.text, "r");
    for (char line[NAME_SIZE], *rest = NULL; stream && fgets(line, sizeof line, stream);)
        if (strchr(line, '\n') && strtol(line, &rest, 10) == trajectory)
            for (series i = BOSE; i < SERIES; ++i)
                lengths[i] = strtol(rest, &rest, 10);
    if (stream)
        fclose(stream);
}

static bool move_tail(const char *path, long kept) {
    char aside[NAME_SIZE + 16], bytes[4096];
    snprintf(aside, sizeof aside, "superseded.%s", path);
    FILE *from = fopen(path, "rb"), *to = fopen(aside, "ab");
    bool ok = from && to && fseek(from, kept, SEEK_SET) == 0;
    for (size_t count = 1; ok && count > 0;) {
        count = fread(bytes, 1, sizeof bytes, from);
        ok = !ferror(from) && fwrite(bytes, 1, count, to) == count;
    }
    ok = (!to || fclose(to) == 0) && ok;
    if (from)
        fclose(from);
    return ok && truncate(path, kept) == 0;
}

void rewind_series(const run_files *files, int iread) {
    const program *self = files->simulation->program;
    long lengths[SERIES];
    for (series i = BOSE; i < SERIES; ++i)
        lengths[i] = iread == 0 ? 0 : size_of(name_of(files, series_names[i]).text);
    look_up(files, iread, lengths);
    for (series i = BOSE; i < SERIES; ++i) {
        const name n = name_of(files, series_names[i]);
        const bool ok =
            !self->prints || size_of(n.text) <= lengths[i] || move_tail(n.text, lengths[i]);
        program_require(self, ok, "cannot set the later lines of %s aside: %s", n.text,
                        strerror(errno));
        add_to_series(files, i, "%s", iread == 0 ? headings[i] : "");
    }
    if (iread > 0)
        add_to_series(files, SERIES, "%d %ld %ld %ld\n", iread, lengths[BOSE], lengths[FERMI],
                      lengths[DIQ]);
}

static bool same_bytes(const char *a, const char *b) {
    FILE *streams[] = {fopen(a, "rb"), fopen(b, "rb")};
    bool same = streams[0] && streams[1];
    for (int byte = 0; same && byte != EOF;) {
        byte = getc(streams[0]);
        same = byte == getc(streams[1]);
    }
    for (int i = 0; i < 2; ++i)
        if (streams[i])
            fclose(streams[i]);
    return same;
}

/* The journal's line comes first, so that every configuration has one. */
void save_configuration(const run_files *files, int trajectory, uint64_t seed) {
    const simulation *s = files->simulation;
    const name n = configuration_name(files->suffix, trajectory);
    qcu_write_params params = {.format = QCU_FORMAT_SU2HMC, .seed = seed};
    const bool repeated =
        qcu_file_inspect(n.text,
                         &(qcu_file_params){.communicator = s->program->context.communicator},
                         &(qcu_file_info){0}) != QCU_ERROR_FILE;
    if (repeated) {
        char rival[NAME_SIZE + 16];
        snprintf(rival, sizeof rival, "rival.%s", n.text);
        params.overwrite = true;
        simulation_check(s, qcu_gauge_write(s->context, s->gauge, rival, &params));
        const bool same = !s->program->prints || (same_bytes(n.text, rival) && unlink(rival) == 0);
        program_require(s->program, same,
                        "%s exists and holds a different field, so this run's is in %s; go on from "
                        "the last configuration with iread, or use another folder",
                        n.text, rival);
    }
    long lengths[SERIES];
    for (series i = BOSE; i < SERIES; ++i)
        lengths[i] = size_of(name_of(files, series_names[i]).text);
    add_to_series(files, SERIES, "%d %ld %ld %ld\n", trajectory, lengths[BOSE], lengths[FERMI],
                  lengths[DIQ]);
    if (!repeated)
        simulation_check(s, qcu_gauge_write(s->context, s->gauge, n.text, &params));
}
