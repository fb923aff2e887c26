/* A kernel's description as JSON, and back. One table of fields serves both ways. */
#include "tuner/catalog.h"

#include "src/core/description.h"
#include "src/core/status.h"
#include "src/core/structs.h"

#include <jansson.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum kind {
    TEXT,
    FLAG,
    ENUMERATION,
    SIZE,
    WORD,
    REAL,
    FUNCTION, /* only whether it is set */
    STRUCTURE
};

/* A value whose bytes are all zero is left out of the JSON, or is null within an array. */
struct field {
    const char *name;
    enum kind kind;
    size_t offset, item_bytes;
    size_t count;                /* of an array's items; 0 if it is not an array */
    const struct field *members; /* of a STRUCTURE */
    const void *placeholder;     /* for a FUNCTION: where a pointer of its type lies */
};

static void no_function(const xover_work *work, size_t begin, size_t end)
{
    (void)work, (void)begin, (void)end;
}

static void no_combine(const xover_work *work, const void *partials, size_t count)
{
    (void)work, (void)partials, (void)count;
}

static xover_status no_callback(const xover_work *work)
{
    (void)work;
    return fail(XOVER_ERROR_UNAVAILABLE, "the kernel is only described here; load its module");
}

static void no_reference(const xover_work *work)
{
    (void)work;
}

static void no_combining(void *total, const void *part)
{
    (void)total, (void)part;
}

static const xover_variant PLACEHOLDER_xover_variant = {
    .function = no_function, .combine = no_combine, .callback = no_callback};
static const xover_kernel PLACEHOLDER_xover_kernel = {.reference = no_reference,
                                                      .combine = no_combining};

