/* Joins generated device sources, since a compiler spends longer on starting than on a kernel.
 *
 * A source is a prelude, then the kernel's own functions with the item last, then the entries. */
#include "tests/generate/compared/joined.h"
#include "tools/generate/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char ENTRIES[] = "/* Runs a statement for the item";
static const char FUNCTION[] = "\nXOVER_INLINE void ";

/* Each item is compiled once, however often the entries call it. */
static const char APART[] = "#ifdef __OPENCL_VERSION__\n"
                            "#define APART static __attribute__((noinline))\n"
                            "#else\n"
                            "#define APART static __device__ __noinline__\n"
                            "#endif\n";

void give_up(const char *message)
{
    fprintf(stderr, "%s\n", message);
    exit(1);
}

static const char *find(const char *text, const char *part)
{
    const char *found = strstr(text, part);
    if (!found)
        give_up(formatted("a device source lacks '%s'", part));
    return found;
}

static const char *between(const char *from, const char *to)
{
    return formatted("%.*s", (int)(to - from), from);
}

static const char *source_of(const xover_kernel *kernel)
{
    return kernel->variants[kernel->variant_count - 1].source;
}

/* Where the item's name starts, in its definition. */
static const char *item_in(const char *source)
{
    const char *at = find(source, ENTRIES);
    while (at > source && !after(at, FUNCTION))
        at--;
    return find(at, FUNCTION) + strlen(FUNCTION);
}

static size_t prelude_length(const xover_kernel *const *kernels)
{
    const char *first = source_of(kernels[0]);
    size_t length = (size_t)(item_in(first) - first);
    for (; *kernels; kernels++)
        while (strncmp(source_of(*kernels), first, length) != 0 || !after(first + length, "\n\n"))
            length--;
    return length;
}

/* "int a, char *b)" gives "a, b)". */
static const char *names_in(const char *parameters)
{
    struct text names = {0};
    for (const char *at = parameters; *at; at++) {
        const size_t length = identifier_length(at);
        if (length && strchr(",)", at[length]))
            text_add_bytes(&names, at, length + 1);
        at += length;
    }
    return text_string(&names);
}

static const char *joined_source(const xover_kernel *const *kernels, int32_t first_scalar)
{
    const size_t shared = prelude_length(kernels);
    const char *first = source_of(kernels[0]), *item = item_in(first);
    const char *name = between(item, find(item, "("));
    const char *parameters = between(find(item, "(") + 1, find(item, "\n"));
    const char *arguments = names_in(parameters);
    struct text text = {0}, cases = {0};
    text_add(&text, "%s\n%s", between(first, first + shared), APART);
    for (int i = 0; kernels[i]; i++) {
        const char *source = source_of(kernels[i]), *own = item_in(source);
        text_add(&text, "%s\nAPART void item%d(%s { %s(%s; }\n",
                 between(source + shared, find(own, ENTRIES)), i, parameters,
                 between(own, find(own, "(")), arguments);
        text_add(&cases, "case %d: item%d(%s; break;\n", first_scalar + i, i, arguments);
    }
    text_add(&text, "APART void any_item(int32_t s, %s { switch (s) {\n%s} }\n", parameters,
             text_string(&cases));
    text_add(&text, "#define %s(...) any_item(arg_s, __VA_ARGS__)\n%s", name, find(item, ENTRIES));
    return text_string(&text);
}

const xover_kernel *joined(const xover_kernel *const *kernels, int32_t first_scalar)
{
    xover_kernel *all = copied(kernels[0], sizeof *all);
    xover_variant *variants = copied(all->variants, all->variant_count * sizeof *variants);
    const char *source = joined_source(kernels, first_scalar);
    for (size_t i = 0; i < all->variant_count; i++) {
        variants[i].source = variants[i].source ? source : NULL;
        variants[i].ptx = NULL;
    }
    all->variants = variants;
    return all;
}
