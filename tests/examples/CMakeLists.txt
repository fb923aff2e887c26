# The examples that need only libxover, on each back end. They check their own results; what they
# print is matched here so that one which found no device cannot pass.
set(examples ${PROJECT_SOURCE_DIR}/examples)
foreach(name first_call small_work frame_pipeline)
  add_executable(example_${name} ${examples}/${name}/main.c)
  target_link_libraries(example_${name} PRIVATE xover)
endforeach()

# example_test(NAME PATTERN PROGRAM [ARGUMENT...])
function(example_test name pattern program)
  add_test(NAME example_${name} COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/expect "${pattern}"
    $<TARGET_FILE:example_${program}> ${ARGN})
  xover_test_environment(example_${name})
endfunction()

example_test(first_call "^n=16777216 +out.9.=81 on cpu" first_call)

add_executable(example_two_sorts ${examples}/two_sorts/main.c ${examples}/two_sorts/sorts.c)
target_link_libraries(example_two_sorts PRIVATE xover)
example_test(two_sorts "^from 1 keys: mostly" two_sorts)

set(opencl_libraries OpenCL::OpenCL)
set(cuda_libraries CUDA::cuda_driver)
set(backends "")
find_package(OpenCL QUIET)
if(XOVER_OPENCL AND OpenCL_FOUND)
  list(APPEND backends opencl)
endif()
if(TARGET sim_cuda)
  list(APPEND backends cuda)
endif()

foreach(backend IN LISTS backends)
  add_executable(example_device_memory_${backend}
    ${examples}/device_memory/main.c ${examples}/device_memory/own_${backend}.c)
  target_link_libraries(example_device_memory_${backend} PRIVATE xover ${${backend}_libraries})
  example_test(device_memory_${backend} "^ran on ${backend}:0" device_memory_${backend})
  example_test(small_work_${backend} "^forced to ${backend}:0" small_work ${backend})
  example_test(frame_pipeline_${backend}
    "resize on ${backend}:0.* uploads=1 downloads=1 waits=1 allocations=0" frame_pipeline ${backend})
  set_tests_properties(example_frame_pipeline_${backend} PROPERTIES LABELS slow)
endforeach()
