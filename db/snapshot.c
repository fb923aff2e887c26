/* Finds this machine in the database, or the nearest to it, and copies its results out. */
#include "db/snapshot.h"

#include "db/reader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LOCK_WAIT_MS = 60, /* outlasts an ordinary commit, and keeps the promise of 100 ms */
    /* A load's work is bounded in SQLite's instructions, not in time, which a busy machine would
     * use up on a good file. These take about 30 ms; a real load needs a fiftieth of them. */
    STEPS_PER_TICK = 100,
    MAX_TICKS = 10000
};

struct loader {
    struct db_connection db;
    struct db_reader reader;
    const struct snapshot_request *request;
    struct snapshot *snapshot;
    const char *damaged_kernel;
    int ticks;
};

static int is_taking_too_long(void *ticks)
{
    return ++*(int *)ticks > MAX_TICKS;
}

static sqlite3_stmt *prepare(struct loader *loader, const char *name, const char *machine)
{
    const struct snapshot_request *request = loader->request;
    return db_prepare(&loader->db, db_sql(db_read_sql, name),
                      DB_VALUES(DB_TEXT(":fingerprint", request->fingerprint),
                                DB_TEXT(":cpu", request->cpu), DB_TEXT(":gpus", request->gpus),
                                DB_TEXT(":profile", request->profile),
                                DB_TEXT(":machine", machine)));
}

static const char *first_text(struct loader *loader, const char *name)
{
    sqlite3_stmt *row = prepare(loader, name, NULL);
    const char *text =
        db_step(&loader->db, row) ? db_text(&loader->db, loader->reader.storage, row, 0) : NULL;
    sqlite3_finalize(row);
    return text;
}

/* Whether the machine still has a card for this device, after those that its twins took. */
static bool has_card(const struct loader *loader, const struct snapshot_device *device)
{
    const struct snapshot *snapshot = loader->snapshot;
    if (!device->pci_id[0])
        return true;
    const char *card = strstr(loader->request->gpus, device->pci_id);
    for (size_t i = 0; card && i < snapshot->device_count; i++) {
        const struct snapshot_device *other = &snapshot->devices[i];
        if (strcmp(other->pci_id, device->pci_id) == 0 &&
            strcmp(other->driver, device->driver) == 0)
            card = strstr(card + 1, device->pci_id);
    }
    return card != NULL;
}

static void read_devices(struct loader *loader, const char *machine)
{
    struct db_connection *db = &loader->db;
    struct snapshot *snapshot = loader->snapshot;
    snapshot->devices =
        db_take(db, &snapshot->storage, SNAPSHOT_MAX_DEVICES, sizeof *snapshot->devices);
    sqlite3_stmt *row = prepare(loader, "machine_devices", machine);
    while (snapshot->device_count < SNAPSHOT_MAX_DEVICES && db_step(db, row)) {
        struct snapshot_device *device = &snapshot->devices[snapshot->device_count];
        device->label = db_text(db, &snapshot->storage, row, 2);
        device->name = db_text(db, &snapshot->storage, row, 3);
        device->driver = db_text(db, &snapshot->storage, row, 4);
        device->pci_id = db_text(db, &snapshot->storage, row, 5);
        device->is_gpu = sqlite3_column_int64(row, 6) != 0;
        device->shares_host_memory = sqlite3_column_int64(row, 7) != 0;
        if (snapshot->match == MATCH_CPU && !has_card(loader, device))
            continue;
        if (snapshot->device_count > 0)
            db_read_model(&loader->reader, sqlite3_column_int64(row, 1), device);
        loader->reader.slots[snapshot->device_count++] = sqlite3_column_int64(row, 0);
    }
    sqlite3_finalize(row);
    loader->reader.slot_count = snapshot->device_count;
    if (!snapshot->device_count || strcmp(snapshot->devices[0].label, "cpu") != 0)
        db_fail_damaged(db, "this machine's devices lack the CPU");
}

/* With `unless_on`, takes only kernels which that machine lacks, and marks them stale. */
static void read_kernels(struct loader *loader, const char *machine, const char *profile,
                         const char *unless_on)
{
    struct db_connection *db = &loader->db;
    struct snapshot *snapshot = loader->snapshot;
    sqlite3_stmt *row =
        db_prepare(db, db_sql(db_read_sql, "machine_publications"),
                   DB_VALUES(DB_TEXT(":machine", machine), DB_TEXT(":profile", profile),
                             DB_TEXT(":unless_on", unless_on)));
    while (db_step(db, row)) {
        struct snapshot_kernel kernel;
        bool is_whole = db_read_publication(&loader->reader, sqlite3_column_int64(row, 0), &kernel);
        kernel.name = db_text(db, &snapshot->storage, row, 1);
        kernel.profile = db_text(db, &snapshot->storage, row, 2);
        kernel.is_stale = unless_on != NULL;
        if (kernel.is_stale || snapshot->match == MATCH_CPU)
            kernel.choice_count = 0;
        if (!is_whole) {
            loader->damaged_kernel = kernel.name;
            continue;
        }
        struct snapshot_kernel *kernels = db_grow(db, &snapshot->storage, snapshot->kernels,
                                                  snapshot->kernel_count, sizeof kernel);
        if (!kernels)
            break;
        snapshot->kernels = kernels;
        kernels[snapshot->kernel_count++] = kernel;
    }
    sqlite3_finalize(row);
}

