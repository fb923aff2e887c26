/* Runs loops: turn by turn while the test is constant, and then one turn that stands for all. */
#include "tools/generate/analyse/run.h"

enum {
    MAX_FOLLOWED_TURNS = 32
};

/* What the turns do to a variable. */
struct change {
    bool is_changed, is_tainted;
    bool is_repointed;                  /* to another array or variable */
    const struct poly *step, *row_step; /* where each turn adds the same; otherwise NULL */
};

struct loop {
    struct run *run;
    struct node *node;
    struct state entry;
    struct change *changes;
    size_t first_number; /* of the atoms that were made within it */
};

static void run_turn(struct run *run, struct node *loop)
{
    const struct guard *guards = run->state.guards;
    const size_t exit_count = run->exit_count;
    run_statement(run, part(loop, 2));
    join(run, &run->exits.continues);
    if (run->exit_count == exit_count)
        run->state.guards = guards;
    run_statement(run, part(loop, 1));
}

static const struct poly *stepped(const struct poly *first, const struct poly *step,
                                  const struct poly *turns, bool is_tainted)
{
    return turns && step ? poly_add(first, poly_multiply(step, turns)) : poly_unknown(is_tainted);
}

/* Gives the changed variables their values after `turns`, or after any number if that is NULL. */
static void advance(const struct loop *loop, struct state *state, const struct poly *turns,
                    bool is_tainted)
{
    spend(loop->run, state->count / 16);
    for (size_t i = 0; i < state->count; i++) {
        const struct change *change = &loop->changes[i];
        const struct value *first = loop->entry.values[i];
        if (!change->is_changed)
            continue;
        const bool is_kept = first && !change->is_repointed,
                   has_taint = is_tainted || change->is_tainted;
        state->values[i] = NEW(
            struct value,
            .number = stepped(first ? first->number : NULL, change->step, turns, has_taint),
            .row = first && first->row ? stepped(first->row, change->row_step, turns, has_taint)
                                       : NULL,
            .arrays = is_kept ? first->arrays : 0, .variable = is_kept ? first->variable : NULL);
    }
}

static const struct poly *step_of(const struct loop *loop, const struct poly *before,
                                  const struct poly *after)
{
    const struct poly *step = before && after ? poly_subtract(after, before) : NULL;
    return step && step->traits.newest < loop->first_number ? step : NULL;
}

/* False if the turn showed something new. */
static bool learn(struct loop *loop, const struct state *before, const struct state *after)
{
    bool is_settled = true;
    for (size_t i = 0; after->is_live && i < after->count; i++) {
        const struct value *a = before->values[i], *b = after->values[i],
                           *first = loop->entry.values[i];
        struct change *change = &loop->changes[i];
        const struct change known = *change;
        change->is_changed |= !is_same_value(a, b);
        if (!change->is_changed)
            continue;
        change->is_tainted |= is_value_tainted(a) || is_value_tainted(b);
        change->is_repointed |= a && (!b || a->arrays != b->arrays || a->variable != b->variable);
        const bool is_plain = first && a && b && !first->cells && !b->cells;
        change->step = is_plain ? step_of(loop, a->number, b->number) : NULL;
        change->row_step = is_plain ? step_of(loop, a->row, b->row) : NULL;
        is_settled &= known.is_changed && known.is_tainted == change->is_tainted &&
                      known.is_repointed == change->is_repointed;
    }
    return is_settled;
}

/* Runs turns on ever less knowledge, until that holds at the start of every turn. */
static void rehearse(struct loop *loop)
{
    struct run *run = loop->run;
    const struct run real = *run;
    struct state before;
    do {
        run->is_rehearsing = true;
        run->exits = (struct exits){0};
        run->turns_left = real.turns_left;
        before = forked(&loop->entry);
        advance(loop, &before, NULL, false);
        run->state = forked(&before);
        branch(run, run_expression(run, part(loop->node, 0))->number);
        run_turn(run, loop->node);
    } while (!learn(loop, &before, &run->state) && !run->has_given_up);
    run->is_rehearsing = real.is_rehearsing;
    run->exits = real.exits;
    run->exit_count = real.exit_count;
    run->turns_left = real.turns_left;
}

