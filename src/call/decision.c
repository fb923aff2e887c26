/* Writes a choice out as the public xover_decision. */
#include "src/call/stage.h"

#include "src/context/slot.h"

#include <string.h>

xover_status decision_write(const xover_context *ctx, const struct description *description,
                            const struct choice *choice, xover_decision *out)
{
    if (out->struct_size < sizeof *out)
        return check_struct("xover_decision", out, sizeof *out);
    *out = (xover_decision){.struct_size = out->struct_size,
                            .source = choice->source,
                            .variant = (uint32_t)choice->schedule.variant,
                            .predicted_ns = choice_ns(choice),
                            .upload_ns = choice->movement.upload_ns,
                            .run_ns = choice->run_ns,
                            .download_ns = choice->movement.download_ns,
                            .startup_ns = choice->startup_ns};
    memcpy(out->device, ctx->slots[choice->seat]->label, sizeof out->device);
    memcpy(out->parameters, choice->schedule.parameters, sizeof out->parameters);
    schedule_format(description, &choice->schedule, out->schedule);
    return XOVER_OK;
}
