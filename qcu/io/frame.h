/* The bytes before or after the links, as they are put together. */
#ifndef QCU_IO_FRAME_H
#define QCU_IO_FRAME_H

#include "file.h"

/* With no room, a frame only counts. Otherwise its bytes start zeroed, and one is spare. */
typedef struct qcu_frame {
    char *bytes;
    size_t room, length;
} qcu_frame;

QCU_PRIVATE void qcu_frame_integer(qcu_frame *frame, uint64_t value, int count, bool big_endian) {
    for (int i = 0; i < count; ++i, ++frame->length)
        if (frame->room)
            frame->bytes[frame->length] = (char)(value >> 8 * (big_endian ? count - 1 - i : i));
}

__attribute__((format(printf, 2, 3))) QCU_PRIVATE void qcu_frame_text(qcu_frame *frame,
                                                                      const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    frame->length +=
        (size_t)vsnprintf(frame->room ? frame->bytes + frame->length : NULL,
                          frame->room ? frame->room - frame->length : 0, format, arguments);
    va_end(arguments);
}

#endif
