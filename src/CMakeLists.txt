# xover_objects is the library without its kernels. xover_internal is the same with every symbol
# in reach, for the command and the tests.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/backend/(opencl|cuda)/[^/]*$") # which need their drivers' headers
add_library(xover_objects OBJECT ${sources})
target_link_libraries(xover_objects PRIVATE xover_warnings)
target_include_directories(xover_objects SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # gcc would copy small structs with `rep movs`, which takes as long as the rest of a decision.
  target_compile_options(xover_objects PRIVATE -mstringop-strategy=libcall)
endif()

if(XOVER_OPENCL AND OPENCL_INCLUDE_DIR)
  file(GLOB sources CONFIGURE_DEPENDS backend/opencl/*.c)
  target_sources(xover_objects PRIVATE ${sources})
  target_include_directories(xover_objects SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
  target_compile_definitions(xover_objects PRIVATE XOVER_HAVE_OPENCL)
endif()
if(XOVER_CUDA AND CUDAToolkit_FOUND)
  file(GLOB sources CONFIGURE_DEPENDS backend/cuda/*.c)
  target_sources(xover_objects PRIVATE ${sources})
  target_include_directories(xover_objects SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(xover_objects PRIVATE XOVER_HAVE_CUDA)
endif()

add_library(xover_internal STATIC $<TARGET_OBJECTS:xover_objects>
  $<$<TARGET_EXISTS:xover_db_read>:$<TARGET_OBJECTS:xover_db_read>>)
target_link_libraries(xover_internal
  PUBLIC xover_warnings SQLite::SQLite3 Threads::Threads ${CMAKE_DL_LIBS} m)
