/* Names and scopes inside a kernel. A call is decoded as a nested scope holding the callee. */
#include "parser.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    MAX_CALL_DEPTH = 16, /* only recursion goes deeper */
    MAX_CALL_ARGUMENTS = 64,
    MAX_SLOTS = 1 << 20, /* 256 MB a warp */
    SHARED_ALIGNMENT_BYTES = 16,
};

void add_symbol(struct parser *parser, struct symbol symbol)
{
    *APPEND(parser, parser->symbols, parser->symbol_count) = symbol;
}

/* Whether name is the symbol's own, or one of its range of registers (%r7 of %r<9>). */
static bool is_named(const struct symbol *symbol, const char *name, size_t *index)
{
    *index = 0;
    if (symbol->kind != SYMBOL_REGISTER || symbol->count == 0)
        return strcmp(symbol->name, name) == 0;
    size_t length = strlen(symbol->name);
    if (strncmp(symbol->name, name, length) != 0 || !isdigit((unsigned char)name[length]))
        return false;
    char *end;
    *index = strtoul(name + length, &end, 10);
    return !*end && *index < symbol->count;
}

static struct symbol *look_up(struct parser *parser, const char *name, size_t *index)
{
    for (size_t i = parser->symbol_count; i-- > 0;)
        if (is_named(&parser->symbols[i], name, index))
            return &parser->symbols[i];
    refuse(parser, "'%s' is not defined", name);
}

struct symbol find_symbol(struct parser *parser, const char *name)
{
    size_t index;
    struct symbol symbol = *look_up(parser, name, &index);
    symbol.value += index;
    return symbol;
}

static uint64_t place_shared(struct parser *parser, size_t bytes)
{
    struct program *program = parser->kernel->program;
    if (bytes == 0)
        return SHARED_WINDOW + DYNAMIC_SHARED_VARIABLE * SHARED_VARIABLE_STRIDE;
    if (program->shared_count == MAX_SHARED_VARIABLES)
        refuse(parser, "more than %d shared variables", MAX_SHARED_VARIABLES);
    size_t *end_bytes = &program->shared[DYNAMIC_SHARED_VARIABLE].offset_bytes;
    program->shared[program->shared_count] = (struct shared_variable){*end_bytes, bytes};
    *end_bytes += round_up(bytes, SHARED_ALIGNMENT_BYTES);
    parser->kernel->shared_bytes += bytes;
    return SHARED_WINDOW + program->shared_count++ * SHARED_VARIABLE_STRIDE;
}

uint64_t address_of(struct parser *parser, const char *name)
{
    size_t index;
    struct symbol *symbol = look_up(parser, name, &index);
    if (symbol->kind == SYMBOL_SHARED && parser->kernel) {
        if (!symbol->value)
            symbol->value = place_shared(parser, symbol->count);
    } else if (symbol->kind != SYMBOL_VARIABLE) {
        refuse(parser, "'%s' is not a variable", name);
    }
    return symbol->value;
}

int constant_slot(struct parser *parser, uint64_t value)
{
    struct program *program = parser->kernel->program;
    size_t index = 0;
    while (index < program->constant_count && program->constants[index] != value)
        index++;
    if (index == program->constant_count)
        *APPEND(parser, program->constants, program->constant_count) = value;
    return -1 - (int)index;
}

void emit(struct parser *parser, const struct instruction *instruction)
{
    struct program *program = parser->kernel->program;
    *APPEND(parser, program->instructions, program->instruction_count) = *instruction;
}

static void declare_registers(struct parser *parser)
{
    struct type type;
    const char *type_name = take(parser);
    if (!parse_type(type_name + 1, &type))
        refuse(parser, "unknown register type '%s'", type_name);
    do {
        struct symbol symbol = {take(parser), SYMBOL_REGISTER, (uint64_t)parser->next_slot, 0};
        if (take_if(parser, "<")) {
            symbol.count = take_number(parser);
            expect(parser, ">");
        }
        if (symbol.count > MAX_SLOTS || parser->next_slot > MAX_SLOTS)
            refuse(parser, "too many registers");
        add_symbol(parser, symbol);
        parser->next_slot += symbol.count ? (int)symbol.count : 1;
    } while (take_if(parser, ","));
    if (parser->next_slot > parser->kernel->program->slot_count)
        parser->kernel->program->slot_count = parser->next_slot;
}

/* The arguments of calls live in local memory too. */
static void declare_local(struct parser *parser)
{
    struct declaration variable = take_declaration(parser);
    size_t offset_bytes = round_up(parser->next_local_byte, variable.alignment_bytes);
    add_symbol(parser,
               (struct symbol){variable.name, SYMBOL_VARIABLE, LOCAL_WINDOW + offset_bytes, 0});
    parser->next_local_byte = offset_bytes + variable.bytes;
    if (parser->next_local_byte > parser->kernel->local_bytes)
        parser->kernel->local_bytes = parser->next_local_byte;
}

static uint32_t new_label(struct parser *parser)
{
    *APPEND(parser, parser->labels, parser->label_count) = 0;
    return (uint32_t)parser->label_count - 1;
}

