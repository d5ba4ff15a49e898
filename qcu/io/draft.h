/* A file under construction: it has a name of its own until it is whole and on the disk. */
#ifndef QCU_IO_DRAFT_H
#define QCU_IO_DRAFT_H

#include "file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { QCU_DRAFT_SUFFIX = 40 };

/* Rank 0 holds the stream. */
typedef struct qcu_draft {
    qcu_file *file;
    char *path;
    int descriptor;
} qcu_draft;

#define QCU_DRAFT_CHECK(draft, condition)                                                          \
    QCU_FILE_CHECK((draft)->file, condition, QCU_ERROR_FILE, "writing failed: %s", strerror(errno))

/* Whether the name is free, or that of a file which may be replaced. A renaming would also replace
 * a device or a pipe. `old` gets a mode of 0 for a free name. */
QCU_PRIVATE bool qcu_may_take_name(const qcu_file *file, bool overwrite, struct stat *old) {
    old->st_mode = 0;
    return stat(file->path, old) != 0 ||
           (QCU_FILE_CHECK(file, S_ISREG(old->st_mode), QCU_ERROR_FILE,
                           "this is a folder, a device or a pipe, and only files can be written") &&
            QCU_FILE_CHECK(file, overwrite, QCU_ERROR_FILE,
                           "the file exists, and overwrite is not set"));
}

/* Collective. The draft goes to qcu_draft_close or qcu_draft_discard in any case. */
QCU_PRIVATE bool qcu_draft_open(qcu_team *team, qcu_draft *draft, qcu_file *file, bool overwrite) {
    const size_t room = strlen(file->path) + QCU_DRAFT_SUFFIX;
    struct timespec now = {0, 0};
    timespec_get(&now, TIME_UTC);
    unsigned long mark[2] = {(unsigned long)getpid(), (unsigned long)now.tv_nsec};
    qcu_team_broadcast(team, mark, (int)sizeof mark, 0);
    draft->file = file;
    draft->descriptor = -1;
    draft->path = (char *)qcu_host_allocate(&team->error, room, 1);
    if (draft->path)
        snprintf(draft->path, room, "%s.%lx-%lx.part", file->path, mark[0], mark[1]);
    struct stat old;
    if (draft->path && team->rank == 0 && qcu_may_take_name(file, overwrite, &old)) {
        draft->descriptor = open(draft->path, O_WRONLY | O_CREAT | O_EXCL,
                                 old.st_mode ? 0600 | (old.st_mode & 0777) : 0666);
        QCU_DRAFT_CHECK(draft, draft->descriptor >= 0);
    }
    return qcu_team_agree(team);
}

/* Does nothing on the other ranks, or after a failure. */
QCU_PRIVATE void qcu_draft_put(const qcu_draft *draft, int64_t offset, const void *data,
                               size_t bytes) {
    bool ok = draft->descriptor >= 0 && draft->file->error->status == QCU_OK &&
              QCU_DRAFT_CHECK(draft, lseek(draft->descriptor, (off_t)offset, SEEK_SET) >= 0);
    for (size_t done = 0; ok && done < bytes;) {
        const int64_t written = write(draft->descriptor, (const char *)data + done, bytes - done);
        ok = QCU_DRAFT_CHECK(draft, written > 0 || errno == EINTR);
        done += written > 0 ? (size_t)written : 0;
    }
}

/* A second name cannot replace a file. Where the file system has none, the test and the renaming
 * are two steps. */
QCU_PRIVATE bool qcu_draft_publish(const qcu_draft *draft, bool overwrite) {
    const char *path = draft->file->path;
    if (!overwrite && link(draft->path, path) == 0)
        return true;
    struct stat old;
    if (!qcu_may_take_name(draft->file, overwrite, &old))
        return false;
    /* The umask may have narrowed the draft's mode. Some file systems have no modes to set. */
    if (old.st_mode)
        chmod(draft->path, old.st_mode & 0777);
    return QCU_DRAFT_CHECK(draft, rename(draft->path, path) == 0);
}

/* Collective: gives the file its name unless something has failed. */
QCU_PRIVATE void qcu_draft_close(qcu_team *team, qcu_draft *draft, bool overwrite) {
    const bool whole = qcu_team_agree(team);
    if (draft->descriptor >= 0) {
        const bool flushed = whole && QCU_DRAFT_CHECK(draft, fsync(draft->descriptor) == 0);
        if (QCU_DRAFT_CHECK(draft, close(draft->descriptor) == 0) && flushed)
            qcu_draft_publish(draft, overwrite);
        unlink(draft->path);
    }
    qcu_host_free(draft->path);
}

QCU_PRIVATE void qcu_draft_discard(qcu_draft *draft) {
    if (draft->descriptor >= 0) {
        close(draft->descriptor);
        unlink(draft->path);
    }
    qcu_host_free(draft->path);
}

#endif
