/* Splits a source file into its definitions. */
#include "tools/generate/source.h"

/* Every back end gets what these declare without them. */
#define PROVIDED_HEADERS                                                          \
    "<float.h> <limits.h> <math.h> <stdbool.h> <stddef.h> <stdint.h> <stdlib.h> " \
    "<xover/item.h> \"xover/item.h\""

struct reader {
    struct source source;
    struct token *at;
    struct span pragmas; /* those waiting for their function */
    int open_conditionals;
};

struct definition *find_definition(const struct source *source, enum definition_kind kind,
                                   const char *name)
{
    for (size_t i = 0; i < source->count; i++) {
        struct definition *definition = &source->definitions[i];
        if (definition->kind == kind && definition->name && is(definition->name, name))
            return definition;
    }
    return NULL;
}

static bool is_our_pragma(const struct token *token)
{
    return token->directive && is(token, "#") && is(token + 1, "pragma") && is(token + 2, "xover");
}

static void refuse_waiting_pragmas(const struct reader *reader)
{
    if (reader->pragmas.begin)
        refuse(reader->pragmas.begin, "a function's definition must follow '#pragma xover'");
}

static void read_directive(struct reader *reader)
{
    struct span all = {reader->at, reader->at};
    while (all.end->directive == all.begin->directive)
        all.end++;
    reader->at = all.end;
    if (is_our_pragma(all.begin)) {
        if (reader->open_conditionals > 0)
            refuse(all.begin, "a kernel cannot be inside #if; put the #if inside the kernel");
        pair_brackets(all, all.begin->directive);
        reader->pragmas.begin = reader->pragmas.begin ? reader->pragmas.begin : all.begin;
        reader->pragmas.end = all.end;
        return;
    }
    refuse_waiting_pragmas(reader);
    const struct token *word = all.begin + 1;
    if (is(word, "include")) {
        const char *header = span_string((struct span){all.begin + 2, all.end});
        if (!among(header, PROVIDED_HEADERS))
            refuse(all.begin, "devices cannot include %s; copy in what the kernel needs", header);
        return;
    }
    reader->open_conditionals += among(word->text, "if ifdef ifndef") - is(word, "endif");
    reader->source.definitions[reader->source.count++] = (struct definition){
        DEFINITION_DIRECTIVE, all, .name = is(word, "define") ? all.begin + 2 : NULL};
}

static enum definition_kind declaration_kind(struct span all)
{
    if (is(all.begin, "typedef") || (is(all.end - 2, "}") && !span_find(all, "=")) ||
        is(all.begin, "enum"))
        return DEFINITION_TYPE;
    if (is(all.end - 2, ")") && !span_find(all, "="))
        refuse(all.begin,
               "define this function here, above its first use, in place of a prototype");
    if (!span_find(all, "const") || !span_find(all, "="))
        refuse(all.begin, "a variable outside a function must be const and have a value; "
                          "pass anything else as an argument");
    return DEFINITION_CONSTANT;
}

static struct definition take_definition(struct reader *reader)
{
    struct token *token = reader->at;
    while (among(token->text, "static inline"))
        token++;
    struct definition definition = {.all.begin = token};
    for (; !is(token, ";"); token = step_over(token)) {
        if (token->kind == TOKEN_EDGE || is_our_pragma(token))
            refuse(token - 1, "expected ';' after '%s'", token[-1].text);
        if (is(token, "{") && is(token - 1, ")") && token[-1].partner) {
            definition.kind = DEFINITION_HELPER;
            definition.name = token[-1].partner - 1;
            definition.parameters = inside(token[-1].partner);
            definition.body = (struct span){token, step_over(token)};
            break;
        }
    }
    reader->at = definition.all.end = step_over(token);
    if (!definition.name)
        definition.kind = declaration_kind(definition.all);
    else if (definition.name->kind != TOKEN_WORD || definition.name <= definition.all.begin)
        refuse(definition.all.begin, "expected a return type and a name before the parameters");
    return definition;
}

static void read_definition(struct reader *reader)
{
    struct source *source = &reader->source;
    struct definition *definition = &source->definitions[source->count];
    *definition = take_definition(reader);
    for (const struct token *token = definition->all.begin; token < definition->all.end; token++)
        if (is_our_pragma(token))
            refuse(token, "'#pragma xover' goes above the function");
    if (!definition->name) {
        refuse_waiting_pragmas(reader);
    } else if (find_definition(source, DEFINITION_KERNEL, definition->name->text)) {
        refuse(definition->name, "'%s' is already a kernel", definition->name->text);
    } else if (reader->pragmas.begin) {
        definition->kind = DEFINITION_KERNEL;
        definition->kernel = read_kernel(source, definition, reader->pragmas);
        reader->pragmas.begin = NULL;
    }
    if (definition->name)
        check_calls(source, definition);
    source->count++;
}

struct source read_source(const char *path)
{
    struct span tokens = scan_file(path);
    pair_brackets(tokens, 0);
    struct reader reader = {{path, allocate(span_length(tokens), sizeof(struct definition)), 0},
                            .at = tokens.begin};
    bool has_kernel = false;
    while (reader.at < tokens.end) {
        has_kernel |= is_our_pragma(reader.at);
        if (reader.at->directive)
            read_directive(&reader);
        else if (is(reader.at, ";"))
            reader.at++;
        else
            read_definition(&reader);
    }
    refuse_waiting_pragmas(&reader);
    if (!has_kernel)
        fail(path, "no kernel here; put '#pragma xover map(i < n)' above a function");
    infer_spaces(&reader.source);
    return reader.source;
}
