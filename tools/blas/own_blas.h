/* Finds the BLAS that a program's call would have reached without xover. */
#ifndef XOVER_TOOLS_BLAS_OWN_BLAS_H
#define XOVER_TOOLS_BLAS_OWN_BLAS_H

#include "tools/blas/dispatcher.h"

#include <stdatomic.h>

/* One exported name. */
struct export
{
    struct caller *_Atomic callers; /* only ever added to, at the front */
    const char *name;
    enum blas_routine routine;
    bool has_wide_integers;
};

/* NULL until a call has loaded it, and for good if it is missing; every `least_size` is then
 * infinite. */
extern const struct dispatcher *_Atomic loaded_dispatcher;

/* If the process has no BLAS, this ends it as the dynamic linker would have. */
struct caller *add_caller(struct export *export, uintptr_t address);

static inline struct caller *find_caller(struct export *export, uintptr_t address)
{
    struct caller *caller = atomic_load_explicit(&export->callers, memory_order_acquire);
    while (caller && address - caller->begin >= caller->length)
        caller = caller->next;
    return caller ? caller : add_caller(export, address);
}

#endif
