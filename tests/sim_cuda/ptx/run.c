/* Runs a grid: block after block, and in a block each warp as far as its next barrier. */
#include "program.h"

#include <fenv.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* Warps are made on demand: without barriers, one serves the whole grid. */
struct warp_pool {
    struct warp warps[PTX_MAX_BLOCK_THREADS / WARP_LANES];
    size_t made;
    size_t waiting; /* the first so many are at the barrier */
};

void raise_fault(const struct instruction *in, struct warp *warp, unsigned lane,
                 enum ptx_fault fault, const char *format, ...)
{
    struct block *block = warp->block;
    if (block->fault)
        return;
    block->fault = fault;
    int length = snprintf(
        block->message, PTX_MESSAGE_BYTES,
        "%.100s, PTX line %u, thread %u of block (%u, %u, %u): ", block->kernel->name, in->line,
        warp->first_thread + lane, block->index[0], block->index[1], block->index[2]);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(block->message + length, PTX_MESSAGE_BYTES - (size_t)length, format, arguments);
    va_end(arguments);
}

static unsigned first_lane(uint32_t lanes)
{
    return (unsigned)__builtin_ctz(lanes);
}

void run_trap(const struct instruction *in, struct warp *warp, uint32_t lanes)
{
    raise_fault(in, warp, first_lane(lanes), (enum ptx_fault)in->mode, "%s",
                in->mode == PTX_FAULT_ASSERT ? "an assertion failed" : "it trapped");
}

static uint32_t guarded_lanes(const struct instruction *in, const struct warp *warp)
{
    const uint64_t *guard = warp->slots[in->guard];
    uint32_t lanes = 0;
    for (unsigned lane = WARP_LANES; lane-- > 0;)
        lanes = lanes * 2 + (uint32_t)(guard[lane] & 1);
    return in->guard_negated ? ~lanes : lanes;
}

static void park(struct warp *warp, uint32_t lanes, uint32_t next, uint32_t *state)
{
    *state |= lanes;
    FOR_EACH_LANE (lane, lanes)
        warp->next[lane] = next;
}

static uint32_t lanes_at(const struct warp *warp, uint32_t among, uint32_t position)
{
    uint32_t lanes = 0;
    FOR_EACH_LANE (lane, among)
        lanes |= (uint32_t)(warp->next[lane] == position) << lane;
    return lanes;
}

static uint32_t earliest_ready(const struct warp *warp)
{
    uint32_t earliest = UINT32_MAX;
    FOR_EACH_LANE (lane, warp->ready)
        if (warp->next[lane] < earliest)
            earliest = warp->next[lane];
    return earliest;
}

/* Runs each collective operation whose members have all arrived or exited. */
static void complete_collectives(struct warp *warp, const struct instruction *code)
{
    for (uint32_t unseen = warp->at_collective; unseen;) {
        uint32_t position = warp->next[first_lane(unseen)];
        uint32_t arrived = lanes_at(warp, unseen, position), complete = 0;
        const struct instruction *in = &code[position];
        FOR_EACH_LANE (lane, arrived) {
            uint32_t members = (uint32_t)warp->slots[in->members][lane] & warp->alive;
            if (!(members >> lane & 1))
                raise_fault(in, warp, lane, PTX_FAULT_SYNCHRONIZATION, "it is not in its own mask");
            complete |= (uint32_t)((members & ~arrived) == 0) << lane;
        }
        if (complete)
            in->run(in, warp, complete);
        warp->at_collective &= ~complete;
        park(warp, complete, position + 1, &warp->ready);
        unseen &= ~arrived;
    }
}

