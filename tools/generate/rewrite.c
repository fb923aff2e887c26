/* Writes the user's code out for a back end, each token on the line that it came from. */
#include "tools/generate/rewrite.h"

#include "tools/generate/maths.h"

#include <stdlib.h>
#include <string.h>

/* Good names in C that OpenCL C, C++ or CUDA keep for themselves. */
#define DEVICE_WORDS                                                                            \
    "global local constant private generic kernel half quad complex imaginary uniform pipe "    \
    "read_only write_only read_write uchar ushort uint ulong new delete this class template "   \
    "namespace operator public protected friend virtual using try catch throw export explicit " \
    "mutable typename and or not xor compl bitand bitor threadIdx blockIdx blockDim gridDim"

struct writer {
    const struct source *source;
    const struct kernel *kernel; /* whose body is being written, or NULL */
    bool is_for_device;
    struct text text;
    int line;
};

static bool is_maths(const struct source *source, const struct token *token, struct maths *out)
{
    return is(token + 1, "(") && find_maths(token->text, out) &&
           !find_definition(source, DEFINITION_HELPER, token->text);
}

/* Whether a token is the xover_clamp(x + d, w) of an offset along the row, and sets `offset`. */
static bool is_row_clamp(const struct kernel *kernel, struct token *token, struct span *offset)
{
    if (!is(token, "xover_clamp") || !is(token + 1, "(") || !token[1].partner)
        return false;
    struct span count = inside(token + 1);
    struct span index = take_part(&count);
    *offset = (struct span){index.begin + 2, index.end};
    return is(index.begin, kernel->indices[0].begin->text) && among(index.begin[1].text, "+ -") &&
           span_equal(count, kernel->bounds[0]);
}

static bool is_number(struct span span)
{
    return span_length(span) == 1 && span.begin->kind == TOKEN_NUMBER;
}

unsigned long evident_halo(const struct kernel *kernel)
{
    unsigned long halo = 0;
    struct span body = kernel->function->body;
    for (struct token *token = body.begin; token < body.end; token++) {
        struct span offset;
        if (is_row_clamp(kernel, token, &offset) && is_number(offset)) {
            unsigned long reach = strtoul(offset.begin->text, NULL, 0);
            halo = reach > halo ? reach : halo;
        }
    }
    return halo;
}

static bool is_users_name(const struct source *source, const struct token *token)
{
    for (size_t i = 0; i < source->count; i++) {
        const struct definition *definition = &source->definitions[i];
        if (definition->kind == DEFINITION_HELPER && is(definition->name, token->text))
            return true;
        if (definition->kind == DEFINITION_CONSTANT)
            for (const struct token *name = definition->all.begin; name < definition->all.end;
                 name++)
                if (name->points_to && is(name, token->text))
                    return true;
    }
    return false;
}

/* Devices declare hundreds of functions, such as `max` and `dot`, that a C file may define. */
static const char *spelling(const struct writer *writer, const struct token *token)
{
    if (!writer->is_for_device || token->kind != TOKEN_WORD)
        return token->text;
    struct maths maths;
    if (is_maths(writer->source, token, &maths))
        return formatted("xover_%s", token->text);
    if (among(token->text, DEVICE_WORDS) || is_users_name(writer->source, token))
        return formatted("%s_", token->text);
    return token->text;
}

static void move_to(struct writer *writer, const struct token *token)
{
    bool continues_directive = token->directive && token->directive == token[-1].directive;
    if (continues_directive || token->line <= writer->line) {
        text_add(&writer->text, "%s", token->is_spaced ? " " : "");
        return;
    }
    for (; writer->line < token->line; writer->line++)
        text_add(&writer->text, "\n");
    text_add(&writer->text, "%*s", token->column - 1, "");
}

