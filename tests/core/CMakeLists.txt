xover_test(core_formula SOURCES formula.c)
xover_test(core_schedule SOURCES schedule.c)