/* Runs lanes together until they part, wait, or catch up with other ready lanes. */
static void run_lanes(struct warp *warp, const struct instruction *code, uint32_t lanes,
                      uint32_t position)
{
    const uint32_t others = earliest_ready(warp);
    while (position < others && !warp->block->fault) {
        const struct instruction *in = &code[position];
        uint32_t taken = in->guard ? lanes & guarded_lanes(in, warp) : lanes;
        if (!taken) {
            position++;
        } else if (in->flow == FLOW_NEXT) {
            in->run(in, warp, taken);
            position++;
        } else if (in->flow == FLOW_BRANCH && taken == lanes) {
            position = in->target;
        } else {
            if (in->flow == FLOW_BRANCH)
                park(warp, taken, in->target, &warp->ready);
            else if (in->flow == FLOW_BARRIER)
                park(warp, taken, position, &warp->at_barrier);
            else if (in->flow == FLOW_COLLECTIVE)
                park(warp, taken, position, &warp->at_collective);
            else
                warp->alive &= ~taken;
            lanes &= ~taken;
            position++;
            break;
        }
    }
    park(warp, lanes, position, &warp->ready);
}

/* The lanes furthest behind go first, so that lanes which parted meet again. */
static void run_warp(struct warp *warp)
{
    const struct instruction *code = warp->block->kernel->program->instructions;
    while (warp->ready && !warp->block->fault) {
        uint32_t position = earliest_ready(warp);
        uint32_t lanes = lanes_at(warp, warp->ready, position);
        warp->ready &= ~lanes;
        run_lanes(warp, code, lanes, position);
        complete_collectives(warp, code);
    }
    if (warp->at_collective) {
        unsigned lane = first_lane(warp->at_collective);
        raise_fault(&code[warp->next[lane]], warp, lane, PTX_FAULT_SYNCHRONIZATION,
                    "it waits for lanes that never come");
    }
}

static void fill(struct warp *warp, int slot, uint64_t value)
{
    uint64_t *values = warp->slots[slot];
    for (size_t lane = 0; lane < WARP_LANES; lane++)
        values[lane] = value;
}

static bool make_warp(struct block *block, struct warp *warp)
{
    const struct program *program = block->kernel->program;
    size_t slot_count = program->constant_count + (size_t)program->slot_count;
    size_t bytes = slot_count * sizeof(slot_values) + WARP_LANES * block->kernel->local_bytes;
    slot_values *storage = malloc(bytes);
    if (!storage)
        return false;
    memset(storage, PTX_JUNK_BYTE, bytes);
    *warp = (struct warp){.block = block,
                          .slots = storage + program->constant_count,
                          .local = (unsigned char *)(storage + slot_count)};
    for (size_t i = 0; i < program->constant_count; i++)
        fill(warp, -1 - (int)i, program->constants[i]);
    for (int axis = 0; axis < 3; axis++) {
        fill(warp, SLOT_BLOCK_SIZE + axis, block->launch->block[axis]);
        fill(warp, SLOT_GRID_SIZE + axis, block->launch->grid[axis]);
    }
    fill(warp, SLOT_DYNAMIC_SHARED_BYTES, block->launch->dynamic_shared_bytes);
    for (unsigned lane = 0; lane < WARP_LANES; lane++) {
        warp->slots[SLOT_LANE][lane] = lane;
        warp->slots[SLOT_LOWER_LANES][lane] = (1U << lane) - 1;
    }
    return true;
}

static void start_warp(struct warp *warp, unsigned first_thread, unsigned threads_left)
{
    const unsigned *size = warp->block->launch->block;
    unsigned x = first_thread % size[0], y = first_thread / size[0] % size[1];
    unsigned z = first_thread / size[0] / size[1];
    for (unsigned lane = 0; lane < WARP_LANES; lane++) {
        warp->slots[SLOT_THREAD][lane] = x;
        warp->slots[SLOT_THREAD + 1][lane] = y;
        warp->slots[SLOT_THREAD + 2][lane] = z;
        if (++x < size[0])
            continue;
        x = 0;
        if (++y == size[1]) {
            y = 0;
            z++;
        }
    }
    for (int axis = 0; axis < 3; axis++)
        fill(warp, SLOT_BLOCK + axis, warp->block->index[axis]);
    fill(warp, SLOT_WARP, first_thread / WARP_LANES);
    memset(warp->next, 0, sizeof warp->next);
    warp->first_thread = first_thread;
    warp->alive = warp->ready = threads_left >= WARP_LANES ? ALL_LANES : (1U << threads_left) - 1;
}

