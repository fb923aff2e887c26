/* Results follow hardware and drivers, through reordering, twins, updates and other machines. */
#include "tests/db/fixture.h"

#include <string.h>

static const char DEVICES[] = "SELECT device, name, driver FROM devices WHERE is_gpu ORDER BY 1";

static struct store_device labelled(struct store_device device, const char *label)
{
    device.label = label;
    return device;
}

static struct store_results *load_sample(struct store *store)
{
    struct sample sample;
    sample_init(&sample, "scale", 10);
    struct store_results *results = store_load(store, &sample.publication.kernel, "default");
    assert_non_null(results);
    return results;
}

static void reordered_devices_keep_labels_and_results(void **state)
{
    (void)state;
    struct store *store =
        open_machine("x.db", &DESK, (struct store_device[]){CPU, BIG_GPU, SMALL_GPU}, 3);
    publish_sample(store, "scale", 10);
    struct store_device swapped[] = {CPU, labelled(SMALL_GPU, "cuda:0"),
                                     labelled(BIG_GPU, "cuda:1")};
    assert_true(store_bind(store, &DESK, swapped, 3));
    assert_string_equal(sql("x.db", DEVICES), "cuda:0|Big|CUDA 1\ncuda:1|Small|CUDA 1");
    struct store_results *results = load_sample(store);
    assert_int_equal(results->timings[SAMPLE_POINTS].device, 2);
    assert_true(results->covers[1] && results->covers[2]);
    store_results_free(results);

    publish_sample(store, "other", 10);
    assert_string_equal(sql("x.db", "SELECT kernel, above_device FROM crossovers ORDER BY 1"),
                        "other|cuda:1\nscale|cuda:0");
    store_close(store);
}

static void hidden_device_keeps_its_results(void **state)
{
    (void)state;
    make_database("x.db");
    struct store_device visible[] = {CPU, labelled(SMALL_GPU, "cuda:0")};
    struct store *store = open_machine("x.db", &DESK, visible, 2);
    assert_string_equal(sql("x.db", DEVICES), "cuda:0|Big|CUDA 1\ncuda:1|Small|CUDA 1");
    struct store_results *results = load_sample(store);
    assert_true(results->is_published && results->covers[0] && !results->covers[1]);
    assert_int_equal(results->timing_count, SAMPLE_POINTS);
    store_results_free(results);
    publish_sample(store, "scale", 10);
    store_close(store);

    store = open_desk("x.db");
    results = load_sample(store);
    assert_int_equal(results->timing_count, 2 * SAMPLE_POINTS);
    store_results_free(results);
    store_close(store);
}

static void twins_share_one_set_of_results(void **state)
{
    (void)state;
    struct store_device twins[] = {CPU, BIG_GPU, labelled(BIG_GPU, "cuda:1")};
    struct store *store = open_machine("x.db", &DESK, twins, 3);
    assert_true(store_put_device(store, 1, &(struct snapshot_device){.startup_ns = 5}));
    assert_true(store_devices(store)[2].startup_ns == 5);
    publish_sample(store, "scale", 10);
    struct store_results *results = load_sample(store);
    assert_int_equal(results->timing_count, 2 * SAMPLE_POINTS);
    store_results_free(results);
    assert_string_equal(sql("x.db", "SELECT device, count(*) FROM timings GROUP BY 1"),
                        "cpu|3\ncuda:0|3\ncuda:1|3");
    store_close(store);
}

static void machines_share_only_their_common_devices(void **state)
{
    (void)state;
    make_database("x.db");
    struct store_machine server = {"5e", "Model 7, avx512, 64 cores", "10de:0001", "nvidia 1"};
    struct store *store = open_machine("x.db", &server, (struct store_device[]){CPU, BIG_GPU}, 2);
    assert_true(store_devices(store)[1].startup_ns == 2e8);
    struct store_results *results = load_sample(store);
    assert_false(results->is_published);
    assert_int_equal(results->timing_count, SAMPLE_POINTS);
    assert_int_equal(results->timings[0].device, 1);
    store_results_free(results);
    store_close(store);

    struct snapshot *snapshot = load_machine("x.db", &server);
    assert_int_equal(snapshot->match, MATCH_NONE);
    assert_false(snapshot->is_unreadable);
    assert_int_equal(snapshot->kernel_count, 0);
    assert_int_equal(snapshot->override_count, 1);
    assert_contains(snapshot->problem, "no results for this machine; run `xover calibrate`");
    snapshot_free(snapshot);
}

