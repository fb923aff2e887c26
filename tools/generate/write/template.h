/* Fills in the files of templates/.
 *
 * In a template, @key@ is replaced by the key's value. A line that starts with ?key| is kept only
 * if that value is not empty, and one that starts with !key| only if it is. */
#ifndef XOVER_GENERATE_TEMPLATE_H
#define XOVER_GENERATE_TEMPLATE_H

#include "tools/generate/text.h"

struct value {
    struct value *next;
    const char *key;
    struct text text;
};

/* All zero is the set in which every key is empty. */
struct values {
    struct value *first;
    const struct values *outer; /* gives the keys that this lacks */
};

/* Appends to a key's value. */
void put(struct values *values, const char *key, const char *format, ...) PRINTF_LIKE(3);

const char *value_of(const struct values *values, const char *key);

const char *fill(const char *template, const struct values *values);

extern const char template_header[], template_declarations[], template_file[], template_cpu[],
    template_description[], template_device_prelude[], template_device[], template_module[],
    template_functions[], template_formulas[], template_row[], template_row_vectors[],
    template_row_lockstep[], template_reference[], template_borrow[], template_merge[];

#endif
