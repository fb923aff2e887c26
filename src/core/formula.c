/* Compiles formulas to postfix steps, and runs them. */
#include "src/core/formula.h"

#include "src/core/status.h"
#include "src/core/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_STEPS = 256,
    MAX_STACK = 32,
    MAX_NESTING = 32
};

/* clang-format off */
enum operation {
    NUMBER, VARIABLE,                   /* take nothing */
    NEGATE, NOT, SQRT, CBRT,            /* take one value */
    ADD, SUBTRACT, MULTIPLY, DIVIDE, REMAINDER, CEIL_DIV, MIN, MAX,
    LESS, LESS_EQUAL, GREATER, GREATER_EQUAL, EQUAL, NOT_EQUAL, AND, OR,
    SELECT                              /* takes three */
};

/* A token that starts with another comes first. */
static const struct { const char *token; int precedence; enum operation operation; } infixes[] = {
    {"||", 1, OR}, {"&&", 2, AND}, {"==", 3, EQUAL}, {"!=", 3, NOT_EQUAL},
    {"<=", 4, LESS_EQUAL}, {">=", 4, GREATER_EQUAL}, {"<", 4, LESS}, {">", 4, GREATER},
    {"+", 5, ADD}, {"-", 5, SUBTRACT}, {"*", 6, MULTIPLY}, {"/", 6, DIVIDE}, {"%", 6, REMAINDER}};

static const struct { const char *name; enum operation operation; } functions[] = {
    {"min", MIN}, {"max", MAX}, {"ceil_div", CEIL_DIV}, {"sqrt", SQRT}, {"cbrt", CBRT}};
/* clang-format on */

struct formula_step {
    enum operation operation;
    int64_t operand;
};

static int operand_count(enum operation operation)
{
    return operation <= VARIABLE ? 0 : operation <= CBRT ? 1 : operation == SELECT ? 3 : 2;
}

struct parser {
    const char *text, *at;
    const char *const *names;
    size_t name_count;
    struct formula_step steps[MAX_STEPS];
    uint32_t step_count;
    int stack, nesting;
};

static bool refuse(const struct parser *parser, const char *cause)
{
    if (*parser->at)
        set_message("%s at \"%.24s\" in \"%.200s\"", cause, parser->at, parser->text);
    else
        set_message("%s at the end of \"%.200s\"", cause, parser->text);
    return false;
}

static bool accept(struct parser *parser, const char *token)
{
    parser->at = skip_spaces(parser->at);
    if (strncmp(parser->at, token, strlen(token)) != 0)
        return false;
    parser->at += strlen(token);
    return true;
}

static bool emit(struct parser *parser, enum operation operation, int64_t operand)
{
    parser->stack += 1 - operand_count(operation);
    if (parser->step_count == MAX_STEPS || parser->stack > MAX_STACK)
        return refuse(parser, "the formula grows too long");
    parser->steps[parser->step_count++] = (struct formula_step){operation, operand};
    return true;
}

static bool parse_expression(struct parser *parser);

static bool parse_call(struct parser *parser, enum operation operation)
{
    if (!parse_expression(parser))
        return false;
    if (operand_count(operation) == 2) {
        if (!accept(parser, ","))
            return refuse(parser, "a second argument is missing");
        if (!parse_expression(parser))
            return false;
    }
    return accept(parser, ")") ? emit(parser, operation, 0) : refuse(parser, "')' is missing");
}

static bool parse_name(struct parser *parser, size_t length)
{
    const char *name = parser->at;
    parser->at += length;
    bool is_call = accept(parser, "(");
    for (size_t i = 0; is_call && i < XOVER_COUNT(functions); i++)
        if (name_is(name, length, functions[i].name))
            return parse_call(parser, functions[i].operation);
    char known[512] = "";
    for (size_t i = 0; !is_call && i < parser->name_count; i++)
        if (parser->names[i] && name_is(name, length, parser->names[i]))
            return emit(parser, VARIABLE, (int64_t)i);
    for (size_t i = 0; i < parser->name_count; i++)
        if (parser->names[i])
            text_append(known, sizeof known, "%s, ", parser->names[i]);
    set_message("\"%.*s\" is unknown in \"%.200s\"; it may use %smin, max, ceil_div, sqrt and cbrt",
                (int)length, name, parser->text, known);
    return false;
}

static bool parse_operand(struct parser *parser)
{
    int64_t number;
    bool parsed;
    if (++parser->nesting > MAX_NESTING)
        return refuse(parser, "the formula nests too deeply");
    if (accept(parser, "-"))
        parsed = parse_operand(parser) && emit(parser, NEGATE, 0);
    else if (accept(parser, "!"))
        parsed = parse_operand(parser) && emit(parser, NOT, 0);
    else if (accept(parser, "("))
        parsed =
            parse_expression(parser) && (accept(parser, ")") || refuse(parser, "')' is missing"));
    else if (name_length(parser->at))
        parsed = parse_name(parser, name_length(parser->at));
    else if (read_integer(&parser->at, &number))
        parsed = emit(parser, NUMBER, number);
    else
        parsed = refuse(parser, "a name or a 64-bit number is missing");
    parser->nesting--;
    return parsed;
}

static bool parse_infix(struct parser *parser, int least_precedence)
{
    if (!parse_operand(parser))
        return false;
    for (size_t i = 0; i < XOVER_COUNT(infixes);) {
        if (infixes[i].precedence < least_precedence || !accept(parser, infixes[i].token)) {
            i++;
            continue;
        }
        if (!parse_infix(parser, infixes[i].precedence + 1) ||
            !emit(parser, infixes[i].operation, 0))
            return false;
        i = 0;
    }
    return true;
}

