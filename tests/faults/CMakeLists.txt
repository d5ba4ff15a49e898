# qcu-tests links the injector, and preloads it into programs, as tests/io/injection.h offers.
add_library(qcu_faults SHARED faults.c)
target_compile_definitions(qcu_faults PRIVATE _GNU_SOURCE)
target_compile_options(qcu_faults PRIVATE -fno-sanitize=all -U_FORTIFY_SOURCE)
target_link_options(qcu_faults PRIVATE -fno-sanitize=all)
target_link_libraries(qcu_faults PRIVATE qcu_warnings ${CMAKE_DL_LIBS})
target_link_libraries(qcu-tests PRIVATE qcu_faults)

if(QCU_MPI)
    qcu_add_grid_test(2x2x1x1 "faults/*")
    foreach(ranks 2 4)
        qcu_add_test(kills.${ranks}_ranks kills/* LABEL ranks
                     ENVIRONMENT ${mpi_environment} OMPI_MCA_odls_base_sigkill_timeout=0
                                 "QCU_TEST_LAUNCHER=${MPIEXEC_EXECUTABLE} -n ${ranks}")
        set_tests_properties(kills.${ranks}_ranks PROPERTIES PROCESSORS ${ranks})
    endforeach()
endif()
