/* The state and helpers shared by the files that turn PTX text into programs. */
#ifndef SIM_CUDA_PARSER_H
#define SIM_CUDA_PARSER_H

#include "program.h"

#include <setjmp.h>

struct token {
    const char *text; /* empty at the end of the input */
    unsigned line;
};

enum symbol_kind {
    SYMBOL_REGISTER, /* value is its slot, or the first of count */
    SYMBOL_VARIABLE, /* value is its address */
    SYMBOL_SHARED,   /* gets an address in each kernel that uses it; count is its bytes */
    SYMBOL_LABEL,    /* value indexes labels */
    SYMBOL_FUNCTION, /* value is the token where its signature starts */
};

struct symbol {
    const char *name;
    enum symbol_kind kind;
    uint64_t value;
    size_t count;
};

struct parser {
    char *token_text;
    struct token *tokens;
    size_t token_count;
    size_t position;
    struct symbol *symbols; /* the innermost scope is last */
    size_t symbol_count;
    size_t module_symbol_count;
    uint32_t *labels; /* the instruction that each marks */
    size_t label_count;
    const struct ptx_memory *memory;
    struct ptx_module *module;
    struct ptx_kernel *kernel;
    int next_slot;
    size_t next_local_byte;
    unsigned call_depth;
    uint32_t return_label;
    char *message;
    jmp_buf failure;
};

/* Abandons the load. Whatever was allocated must be reachable from the parser. */
__attribute__((format(printf, 2, 3))) _Noreturn void refuse(struct parser *parser,
                                                            const char *format, ...);

/* Makes room for element `count` of an array that only this function has ever sized. */
void *grow(struct parser *parser, void *array, size_t count, size_t element_bytes);
#define APPEND(parser, array, count) \
    ((array) = grow(parser, array, count, sizeof *(array)), &(array)[(count)++])

void tokenize(struct parser *parser, const char *text);
const char *peek(const struct parser *parser);
const char *take(struct parser *parser);
bool take_if(struct parser *parser, const char *text);
void expect(struct parser *parser, const char *text);
void skip_past(struct parser *parser, const char *text);
bool at_number(const struct parser *parser);
uint64_t take_number(struct parser *parser);
bool parse_type(const char *name, struct type *type);

void add_symbol(struct parser *parser, struct symbol symbol);
/* For one of a range of registers, the result's value is that register's own slot. */
struct symbol find_symbol(struct parser *parser, const char *name);
uint64_t address_of(struct parser *parser, const char *name);
int constant_slot(struct parser *parser, uint64_t value);

/* A variable's declaration, from after its state space to before its initialiser. */
struct declaration {
    const char *name;
    struct type type;
    size_t alignment_bytes;
    size_t bytes; /* 0 for an array of unstated length */
};
struct declaration take_declaration(struct parser *parser);

static inline size_t round_up(size_t value, size_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

void emit(struct parser *parser, const struct instruction *instruction);
/* Decodes `{ ... }`. */
void decode_scope(struct parser *parser);
void decode_instruction(struct parser *parser);
/* Decodes what follows the opcode, by inlining the callee. */
void decode_call(struct parser *parser, struct instruction in);

#endif
