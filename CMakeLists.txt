cmake_minimum_required(VERSION 3.20)
project(qcu VERSION 0.1.0 DESCRIPTION "Header-only lattice QCD for CUDA GPUs and CPUs" LANGUAGES C)

# The library: headers and libm.
include(GNUInstallDirs)
add_library(qcu INTERFACE)
add_library(qcu::qcu ALIAS qcu)
target_include_directories(qcu INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
                                         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(qcu INTERFACE c_std_11)
target_link_libraries(qcu INTERFACE m)

if(NOT CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
    return()
endif()

include(cmake/Install.cmake)
include(cmake/BackEnd.cmake)
include(cmake/ProgramLibraries.cmake)
add_subdirectory(examples)
if(NOT TARGET qcu_jansson)
    return()
endif()
add_subdirectory(bench)

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
    pkg_check_modules(CRITERION QUIET IMPORTED_TARGET criterion)
endif()
option(BUILD_TESTING "Build the tests (default: where Criterion is installed)" ${CRITERION_FOUND})
if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
endif()
