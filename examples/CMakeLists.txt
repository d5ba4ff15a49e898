if(TARGET qcu_jansson)
    add_subdirectory(programs)
endif()

# The short examples: own_operator.c gives qcu-own-operator, and so on.
set(examples minimal pion multigrid trajectory own_solve own_term own_operator)
if(QCU_MPI)
    list(APPEND examples ranks)
endif()
qcu_compile_for_back_end(own_operator.c)
add_custom_target(qcu-examples)
foreach(example ${examples})
    string(REPLACE _ - program qcu-${example})
    add_executable(${program} ${example}.c)
    target_include_directories(${program} PRIVATE .)
    target_link_libraries(${program} PRIVATE qcu_implementation)
    add_dependencies(qcu-examples ${program})
endforeach()

add_subdirectory(embed)
add_subdirectory(pyqcu)

# build/lib/libqcu_python.so: the whole API, for python/qcu.py.
add_library(qcu_python SHARED $<TARGET_OBJECTS:qcu_implementation>)
target_link_libraries(qcu_python PRIVATE qcu_implementation)
