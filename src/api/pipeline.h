/* What xover_call needs of a pipeline. */
#ifndef XOVER_API_PIPELINE_H
#define XOVER_API_PIPELINE_H

#include "src/runtime/call.h"

xover_status pipeline_record(xover_context *ctx, xover_pipeline *pipeline, const struct call *call);

#endif
