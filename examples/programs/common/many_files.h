/* Programs that do the same to many files. */
#ifndef MANY_FILES_H
#define MANY_FILES_H

#include "program.h"

typedef struct file_work {
    void (*run)(void *job, const char *path);
    void (*clean_up)(void *job); /* after each run, also one that has failed */
    void *job;
} file_work;

/* A failure names its file and ends only that run; the output of each is written before the next
 * begins. Ends the process, with a failure if any run had one. */
_Noreturn void program_run_on_files(program *self, const char *const *paths, int count,
                                    file_work work);

#endif
