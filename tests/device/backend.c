/* What device.h promises, checked of whichever back end's rig is linked. */
#include "tests/device/rig.h"

#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdalign.h>

enum {
    MEMORY_BYTES = 4096
};

static void *memory;

static int allocate(void **state)
{
    (void)state;
    return (int)the.backend->allocate(the.device, MEMORY_BYTES, &memory);
}

static int release(void **state)
{
    (void)state;
    the.backend->release(the.device, memory);
    return 0;
}

static bool is_oclgrind(const struct device_info *info)
{
    return strstr(info->driver, "Oclgrind") != NULL;
}

/* Launches an entry whose only argument is the memory, on a copy of the data. */
static void run_on(const char *name, struct launch launch, void *data, size_t bytes)
{
    struct transfer transfer = packed(data, memory, bytes);
    launch.argument_count = 1;
    launch.arguments[0] = &memory;
    launch.argument_bytes[0] = sizeof memory;
    assert_ok(the.backend->upload(the.device, the.queue, &transfer));
    assert_ok(the.backend->launch(the.device, the.queue, entry_named(name), &launch));
    assert_ok(the.backend->download(the.device, the.queue, &transfer));
    assert_ok(the.backend->wait(the.device, the.queue));
}

static void devices_are_described_alike_each_time(void **state)
{
    (void)state;
    struct device_info again[MAX_BACKEND_DEVICES];
    size_t count;
    assert_ok(the.backend->list(again, &count));
    assert_int_equal(count, the.device_count);
    for (size_t i = 0; i < count; i++) {
        const struct device_info *info = &the.devices[i];
        assert_string_equal(info->name, again[i].name);
        assert_string_equal(info->uuid, again[i].uuid);
        assert_true(info->usable && *info->name && *info->driver);
        assert_in_range(info->max_allocation_bytes, MEMORY_BYTES, info->memory_bytes);
        assert_true(info->max_group_size >= GROUP_SIZE && info->max_local_bytes > 0);
        if (is_oclgrind(info))
            assert_false(info->is_gpu || info->shares_host_memory);
    }
    struct device *device;
    void *queue;
    assert_fails(the.backend->open(count, NULL, &device, &queue), XOVER_ERROR_UNAVAILABLE,
                 "there is no");
}

static void every_device_runs_a_kernel(void **state)
{
    (void)state;
    for (size_t i = 0; i < the.device_count; i++) {
        struct device *device;
        void *queue;
        struct program_source source = rig_source(true); /* the image may be for another GPU */
        assert_ok(the.backend->open(i, NULL, &device, &queue));
        assert_builds_and_adds(device, queue, &source);
        assert_false(the.backend->is_lost(device));
        the.backend->close(device);
    }
}

static void a_grid_has_three_axes(void **state)
{
    (void)state;
    uint32_t out[4][6][8] = {0};
    run_on("place", (struct launch){.groups = {2, 3, 4}, .group_size = {4, 2, 1}}, out, sizeof out);
    for (size_t z = 0; z < 4; z++)
        for (size_t y = 0; y < 6; y++)
            for (size_t x = 0; x < 8; x++)
                assert_int_equal(out[z][y][x], x + 10 * y + 100 * z);
}

static void a_group_shares_local_memory(void **state)
{
    (void)state;
    uint32_t data[8] = {0, 1, 2, 3, 4, 5, 6, 7}, expected[8] = {3, 2, 1, 0, 7, 6, 5, 4};
    struct launch launch = {
        .groups = {2, 1, 1}, .group_size = {4, 1, 1}, .local_bytes = 16, .has_local = true};
    run_on("reverse", launch, data, sizeof data);
    assert_memory_equal(data, expected, sizeof data);
}

