/* Operations across the lanes of a warp. They run once all of their members have arrived. */
#include "program.h"

enum {
    SHUFFLE_UP,
    SHUFFLE_DOWN,
    SHUFFLE_BUTTERFLY,
    SHUFFLE_INDEX,
    VOTE_ALL,
    VOTE_ANY,
    VOTE_UNIFORM,
    VOTE_BALLOT,
    REDUCE_ADD,
    REDUCE_MINIMUM,
    REDUCE_MAXIMUM,
    REDUCE_AND,
    REDUCE_OR,
    REDUCE_XOR,
};

static uint32_t members_of(const struct instruction *in, const struct warp *warp, unsigned lane)
{
    return (uint32_t)warp->slots[in->members][lane] & warp->alive;
}

/* The lane to read from, or -1 if that lies outside the reader's segment. */
static int shuffle_source(unsigned mode, int lane, int amount, uint64_t control)
{
    int segment = (int)(control >> 8 & 31);
    int bound = (lane & segment) | ((int)(control & 31) & ~segment);
    if (mode == SHUFFLE_UP)
        return lane - amount >= bound ? lane - amount : -1;
    int source = mode == SHUFFLE_DOWN        ? lane + amount
                 : mode == SHUFFLE_BUTTERFLY ? lane ^ amount
                                             : (lane & segment) | (amount & ~segment);
    return source <= bound ? source : -1;
}

static void run_shuffle(const struct instruction *in, struct warp *warp, uint32_t lanes)
{
    const uint64_t junk = PTX_JUNK_BYTE * UINT64_C(0x01010101);
    slot_values values;
    memcpy(values, warp->slots[in->operands[1]], sizeof values);
    FOR_EACH_LANE (lane, lanes) {
        int amount = (int)(warp->slots[in->operands[2]][lane] & 31);
        int source =
            shuffle_source(in->mode, (int)lane, amount, warp->slots[in->operands[3]][lane]);
        unsigned from = source < 0 ? lane : (unsigned)source;
        bool takes_part = members_of(in, warp, lane) >> from & 1;
        warp->slots[in->operands[0]][lane] = takes_part ? values[from] : junk;
        warp->slots[in->second_result][lane] = source >= 0;
    }
}

static void run_vote(const struct instruction *in, struct warp *warp, uint32_t lanes)
{
    uint32_t votes = 0;
    FOR_EACH_LANE (lane, lanes)
        votes |= (uint32_t)(warp->slots[in->operands[1]][lane] & 1) << lane;
    FOR_EACH_LANE (lane, lanes) {
        uint32_t members = members_of(in, warp, lane), ayes = votes & members;
        warp->slots[in->operands[0]][lane] = in->mode == VOTE_BALLOT ? ayes
                                             : in->mode == VOTE_ALL  ? ayes == members
                                             : in->mode == VOTE_ANY  ? ayes != 0
                                                                     : !ayes || ayes == members;
    }
}

static void run_match(const struct instruction *in, struct warp *warp, uint32_t lanes)
{
    slot_values values;
    memcpy(values, warp->slots[in->operands[1]], sizeof values);
    FOR_EACH_LANE (lane, lanes) {
        uint32_t same = 0;
        FOR_EACH_LANE (other, members_of(in, warp, lane))
            same |= (uint32_t)(((values[other] ^ values[lane]) & in->type.mask) == 0) << other;
        warp->slots[in->operands[0]][lane] = same;
    }
}

static uint64_t combine(const struct instruction *in, uint64_t a, uint64_t b)
{
    switch (in->mode) {
    case REDUCE_ADD:
        return a + b;
    case REDUCE_MINIMUM:
        return is_less(in->type, a, b) ? a : b;
    case REDUCE_MAXIMUM:
        return is_less(in->type, a, b) ? b : a;
    case REDUCE_AND:
        return a & b;
    case REDUCE_OR:
        return a | b;
    default:
        return a ^ b;
    }
}

static void run_reduce(const struct instruction *in, struct warp *warp, uint32_t lanes)
{
    slot_values values;
    memcpy(values, warp->slots[in->operands[1]], sizeof values);
    FOR_EACH_LANE (lane, lanes) {
        uint64_t total = values[lane];
        FOR_EACH_LANE (other, members_of(in, warp, lane) & ~(1U << lane))
            total = combine(in, total, values[other]);
        warp->slots[in->operands[0]][lane] = total;
    }
}

static void run_warp_barrier(const struct instruction *in, struct warp *warp, uint32_t lanes)
{
    (void)in;
    (void)lanes;
    warp->barrier_time = ++warp->block->time;
}

void run_active_mask(const struct instruction *in, struct warp *warp, uint32_t lanes)
{
    FOR_EACH_LANE (lane, lanes)
        warp->slots[in->operands[0]][lane] = lanes;
}

const struct operation *find_collective_operation(const char *name)
{
    static const struct operation table[] = {
        {"shfl.sync.up", run_shuffle, 3, SHUFFLE_UP},
        {"shfl.sync.down", run_shuffle, 3, SHUFFLE_DOWN},
        {"shfl.sync.bfly", run_shuffle, 3, SHUFFLE_BUTTERFLY},
        {"shfl.sync.idx", run_shuffle, 3, SHUFFLE_INDEX},
        {"vote.sync.all", run_vote, 1, VOTE_ALL},
        {"vote.sync.any", run_vote, 1, VOTE_ANY},
        {"vote.sync.uni", run_vote, 1, VOTE_UNIFORM},
        {"vote.sync.ballot", run_vote, 1, VOTE_BALLOT},
        {"match.any.sync", run_match, 1, 0},
        {"redux.sync.add", run_reduce, 1, REDUCE_ADD},
        {"redux.sync.min", run_reduce, 1, REDUCE_MINIMUM},
        {"redux.sync.max", run_reduce, 1, REDUCE_MAXIMUM},
        {"redux.sync.and", run_reduce, 1, REDUCE_AND},
        {"redux.sync.or", run_reduce, 1, REDUCE_OR},
        {"redux.sync.xor", run_reduce, 1, REDUCE_XOR},
        {"bar.warp.sync", run_warp_barrier, 0, 0},
    };
    return find_operation(table, COUNT_OF(table), name);
}
