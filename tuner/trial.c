/* The data of one verified call, and the comparison of what a candidate made of it. */
#include "tuner/trial.h"

#include "src/core/status.h"
#include "tuner/inputs.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    GUARD_BYTES = 4096, /* a work-group of 1,024 floats that lacks its bounds check stays inside */
    ALIGNMENT_BYTES = 128,
    MAX_SKEW_ELEMENTS = 7
};

/* Where NaN is right, the poison is a number that no code arrives at by accident. */
static const float POISON_FOR_NAN = -12345.678f;

#define refute(...) (set_message(__VA_ARGS__), false)

static const unsigned char *row_of(const struct trial_array *array, const unsigned char *block,
                                   size_t row)
{
    return block + array->offset + row * array->stride;
}

static size_t skew_bytes(const struct argument *argument, uint64_t *state)
{
    return argument->element_bytes * (size_t)(1 + random_next(state) % MAX_SKEW_ELEMENTS);
}

bool trial_has_special_values(const struct trial *trial)
{
    const xover_kernel *kernel = trial->description->kernel;
    bool is_exact = kernel->absolute_tolerance == 0 && kernel->relative_tolerance == 0;
    return trial->setting.special && (kernel->special_values || is_exact);
}

/* Guard bytes are random, so that copying one array's into another's shows. */
static bool make_array(struct trial *trial, size_t index, uint64_t *state)
{
    const struct argument *argument = &trial->description->arguments[index];
    const struct extent *extent = &trial->extents.of[index];
    struct trial_array *array = &trial->arrays[index];
    bool padded = trial->setting.padded && argument->given->rows;
    array->offset = GUARD_BYTES + (trial->setting.unaligned ? skew_bytes(argument, state) : 0);
    array->stride = extent->row_bytes + (padded ? skew_bytes(argument, state) : 0);
    size_t bytes = array->offset + array->stride * extent->rows + GUARD_BYTES;
    array->bytes = (bytes + ALIGNMENT_BYTES - 1) / ALIGNMENT_BYTES * ALIGNMENT_BYTES;
    array->before = aligned_alloc(ALIGNMENT_BYTES, array->bytes);
    array->expected = aligned_alloc(ALIGNMENT_BYTES, array->bytes);
    array->actual = aligned_alloc(ALIGNMENT_BYTES, array->bytes);
    if (!array->before || !array->expected || !array->actual)
        return false;
    random_bytes(state, array->actual, array->bytes);
    if (!(argument->given->access & XOVER_READ))
        return true;
    size_t count = extent->row_bytes / argument->element_bytes;
    for (size_t row = 0; row < extent->rows; row++) {
        void *elements = array->actual + array->offset + row * array->stride;
        inputs_fill(argument->given, elements, count, state);
        if (trial_has_special_values(trial))
            inputs_add_denormals(argument->given, elements, count, state);
        if (trial->setting.special && trial->description->kernel->special_values)
            inputs_add_special(argument->given, elements, count, state);
    }
    return true;
}

static bool make_arguments(struct trial *trial)
{
    const struct description *description = trial->description;
    uint64_t state = trial->setting.seed;
    for (size_t i = 0; i < description->argument_count; i++) {
        const xover_argument *given = description->arguments[i].given;
        trial->arrays[i].output = NONE;
        if (!given->access)
            trial->arguments[i] = inputs_scalar(given, &state);
        else if (argument_owner(description, trial->setting.shape, i) == i &&
                 !make_array(trial, i, &state))
            return false;
    }
    for (size_t i = 0; i < description->argument_count; i++) {
        const xover_argument *given = description->arguments[i].given;
        struct trial_array *array =
            &trial->arrays[argument_owner(description, trial->setting.shape, i)];
        if (array->bytes)
            trial->arguments[i] =
                xover_rows(array->actual + array->offset, given->rows ? array->stride : 0);
        if (given->access & XOVER_WRITE)
            array->output = (int)i;
    }
    return true;
}

/* The numbers of a row, one by one: an argument's elements, or its structs' members. */
struct numbers {
    const char *members, *rest;
    struct member_run run;
    size_t at, row_bytes;
};

static struct numbers numbers_of(const struct trial *trial, size_t index)
{
    const struct argument *argument = &trial->description->arguments[index];
    const char *members = trial->description->extended.uses[index].members;
    return (struct numbers){
        members,
        "",
        {argument->given->type, members ? 1 : SIZE_MAX, argument->element_bytes},
        -argument->element_bytes,
        trial->extents.of[index].row_bytes};
}

