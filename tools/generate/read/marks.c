/* Finds each `#pragma xover` that the preprocessor reaches, and the function below it. */
#include "tools/generate/read/parse.h"

#include <string.h>

struct scan {
    const struct unit *unit;
    CXFile file;
    const char *text;
    CXToken *tokens;
    unsigned count;
};

/* The next token from `index` on that is not a comment. */
static unsigned code_from(const struct scan *scan, unsigned index)
{
    while (index < scan->count && clang.getTokenKind(scan->tokens[index]) == CXToken_Comment)
        index++;
    return index;
}

static const char *spelling_at(const struct scan *scan, unsigned index)
{
    return index < scan->count
               ? string_of(clang.getTokenSpelling(scan->unit->translation, scan->tokens[index]))
               : "";
}

static CXSourceLocation location_at(const struct scan *scan, unsigned index)
{
    return clang.getTokenLocation(scan->unit->translation, scan->tokens[index]);
}

static bool is_within(CXSourceRange range, size_t offset)
{
    return offset_in_file(clang.getRangeStart(range), NULL) <= offset &&
           offset < offset_in_file(clang.getRangeEnd(range), NULL);
}

static bool is_skipped(const struct scan *scan, size_t offset)
{
    CXSourceRangeList *skipped = clang.getSkippedRanges(scan->unit->translation, scan->file);
    bool is_found = false;
    for (unsigned i = 0; i < skipped->count; i++)
        is_found |= is_within(skipped->ranges[i], offset);
    clang.disposeSourceRangeList(skipped);
    return is_found;
}

static CXCursor function_below(const struct scan *scan, size_t offset, struct place place)
{
    const struct cursors *declarations = &scan->unit->declarations;
    for (const CXCursor *at = declarations->at; at < declarations->at + declarations->count; at++) {
        const CXSourceRange extent = clang.getCursorExtent(*at);
        CXFile file;
        if (offset_in_file(clang.getRangeEnd(extent), &file) <= offset ||
            !clang.File_isEqual(file, scan->file))
            continue;
        if (is_within(extent, offset))
            refuse(place, "'#pragma xover' goes above the function");
        if (at->kind == CXCursor_FunctionDecl && clang.isCursorDefinition(*at))
            return *at;
        break;
    }
    refuse(place, "a function's definition must follow '#pragma xover'");
}

static void read_mark(const struct scan *scan, CXSourceLocation word, struct list *all)
{
    const size_t offset = offset_in_file(word, NULL);
    struct place place = place_of_location(word);
    if (is_skipped(scan, offset))
        return;
    const char *name = name_of(function_below(scan, offset, place));
    struct marked *marked = all->count ? all->items[all->count - 1] : NULL;
    if (!marked || !is_same(marked->name, name)) {
        marked = NEW(struct marked, .name = name, .place = place, .begin = offset);
        list_add(all, marked);
    }
    place.column += (unsigned)strlen("xover");
    marked->end =
        (size_t)(read_pragma(scan->text + offset + strlen("xover"), place, &marked->clauses) -
                 scan->text);
}

struct list find_marked(const struct unit *unit, CXFile file)
{
    size_t bytes = 0;
    const char *contents = clang.getFileContents(unit->translation, file, &bytes);
    struct scan scan = {unit, file, formatted("%.*s", (int)bytes, contents), NULL, 0};
    struct list all = {0};
    clang.tokenize(
        unit->translation,
        clang.getRange(clang.getLocationForOffset(unit->translation, file, 0),
                       clang.getLocationForOffset(unit->translation, file, (unsigned)bytes)),
        &scan.tokens, &scan.count);
    for (unsigned i = 0; i < scan.count; i++) {
        const char *first = spelling_at(&scan, i);
        if (!among(first, "# _Pragma"))
            continue;
        const unsigned second = code_from(&scan, i + 1), third = code_from(&scan, second + 1);
        if (is_same(spelling_at(&scan, second), "pragma") &&
            is_same(spelling_at(&scan, third), "xover"))
            read_mark(&scan, location_at(&scan, third), &all);
        if (is_same(first, "_Pragma") && after(spelling_at(&scan, third), "\"xover "))
            refuse(place_of_location(location_at(&scan, i)), "write this as '#pragma xover'");
    }
    clang.disposeTokens(unit->translation, scan.tokens, scan.count);
    FOR_EACH (struct marked, marked, all)
        if (!marked->clauses.count)
            refuse(marked->place, "a kernel needs a map, such as 'map(i < n)'");
    return all;
}
