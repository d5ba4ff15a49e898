# The target qcu_jansson, for the JSON of the programs, the benchmark and the tests.
find_path(JANSSON_INCLUDE_DIR jansson.h)
find_library(JANSSON_LIBRARY jansson)
set(advice "Install it (Debian: libjansson-dev), or add its prefix to CMAKE_PREFIX_PATH.")
if(JANSSON_INCLUDE_DIR AND JANSSON_LIBRARY)
    add_library(qcu_jansson UNKNOWN IMPORTED)
    set_target_properties(qcu_jansson PROPERTIES IMPORTED_LOCATION ${JANSSON_LIBRARY}
                                                 INTERFACE_INCLUDE_DIRECTORIES ${JANSSON_INCLUDE_DIR})
elseif(BUILD_TESTING)
    message(FATAL_ERROR "The tests need jansson. ${advice}")
else()
    message(WARNING "Without jansson the programs are left out. ${advice}")
endif()
