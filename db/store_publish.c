/* Writing all of one kernel's results in one transaction. */
#include "db/points.h"
#include "db/reader.h"
#include "db/store_private.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

struct publisher {
    struct store *store;
    struct db_connection *db;
    const struct store_publication *given;
    uint64_t id;
};

static bool is_between(double value, double low, double high)
{
    return value >= low && value <= high;
}

/* SQLite stores NaN as NULL, which the schema reads as "no end". */
static double open_ended(double size)
{
    return size >= DBL_MAX ? NAN : size;
}

static void run_on_publication(const struct publisher *publisher, const char *name)
{
    const struct store_publication *given = publisher->given;
    db_run(
        publisher->db, store_sql(name),
        DB_VALUES(DB_INTEGER(":publication", publisher->id),
                  DB_TEXT(":machine", publisher->store->fingerprint),
                  DB_TEXT(":profile", given->profile.name), DB_TEXT(":kernel", given->kernel.name),
                  DB_INTEGER(":signature", given->kernel.signature),
                  DB_INTEGER(":revision", given->kernel.revision),
                  DB_TEXT(":description", given->kernel.description),
                  DB_INTEGER(":now_us", store_now_us()), DB_INTEGER(":settled", given->is_settled),
                  DB_INTEGER(":tolerances", given->tolerances), DB_INTEGER(":busy", given->is_busy),
                  DB_INTEGER(":cold", given->profile.cold),
                  DB_REAL(":interval_ns", given->profile.interval_ns),
                  DB_INTEGER(":dimension_count", given->dimension_count),
                  DB_INTEGER(":contender_count", given->contender_count),
                  DB_INTEGER(":choice_count", given->choice_count)));
}

static void list_members(const struct publisher *publisher)
{
    const struct store *store = publisher->store;
    const struct store_kernel *kernel = &publisher->given->kernel;
    for (size_t i = 0; i < store->device_count; i++)
        db_run(publisher->db, store_sql("list_device"),
               DB_VALUES(DB_INTEGER(":publication", publisher->id),
                         DB_INTEGER(":slot", store->slots[i]),
                         DB_INTEGER(":model", store->models[i])));
    for (size_t i = 0; i < kernel->variant_count; i++) {
        const struct store_variant *variant = &kernel->variants[i];
        const char *library_version = variant->library_version ? variant->library_version : "";
        db_run(publisher->db, store_sql("list_variant"),
               DB_VALUES(DB_INTEGER(":publication", publisher->id),
                         DB_INTEGER(":variant", store_variant_id(kernel, i)),
                         DB_TEXT(":backend", variant->backend), DB_TEXT(":name", variant->name),
                         DB_INTEGER(":key", variant->key),
                         DB_TEXT(":library_version", library_version)));
    }
}

static bool require_candidate(const struct publisher *publisher, size_t device, size_t variant)
{
    return store_require(publisher->store,
                         device < publisher->store->device_count &&
                             variant < publisher->given->kernel.variant_count,
                         "a result names an unknown device or variant");
}

static void run_again(struct db_connection *db, sqlite3_stmt *statement,
                      const struct db_value *values)
{
    db_bind(db, statement, values);
    db_step(db, statement);
}

static void put_timings(const struct publisher *publisher)
{
    const struct store_publication *given = publisher->given;
    sqlite3_stmt *insert = db_prepare(publisher->db, store_sql("put_timing"), NULL);
    sqlite3_stmt *mark = db_prepare(publisher->db, store_sql("mark_busy"), NULL);
    for (size_t i = 0; i < given->timing_count; i++) {
        const struct store_timing *timing = &given->timings[i];
        store_require(publisher->store,
                      is_between(timing->size, 0, DBL_MAX) &&
                          is_between(timing->time.ns, 0, DB_MAX_NS) &&
                          is_between(timing->time.spread_pct, 0, DBL_MAX) &&
                          is_between(timing->time.noise, 0, DB_MAX_NOISE),
                      "a timing is out of range");
        if (!require_candidate(publisher, timing->device, timing->variant))
            break;
        const struct db_value *values = DB_VALUES(
            DB_INTEGER(":variant", store_variant_id(&given->kernel, timing->variant)),
            DB_INTEGER(":model", publisher->store->models[timing->device]),
            DB_TEXT(":profile", given->profile.name), DB_TEXT(":shape", timing->shape),
            DB_TEXT(":schedule", timing->schedule), DB_INTEGER(":resident", timing->resident),
            DB_REAL(":size", timing->size), DB_REAL(":median_ns", timing->time.ns),
            DB_REAL(":spread_pct", timing->time.spread_pct), DB_REAL(":noise", timing->time.noise),
            DB_INTEGER(":samples", timing->time.samples),
            DB_INTEGER(":effort", timing->time.effort));
        run_again(publisher->db, insert, values);
        if (timing->time.is_busy)
            run_again(publisher->db, mark, values);
    }
    sqlite3_finalize(mark);
    sqlite3_finalize(insert);
}

static void put_verdicts(const struct publisher *publisher)
{
    const struct store_publication *given = publisher->given;
    sqlite3_stmt *insert = db_prepare(publisher->db, store_sql("put_verdict"), NULL);
    sqlite3_stmt *mark = db_prepare(publisher->db, store_sql("put_criteria"), NULL);
    for (size_t i = 0; i < given->verdict_count; i++) {
        const struct store_verdict *verdict = &given->verdicts[i];
        store_require(publisher->store, is_between(verdict->startup_ns, 0, DB_MAX_NS),
                      "a start-up time is out of range");
        if (!require_candidate(publisher, verdict->device, verdict->variant))
            break;
        uint64_t variant = store_variant_id(&given->kernel, verdict->variant);
        const struct db_value *values = DB_VALUES(
            DB_INTEGER(":variant", variant),
            DB_INTEGER(":model", publisher->store->models[verdict->device]),
            DB_TEXT(":schedule", verdict->schedule), DB_TEXT(":rejection", verdict->rejection),
            DB_REAL(":startup_ns", verdict->startup_ns),
            DB_INTEGER(":criteria", verdict->criteria));
        run_again(publisher->db, insert, values);
        if (verdict->criteria)
            run_again(publisher->db, mark, values);
    }
    sqlite3_finalize(mark);
    sqlite3_finalize(insert);
}

