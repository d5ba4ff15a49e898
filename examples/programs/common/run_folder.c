#include "run_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

path field_path(const program *self, field_names names, int trajectory) {
    const bool here = strcmp(names.folder, ".") == 0;
    path p;
    if (snprintf(p.text, sizeof p.text, "%s%s%s.%06d%s", here ? "" : names.folder, here ? "" : "/",
                 names.prefix, trajectory, names.extension) >= PATH_MAX)
        program_fail(self, EXIT_USAGE, "the name of the folder is too long");
    return p;
}

bool file_exists(const program *self, const char *name) {
    bool there = self->prints && access(name, F_OK) == 0;
    program_share(self, &there, sizeof there);
    return there;
}

int common_divisor(int a, int b) {
    while (b != 0) {
        const int rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static bool make_folders(path file) {
    for (char *slash = strchr(file.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(file.text, 0777) != 0 && errno != EEXIST)
            return false;
        *slash = '/';
    }
    return true;
}

/* The system drops the lock when the process ends, however it does. Where the file system has no
 * locks, a second job still stops at the first field that it finds written. */
static int take_lock(const program *self, field_names names, DIR *listing) {
    char name[NAME_MAX + 1];
    snprintf(name, sizeof name, ".%s.lock", names.prefix);
    const int file = listing ? openat(dirfd(listing), name, O_WRONLY | O_CREAT, 0666) : -1;
    program_require(self, !self->prints || file >= 0, "cannot use the folder %s: %s", names.folder,
                    strerror(errno));
    const bool taken = self->prints &&
                       fcntl(file, F_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0 &&
                       (errno == EACCES || errno == EAGAIN);
    program_require(self, !taken,
                    "another job is writing %s/%s.*; let it end, or use another folder",
                    names.folder, names.prefix);
    return file;
}

/* The number of a field's name or temporary file, or NO_FIELD; `rest` gets what follows the
 * extension. */
static int number_in(const char *name, field_names names, const char **rest) {
    char expected[2 * NAME_MAX];
    const size_t start = strlen(names.prefix) + 1;
    const long number = strlen(name) > start ? strtol(name + start, NULL, 10) : NO_FIELD;
    const size_t length = (size_t)snprintf(expected, sizeof expected, "%s.%06ld%s", names.prefix,
                                           number, names.extension);
    if (number < 0 || number > INT_MAX || strncmp(name, expected, length) != 0)
        return NO_FIELD;
    *rest = name + length;
    return (int)number;
}

static void add_field(saved_fields *found, int number, int after) {
    const int lower = number < found->last ? number : found->last;
    found->spacing = common_divisor(found->spacing, lower > 0 ? lower : 0);
    found->last = number > found->last ? number : found->last;
    if (number > after && (found->next == NO_FIELD || number < found->next))
        found->next = number;
}

saved_fields claim_fields(const program *self, field_names names, int after) {
    const path example = field_path(self, names, 0);
    DIR *listing = self->prints && make_folders(example) && access(names.folder, W_OK) == 0
                       ? opendir(names.folder)
                       : NULL;
    saved_fields found = {
        .last = NO_FIELD, .next = NO_FIELD, .lock = take_lock(self, names, listing)};
    if (listing)
        rewinddir(listing);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const char *rest = "";
        const char *name = strstr(entry->d_name, names.prefix); /* also in rival.*.part */
        const int number = name ? number_in(name, names, &rest) : NO_FIELD;
        if (number != NO_FIELD && !*rest && name == entry->d_name)
            add_field(&found, number, after);
        else if (*rest == '.' && strcmp(strrchr(rest, '.'), ".part") == 0)
            unlinkat(dirfd(listing), entry->d_name, 0);
    }
    if (listing)
        closedir(listing);
    program_share(self, &found, sizeof found);
    return found;
}
