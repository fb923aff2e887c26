/* The runtime tests' rig. */
#include "tests/call/rig.h"

#include "db/store.h"
#include "src/core/schedule.h"
#include "src/dispatch/choices.h"
#include "src/dispatch/offers.h"
#include "src/dispatch/verdicts.h"
#include "src/os/os.h"

#include <dirent.h>
#include <dlfcn.h>
#include <sqlite3.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xover/cuda.h>
#include <xover/opencl.h>

xover_backend rig_backend;
const char *rig_device;
char rig_database[64];

const struct world TWO_WAY = {
    .transfer_ns = 50000,
    .upload_ns_per_byte = 0.05,
    .download_ns_per_byte = 0.05,
    .lines = {{false, "threads=1", 10, 1}, {true, "tile_w=64", 20000, 0.1}}};

int rig_set_up(void **state)
{
    setenv("XOVER_LEARN", "0", true); /* real calls would miss the made-up timings, and adapt */
    (void)state;
    const char *name = getenv("TEST_BACKEND");
    static char label[LABEL_BYTES];
    struct device_pattern first;
    assert_ok(device_pattern_parse(name ? name : "opencl", &first));
    first.index = 0;
    device_pattern_format(first, label);
    rig_backend = first.backend;
    rig_device = label;
    snprintf(rig_database, sizeof rig_database, "rig-%ld.db", (long)getpid());
    unlink(rig_database);
    return 0;
}

int rig_tear_down(void **state)
{
    (void)state;
    unlink(rig_database);
    return 0;
}

xover_context *rig_open(xover_options options)
{
    xover_context *ctx = NULL;
    if (!options.database)
        options.database = rig_database;
    assert_ok(xover_open(&options, &ctx));
    return ctx;
}

void rig_sql(const char *statement)
{
    sqlite3 *db;
    assert_int_equal(sqlite3_open(rig_database, &db), SQLITE_OK);
    if (sqlite3_exec(db, statement, NULL, NULL, NULL) != SQLITE_OK)
        fail_msg("%s: %s", statement, sqlite3_errmsg(db));
    sqlite3_close(db);
}

static struct store *open_store(const struct world *world)
{
    struct machine machine;
    struct device_info infos[MAX_BACKEND_DEVICES];
    size_t count;
    char error[STORE_ERROR_BYTES];
    os_machine(&machine);
    assert_ok(backend_of(rig_backend)->list(infos, &count));
    struct store *store = store_open(rig_database, STORE_WRITE, error);
    assert_non_null(store);
    const struct store_device devices[] = {
        {.label = "cpu", .name = machine.cpu_model, .driver = ""},
        {.label = rig_device, .name = infos[0].name, .driver = infos[0].driver, .is_gpu = true}};
    assert_true(store_bind(
        store,
        &(struct store_machine){machine.fingerprint, machine.cpu, machine.gpus, machine.drivers},
        devices, 2));
    const double most_bytes = 1e10;
    struct transfer_point up[] = {
        {1, world->transfer_ns},
        {most_bytes, world->transfer_ns + most_bytes * world->upload_ns_per_byte}};
    struct transfer_point down[] = {
        {1, world->transfer_ns},
        {most_bytes, world->transfer_ns + most_bytes * world->download_ns_per_byte}};
    struct transfer_point shared[] = {{1, 1}, {most_bytes, 1}};
    struct snapshot_device measured = {.startup_ns = world->device_startup_ns};
    measured.transfers[UPLOAD][HOST_PAGEABLE] = (struct transfer_curve){up, 2};
    measured.transfers[DOWNLOAD][HOST_PAGEABLE] = (struct transfer_curve){down, 2};
    for (size_t direction = 0; direction < DIRECTION_COUNT && world->shares_for_free; direction++)
        measured.transfers[direction][HOST_SHARED] = (struct transfer_curve){shared, 2};
    assert_true(store_put_device(store, 1, &measured));
    return store;
}

enum {
    MAX_POINTS = 256,
    MAX_LINES = 4
};

struct planted {
    char schedule[SCHEDULE_TEXT_BYTES];
    uint64_t shapes[MAX_POINTS * XOVER_MAX_DIMENSIONS];
    struct snapshot_point points[MAX_POINTS];
};

