/* Starts a run. */
#include "tools/generate/analyse/run.h"

#include <string.h>

/* These bound the time and memory that a kernel's analysis takes. */
enum {
    MAX_WORK = 200000,
    MAX_TURNS = 512, /* that are followed one by one, in an item */
    TYPICAL_SCALAR = 2
};

void spend(struct run *run, size_t work)
{
    run->work += work;
    run->has_given_up |= run->work > MAX_WORK;
}

void note_index(const struct run *run, struct symbol *variable, const struct value *value)
{
    variable->is_index |= value && variable->type->kind == TYPE_INTEGER &&
                          variable->type->bytes == 4 && !variable->is_addressed &&
                          moves_along_row(run, value->number);
}

bool series_shape_at(const struct kernel *kernel, int64_t size, int64_t shape[SLOT_COUNT])
{
    memset(shape, 0, SLOT_COUNT * sizeof *shape);
    shape[SIZE_SLOT] = size;
    shape[SCALAR_SLOT] = TYPICAL_SCALAR;
    FOR_EACH (struct setting, setting, kernel->settings)
        shape[setting->dimension->position] = formula_value(setting->value, shape);
    shape[SLICE_END_SLOT] = formula_value(index_count_of(kernel, kernel->index_count - 1), shape);
    return !kernel->requirement || formula_value(kernel->requirement, shape);
}

const struct poly *poly_of_formula(const struct run *run, const struct formula *formula)
{
    if (run->purpose == FOR_ONE_ITEM || formula->kind == FORMULA_INTEGER)
        return poly_constant(formula_value(formula, run->shape));
    if (formula->kind == FORMULA_DIMENSION)
        return run->dimensions[formula->dimension];
    const struct poly *a = poly_of_formula(run, formula->parts[0]);
    const struct poly *b = formula->parts[1] ? poly_of_formula(run, formula->parts[1]) : a;
    if (formula->operation == ADD || formula->operation == SUBTRACT)
        return (formula->operation == ADD ? poly_add : poly_subtract)(a, b);
    if (formula->operation == MULTIPLY)
        return poly_multiply(a, b);
    if (formula->operation == DIVIDE && poly_is_constant(b) && b->constant > 0 &&
        is_never_negative(a))
        return poly_quotient(a, b->constant);
    if (formula->kind == FORMULA_FUNCTION && among(formula->name, "min max"))
        return (is_same(formula->name, "min") ? poly_min : poly_max)(a, b);
    return poly_given(formula, !formula_may_be_negative(formula));
}

static const struct poly *any_index(const struct run *run, size_t index)
{
    const struct poly *first = poly_of_formula(run, run->kernel->firsts[index]);
    const struct poly *end = poly_of_formula(run, run->kernel->ends[index]);
    if (run->purpose == FOR_SLICES && index + 1 == run->kernel->index_count) {
        end = poly_add(first, poly_given(formula_dimension("slice_end", SLICE_END_SLOT), true));
        first =
            poly_add(first, poly_given(formula_dimension("slice_begin", SLICE_BEGIN_SLOT), true));
    }
    return poly_of_atom((struct atom){
        .kind = ATOM_UNKNOWN,
        .traits = {.is_varying = true, .is_tainted = run->purpose == FOR_INSIDE && index == 0},
        .least = first,
        .most = poly_plus(end, -1),
        .formula =
            index ? formula_dimension(index == 1 ? "xover_y" : "xover_z", SCALAR_SLOT) : NULL});
}

static const struct value *argument_for(const struct run *run, const struct parameter *parameter)
{
    const struct type *type = parameter->type;
    if (parameter->role == ROLE_ARRAY)
        return NEW(struct value, .number = poly_constant(0), .row = poly_constant(0),
                   .arrays = bit_of(parameter));
    if (parameter->role != ROLE_SCALAR)
        return number_value(
            (parameter->role == ROLE_INDEX ? run->indices : run->dimensions)[parameter->position]);
    if (type->kind != TYPE_INTEGER)
        return unknown_value(type, false);
    return number_value(poly_given(formula_dimension(parameter->name, SCALAR_SLOT),
                                   !type->is_signed && type->bytes < 8));
}

struct run *start_run(const struct kernel *kernel, enum purpose purpose, const int64_t *shape)
{
    struct run *run = NEW(struct run, .kernel = kernel, .purpose = purpose,
                          .arguments = allocate(kernel->parameters.count, sizeof *run->arguments));
    memcpy(run->shape, shape, sizeof run->shape);
    FOR_EACH (struct parameter, dimension, kernel->parameters)
        if (dimension->role == ROLE_DIMENSION)
            run->dimensions[dimension->position] =
                purpose == FOR_ONE_ITEM
                    ? poly_constant(shape[dimension->position])
                    : poly_given(formula_dimension(dimension->name, dimension->position), true);
    for (size_t i = 0; i < kernel->index_count; i++)
        run->indices[i] = any_index(run, i);
    for (size_t i = 0; i < kernel->parameters.count; i++)
        run->arguments[i] = argument_for(run, kernel->parameters.items[i]);
    return run;
}

void run_item(struct run *run)
{
    const struct kernel *kernel = run->kernel;
    const size_t count = kernel->program.symbol_count;
    for (size_t i = 0; i < kernel->parameters.count; i++) {
        const struct parameter *index = kernel->parameters.items[i];
        if (index->role == ROLE_INDEX && run->purpose == FOR_ONE_ITEM)
            run->arguments[i] = number_value(poly_constant(run->item[index->position]));
    }
    run->state = (struct state){allocate(count, sizeof *run->state.values), count, NULL, true};
    run->turns_left = MAX_TURNS;
    run_function(run, kernel->item, run->arguments);
}
