# Choices and adapting, on planted times: no test here reads a real clock to judge anything.
add_executable(planted_program program.c)
target_link_libraries(planted_program PRIVATE xover_planted)

foreach(name learning rules storing threads)
  xover_test(choice_${name} SOURCES ${name}.c LIBRARIES xover_planted command_fixture)
endforeach()
target_compile_definitions(test_choice_storing PRIVATE "PROGRAM=\"$<TARGET_FILE:planted_program>\"")
add_dependencies(test_choice_storing planted_program)
set_tests_properties(choice_threads PROPERTIES LABELS threads)

if(TARGET call_rig)
  xover_test(adapting SOURCES adapting.c LIBRARIES modelled_device call_rig
    ENVIRONMENT TEST_BACKEND=modelled)
endif()
