/* Gives the input to each parser of short text: sizes, times, shapes, formulas and schedules. */
#include "src/core/device_name.h"
#include "src/core/schedule.h"
#include "tests/fuzz/fuzz.h"
#include "tools/command/command.h"
#include "tools/command/quantity.h"

static void no_function(const xover_work *work, size_t begin, size_t end)
{
    (void)work, (void)begin, (void)end;
}

static void no_reference(const xover_work *work)
{
    (void)work;
}

static const xover_variant VARIANT = {
    .name = "plain",
    .version = "1",
    .parameters = {{.name = "tile", .values = "64, 256"}, {.name = "stream", .values = "0, 1"}},
    .constraint = "tile > 64 || !stream",
    .function = no_function,
    .items = "h"};

static const xover_kernel KERNEL = {
    .struct_size = sizeof KERNEL,
    .name = "fuzz.image",
    .dimensions = {{"w", false}, {"h", false}, {"flip", true}},
    .arguments =
        {{.name = "out", .type = XOVER_F32, .access = XOVER_WRITE, .elements = "w", .rows = "h"}},
    .reference = no_reference,
    .series = {{"default", "w = sqrt(size), h = size / w", 16, 1024}},
    .variants = &VARIANT,
    .variant_count = 1};

static void try_quantities(const char *text)
{
    uint64_t size;
    double seconds;
    struct device_pattern device;
    require(size_read(text, strlen(text), &size) || size <= INT64_MAX);
    require(duration_read(text, false, &seconds) || (seconds > 0 && seconds < 1e9));
    require(device_pattern_parse(text, &device) || device.index >= NONE);
}

static void try_shapes(const struct description *description, const char *text)
{
    uint64_t shape[XOVER_MAX_DIMENSIONS] = {0}, again[XOVER_MAX_DIMENSIONS] = {0};
    char plain[SHAPE_TEXT_BYTES];
    if (shape_read(description, text, shape) && shape_parse(description, text, shape))
        return;
    shape_format(description, shape, plain);
    require(shape_parse(description, plain, again) == XOVER_OK);
    require(memcmp(shape, again, sizeof shape) == 0);
}

static void try_formula(const char *text)
{
    static const char *const NAMES[] = {"w", "h", "tile"};
    static const int64_t VALUES[][3] = {{0, 0, 0}, {1920, 1080, 64}, {INT64_MAX, -1, -INT64_MAX}};
    struct formula formula;
    if (formula_compile(text, NAMES, XOVER_COUNT(NAMES), NULL, &formula))
        return;
    for (size_t i = 0; i < XOVER_COUNT(VALUES); i++)
        formula_value(&formula, VALUES[i], 0);
    formula_free(&formula);
}

static void try_schedules(const struct description *description, const char *text)
{
    struct schedule schedule, again;
    struct schedule_pattern pattern;
    if (!pattern_parse(text, &pattern) &&
        pattern_complete(description, &pattern, 0, NULL, 2, &schedule))
        require(pattern_matches(description, &pattern, &schedule));
    if (!schedule_parse(description, XOVER_CPU, text, &schedule))
        return;
    require(schedule.parameters[0] == 256 ||
            (schedule.parameters[0] == 64 && !schedule.parameters[1]));
    char plain[SCHEDULE_TEXT_BYTES];
    schedule_format(description, &schedule, plain);
    require(schedule_parse(description, XOVER_CPU, plain, &again));
    require(schedule_equal(&schedule, &again));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct description *description;
    require(description || description_create(&KERNEL, &description) == XOVER_OK);
    char *text = input_text(data, size);
    try_quantities(text);
    try_shapes(description, text);
    try_formula(text);
    try_schedules(description, text);
    free(text);
    return 0;
}
