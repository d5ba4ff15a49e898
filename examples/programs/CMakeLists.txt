# What the programs and the benchmark share.
file(GLOB sources CONFIGURE_DEPENDS common/*.c)
add_library(qcu_program STATIC ${sources})
target_include_directories(qcu_program PUBLIC common)
target_compile_definitions(qcu_program PUBLIC _POSIX_C_SOURCE=200809L)
target_link_libraries(qcu_program PUBLIC qcu_implementation qcu_jansson qcu_inih)

# qcu-NAME is made of the folder NAME.
foreach(name propagator gauge eigen hmc su2hmc)
    file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c)
    add_executable(qcu-${name} ${sources})
    target_link_libraries(qcu-${name} PRIVATE qcu_program)
    install(TARGETS qcu-${name} COMPONENT programs)
endforeach()
