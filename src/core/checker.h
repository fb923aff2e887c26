/* What the two halves of checking a description share: the kernel's own fields, and a variant's. */
#ifndef XOVER_CORE_CHECKER_H
#define XOVER_CORE_CHECKER_H

#include "src/core/description.h"
#include "src/core/status.h"

#define refuse(...) fail(XOVER_ERROR_DESCRIPTION, __VA_ARGS__)

/* Refuses a name that is not a short identifier, or is among the `count` others (some NULL). */
xover_status check_name(const char *name, const char *const *others, size_t count);

/* Whether it is like "package.kernel", or "kernel", and short enough. */
bool is_kernel_name(const char *name);

/* Compiles one field, whose name an error then starts with. */
xover_status compile_field(const char *field, const char *text, const char *const *names,
                           size_t name_count, struct formula *out);

/* Fills description->variants[index], which variant_free clears whether or not that succeeded. */
xover_status variant_compile(struct description *description, size_t index);
void variant_free(struct variant *variant);

#endif
