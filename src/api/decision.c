/* Writes a choice out as the public xover_decision. */
#include "src/api/decision.h"

#include <string.h>

xover_status decision_write(const xover_context *ctx, const struct call *call,
                            const struct choice *choice, xover_decision *out)
{
    xover_decision whole = {.source = choice->source,
                            .variant = (uint32_t)choice->schedule.variant,
                            .predicted_ns = choice_ns(choice),
                            .upload_ns = choice->movement.upload_ns,
                            .run_ns = choice->run_ns,
                            .download_ns = choice->movement.download_ns,
                            .startup_ns = choice->startup_ns,
                            .adaptation = choice->adaptation,
                            .slowdown = choice->slowdown};
    memcpy(whole.device, ctx->devices.of[choice->device_id]->label, sizeof whole.device);
    memcpy(whole.parameters, choice->schedule.parameters, sizeof whole.parameters);
    schedule_format(call->binding->description, &choice->schedule, whole.schedule);
    return STRUCT_WRITE(xover_decision, &whole, out);
}
