# A project that uses an installed qcu.
cmake_minimum_required(VERSION 3.20)
project(consumer LANGUAGES C)
find_package(qcu 0.1 REQUIRED)
add_executable(guest ../guest.c)
target_compile_options(guest PRIVATE -O1)
target_link_libraries(guest PRIVATE qcu::qcu)
