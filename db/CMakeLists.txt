# xover_db_read is what libxover needs; xover_db_write adds what the tuner and the command need.
add_library(xover_db_read OBJECT
  connection.c overrides.c points.c publication.c query.c schema.c snapshot.c storage.c
  verdicts.c)
xover_embed(xover_db_read db_migration_1_sql migration_1.sql migration_1_views.sql)
xover_embed(xover_db_read db_additions_sql additions.sql)
xover_embed(xover_db_read db_read_sql read.sql)

add_library(xover_db_write OBJECT
  store.c store_load.c store_machine.c store_merge.c store_publish.c store_views.c)
xover_embed(xover_db_write db_store_sql store.sql publish.sql views.sql merge.sql)

foreach(target xover_db_read xover_db_write)
  target_link_libraries(${target} PRIVATE xover_warnings SQLite::SQLite3)
  target_include_directories(${target} SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
endforeach()
