/* qcu-gauge generate: a quenched field, or an ensemble of them.
 *
 * Wilson's action has a heat bath. The others take trajectories of HMC, after a heat bath at a
 * similar lattice spacing. Field n of an ensemble has the draws from n 2^32 on, so a run that was
 * stopped goes on from its last file with the same bits. */
#include "fields.h"
#include "job.h"
#include "time_boundary.h"
#include "valence.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct chain {
    job *job;
    qcu_random random;
    int accepted, tried;
    int done, total; /* sweeps of this run */
    double started;
} chain;

/* The first few are taken whatever dH is, since it is large far from equilibrium. */
static void run_trajectories(chain *c, int count, int unchecked) {
    const job *j = c->job;
    const gauge_options *o = &j->options;
    qcu_context *context = j->field.context;
    const int *l = j->field.info.lattice;
    const double volume = (double)l[0] * l[1] * l[2] * l[3],
                 stiffness = sqrt(fabs(o->beta) * (1 - 8 * o->c1) / j->field.info.colours);
    qcu_dynamics dynamics = {
        2, {{QCU_OMF4, (int)ceil(2 + 0.8 * stiffness * pow(volume, 0.125)), {NULL}}}};
    qcu_algebra *momenta = NULL;
    check(j, qcu_gauge_term_create(context, j->field.gauge, &(qcu_gauge_action){o->beta, o->c1},
                                   dynamics.levels[0].terms));
    check(j, qcu_algebra_create(context, QCU_F64, &momenta));
    c->accepted = c->tried = 0;
    for (int i = 0; i < count; ++i) {
        qcu_trajectory_result result = {0};
        if (i < unchecked) {
            check(j, qcu_momenta_refresh(context, momenta, &c->random));
            check(j, qcu_integrate(context, j->field.gauge, momenta, &dynamics));
        } else {
            check(j, qcu_trajectory(context, j->field.gauge, &dynamics, &c->random, &result));
            ++c->tried;
        }
        c->accepted += result.accepted;
        program_progress(&j->program, "trajectory", ++c->done, c->total, c->started);
    }
    qcu_algebra_destroy(momenta);
    qcu_term_destroy(dynamics.levels[0].terms[0]);
    program_require(&j->program, c->tried < 10 || 4 * c->accepted >= c->tried,
                    "only %d of %d trajectories were accepted at this coupling", c->accepted,
                    c->tried);
}

static void advance(chain *c, int number) {
    const job *j = c->job;
    const gauge_options *o = &j->options;
    const int sweeps = number == 1 ? o->sweeps : o->every;
    const bool wilson = o->c1 == 0;
    c->random = (qcu_random){o->seed, (uint64_t)(number - 1) << 32};
    if (number == 1)
        check(j, qcu_gauge_haar(j->field.context, j->field.gauge, &c->random));
    for (int step = 0; step < sweeps && (wilson || number == 1); ++step) {
        check(j, qcu_gauge_heat_bath(j->field.context, j->field.gauge, o->beta * (1 - 4 * o->c1), 1,
                                     4, &c->random));
        program_progress(&j->program, "heat bath", c->done += wilson, c->total, c->started);
    }
    if (!wilson)
        run_trajectories(c, sweeps, number == 1 ? sweeps / 6 : 0);
    program_status(&j->program, "");
}

/* The number goes before the extension of a format, or else at the end. */
static saved_path path_of(const job *j, int number) {
    const char *out = j->options.out, *dot = strrchr(out, '.');
    const char *extension = dot && !strchr(dot, '/') && qcu_format_of_path(dot) ? dot : "";
    saved_path path;
    const int length = snprintf(
        path.text, sizeof path.text, j->options.count ? "%.*s.%06d%s" : "%.*s",
        (int)(strlen(out) - (j->options.count ? strlen(extension) : 0)), out, number, extension);
    program_require(&j->program, length < (int)sizeof path.text, "the path %.100s... is too long",
                    out);
    return path;
}

