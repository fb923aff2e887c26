/* Reads a PTX module: its variables, its functions and the signatures of its kernels. */
#include "parser.h"

#include <stdio.h>
#include <stdlib.h>

static void *checked(struct parser *parser, void *allocation)
{
    if (!allocation)
        refuse(parser, "the host is out of memory");
    return allocation;
}

static void declare_special_registers(struct parser *parser)
{
    static const struct {
        const char *name;
        unsigned slot;
    } specials[] = {
        {"_", SLOT_DISCARD},
        {"%laneid", SLOT_LANE},
        {"%lanemask_lt", SLOT_LOWER_LANES},
        {"%warpid", SLOT_WARP},
        {"%dynamic_smem_size", SLOT_DYNAMIC_SHARED_BYTES},
        {"%tid.x", SLOT_THREAD},
        {"%tid.y", SLOT_THREAD + 1},
        {"%tid.z", SLOT_THREAD + 2},
        {"%ntid.x", SLOT_BLOCK_SIZE},
        {"%ntid.y", SLOT_BLOCK_SIZE + 1},
        {"%ntid.z", SLOT_BLOCK_SIZE + 2},
        {"%ctaid.x", SLOT_BLOCK},
        {"%ctaid.y", SLOT_BLOCK + 1},
        {"%ctaid.z", SLOT_BLOCK + 2},
        {"%nctaid.x", SLOT_GRID_SIZE},
        {"%nctaid.y", SLOT_GRID_SIZE + 1},
        {"%nctaid.z", SLOT_GRID_SIZE + 2},
    };
    for (size_t i = 0; i < COUNT_OF(specials); i++)
        add_symbol(parser, (struct symbol){specials[i].name, SYMBOL_REGISTER, specials[i].slot, 0});
    add_symbol(parser, (struct symbol){"WARP_SZ", SYMBOL_VARIABLE, WARP_LANES, 0});
}

static uint64_t take_initial_value(struct parser *parser)
{
    if (at_number(parser))
        return take_number(parser);
    bool wrapped = take_if(parser, "generic") && take_if(parser, "(");
    uint64_t address = address_of(parser, take(parser));
    if (wrapped)
        expect(parser, ")");
    return take_if(parser, "+") ? address + take_number(parser) : address;
}

static void declare_global(struct parser *parser)
{
    struct declaration declaration = take_declaration(parser);
    struct ptx_region region;
    if (!declaration.bytes ||
        !parser->memory->allocate(parser->memory->owner, declaration.bytes, &region))
        refuse(parser, "cannot allocate %zu bytes for '%s'", declaration.bytes, declaration.name);
    memset(region.data, 0, declaration.bytes);
    add_symbol(parser, (struct symbol){declaration.name, SYMBOL_VARIABLE, region.address, 0});
    struct ptx_module *module = parser->module;
    struct ptx_variable *variable = APPEND(parser, module->variables, module->variable_count);
    *variable = (struct ptx_variable){strdup(declaration.name), region};
    checked(parser, variable->name);

    size_t element_bytes = declaration.type.bits / 8, offset_bytes = 0;
    while (!take_if(parser, ";")) {
        if (take_if(parser, ",") || take_if(parser, "=") || take_if(parser, "{") ||
            take_if(parser, "}"))
            continue;
        if (offset_bytes == declaration.bytes)
            refuse(parser, "'%s' has too many initial values", declaration.name);
        uint64_t value = take_initial_value(parser);
        memcpy(region.data + offset_bytes, &value, element_bytes);
        offset_bytes += element_bytes;
    }
}

/* Skips a prototype or a definition, and says whether it had a body. */
static bool skip_definition(struct parser *parser)
{
    for (unsigned depth = 0;;) {
        char first = *take(parser);
        depth += first == '{';
        if (first == ';' && depth == 0)
            return false;
        if (first == '}' && --depth == 0)
            return true;
    }
}

static void declare_function(struct parser *parser)
{
    size_t signature = parser->position;
    if (take_if(parser, "("))
        skip_past(parser, ")");
    const char *name = take(parser);
    if (skip_definition(parser))
        add_symbol(parser, (struct symbol){name, SYMBOL_FUNCTION, signature, 0});
}

/* The first pass leaves kernels aside, since they may call functions defined after them. */
static void declare_next(struct parser *parser)
{
    if (take_if(parser, ".visible") || take_if(parser, ".weak") || take_if(parser, ".extern"))
        return;
    if (take_if(parser, ".version") || take_if(parser, ".target")) {
        do
            take(parser);
        while (take_if(parser, ","));
    } else if (take_if(parser, ".address_size")) {
        expect(parser, "64");
    } else if (take_if(parser, ".global") || take_if(parser, ".const")) {
        declare_global(parser);
    } else if (take_if(parser, ".shared")) {
        struct declaration variable = take_declaration(parser);
        add_symbol(parser, (struct symbol){variable.name, SYMBOL_SHARED, 0, variable.bytes});
        expect(parser, ";");
    } else if (take_if(parser, ".func")) {
        declare_function(parser);
    } else if (take_if(parser, ".entry") || take_if(parser, ".section") ||
               take_if(parser, ".pragma")) {
        skip_definition(parser);
    } else {
        refuse(parser, "unknown directive '%s'", take(parser));
    }
}

