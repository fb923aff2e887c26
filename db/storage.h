/* Memory that is handed out in pieces and freed all at once. */
#ifndef XOVER_DB_STORAGE_H
#define XOVER_DB_STORAGE_H

#include <stddef.h>

struct snapshot_storage; /* NULL is the empty one */

/* Zeroed and aligned for any type; NULL if memory ran out. */
void *db_storage_take(struct snapshot_storage **storage, size_t count, size_t item_bytes);
void db_storage_free(struct snapshot_storage *storage);

#endif
