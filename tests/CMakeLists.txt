find_package(PkgConfig REQUIRED)
pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)
find_package(Threads REQUIRED)

# A folder with a CMakeLists.txt builds its own programs. All other sources make qcu-tests.
file(GLOB own_folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(TRANSFORM own_folders REPLACE "/CMakeLists.txt" "")
set(left_out ${own_folders} header fuzz)
if(NOT QCU_CUDA)
    list(APPEND left_out backend)
endif()
list(JOIN left_out "|" left_out)
file(GLOB sources CONFIGURE_DEPENDS */*.c)
list(FILTER sources EXCLUDE REGEX "/tests/(${left_out})/[^/]*$")
# Files named own_*.c hold a user's kernels.
set(kernels ${sources})
list(FILTER kernels INCLUDE REGEX "/own_[^/]*$")
list(FILTER kernels EXCLUDE REGEX "_test.c$")
qcu_compile_for_back_end(${kernels})
add_executable(qcu-tests ${sources})
include(host/Guide.cmake)
target_include_directories(qcu-tests PRIVATE . ../examples ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(qcu-tests PRIVATE _POSIX_C_SOURCE=200809L
                                             QCU_BUILD_BIN="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
target_link_libraries(qcu-tests PRIVATE qcu_implementation qcu_jansson PkgConfig::CRITERION Threads::Threads)
add_dependencies(qcu-tests qcu-propagator qcu-gauge qcu-eigen qcu-hmc qcu-su2hmc qcu-bench qcu-examples
    qcu-c-host qcu-cpp-host qcu-own-hmc)
if(QCU_CUDA)
    target_include_directories(qcu-tests SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
endif()

# qcu_add_test(NAME FILTER [LABEL label] [LAUNCHER ...] [ENVIRONMENT ...]) runs Criterion's tests.
function(qcu_add_test name filter)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" LABEL "LAUNCHER;ENVIRONMENT")
    add_test(NAME ${name} COMMAND ${arg_LAUNCHER} $<TARGET_FILE:qcu-tests> --jobs 1 --verbose=2
                                  --color=never --filter ${filter})
    set_tests_properties(${name} PROPERTIES LABELS "${arg_LABEL}" TIMEOUT 900
                         ENVIRONMENT "OMP_WAIT_POLICY=passive;${arg_ENVIRONMENT}")
    # CTest lets a skip hide a failure, so it is reported only by runs in which no case passed or failed.
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: .*Passing: 0 [|] Failing: 0 [|] Crashing: 0")
endfunction()

include(Suites.cmake)
foreach(suite ${suites})
    set(label single)
    if(suite MATCHES "^(conformance|long$|physics$)")
        set(label ${CMAKE_MATCH_1})
    endif()
    qcu_add_test(${suite} ${suite}/* LABEL ${label})
endforeach()
set_property(TEST published APPEND PROPERTY ENVIRONMENT OMP_NUM_THREADS=1)
set_tests_properties(long physics PROPERTIES TIMEOUT 7200)

foreach(kind quick rank quick_su2 su2)
    list(JOIN ${kind}_suites "/* " ${kind}_cases)
    string(APPEND ${kind}_cases "/*")
endforeach()
qcu_add_test(self_halos ranks/cases LABEL single ENVIRONMENT "QCU_TEST_CASES=${rank_cases}" QCU_TEST_OPTIONS=self)
qcu_add_test(su2 ranks/cases LABEL single ENVIRONMENT "QCU_TEST_CASES=${su2_cases}" QCU_TEST_OPTIONS=su2)

if(QCU_CUDA)
    add_test(NAME no_gpu COMMAND qcu-propagator)
    set_tests_properties(no_gpu PROPERTIES LABELS no_gpu ENVIRONMENT CUDA_VISIBLE_DEVICES=-1
                         PASS_REGULAR_EXPRESSION "CUDA build, but there is no usable GPU")
else()
    include(header/Packaging.cmake)
endif()

if(QCU_MPI)
    include(Grids.cmake)
endif()
include(python/Python.cmake)
foreach(folder ${own_folders})
    add_subdirectory(${folder})
endforeach()