static void start_at(struct writer *writer, const struct token *token)
{
    /* Device source is hashed, and must not change when the project moves. */
    const char *slash = strrchr(token->path, '/');
    const char *path = writer->is_for_device && slash ? slash + 1 : token->path;
    text_add(&writer->text, "\n#line %d %s\n", token->line, quoted(path));
    writer->line = token->line;
}

static void write_span(struct writer *writer, struct span span);

/* Writes `name[y]` as a pointer to the row; returns the closing bracket. */
static struct token *write_row(struct writer *writer, const struct variable *array,
                               struct token *name)
{
    const char *qualifiers = array->access == XOVER_READ ? "XOVER_GLOBAL const" : "XOVER_GLOBAL";
    text_add(&writer->text, "((%s %s *)(%s void *)((%s char *)%s + %s_stride * (size_t)(",
             qualifiers, array->type->name, qualifiers, qualifiers, spelling(writer, name),
             name->text);
    write_span(writer, inside(name + 1));
    text_add(&writer->text, ")))");
    return name[1].partner;
}

static void write_span(struct writer *writer, struct span span)
{
    const struct kernel *kernel = writer->kernel;
    for (struct token *token = span.begin; token < span.end; token++) {
        move_to(writer, token);
        if (writer->is_for_device && token->qualifier > SPACE_PRIVATE)
            text_add(&writer->text, "XOVER_%s ",
                     token->qualifier == SPACE_GLOBAL ? "GLOBAL" : "CONSTANT");
        const struct variable *variable = kernel ? find_variable(kernel, token) : NULL;
        struct span offset;
        if (variable && span_length(variable->rows))
            token = write_row(writer, variable, token);
        else if (kernel && !writer->is_for_device && is_row_clamp(kernel, token, &offset) &&
                 (is_number(offset) || span_length(kernel->halo)))
            text_add(&writer->text, "XOVER_CLAMP_AT_EDGES");
        else
            text_add(&writer->text, "%s", spelling(writer, token));
    }
}

static const char *parameters_named(const struct variable *array, const char *name,
                                    const char *stride_name, const char *pointer_qualifier)
{
    return formatted("XOVER_GLOBAL %s%s *%s%s%s", array->access == XOVER_READ ? "const " : "",
                     array->type->name, pointer_qualifier, name,
                     span_length(array->rows) ? formatted(", uint64_t %s_stride", stride_name)
                                              : "");
}

const char *array_parameters(const struct variable *array, const char *prefix,
                             const char *pointer_qualifier)
{
    const char *name = formatted("%s%s", prefix, array->name->text);
    return parameters_named(array, name, name, pointer_qualifier);
}

/* The indices come first, then the other parameters in their order. */
static void write_signature(struct writer *writer, const struct kernel *kernel)
{
    text_add(&writer->text, "XOVER_INLINE %s xover_item_%s(bool xover_is_inside",
             kernel->result ? kernel->result->name : "void", kernel->function->name->text);
    for (size_t i = 0; i < kernel->index_count; i++) {
        const struct variable *index = find_variable(kernel, kernel->indices[i].begin);
        text_add(&writer->text, ", const %s %s", index->type->name, spelling(writer, index->name));
    }
    for (size_t i = 0; i < kernel->variable_count; i++) {
        const struct variable *variable = &kernel->variables[i];
        const char *name = spelling(writer, variable->name);
        if (variable->role == ROLE_ARRAY)
            text_add(&writer->text, ", %s",
                     parameters_named(variable, name, variable->name->text, ""));
        else if (variable->role != ROLE_INDEX)
            text_add(&writer->text, ", %s%s %s", variable->role == ROLE_DIMENSION ? "const " : "",
                     variable->type->name, name);
    }
    text_add(&writer->text, ")");
}

