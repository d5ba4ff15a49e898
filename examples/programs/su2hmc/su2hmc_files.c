#include "su2hmc_files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* su2hmc rounds its parameters in single precision. */
static long rounded(float scale, double value) { return lroundf(scale * (float)value); }

static void make_suffix(const simulation *s, const su2hmc_input *input, int clover_digits,
                        char suffix[SUFFIX_SIZE]) {
    const qcu_context_info info = qcu_context_describe(s->context);
    char clover[24] = "";
    if (input->c_sw != 0)
        snprintf(clover, sizeof clover, "c%0*ld", clover_digits, rounded(100, input->c_sw));
    snprintf(suffix, SUFFIX_SIZE, "b%03dk%04dmu%04dj%03d%ss%02dt%02d",
             (int)rounded(100, input->beta), (int)rounded(10000, input->akappa),
             (int)rounded(1000, input->fmu), (int)rounded(1000, input->jqq), clover,
             info.lattice[0], info.lattice[3]);
}

typedef struct prefix {
    char text[SUFFIX_SIZE + 16];
} prefix;

static field_names names_of(prefix *p, const char *kind, const char *suffix) {
    snprintf(p->text, sizeof p->text, "%s.%s", kind, suffix);
    return (field_names){.folder = ".", .prefix = p->text, .extension = ""};
}

static path configuration_path(const simulation *s, const char *suffix, int trajectory) {
    return field_path(s->program, names_of(&(prefix){""}, "config", suffix), trajectory);
}

/* Older configurations have two digits for c_sw. Returns the number in the place of the seed. */
static uint64_t load_configuration(run_files *files, const su2hmc_input *input) {
    const simulation *s = files->simulation;
    char suffix[SUFFIX_SIZE];
    make_suffix(s, input, 2, suffix);
    const path older = configuration_path(s, suffix, input->iread);
    files->start = configuration_path(s, files->logs.suffix, input->iread);
    if (!file_exists(s->program, files->start.text) && file_exists(s->program, older.text))
        files->start = older;
    qcu_file_info info;
    simulation_check(s, qcu_gauge_read(s->context, s->gauge, files->start.text, NULL, &info));
    return info.seed;
}

static start_kind start_of(const su2hmc_input *input) {
    return input->istart > 0 ? START_HOT : START_COLD;
}

/* A configuration holds its stream. It belongs to a chain of this action if the journal has it, or
 * if the stream says so; any other, such as su2hmc's own or one renamed for a scan, is a start. */
static bool find_chain(run_files *files, const su2hmc_input *input, int trajectory, uint64_t stream,
                       const uint64_t *seed) {
    const simulation *s = files->simulation;
    const bookmark mark = find_bookmark(&files->logs, trajectory);
    if (mark.has_chain && mark.chain.action != action_digest(s))
        program_fail(
            s->program, EXIT_FAILURE,
            "the files *.%s belong to a run whose beta, akappa, jqq, c_sw or fmu differs in "
            "digits that their names lack; use another folder",
            files->logs.suffix);
    files->chain = (chain){.seed = stream, .stream = stream, .action = action_digest(s)};
    if (mark.has_chain && (trajectory == input->iread || mark.chain.stream == stream))
        files->chain = mark.chain;
    for (start_kind kind = START_HOT; seed && kind <= START_COLD; ++kind)
        if (new_stream(s, (chain_start){.seed = *seed, .kind = kind}) == files->chain.stream)
            files->chain.seed = *seed;
    return (mark.found || is_stream_of(s, stream)) && (!seed || *seed == files->chain.seed);
}

static void find_chain_to_repeat(run_files *files, const su2hmc_input *input, int next,
                                 const uint64_t *seed) {
    const program *self = files->simulation->program;
    const path later = configuration_path(files->simulation, files->logs.suffix, next);
    qcu_file_info info;
    if (qcu_file_inspect(later.text, &(qcu_file_params){.communicator = self->context.communicator},
                         &info) != QCU_OK)
        program_fail(self, EXIT_FAILURE, "%s; move it away", info.message);
    if (!find_chain(files, input, next, info.seed, seed))
        program_fail(self, EXIT_FAILURE,
                     "%s exists and holds a different field than this seed would give; go on from "
                     "the last configuration with iread %d, or use another folder",
                     later.text, files->last_saved);
    if (self->prints)
        fprintf(stderr,
                "%s: this folder's run has reached trajectory %d; those up to it are repeated with "
                "its seed, and compared with its files\n",
                self->name, files->last_saved);
}

void open_run_files(run_files *files, const simulation *s, const su2hmc_input *input,
                    const uint64_t *seed) {
    const int iread = input->iread;
    *files = (run_files){.simulation = s, .logs = {.program = s->program, .place[OUTPUT] = -1}};
    make_suffix(s, input, 3, files->logs.suffix);
    const saved_fields saved =
        claim_fields(s->program, names_of(&(prefix){""}, "config", files->logs.suffix), iread);
    files->last_saved = saved.last > iread ? saved.last : iread;
    const uint64_t stored = iread > 0 ? load_configuration(files, input) : 0;
    if (saved.next != NO_FIELD) {
        find_chain_to_repeat(files, input, saved.next, seed);
    } else if (iread == 0 || !find_chain(files, input, iread, stored, seed)) {
        const chain_start start = {.seed = seed ? *seed : program_fresh_seed(s->program),
                                   .kind = iread > 0 ? START_FILE : start_of(input),
                                   .parent_stream = stored,
                                   .parent_trajectory = iread};
        files->chain =
            (chain){.seed = start.seed, .stream = new_stream(s, start), .action = action_digest(s)};
    }
    qcu_random random = simulation_random(files->chain.stream, 0);
    if (iread > 0)
        find_places(&files->logs, iread, simulation_plaquettes(s));
    else if (start_of(input) == START_HOT)
        simulation_check(s, qcu_gauge_haar(s->context, s->gauge, &random));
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

/* The bookmark comes first, so that every configuration has one. */
void save_configuration(const run_files *files, int trajectory) {
    const simulation *s = files->simulation;
    const path own = configuration_path(s, files->logs.suffix, trajectory);
    qcu_write_params params = {.format = QCU_FORMAT_SU2HMC, .seed = files->chain.stream};
    const bool repeated = file_exists(s->program, own.text);
    if (repeated) {
        const path rival = field_path(
            s->program, names_of(&(prefix){""}, "rival.config", files->logs.suffix), trajectory);
        params.overwrite = true;
        simulation_check(s, qcu_gauge_write(s->context, s->gauge, rival.text, &params));
        const bool same =
            !s->program->prints || (same_bytes(own.text, rival.text) && unlink(rival.text) == 0);
        program_require(s->program, same,
                        "%s exists and holds a different field, so this run's is in %s; go on from "
                        "the last configuration with iread, or use another folder",
                        own.text, rival.text);
    }
    add_bookmark(&files->logs, trajectory, files->chain);
    if (!repeated)
        simulation_check(s, qcu_gauge_write(s->context, s->gauge, own.text, &params));
}
