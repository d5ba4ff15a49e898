# released/ has runs that qcu 0.1.0 saved, each with the lines that followed in its unbroken run.
# programs/released_test.c has their commands. Never write these files anew.
target_compile_definitions(qcu-tests PRIVATE QCU_RELEASED_RUNS="${CMAKE_CURRENT_SOURCE_DIR}/released")
target_sources(qcu-tests PRIVATE ${PROJECT_SOURCE_DIR}/examples/programs/common/json_line.c)

function(add_launched_test suite cases ranks)
    qcu_add_test(${suite}.${ranks}_ranks "${suite}/${cases}" LABEL ranks
                 ENVIRONMENT ${mpi_environment} OMPI_MCA_odls_base_sigkill_timeout=0
                             "QCU_TEST_LAUNCHER=${MPIEXEC_EXECUTABLE} -n ${ranks}")
    set_tests_properties(${suite}.${ranks}_ranks PROPERTIES PROCESSORS ${ranks})
endfunction()

if(QCU_MPI)
    add_launched_test(examples ranks* 3)
    add_launched_test(chains the_links* 2)
    add_launched_test(interruptions qcu_*_kill 2)
    add_launched_test(interruptions qcu_*_disk 4)
endif()

add_test(NAME tutorial COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tutorial.py ${PROJECT_BINARY_DIR})
set_tests_properties(tutorial PROPERTIES LABELS packaging TIMEOUT 900 ENVIRONMENT OMP_WAIT_POLICY=passive)
