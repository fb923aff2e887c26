/* Described kernels that adapt, on the modelled device. Every time here is modelled. */
#include "tests/call/rig.h"
#include "tests/modelled/device.h"

#include "src/runtime/context.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    CALLS = 20000,
    LEAST = 20,
    MOST = 2000000
};

/* As calibration would find them. The device wins from about 12,000 elements. */
static const struct world WORLD = {.transfer_ns = 7000,
                                   .upload_ns_per_byte = 0.03,
                                   .download_ns_per_byte = 0.03,
                                   .lines = {{false, NULL, 50, 2}, {true, NULL, 6000, 0.1}}};

static _Thread_local double cpu_clock_ns;
static double other_work; /* the other job's time on the device, for each of ours */
static int32_t in[MOST], out[MOST];

static uint64_t modelled_clock(void)
{
    return (uint64_t)(cpu_clock_ns + modelled_now_ns());
}

/* It only takes time, so that large calls are quick. */
static void on_cpu(const xover_work *work, size_t begin, size_t end)
{
    (void)begin, (void)end;
    cpu_clock_ns += 50 + 2 * (double)work->shape[0];
}

static void never_run(const xover_work *work)
{
    (void)work;
}

static void on_device(const struct launch *launch)
{
    double n = (double)*(const uint64_t *)launch->arguments[2];
    double alone_ns = 20000 + 0.34 * n;
    modelled_touch(NULL, (size_t)((0.1 * n + other_work * alone_ns) * modelled.model.memory_rate),
                   false);
}

static modelled_entry *find_entry(const char *name)
{
    (void)name;
    return on_device;
}

static const xover_variant VARIANTS[] = {
    {.name = "plain", .version = "1", .function = on_cpu},
    {.name = "plain",
     .backend = XOVER_MODELLED,
     .source = "work",
     .launches = {{.entry = "work", .groups = {"(n + 255) / 256"}, .group_size = {"256"}}}}};

static xover_kernel kernel = {
    .struct_size = sizeof(xover_kernel),
    .name = "test.work",
    .dimensions = {{.name = "n"}},
    .arguments = {{.name = "in", .type = XOVER_I32, .access = XOVER_READ, .elements = "n"},
                  {.name = "out", .type = XOVER_I32, .access = XOVER_WRITE, .elements = "n"}},
    .reference = never_run,
    .series = {{.name = "default", .min_size = 1, .max_size = 1 << 24}},
    .variants = VARIANTS,
    .variant_count = XOVER_COUNT(VARIANTS)};

static const xover_kernel *called;

static int set_up(void **state)
{
    modelled = (struct modelled_settings){
        .model = MODELLED_H100, .find_entry = find_entry, .skips_copies = true};
    modelled.model.pageable_up = modelled.model.pageable_down = 1 / WORLD.upload_ns_per_byte;
    called = &kernel;
    other_work = kernel.relative_tolerance = 0;
    return rig_set_up(state) || unsetenv("XOVER_LEARN");
}

static xover_context *open_planted(xover_learning learning)
{
    rig_plant(called, WORLD);
    xover_context *ctx = OPEN(.learning = learning);
    ctx->clock = modelled_clock;
    assert_ok(xover_warm(ctx, called, rig_device));
    return ctx;
}

static double time_call(xover_context *ctx, uint64_t n, const xover_call_options *options)
{
    uint64_t start_ns = modelled_clock();
    assert_ok(
        xover_call(ctx, called, &n, (xover_value[]){xover_array(in), xover_array(out)}, options));
    return (double)(modelled_clock() - start_ns);
}

/* Over the better of the two forced calls, at each of 200 sizes that span five decades. */
static double regret(xover_context *ctx, uint64_t *seed)
{
    enum {
        SIZES = 200
    };
    uint64_t sizes[SIZES];
    double best_ns[SIZES], total_ns = 0, least_ns = 0;
    for (size_t i = 0; i < SIZES; i++) {
        sizes[i] = (uint64_t)(LEAST * pow((double)MOST / LEAST, (double)i / SIZES));
        time_call(ctx, sizes[i], CALL(.device = rig_device));
        best_ns[i] = fmin(time_call(ctx, sizes[i], CALL(.device = "cpu")),
                          time_call(ctx, sizes[i], CALL(.device = rig_device)));
    }
    for (size_t call = 0; call < CALLS; call++) {
        size_t i = rig_random(seed) % SIZES;
        total_ns += time_call(ctx, sizes[i], NULL);
        least_ns += best_ns[i];
    }
    return total_ns / least_ns;
}

/* Which shapes share a place in the cache, and so which calls are timed, depends on the kernel's
 * address. This takes the mean over a few fixed ones. */
