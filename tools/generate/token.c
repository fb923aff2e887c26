/* Splits C source into tokens, dropping comments. */
#include "tools/generate/token.h"

#include <ctype.h>
#include <string.h>

enum {
    EDGE_TOKENS = 4 /* further than anything looks back or ahead */
};

struct scanner {
    const char *path, *at, *line_start;
    int line, directive;
    bool is_line_empty;
};

void refuse(const struct token *token, const char *format, ...)
{
    struct text message = {0};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&message, format, arguments);
    va_end(arguments);
    fail(formatted("%s:%d:%d", token->path, token->line, token->column), "%s",
         text_string(&message));
}

static struct token token_here(const struct scanner *scanner)
{
    return (struct token){.text = "",
                          .path = scanner->path,
                          .line = scanner->line,
                          .column = (int)(scanner->at - scanner->line_start) + 1,
                          .directive = scanner->directive};
}

/* Passes the line end at `at`, of any system, if there is one. */
static bool pass_line_end(struct scanner *scanner, const char *at)
{
    if (*at != '\n' && *at != '\r')
        return false;
    scanner->at = scanner->line_start = at + (at[0] == '\r' && at[1] == '\n' ? 2 : 1);
    scanner->line++;
    return true;
}

static bool pass_continuation(struct scanner *scanner)
{
    const char *at = scanner->at;
    return *at == '\\' && pass_line_end(scanner, at + 1 + strspn(at + 1, " \t"));
}

static bool pass_comment(struct scanner *scanner)
{
    struct token start = token_here(scanner);
    if (strncmp(scanner->at, "//", 2) == 0) {
        while (*scanner->at && !strchr("\r\n", *scanner->at))
            if (!pass_continuation(scanner))
                scanner->at++;
        return true;
    }
    if (strncmp(scanner->at, "/*", 2) != 0)
        return false;
    for (scanner->at += 2; strncmp(scanner->at, "*/", 2) != 0;) {
        if (!*scanner->at)
            refuse(&start, "this comment is never closed");
        if (!pass_line_end(scanner, scanner->at))
            scanner->at++;
    }
    scanner->at += 2;
    return true;
}

static void pass_space(struct scanner *scanner)
{
    for (;;) {
        scanner->at += strspn(scanner->at, " \t\f\v");
        if (pass_line_end(scanner, scanner->at)) {
            scanner->directive = 0;
            scanner->is_line_empty = true;
        } else if (!pass_continuation(scanner) && !pass_comment(scanner)) {
            return;
        }
    }
}

static size_t number_length(const char *at)
{
    size_t length = 1;
    while (isalnum((unsigned char)at[length]) || at[length] == '.' ||
           ((at[length] == '+' || at[length] == '-') && strchr("eEpP", at[length - 1])))
        length++;
    return length;
}

static size_t literal_length(const char *at, const struct token *token)
{
    size_t length = 1;
    for (; at[length] != at[0]; length++) {
        length += at[length] == '\\';
        if (!at[length] || strchr("\r\n", at[length]))
            refuse(token, "the closing %c is missing", at[0]);
    }
    return length + 1;
}

static size_t punctuator_length(const char *at, const struct token *token)
{
    if (!ispunct((unsigned char)*at))
        refuse(token, "byte 0x%02X is not C; only comments may hold more than plain ASCII",
               (unsigned char)*at);
    char text[4] = {at[0], at[1], (char)(at[1] ? at[2] : '\0'), '\0'};
    if (among(text, "<<= >>= ..."))
        return 3;
    text[2] = '\0';
    return among(text, "-> ++ -- << >> <= >= == != && || += -= *= /= %= &= |= ^= ##") ? 2 : 1;
}

static struct token scan_token(struct scanner *scanner)
{
    const char *at = scanner->at;
    if (*at == '#' && scanner->is_line_empty)
        scanner->directive = scanner->line;
    scanner->is_line_empty = false;
    struct token token = token_here(scanner);
    size_t length = 0;
    if (isalpha((unsigned char)*at) || *at == '_') {
        token.kind = TOKEN_WORD;
        while (isalnum((unsigned char)at[length]) || at[length] == '_')
            length++;
    } else if (isdigit((unsigned char)at[*at == '.'])) {
        token.kind = TOKEN_NUMBER;
        length = number_length(at);
    } else if (*at == '"' || *at == '\'') {
        token.kind = TOKEN_LITERAL;
        length = literal_length(at, &token);
    } else {
        token.kind = TOKEN_PUNCTUATOR;
        length = punctuator_length(at, &token);
    }
    token.text = memcpy(allocate(length + 1, 1), at, length);
    scanner->at += length;
    return token;
}

struct span scan_file(const char *path)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    const char *text = read_file(path);
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    struct scanner scanner = {path, text, text, .line = 1, .is_line_empty = true};
    struct token *next = allocate(strlen(text) + 2 * EDGE_TOKENS, sizeof *next);
    for (int i = 0; i < EDGE_TOKENS; i++)
        *next++ = token_here(&scanner);
    struct span span = {next, next};
    for (;;) {
        const char *before = scanner.at;
        pass_space(&scanner);
        if (!*scanner.at)
            break;
        bool is_spaced = scanner.at != before;
        *span.end = scan_token(&scanner);
        span.end++->is_spaced = is_spaced;
    }
    scanner.directive = 0;
    for (int i = 0; i < EDGE_TOKENS; i++)
        span.end[i] = token_here(&scanner);
    return span;
}

void pair_brackets(struct span span, int directive)
{
    struct token *open = NULL; /* a stack, linked through `partner` */
    for (struct token *token = span.begin; token < span.end; token++) {
        if (token->directive != directive)
            continue;
        if (among(token->text, "( [ {")) {
            token->partner = open;
            open = token;
        } else if (among(token->text, ") ] }")) {
            if (!open)
                refuse(token, "this '%s' closes nothing", token->text);
            if (!among(formatted("%s%s", open->text, token->text), "() [] {}"))
                refuse(open, "this '%s' is met by '%s' on line %d", open->text, token->text,
                       token->line);
            token->partner = open;
            open = open->partner;
            token->partner->partner = token;
        }
    }
    if (open)
        refuse(open, "this '%s' is never closed", open->text);
}

bool is(const struct token *token, const char *text)
{
    return strcmp(token->text, text) == 0;
}

struct token *step_over(struct token *token)
{
    return (token->partner && token->partner > token ? token->partner : token) + 1;
}

struct span inside(struct token *opening)
{
    return (struct span){opening + 1, step_over(opening) - 1};
}

struct span take_part(struct span *list)
{
    struct span part = {list->begin, list->begin};
    while (part.end < list->end && !is(part.end, ","))
        part.end = step_over(part.end);
    list->begin = part.end + (part.end < list->end);
    return part;
}

size_t span_length(struct span span)
{
    return span.end > span.begin ? (size_t)(span.end - span.begin) : 0;
}

struct token *span_find(struct span span, const char *text)
{
    for (struct token *token = span.begin; token < span.end; token++)
        if (is(token, text))
            return token;
    return NULL;
}

bool span_equal(struct span one, struct span other)
{
    if (span_length(one) != span_length(other))
        return false;
    for (size_t i = 0; i < span_length(one); i++)
        if (!is(&one.begin[i], other.begin[i].text))
            return false;
    return true;
}

const char *span_string(struct span span)
{
    struct text text = {0};
    for (const struct token *token = span.begin; token < span.end; token++)
        text_add(&text, "%s%s", token > span.begin && token->is_spaced ? " " : "", token->text);
    return text_string(&text);
}
