/* Preloaded under mpirun. An idle rank of Open MPI polls and yields, and on a busy machine each
 * yield gives another program a whole time slice, so that one message takes many milliseconds. A
 * rank that sleeps instead is let in again at once. */
#include <sched.h>
#include <time.h>

int sched_yield(void) { return nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL); }
