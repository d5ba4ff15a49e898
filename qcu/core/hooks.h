/* What a caller may plug into a context: its allocator and its log. */
#ifndef QCU_CORE_HOOKS_H
#define QCU_CORE_HOOKS_H

#include "config.h"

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

#endif
