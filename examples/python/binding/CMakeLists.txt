# libqcu_python.so: the whole API, the programs' parts that Python uses, and the declarations of both.
find_package(Python3 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
    return()
endif()
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${qcu_SOURCE_DIR}/qcu/*api.h)
set(common ${qcu_SOURCE_DIR}/examples/programs/common)
add_custom_command(OUTPUT declarations.c
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/declare.py declarations.c
            ${CMAKE_C_COMPILER} -I${qcu_SOURCE_DIR} -I${common} ${CMAKE_CURRENT_SOURCE_DIR}/binding.h
    DEPENDS declare.py binding.h ${headers} ${qcu_SOURCE_DIR}/qcu/field/layout.h
            ${common}/channels.h ${common}/flow_point.h)
add_library(qcu_python SHARED binding.c declarations.c $<TARGET_OBJECTS:qcu_implementation>
                              $<TARGET_OBJECTS:qcu_program>)
target_link_libraries(qcu_python PRIVATE qcu_chain)
target_compile_definitions(qcu_python PRIVATE QCU_PYTHON_CUDA=$<BOOL:${QCU_CUDA}>)
# The programs' names have no prefix, so another library's must not take their place.
target_link_options(qcu_python PRIVATE LINKER:-Bsymbolic)
