/* Loads, stores and atomics, each checked for bounds, alignment and races on shared memory. */
#include "program.h"

#include <inttypes.h>

/* The region that the previous lane touched, which is usually the next lane's too. */
struct cursor {
    struct ptx_region region;
    enum space space;
};

static enum space space_of(uint64_t address)
{
    switch (address / WINDOW_BYTES * WINDOW_BYTES) {
    case SHARED_WINDOW:
        return SPACE_SHARED;
    case LOCAL_WINDOW:
        return SPACE_LOCAL;
    case PARAMETER_WINDOW:
        return SPACE_PARAMETER;
    default:
        return SPACE_GLOBAL;
    }
}

static struct ptx_region shared_region(const struct block *block, uint64_t address)
{
    const struct program *program = block->kernel->program;
    size_t index = (address - SHARED_WINDOW) / SHARED_VARIABLE_STRIDE;
    if (index >= program->shared_count)
        return (struct ptx_region){0};
    const struct shared_variable *variable = &program->shared[index];
    size_t bytes =
        index == DYNAMIC_SHARED_VARIABLE ? block->launch->dynamic_shared_bytes : variable->bytes;
    return (struct ptx_region){SHARED_WINDOW + index * SHARED_VARIABLE_STRIDE, bytes,
                               block->shared + variable->offset_bytes};
}

static struct cursor seek(const struct instruction *in, const struct warp *warp, uint64_t address)
{
    const struct block *block = warp->block;
    struct cursor cursor = {.space = space_of(address)};
    if (in->space != SPACE_GENERIC && in->space != cursor.space)
        return cursor;
    if (cursor.space == SPACE_SHARED)
        cursor.region = shared_region(block, address);
    else if (cursor.space == SPACE_LOCAL)
        cursor.region = (struct ptx_region){LOCAL_WINDOW, block->kernel->local_bytes, warp->local};
    else if (cursor.space == SPACE_PARAMETER)
        cursor.region = (struct ptx_region){PARAMETER_WINDOW, block->kernel->parameter_bytes,
                                            block->launch->parameters};
    else if (!block->memory->find(block->memory->owner, address, &cursor.region))
        cursor.region = (struct ptx_region){0};
    return cursor;
}

static inline bool contains(const struct ptx_region *region, uint64_t address, size_t bytes)
{
    uint64_t offset = address - region->address;
    return offset < region->bytes && bytes <= region->bytes - offset;
}

/* Where a lane's access lands, or NULL after raising a fault. */
static inline __attribute__((always_inline)) unsigned char *locate(const struct instruction *in,
                                                                   struct warp *warp, unsigned lane,
                                                                   size_t bytes,
                                                                   struct cursor *cursor)
{
    uint64_t address = warp->slots[in->address][lane] + in->offset_bytes;
    if (in->space == SPACE_SHARED)
        address = (uint32_t)address;
    if (address & (bytes - 1)) {
        raise_fault(in, warp, lane, PTX_FAULT_ALIGNMENT,
                    "the access of %zu bytes at 0x%" PRIx64 " is misaligned", bytes, address);
        return NULL;
    }
    if (!contains(&cursor->region, address, bytes)) {
        *cursor = seek(in, warp, address);
        if (!contains(&cursor->region, address, bytes)) {
            raise_fault(in, warp, lane, PTX_FAULT_ADDRESS,
                        "the access of %zu bytes at 0x%" PRIx64 " is out of bounds", bytes,
                        address);
            return NULL;
        }
    }
    size_t lane_offset = cursor->space == SPACE_LOCAL ? lane * cursor->region.bytes : 0;
    return cursor->region.data + lane_offset + (address - cursor->region.address);
}

static bool is_unordered(const struct warp *warp, struct shared_access earlier, unsigned thread)
{
    if (earlier.thread == thread || earlier.time < warp->block->barrier_time)
        return false;
    return earlier.thread / WARP_LANES != thread / WARP_LANES || earlier.time >= warp->barrier_time;
}

/* Lanes run in step here, which would hide a missing barrier; so the accesses are compared.
 * new_data is NULL for a load. Storing what is already there disturbs nobody. */