static void calls_leave_an_occupied_device_and_come_back(void **state)
{
    (void)state;
    const uint64_t runs = 3;
    xover_kernel *copies = mmap((void *)0x10000000, runs * sizeof kernel, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    assert_true(copies != MAP_FAILED);
    double idle = 0, occupied = 0, after = 0;
    for (uint64_t run = 1; run <= runs; run++) {
        uint64_t seed = run;
        called = memcpy(&copies[run - 1], &kernel, sizeof kernel);
        xover_context *ctx = open_planted(XOVER_LEARN_EXACT);
        idle += regret(ctx, &seed) / (double)runs;
        assert_int_equal(xover_count(ctx, XOVER_COUNT_ADAPTATIONS, NULL), 0);
        other_work = 19;
        occupied += regret(ctx, &seed) / (double)runs;
        assert_true(xover_count(ctx, XOVER_COUNT_ADAPTATIONS, "cpu") > 0);
        other_work = 0;
        after += regret(ctx, &seed) / (double)runs;
        assert_true(xover_count(ctx, XOVER_COUNT_ADAPTATIONS, rig_device) > 0);
        xover_close(ctx);
    }
    print_message("Modelled regret: %.3f idle, %.3f occupied, %.3f after\n", idle, occupied, after);
    assert_true(idle <= 1.01 && occupied <= 1.05 && after <= 1.05);
}

static size_t calls_on_cpu(xover_context *ctx, const xover_call_options *options)
{
    uint64_t before = xover_count(ctx, XOVER_COUNT_CALLS, "cpu");
    for (size_t i = 0; i < 100; i++)
        time_call(ctx, LARGE, options);
    return xover_count(ctx, XOVER_COUNT_CALLS, "cpu") - before;
}

static void nothing_is_tried_while_the_prediction_holds(void **state)
{
    (void)state;
    xover_context *ctx = open_planted(XOVER_LEARN_EXACT);
    for (int round = 0; round < 50; round++) {
        assert_int_equal(calls_on_cpu(ctx, NULL), 0);
        other_work = 19; /* for one call */
        time_call(ctx, LARGE, NULL);
        other_work = 0;
    }
    xover_close(ctx);
}

static void a_move_is_told_with_its_cause(void **state)
{
    (void)state;
    char trace[4200], command[8500];
    snprintf(trace, sizeof trace, "%.4096s.json", rig_database);
    setenv("XOVER_TRACE", trace, true);
    xover_context *ctx = open_planted(XOVER_LEARN_EXACT);
    unsetenv("XOVER_TRACE");
    xover_decision ran = {.struct_size = sizeof ran};
    time_call(ctx, LARGE, CALL(.decision = &ran));
    assert_int_equal(ran.adaptation, XOVER_ADAPTATION_NONE);
    other_work = 19;
    for (int i = 0; i < 4; i++)
        time_call(ctx, LARGE, CALL(.decision = &ran));
    assert_string_equal(ran.device, "cpu");
    assert_int_equal(ran.source, XOVER_SOURCE_MEASURED);
    assert_int_equal(ran.adaptation, XOVER_ADAPTATION_MOVED);
    assert_near((double)ran.slowdown, 20, 4);
    assert_int_equal(xover_count(ctx, XOVER_COUNT_ADAPTATIONS, NULL), 1);
    for (int i = 0; i < 100 && ran.adaptation == XOVER_ADAPTATION_MOVED; i++)
        time_call(ctx, LARGE, CALL(.decision = &ran));
    assert_int_equal(ran.adaptation, XOVER_ADAPTATION_EXPERIMENT);
    assert_string_equal(ran.device, rig_device);
    xover_close(ctx);
    snprintf(command, sizeof command, "grep -q 'adapt.*calibrated\":\"modelled:0 plain' '%s'",
             trace);
    assert_int_equal(system(command), 0);
    unlink(trace);
}

/* Whether an occupied device drives calls to the CPU. It closes the context. */
static bool adapts(xover_context *ctx, const xover_call_options *options)
{
    other_work = 19;
    size_t moved = calls_on_cpu(ctx, options);
    xover_close(ctx);
    assert_true(moved == 0 || moved > 80);
    return moved > 0;
}

static void an_inexact_kernel_adapts_only_when_asked(void **state)
{
    (void)state;
    kernel.relative_tolerance = 1e-6;
    assert_false(adapts(open_planted(XOVER_LEARN_EXACT), NULL));
    assert_true(adapts(open_planted(XOVER_LEARN_INEXACT), NULL));
}

static void forcing_overrides_and_the_switches_stop_it(void **state)
{
    (void)state;
    assert_true(adapts(open_planted(XOVER_LEARN_EXACT), NULL));
    assert_false(adapts(open_planted(XOVER_LEARN_EXACT), CALL(.device = rig_device)));
    assert_false(adapts(open_planted(XOVER_LEARN_OFF), NULL));
    setenv("XOVER_LEARN", "0", true);
    assert_false(adapts(open_planted(XOVER_LEARN_INEXACT), NULL));
    setenv("XOVER_LEARN", "1", true);
    rig_sql("INSERT INTO overrides (device) VALUES ('modelled:0')");
    assert_false(adapts(open_planted(XOVER_LEARN_EXACT), NULL));
}

static void a_rejected_runner_up_is_never_tried(void **state)
{
    (void)state;
    struct world world = WORLD;
    world.verdicts[0] = (struct planted_verdict){false, "plain", "wrong result"};
    rig_plant(called, world);
    xover_context *ctx = OPEN();
    ctx->clock = modelled_clock;
    assert_ok(xover_warm(ctx, called, rig_device));
    assert_false(adapts(ctx, NULL));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, rig_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(calls_leave_an_occupied_device_and_come_back),
        TEST(nothing_is_tried_while_the_prediction_holds),
        TEST(a_move_is_told_with_its_cause),
        TEST(an_inexact_kernel_adapts_only_when_asked),
        TEST(forcing_overrides_and_the_switches_stop_it),
        TEST(a_rejected_runner_up_is_never_tried),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
