# libxover_blas.so is loaded into processes that may never call BLAS, so it needs only the C library.
# Its first call loads the dispatcher, which has a private copy of libxover.
add_library(xover_blas SHARED exports.c own_blas.c)
target_link_libraries(xover_blas PRIVATE xover_warnings ${CMAKE_DL_LIBS})
target_link_options(xover_blas PRIVATE LINKER:-z,nodelete)

add_library(xover_blas_dispatcher MODULE dispatcher.c execute.c tally.c
  $<TARGET_OBJECTS:xover_objects> $<TARGET_OBJECTS:xover_db_read>
  $<TARGET_OBJECTS:xover_kernel_objects>)
target_link_libraries(xover_blas_dispatcher PRIVATE xover_warnings SQLite::SQLite3 Threads::Threads
  ${CMAKE_DL_LIBS} m)
target_link_options(xover_blas_dispatcher PRIVATE LINKER:-z,nodelete
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/dispatcher.map)

set_target_properties(xover_blas xover_blas_dispatcher PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>)
set_target_properties(xover_blas PROPERTIES EXPORT_NAME blas)
add_library(xover::blas ALIAS xover_blas)
add_dependencies(xover_blas xover_blas_dispatcher)

include(GNUInstallDirs)
file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(SOURCE ../command/run.c TARGET_DIRECTORY xover_command_parts
  PROPERTY COMPILE_DEFINITIONS LIBRARY_FOLDER="${libraries}")
