# Only the kernels and direct.c, which need nothing of the target but its C library.
cmake_minimum_required(VERSION 3.18)
project(xover_cross_kernels LANGUAGES C)

get_filename_component(root ../../.. ABSOLUTE)
list(APPEND CMAKE_MODULE_PATH ${root}/tools/cmake)
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(XOVER_CUDA OFF)

# xxHash is only a header, copied so that none of the host's other headers is seen.
find_file(XXHASH_HEADER xxhash.h PATHS /usr/include /usr/local/include REQUIRED)
configure_file(${XXHASH_HEADER} include/xxhash.h COPYONLY)

add_library(xover_warnings INTERFACE)
target_compile_options(xover_warnings INTERFACE
  -O2 -Wall -Wextra -Wshadow -Wconversion -Werror -ffp-contract=off -ffunction-sections)
target_compile_definitions(xover_warnings INTERFACE _GNU_SOURCE)
target_include_directories(xover_warnings INTERFACE ${root} ${root}/src/include)
target_include_directories(xover_warnings SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/include)

include(XoverEmbed)
include(XoverKernels)
add_subdirectory(${root}/tools/generate generate) # which the build runs in the emulator
add_subdirectory(${root}/kernels kernels)

file(GLOB support ${root}/src/core/*.c ${root}/src/backend/*.c ${root}/src/os/*.c)
add_executable(direct ../direct.c ../trials.c ${support}
  ${root}/tuner/inputs.c ${root}/tuner/trial.c ${root}/tuner/trial_shapes.c)
# Dropping the typed functions, which nothing calls, drops their need for the rest of the library.
target_link_libraries(direct PRIVATE xover_kernel_objects xover_warnings m ${CMAKE_DL_LIBS}
  -pthread -Wl,--gc-sections)
