/* Reads statements and functions. */
#include "tools/generate/read/reader.h"

#include <string.h>

enum {
    MAX_CASE_RANGE = 1024
};

struct label {
    const char *name;
    int64_t number;
    bool is_placed;
};

static struct node *empty_block(CXCursor cursor)
{
    return new_node(NODE_BLOCK, &void_type, place_of(cursor), NULL, NULL, NULL);
}

/* Variables belong to the function, so a block within a block adds nothing. */
static void append(struct node *block, struct node *statement)
{
    if (statement->kind != NODE_BLOCK)
        list_add(&block->parts, statement);
    else
        FOR_EACH (struct node, inner, statement->parts)
            list_add(&block->parts, inner);
}

static struct node *read_block(struct reader *reader, CXCursor cursor)
{
    struct node *block = empty_block(cursor);
    append(block, read_statement(reader, cursor));
    return block;
}

/* Past the next of `stops` that is outside brackets and literals. */
static const char *skip_to(const char *at, const char *stops)
{
    while (*at && !strchr(stops, *at)) {
        const char first = *at++;
        if (first == '(' || first == '{')
            at = skip_to(at, first == '(' ? ")" : "}");
        if (first != '"' && first != '\'')
            continue;
        while (*at != first)
            at += 1 + (*at == '\\');
        at++;
    }
    return at + (*at != '\0');
}

/* Each `for` starts a line of the text. */
struct printed {
    const char *at;
    struct list *heads;
};

static enum CXChildVisitResult note_head(CXCursor cursor, CXCursor parent, void *data)
{
    (void)parent;
    struct printed *printed = data;
    if (cursor.kind != CXCursor_ForStmt)
        return CXChildVisit_Recurse;
    const char *at;
    do {
        printed->at = strchr(printed->at, '\n') + 1;
        at = after(printed->at + strspn(printed->at, " "), "for (");
    } while (!at);
    bool *has = allocate(3, sizeof *has);
    for (size_t i = 0; i < 3; i++) {
        has[i] = !strchr(";)", at[strspn(at, " ")]);
        at = skip_to(at, ";)");
    }
    bind(printed->heads, cursor, has);
    return CXChildVisit_Recurse;
}

/* Which of its three parts a `for` has. libclang lists only those, but prints them all. */
static const bool *head_of(struct scope *scope, CXCursor loop, size_t part_count)
{
    static const bool all[] = {true, true, true}, none[] = {false, false, false};
    if (part_count == 0 || part_count == 3)
        return part_count ? all : none;
    if (!scope->loop_heads.count) {
        struct printed printed = {string_of(clang.getCursorPrettyPrinted(scope->definition, NULL)),
                                  &scope->loop_heads};
        clang.visitChildren(scope->definition, note_head, &printed);
    }
    FOR_EACH (struct binding, head, scope->loop_heads)
        if (clang.hashCursor(head->declaration) == clang.hashCursor(loop))
            return head->meaning;
    refuse(place_of(loop), "this loop cannot be read; write it with while");
}

static struct node *read_loop(struct reader *reader, CXCursor cursor, struct node *test,
                              struct node *step, CXCursor body)
{
    struct node *loop = new_node(cursor.kind == CXCursor_DoStmt ? NODE_DO : NODE_LOOP, &void_type,
                                 place_of(cursor), test, step, NULL);
    loop->integer = (int64_t)reader->program->symbol_count;
    list_add(&loop->parts, read_block(reader, body));
    return loop;
}

static struct node *read_for(struct reader *reader, CXCursor cursor, struct cursors inner)
{
    const bool *has = head_of(reader->scope, cursor, inner.count - 1);
    const CXCursor *next = inner.at;
    struct node *block = has[0] ? read_block(reader, *next++) : empty_block(cursor);
    struct node *test =
        has[1] ? truth_of(read_value(reader, *next++)) : constant_of(1, &int_type, block->place);
    struct node *step = has[2] ? read_effect(reader, *next++) : empty_block(cursor);
    append(block, read_loop(reader, cursor, test, step, *next));
    return block;
}

