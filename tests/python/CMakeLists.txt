# The Python package's tests, which import it from the build.
if(NOT XOVER_PYTHON)
  return()
endif()
find_package(Python REQUIRED COMPONENTS Interpreter)

add_library(python_test_module MODULE module.c)
target_link_libraries(python_test_module PRIVATE xover xover_warnings)

set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python PYTHONDONTWRITEBYTECODE=1 PYTHONDEVMODE=1
  XOVER_TEST_MODULE=$<TARGET_FILE:python_test_module>)
file(GLOB files CONFIGURE_DEPENDS test_*.py)
list(FILTER files EXCLUDE REGEX _libraries[.]py$) # tools/gpu-check runs those
if(NOT TARGET sim_cuda)
  list(FILTER files EXCLUDE REGEX _cuda[.]py$)
endif()
foreach(file IN LISTS files)
  string(REGEX REPLACE ".*/test_(.*)[.]py$" "python_\\1" name ${file})
  add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} -m pytest -q ${file})
  xover_test_environment(${name} ${environment})
endforeach()
