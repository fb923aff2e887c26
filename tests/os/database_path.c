/* Which database is used when the application names none. */
#include "tests/os/fake_root.h"

static const char *path_for(bool for_writing)
{
    static char path[OS_PATH_BYTES];
    assert_true(os_database_path_in(root, for_writing, path));
    return path;
}

static void each_variable_wins_over_the_next_unless_empty(void **state)
{
    (void)state;
    setenv("XOVER_DB", "mine.db", 1);
    setenv("XDG_DATA_HOME", "/data", 1);
    setenv("HOME", "/home/ada", 1);
    assert_string_equal(path_for(true), "mine.db");
    setenv("XOVER_DB", "", 1);
    assert_string_equal(path_for(true), "/data/xover/xover.db");
    setenv("XDG_DATA_HOME", "", 1);
    assert_string_equal(path_for(true), "/home/ada/.local/share/xover/xover.db");
    setenv("XDG_DATA_HOME", "relative", 1);
    assert_string_equal(path_for(false), "/home/ada/.local/share/xover/xover.db");
}

static void the_system_database_is_read_only_in_place_of_an_absent_one(void **state)
{
    (void)state;
    setenv("XDG_DATA_HOME", in_root("/data"), 1);
    put("/var/lib/xover/xover.db", "");
    assert_string_equal(path_for(false), in_root("/var/lib/xover/xover.db"));
    assert_string_equal(path_for(true), in_root("/data/xover/xover.db"));
    put("/data/xover/xover.db", "");
    assert_string_equal(path_for(false), in_root("/data/xover/xover.db"));
    setenv("XOVER_DB", "absent.db", 1);
    assert_string_equal(path_for(false), "absent.db");
}

static void without_a_home_the_message_names_the_remedy(void **state)
{
    (void)state;
    char path[OS_PATH_BYTES];
    assert_false(os_database_path_in(root, false, path));
    assert_non_null(strstr(xover_last_error(), "set XOVER_DB"));
    put("/var/lib/xover/xover.db", "");
    assert_true(os_database_path_in(root, false, path));
    assert_false(os_database_path_in(root, true, path));
}

static void a_path_that_is_too_long_is_refused_not_cut(void **state)
{
    (void)state;
    char name[OS_PATH_BYTES + 1] = "", path[OS_PATH_BYTES];
    memset(name, 'x', OS_PATH_BYTES);
    setenv("XOVER_DB", name, 1);
    assert_false(os_database_path_in(root, true, path));
    assert_non_null(strstr(xover_last_error(), "XOVER_DB is longer"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ROOT_TEST(each_variable_wins_over_the_next_unless_empty),
        ROOT_TEST(the_system_database_is_read_only_in_place_of_an_absent_one),
        ROOT_TEST(without_a_home_the_message_names_the_remedy),
        ROOT_TEST(a_path_that_is_too_long_is_refused_not_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
