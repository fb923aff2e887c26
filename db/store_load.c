/* Handing a kernel's earlier results back to the tuner. */
#include "db/points.h"
#include "db/reader.h"
#include "db/store_private.h"

#include <float.h>
#include <limits.h>
#include <stdlib.h>

uint64_t store_variant_id(const struct store_kernel *kernel, size_t variant)
{
    const struct store_variant *given = &kernel->variants[variant];
    return snapshot_variant_id(kernel->name, kernel->signature, given->backend, given->name,
                               given->key, given->library_version ? given->library_version : "");
}

/* A row that makes no sense is left out, and so is measured again. */
static void add_timing(struct db_connection *db, sqlite3_stmt *row, struct store_timing timing,
                       struct store_results *out)
{
    double samples, effort;
    if (!db_number(row, 2, 0, DBL_MAX, &timing.size) ||
        !db_number(row, 4, 0, DB_MAX_NS, &timing.time.ns) ||
        !db_number(row, 5, 0, DBL_MAX, &timing.time.spread_pct) ||
        !db_number(row, 6, 0, DB_MAX_NOISE, &timing.time.noise) ||
        !db_number(row, 7, 0, INT_MAX, &samples) || !db_number(row, 8, 0, INT_MAX, &effort))
        return;
    timing.schedule = db_text(db, &out->storage, row, 0);
    timing.shape = db_text(db, &out->storage, row, 1);
    timing.resident = sqlite3_column_int64(row, 3) != 0;
    timing.time.is_busy = sqlite3_column_int64(row, 9) != 0;
    timing.time.samples = (int)samples;
    timing.time.effort = effort > EFFORT_SETTLE ? EFFORT_SETTLE : (enum effort)effort;
    out->timings = db_grow(db, &out->storage, out->timings, out->timing_count, sizeof timing);
    if (out->timings)
        out->timings[out->timing_count++] = timing;
}

static void add_verdict(struct db_connection *db, sqlite3_stmt *row, struct store_verdict verdict,
                        struct store_results *out)
{
    verdict.schedule = db_text(db, &out->storage, row, 0);
    if (sqlite3_column_type(row, 1) != SQLITE_NULL)
        verdict.rejection = db_text(db, &out->storage, row, 1);
    db_number(row, 2, 0, DB_MAX_NS, &verdict.startup_ns);
    verdict.criteria = (uint64_t)sqlite3_column_int64(row, 3);
    out->verdicts = db_grow(db, &out->storage, out->verdicts, out->verdict_count, sizeof verdict);
    if (out->verdicts)
        out->verdicts[out->verdict_count++] = verdict;
}

static bool is_first_twin(const struct store *store, size_t device)
{
    for (size_t i = 0; i < device; i++)
        if (store->models[i] == store->models[device])
            return false;
    return true;
}

static void load_measurements(struct store *store, const struct store_kernel *kernel,
                              const char *profile, struct store_results *out)
{
    struct db_connection *db = &store->db;
    sqlite3_stmt *timings = db_prepare(db, store_sql("variant_timings"), NULL);
    sqlite3_stmt *verdicts = db_prepare(db, store_sql("variant_verdicts"), NULL);
    for (size_t device = 0; device < store->device_count; device++) {
        for (size_t i = 0; i < kernel->variant_count && is_first_twin(store, device); i++) {
            const struct db_value *values = DB_VALUES(
                DB_INTEGER(":variant", store_variant_id(kernel, i)),
                DB_INTEGER(":model", store->models[device]), DB_TEXT(":profile", profile));
            for (db_bind(db, timings, values); db_step(db, timings);)
                add_timing(db, timings, (struct store_timing){.device = device, .variant = i}, out);
            for (db_bind(db, verdicts, values); db_step(db, verdicts);)
                add_verdict(db, verdicts, (struct store_verdict){.device = device, .variant = i},
                            out);
        }
    }
    sqlite3_finalize(timings);
    sqlite3_finalize(verdicts);
}

static void load_variants(struct db_connection *db, int64_t id, struct store_results *out)
{
    struct store_variant *variants = NULL;
    size_t count = 0;
    sqlite3_stmt *row = db_prepare(db, store_sql("publication_variants"),
                                   DB_VALUES(DB_INTEGER(":publication", id)));
    while (db_step(db, row)) {
        variants = db_grow(db, &out->storage, variants, count, sizeof *variants);
        if (!variants)
            break;
        variants[count].backend = db_text(db, &out->storage, row, 0);
        variants[count].name = db_text(db, &out->storage, row, 1);
        variants[count].key = (uint64_t)sqlite3_column_int64(row, 2);
        variants[count++].library_version = db_text(db, &out->storage, row, 3);
    }
    sqlite3_finalize(row);
    out->published.variants = variants;
    out->published.variant_count = count;
}