static bool next_number(struct numbers *numbers)
{
    do {
        numbers->at += numbers->run.bytes_each;
        if (--numbers->run.count == 0) {
            numbers->rest = *numbers->rest ? numbers->rest : numbers->members;
            members_next(&numbers->rest, &numbers->run);
        }
        if (numbers->at + numbers->run.bytes_each > numbers->row_bytes)
            return false;
    } while (!numbers->run.type);
    return true;
}

/* Each element starts as something that cannot pass for its expected value. */
static void poison(struct trial *trial, size_t index)
{
    const struct extent *extent = &trial->extents.of[index];
    const bool has_floats = type_is_float(trial->description->arguments[index].given->type) ||
                            trial->description->extended.uses[index].members;
    struct trial_array *array = &trial->arrays[index];
    for (size_t row = 0; row < extent->rows; row++) {
        unsigned char *before = array->before + array->offset + row * array->stride;
        const unsigned char *expected = row_of(array, array->expected, row);
        for (size_t i = 0; i < extent->row_bytes; i++)
            before[i] = expected[i] ^ 0x80;
        for (struct numbers numbers = numbers_of(trial, index);
             has_floats && next_number(&numbers);) {
            const size_t at = numbers.at;
            if (numbers.run.type == XOVER_F32)
                *(float *)(before + at) =
                    isnan(*(const float *)(expected + at)) ? POISON_FOR_NAN : NAN;
            else if (numbers.run.type == XOVER_F64)
                *(double *)(before + at) =
                    isnan(*(const double *)(expected + at)) ? POISON_FOR_NAN : NAN;
        }
    }
}

static void run_reference(struct trial *trial)
{
    const struct description *description = trial->description;
    const xover_kernel *kernel = description->kernel;
    bool has_work = !trial->extents.is_empty;
    for (size_t i = 0; i < description->argument_count; i++)
        if (trial->arrays[i].bytes)
            memcpy(trial->arrays[i].before, trial->arrays[i].actual, trial->arrays[i].bytes);
    if (has_work)
        kernel->reference(
            &(xover_work){.shape = trial->setting.shape, .arguments = trial->arguments});
    for (size_t i = 0; i < description->argument_count; i++) {
        if (!trial->arrays[i].bytes)
            continue;
        memcpy(trial->arrays[i].expected, trial->arrays[i].actual, trial->arrays[i].bytes);
        if (description->arguments[i].given->access == XOVER_WRITE)
            poison(trial, i);
    }
}

xover_status trial_create_inputs(const struct description *description,
                                 const struct trial_setting *setting, struct trial **out)
{
    struct trial *trial = calloc(1, sizeof *trial);
    *out = NULL;
    if (!trial)
        return fail_memory();
    trial->description = description;
    trial->setting = *setting;
    xover_status status = shape_extents(description, setting->shape, &trial->extents);
    if (status == XOVER_OK && !make_arguments(trial))
        status = fail_memory();
    if (status != XOVER_OK) {
        trial_destroy(trial);
        return status;
    }
    if (!trial->extents.is_empty && description->kernel->generate)
        description->kernel->generate(setting->shape, trial->arguments, setting->seed);
    *out = trial;
    return XOVER_OK;
}

xover_status trial_create(const struct description *description,
                          const struct trial_setting *setting, struct trial **out)
{
    xover_status status = trial_create_inputs(description, setting, out);
    if (*out)
        run_reference(*out);
    return status;
}

void trial_destroy(struct trial *trial)
{
    if (!trial)
        return;
    for (size_t i = 0; i < XOVER_MAX_ARGUMENTS; i++) {
        free(trial->arrays[i].before);
        free(trial->arrays[i].expected);
        free(trial->arrays[i].actual);
    }
    free(trial);
}

void trial_reset(struct trial *trial)
{
    for (size_t i = 0; i < XOVER_MAX_ARGUMENTS; i++)
        if (trial->arrays[i].bytes)
            memcpy(trial->arrays[i].actual, trial->arrays[i].before, trial->arrays[i].bytes);
}

