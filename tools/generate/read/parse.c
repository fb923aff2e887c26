/* Runs Clang on a source file: once to find its kernels, and again with their clauses as C. */
#include "tools/generate/read/parse.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define OWN_FOLDER "/xover-generate" /* which exists only for Clang */

extern const char template_item[], template_library[], template_assumed[];

/* A file is first read as it stands. Failing that, it gets the headers that it may leave out, and
 * then those without the names that POSIX adds, such as y1 and random. */
static const struct dialect {
    const char *standard, *prelude;
} DIALECTS[] = {{"-std=gnu17", OWN_FOLDER "/library.h"},
                {"-std=gnu17", OWN_FOLDER "/assumed.h"},
                {"-std=c17", OWN_FOLDER "/assumed.h"}};

struct attempt {
    const char *path;
    const struct list *options;
    const struct dialect *dialect;
    struct text errors;
    size_t error_count;
};

static void note_errors(struct attempt *attempt, CXTranslationUnit translation)
{
    for (unsigned i = 0; i < clang.getNumDiagnostics(translation); i++) {
        CXDiagnostic diagnostic = clang.getDiagnostic(translation, i);
        const struct place place = place_of_location(clang.getDiagnosticLocation(diagnostic));
        if (clang.getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error)
            text_add(&attempt->errors, "%s%s:%u:%u: error: %s", attempt->error_count++ ? "\n" : "",
                     place.line ? place.path : attempt->path, place.line, place.column,
                     string_of(clang.getDiagnosticSpelling(diagnostic)));
        clang.disposeDiagnostic(diagnostic);
    }
}

static struct unit parse_text(struct attempt *attempt, const char *text)
{
    const char *fixed[] = {"-xc",
                           attempt->dialect->standard,
                           "-include",
                           attempt->dialect->prelude,
                           "-idirafter",
                           OWN_FOLDER,
                           "-Wno-everything",
                           "-ferror-limit=0",
                           "-Werror=implicit-function-declaration",
                           "-Werror=implicit-int",
                           "-Werror=int-conversion",
                           "-Werror=return-mismatch",
                           "-Werror=gnu-designator"};
    struct list arguments = {0};
    for (size_t i = 0; i < sizeof fixed / sizeof *fixed; i++)
        list_add(&arguments, fixed[i]);
    FOR_EACH (const char, option, *attempt->options)
        list_add(&arguments, option);
    struct CXUnsavedFile files[] = {
        {attempt->path, text, strlen(text)},
        {OWN_FOLDER "/library.h", template_library, strlen(template_library)},
        {OWN_FOLDER "/assumed.h", template_assumed, strlen(template_assumed)},
        {OWN_FOLDER "/xover/item.h", template_item, strlen(template_item)}};
    struct unit unit = {.index = clang.createIndex(0, 0)};
    if (clang.parseTranslationUnit2(unit.index, attempt->path, (const char *const *)arguments.items,
                                    (int)arguments.count, files, sizeof files / sizeof *files,
                                    CXTranslationUnit_DetailedPreprocessingRecord,
                                    &unit.translation))
        fail(attempt->path, "Clang cannot read this file");
    note_errors(attempt, unit.translation);
    const struct cursors all = children_of(clang.getTranslationUnitCursor(unit.translation));
    unit.declarations.at = all.at;
    for (size_t i = 0; i < all.count; i++)
        if (!clang.isPreprocessing(all.at[i].kind) &&
            !clang.Location_isInSystemHeader(clang.getCursorLocation(all.at[i])))
            unit.declarations.at[unit.declarations.count++] = all.at[i];
    return unit;
}

void close_unit(struct unit *unit)
{
    clang.disposeTranslationUnit(unit->translation);
    clang.disposeIndex(unit->index);
}

static const char *path_of(CXFile file)
{
    const char *name = string_of(clang.getFileName(file));
    char *path = allocate(PATH_MAX, 1);
    return realpath(name, path) ? path : NULL;
}

static void note_inclusion(CXFile file, CXSourceLocation *stack, unsigned depth, void *data)
{
    struct parsed *parsed = data;
    CXFile outermost = file;
    if (depth > 1)
        offset_in_file(stack[depth - 2], &outermost);
    if (depth == 0 || !path_of(file))
        return;
    list_add(&parsed->unit.inclusions,
             NEW(struct inclusion, file, path_of(outermost) ? path_of(outermost) : path_of(file)));
    if (clang.Location_isInSystemHeader(
            clang.getLocationForOffset(parsed->unit.translation, file, 0)))
        return;
    list_add(&parsed->headers, path_of(file));
    const struct list marked = find_marked(&parsed->unit, file);
    if (marked.count)
        refuse(((struct marked *)marked.items[0])->place,
               "a kernel cannot be included; give this file to xover-generate itself");
}

static bool parses(struct attempt *attempt, const char *text, struct parsed *out)
{
    struct unit plain = parse_text(attempt, text);
    if (!attempt->error_count) {
        out->marked = find_marked(&plain, clang.getFile(plain.translation, attempt->path));
        out->unit = parse_text(attempt, with_probes(&plain, text, &out->marked));
        if (attempt->error_count)
            close_unit(&out->unit);
    }
    close_unit(&plain);
    return !attempt->error_count;
}

struct parsed parse_source(const char *path, const struct list *options)
{
    const char *text = read_file(path);
    struct attempt best = {.error_count = SIZE_MAX};
    open_libclang();
    for (size_t i = 0; i < sizeof DIALECTS / sizeof *DIALECTS; i++) {
        struct attempt attempt = {.path = path, .options = options, .dialect = &DIALECTS[i]};
        struct parsed parsed = {0};
        if (parses(&attempt, text, &parsed)) {
            clang.getInclusions(parsed.unit.translation, note_inclusion, &parsed);
            return parsed;
        }
        best = attempt.error_count < best.error_count ? attempt : best;
    }
    give_up(text_string(&best.errors));
}
