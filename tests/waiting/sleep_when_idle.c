/* Preloaded under mpirun. An idle rank of Open MPI polls and yields, which is quick among ranks
 * alone. But on a busy machine each yield gives another program a whole time slice, so that one
 * message takes milliseconds, while a rank that sleeps is let in again at once. So after a slow
 * yield a rank takes naps instead, for a time that doubles while the yields stay slow. */
#include <math.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + 1e-9 * (double)t.tv_nsec;
}

int sched_yield(void) {
    const double slow = 1e-3, longest_period = 2;
    static _Thread_local double period, naps_until;
    const double entered = now();
    if (entered < naps_until)
        return nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
    syscall(SYS_sched_yield);
    const double left = now();
    if (left - entered > slow) {
        period = entered - naps_until < 4 * slow ? fmin(2 * period, longest_period) : slow;
        naps_until = left + period;
    }
    return 0;
}
