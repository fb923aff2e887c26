/* Runs the kernel's reference by the path that CPU functions take. */
#include "src/dispatch/reference.h"

#include "src/core/status.h"

#include <stdlib.h>
#include <string.h>

typedef void reference_function(const xover_work *work);

/* A variant is told nothing of its kernel, so the reference's address travels in the schedule, in
 * the place of the parameters that this variant lacks. */
static void run_reference(const xover_work *work, size_t begin, size_t end)
{
    (void)begin, (void)end;
    reference_function *reference;
    memcpy((void *)&reference, work->parameters, sizeof reference);
    reference(&(xover_work){.shape = work->shape, .arguments = work->arguments});
}

struct schedule reference_schedule(const struct description *description)
{
    struct schedule schedule = {.variant = description->variant_count};
    memcpy(schedule.parameters, (const void *)&description->kernel->reference,
           sizeof description->kernel->reference);
    return schedule;
}

xover_status reference_add(struct description *description)
{
    static const xover_variant REFERENCE = {.name = "reference", .function = run_reference};
    size_t count = description->variant_count;
    struct variant *variants = realloc(description->variants, (count + 1) * sizeof *variants);
    if (!variants)
        return fail_memory();
    variants[count] = (struct variant){
        .given = &REFERENCE, .threads_index = NONE, .tile_index = NONE, .stream_index = NONE};
    description->variants = variants;
    return XOVER_OK;
}
