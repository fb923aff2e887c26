# A back end of the tests' own. Linked first, these two of xover's files take the place of the
# library's, with one more name in the list of back ends.
add_library(modelled_device OBJECT device.c models.c
  ${PROJECT_SOURCE_DIR}/src/core/device_name.c ${PROJECT_SOURCE_DIR}/src/backend/backends.c)
target_compile_options(modelled_device PRIVATE "-DMORE_BACKENDS(X)=X(modelled)")
target_compile_definitions(modelled_device PRIVATE $<TARGET_PROPERTY:xover_objects,COMPILE_DEFINITIONS>)
target_link_libraries(modelled_device PRIVATE xover_warnings)

if(TARGET call_rig)
  xover_test(modelled_plans SOURCES plans.c add.c LIBRARIES modelled_device call_rig
    ENVIRONMENT TEST_BACKEND=modelled)
  set_tests_properties(modelled_plans PROPERTIES LABELS threads)
  xover_test(modelled_routes SOURCES routes.c add.c host.c LIBRARIES modelled_device call_rig
    ENVIRONMENT TEST_BACKEND=modelled TMPDIR=${CMAKE_CURRENT_BINARY_DIR})
  foreach(name pool_run rows_copy os_usable_cores os_now_ns load_meter_update serve_verify)
    target_link_options(test_modelled_routes PRIVATE LINKER:--wrap=${name})
  endforeach()
endif()
