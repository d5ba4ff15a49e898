/* The system's calls on files, continued after interruptions and partial transfers. Each gives
 * false, or -1, with the cause in errno. Only what strict C11 leaves declared is used. */
#ifndef QCU_IO_DISK_H
#define QCU_IO_DISK_H

#include "../core/config.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

typedef enum qcu_disk_direction { QCU_FROM_DISK, QCU_TO_DISK } qcu_disk_direction;

QCU_PRIVATE int qcu_disk_open(const char *path, int flags, unsigned mode) {
    int descriptor = -1;
    do
        descriptor = open(path, flags, mode);
    while (descriptor < 0 && errno == EINTR);
    return descriptor;
}

QCU_PRIVATE bool qcu_disk_move(int descriptor, qcu_disk_direction direction, int64_t offset,
                               void *data, size_t bytes) {
    const size_t most = (size_t)1 << 30;
    if (lseek(descriptor, (off_t)offset, SEEK_SET) < 0)
        return false;
    for (size_t done = 0; done < bytes;) {
        const size_t wanted = bytes - done < most ? bytes - done : most;
        const int64_t moved = direction == QCU_TO_DISK
                                  ? write(descriptor, (char *)data + done, wanted)
                                  : read(descriptor, (char *)data + done, wanted);
        if (moved == 0)
            errno = EIO;
        if (moved <= 0 && errno != EINTR)
            return false;
        done += moved > 0 ? (size_t)moved : 0;
    }
    return true;
}

/* On macOS fsync stops at the drive's cache. */
QCU_PRIVATE bool qcu_disk_flush(int descriptor) {
#ifdef F_FULLFSYNC
    if (fcntl(descriptor, F_FULLFSYNC) == 0)
        return true;
#endif
    while (fsync(descriptor) != 0)
        if (errno != EINTR)
            return false;
    return true;
}

/* Makes the names in a folder durable. That cannot be asked of a folder which may be written but
 * not read, or of some file systems, and neither counts as a failure. */
QCU_PRIVATE bool qcu_disk_flush_folder(const char *path) {
    const int descriptor = qcu_disk_open(path, O_RDONLY, 0);
    if (descriptor < 0)
        return errno == EACCES;
    const bool flushed = qcu_disk_flush(descriptor) || errno == EINVAL || errno == ENOTSUP;
    const int cause = errno;
    close(descriptor);
    errno = cause;
    return flushed;
}

#endif
