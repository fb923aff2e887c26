cmake_minimum_required(VERSION 3.18)

file(STRINGS src/include/xover/xover.h version_lines REGEX "^#define XOVER_VERSION_")
string(REGEX MATCHALL "[0-9]+" version "${version_lines}")
list(JOIN version . version)
project(xover VERSION ${version} DESCRIPTION "A CPU/GPU dispatch autotuner" LANGUAGES C)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" is_top_level)
option(XOVER_TESTS "Build the tests, which need cmocka" ${is_top_level})
option(XOVER_INSTALL "Add the rules that install xover" ${is_top_level})
option(XOVER_EXAMPLES "Build the examples against this build, not an installed xover" OFF)
option(XOVER_CUDA "Build the CUDA back end, if the CUDA Toolkit is found" ON)
option(XOVER_OPENCL "Build the OpenCL back end, if its headers are found" ON)
option(XOVER_WERROR "Treat warnings as errors" OFF)

if(is_top_level AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
elseif(NOT is_top_level)
  # Inside another project xover is optimised too. These variables end with this directory.
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    string(APPEND CMAKE_C_FLAGS " ${CMAKE_C_FLAGS_RELEASE}")
  endif()
  string(APPEND CMAKE_C_FLAGS_DEBUG " -O2")
endif()
# Internal names can be hidden only in machine code, and each vector unit keeps its own flags.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
add_compile_options(-fno-lto)
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ${is_top_level})
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/tools/cmake)

find_package(Threads REQUIRED)
find_package(SQLite3 3.24 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.13) # for json_object_update_new
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
if(XOVER_CUDA)
  find_package(CUDAToolkit QUIET)
endif()
if(XOVER_OPENCL)
  find_path(OPENCL_INCLUDE_DIR CL/cl.h)
endif()

# What every target of this project is compiled with.
add_library(xover_warnings INTERFACE)
target_compile_options(xover_warnings INTERFACE
  $<$<COMPILE_LANGUAGE:C>:-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes
  -Wmissing-prototypes -Wno-overlength-strings -ffp-contract=off>
  $<$<BOOL:${XOVER_WERROR}>:-Werror>)
target_compile_definitions(xover_warnings INTERFACE _GNU_SOURCE)
target_include_directories(xover_warnings INTERFACE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src/include)

if(XOVER_TESTS)
  pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
  if(NOT CMOCKA_FOUND)
    message(STATUS "cmocka was not found, so the tests are not built")
    set(XOVER_TESTS OFF)
  endif()
endif()

include(XoverEmbed)
include(XoverKernels)
foreach(folder tools/generate db src kernels tuner/plan tuner tools/command)
  add_subdirectory(${folder})
endforeach()
if(is_top_level)
  add_subdirectory(tools/replay)
  add_subdirectory(tools/bench)
endif()
include(Libraries)
if(XOVER_INSTALL)
  add_subdirectory(tools/packaging)
endif()

if(XOVER_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(XOVER_EXAMPLES)
  # Their find_package(xover) has nothing to add.
  set(xover_DIR ${PROJECT_BINARY_DIR}/examples)
  file(CONFIGURE OUTPUT ${xover_DIR}/xoverConfig.cmake CONTENT "\n")
  file(GLOB examples CONFIGURE_DEPENDS examples/*/CMakeLists.txt)
  foreach(example IN LISTS examples)
    get_filename_component(folder ${example} DIRECTORY)
    add_subdirectory(${folder})
  endforeach()
endif()
