/* The part of the test that sees the grown structs. A failure returns all ones. */
#include "tests/core/later_release.h"

#include "src/core/description.h"
#include "tuner/structs.h"

size_t later_kernel_bytes(void)
{
    return sizeof(xover_kernel);
}

uint64_t later_field_of_kernel(const xover_kernel *kernel)
{
    struct description *description;
    if (description_create(kernel, &description))
        return UINT64_MAX;
    uint64_t added = description->extended.added;
    for (size_t i = 0; i < description->variant_count; i++)
        added |= description->variants[i].given->added;
    description_destroy(description);
    return added;
}

uint64_t later_field_of_options(const xover_calibrate_options *options)
{
    xover_calibrate_options whole = {.added = UINT64_MAX};
    return STRUCT_READ(xover_calibrate_options, options, &whole) ? UINT64_MAX : whole.added;
}
