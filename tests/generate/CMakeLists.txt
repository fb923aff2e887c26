add_library(generated_kernels STATIC)
target_link_libraries(generated_kernels PRIVATE xover_warnings)
xover_add_kernels(generated_kernels PACKAGE test
  SOURCES kernels/broken.c kernels/maps.c kernels/reductions.c kernels/stencils.c)
# The tests link the library's objects, and not the shared library as well.
set_target_properties(generated_kernels PROPERTIES LINK_LIBRARIES xover_warnings
  INTERFACE_LINK_LIBRARIES xover_internal)

xover_test(generated_results SOURCES results.c maps.c reductions.c stencils.c
  LIBRARIES generated_kernels)
xover_test(generated_descriptions SOURCES descriptions.c LIBRARIES generated_kernels)
if(XOVER_OPENCL AND OPENCL_INCLUDE_DIR AND NOT XOVER_TEST_REAL_GPU)
  add_test(NAME generated_descriptions_like_nvidia COMMAND test_generated_descriptions)
  xover_test_environment(generated_descriptions_like_nvidia
    OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/sim_opencl/faulty.icd SIM_OPENCL_LIKE_NVIDIA=1)
endif()
if(XOVER_CUDA AND XOVER_NVRTC)
  set(nvrtc "TEST_NVRTC=\"${XOVER_NVRTC}\"")
  target_compile_definitions(test_generated_descriptions PRIVATE ${nvrtc})
endif()

xover_test(wrong_descriptions SOURCES wrong_descriptions.c)
xover_test(hand_written SOURCES hand_written.c LIBRARIES xover_tuner_internal)

xover_test(generator SOURCES generator.c refusals.c)
add_dependencies(test_generator xover_generate)
target_compile_definitions(test_generator PRIVATE ${nvrtc}
  "TEST_GENERATOR=\"$<TARGET_FILE:xover_generate>\""
  "TEST_COMPILER=\"${CMAKE_C_COMPILER} -I'${PROJECT_SOURCE_DIR}/src/include'\"")