static void place_label(struct parser *parser, uint64_t label)
{
    parser->labels[label] = (uint32_t)parser->kernel->program->instruction_count;
}

static bool at_label(const struct parser *parser)
{
    return *peek(parser) && *parser->tokens[parser->position + 1].text == ':';
}

/* Branches go forwards too, so a scope's labels are declared as it opens. */
static void declare_labels(struct parser *parser)
{
    size_t start = parser->position;
    for (unsigned depth = 1; depth > 0;) {
        if (depth == 1 && at_label(parser))
            add_symbol(parser, (struct symbol){peek(parser), SYMBOL_LABEL, new_label(parser), 0});
        char first = *take(parser);
        depth += first == '{';
        depth -= first == '}';
    }
    parser->position = start;
}

static void decode_statement(struct parser *parser)
{
    if (*peek(parser) == '{') {
        decode_scope(parser);
        return;
    }
    if (at_label(parser)) {
        struct symbol label = find_symbol(parser, take(parser));
        if (label.kind != SYMBOL_LABEL)
            refuse(parser, "'%s' is not a label", label.name);
        place_label(parser, label.value);
        expect(parser, ":");
        return;
    }
    if (take_if(parser, ".pragma")) {
        skip_past(parser, ";");
        return;
    }
    if (take_if(parser, ".reg")) {
        declare_registers(parser);
    } else if (take_if(parser, ".local") || take_if(parser, ".param")) {
        declare_local(parser);
    } else if (take_if(parser, ".shared")) {
        struct declaration variable = take_declaration(parser);
        add_symbol(parser, (struct symbol){variable.name, SYMBOL_SHARED, 0, variable.bytes});
    } else if (*peek(parser) != ';') {
        decode_instruction(parser);
    }
    expect(parser, ";");
}

void decode_scope(struct parser *parser)
{
    size_t symbol_count = parser->symbol_count, next_local_byte = parser->next_local_byte;
    int next_slot = parser->next_slot;
    expect(parser, "{");
    declare_labels(parser);
    while (!take_if(parser, "}"))
        decode_statement(parser);
    parser->symbol_count = symbol_count;
    parser->next_local_byte = next_local_byte;
    parser->next_slot = next_slot;
}

struct call {
    uint64_t addresses[MAX_CALL_ARGUMENTS]; /* the result's first, if there is one */
    size_t count;
    size_t bound;
};

static void take_arguments(struct parser *parser, struct call *call)
{
    while (!take_if(parser, ")")) {
        if (call->count == MAX_CALL_ARGUMENTS)
            refuse(parser, "a call has more than %d arguments", MAX_CALL_ARGUMENTS);
        call->addresses[call->count++] = address_of(parser, take(parser));
        take_if(parser, ",");
    }
}

/* Makes each of the callee's parameters another name for the caller's argument. */
static void bind_parameters(struct parser *parser, struct call *call)
{
    if (!take_if(parser, "("))
        return;
    while (!take_if(parser, ")")) {
        expect(parser, ".param");
        const char *name = take_declaration(parser).name;
        if (call->bound == call->count)
            refuse(parser, "a call gives no value for '%s'", name);
        add_symbol(parser,
                   (struct symbol){name, SYMBOL_VARIABLE, call->addresses[call->bound++], 0});
        take_if(parser, ",");
    }
}

static void inline_callee(struct parser *parser, const char *name, struct call *call, uint32_t end)
{
    struct symbol callee = find_symbol(parser, name);
    if (callee.kind != SYMBOL_FUNCTION)
        refuse(parser, "indirect calls are not simulated");
    if (++parser->call_depth > MAX_CALL_DEPTH)
        refuse(parser, "'%s' is recursive, which is not simulated", name);
    size_t position = parser->position, symbol_count = parser->symbol_count;
    uint32_t return_label = parser->return_label;

    parser->position = callee.value;
    parser->return_label = end;
    bind_parameters(parser, call);
    expect(parser, name);
    bind_parameters(parser, call);
    take_if(parser, ".noreturn");
    decode_scope(parser);

    parser->position = position;
    parser->symbol_count = symbol_count;
    parser->return_label = return_label;
    parser->call_depth--;
}

void decode_call(struct parser *parser, struct instruction in)
{
    struct call call = {0};
    if (take_if(parser, "(")) {
        take_arguments(parser, &call);
        expect(parser, ",");
    }
    const char *name = take(parser);
    if (take_if(parser, ",")) {
        expect(parser, "(");
        take_arguments(parser, &call);
    }
    if (strcmp(name, "__assertfail") == 0) {
        in.run = run_trap;
        in.mode = PTX_FAULT_ASSERT;
        emit(parser, &in);
        return;
    }
    uint32_t end = new_label(parser);
    if (in.guard) {
        in.flow = FLOW_BRANCH;
        in.guard_negated = !in.guard_negated;
        in.target = end;
        emit(parser, &in);
    }
    inline_callee(parser, name, &call, end);
    place_label(parser, end);
}
