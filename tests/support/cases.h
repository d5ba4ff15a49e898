/* CASE(suite, name) is a Criterion test that can also run on many ranks.
 *
 * Criterion gives each test a process, but MPI starts once per mpirun. So the one test ranks/cases
 * runs, in a row, all cases that match QCU_TEST_CASES (globs with spaces between) under
 *
 *     QCU_TEST_GRID      such as 1x1x2x2; unset: one rank without MPI
 *     QCU_TEST_OPTIONS   any of: permuted subcommunicator blocking host self su2 */
#ifndef TESTS_CASES_H
#define TESTS_CASES_H

#include <criterion/criterion.h>
#include <qcu/qcu.h>

typedef struct test_case {
    const char *name;
    void (*body)(void);
    struct test_case *next;
} test_case;

void register_case(test_case *entry);
/* False if the case was skipped. */
bool run_case(const test_case *entry);

#define CASE(suite, name)                                                                          \
    static void suite##_##name##_body(void);                                                       \
    static test_case suite##_##name##_case = {#suite "/" #name, suite##_##name##_body, NULL};      \
    __attribute__((constructor)) static void suite##_##name##_register(void) {                     \
        register_case(&suite##_##name##_case);                                                     \
    }                                                                                              \
    Test(suite, name) {                                                                            \
        if (!run_case(&suite##_##name##_case))                                                     \
            cr_skip_test();                                                                        \
    }                                                                                              \
    static void suite##_##name##_body(void)

/* Ends the case on all ranks, which must all call it, and says why. */
_Noreturn void skip_case(const char *reason);
/* Skips unless QCU_LONG_TESTS is set. */
void need_long_tests(void);

/* The communicator, grid and halo options under which cases run; no lattice. */
qcu_context_params case_settings(void);
/* 3, unless the option su2 is set or the case has asked for 2. */
int case_colours(void);
void use_colours(int colours);
int case_rank(void);
int case_ranks(void);

/* Combines zeroed arrays that each rank has filled its own part of. Also a barrier. */
void merge_over_ranks(void *data, size_t bytes);

/* Zeroed memory, and objects, that last until the case ends. */
void *case_memory(size_t count, size_t size);
void *case_owns(void *object, void (*destroy)(void *));
/* Ends what was made since the mark earlier. */
const void *case_mark(void);
void case_release_to(const void *mark);

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

#endif
