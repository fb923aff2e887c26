# The section one_file. Its module is what the benchmark has `xover calibrate` measure.
find_package(OpenMP REQUIRED COMPONENTS C)
add_library(one_file_kernels STATIC)
target_link_libraries(one_file_kernels PRIVATE xover_warnings)
xover_add_kernels(one_file_kernels PACKAGE bench MODULE one_file_module SOURCES
  one_file/polybench.c one_file/solver.c one_file/streams.c one_file/video.c)
foreach(kind serial parallel)
  add_library(${kind}_nests OBJECT one_file/nests.c one_file/video_nests.c)
  target_include_directories(${kind}_nests PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src/include)
  target_compile_options(${kind}_nests PRIVATE -O3 -march=native -fno-math-errno -fno-trapping-math)
endforeach()
target_link_libraries(parallel_nests PRIVATE OpenMP::OpenMP_C)
# Each peer may fuse exactly where its kernel may.
set_source_files_properties(one_file/nests.c PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
set_source_files_properties(one_file/video_nests.c PROPERTIES COMPILE_OPTIONS -ffp-contract=off)

target_sources(xover_bench PRIVATE one_file/cases.cpp one_file/section.cpp)
target_link_libraries(xover_bench PRIVATE one_file_kernels serial_nests parallel_nests)
target_compile_definitions(xover_bench PRIVATE HAVE_ONE_FILE
  ONE_FILE_MODULE="$<TARGET_FILE:one_file_module>")
add_dependencies(xover_bench one_file_module)

if(HALIDE_INCLUDE_DIR AND HALIDE_LIBRARY)
  add_halide(one_file/halide_stencils.cpp one_file/halide.cpp ""
    jacobi_1d jacobi_2d heat_3d fdtd_ex fdtd_ey fdtd_hz)
endif()
