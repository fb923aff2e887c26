/* What is published is what the dispatcher, the tuner and the views get back. */
#include "tests/db/fixture.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void snapshot_holds_what_was_published(void **state)
{
    (void)state;
    make_database("x.db");
    struct snapshot *snapshot = load_machine("x.db", &DESK);
    assert_int_equal(snapshot->match, MATCH_EXACT);
    assert_string_equal(snapshot->problem, "");
    assert_int_equal(snapshot->device_count, 2);
    const struct snapshot_device *gpu = &snapshot->devices[1];
    assert_string_equal(gpu->label, "cuda:0");
    assert_true(gpu->is_gpu && gpu->startup_ns == 2e8);
    assert_int_equal(gpu->transfers[UPLOAD][HOST_PAGEABLE].count, 2);
    assert_true(gpu->transfers[UPLOAD][HOST_PAGEABLE].points[1].ns == 90000);
    assert_int_equal(gpu->transfers[UPLOAD][HOST_PINNED].count, 0);

    struct sample sample;
    sample_init(&sample, "scale", 10);
    assert_int_equal(snapshot->kernel_count, 1);
    const struct snapshot_kernel *kernel = snapshot->kernels;
    assert_true(kernel->signature == UINT64_MAX - 5 && kernel->is_settled && !kernel->is_stale);
    assert_int_equal(kernel->contender_count, 2);
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(kernel->contenders[i].device, i);
        assert_int_equal(kernel->contenders[i].variant_key, sample.variants[i].key);
        assert_string_equal(kernel->contenders[i].schedule, sample.contenders[i].schedule);
        assert_memory_equal(kernel->contenders[i].shapes, sample.shapes, sizeof sample.shapes);
        assert_memory_equal(kernel->contenders[i].points, sample.points[i], sizeof *sample.points);
    }
    assert_int_equal(kernel->choice_count, 3);
    assert_true(kernel->choices[1].min_size == 5000 && kernel->choices[1].max_size == DBL_MAX);
    assert_int_equal(kernel->choices[1].residency, SNAPSHOT_HOST);
    assert_int_equal(kernel->choices[2].residency, 1);
    snapshot_free(snapshot);
}

static void views_read_plainly(void **state)
{
    (void)state;
    make_database("x.db");
    assert_string_equal(sql("x.db", "SELECT device, backend, name, driver, is_gpu FROM devices "
                                    "ORDER BY 1"),
                        "cpu|cpu|Model 9||0\ncuda:0|cuda|Big|CUDA 1|1");
    assert_string_equal(sql("x.db", "SELECT * FROM crossovers"),
                        "00000000000000d1|default|scale|default|host|5000|cpu|plain threads=1|"
                        "cuda:0|tiled tile=256|4000|6000");
    assert_string_equal(sql("x.db", "SELECT residency, min_size, max_size, device FROM choices"),
                        "host|0|4999|cpu\nhost|5000||cuda:0\ncuda:0|0||cuda:0");
    assert_string_equal(sql("x.db", "SELECT shape, size, residency, median_ns, spread_pct, samples "
                                    "FROM timings WHERE device = 'cpu' AND size = 100"),
                        "n=100|100|host|10.0|1.5|7");
    assert_string_equal(sql("x.db", "SELECT kernel, device, schedule, reason FROM rejections"),
                        "scale|cuda:0|tiled tile=512|out[3] is 0, not 9");
    assert_string_equal(sql("x.db", "SELECT device, host_memory, bytes, median_ns FROM transfers "
                                    "WHERE direction = 'download'"),
                        "cuda:0|pinned|4096|9000.0");
    assert_string_equal(sql("x.db", "PRAGMA journal_mode"), "delete");
    assert_string_equal(sql("x.db", "SELECT count(*) FROM sqlite_master WHERE type <> 'index' AND "
                                    "sql NOT LIKE '%-- Public%' AND sql NOT LIKE '%-- Private%'"),
                        "0");
}

