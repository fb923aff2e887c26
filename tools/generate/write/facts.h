/* What the templates need to know about one kernel. */
#ifndef XOVER_GENERATE_FACTS_H
#define XOVER_GENERATE_FACTS_H

#include "tools/generate/write/code.h"
#include "tools/generate/write/template.h"

/* loops.c: for the CPU's and the devices' templates. They write the item in the forms needed. */
void put_cpu_facts(struct values *values, struct writer *writer);
void put_device_facts(struct values *values, struct writer *writer);

/* description.c */
void put_description(struct values *values, const struct kernel *kernel);
const char *passed_member(const struct type *scalar); /* of xover_value, such as "f32" */
const struct formula *bytes_of_row(const struct parameter *array);
const struct formula *copy_bytes_of(const struct parameter *array); /* in whole words */

/* inputs.c: the code that makes test data, and each argument's range where that is enough. */
void put_inputs(struct values *values, struct writer *writer);
const char *range_fields(const struct parameter *argument);

/* interface.c: the typed functions, and the types that they need. */
void put_interface(struct values *values, const struct kernel *kernel);
const char *public_types(const struct source *source);

/* Numbers that follow one another in a struct, with one type and one path. */
struct leaf_run {
    struct leaf first;
    size_t count;
};

struct list leaf_runs_of(const struct type *type);

#endif
