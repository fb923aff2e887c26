# Programs with planted costs, for the benchmark, xover-replay and the tests.
add_library(xover_planted STATIC EXCLUDE_FROM_ALL planted.c programs.c)
target_link_libraries(xover_planted PUBLIC xover_tuner_internal)
