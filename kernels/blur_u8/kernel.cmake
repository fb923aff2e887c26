# blur_u8's device sources begin with the weights that its C includes.
target_sources(xover_kernel_objects PRIVATE blur_u8/kernel.c)
xover_add_variants(xover_kernel_objects blur_u8
  CPU blur_u8/cpu.c blur_u8/cpu_any_radius.c
  HEADERS blur_u8/blur.h blur_u8/taps.h blur_u8/weights.h vector.h
  OPENCL blur_u8/weights.h blur_u8/opencl.cl
  CUDA blur_u8/weights.h blur_u8/cuda.cu
  OPTIONS -falign-loops=32)
