/* Keeps fork away from code whose locks a child would inherit held, and could not make anew. */
#ifndef XOVER_OS_FORK_H
#define XOVER_OS_FORK_H

#include <stdbool.h>

/* As pthread_atfork; false if memory ran out. Call it from a function marked OS_AT_LOAD, since a
 * handler that is registered at first use can miss a fork that has already begun. `before` runs
 * once the delays below end. */
bool os_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));
#define OS_AT_LOAD __attribute__((constructor(101)))

/* A fork by another thread waits between these two, so what they bracket must be short: SQLite or
 * the C library, never a driver. They may nest, and overlap between threads. */
void os_delay_forks(void);
void os_allow_forks(void);

#endif
