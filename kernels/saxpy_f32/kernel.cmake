# saxpy_f32 is built as a user's kernel would be.
xover_add_kernels(xover_kernel_objects BUILT_IN SOURCES saxpy_f32/saxpy_f32.c)
