cmake_minimum_required(VERSION 3.18)
project(halide C CXX)

find_package(xover REQUIRED)
find_path(HALIDE_INCLUDE_DIR Halide.h PATH_SUFFIXES halide14)
find_library(HALIDE_LIBRARY NAMES Halide14 Halide)
if(NOT HALIDE_INCLUDE_DIR OR NOT HALIDE_LIBRARY)
  message(WARNING "Halide was not found (Debian: libhalide14-0-dev), so this example is skipped")
  return()
endif()

add_executable(pipeline pipeline.cpp)
target_compile_features(pipeline PRIVATE cxx_std_17)
target_include_directories(pipeline SYSTEM PRIVATE ${HALIDE_INCLUDE_DIR})
target_link_libraries(pipeline PRIVATE ${HALIDE_LIBRARY})

set(objects halide_runtime.o blur_serial.o blur_parallel.o blur_opencl_8.o blur_opencl_16.o
  blur_opencl_32.o blur_cuda_8.o blur_cuda_16.o blur_cuda_32.o)
add_custom_command(OUTPUT ${objects} COMMAND pipeline DEPENDS pipeline
  COMMENT "Compiling the Halide pipeline ahead of time")

find_package(Threads REQUIRED)
add_executable(halide main.c kernel.c hooks.c ${objects})
target_include_directories(halide SYSTEM PRIVATE ${HALIDE_INCLUDE_DIR})
target_link_libraries(halide
  PRIVATE xover::xover xover::tuner Threads::Threads ${CMAKE_DL_LIBS} m)

# Editing the pipeline, or changing Halide, makes the results stale.
file(SHA256 ${CMAKE_CURRENT_SOURCE_DIR}/pipeline.cpp pipeline_hash)
file(SHA256 ${HALIDE_INCLUDE_DIR}/Halide.h halide_hash)
string(MD5 version "${pipeline_hash} ${halide_hash}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS pipeline.cpp)
target_compile_definitions(halide PRIVATE PIPELINE_VERSION="${version}")
