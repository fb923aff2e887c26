/* Recording a machine: its devices, their transfers, and its broken ICD files. */
#include "db/points.h"
#include "db/reader.h"
#include "db/store_private.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BACKEND_BYTES = 16
};

struct device_row {
    int64_t slot, model, number;
    char backend[BACKEND_BYTES];
    bool is_claimed;
};

/* A machine's rows of `device`, and which of them each present device is. */
struct seating {
    struct device_row rows[SNAPSHOT_MAX_DEVICES];
    size_t row_count;
    struct device_row *row_of[SNAPSHOT_MAX_DEVICES];
};

/* The row that a device would have on a machine with no other. */
static struct device_row row_for(const struct store_device *device, const char *cpu)
{
    struct device_row row = {0};
    size_t length = strcspn(device->label, ":");
    snprintf(row.backend, sizeof row.backend, "%.*s", (int)length, device->label);
    row.number = device->label[length] ? strtol(device->label + length + 1, NULL, 10) : 0;
    bool is_cpu = strcmp(row.backend, "cpu") == 0;
    uint64_t name = db_hash_text(db_hash_text(0, row.backend), is_cpu ? cpu : device->name);
    row.model = (int64_t)(is_cpu ? name : db_hash_text(name, device->driver));
    /* Twins take the slots that follow. */
    row.slot = (int64_t)(name >> 8) / SNAPSHOT_MAX_DEVICES * SNAPSHOT_MAX_DEVICES;
    return row;
}

static void read_rows(struct store *store, struct seating *seating)
{
    sqlite3_stmt *rows = db_prepare(&store->db, store_sql("device_rows"),
                                    DB_VALUES(DB_TEXT(":machine", store->fingerprint)));
    while (seating->row_count < SNAPSHOT_MAX_DEVICES && db_step(&store->db, rows)) {
        struct device_row *row = &seating->rows[seating->row_count++];
        row->slot = sqlite3_column_int64(rows, 0);
        row->model = sqlite3_column_int64(rows, 1);
        snprintf(row->backend, sizeof row->backend, "%s",
                 db_text(&store->db, &store->storage, rows, 2));
        row->number = sqlite3_column_int64(rows, 3);
    }
    sqlite3_finalize(rows);
}

static struct device_row *claim_row(struct seating *seating, const struct device_row *wanted,
                                    bool same_driver)
{
    for (size_t i = 0; i < seating->row_count; i++) {
        struct device_row *row = &seating->rows[i];
        bool same_name = row->slot / SNAPSHOT_MAX_DEVICES == wanted->slot / SNAPSHOT_MAX_DEVICES;
        if (row->is_claimed || !same_name || (same_driver && row->model != wanted->model))
            continue;
        row->is_claimed = true;
        row->model = wanted->model;
        return row;
    }
    return NULL;
}

/* Moves on to the first slot and the first label that are free. */
static struct device_row *add_row(struct seating *seating, struct device_row row)
{
    if (seating->row_count == SNAPSHOT_MAX_DEVICES)
        return NULL;
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (size_t i = 0; i < seating->row_count; i++) {
            const struct device_row *other = &seating->rows[i];
            bool slot_taken = other->slot == row.slot;
            bool label_taken =
                other->number == row.number && strcmp(other->backend, row.backend) == 0;
            row.slot += slot_taken;
            row.number += label_taken;
            has_moved = has_moved || slot_taken || label_taken;
        }
    }
    row.is_claimed = true;
    seating->rows[seating->row_count] = row;
    return &seating->rows[seating->row_count++];
}

/* A device takes its own row, else the one that it had under another driver, else a new one. */
static bool seat_devices(struct seating *seating, const char *cpu,
                         const struct store_device *devices, size_t count)
{
    for (int pass = 0; pass < 3; pass++) {
        for (size_t i = 0; i < count; i++) {
            struct device_row wanted = row_for(&devices[i], cpu);
            if (!seating->row_of[i])
                seating->row_of[i] =
                    pass < 2 ? claim_row(seating, &wanted, pass == 0) : add_row(seating, wanted);
            if (pass == 2 && !seating->row_of[i])
                return false;
        }
    }
    return true;
}

static void bind_device(struct store *store, size_t index, const struct store_device *given,
                        const struct device_row *row)
{
    struct db_connection *db = &store->db;
    struct snapshot_device *device = &store->devices[index];
    store->slots[index] = row->slot;
    store->models[index] = row->model;
    device->label = db_keep(db, &store->storage, given->label);
    device->name = db_keep(db, &store->storage, given->name);
    device->driver = db_keep(db, &store->storage, given->driver);
    device->pci_id = db_keep(db, &store->storage, given->pci_id);
    device->is_gpu = given->is_gpu;
    device->shares_host_memory = given->shares_host_memory;
    if (store->is_writable)
        db_run(db, store_sql("put_device"),
               DB_VALUES(DB_TEXT(":machine", store->fingerprint), DB_INTEGER(":slot", row->slot),
                         DB_TEXT(":backend", row->backend), DB_INTEGER(":number", row->number),
                         DB_INTEGER(":model", row->model), DB_TEXT(":name", device->name),
                         DB_TEXT(":driver", device->driver), DB_TEXT(":pci_id", device->pci_id),
                         DB_INTEGER(":is_gpu", device->is_gpu),
                         DB_INTEGER(":shares_host_memory", device->shares_host_memory)));
    struct db_reader reader = {.db = db, .storage = &store->storage};
    db_read_model(&reader, row->model, device);
}

