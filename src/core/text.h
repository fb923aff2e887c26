/* Reading names and numbers in ASCII, whatever the application's locale. */
#ifndef XOVER_CORE_TEXT_H
#define XOVER_CORE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

const char *skip_spaces(const char *text);

/* The length of the C identifier that `text` starts with; 0 if none. */
size_t name_length(const char *text);

/* Whether the first `length` characters of `text` are `name`: exactly, or in any letter case. */
bool name_is(const char *text, size_t length, const char *name);
bool name_is_like(const char *text, size_t length, const char *name);

/* Reads a decimal integer and moves past it; false, without moving, if none fits. */
bool read_integer(const char **text, int64_t *out);

/* Reads "name = integer", and the spaces or comma after it. The name starts at the old *text. */
bool read_setting(const char **text, size_t *length, int64_t *value);

#endif
