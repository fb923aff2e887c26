# A development tool: built, never installed.
add_executable(xover-replay live.c main.c space.c sweep.c table.c)
target_link_libraries(xover-replay PRIVATE xover_planted xover_plan xover_internal xover_warnings m)
set_target_properties(xover-replay PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