/* The most that `turns` can be where the test holds, or NULL. */
static const struct poly *last_turn(const struct poly *test, const struct poly *turns)
{
    const struct atom *atom = sole_atom(test);
    if (atom && atom->kind == ATOM_CHOICE && poly_compare(atom->parts[2], poly_constant(0)) == 0) {
        const struct poly *first = last_turn(atom->parts[0], turns);
        return first ? first : last_turn(atom->parts[1], turns);
    }
    const int64_t step =
        atom && atom->kind == ATOM_NOT_NEGATIVE ? -factor_in(atom->parts[0], turns) : 0;
    return step > 0
               ? poly_quotient(most_of(poly_add(atom->parts[0], poly_times(turns, step))), step)
               : NULL;
}

static const struct poly *run_test_after(struct loop *loop, const struct poly *turns)
{
    loop->run->state = forked(&loop->entry);
    advance(loop, &loop->run->state, turns, false);
    return run_expression(loop->run, part(loop->node, 0))->number;
}

static void run_any_turn(struct run *run, struct node *node)
{
    struct loop loop = {run, node, run->state, allocate(run->state.count, sizeof *loop.changes),
                        poly_next_number()};
    const bool is_rehearsing = run->is_rehearsing;
    run->loop_depth++;
    rehearse(&loop);
    const struct poly *turns = poly_between(poly_constant(0), NULL, false);
    const struct poly *test = run_test_after(&loop, turns);
    struct state done = forked(&run->state);
    advance(&loop, &done, NULL, test->traits.is_tainted);
    done.guards = guarded(done.guards, poly_unknown(test->traits.is_tainted), true);
    done.is_live = !poly_is_constant(test) || !test->constant;
    node->is_bounded_by_data |= run->purpose == FOR_ANY_ITEM && test->traits.is_tainted &&
                                part(node, 0)->kind == NODE_BINARY &&
                                part(part(node, 0), 0)->type->kind == TYPE_INTEGER;

    run->is_rehearsing = true; /* what the test touches has just been noted */
    run_test_after(&loop, poly_between(poly_constant(0), last_turn(test, turns), false));
    run->is_rehearsing = is_rehearsing;
    run->state.guards = guarded(loop.entry.guards, poly_unknown(test->traits.is_tainted), true);
    run_turn(run, node);
    run->state = done;
    run->loop_depth--;
}

/* Returns how many turns it made, or SIZE_MAX if it stopped short of the end. */
static size_t follow(struct run *run, struct node *loop)
{
    struct node *test = part(loop, 0);
    size_t turns = loop->kind == NODE_DO;
    if (turns)
        run_turn(run, loop);
    for (; run->state.is_live && !run->has_given_up; turns++) {
        const struct state before = is_pure(test) ? run->state : forked(&run->state);
        const struct poly *value = run_expression(run, test)->number;
        if (poly_is_constant(value) && !value->constant)
            break;
        if (!poly_is_constant(value) || turns == MAX_FOLLOWED_TURNS || !run->turns_left) {
            run->state = before;
            return SIZE_MAX;
        }
        run->turns_left--;
        run_turn(run, loop);
    }
    return turns;
}

void run_loop(struct run *run, struct node *loop)
{
    const struct exits outer = run->exits;
    run->exits = (struct exits){.returns = outer.returns};
    const size_t turns = follow(run, loop);
    if (run->purpose == FOR_ANY_ITEM && !run->is_rehearsing && turns > loop->turns)
        loop->turns = turns;
    if (turns == SIZE_MAX)
        run_any_turn(run, loop);
    join(run, &run->exits.breaks);
    const struct list gotos = run->exits.gotos;
    run->exits = (struct exits){outer.breaks, outer.continues, run->exits.returns, outer.gotos};
    FOR_EACH (void, exit, gotos)
        list_add(&run->exits.gotos, exit);
}
