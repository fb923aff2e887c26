/* Reads and writes the public structs that can grow, and pins those that cannot. */
#include "src/core/structs.h"

#include "src/core/status.h"

#include <stdlib.h>

PIN_FIXED(xover_value, 24);
PIN_FIXED(xover_dimension, 16);
PIN_FIXED(xover_argument, 56);
PIN_FIXED(xover_array_use, 32);
PIN_FIXED(xover_series, 32);
PIN_FIXED(xover_default, 24);
PIN_FIXED(xover_parameter, 24);
PIN_FIXED(xover_launch, 64);
PIN(sizeof(xover_pick), 32, "xover_pick is passed by value, so it cannot grow");

PIN_FIRST(xover_options, 48);
PIN_FIRST(xover_call_options, 56);
PIN_FIRST(xover_decision, 520);
PIN_FIRST(xover_choice_options, 224);
PIN_FIRST(xover_kernel, 1624);
PIN_FIRST(xover_variant, 592);

_Static_assert(sizeof(xover_variant) == FIRST_SIZE_xover_variant ||
                   sizeof(xover_kernel) > FIRST_SIZE_xover_kernel,
               "only a kernel's struct_size tells its variants' size, so they must grow together");

/* A row for each release in which either size changed, and last the sizes as they are now. */
static const struct layout {
    size_t kernel_bytes, variant_bytes;
} LAYOUTS[] = {{FIRST_SIZE_xover_kernel, FIRST_SIZE_xover_variant},
               {SIZE_UP_TO(xover_kernel, combine), SIZE_UP_TO(xover_variant, takes_slices)},
               {sizeof(xover_kernel), sizeof(xover_variant)}};

enum {
    MAX_STRUCT_BYTES = 4096 /* more is an uninitialised field, not a later release */
};

static size_t size_of(const void *given)
{
    size_t size;
    memcpy(&size, given, sizeof size);
    return size;
}

static void extend(const void *given, size_t given_size, size_t our_size, void *out)
{
    memset(out, 0, our_size);
    memcpy(out, given, given_size < our_size ? given_size : our_size);
}

static xover_status refuse_size(const char *type, size_t size)
{
    return fail(XOVER_ERROR_ARGUMENT, "struct_size is %zu; set it to sizeof(%s)", size, type);
}

xover_status struct_read(const char *type, size_t first_size, size_t our_size, const void *given,
                         void *out)
{
    size_t size = given ? size_of(given) : 0;
    if (given && (size < first_size || size % _Alignof(size_t) || size > MAX_STRUCT_BYTES))
        return refuse_size(type, size);
    for (size_t i = our_size; i < size; i++)
        if (((const unsigned char *)given)[i])
            return fail(XOVER_ERROR_ARGUMENT,
                        "%s has fields set that only an xover newer than %s knows", type,
                        xover_version());
    extend(given ? given : "", size, our_size, out);
    memcpy(out, &our_size, sizeof our_size);
    return XOVER_OK;
}

xover_status struct_check_room(const char *type, size_t first_size, size_t size)
{
    return size < first_size || size % _Alignof(size_t) ? refuse_size(type, size) : XOVER_OK;
}

xover_status struct_write(const char *type, size_t first_size, size_t our_size, const void *whole,
                          void *out)
{
    size_t size = size_of(out);
    xover_status status = struct_check_room(type, first_size, size);
    if (!status)
        memcpy((char *)out + sizeof size, (const char *)whole + sizeof size,
               (size < our_size ? size : our_size) - sizeof size);
    return status;
}

xover_status kernel_read(const xover_kernel *given, size_t max_variants, xover_kernel *out,
                         xover_variant **variants)
{
    const struct layout *layout = LAYOUTS;
    *variants = NULL;
    if (given->struct_size > sizeof *given)
        return fail(XOVER_ERROR_DESCRIPTION,
                    "a kernel's struct_size is %zu, so it was built for a newer xover than this "
                    "one (%s), which must be upgraded",
                    given->struct_size, xover_version());
    while (layout->kernel_bytes < given->struct_size)
        layout++;
    if (layout->kernel_bytes != given->struct_size)
        return fail(XOVER_ERROR_DESCRIPTION,
                    "a kernel's struct_size is %zu; set it to sizeof(xover_kernel)",
                    given->struct_size);
    extend(given, layout->kernel_bytes, sizeof *out, out);
    out->struct_size = sizeof *out;
    out->variants = NULL;
    if (!given->variants || !given->variant_count || given->variant_count > max_variants)
        return XOVER_OK;
    out->variants = *variants = malloc(given->variant_count * sizeof **variants);
    if (!*variants)
        return fail_memory();
    for (size_t i = 0; i < given->variant_count; i++)
        extend((const char *)given->variants + i * layout->variant_bytes, layout->variant_bytes,
               sizeof **variants, &(*variants)[i]);
    return XOVER_OK;
}
