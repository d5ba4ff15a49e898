# build/lib/libqcu.so, which exports PyQCU's 22 functions and nothing else.
find_package(Threads REQUIRED)
add_library(pyqcu SHARED sets.c workshop.c operators.c clover_arrays.c solvers.c coarse.c
    multigrid.c generator.c)
set_target_properties(pyqcu PROPERTIES OUTPUT_NAME qcu C_VISIBILITY_PRESET hidden)
target_link_libraries(pyqcu PRIVATE qcu_implementation Threads::Threads)
target_link_options(pyqcu PRIVATE LINKER:--exclude-libs,ALL)
if(TARGET OpenMP::OpenMP_C)
    target_link_libraries(pyqcu PRIVATE OpenMP::OpenMP_C)
endif()
if(QCU_CUDA)
    target_compile_definitions(pyqcu PRIVATE PYQCU_CUDA)
    target_include_directories(pyqcu SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
endif()
