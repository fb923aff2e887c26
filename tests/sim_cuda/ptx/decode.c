/* Decodes one PTX instruction. Any opcode or modifier that is not understood is refused. */
#include "parser.h"

#include <fenv.h>
#include <stdio.h>

enum {
    MAX_OPCODE_BYTES = 128,
};

/* Decoders remove the modifiers that they understand from name; the rest must match a table. */
struct opcode {
    const char *text;
    char name[MAX_OPCODE_BYTES];
    unsigned type_count;
};

static _Noreturn void refuse_opcode(struct parser *parser, const struct opcode *opcode)
{
    refuse(parser, "unknown opcode '%s'", opcode->text);
}

static bool is(const struct opcode *opcode, const char *name)
{
    return strcmp(opcode->name, name) == 0;
}

static bool has_base(const struct opcode *opcode, const char *base)
{
    size_t length = strcspn(opcode->name, ".");
    return length == strlen(base) && strncmp(opcode->name, base, length) == 0;
}

static bool remove_modifier(struct opcode *opcode, const char *modifier)
{
    size_t length = strlen(modifier);
    for (char *dot = strchr(opcode->name, '.'); dot; dot = strchr(dot + 1, '.')) {
        if (strcspn(dot + 1, ".") == length && strncmp(dot + 1, modifier, length) == 0) {
            memmove(dot, dot + 1 + length, strlen(dot + 1 + length) + 1);
            return true;
        }
    }
    return false;
}

/* Removes each of a NULL-terminated list; returns the index of the last one found, or -1. */
static int remove_any(struct opcode *opcode, const char *const *modifiers)
{
    int found = -1;
    for (int i = 0; modifiers[i]; i++)
        if (remove_modifier(opcode, modifiers[i]))
            found = i;
    return found;
}
#define REMOVE_ANY(opcode, ...) remove_any(opcode, (const char *const[]){__VA_ARGS__, NULL})

static void take_opcode(struct parser *parser, struct opcode *opcode, struct instruction *in)
{
    *opcode = (struct opcode){.text = take(parser)};
    if (snprintf(opcode->name, sizeof opcode->name, "%s", opcode->text) >= MAX_OPCODE_BYTES)
        refuse_opcode(parser, opcode);
    for (char *dot; opcode->type_count < 2 && (dot = strrchr(opcode->name, '.')); *dot = '\0') {
        if (!parse_type(dot + 1, &in->type))
            break;
        if (opcode->type_count++ == 0)
            in->source_type = in->type;
    }
}

static int take_register(struct parser *parser)
{
    struct symbol symbol = find_symbol(parser, take(parser));
    if (symbol.kind != SYMBOL_REGISTER)
        refuse(parser, "'%s' is not a register", symbol.name);
    return (int)symbol.value;
}

/* Emits one step of an instruction that takes several, under the same guard and type. */
static void emit_step(struct parser *parser, const struct instruction *in, const char *name,
                      int result, int a, int b)
{
    const struct operation *operation = find_integer_operation(name);
    emit(parser, &(struct instruction){.run = operation->run,
                                       .mode = operation->mode,
                                       .guard = in->guard,
                                       .guard_negated = in->guard_negated,
                                       .operands = {result, a, b},
                                       .type = in->type,
                                       .line = in->line});
}

static int take_value(struct parser *parser, const struct instruction *in)
{
    if (at_number(parser))
        return constant_slot(parser, take_number(parser));
    if (take_if(parser, "!")) {
        emit_step(parser, in, "not", SLOT_NEGATED, take_register(parser), 0);
        return SLOT_NEGATED;
    }
    if (find_symbol(parser, peek(parser)).kind == SYMBOL_REGISTER)
        return take_register(parser);
    return constant_slot(parser, address_of(parser, take(parser)));
}

static int take_next_value(struct parser *parser, const struct instruction *in)
{
    expect(parser, ",");
    return take_value(parser, in);
}

static void take_operands(struct parser *parser, struct instruction *in, unsigned source_count)
{
    in->operands[0] = take_register(parser);
    if (take_if(parser, "|"))
        in->second_result = take_register(parser);
    for (unsigned i = 1; i <= source_count; i++)
        in->operands[i] = take_next_value(parser, in);
}

/* Reads a value or `{a, b, ...}`, and returns how many there were. */
static unsigned take_vector(struct parser *parser, struct instruction *in, int *slots, bool written)
{
    bool braced = take_if(parser, "{");
    unsigned count = 0;
    do
        slots[count++] = written ? take_register(parser) : take_value(parser, in);
    while (braced && count < MAX_VECTOR_ELEMENTS && take_if(parser, ","));
    if (braced)
        expect(parser, "}");
    return count;
}

