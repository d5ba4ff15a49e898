# A CPU copy of the solvers with costs of its own, so that the default turns to multigrid on a small lattice.
add_executable(qcu-policy-tests policy_test.c)
target_compile_options(qcu-policy-tests PRIVATE -O1)
target_link_libraries(qcu-policy-tests PRIVATE qcu::qcu qcu_warnings PkgConfig::CRITERION)
add_test(NAME policy COMMAND qcu-policy-tests --jobs 1 --color=never)
set_tests_properties(policy PROPERTIES LABELS single)
