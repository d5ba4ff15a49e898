/* A file under construction: it has a name of its own until it is whole and on the disk.
 *
 * Rank 0 alone writes, since NFS clients that share a page can undo each other's bytes. All ranks
 * read the temporary file back after rank 0 has closed it, which is the order that NFS promises to
 * keep. */
#ifndef QCU_IO_TEMPORARY_H
#define QCU_IO_TEMPORARY_H

#include "file.h"

#include <time.h>

enum { QCU_TEMPORARY_SUFFIX = 40, QCU_LONGEST_NAME = 255, QCU_LONGEST_PATH = 4095 };

typedef struct qcu_temporary {
    qcu_file file; /* under its final name, with the temporary file's descriptor */
    bool overwrite;
    char *path, *folder; /* in one allocation */
    bool exists;         /* under `path`, and on rank 0 only */
} qcu_temporary;

#define QCU_WRITE_CHECK(file, condition)                                                           \
    QCU_FILE_CHECK(file, condition, QCU_ERROR_FILE, "writing failed: %s", strerror(errno))

/* Whether the name is free, or that of a file which may be replaced. A renaming would also replace
 * a device or a pipe. `old` gets a mode of 0 for a free name. */
QCU_PRIVATE bool qcu_may_take_name(const qcu_temporary *temporary, struct stat *old) {
    const qcu_file *file = &temporary->file;
    old->st_mode = 0;
    if (stat(file->path, old) != 0)
        return QCU_WRITE_CHECK(file, errno == ENOENT);
    return QCU_FILE_CHECK(file, S_ISREG(old->st_mode), QCU_ERROR_FILE,
                          "this is a folder, a device or a pipe, and only files can be written") &&
           QCU_FILE_CHECK(file, temporary->overwrite, QCU_ERROR_FILE,
                          "the file exists, and overwrite is not set");
}

/* Collective: NAME.PROCESS-TIME.part, with as many whole characters of NAME as fit. */
QCU_PRIVATE bool qcu_name_temporary(qcu_temporary *temporary) {
    const char *path = temporary->file.path;
    struct timespec now = {0, 0};
    timespec_get(&now, TIME_UTC);
    unsigned long mark[2] = {(unsigned long)getpid(), (unsigned long)now.tv_nsec};
    qcu_comm_broadcast(temporary->file.comm, mark, (int)sizeof mark, 0);
    char suffix[QCU_TEMPORARY_SUFFIX];
    const int added = snprintf(suffix, sizeof suffix, ".%lx-%lx.part", mark[0], mark[1]),
              folder = (int)(qcu_base_name(path) - path);
    int kept = (int)strlen(path);
    const size_t room = (size_t)kept + QCU_TEMPORARY_SUFFIX;
    while (kept > folder && (kept - folder + added > QCU_LONGEST_NAME ||
                             kept + added > QCU_LONGEST_PATH || (path[kept] & 0xC0) == 0x80))
        --kept;
    temporary->path = (char *)qcu_host_allocate(&temporary->file.comm->error, 2, room);
    if (!temporary->path)
        return false;
    temporary->folder = temporary->path + room;
    snprintf(temporary->path, room, "%.*s%s", kept, path, suffix);
    snprintf(temporary->folder, room, "%.*s.", folder, path);
    return true;
}

/* Collective: creates the file, which all ranks must see. It goes to qcu_temporary_end anyway. */
QCU_PRIVATE bool qcu_temporary_begin(qcu_temporary *temporary) {
    qcu_comm *comm = temporary->file.comm;
    qcu_file *file = &temporary->file;
    struct stat found;
    if (qcu_name_temporary(temporary) && comm->rank == 0 && qcu_may_take_name(temporary, &found)) {
        file->descriptor = qcu_disk_open(temporary->path, O_WRONLY | O_CREAT | O_EXCL,
                                         found.st_mode ? 0600 | (found.st_mode & 0777) : 0666);
        temporary->exists = file->is_open = QCU_WRITE_CHECK(file, file->descriptor >= 0);
    }
    if (!qcu_comm_all_ok(comm))
        return false;
    QCU_FILE_CHECK(file, stat(temporary->path, &found) == 0, QCU_ERROR_FILE,
                   "all ranks must share the folder, but a new file in it is not seen: %s",
                   strerror(errno));
    return qcu_comm_all_ok(comm);
}

/* Collective: puts what was written on the disk, and opens it for reading on all ranks. */
QCU_PRIVATE bool qcu_temporary_reopen(qcu_temporary *temporary) {
    qcu_file *file = &temporary->file;
    if (file->is_open && qcu_file_ok(file) &&
        QCU_WRITE_CHECK(file, qcu_disk_flush(file->descriptor)))
        QCU_WRITE_CHECK(file, qcu_file_close(file));
    if (!qcu_comm_all_ok(temporary->file.comm))
        return false;
    qcu_file_open(file, temporary->path);
    return qcu_comm_all_ok(temporary->file.comm);
}

/* A second name cannot replace a file. Where the file system has none, the test and the renaming
 * are two steps. */
QCU_PRIVATE bool qcu_give_name(qcu_temporary *temporary) {
    const char *path = temporary->file.path;
    if (!temporary->overwrite && link(temporary->path, path) == 0) {
        temporary->exists = unlink(temporary->path) != 0;
        return true;
    }
    struct stat old;
    if (!qcu_may_take_name(temporary, &old))
        return false;
    /* The umask may have narrowed the new file's mode. Some file systems have no modes to set. */
    if (old.st_mode)
        chmod(temporary->path, old.st_mode & 0777);
    temporary->exists = !QCU_WRITE_CHECK(&temporary->file, rename(temporary->path, path) == 0);
    return !temporary->exists;
}

/* Collective: gives the file its name for good, unless something has failed. */
QCU_PRIVATE void qcu_temporary_publish(qcu_temporary *temporary) {
    qcu_file_close(&temporary->file);
    if (qcu_comm_all_ok(temporary->file.comm) && temporary->exists && qcu_give_name(temporary))
        QCU_FILE_CHECK(&temporary->file, qcu_disk_flush_folder(temporary->folder), QCU_ERROR_FILE,
                       "the file is whole, but its name may not be on the disk: %s",
                       strerror(errno));
}

QCU_PRIVATE void qcu_temporary_end(qcu_temporary *temporary) {
    qcu_file_close(&temporary->file);
    if (temporary->exists)
        unlink(temporary->path);
    qcu_host_free(temporary->path);
}

#endif
