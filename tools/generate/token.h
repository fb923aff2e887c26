/* A source file as C tokens, each knowing its place. */
#ifndef XOVER_GENERATE_TOKEN_H
#define XOVER_GENERATE_TOKEN_H

#include "tools/generate/text.h"

enum token_kind {
    TOKEN_EDGE, /* a few lie before the first token and after the last, for looking around */
    TOKEN_WORD,
    TOKEN_NUMBER,
    TOKEN_LITERAL,
    TOKEN_PUNCTUATOR
};

/* Where a pointer points, which OpenCL must be told. */
enum space {
    SPACE_NONE,
    SPACE_PRIVATE,
    SPACE_GLOBAL,
    SPACE_CONSTANT
};

struct token {
    enum token_kind kind;
    const char *text, *path;
    int line, column;
    int directive;         /* the line of its directive's '#'; 0 outside one */
    bool is_spaced;        /* white space or a comment comes before it */
    struct token *partner; /* of a bracket */
    enum space points_to;  /* of a name that is being declared */
    enum space qualifier;  /* to be written before this token */
};

/* The tokens from `begin` up to `end`. */
struct span {
    struct token *begin, *end;
};

struct span scan_file(const char *path);

/* Pairs up the brackets that are outside directives, or in the one directive that `span` is. */
void pair_brackets(struct span span, int directive);

/* Prints "FILE:LINE:COLUMN: error: ..." and exits with 1. */
_Noreturn void refuse(const struct token *token, const char *format, ...) PRINTF_LIKE(2);

bool is(const struct token *token, const char *text);

/* The token after this one, or after the group that it opens. */
struct token *step_over(struct token *token);

/* What lies between an opening bracket and its partner. */
struct span inside(struct token *opening);

/* Takes what comes before the first comma off `list`. */
struct span take_part(struct span *list);

size_t span_length(struct span span);
struct token *span_find(struct span span, const char *text); /* NULL if absent */
bool span_equal(struct span one, struct span other);
const char *span_string(struct span span);

#endif