static void every_view_is_queried_with_its_filter(void **state)
{
    (void)state;
    static const size_t ROWS[VIEW_COUNT] = {
        [VIEW_MACHINES] = 1,   [VIEW_DEVICES] = 2,   [VIEW_KERNELS] = 1, [VIEW_DESCRIPTIONS] = 1,
        [VIEW_TIMINGS] = 6,    [VIEW_TRANSFERS] = 3, [VIEW_CHOICES] = 3, [VIEW_CROSSOVERS] = 1,
        [VIEW_REJECTIONS] = 1, [VIEW_OVERRIDES] = 1};
    make_database("x.db");
    struct store *store = open_desk("x.db");
    publish_sample(store, "other", 20);
    struct store_filter filter = {DESK.fingerprint, "default", "scale"};
    assert_true(store_begin_reading(store));
    for (int view = 0; view < VIEW_COUNT; view++) {
        struct store_table *table = store_query(store, (enum store_view)view, &filter);
        assert_non_null(table);
        assert_int_equal(table->row_count, ROWS[view]);
        store_table_free(table);
    }
    struct store_table *table = store_query(store, VIEW_CHOICES, NULL);
    assert_int_equal(table->row_count, 6);
    assert_string_equal(store_cell(table, 4, "kernel")->text, "scale");
    assert_int_equal(store_cell(table, 4, "min_size")->integer, SAMPLE_CROSSOVER);
    assert_int_equal(store_cell(table, 4, "max_size")->type, CELL_NULL);
    store_table_free(table);
    store_close(store);
}

static size_t count_known(struct store *store, const struct sample *sample, const char *profile)
{
    struct store_results *results = store_load(store, &sample->publication.kernel, profile);
    assert_non_null(results);
    size_t count = results->timing_count;
    store_results_free(results);
    return count;
}

static void tuner_gets_its_answers_back(void **state)
{
    (void)state;
    struct store *store = open_desk("x.db");
    struct sample sample;
    sample_init(&sample, "scale", 10.0 / 3);
    sample.timings[5].time.ns = 0;
    sample.publication.is_settled = false;
    sample.publication.profile = (struct store_profile){"video", true, 16e6};
    publish(store, &sample);
    struct store_results *results = store_load(store, &sample.publication.kernel, "video");
    assert_true(results->is_published && !results->is_settled);
    assert_true(results->covers[0] && results->covers[1]);
    assert_true(results->profile.cold && results->profile.interval_ns == 16e6);
    assert_int_equal(results->timing_count, 6);
    assert_true(results->timings[0].time.ns == 10.0 / 3 && results->timings[0].time.effort == 1);
    assert_true(results->timings[5].time.ns == 0 && results->timings[5].variant == 1);
    assert_int_equal(results->verdict_count, 2);
    assert_null(results->verdicts[0].rejection);
    assert_string_equal(results->verdicts[1].rejection, "out[3] is 0, not 9");
    assert_string_equal(results->published.variants[1].library_version, "1.0");
    store_results_free(results);
    assert_string_equal(sql("x.db", "SELECT count(*) FROM timings"), "5");
    assert_int_equal(count_known(store, &sample, "default"), 0);

    struct store_profile profile = {.name = "video"};
    bool found;
    assert_true(store_find_profile(store, &profile, &found) && found && profile.cold);
    profile.name = "audio";
    assert_true(store_find_profile(store, &profile, &found) && !found);
    store_close(store);
}

static void a_change_spoils_only_its_variant(void **state)
{
    (void)state;
    struct store *store = open_desk("x.db");
    struct sample sample;
    sample_init(&sample, "scale", 10);
    publish(store, &sample);
    sample.variants[1].library_version = "2.0";
    assert_int_equal(count_known(store, &sample, "default"), SAMPLE_POINTS);
    sample.variants[0].key++;
    assert_int_equal(count_known(store, &sample, "default"), 0);
    sample_init(&sample, "scale", 10);
    sample.publication.kernel.signature++;
    assert_int_equal(count_known(store, &sample, "default"), 0);
    store_close(store);
}

static void timings_add_up_unless_all_are_replaced(void **state)
{
    (void)state;
    struct store *store = open_desk("x.db");
    publish_sample(store, "scale", 10);
    struct sample sample;
    sample_init(&sample, "scale", 20);
    sample.publication.timing_count = sample.publication.verdict_count = 1;
    publish(store, &sample);
    const char *query = "SELECT count(*), min(median_ns), (SELECT count(*) FROM rejections) "
                        "FROM timings";
    assert_string_equal(sql("x.db", query), "6|20.0|1");
    sample.publication.replaces_all = true;
    publish(store, &sample);
    assert_string_equal(sql("x.db", query), "1|20.0|0");
    store_close(store);
}

static void publish_revision(struct store *store, uint64_t signature, uint64_t revision)
{
    struct sample sample;
    sample_init(&sample, "scale", (double)revision);
    sample.publication.kernel.signature = signature;
    sample.publication.kernel.revision = sample.image.key = sample.variants[0].key = revision;
    publish(store, &sample);
}

