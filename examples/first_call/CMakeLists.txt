cmake_minimum_required(VERSION 3.18)
project(first_call C)

find_package(xover REQUIRED)
add_executable(first_call main.c)
target_link_libraries(first_call PRIVATE xover::xover)
