cmake_minimum_required(VERSION 3.18)
project(example C)

find_package(xover REQUIRED)
add_executable(heat main.c)
xover_add_kernels(heat SOURCES step.c MODULE heat_module)
