# A project that uses xover: an installed one, or with XOVER_URL one that it fetches.
cmake_minimum_required(VERSION 3.18)
project(consumer C CXX)

if(XOVER_URL)
  include(FetchContent)
  FetchContent_Declare(xover GIT_REPOSITORY ${XOVER_URL} GIT_TAG main)
  FetchContent_MakeAvailable(xover)
else()
  find_package(xover 1.0 REQUIRED)
endif()

foreach(kind "" _static)
  add_executable(main_job${kind} main_job.c same_names.c)
  target_link_libraries(main_job${kind} PRIVATE xover::xover${kind})
  add_executable(calibrates${kind} calibrates.c same_names.c)
  target_link_libraries(calibrates${kind} PRIVATE xover::tuner${kind})
endforeach()

find_package(SQLite3 REQUIRED)
add_executable(with_sqlite with_sqlite.c)
target_link_libraries(with_sqlite PRIVATE xover::xover SQLite::SQLite3)

add_executable(from_cxx from_cxx.cpp)
target_link_libraries(from_cxx PRIVATE xover::xover)

add_library(twice STATIC)
xover_add_kernels(twice SOURCES twice.c MODULE twice_module)
add_custom_target(version ALL COMMAND xover::command --version)
