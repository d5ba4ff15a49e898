/* What a call returns. */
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
    X(QCU_ERROR_CHECKSUM, "file fails its own check")

#define QCU_STATUS_ENUMERATOR(name, text) name,
typedef enum qcu_status { QCU_STATUS_LIST(QCU_STATUS_ENUMERATOR) QCU_STATUS_COUNT } qcu_status;

enum { QCU_MESSAGE_SIZE = 768 };

/* A few words for the status; qcu_message has the details. */
QCU_API const char *qcu_status_text(qcu_status status);

#endif
