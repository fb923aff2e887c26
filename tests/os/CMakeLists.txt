add_library(fake_root STATIC fake_root.c)
target_link_libraries(fake_root PUBLIC xover_internal PkgConfig::CMOCKA)

foreach(part database_path driver limits machine)
  xover_test(os_${part} SOURCES ${part}.c LIBRARIES fake_root)
endforeach()
