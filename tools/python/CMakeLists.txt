# The Python package. It is put together in python/xover of the build, where the tests import it, and
# a wheel is a copy of that folder.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
set(package ${PROJECT_BINARY_DIR}/python/xover)

file(GLOB sources CONFIGURE_DEPENDS native/*.c)
add_library(xover_python_native MODULE ${sources})
target_link_libraries(xover_python_native PRIVATE xover_warnings xover_tuner ${CMAKE_DL_LIBS})
target_include_directories(xover_python_native SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
target_compile_definitions(xover_python_native PRIVATE Py_LIMITED_API=0x030B0000)
set_target_properties(xover_python_native PROPERTIES
  PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package}
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/lib)

set(copies "")
macro(add_to_package source path)
  add_custom_command(OUTPUT ${package}/${path} DEPENDS ${source} ${ARGN}
    COMMAND ${CMAKE_COMMAND} -E copy ${source} ${package}/${path} VERBATIM)
  list(APPEND copies ${package}/${path})
endmacro()

file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/xover xover/*.py xover/*.pyi)
foreach(file IN LISTS files ITEMS py.typed)
  add_to_package(${CMAKE_CURRENT_SOURCE_DIR}/xover/${file} ${file})
endforeach()
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src ../../src/include/xover/*.h)
foreach(file IN LISTS files)
  add_to_package(${PROJECT_SOURCE_DIR}/src/${file} ${file})
endforeach()
add_to_package($<TARGET_FILE:xover_command> bin/xover xover_command)
add_to_package($<TARGET_FILE:xover_generate> bin/xover-generate xover_generate)
foreach(library xover_blas xover_blas_dispatcher) # `xover run` looks beside the command
  add_to_package($<TARGET_FILE:${library}> bin/lib${library}.so ${library})
endforeach()
# The library is shared, so that a module's kernels use the same one. A wheel holds no links.
foreach(library xover xover_tuner)
  add_to_package($<TARGET_FILE:${library}> lib/lib${library}.so.${PROJECT_VERSION_MAJOR} ${library})
endforeach()
add_custom_target(xover_python ALL DEPENDS ${copies} xover_python_native)

# Through this a module finds libxover. Only the older kind of run path serves other libraries.
set_property(TARGET xover_command APPEND PROPERTY BUILD_RPATH $ORIGIN/../lib)
target_link_options(xover_command PRIVATE LINKER:--disable-new-dtags)

if(SKBUILD)
  set_target_properties(xover_tuner PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
  install(DIRECTORY ${package} DESTINATION . USE_SOURCE_PERMISSIONS)
endif()