/* As on a GPU, a thread that has exited counts as having arrived. */
static void release_barrier(struct block *block, struct warp_pool *pool, uint32_t position)
{
    const struct instruction *in = &block->kernel->program->instructions[position];
    uint64_t ayes = 0, threads = 0;
    for (struct warp *warp = pool->warps; warp < pool->warps + pool->waiting; warp++) {
        FOR_EACH_LANE (lane, warp->at_barrier) {
            if (warp->next[lane] != position)
                raise_fault(in, warp, lane, PTX_FAULT_SYNCHRONIZATION,
                            "it waits at another barrier than this");
            ayes += warp->slots[in->operands[1]][lane] & 1;
            threads++;
        }
    }
    uint64_t result = in->mode == BARRIER_ALL   ? ayes == threads
                      : in->mode == BARRIER_ANY ? ayes != 0
                                                : ayes;
    for (struct warp *warp = pool->warps; warp < pool->warps + pool->waiting; warp++) {
        fill(warp, in->operands[0], result);
        park(warp, warp->at_barrier, position + 1, &warp->ready);
        warp->at_barrier = 0;
    }
    block->barrier_time = ++block->time;
}

static void run_barrier_phases(struct block *block, struct warp_pool *pool)
{
    while (!block->fault) {
        const struct warp *first = pool->warps;
        while (first < pool->warps + pool->waiting && !first->at_barrier)
            first++;
        if (first == pool->warps + pool->waiting)
            return;
        release_barrier(block, pool, first->next[first_lane(first->at_barrier)]);
        for (size_t i = 0; i < pool->waiting; i++)
            run_warp(&pool->warps[i]);
    }
}

static void run_block(struct block *block, struct warp_pool *pool)
{
    const unsigned *size = block->launch->block;
    unsigned threads = size[0] * size[1] * size[2];
    block->barrier_time = ++block->time;
    pool->waiting = 0;
    for (unsigned first = 0; first < threads && !block->fault; first += WARP_LANES) {
        struct warp *warp = &pool->warps[pool->waiting];
        if (pool->waiting == pool->made) {
            if (!make_warp(block, warp)) {
                block->fault = PTX_FAULT_HOST_MEMORY;
                return;
            }
            pool->made++;
        }
        start_warp(warp, first, threads - first);
        run_warp(warp);
        pool->waiting += warp->at_barrier != 0;
    }
    run_barrier_phases(block, pool);
}

static bool next_block(struct block *block)
{
    for (int axis = 0; axis < 3; axis++) {
        if (++block->index[axis] < block->launch->grid[axis])
            return true;
        block->index[axis] = 0;
    }
    return false;
}

static void run_grid(struct block *block, size_t shared_bytes)
{
    struct warp_pool pool = {0};
    fenv_t callers_environment; /* it may flush denormals or trap, and must come back unchanged */
    fegetenv(&callers_environment);
    fesetenv(FE_DFL_ENV);
    do {
        memset(block->shared, PTX_JUNK_BYTE, shared_bytes);
        run_block(block, &pool);
    } while (!block->fault && next_block(block));
    fesetenv(&callers_environment);
    for (size_t i = 0; i < pool.made; i++)
        free(pool.warps[i].slots - block->kernel->program->constant_count);
}

enum ptx_fault ptx_run(const struct ptx_kernel *kernel, const struct ptx_launch *launch,
                       const struct ptx_memory *memory, char message[PTX_MESSAGE_BYTES])
{
    const struct program *program = kernel->program;
    size_t shared_bytes =
        program->shared[DYNAMIC_SHARED_VARIABLE].offset_bytes + launch->dynamic_shared_bytes;
    struct block block = {.kernel = kernel, .launch = launch, .memory = memory, .message = message};
    block.shared = malloc(shared_bytes + 1);
    block.race_cells =
        calloc(shared_bytes / program->race_cell_bytes + 1, sizeof *block.race_cells);
    if (block.shared && block.race_cells)
        run_grid(&block, shared_bytes);
    else
        block.fault = PTX_FAULT_HOST_MEMORY;
    if (block.fault == PTX_FAULT_HOST_MEMORY)
        snprintf(message, PTX_MESSAGE_BYTES, "the host has no memory left to run the kernel");
    free(block.shared);
    free(block.race_cells);
    return block.fault;
}