/* clang-format off */
#define MEMBER(type, member) ((const type *)NULL)->member
#define ONE(type, member, kind) \
    {#member, kind, offsetof(type, member), sizeof MEMBER(type, member), 0, NULL, NULL}
#define MANY(type, member, kind, members) \
    {#member, kind, offsetof(type, member), sizeof *MEMBER(type, member), \
     XOVER_COUNT(MEMBER(type, member)), members, NULL}
#define CODE(type, member) \
    {#member, FUNCTION, offsetof(type, member), sizeof MEMBER(type, member), 0, NULL, \
     &PLACEHOLDER_##type.member}

static const struct field DIMENSION[] = {
    ONE(xover_dimension, name, TEXT),
    ONE(xover_dimension, is_mode, FLAG),
    {0}};

static const struct field ARGUMENT[] = {
    ONE(xover_argument, name, TEXT),
    ONE(xover_argument, type, ENUMERATION),
    ONE(xover_argument, access, ENUMERATION),
    ONE(xover_argument, elements, TEXT),
    ONE(xover_argument, rows, TEXT),
    ONE(xover_argument, in_place_of, TEXT),
    ONE(xover_argument, low, REAL),
    ONE(xover_argument, high, REAL),
    {0}};

static const struct field PARAMETER[] = {
    ONE(xover_parameter, name, TEXT),
    ONE(xover_parameter, values, TEXT),
    ONE(xover_parameter, passing, ENUMERATION),
    {0}};

static const struct field LAUNCH[] = {
    ONE(xover_launch, entry, TEXT),
    MANY(xover_launch, groups, TEXT, NULL),
    MANY(xover_launch, group_size, TEXT, NULL),
    ONE(xover_launch, local_bytes, TEXT),
    {0}};

/* PTX and the optional hooks bear on no key and no decision, and are left out. */
static const struct field VARIANT[] = {
    ONE(xover_variant, name, TEXT),
    ONE(xover_variant, backend, ENUMERATION),
    ONE(xover_variant, version, TEXT),
    MANY(xover_variant, parameters, STRUCTURE, PARAMETER),
    ONE(xover_variant, constraint, TEXT),
    ONE(xover_variant, accepts, TEXT),
    ONE(xover_variant, vector_unit, ENUMERATION),
    ONE(xover_variant, needs_double, FLAG),
    ONE(xover_variant, gpu_only, FLAG),
    CODE(xover_variant, function),
    ONE(xover_variant, items, TEXT),
    ONE(xover_variant, tile_items, TEXT),
    ONE(xover_variant, partial_bytes, SIZE),
    CODE(xover_variant, combine),
    ONE(xover_variant, source, TEXT),
    MANY(xover_variant, launches, STRUCTURE, LAUNCH),
    ONE(xover_variant, scratch_bytes, TEXT),
    CODE(xover_variant, callback),
    ONE(xover_variant, takes_slices, FLAG),
    {0}};

static const struct field SERIES[] = {
    ONE(xover_series, name, TEXT),
    ONE(xover_series, shape, TEXT),
    ONE(xover_series, min_size, WORD),
    ONE(xover_series, max_size, WORD),
    {0}};

static const struct field DEFAULT[] = {
    ONE(xover_default, when, TEXT),
    ONE(xover_default, device, TEXT),
    ONE(xover_default, schedule, TEXT),
    {0}};

static const struct field USE[] = {
    ONE(xover_array_use, first, TEXT),
    ONE(xover_array_use, end, TEXT),
    ONE(xover_array_use, sharing, ENUMERATION),
    {0}};

static const struct field KERNEL[] = {
    ONE(xover_kernel, name, TEXT),
    MANY(xover_kernel, dimensions, STRUCTURE, DIMENSION),
    MANY(xover_kernel, arguments, STRUCTURE, ARGUMENT),
    ONE(xover_kernel, size, TEXT),
    ONE(xover_kernel, requirement, TEXT),
    CODE(xover_kernel, reference),
    ONE(xover_kernel, absolute_tolerance, REAL),
    ONE(xover_kernel, relative_tolerance, REAL),
    ONE(xover_kernel, special_values, FLAG),
    MANY(xover_kernel, series, STRUCTURE, SERIES),
    MANY(xover_kernel, defaults, STRUCTURE, DEFAULT),
    ONE(xover_kernel, slices, TEXT),
    MANY(xover_kernel, uses, STRUCTURE, USE),
    ONE(xover_kernel, divisible, TEXT),
    CODE(xover_kernel, combine),
    {0}};
/* clang-format on */

/* The variants lie outside the kernel's own bytes. */
static struct field variants_field(size_t count)
{
    return (struct field){"variants", STRUCTURE, 0, sizeof(xover_variant), count, VARIANT, NULL};
}

/* ---- Writing. Each function gives NULL if memory ran out. ---- */

static json_t *write_field(const struct field *field, const char *base);

static json_t *add_member(json_t *object, const char *name, json_t *value)
{
    if (json_is_null(value) || json_object_set_new(object, name, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *add_item(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) == 0)
        return array;
    json_decref(array);
    return NULL;
}

/* Source need not be UTF-8, as a JSON string must; then it is an array of bytes. */
static json_t *write_text(const char *text)
{
    json_t *value = json_string(text);
    if (value)
        return value;
    value = json_array();
    for (; *text && value; text++)
        value = add_item(value, json_integer((unsigned char)*text));
    return value;
}

static json_t *write_structure(const struct field *members, const char *base)
{
    json_t *object = json_object();
    for (; members->name && object; members++)
        object = add_member(object, members->name, write_field(members, base));
    if (!object || json_object_size(object))
        return object;
    json_decref(object);
    return json_null();
}

static json_t *write_item(const struct field *field, const void *item)
{
    static const char ZEROS[sizeof(uint64_t)];
    if (field->kind != STRUCTURE && memcmp(item, ZEROS, field->item_bytes) == 0)
        return json_null();
    switch (field->kind) {
    case TEXT:
        return write_text(*(const char *const *)item);
    case ENUMERATION:
        return json_integer(*(const unsigned *)item);
    case SIZE:
        return json_integer((json_int_t) * (const size_t *)item);
    case WORD:
        return json_integer((json_int_t) * (const uint64_t *)item);
    case REAL: {
        double real = *(const double *)item;
        return isfinite(real) ? json_real(real) : json_string(real > 0 ? "inf" : "-inf");
    }
    case STRUCTURE:
        return write_structure(field->members, item);
    default:
        return json_true();
    }
}

static json_t *write_field(const struct field *field, const char *base)
{
    if (!field->count)
        return write_item(field, base + field->offset);
    json_t *array = json_array();
    for (size_t i = 0; i < field->count && array; i++)
        array = add_item(array, write_item(field, base + field->offset + i * field->item_bytes));
    while (json_is_null(json_array_get(array, json_array_size(array) - 1)))
        json_array_remove(array, json_array_size(array) - 1);
    if (!array || json_array_size(array))
        return array;
    json_decref(array);
    return json_null();
}

char *catalog_to_json(const xover_kernel *given)
{
    xover_kernel kernel;
    xover_variant *listed;
    if (kernel_read(given, MAX_VARIANTS, &kernel, &listed))
        return NULL;
    struct field variants = variants_field(kernel.variant_count);
    json_t *root = write_structure(KERNEL, (const char *)&kernel);
    if (root)
        root = add_member(root, "variants", write_field(&variants, (const char *)listed));
    char *text = root ? json_dumps(root, JSON_COMPACT) : NULL;
    json_decref(root);
    free(listed);
    return text;
}

/* ---- Reading. Members that this release does not know are ignored. ---- */

struct stored_kernel {
    xover_kernel kernel;
    xover_variant variants[MAX_VARIANTS];
    json_t *owned; /* an array of the values that its strings point into */
};

static bool read_field(const struct field *field, const json_t *value, char *base, json_t *owned);

static const char *read_bytes(const json_t *array, json_t *owned)
{
    size_t length = json_array_size(array);
    char *bytes = length ? malloc(length) : NULL;
    if (!bytes)
        return NULL;
    for (size_t i = 0; i < length; i++)
        bytes[i] = (char)json_integer_value(json_array_get(array, i));
    json_t *text = json_stringn_nocheck(bytes, length);
    free(bytes);
    return json_array_append_new(owned, text) == 0 ? json_string_value(text) : NULL;
}

static bool read_real(const json_t *value, double *out)
{
    const char *text = json_string_value(value);
    if (text && strcmp(text + (text[0] == '-'), "inf") == 0)
        *out = text[0] == '-' ? -INFINITY : INFINITY;
    else if (json_is_number(value))
        *out = json_number_value(value);
    else
        return false;
    return true;
}

static bool read_structure(const struct field *members, const json_t *object, char *base,
                           json_t *owned)
{
    for (; members->name; members++)
        if (!read_field(members, json_object_get(object, members->name), base, owned))
            return false;
    return json_is_object(object);
}

static bool read_item(const struct field *field, const json_t *value, void *item, json_t *owned)
{
    json_int_t integer = json_integer_value(value);
    switch (field->kind) {
    case TEXT:
        *(const char **)item =
            json_is_string(value) ? json_string_value(value) : read_bytes(value, owned);
        return *(const char **)item != NULL;
    case FLAG:
        *(bool *)item = json_is_true(value);
        return json_is_boolean(value);
    case ENUMERATION:
        *(unsigned *)item = (unsigned)integer;
        return json_is_integer(value) && integer >= 0 && integer <= INT_MAX;
    case SIZE:
        *(size_t *)item = (size_t)integer;
        return json_is_integer(value);
    case WORD:
        *(uint64_t *)item = (uint64_t)integer;
        return json_is_integer(value);
    case REAL:
        return read_real(value, item);
    case FUNCTION:
        memcpy(item, field->placeholder, field->item_bytes);
        return json_is_true(value);
    default:
        return read_structure(field->members, value, item, owned);
    }
}

static bool read_field(const struct field *field, const json_t *value, char *base, json_t *owned)
{
    if (!value || json_is_null(value))
        return true;
    if (!field->count)
        return read_item(field, value, base + field->offset, owned);
    if (!json_is_array(value) || json_array_size(value) > field->count)
        return false;
    for (size_t i = 0; i < json_array_size(value); i++) {
        const json_t *item = json_array_get(value, i);
        if (!json_is_null(item) &&
            !read_item(field, item, base + field->offset + i * field->item_bytes, owned))
            return false;
    }
    return true;
}

static xover_status read_kernel(const char *json, struct stored_kernel *out)
{
    json_error_t error;
    json_t *root = json_loads(json, 0, &error);
    if (!root)
        return fail(XOVER_ERROR_DESCRIPTION, "a stored description is not JSON: %s", error.text);
    if (json_array_append_new(out->owned, root) != 0)
        return fail_memory();
    const json_t *listed = json_object_get(root, "variants");
    struct field variants = variants_field(MAX_VARIANTS);
    if (!read_structure(KERNEL, root, (char *)&out->kernel, out->owned) ||
        !read_field(&variants, listed, (char *)out->variants, out->owned))
        return fail(XOVER_ERROR_DESCRIPTION, "a stored description has a value of the wrong kind");
    out->kernel.struct_size = sizeof out->kernel;
    out->kernel.variants = out->variants;
    out->kernel.variant_count = json_array_size(listed);
    struct description *description;
    xover_status status = description_create(&out->kernel, &description);
    description_destroy(description);
    return status;
}

xover_status catalog_from_json(const char *json, xover_kernel **out)
{
    *out = NULL;
    struct stored_kernel *stored = calloc(1, sizeof *stored);
    if (!stored)
        return fail_memory();
    stored->owned = json_array();
    xover_status status = read_kernel(json, stored);
    if (status)
        catalog_free(&stored->kernel);
    else
        *out = &stored->kernel;
    return status;
}

void catalog_free(xover_kernel *kernel)
{
    struct stored_kernel *stored = (struct stored_kernel *)kernel;
    if (stored)
        json_decref(stored->owned);
    free(stored);
}
