/* The folder in which a run saves its numbered fields. Rank 0 acts; all ranks make the calls. */
#ifndef RUN_FOLDER_H
#define RUN_FOLDER_H

#include "program.h"

#include <limits.h>

enum { NO_FIELD = -1 };

/* FOLDER/PREFIX.N, with N in six digits or more, and then the extension. */
typedef struct field_names {
    const char *folder, *prefix, *extension;
} field_names;

typedef struct path {
    char text[PATH_MAX];
} path;

path field_path(const program *self, field_names names, int trajectory);

/* As rank 0 sees it. */
bool file_exists(const program *self, const char *name);

typedef struct saved_fields {
    int last, next; /* the highest number, and the lowest above `after`; or NO_FIELD */
    int spacing;    /* the greatest common divisor of those below the last; 0 if there are none */
    int lock;       /* rank 0's descriptor of the lock */
} saved_fields;

/* Makes the folder, and holds these names against other jobs until the lock is closed. Then removes
 * what killed jobs have left half written. */
saved_fields claim_fields(const program *self, field_names names, int after);

int common_divisor(int a, int b);

#endif
