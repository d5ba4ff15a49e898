# What the programs, the benchmark and Python share.
file(GLOB sources CONFIGURE_DEPENDS common/*.c)
add_library(qcu_program STATIC ${sources})
target_include_directories(qcu_program PUBLIC common)
target_compile_definitions(qcu_program PUBLIC _POSIX_C_SOURCE=200809L)
target_link_libraries(qcu_program PUBLIC qcu_implementation qcu_jansson qcu_inih)
set_target_properties(qcu_program PROPERTIES POSITION_INDEPENDENT_CODE ON)

# All of qcu-hmc but its main.
file(GLOB chain_sources CONFIGURE_DEPENDS hmc/*.c)
list(FILTER chain_sources EXCLUDE REGEX "/hmc\\.c$")
add_library(qcu_chain STATIC ${chain_sources})
target_include_directories(qcu_chain PUBLIC hmc)
target_link_libraries(qcu_chain PUBLIC qcu_program)
set_target_properties(qcu_chain PROPERTIES POSITION_INDEPENDENT_CODE ON)

# qcu-NAME is made of the folder NAME.
foreach(name propagator gauge eigen hmc su2hmc)
    file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c)
    list(REMOVE_ITEM sources ${chain_sources})
    add_executable(qcu-${name} ${sources})
    target_link_libraries(qcu-${name} PRIVATE qcu_program)
    install(TARGETS qcu-${name} COMPONENT programs)
endforeach()
target_link_libraries(qcu-hmc PRIVATE qcu_chain)
