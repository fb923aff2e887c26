add_library(fake_root STATIC fake_root.c)
target_link_libraries(fake_root PUBLIC xover_internal PkgConfig::CMOCKA)

foreach(part database_path driver limits machine)
  xover_test(os_${part} SOURCES ${part}.c LIBRARIES fake_root)
endforeach()

# A driver, and a library of the application's that is linked to it.
foreach(library os_driver_library os_application_library)
  add_library(${library} SHARED library.c)
  target_link_libraries(${library} PRIVATE xover_warnings)
endforeach()
target_compile_definitions(os_driver_library PRIVATE IS_DRIVER)
target_link_libraries(os_application_library PRIVATE -Wl,--no-as-needed os_driver_library)
add_dependencies(test_os_driver os_application_library)
target_compile_definitions(test_os_driver PRIVATE DRIVER_LIBRARY="$<TARGET_FILE:os_driver_library>"
  APPLICATION_LIBRARY="$<TARGET_FILE:os_application_library>")
