/* What an item's variables hold at one point, and under which conditions it gets there. */
#ifndef XOVER_GENERATE_STATE_H
#define XOVER_GENERATE_STATE_H

#include "tools/generate/analyse/poly.h"

/* A part of a struct or an array that was stored to. Later ones come first. */
struct cell {
    const struct cell *next;
    int64_t offset;
    const struct type *type;
    const struct value *value;
    size_t count; /* with those that follow */
};

/* Never changed once made. A float is always unknown. */
struct value {
    /* Of a pointer, its offset in bytes. Of a struct or an array, what its cells leave out. */
    const struct poly *number;
    const struct cell *cells;

    /* Of a pointer, and NULL otherwise. It points into one of `arrays`, or into the variable; with
     * neither, it may point wherever its type allows. */
    const struct poly *row;
    uint32_t arrays;
    const struct symbol *variable;
};

struct guard {
    const struct guard *outer;
    const struct poly *test;
    bool is_true;
    size_t depth;
};

struct state {
    const struct value **values; /* by the symbols' numbers; NULL: not set */
    size_t count;
    const struct guard *guards;
    bool is_live; /* some path gets here */
};

const struct value *number_value(const struct poly *number);
const struct value *unknown_value(const struct type *type, bool is_tainted);
bool is_value_tainted(const struct value *value); /* accepts NULL */
bool is_same_value(const struct value *a, const struct value *b);

/* Of a variable that has the type `whole_type` and the value `whole`, which may be NULL. */
const struct value *load_part(const struct value *whole, const struct type *whole_type,
                              const struct poly *offset, const struct type *type);
const struct value *with_part(const struct value *whole, const struct type *whole_type,
                              const struct poly *offset, const struct type *type,
                              const struct value *value);
const struct value *chosen_value(const struct poly *test, const struct value *a,
                                 const struct value *b);

const struct guard *guarded(const struct guard *outer, const struct poly *test, bool is_true);
bool is_under(const struct guard *inner, const struct guard *outer);          /* or the same */
bool has_tainted_guard(const struct guard *inner, const struct guard *outer); /* below `outer` */

struct state forked(const struct state *state);
void merge(struct state *into, const struct state *other);

#endif
