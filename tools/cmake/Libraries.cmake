# The libraries that applications link, put together from the folders' objects.
include(GNUInstallDirs)

# Adds TARGET and TARGET_static, known to users as xover::NAME and xover::NAME_static. Of the
# visible symbols, both offer only those that match EXPORTS.
function(add_libraries target name)
  cmake_parse_arguments(PARSE_ARGV 2 GIVEN "" "" "OBJECTS;EXPORTS")
  list(JOIN GIVEN_EXPORTS "; " exports)
  set(script ${PROJECT_BINARY_DIR}/${target}.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "XOVER_1.0 {\n  global: @exports@;\n  local: *;\n};\n" @ONLY)

  # nodelete: the library's threads and exit handlers outlive dlclose.
  # symbolic: a typed call reaches xover_call directly.
  add_library(${target} SHARED ${GIVEN_OBJECTS})
  target_link_options(${target} PRIVATE "LINKER:--version-script=${script}" LINKER:-z,nodelete
    LINKER:-Bsymbolic-functions)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} LINK_DEPENDS ${script}
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

  # The archive holds one object, in which internal names are local: none can collide with an
  # application's. Section groups go, or a later link could drop the copy that it refers to.
  set(prelinked ${PROJECT_BINARY_DIR}/${target}.o)
  list(TRANSFORM GIVEN_EXPORTS PREPEND --keep-global-symbol=)
  add_custom_command(OUTPUT ${prelinked}
    COMMAND ${CMAKE_LINKER} -r -o ${prelinked} ${GIVEN_OBJECTS}
    COMMAND ${CMAKE_OBJCOPY} --remove-section=.group --localize-hidden --wildcard ${GIVEN_EXPORTS} ${prelinked}
    DEPENDS ${target} ${GIVEN_OBJECTS} COMMENT "Prelinking ${target}" COMMAND_EXPAND_LISTS VERBATIM)
  add_library(${target}_static STATIC ${prelinked})
  set_target_properties(${target}_static PROPERTIES
    EXPORT_NAME ${name}_static OUTPUT_NAME ${target} LINKER_LANGUAGE C)

  foreach(kind "" _static)
    add_library(xover::${name}${kind} ALIAS ${target}${kind})
    target_include_directories(${target}${kind} INTERFACE
      $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src/include>
      $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    # Once installed, libraries go by plain names, so that find_package(xover) needs nothing else.
    target_link_libraries(${target}${kind} PRIVATE
      $<BUILD_INTERFACE:SQLite::SQLite3> $<INSTALL_INTERFACE:sqlite3>
      $<BUILD_INTERFACE:Threads::Threads> $<INSTALL_INTERFACE:pthread> ${CMAKE_DL_LIBS} m)
  endforeach()
endfunction()

add_libraries(xover xover EXPORTS xover_* OBJECTS
  $<TARGET_OBJECTS:xover_objects> $<TARGET_OBJECTS:xover_db_read>
  $<TARGET_OBJECTS:xover_kernel_objects>)

# The tuner uses the library's internals, so it has a private copy of them. Only last_error.c
# comes from libxover, so that there is one xover_last_error().
set(tuner_header ${PROJECT_SOURCE_DIR}/src/include/xover/tuner.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${tuner_header})
file(STRINGS ${tuner_header} declarations REGEX "^XOVER_API ")
string(REGEX MATCHALL "xover_[a-z0-9_]+\\(" tuner_functions "${declarations}")
string(REPLACE "(" "" tuner_functions "${tuner_functions}")
add_libraries(xover_tuner tuner EXPORTS ${tuner_functions} OBJECTS
  "$<FILTER:$<TARGET_OBJECTS:xover_objects>,EXCLUDE,/last_error[.]c[.]o$>"
  $<TARGET_OBJECTS:xover_db_read> $<TARGET_OBJECTS:xover_db_write>
  $<TARGET_OBJECTS:xover_plan> $<TARGET_OBJECTS:xover_tuner_objects>)
foreach(kind "" _static)
  target_link_libraries(xover_tuner${kind} PUBLIC xover${kind}
    PRIVATE $<BUILD_INTERFACE:PkgConfig::JANSSON> $<INSTALL_INTERFACE:jansson>)
endforeach()

add_executable(xover::command ALIAS xover_command)
set_target_properties(xover_command PROPERTIES EXPORT_NAME command)