static void check_race(const struct instruction *in, struct warp *warp, unsigned lane,
                       const unsigned char *data, size_t bytes, const unsigned char *new_data)
{
    struct block *block = warp->block;
    size_t cell_bytes = block->kernel->program->race_cell_bytes;
    struct race_cell *cell = &block->race_cells[(size_t)(data - block->shared) / cell_bytes];
    struct shared_access now = {block->time, warp->first_thread + lane};
    bool changes = new_data && memcmp(data, new_data, bytes) != 0;
    for (size_t done = 0; done < bytes; done += cell_bytes, cell++) {
        const struct shared_access *rival = NULL;
        if ((changes || !new_data) && is_unordered(warp, cell->write, now.thread))
            rival = &cell->write;
        for (size_t i = 0; changes && i < COUNT_OF(cell->reads); i++)
            if (is_unordered(warp, cell->reads[i], now.thread))
                rival = &cell->reads[i];
        if (rival) {
            raise_fault(in, warp, lane, PTX_FAULT_SYNCHRONIZATION,
                        "it %s shared memory that thread %u %s, with no barrier between",
                        new_data ? "writes" : "reads", rival->thread,
                        rival == &cell->write ? "wrote" : "read");
        } else if (changes) {
            cell->write = now;
        } else if (!new_data) {
            if (cell->reads[0].thread != now.thread)
                cell->reads[1] = cell->reads[0];
            cell->reads[0] = now;
        }
    }
}

/* These two are inlined with a constant element size, which turns each memcpy into one move. */
static inline __attribute__((always_inline)) void
load(const struct instruction *in, struct warp *warp, uint32_t lanes, size_t element_bytes)
{
    struct cursor cursor = {0};
    size_t bytes = element_bytes * in->elements;
    FOR_EACH_LANE (lane, lanes) {
        const unsigned char *data = locate(in, warp, lane, bytes, &cursor);
        if (!data)
            return;
        if (cursor.space == SPACE_SHARED && !in->may_race)
            check_race(in, warp, lane, data, bytes, NULL);
        for (unsigned i = 0; i < in->elements; i++) {
            uint64_t value = 0;
            memcpy(&value, data + i * element_bytes, element_bytes);
            warp->slots[in->operands[i]][lane] = widen(in->type, value);
        }
    }
}

static inline __attribute__((always_inline)) void
store(const struct instruction *in, struct warp *warp, uint32_t lanes, size_t element_bytes)
{
    struct cursor cursor = {0};
    size_t bytes = element_bytes * in->elements;
    FOR_EACH_LANE (lane, lanes) {
        unsigned char *data = locate(in, warp, lane, bytes, &cursor);
        if (!data)
            return;
        unsigned char staged[MAX_VECTOR_ELEMENTS * sizeof(uint64_t)];
        bool checked = cursor.space == SPACE_SHARED && !in->may_race;
        unsigned char *to = checked ? staged : data;
        for (unsigned i = 0; i < in->elements; i++)
            memcpy(to + i * element_bytes, &warp->slots[in->operands[i]][lane], element_bytes);
        if (checked) {
            check_race(in, warp, lane, data, bytes, staged);
            memcpy(data, staged, bytes);
        }
    }
}

void run_load(const struct instruction *in, struct warp *warp, uint32_t lanes)
{
    if (in->type.bits == 8)
        load(in, warp, lanes, 1);
    else if (in->type.bits == 16)
        load(in, warp, lanes, 2);
    else if (in->type.bits == 32)
        load(in, warp, lanes, 4);
    else
        load(in, warp, lanes, 8);
}

void run_store(const struct instruction *in, struct warp *warp, uint32_t lanes)
{
    if (in->type.bits == 8)
        store(in, warp, lanes, 1);
    else if (in->type.bits == 16)
        store(in, warp, lanes, 2);
    else if (in->type.bits == 32)
        store(in, warp, lanes, 4);
    else
        store(in, warp, lanes, 8);
}

/* A kernel's parameter at a constant address is the same in every lane: load it once. */
void run_load_parameter(const struct instruction *in, struct warp *warp, uint32_t lanes)
{
    if (lanes != ALL_LANES) {
        run_load(in, warp, lanes);
        return;
    }
    run_load(in, warp, 1);
    for (unsigned i = 0; i < in->elements; i++) {
        uint64_t *values = warp->slots[in->operands[i]], first = values[0];
        for (size_t lane = 0; lane < WARP_LANES; lane++)
            values[lane] = first;
    }
}

void run_atomic(const struct instruction *in, struct warp *warp, uint32_t lanes)
{
    struct cursor cursor = {0};
    size_t bytes = in->type.bits / 8;
    struct instruction update = *in;
    update.operands[0] = update.operands[1] = SLOT_SCRATCH;
    FOR_EACH_LANE (lane, lanes) {
        unsigned char *data = locate(in, warp, lane, bytes, &cursor);
        if (!data)
            return;
        uint64_t old = 0;
        memcpy(&old, data, bytes);
        warp->slots[SLOT_SCRATCH][lane] = old;
        in->inner(&update, warp, 1U << lane);
        memcpy(data, &warp->slots[SLOT_SCRATCH][lane], bytes);
        warp->slots[in->operands[0]][lane] = old;
    }
}
