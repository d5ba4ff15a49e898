add_subdirectory(programs)

add_executable(qcu-minimal minimal.c)
target_link_libraries(qcu-minimal PRIVATE qcu_implementation)

qcu_compile_for_back_end(own_operator.c)
add_executable(qcu-own-operator own_operator.c)
target_include_directories(qcu-own-operator PRIVATE .)
target_link_libraries(qcu-own-operator PRIVATE qcu_implementation)

add_subdirectory(embed)
add_subdirectory(pyqcu)

# build/lib/libqcu_python.so: the whole API, for python/qcu.py.
add_library(qcu_python SHARED $<TARGET_OBJECTS:qcu_implementation>)
target_link_libraries(qcu_python PRIVATE qcu_implementation)