static bool is_within_tolerance(const xover_kernel *kernel, xover_type type, long double actual,
                                long double expected)
{
    if (actual == expected || (isnan(actual) && isnan(expected)))
        return true;
    if (!isfinite(actual) || !isfinite(expected))
        return false;
    /* Denormals lie no closer together than the smallest normal numbers do. */
    long double scale = fmaxl(fabsl(expected), type == XOVER_F32 ? FLT_MIN : DBL_MIN);
    long double relative = type_is_float(type) ? kernel->relative_tolerance * scale : 0;
    return fabsl(actual - expected) <= kernel->absolute_tolerance + relative;
}

static bool compare_row(const struct trial *trial, const struct trial_array *array, size_t row)
{
    const struct argument *argument = &trial->description->arguments[array->output];
    const xover_argument *given = argument->given;
    size_t row_bytes = trial->extents.of[array->output].row_bytes;
    const unsigned char *actual = row_of(array, array->actual, row);
    const unsigned char *expected = row_of(array, array->expected, row);
    if (memcmp(actual, expected, row_bytes) == 0)
        return true;
    for (struct numbers numbers = numbers_of(trial, (size_t)array->output);
         next_number(&numbers);) {
        const size_t at = numbers.at;
        const xover_type type = numbers.run.type;
        long double got = element_read(type, actual + at);
        long double wanted = element_read(type, expected + at);
        if (is_within_tolerance(trial->description->kernel, type, got, wanted))
            continue;
        char place[96] = "";
        if (given->rows)
            text_append(place, sizeof place, "[%zu]", row);
        text_append(place, sizeof place, numbers.members ? " at byte %zu" : "[%zu]",
                    numbers.members ? at : at / argument->element_bytes);
        int digits = type == XOVER_F32 ? 9 : 20;
        if (memcmp(actual + at, row_of(array, array->before, row) + at, numbers.run.bytes_each) ==
            0)
            set_message("%s%s was not written; the reference gives %.*Lg", given->name, place,
                        digits, wanted);
        else
            set_message("%s%s is %.*Lg, but the reference gives %.*Lg", given->name, place, digits,
                        got, digits, wanted);
        return false;
    }
    return true;
}

/* The first byte from `begin` that was changed, or `end`. */
static size_t first_change(const struct trial_array *array, size_t begin, size_t end)
{
    if (begin >= end || memcmp(array->actual + begin, array->before + begin, end - begin) == 0)
        return end;
    while (array->actual[begin] == array->before[begin])
        begin++;
    return begin;
}

static bool compare_surroundings(const struct trial *trial, size_t index)
{
    const struct trial_array *array = &trial->arrays[index];
    const struct argument *argument =
        &trial->description->arguments[array->output == NONE ? index : (size_t)array->output];
    const struct extent *extent = &trial->extents.of[index];
    const char *name = argument->given->name;
    size_t at = first_change(array, 0, array->offset);
    if (at < array->offset)
        return refute("wrote out of bounds, %zu bytes before %s", array->offset - at, name);
    size_t end = array->offset;
    for (size_t row = 0; row < extent->rows; row++) {
        size_t begin = array->offset + row * array->stride;
        if (first_change(array, end, begin) < begin)
            return refute("wrote out of bounds, between rows %zu and %zu of %s", row - 1, row,
                          name);
        end = begin + extent->row_bytes;
        at = array->output == NONE ? first_change(array, begin, end) : end;
        if (at < end)
            return refute("changed its input %s, at element %zu of row %zu", name,
                          (at - begin) / argument->element_bytes, row);
    }
    at = first_change(array, end, array->bytes);
    if (at < array->bytes)
        return refute("wrote out of bounds, %zu bytes past the end of %s", at - end, name);
    return true;
}

bool trial_kept_within_bounds(const struct trial *trial)
{
    for (size_t i = 0; i < XOVER_MAX_ARGUMENTS; i++)
        if (trial->arrays[i].bytes && !compare_surroundings(trial, i))
            return false;
    return true;
}

bool trial_has_right_outputs(const struct trial *trial)
{
    for (size_t i = 0; i < XOVER_MAX_ARGUMENTS; i++) {
        const struct trial_array *array = &trial->arrays[i];
        if (!array->bytes || array->output == NONE)
            continue;
        for (size_t row = 0; row < trial->extents.of[array->output].rows; row++)
            if (!compare_row(trial, array, row))
                return false;
    }
    return true;
}
