/* xover as a guest in a process. Each scenario has a process of its own. */
#include "tests/call/rig.h"

#include "src/runtime/context.h"

#include <dlfcn.h>
#include <jansson.h>
#include <locale.h>
#include <malloc.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define SCENARIO(name)                   \
    static void name##_scenario(void);   \
    static void name(void **state)       \
    {                                    \
        (void)state;                     \
        rig_in_child(rig_plant_two_way); \
        rig_in_child(name##_scenario);   \
    }                                    \
    static void name##_scenario(void)

/* Not NULL where a sanitizer has replaced the allocator. */
size_t __sanitizer_get_current_allocated_bytes(void) __attribute__((weak)); /* NOLINT */

static bool is_loaded(const char *library)
{
    return dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
}

static bool has_driver(void)
{
    return is_loaded("libcuda.so.1") || is_loaded("libOpenCL.so.1");
}

static void *function_in(void *library, const char *name)
{
    if (!library)
        fail_msg("%s", dlerror());
    void *address = dlsym(library, name);
    assert_non_null(address);
    return address;
}
#define FIND(library, name, pointer) (*(void **)&(pointer) = function_in(library, name))

/* Large enough that the default schedule uses every core. */
static void square_on_all_cores(xover_context *ctx)
{
    int32_t *out = rig_counting_array(4 * LARGE);
    assert_ok(xover_index_squares_i32(ctx, 4 * LARGE, out));
    for (uint32_t i = 0; i < 4 * LARGE; i += 997)
        assert_true((uint32_t)out[i] == i * i);
    rig_free_array(out);
}

SCENARIO(small_calls_load_no_driver_and_start_no_thread)
{
    size_t threads = rig_count_threads();
    xover_context *ctx = OPEN();
    assert_ok(xover_check(ctx, xover_add_i32_kernel()));
    assert_false(runs_on_device(ctx, 1024));
    assert_false(has_driver());
    assert_int_equal(rig_count_threads(), threads);
    assert_true(runs_on_device(ctx, LARGE));
    assert_true(has_driver());
    xover_close(ctx);
}

static xover_context *inherited;

static void call_after_fork(void)
{
    int32_t out[8];
    xover_context *contexts[] = {inherited, OPEN()};
    for (size_t i = 0; i < 2; i++) {
        assert_false(runs_on_device(contexts[i], LARGE));
        square_on_all_cores(contexts[i]);
        assert_refused(xover_index_squares_i32_with(contexts[i], 8, xover_array(out),
                                                    CALL(.device = rig_device)),
                       XOVER_ERROR_UNAVAILABLE, "cannot be used after fork");
        xover_close(contexts[i]);
    }
    _exit(0); /* the driver's exit handlers would wait for threads that were not copied */
}

static _Atomic bool should_stop;

static void *keep_calling(void *unused)
{
    (void)unused;
    while (!should_stop) {
        assert_true(runs_on_device(inherited, LARGE / 4));
        square_on_all_cores(inherited);
    }
    return NULL;
}

static void fork_amid_calls(void)
{
    pthread_t caller;
    inherited = OPEN();
    assert_true(runs_on_device(inherited, LARGE));
    square_on_all_cores(inherited);
    assert_int_equal(pthread_create(&caller, NULL, keep_calling, NULL), 0);
    for (int i = 0; i < 10; i++)
        rig_in_child(call_after_fork);
    should_stop = true;
    pthread_join(caller, NULL);
    assert_true(runs_on_device(inherited, LARGE));
    xover_close(inherited);
}

static void a_child_forked_amid_calls_finishes_its_own_on_the_cpu(void **state)
{
    (void)state;
    if (__sanitizer_get_current_allocated_bytes)
        skip(); /* that allocator's own locks do not survive fork */
    rig_in_child(rig_plant_two_way);
    rig_in_child(fork_amid_calls);
}

enum {
    QUEUED_CALLS = 5,
    QUEUED_N = 1 << 16
};
static int32_t queued[QUEUED_N];

/* Registered first, so it runs after every other exit handler. */
static void check_queued_calls_finished(void)
{
    if (queued[0] != QUEUED_CALLS || queued[QUEUED_N - 1] != QUEUED_CALLS)
        _exit(1);
}

static void queue_calls(xover_context *ctx, __typeof__(xover_add_i32_with) *add)
{
    xover_event *event;
    for (int i = 0; i < QUEUED_CALLS; i++)
        assert_int_equal(add(ctx, QUEUED_N, xover_array(queued), 1, xover_array(queued),
                             CALL(.device = rig_device, .event = &event)),
                         XOVER_OK);
}

SCENARIO(exit_finishes_the_work_in_flight)
{
    atexit(check_queued_calls_finished);
    queue_calls(OPEN(), xover_add_i32_with);
}

static void check_launched_call_finished(void)
{
    if (inherited->calls.finished != 1)
        _exit(1);
}

SCENARIO(exit_waits_for_a_call_that_is_only_on_a_queue)
{
    xover_value values = {0};
    xover_event *event;
    atexit(check_launched_call_finished);
    inherited = OPEN(.device = rig_device);
    assert_ok(xover_warm(inherited, xover_add_i32_kernel(), NULL));
    assert_ok(xover_buffer_create(inherited, sizeof queued, 1, &values.buffer));
    assert_ok(xover_buffer_upload(values.buffer, rig_device));
    assert_ok(xover_add_i32_with(inherited, QUEUED_N, values, 1, values, CALL(.event = &event)));
}

SCENARIO(exit_during_a_background_start_is_clean)
{
    assert_false(runs_on_device(OPEN(.start = XOVER_START_BACKGROUND), LARGE));
}

SCENARIO(dlclose_leaves_the_work_in_flight_to_finish)
{
    __typeof__(xover_open) *open_context;
    __typeof__(xover_add_i32_with) *add;
    xover_context *ctx;
    atexit(check_queued_calls_finished);
    void *library = dlopen(SHARED_LIBRARY, RTLD_NOW);
    FIND(library, "xover_open", open_context);
    FIND(library, "xover_add_i32_with", add);
    assert_int_equal(open_context(NULL, &ctx), XOVER_OK);
    queue_calls(ctx, add);
    assert_int_equal(dlclose(library), 0);
}

static void *use_and_unload_plugin(void *unused)
{
    (void)unused;
    xover_status (*square)(size_t, int32_t *);
    int32_t *out = rig_counting_array(4 * LARGE);
    void *plugin = dlopen(PLUGIN, RTLD_NOW);
    FIND(plugin, "plugin_square", square);
    assert_int_equal(square(4 * LARGE, out), XOVER_OK);
    assert_int_equal(out[1000], 1000000);
    assert_int_equal(dlclose(plugin), 0);
    assert_false(is_loaded(PLUGIN));
    rig_free_array(out);
    return NULL;
}

static void leave(void)
{
    _exit(0);
}

SCENARIO(an_unloaded_plugin_leaves_no_code_to_run_at_thread_exit_or_fork)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, use_and_unload_plugin, NULL), 0);
    pthread_join(thread, NULL);
    rig_in_child(leave);
}

