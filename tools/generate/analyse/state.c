/* Reads, writes and merges the values of variables. */
#include "tools/generate/analyse/state.h"

enum {
    MAX_CELLS = 64
};

const struct value *number_value(const struct poly *number)
{
    return NEW(struct value, .number = number);
}

const struct value *unknown_value(const struct type *type, bool is_tainted)
{
    if (type->kind == TYPE_POINTER)
        return NEW(struct value, .number = poly_unknown(is_tainted),
                   .row = poly_unknown(is_tainted));
    if (type->kind != TYPE_INTEGER || type->bytes > 4 || (type->bytes == 4 && type->is_signed))
        return number_value(poly_unknown(is_tainted));
    const int64_t most =
        type->is_bool ? 1 : (INT64_C(1) << (8 * type->bytes - type->is_signed)) - 1;
    return number_value(poly_between(poly_constant(type->is_signed ? -most - 1 : 0),
                                     type->bytes < 4 ? poly_constant(most) : NULL, is_tainted));
}

bool is_value_tainted(const struct value *value)
{
    for (const struct cell *cell = value ? value->cells : NULL; cell; cell = cell->next)
        if (is_value_tainted(cell->value))
            return true;
    return value &&
           (value->number->traits.is_tainted || (value->row && value->row->traits.is_tainted));
}

bool is_same_value(const struct value *a, const struct value *b)
{
    if (a == b || !a || !b)
        return a == b;
    return a->cells == b->cells && a->arrays == b->arrays && a->variable == b->variable &&
           poly_compare(a->number, b->number) == 0 && !a->row == !b->row &&
           (!a->row || poly_compare(a->row, b->row) == 0);
}

static bool is_alike(const struct type *a, const struct type *b)
{
    return a == b || is_same_number_type(a, b) ||
           (a->kind == TYPE_POINTER && b->kind == TYPE_POINTER);
}

static const struct cell *new_cell(const struct cell *next, int64_t offset, const struct type *type,
                                   const struct value *value)
{
    return NEW(struct cell, next, offset, type, value, next ? next->count + 1 : 1);
}

static const struct cell *cells_within(const struct cell *cell, int64_t offset, int64_t end)
{
    while (cell && (cell->offset >= end || cell->offset + (int64_t)cell->type->bytes <= offset))
        cell = cell->next;
    return cell ? new_cell(cells_within(cell->next, offset, end), cell->offset - offset, cell->type,
                           cell->value)
                : NULL;
}

const struct value *load_part(const struct value *whole, const struct type *whole_type,
                              const struct poly *offset, const struct type *type)
{
    if (whole && poly_is_constant(offset) && !offset->constant && is_alike(type, whole_type))
        return whole;
    if (!whole || !poly_is_constant(offset) || !is_aggregate(whole_type))
        return unknown_value(type, is_value_tainted(whole) || offset->traits.is_tainted);
    const struct cell *cells =
        cells_within(whole->cells, offset->constant, offset->constant + (int64_t)type->bytes);
    const struct value *found = NEW(struct value, .number = whole->number, .cells = cells);
    if (cells && cells->offset <= 0 &&
        cells->offset + (int64_t)cells->type->bytes >= (int64_t)type->bytes)
        return load_part(cells->value, cells->type, poly_constant(-cells->offset), type);
    const bool is_cleared = !cells && poly_is_constant(whole->number) && type->kind == TYPE_INTEGER;
    return is_aggregate(type) || is_cleared ? found : unknown_value(type, is_value_tainted(found));
}

const struct value *with_part(const struct value *whole, const struct type *whole_type,
                              const struct poly *offset, const struct type *type,
                              const struct value *value)
{
    if (poly_is_constant(offset) && !offset->constant && is_alike(type, whole_type))
        return value;
    if (!poly_is_constant(offset) || !is_aggregate(whole_type) ||
        (whole && whole->cells && whole->cells->count == MAX_CELLS))
        return unknown_value(whole_type, is_value_tainted(whole) || is_value_tainted(value) ||
                                             offset->traits.is_tainted);
    return NEW(struct value, .number = whole ? whole->number : poly_unknown(false),
               .cells = new_cell(whole ? whole->cells : NULL, offset->constant, type, value));
}

