add_executable(qcu-bench main.c harness.c plain_operator.c blas_cases.c dirac_cases.c solve_cases.c su2_cases.c hmc_cases.c
                         multigrid_cases.c choice_cases.c transfer_cases.c tensor_cases.c call_cases.c halo_cases.c
                         measure_cases.c trajectory_cases.c family_cases.c)
target_link_libraries(qcu-bench PRIVATE qcu_program)
install(TARGETS qcu-bench COMPONENT programs)
if(QCU_CUDA)
    target_compile_definitions(qcu-bench PRIVATE BENCH_CUDA)
    target_include_directories(qcu-bench SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
endif()
