/* Which MPI is believed. It is compiled once for each, with that one's version macros, SUITE, and
 * whether its yes is to be BELIEVED. */
#include <criterion/criterion.h>

enum { MPI_SUCCESS };
static int answer, outcome = MPI_SUCCESS;

#ifdef MPIX_GPU_SUPPORT_CUDA
static inline int MPIX_GPU_query_support(int kind, int *supported) {
    *supported = kind == MPIX_GPU_SUPPORT_CUDA && answer;
    return outcome;
}
#endif

#include <qcu/comm/mpi_support.h>

#define TEST_OF(suite) Test(suite, gets_gpu_memory_only_on_a_yes_about_the_running_library)
TEST_OF(SUITE) {
    answer = 0;
    cr_assert(!qcu_mpi_takes_device_memory());
    answer = 1;
    cr_assert_eq(qcu_mpi_takes_device_memory(), BELIEVED);
    outcome = !MPI_SUCCESS;
#ifdef MPIX_GPU_SUPPORT_CUDA
    cr_assert(!qcu_mpi_takes_device_memory());
#endif
}
