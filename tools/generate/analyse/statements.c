/* Runs statements: each path that may be taken, merging them where they meet. */
#include "tools/generate/analyse/run.h"

struct exit {
    struct state state;
    int64_t label;
};

static struct state fork_of(struct run *run)
{
    spend(run, run->state.count / 16);
    return forked(&run->state);
}

struct state branch(struct run *run, const struct poly *test)
{
    struct state otherwise = fork_of(run);
    otherwise.guards = guarded(otherwise.guards, test, false);
    run->state.guards = guarded(run->state.guards, test, true);
    return otherwise;
}

static bool is_element(struct node *node, void *unused)
{
    (void)unused;
    return node->kind == NODE_TARGET && part(node, 0)->type->region.arrays;
}

/* Loads that depend on a test vectorise badly, even if it is the same for a whole row. So the
 * rows where it fails are left to the edges; a test that only chooses an index is harmless. */
const struct poly *run_test(struct run *run, struct node *node)
{
    const bool was_testing_rows = run->is_testing_rows;
    if (run->purpose == FOR_INSIDE)
        run->is_testing_rows |=
            search(may_jump_out(node) ? run->function->body : node, is_element, NULL);
    const struct poly *test = run_expression(run, part(node, 0))->number;
    run->is_testing_rows = was_testing_rows;
    return test;
}

static void leave(struct run *run, struct list *exits, int64_t label)
{
    list_add(exits, NEW(struct exit, fork_of(run), label));
    run->exit_count++;
    run->state.is_live = false;
}

/* The latest first, since it parted last from the present path. */
void join(struct run *run, struct list *exits)
{
    for (; exits->count; run->exit_count--)
        merge(&run->state, &((struct exit *)exits->items[--exits->count])->state);
}

static void run_label(struct run *run, const struct node *label)
{
    struct list arriving = {0}, others = {0};
    FOR_EACH (struct exit, exit, run->exits.gotos)
        list_add(exit->label == label->integer ? &arriving : &others, exit);
    run->exits.gotos = others;
    join(run, &arriving);
}

static void run_if(struct run *run, struct node *node)
{
    const struct poly *test = run_test(run, node);
    if (poly_is_constant(test)) {
        run_statement(run, part(node, test->constant ? 1 : 2));
        return;
    }
    const struct state otherwise = branch(run, test);
    run_statement(run, part(node, 1));
    const struct state first = run->state;
    run->state = otherwise;
    run_statement(run, part(node, 2));
    merge(&run->state, &first);
}

static bool has_own_case(const struct node *node)
{
    FOR_EACH (struct node, inner, node->parts)
        if (node->kind != NODE_SWITCH && has_own_case(inner))
            return true;
    return node->kind == NODE_CASE;
}

/* The case that a constant goes to, or else the default. NULL if there is neither. */
static const struct node *case_for(const struct node *body, const struct poly *value)
{
    const struct node *found = NULL;
    FOR_EACH (struct node, node, body->parts) {
        const struct node *constant = node->kind == NODE_CASE ? part(node, 0) : NULL;
        if (constant && poly_is_constant(value) && constant->integer == value->constant)
            return node;
        found = node->kind == NODE_CASE && !constant ? node : found;
    }
    return found;
}

static void enter_case(struct run *run, const struct state *entry, const struct poly *value)
{
    struct state entering = forked(entry);
    spend(run, entry->count / 16);
    if (!poly_is_constant(value))
        entering.guards = guarded(entry->guards, poly_unknown(value->traits.is_tainted), true);
    merge(&run->state, &entering);
}

static void run_switch(struct run *run, struct node *node)
{
    const struct poly *value = run_expression(run, part(node, 0))->number;
    const struct node *chosen = case_for(part(node, 1), value);
    const struct state entry = fork_of(run);
    const struct list outer = run->exits.breaks;
    run->exits.breaks = (struct list){0};
    run->state.is_live = false;
    FOR_EACH (struct node, statement, part(node, 1)->parts) {
        run->has_given_up |= statement->kind != NODE_CASE && has_own_case(statement);
        if (statement->kind != NODE_CASE)
            run_statement(run, statement);
        else if (statement == chosen || !poly_is_constant(value))
            enter_case(run, &entry, value);
    }
    if (!chosen)
        enter_case(run, &entry, value);
    join(run, &run->exits.breaks);
    run->exits.breaks = outer;
}

static void run_return(struct run *run, struct node *node)
{
    const struct value *value = part(node, 0) ? run_expression(run, part(node, 0)) : NULL;
    note_index(run, run->function->returned, value);
    run->state.values[run->function->returned->number] = value;
    leave(run, &run->exits.returns, 0);
}

void run_statement(struct run *run, struct node *node)
{
    const struct guard *guards = run->state.guards;
    const size_t exit_count = run->exit_count;
    if (node->kind == NODE_LABEL)
        run_label(run, node);
    if (!run->state.is_live || run->has_given_up || node->kind == NODE_LABEL)
        return;
    switch (node->kind) {
    case NODE_BLOCK:
        FOR_EACH (struct node, inner, node->parts)
            run_statement(run, inner);
        return;
    case NODE_IF:
        run_if(run, node);
        break;
    case NODE_LOOP:
    case NODE_DO:
        run_loop(run, node);
        break;
    case NODE_SWITCH:
        run_switch(run, node);
        break;
    case NODE_GOTO:
        run->has_given_up |= node->is_backward;
        leave(run, &run->exits.gotos, node->integer);
        break;
    case NODE_BREAK:
    case NODE_CONTINUE:
        leave(run, node->kind == NODE_BREAK ? &run->exits.breaks : &run->exits.continues, 0);
        break;
    case NODE_RETURN:
        run_return(run, node);
        break;
    default:
        run_expression(run, node);
    }
    if (run->exit_count == exit_count) /* every path that came in is here */
        run->state.guards = guards;
}

const struct value *run_function(struct run *run, struct function *function,
                                 const struct value **arguments)
{
    const struct exits outer = run->exits;
    const struct guard *guards = run->state.guards;
    struct function *caller = run->function;
    for (size_t i = 0; i < function->parameter_count; i++) {
        struct symbol *parameter = function->symbols.items[i];
        note_index(run, parameter, arguments[i]);
        run->state.values[parameter->number] = arguments[i];
    }
    run->exits = (struct exits){0};
    run->function = function;
    run_statement(run, function->body);
    join(run, &run->exits.returns);
    run->has_given_up |= run->exits.gotos.count > 0; /* into a branch or a loop */
    run->exits = outer;
    run->function = caller;
    run->state.guards = guards;

    const struct value *result = run->state.values[function->returned->number];
    run->state.values[function->returned->number] = NULL;
    FOR_EACH (struct symbol, symbol, function->symbols)
        run->state.values[symbol->number] = NULL;
    return result ? result : unknown_value(function->result, false);
}