static void rebuilding_one_kernel_spares_its_namesake(void **state)
{
    (void)state;
    struct store *store = open_desk("x.db");
    publish_revision(store, 1, 100);
    for (uint64_t revision = 1; revision <= 9; revision++)
        publish_revision(store, 2, revision);
    struct snapshot *snapshot = load_machine("x.db", &DESK);
    static const uint64_t KEPT[] = {9, 8, 7, 100};
    assert_int_equal(snapshot->kernel_count, COUNT(KEPT));
    for (size_t i = 0; i < COUNT(KEPT); i++)
        assert_int_equal(snapshot->kernels[i].revision, KEPT[i]);
    snapshot_free(snapshot);
    assert_string_equal(sql("x.db", "SELECT count(*), min(median_ns) FROM timings"), "6|9.0");
    assert_string_equal(sql("x.db", "SELECT id FROM image"), "7\n8\n9\n100");
    assert_string_equal(sql("x.db", "SELECT count(*) FROM timing"), "18");
    store_close(store);
}

static void named_profile_comes_before_default(void **state)
{
    (void)state;
    struct store *store = open_desk("x.db");
    struct sample sample;
    sample_init(&sample, "scale", 30);
    sample.publication.profile.name = "video";
    publish(store, &sample);
    publish_sample(store, "scale", 10);
    store_close(store);
    struct snapshot_request request = {"x.db", "video", DESK.fingerprint, DESK.cpu, DESK.gpus};
    struct snapshot *snapshot = snapshot_load(&request);
    assert_int_equal(snapshot->kernel_count, 2);
    assert_string_equal(snapshot->kernels[0].profile, "video");
    assert_string_equal(snapshot->kernels[1].profile, "default");
    snapshot_free(snapshot);
    snapshot = load_machine("x.db", &DESK);
    assert_int_equal(snapshot->kernel_count, 1);
    snapshot_free(snapshot);
}

static void damaged_image_is_absent_until_stored_again(void **state)
{
    (void)state;
    make_database("x.db");
    struct store *store = open_desk("x.db");
    struct sample sample;
    sample_init(&sample, "scale", 10);
    sample.image.data = NULL;
    publish(store, &sample);
    size_t bytes = 0;
    char *image = snapshot_load_image("x.db", SAMPLE_IMAGE, &bytes);
    assert_int_equal(bytes, 8);
    assert_string_equal(image, "compiled");
    free(image);
    sql("x.db", "UPDATE image SET content = CAST('compilex' AS BLOB)");
    assert_null(snapshot_load_image("x.db", SAMPLE_IMAGE, &bytes));
    struct store_results *results = store_load(store, &sample.publication.kernel, "default");
    assert_true(results->has_damaged_image && results->image_count == 0);
    store_results_free(results);
    publish_sample(store, "scale", 10);
    results = store_load(store, &sample.publication.kernel, "default");
    assert_true(!results->has_damaged_image && results->images[0] == SAMPLE_IMAGE);
    store_results_free(results);
    store_close(store);
}

static void wrong_publication_changes_nothing(void **state)
{
    (void)state;
    make_database("x.db");
    struct store *store = open_desk("x.db");
    struct bytes before = read_bytes("x.db");
    struct sample samples[7];
    for (size_t i = 0; i < COUNT(samples); i++)
        sample_init(&samples[i], "scale", 20);
    samples[0].timings[4].time.ns = NAN;
    samples[1].timings[4].device = 2;
    samples[2].verdicts[1].variant = 2;
    samples[3].points[1][2].run_ns = -1;
    samples[4].contenders[1].device = 2;
    samples[5].choices[1].choice.contender = 2;
    samples[6].choices[1].choice.min_size = 10;
    for (size_t i = 0; i < COUNT(samples); i++) {
        assert_false(store_publish(store, &samples[i].publication));
        assert_contains(store_error(store), "x.db is left as it was");
        assert_file_is("x.db", before);
    }
    publish_sample(store, "scale", 20);
    free(before.data);
    store_close(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(snapshot_holds_what_was_published),
        SCRATCH_TEST(views_read_plainly),
        SCRATCH_TEST(every_view_is_queried_with_its_filter),
        SCRATCH_TEST(tuner_gets_its_answers_back),
        SCRATCH_TEST(a_change_spoils_only_its_variant),
        SCRATCH_TEST(timings_add_up_unless_all_are_replaced),
        SCRATCH_TEST(rebuilding_one_kernel_spares_its_namesake),
        SCRATCH_TEST(named_profile_comes_before_default),
        SCRATCH_TEST(damaged_image_is_absent_until_stored_again),
        SCRATCH_TEST(wrong_publication_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