static void read_file(struct loader *loader)
{
    struct snapshot *snapshot = loader->snapshot;
    const char *machine = first_text(loader, "same_machine");
    const char *sibling = first_text(loader, "same_hardware");
    if (machine) {
        snapshot->match = MATCH_EXACT;
    } else if (sibling) {
        snapshot->match = MATCH_HARDWARE;
        machine = sibling;
        sibling = NULL;
    } else {
        machine = first_text(loader, "same_cpu");
        snapshot->match = machine ? MATCH_CPU : MATCH_NONE;
    }
    snapshot->machine = machine;
    snapshot->broken_icd = first_text(loader, "first_broken_icd");

    const char *profiles[] = {loader->request->profile, "default"};
    if (machine) {
        read_devices(loader, machine);
        db_read_verdicts(&loader->reader, machine, snapshot);
    }
    for (size_t i = strcmp(profiles[0], profiles[1]) == 0; machine && i < 2; i++) {
        read_kernels(loader, machine, profiles[i], NULL);
        /* Calibrating one kernel after a driver update must not cost the others their results. */
        if (sibling)
            read_kernels(loader, sibling, profiles[i], machine);
    }
    sqlite3_stmt *row =
        prepare(loader, "applicable_overrides", snapshot->match == MATCH_HARDWARE ? machine : "");
    db_read_overrides(&loader->reader, row, snapshot);
    sqlite3_finalize(row);
}

static const char *match_problem(const struct loader *loader)
{
    if (!loader->db.handle)
        return "does not exist";
    switch (loader->snapshot->match) {
    case MATCH_NONE:
        return "has no results for this machine";
    case MATCH_CPU:
        return "has results for this CPU, but the GPUs have changed";
    case MATCH_HARDWARE:
        return "has results for this hardware, but the drivers have changed";
    default:
        return NULL;
    }
}

static void describe_outcome(struct loader *loader)
{
    struct snapshot *snapshot = loader->snapshot;
    struct db_connection *db = &loader->db;
    if (db->failure)
        *snapshot = (struct snapshot){.is_unreadable = true, .storage = snapshot->storage};
    else if (loader->damaged_kernel)
        db_fail(db, SQLITE_CORRUPT, "has damaged results for %.95s; run `xover calibrate`",
                loader->damaged_kernel);
    else if (match_problem(loader))
        db_fail(db, SQLITE_EMPTY, "%s; run `xover calibrate`", match_problem(loader));
    snprintf(snapshot->problem, sizeof snapshot->problem, "%.511s", db->error);
}

static bool open_for_reading(struct db_connection *db, const char *path, int *ticks)
{
    if (!db_open(db, path, false, LOCK_WAIT_MS) || db->version == 0)
        return false;
    if (db->version < db_schema_version())
        db_migrate_copy(db);
    db_run(db, db_sql(db_read_sql, "stream_pages"), NULL);
    if (!db->failure)
        sqlite3_progress_handler(db->handle, STEPS_PER_TICK, is_taking_too_long, ticks);
    return !db->failure;
}

struct snapshot *snapshot_load(const struct snapshot_request *request)
{
    struct snapshot *snapshot = calloc(1, sizeof *snapshot);
    if (!snapshot)
        return NULL;
    if (!request->path || !request->path[0]) {
        snprintf(snapshot->problem, sizeof snapshot->problem,
                 "no database is named; set XOVER_DB or HOME, and run `xover calibrate`");
        return snapshot;
    }
    struct snapshot_request complete = *request;
    if (!complete.profile)
        complete.profile = "default";
    struct loader loader = {.request = &complete, .snapshot = snapshot};
    loader.reader = (struct db_reader){.db = &loader.db, .storage = &snapshot->storage};
    if (open_for_reading(&loader.db, request->path, &loader.ticks))
        read_file(&loader);
    db_reader_finish(&loader.reader);
    bool ran_out_of_memory = loader.db.failure == SQLITE_NOMEM;
    describe_outcome(&loader);
    db_close(&loader.db);
    if (ran_out_of_memory) {
        snapshot_free(snapshot);
        return NULL;
    }
    return snapshot;
}

void snapshot_free(struct snapshot *snapshot)
{
    if (snapshot)
        db_storage_free(snapshot->storage);
    free(snapshot);
}

void *snapshot_load_image(const char *path, uint64_t key, size_t *bytes)
{
    struct db_connection db;
    void *image = NULL;
    int ticks = 0;
    if (!path || !path[0])
        return NULL;
    if (open_for_reading(&db, path, &ticks)) {
        sqlite3_stmt *row =
            db_prepare(&db, db_sql(db_read_sql, "image"), DB_VALUES(DB_INTEGER(":image", key)));
        const void *content = db_step(&db, row) ? db_read_image(row, key, bytes) : NULL;
        /* An image may be text, such as PTX, which drivers read up to a NUL. */
        image = content ? calloc(1, *bytes + 1) : NULL;
        if (image)
            memcpy(image, content, *bytes);
        sqlite3_finalize(row);
    }
    db_close(&db);
    return image;
}
