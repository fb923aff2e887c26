/* Writes a choice out as the public xover_decision. */
#ifndef XOVER_API_DECISION_H
#define XOVER_API_DECISION_H

#include "src/runtime/call.h"

xover_status decision_write(const xover_context *ctx, const struct call *call,
                            const struct choice *choice, xover_decision *out);

#endif
