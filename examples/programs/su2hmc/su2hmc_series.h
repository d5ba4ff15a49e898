/* The text files of a run of su2hmc. Their lines bear no trajectory number, so the journal
 * saved.SUFFIX has a bookmark for each configuration. Rank 0 acts; all ranks make the calls. */
#ifndef SU2HMC_SERIES_H
#define SU2HMC_SERIES_H

#include "program.h"

enum { SUFFIX_SIZE = 128 };
/* The first three are the series, with a line per trajectory. */
typedef enum log_kind {
    BOSE,
    FERMI,
    DIQ,
    OUTPUT,
    JOURNAL,
    SERIES = OUTPUT,
    LOGS = JOURNAL
} log_kind;

extern const char *const series_headings[SERIES];

typedef struct run_logs {
    const program *program;
    char suffix[SUFFIX_SIZE];
    long place[LOGS]; /* the byte at which the next line belongs; in Output, -1 until it is known */
} run_logs;

typedef struct chain {
    uint64_t seed, stream, action;
} chain;

typedef struct bookmark {
    bool found, has_chain; /* qcu 0.1.0 wrote no chain */
    long lengths[LOGS];    /* of Output, -1 if unknown */
    chain chain;
} bookmark;

bookmark find_bookmark(const run_logs *logs, int trajectory);
/* Marks the present places, once the lines before them are on the disk. */
void add_bookmark(const run_logs *logs, int trajectory, chain of);

/* Sets the places to just after the lines of `trajectory`, whose field has these plaquettes, or
 * refuses series that do not lead up to it. Changes no file. */
void find_places(run_logs *logs, int trajectory, qcu_plaquettes plaquettes);
/* Moves all that follows the places, which are those of `trajectory`, to superseded.*. */
void set_later_lines_aside(run_logs *logs, int trajectory, chain of);
/* Where the file has lines at its place already, they must be these. */
__attribute__((format(printf, 3, 4))) void add_lines(run_logs *logs, log_kind kind,
                                                     const char *format, ...);

#endif
