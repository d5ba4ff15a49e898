/* A fuzzer's bytes as a file. */
#ifndef FUZZ_INPUT_FILE_H
#define FUZZ_INPUT_FILE_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline const char *input_file(const uint8_t *data, size_t size) {
    static FILE *stream;
    static char path[40];
    if (!stream && (stream = tmpfile()))
        snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(stream));
    if (!stream || pwrite(fileno(stream), data, size, 0) != (ssize_t)size ||
        ftruncate(fileno(stream), (off_t)size) != 0)
        abort();
    return path;
}

#endif
