# The header as a guest, and the three ways to get it.
foreach(script check ways-in documents without-root)
    add_test(NAME header.${script} COMMAND ${CMAKE_CURRENT_LIST_DIR}/${script} ${CMAKE_C_COMPILER} ${PROJECT_BINARY_DIR})
    set_tests_properties(header.${script} PROPERTIES LABELS packaging)
endforeach()
add_test(NAME header.symbols
    COMMAND ${CMAKE_CURRENT_LIST_DIR}/symbols $<TARGET_FILE:qcu_implementation> $<TARGET_OBJECTS:qcu-tests> COMMAND_EXPAND_LISTS)
set_tests_properties(header.symbols PROPERTIES LABELS packaging)

# Which folder may use which, and where CUDA and MPI may be named.
add_test(NAME header.structure COMMAND ${CMAKE_CURRENT_LIST_DIR}/structure.py)
set_tests_properties(header.structure PROPERTIES LABELS packaging)