static void arithmetic_is_unfused_and_rounded_as_on_the_host(void **state)
{
    (void)state;
    /* The product is 1 - 2^-26, which rounds to 1 unless it is fused with the sum. */
    float v[5] = {1 + 0x1p-13F, 1 - 0x1p-13F, -1, 1, 3};
    run_on("arithmetic", (struct launch){.groups = {1, 1, 1}, .group_size = {1, 1, 1}}, v,
           sizeof v);
    assert_true(v[0] == 0);
    assert_true(v[3] == 0x1.555556p-2F);
}

static void check_padded_copy(size_t host_stride, size_t memory_stride)
{
    enum {
        ROW_BYTES = 5,
        ROWS = 3,
        BYTES = 64
    };
    uint8_t from[BYTES], on_device[BYTES], back[BYTES];
    for (size_t i = 0; i < BYTES; i++)
        from[i] = (uint8_t)i;
    memset(on_device, 0xdd, BYTES);
    memset(back, 0xbb, BYTES);
    struct transfer whole = packed(on_device, memory, BYTES);
    struct transfer up = {from, host_stride, memory, memory_stride, ROW_BYTES, ROWS, 0};
    struct transfer down = {back, host_stride, memory, memory_stride, ROW_BYTES, ROWS, 0};
    assert_ok(the.backend->upload(the.device, the.queue, &whole));
    assert_ok(the.backend->upload(the.device, the.queue, &up));
    assert_ok(the.backend->download(the.device, the.queue, &down));
    assert_ok(the.backend->download(the.device, the.queue, &whole));
    assert_ok(the.backend->wait(the.device, the.queue));
    for (size_t i = 0; i < BYTES; i++) {
        size_t row = i / memory_stride, column = i % memory_stride;
        assert_int_equal(on_device[i],
                         row < ROWS && column < ROW_BYTES ? row * host_stride + column : 0xdd);
        assert_int_equal(back[i], i / host_stride < ROWS && i % host_stride < ROW_BYTES ? i : 0xbb);
    }
}

static void bytes_between_rows_are_never_written(void **state)
{
    (void)state;
    check_padded_copy(5, 5);
    check_padded_copy(9, 5);
    check_padded_copy(5, 8);
    check_padded_copy(7, 7);
    check_padded_copy(11, 6);
}

static void pinned_memory_keeps_its_bytes_and_can_be_copied(void **state)
{
    (void)state;
    static alignas(4096) uint8_t host[2][MEMORY_BYTES];
    memset(host[0], 0x5a, MEMORY_BYTES);
    void *pin;
    assert_ok(the.backend->pin(the.device, host, sizeof host, &pin));
    struct transfer up = packed(host[0], memory, MEMORY_BYTES);
    struct transfer down = packed(host[1], memory, MEMORY_BYTES);
    assert_ok(the.backend->upload(the.device, the.queue, &up));
    assert_ok(the.backend->download(the.device, the.queue, &down));
    assert_ok(the.backend->wait(the.device, the.queue));
    the.backend->unpin(the.device, pin);
    assert_int_equal(host[1][0], 0x5a);
    assert_memory_equal(host[0], host[1], MEMORY_BYTES);
}

static void an_image_needs_no_source(void **state)
{
    (void)state;
    struct program_source source = rig_source(true);
    source.text = "this is not a program";
    assert_builds_and_adds(the.device, the.queue, &source);
}

static void a_refused_image_falls_back_to_the_source(void **state)
{
    (void)state;
    static const char junk[256] = "this is not an image";
    struct program_source source = rig_source(false);
    source.image = junk;
    source.image_bytes = sizeof junk;
    assert_builds_and_adds(the.device, the.queue, &source);
}

static void a_build_error_carries_the_log_with_the_authors_line(void **state)
{
    (void)state;
    struct program_source source = {.name = "faulty", .text = "\n\nmisspelt x;\n"};
    struct program *program;
    assert_fails(the.backend->build(the.device, &source, &program), XOVER_ERROR_DEVICE, "misspelt");
    const char *place = rig.backend == XOVER_CUDA ? "faulty(3)" : "faulty:3:";
    assert_non_null(strstr(xover_last_error(), place));
    assert_false(the.backend->is_lost(the.device));
}

