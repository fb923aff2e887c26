set(kernels $<TARGET_OBJECTS:xover_kernel_objects>)
xover_test(kernels_cpu SOURCES variants.c trials.c ${kernels} LIBRARIES xover_tuner_internal)
xover_test(kernels_direct SOURCES direct.c trials.c ${kernels} LIBRARIES xover_tuner_internal)
xover_test(kernels_denormals SOURCES denormals.c trials.c ${kernels} LIBRARIES xover_tuner_internal)
xover_test(kernels_typed SOURCES typed.c ${kernels})
xover_test(kernels_far SOURCES far.c ${kernels})

# Runs the harness of variants.c on a device. Sizes are as large as its speed allows.
function(kernels_on name)
  cmake_parse_arguments(ON "" "" "ARGUMENTS;ENVIRONMENT" ${ARGN})
  add_test(NAME kernels_${name} COMMAND test_kernels_cpu ${ON_ARGUMENTS})
  xover_test_environment(kernels_${name} ${ON_ENVIRONMENT})
endfunction()

if(XOVER_TEST_REAL_GPU)
  kernels_on(cuda ARGUMENTS cuda:0 4000000 40 tall ENVIRONMENT XOVER_TEST_REAL_GPU=1)
elseif(TARGET sim_cuda)
  kernels_on(cuda ARGUMENTS cuda:0 20000 10 tall)
  set_tests_properties(kernels_cuda PROPERTIES LABELS slow)
endif()
if((XOVER_TEST_REAL_GPU OR TARGET sim_cuda) AND XOVER_PTX_ARCHITECTURE)
  kernels_on(cuda_without_nvrtc ARGUMENTS cuda:0 3000 2 short ENVIRONMENT XOVER_NVRTC=/nonexistent)
  # An empty file hides NVRTC's builtins, wherever this machine has them.
  set(hidden ${CMAKE_CURRENT_BINARY_DIR}/no_builtins)
  file(WRITE
    ${hidden}/libnvrtc-builtins.so.${CUDAToolkit_VERSION_MAJOR}.${CUDAToolkit_VERSION_MINOR} "")
  if(XOVER_TEST_REAL_GPU)
    string(APPEND hidden :$ENV{LD_LIBRARY_PATH}) # where a container may keep its driver
  else()
    string(APPEND hidden :${PROJECT_BINARY_DIR}/sim_cuda)
  endif()
  kernels_on(cuda_without_builtins ARGUMENTS cuda:0 3000 2 short add_i32
    ENVIRONMENT LD_LIBRARY_PATH=${hidden} XOVER_NVRTC=${NVRTC_LIBRARY})
endif()

if(XOVER_OPENCL AND OPENCL_INCLUDE_DIR)
  kernels_on(opencl ARGUMENTS opencl:0 100000 10 tall)
  set_tests_properties(kernels_opencl PROPERTIES LABELS slow)

  if(NOT XOVER_TEST_REAL_GPU)
    kernels_on(opencl_like_nvidia ARGUMENTS opencl:0 3000 1 short histogram_u8 ENVIRONMENT
      OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/sim_opencl/faulty.icd SIM_OPENCL_LIKE_NVIDIA=1)
    kernels_on(opencl_narrow ARGUMENTS opencl:0 3000 1 short
      ENVIRONMENT POCL_MAX_WORK_GROUP_SIZE=32)
    set_tests_properties(kernels_opencl_narrow PROPERTIES LABELS slow)
  endif()

  # Oclgrind reports what it finds and carries on, so its output decides.
  find_library(OCLGRIND_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind)
  if(OCLGRIND_ICD)
    file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/oclgrind/oclgrind.icd "${OCLGRIND_ICD}\n")
    kernels_on(oclgrind ARGUMENTS opencl:0 3000 3 short ENVIRONMENT OCLGRIND_DATA_RACES=1
      OCLGRIND_UNIFORM_WRITES=1 OCL_ICD_VENDORS=${CMAKE_CURRENT_BINARY_DIR}/oclgrind)
    set_tests_properties(kernels_oclgrind PROPERTIES LABELS slow FAIL_REGULAR_EXPRESSION
      "Invalid (read|write|memory)|Unaligned address|data race|divergence|OCLGRIND FATAL|Kernel: ")
  endif()
endif()
