# The built-in kernels. Each is a folder, and a line here. In a folder, cpu*.c is compiled for each
# vector unit, other C files once, and *.cl and *.cu are embedded; or kernel.cmake says otherwise.
set(kernels
  index_squares_i32
  add_i32
  copy_rgba_f32
  resize_bgr_u8
  transpose_f32
  saxpy_f32
  sum_f32
  histogram_u8
  blur_u8
  blas
  nbody_f32
)

include(XoverVariants)
add_library(xover_kernel_objects OBJECT builtin.c)
target_link_libraries(xover_kernel_objects PRIVATE xover_warnings)
target_include_directories(xover_kernel_objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

set(each_kernel "")
foreach(kernel IN LISTS kernels)
  set(names ${kernel})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${kernel}/kernel.cmake)
    include(${kernel}/kernel.cmake)
    list(TRANSFORM names REPLACE ".+" " X(\\0)")
    string(APPEND each_kernel ${names})
    continue()
  endif()
  string(APPEND each_kernel " X(${kernel})")
  file(GLOB sources CONFIGURE_DEPENDS ${kernel}/*.c)
  file(GLOB cpu CONFIGURE_DEPENDS ${kernel}/cpu*.c)
  file(GLOB headers CONFIGURE_DEPENDS ${kernel}/*.h vector.h arithmetic.h)
  file(GLOB opencl CONFIGURE_DEPENDS ${kernel}/*.cl)
  file(GLOB cuda CONFIGURE_DEPENDS ${kernel}/*.cu)
  list(REMOVE_ITEM sources ${cpu})
  target_sources(xover_kernel_objects PRIVATE ${sources})
  xover_add_variants(xover_kernel_objects ${kernel}
    CPU ${cpu} HEADERS ${headers} OPENCL ${opencl} CUDA ${cuda} OPTIONS -falign-loops=32)
endforeach()
file(CONFIGURE OUTPUT builtin_list.h CONTENT "#define FOR_EACH_KERNEL(X)@each_kernel@\n" @ONLY)