static void an_entry_is_found_once_or_named_as_missing(void **state)
{
    (void)state;
    struct entry *entry;
    assert_ptr_equal(entry_named("add"), entry_named("add"));
    assert_fails(the.backend->find_entry(the.program, "subtract", &entry), XOVER_ERROR_DESCRIPTION,
                 "subtract");
}

static xover_status check_launch(const char *name, const struct launch *launch)
{
    return the.backend->check_launch(the.device, entry_named(name), launch);
}

static void geometry_beyond_the_device_is_unavailable(void **state)
{
    (void)state;
    uint64_t n = 1;
    uint32_t addend = 1;
    size_t most_items = the.devices[0].max_group_size;
    const struct launch good = add_launch(&memory, &n, &addend);
    struct launch launch = good;
    launch.group_size[0] = most_items + 1;
    assert_fails(check_launch("add", &launch), XOVER_ERROR_UNAVAILABLE, "along x");
    launch.group_size[0] = most_items / 2;
    launch.group_size[1] = 4;
    assert_fails(check_launch("add", &launch), XOVER_ERROR_UNAVAILABLE, "for this entry");
    launch = good;
    launch.groups[1] = rig.backend == XOVER_CUDA ? 65536 : SIZE_MAX / 2;
    assert_fails(check_launch("add", &launch), XOVER_ERROR_UNAVAILABLE, "groups along y");
    launch = good;
    launch.argument_count = 1;
    launch.has_local = true;
    launch.local_bytes = the.devices[0].max_local_bytes + 1;
    assert_fails(check_launch("reverse", &launch), XOVER_ERROR_UNAVAILABLE, "local memory");
    assert_adds(the.device, the.queue, the.program, memory);
}

static void arguments_that_the_entry_does_not_take_are_refused(void **state)
{
    (void)state;
    uint64_t n = 1;
    uint32_t addend = 1;
    struct launch launch = add_launch(&memory, &n, &addend);
    launch.argument_count = 2;
    assert_fails(check_launch("add", &launch), XOVER_ERROR_DESCRIPTION, "takes 3 arguments");
    launch.argument_count = 3;
    launch.argument_bytes[1] = 4;
    assert_fails(check_launch("add", &launch), XOVER_ERROR_DESCRIPTION, "argument 2");
    assert_adds(the.device, the.queue, the.program, memory);
}

static void running_out_of_memory_leaves_the_device_good(void **state)
{
    (void)state;
    void *huge;
    assert_fails(the.backend->allocate(the.device, the.devices[0].memory_bytes + 1, &huge),
                 XOVER_ERROR_MEMORY, "");
    assert_false(the.backend->is_lost(the.device));
    assert_adds(the.device, the.queue, the.program, memory);
}

static void a_device_opened_twice_has_one_context_and_ordered_queues(void **state)
{
    (void)state;
    struct device *second;
    void *queue;
    struct foreign place;
    assert_ok(the.backend->open(0, NULL, &second, &queue));
    assert_ok(the.backend->locate(memory, MEMORY_BYTES, &queue, &place));
    assert_int_equal(place.index, 0);
    assert_null(place.context);

    uint32_t before[1000] = {0}, after[1000] = {0}, addend = 1;
    uint64_t n = XOVER_COUNT(before);
    struct transfer up = packed(before, memory, sizeof before);
    struct transfer down = packed(after, memory, sizeof after);
    struct launch launch = add_launch(&memory, &n, &addend);
    assert_ok(the.backend->upload(the.device, the.queue, &up));
    for (int i = 0; i < 10; i++)
        assert_ok(the.backend->launch(the.device, the.queue, entry_named("add"), &launch));
    assert_ok(the.backend->order(second, the.queue, queue));
    assert_ok(the.backend->download(second, queue, &down));
    assert_ok(the.backend->wait(second, queue));
    the.backend->close(second);
    for (size_t i = 0; i < n; i++)
        assert_int_equal(after[i], 10 * STEP);
}

