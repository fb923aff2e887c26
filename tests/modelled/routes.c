/* Calibrates on modelled machines, and checks the routes that calls then take. The program is its
 * own worker, which the linker gives the virtual clock. Every time here is modelled. */
#include "src/api/inspect.h"
#include "tests/call/rig.h"
#include "tests/modelled/add.h"

#include <stdio.h>
#include <xover/tuner.h>

struct load_meter;
struct worker;

enum {
    STREAMED = (256 << 20) / 12 /* elements in a call of 256 MB */
};

static const struct gpu_model *const MODELS[] = {&MODELLED_H100, &MODELLED_GH200, &MODELLED_LAPTOP};
static bool is_worker = true;

uint64_t __real_os_now_ns(void);
uint64_t __wrap_os_now_ns(void);
uint64_t __wrap_os_now_ns(void)
{
    return is_worker ? (uint64_t)modelled_now_ns() : __real_os_now_ns();
}

void __wrap_load_meter_update(struct load_meter *meter);
void __wrap_load_meter_update(struct load_meter *meter)
{
    (void)meter;
}

/* Only verifying needs the bytes themselves. */
xover_status __real_serve_verify(struct worker *worker);
xover_status __wrap_serve_verify(struct worker *worker);
xover_status __wrap_serve_verify(struct worker *worker)
{
    modelled.skips_copies = false;
    xover_status status = __real_serve_verify(worker);
    modelled.skips_copies = true;
    return status;
}

static void use_model(const char *name)
{
    for (size_t i = 0; i < XOVER_COUNT(MODELS); i++)
        if (name && strcmp(name, MODELS[i]->name) == 0)
            modelled = (struct modelled_settings){
                .model = *MODELS[i], .find_entry = add_find_entry, .skips_copies = true};
}

/* Of a second call, which has no start-up left to pay. */
static double time_ns(xover_context *ctx, size_t n, bool is_pinned, const char *schedule)
{
    const xover_call_options *options = CALL(.device = rig_device, .schedule = schedule);
    add_time_ns(ctx, n, is_pinned, options);
    return add_time_ns(ctx, n, is_pinned, options);
}

/* These calls were written by hand, and timed on an H100. */
static void the_model_gives_the_time_of_each_route_on_an_h100(void **state)
{
    (void)state;
    static const struct {
        bool is_pinned;
        const char *schedule;
        double ns[2]; /* at 1M and 64M elements; 0 if it was not timed */
    } measured[] = {{false, "plain", {1.65e6, 107e6}},
                    {false, "staging=1 zero_copy=1 block_kb=16384", {2.55e6}},
                    {false, "staging=1", {2.24e6, 142e6}},
                    {false, "staging=8", {0.60e6, 24e6}},
                    {true, "plain", {0.30e6, 17e6}},
                    {true, "parts=8", {0.29e6, 16e6}},
                    {true, "zero_copy=1", {0.20e6, 12e6}}};
    use_model(MODELLED_H100.name);
    xover_context *ctx = OPEN();
    for (size_t i = 0; i < XOVER_COUNT(measured); i++) {
        for (size_t j = 0; j < 2 && measured[i].ns[j] > 0; j++) {
            size_t n = j ? 1 << 26 : 1 << 20;
            double ratio =
                time_ns(ctx, n, measured[i].is_pinned, measured[i].schedule) / measured[i].ns[j];
            printf("modelled over measured, %s, %s, n=%zu: %.2f\n",
                   measured[i].is_pinned ? "pinned" : "pageable", measured[i].schedule, n, ratio);
            assert_near(ratio, 1, 0.25);
        }
    }
    xover_close(ctx);
}

/* The time of the slowest stage, by whichever way makes that least. */
static double bound_ns(double n, bool is_pinned)
{
    const struct gpu_model *model = &modelled.model;
    double up = 8 * n, down = 4 * n, all = up + down;
    double copied =
        fmax(fmax(up / model->pinned_up, down / model->pinned_down), all / model->both_ways);
    double pinned = fmin(copied, fmax(up / model->mapped_rate, all / model->mapped_both_ways));
    double direct =
        fmax(fmax(up / model->pageable_up, down / model->pageable_down), all / model->both_ways);
    return is_pinned ? pinned : fmin(direct, fmax(pinned, all / model->host_rate));
}

