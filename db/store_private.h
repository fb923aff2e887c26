/* What the files behind store.h share. */
#ifndef XOVER_DB_STORE_PRIVATE_H
#define XOVER_DB_STORE_PRIVATE_H

#include "db/query.h"
#include "db/store.h"

enum {
    STORE_LOCK_WAIT_MS = 20000 /* other writers hold the file for moments; a person may not */
};

struct store {
    struct db_connection db;
    bool is_writable;
    bool is_reading; /* since store_begin_reading */

    /* From store_bind: */
    struct snapshot_storage *storage;
    const char *fingerprint;
    size_t device_count;
    struct snapshot_device devices[SNAPSHOT_MAX_DEVICES];
    int64_t slots[SNAPSHOT_MAX_DEVICES], models[SNAPSHOT_MAX_DEVICES];
};

const char *store_sql(const char *name);

/* A transaction, or a part of the one that store_begin_reading holds. store_finish always follows,
 * and is true if nothing failed. */
void store_begin(struct store *store, bool writing);
bool store_finish(struct store *store);

/* Each fails the transaction unless its condition holds, and says whether it goes on. */
bool store_require(struct store *store, bool condition, const char *what);
bool store_require_bound(struct store *store);

/* Fails the connection with the first complaint of a pragma that checks the file. */
void store_verify(struct db_connection *db, const char *pragma);

int64_t store_now_us(void);
uint64_t store_variant_id(const struct store_kernel *kernel, size_t variant);

#endif
