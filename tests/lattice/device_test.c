/* The CPU back end by itself: its limit on pending sums, and what it asks of Linux. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for what the library does without */
#define QCU_STATIC
#include <criterion/criterion.h>
#include <qcu/backend/device.h>
#include <sched.h>
#include <sys/mman.h>

QCU_KERNEL(count_items, int) {
    double sums[2] = {0, *QCU_ARGUMENTS(int)};
    QCU_FOR_SUMMED_ITEMS (i)
        sums[0] += 1;
    QCU_SUBMIT_SUMS(sums, 2);
}

Test(device, one_sum_too_many_is_an_error_and_overwrites_nothing) {
    qcu_error error = {.call = "test"};
    static qcu_device device = {.threads = 1};
    device.error = &error;
    for (int launch = 0; launch < 96; ++launch)
        qcu_launch_sums(&device, count_items, &launch, 5, QCU_LIGHT_ITEMS, 2);
    cr_assert(error.status == QCU_OK && device.results[190] == 5 && device.results[191] == 95);
    qcu_launch_sums(&device, count_items, &(int){0}, 5, QCU_LIGHT_ITEMS, 2);
    cr_assert(error.status == QCU_ERROR_UNSUPPORTED && device.pending == 192);
    cr_assert_str_eq(error.message, "test: 194 sums would be pending, but the limit is 192");
}

Test(device, the_bound_system_calls_are_the_c_librarys) {
    cpu_set_t set;
    uint16_t allowed[QCU_MAX_CORES];
    cr_assert_eq(QCU_MADV_HUGEPAGE, MADV_HUGEPAGE);
    cr_assert_eq(sched_getaffinity(0, sizeof set, &set), 0);
    qcu_allowed_cores(allowed);
    for (int core = 0; core < CPU_SETSIZE; ++core)
        cr_assert_eq(allowed[core], CPU_ISSET(core, &set) != 0);
}
