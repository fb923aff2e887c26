xover_test(traces SOURCES traces.c LIBRARIES xover_tuner_internal)