static void run_shell(const char *script, const char *argument)
{
    pid_t child;
    char *words[] = {"sh", "-c", (char *)script, "sh", (char *)argument, NULL};
    assert_int_equal(posix_spawnp(&child, "sh", NULL, NULL, words, environ), 0);
    assert_int_equal(waitpid(child, NULL, 0), child);
}

SCENARIO(a_decimal_comma_changes_nothing)
{
    char folder[] = "/tmp/xover-locale-XXXXXX", trace[64], half[8];
    assert_non_null(mkdtemp(folder));
    run_shell("localedef -i de_DE -f ISO-8859-1 \"$1/comma\"", folder);
    snprintf(trace, sizeof trace, "%s/trace.json", folder);
    setenv("LOCPATH", folder, 1);
    setenv("XOVER_TRACE", trace, 1);
    if (!setlocale(LC_ALL, "comma"))
        fail_msg("%s", "localedef made no locale; install the package `locales`");

    rig_sql("INSERT INTO overrides (min_size, device) VALUES (1.5e6, 'cpu')");
    xover_context *ctx = OPEN();
    assert_true(runs_on_device(ctx, 1499999));
    assert_false(runs_on_device(ctx, 1500000));
    xover_close(ctx);

    snprintf(half, sizeof half, "%.1f", 0.5);
    assert_string_equal(half, "0,5");
    json_t *events = json_load_file(trace, 0, NULL);
    run_shell("rm -r \"$1\"", folder);
    assert_true(json_array_size(events) >= 5);
    json_decref(events);
}

