/* Opens libclang, and puts its answers into the generator's terms. */
#include "tools/generate/read/libclang.h"

#include <dlfcn.h>
#include <string.h>

struct libclang clang;

static void load(void *library, const char *name, void *function)
{
    void *symbol = library ? dlsym(library, name) : NULL;
    if (!symbol)
        fail("xover-generate",
             "it reads C with libclang, which cannot be loaded: %s\n"
             "On Debian or Ubuntu, run: apt-get install libclang-19-dev",
             dlerror());
    memcpy(function, &symbol, sizeof symbol);
}

void open_libclang(void)
{
    void *library = dlopen(LIBCLANG_PATH, RTLD_LAZY);
#define LOAD_FUNCTION(name) load(library, "clang_" #name, &clang.name);
    FOR_EACH_CLANG_FUNCTION(LOAD_FUNCTION)
}

struct gathering {
    struct cursors cursors;
    bool is_for_expressions;
};

static enum CXChildVisitResult gather(CXCursor cursor, CXCursor parent, void *data)
{
    (void)parent;
    struct gathering *gathering = data;
    if (gathering->is_for_expressions && !clang.isExpression(cursor.kind))
        return CXChildVisit_Continue;
    if (gathering->cursors.at)
        gathering->cursors.at[gathering->cursors.count] = cursor;
    gathering->cursors.count++;
    return CXChildVisit_Continue;
}

static struct cursors gathered(CXCursor cursor, bool is_for_expressions)
{
    struct gathering gathering = {.is_for_expressions = is_for_expressions};
    clang.visitChildren(cursor, gather, &gathering);
    gathering.cursors = (struct cursors){allocate(gathering.cursors.count, sizeof cursor), 0};
    clang.visitChildren(cursor, gather, &gathering);
    return gathering.cursors;
}

struct cursors children_of(CXCursor cursor)
{
    return gathered(cursor, false);
}

struct cursors expressions_in(CXCursor cursor)
{
    return gathered(cursor, true);
}

const char *string_of(CXString string)
{
    const char *text = clang.getCString(string);
    const char *copy = text ? copied(text, strlen(text) + 1) : "";
    clang.disposeString(string);
    return copy;
}

const char *name_of(CXCursor cursor)
{
    return string_of(clang.getCursorSpelling(cursor));
}

struct place place_of_location(CXSourceLocation location)
{
    struct place place;
    CXString path;
    clang.getPresumedLocation(location, &path, &place.line, &place.column);
    place.path = string_of(path);
    return place;
}

struct place place_of(CXCursor cursor)
{
    return place_of_location(clang.getCursorLocation(cursor));
}

size_t offset_in_file(CXSourceLocation location, CXFile *file)
{
    unsigned offset = 0;
    clang.getExpansionLocation(location, file, NULL, NULL, &offset);
    return offset;
}
