#include "cases.h"

#include <fnmatch.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef QCU_MPI
#include <mpi.h>
static MPI_Comm communicator;
#endif

typedef struct possession {
    void *object;
    void (*destroy)(void *);
    struct possession *next;
} possession;

static test_case *cases;
static possession *possessions;
static qcu_context_params settings;
static int own_rank, rank_count = 1;
static jmp_buf end_of_case;

void register_case(test_case *entry) {
    entry->next = cases;
    cases = entry;
}

void *case_owns(void *object, void (*destroy)(void *)) {
    possession *entry = malloc(sizeof *entry);
    if (!entry)
        abort();
    *entry = (possession){object, destroy, possessions};
    possessions = entry;
    return object;
}

const void *case_mark(void) { return possessions; }

void case_release_to(const void *mark) {
    while (possessions != mark) {
        possession *done = possessions;
        possessions = done->next;
        done->destroy(done->object);
        free(done);
    }
}

void *case_memory(size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    if (!memory)
        abort();
    return case_owns(memory, free);
}

void skip_case(const char *reason) {
    if (own_rank == 0)
        fprintf(stderr, "skipped: %s\n", reason);
    longjmp(end_of_case, 1);
}

void need_long_tests(void) {
    if (!getenv("QCU_LONG_TESTS"))
        skip_case("QCU_LONG_TESTS is not set");
}

static bool run_body(const test_case *entry) {
    if (setjmp(end_of_case) != 0)
        return false;
    entry->body();
    return true;
}

bool run_case(const test_case *entry) {
    const int colours = settings.colours;
    const bool ran = run_body(entry);
    settings.colours = colours;
    case_release_to(NULL);
    return ran;
}

qcu_context_params case_settings(void) { return settings; }
int case_colours(void) { return settings.colours ? settings.colours : 3; }
void use_colours(int colours) { settings.colours = colours; }
int case_rank(void) { return own_rank; }
int case_ranks(void) { return rank_count; }

static bool has_option(const char *word) {
    const char *options = getenv("QCU_TEST_OPTIONS");
    return options && strstr(options, word);
}

#ifdef QCU_MPI

void merge_over_ranks(void *data, size_t bytes) {
    if (rank_count > 1)
        MPI_Allreduce(MPI_IN_PLACE, data, (int)bytes, MPI_BYTE, MPI_BOR, communicator);
}

/* False for the rank that a sub-communicator leaves out. */
static bool join_ranks(const char *grid) {
    static int rank_map[64];
    int level = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
    const bool part = has_option("subcommunicator"), left_out = part && own_rank == 0;
    MPI_Comm_split(MPI_COMM_WORLD, left_out, part ? -own_rank : own_rank, &communicator);
    MPI_Comm_rank(communicator, &own_rank);
    MPI_Comm_size(communicator, &rank_count);
    settings.communicator = &communicator;
    for (int mu = 0; mu < 4; ++mu) {
        char *end = NULL;
        settings.grid[mu] = (int)strtol(grid, &end, 10);
        grid = end + 1;
    }
    cr_assert(rank_count <= COUNT(rank_map));
    for (int i = 0; i < rank_count; ++i)
        rank_map[i] = i < 2 ? rank_count - 1 - i : i - 2;
    settings.rank_map = has_option("permuted") ? rank_map : NULL;
    return !left_out;
}

static void leave_ranks(void) {
    MPI_Comm_free(&communicator);
    MPI_Finalize();
}

#else

void merge_over_ranks(void *data, size_t bytes) { (void)data, (void)bytes; }

static bool join_ranks(const char *grid) {
    cr_assert_fail("grid %s needs a build with QCU_MPI", grid);
    return false;
}

static void leave_ranks(void) {}

#endif

static bool is_selected(const char *name, const char *globs) {
    for (char glob[100]; *globs; globs += strspn(globs, " ")) {
        const int length = (int)strcspn(globs, " ");
        snprintf(glob, sizeof glob, "%.*s", length, globs);
        if (fnmatch(glob, name, 0) == 0)
            return true;
        globs += length;
    }
    return false;
}

/* A rank whose assertion fails leaves without MPI_Finalize, and mpirun then ends the others. */
Test(ranks, cases) {
    const char *globs = getenv("QCU_TEST_CASES"), *grid = getenv("QCU_TEST_GRID");
    if (!globs) {
        cr_skip_test("QCU_TEST_CASES is not set");
        return;
    }
    const bool takes_part = !grid || join_ranks(grid);
    settings.colours = has_option("su2") ? 2 : 0;
    settings.blocking_halos = has_option("blocking");
    settings.transport = has_option("host") ? QCU_TRANSPORT_HOST : QCU_TRANSPORT_AUTO;
    for (int mu = 0; mu < 4; ++mu)
        settings.self_halos[mu] = has_option("self");
    int count = 0, ran = 0;
    for (const test_case *entry = cases; takes_part && entry; entry = entry->next)
        if (is_selected(entry->name, globs)) {
            if (own_rank == 0)
                fprintf(stderr, "case %s\n", entry->name);
            ran += run_case(entry);
            ++count;
        }
    if (grid)
        leave_ranks();
    cr_assert(count > 0 || !takes_part, "no case matches %s", globs);
    if (takes_part && ran == 0)
        cr_skip_test();
}
