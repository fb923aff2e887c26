xover_test(wrong_descriptions SOURCES wrong_descriptions.c)
xover_test(hand_written SOURCES hand_written.c LIBRARIES xover_tuner_internal)
if(NOT XOVER_HAS_GENERATOR)
  return()
endif()

# The tests link the library's objects, and not the shared library as well.
function(add_test_kernels target)
  add_library(${target} STATIC)
  xover_add_kernels(${target} PACKAGE test ${ARGN})
  set_target_properties(${target} PROPERTIES LINK_LIBRARIES xover_warnings
    INTERFACE_LINK_LIBRARIES xover_internal)
endfunction()

add_test_kernels(generated_kernels SOURCES
  kernels/forms.c kernels/maps.c kernels/promises.c kernels/reductions.c kernels/stencils.c)
xover_test(generated_results SOURCES results.c forms.c maps.c reductions.c stencils.c
  LIBRARIES generated_kernels)
xover_test(generated_descriptions SOURCES descriptions.c LIBRARIES generated_kernels)
xover_test(generated_calibration SOURCES calibration.c
  LIBRARIES generated_kernels xover_tuner_internal)
if(XOVER_CUDA AND XOVER_NVRTC)
  target_compile_definitions(test_generated_descriptions PRIVATE TEST_NVRTC)
endif()

xover_test(generator SOURCES generator.c refusals.c)
add_dependencies(test_generator xover_generate)
target_compile_definitions(test_generator PRIVATE
  "TEST_GENERATOR=\"$<TARGET_FILE:xover_generate>\""
  "TEST_COMPILER=\"${CMAKE_C_COMPILER} -I'${PROJECT_SOURCE_DIR}/src/include'\"")

add_subdirectory(compared)
