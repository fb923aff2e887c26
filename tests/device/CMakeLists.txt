xover_test(device_pool SOURCES pool.c)

# Runs an existing test program again, under another name and environment.
function(run_again name program)
  add_test(NAME ${name} COMMAND test_${program})
  xover_test_environment(${name} ${ARGN})
endfunction()

# Empty files in the drivers' places fail to load whatever this machine has installed.
set(broken ${CMAKE_CURRENT_BINARY_DIR}/broken)
file(WRITE ${broken}/libOpenCL.so.1 "")
file(WRITE ${broken}/libcuda.so.1 "")
set(no_opencl "built without OpenCL")
set(no_cuda "built without CUDA")

if(XOVER_OPENCL AND OPENCL_INCLUDE_DIR)
  set(no_opencl "loader is not installed")
  add_library(opencl_rig OBJECT rig.c opencl_rig.c)
  target_link_libraries(opencl_rig PUBLIC xover_internal PkgConfig::CMOCKA)
  target_include_directories(opencl_rig SYSTEM PUBLIC ${OPENCL_INCLUDE_DIR})
  # PoCL that says it has its own memory takes the paths that PoCL itself does not.
  set(faulty OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/sim_opencl/faulty.icd SIM_OPENCL_OWN_MEMORY=1)

  xover_test(device_opencl SOURCES backend.c LIBRARIES opencl_rig)
  xover_test(device_opencl_only SOURCES opencl_only.c LIBRARIES opencl_rig
    ENVIRONMENT "POCL_DEVICES=pthread basic" OCL_ICD_VENDORS=libpocl.so.2)
  xover_test(device_opencl_faults SOURCES faults.c LIBRARIES opencl_rig ENVIRONMENT ${faulty})
  add_dependencies(test_device_opencl_faults sim_opencl)
  find_library(OPENCL_LOADER libOpenCL.so.1 REQUIRED)
  xover_test(device_opencl_memory SOURCES opencl_memory.c LIBRARIES call_rig ${OPENCL_LOADER}
    ENVIRONMENT TEST_BACKEND=opencl)
  target_include_directories(test_device_opencl_memory SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
  run_again(device_opencl_no_icd device_absent
    OCL_ICD_VENDORS=${broken} OCL_ICD_FILENAMES= BACKEND=opencl "REASON=found no platform")

  find_library(OCLGRIND_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind)
  if(OCLGRIND_ICD)
    run_again(device_oclgrind device_opencl OCL_ICD_VENDORS=${OCLGRIND_ICD})
    # Oclgrind reports a fault, and carries on.
    set_tests_properties(device_oclgrind PROPERTIES FAIL_REGULAR_EXPRESSION "Invalid (read|write)")
  endif()
endif()

if(XOVER_CUDA AND CUDAToolkit_FOUND)
  set(no_cuda "no NVIDIA driver is installed")
  add_library(cuda_rig OBJECT rig.c cuda_rig.c)
  target_link_libraries(cuda_rig PUBLIC xover_internal PkgConfig::CMOCKA)
  target_include_directories(cuda_rig SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})

  xover_test(device_cuda SOURCES backend.c LIBRARIES cuda_rig)
  xover_test(device_cuda_only SOURCES cuda_only.c LIBRARIES cuda_rig sim_cuda_support)
  add_library(cuda_application STATIC cuda_application.c)
  target_link_libraries(cuda_application PUBLIC call_rig sim_cuda_support)
  set(as_application LIBRARIES cuda_application ENVIRONMENT TEST_BACKEND=cuda)
  xover_test(device_cuda_memory SOURCES cuda_memory.c ${as_application})
  xover_test(device_cuda_capture SOURCES cuda_capture.c ${as_application})
  if(NOT XOVER_TEST_REAL_GPU)
    xover_test(device_cuda_faults SOURCES faults.c LIBRARIES cuda_rig)
    xover_test(device_cuda_reset SOURCES cuda_reset.c ${as_application})
  endif()
  run_again(device_cuda_no_gpu device_absent
    SIM_CUDA_DEVICES= CUDA_VISIBLE_DEVICES= BACKEND=cuda "REASON=no GPU is visible")
  if(EXISTS ${CUDAToolkit_LIBRARY_DIR}/stubs/libcuda.so)
    set(stub ${CMAKE_CURRENT_BINARY_DIR}/stub)
    file(MAKE_DIRECTORY ${stub})
    file(CREATE_LINK ${CUDAToolkit_LIBRARY_DIR}/stubs/libcuda.so ${stub}/libcuda.so.1 SYMBOLIC)
    run_again(device_cuda_stub device_absent
      LD_LIBRARY_PATH=${stub} BACKEND=cuda "REASON=not a driver")
  endif()
endif()

xover_test(device_absent SOURCES absent.c
  ENVIRONMENT LD_LIBRARY_PATH=${broken} BACKEND=opencl "REASON=${no_opencl}")
run_again(device_cuda_no_driver device_absent
  LD_LIBRARY_PATH=${broken} BACKEND=cuda "REASON=${no_cuda}")
