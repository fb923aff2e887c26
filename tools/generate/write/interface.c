/* What callers see: the typed functions, and the structs that those take. */
#include "tools/generate/write/facts.h"

#include <inttypes.h>
#include <string.h>

/* Good names in C that the header cannot use, since C++ includes it too. */
#define CXX_WORDS                                                                                 \
    "alignas alignof and and_eq bitand bitor bool catch class compl concept consteval constexpr " \
    "decltype delete explicit export false friend mutable namespace new noexcept not not_eq "     \
    "nullptr operator or or_eq private protected public requires template this throw true try "   \
    "typeid typename using virtual xor xor_eq"

static void put_parameter(struct values *values, const struct parameter *parameter)
{
    const char *name =
        formatted("%s%s", among(parameter->name, CXX_WORDS) ? "xover_" : "", parameter->name);
    const char *type = parameter->role == ROLE_DIMENSION ? "size_t" : parameter->type->spelling;
    const size_t position = parameter->position;
    if (parameter->role == ROLE_ARRAY) {
        put(values, "host_parameters", ", %s%s *%s",
            parameter->access == XOVER_READ ? "const " : "", type, name);
        put(values, "value_parameters", ", xover_value %s", name);
        if (has_rows(parameter))
            put(values, "host_parameters", ", size_t %s_stride", name);
        put(values, "host_values", "xover_rows(%s, %s), ", name,
            has_rows(parameter) ? formatted("%s_stride", name) : "0");
        put(values, "given_values", "%s, ", name);
        if (parameter->in_place_of)
            put(values, "is_in_place",
                " || xover_is_same(xover_arguments[%zu], xover_arguments[%zu])", position,
                parameter->in_place_of->position);
        return;
    }
    put(values, "host_parameters", ", %s %s", type, name);
    put(values, "value_parameters", ", %s %s", type, name);
    if (parameter->role == ROLE_DIMENSION) {
        put(values, "shape_values", "%s, ", name);
        return;
    }
    for (size_t i = 0; i < word_count(parameter); i++) {
        const char *value = is_number(parameter->type)
                                ? formatted("xover_%s(%s), ", passed_member(parameter->type), name)
                                : "xover_u64(0), ";
        put(values, "host_values", "%s", value);
        put(values, "given_values", "%s", value);
    }
    if (!is_number(parameter->type))
        put(values, "pack", "    xover_to_words(&%s, sizeof %s, &xover_arguments[%zu]);\n", name,
            name, position);
}

/* A header may mean something else to the compiler than it did to the generator. */
static void put_layout_check(struct values *values, const struct type *type)
{
    if (type->kind == TYPE_STRUCT)
        put(values, "checks",
            "_Static_assert(sizeof(%s) == %zu, \"give xover-generate the same -I and -D as the "
            "compiler\");\n",
            type->spelling, type->bytes);
}

void put_interface(struct values *values, const struct kernel *kernel)
{
    FOR_EACH (struct parameter, parameter, kernel->parameters) {
        if (parameter->role != ROLE_INDEX)
            put_parameter(values, parameter);
        put_layout_check(values, parameter->type);
    }
    if (kernel->program.has_plain_char)
        put(values, "checks",
            "_Static_assert(((char)-1 < 0) == %d, \"give xover-generate -f%ssigned-char\");\n",
            kernel->program.is_char_signed, kernel->program.is_char_signed ? "un" : "");
    if (!kernel->combine)
        return;
    put_layout_check(values, kernel->item->result);
    put(values, "host_parameters", ", %s *result", kernel->item->result->spelling);
    put(values, "value_parameters", ", xover_value result");
    put(values, "host_values", "xover_array(result)");
    put(values, "given_values", "result");
}

static void add_once(struct text *types, const char *lines)
{
    if (!strstr(text_string(types), lines))
        text_add(types, "%s", lines);
}

static void add_public(struct text *types, const struct type *type);

static const char *members_text(struct text *types, const struct type *whole)
{
    struct text text = {0};
    size_t end = 0;
    FOR_EACH (struct member, member, whole->members) {
        const struct type *element = innermost(member->type);
        const bool is_spaced = member->offset >= end + element->alignment ||
                               (!end && whole->declared_alignment > whole->alignment);
        add_public(types, element);
        text_add(&text, " %s%s %s",
                 is_spaced
                     ? formatted("__attribute__((aligned(%zu))) ",
                                 end ? member->offset & -member->offset : whole->declared_alignment)
                     : "",
                 element->spelling ? element->spelling
                                   : formatted("%s {%s }", element->is_union ? "union" : "struct",
                                               members_text(types, element)),
                 member->name);
        for (const struct type *type = member->type; type != element; type = type->target)
            text_add(&text, "[%zu]", type->count);
        text_add(&text, ";");
        end = member->offset + member->type->bytes;
    }
    return text_string(&text);
}

/* A struct of the kernels' own file is defined again, guarded in case another file has it too. */
static void add_public(struct text *types, const struct type *type)
{
    if (type->kind != TYPE_STRUCT || !type->spelling)
        return;
    if (type->header) {
        add_once(types, formatted("#include \"%s\"\n", type->header));
    } else {
        const char *members = members_text(types, type);
        const char *definition =
            strchr(type->spelling, ' ')
                ? formatted("%s {%s };", type->spelling, members)
                : formatted("typedef %s {%s } %s;", type->is_union ? "union" : "struct", members,
                            type->spelling);
        const char *guard = formatted("XOVER_TYPE_%016" PRIX64, hash_of(definition));
        add_once(types,
                 formatted("#ifndef %s\n#define %s\n%s\n#endif\n", guard, guard, definition));
    }
    FOR_EACH (const char, alias, type->aliases)
        add_once(types, formatted("typedef %s %s;\n", type->spelling, alias));
}

const char *public_types(const struct source *source)
{
    struct text types = {0};
    FOR_EACH (struct kernel, kernel, source->kernels) {
        FOR_EACH (struct parameter, parameter, kernel->parameters)
            add_public(&types, parameter->type);
        add_public(&types, kernel->item->result);
    }
    return text_string(&types);
}
