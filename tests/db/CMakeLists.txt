add_library(db_fixture STATIC fixture.c $<TARGET_OBJECTS:xover_db_write>)
target_link_libraries(db_fixture PUBLIC xover_internal PkgConfig::CMOCKA)
target_compile_definitions(db_fixture PUBLIC "SOURCE_FOLDER=\"${PROJECT_SOURCE_DIR}\"")

foreach(name crashes edits files machines manual merge publish version_1)
  xover_test(db_${name} SOURCES test_${name}.c LIBRARIES db_fixture)
endforeach()

# Times reading a database with many machines, and a locked one; it is not a test.
add_executable(bench_database EXCLUDE_FROM_ALL bench_database.c)
target_link_libraries(bench_database PRIVATE db_fixture)
