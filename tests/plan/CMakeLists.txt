xover_test(surface SOURCES test_surface.c LIBRARIES m)
xover_test(search SOURCES test_search.c LIBRARIES xover_plan m)
xover_test(plan SOURCES test_plan.c machine.c LIBRARIES xover_plan m)
xover_test(families SOURCES test_families.c machine.c LIBRARIES xover_plan m)
add_test(NAME replay
  COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/test_replay.sh $<TARGET_FILE:xover-replay>)