static line note_of(const job *j, int number) {
    const gauge_options *o = &j->options;
    line note;
    int used =
        snprintf(note.text, sizeof note.text, "qcu-gauge 1: beta=%.15g sweeps=%d seed=%" PRIu64,
                 o->beta, o->sweeps, o->seed);
    if (o->c1 != 0)
        used += snprintf(note.text + used, sizeof note.text - (size_t)used, " action=%s",
                         action_name(o->c1));
    if (o->count)
        used += snprintf(note.text + used, sizeof note.text - (size_t)used, " every=%d number=%d",
                         o->every, number);
    snprintf(note.text + used, sizeof note.text - (size_t)used, "%.400s",
             boundary_words(&o->boundary).text);
    return note;
}

static bool exists(const job *j, const char *path) {
    bool found = access(path, F_OK) == 0;
    program_share(&j->program, &found, sizeof found);
    return found;
}

/* The last field that this command has made before, which is read; or 0. */
static int resume(job *j) {
    gauge_options *o = &j->options;
    int last = o->write.overwrite ? 0 : o->count;
    while (last > 0 && !exists(j, path_of(j, last).text))
        --last;
    if (last == 0)
        return 0;
    const saved_path path = path_of(j, last);
    qcu_file_info found;
    const qcu_file_params plain = {.communicator = o->file.communicator};
    const bool readable = qcu_file_inspect(path.text, &plain, &found) == QCU_OK;
    if (readable && !program_given(&j->program, "seed") && note_word(found.note, "seed"))
        o->seed = strtoull(note_word(found.note, "seed"), NULL, 10);
    program_require(
        &j->program, readable && strcmp(found.note, note_of(j, last).text) == 0,
        "%s exists, and its note does not show it to be of this ensemble; --overwrite replaces it",
        path.text);
    check(j, qcu_gauge_read(j->field.context, j->field.gauge, path.text, &plain, NULL));
    if (j->program.prints)
        fprintf(stderr, "%s: the fields up to %s are there\n", j->program.name, path.text);
    return last;
}

static void save(const chain *c, int number) {
    job *j = c->job;
    const gauge_options *o = &j->options;
    qcu_file_info *file = &j->field.info;
    file->seed = o->seed;
    file->trajectory = o->count ? number : 0;
    file->boundary = (qcu_file_boundary)o->boundary.kind;
    memcpy(file->note, note_of(j, number).text, sizeof file->note);
    write_field(j);
    json_t *settings = j->program.prints ? json_line() : NULL;
    if (settings) {
        json_put(settings, "beta", json_of_real(o->beta));
        json_put(settings, "action", json_string(action_name(o->c1)));
        json_put(settings, "sweeps", json_integer(o->sweeps + (json_int_t)(number - 1) * o->every));
        if (c->tried)
            json_put(settings, "acceptance", json_of_real((double)c->accepted / c->tried));
        json_put_seed(settings, o->seed);
    }
    report_field(j, NULL, settings);
    program_flush(&j->program);
}

void run_generate(job *j) {
    const gauge_options *o = &j->options;
    gauge_file *field = &j->field;
    field->boundary = o->boundary;
    field->info.colours = o->file.colours;
    memcpy(field->info.lattice, o->file.lattice, sizeof field->info.lattice);
    program_create_context(&j->program, &field->info, o->boundary, o->memory_limit,
                           &field->context);
    field->info.colours = qcu_context_describe(field->context).colours;
    check(j, qcu_gauge_create(field->context, &field->gauge));
    const int made = resume(j), count = o->count ? o->count : 1;
    chain c = {.job = j,
               .total =
                   (int)fmin((made ? o->every : o->sweeps) + (count - made - 1.0) * o->every, 2e9),
               .started = program_seconds()};
    for (int number = made + 1; number <= count; ++number) {
        const saved_path path = path_of(j, number);
        j->out = path.text;
        check_output(j);
        advance(&c, number);
        save(&c, number);
    }
    j->out = NULL;
}