static void new_driver_spoils_only_its_device(void **state)
{
    (void)state;
    make_database("x.db");
    struct store_device updated[] = {CPU, BIG_GPU};
    updated[1].driver = "CUDA 2";
    struct store *store = open_machine("x.db", &DESK, updated, 2);
    assert_string_equal(sql("x.db", DEVICES), "cuda:0|Big|CUDA 2");
    struct store_results *results = load_sample(store);
    assert_true(results->is_published && results->covers[0] && !results->covers[1]);
    assert_int_equal(results->timing_count, SAMPLE_POINTS);
    store_results_free(results);
    store_close(store);
}

static void old_results_guide_until_each_kernel_is_calibrated_again(void **state)
{
    (void)state;
    make_database("x.db");
    struct store_machine updated = {"d2", DESK.cpu, DESK.gpus, "nvidia 2"};
    struct store_device devices[] = {CPU, BIG_GPU};
    devices[1].driver = "CUDA 2";
    struct store *store = open_machine("x.db", &updated, devices, 2);
    struct snapshot *snapshot = load_machine("x.db", &updated);
    assert_int_equal(snapshot->match, MATCH_HARDWARE);
    assert_string_equal(snapshot->machine, DESK.fingerprint);
    assert_contains(snapshot->problem, "drivers have changed");
    assert_int_equal(snapshot->kernels[0].choice_count, 3);
    snapshot_free(snapshot);

    publish_sample(store, "other", 20);
    snapshot = load_machine("x.db", &updated);
    assert_int_equal(snapshot->match, MATCH_EXACT);
    assert_int_equal(snapshot->kernel_count, 2);
    assert_true(!snapshot->kernels[0].is_stale && snapshot->kernels[1].is_stale);
    assert_int_equal(snapshot->kernels[1].contender_count, 2);
    snapshot_free(snapshot);

    publish_sample(store, "scale", 20);
    snapshot = load_machine("x.db", &updated);
    assert_int_equal(snapshot->kernel_count, 2);
    assert_true(!snapshot->kernels[0].is_stale && !snapshot->kernels[1].is_stale);
    snapshot_free(snapshot);
    store_close(store);
}

static void removed_gpu_leaves_the_other_results(void **state)
{
    (void)state;
    struct store_device devices[] = {CPU, SMALL_GPU, BIG_GPU, labelled(BIG_GPU, "cuda:2")};
    struct store *store = open_machine("x.db", &DESK, devices, 4);
    publish_sample(store, "scale", 10);
    store_close(store);
    struct store_machine stripped = {"d3", DESK.cpu, "10de:0001", DESK.drivers};
    struct snapshot *snapshot = load_machine("x.db", &stripped);
    assert_int_equal(snapshot->match, MATCH_CPU);
    assert_contains(snapshot->problem, "GPUs have changed");
    assert_int_equal(snapshot->device_count, 2);
    assert_string_equal(snapshot->devices[1].name, "Big");
    assert_int_equal(snapshot->kernels[0].contender_count, 1);
    assert_int_equal(snapshot->kernels[0].choice_count, 0);
    snapshot_free(snapshot);
}

static void broken_icd_is_known_until_mended(void **state)
{
    (void)state;
    struct store *store = open_desk("x.db");
    assert_true(store_put_broken_icds(store, &(struct store_broken_icd){"/a.icd", "hung"}, 1));
    struct snapshot *snapshot = load_machine("x.db", &DESK);
    assert_string_equal(snapshot->broken_icd, "/a.icd");
    snapshot_free(snapshot);
    assert_true(store_put_broken_icds(store, NULL, 0));
    snapshot = load_machine("x.db", &DESK);
    assert_null(snapshot->broken_icd);
    snapshot_free(snapshot);
    store_close(store);
}

static void too_many_devices_are_refused(void **state)
{
    (void)state;
    struct store_device devices[SNAPSHOT_MAX_DEVICES + 1] = {CPU};
    for (size_t i = 1; i < COUNT(devices); i++)
        devices[i] = BIG_GPU;
    struct store *store = open_machine("x.db", &DESK, devices, SNAPSHOT_MAX_DEVICES);
    assert_false(store_bind(store, &DESK, devices, COUNT(devices)));
    assert_contains(store_error(store), "at most 32 devices");
    store_close(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(reordered_devices_keep_labels_and_results),
        SCRATCH_TEST(hidden_device_keeps_its_results),
        SCRATCH_TEST(twins_share_one_set_of_results),
        SCRATCH_TEST(machines_share_only_their_common_devices),
        SCRATCH_TEST(new_driver_spoils_only_its_device),
        SCRATCH_TEST(old_results_guide_until_each_kernel_is_calibrated_again),
        SCRATCH_TEST(removed_gpu_leaves_the_other_results),
        SCRATCH_TEST(broken_icd_is_known_until_mended),
        SCRATCH_TEST(too_many_devices_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
