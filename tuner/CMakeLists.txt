# xover_tuner_objects is the tuner without its planner and its SQL. xover_tuner_internal is all of
# it with every symbol in reach, for the command and the tests.
file(GLOB sources CONFIGURE_DEPENDS *.c os/*.c supervisor/*.c worker/*.c)
add_library(xover_tuner_objects OBJECT ${sources})
target_link_libraries(xover_tuner_objects PRIVATE xover_warnings PkgConfig::JANSSON)
target_include_directories(xover_tuner_objects SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})

add_library(xover_tuner_internal STATIC $<TARGET_OBJECTS:xover_tuner_objects>
  $<$<TARGET_EXISTS:xover_plan>:$<TARGET_OBJECTS:xover_plan>>
  $<$<TARGET_EXISTS:xover_db_write>:$<TARGET_OBJECTS:xover_db_write>>)
target_link_libraries(xover_tuner_internal PUBLIC xover_internal PkgConfig::JANSSON)
