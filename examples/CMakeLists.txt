add_library(qcu_program STATIC program.c option_values.c json_text.c fields.c simulation.c
    stated_action.c stream.c run_folder.c)
target_include_directories(qcu_program PUBLIC .)
target_compile_definitions(qcu_program PUBLIC _POSIX_C_SOURCE=200809L)
target_link_libraries(qcu_program PUBLIC qcu_implementation)

add_executable(qcu-propagator propagator.c propagator_options.c propagator_report.c mesons.c)
target_link_libraries(qcu-propagator PRIVATE qcu_program)

add_executable(qcu-hmc hmc.c hmc_options.c hmc_start.c run_state.c checkpoint.c step_count.c)
target_link_libraries(qcu-hmc PRIVATE qcu_program)

add_executable(qcu-su2hmc su2hmc.c su2hmc_input.c su2hmc_files.c su2hmc_series.c)
target_link_libraries(qcu-su2hmc PRIVATE qcu_program)
add_executable(qcu-gauge gauge.c gauge_options.c)
target_link_libraries(qcu-gauge PRIVATE qcu_program)

install(TARGETS qcu-propagator qcu-gauge qcu-hmc qcu-su2hmc COMPONENT programs)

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
