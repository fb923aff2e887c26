/* Reads variables: a function's own, and tables, which are constant and live outside it. */
#include "tools/generate/read/reader.h"

enum {
    MAX_TABLE_BYTES = 1 << 20
};

void read_lengths(struct reader *reader, struct type *type, struct cursors written,
                  struct list *effects)
{
    for (; type && written.count; type = type->target) {
        if (type->kind != TYPE_ARRAY)
            continue;
        const CXCursor length = written.at[--written.count];
        if (type->count)
            continue;
        type->length = add_symbol(reader->scope->function, "length", &int64_type);
        list_add(effects, discarded(assignment_of(reader->program,
                                                  variable_of(type->length, place_of(length)),
                                                  read_value(reader, length))));
    }
}

static bool is_constant_type(CXType type)
{
    type = clang.getCanonicalType(type);
    const CXType element = clang.getArrayElementType(type);
    return clang.isConstQualifiedType(type) ||
           (element.kind != CXType_Invalid && is_constant_type(element));
}

static bool are_constant(const struct list *stores)
{
    FOR_EACH (struct store, store, *stores)
        if (store->value->kind != NODE_CONSTANT)
            return false;
    return true;
}

static void make_table(struct symbol *symbol, const struct list *stores, struct place place)
{
    if (has_pointers(symbol->type) || !are_constant(stores))
        refuse(place,
               "on a device, the constant '%s' can hold only numbers that are written out "
               "in it; use indices for pointers",
               symbol->name);
    if (symbol->type->bytes > MAX_TABLE_BYTES)
        refuse(place, "a constant has at most %d bytes; pass '%s' as an array", MAX_TABLE_BYTES,
               symbol->name);
    symbol->is_table = true;
    symbol->contents = allocate(symbol->type->bytes, 1);
    FOR_EACH (struct store, store, *stores)
        store_constant(store->value, symbol->contents + store->position->offset);
}

static struct node *object_at(struct reader *reader, struct symbol *symbol,
                              const struct position *at, struct place place)
{
    if (!at->whole)
        return variable_of(symbol, place);
    struct node *whole = object_at(reader, symbol, at->whole, place);
    if (whole->type->kind == TYPE_STRUCT)
        return member_of(whole, whole->type->members.items[at->index]);
    return target_of(offset_of(decayed(reader->program, whole), ADD,
                               constant_of((int64_t)at->index, &int64_type, place)));
}

static void add_stores(struct reader *reader, struct symbol *symbol, const struct list *stores,
                       struct place place, struct list *effects)
{
    size_t filled = 0;
    FOR_EACH (struct store, store, *stores)
        filled += store->position->offset == filled ? store->position->type->bytes : 0;
    if (filled < symbol->type->bytes)
        list_add(effects,
                 new_node(NODE_CLEAR, &void_type, place, variable_of(symbol, place), NULL, NULL));
    FOR_EACH (struct store, store, *stores)
        list_add(effects, discarded(assignment_of(reader->program,
                                                  object_at(reader, symbol, store->position, place),
                                                  store->value)));
}

struct symbol *read_variable(struct reader *reader, CXCursor declaration, struct list *effects)
{
    const struct place place = place_of(declaration);
    const CXType written = clang.getCursorType(declaration);
    const CXCursor initialiser = clang.Cursor_getVarDeclInitializer(declaration);
    struct type *type = read_type(reader, written, place);
    struct cursors lengths = expressions_in(declaration);
    lengths.count -= !clang.Cursor_isNull(initialiser);
    if (!type->bytes)
        refuse(place, "devices have no arrays of variable length; give '%s' a constant one",
               name_of(declaration));
    read_lengths(reader, type, lengths, effects);
    struct symbol *symbol = add_symbol(reader->scope->function, name_of(declaration), type);
    bind(&reader->scope->variables, declaration, symbol);
    if (clang.Cursor_isNull(initialiser))
        return symbol;
    const struct list stores = read_initialiser(reader, initialiser, type);
    /* Such an array is not made again for each item. */
    if (type->kind == TYPE_ARRAY && is_constant_type(written) && are_constant(&stores) &&
        !has_pointers(type))
        make_table(symbol, &stores, place);
    else
        add_stores(reader, symbol, &stores, place, effects);
    return symbol;
}

static struct symbol *read_table(struct reader *reader, CXCursor declaration, struct place use)
{
    const CXCursor found = clang.getCursorDefinition(declaration);
    const CXCursor definition = clang.Cursor_isNull(found) ? declaration : found;
    const CXCursor initialiser = clang.Cursor_getVarDeclInitializer(definition);
    const bool is_constant = is_constant_type(clang.getCursorType(definition));
    const char *name = name_of(declaration);
    if (!is_constant && !reader->is_for_host)
        refuse(use,
               "devices have no static variables, so '%s' must be const and have a value; "
               "pass anything else as an argument",
               name);
    if (clang.Cursor_isNull(initialiser) &&
        (is_constant || clang.Cursor_hasVarDeclExternalStorage(definition)))
        refuse(use, "the value of '%s' is not in this file or its headers; pass it as an argument",
               name);
    struct symbol *symbol =
        new_symbol(reader->program, name, read_type(reader, clang.getCursorType(definition), use));
    symbol->is_mutable = !is_constant;
    bind(&reader->tables, clang.getCanonicalCursor(declaration), symbol);
    struct list stores = {0};
    struct scope *inside = reader->scope;
    reader->scope = NEW(struct scope, .function = NEW(struct function, .program = reader->program));
    if (!clang.Cursor_isNull(initialiser))
        stores = read_initialiser(reader, initialiser, symbol->type);
    reader->scope = inside;
    make_table(symbol, &stores, place_of(definition));
    return symbol;
}

struct symbol *symbol_for(struct reader *reader, CXCursor declaration, struct place use)
{
    if (declaration.kind == CXCursor_FunctionDecl)
        refuse(use, "devices have no pointers to functions; call '%s' by its name",
               name_of(declaration));
    struct symbol *symbol = meaning_of(&reader->scope->variables, declaration);
    if (!symbol)
        symbol = meaning_of(&reader->tables, clang.getCanonicalCursor(declaration));
    return symbol ? symbol : read_table(reader, declaration, use);
}

struct node *read_literal(struct reader *reader, CXCursor cursor)
{
    const struct place place = place_of(cursor);
    const struct cursors inner = expressions_in(cursor);
    struct type *type = read_type(reader, clang.getCursorType(cursor), place);
    struct symbol *symbol = add_symbol(reader->scope->function, "literal", type);
    const struct list stores =
        read_initialiser(reader, inner.count ? inner.at[inner.count - 1] : cursor, type);
    if (cursor.kind == CXCursor_StringLiteral) {
        make_table(symbol, &stores, place);
        return variable_of(symbol, place);
    }
    struct node *node = new_node(NODE_SEQUENCE, type, place, NULL, NULL, NULL);
    add_stores(reader, symbol, &stores, place, &node->parts);
    list_add(&node->parts, variable_of(symbol, place));
    return node;
}
