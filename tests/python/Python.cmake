# The Python package, the PyQCU adapter, and comparisons with NumPy.
foreach(candidate ${QCU_PYTHON} python3 /usr/bin/python3)
    execute_process(COMMAND ${candidate} -c "import numpy, cffi, tqdm" RESULT_VARIABLE missing ERROR_QUIET)
    if(missing EQUAL 0)
        set(python ${candidate})
        break()
    endif()
endforeach()
if(NOT python)
    message(WARNING "No python3 has NumPy, cffi and tqdm, so the Python tests are left out; QCU_PYTHON names another")
    return()
endif()
if(CMAKE_C_FLAGS MATCHES "-fsanitize=.*address")
    message(STATUS "Python cannot load libraries with AddressSanitizer, so its tests are left out")
    return()
endif()

# qcu_add_python_test(NAME SUBJECT [CASES ...] [LAUNCHER ...] [ENVIRONMENT ...]) runs SUBJECT_test.py,
# or those of its cases whose names hold one of these words.
function(qcu_add_python_test name subject)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "CASES;LAUNCHER;ENVIRONMENT")
    list(TRANSFORM arg_CASES PREPEND -k)
    set(label python)
    if(subject MATCHES "^conformance")
        set(label conformance)
    endif()
    add_test(NAME python.${name} COMMAND ${arg_LAUNCHER} ${python} -B run.py ${subject}_test ${arg_CASES}
        WORKING_DIRECTORY ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
    set(environment ${mpi_environment} OMPI_MCA_ess_singleton_isolated=1 OMP_WAIT_POLICY=passive
        OPENBLAS_NUM_THREADS=1 QCU_BUILD=${PROJECT_BINARY_DIR} ${arg_ENVIRONMENT})
    set_tests_properties(python.${name} PROPERTIES LABELS ${label} TIMEOUT 900 SKIP_RETURN_CODE 77
        ENVIRONMENT "${environment}")
endfunction()

set(support_flags -DHOST_ONLY)
if(QCU_CUDA)
    cmake_path(GET CMAKE_CUDA_COMPILER PARENT_PATH cuda_bin)
    set(support_flags "-I${cuda_bin}/../include -L${cuda_bin}/../lib64 -lcudart_static -lstdc++")
endif()

file(GLOB subjects CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_LIST_DIR} ${CMAKE_CURRENT_LIST_DIR}/*_test.py)
list(TRANSFORM subjects REPLACE "_test.py" "")
if(NOT QCU_MPI)
    list(REMOVE_ITEM subjects conformance_pyqcu) # its driver starts MPI
endif()
foreach(subject ${subjects})
    qcu_add_python_test(${subject} ${subject} ENVIRONMENT "QCU_SUPPORT_FLAGS=${support_flags}"
                                                          "QCU_MPIEXEC=${MPIEXEC_EXECUTABLE}")
endforeach()
if(QCU_MPI)
    set(grid LAUNCHER ${MPIEXEC_EXECUTABLE} -n 4 ENVIRONMENT QCU_TEST_GRID=2x1x1x2)
    qcu_add_python_test(pyqcu_operators.ranks pyqcu_operators ${grid})
    qcu_add_python_test(pyqcu_solvers.ranks pyqcu_solvers ${grid} CASES each_entry verbose spans)
    set_tests_properties(python.pyqcu_operators.ranks python.pyqcu_solvers.ranks PROPERTIES PROCESSORS 4)
endif()
