# A project that fetches qcu from QCU_URL, or else uses an installed one.
cmake_minimum_required(VERSION 3.20)
project(consumer LANGUAGES C)

if(QCU_URL)
    include(FetchContent)
    FetchContent_Declare(qcu GIT_REPOSITORY ${QCU_URL} GIT_TAG main)
    FetchContent_MakeAvailable(qcu)
else()
    find_package(qcu 0.1 REQUIRED)
endif()

add_executable(guest ../guest.c)
target_link_libraries(guest PRIVATE qcu::qcu)
