# BLAS's routines share one folder. Only sgemm and dgemm are listed with the built-in kernels.
set(names sgemm dgemm)
target_sources(xover_kernel_objects PRIVATE blas/blocked.c blas/call.c blas/cblas.c blas/clblast.c
  blas/cublas.c blas/gemm.c blas/syrk.c blas/trsm.c blas/typed.c)
set(precisions single double)
foreach(name precision IN ZIP_LISTS names precisions)
  xover_add_variants(xover_kernel_objects ${name}
    CPU blas/cpu_${precision}.c
    HEADERS blas/blas.h blas/cpu.h blas/large.h blas/pack.h blas/patch.h blas/real.h arithmetic.h
      vector.h
    OPENCL blas/${precision}.h blas/opencl.cl
    CUDA blas/${precision}.h blas/cuda.cu
    OPTIONS -falign-loops=32)
endforeach()