static const struct poly *chosen(const struct poly *test, const struct poly *a,
                                 const struct poly *b)
{
    return poly_compare(a, b) == 0 ? a : poly_choice(test, a, b);
}

/* Keeps the cells that both had before they parted, and chooses among the later ones. */
static const struct value *chosen_cells(const struct poly *test, const struct value *a,
                                        const struct value *b)
{
    static const struct type any = {.kind = TYPE_ARRAY};
    const struct cell *one = a->cells, *other = b->cells;
    struct list differing = {0};
    while (one != other) {
        const struct cell **later = one && (!other || one->count >= other->count) ? &one : &other;
        list_add(&differing, *later);
        *later = (*later)->next;
    }
    const struct value *result =
        NEW(struct value, .number = chosen(test, a->number, b->number), .cells = one);
    FOR_EACH (const struct cell, cell, differing) {
        const struct poly *offset = poly_constant(cell->offset);
        result = with_part(result, &any, offset, cell->type,
                           chosen_value(test, load_part(a, &any, offset, cell->type),
                                        load_part(b, &any, offset, cell->type)));
    }
    return result;
}

const struct value *chosen_value(const struct poly *test, const struct value *a,
                                 const struct value *b)
{
    if (is_same_value(a, b))
        return a;
    if (!a || !b || !a->row != !b->row) {
        const bool is_tainted = is_value_tainted(a) || is_value_tainted(b);
        return NEW(struct value, .number = poly_unknown(is_tainted),
                   .row = (a && a->row) || (b && b->row) ? poly_unknown(is_tainted) : NULL);
    }
    if (a->cells || b->cells)
        return chosen_cells(test, a, b);
    return NEW(struct value, .number = chosen(test, a->number, b->number),
               .row = a->row ? chosen(test, a->row, b->row) : NULL,
               .arrays = a->arrays && b->arrays ? a->arrays | b->arrays : 0,
               .variable = a->variable == b->variable ? a->variable : NULL);
}

static size_t depth_of(const struct guard *guard)
{
    return guard ? guard->depth : 0;
}

const struct guard *guarded(const struct guard *outer, const struct poly *test, bool is_true)
{
    return NEW(struct guard, outer, test, is_true, depth_of(outer) + 1);
}

bool is_under(const struct guard *inner, const struct guard *outer)
{
    while (depth_of(inner) > depth_of(outer))
        inner = inner->outer;
    return inner == outer;
}

bool has_tainted_guard(const struct guard *inner, const struct guard *outer)
{
    for (; inner && inner != outer; inner = inner->outer)
        if (inner->test->traits.is_tainted)
            return true;
    return false;
}

struct state forked(const struct state *state)
{
    struct state copy = *state;
    copy.values = copied(state->values, state->count * sizeof *state->values);
    return copy;
}

void merge(struct state *into, const struct state *other)
{
    if (!into->is_live || !other->is_live) {
        *into = other->is_live ? *other : *into;
        return;
    }
    const struct guard *ours = into->guards, *theirs = other->guards, *our_first = NULL,
                       *their_first = NULL;
    while (ours != theirs) {
        if (ours && depth_of(ours) >= depth_of(theirs))
            ours = (our_first = ours)->outer;
        else if (theirs)
            theirs = (their_first = theirs)->outer;
    }
    const struct poly *unknown = poly_unknown(has_tainted_guard(into->guards, ours) ||
                                              has_tainted_guard(other->guards, ours));
    const bool are_opposite = our_first && their_first && our_first->test == their_first->test &&
                              our_first->is_true != their_first->is_true;
    const bool is_true = !are_opposite || our_first->is_true;
    for (size_t i = 0; i < into->count; i++)
        into->values[i] =
            chosen_value(are_opposite ? our_first->test : unknown,
                         (is_true ? into : other)->values[i], (is_true ? other : into)->values[i]);
    const bool is_complete =
        are_opposite && our_first == into->guards && their_first == other->guards;
    into->guards = is_complete ? ours : guarded(ours, unknown, true);
}