static void load_images(struct db_connection *db, int64_t id, struct store_results *out)
{
    sqlite3_stmt *row =
        db_prepare(db, store_sql("publication_images"), DB_VALUES(DB_INTEGER(":publication", id)));
    while (db_step(db, row)) {
        uint64_t key = (uint64_t)sqlite3_column_int64(row, 2);
        size_t bytes;
        if (!db_read_image(row, key, &bytes)) {
            out->has_damaged_image = true;
            continue;
        }
        out->images = db_grow(db, &out->storage, out->images, out->image_count, sizeof key);
        if (out->images)
            out->images[out->image_count++] = key;
    }
    sqlite3_finalize(row);
}

static void read_conditions(sqlite3_stmt *row, int column, struct store_profile *out)
{
    out->cold = sqlite3_column_int64(row, column) != 0;
    out->interval_ns = 0;
    db_number(row, column + 1, 0, DB_MAX_NS, &out->interval_ns);
}

/* One that the dispatcher would refuse counts as absent, so that calibration replaces it. */
static void load_publication(struct store *store, int64_t id, struct store_results *out)
{
    struct db_connection *db = &store->db;
    struct db_reader reader = {.db = db, .storage = &out->storage};
    for (; reader.slot_count < store->device_count; reader.slot_count++)
        reader.slots[reader.slot_count] = store->slots[reader.slot_count];
    struct snapshot_kernel kernel;
    out->is_published = db_read_publication(&reader, id, &kernel);
    db_reader_finish(&reader);
    if (!out->is_published)
        return;
    out->is_settled = kernel.is_settled;
    out->tolerances = kernel.tolerances;
    out->published.signature = kernel.signature;
    out->published.revision = kernel.revision;
    load_variants(db, id, out);
    load_images(db, id, out);
    out->has_rejected_contender = db_integer(db, store_sql("count_rejected_contenders"),
                                             DB_VALUES(DB_INTEGER(":publication", id))) != 0;
    for (size_t i = 0; i < store->device_count; i++)
        out->covers[i] = db_integer(db, store_sql("publication_covers"),
                                    DB_VALUES(DB_INTEGER(":publication", id),
                                              DB_INTEGER(":slot", store->slots[i]),
                                              DB_INTEGER(":model", store->models[i]))) != 0;
}

struct store_results *store_load(struct store *store, const struct store_kernel *kernel,
                                 const char *profile)
{
    struct db_connection *db = &store->db;
    struct store_results *out = calloc(1, sizeof *out);
    store_begin(store, false);
    if (!out) {
        db_check(db, SQLITE_NOMEM);
    } else if (store_require_bound(store)) {
        out->published.name = db_keep(db, &out->storage, kernel->name);
        out->profile.name = db_keep(db, &out->storage, profile);
        load_measurements(store, kernel, profile, out);
        sqlite3_stmt *row = db_prepare(
            db, store_sql("nearest_publication"),
            DB_VALUES(DB_TEXT(":machine", store->fingerprint), DB_TEXT(":profile", profile),
                      DB_TEXT(":kernel", kernel->name), DB_INTEGER(":revision", kernel->revision)));
        if (db_step(db, row)) {
            read_conditions(row, 1, &out->profile);
            load_publication(store, sqlite3_column_int64(row, 0), out);
        }
        sqlite3_finalize(row);
    }
    if (store_finish(store))
        return out;
    store_results_free(out);
    return NULL;
}

void store_results_free(struct store_results *results)
{
    if (results)
        db_storage_free(results->storage);
    free(results);
}

bool store_find_profile(struct store *store, struct store_profile *out, bool *found)
{
    store_begin(store, false);
    sqlite3_stmt *row = db_prepare(&store->db, store_sql("profile_conditions"),
                                   DB_VALUES(DB_TEXT(":profile", out->name)));
    *found = db_step(&store->db, row);
    if (*found)
        read_conditions(row, 0, out);
    sqlite3_finalize(row);
    return store_finish(store);
}
