# find_package(xover) gives the libraries xover::xover and xover::tuner, each also with _static,
# the programs xover::command and xover::generate, and xover_add_kernels and xover_add_variants.
if(CMAKE_VERSION VERSION_LESS 3.18)
  set(xover_FOUND FALSE)
  set(xover_NOT_FOUND_MESSAGE "xover needs CMake 3.18, and this is ${CMAKE_VERSION}")
  return()
endif()
# The functions keep these policies, whatever version the project asks for.
cmake_policy(PUSH)
cmake_policy(VERSION 3.18)
include("${CMAKE_CURRENT_LIST_DIR}/xoverTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/XoverEmbed.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/XoverVariants.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/XoverKernels.cmake")
cmake_policy(POP)
