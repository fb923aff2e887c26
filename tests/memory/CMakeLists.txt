xover_test(memory_region SOURCES region.c)
xover_test(memory_host SOURCES host.c)
xover_test(memory_pieces SOURCES pieces.c)
