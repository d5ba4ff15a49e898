#include "faults.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

fault_plan fault;

/* The C library's own function of this name. */
#define REAL(name)                                                                                 \
    __extension__({                                                                                \
        static void *_Atomic found_once;                                                           \
        if (!found_once)                                                                           \
            found_once = dlsym(RTLD_NEXT, #name);                                                  \
        (__typeof__(&name))found_once;                                                             \
    })

__attribute__((constructor)) static void read_plan(void) {
    static const char *const kinds[FAULT_KINDS] = {"none ", "kill ", "fail ",   "dead ",
                                                   "full ", "lose ", "stutter "};
    const char *plan = getenv("QCU_FAULT"), *own_rank = getenv("PMIX_RANK");
    own_rank = own_rank ? own_rank : getenv("PMI_RANK");
    for (int kind = 0; plan && kind < FAULT_KINDS; ++kind) {
        char *rest = NULL;
        if (strncmp(plan, kinds[kind], strlen(kinds[kind])) != 0)
            continue;
        fault.kind = (fault_kind)kind;
        fault.call = (int)strtol(plan + strlen(kinds[kind]), &rest, 10);
        const long rank = strtol(rest, &rest, 10);
        char folder[PATH_MAX];
        if ((rank < 0 || rank == (own_rank ? strtol(own_rank, NULL, 10) : 0)) &&
            realpath(rest + 1, folder))
            snprintf(fault.folder, sizeof fault.folder, "%.511s", folder);
    }
}

/* A path as seen from a descriptor or from AT_FDCWD; the descriptor itself if the path is empty. */
static bool is_watched(int descriptor, const char *path) {
    char link[64] = "/proc/self/cwd", start[sizeof fault.folder] = "";
    if (!fault.folder[0])
        return false;
    if (descriptor != AT_FDCWD)
        snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (*path != '/' && readlink(link, start, sizeof start - 1) < 0)
        return false;
    return strncmp(*path == '/' ? path : start, fault.folder, strlen(fault.folder)) == 0;
}

/* Counts a call, and gives the fault that strikes it. */
static fault_kind strike(const char *name, int descriptor, const char *path) {
    if (!is_watched(descriptor, path))
        return FAULT_NONE;
    const size_t used = strlen(fault.trace), length = strlen(name) + 1;
    if (used < length || strncmp(fault.trace + used - length, name, length - 1) != 0)
        snprintf(fault.trace + used, sizeof fault.trace - used, "%s ", name);
    const bool lasting =
        fault.kind == FAULT_DEAD || fault.kind == FAULT_FULL || fault.kind == FAULT_STUTTER;
    ++fault.calls;
    return fault.calls == fault.call || (lasting && fault.calls > fault.call) ? fault.kind
                                                                              : FAULT_NONE;
}

static bool fails(fault_kind kind) {
    if (kind == FAULT_KILL)
        raise(SIGKILL);
    if (kind == FAULT_FAIL || kind == FAULT_DEAD)
        errno = EIO;
    return kind == FAULT_FAIL || kind == FAULT_DEAD;
}

static bool fails_or_is_interrupted(fault_kind kind) {
    const bool interrupted = kind == FAULT_STUTTER && fault.calls % 2;
    if (interrupted)
        errno = EINTR;
    return interrupted || fails(kind);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved */

ssize_t write(int descriptor, const void *data, size_t bytes) {
    const fault_kind kind = strike("write", descriptor, "");
    if (kind == FAULT_KILL)
        REAL(write)(descriptor, data, bytes / 2);
    if (fails_or_is_interrupted(kind))
        return -1;
    if (kind == FAULT_FULL && fault.disk_is_full) {
        errno = ENOSPC;
        return -1;
    }
    if (kind == FAULT_FULL)
        fault.disk_is_full = true;
    return kind == FAULT_LOSE ? (ssize_t)bytes
                              : REAL(write)(descriptor, data, kind ? (bytes + 1) / 2 : bytes);
}

ssize_t read(int descriptor, void *data, size_t bytes) {
    const fault_kind kind = strike("read", descriptor, "");
    return fails_or_is_interrupted(kind)
               ? -1
               : REAL(read)(descriptor, data, kind == FAULT_STUTTER ? (bytes + 1) / 2 : bytes);
}

int open(const char *path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized) */
    const mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return fails_or_is_interrupted(strike("open", AT_FDCWD, path)) ? -1
                                                                   : REAL(open)(path, flags, mode);
}

int fsync(int descriptor) {
    return fails_or_is_interrupted(strike("fsync", descriptor, "")) ? -1 : REAL(fsync)(descriptor);
}

/* A descriptor is gone even if closing it fails. */
int close(int descriptor) {
    const bool failed = fails(strike("close", descriptor, ""));
    return REAL(close)(descriptor) || failed ? -1 : 0;
}

/* Streams write inside the C library, so they fail only as a whole: nothing pending is written. */
static bool stream_fails(const char *name, FILE *stream) {
    const fault_kind kind =
        stream && fault.folder[0] ? strike(name, fileno(stream), "") : FAULT_NONE;
    const bool full = kind == FAULT_FULL && __fpending(stream), failed = full || fails(kind);
    if (failed)
        __fpurge(stream);
    if (full)
        errno = ENOSPC;
    return failed;
}

int fflush(FILE *stream) { return stream_fails("fflush", stream) ? EOF : REAL(fflush)(stream); }

int fclose(FILE *stream) {
    const bool failed = stream_fails("fclose", stream);
    return REAL(fclose)(stream) || failed ? EOF : 0;
}

FILE *fopen(const char *path, const char *mode) {
    return fails(strike("fopen", AT_FDCWD, path)) ? NULL : REAL(fopen)(path, mode);
}

#define STAND_IN(name, parameters, descriptor, path, ...)                                          \
    int name parameters {                                                                          \
        return fails(strike(#name, descriptor, path)) ? -1 : REAL(name)(__VA_ARGS__);              \
    }

STAND_IN(stat, (const char *path, struct stat *found), AT_FDCWD, path, path, found)
STAND_IN(rename, (const char *from, const char *to), AT_FDCWD, from, from, to)
STAND_IN(link, (const char *from, const char *to), AT_FDCWD, from, from, to)
STAND_IN(unlink, (const char *path), AT_FDCWD, path, path)
STAND_IN(unlinkat, (int folder, const char *path, int flags), folder, path, folder, path, flags)
STAND_IN(chmod, (const char *path, mode_t mode), AT_FDCWD, path, path, mode)
STAND_IN(mkdir, (const char *path, mode_t mode), AT_FDCWD, path, path, mode)
STAND_IN(truncate, (const char *path, off_t length), AT_FDCWD, path, path, length)
STAND_IN(ftruncate, (int descriptor, off_t length), descriptor, "", descriptor, length)

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
