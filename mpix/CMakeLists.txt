# Builds the portable library by itself, for the MPI that CMake finds.
cmake_minimum_required(VERSION 3.12)
project(mpix LANGUAGES C)

find_package(MPI REQUIRED COMPONENTS C)
add_library(mpix mpix.c)
set_target_properties(mpix PROPERTIES PUBLIC_HEADER mpix.h POSITION_INDEPENDENT_CODE ON)
target_include_directories(mpix PUBLIC .)
target_link_libraries(mpix PUBLIC MPI::MPI_C)
install(TARGETS mpix ARCHIVE DESTINATION lib LIBRARY DESTINATION lib PUBLIC_HEADER DESTINATION include)