static struct node *read_while(struct reader *reader, CXCursor cursor, struct cursors inner)
{
    const bool is_do = cursor.kind == CXCursor_DoStmt;
    struct node *test = truth_of(read_value(reader, inner.at[is_do]));
    return read_loop(reader, cursor, test, empty_block(cursor), inner.at[!is_do]);
}

static enum CXChildVisitResult find_entrance(CXCursor cursor, CXCursor parent, void *is_found)
{
    (void)parent;
    *(bool *)is_found |= cursor.kind == CXCursor_LabelStmt || cursor.kind == CXCursor_CaseStmt ||
                         cursor.kind == CXCursor_DefaultStmt;
    return CXChildVisit_Recurse;
}

/* A branch that cannot run may hold anything, as in `if (DEBUG) printf(...)`. */
static struct node *read_if(struct reader *reader, CXCursor cursor, struct cursors inner)
{
    struct node *test = truth_of(read_value(reader, inner.at[0])), *branches[2];
    bool may_be_entered = test->kind != NODE_CONSTANT;
    if (!may_be_entered)
        clang.visitChildren(cursor, find_entrance, &may_be_entered);
    for (size_t i = 0; i < 2; i++)
        branches[i] = i + 1 < inner.count && (may_be_entered || test->integer == !i)
                          ? read_block(reader, inner.at[i + 1])
                          : empty_block(cursor);
    if (!may_be_entered)
        return branches[!test->integer];
    return new_node(NODE_IF, &void_type, place_of(cursor), test, branches[0], branches[1]);
}

static struct node *read_case(struct reader *reader, CXCursor cursor, struct cursors inner)
{
    struct node *block = empty_block(cursor);
    if (inner.count == 1) {
        append(block, new_node(NODE_CASE, &void_type, block->place, NULL, NULL, NULL));
    } else {
        const struct node *first = evaluated(reader, inner.at[0]);
        const uint64_t more = (uint64_t)evaluated(reader, inner.at[inner.count - 2])->integer -
                              (uint64_t)first->integer;
        if (more >= MAX_CASE_RANGE)
            refuse(block->place, "a case has at most %d values; test for these with if",
                   MAX_CASE_RANGE);
        for (uint64_t i = 0; i <= more; i++)
            append(block, new_node(NODE_CASE, &void_type, block->place,
                                   constant_of((int64_t)((uint64_t)first->integer + i), first->type,
                                               block->place),
                                   NULL, NULL));
    }
    append(block, read_statement(reader, inner.at[inner.count - 1]));
    return block;
}

static struct label *label_named(struct scope *scope, const char *name)
{
    FOR_EACH (struct label, label, scope->labels)
        if (is_same(label->name, name))
            return label;
    struct label *label = NEW(struct label, name, (int64_t)scope->labels.count, false);
    list_add(&scope->labels, label);
    return label;
}

static struct node *read_jump(struct reader *reader, CXCursor cursor, CXCursor inner)
{
    const bool is_goto = cursor.kind == CXCursor_GotoStmt;
    struct label *label = label_named(reader->scope, name_of(is_goto ? inner : cursor));
    struct node *block = empty_block(cursor);
    append(block,
           NEW(struct node, .kind = is_goto ? NODE_GOTO : NODE_LABEL, .type = &void_type,
               .place = block->place, .integer = label->number, .is_backward = label->is_placed));
    label->is_placed |= !is_goto;
    if (!is_goto)
        append(block, read_statement(reader, inner));
    return block;
}

static struct node *read_return(struct reader *reader, CXCursor cursor, struct cursors inner)
{
    struct type *result = reader->scope->function->result;
    struct node *block = empty_block(cursor), *value = NULL;
    if (inner.count && result == &void_type)
        append(block, read_effect(reader, inner.at[0]));
    else if (inner.count)
        value = converted(reader->program, read_value(reader, inner.at[0]), result);
    append(block, new_node(NODE_RETURN, &void_type, block->place, value, NULL, NULL));
    return block;
}

static struct node *read_each(struct reader *reader, CXCursor cursor, struct cursors inner)
{
    struct node *block = empty_block(cursor);
    for (const CXCursor *at = inner.at; at < inner.at + inner.count; at++) {
        if (at->kind == CXCursor_VarDecl && !clang.Cursor_hasVarDeclGlobalStorage(*at))
            read_variable(reader, *at, &block->parts);
        else if (cursor.kind != CXCursor_DeclStmt)
            append(block, read_statement(reader, *at));
    }
    return block;
}

