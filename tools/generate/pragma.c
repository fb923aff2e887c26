/* Splits a `#pragma xover` line into clauses, and those into phrases. */
#include "tools/generate/pragma.h"

#include <ctype.h>
#include <string.h>

/* A pattern has a letter for each argument: a name, a member such as p.x, an expression, an index
 * with its bounds, a setting, or a word such as + or cuda:1. After it, '+' repeats the last, and
 * '?' makes the last optional. */
static const struct form {
    const char *name, *pattern, *example;
    bool may_repeat;
} FORMS[CLAUSE_KINDS] = {
    [CLAUSE_MAP] = {"map", "i+", "map(x < w, y < h)", false},
    [CLAUSE_OUT] = {"out", "n+", "out(dst)", true},
    [CLAUSE_INOUT] = {"inout", "n+", "inout(dst)", true},
    [CLAUSE_ACCUMULATE] = {"accumulate", "n+", "accumulate(cells)", true},
    [CLAUSE_UNIQUE] = {"unique", "n+", "unique(dst)", true},
    [CLAUSE_IN_PLACE] = {"in_place", "nn", "in_place(dst, src)", true},
    [CLAUSE_REDUCE] = {"reduce", "we?", "reduce(+)' or 'reduce(add, 0)", false},
    [CLAUSE_ALLOW] = {"allow", "n", "allow(fma)", false},
    [CLAUSE_HALO] = {"halo", "e", "halo(2)", false},
    [CLAUSE_RANGE] = {"range", "mee", "range(x, -1, 1)", true},
    [CLAUSE_INPUTS] = {"inputs", "n", "inputs(make_matrix)", false},
    [CLAUSE_TOLERANCE] = {"tolerance", "ee", "tolerance(1e-6, 1e-4)", false},
    [CLAUSE_SIZES] = {"sizes", "ee", "sizes(64, 1 << 24)", false},
    [CLAUSE_SHAPE] = {"shape", "s+", "shape(w = sqrt(size), h = size / w)", false},
    [CLAUSE_REQUIRE] = {"require", "e", "require(m > 0)", false},
    [CLAUSE_DEFAULT] = {"default", "we?", "default(cuda, n >= 100000)", true},
};

/* The directive as one line without comments, and where each of its characters was. */
struct line {
    char *text;
    struct place *places;
};

/* The characters of a line from `begin` up to `end`. */
struct span {
    const struct line *line;
    const char *begin, *end;
};

static struct place place_at(struct span span)
{
    return span.line->places[span.begin - span.line->text];
}

static size_t continuation_length(const char *at)
{
    size_t length = *at == '\\' ? 1 + strspn(at + 1, " \t") : 0;
    return length && at[length] == '\n' ? length + 1 : 0;
}

static size_t comment_length(const char *at)
{
    size_t length = 0;
    if (after(at, "/*")) {
        const char *end = strstr(at + 2, "*/");
        return end ? (size_t)(end + 2 - at) : strlen(at);
    }
    while (after(at, "//") && at[length] && at[length] != '\n')
        length += continuation_length(at + length) ? continuation_length(at + length) : 1;
    return length;
}

static const char *join_line(const char *at, struct place place, struct line *line)
{
    size_t room = strlen(at) + 1, length = 0;
    *line = (struct line){allocate(room, 1), allocate(room, sizeof place)};
    while (*at && *at != '\n') {
        size_t comment = comment_length(at), continuation = continuation_length(at);
        if (!continuation) {
            line->places[length] = place;
            line->text[length++] = (char)(comment || isspace((unsigned char)*at) ? ' ' : *at);
        }
        for (size_t left = comment + continuation ? comment + continuation : 1; left; left--) {
            place.column = *at == '\n' ? 1 : place.column + 1;
            place.line += *at++ == '\n';
        }
    }
    line->places[length] = place;
    return at;
}

/* Just past the character at span.begin, or past the group that it opens. */
static const char *step_over(struct span span)
{
    char *expected = allocate(strchr("([{", *span.begin) ? (size_t)(span.end - span.begin) : 0, 1);
    size_t depth = 0;
    struct span at = span;
    do {
        if (at.begin == at.end)
            refuse(place_at(span), "this '%c' is never closed", *span.begin);
        char next = *at.begin;
        if (!isprint((unsigned char)next) || strchr(";#\"\\@$`", next))
            refuse(place_at(at), "byte 0x%02X cannot be used in a clause", (unsigned char)next);
        if (strchr("([{", next))
            expected[depth++] = (char)(next == '(' ? ')' : next + 2);
        else if (strchr(")]}", next) && (!depth || expected[--depth] != next))
            refuse(place_at(at), "this '%c' closes nothing", next);
        at.begin++;
    } while (depth);
    return at.begin;
}

static struct span trimmed(struct span span)
{
    while (span.begin < span.end && *span.begin == ' ')
        span.begin++;
    while (span.begin < span.end && span.end[-1] == ' ')
        span.end--;
    return span;
}

