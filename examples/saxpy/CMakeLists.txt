cmake_minimum_required(VERSION 3.18)
project(example C)

find_package(xover REQUIRED)
add_executable(saxpy main.c)
xover_add_kernels(saxpy SOURCES saxpy.c MODULE saxpy_module)

# The rest is for `saxpy --time`.
target_sources(saxpy PRIVATE timing.c hand_written.c)
set_source_files_properties(hand_written.c PROPERTIES
  COMPILE_OPTIONS "-O3;-march=native;-falign-loops=32")
