add_library(report_fixture STATIC planted.c)
target_link_libraries(report_fixture PUBLIC command_fixture)

xover_test(report_file SOURCES test_file.c LIBRARIES report_fixture)

xover_test(report_page SOURCES test_page.c browser.c LIBRARIES report_fixture)
xover_embed(test_report_page inspect_js inspect.js)
set_tests_properties(report_page PROPERTIES SKIP_RETURN_CODE 77)
