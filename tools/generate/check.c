/* Refuses code that compiles as C but would not do the same on every device. */
#include "tools/generate/maths.h"
#include "tools/generate/source.h"

#include <ctype.h>

#define CALL_LIKE_WORDS \
    "if else for while do switch case return sizeof xover_clamp isnan isinf isfinite signbit"

void check_calls(const struct source *source, const struct definition *function)
{
    for (const struct token *token = function->body.begin; token < function->body.end; token++) {
        if (token->directive || token->kind != TOKEN_WORD)
            continue;
        if (is(token, "static"))
            refuse(token, "devices have no static variables in functions; "
                          "move a constant above the function");
        struct maths maths;
        /* Capitals and underscores start the macros and intrinsics of one compiler or another. */
        if (!is(token + 1, "(") || !islower(token->text[0]) ||
            among(token->text, CALL_LIKE_WORDS) || find_maths(token->text, &maths) ||
            find_definition(source, DEFINITION_HELPER, token->text) ||
            find_definition(source, DEFINITION_DIRECTIVE, token->text))
            continue;
        refuse(token,
               "devices cannot call '%s': only maths functions, and helper functions "
               "that are defined above their caller",
               token->text);
    }
}

/* The brackets that follow an array's name. */
static struct span subscripts(struct token *name)
{
    struct span span = {name + 1, name + 1};
    while (is(span.end, "[") && span.end->partner)
        span.end = step_over(span.end);
    return span;
}

static bool is_element(const struct variable *array, struct token *use)
{
    return is(use + 1, "[") && (!span_length(array->rows) || is(step_over(use + 1), "["));
}

/* The next use of an array, from `token` on; NULL if there is none. */
static struct token *next_use(const struct kernel *kernel, const struct variable *array,
                              struct token *token)
{
    for (; token < kernel->function->body.end; token++)
        if (find_variable(kernel, token) == array)
            return token;
    return NULL;
}

static struct token *first_use(const struct kernel *kernel, const struct variable *array)
{
    return next_use(kernel, array, kernel->function->body.begin);
}

/* Devices are not sent what an `out` array held. */
static void check_written_first(const struct kernel *kernel, const struct variable *array)
{
    struct token *use = first_use(kernel, array);
    if (!use)
        refuse(array->name, "the output '%s' is never written", array->name->text);
    if (use->directive || !is_element(array, use) || is(use - 1, "&"))
        return;
    struct span value = {subscripts(use).end, subscripts(use).end};
    while (value.end < kernel->function->body.end && !is(value.end, ";"))
        value.end++;
    struct token *second = next_use(kernel, array, value.begin);
    if (is(value.begin, "=") && (!second || second >= value.end || is(subscripts(second).end, "=")))
        return;
    refuse(use, "'%s' is read before it is written, so it must be inout(%s)", use->text, use->text);
}

static void check_own_elements(const struct kernel *kernel, const struct variable *array)
{
    for (struct token *use = first_use(kernel, array); use;
         use = next_use(kernel, array, use + 1)) {
        struct span brackets = subscripts(use);
        for (const struct token *token = brackets.begin; token < brackets.end; token++) {
            const struct variable *other = find_variable(kernel, token);
            if (is(token, "xover_clamp") || (other && other->role == ROLE_ARRAY))
                refuse(use,
                       "items run at once, so each may touch only its own elements of the "
                       "output '%s'",
                       use->text);
        }
    }
}

static void check_in_place(const struct kernel *kernel, const struct variable *output)
{
    const struct variable *input = output->in_place_of;
    for (struct token *read = first_use(kernel, input); read;
         read = next_use(kernel, input, read + 1)) {
        struct token *write = first_use(kernel, output);
        while (write && !span_equal(subscripts(read), subscripts(write)))
            write = next_use(kernel, output, write + 1);
        if (!write)
            refuse(read,
                   "in place, an item may read '%s' only with subscripts that it uses on '%s'",
                   read->text, output->name->text);
    }
}

static void check_array(const struct kernel *kernel, const struct variable *array)
{
    const char *name = array->name->text;
    if (!array->access)
        refuse(array->name,
               "make '%s' const, or add the clause out(%s) if every element is written, "
               "or else inout(%s)",
               name, name, name);
    if (span_length(array->rows))
        for (struct token *use = first_use(kernel, array); use;
             use = next_use(kernel, array, use + 1))
            if (!is(use + 1, "[") || !use[1].partner)
                refuse(use, "rows may be padded, so take one at a time, as in '%s[y]'", name);
    if (array->access == XOVER_WRITE)
        check_written_first(kernel, array);
    if (array->access != XOVER_READ)
        check_own_elements(kernel, array);
    if (array->in_place_of)
        check_in_place(kernel, array);
}

void check_arrays(const struct kernel *kernel)
{
    bool has_output = kernel->result != NULL;
    for (size_t i = 0; i < kernel->variable_count; i++) {
        const struct variable *variable = &kernel->variables[i];
        if (variable->role == ROLE_ARRAY) {
            check_array(kernel, variable);
            has_output |= variable->access != XOVER_READ;
        }
    }
    if (!has_output)
        refuse(kernel->function->name, "'%s' has no output", kernel->function->name->text);
}
