/* What a call returns, and what a caller may plug into a context: its allocator, log and
 * interrupter. */
#ifndef QCU_CORE_API_H
#define QCU_CORE_API_H

#include "config.h"

#define QCU_STATUS_LIST(X)                                                                         \
    X(QCU_OK, "success")                                                                           \
    X(QCU_ERROR_ARGUMENT, "bad argument")                                                          \
    X(QCU_ERROR_MISMATCH, "operands do not match")                                                 \
    X(QCU_ERROR_UNSUPPORTED, "not supported by this build")                                        \
    X(QCU_ERROR_MEMORY, "out of memory")                                                           \
    X(QCU_ERROR_DEVICE, "GPU failure")                                                             \
    X(QCU_ERROR_MPI, "MPI failure")                                                                \
    X(QCU_ERROR_NOT_FINITE, "NaN or infinity")                                                     \
    X(QCU_ERROR_SINGULAR, "singular site-diagonal block")                                          \
    X(QCU_ERROR_MAX_ITERATIONS, "iteration limit reached")                                         \
    X(QCU_ERROR_STAGNATED, "solver stagnated")                                                     \
    X(QCU_ERROR_FILE, "file cannot be read or written")                                            \
    X(QCU_ERROR_FORMAT, "malformed file")                                                          \
    X(QCU_ERROR_CHECKSUM, "file fails its own check")                                              \
    X(QCU_ERROR_INTERRUPTED, "interrupted")

#define QCU_STATUS_ENUMERATOR(name, text) name,
typedef enum qcu_status { QCU_STATUS_LIST(QCU_STATUS_ENUMERATOR) QCU_STATUS_COUNT } qcu_status;

enum { QCU_MESSAGE_SIZE = 768 };

/* A few words for the status; qcu_message has the details. */
QCU_API const char *qcu_status_text(qcu_status status);

/* On the CPU back end both mean ordinary memory. */
typedef enum qcu_memory { QCU_HOST_MEMORY, QCU_DEVICE_MEMORY } qcu_memory;

/* Fields and work space are QCU_DEVICE_MEMORY, aligned to 64 bytes; handles and tables are
 * QCU_HOST_MEMORY, aligned like malloc's. `allocate` gives NULL if it has none. A block is idle
 * when it is released. */
typedef struct qcu_allocator {
    void *(*allocate)(void *user, size_t bytes, qcu_memory memory);
    void (*release)(void *user, void *block, size_t bytes, qcu_memory memory);
    void *user;
} qcu_allocator;

/* A failed call's message; or progress, such as a solver's attempts and multigrid's set-ups. */
typedef enum qcu_log_level { QCU_LOG_ERROR, QCU_LOG_PROGRESS } qcu_log_level;

/* Called on each rank, with one line and no newline. It must not call qcu. */
typedef struct qcu_logger {
    void (*line)(void *user, qcu_log_level level, const char *text);
    void *user;
} qcu_logger;

/* Asked during solves, set-ups, trajectories, heat baths, flows and gauge fixing. True on any rank
 * ends the call with QCU_ERROR_INTERRUPTED. It must not call qcu. */
typedef struct qcu_interrupter {
    bool (*requested)(void *user);
    void *user;
    double interval; /* the least seconds before a question; 0 asks at every chance */
} qcu_interrupter;

#endif
