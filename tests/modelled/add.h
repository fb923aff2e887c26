/* A streaming kernel for the modelled device: out = a + b, on 32-bit integers. */
#ifndef XOVER_TESTS_MODELLED_ADD_H
#define XOVER_TESTS_MODELLED_ADD_H

#include "tests/modelled/device.h"

extern const xover_kernel ADD;

modelled_entry *add_find_entry(const char *name);

/* The modelled time of one call, on new arrays. */
double add_time_ns(xover_context *ctx, size_t n, bool is_pinned, const xover_call_options *options);

#endif
