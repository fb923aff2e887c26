if(NOT XOVER_OPENCL OR NOT OPENCL_INCLUDE_DIR OR XOVER_TEST_REAL_GPU)
  return()
endif()

set(like_nvidia
  OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/sim_opencl/faulty.icd SIM_OPENCL_LIKE_NVIDIA=1)
xover_test(launches_refused SOURCES refused.c kernel.c ENVIRONMENT ${like_nvidia})
xover_test(launches_pocl SOURCES pocl.c kernel.c ENVIRONMENT OCL_ICD_VENDORS=libpocl.so.2)
xover_test(launches_narrow SOURCES narrow.c $<TARGET_OBJECTS:xover_kernel_objects>
  LIBRARIES xover_tuner_internal ENVIRONMENT POCL_MAX_WORK_GROUP_SIZE=32)
set_tests_properties(launches_narrow PROPERTIES LABELS slow)

if(TARGET xover_command)
  add_library(launches_module MODULE kernel.c)
  target_link_libraries(launches_module PRIVATE xover_warnings)
  xover_test(launches_calibrated SOURCES calibrated.c LIBRARIES tuner_test_harness
    ENVIRONMENT SIM_OPENCL_LIKE_NVIDIA=1)
  target_compile_definitions(test_launches_calibrated PRIVATE
    LAUNCHES_MODULE="$<TARGET_FILE:launches_module>")
  add_dependencies(test_launches_calibrated launches_module)
endif()
