/* The record of the first failure inside a public call. */
#ifndef QCU_CORE_ERROR_H
#define QCU_CORE_ERROR_H

#include "api.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "-ffast-math removes qcu's checks for NaN; compile its implementation file without it"
#endif

typedef struct qcu_error {
    const char *call;
    qcu_status status;
    char message[QCU_MESSAGE_SIZE];
    qcu_allocator allocator; /* here, since whatever allocates can fail */
} qcu_error;

#define QCU_STATUS_TEXT(name, text) text,
QCU_API const char *qcu_status_text(qcu_status status) {
    static const char *const texts[] = {QCU_STATUS_LIST(QCU_STATUS_TEXT)};
    return (unsigned)status < QCU_STATUS_COUNT ? texts[status] : "unknown status";
}

__attribute__((format(printf, 3, 4))) QCU_PRIVATE void
qcu_record_failure(qcu_error *error, qcu_status status, const char *format, ...) {
    if (error->status != QCU_OK)
        return;
    error->status = status;
    const int used = snprintf(error->message, QCU_MESSAGE_SIZE, "%s: ", error->call);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message + used, (size_t)(QCU_MESSAGE_SIZE - used), format, arguments);
    va_end(arguments);
}

/* Withdraws a failure of this kind, which the caller can get round. Returns whether there was one.
 */
QCU_PRIVATE bool qcu_withdraw(qcu_error *error, qcu_status kind) {
    if (error->status != kind)
        return false;
    error->status = QCU_OK;
    return true;
}

QCU_PRIVATE bool qcu_false(void) { return false; }

/* Both are expressions: false after recording the failure, so that checks chain with &&. */
#define QCU_FAIL(error, ...) (qcu_record_failure(error, __VA_ARGS__), qcu_false())
#define QCU_ENSURE(error, condition, ...) ((condition) ? true : QCU_FAIL(error, __VA_ARGS__))

#endif
