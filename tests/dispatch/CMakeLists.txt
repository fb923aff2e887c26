xover_test(dispatch_placement SOURCES placement.c)