static struct snapshot_contender plant_line(const struct description *description,
                                            const struct line *line, struct planted *out)
{
    struct schedule_pattern pattern;
    struct schedule schedule;
    size_t variant = 0, count = 0;
    assert_ok(pattern_parse(line->schedule, &pattern));
    while (description->variants[variant].given->backend !=
               (line->on_device ? rig_backend : XOVER_CPU) ||
           !pattern_complete(description, &pattern, variant, NULL, 1, &schedule))
        assert_true(++variant < description->variant_count);
    schedule_format(description, &schedule, out->schedule);
    for (size_t i = 0; i < description->series_count; i++) {
        const xover_series *series = description->series[i].given;
        for (uint64_t size = series->min_size; size <= series->max_size; size *= 2) {
            uint64_t *shape = out->shapes + count * description->dimension_count;
            struct extents extents;
            assert_true(count < MAX_POINTS && series_shape(description, i, size, shape));
            assert_ok(shape_extents(description, shape, &extents));
            out->points[count++] = (struct snapshot_point){
                (float)(line->fixed_ns + line->ns_per_size * extents.size), 0, 0.001f};
        }
    }
    return (struct snapshot_contender){
        line->on_device, out->schedule, description->variants[variant].key, 0, count,
        out->shapes,     out->points};
}

static size_t plant_verdicts(const struct description *description, const struct world *world,
                             struct store_verdict *out)
{
    size_t count = 0;
    for (; count < MAX_LINES && world->verdicts[count].schedule; count++) {
        const struct planted_verdict *given = &world->verdicts[count];
        struct schedule schedule;
        assert_true(schedule_parse(description, given->on_device ? rig_backend : XOVER_CPU,
                                   given->schedule, &schedule));
        out[count] = (struct store_verdict){.device = given->on_device,
                                            .variant = schedule.variant,
                                            .schedule = given->schedule,
                                            .rejection = given->rejection};
    }
    return count;
}

void rig_plant(const xover_kernel *kernel, struct world world)
{
    static struct planted planted[MAX_LINES];
    struct description *description;
    struct snapshot_contender contenders[MAX_LINES];
    struct store_variant variants[MAX_VARIANTS];
    struct store_verdict verdicts[MAX_LINES];
    struct store_choice choices[256];
    struct computed_choice *computed;
    size_t count = 0, choice_count;
    struct store *store = open_store(&world);
    assert_ok(description_create(kernel, &description));
    for (; count < MAX_LINES && world.lines[count].fixed_ns > 0; count++) {
        contenders[count] = plant_line(description, &world.lines[count], &planted[count]);
        contenders[count].startup_ns = world.variant_startup_ns;
    }
    for (size_t i = 0; i < description->variant_count; i++)
        variants[i] =
            (struct store_variant){backend_name(kernel->variants[i].backend),
                                   kernel->variants[i].name, description->variants[i].key, NULL};
    struct snapshot_kernel results = {.dimension_count = description->dimension_count,
                                      .contenders = contenders,
                                      .contender_count = count};
    assert_ok(
        choices_compute(description, store_devices(store), 2, &results, &computed, &choice_count));
    for (size_t i = 0; i < choice_count; i++)
        choices[i] =
            (struct store_choice){computed[i].choice, computed[i].low_size, computed[i].high_size};
    struct store_publication publication = {
        .kernel = {kernel->name, description->signature, description->revision, "{}", variants,
                   description->variant_count},
        .profile.name = world.profile ? world.profile : "default",
        .is_settled = true,
        .tolerances = tolerances_hash(description),
        .verdicts = verdicts,
        .verdict_count = plant_verdicts(description, &world, verdicts),
        .dimension_count = description->dimension_count,
        .contenders = contenders,
        .contender_count = count,
        .choices = choices,
        .choice_count = choice_count};
    if (!store_publish(store, &publication))
        fail_msg("%s", store_error(store));
    free(computed);
    description_destroy(description);
    store_close(store);
}

void rig_plant_two_way(void)
{
    rig_plant(xover_add_i32_kernel(), TWO_WAY);
}

