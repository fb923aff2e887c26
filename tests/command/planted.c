/* Made-up results for this machine, with a crossover at a known size. */
#include "src/core/description.h"
#include "src/dispatch/choices.h"
#include "src/os/os.h"
#include "tests/command/run.h"
#include "tuner/catalog.h"

#include <stdlib.h>

enum {
    POINTS = 21, /* 16 to 16Mi */
    MAX_CHOICES = 16
};

static struct store *open_this_machine(const char *gpu_name)
{
    struct machine machine;
    os_machine(&machine);
    struct store_device devices[] = {CPU, BIG_GPU};
    devices[1].name = gpu_name;
    struct store *store = open_machine(
        "x.db",
        &(struct store_machine){machine.fingerprint, machine.cpu, machine.gpus, machine.drivers},
        devices, 2);
    struct transfer_point points[POINTS];
    for (int i = 0; i < POINTS; i++)
        points[i] = (struct transfer_point){4.0 * (16 << i), 5000 + 0.2 * (16 << i)};
    struct snapshot_device measured = {.startup_ns = 2e8};
    measured.transfers[UPLOAD][HOST_PAGEABLE] = (struct transfer_curve){points, POINTS};
    measured.transfers[DOWNLOAD][HOST_PAGEABLE] = (struct transfer_curve){points, POINTS};
    assert_true(store_put_device(store, 1, &measured));
    return store;
}

static size_t compute_choices(struct store *store, const struct description *description,
                              struct snapshot_contender *contenders, struct store_choice *out)
{
    struct snapshot_kernel kernel = {.name = scale_kernel.name,
                                     .signature = description->signature,
                                     .revision = description->revision,
                                     .dimension_count = 1,
                                     .contenders = contenders,
                                     .contender_count = 2};
    struct computed_choice *choices;
    size_t count;
    assert_int_equal(
        choices_compute(description, store_devices(store), 2, &kernel, &choices, &count), XOVER_OK);
    assert_in_range(count, 1, MAX_CHOICES);
    for (size_t i = 0; i < count; i++)
        out[i] =
            (struct store_choice){choices[i].choice, choices[i].low_size, choices[i].high_size};
    free(choices);
    return count;
}

void plant_results(const char *profile, const char *gpu_name)
{
    struct description *description;
    assert_int_equal(description_create(&scale_kernel, &description), XOVER_OK);
    uint64_t shapes[POINTS];
    struct snapshot_point cpu[POINTS], gpu[POINTS];
    for (int i = 0; i < POINTS; i++) {
        shapes[i] = UINT64_C(16) << i;
        float n = (float)shapes[i];
        cpu[i] = (struct snapshot_point){n, 0, 0.01f};
        gpu[i] = (struct snapshot_point){10000 + 0.1f * n, 20000 + 0.5f * n, 0.01f};
    }
    const struct variant *variants = description->variants;
    struct snapshot_contender contenders[] = {
        {0, "plain threads=1", variants[0].key, 0, POINTS, shapes, cpu},
        {1, "tiled tile=256", variants[1].key, 1e6, POINTS, shapes, gpu}};
    struct store_variant stored[] = {{"cpu", "plain", variants[0].key, NULL},
                                     {"cuda", "tiled", variants[1].key, NULL}};
    struct store_verdict verdicts[] = {{1, 1, "tiled tile=64", "out[3] is 0, not 9", 0, 0},
                                       {1, 1, "tiled tile=256", NULL, 0, 0}};
    struct store *store = open_this_machine(gpu_name);
    struct store_choice choices[MAX_CHOICES];
    char *json = catalog_to_json(&scale_kernel);
    struct store_publication publication = {
        .kernel = {scale_kernel.name, description->signature, description->revision, json, stored,
                   2},
        .profile = {.name = profile},
        .is_settled = true,
        .verdicts = verdicts,
        .verdict_count = XOVER_COUNT(verdicts),
        .dimension_count = 1,
        .contenders = contenders,
        .contender_count = 2,
        .choices = choices,
        .choice_count = compute_choices(store, description, contenders, choices)};
    assert_true(store_publish(store, &publication));
    store_close(store);
    free(json);
    description_destroy(description);
}
