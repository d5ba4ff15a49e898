#include "su2hmc_series.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* su2hmc takes its plaquettes from single-precision links. */
#define PLAQUETTE_TOLERANCE 5e-6

const char *const series_headings[SERIES] = {"avplaqs\tavplaqt\tpoly\n", "pbp\tendenf\tdenf\n",
                                             "Re(qq)\n"};

typedef struct name {
    char text[2 * SUFFIX_SIZE];
} name;

static name name_of(const run_logs *logs, log_kind kind, const char *prefix) {
    static const char *const kinds[] = {"bose", "fermi", "diq", "Output", "saved"};
    name n;
    snprintf(n.text, sizeof n.text, "%s%s.%s", prefix, kinds[kind], logs->suffix);
    return n;
}

/* 0 for a file that is missing, and -1 after any other failure. */
static long size_of(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? (long)status.st_size : errno == ENOENT ? 0 : -1;
}

/* A whole file, with a zero after it. It is empty if it is missing, and on the other ranks. */
typedef struct text {
    char *bytes;
    long size;
} text;

static text text_of(const run_logs *logs, log_kind kind) {
    const name n = name_of(logs, kind, "");
    text t = {.size = logs->program->prints ? size_of(n.text) : 0};
    t.bytes = t.size >= 0 ? calloc((size_t)t.size + 1, 1) : NULL;
    FILE *stream = t.bytes && t.size > 0 ? fopen(n.text, "rb") : NULL;
    const bool read = stream ? fread(t.bytes, (size_t)t.size, 1, stream) == 1 : t.bytes && !t.size;
    program_require(logs->program, read, "cannot read %s: %s", n.text, strerror(errno));
    if (!t.bytes)
        __builtin_unreachable();
    if (stream)
        fclose(stream);
    return t;
}

/* Past the line that begins at `start`, or -1 if no whole line does. */
static long line_end(text t, long start) {
    for (long i = start; i < t.size; ++i)
        if (t.bytes[i] == '\n')
            return i + 1;
    return -1;
}

static bool ends_a_line(text t, long place) {
    return place == 0 || (place > 0 && place <= t.size && t.bytes[place - 1] == '\n');
}

static long lines_before(text t, long place) {
    long count = 0;
    for (long i = 0; i < place; ++i)
        count += t.bytes[i] == '\n';
    return count;
}

static long after_lines(text t, long count) {
    long place = 0;
    for (; place >= 0 && count > 0; --count)
        place = line_end(t, place);
    return place;
}

/* All of the bytes or none. */
static bool append(const char *path, const char *bytes, long count) {
    const long before = size_of(path);
    FILE *stream = before >= 0 ? fopen(path, "ab") : NULL;
    bool ok = stream && fwrite(bytes, 1, (size_t)count, stream) == (size_t)count;
    ok = stream && fclose(stream) == 0 && ok;
    const int cause = errno;
    if (!ok && stream && truncate(path, before) == 0)
        errno = cause;
    return ok;
}

static bool put_on_disk(const char *path) {
    const int file = open(path, O_WRONLY);
    const bool ok = file < 0 ? errno == ENOENT : fsync(file) == 0 || errno == EINVAL;
    return (file < 0 || close(file) == 0) && ok;
}

static bool holds_at(const char *path, long place, const char *bytes) {
    FILE *stream = fopen(path, "rb");
    bool same = stream && fseek(stream, place, SEEK_SET) == 0;
    for (; same && *bytes; ++bytes)
        same = getc(stream) == (unsigned char)*bytes;
    if (stream)
        fclose(stream);
    return same;
}