/* Takes what precedes `separator`, outside brackets, off `rest`. False if it does not occur. */
static bool take(struct span *rest, const char *separator, struct span *taken)
{
    for (struct span at = *rest; at.begin < at.end; at.begin = step_over(at)) {
        if (after(at.begin, "<<")) {
            at.begin++;
        } else if (after(at.begin, separator)) {
            *taken = (struct span){rest->line, rest->begin, at.begin};
            rest->begin = at.begin + strlen(separator);
            return true;
        }
    }
    return false;
}

static _Noreturn void refuse_form(const struct clause *clause)
{
    refuse(clause->place, "write this clause like '%s'", FORMS[clause->kind].example);
}

static bool is_name(const char *text, bool may_be_member)
{
    size_t length = identifier_length(text);
    while (length && may_be_member && text[length] == '.') {
        text += length + 1;
        length = identifier_length(text);
    }
    return length && !text[length];
}

static void add_phrase(struct clause *clause, struct span span, char letter)
{
    span = trimmed(span);
    const char *text = formatted("%.*s", (int)(span.end - span.begin), span.begin);
    if (!*text || (strchr("nm", letter) && !is_name(text, letter == 'm')))
        refuse_form(clause);
    if (letter == 'e' && strchr("+-*/%<>=&|^!~?:", span.end[-1]))
        refuse(place_at(span), "expected a value after '%c'", span.end[-1]);
    list_add(&clause->phrases, NEW(struct phrase, text, place_at(span), letter == 'e', NULL));
}

static void add_index(struct clause *clause, struct span rest)
{
    struct span taken;
    if (take(&rest, "<=", &taken))
        add_phrase(clause, taken, 'e');
    else
        list_add(&clause->phrases, NEW(struct phrase, "0", place_at(rest), true, NULL));
    if (!take(&rest, "<", &taken) || *rest.begin == '=')
        refuse_form(clause);
    add_phrase(clause, taken, 'n');
    add_phrase(clause, rest, 'e');
}

static void add_argument(struct clause *clause, struct span argument, char letter)
{
    struct span name;
    if (letter == 'i') {
        add_index(clause, argument);
    } else if (letter != 's') {
        add_phrase(clause, argument, letter);
    } else if (take(&argument, "=", &name)) {
        add_phrase(clause, name, 'n');
        add_phrase(clause, argument, 'e');
    } else {
        refuse_form(clause);
    }
}

static void read_arguments(struct clause *clause, struct span rest)
{
    const char *pattern = FORMS[clause->kind].pattern;
    for (bool has_more = true; has_more;) {
        struct span argument = rest;
        has_more = take(&rest, ",", &argument);
        pattern -= *pattern == '+';
        if (!isalpha((unsigned char)*pattern))
            refuse_form(clause);
        add_argument(clause, argument, *pattern++);
    }
    if (isalpha((unsigned char)*pattern) && pattern[1] != '?')
        refuse_form(clause);
}

static enum clause_kind kind_at(struct span span)
{
    size_t length = identifier_length(span.begin);
    const char *name = formatted("%.*s", length ? (int)length : 1, span.begin);
    struct text names = {0};
    for (enum clause_kind kind = 0; kind < CLAUSE_KINDS; kind++) {
        if (is_same(name, FORMS[kind].name))
            return kind;
        text_add(&names, "%s%s", kind ? ", " : "", FORMS[kind].name);
    }
    refuse(place_at(span), "'%s' is not a clause; they are %s", name, text_string(&names));
}

const struct clause *find_clause(const struct list *clauses, enum clause_kind kind)
{
    FOR_EACH (struct clause, clause, *clauses)
        if (clause->kind == kind)
            return clause;
    return NULL;
}

const char *read_pragma(const char *text, struct place place, struct list *clauses)
{
    struct line line;
    const char *end = join_line(text, place, &line);
    struct span rest = {&line, line.text, line.text + strlen(line.text)};
    while (*(rest.begin += strspn(rest.begin, " ,"))) {
        struct clause *clause = NEW(struct clause, kind_at(rest), place_at(rest), {0});
        const struct form *form = &FORMS[clause->kind];
        if (!clauses->count && clause->kind != CLAUSE_MAP)
            refuse(clause->place, "the first clause must be the map, such as 'map(i < n)'");
        if (!form->may_repeat && find_clause(clauses, clause->kind))
            refuse(clause->place, "'%s' is given twice", form->name);
        rest.begin += strlen(form->name);
        rest.begin += strspn(rest.begin, " ");
        if (*rest.begin != '(')
            refuse_form(clause);
        const char *closed = step_over(rest);
        read_arguments(clause, (struct span){&line, rest.begin + 1, closed - 1});
        rest.begin = closed;
        list_add(clauses, clause);
    }
    return end;
}
