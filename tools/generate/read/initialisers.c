/* Works out what an initialiser stores where, by C's rules for designators and missing braces. */
#include "tools/generate/read/reader.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct filling {
    struct reader *reader;
    struct list stores;
    size_t end; /* of the furthest store, in bytes */
};

static size_t part_count(const struct type *type)
{
    return type->kind == TYPE_ARRAY ? type->count : type->members.count;
}

static const struct position *part_at(const struct position *whole, size_t index)
{
    const struct type *type = whole->type;
    const struct member *member = type->kind == TYPE_STRUCT ? type->members.items[index] : NULL;
    return NEW(struct position, whole, member ? member->type : type->target, index,
               whole->offset + (member ? member->offset : index * type->target->bytes));
}

/* What follows `at` within `braced`, or NULL. */
static const struct position *next_of(const struct position *at, const struct position *braced)
{
    for (; at != braced; at = at->whole)
        if (!at->whole->type->is_union && at->index + 1 < part_count(at->whole->type))
            return part_at(at->whole, at->index + 1);
    return NULL;
}

static const struct position *member_at(const struct position *whole, const char *name)
{
    for (size_t i = 0; i < whole->type->members.count; i++) {
        const struct member *member = whole->type->members.items[i];
        if (is_same(member->name, name))
            return part_at(whole, i);
        const struct position *inner = *member->name ? NULL : member_at(part_at(whole, i), name);
        if (inner)
            return inner;
    }
    return NULL;
}

static const struct position *designated(struct reader *reader, struct cursors designators,
                                         const struct position *at)
{
    for (size_t i = 0; i + 1 < designators.count; i++) {
        const CXCursor designator = designators.at[i];
        const char *name = name_of(designator);
        if (designator.kind != CXCursor_MemberRef)
            at = part_at(at, (size_t)evaluated(reader, designator)->integer);
        else if (*name && member_at(at, name))
            at = member_at(at, name);
    }
    return at;
}

/* A later initialiser of a part replaces the earlier ones. */
static void forget(struct filling *filling, const struct position *at)
{
    size_t kept = 0;
    if (at->offset >= filling->end)
        return;
    FOR_EACH (struct store, store, filling->stores)
        if (store->position->offset < at->offset ||
            store->position->offset + store->position->type->bytes > at->offset + at->type->bytes)
            filling->stores.items[kept++] = store;
    filling->stores.count = kept;
}

static void add_store(struct filling *filling, const struct position *at, struct node *value)
{
    list_add(&filling->stores,
             NEW(struct store, at, converted(filling->reader->program, value, at->type)));
    if (at->offset + at->type->bytes > filling->end)
        filling->end = at->offset + at->type->bytes;
}

/* Clang spells a string with only simple escapes, and octal ones of three digits. */
static void fill_with_string(struct filling *filling, CXCursor cursor, const struct position *at)
{
    static const char letters[] = "abfnrtv", controls[] = "\a\b\f\n\r\t\v";
    const char *text = strchr(name_of(cursor), '"') + 1;
    if (at->type->target->bytes != 1)
        refuse(place_of(cursor), "devices have no wide strings; write an array of numbers");
    for (size_t i = 0; text[1] && i < at->type->count; i++) {
        long value = (unsigned char)*text++;
        if (value == '\\' && isdigit((unsigned char)*text)) {
            value = strtol(formatted("%.3s", text), NULL, 8);
            text += 3;
        } else if (value == '\\') {
            const char *letter = strchr(letters, *text);
            value = letter ? controls[letter - letters] : *text;
            text++;
        }
        add_store(filling, part_at(at, i), constant_of(value, &int_type, place_of(cursor)));
    }
}

static bool is_text(const struct type *type)
{
    return type->kind == TYPE_ARRAY && type->target->kind == TYPE_INTEGER;
}

static void fill_with_list(struct filling *filling, CXCursor list, const struct position *braced);

/* Returns the part that it filled, which is within `at` where braces were left out. */
static const struct position *fill(struct filling *filling, CXCursor cursor,
                                   const struct position *at)
{
    const CXCursor bare = without_wrapping(cursor);
    if (bare.kind == CXCursor_InitListExpr) {
        forget(filling, at);
        fill_with_list(filling, bare, at);
        return at;
    }
    while (bare.kind == CXCursor_StringLiteral && is_aggregate(at->type) && !is_text(at->type))
        at = part_at(at, 0);
    if (bare.kind == CXCursor_StringLiteral && is_text(at->type)) {
        forget(filling, at);
        fill_with_string(filling, bare, at);
        return at;
    }
    struct node *value = read_value(filling->reader, cursor);
    while (is_aggregate(at->type) && at->type != value->type)
        at = part_at(at, 0);
    /* Outside a function, Clang has checked that it is constant. */
    if (!filling->reader->scope->function->name && value->kind != NODE_CONSTANT &&
        is_number(value->type) && evaluated(filling->reader, cursor))
        value = evaluated(filling->reader, cursor);
    add_store(filling, at, value);
    return at;
}

static void fill_with_list(struct filling *filling, CXCursor list, const struct position *braced)
{
    const struct cursors entries = expressions_in(list);
    const bool is_whole = !is_aggregate(braced->type) ||
                          (entries.count == 1 && is_text(braced->type) &&
                           without_wrapping(entries.at[0]).kind == CXCursor_StringLiteral);
    const struct position *at = is_whole ? braced : part_at(braced, 0);
    for (size_t i = 0; i < entries.count; i++) {
        CXCursor entry = entries.at[i];
        if (entry.kind == CXCursor_UnexposedExpr &&
            clang.getCursorType(entry).kind == CXType_Void) {
            const struct cursors designators = children_of(entry);
            at = designated(filling->reader, designators, braced);
            entry = designators.at[designators.count - 1];
        }
        if (at)
            at = next_of(fill(filling, entry, at), braced);
    }
}

struct list read_initialiser(struct reader *reader, CXCursor cursor, struct type *type)
{
    struct filling filling = {.reader = reader};
    fill(&filling, cursor, NEW(struct position, .type = type));
    return filling.stores;
}
