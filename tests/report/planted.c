/* Publishes the made-up results that planted.h describes. */
#include "tests/report/planted.h"

#include "src/dispatch/choices.h"
#include "src/os/os.h"
#include "tuner/catalog.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    DEVICES = 3,
    CUDA = 1,
    SIZES = 21,         /* 16 to 16Mi */
    POINTS = 2 * SIZES, /* in both modes */
    OTHER_TILES = 3,
    MAX_CHOICES = 32
};

static const float NOISE = 0.04f;
static const char *const SCHEDULES[DEVICES] = {"plain threads=1", "tiled tile=256",
                                               "tiled tile=256"};

static void never_run(const xover_work *work)
{
    (void)work;
    fail();
}

static void never_run_items(const xover_work *work, size_t begin, size_t end)
{
    (void)begin, (void)end;
    never_run(work);
}

#define TILED(for_backend)                                                                   \
    {                                                                                        \
        .name = "tiled", .backend = (for_backend), .source = "/* never compiled */",         \
        .parameters = {{.name = "tile", .values = "256, 64, 128, 512, 1024"}}, .launches = { \
            {.entry = "halve", .groups = {"ceil_div(n, tile)"}, .group_size = {"tile"}}      \
        }                                                                                    \
    }

static const xover_variant VARIANTS[DEVICES] = {
    {.name = "plain", .version = "1", .function = never_run_items, .items = "n"},
    TILED(XOVER_CUDA),
    TILED(XOVER_OPENCL)};

static const xover_kernel HALVE = {
    .struct_size = sizeof(xover_kernel),
    .name = "test.halve",
    .dimensions = {{.name = "n"}, {.name = "reversed", .is_mode = true}},
    .arguments = {{.name = "in", .type = XOVER_I32, .access = XOVER_READ, .elements = "n"},
                  {.name = "out", .type = XOVER_I32, .access = XOVER_WRITE, .elements = "n"}},
    .reference = never_run,
    .series = {{"default", NULL, 16, 1 << 24}, {"reversed", "n = size, reversed = 1", 16, 1 << 24}},
    .variants = VARIANTS,
    .variant_count = DEVICES};

struct planted {
    uint64_t shapes[POINTS][2];
    char shape_texts[POINTS][SHAPE_TEXT_BYTES];
    struct snapshot_point points[DEVICES][POINTS];
    struct snapshot_contender contenders[DEVICES];
    struct store_timing timings[(DEVICES + OTHER_TILES) * POINTS];
    size_t timing_count;
    struct store_choice choices[MAX_CHOICES];
};

static double transfer_ns(double n)
{
    return 5000 + 0.2 * n;
}

static double run_ns(size_t device, const uint64_t *shape)
{
    double n = (double)shape[0];
    return device == CUDA ? 10000 + 0.1 * n : device ? 50000 + 2 * n : shape[1] ? n / 4 : n;
}

static struct store *open_this_machine(size_t device_count)
{
    struct machine machine;
    os_machine(&machine);
    struct store *store = open_machine(
        "x.db",
        &(struct store_machine){machine.fingerprint, machine.cpu, machine.gpus, machine.drivers},
        (struct store_device[]){CPU, BIG_GPU, {"opencl:0", "Soft", "CL 1", NULL, false, false}},
        device_count);
    struct transfer_point points[SIZES];
    for (int i = 0; i < SIZES; i++)
        points[i] = (struct transfer_point){4.0 * (16 << i), transfer_ns(16 << i)};
    struct snapshot_device measured = {.startup_ns = 2e8};
    measured.transfers[UPLOAD][HOST_PAGEABLE] = (struct transfer_curve){points, SIZES};
    measured.transfers[DOWNLOAD][HOST_PAGEABLE] = (struct transfer_curve){points, SIZES};
    for (size_t device = 1; device < device_count; device++)
        assert_true(store_put_device(store, device, &measured));
    return store;
}