static void take_address(struct parser *parser, struct instruction *in)
{
    struct program *program = parser->kernel->program;
    expect(parser, "[");
    in->address = take_value(parser, in);
    if (take_if(parser, "+") || at_number(parser))
        in->offset_bytes = take_number(parser);
    expect(parser, "]");

    bool is_kernel_parameter =
        in->address < 0 && program->constants[-1 - in->address] >= PARAMETER_WINDOW;
    if (in->space == SPACE_PARAMETER && !is_kernel_parameter)
        in->space = in->address < 0 ? SPACE_LOCAL : SPACE_GENERIC;
    size_t bytes = in->type.bits / 8 * in->elements;
    if ((in->space == SPACE_SHARED || in->space == SPACE_GENERIC) &&
        bytes < program->race_cell_bytes)
        program->race_cell_bytes = bytes;
}

static void remove_access_modifiers(struct parser *parser, struct opcode *opcode,
                                    struct instruction *in)
{
    static const enum space spaces[] = {SPACE_GENERIC, SPACE_GLOBAL, SPACE_GLOBAL,   SPACE_SHARED,
                                        SPACE_SHARED,  SPACE_LOCAL,  SPACE_PARAMETER};
    in->space = spaces[1 + REMOVE_ANY(opcode, "global", "const", "shared", "shared::cta", "local",
                                      "param")];
    in->elements = 1U << (1 + REMOVE_ANY(opcode, "v2", "v4"));
    in->may_race = REMOVE_ANY(opcode, "volatile", "relaxed", "acquire", "release", "acq_rel") >= 0;
    /* There is one coherent memory and no cache, so scopes and hints change nothing. */
    REMOVE_ANY(opcode, "weak", "cta", "gpu", "sys", "nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt",
               "L1::evict_first", "L1::evict_last", "L1::no_allocate", "L2::64B", "L2::128B",
               "L2::256B");
    if (opcode->type_count != 1 || in->type.bits < 8)
        refuse_opcode(parser, opcode);
}

static void decode_access(struct parser *parser, struct opcode *opcode, struct instruction *in)
{
    remove_access_modifiers(parser, opcode, in);
    unsigned count;
    if (is(opcode, "st")) {
        take_address(parser, in);
        expect(parser, ",");
        count = take_vector(parser, in, in->operands, false);
        in->run = run_store;
    } else if (is(opcode, "ld") || is(opcode, "ldu")) {
        count = take_vector(parser, in, in->operands, true);
        expect(parser, ",");
        take_address(parser, in);
        in->run = in->space == SPACE_PARAMETER ? run_load_parameter : run_load;
    } else {
        refuse_opcode(parser, opcode);
    }
    if (count != in->elements)
        refuse(parser, "'%s' has %u values", opcode->text, count);
    emit(parser, in);
}

static void decode_atomic(struct parser *parser, struct opcode *opcode, struct instruction *in)
{
    remove_access_modifiers(parser, opcode, in);
    const char *dot = strchr(opcode->name, '.');
    const struct operation *operation = dot ? find_atomic_operation(dot + 1, in->type) : NULL;
    if (!operation || in->elements != 1)
        refuse_opcode(parser, opcode);
    if (has_base(opcode, "atom")) {
        in->operands[0] = take_register(parser);
        expect(parser, ",");
    }
    take_address(parser, in);
    for (unsigned i = 2; i <= operation->source_count; i++)
        in->operands[i] = take_next_value(parser, in);
    in->run = run_atomic;
    in->inner = operation->run;
    emit(parser, in);
}

/* cvta is a move too: an address is the same in every space. */
static void decode_move(struct parser *parser, struct opcode *opcode, struct instruction *in)
{
    if (has_base(opcode, "cvta"))
        REMOVE_ANY(opcode, "to", "global", "const", "shared", "local", "param");
    if (strchr(opcode->name, '.') || opcode->type_count != 1)
        refuse_opcode(parser, opcode);
    unsigned results = take_vector(parser, in, in->operands, true);
    expect(parser, ",");
    unsigned sources = 1;
    if (results == 1)
        sources = take_vector(parser, in, &in->operands[1], false);
    else
        in->operands[results] = take_value(parser, in);
    in->elements = results * sources;
    in->run = results > 1   ? run_unpack
              : sources > 1 ? run_pack
                            : find_integer_operation("mov")->run;
    emit(parser, in);
}

