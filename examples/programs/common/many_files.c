#include "many_files.h"

#include <stdlib.h>

static bool run_on_file(program *self, const char *path, file_work work) {
    jmp_buf failure;
    if (setjmp(failure))
        return false;
    self->files.failure = self->files.count > 1 ? &failure : NULL;
    self->files.path = path;
    work.run(work.job, path);
    return true;
}

void program_run_on_files(program *self, const char *const *paths, int count, file_work work) {
    int failed = 0;
    self->files.count = count;
    self->files.started = program_seconds();
    for (; self->files.done < count; ++self->files.done) {
        program_progress(self, NULL, 0, 1, 0);
        failed += !run_on_file(self, paths[self->files.done], work);
        self->files.failure = NULL;
        work.clean_up(work.job);
        program_flush(self);
    }
    if (failed)
        program_fail(self, EXIT_FAILURE, "%d of %d files failed", failed, count);
    program_exit(self, EXIT_SUCCESS);
}
