/* Works out which memory each pointer points into, since OpenCL must be told and C cannot say.
 * A pointer variable or cast follows its value; a helper's parameter follows its arguments. */
#include "tools/generate/source.h"

#define TYPE_WORDS                                                                               \
    "const unsigned signed char short int long float double void size_t int8_t int16_t int32_t " \
    "int64_t uint8_t uint16_t uint32_t uint64_t"

/* The space of the latest declaration of this name in `scope`. */
static enum space declared_space(struct span scope, const struct token *name)
{
    for (const struct token *token = scope.end - 1; token >= scope.begin; token--)
        if (token->points_to && is(token, name->text))
            return token->points_to;
    return SPACE_NONE;
}

/* A pointer expression starts, casts aside, with the array or pointer that it is derived from. */
static enum space space_of(const struct source *source, const struct definition *function,
                           struct token *expression)
{
    struct token *name = expression;
    while (among(name->text, "( ) & * " TYPE_WORDS))
        name++;
    enum space space = declared_space((struct span){function->all.begin, name}, name);
    for (size_t i = 0; !space && i < source->count; i++)
        if (source->definitions[i].kind == DEFINITION_CONSTANT)
            space = declared_space(source->definitions[i].all, name);
    return space ? space : SPACE_PRIVATE;
}

static void mark_pointer_parameter(struct span parameter, enum space space,
                                   const struct token *call)
{
    struct token *bracket = span_find(parameter, "[");
    struct token *name = (bracket ? bracket : parameter.end) - 1;
    if (!bracket && !span_find(parameter, "*"))
        return;
    if (name->points_to && name->points_to != space)
        refuse(call,
               "OpenCL needs every call of '%s' to pass the same kind of memory as '%s': "
               "a kernel's array, a constant or a local variable",
               call->text, name->text);
    name->points_to = parameter.begin->qualifier = space;
}

static void follow_call(const struct source *source, const struct definition *caller,
                        struct token *call)
{
    const struct definition *helper = find_definition(source, DEFINITION_HELPER, call->text);
    if (!helper)
        return;
    struct span parameters = helper->parameters;
    for (struct span arguments = inside(call + 1);
         span_length(arguments) && span_length(parameters);)
        mark_pointer_parameter(take_part(&parameters),
                               space_of(source, caller, take_part(&arguments).begin), call);
}

/* Marks the declaration `TYPE *name = value`, or the cast `(TYPE *)value`, around a star. */
static void follow_star(const struct source *source, const struct definition *function,
                        struct token *star)
{
    struct token *type = star;
    while (type[-1].kind == TOKEN_WORD && !type[-1].directive)
        type--;
    struct token *name = star + 1;
    while (among(name->text, "const restrict"))
        name++;
    if (is(type - 1, ",") && type == star) { /* a later declarator shares the first one's type */
        if (is(name + 1, "="))
            name->points_to = space_of(source, function, name + 2);
    } else if (type == star || among(type->text, "else do return")) {
        return;
    } else if (is(type - 1, "(") && is(name, ")")) {
        type->qualifier = space_of(source, function, name);
    } else if (name->kind == TOKEN_WORD && is(name + 1, "=")) {
        name->points_to = type->qualifier = space_of(source, function, name + 2);
    }
}

void infer_spaces(const struct source *source)
{
    for (size_t i = 0; i < source->count; i++) {
        struct span all = source->definitions[i].all;
        if (source->definitions[i].kind == DEFINITION_CONSTANT)
            for (struct token *token = all.begin; token < all.end; token = step_over(token))
                if (token->kind == TOKEN_WORD && among(token[1].text, "[ ="))
                    token->points_to = SPACE_CONSTANT;
    }
    /* Callers come after what they call, so backwards each parameter is known when needed. */
    for (size_t i = source->count; i-- > 0;) {
        struct definition *function = &source->definitions[i];
        for (struct token *token = function->body.begin; token < function->body.end; token++) {
            if (token->directive)
                continue;
            if (is(token, "*"))
                follow_star(source, function, token);
            else if (is(token + 1, "("))
                follow_call(source, function, token);
            else if (token->kind == TOKEN_WORD && is(token + 1, "["))
                function->has_local_array |= space_of(source, function, token) == SPACE_PRIVATE;
        }
    }
}
