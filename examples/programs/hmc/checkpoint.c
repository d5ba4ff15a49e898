#include "checkpoint.h"

#include <stdlib.h>
#include <unistd.h>

static const char way_out[] = "move it away to go on from the field before it";

static field_names names_in(const char *folder) {
    return (field_names){.folder = folder, .prefix = "field", .extension = ".nersc"};
}

saved_fields claim_checkpoints(const program *self, const char *folder) {
    return claim_fields(self, names_in(folder), 0);
}

path checkpoint_path(const program *self, const char *folder, int trajectory) {
    return field_path(self, names_in(folder), trajectory);
}

run_state inspect_checkpoint(const program *self, const char *folder, saved_fields saved,
                             const qcu_file_params *params, qcu_file_info *file) {
    const path last = checkpoint_path(self, folder, saved.last);
    const qcu_file_params anything = {.communicator = params->communicator};
    run_state state;
    if (qcu_file_inspect(last.text, &anything, file) != QCU_OK)
        program_fail(self, EXIT_FAILURE, "%s; %s", file->message, way_out);
    if (qcu_file_inspect(last.text, params, file) != QCU_OK)
        program_fail(self, EXIT_FAILURE, "%s", file->message);
    if (!read_run_state(self, last.text, file, &state) || state.trajectory != saved.last)
        program_fail(self, EXIT_FAILURE, "%s is not qcu-hmc's checkpoint of trajectory %d",
                     last.text, saved.last);
    /* This keeps what the default would, and what the folder shows to have been kept. */
    if (state.keep == 0)
        state.keep = common_divisor(DEFAULT_KEEP, saved.spacing);
    return state;
}

void load_checkpoint(const simulation *s, const char *folder, int trajectory) {
    const path file = checkpoint_path(s->program, folder, trajectory);
    if (qcu_gauge_read(s->context, s->gauge, file.text, NULL, NULL) != QCU_OK)
        program_fail(s->program, EXIT_FAILURE, "%s; %s", qcu_message(s->context), way_out);
}

/* A field goes only if its own note and its successor's both say that it is not to be kept. */
void retire_predecessor(const program *self, const char *folder, const run_state *state) {
    const int trajectory = state->trajectory - 1;
    if (trajectory < 0 || (trajectory > 0 && trajectory % state->keep == 0))
        return;
    const path before = checkpoint_path(self, folder, trajectory);
    qcu_file_info file;
    run_state own;
    if (qcu_file_inspect(before.text,
                         &(qcu_file_params){.communicator = self->context.communicator},
                         &file) == QCU_OK &&
        read_run_state(self, before.text, &file, &own) && own.stream == state->stream &&
        own.keep > 0 && (trajectory == 0 || trajectory % own.keep != 0) && self->prints)
        unlink(before.text);
}

void save_checkpoint(const simulation *s, const char *folder, const run_state *state) {
    const line note = note_of(state);
    const qcu_write_params params = {.note = note.text, .trajectory = state->trajectory};
    simulation_check(s, qcu_gauge_write(s->context, s->gauge,
                                        checkpoint_path(s->program, folder, state->trajectory).text,
                                        &params));
    retire_predecessor(s->program, folder, state);
}