bool store_bind(struct store *store, const struct store_machine *machine,
                const struct store_device *devices, size_t device_count)
{
    store_begin(store, store->is_writable);
    store->device_count = 0;
    store->fingerprint = db_keep(&store->db, &store->storage, machine->fingerprint);
    if (store->is_writable)
        db_run(&store->db, store_sql("put_machine"),
               DB_VALUES(DB_TEXT(":machine", machine->fingerprint), DB_TEXT(":cpu", machine->cpu),
                         DB_TEXT(":gpus", machine->gpus), DB_TEXT(":drivers", machine->drivers),
                         DB_INTEGER(":now_us", store_now_us())));
    struct seating seating = {0};
    read_rows(store, &seating);
    store_require(store, device_count > 0 && strcmp(devices[0].label, "cpu") == 0,
                  "a machine's first device must be the CPU");
    bool is_seated = device_count <= SNAPSHOT_MAX_DEVICES &&
                     seat_devices(&seating, machine->cpu, devices, device_count);
    store_require(store, is_seated, "a machine may have at most 32 devices besides the CPU");
    for (size_t i = 0; is_seated && i < device_count; i++)
        bind_device(store, i, &devices[i], seating.row_of[i]);
    if (!store_finish(store))
        return false;
    store->device_count = device_count;
    return true;
}

const struct snapshot_device *store_devices(const struct store *store)
{
    return store->devices;
}

static void put_transfers(struct store *store, int64_t model, const struct snapshot_device *device)
{
    sqlite3_stmt *insert = db_prepare(&store->db, store_sql("put_transfer"), NULL);
    for (int i = 0; i < DIRECTION_COUNT * HOST_MEMORY_COUNT; i++) {
        int direction = i / HOST_MEMORY_COUNT, memory = i % HOST_MEMORY_COUNT;
        const struct transfer_curve *curve = &device->transfers[direction][memory];
        for (size_t j = 0; j < curve->count; j++) {
            const struct transfer_point *point = &curve->points[j];
            store_require(store, point->bytes >= 1 && point->ns > 0 && point->ns <= DB_MAX_NS,
                          "a transfer's size or time is out of range");
            db_bind(&store->db, insert,
                    DB_VALUES(DB_INTEGER(":model", model), DB_INTEGER(":direction", direction),
                              DB_INTEGER(":host_memory", memory), DB_REAL(":bytes", point->bytes),
                              DB_REAL(":median_ns", point->ns)));
            db_step(&store->db, insert);
        }
    }
    sqlite3_finalize(insert);
}

bool store_put_device(struct store *store, size_t device, const struct snapshot_device *measured)
{
    store_begin(store, true);
    store_require(store, measured->startup_ns >= 0 && measured->startup_ns <= DB_MAX_NS,
                  "a start-up time is out of range");
    if (!store_require(store, device < store->device_count, "there is no such device"))
        return store_finish(store);
    int64_t model = store->models[device];
    db_run(&store->db, store_sql("reset_model"),
           DB_VALUES(DB_INTEGER(":model", model), DB_REAL(":startup_ns", measured->startup_ns)));
    put_transfers(store, model, measured);
    struct snapshot_device stored;
    struct db_reader reader = {.db = &store->db, .storage = &store->storage};
    db_read_model(&reader, model, &stored);
    if (!store_finish(store))
        return false;
    for (size_t i = 0; i < store->device_count; i++) {
        if (store->models[i] != model)
            continue;
        store->devices[i].startup_ns = stored.startup_ns;
        memcpy(store->devices[i].transfers, stored.transfers, sizeof stored.transfers);
    }
    return true;
}

bool store_put_broken_icds(struct store *store, const struct store_broken_icd *icds, size_t count)
{
    store_begin(store, true);
    store_require_bound(store);
    db_run(&store->db, store_sql("clear_broken_icds"),
           DB_VALUES(DB_TEXT(":machine", store->fingerprint)));
    for (size_t i = 0; i < count; i++)
        db_run(&store->db, store_sql("put_broken_icd"),
               DB_VALUES(DB_TEXT(":machine", store->fingerprint), DB_TEXT(":path", icds[i].path),
                         DB_TEXT(":reason", icds[i].reason)));
    return store_finish(store);
}
