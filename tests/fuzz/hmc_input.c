/* The lines of an input file. A refusal, which ends the program, here jumps back. */
#include "refusal.h"

#include <input_file.h>
#include <stdlib.h>
#include <string.h>

void program_share(const program *self, void *data, size_t bytes) {
    (void)self, (void)data, (void)bytes;
}

static void check_entry(void *last_line, const input_entry *entry) {
    if (entry->line <= *(int *)last_line || strpbrk(entry->key, " _A") ||
        strpbrk(entry->value, "\r\n"))
        abort();
    *(int *)last_line = entry->line;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static int last_line;
    last_line = 0;
    if (!setjmp(refused))
        parse_input(NULL, "input", (const char *)data, size, check_entry, &last_line);
    return 0;
}