static void check_streaming(size_t max_device_bytes)
{
    xover_context *ctx = OPEN(.max_device_bytes = max_device_bytes);
    for (int is_pinned = 0; is_pinned < 2; is_pinned++) {
        xover_decision ran = {.struct_size = sizeof ran};
        double share = bound_ns(STREAMED, is_pinned) / time_ns(ctx, STREAMED, is_pinned, NULL);
        add_time_ns(ctx, STREAMED, is_pinned, CALL(.device = rig_device, .decision = &ran));
        printf("modelled %s, 256 MB, %s%s: %.0f%% of its slowest stage, by %s\n",
               modelled.model.name, is_pinned ? "pinned" : "pageable",
               max_device_bytes ? ", ten times the device" : "", 100 * share, ran.schedule);
        assert_true(share >= 0.85 && share <= 1);
    }
    xover_close(ctx);
}

static void check_every_size(void)
{
    xover_context *ctx = OPEN();
    double worst = INFINITY;
    for (size_t n = 1; n < 2 * STREAMED; n += n / 2 + 1)
        for (int is_pinned = 0; is_pinned < 2; is_pinned++)
            worst =
                fmin(worst, time_ns(ctx, n, is_pinned, "plain") / time_ns(ctx, n, is_pinned, NULL));
    printf("modelled %s, any size: at least %.1f%% of the speed of an undivided call\n",
           modelled.model.name, 100 * worst);
    assert_true(worst >= 0.98);
    xover_close(ctx);
}

static double upload_ns(xover_context *ctx, void *data, size_t bytes)
{
    xover_buffer *buffer;
    assert_ok(xover_buffer_wrap(ctx, data, bytes, 1, 0, &buffer));
    double start_ns = modelled_now_ns();
    assert_ok(xover_buffer_upload(buffer, rig_device));
    double ns = modelled_now_ns() - start_ns;
    xover_buffer_destroy(buffer);
    return ns;
}

/* A buffer's copy is staged where calls' are, and no slower for it anywhere. */
static void check_buffers(double least_gain)
{
    const size_t bytes = 64 << 20;
    void *data = malloc(bytes);
    xover_context *ctx = OPEN();
    upload_ns(ctx, data, bytes);
    double gain = (double)bytes / modelled.model.pageable_up / upload_ns(ctx, data, bytes);
    printf("modelled %s, a buffer's upload: %.2f times a plain copy's speed\n", modelled.model.name,
           gain);
    assert_true(gain >= least_gain);
    xover_close(ctx);
    free(data);
}

static void check_model(const struct gpu_model *model, double least_staging_gain)
{
    setenv("MODELLED_GPU", model->name, true);
    use_model(model->name);
    const xover_kernel *kernel = &ADD;
    xover_calibrate_options options = {.struct_size = sizeof options,
                                       .database = rig_database,
                                       .devices = "cpu,modelled",
                                       .kernels = &kernel,
                                       .kernel_count = 1};
    assert_ok(xover_calibrate(&options));
    check_streaming(0);
    check_streaming(12 * (size_t)STREAMED / 10);
    check_every_size();
    check_buffers(least_staging_gain);
}

static void an_h100_fills_its_link(void **state)
{
    (void)state;
    static struct explanation explained;
    check_model(&MODELLED_H100, 3);
    xover_context *ctx = OPEN(.device = rig_device);
    xover_decision ran = {.struct_size = sizeof ran};
    char parts[32];
    assert_ok(explain_call(ctx, &ADD, (uint64_t[]){STREAMED}, "host", &explained));
    add_time_ns(ctx, STREAMED, false, CALL(.decision = &ran));
    snprintf(parts, sizeof parts, "parts=%zu ", explained.parts);
    assert_non_null(strstr(ran.schedule, parts));
    double saved_ns = time_ns(ctx, STREAMED, false, "plain") - time_ns(ctx, STREAMED, false, NULL);
    assert_near(explained.saved_ns / saved_ns, 1, 0.1);
    xover_close(ctx);
}

static void a_gh200_fills_its_link(void **state)
{
    (void)state;
    check_model(&MODELLED_GH200, 0.98);
}

static void a_laptop_fills_its_link(void **state)
{
    (void)state;
    check_model(&MODELLED_LAPTOP, 1.3);
}

int main(void)
{
    use_model(getenv("MODELLED_GPU"));
    xover_hand_over((const xover_kernel *const[]){&ADD}, 1);
    is_worker = false;
    const struct CMUnitTest tests[] = {
        RIG_TEST(the_model_gives_the_time_of_each_route_on_an_h100),
        RIG_TEST(an_h100_fills_its_link),
        RIG_TEST(a_gh200_fills_its_link),
        RIG_TEST(a_laptop_fills_its_link),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