static void write_kernel(struct writer *writer, const struct kernel *kernel)
{
    const char *name = kernel->function->name->text;
    write_signature(writer, kernel);
    writer->kernel = kernel;
    write_span(writer, kernel->function->body);
    writer->kernel = NULL;
    if (!kernel->result)
        return;
    const char *type = kernel->result->name;
    start_at(writer, kernel->combine);
    text_add(&writer->text,
             "XOVER_INLINE %s xover_combine_%s(%s xover_a, %s xover_b) "
             "{ return %s(xover_a, xover_b); } XOVER_INLINE %s xover_identity_%s(void) { return",
             type, name, type, type, spelling(writer, kernel->combine), type, name);
    text_add(&writer->text, " (%s)(", type);
    write_span(writer, kernel->identity);
    text_add(&writer->text, "); }");
}

static void write_definition(struct writer *writer, const struct definition *definition)
{
    start_at(writer, definition->all.begin);
    if (definition->kind == DEFINITION_KERNEL) {
        write_kernel(writer, definition->kernel);
        return;
    }
    if (definition->kind == DEFINITION_HELPER)
        text_add(&writer->text, "XOVER_INLINE ");
    if (definition->kind == DEFINITION_CONSTANT)
        text_add(&writer->text, "XOVER_TABLE ");
    write_span(writer, definition->all);
}

const char *rewrite_for_cpu(const struct source *source)
{
    struct writer writer = {.source = source};
    for (size_t i = 0; i < source->count; i++)
        write_definition(&writer, &source->definitions[i]);
    return text_string(&writer.text);
}

/* For each definition, whether the kernel needs it. Only functions are ever left out. */
static const bool *find_needed(const struct source *source, const struct kernel *kernel)
{
    bool *is_needed = allocate(source->count, sizeof *is_needed);
    for (size_t i = 0; i < source->count; i++)
        is_needed[i] = source->definitions[i].kind < DEFINITION_HELPER ||
                       source->definitions[i].kernel == kernel;
    for (size_t i = source->count; i-- > 0;) {
        const struct definition *helper = &source->definitions[i];
        if (helper->kind != DEFINITION_HELPER)
            continue;
        bool is_named = kernel->combine && (is(kernel->combine, helper->name->text) ||
                                            span_find(kernel->identity, helper->name->text));
        for (size_t j = 0; j < source->count && !is_named; j++)
            is_named = is_needed[j] && span_find(source->definitions[j].all, helper->name->text);
        is_needed[i] = is_named;
    }
    return is_needed;
}

/* Defines the maths functions that the needed code calls; returns whether it uses doubles. */
static bool define_maths(const struct source *source, const bool *is_needed, struct text *out)
{
    bool has_double = false;
    struct text defined = {0};
    for (size_t i = 0; i < source->count; i++) {
        struct span all = source->definitions[i].all;
        for (const struct token *token = all.begin; is_needed[i] && token < all.end; token++) {
            struct maths maths;
            has_double |= is(token, "double");
            if (!is_maths(source, token, &maths) || among(token->text, text_string(&defined)))
                continue;
            has_double |= strcmp(maths.type, "double") == 0;
            text_add(&defined, "%s ", token->text);
            text_add(out, "%s", maths_definition(token->text));
        }
    }
    return has_double;
}

bool needs_double(const struct source *source, const struct kernel *kernel)
{
    struct text unused = {0};
    return define_maths(source, find_needed(source, kernel), &unused);
}

bool has_local_array(const struct source *source, const struct kernel *kernel)
{
    const bool *is_needed = find_needed(source, kernel);
    for (size_t i = 0; i < source->count; i++)
        if (is_needed[i] && source->definitions[i].has_local_array)
            return true;
    return false;
}

const char *rewrite_for_device(const struct source *source, const struct kernel *kernel)
{
    struct writer writer = {.source = source, .is_for_device = true};
    const bool *is_needed = find_needed(source, kernel);
    define_maths(source, is_needed, &writer.text);
    for (size_t i = 0; i < source->count; i++)
        if (is_needed[i])
            write_definition(&writer, &source->definitions[i]);
    return text_string(&writer.text);
}
