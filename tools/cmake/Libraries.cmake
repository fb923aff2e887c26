# The libraries that applications link, put together from the folders' objects.
if(TARGET xover_db_read AND TARGET xover_kernel_objects)
  add_library(xover SHARED $<TARGET_OBJECTS:xover_objects> $<TARGET_OBJECTS:xover_db_read>
    $<TARGET_OBJECTS:xover_kernel_objects>)
  add_library(xover::xover ALIAS xover)
  target_include_directories(xover PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src/include>)
  target_link_libraries(xover PRIVATE SQLite::SQLite3 Threads::Threads ${CMAKE_DL_LIBS} m)
  set_target_properties(xover PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
endif()
