if(NOT TARGET xover_command)
  return()
endif()

add_library(tuner_test_kernels OBJECT kernels.c faulty_kernels.c)
target_link_libraries(tuner_test_kernels PUBLIC xover_warnings)
add_library(tuner_test_module MODULE module.c)
target_link_libraries(tuner_test_module PRIVATE tuner_test_kernels)

add_library(tuner_test_harness STATIC harness.c)
target_link_libraries(tuner_test_harness PUBLIC xover_tuner_internal PkgConfig::CMOCKA)
target_compile_definitions(tuner_test_harness PUBLIC
  COMMAND_PATH="$<TARGET_FILE:xover_command>" MODULE_PATH="$<TARGET_FILE:tuner_test_module>")
add_dependencies(tuner_test_harness xover_command tuner_test_module)
if(TARGET sim_cuda AND NOT XOVER_TEST_REAL_GPU)
  target_compile_definitions(tuner_test_harness PUBLIC HAVE_SIM_CUDA)
endif()
if(TARGET sim_opencl)
  add_dependencies(tuner_test_harness sim_opencl)
  target_compile_definitions(tuner_test_harness PUBLIC
    SIM_OPENCL_FOLDER="${PROJECT_BINARY_DIR}/sim_opencl")
endif()

foreach(name application audit bad_input drivers interruptions measuring rejections staleness verify)
  xover_test(tuner_${name} SOURCES ${name}.c LIBRARIES tuner_test_harness tuner_test_kernels)
endforeach()
set_tests_properties(tuner_drivers tuner_interruptions tuner_rejections PROPERTIES LABELS slow)
