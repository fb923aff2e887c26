# The xover command. All but its main is a library, so that the tests reach the parsers.
file(GLOB sources CONFIGURE_DEPENDS *.c report/*.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(xover_command_parts STATIC ${sources} $<TARGET_OBJECTS:xover_kernel_objects>)
target_link_libraries(xover_command_parts PUBLIC xover_tuner_internal)
xover_embed(xover_command_parts report_css report/report.css)
xover_embed(xover_command_parts report_js report/report.js)

# A module finds all of libxover's functions in the command, whether the command uses them or not.
add_executable(xover_command main.c $<TARGET_OBJECTS:xover_objects>
  $<TARGET_OBJECTS:xover_kernel_objects>)
target_link_libraries(xover_command PRIVATE xover_command_parts)
set_target_properties(xover_command PROPERTIES
  OUTPUT_NAME xover RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} ENABLE_EXPORTS ON)
