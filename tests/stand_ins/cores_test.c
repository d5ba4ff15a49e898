/* The threads that three ranks take on a node of 128 cores, of which a job has some. The linker
 * sends the library's questions about the node here. */
#include <criterion/criterion.h>
#include <mpi.h>
#include <qcu/qcu.h>
#include <stdlib.h>
#include <string.h>

enum { RANKS = 3 };

typedef struct binding {
    int first, cores, threads;
} binding;

static binding own;

int allowed_cores(int process, size_t bytes,
                  unsigned long *mask) __asm__("__wrap_sched_getaffinity");
int allowed_cores(int process, size_t bytes, unsigned long *mask) {
    const int bits = 8 * sizeof *mask;
    (void)process;
    memset(mask, 0, bytes);
    for (int core = own.first; core < own.first + own.cores; ++core)
        mask[core / bits] |= 1UL << core % bits;
    return 0;
}

int processors(void) __asm__("__wrap_omp_get_num_procs");
int processors(void) { return own.cores; }
int most_threads(void) __asm__("__wrap_omp_get_max_threads");
int most_threads(void) { return own.cores; }
long cores_of_the_node(void) __asm__("__wrap_sysconf");
long cores_of_the_node(void) { return 128; }

/* MPI starts once in a process, so this is one test. */
Test(cores, are_shared_among_the_ranks_that_may_run_on_them) {
    static const binding jobs[][RANKS] = {
        {{60, 12, 4}, {60, 12, 4}, {60, 12, 4}},  /* unbound, on 12 cores */
        {{0, 4, 4}, {4, 4, 4}, {8, 4, 4}},        /* each on its own */
        {{0, 64, 32}, {64, 64, 64}, {0, 64, 32}}, /* bound to sockets */
        {{0, 8, 4}, {4, 8, 4}, {8, 8, 4}},        /* overlapping */
        {{126, 2, 1}, {126, 2, 1}, {126, 2, 1}}}; /* more ranks than cores */
    MPI_Comm world = MPI_COMM_WORLD;
    const qcu_context_params params = {.lattice = {2, 2, 2, 2 * RANKS}, .communicator = &world};
    int rank = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(world, &rank);
    unsetenv("OMP_NUM_THREADS");
    for (size_t job = 0; job < sizeof jobs / sizeof *jobs; ++job) {
        qcu_context *context = NULL;
        own = jobs[job][rank];
        cr_assert_eq(qcu_context_create(&context, &params), QCU_OK, "%s", qcu_message(context));
        const int threads = qcu_context_describe(context).threads;
        cr_assert_eq(threads, own.threads, "job %zu takes %d threads", job, threads);
        qcu_context_destroy(context);
    }
    MPI_Finalize();
}