void add_lines(run_logs *logs, log_kind kind, const char *format, ...) {
    const program *self = logs->program;
    const name n = name_of(logs, kind, "");
    char lines[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(lines, sizeof lines, format, arguments);
    va_end(arguments);
    const long place = logs->place[kind], count = (long)strlen(lines);
    const long size = self->prints && kind != OUTPUT ? size_of(n.text) : 0;
    const bool there = kind != OUTPUT && place < size;
    program_require(self, !there || holds_at(n.text, place, lines),
                    "this run does not repeat the lines of %s, which stay; go on from the last "
                    "configuration with iread, or use another folder",
                    n.text);
    const bool written = !self->prints || there || (size >= 0 && append(n.text, lines, count));
    program_require(self, written, "cannot write %s: %s", n.text, strerror(errno));
    logs->place[kind] += count;
}

/* The last whole line of a trajectory counts. One that a kill has torn ends in "!". */
bookmark find_bookmark(const run_logs *logs, int trajectory) {
    const text journal = text_of(logs, JOURNAL);
    bookmark mark = {.lengths[OUTPUT] = -1};
    for (long start = 0, end; (end = line_end(journal, start)) >= 0; start = end) {
        char *rest = journal.bytes + start;
        journal.bytes[end - 1] = '\0';
        if (strchr(rest, '!') || strtol(rest, &rest, 10) != trajectory)
            continue;
        mark.found = true;
        for (log_kind i = BOSE; i < SERIES; ++i)
            mark.lengths[i] = strtol(rest, &rest, 10);
        mark.has_chain = *rest == ' ';
        mark.lengths[OUTPUT] = mark.has_chain ? strtol(rest, &rest, 10) : -1;
        mark.chain.seed = strtoull(rest, &rest, 10);
        mark.chain.stream = strtoull(rest, &rest, 10);
        mark.chain.action = strtoull(rest, &rest, 10);
    }
    free(journal.bytes);
    program_share(logs->program, &mark, sizeof mark);
    return mark;
}

void add_bookmark(const run_logs *logs, int trajectory, chain of) {
    const program *self = logs->program;
    const long *place = logs->place;
    const name journal = name_of(logs, JOURNAL, "");
    const long size = self->prints ? size_of(journal.text) : 0;
    const bool torn = size != 0 && !holds_at(journal.text, size - 1, "\n");
    char line[256];
    const int count = snprintf(
        line, sizeof line, "%s%d %ld %ld %ld %ld %" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
        torn ? "!\n" : "", trajectory, place[BOSE], place[FERMI], place[DIQ],
        place[OUTPUT] >= 0 ? place[OUTPUT] : find_bookmark(logs, trajectory).lengths[OUTPUT],
        of.seed, of.stream, of.action);
    for (log_kind i = BOSE; i <= JOURNAL; ++i) {
        const name n = name_of(logs, i, "");
        const bool ok =
            !self->prints || ((i < JOURNAL || append(n.text, line, count)) && put_on_disk(n.text));
        program_require(self, ok, "cannot write %s: %s", n.text, strerror(errno));
    }
}

/* How far the line of `bose` that ends here is from these plaquettes. */
static double mismatch(text bose, long end, qcu_plaquettes plaquettes) {
    char *rest = bose.bytes + end - 1;
    while (rest > bose.bytes && rest[-1] != '\n')
        --rest;
    const double spatial = strtod(rest, &rest), temporal = strtod(rest, NULL);
    return fmax(fabs(spatial - plaquettes.spatial), fabs(temporal - plaquettes.temporal));
}

static bool has_heading(text t, log_kind kind) {
    return strncmp(t.bytes, series_headings[kind], 3) == 0;
}

/* For want of a bookmark, the lines of `bose` up to the one nearest to these plaquettes, or -1. A
 * rejection repeats a line: of equal ones it takes that of `trajectory` by count, else the last. */
static long lines_up_to(text bose, int trajectory, qcu_plaquettes plaquettes) {
    const long counted = has_heading(bose, BOSE) ? trajectory + 1L : 0;
    long best = -1;
    double least = PLAQUETTE_TOLERANCE;
    for (long line = 1, end = 0; (end = line_end(bose, end)) >= 0; ++line) {
        const double distance = mismatch(bose, end, plaquettes);
        if (distance < least || (distance == least && best != counted)) {
            least = distance;
            best = line;
        }
    }
    return best;
}

void find_places(run_logs *logs, int trajectory, qcu_plaquettes plaquettes) {
    const program *self = logs->program;
    const bookmark mark = find_bookmark(logs, trajectory);
    const text bose = text_of(logs, BOSE);
    const long end = mark.lengths[BOSE];
    const bool marked =
        mark.found &&
        (bose.size == 0 || end == 0 ||
         (ends_a_line(bose, end) && mismatch(bose, end, plaquettes) <= PLAQUETTE_TOLERANCE));
    const long lines = marked || bose.size == 0 ? 0 : lines_up_to(bose, trajectory, plaquettes);
    free(bose.bytes);
    for (log_kind i = BOSE; i < SERIES; ++i) {
        const text t = text_of(logs, i);
        const long place = t.size == 0 ? 0
                           : marked    ? mark.lengths[i]
                           : lines > 0 ? after_lines(t, lines)
                                       : -1;
        const bool unbroken =
            ends_a_line(t, place) && (!has_heading(t, i) || lines_before(t, place) > trajectory);
        free(t.bytes);
        program_require(self, unbroken,
                        "the lines of %s do not lead up to configuration %d; restore them (see "
                        "superseded.*), or move bose.*, fermi.* and diq.* away to begin new series",
                        name_of(logs, i, "").text, trajectory);
        if (self->prints && t.size == 0 && mark.lengths[i] > 0)
            fprintf(stderr, "%s: %s is gone, and begins anew at trajectory %d\n", self->name,
                    name_of(logs, i, "").text, trajectory + 1);
        logs->place[i] = place;
    }
}

/* Where the last `count` trajectories of Output begin, or else where its whole lines end. */
static long before_last_records(text output, long count) {
    long place = after_lines(output, lines_before(output, output.size));
    for (long at = place - 1; count > 0 && at >= 0; --at)
        if (ends_a_line(output, at) && strncmp(output.bytes + at, "dH = ", 5) == 0) {
            place = at;
            --count;
        }
    return place;
}

/* The bookmark comes before the cuts, so that a job after a kill makes the same ones. Each copy is
 * on the disk before its original is cut. */
void set_later_lines_aside(run_logs *logs, int trajectory, chain of) {
    const long marked = trajectory > 0 ? find_bookmark(logs, trajectory).lengths[OUTPUT] : 0;
    text texts[LOGS];
    for (log_kind i = BOSE; i < LOGS; ++i)
        texts[i] = text_of(logs, i);
    const text bose = texts[BOSE], output = texts[OUTPUT];
    const long kept = logs->place[BOSE] < bose.size ? logs->place[BOSE] : bose.size,
               later = lines_before(bose, bose.size) - lines_before(bose, kept);
    logs->place[OUTPUT] = ends_a_line(output, marked) ? marked : before_last_records(output, later);
    if (trajectory > 0)
        add_bookmark(logs, trajectory, of);
    for (log_kind i = BOSE; i < LOGS; ++i) {
        const name n = name_of(logs, i, ""), aside = name_of(logs, i, "superseded.");
        const long place = logs->place[i], count = texts[i].size - place;
        const bool ok = count <= 0 || (append(aside.text, texts[i].bytes + place, count) &&
                                       put_on_disk(aside.text) && truncate(n.text, place) == 0);
        free(texts[i].bytes);
        program_require(logs->program, ok, "cannot set the later lines of %s aside: %s", n.text,
                        strerror(errno));
    }
}
