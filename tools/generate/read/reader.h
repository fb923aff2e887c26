/* Turns Clang's cursors into the typed tree. */
#ifndef XOVER_GENERATE_READER_H
#define XOVER_GENERATE_READER_H

#include "tools/generate/read/libclang.h"
#include "tools/generate/tree.h"

struct inclusion {
    CXFile file;
    const char *outermost; /* the header through which the source includes it */
};

/* A parsed source. */
struct unit {
    CXIndex index;
    CXTranslationUnit translation;
    struct cursors declarations;
    struct list inclusions;
};

struct binding {
    CXCursor declaration;
    void *meaning;
};

/* A function that is being read. */
struct scope {
    struct scope *caller;
    CXCursor definition;
    struct function *function;
    struct list variables; /* bindings to symbols */
    struct list labels;
    struct list loop_heads; /* bindings of `for` statements to the parts that they have */
};

/* Reads one kernel. */
struct reader {
    const struct unit *unit;
    struct program *program;
    struct scope *scope;
    struct list structs, tables; /* bindings to types and to symbols */
    bool is_for_host;            /* so it may call any function, and have static variables */
    size_t cursor_count, depth;
};

void *meaning_of(const struct list *bindings, CXCursor declaration); /* or NULL */
void bind(struct list *bindings, CXCursor declaration, void *meaning);

/* types.c. Each pointer type is new, since it will be told what it points into. */
struct type *read_type(struct reader *reader, CXType type, struct place place);
bool is_size_type(CXType type);

/* expressions.c */
struct node *read_object(struct reader *reader, CXCursor cursor); /* an array stays one */
struct node *read_value(struct reader *reader, CXCursor cursor);
struct node *read_effect(struct reader *reader, CXCursor cursor);
struct node *evaluated(struct reader *reader, CXCursor cursor); /* NULL unless constant */
CXCursor without_wrapping(CXCursor cursor);         /* parentheses, implicit casts and _Generic */
void enter(struct reader *reader, CXCursor cursor); /* counts; follow it with reader->depth-- */

/* calls.c */
struct node *read_call(struct reader *reader, CXCursor call);
CXCursor find_function(const struct unit *unit, const char *name); /* defined; or a null cursor */

/* variables.c. These add to `effects` what must run first. */
struct symbol *read_variable(struct reader *reader, CXCursor declaration, struct list *effects);
struct symbol *symbol_for(struct reader *reader, CXCursor declaration, struct place use);
struct node *read_literal(struct reader *reader, CXCursor cursor); /* compound, or a string */

/* Gives the variable-length arrays within `type` their lengths, from the last of `written`. */
void read_lengths(struct reader *reader, struct type *type, struct cursors written,
                  struct list *effects);

/* initialisers.c */
struct position {
    const struct position *whole; /* NULL for the variable itself */
    struct type *type;
    size_t index, offset; /* among the elements or members of the whole; in the variable */
};

struct store {
    const struct position *position;
    struct node *value;
};

struct list read_initialiser(struct reader *reader, CXCursor cursor, struct type *type);

/* statements.c */
struct node *read_statement(struct reader *reader, CXCursor cursor);
struct function *read_function(struct reader *reader, CXCursor definition, struct place call);

#endif
