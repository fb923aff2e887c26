/* Keeps the open contexts safe through fork and exit. */
#ifndef XOVER_RUNTIME_PROCESS_H
#define XOVER_RUNTIME_PROCESS_H

#include "src/runtime/context.h"

void process_add_context(xover_context *ctx);
void process_remove_context(xover_context *ctx);

/* Has exit() wait for contexts' jobs, before the drivers are torn down. */
void process_watch_exit(void);

/* A small number that no other living thread has, from 1; 0 until process_thread_number.
 * Not of the quicker initial-exec model, for which dlopen often has no room. */
extern _Thread_local size_t thread_number __attribute__((visibility("hidden")));

size_t process_thread_number(void);

#endif
