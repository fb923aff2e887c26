/* Runs an item without its data, and notes which elements it may touch.
 *
 * Its indices and dimensions are numbers or unknowns. A loop is followed while its test is
 * constant; from there, one turn stands for all. */
#ifndef XOVER_GENERATE_RUN_H
#define XOVER_GENERATE_RUN_H

#include "tools/generate/analyse/state.h"
#include "tools/generate/kernel.h"

/* In formulas, these follow the dimensions. */
enum {
    SIZE_SLOT = XOVER_MAX_DIMENSIONS,
    SCALAR_SLOT,
    SLICE_BEGIN_SLOT,
    SLICE_END_SLOT,
    SLOT_COUNT
};

enum purpose {
    FOR_ANY_ITEM,
    FOR_SLICES, /* any item of a range of the last index */
    FOR_INSIDE, /* any item that is not near the ends of its row; it sets the nodes' shortcuts */
    FOR_ONE_ITEM
};

struct access {
    const struct parameter *array;
    const struct poly *row, *offset; /* in bytes, from the start of the row */
    size_t bytes;
    xover_access access;
    const struct node *node;
    const struct guard *guards;
    bool is_in_loop; /* in a turn that stands for many */
    int64_t item[MAX_INDICES];
};

/* Paths that have left the statement being run, and wait to be joined. */
struct exits {
    struct list breaks, continues, returns, gotos;
};

struct run {
    const struct kernel *kernel;
    enum purpose purpose;
    int64_t shape[SLOT_COUNT]; /* for one item; otherwise a typical one, to judge what to assume */
    int64_t item[MAX_INDICES];
    const struct poly *dimensions[XOVER_MAX_DIMENSIONS], *indices[MAX_INDICES];
    const struct value **arguments; /* by the parameters' order */

    struct list accesses;
    struct list limits; /* that were assumed; only for the inside do they involve an index */
    bool has_given_up;  /* so that nothing is known */

    struct state state;
    struct exits exits;
    struct function *function;
    size_t work, turns_left, exit_count, loop_depth;
    bool is_testing_rows; /* so that, for the inside, tests of the other indices are settled too */
    bool is_rehearsing;   /* so it notes nothing */
};

/* run.c */
struct run *start_run(const struct kernel *kernel, enum purpose purpose, const int64_t *shape);
void run_item(struct run *run); /* adds to its accesses */
const struct poly *poly_of_formula(const struct run *run, const struct formula *formula);
void spend(struct run *run, size_t work);

/* The shape that calibration would measure. False if the kernel refuses it. */
bool series_shape_at(const struct kernel *kernel, int64_t size, int64_t shape[SLOT_COUNT]);

/* Notes that the variable is given a value, which may make it an index. */
void note_index(const struct run *run, struct symbol *variable, const struct value *value);

/* expressions.c */
const struct value *run_expression(struct run *run, struct node *node);

/* arithmetic.c */
bool moves_along_row(const struct run *run, const struct poly *value); /* only for the inside */

/* Notes whether a node's value is `ideal`, which is what it would be if nothing wrapped around. */
void note_wrapping(const struct run *run, struct node *node, const struct poly *value,
                   const struct poly *ideal);
const struct poly *run_operation(struct run *run, struct node *node, const struct type *type,
                                 const struct poly *a, const struct poly *b);
const struct poly *run_clamp(struct run *run, struct node *node, const struct poly *index,
                             const struct poly *count);
const struct poly *fitted(struct run *run, const struct poly *value, const struct type *type);

/* statements.c */
void run_statement(struct run *run, struct node *node);
const struct value *run_function(struct run *run, struct function *function,
                                 const struct value **arguments);
struct state branch(struct run *run, const struct poly *test); /* gives the state where it fails */
const struct poly *run_test(struct run *run, struct node *node); /* of a choice or an if */
void join(struct run *run, struct list *exits);

/* loops.c */
void run_loop(struct run *run, struct node *loop);

#endif
