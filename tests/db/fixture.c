/* Made-up machines and results, in a scratch folder, for the tests of the database. */
#include "tests/db/fixture.h"

#include <float.h>
#include <ftw.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const struct store_machine DESK = {"00000000000000d1", "Model 9, avx2, 8 cores",
                                   "10de:0001 10de:0002", "nvidia 1"};
const struct store_device CPU = {"cpu", "Model 9", "", NULL, false, true};
const struct store_device BIG_GPU = {"cuda:0", "Big", "CUDA 1", "10de:0001", true, false};
const struct store_device SMALL_GPU = {"cuda:1", "Small", "CUDA 1", "10de:0002", true, false};

int enter_scratch_folder(void **state)
{
    const char *parent = getenv("TMPDIR");
    char *folder;
    if (asprintf(&folder, "%s/xover-test-XXXXXX", parent && *parent ? parent : "/tmp") < 0)
        return -1;
    *state = folder;
    return mkdtemp(folder) && chmod(folder, 0755) == 0 ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int leave_scratch_folder(void **state)
{
    chmod(*state, 0755);
    int result = chdir("/") || nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result;
}

struct store *open_machine(const char *path, const struct store_machine *machine,
                           const struct store_device *devices, size_t count)
{
    char error[STORE_ERROR_BYTES];
    struct store *store = store_open(path, STORE_WRITE, error);
    if (!store || !store_bind(store, machine, devices, count))
        fail_msg("%s", store ? store_error(store) : error);
    return store;
}

struct store *open_desk(const char *path)
{
    return open_machine(path, &DESK, (struct store_device[]){CPU, BIG_GPU}, 2);
}

static void sample_device(struct sample *sample, size_t device, double ns)
{
    static const char *const SHAPES[SAMPLE_POINTS] = {"n=100", "n=10000", "n=1000000"};
    static const char *const SCHEDULES[] = {"plain threads=1", "tiled tile=256"};
    for (size_t i = 0; i < SAMPLE_POINTS; i++) {
        double median_ns = ns * (device ? 50 + (double)i : (double)sample->shapes[i] / 100);
        sample->points[device][i] = (struct snapshot_point){(float)median_ns, 0, 0.25f};
        sample->timings[device * SAMPLE_POINTS + i] =
            (struct store_timing){device,
                                  device,
                                  SCHEDULES[device],
                                  SHAPES[i],
                                  (double)sample->shapes[i],
                                  false,
                                  {median_ns, 1.5, 0.25, 7, 1, false}};
    }
    sample->contenders[device] = (struct snapshot_contender){
        device,        SCHEDULES[device], sample->variants[device].key, 1000 * (double)device,
        SAMPLE_POINTS, sample->shapes,    sample->points[device]};
}

void sample_init(struct sample *sample, const char *kernel, double ns)
{
    *sample = (struct sample){
        .variants = {{"cpu", "plain", 11, NULL}, {"cuda", "tiled", UINT64_MAX - 1, "1.0"}},
        .verdicts = {{1, 1, "tiled tile=256", NULL, 1000, 0},
                     {1, 1, "tiled tile=512", "out[3] is 0, not 9", 0, 0}},
        .shapes = {100, 10000, 1000000},
        .choices = {{{"default", SNAPSHOT_HOST, 0, SAMPLE_CROSSOVER - 1, 0}, 0, 0},
                    {{"default", SNAPSHOT_HOST, SAMPLE_CROSSOVER, DBL_MAX, 1}, 4000, 6000},
                    {{"default", 1, 0, DBL_MAX, 1}, 0, 0}},
        .image = {SAMPLE_IMAGE, "compiled", 8}};
    sample_device(sample, 0, ns);
    sample_device(sample, 1, ns);
    sample->publication = (struct store_publication){
        .kernel = {kernel, UINT64_MAX - 5, 6, "{}", sample->variants, COUNT(sample->variants)},
        .profile = {.name = "default"},
        .is_settled = true,
        .timings = sample->timings,
        .timing_count = COUNT(sample->timings),
        .verdicts = sample->verdicts,
        .verdict_count = COUNT(sample->verdicts),
        .dimension_count = 1,
        .contenders = sample->contenders,
        .contender_count = COUNT(sample->contenders),
        .choices = sample->choices,
        .choice_count = COUNT(sample->choices),
        .images = &sample->image,
        .image_count = 1};
}

void publish(struct store *store, const struct sample *sample)
{
    if (!store_publish(store, &sample->publication))
        fail_msg("%s", store_error(store));
}

void publish_sample(struct store *store, const char *kernel, double ns)
{
    struct sample sample;
    sample_init(&sample, kernel, ns);
    publish(store, &sample);
}

void make_database(const char *path)
{
    struct transfer_point points[] = {{4096, 9000}, {1 << 20, 90000}};
    struct snapshot_device measured = {.startup_ns = 2e8};
    measured.transfers[UPLOAD][HOST_PAGEABLE] = (struct transfer_curve){points, 2};
    measured.transfers[DOWNLOAD][HOST_PINNED] = (struct transfer_curve){points, 1};
    struct store *store = open_desk(path);
    assert_true(store_put_device(store, 1, &measured));
    publish_sample(store, "scale", 10);
    store_close(store);
    sql(path, "INSERT INTO overrides (kernel, max_size, device) VALUES ('scale', 64, 'cpu')");
}

void restore_version_1(const char *path)
{
    struct bytes dump = read_bytes(SOURCE_FOLDER "/tests/db/version_1.sql");
    sql(path, (const char *)dump.data);
    free(dump.data);
}

struct snapshot *load_machine(const char *path, const struct store_machine *machine)
{
    struct snapshot_request request = {path, "default", machine->fingerprint, machine->cpu,
                                       machine->gpus};
    struct snapshot *snapshot = snapshot_load(&request);
    assert_non_null(snapshot);
    return snapshot;
}

static char printed[1 << 16];

static int print_row(void *unused, int count, char **values, char **names)
{
    (void)unused, (void)names;
    for (int i = 0; i < count; i++) {
        size_t used = strlen(printed);
        const char *separator = i ? "|" : used ? "\n" : "";
        snprintf(printed + used, sizeof printed - used, "%s%s", separator,
                 values[i] ? values[i] : "");
    }
    return 0;
}

bool try_sql(const char *path, const char *statements)
{
    sqlite3 *db;
    printed[0] = '\0';
    bool worked = sqlite3_open(path, &db) == SQLITE_OK &&
                  sqlite3_busy_timeout(db, 20000) == SQLITE_OK &&
                  sqlite3_exec(db, "PRAGMA synchronous = OFF", NULL, NULL, NULL) == SQLITE_OK &&
                  sqlite3_exec(db, statements, print_row, NULL, NULL) == SQLITE_OK;
    if (!worked)
        snprintf(printed, sizeof printed, "%s", sqlite3_errmsg(db));
    sqlite3_close(db);
    return worked;
}

const char *sql(const char *path, const char *statements)
{
    if (!try_sql(path, statements))
        fail_msg("%s, in: %.500s", printed, statements);
    return printed;
}

struct bytes read_bytes(const char *path)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    struct bytes bytes = {calloc(1, (size_t)status.st_size + 1), (size_t)status.st_size};
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    assert_int_equal(fread(bytes.data, 1, bytes.count, file), bytes.count);
    fclose(file);
    return bytes;
}

void write_bytes(const char *path, const void *data, size_t count)
{
    remove(path); /* some file systems flush a file that is rewritten in place */
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(data, 1, count, file), count);
    assert_int_equal(fclose(file), 0);
}

void assert_file_is(const char *path, struct bytes expected)
{
    struct bytes found = read_bytes(path);
    assert_int_equal(found.count, expected.count);
    assert_true(memcmp(found.data, expected.data, found.count) == 0);
    free(found.data);
}
