/* A child that is forked while other threads are inside xover can open a context and call. */
#include "src/os/fork.h"
#include "src/os/driver.h"
#include "tests/call/rig.h"

#include <pthread.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <unistd.h>

/* Not NULL where a sanitizer has replaced the allocator, whose own locks do not survive fork. */
size_t __sanitizer_get_current_allocated_bytes(void) __attribute__((weak)); /* NOLINT */

static atomic_bool is_inside, has_left, should_stop;

static void open_and_call(void)
{
    alarm(30);
    xover_context *ctx = OPEN();
    assert_ok(xover_check(ctx, xover_add_i32_kernel()));
    assert_false(runs_on_device(ctx, 1024));
    xover_close(ctx);
    _exit(0);
}

static void *keep_opening(void *unused)
{
    while (!should_stop) {
        xover_context *ctx = OPEN();
        assert_ok(xover_reload(ctx));
        xover_close(ctx);
    }
    return unused;
}

static sqlite3_mem_methods allocator;
static _Thread_local bool is_slow;

/* SQLite holds a mutex around this, so the thread nearly always holds one when another forks. */
static void *allocate_slowly(int bytes)
{
    if (is_slow) {
        is_inside = true;
        usleep(1);
    }
    return allocator.xMalloc(bytes);
}

static void *keep_opening_slowly(void *unused)
{
    is_slow = true;
    return keep_opening(unused);
}

/* Each new context looks in the database for its programs' images. */
static void *keep_warming_slowly(void *unused)
{
    while (!should_stop) {
        xover_context *ctx = OPEN();
        is_slow = true;
        assert_ok(xover_warm(ctx, xover_add_i32_kernel(), rig_device));
        is_slow = false;
        xover_close(ctx);
    }
    return unused;
}

static void fork_amid(void *(*read_slowly)(void *))
{
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &allocator);
    sqlite3_mem_methods slow = allocator;
    slow.xMalloc = allocate_slowly;
    assert_int_equal(sqlite3_config(SQLITE_CONFIG_MALLOC, &slow), SQLITE_OK);
    pthread_t threads[2];
    assert_int_equal(pthread_create(&threads[0], NULL, read_slowly, NULL), 0);
    assert_int_equal(pthread_create(&threads[1], NULL, keep_opening, NULL), 0);
    for (int i = 0; i < 3; i++) {
        for (is_inside = false; !is_inside;)
            usleep(100);
        rig_in_child(open_and_call);
    }
    should_stop = true;
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}

static void fork_amid_opening(void)
{
    fork_amid(keep_opening_slowly);
}

static void fork_amid_warming(void)
{
    fork_amid(keep_warming_slowly);
}

static void a_child_forked_while_others_read_the_database_reads_it_too(void **state)
{
    (void)state;
    if (__sanitizer_get_current_allocated_bytes)
        skip();
    rig_in_child(rig_plant_two_way);
    rig_in_child(fork_amid_opening);
    rig_in_child(fork_amid_warming);
}

static void *delay_forks_for_a_while(void *unused)
{
    os_delay_forks();
    is_inside = true;
    usleep(50000);
    os_delay_forks(); /* by now a fork is waiting, which must not keep this thread out */
    os_allow_forks();
    has_left = true;
    os_allow_forks();
    return unused;
}

static void leave_if_the_other_has(void)
{
    os_allow_forks();
    _exit(!has_left);
}

static void a_fork_waits_for_other_threads_but_not_for_its_own(void **state)
{
    (void)state;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, delay_forks_for_a_while, NULL), 0);
    while (!is_inside)
        usleep(100);
    os_delay_forks();
    rig_in_child(leave_if_the_other_has);
    os_allow_forks();
    pthread_join(thread, NULL);
}

static void fail_to_load(void)
{
    assert_null(os_library_open("libm.so.6"));
    assert_non_null(strstr(xover_last_error(), "forked while a driver was starting"));
    _exit(0);
}

static void load(void)
{
    _exit(!os_library_open("libm.so.6"));
}

static void only_a_child_forked_while_a_driver_starts_loads_no_library(void **state)
{
    (void)state;
    struct os_guard guard;
    os_guard_enter(&guard);
    rig_in_child(fail_to_load);
    os_guard_leave(&guard);
    rig_in_child(load);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_child_forked_while_others_read_the_database_reads_it_too),
        cmocka_unit_test(a_fork_waits_for_other_threads_but_not_for_its_own),
        cmocka_unit_test(only_a_child_forked_while_a_driver_starts_loads_no_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
