# libxover_blas.so and `xover run`, under programs that know nothing of xover. A sanitizer's run-time
# library would have to be preloaded into Debian's programs too, so those builds leave these out.
find_library(SYSTEM_BLAS libblas.so.3)
if(CMAKE_C_FLAGS MATCHES -fsanitize OR NOT SYSTEM_BLAS)
  return()
endif()

add_executable(blas_program program.c)
target_link_libraries(blas_program PRIVATE xover_warnings PkgConfig::CMOCKA Threads::Threads
  ${CMAKE_DL_LIBS} m ${SYSTEM_BLAS})

# Two BLAS libraries with the names of the wheels, and a module that calls each, as under Python.
foreach(number 1 2)
  add_library(blas_wheel_${number} SHARED wheel.c)
  target_compile_definitions(blas_wheel_${number} PRIVATE WHEEL_NUMBER=${number})
  target_link_libraries(blas_wheel_${number} PRIVATE xover_warnings)
  add_library(blas_module_${number} MODULE module.c)
  target_link_libraries(blas_module_${number} PRIVATE xover_warnings blas_wheel_${number})
  add_dependencies(blas_program blas_module_${number})
endforeach()
add_dependencies(blas_program xover_command xover_blas)

function(blas_test name)
  add_test(NAME blas_${name}
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR} ${name})
  xover_test_environment(blas_${name} ${ARGN})
endfunction()

foreach(name uncalibrated_programs_run_as_before each_module_keeps_its_own_blas
    idle_processes_load_nothing rules_hold_on_the_cpu thread_variables_bound_xover
    run_passes_everything_on report_says_what_ran_where other_routines_are_only_asked_for
    reference_suite_on_the_cpu numpy_is_right)
  blas_test(${name})
endforeach()

if(XOVER_OPENCL AND OPENCL_INCLUDE_DIR)
  add_dependencies(blas_program sim_opencl)
  blas_test(failing_devices_do_no_harm)
  blas_test(reference_suite_on_opencl)
endif()

if(XOVER_TEST_REAL_GPU)
  file(GLOB suite /usr/lib/*/blas/xblat3d)
  if(suite)
    blas_test(reference_suite_on_cuda)
  endif()
  blas_test(rules_hold_on_cuda)
elseif(TARGET sim_cuda AND TARGET CUDA::cublas)
  add_executable(blas_plant plant.c)
  target_link_libraries(blas_plant PRIVATE call_rig)
  add_dependencies(blas_program blas_plant fake_cublas)
  set(path ${PROJECT_BINARY_DIR}/tests/library/fake_cublas ${PROJECT_BINARY_DIR}/sim_cuda
    ${CUDAToolkit_LIBRARY_DIR})
  list(JOIN path : path)
  foreach(name reference_suite_on_cuda reference_suite_dispatched planted_error_is_found
      rules_hold_on_cuda live_calls_teach_and_are_stored)
    blas_test(${name} LD_LIBRARY_PATH=${path})
  endforeach()
endif()
