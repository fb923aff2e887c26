/* A relay passes work through a device piece by piece. Each thread has a few slots, and starts a
 * piece in one while the device is busy with those in the others. */
#ifndef XOVER_MEMORY_RELAY_H
#define XOVER_MEMORY_RELAY_H

#include "src/core/status.h"
#include "src/memory/blocks.h"

struct slot {
    void *queue;
    struct host_block *pinned; /* NULL if the relay has no blocks */
    /* Its owner's device memory, which closing the relay releases. */
    struct block *blocks[XOVER_MAX_ARGUMENTS], *scratch;
    size_t piece;
    uint64_t start_ns; /* of the piece, when tracing */

    struct loan *loan, *event;
    bool is_busy, is_sent, has_failed;
};

struct relay {
    struct memory *memory;
    struct device_state *device;
    size_t piece_count;
    /* These run on any thread. The first two only enqueue: the work, and what brings its results
     * back. The third follows the wait, for every piece that was started. */
    xover_status (*start)(struct relay *relay, struct slot *slot);
    xover_status (*send_back)(struct relay *relay, struct slot *slot);
    void (*finish)(struct relay *relay, struct slot *slot, bool is_done);
    bool sending_blocks; /* so a piece is sent back only once the next has been started */

    /* Set by relay_open. */
    struct slot *slots;
    size_t slot_count, threads;
    _Atomic size_t next_piece;
    _Atomic xover_status failure;
    char message[MESSAGE_BYTES];
};

/* How many slots a relay would like. */
size_t relay_slot_count(size_t threads, size_t piece_count);

/* Gives each slot a pinned block, unless `block_bytes` is 0, and a queue of its own, unless there
 * is a `queue` for all. There are fewer threads if blocks run out; XOVER_ERROR_MEMORY if there is
 * none. It is closed in any case. */
xover_status relay_open(struct relay *relay, size_t threads, size_t block_bytes, void *queue);

/* Starts no piece after a failure. Nothing is left on the queues. */
xover_status relay_run(struct relay *relay);

void relay_close(struct relay *relay);

/* Enqueues a copy, and counts it. */
xover_status device_copy(struct device_state *device, void *queue, const struct transfer *transfer,
                         bool is_upload);

/* Makes a copy through pinned blocks, and waits for it. *is_done is false if there are none. */
xover_status staged_copy(struct memory *memory, struct device_state *device, void *queue,
                         const struct route *route, struct transfer transfer, bool is_upload,
                         bool *is_done);

/* Between host memory and a pinned block. */
void rows_copy(char *to, size_t to_stride, const char *from, size_t from_stride, size_t row_bytes,
               size_t rows);

#endif