static void take_kernel_parameters(struct parser *parser, struct ptx_kernel *kernel)
{
    if (!take_if(parser, "("))
        return;
    while (!take_if(parser, ")")) {
        expect(parser, ".param");
        struct declaration parameter = take_declaration(parser);
        size_t offset_bytes = round_up(kernel->parameter_bytes, parameter.alignment_bytes);
        *APPEND(parser, kernel->parameters, kernel->parameter_count) =
            (struct ptx_parameter){offset_bytes, parameter.bytes};
        kernel->parameter_bytes = offset_bytes + parameter.bytes;
        add_symbol(parser, (struct symbol){parameter.name, SYMBOL_VARIABLE,
                                           PARAMETER_WINDOW + offset_bytes, 0});
        take_if(parser, ",");
    }
}

static void take_launch_bounds(struct parser *parser, struct ptx_kernel *kernel)
{
    while (*peek(parser) == '.') {
        if (take_if(parser, ".minnctapersm") || take_if(parser, ".maxnreg")) {
            take_number(parser);
            continue;
        }
        bool required = take_if(parser, ".reqntid");
        if (!required)
            expect(parser, ".maxntid");
        unsigned size[3] = {1, 1, 1};
        for (int axis = 0; axis < 3 && (axis == 0 || take_if(parser, ",")); axis++)
            size[axis] = (unsigned)take_number(parser);
        if (size[0] * size[1] * size[2] < kernel->max_threads)
            kernel->max_threads = size[0] * size[1] * size[2];
        if (required)
            memcpy(kernel->required_block, size, sizeof size);
    }
}

static void decode_kernel(struct parser *parser)
{
    struct ptx_module *module = parser->module;
    struct ptx_kernel *kernel = APPEND(parser, module->kernels, module->kernel_count);
    *kernel = (struct ptx_kernel){.max_threads = PTX_MAX_BLOCK_THREADS};
    kernel->name = checked(parser, strdup(take(parser)));
    struct program *program = kernel->program = checked(parser, calloc(1, sizeof *program));
    program->slot_count = parser->next_slot = SLOT_FIRST_REGISTER;
    program->shared_count = DYNAMIC_SHARED_VARIABLE + 1;
    program->race_cell_bytes = sizeof(uint32_t);

    parser->kernel = kernel;
    parser->symbol_count = parser->module_symbol_count;
    for (size_t i = 0; i < parser->symbol_count; i++)
        if (parser->symbols[i].kind == SYMBOL_SHARED)
            parser->symbols[i].value = 0;
    take_kernel_parameters(parser, kernel);
    take_launch_bounds(parser, kernel);
    decode_scope(parser);
    emit(parser, &(struct instruction){.flow = FLOW_EXIT});

    for (size_t i = 0; i < program->instruction_count; i++)
        if (program->instructions[i].flow == FLOW_BRANCH)
            program->instructions[i].target = parser->labels[program->instructions[i].target];
}

static bool parse_module(struct parser *parser, const char *text)
{
    if (setjmp(parser->failure))
        return false;
    parser->module = checked(parser, calloc(1, sizeof *parser->module));
    tokenize(parser, text);
    declare_special_registers(parser);
    while (*peek(parser))
        declare_next(parser);
    parser->module_symbol_count = parser->symbol_count;
    for (parser->position = 0; *peek(parser);)
        if (strcmp(take(parser), ".entry") == 0)
            decode_kernel(parser);
    return true;
}

struct ptx_module *ptx_load(const char *text, const struct ptx_memory *memory,
                            char message[PTX_MESSAGE_BYTES])
{
    struct parser parser = {.memory = memory, .message = message};
    bool parsed = parse_module(&parser, text);
    free(parser.token_text);
    free(parser.tokens);
    free(parser.symbols);
    free(parser.labels);
    if (parsed)
        return parser.module;
    ptx_unload(parser.module);
    return NULL;
}

void ptx_unload(struct ptx_module *module)
{
    if (!module)
        return;
    for (size_t i = 0; i < module->kernel_count; i++) {
        struct ptx_kernel *kernel = &module->kernels[i];
        if (kernel->program) {
            free(kernel->program->instructions);
            free(kernel->program->constants);
        }
        free(kernel->program);
        free(kernel->parameters);
        free(kernel->name);
    }
    for (size_t i = 0; i < module->variable_count; i++)
        free(module->variables[i].name);
    free(module->kernels);
    free(module->variables);
    free(module);
}
