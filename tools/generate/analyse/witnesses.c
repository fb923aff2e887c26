/* Runs real items at a small shape, to catch them in a conflict or another fault. */
#include "tools/generate/analyse/analyse.h"

#include <inttypes.h>
#include <string.h>

enum {
    SMALL_SIZE = 16,
    LARGEST_SIZE = 1 << 26,
    LEAST_SIDE = 3, /* a first, an inner and a last item */
    MAX_ITEMS = 512,
    MAX_ACCESSES = 6000,
    MAX_COVERED_BYTES = 1 << 16
};

enum certainty {
    DOUBTFUL,
    BY_DATA, /* it happens if what the arrays hold says so */
    CERTAIN
};

struct sample {
    struct run *run;
    bool is_whole; /* every item ran */
};

static bool find_shape(const struct kernel *kernel, int64_t size, int64_t *shape)
{
    for (; size <= LARGEST_SIZE; size *= 2) {
        bool is_good = series_shape_at(kernel, size, shape);
        for (size_t i = 0; i < kernel->index_count; i++) {
            const struct formula *count = index_count_of(kernel, i);
            is_good &= formula_is_constant(count) || formula_value(count, shape) >= LEAST_SIDE;
        }
        if (is_good)
            return true;
    }
    return false;
}

static struct sample take_sample(const struct kernel *kernel, int64_t size)
{
    int64_t shape[SLOT_COUNT] = {0}, done = 0;
    const int64_t items =
        find_shape(kernel, size, shape) ? formula_value(items_of(kernel), shape) : -1;
    struct run *run = start_run(kernel, FOR_ONE_ITEM, shape);
    for (; done < items && done < MAX_ITEMS && run->accesses.count < MAX_ACCESSES &&
           !run->has_given_up;
         done++) {
        int64_t left = done;
        for (size_t i = 0; i < kernel->index_count; i++) {
            const int64_t count = formula_value(index_count_of(kernel, i), shape);
            run->item[i] = formula_value(kernel->firsts[i], shape) + left % count;
            left /= count;
        }
        const size_t before = run->accesses.count;
        run_item(run);
        run->accesses.count = run->has_given_up ? before : run->accesses.count;
    }
    return (struct sample){run, done == items && !run->has_given_up};
}

static enum certainty certainty_of(const struct access *access)
{
    for (const struct guard *guard = access->guards; guard; guard = guard->outer)
        if (!guard->test->traits.is_tainted)
            return DOUBTFUL;
    return access->guards ? BY_DATA : CERTAIN;
}

static bool is_placed(const struct access *access)
{
    return poly_is_constant(access->row) && poly_is_constant(access->offset);
}

static bool overlap(const struct access *a, const struct access *b)
{
    if (poly_compare(a->row, b->row) != 0)
        return false;
    if (!is_placed(a) || !is_placed(b))
        return !a->row->traits.is_varying && !a->offset->traits.is_varying &&
               poly_compare(a->offset, b->offset) == 0;
    return a->offset->constant < b->offset->constant + (int64_t)b->bytes &&
           b->offset->constant < a->offset->constant + (int64_t)a->bytes;
}

static bool is_same_item(const struct access *a, const struct access *b)
{
    return memcmp(a->item, b->item, sizeof a->item) == 0;
}

static const char *item_text(const struct kernel *kernel, const struct access *access)
{
    struct text text = {0};
    FOR_EACH (struct parameter, index, kernel->parameters)
        if (index->role == ROLE_INDEX)
            text_add(&text, "%s%s = %" PRId64, text.length ? ", " : "(", index->name,
                     access->item[index->position]);
    return formatted("%s)", text_string(&text));
}

static const char *element_text(const struct access *access)
{
    const struct parameter *array = access->array;
    if (!is_placed(access))
        return formatted("an element of '%s'", array->name);
    const int64_t element = access->offset->constant / (int64_t)array->type->bytes;
    if (array->rank > 2)
        return formatted("element %" PRId64 " of row %" PRId64 " of '%s'", element,
                         access->row->constant, array->name);
    return formatted("%s%s[%" PRId64 "]", array->name,
                     has_rows(array) ? formatted("[%" PRId64 "]", access->row->constant) : "",
                     element);
}

static _Noreturn void refuse_conflict(const struct kernel *kernel, const struct access *write,
                                      const struct access *other, bool is_certain)
{
    const char *name = write->array->name;
    const char *way_out = "each item must keep to its own elements";
    if (other->array != write->array)
        way_out = "so the two cannot be one array; leave out in_place";
    else if (other->node->kind == NODE_ASSIGN &&
             (other->node->operation == ADD || other->node->operation == SUBTRACT))
        way_out = formatted(
            "add to it with the clause accumulate(%s), or return a value with reduce(+)", name);
    else if (other->access == XOVER_READ)
        way_out = formatted(
            "read the old values from a const array, or sum with += and accumulate(%s)", name);
    refuse(other->node->place, "items run at once, but item %s %s %s, which item %s writes%s; %s%s",
           item_text(kernel, other), other->access == XOVER_READ ? "reads" : "writes",
           element_text(other), item_text(kernel, write),
           other->array == write->array ? "" : " in place", way_out,
           is_certain
               ? ""
               : formatted(". If the data keeps them apart, promise so with unique(%s)", name));
}

