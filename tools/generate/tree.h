/* A user's code as a typed tree, with macros expanded and every conversion explicit.
 *
 * A helper is read again for each call, so a node has one caller, and whatever is found out about
 * it holds each time it runs. A function's variables all live from its start. */
#ifndef XOVER_GENERATE_TREE_H
#define XOVER_GENERATE_TREE_H

#include "tools/generate/text.h"

enum type_kind {
    TYPE_VOID,
    TYPE_INTEGER,
    TYPE_FLOAT,
    TYPE_POINTER,
    TYPE_ARRAY,
    TYPE_STRUCT /* or union */
};

/* What a pointer may point into. The masks have a bit for each of the kernel's arguments. */
struct region {
    uint32_t arrays;     /* those in which it stays within a row */
    uint32_t row_arrays; /* those in which it steps over whole rows, which have a stride */
    bool has_local, has_table;
};

struct type {
    enum type_kind kind;
    size_t alignment;          /* that its numbers need */
    size_t declared_alignment; /* of a struct, which may ask for more */
    size_t bytes;              /* 0 for an array whose extents are not all constant */
    const char *spelling;      /* in the user's C; NULL for a struct without a name */
    bool is_signed, is_bool, is_union;
    bool has_range; /* a bool or an enum has values from `least` to `most` */
    int64_t least, most;
    struct type *target;   /* of a pointer; an array's element */
    size_t count;          /* of an array; 0 if it is not constant */
    struct symbol *length; /* holds the count that is not constant, where it was written out */
    struct region region;
    struct list members;
    const char *header;  /* that brings in a struct; NULL for the kernels' own file */
    struct list aliases; /* the typedefs that a struct was named by */
};

struct member {
    const char *name; /* "" for an anonymous struct or union */
    struct type *type;
    size_t offset, number;
};

struct symbol {
    const char *name;
    struct type *type;
    size_t number;             /* in its program */
    bool is_table, is_mutable; /* only code for the host has tables that change */
    bool is_addressed;
    bool is_index;           /* it has 32 bits, and moves along the row with the item */
    unsigned char *contents; /* of a table */
};

struct function {
    const char *name;
    struct program *program;
    struct place place;
    struct type *result;
    struct symbol *returned; /* stands for its result during analysis */
    struct list symbols;     /* the parameters come first */
    size_t parameter_count;
    struct node *body;
};

enum node_kind {
    NODE_CONSTANT, /* of a pointer type, it is null */
    NODE_VARIABLE,
    NODE_MEMBER,   /* a.member */
    NODE_TARGET,   /* *a */
    NODE_ADDRESS,  /* &a, or that of an array's first element */
    NODE_OFFSET,   /* a + b, where a is a pointer and b an int64_t */
    NODE_DISTANCE, /* a - b, between pointers */
    NODE_CONVERT,
    NODE_NEGATE,
    NODE_BINARY,
    NODE_CHOICE,   /* a ? b : c, which && and || also become */
    NODE_SEQUENCE, /* a, b, ... */
    NODE_ASSIGN,   /* a = b, or with an operator, a += b; never that for a plain variable */
    NODE_CLEAR,    /* fills the variable a with zeros */
    NODE_CALL,
    NODE_LIBRARY,  /* calls `name`, of the C library */
    NODE_CLAMP,    /* xover_clamp(a, b) */
    NODE_EXTERNAL, /* calls `name`, on the host only; `integer` of its parameters are declared */
    NODE_BRACES,   /* ({ a; b; }), where a is a block */

    NODE_BLOCK,
    NODE_IF,     /* a, b, else c */
    NODE_LOOP,   /* for (; a; b) c; the variables of c are numbered from `integer` */
    NODE_DO,     /* the same, but c runs before a is first tested */
    NODE_SWITCH, /* switch (a) b */
    NODE_CASE,   /* case a; without parts, the default */
    NODE_LABEL,  /* number `integer` in its function */
    NODE_GOTO,
    NODE_BREAK,
    NODE_CONTINUE,
    NODE_RETURN
};

enum operation {
    NO_OPERATION,
    MULTIPLY,
    DIVIDE,
    REMAINDER,
    ADD,
    SUBTRACT,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    LESS,
    GREATER,
    AT_MOST,
    AT_LEAST,
    EQUAL,
    UNEQUAL,
    BIT_AND,
    BIT_XOR,
    BIT_OR
};

/* What an operation comes to for every item inside a row's edges. */
enum shortcut {
    SHORTCUT_UNSEEN,
    SHORTCUT_NONE,
    SHORTCUT_FALSE,
    SHORTCUT_TRUE,
    SHORTCUT_FIRST,     /* a clamp or a remainder changes nothing */
    SHORTCUT_DIFFERENCE /* a % b is a - b */
};

