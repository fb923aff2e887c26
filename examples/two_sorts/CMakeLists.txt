cmake_minimum_required(VERSION 3.18)
project(two_sorts C)
find_package(xover REQUIRED)

add_executable(two_sorts main.c sorts.c)
target_link_libraries(two_sorts PRIVATE xover::xover)

# The third alternative is built where there is a CUDA compiler, and an NVIDIA driver to run it.
set(has_driver OFF)
if(EXISTS /dev/nvidiactl)
  set(has_driver ON)
endif()
option(TWO_SORTS_CUDA "Add a sort that runs on the GPU" ${has_driver})
if(TWO_SORTS_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(TWO_SORTS_CUDA AND CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  set_target_properties(two_sorts PROPERTIES CUDA_ARCHITECTURES OFF) # the compiler's default
  target_sources(two_sorts PRIVATE cuda_sort.cu)
  target_compile_definitions(two_sorts PRIVATE HAVE_CUDA)
endif()
