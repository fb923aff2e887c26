# Faulty OpenCL drivers. Nothing here is installed.
if(NOT XOVER_OPENCL OR NOT OPENCL_INCLUDE_DIR OR NOT EXISTS ${OPENCL_INCLUDE_DIR}/CL/cl_icd.h)
  return()
endif()

add_custom_target(sim_opencl)
foreach(name crashing hanging faulty)
  add_library(sim_opencl_${name} SHARED ${name}.c)
  set_target_properties(sim_opencl_${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/sim_opencl>)
  target_include_directories(sim_opencl_${name} SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
  target_link_libraries(sim_opencl_${name} PRIVATE xover_warnings Threads::Threads ${CMAKE_DL_LIBS})
  file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/sim_opencl/${name}.icd
    CONTENT "$<TARGET_FILE:sim_opencl_${name}>\n")
  add_dependencies(sim_opencl sim_opencl_${name})
endforeach()
