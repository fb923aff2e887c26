# The kernels that compute. tests/kernels checks all of their schedules against the references.
add_library(library_support OBJECT support.c conventions.c)
target_link_libraries(library_support PRIVATE xover_warnings PkgConfig::CMOCKA)
target_compile_definitions(library_support PRIVATE $<$<TARGET_EXISTS:sim_cuda>:XOVER_HAVE_CUDA>
  $<$<AND:$<BOOL:${XOVER_OPENCL}>,$<BOOL:${OPENCL_INCLUDE_DIR}>>:XOVER_HAVE_OPENCL>)
set(objects $<TARGET_OBJECTS:library_support> $<TARGET_OBJECTS:xover_kernel_objects>)
foreach(kernel saxpy sum histogram blur sgemm nbody)
  xover_test(library_${kernel} SOURCES ${kernel}.c ${objects})
endforeach()

add_executable(test_sgemm_library sgemm_library.c ${objects})
target_link_libraries(test_sgemm_library PRIVATE xover_internal PkgConfig::CMOCKA)
function(sgemm_library_test name device variant expected)
  add_test(NAME library_${name} COMMAND test_sgemm_library ${device} ${variant} ${expected})
  xover_test_environment(library_${name} ${ARGN})
endfunction()

# Builds SOURCE as FILE, in a folder that a test can put ahead of the real library.
function(stand_in target source folder file)
  add_library(${target} MODULE ${source})
  target_link_libraries(${target} PRIVATE xover_warnings)
  set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${file}
    LIBRARY_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}/${folder}>)
  add_dependencies(test_sgemm_library ${target})
endfunction()

foreach(file libopenblas.so.0 libblis.so.4 libblis.so.3)
  stand_in(empty_${file} empty_library.c no_cblas ${file})
endforeach()
sgemm_library_test(without_cblas cpu cblas absent
  LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/no_cblas)

if(TARGET CUDA::cublas AND TARGET sim_cuda AND XOVER_TEST_REAL_GPU)
  sgemm_library_test(cublas cuda:0 cublas works)
elseif(TARGET CUDA::cublas AND TARGET sim_cuda)
  stand_in(fake_cublas fake_cublas.c fake_cublas libcublas.so.${CUDAToolkit_VERSION_MAJOR})
  target_include_directories(fake_cublas SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(fake_cublas PRIVATE sim_cuda)
  set(path ${CMAKE_CURRENT_BINARY_DIR}/fake_cublas ${PROJECT_BINARY_DIR}/sim_cuda
    ${CUDAToolkit_LIBRARY_DIR})
  list(JOIN path : path)
  sgemm_library_test(cublas cuda:0 cublas works LD_LIBRARY_PATH=${path})
  sgemm_library_test(cublas_cannot_start cuda:0 cublas absent LD_LIBRARY_PATH=${path}
    FAKE_CUBLAS_CANNOT_START=1)
endif()

stand_in(fake_clblast fake_clblast.c fake_clblast libclblast.so.1)
xover_test(library_clblast_limits SOURCES clblast.c ${objects}
  ENVIRONMENT LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/fake_clblast)
add_dependencies(test_library_clblast_limits fake_clblast)

find_library(CLBLAST_LIBRARY libclblast.so.1)
if(CLBLAST_LIBRARY AND XOVER_OPENCL AND OPENCL_INCLUDE_DIR)
  sgemm_library_test(clblast opencl:0 clblast works)
  set_tests_properties(library_clblast PROPERTIES LABELS slow)
endif()
