/* Splits PTX into tokens, and reads numbers, types and declarations from them. */
#include "parser.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* Far above any real variable, and far below an overflow. */
#define MAX_VARIABLE_BYTES (UINT64_C(1) << 30)

void refuse(struct parser *parser, const char *format, ...)
{
    unsigned line = parser->position ? parser->tokens[parser->position - 1].line : 1;
    int length = snprintf(parser->message, PTX_MESSAGE_BYTES, "PTX line %u: ", line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(parser->message + length, PTX_MESSAGE_BYTES - (size_t)length, format, arguments);
    va_end(arguments);
    longjmp(parser->failure, 1);
}

void *grow(struct parser *parser, void *array, size_t count, size_t element_bytes)
{
    if (count & (count - 1))
        return array;
    void *larger = realloc(array, (count ? 2 * count : 1) * element_bytes);
    if (!larger)
        refuse(parser, "the host is out of memory");
    return larger;
}

static bool starts_directive(const char *text, const char *directive)
{
    size_t length = strlen(directive);
    return strncmp(text, directive, length) == 0 && isspace((unsigned char)text[length]);
}

/* The length of white space, a comment or a line of debugging information. */
static size_t ignored_length(const char *text)
{
    if (isspace((unsigned char)*text))
        return 1;
    if (strncmp(text, "//", 2) == 0 || starts_directive(text, ".loc") ||
        starts_directive(text, ".file"))
        return strcspn(text, "\n");
    if (strncmp(text, "/*", 2) != 0)
        return 0;
    const char *end = strstr(text + 2, "*/");
    return end ? (size_t)(end + 2 - text) : strlen(text);
}

static size_t token_length(const char *text)
{
    size_t length = 0;
    for (;;) {
        if (isalnum((unsigned char)text[length]) || (text[length] && strchr("_$%.", text[length])))
            length++;
        else if (length && strncmp(text + length, "::", 2) == 0)
            length += 2;
        else
            return length ? length : 1;
    }
}

void tokenize(struct parser *parser, const char *text)
{
    char *copy = parser->token_text = malloc(2 * strlen(text) + 1);
    if (!copy)
        refuse(parser, "the host is out of memory");
    unsigned line = 1;
    while (*text) {
        size_t length = ignored_length(text);
        if (length == 0) {
            length = token_length(text);
            memcpy(copy, text, length);
            copy[length] = '\0';
            *APPEND(parser, parser->tokens, parser->token_count) = (struct token){copy, line};
            copy += length + 1;
        }
        for (; length; length--)
            line += *text++ == '\n';
    }
    *APPEND(parser, parser->tokens, parser->token_count) = (struct token){"", line};
}

const char *peek(const struct parser *parser)
{
    return parser->tokens[parser->position].text;
}

const char *take(struct parser *parser)
{
    if (!*peek(parser))
        refuse(parser, "the text ends too soon");
    return parser->tokens[parser->position++].text;
}

bool take_if(struct parser *parser, const char *text)
{
    bool found = strcmp(peek(parser), text) == 0;
    parser->position += found;
    return found;
}

void expect(struct parser *parser, const char *text)
{
    if (!take_if(parser, text))
        refuse(parser, "expected '%s' but found '%s'", text, peek(parser));
}

void skip_past(struct parser *parser, const char *text)
{
    while (!take_if(parser, text))
        take(parser);
}

bool at_number(const struct parser *parser)
{
    return *peek(parser) == '-' || isdigit((unsigned char)*peek(parser));
}

/* A float is written as its bits, after 0f or 0d. */
uint64_t take_number(struct parser *parser)
{
    bool negative = take_if(parser, "-");
    const char *text = take(parser);
    bool is_float = text[0] == '0' && text[1] && strchr("fFdD", text[1]);
    char *end;
    uint64_t value = is_float ? strtoull(text + 2, &end, 16) : strtoull(text, &end, 0);
    if (end == text || end[*end == 'U'] || (is_float && negative))
        refuse(parser, "'%s' is not a number that the simulator reads", text);
    return negative ? 0 - value : value;
}

bool parse_type(const char *name, struct type *type)
{
    static const char *const names[] = {"b8", "b16", "b32", "b64", "u8",  "u16", "u32", "u64",
                                        "s8", "s16", "s32", "s64", "f32", "f64", "pred"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(name, names[i]) != 0)
            continue;
        unsigned bits = *name == 'p' ? 1 : (unsigned)strtoul(name + 1, NULL, 10);
        uint64_t mask = UINT64_MAX >> (64 - bits);
        *type = (struct type){mask, *name == 's' ? mask ^ mask >> 1 : 0, bits, *name == 'f'};
        return true;
    }
    return false;
}

struct declaration take_declaration(struct parser *parser)
{
    struct declaration declaration = {0};
    bool describes_pointee = false;
    while (*peek(parser) == '.') {
        const char *word = take(parser);
        if (strcmp(word, ".align") == 0) {
            size_t alignment_bytes = take_number(parser);
            if (!describes_pointee)
                declaration.alignment_bytes = alignment_bytes;
        } else if (strncmp(word, ".ptr", 4) == 0) {
            describes_pointee = true;
        } else if (!describes_pointee && !parse_type(word + 1, &declaration.type)) {
            refuse(parser, "unknown type '%s'", word);
        }
    }
    declaration.name = take(parser);
    declaration.bytes = declaration.type.bits / 8;
    if (!declaration.bytes)
        refuse(parser, "'%s' has no size", declaration.name);
    if (!declaration.alignment_bytes)
        declaration.alignment_bytes = declaration.bytes;
    while (take_if(parser, "[")) {
        uint64_t length = at_number(parser) ? take_number(parser) : 0;
        declaration.bytes *= length;
        if (length > MAX_VARIABLE_BYTES || declaration.bytes > MAX_VARIABLE_BYTES)
            refuse(parser, "'%s' is too large", declaration.name);
        expect(parser, "]");
    }
    return declaration;
}
