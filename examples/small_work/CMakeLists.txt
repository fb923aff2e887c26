cmake_minimum_required(VERSION 3.18)
project(small_work C)

find_package(xover REQUIRED)
add_executable(small_work main.c)
target_link_libraries(small_work PRIVATE xover::xover)
