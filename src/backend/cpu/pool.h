/* A context's CPU threads. */
#ifndef XOVER_BACKEND_CPU_POOL_H
#define XOVER_BACKEND_CPU_POOL_H

#include <stddef.h>

struct pool;

/* Starts no thread until one is needed. NULL if memory ran out. */
struct pool *pool_create(size_t max_threads);
void pool_destroy(struct pool *pool);

/* Calls task(data, tile) once for each tile below `tiles`, on at most `threads` threads, of which
 * the caller is one, in the caller's floating-point mode. It cannot fail: when the pool is busy
 * or threads cannot be started, the caller does the rest. Works in a forked child. */
void pool_run(struct pool *pool, size_t threads, size_t tiles, void (*task)(void *, size_t),
              void *data);

#endif
