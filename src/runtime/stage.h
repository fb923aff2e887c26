/* A stage: one call of one kernel, alone or in a pipeline, from its arguments to its candidate. */
#ifndef XOVER_RUNTIME_STAGE_H
#define XOVER_RUNTIME_STAGE_H

#include "src/runtime/prepared_variant.h"
#include "src/runtime/thread_cache.h"

struct stage {
    const struct binding *binding;
    uint64_t shape[XOVER_MAX_DIMENSIONS];
    struct extents extents;

    bool is_forced, keep_on_stream;
    struct rule forced;
    uint64_t rule_key;
    uint32_t reuse;

    xover_value values[XOVER_MAX_ARGUMENTS];
    bool has_buffers, is_all_wrapped;
    struct device_state *home; /* of its wrapped device memory; NULL if it has none */

    struct choice choice;
    const struct prepared_variant *prepared; /* NULL for a CPU function */
    uint32_t shared; /* the arguments that the device is to use without a copy */
};

static inline const xover_variant *stage_variant(const struct stage *stage)
{
    return stage->binding->description->variants[stage->choice.schedule.variant].given;
}

/* ---- arguments.c ---- */

/* Checks the context, kernel, shape and options, which may be NULL. */
xover_status stage_begin(xover_context *ctx, const xover_kernel *kernel, const uint64_t *shape,
                         const xover_call_options *options, struct stage *out);

/* Checks and copies the arguments; `values` may be the stage's own. */
xover_status stage_take_arguments(xover_context *ctx, struct stage *stage,
                                  const xover_value *values);

/* Whether a host array with this stride can be the argument. */
bool stride_is_usable(const struct argument *argument, size_t stride, struct extent extent);

/* Refuses a struct that is smaller than ours, or whose further fields are in use. */
xover_status check_struct(const char *type, const void *given, size_t our_size);

/* ---- decide.c ---- */

/* The stage's question for this thread, which holds until the thread next enters its thread cache.
 */
struct inquiry {
    struct thread_cache *cache;
    struct situation situation;
    struct question question;
};

/* Sees where the stage's arrays are now; or, given a device, takes them to start and end there. */
xover_status inquire(xover_context *ctx, const struct stage *stage, int residency,
                     struct inquiry *out);

/* Answers a question, loading a driver if that is the only way to follow what forces it. */
xover_status answer(xover_context *ctx, const struct stage *stage, int residency,
                    struct inquiry *inquiry, struct choice *out);

/* Chooses the stage's candidate and makes it ready, starting a device if that is due. */
xover_status stage_decide(xover_context *ctx, struct stage *stage);

/* Chooses anew, on the CPU, after a failure elsewhere; counts and logs the fallback. */
xover_status stage_fall_back(xover_context *ctx, struct stage *stage);

/* Takes a candidate that is ready. */
void stage_take_choice(xover_context *ctx, struct stage *stage, const struct inquiry *inquiry,
                       const struct choice *choice);

enum start_outcome {
    START_DONE,    /* or it failed for good: either way, decide again */
    START_DEFERRED /* by the policy, or for lack of memory: use what is ready */
};

/* Pays a candidate's start-up, as far as the context's policy allows. */
enum start_outcome stage_start(xover_context *ctx, const struct stage *stage,
                               const struct choice *choice);

/* ---- decision.c ---- */

xover_status decision_write(const xover_context *ctx, const struct description *description,
                            const struct choice *choice, xover_decision *out);

/* ---- warm.c ---- */

void warm_in_background(struct device_state *device, const struct description *description,
                        const struct schedule *schedule);

#endif
