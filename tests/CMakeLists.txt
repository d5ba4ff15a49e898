find_package(PkgConfig REQUIRED)
pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS */*.c)
list(FILTER sources EXCLUDE REGEX "/tests/(header|backend|fuzz)/[^/]*$")
qcu_compile_for_back_end(blas/own_operator.c)
add_executable(qcu-tests ${sources})
target_include_directories(qcu-tests PRIVATE . ../examples)
target_compile_definitions(qcu-tests PRIVATE _POSIX_C_SOURCE=200809L
                                             QCU_BUILD_BIN="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
target_link_libraries(qcu-tests PRIVATE qcu_implementation PkgConfig::CRITERION Threads::Threads)
add_dependencies(qcu-tests qcu-propagator qcu-hmc qcu-su2hmc qcu-bench qcu-minimal qcu-own-operator
    qcu-gauge qcu-c-host qcu-cpp-host qcu-own-hmc)
if(QCU_CUDA)
    target_sources(qcu-tests PRIVATE backend/cuda_test.c)
    target_include_directories(qcu-tests SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
endif()

# qcu_add_test(NAME FILTER [LABEL label] [LAUNCHER ...] [ENVIRONMENT ...]) runs Criterion's tests.
function(qcu_add_test name filter)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" LABEL "LAUNCHER;ENVIRONMENT")
    add_test(NAME ${name} COMMAND ${arg_LAUNCHER} $<TARGET_FILE:qcu-tests> --jobs 1 --verbose=2
                                  --color=never --filter ${filter})
    set_tests_properties(${name} PROPERTIES LABELS "${arg_LABEL}" TIMEOUT 900
                         ENVIRONMENT "OMP_WAIT_POLICY=passive;${arg_ENVIRONMENT}")
    if(arg_LABEL MATCHES "conformance|long|physics")
        set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "QCU_[A-Z_]+ is not set")
    endif()
endfunction()

# The suites that also run on many ranks; the first list is quick enough for sixteen.
set(quick_suites grid layout sources compression observables arrays files batches gorkov
    tensors einsum smearing)
set(rank_suites ${quick_suites} context blas generate forms identities clover methods failure callers fused shifts diquark forces momenta dynamics levels supplied multigrid hosts hooks matrices history)
# Those that hold for two colours as they stand.
set(quick_su2_suites grid layout sources compression observables arrays batches tensors smearing)
set(su2_suites ${quick_su2_suites} blas generate forms identities clover methods failure callers fused shifts forces momenta dynamics multigrid history)
foreach(suite ${rank_suites} site geometry statistics hard adaptive fuzz endurance programs hmc su2hmc
        conventions memory starvation threads embedding gauge_program)
    qcu_add_test(${suite} ${suite}/* LABEL single)
endforeach()
qcu_add_test(conformance conformance/* LABEL conformance)
qcu_add_test(pion pion/* LABEL conformance)
qcu_add_test(long long/* LABEL long)
qcu_add_test(physics physics/* LABEL physics)
qcu_add_test(conformance_programs conformance_programs/* LABEL conformance)
set_tests_properties(long physics PROPERTIES TIMEOUT 7200)

foreach(kind quick rank quick_su2 su2)
    list(JOIN ${kind}_suites "/* " ${kind}_cases)
    string(APPEND ${kind}_cases "/*")
endforeach()
qcu_add_test(self_halos ranks/cases LABEL single ENVIRONMENT "QCU_TEST_CASES=${rank_cases}" QCU_TEST_OPTIONS=self)
qcu_add_test(su2 ranks/cases LABEL single ENVIRONMENT "QCU_TEST_CASES=${su2_cases}" QCU_TEST_OPTIONS=su2)

if(QCU_CUDA)
    qcu_add_test(cuda cuda/* LABEL single)
    add_test(NAME no_gpu COMMAND qcu-propagator)
    set_tests_properties(no_gpu PROPERTIES ENVIRONMENT CUDA_VISIBLE_DEVICES=-1
                         PASS_REGULAR_EXPRESSION "CUDA build, but there is no usable GPU")
else()
    include(header/Packaging.cmake)
endif()

if(QCU_MPI)
    include(Grids.cmake)
    include(python/Python.cmake)
endif()
