# saxpy_f32 is built as a user's kernel would be.
xover_add_kernels(xover_kernel_objects BUILT_IN SOURCES saxpy_f32/saxpy_f32.c)

# Like the other built-in kernels it takes arrays at any byte, so no access may assume alignment.
set_property(SOURCE ${CMAKE_CURRENT_BINARY_DIR}/xover_kernels/xover_kernel_objects/saxpy_f32.xover.c
  APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=alignment
  $<$<C_COMPILER_ID:GNU>:--param=vect-max-peeling-for-alignment=0>)
