/* Shapes as people type them: named values, values in the dimensions' order, or both. */
#include "src/core/status.h"
#include "src/core/text.h"
#include "tools/command/command.h"
#include "tools/command/names.h"
#include "tools/command/quantity.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* Numbers joined by x, as in 1920x1080. */
struct factors {
    uint64_t values[XOVER_MAX_DIMENSIONS];
    size_t count;
};

struct reading {
    const struct description *description;
    const char *at;
    uint64_t *shape;
    bool is_set[XOVER_MAX_DIMENSIONS];
    struct factors unnamed;
    size_t unnamed_groups;
};

#define refuse(...) fail(XOVER_ERROR_ARGUMENT, __VA_ARGS__)

/* The length of the sign at the start of `text`; 0 if there is none. */
static size_t times_sign(const char *text)
{
    static const char MULTIPLICATION_SIGN[] = "\xc3\x97";
    if (strncmp(text, MULTIPLICATION_SIGN, sizeof MULTIPLICATION_SIGN - 1) == 0)
        return sizeof MULTIPLICATION_SIGN - 1;
    return *text == 'x' || *text == 'X' || *text == '*';
}

/* A comma before a digit stays in the number, where size_read judges it. */
static size_t number_length(const char *text)
{
    size_t length = 0;
    while (text[length] && !isspace((unsigned char)text[length]) && text[length] != ';' &&
           !(length && times_sign(text + length)) &&
           !(text[length] == ',' && !isdigit((unsigned char)text[length + 1])))
        length++;
    return length;
}

static bool starts_setting(const char *text)
{
    return name_length(text) && *skip_spaces(text + name_length(text)) == '=';
}

static xover_status read_factors(const char **at, struct factors *factors)
{
    if ((*at)[0] == '0' && tolower((unsigned char)(*at)[1]) == 'x')
        return refuse("\"%.32s\" is ambiguous: it could be hexadecimal, or 0 times a number", *at);
    for (;;) {
        if (factors->count == XOVER_MAX_DIMENSIONS)
            return refuse("a shape has at most %d numbers", XOVER_MAX_DIMENSIONS);
        size_t length = number_length(*at);
        xover_status status = size_read(*at, length, &factors->values[factors->count++]);
        *at = skip_spaces(*at + length);
        if (status || !times_sign(*at) || starts_setting(*at))
            return status;
        *at = skip_spaces(*at + times_sign(*at));
    }
}

static xover_status multiply(const struct factors *factors, uint64_t *product)
{
    *product = 1;
    for (size_t i = 0; i < factors->count; i++)
        if (__builtin_mul_overflow(*product, factors->values[i], product) || *product > INT64_MAX)
            return refuse("the product is too large; the most is 9223372036854775807");
    return XOVER_OK;
}

static bool read_truth(const char **at, uint64_t *out)
{
    static const char *const WORDS[] = {"false", "true", "no", "yes"};
    size_t length = name_length(*at);
    for (size_t i = 0; i < XOVER_COUNT(WORDS); i++) {
        if (name_is_like(*at, length, WORDS[i])) {
            *out = i % 2;
            *at += length;
            return true;
        }
    }
    return false;
}

static xover_status read_named(struct reading *reading)
{
    const xover_dimension *dimensions = reading->description->kernel->dimensions;
    size_t count = reading->description->dimension_count, length = name_length(reading->at);
    const char *names[XOVER_MAX_DIMENSIONS] = {0};
    for (size_t i = 0; i < count; i++)
        names[i] = dimensions[i].name;
    char name[2 * MAX_NAME_LENGTH];
    snprintf(name, sizeof name, "%.*s", (int)length, reading->at);
    int index = names_find(name, names, count);
    if (index < 0)
        return names_refuse(name, "one of its dimensions", names, count);
    if (reading->is_set[index])
        return refuse("%s is given twice", name);
    reading->is_set[index] = true;
    reading->at = skip_spaces(skip_spaces(reading->at + length) + 1);
    if (dimensions[index].is_mode && read_truth(&reading->at, &reading->shape[index]))
        return XOVER_OK;
    struct factors factors = {0};
    if (read_factors(&reading->at, &factors) || multiply(&factors, &reading->shape[index]))
        return refuse("%s: %s", names[index], xover_last_error());
    return XOVER_OK;
}

/* Gives the numbers without a name to the dimensions, or says which are lacking. */
static xover_status place_unnamed(struct reading *reading)
{
    const struct description *description = reading->description;
    const struct factors *unnamed = &reading->unnamed;
    char all[SHAPE_TEXT_BYTES] = "", lacking[SHAPE_TEXT_BYTES] = "";
    bool any_is_named = false;
    for (size_t i = 0; i < description->axis_count; i++) {
        size_t axis = description->axes[i];
        const char *name = description->kernel->dimensions[axis].name;
        text_append(all, sizeof all, "%s%s=1024", i ? " " : "", name);
        if (!reading->is_set[axis])
            text_append(lacking, sizeof lacking, "%s%s", *lacking ? ", " : "", name);
        any_is_named = any_is_named || reading->is_set[axis];
    }
    if (!unnamed->count)
        return *lacking ? refuse("the shape lacks %s; write it like %s", lacking, all) : XOVER_OK;
    if (any_is_named)
        return refuse("the shape is ambiguous: some numbers have a name and some do not; write "
                      "it like %s",
                      all);
    if (description->axis_count == 1 && reading->unnamed_groups == 1)
        return multiply(unnamed, &reading->shape[description->axes[0]]);
    if (unnamed->count != description->axis_count)
        return refuse("the shape is ambiguous: it has %zu number%s for %s; write it like %s",
                      unnamed->count, unnamed->count == 1 ? "" : "s", lacking, all);
    for (size_t i = 0; i < description->axis_count; i++)
        reading->shape[description->axes[i]] = unnamed->values[i];
    return XOVER_OK;
}

xover_status shape_read(const struct description *description, const char *text, uint64_t *shape)
{
    struct reading reading = {.description = description, .at = skip_spaces(text), .shape = shape};
    memset(shape, 0, description->dimension_count * sizeof *shape);
    xover_status status = XOVER_OK;
    while (*reading.at && !status) {
        bool is_named = starts_setting(reading.at);
        reading.unnamed_groups += !is_named;
        status = is_named ? read_named(&reading) : read_factors(&reading.at, &reading.unnamed);
        reading.at += strspn(reading.at, ",; \t\r\n");
    }
    if (status || place_unnamed(&reading))
        return refuse("%s: %s", description->kernel->name, xover_last_error());
    struct extents extents;
    return shape_extents(description, shape, &extents);
}
