/* Writes the typed tree as code that means the same in C, OpenCL C and CUDA.
 *
 * Arrays are written with one extent, and a pointer to one points to its innermost elements. Every
 * name is the writer's own, so none can meet a keyword or a macro. */
#ifndef XOVER_GENERATE_CODE_H
#define XOVER_GENERATE_CODE_H

#include "tools/generate/kernel.h"

/* An item is written once in each form that its back end needs. */
enum form {
    FORM_PLAIN,
    FORM_INSIDE,    /* with the shortcuts that hold inside a row's edges */
    FORM_GATHERING, /* the same, but it only fetches its gathers into their slots */
    FORM_GATHERED,  /* the same, and it finds them there */
    FORM_TRACED,    /* it reports each element that it touches */
    FORM_ATOMIC,    /* it adds atomically to the accumulated arrays */
    FORM_GROUPED,   /* the same, where they are copies in a group's local memory */
    FORM_HOST       /* for the function of `inputs` */
};

/* Marks where the lines of the user's code end; see emit.c. */
#define OWN_LINES "#line own"

struct writer {
    const struct kernel *kernel;
    bool is_for_device;
    enum form form;
    struct text declarations, functions; /* in an order that compiles */
    struct list declared;                /* types and tables */
    const char **names;                  /* by the symbols' numbers, where not their own */
    const struct function *function;     /* that is being written */
    size_t function_count;
    bool has_double;
    bool is_buffering; /* the item's element of the aligned output is at `own`, for streaming */
};

static inline bool is_inside(const struct writer *writer)
{
    return writer->form >= FORM_INSIDE && writer->form <= FORM_GATHERED;
}

/* types.c. These declare what they name. */
const char *type_text(struct writer *writer, const struct type *type);
const char *declaration_text(struct writer *writer, const struct type *type, const char *name);
const char *space_of(const struct writer *writer,
                     const struct type *pointer); /* such as "XOVER_GLOBAL " */
const char *member_text(const struct member *member);
const char *variable_text(struct writer *writer, const struct symbol *symbol);
const char *constant_text(const struct node *constant);

/* Inside the edges an index has 64 bits, since compilers do not vectorise one that might wrap. */
const struct type *stored_type(const struct writer *writer, const struct symbol *symbol);

/* expressions.c */
const char *stored_text(struct writer *writer, const struct node *value,
                        const struct symbol *variable);
const char *expression_text(struct writer *writer, const struct node *node);
const char *addition_text(struct writer *writer, const struct type *type, const char *address,
                          const char *value);

/* statements.c */
bool has_long_loop(struct node *node); /* one that is not unrolled, or a helper with one */
void write_statement(struct writer *writer, struct text *text, const struct node *node, int indent);
const char *write_function(struct writer *writer,
                           const struct function *function); /* gives its name */

/* What every function takes after its own parameters: the strides, and so on. Each starts with a
 * comma. In generated code, the user's parameter `n` is `arg_n`. */
const char *shared_text(struct writer *writer, bool has_types);

/* A call of the item function in that form, for the item at x, y and z. */
const char *write_item(struct writer *writer, enum form form);

/* The same inside the edges, for `count` items from x. It says whether it ran them. NULL if they
 * have no long loop in common. */
const char *write_lockstep(struct writer *writer);

/* lockstep.c */
const char *lockstep_body(struct writer *writer);

#endif
