/* INI files, as people type them. */
#ifndef INPUT_FILE_H
#define INPUT_FILE_H

#include "program.h"

enum { MAX_INPUT_BYTES = 1 << 16 };

/* The section and the key are in lower case, without blanks, and with "-" for "_". */
typedef struct input_entry {
    const char *section, *key, *value;
    int line;
} input_entry;

typedef void entry_handler(void *user, const input_entry *entry);

/* Hands on each entry of `size` bytes, or ends the process naming the file and the line. */
void parse_input(const program *self, const char *path, const char *text, size_t size,
                 entry_handler *handle, void *user);
/* The same for a file, which rank 0 reads. */
void read_input_file(const program *self, const char *path, entry_handler *handle, void *user);

#endif
