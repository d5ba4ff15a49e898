/* The random stream of a Markov chain: the key of qcu_random, made once at the chain's start.
 *
 * A chain of short jobs that drew the same numbers in each would have the wrong limit, and runs of
 * a scan would be correlated. So all that tells one start from another enters the key. Files store
 * these keys and digests, so the formulas must not change. */
#ifndef STREAM_H
#define STREAM_H

#include "simulation.h"

typedef enum start_kind { START_QUENCHED, START_HOT, START_COLD, START_FILE } start_kind;

typedef struct chain_start {
    uint64_t seed;
    start_kind kind; /* with START_FILE, the simulation's links enter as they are */
    /* Where the file stood in its own chain. A job that rejects all leaves the links as they were.
     */
    uint64_t parent_stream;
    int64_t parent_trajectory;
} chain_start;

/* Of the action, the lattice and the colours; not of the algorithm. */
uint64_t action_digest(const simulation *s);
/* Collective. The same on every grid and back end. */
uint64_t new_stream(const simulation *s, chain_start start);
/* Whether new_stream made this key for this action. Any other passes once in 65536 times. */
bool is_stream_of(const simulation *s, uint64_t stream);

#endif