struct node {
    enum node_kind kind;
    struct type *type;
    struct place place;
    struct list parts; /* a, b and c above */
    enum operation operation;
    bool gives_old_value; /* as a++ does */
    bool is_discarded;    /* nothing uses its value */
    bool is_backward;     /* a goto's label comes before it */
    int64_t integer;
    double real;
    const char *name;
    struct symbol *symbol;
    struct member *member;
    struct function *function;

    /* Found by analysis. */
    enum shortcut shortcut;
    bool is_index, may_wrap;          /* inside a row's edges */
    size_t gather_number, first_slot; /* the first counts from 1; see struct rows */
    size_t turns;            /* the most that a loop makes, or SIZE_MAX if that is not constant */
    bool is_bounded_by_data; /* a loop's end is read from an array */
};

/* A pointer that is given the value of another. */
struct flow {
    struct type *to, *from;
    struct place place;
    bool is_inward; /* `to` points to a part of what `from` points to */
};

/* What one kernel's functions share. */
struct program {
    size_t symbol_count;
    struct list flows;
    struct list addressed; /* the variables that pointers may point to */
    bool has_plain_char, is_char_signed;
};

extern struct type void_type, int_type, int64_type;

static inline struct node *part(const struct node *node, size_t index)
{
    return index < node->parts.count ? node->parts.items[index] : NULL;
}

/* tree.c */
bool is_number(const struct type *type);
bool is_aggregate(const struct type *type);
bool is_same_number_type(const struct type *one, const struct type *other);
bool is_truth(const struct node *node);     /* its value is 0 or 1 */
bool is_pure(const struct node *node);      /* it changes nothing */
bool may_jump_out(const struct node *node); /* by return, goto, break or continue */
bool has_pointers(const struct type *type);
const struct type *innermost(const struct type *type); /* what an array is made of, or itself */
size_t rank_of(const struct type *type);               /* how many extents it has */
const char *operator_of(enum operation operation);
int precedence_of(enum operation operation); /* higher binds tighter */
bool is_comparison(enum operation operation);
bool is_ring_operation(enum operation operation); /* +, - or *, whose low bits need no others */

int64_t wrapped(int64_t value, const struct type *type);

/* Of two operands of this type. False where C gives no result. */
bool fold(enum operation operation, const struct type *type, int64_t a, int64_t b, int64_t *out);

/* Calls `visit` on a node and all below it, helpers' bodies included, until it returns true. */
bool search(struct node *node, bool (*visit)(struct node *node, void *data), void *data);
bool contains(const struct node *node, enum node_kind kind); /* without looking into helpers */

/* The variable, *pointer or other value of which `node` is a member, or a member's member. */
struct node *whole_of(struct node *node);

/* A number within a struct. */
struct leaf {
    const struct type *type;
    size_t offset;
    const char *path; /* such as ".position.x", without subscripts */
};

struct list leaves_of(const struct type *type); /* of a union, its largest member's */

/* build.c: these make nodes. Those with `program` note where pointers flow. */
struct node *new_node(enum node_kind kind, struct type *type, struct place place, struct node *a,
                      struct node *b, struct node *c);
struct type *pointer_to(struct type *target);
struct node *constant_of(int64_t value, struct type *type, struct place place);
struct node *variable_of(struct symbol *symbol, struct place place);
struct node *member_of(struct node *whole, struct member *member);
struct node *target_of(struct node *pointer);
struct node *address_of(struct program *program, struct node *object);
struct node *decayed(struct program *program, struct node *node); /* itself, unless an array */
struct node *converted(struct program *program, struct node *node, struct type *type);
struct node *truth_of(struct node *node); /* 0 or 1 */
struct node *offset_of(struct node *pointer, enum operation operation, struct node *count);

struct node *negated(struct node *node);
struct node *choice_of(struct node *condition, struct node *a, struct node *b);
struct node *discarded(struct node *node);
struct node *constant_in(const unsigned char *bytes, struct type *type, struct place place);
void store_constant(const struct node *constant, unsigned char *bytes);

/* Of operands that have been converted as C does. */
struct node *binary_of(enum operation operation, struct node *a, struct node *b);
struct node *assignment_of(struct program *program, struct node *object, struct node *value);
struct symbol *new_symbol(struct program *program, const char *name, struct type *type);
struct symbol *add_symbol(struct function *function, const char *name, struct type *type);

/* `object operation= value`, or object++ if it `gives_old_value`. */
struct node *update_of(struct program *program, struct function *function, struct node *object,
                       enum operation operation, struct node *value, bool gives_old_value);

#endif
