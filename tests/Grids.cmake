# The same cases on grids of ranks.
set(mpi_environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMP_NUM_THREADS=1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
    LD_PRELOAD=$<TARGET_FILE:qcu_sleep_when_idle>)

# qcu_add_grid_test(GRID CASES [permuted] [subcommunicator] [blocking] [host] [self] [su2])
function(qcu_add_grid_test grid cases)
    string(REPLACE x * ranks ${grid})
    if("subcommunicator" IN_LIST ARGN)
        string(APPEND ranks +1)
    endif()
    math(EXPR ranks ${ranks})
    string(JOIN . name grid ${grid} ${ARGN})
    set(label ranks)
    if(cases MATCHES conformance)
        set(name conformance.${name})
        set(label conformance)
    endif()
    qcu_add_test(${name} ranks/cases LABEL ${label} LAUNCHER ${MPIEXEC_EXECUTABLE} -n ${ranks}
                 ENVIRONMENT ${mpi_environment} QCU_TEST_GRID=${grid} "QCU_TEST_CASES=${cases}" QCU_TEST_OPTIONS=${name})
    set_tests_properties(${name} PROPERTIES PROCESSORS ${ranks})
endfunction()

qcu_add_grid_test(1x1x1x2 "${rank_cases}")
qcu_add_grid_test(2x1x1x1 "${quick_cases}" blocking self)
qcu_add_grid_test(1x3x1x1 "${rank_cases}" permuted)
qcu_add_grid_test(1x1x1x3 "${quick_cases}" subcommunicator)
qcu_add_grid_test(1x1x4x1 "${quick_cases}" permuted)
qcu_add_grid_test(2x1x2x1 "${quick_cases} methods/every_method* levels/*")
qcu_add_grid_test(2x2x2x2 "${quick_cases} forms/every_coefficient* methods/an_absolute*  supplied/*" permuted)
qcu_add_grid_test(2x1x1x2 "${quick_su2_cases} forms/every_coefficient* methods/every_method* momenta/* forces/*derivative*" su2)
qcu_add_grid_test(1x1x2x1 "starvation/* memory/* conventions/signs* conventions/what*")
qcu_add_grid_test(1x2x2x1 "hosts/* conventions/a_*")
qcu_add_grid_test(1x2x1x2 "conformance/* conformance_hosts/*")
set(transports auto)
if(QCU_CUDA)
    qcu_add_grid_test(1x1x2x2 "${quick_cases}" host)
    qcu_add_grid_test(3x1x1x1 "grid/*" host blocking)
    list(APPEND transports host)
endif()

foreach(transport ${transports})
    qcu_add_test(pion.4_ranks.${transport} conformance_pion/every_row LABEL conformance
                 ENVIRONMENT ${mpi_environment} "QCU_TEST_LAUNCHER=${MPIEXEC_EXECUTABLE} -n 4" QCU_TEST_ARGUMENTS=--halo=${transport})
    set_tests_properties(pion.4_ranks.${transport} PROPERTIES PROCESSORS 4)
endforeach()
qcu_add_test(propagator.2_ranks "propagator/@(follows*|a_heavy*|fits*)" LABEL ranks ENVIRONMENT ${mpi_environment} "QCU_TEST_LAUNCHER=${MPIEXEC_EXECUTABLE} -n 2")
foreach(program hmc su2hmc)
    qcu_add_test(${program}.2_ranks "${program}/@(a_checkpoint*|keeps*|nothing*)" LABEL ranks ENVIRONMENT ${mpi_environment} "QCU_TEST_LAUNCHER=${MPIEXEC_EXECUTABLE} -n 2")
endforeach()
qcu_add_test(gauge_program.2_ranks gauge_program/a_generated* LABEL ranks ENVIRONMENT ${mpi_environment}
    "QCU_TEST_LAUNCHER=${MPIEXEC_EXECUTABLE} -n 2")
