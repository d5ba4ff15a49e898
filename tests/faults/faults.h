/* Makes the file system fail for the files under one folder. It stands in for the C library's calls
 * on files, and counts them from 1 in each process.
 *
 * A test sets `fault` itself. A program gets it by preloading libqcu_faults.so, with
 *
 *     QCU_FAULT="KIND CALL RANK FOLDER"     such as "kill 7 -1 /tmp/run"; rank -1 is every rank */
#ifndef TESTS_FAULTS_H
#define TESTS_FAULTS_H

#include <stdbool.h>

typedef enum fault_kind {
    FAULT_NONE,    /* "none": only counts */
    FAULT_KILL,    /* "kill": SIGKILL before this call, or half way through it if it writes */
    FAULT_FAIL,    /* "fail": this call gives EIO */
    FAULT_DEAD,    /* "dead": so do all after it, which leaves the disk as a kill would */
    FAULT_FULL,    /* "full": the next write is cut short, and later ones give ENOSPC */
    FAULT_LOSE,    /* "lose": if this call writes, it reports success without writing */
    FAULT_STUTTER, /* "stutter": from this call on, transfers are partial, and all else that can be
                      interrupted is, every other time */
    FAULT_KINDS
} fault_kind;

typedef struct fault_plan {
    fault_kind kind;
    int call;
    char folder[512]; /* absolute and without symbolic links; empty: no faults */

    int calls; /* so far */
    bool disk_is_full;
    char trace[4096]; /* the first calls' names, each followed by a blank; repeats are left out */
} fault_plan;

extern fault_plan fault;

#endif