static void an_event_orders_another_queue_and_can_be_reused(void **state)
{
    (void)state;
    void *queue, *event = NULL;
    uint32_t before[1000] = {0}, after[1000] = {0}, addend = 1;
    uint64_t n = XOVER_COUNT(before);
    struct transfer up = packed(before, memory, sizeof before);
    struct transfer down = packed(after, memory, sizeof after);
    struct launch launch = add_launch(&memory, &n, &addend);
    assert_ok(the.backend->create_queue(the.device, &queue));
    assert_ok(the.backend->upload(the.device, the.queue, &up));
    for (uint32_t round = 1; round <= 2; round++) {
        assert_ok(the.backend->launch(the.device, the.queue, entry_named("add"), &launch));
        assert_ok(the.backend->record(the.device, the.queue, &event));
        assert_ok(the.backend->follow(the.device, queue, event));
        assert_ok(the.backend->download(the.device, queue, &down));
        assert_ok(the.backend->record(the.device, queue, &event));
        if (round == 1)
            assert_ok(the.backend->wait_event(the.device, event));
        for (bool is_done = round == 1; !is_done;)
            assert_ok(the.backend->poll_event(the.device, event, &is_done));
        assert_int_equal(after[n - 1], round * STEP);
    }
    the.backend->release_event(the.device, event);
    the.backend->destroy_queue(the.device, queue);
}

static void the_applications_memory_is_used_in_its_own_context(void **state)
{
    (void)state;
    struct application application;
    rig.create_application(&application, MEMORY_BYTES);
    struct foreign place;
    assert_ok(the.backend->locate(application.memory, MEMORY_BYTES, &application.queue, &place));
    assert_int_equal(place.index, 0);
    assert_ptr_equal(place.context, application.context);

    struct device *device;
    void *own_queue;
    struct program *program;
    struct program_source source = rig_source(true);
    xover_work work = {0};
    assert_ok(the.backend->open(place.index, place.context, &device, &own_queue));
    assert_ok(the.backend->build(device, &source, &program));
    assert_adds(device, application.queue, program, application.memory);
    assert_ok(the.backend->enter(device, &work));
    the.backend->leave(device);
    assert_ptr_equal(work.context, application.context);
    the.backend->destroy_program(program);
    the.backend->close(device);
    rig.destroy_application(&application);
}

static void memory_that_is_not_the_queues_is_refused(void **state)
{
    (void)state;
    struct application application;
    struct foreign place;
    uint32_t host[16] = {1, 2, 3};
    void **queue = &application.queue;
    rig.create_application(&application, MEMORY_BYTES);
    assert_fails(the.backend->locate(host, sizeof host, queue, &place), XOVER_ERROR_ARGUMENT,
                 "is not");
    assert_fails(the.backend->locate(NULL, 1, queue, &place), XOVER_ERROR_ARGUMENT, "is not");
    assert_fails(the.backend->locate(application.memory, 1 << 30, queue, &place),
                 XOVER_ERROR_ARGUMENT, "1073741824 are needed");
    assert_fails(the.backend->locate(memory, MEMORY_BYTES, queue, &place), XOVER_ERROR_ARGUMENT,
                 "of another");
    rig.destroy_application(&application);
}

enum {
    CALLERS = 4,
    LAUNCHES = 100
};

struct caller {
    struct entry *entry;
    void *memory;
    uint32_t addend, sum;
    xover_status status;
};

static void *add_often(void *data)
{
    struct caller *caller = data;
    uint64_t n = 1;
    struct transfer transfer = packed(&caller->sum, caller->memory, sizeof caller->sum);
    struct launch launch = add_launch(&caller->memory, &n, &caller->addend);
    xover_status status = the.backend->upload(the.device, the.queue, &transfer);
    for (int i = 0; !status && i < LAUNCHES; i++)
        status = the.backend->launch(the.device, the.queue, caller->entry, &launch);
    if (!status)
        status = the.backend->download(the.device, the.queue, &transfer);
    caller->status = status ? status : the.backend->wait(the.device, the.queue);
    return NULL;
}

