/* A file under construction: it has a name of its own until it is whole and on the disk.
 *
 * Rank 0 alone writes, since NFS clients that share a page can undo each other's bytes. All ranks
 * read the draft back after rank 0 has closed it, which is the order that NFS promises to keep. */
#ifndef QCU_IO_TEMPORARY_H
#define QCU_IO_TEMPORARY_H

#include "file.h"

#include <time.h>

enum { QCU_DRAFT_SUFFIX = 40, QCU_LONGEST_NAME = 255, QCU_LONGEST_PATH = 4095 };

typedef struct qcu_draft {
    qcu_comm *comm;
    qcu_file *file; /* under its final name, with the draft's descriptor */
    bool overwrite;
    char *path, *folder; /* in one allocation */
    bool exists;         /* under `path`, and on rank 0 only */
} qcu_draft;

#define QCU_WRITE_CHECK(file, condition)                                                           \
    QCU_FILE_CHECK(file, condition, QCU_ERROR_FILE, "writing failed: %s", strerror(errno))

/* Whether the name is free, or that of a file which may be replaced. A renaming would also replace
 * a device or a pipe. `old` gets a mode of 0 for a free name. */
QCU_PRIVATE bool qcu_may_take_name(const qcu_draft *draft, struct stat *old) {
    const qcu_file *file = draft->file;
    old->st_mode = 0;
    if (stat(file->path, old) != 0)
        return QCU_WRITE_CHECK(file, errno == ENOENT);
    return QCU_FILE_CHECK(file, S_ISREG(old->st_mode), QCU_ERROR_FILE,
                          "this is a folder, a device or a pipe, and only files can be written") &&
           QCU_FILE_CHECK(file, draft->overwrite, QCU_ERROR_FILE,
                          "the file exists, and overwrite is not set");
}

/* Collective: NAME.PROCESS-TIME.part, with as many whole characters of NAME as fit. */
QCU_PRIVATE bool qcu_name_draft(qcu_draft *draft) {
    const char *path = draft->file->path;
    struct timespec now = {0, 0};
    timespec_get(&now, TIME_UTC);
    unsigned long mark[2] = {(unsigned long)getpid(), (unsigned long)now.tv_nsec};
    qcu_comm_broadcast(draft->comm, mark, (int)sizeof mark, 0);
    char suffix[QCU_DRAFT_SUFFIX];
    const int added = snprintf(suffix, sizeof suffix, ".%lx-%lx.part", mark[0], mark[1]),
              folder = (int)(qcu_base_name(path) - path);
    int kept = (int)strlen(path);
    const size_t room = (size_t)kept + QCU_DRAFT_SUFFIX;
    while (kept > folder && (kept - folder + added > QCU_LONGEST_NAME ||
                             kept + added > QCU_LONGEST_PATH || (path[kept] & 0xC0) == 0x80))
        --kept;
    draft->path = (char *)qcu_host_allocate(&draft->comm->error, 2, room);
    if (!draft->path)
        return false;
    draft->folder = draft->path + room;
    snprintf(draft->path, room, "%.*s%s", kept, path, suffix);
    snprintf(draft->folder, room, "%.*s.", folder, path);
    return true;
}

/* Collective: creates the draft, which every rank must see. It goes to qcu_draft_end in any case.
 */
QCU_PRIVATE bool qcu_draft_begin(qcu_draft *draft) {
    qcu_comm *comm = draft->comm;
    qcu_file *file = draft->file;
    struct stat found;
    if (qcu_name_draft(draft) && comm->rank == 0 && qcu_may_take_name(draft, &found)) {
        file->descriptor = qcu_disk_open(draft->path, O_WRONLY | O_CREAT | O_EXCL,
                                         found.st_mode ? 0600 | (found.st_mode & 0777) : 0666);
        draft->exists = file->is_open = QCU_WRITE_CHECK(file, file->descriptor >= 0);
    }
    if (!qcu_comm_all_ok(comm))
        return false;
    QCU_FILE_CHECK(file, stat(draft->path, &found) == 0, QCU_ERROR_FILE,
                   "all ranks must share the folder, but a new file in it is not seen: %s",
                   strerror(errno));
    return qcu_comm_all_ok(comm);
}

/* Collective: puts what was written on the disk, and opens it for reading on all ranks. */
QCU_PRIVATE bool qcu_draft_reopen(const qcu_draft *draft) {
    qcu_file *file = draft->file;
    if (file->is_open && file->error->status == QCU_OK &&
        QCU_WRITE_CHECK(file, qcu_disk_flush(file->descriptor)))
        QCU_WRITE_CHECK(file, qcu_file_close(file));
    if (!qcu_comm_all_ok(draft->comm))
        return false;
    qcu_file_open(file, draft->path);
    return qcu_comm_all_ok(draft->comm);
}

/* A second name cannot replace a file. Where the file system has none, the test and the renaming
 * are two steps. */
QCU_PRIVATE bool qcu_give_name(qcu_draft *draft) {
    const char *path = draft->file->path;
    if (!draft->overwrite && link(draft->path, path) == 0) {
        draft->exists = unlink(draft->path) != 0;
        return true;
    }
    struct stat old;
    if (!qcu_may_take_name(draft, &old))
        return false;
    /* The umask may have narrowed the draft's mode. Some file systems have no modes to set. */
    if (old.st_mode)
        chmod(draft->path, old.st_mode & 0777);
    draft->exists = !QCU_WRITE_CHECK(draft->file, rename(draft->path, path) == 0);
    return !draft->exists;
}

/* Collective: gives the file its name for good, unless something has failed. */
QCU_PRIVATE void qcu_draft_publish(qcu_draft *draft) {
    qcu_file_close(draft->file);
    if (qcu_comm_all_ok(draft->comm) && draft->exists && qcu_give_name(draft))
        QCU_FILE_CHECK(draft->file, qcu_disk_flush_folder(draft->folder), QCU_ERROR_FILE,
                       "the file is whole, but its name may not be on the disk: %s",
                       strerror(errno));
}

QCU_PRIVATE void qcu_draft_end(qcu_draft *draft) {
    qcu_file_close(draft->file);
    if (draft->exists)
        unlink(draft->path);
    qcu_host_free(draft->path);
}

#endif