static struct node *read_by_kind(struct reader *reader, CXCursor cursor)
{
    const struct cursors inner = children_of(cursor);
    switch (cursor.kind) {
    case CXCursor_CompoundStmt:
    case CXCursor_DeclStmt:
    case CXCursor_NullStmt:
    case CXCursor_UnexposedStmt: /* one with an attribute, or under `#pragma unroll` */
        return read_each(reader, cursor, inner);
    case CXCursor_IfStmt:
        return read_if(reader, cursor, inner);
    case CXCursor_ForStmt:
        return read_for(reader, cursor, inner);
    case CXCursor_WhileStmt:
    case CXCursor_DoStmt:
        return read_while(reader, cursor, inner);
    case CXCursor_SwitchStmt: {
        struct node *value = read_value(reader, inner.at[0]);
        return new_node(NODE_SWITCH, &void_type, value->place, value,
                        read_block(reader, inner.at[1]), NULL);
    }
    case CXCursor_CaseStmt:
    case CXCursor_DefaultStmt:
        return read_case(reader, cursor, inner);
    case CXCursor_LabelStmt:
    case CXCursor_GotoStmt:
        return read_jump(reader, cursor, inner.at[0]);
    case CXCursor_BreakStmt:
    case CXCursor_ContinueStmt:
        return new_node(cursor.kind == CXCursor_BreakStmt ? NODE_BREAK : NODE_CONTINUE, &void_type,
                        place_of(cursor), NULL, NULL, NULL);
    case CXCursor_ReturnStmt:
        return read_return(reader, cursor, inner);
    default:
        refuse(place_of(cursor), "devices cannot run this statement; write it in plain C");
    }
}

struct node *read_statement(struct reader *reader, CXCursor cursor)
{
    enter(reader, cursor);
    struct node *node = clang.isExpression(cursor.kind) ? read_effect(reader, cursor)
                                                        : read_by_kind(reader, cursor);
    reader->depth--;
    return node;
}

static void read_parameters(struct reader *reader, struct scope *scope)
{
    struct function *function = scope->function;
    function->parameter_count = (size_t)clang.Cursor_getNumArguments(scope->definition);
    for (unsigned i = 0; i < function->parameter_count; i++) {
        const CXCursor parameter = clang.Cursor_getArgument(scope->definition, i);
        struct type *type = read_type(reader, clang.getCursorType(parameter), place_of(parameter));
        bind(&scope->variables, parameter,
             add_symbol(function, name_of(parameter),
                        type->kind == TYPE_ARRAY ? pointer_to(type->target) : type));
    }
    for (unsigned i = 0; i < function->parameter_count; i++) {
        const CXCursor parameter = clang.Cursor_getArgument(scope->definition, i);
        const enum CXTypeKind kind = clang.getCanonicalType(clang.getCursorType(parameter)).kind;
        struct cursors lengths = expressions_in(parameter);
        lengths.count -=
            lengths.count && (kind == CXType_ConstantArray || kind == CXType_VariableArray);
        read_lengths(reader, ((struct symbol *)function->symbols.items[i])->type, lengths,
                     &function->body->parts);
    }
}

struct function *read_function(struct reader *reader, CXCursor definition, struct place call)
{
    for (const struct scope *caller = reader->scope; caller; caller = caller->caller)
        if (clang.equalCursors(caller->definition, definition))
            refuse(call, "devices have no recursion; write '%s' with a loop", name_of(definition));
    struct function *function =
        NEW(struct function, .name = name_of(definition), .program = reader->program,
            .place = place_of(definition), .body = empty_block(definition));
    function->result = read_type(reader, clang.getCursorResultType(definition), function->place);
    function->returned = new_symbol(reader->program, "result", function->result);
    struct scope *scope =
        NEW(struct scope, .caller = reader->scope, .definition = definition, .function = function);
    reader->scope = scope;
    read_parameters(reader, scope);
    const struct cursors inner = children_of(definition);
    append(function->body, read_statement(reader, inner.at[inner.count - 1]));
    reader->scope = scope->caller;
    return function;
}
