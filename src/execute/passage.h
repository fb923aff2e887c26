/* One call on its way through a device in parts. */
#ifndef XOVER_EXECUTE_PASSAGE_H
#define XOVER_EXECUTE_PASSAGE_H

#include "src/core/division.h"
#include "src/execute/task.h"
#include "src/memory/relay.h"

enum part_state {
    PART_INTACT,  /* none of its outputs has reached the caller's memory */
    PART_SPOILED, /* some may have */
    PART_DONE
};

/* The masks have a bit for each array but the inputs in place. */
struct passage {
    struct relay relay;
    struct task *task;
    struct part *part;
    struct division division;
    uint32_t arrays, inputs, outputs;

    /* What the arrays allow. */
    uint32_t resident; /* best used in the device's memory, where it is */
    uint32_t pageable; /* of the others */
    uint32_t in_place; /* the kernel is to work on host memory, the array's own or a block */
    uint32_t mappable; /* on the array's own */
    /* What each is given. One that is in none of these is whole on the device. */
    uint32_t mapped;  /* the kernel sees all of it in host memory */
    uint32_t carried; /* each part takes its piece from host memory, or back */
    uint32_t staged;  /* of those, by way of the slot's pinned block */
    uint32_t in_slot; /* the kernel finds its piece in the slot's device memory */

    xover_value values[XOVER_MAX_ARGUMENTS]; /* a carried array's are the host's */
    size_t partial_stride;                   /* 0 unless the parts' results are to be combined */
    char *partials;
    uint8_t *states; /* of each part */
    bool takes_turns;
    _Atomic bool has_launched;
    _Atomic uint64_t busy_ns; /* of all parts, when tracing */
};

/* Some arrays, as the run is to provide them on one device. */
struct provision {
    struct device_state *device;
    size_t count;
    struct need needs[XOVER_MAX_ARGUMENTS];
};

/* Divides the call, opens the relay's slots and provides the arrays that are not carried. */
xover_status passage_prepare(struct passage *passage, struct provision *on_host,
                             struct provision *on_device);

/* Also sets those arrays' values. */
xover_status passage_provide(struct passage *passage, struct device_state *device, uint32_t arrays,
                             struct provision *out);

/* The relay's steps, in carry.c. */
xover_status piece_start(struct relay *relay, struct slot *slot);
xover_status piece_send_back(struct relay *relay, struct slot *slot);
void piece_finish(struct relay *relay, struct slot *slot, bool is_done);

/* Gives each input in place the value of its output. */
void passage_fill_inputs_in_place(const struct passage *passage, xover_value *values);

#define FOR_EACH_BIT(index, mask)                                                                \
    for (size_t rest_ = (mask), index; rest_ && ((index) = (size_t)__builtin_ctzl(rest_), true); \
         rest_ &= rest_ - 1)

#endif