void rig_in_child(void (*function)(void))
{
    enum {
        HANG_S = 200
    };
    int status;
    fflush(NULL);
    pid_t child = fork();
    if (!child) {
        setenv("CMOCKA_TEST_ABORT", "1", 1); /* or the child would go on to the next test */
        alarm(HANG_S);
        function();
        exit(0);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

bool runs_on_device(xover_context *ctx, size_t n)
{
    int32_t *in = rig_counting_array(n), *out = rig_counting_array(n);
    uint64_t on_device = xover_count(ctx, XOVER_COUNT_CALLS, rig_device);
    uint64_t in_all = xover_count(ctx, XOVER_COUNT_CALLS, NULL);
    assert_ok(xover_add_i32(ctx, n, in, 7, out));
    assert_counts_from(out, n, 7);
    assert_int_equal(xover_count(ctx, XOVER_COUNT_CALLS, NULL), in_all + 1);
    rig_free_array(in);
    rig_free_array(out);
    return xover_count(ctx, XOVER_COUNT_CALLS, rig_device) > on_device;
}

static struct rig_memory create_memory_in(void *context, size_t bytes)
{
    const struct backend *backend = backend_of(rig_backend);
    struct rig_memory memory = {.bytes = bytes};
    struct device_info infos[MAX_BACKEND_DEVICES];
    size_t count;
    assert_ok(backend->list(infos, &count));
    assert_ok(backend->open(0, context, &memory.device, &memory.queue));
    assert_ok(backend->allocate(memory.device, bytes, &memory.memory));
    return memory;
}

struct rig_memory rig_memory_create(size_t bytes)
{
    return create_memory_in(NULL, bytes);
}

void rig_find_function(const char *library, const char *name, void *function)
{
    void *address = dlsym(dlopen(library, RTLD_NOW), name);
    assert_non_null(address);
    memcpy(function, &address, sizeof address);
}

/* The context lasts until the process ends. */
static void *create_driver_context(void)
{
    struct rig_memory first = rig_memory_create(1);
    xover_work work = {0};
    void *context = NULL;
    assert_ok(backend_of(rig_backend)->enter(first.device, &work));
    backend_of(rig_backend)->leave(first.device);
    if (rig_backend == XOVER_CUDA) {
        int (*create)(void **, unsigned, int), (*pop)(void **);
        rig_find_function("libcuda.so.1", "cuCtxCreate_v2", (void *)&create);
        rig_find_function("libcuda.so.1", "cuCtxPopCurrent_v2", (void *)&pop);
        assert_int_equal(create(&context, 0, (int)(intptr_t)work.device), 0);
        assert_int_equal(pop(&context), 0);
    } else {
        void *(*create)(void *, uint32_t, void **, void *, void *, int32_t *);
        rig_find_function("libOpenCL.so.1", "clCreateContext", (void *)&create);
        context = create(NULL, 1, &work.device, NULL, NULL, NULL);
    }
    assert_non_null(context);
    rig_memory_destroy(&first);
    return context;
}

struct rig_memory rig_memory_create_apart(size_t bytes)
{
    return create_memory_in(create_driver_context(), bytes);
}

static struct transfer whole(const struct rig_memory *memory, const void *data)
{
    return (struct transfer){
        (void *)data, memory->bytes, memory->memory, memory->bytes, memory->bytes, 1, 0};
}

void rig_memory_enqueue_write(const struct rig_memory *memory, const void *data)
{
    struct transfer transfer = whole(memory, data);
    assert_ok(backend_of(rig_backend)->upload(memory->device, memory->queue, &transfer));
}

void rig_memory_read(const struct rig_memory *memory, void *data)
{
    struct transfer transfer = whole(memory, data);
    assert_ok(backend_of(rig_backend)->download(memory->device, memory->queue, &transfer));
    assert_ok(backend_of(rig_backend)->wait(memory->device, memory->queue));
}

xover_status rig_memory_wrap(xover_context *ctx, const struct rig_memory *memory, size_t bytes,
                             xover_buffer **out)
{
    return rig_backend == XOVER_CUDA
               ? xover_buffer_wrap_cuda(ctx, memory->memory, bytes, 1, 0, memory->queue, out)
               : xover_buffer_wrap_opencl(ctx, memory->memory, bytes, 1, 0, memory->queue, out);
}

void rig_memory_destroy(struct rig_memory *memory)
{
    backend_of(rig_backend)->release(memory->device, memory->memory);
    backend_of(rig_backend)->close(memory->device);
}

size_t rig_count_threads(void)
{
    size_t entries = 0;
    DIR *tasks = opendir("/proc/self/task");
    assert_non_null(tasks);
    while (readdir(tasks))
        entries++;
    closedir(tasks);
    return entries - 2;
}

uint32_t rig_random(uint64_t *state)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(*state >> 33);
}

int32_t *rig_counting_array(size_t n)
{
    int32_t *block = malloc((n + 1) * sizeof *block), *array = block + 1;
    for (size_t i = 0; i < n; i++)
        array[i] = (int32_t)i;
    return array;
}

void rig_free_array(int32_t *array)
{
    free(array - 1);
}

void assert_counts_from(const int32_t *array, size_t n, int32_t first)
{
    for (size_t i = 0; i < n; i++)
        if (array[i] != first + (int32_t)i)
            fail_msg("element %zu is %d, not %d", i, array[i], first + (int32_t)i);
}
