# The Python module, the PyQCU adapter, and comparisons with NumPy.
foreach(candidate ${QCU_PYTHON} python3 /usr/bin/python3)
    execute_process(COMMAND ${candidate} -c "import numpy" RESULT_VARIABLE missing ERROR_QUIET)
    if(missing EQUAL 0)
        set(python ${candidate})
        break()
    endif()
endforeach()
if(NOT python)
    message(WARNING "No python3 has NumPy, so the Python tests are left out; QCU_PYTHON names another")
    return()
endif()

set(support_flags -DHOST_ONLY)
if(QCU_CUDA)
    cmake_path(GET CMAKE_CUDA_COMPILER PARENT_PATH cuda_bin)
    set(support_flags "-I${cuda_bin}/../include -L${cuda_bin}/../lib64 -lcudart_static -lstdc++")
endif()

foreach(subject solver plot tensor pyqcu files)
    add_test(NAME python.${subject} COMMAND ${python} -B -m unittest -v ${subject}_test
        WORKING_DIRECTORY ${CMAKE_CURRENT_LIST_DIR})
    set_tests_properties(python.${subject} PROPERTIES LABELS python TIMEOUT 900
        ENVIRONMENT "${mpi_environment};OMPI_MCA_ess_singleton_isolated=1;QCU_BUILD=${PROJECT_BINARY_DIR};QCU_SUPPORT_FLAGS=${support_flags}"
        SKIP_REGULAR_EXPRESSION "QCU_REFERENCE_DIR is not set;matplotlib is not installed")
endforeach()
