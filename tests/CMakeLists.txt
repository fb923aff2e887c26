# xover_test(NAME SOURCES file... [LIBRARIES target...] [ENVIRONMENT NAME=value...]) adds a cmocka
# program. It sees the simulated CUDA driver where that is built, and never the user's database.
function(xover_test name)
  cmake_parse_arguments(TEST "" "" "SOURCES;LIBRARIES;ENVIRONMENT" ${ARGN})
  add_executable(test_${name} ${TEST_SOURCES})
  target_link_libraries(test_${name} PRIVATE ${TEST_LIBRARIES} xover_internal PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND test_${name})
  xover_test_environment(${name} ${TEST_ENVIRONMENT})
  if(TARGET sim_cuda)
    add_dependencies(test_${name} sim_cuda)
    target_compile_definitions(test_${name} PRIVATE XOVER_HAVE_CUDA)
  endif()
  if(XOVER_OPENCL AND OPENCL_INCLUDE_DIR)
    target_compile_definitions(test_${name} PRIVATE XOVER_HAVE_OPENCL)
  endif()
endfunction()

# Gives any test that same environment.
function(xover_test_environment name)
  set(tls intercept_tls_get_addr=0) # LLVM 14's guess at glibc's layout crashes the leak check
  set(environment XOVER_DB=${CMAKE_CURRENT_BINARY_DIR}/${name}.absent.db XOVER_DEVICE= XOVER_TRACE=
    XOVER_CHOOSE= XOVER_LEARN= POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl-cache
    LSAN_OPTIONS=suppressions=${PROJECT_SOURCE_DIR}/tests/leaks.supp:print_suppressions=0:${tls})
  if(TARGET sim_cuda AND NOT XOVER_TEST_REAL_GPU)
    list(APPEND environment
      LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/sim_cuda:${CUDAToolkit_LIBRARY_DIR})
  endif()
  list(APPEND environment ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
endfunction()

option(XOVER_TEST_REAL_GPU "Test with the installed CUDA driver, not the simulated one" OFF)
if(XOVER_CUDA AND CUDAToolkit_FOUND)
  add_subdirectory(sim_cuda)
endif()

file(GLOB lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(REMOVE_ITEM lists sim_cuda/CMakeLists.txt)
foreach(list IN LISTS lists)
  get_filename_component(folder ${list} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