static void put_contender(const struct publisher *publisher, sqlite3_stmt *insert, size_t position)
{
    struct store *store = publisher->store;
    const struct snapshot_contender *contender = &publisher->given->contenders[position];
    size_t dimension_count = publisher->given->dimension_count;
    size_t bytes = db_points_bytes(contender->point_count, dimension_count);
    unsigned char *blob = malloc(bytes);
    if (!blob) {
        db_check(publisher->db, SQLITE_NOMEM);
        return;
    }
    store_require(store, contender->device < store->device_count,
                  "a contender names an unknown device");
    if (store_require(store,
                      is_between(contender->startup_ns, 0, DB_MAX_NS) &&
                          db_points_pack(contender, dimension_count, blob),
                      "a contender's time is out of range")) {
        db_bind(publisher->db, insert,
                DB_VALUES(DB_INTEGER(":publication", publisher->id),
                          DB_INTEGER(":position", position),
                          DB_INTEGER(":slot", store->slots[contender->device]),
                          DB_TEXT(":schedule", contender->schedule),
                          DB_INTEGER(":variant_key", contender->variant_key),
                          DB_REAL(":startup_ns", contender->startup_ns),
                          DB_BLOB(":points", blob, bytes)));
        db_step(publisher->db, insert);
    }
    free(blob);
}

static void put_contenders(const struct publisher *publisher)
{
    sqlite3_stmt *insert = db_prepare(publisher->db, store_sql("put_contender"), NULL);
    for (size_t i = 0; i < publisher->given->contender_count; i++)
        put_contender(publisher, insert, i);
    sqlite3_finalize(insert);
}

static void put_choices(const struct publisher *publisher)
{
    struct store *store = publisher->store;
    sqlite3_stmt *insert = db_prepare(publisher->db, store_sql("put_choice"), NULL);
    for (size_t i = 0; i < publisher->given->choice_count; i++) {
        const struct store_choice *given = &publisher->given->choices[i];
        const struct snapshot_choice *choice = &given->choice;
        bool resident = choice->residency != SNAPSHOT_HOST;
        size_t device = resident ? (size_t)choice->residency : 0;
        if (!store_require(store, device < store->device_count, "a choice names an unknown device"))
            break;
        db_bind(publisher->db, insert,
                DB_VALUES(DB_INTEGER(":publication", publisher->id), DB_INTEGER(":position", i),
                          DB_TEXT(":series", choice->series), DB_INTEGER(":resident", resident),
                          DB_INTEGER(":slot", store->slots[device]),
                          DB_REAL(":min_size", choice->min_size),
                          DB_REAL(":max_size", open_ended(choice->max_size)),
                          DB_INTEGER(":contender", choice->contender),
                          DB_REAL(":low_size", given->low_size),
                          DB_REAL(":high_size", open_ended(given->high_size))));
        db_step(publisher->db, insert);
    }
    sqlite3_finalize(insert);
}

static void put_images(const struct publisher *publisher)
{
    for (size_t i = 0; i < publisher->given->image_count; i++) {
        const struct store_image *image = &publisher->given->images[i];
        const void *content = image->bytes ? image->data : NULL;
        uint64_t checksum = content ? db_hash(image->key, content, image->bytes) : 0;
        db_run(publisher->db, store_sql("put_image"),
               DB_VALUES(DB_INTEGER(":publication", publisher->id),
                         DB_INTEGER(":image", image->key), DB_INTEGER(":checksum", checksum),
                         DB_BLOB(":content", content, image->bytes)));
    }
}

/* What the dispatcher would refuse must not replace what it accepts. */
static void read_back(const struct publisher *publisher)
{
    struct snapshot_storage *storage = NULL;
    struct db_reader reader = {.db = publisher->db, .storage = &storage};
    for (; reader.slot_count < publisher->store->device_count; reader.slot_count++)
        reader.slots[reader.slot_count] = publisher->store->slots[reader.slot_count];
    struct snapshot_kernel kernel;
    store_require(publisher->store, db_read_publication(&reader, (int64_t)publisher->id, &kernel),
                  "the choices overlap, name an unknown contender, or are too many");
    db_reader_finish(&reader);
    db_storage_free(storage);
}

bool store_publish(struct store *store, const struct store_publication *publication)
{
    store_begin(store, true);
    if (!store_require_bound(store))
        return store_finish(store);
    uint64_t id = db_hash_text(publication->kernel.revision, publication->kernel.name);
    id = db_hash_text(db_hash_text(id, store->fingerprint), publication->profile.name);
    struct publisher publisher = {store, &store->db, publication, id};

    run_on_publication(&publisher, "begin_publication");
    list_members(&publisher);
    if (publication->replaces_all)
        run_on_publication(&publisher, "drop_measurements");
    put_timings(&publisher);
    put_verdicts(&publisher);
    put_contenders(&publisher);
    put_choices(&publisher);
    put_images(&publisher);
    run_on_publication(&publisher, "end_publication");
    db_run(&store->db, store_sql("collect_garbage"), NULL);
    read_back(&publisher);
    return store_finish(store);
}
