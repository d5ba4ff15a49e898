/* The examples of host codes. Each prints what its own arithmetic finds. */
#include "runs.h"

CASE(embedding, the_c_host_is_told_of_its_sign_and_then_solves) {
    const char *text = printed_by("qcu-c-host");
    cr_assert(strstr(text, "would agree with: link_layout.stored_boundary[3] = {0, "
                           "QCU_BOUNDARY_ANTIPERIODIC, 0}\n"),
              "%s", text);
    AT_MOST(number_after(text, "own operator: "), 1e-10);
}

CASE(embedding, the_cpp_host_finds_one_over_the_mass) {
    cr_assert_str_eq(printed_by("qcu-cpp-host"),
                     "mass 0.5: 2.0000\nmass 1: 1.0000\nmass 2: 0.5000\n");
}

CASE(embedding, the_hosts_own_hmc_is_of_second_order) {
    const char *text = printed_by("qcu-own-hmc");
    AT_MOST(fabs(number_after(text, "8 steps: dH = ") / number_after(text, "16 steps: dH = ") - 4),
            0.05);
}