static bool parse_expression(struct parser *parser)
{
    if (!parse_infix(parser, 1))
        return false;
    if (!accept(parser, "?"))
        return true;
    parser->nesting++;
    bool parsed = parse_expression(parser) &&
                  (accept(parser, ":") || refuse(parser, "':' is missing")) &&
                  parse_expression(parser) && emit(parser, SELECT, 0);
    parser->nesting--;
    return parsed;
}

static void note_product(struct formula *formula)
{
    const struct formula_step *steps = formula->steps;
    bool is_product = formula->step_count == 3 && steps[2].operation == MULTIPLY;
    if (steps[0].operation != VARIABLE || !(formula->step_count == 1 || is_product))
        return;
    if (is_product && steps[1].operation != VARIABLE && steps[1].operation != NUMBER)
        return;
    formula->first_variable = (uint16_t)(steps[0].operand + 1);
    formula->factor = is_product ? steps[1].operand : 1;
    if (is_product && steps[1].operation == VARIABLE)
        formula->second_variable = (uint16_t)(steps[1].operand + 1);
}

xover_status formula_compile(const char *text, const char *const *names, size_t name_count,
                             const char **rest, struct formula *out)
{
    *out = (struct formula){0};
    if (!text)
        return XOVER_OK;
    struct parser parser;
    parser.text = parser.at = text;
    parser.names = names;
    parser.name_count = name_count;
    parser.step_count = 0;
    parser.stack = parser.nesting = 0;
    if (!parse_expression(&parser) || parser.step_count == 0)
        return XOVER_ERROR_DESCRIPTION;
    if (*parser.at && !(rest && *parser.at == ',')) {
        refuse(&parser, "an operator is missing");
        return XOVER_ERROR_DESCRIPTION;
    }
    if (rest)
        *rest = parser.at;
    out->steps = malloc(parser.step_count * sizeof *out->steps);
    if (!out->steps)
        return fail_memory();
    memcpy(out->steps, parser.steps, parser.step_count * sizeof *out->steps);
    out->step_count = parser.step_count;
    note_product(out);
    return XOVER_OK;
}

void formula_free(struct formula *formula)
{
    free(formula->steps);
    *formula = (struct formula){0};
}

static int64_t floor_root(int64_t value, bool is_cube)
{
    if (value < 0)
        return FORMULA_OVERFLOW;
    /* Rounding can leave the floating-point root off by one, so start above it. */
    uint64_t root = (uint64_t)(is_cube ? cbrt((double)value) : sqrt((double)value)) + 1;
    while (root * root * (is_cube ? root : 1) > (uint64_t)value)
        root--;
    return (int64_t)root;
}

static int64_t apply_one(enum operation operation, int64_t a)
{
    if (a == FORMULA_OVERFLOW)
        return a;
    return operation == NEGATE ? -a : operation == NOT ? !a : floor_root(a, operation == CBRT);
}

/* Overflow spreads like NaN, except from an operand that C would not have evaluated. */
static int64_t apply_two(enum operation operation, int64_t a, int64_t b)
{
    if (a == FORMULA_OVERFLOW)
        return a;
    if (b == FORMULA_OVERFLOW && !(operation == AND && !a) && !(operation == OR && a))
        return b;
    int64_t result;
    /* clang-format off */
    switch (operation) {
    case ADD: return __builtin_add_overflow(a, b, &result) ? FORMULA_OVERFLOW : result;
    case SUBTRACT: return __builtin_sub_overflow(a, b, &result) ? FORMULA_OVERFLOW : result;
    case MULTIPLY: return __builtin_mul_overflow(a, b, &result) ? FORMULA_OVERFLOW : result;
    case DIVIDE: return b ? a / b : 0;
    case REMAINDER: return b ? a % b : 0;
    case CEIL_DIV: return b ? a / b + (a % b != 0 && (a < 0) == (b < 0)) : 0;
    case MIN: return a < b ? a : b;
    case MAX: return a > b ? a : b;
    case LESS: return a < b;
    case LESS_EQUAL: return a <= b;
    case GREATER: return a > b;
    case GREATER_EQUAL: return a >= b;
    case EQUAL: return a == b;
    case NOT_EQUAL: return a != b;
    case AND: return a && b;
    default: return a || b;
    }
    /* clang-format on */
}

/* The compiler has checked that no step takes more than is on the stack, which the analyser cannot
 * see. NOLINTBEGIN(clang-analyzer-core.*) */
int64_t formula_run(const struct formula *formula, const int64_t *variables)
{
    int64_t below[MAX_STACK], top = 0;
    size_t depth = 0;
    for (const struct formula_step *step = formula->steps, *end = step + formula->step_count;
         step < end; step++) {
        switch (operand_count(step->operation)) {
        case 0:
            below[depth++] = top;
            top = step->operation == NUMBER ? step->operand : variables[step->operand];
            break;
        case 1:
            top = apply_one(step->operation, top);
            break;
        case 2:
            top = apply_two(step->operation, below[--depth], top);
            break;
        default:
            depth -= 2;
            if (below[depth])
                top = below[depth] == FORMULA_OVERFLOW ? FORMULA_OVERFLOW : below[depth + 1];
        }
    }
    return top;
}
/* NOLINTEND(clang-analyzer-core.*) */