/* Returns whether the rounding is to an integral value. */
static bool remove_float_modifiers(struct opcode *opcode, struct instruction *in)
{
    static const int roundings[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    int index = REMOVE_ANY(opcode, "rn", "rz", "rm", "rp", "rni", "rzi", "rmi", "rpi");
    in->rounding = index < 0 ? FE_TONEAREST : roundings[(size_t)index % COUNT_OF(roundings)];
    in->flush_denormals = remove_modifier(opcode, "ftz");
    in->saturate = remove_modifier(opcode, "sat");
    return index >= (int)COUNT_OF(roundings);
}

static void use_handler(struct instruction *in, handler *run)
{
    bool adjusted = in->rounding != FE_TONEAREST || in->flush_denormals || in->saturate;
    in->inner = run;
    in->run = adjusted ? run_adjusted : run;
}

static void decode_conversion(struct parser *parser, struct opcode *opcode, struct instruction *in)
{
    bool to_integral = remove_float_modifiers(opcode, in);
    if (!is(opcode, "cvt") || opcode->type_count != 2)
        refuse_opcode(parser, opcode);
    take_operands(parser, in, 1);
    use_handler(in, find_conversion(in->type, in->source_type, to_integral, in->saturate));
    emit(parser, in);
}

static void take_arithmetic(struct parser *parser, struct opcode *opcode, struct instruction *in)
{
    const struct operation *operation;
    if (in->type.is_float && !is(opcode, "selp")) {
        remove_float_modifiers(opcode, in);
        operation = find_float_operation(opcode->name, in->type.bits);
    } else {
        operation = find_integer_operation(opcode->name);
    }
    if (!operation || opcode->type_count != (strncmp(opcode->name, "dp", 2) == 0 ? 2 : 1))
        refuse_opcode(parser, opcode);
    take_operands(parser, in, operation->source_count);
    in->mode = operation->mode;
    use_handler(in, operation->run);
}

/* setp can combine its outcome with a predicate, and give the opposite outcome as well. */
static void decode_comparison(struct parser *parser, struct opcode *opcode, struct instruction *in)
{
    static const char *const combiners[] = {"and", "or", "xor", NULL};
    int combiner = remove_any(opcode, combiners);
    take_arithmetic(parser, opcode, in);
    if (combiner < 0 && !in->second_result) {
        emit(parser, in);
        return;
    }
    int result = in->operands[0];
    in->operands[0] = SLOT_SCRATCH;
    emit(parser, in);
    const char *step = combiner < 0 ? "mov" : combiners[combiner];
    int other = combiner < 0 ? SLOT_DISCARD : take_next_value(parser, in);
    emit_step(parser, in, "not", SLOT_SCRATCH + 1, SLOT_SCRATCH, 0);
    emit_step(parser, in, step, SLOT_SCRATCH + 1, SLOT_SCRATCH + 1, other);
    emit_step(parser, in, step, result, SLOT_SCRATCH, other);
    emit_step(parser, in, "mov", in->second_result, SLOT_SCRATCH + 1, 0);
}

/* set is setp with a number for its result. */
static void decode_set(struct parser *parser, struct opcode *opcode, struct instruction *in)
{
    const uint64_t float_one = 0x3F800000;
    struct instruction select = *in;
    struct opcode comparison = {.text = opcode->text, .type_count = opcode->type_count - 1};
    snprintf(comparison.name, sizeof comparison.name, "setp%s", opcode->name + strlen("set"));
    in->type = in->source_type;
    take_arithmetic(parser, &comparison, in);
    select.run = find_integer_operation("selp")->run;
    select.operands[0] = in->operands[0];
    select.operands[1] = constant_slot(parser, select.type.is_float ? float_one : UINT32_MAX);
    select.operands[2] = constant_slot(parser, 0);
    select.operands[3] = in->operands[0] = SLOT_SCRATCH;
    emit(parser, in);
    emit(parser, &select);
}

static void decode_multiply_add(struct parser *parser, struct opcode *opcode,
                                struct instruction *in)
{
    bool carry_in = has_base(opcode, "madc"), carry_out = remove_modifier(opcode, "cc");
    if (!carry_in && !carry_out) {
        take_arithmetic(parser, opcode, in);
        emit(parser, in);
        return;
    }
    int half = REMOVE_ANY(opcode, "lo", "hi");
    if (half < 0 || strchr(opcode->name, '.') || opcode->type_count != 1)
        refuse_opcode(parser, opcode);
    take_operands(parser, in, 3);
    const char *addition = !carry_in ? "add.cc" : carry_out ? "addc.cc" : "addc";
    emit_step(parser, in, half ? "mul.hi" : "mul.lo", SLOT_SCRATCH, in->operands[1],
              in->operands[2]);
    emit_step(parser, in, addition, in->operands[0], SLOT_SCRATCH, in->operands[3]);
}

static void decode_collective(struct parser *parser, struct opcode *opcode, struct instruction *in)
{
    const struct operation *operation = find_collective_operation(opcode->name);
    if (!operation)
        refuse_opcode(parser, opcode);
    if (operation->source_count) {
        take_operands(parser, in, operation->source_count);
        expect(parser, ",");
    }
    in->members = take_value(parser, in);
    in->flow = FLOW_COLLECTIVE;
    in->run = operation->run;
    in->mode = operation->mode;
    emit(parser, in);
}

static void decode_barrier(struct parser *parser, struct opcode *opcode, struct instruction *in)
{
    if (is(opcode, "bar.warp.sync")) {
        decode_collective(parser, opcode, in);
        return;
    }
    REMOVE_ANY(opcode, "cta", "aligned", "sync", "red");
    in->mode = (unsigned)(BARRIER_COUNT + REMOVE_ANY(opcode, "popc", "and", "or"));
    if (strchr(opcode->name, '.'))
        refuse_opcode(parser, opcode);
    if (in->mode != BARRIER_PLAIN) {
        in->operands[0] = take_register(parser);
        expect(parser, ",");
    }
    take_number(parser); /* which barrier: all threads must be at one instruction anyway */
    if (in->mode != BARRIER_PLAIN)
        in->operands[1] = take_next_value(parser, in);
    in->flow = FLOW_BARRIER;
    emit(parser, in);
}

static void decode_control(struct parser *parser, struct opcode *opcode, struct instruction *in)
{
    remove_modifier(opcode, "uni");
    if (is(opcode, "call")) {
        decode_call(parser, *in);
        return;
    }
    if (is(opcode, "bra")) {
        struct symbol label = find_symbol(parser, take(parser));
        if (label.kind != SYMBOL_LABEL)
            refuse(parser, "'%s' is not a label", label.name);
        in->flow = FLOW_BRANCH;
        in->target = (uint32_t)label.value;
    } else if (is(opcode, "ret") && parser->call_depth) {
        in->flow = FLOW_BRANCH;
        in->target = parser->return_label;
    } else if (is(opcode, "ret") || is(opcode, "exit")) {
        in->flow = FLOW_EXIT;
    } else if (is(opcode, "trap")) {
        in->run = run_trap;
        in->mode = PTX_FAULT_TRAP;
    } else {
        refuse_opcode(parser, opcode);
    }
    emit(parser, in);
}

/* Every write is visible at once, so a fence has nothing to do. */
static void decode_fence(struct parser *parser, struct opcode *opcode, struct instruction *in)
{
    (void)in;
    REMOVE_ANY(opcode, "sc", "acq_rel", "cta", "gl", "gpu", "sys");
    if (strchr(opcode->name, '.'))
        refuse_opcode(parser, opcode);
}

void decode_instruction(struct parser *parser)
{
    static const struct {
        const char *base;
        void (*decode)(struct parser *, struct opcode *, struct instruction *);
    } decoders[] = {
        {"ld", decode_access},        {"ldu", decode_access},       {"st", decode_access},
        {"atom", decode_atomic},      {"red", decode_atomic},       {"mov", decode_move},
        {"cvta", decode_move},        {"cvt", decode_conversion},   {"setp", decode_comparison},
        {"set", decode_set},          {"mad", decode_multiply_add}, {"madc", decode_multiply_add},
        {"shfl", decode_collective},  {"vote", decode_collective},  {"match", decode_collective},
        {"redux", decode_collective}, {"bar", decode_barrier},      {"barrier", decode_barrier},
        {"bra", decode_control},      {"call", decode_control},     {"ret", decode_control},
        {"exit", decode_control},     {"trap", decode_control},     {"membar", decode_fence},
        {"fence", decode_fence},
    };
    struct instruction in = {.line = parser->tokens[parser->position].line,
                             .rounding = FE_TONEAREST};
    if (take_if(parser, "@")) {
        in.guard_negated = take_if(parser, "!");
        in.guard = take_register(parser);
    }
    struct opcode opcode;
    take_opcode(parser, &opcode, &in);
    for (size_t i = 0; i < COUNT_OF(decoders); i++) {
        if (has_base(&opcode, decoders[i].base)) {
            decoders[i].decode(parser, &opcode, &in);
            return;
        }
    }
    take_arithmetic(parser, &opcode, &in);
    emit(parser, &in);
}
