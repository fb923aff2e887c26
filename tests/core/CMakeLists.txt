xover_test(core_formula SOURCES formula.c)
xover_test(core_schedule SOURCES schedule.c)

# The library as a later release might have it, with a field added to each struct that can grow,
# under a program that is built against today's headers.
set(later ${CMAKE_CURRENT_BINARY_DIR}/later)
foreach(header xover.h describe.h tuner.h)
  set(path ${PROJECT_SOURCE_DIR}/src/include/xover/${header})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  string(REGEX REPLACE "\n(} xover_(options|call_options|calibrate_options|decision|variant);|};)"
    "\n    uint64_t added;\n\\1" text "${text}")
  file(WRITE ${later}/${header}.in "${text}")
  configure_file(${later}/${header}.in ${later}/xover/${header} COPYONLY)
endforeach()
get_target_property(sources xover_objects SOURCES)
list(FILTER sources EXCLUDE REGEX "/backend/(cuda|opencl)/")
add_library(later_library OBJECT ${sources})
add_library(later_release OBJECT later_release.c)
foreach(target later_library later_release)
  target_include_directories(${target} BEFORE PRIVATE ${later})
  target_include_directories(${target} SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
  target_link_libraries(${target} PRIVATE xover_warnings)
  target_compile_options(${target} PRIVATE -O0)
endforeach()
set_target_properties(later_library PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # or it is linted twice
xover_test(core_structs SOURCES structs.c LIBRARIES later_library later_release)