static void add_timing(struct planted *planted, size_t device, size_t point, const char *schedule,
                       double factor)
{
    planted->timings[planted->timing_count++] = (struct store_timing){
        .device = device,
        .variant = device,
        .schedule = schedule,
        .shape = planted->shape_texts[point],
        .size = (double)planted->shapes[point][0],
        .resident = device != 0,
        .time = {
            .ns = factor * run_ns(device, planted->shapes[point]), .noise = NOISE, .samples = 7}};
}

static void add_device(struct planted *planted, size_t device, uint64_t variant_key)
{
    for (size_t i = 0; i < POINTS; i++) {
        double ns = run_ns(device, planted->shapes[i]), n = (double)planted->shapes[i][0];
        planted->points[device][i] = (struct snapshot_point){
            (float)ns, device ? (float)(ns + 2 * transfer_ns(n)) : 0, NOISE};
        add_timing(planted, device, i, SCHEDULES[device], 1);
        if (device != CUDA)
            continue;
        add_timing(planted, device, i, "tiled tile=64", 2.5);
        add_timing(planted, device, i, "tiled tile=128", 1.4);
        if (n >= 1 << 16)
            add_timing(planted, device, i, "tiled tile=512", 1.1);
    }
    planted->contenders[device] = (struct snapshot_contender){device,
                                                              SCHEDULES[device],
                                                              variant_key,
                                                              0,
                                                              POINTS,
                                                              (uint64_t *)planted->shapes,
                                                              planted->points[device]};
}

static size_t add_choices(struct planted *planted, struct store *store,
                          const struct description *description, size_t device_count)
{
    struct snapshot_kernel kernel = {.name = HALVE.name,
                                     .signature = description->signature,
                                     .revision = description->revision,
                                     .dimension_count = 2,
                                     .contenders = planted->contenders,
                                     .contender_count = device_count};
    struct computed_choice *choices;
    size_t count;
    assert_int_equal(
        choices_compute(description, store_devices(store), device_count, &kernel, &choices, &count),
        XOVER_OK);
    assert_in_range(count, 1, MAX_CHOICES);
    for (size_t i = 0; i < count; i++)
        planted->choices[i] =
            (struct store_choice){choices[i].choice, choices[i].low_size, choices[i].high_size};
    free(choices);
    return count;
}

void plant_halve(size_t device_count)
{
    static const char *const BACKENDS[DEVICES] = {"cpu", "cuda", "opencl"};
    struct description *description;
    if (description_create(&HALVE, &description))
        fail_msg("%s", xover_last_error());
    struct planted planted = {0};
    for (size_t i = 0; i < POINTS; i++) {
        planted.shapes[i][0] = UINT64_C(16) << i % SIZES;
        planted.shapes[i][1] = i / SIZES;
        shape_format(description, planted.shapes[i], planted.shape_texts[i]);
    }
    struct store_variant variants[DEVICES];
    for (size_t i = 0; i < DEVICES; i++)
        variants[i] = (struct store_variant){BACKENDS[i], VARIANTS[i].name,
                                             description->variants[i].key, NULL};
    for (size_t i = 0; i < device_count && i < DEVICES; i++)
        add_device(&planted, i, variants[i].key);
    struct store *store = open_this_machine(device_count);
    char *json = catalog_to_json(&HALVE);
    struct store_publication publication = {
        .kernel = {HALVE.name, description->signature, description->revision, json, variants,
                   DEVICES},
        .profile = {.name = "default"},
        .is_settled = true,
        .timings = planted.timings,
        .timing_count = planted.timing_count,
        .verdicts =
            &(struct store_verdict){CUDA, CUDA, "tiled tile=1024", "out[3] is 0, not 9", 0, 0},
        .verdict_count = device_count > CUDA,
        .dimension_count = 2,
        .contenders = planted.contenders,
        .contender_count = device_count,
        .choices = planted.choices,
        .choice_count = add_choices(&planted, store, description, device_count)};
    if (!store_publish(store, &publication))
        fail_msg("%s", store_error(store));
    store_close(store);
    free(json);
    description_destroy(description);
}
