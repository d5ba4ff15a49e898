/* Preloaded under mpirun. An idle rank of Open MPI polls and yields, and on a busy machine each
 * yield gives another program a whole time slice, so that one message takes many milliseconds. A
 * rank that sleeps instead is let in again at once. With a core of its own it first polls a little.
 */
#include <sched.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static double polling_seconds;

__attribute__((constructor)) static void start(void) {
    const char *ranks = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    if (ranks && strtol(ranks, NULL, 10) <= sysconf(_SC_NPROCESSORS_ONLN))
        polling_seconds = 100e-6;
}

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + 1e-9 * (double)t.tv_nsec;
}

/* A gap between two calls means that a new wait has begun. */
int sched_yield(void) {
    static _Thread_local double began, last;
    const double entered = now();
    if (entered - last > 3e-6)
        began = entered;
    if (entered - began >= polling_seconds)
        nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
    last = now();
    return 0;
}
