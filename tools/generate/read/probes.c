/* Writes a kernel's clauses as C functions, so that Clang expands their macros and types them. */
#include "tools/generate/read/parse.h"

#include <inttypes.h>
#include <string.h>

/* Errors in the code are then reported at the place of the clause. */
static void add_at(struct text *text, struct place place, const char *code)
{
    text_add(text, "\n#line %u %s\n%*s%s", place.line, quoted(place.path), (int)place.column - 1,
             "", code);
}

/* The words of formulas mean that only within a clause. */
static void add_phrase(struct text *text, const struct phrase *phrase, bool is_shape)
{
    static const char *const words[][2] = {{"min", "(a, b) xover_formula_min(a, b)"},
                                           {"max", "(a, b) xover_formula_max(a, b)"},
                                           {"ceil_div", "(a, b) xover_formula_ceil_div(a, b)"},
                                           {"sqrt", "(a) xover_formula_sqrt(a)"},
                                           {"cbrt", "(a) xover_formula_cbrt(a)"},
                                           {"size", " xover_size"}};
    const size_t count = sizeof words / sizeof *words - !is_shape;
    for (size_t i = 0; i < count; i++)
        text_add(text, "\n#pragma push_macro(\"%s\")\n#undef %s\n#define %s%s", words[i][0],
                 words[i][0], words[i][0], words[i][1]);
    text_add(text, "\n+(");
    add_at(text, phrase->place, formatted("%s);", phrase->text));
    for (size_t i = 0; i < count; i++)
        text_add(text, "\n#pragma pop_macro(\"%s\")", words[i][0]);
}

static void add_clauses(struct text *text, const struct marked *marked, CXCursor function)
{
    text_add(text, "\nstatic void xover_clauses_%s(long xover_size", marked->name);
    for (int i = 0; i < clang.Cursor_getNumArguments(function); i++)
        text_add(text, ", long %s", name_of(clang.Cursor_getArgument(function, (unsigned)i)));
    text_add(text, ") {");
    FOR_EACH (struct clause, clause, marked->clauses)
        FOR_EACH (struct phrase, phrase, clause->phrases)
            if (phrase->is_expression && clause->kind != CLAUSE_REDUCE)
                add_phrase(text, phrase, clause->kind == CLAUSE_SHAPE);
    text_add(text, "\n}");
}

struct reduction {
    const char *combination, *identity;
};

/* An item's value is always the second operand, so min and max pass over NaN. Integers wrap,
 * since an order that overflows on the way may still end in range. */
static struct reduction built_in(const char *word, const struct type *type)
{
    const bool is_real = type->kind == TYPE_FLOAT;
    if (among(word, "+ *"))
        return (struct reduction){
            formatted("%sxover_a %s xover_b", is_real ? "" : "(unsigned long)", word),
            *word == '+' ? "0" : "1"};
    const uint64_t most = UINT64_MAX >> (64 - 8 * type->bytes + type->is_signed);
    if (is_same(word, "min"))
        return (struct reduction){"xover_b < xover_a ? xover_b : xover_a",
                                  is_real ? "__builtin_inff()" : formatted("%" PRIu64 "ul", most)};
    return (struct reduction){"xover_b > xover_a ? xover_b : xover_a",
                              is_real ? "-__builtin_inff()"
                                      : formatted("%" PRIu64 "ul", type->is_signed ? ~most : 0)};
}

static void add_reduction(struct text *text, const struct unit *unit, const struct clause *clause,
                          CXCursor function)
{
    const struct phrase *word = phrase_of(clause, 0), *identity = phrase_of(clause, 1);
    const CXType written = clang.getCursorResultType(function);
    const char *result = string_of(clang.getTypeSpelling(written));
    struct reader reader = {.unit = unit, .program = NEW(struct program, 0)};
    const struct type *type = read_type(&reader, written, place_of(function));
    if (type == &void_type)
        refuse(clause->place, "a reduction's function must return the item's value, not void");
    if (identity ? identifier_length(word->text) != strlen(word->text)
                 : !among(word->text, "+ * min max") || !is_number(type))
        refuse(clause->place, "numbers reduce with +, *, min or max; for anything else, name a "
                              "function and its identity, like 'reduce(add, 0)'");
    const struct reduction reduction =
        !identity
            ? built_in(word->text, type)
            : (struct reduction){formatted("%s(xover_a, xover_b)", word->text), identity->text};
    text_add(text, "\nstatic %s xover_combine_%s(%s xover_a, %s xover_b) { return", result,
             name_of(function), result, result);
    add_at(text, word->place, formatted("%s; }", reduction.combination));
    text_add(text, "\nstatic %s xover_identity_%s(void) { %s xover_a =", result, name_of(function),
             result);
    add_at(text, (identity ? identity : word)->place,
           formatted("%s; return xover_a; }", reduction.identity));
}

const char *with_probes(const struct unit *unit, const char *text, const struct list *marked)
{
    struct text whole = {0};
    size_t done = 0;
    FOR_EACH (struct marked, kernel, *marked) {
        const CXCursor function = find_function(unit, kernel->name);
        const struct clause *reduce = find_clause(&kernel->clauses, CLAUSE_REDUCE);
        struct place last = {kernel->place.path, kernel->place.line, 1};
        for (size_t at = kernel->begin; at < kernel->end; at++)
            last.line += text[at] == '\n';
        text_add(&whole, "%.*s", (int)(kernel->end - done), text + done);
        add_clauses(&whole, kernel, function);
        if (reduce)
            add_reduction(&whole, unit, reduce, function);
        add_at(&whole, last, "");
        done = kernel->end;
    }
    text_add(&whole, "%s", text + done);
    return text_string(&whole);
}
