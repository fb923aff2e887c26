# The benchmark, with whichever peers are installed. Run it with tools/benchmark.
option(XOVER_BENCH "Build the benchmark, which needs a C++ compiler" OFF)
if(NOT XOVER_BENCH)
  return()
endif()

enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_executable(xover_open_probe open_probe.c)
target_link_libraries(xover_open_probe PRIVATE xover xover_warnings ${CMAKE_DL_LIBS})

add_executable(xover_blas_client blas_client.c)
target_link_libraries(xover_blas_client PRIVATE xover_warnings ${CMAKE_DL_LIBS})

add_executable(xover_planted_probe learning/probe.c)
target_link_libraries(xover_planted_probe PRIVATE xover_planted)

add_executable(xover_bench_blas blas.cpp race.cpp report.cpp)
add_dependencies(xover_bench_blas xover_blas)
target_link_libraries(xover_bench_blas PRIVATE xover xover_warnings ${CMAKE_DL_LIBS})
target_compile_definitions(xover_bench_blas PRIVATE BLAS_LIBRARY="$<TARGET_FILE:xover_blas>")

add_executable(xover_bench adapting.cpp choices.cpp
  dispatch.cpp kernels.cpp loops.cpp main.cpp overhead.cpp processes.cpp race.cpp report.cpp)
add_dependencies(xover_bench xover_bench_blas xover_command xover_open_probe xover_planted_probe)
target_link_libraries(xover_bench
  PRIVATE xover xover_warnings OpenMP::OpenMP_CXX Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(xover_bench PRIVATE -Wall -Wextra -Wshadow -Wconversion)
target_compile_definitions(xover_bench PRIVATE
  XOVER_COMMAND="$<TARGET_FILE:xover_command>" OPEN_PROBE="$<TARGET_FILE:xover_open_probe>"
  PLANTED_PROBE="$<TARGET_FILE:xover_planted_probe>"
  BLAS_BENCH="$<TARGET_FILE:xover_bench_blas>"
  OWN_DATABASE="${CMAKE_CURRENT_BINARY_DIR}/benchmark.db" STARPU_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")

# A compiler that does not know this processor may still be told to use its widest vectors.
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-mprefer-vector-width=512 HAVE_VECTOR_WIDTH)
set(native -O3 -march=native -fno-trapping-math)
if(HAVE_VECTOR_WIDTH)
  list(APPEND native -mprefer-vector-width=512)
endif()
set_source_files_properties(loops.cpp PROPERTIES COMPILE_OPTIONS "${native}")

# add_peer(NAME SOURCE INCLUDE_DIRS LIBRARY...)
function(add_peer name source include_dirs)
  target_sources(xover_bench PRIVATE ${source})
  target_compile_definitions(xover_bench PRIVATE HAVE_${name})
  target_include_directories(xover_bench SYSTEM PRIVATE ${include_dirs})
  target_link_libraries(xover_bench PRIVATE ${ARGN})
endfunction()

# add_halide(PROGRAM PEER MORE_OBJECTS KERNEL...): PROGRAM writes four objects for each kernel.
function(add_halide source peer objects)
  get_filename_component(program ${source} NAME_WE)
  add_executable(${program} ${source})
  target_include_directories(${program} SYSTEM PRIVATE ${HALIDE_INCLUDE_DIR})
  target_link_libraries(${program} PRIVATE xover_warnings ${HALIDE_LIBRARY})
  target_compile_options(${program} PRIVATE -O0) # it only writes the code that is timed
  foreach(kernel IN LISTS ARGN)
    list(APPEND objects ${kernel}_0.o ${kernel}_1.o ${kernel}_2.o ${kernel}_3.o)
  endforeach()
  add_custom_command(OUTPUT ${objects} COMMAND ${program} DEPENDS ${program}
    COMMENT "Compiling with ${program}")
  add_peer(HALIDE "${peer};${objects}" ${HALIDE_INCLUDE_DIR})
endfunction()

# tools/benchmark gives the folder of Halide's Python package. Without it, Debian's older one does.
find_path(HALIDE_INCLUDE_DIR Halide.h HINTS ${XOVER_HALIDE}/include PATH_SUFFIXES halide14)
find_library(HALIDE_LIBRARY NAMES Halide Halide14 HINTS ${XOVER_HALIDE}/lib64 ${XOVER_HALIDE}/lib)
if(HALIDE_INCLUDE_DIR AND HALIDE_LIBRARY)
  add_halide(halide_pipelines.cpp halide.cpp runtime.o squares add copy resize transpose blur)
endif()

if(XOVER_HAS_GENERATOR)
  include(one_file/one_file.cmake)
endif()

find_path(OPENCV_INCLUDE_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv4)
find_library(OPENCV_CORE opencv_core)
find_library(OPENCV_IMGPROC opencv_imgproc)
if(OPENCV_INCLUDE_DIR AND OPENCV_CORE AND OPENCV_IMGPROC)
  add_peer(OPENCV opencv.cpp ${OPENCV_INCLUDE_DIR} ${OPENCV_IMGPROC} ${OPENCV_CORE})
endif()

pkg_search_module(STARPU QUIET starpu-1.4 starpu-1.3)
if(STARPU_FOUND)
  add_peer(STARPU starpu.cpp "${STARPU_INCLUDE_DIRS}" ${STARPU_LINK_LIBRARIES})
endif()

find_library(OPENCL_LIBRARY OpenCL)
if(XOVER_OPENCL AND OPENCL_INCLUDE_DIR AND OPENCL_LIBRARY)
  add_peer(OPENCL opencl.cpp ${OPENCL_INCLUDE_DIR} ${OPENCL_LIBRARY})
endif()

if(XOVER_CUDA AND CUDAToolkit_FOUND)
  set(sections gpu/driver.cpp gpu/gpu.cpp gpu/placement.cpp gpu/resident.cpp gpu/routes.cpp)
  add_peer(CUDA "${sections}" "${CUDAToolkit_INCLUDE_DIRS}")
  # Programs on CUDA's runtime, which tools/gpu-check builds by name. Their PTX suits any GPU.
  foreach(program cub neighbour)
    add_custom_command(OUTPUT xover_${program} DEPENDS gpu/${program}.cu gpu/runtime.cuh xover
      COMMAND ${XOVER_NVCC} -O2 -std=c++17 -arch=${XOVER_PTX_ARCHITECTURE} -Wno-deprecated-gpu-targets
              -Werror all-warnings -I${PROJECT_SOURCE_DIR}/src/include
              ${CMAKE_CURRENT_SOURCE_DIR}/gpu/${program}.cu -o xover_${program}
              -L$<TARGET_FILE_DIR:xover> -lxover -Xlinker -rpath,$<TARGET_FILE_DIR:xover>
      VERBATIM)
  endforeach()
  add_custom_target(xover_runtime_programs DEPENDS xover_cub xover_neighbour)
endif()
