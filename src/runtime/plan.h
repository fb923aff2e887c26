/* A plan: the parts that a call or a pipeline runs as, each decided and prepared. */
#ifndef XOVER_RUNTIME_PLAN_H
#define XOVER_RUNTIME_PLAN_H

#include "src/memory/run.h"
#include "src/runtime/inquiry.h"

/* A checked call on one device, with views of the arrays. Its route may divide it further. */
struct part {
    const struct call *call;
    struct use *uses[XOVER_MAX_ARGUMENTS]; /* by argument, while the plan runs */
    struct choice choice;
    const struct prepared_variant *prepared; /* NULL for a CPU function */
    uint32_t shared;    /* the arguments that the device is to use without a copy */
    size_t piece_count; /* that its latest run was divided into; 0 if it ran whole */
};

struct plan {
    struct part *parts;
    size_t part_count;
    /* Unless set, planning fails with XOVER_ERROR_CANCELLED where it would have to wait for a
     * driver or a compiler. */
    bool may_start;
    /* What the context's policy would have started in the background; NULL if nothing. */
    const struct description *to_warm;
    struct choice warm_choice;
};

static inline const struct description *part_description(const struct part *part)
{
    return part->call->binding->description;
}

static inline const xover_variant *part_variant(const struct part *part)
{
    return part_description(part)->variants[part->choice.schedule.variant].given;
}

/* Its choice, with the parts that it really ran in. */
static inline struct choice part_as_run(const struct part *part)
{
    struct choice choice = part->choice;
    if (choice.device_id != CPU_ID && (choice.schedule.route.parts || part->piece_count > 1))
        choice.schedule.route.parts = part->piece_count ? (uint32_t)part->piece_count : 1;
    return choice;
}

/* Between the rows of an array's copy on a device. */
size_t part_stride(const struct part *part, size_t argument, size_t device_id);

/* An array as a device sees it, once the run has provided it. */
static inline xover_value part_view(const struct part *part, size_t argument, size_t device_id,
                                    const struct need *need)
{
    return xover_rows(need->memory, need->is_repacked ? part->call->extents.of[argument].row_bytes
                                                      : part_stride(part, argument, device_id));
}

/* As variant_prepare, and pins the blocks that the schedule's route stages through. */
xover_status schedule_prepare(xover_context *ctx, struct device_state *device,
                              const struct description *description,
                              const struct schedule *schedule, const struct prepared_variant **out);

/* Has the run hold every part's arrays. */
xover_status plan_hold_arrays(struct plan *plan, struct run *run);

/* One for each of the part's uses, however many arguments it is. Returns how many. */
size_t part_list_needs(const struct part *part, struct need needs[XOVER_MAX_ARGUMENTS]);

/* Decides a part and prepares it, starting a device if that is due. */
xover_status plan_part(xover_context *ctx, struct plan *plan, struct part *part);

/* Gives it a candidate that a graph can hold as it is, on its wrapped memory's device. */
xover_status plan_part_for_capture(xover_context *ctx, struct part *part);

/* Chooses anew, on the CPU, after a failure elsewhere; counts and logs the fallback. */
xover_status part_fall_back(xover_context *ctx, struct part *part);

/* Takes a candidate that is ready. */
void part_take_choice(xover_context *ctx, struct part *part, const struct inquiry *inquiry,
                      const struct choice *choice);

enum start_outcome {
    START_DONE,     /* or it failed for good: either way, decide again */
    START_DEFERRED, /* by the policy, or for lack of memory: use what is ready */
    START_REFUSED   /* by the plan */
};

/* Pays a candidate's start-up, as far as the context's policy allows. */
enum start_outcome plan_start(xover_context *ctx, struct plan *plan, const struct call *call,
                              struct choice choice);

#endif
