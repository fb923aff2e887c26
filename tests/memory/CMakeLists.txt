xover_test(memory_region SOURCES region.c)
