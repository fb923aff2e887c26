cmake_minimum_required(VERSION 3.18)
project(frame_pipeline C)

find_package(xover REQUIRED)
add_executable(frame_pipeline main.c)
target_link_libraries(frame_pipeline PRIVATE xover::xover)