static void threads_that_share_an_entry_keep_their_own_arguments(void **state)
{
    (void)state;
    if (is_oclgrind(&the.devices[0]))
        skip(); /* its queues are not thread-safe */
    struct caller callers[CALLERS];
    pthread_t threads[CALLERS];
    for (uint32_t i = 0; i < CALLERS; i++) {
        callers[i] = (struct caller){.entry = entry_named("add"), .addend = i + 1};
        assert_ok(the.backend->allocate(the.device, sizeof(uint32_t), &callers[i].memory));
        assert_int_equal(pthread_create(&threads[i], NULL, add_often, &callers[i]), 0);
    }
    for (size_t i = 0; i < CALLERS; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < CALLERS; i++) {
        the.backend->release(the.device, callers[i].memory);
        assert_ok(callers[i].status);
        assert_int_equal(callers[i].sum, LAUNCHES * callers[i].addend * STEP);
    }
}

/* cmocka sets and restores some handlers around each test, so this runs outside of it, and first:
 * drivers make their changes once. */
static size_t changes_to_process;

static void load_compile_and_launch(void)
{
    struct sigaction before[NSIG] = {0}, after;
    stack_t stack_before, stack_after;
    signal(SIGFPE, SIG_IGN); /* at SIG_DFL, it is left to the driver */
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &before[number]);
    sigaltstack(NULL, &stack_before);
    fesetround(FE_DOWNWARD);

    open_fixture(NULL);
    struct program_source source = rig_source(false);
    assert_builds_and_adds(the.device, the.queue, &source);

    for (int number = 1; number < NSIG; number++)
        if (sigaction(number, NULL, &after) == 0)
            changes_to_process += after.sa_handler != before[number].sa_handler;
    sigaltstack(NULL, &stack_after);
    changes_to_process += stack_after.ss_sp != stack_before.ss_sp;
    changes_to_process += fegetround() != FE_DOWNWARD;
    fesetround(FE_TONEAREST);
}

static void signal_handlers_and_rounding_are_left_as_they_were(void **state)
{
    (void)state;
    assert_int_equal(changes_to_process, 0);
}

#define DEVICE_TEST(test) cmocka_unit_test_setup_teardown(test, allocate, release)

int main(void)
{
    load_compile_and_launch();
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(signal_handlers_and_rounding_are_left_as_they_were),
        DEVICE_TEST(devices_are_described_alike_each_time),
        DEVICE_TEST(every_device_runs_a_kernel),
        DEVICE_TEST(a_grid_has_three_axes),
        DEVICE_TEST(a_group_shares_local_memory),
        DEVICE_TEST(arithmetic_is_unfused_and_rounded_as_on_the_host),
        DEVICE_TEST(bytes_between_rows_are_never_written),
        DEVICE_TEST(pinned_memory_keeps_its_bytes_and_can_be_copied),
        DEVICE_TEST(an_image_needs_no_source),
        DEVICE_TEST(a_refused_image_falls_back_to_the_source),
        DEVICE_TEST(a_build_error_carries_the_log_with_the_authors_line),
        DEVICE_TEST(an_entry_is_found_once_or_named_as_missing),
        DEVICE_TEST(geometry_beyond_the_device_is_unavailable),
        DEVICE_TEST(arguments_that_the_entry_does_not_take_are_refused),
        DEVICE_TEST(running_out_of_memory_leaves_the_device_good),
        DEVICE_TEST(a_device_opened_twice_has_one_context_and_ordered_queues),
        DEVICE_TEST(an_event_orders_another_queue_and_can_be_reused),
        DEVICE_TEST(the_applications_memory_is_used_in_its_own_context),
        DEVICE_TEST(memory_that_is_not_the_queues_is_refused),
        DEVICE_TEST(threads_that_share_an_entry_keep_their_own_arguments),
    };
    return cmocka_run_group_tests(tests, NULL, close_fixture);
}
