/* For a fuzzer's one source file: a refusal, which ends a program, jumps back to `refused`. */
#ifndef TESTS_FUZZ_REFUSAL_H
#define TESTS_FUZZ_REFUSAL_H

#include <program.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

static jmp_buf refused;

void program_fail(const program *self, int status, const char *format, ...) {
    char message[QCU_MESSAGE_SIZE];
    va_list arguments;
    (void)self;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    longjmp(refused, status);
}

#endif
