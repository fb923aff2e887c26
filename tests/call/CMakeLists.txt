# Each of these programs runs once for each back end that the build has.
set(backends "")
if(XOVER_OPENCL AND OPENCL_INCLUDE_DIR)
  list(APPEND backends opencl)
endif()
if(TARGET sim_cuda)
  list(APPEND backends cuda)
endif()
if(NOT backends)
  return()
endif()

add_library(call_rig STATIC rig.c $<TARGET_OBJECTS:xover_kernel_objects>)
target_link_libraries(call_rig PUBLIC xover_tuner_internal PkgConfig::CMOCKA PkgConfig::JANSSON)

# PoCL, saying that it has memory of its own, and failing on request.
set(opencl_environment
  OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/sim_opencl/faulty.icd SIM_OPENCL_OWN_MEMORY=1)

function(call_test program)
  set(rest ${backends})
  list(POP_FRONT rest first)
  xover_test(call_${program}_${first} SOURCES ${program}.c LIBRARIES call_rig
    ENVIRONMENT TEST_BACKEND=${first} ${opencl_environment} ${ARGN})
  if(opencl IN_LIST backends)
    add_dependencies(test_call_${program}_${first} sim_opencl)
  endif()
  foreach(backend IN LISTS rest)
    add_test(NAME call_${program}_${backend} COMMAND test_call_${program}_${first})
    xover_test_environment(call_${program}_${backend}
      TEST_BACKEND=${backend} ${opencl_environment} ${ARGN})
  endforeach()
endfunction()

list(GET backends 0 first)
call_test(buffers)
call_test(coherence)
call_test(decisions)
call_test(threads)
call_test(views)
call_test(events)
call_test(parts)
foreach(backend IN LISTS backends)
  set_tests_properties(call_threads_${backend} call_coherence_${backend} call_parts_${backend}
    PROPERTIES LABELS threads)
endforeach()
call_test(pipelines)
target_link_options(test_call_pipelines_${first} PRIVATE LINKER:--wrap=placement_solve)
call_test(databases)
call_test(rejected)

call_test(process)
add_library(call_plugin MODULE plugin.c)
target_link_libraries(call_plugin PRIVATE xover_static xover_warnings)
add_dependencies(test_call_process_${first} call_plugin xover)
target_compile_definitions(test_call_process_${first} PRIVATE
  SHARED_LIBRARY="$<TARGET_FILE:xover>" PLUGIN="$<TARGET_FILE:call_plugin>")
find_package(OpenMP COMPONENTS C)
if(OpenMP_C_FOUND)
  target_link_libraries(test_call_process_${first} PRIVATE OpenMP::OpenMP_C)
endif()

if(NOT XOVER_TEST_REAL_GPU)
  if(TARGET sim_cuda)
    set_property(TEST call_pipelines_cuda APPEND PROPERTY ENVIRONMENT SIM_CUDA_DOWNLOAD_DELAY_MS=40)
    xover_test(call_gpus SOURCES gpus.c LIBRARIES call_rig ENVIRONMENT TEST_BACKEND=cuda)
  endif()
  call_test(faults)
  target_link_options(test_call_faults_${first} PRIVATE
    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc,--wrap=strdup)
endif()
