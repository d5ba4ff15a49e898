/* Whatever jobs a folder of qcu-su2hmc sees, its series are those of the unbroken run. */
#include "runs.h"

static const char *unbroken(int trajectories) {
    const char *folder = new_folder();
    su2hmc(folder, input_of(trajectories, 0), "--seed 7");
    return folder;
}

static void refused(const char *folder, const char *input, const char *options, const char *words) {
    const char *list = "cksum $(ls | grep -v midout)", *before = shell(folder, list);
    const outcome result = try_su2hmc(folder, input, options);
    cr_assert(result.status == 1 && strstr(result.errors, words), "%s: %s", words, result.errors);
    cr_assert_str_eq(shell(folder, list), before);
}

CASE(su2hmc_series, outlast_a_restart_that_stops_early) {
    const char *folder = unbroken(9);
    const outcome repeat = try_su2hmc(folder, input_of(2, 0), "");
    cr_assert(repeat.status == 0 && strstr(repeat.errors, "has reached trajectory 9") &&
                  json_number(repeat.output, "seed") == 7,
              "%s", repeat.errors);
    su2hmc(folder, input_of(1, 3), "--seed 7");
    su2hmc(folder, input_of(2, 9), "");
    assert_same_series(folder, unbroken(11));
    cr_assert_str_eq(shell(folder, "grep -c '^Averages' Output.*"), "2\n");
    su2hmc(folder, input_of(10, 3), "");
    assert_same_series(folder, unbroken(13));
}

CASE(su2hmc_series, take_no_lines_of_another_chain) {
    const char *folder = unbroken(7);
    refused(folder, input_of(2, 0), "--seed 8", "holds a different field");
    refused(folder, input_of(2, 3), "--integrator omf4", "does not repeat the lines");
    refused(folder, "0.05 1.7 0.15004 0.04 0.5 0.25 0 4 1 1 3 6", "",
            "digits that their names lack");
}

CASE(su2hmc_series, that_do_not_lead_up_to_the_configuration_are_refused) {
    const char *other = new_folder(), *source = unbroken(6);
    su2hmc(other, input_of(8, 0), "--seed 8");
    const char *const damage[] = {
        "sed -i '4,$d' bose.* fermi.* diq.*", "sed -i '$d' diq.*", "sed -i 3d bose.* fermi.* diq.*",
        formatted("cp '%s'/bose.* '%s'/fermi.* '%s'/diq.* .", other, other, other)};
    for (int i = 0; i < COUNT(damage); ++i) {
        const char *folder = new_folder();
        shell(folder, formatted("cp '%s'/* . && %s", source, damage[i]));
        refused(folder, input_of(1, 6), "", "do not lead up to configuration 6");
    }
    shell(source, "rm bose.* fermi.* diq.*");
    cr_assert(strstr(try_su2hmc(source, input_of(1, 6), "").errors, "begins anew at trajectory 7"));
    cr_assert_str_eq(shell(source, "cat bose.*"), shell(unbroken(7), "tail -n 1 bose.*"));
}

/* su2hmc itself keeps no journal. */
CASE(su2hmc_series, are_cut_at_the_configuration_without_a_journal_or_with_a_torn_one) {
    const char *const damage[] = {"rm saved.*", "printf '3 10' >>$(ls saved.*)"},
                      *whole = unbroken(5);
    for (int i = 0; i < COUNT(damage); ++i) {
        const char *folder = unbroken(5);
        shell(folder, damage[i]);
        su2hmc(folder, input_of(1, 3), "");
        su2hmc(folder, input_of(2, 3), "");
        assert_same_series(folder, whole);
    }
}

CASE(su2hmc_series, go_on_under_a_new_seed_which_then_stays) {
    const char *folder = unbroken(3);
    const double reseeded = last_number(su2hmc(folder, input_of(4, 3), "--seed 8"), "dH");
    cr_assert(reseeded != last_number(su2hmc(new_folder(), input_of(7, 0), "--seed 7"), "dH"));
    const char *line = su2hmc(folder, input_of(1, 6), "");
    cr_assert(json_number(line, "dH") == reseeded && json_number(line, "seed") == 8);
}
