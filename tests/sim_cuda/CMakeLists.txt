# The simulated CUDA driver and its tests. Nothing here is installed.
add_library(sim_cuda SHARED
  driver/contexts.c driver/copies.c driver/devices.c driver/driver.c driver/errors.c
  driver/events.c driver/graphs.c driver/image.c driver/memory.c driver/modules.c
  driver/reservations.c driver/streams.c
  ptx/access.c ptx/collective.c ptx/decode.c ptx/float.c ptx/integer.c ptx/module.c ptx/run.c
  ptx/scope.c ptx/tokens.c)
set_target_properties(sim_cuda PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 C_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY $<1:${CMAKE_BINARY_DIR}/sim_cuda>)
target_include_directories(sim_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(sim_cuda PRIVATE xover_warnings Threads::Threads m)
# Every CUDA test runs through the interpreter, so it is fast in every build.
target_compile_options(sim_cuda PRIVATE
  -O2 -ftree-vectorize -fno-sanitize=all -frounding-math -fno-math-errno)
# Like the real driver, it keeps its state after dlclose.
target_link_options(sim_cuda PRIVATE -fno-sanitize=all LINKER:-z,nodelete)

# The tests use nothing of xover. With XOVER_TEST_REAL_GPU, they check the installed driver.
find_library(NVRTC_LIBRARY nvrtc HINTS ${CUDAToolkit_LIBRARY_DIR} REQUIRED)
add_library(sim_cuda_support STATIC tests/support.c)
xover_embed(sim_cuda_support test_kernels tests/kernels.cu)
target_include_directories(sim_cuda_support SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(sim_cuda_support PUBLIC
  xover_warnings PkgConfig::CMOCKA ${NVRTC_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS} m)
add_dependencies(sim_cuda_support sim_cuda)

function(sim_cuda_test name source)
  add_executable(test_${name} ${source})
  target_link_libraries(test_${name} PRIVATE sim_cuda_support)
  add_test(NAME ${name} COMMAND test_${name})
  xover_test_environment(${name})
endfunction()

sim_cuda_test(cuda_contract tests/contract.c)
sim_cuda_test(cuda_contract_neighbours tests/neighbours.c)
sim_cuda_test(sim_cuda_interpreter tests/interpreter.c)
sim_cuda_test(sim_cuda_arithmetic tests/arithmetic.c)
if(NOT XOVER_TEST_REAL_GPU)
  sim_cuda_test(sim_cuda_strictness tests/strictness.c)
endif()
