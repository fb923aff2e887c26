/* Reads a source file's kernels. */
#include "tools/generate/kernel.h"
#include "tools/generate/read/parse.h"

#include <string.h>

static struct function *read_named(struct reader *reader, const char *name, struct place place)
{
    const CXCursor definition = find_function(reader->unit, name);
    if (definition.kind != CXCursor_FunctionDecl)
        refuse(place, "'%s' is not a function that this file or its headers define", name);
    return read_function(reader, definition, place);
}

static void read_extents(struct reader *reader, struct parameter *array, CXCursor declaration)
{
    struct cursors written = expressions_in(declaration);
    CXType type = clang.getCanonicalType(clang.getCursorType(declaration));
    if (type.kind == CXType_Pointer)
        refuse(array->place, "write the pointer '%s' as an array with its extent, as in '%s[n]'",
               array->name, array->name);
    array->role = ROLE_ARRAY;
    array->type = innermost(array->type->target);
    for (; clang.getArrayElementType(type).kind != CXType_Invalid;
         type = clang.getArrayElementType(type)) {
        const bool is_constant = type.kind == CXType_ConstantArray;
        if (!is_constant && (type.kind == CXType_IncompleteArray || !written.count))
            refuse(array->place, "give the extent of '%s', as in '%s[n]'", array->name,
                   array->name);
        if (array->rank == MAX_EXTENTS)
            refuse(array->place, "an array has at most %d extents", MAX_EXTENTS);
        written.count -= written.count > 0;
        array->access |= clang.isConstQualifiedType(type) ? XOVER_READ : 0;
        array->written_extents[array->rank++] =
            is_constant ? constant_of(clang.getArraySize(type), &int64_type, array->place)
                        : read_value(reader, written.at[written.count]);
    }
    array->access |= clang.isConstQualifiedType(type) ? XOVER_READ : 0;
}

static void read_signature(struct reader *reader, struct kernel *kernel, CXCursor definition)
{
    reader->scope = NEW(struct scope, .function = kernel->item);
    for (unsigned i = 0; i < kernel->item->parameter_count; i++) {
        const CXCursor declaration = clang.Cursor_getArgument(definition, i);
        struct symbol *symbol = kernel->item->symbols.items[i];
        struct parameter *parameter =
            NEW(struct parameter, .role = ROLE_SCALAR, .name = symbol->name,
                .place = place_of(declaration), .symbol = symbol, .type = symbol->type,
                .is_size = is_size_type(clang.getCursorType(declaration)));
        bind(&reader->scope->variables, declaration, symbol);
        if (symbol->type->kind == TYPE_POINTER)
            read_extents(reader, parameter, declaration);
        list_add(&kernel->parameters, parameter);
    }
    reader->scope = NULL;
}

static void read_phrases(struct reader *reader, const struct kernel *kernel)
{
    const struct function *probe =
        read_named(reader, formatted("xover_clauses_%s", kernel->name), kernel->item->place);
    size_t next = 0;
    FOR_EACH (struct clause, clause, kernel->clauses)
        FOR_EACH (struct phrase, phrase, clause->phrases)
            if (phrase->is_expression && clause->kind != CLAUSE_REDUCE)
                phrase->value = part(probe->body, next++);
}

/* It works on the host, on packed arrays, so where its pointers point does not matter. */
static void read_inputs(struct reader *reader, struct kernel *kernel, const struct phrase *name)
{
    const size_t flow_count = kernel->program.flows.count;
    reader->is_for_host = true;
    kernel->inputs = read_named(reader, name->text, name->place);
    kernel->program.flows.count = flow_count;
    match_inputs(kernel);
}

static struct kernel *read_kernel(const struct unit *unit, const struct marked *marked)
{
    struct kernel *kernel = NEW(struct kernel, .name = marked->name, .clauses = marked->clauses);
    struct reader reader = {.unit = unit, .program = &kernel->program};
    const struct clause *inputs = find_clause(&kernel->clauses, CLAUSE_INPUTS);
    kernel->item = read_named(&reader, kernel->name, marked->place);
    if (identifier_length(kernel->name) != strlen(kernel->name))
        refuse(kernel->item->place, "a kernel's name is plain ASCII");
    read_signature(&reader, kernel, find_function(unit, kernel->name));
    read_phrases(&reader, kernel);
    if (find_clause(&kernel->clauses, CLAUSE_REDUCE)) {
        kernel->combine =
            read_named(&reader, formatted("xover_combine_%s", kernel->name), marked->place);
        kernel->identity =
            read_named(&reader, formatted("xover_identity_%s", kernel->name), marked->place);
    } else if (kernel->item->result != &void_type) {
        refuse(kernel->item->place, "'%s' returns a value, so it needs a clause like 'reduce(+)'",
               kernel->name);
    }
    assign_roles(kernel);
    apply_clauses(kernel);
    if (inputs)
        read_inputs(&reader, kernel, phrase_of(inputs, 0));
    return kernel;
}

struct source read_source(const char *path, const struct list *options)
{
    struct parsed parsed = parse_source(path, options);
    struct source source = {.path = path, .headers = parsed.headers};
    if (!parsed.marked.count)
        fail(path, "no kernel here; put '#pragma xover map(i < n)' above a function");
    FOR_EACH (struct marked, marked, parsed.marked)
        list_add(&source.kernels, read_kernel(&parsed.unit, marked));
    close_unit(&parsed.unit);
    return source;
}