void run_in_order(struct kernel *kernel, struct parameter *output, struct place store,
                  const char *why)
{
    if (!output->is_ordered)
        warn(store,
             "%s, so the items of '%s' run one after another; if no two store to one "
             "element, promise so with unique(%s)",
             why, kernel->name, output->name);
    kernel->is_ordered = output->is_ordered = true;
    output->access = XOVER_READ_WRITE;
}

static void judge_pair(struct kernel *kernel, struct parameter *output, const struct access *write,
                       const struct access *other)
{
    const enum certainty one = certainty_of(write), two = certainty_of(other);
    if (one == CERTAIN && two == CERTAIN)
        refuse_conflict(kernel, write, other, true);
    if (one == DOUBTFUL || two == DOUBTFUL || output->is_unique || output->is_ordered)
        return;
    if (write->access == XOVER_WRITE && other->access == XOVER_WRITE)
        run_in_order(kernel, output, write->node->place, "the data says which items store here");
    else if (one == CERTAIN || two == CERTAIN || other->access == XOVER_READ_WRITE)
        refuse_conflict(kernel, write, other, false);
}

static void seek_conflicts(struct kernel *kernel, const struct run *run, struct parameter *output)
{
    struct list own = {0};
    FOR_EACH (struct access, access, run->accesses)
        if (is_on(access, output))
            list_add(&own, access);
    FOR_EACH (struct access, other, own)
        FOR_EACH (struct access, write, own)
            if (write->access & XOVER_WRITE && write->array == output &&
                !is_same_item(write, other) && overlap(write, other))
                judge_pair(kernel, output, write, other);
}

static void seek_early_reads(const struct run *run, const struct parameter *output)
{
    struct list writes = {0};
    FOR_EACH (struct access, access, run->accesses) {
        if (access->array != output)
            continue;
        bool may_be_written = false;
        writes.count = writes.count && is_same_item(writes.items[0], access) ? writes.count : 0;
        FOR_EACH (struct access, write, writes)
            may_be_written |= !is_placed(write) || !is_placed(access) || overlap(write, access);
        if (access->access & XOVER_READ && !may_be_written && certainty_of(access) == CERTAIN)
            refuse(access->node->place,
                   "item %s reads %s before it has written it, so it must be inout(%s)",
                   item_text(run->kernel, access), element_text(access), output->name);
        if (access->access & XOVER_WRITE)
            list_add(&writes, access);
    }
}

static int64_t row_bytes_of(const struct run *run, const struct parameter *array)
{
    return formula_value(elements_of(array), run->shape) * (int64_t)array->type->bytes;
}

static bool is_inside(const struct run *run, const struct access *access)
{
    const int64_t row = access->row->constant, offset = access->offset->constant;
    return row >= 0 &&
           row < formula_value(rows_of(access->array, access->array->rank), run->shape) &&
           offset >= 0 && offset <= row_bytes_of(run, access->array) - (int64_t)access->bytes;
}

static void seek_overruns(const struct run *run)
{
    FOR_EACH (struct access, access, run->accesses) {
        if (!access->guards && is_placed(access) && !is_inside(run, access)) {
            warn(access->node->place, "item %s touches %s, which is outside the array's extents",
                 item_text(run->kernel, access), element_text(access));
            return;
        }
    }
}

/* Devices are not sent what an `out` array held, so what no item writes would be lost. */
static void seek_gaps(const struct run *run, struct parameter *output)
{
    const int64_t row_bytes = row_bytes_of(run, output);
    const double bytes =
        (double)row_bytes * (double)formula_value(rows_of(output, output->rank), run->shape);
    if (bytes > MAX_COVERED_BYTES || bytes <= 0)
        return;
    char *is_written = allocate((size_t)bytes, 1);
    FOR_EACH (struct access, write, run->accesses) {
        if (write->array != output || !(write->access & XOVER_WRITE))
            continue;
        if (!is_placed(write) || !is_inside(run, write))
            return;
        memset(is_written + write->row->constant * row_bytes + write->offset->constant, 1,
               write->bytes);
    }
    const struct list leaves = leaves_of(output->type);
    for (int64_t at = 0; at < (int64_t)bytes; at += (int64_t)output->type->bytes) {
        FOR_EACH (struct leaf, leaf, leaves) {
            if (is_written[at + (int64_t)leaf->offset])
                continue;
            const struct access gap = {.array = output,
                                       .row = poly_constant(at / row_bytes),
                                       .offset = poly_constant(at % row_bytes)};
            warn(output->place, "no item writes %s%s, so it is taken as inout(%s)",
                 element_text(&gap), leaf->path, output->name);
            output->access = XOVER_READ_WRITE;
            return;
        }
    }
}

void seek_witnesses(struct kernel *kernel, uint32_t unproved)
{
    /* A fault counts only at a size that the author would have calibrated. */
    const struct sample small = take_sample(kernel, SMALL_SIZE);
    const struct sample real = kernel->min_size->real > SMALL_SIZE
                                   ? take_sample(kernel, (int64_t)kernel->min_size->real)
                                   : small;
    FOR_EACH (struct parameter, output, kernel->parameters) {
        if (output->role == ROLE_ARRAY && unproved & bit_of(output))
            seek_conflicts(kernel, real.run, output);
        if (output->access == XOVER_WRITE)
            seek_early_reads(real.run, output);
        if (output->access == XOVER_WRITE && small.is_whole)
            seek_gaps(small.run, output);
    }
    seek_overruns(real.run);
}
