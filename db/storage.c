/* Memory that is handed out in pieces and freed all at once. */
#include "db/storage.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>

enum {
    BLOCK_BYTES = 60 * 1024 /* a few calls of malloc for a whole snapshot, and none of mmap */
};

struct snapshot_storage {
    struct snapshot_storage *older;
    size_t used_bytes, capacity_bytes;
    alignas(max_align_t) unsigned char bytes[];
};

void *db_storage_take(struct snapshot_storage **storage, size_t count, size_t item_bytes)
{
    if (item_bytes && count > SIZE_MAX / 2 / item_bytes)
        return NULL;
    size_t bytes = (count * item_bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    struct snapshot_storage *block = *storage;
    if (!block || bytes > block->capacity_bytes - block->used_bytes) {
        size_t capacity_bytes = bytes > BLOCK_BYTES ? bytes : BLOCK_BYTES;
        block = calloc(1, sizeof *block + capacity_bytes);
        if (!block)
            return NULL;
        block->older = *storage;
        block->capacity_bytes = capacity_bytes;
        *storage = block;
    }
    block->used_bytes += bytes;
    return block->bytes + block->used_bytes - bytes;
}

void db_storage_free(struct snapshot_storage *storage)
{
    while (storage) {
        struct snapshot_storage *older = storage->older;
        free(storage);
        storage = older;
    }
}
