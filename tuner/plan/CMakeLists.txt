# The planner: what to measure next. Pure; it needs only the cost surface and libm.
add_library(xover_plan OBJECT
  challenge.c compare.c contenders.c explore.c growth.c ladders.c place.c plan.c process.c records.c
  search.c settle.c sizes.c space.c spend.c)
target_link_libraries(xover_plan PRIVATE xover_warnings)
