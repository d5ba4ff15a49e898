#include "checkpoint.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void path_of(const program *self, const char *folder, int trajectory, char path[PATH_MAX]) {
    if (snprintf(path, PATH_MAX, "%s/field.%06d.nersc", folder, trajectory) >= PATH_MAX)
        program_fail(self, EXIT_USAGE, "the name of --checkpoint is too long");
}

static bool make_folders(const char *folder) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/", folder);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return false;
        *slash = '/';
    }
    return true;
}

/* Also removes what a killed run has left half written. */
static int last_trajectory(const program *self, const char *folder) {
    DIR *listing = make_folders(folder) && access(folder, W_OK) == 0 ? opendir(folder) : NULL;
    program_require(self, listing != NULL, "cannot use the folder %s: %s", folder, strerror(errno));
    long last = 0;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        char *rest = NULL;
        const long trajectory =
            strncmp(entry->d_name, "field.", 6) == 0 ? strtol(entry->d_name + 6, &rest, 10) : 0;
        if (trajectory <= 0 || trajectory > INT_MAX || strncmp(rest, ".nersc", 6) != 0)
            continue;
        if (!rest[6])
            last = trajectory > last ? trajectory : last;
        else if (self->prints && strcmp(strrchr(rest, '.'), ".part") == 0)
            unlinkat(dirfd(listing), entry->d_name, 0);
    }
    if (listing)
        closedir(listing);
    return (int)last;
}

static void compare_options(const program *self, const char *path, const char *saved,
                            const char *wanted) {
    while (*wanted) {
        const size_t length = strcspn(wanted, " "), saved_length = strcspn(saved, " "),
                     name = strcspn(wanted, "=");
        if (length != saved_length || strncmp(saved, wanted, length) != 0)
            program_fail(self, EXIT_FAILURE,
                         "%s belongs to a run with another --%.*s (%.*s, not %.*s); to go on with "
                         "other options, give it as --gauge with a new --checkpoint",
                         path, (int)name, wanted, (int)saved_length, saved, (int)length, wanted);
        wanted += length + (wanted[length] == ' ');
        saved += length + (saved[length] == ' ');
    }
}

int resume_from_checkpoint(const simulation *s, const hmc_options *o, const char *description,
                           step_count *count) {
    const int trajectory = last_trajectory(s->program, o->checkpoint);
    char path[PATH_MAX];
    qcu_file_info info;
    path_of(s->program, o->checkpoint, trajectory, path);
    if (trajectory == 0)
        return 0;
    simulation_check(s, qcu_gauge_read(s->context, s->gauge, path, NULL, &info));
    char *rest = NULL;
    const bool own = strncmp(info.note, "qcu-hmc 1: ", 11) == 0 &&
                     strtol(info.note + 11, &rest, 10) == trajectory;
    if (!own)
        program_fail(s->program, EXIT_FAILURE, "%s is not qcu-hmc's checkpoint of trajectory %d",
                     path, trajectory);
    count->steps = (int)strtol(rest, &rest, 10);
    count->violation = strtod(rest, &rest);
    compare_options(s->program, path, rest + (*rest == ' '), description);
    return trajectory;
}

void save_checkpoint(const simulation *s, const hmc_options *o, const char *description,
                     int trajectory, step_count count) {
    char path[PATH_MAX], note[QCU_NOTE_SIZE + 64];
    path_of(s->program, o->checkpoint, trajectory, path);
    snprintf(note, sizeof note, "qcu-hmc 1: %d %d %a %s", trajectory, count.steps, count.violation,
             description);
    simulation_check(
        s, qcu_gauge_write(s->context, s->gauge, path, &(qcu_write_params){.note = note}));
    if (!s->program->prints || (trajectory - 1) % o->keep == 0)
        return;
    /* The new name must be on the disk before the old file goes. */
    const int folder = open(o->checkpoint, O_RDONLY);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    path_of(s->program, o->checkpoint, trajectory - 1, path);
    unlink(path);
}
