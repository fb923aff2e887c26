/* Reading rows into a snapshot's structures, believing none of them unchecked. */
#ifndef XOVER_DB_READER_H
#define XOVER_DB_READER_H

#include "db/query.h"
#include "db/snapshot.h"

struct db_reader {
    struct db_connection *db;
    struct snapshot_storage **storage;   /* where what is read goes */
    int64_t slots[SNAPSHOT_MAX_DEVICES]; /* of the devices wanted, whose indices these give */
    size_t slot_count;
    sqlite3_stmt *publication, *tolerances, *contenders, *choices; /* prepared when first needed */
};

void db_reader_finish(struct db_reader *reader);

/* The index of the device in a slot; false if it is not among those wanted. */
bool db_find_slot(const struct db_reader *reader, int64_t slot, size_t *device);

/* Fills all but the kernel's name and profile. Contenders on other devices are left out, and with
 * them all the choices. False if the publication is damaged or the connection has failed. */
bool db_read_publication(struct db_reader *reader, int64_t id, struct snapshot_kernel *out);

/* Fills a device's start-up and transfers. A value out of range counts as not measured. */
void db_read_model(struct db_reader *reader, int64_t model, struct snapshot_device *out);

/* The image in a row of (checksum, content), which owns it; NULL if it is damaged. */
const void *db_read_image(sqlite3_stmt *row, uint64_t key, size_t *bytes);

void db_read_verdicts(struct db_reader *reader, const char *machine, struct snapshot *out);

/* Fills the snapshot's overrides from the rows of `applicable_overrides`. */
void db_read_overrides(struct db_reader *reader, sqlite3_stmt *row, struct snapshot *out);

#endif
