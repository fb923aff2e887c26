# An earlier release's examples, built with its own headers, generator and CMake functions, and
# linked with today's libraries. RELEASE is its source tree, and LIBRARIES is today's build.
cmake_minimum_required(VERSION 3.18)
project(earlier C)

list(APPEND CMAKE_MODULE_PATH ${RELEASE}/tools/cmake)
include(XoverEmbed)
include(XoverKernels)

add_library(xover_warnings INTERFACE)
target_compile_definitions(xover_warnings INTERFACE _GNU_SOURCE)
target_include_directories(xover_warnings INTERFACE ${RELEASE} ${RELEASE}/src/include)
add_subdirectory(${RELEASE}/tools/generate generate)

function(import name library)
  add_library(xover::${name} SHARED IMPORTED)
  set_target_properties(xover::${name} PROPERTIES IMPORTED_LOCATION ${LIBRARIES}/${library}
    INTERFACE_INCLUDE_DIRECTORIES ${RELEASE}/src/include)
endfunction()
import(xover libxover.so)
import(tuner libxover_tuner.so)

# Their find_package(xover) has nothing to add. Halide's example alone would double the time.
set(xover_DIR ${PROJECT_BINARY_DIR})
file(CONFIGURE OUTPUT ${xover_DIR}/xoverConfig.cmake CONTENT "\n")
foreach(example first_call small_work frame_pipeline device_memory saxpy black_scholes)
  add_subdirectory(${RELEASE}/examples/${example} ${example})
endforeach()