#ifdef _OPENMP
SCENARIO(calls_work_inside_an_openmp_region)
{
    xover_context *ctx = OPEN();
#pragma omp parallel for num_threads(4)
    for (int i = 0; i < 8; i++) {
        size_t n = i % 2 ? LARGE / 4 : 100;
        int32_t *values = rig_counting_array(n);
        assert_ok(xover_add_i32_with(ctx, n, xover_array(values), 7, xover_array(values),
                                     i % 2 ? CALL(.device = rig_device) : NULL));
        assert_counts_from(values, n, 7);
        rig_free_array(values);
        square_on_all_cores(ctx);
    }
    assert_int_equal(xover_count(ctx, XOVER_COUNT_CALLS, NULL), 16);
    assert_int_equal(xover_count(ctx, XOVER_COUNT_CALLS, rig_device), 4);
    xover_close(ctx);
}
#endif

static long count_wakings(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw + usage.ru_nivcsw;
}

/* Whether, in some tenth of a second, no thread but this one used the CPU or woke. */
static bool falls_idle(void)
{
    for (int attempt = 0; attempt < 50; attempt++) {
        long wakings = count_wakings();
        clock_t start = clock();
        usleep(100000);
        if (clock() - start < CLOCKS_PER_SEC / 1000 && count_wakings() - wakings <= 1)
            return true;
    }
    return false;
}

SCENARIO(an_idle_context_uses_no_cpu)
{
    xover_event *event;
    xover_context *ctx = OPEN();
    square_on_all_cores(ctx);
    assert_ok(xover_index_squares_i32_with(ctx, 10, xover_array(queued), CALL(.event = &event)));
    assert_ok(xover_event_wait(event));
    assert_true(falls_idle());
    xover_close(ctx);
}

SCENARIO(one_thread_is_a_cap_that_starts_none)
{
    size_t threads = rig_count_threads();
    xover_context *ctx = OPEN(.max_threads = 1);
    square_on_all_cores(ctx);
    assert_int_equal(rig_count_threads(), threads);
    xover_close(ctx);
}

static size_t heap_bytes(void)
{
    if (__sanitizer_get_current_allocated_bytes)
        return __sanitizer_get_current_allocated_bytes();
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

SCENARIO(a_million_changing_shapes_hold_memory_flat)
{
    enum {
        SIDE = 1000
    };
    static float in[SIDE * SIDE * 4];
    static uint8_t out[12];
    size_t settled_bytes = 0;
    xover_context *ctx = OPEN();
    for (size_t i = 0; i < SIDE * SIDE; i++) {
        xover_decision decision = {.struct_size = sizeof decision};
        assert_ok(xover_resize_bgr_u8(ctx, 1 + i % SIDE, 1 + i / SIDE, in, 16 * SIDE, 2, 2, out, 6,
                                      false));
        assert_ok(xover_decide(ctx, xover_add_i32_kernel(), (uint64_t[]){i + 1, 0}, NULL, NULL,
                               &decision));
        if (i == SIDE)
            settled_bytes = heap_bytes();
    }
    assert_in_range(heap_bytes(), 0, settled_bytes + 65536);
    xover_close(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(small_calls_load_no_driver_and_start_no_thread),
        RIG_TEST(a_child_forked_amid_calls_finishes_its_own_on_the_cpu),
        RIG_TEST(exit_finishes_the_work_in_flight),
        RIG_TEST(exit_waits_for_a_call_that_is_only_on_a_queue),
        RIG_TEST(exit_during_a_background_start_is_clean),
        RIG_TEST(dlclose_leaves_the_work_in_flight_to_finish),
        RIG_TEST(an_unloaded_plugin_leaves_no_code_to_run_at_thread_exit_or_fork),
        RIG_TEST(a_decimal_comma_changes_nothing),
#ifdef _OPENMP
        RIG_TEST(calls_work_inside_an_openmp_region),
#endif
        RIG_TEST(an_idle_context_uses_no_cpu),
        RIG_TEST(one_thread_is_a_cap_that_starts_none),
        RIG_TEST(a_million_changing_shapes_hold_memory_flat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
