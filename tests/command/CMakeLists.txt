# One good module, and one for each way of not being one.
foreach(flaw NONE NO_LIST NEWER_LAYOUT NEWER_FUNCTION NO_REFERENCE)
  string(TOLOWER ${flaw} name)
  add_library(command_module_${name} MODULE module.c)
  target_link_libraries(command_module_${name} PRIVATE xover_warnings)
  target_compile_definitions(command_module_${name} PRIVATE FLAW_${flaw})
  set_target_properties(command_module_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name})
  list(APPEND modules command_module_${name})
endforeach()

add_library(command_fixture STATIC run.c planted.c module.c)
target_link_libraries(command_fixture PUBLIC db_fixture xover_command_parts)
target_compile_definitions(command_fixture PUBLIC "XOVER_COMMAND=\"$<TARGET_FILE:xover_command>\""
  "MODULE_FOLDER=\"$<TARGET_FILE_DIR:command_module_none>\"")
add_dependencies(command_fixture xover_command ${modules})

foreach(name catalog explain show typed usage)
  xover_test(command_${name} SOURCES test_${name}.c LIBRARIES command_fixture)
endforeach()
