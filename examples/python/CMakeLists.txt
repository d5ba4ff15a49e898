# What pip builds: the package's library, and the programs.
cmake_minimum_required(VERSION 3.20)
project(qcu_package LANGUAGES C)

# An sdist has its own copy of the sources.
set(top ${PROJECT_SOURCE_DIR}/source)
if(NOT EXISTS ${top})
    set(top ${PROJECT_SOURCE_DIR}/../..)
endif()
set(CMAKE_INSTALL_BINDIR ${SKBUILD_SCRIPTS_DIR})
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
add_subdirectory(${top} qcu)
include(${top}/cmake/BackEnd.cmake)
include(${top}/cmake/ProgramLibraries.cmake)
add_subdirectory(${top}/examples/programs programs)
add_subdirectory(binding)
install(TARGETS qcu_python LIBRARY DESTINATION qcu COMPONENT python)
install(FILES ${top}/LICENSE DESTINATION ${SKBUILD_METADATA_DIR}/licenses COMPONENT python)
