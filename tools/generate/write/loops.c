/* The facts for the loops over items, on the CPU and on devices. */
#include "tools/generate/write/facts.h"

#include <inttypes.h>
#include <string.h>

enum {
    LANE_BYTES = 256 /* of a reduction's accumulators: enough to hide an addition's latency */
};

static const char *code_of(const struct formula *formula)
{
    return formula_code(formula, "arg_");
}

/* A device is given a range of the last index. */
static void put_map(struct values *values, const struct kernel *kernel, bool takes_slices)
{
    static const char *const counts[] = {"width", "height", "depth"};
    for (size_t i = 0; i < MAX_INDICES; i++) {
        const bool is_mapped = i < kernel->index_count;
        const bool is_sliced = takes_slices && i + 1 == kernel->index_count;
        const char *count = is_mapped ? code_of(index_count_of(kernel, i)) : "1";
        put(values, counts[i], "%s",
            is_sliced ? formatted("(xover_min(slice_end, %s) - slice_begin)", count) : count);
        put(values, formatted("first_%c", "xyz"[i]), "%s%s",
            is_mapped ? code_of(kernel->firsts[i]) : "0", is_sliced ? " + slice_begin" : "");
    }
}

/* A struct arrives as words, since a description has only numbers. */
static void put_struct_scalar(struct values *values, struct writer *writer,
                              const struct parameter *scalar)
{
    const char *type = type_text(writer, scalar->type);
    struct text words = {0};
    for (size_t i = scalar->position; i < scalar->position + word_count(scalar); i++) {
        text_add(&words, writer->is_for_device ? "word%zu, " : "work->arguments[%zu].u64, ", i);
        put(values, "entry_arguments", ", uint64_t word%zu", i);
    }
    put(values, "unpack",
        "    const union { uint64_t words[%zu]; %s value; } packed%zu = {{%s}};\n"
        "    const %s arg_%s = packed%zu.value;\n",
        word_count(scalar), type, scalar->position, text_string(&words), type, scalar->name,
        scalar->position);
    put(values, "parameters", ", %s arg_%s", type, scalar->name);
}

static void put_scalar(struct values *values, struct writer *writer, const struct parameter *scalar)
{
    const char *type = type_text(writer, scalar->type->bytes < 4 ? &int_type : scalar->type);
    put(values, "parameters", ", %s arg_%s", type, scalar->name);
    put(values, "entry_arguments", ", %s arg_%s", type, scalar->name);
    if (!writer->is_for_device)
        put(values, "unpack", "    const %s arg_%s = work->arguments[%zu].%s;\n", type,
            scalar->name, scalar->position, passed_member(scalar->type));
}

static void put_array(struct values *values, struct writer *writer, const struct parameter *array)
{
    const char *type = formatted("%s%s", array->access == XOVER_READ ? "const " : "",
                                 type_text(writer, array->symbol->type));
    const char *declared = formatted(
        ", %s%s arg_%s%s", type, writer->kernel->has_in_place ? "" : "XOVER_RESTRICT", array->name,
        has_rows(array) ? formatted(", int64_t arg_%s_stride", array->name) : "");
    put(values, "parameters", "%s", declared);
    put(values, "entry_arguments", "%s", declared);
    if (!writer->is_for_device)
        put(values, "unpack", "    %s arg_%s = work->arguments[%zu].data;\n", type, array->name,
            array->position);
    if (!has_rows(array))
        return;
    put(values, "pass", ", arg_%s_stride", array->name);
    if (!writer->is_for_device)
        put(values, "unpack",
            "    const int64_t arg_%s_stride = (int64_t)work->arguments[%zu].stride;\n",
            array->name, array->position);
}

static void put_parameters(struct values *values, struct writer *writer)
{
    FOR_EACH (struct parameter, parameter, writer->kernel->parameters) {
        if (parameter->role != ROLE_INDEX)
            put(values, "pass", ", arg_%s", parameter->name);
        if (parameter->role == ROLE_ARRAY)
            put_array(values, writer, parameter);
        else if (parameter->role == ROLE_SCALAR)
            (is_number(parameter->type) ? put_scalar : put_struct_scalar)(values, writer,
                                                                          parameter);
        if (parameter->role != ROLE_DIMENSION)
            continue;
        put(values, "parameters", ", uint64_t arg_%s", parameter->name);
        put(values, "entry_dimensions", ", uint64_t arg_%s", parameter->name);
        put(values, "unpack_shape", "    const uint64_t arg_%s = shape[%zu];\n", parameter->name,
            parameter->position);
    }
}

/* These functions touch no array, so any values serve for what all functions take. */
static void put_reduction(struct values *values, struct writer *writer)
{
    const struct kernel *kernel = writer->kernel;
    const struct type *type = kernel->item->result;
    const char *name = type_text(writer, type);
    struct text zeros = {0};
    for (const char *at = shared_text(writer, false); *at; at++)
        text_add(&zeros, "%s", *at == ',' ? ", 0" : "");
    const char *combine = write_function(writer, kernel->combine),
               *identity = write_function(writer, kernel->identity);
    text_add(&writer->functions,
             "XOVER_INLINE %s xover_combine_%s(%s a, %s b) { return %s(a, b%s); }\n"
             "XOVER_INLINE %s xover_identity_%s(void) { return %s(%s); }\n\n",
             name, kernel->name, name, name, combine, text_string(&zeros), name, kernel->name,
             identity, zeros.length ? zeros.bytes + strlen(", ") : "");
    put(values, "type", "%s", name);
    put(values, "lanes", "%zu",
        is_number(type) ? LANE_BYTES / (type->bytes < 4 ? 4 : type->bytes) : 1);
    put(values, "entry_arguments", ", %s XOVER_GLOBAL *result", name);
}

static void put_common(struct values *values, struct writer *writer)
{
    put_map(values, writer->kernel, writer->is_for_device && writer->kernel->slices);
    put_parameters(values, writer);
    if (writer->kernel->combine)
        put_reduction(values, writer);
}

/* Adds the element at `from`, in a private copy, to the one at `to`. Zeros are passed over. */
static const char *merge_text(struct writer *writer, const struct parameter *array)
{
    const struct list runs = leaf_runs_of(array->type);
    struct text text = {0};
    FOR_EACH (struct leaf_run, run, runs) {
        const struct type *type = run->first.type;
        const char *name =
            type->kind == TYPE_FLOAT ? type->spelling : formatted("uint%zu_t", 8 * type->bytes);
        const char *from =
            formatted("((%s XOVER_LOCAL *)(from + %zu))[k]", name, run->first.offset);
        const char *to = formatted("((%s XOVER_GLOBAL *)(to + %zu) + k)", name, run->first.offset);
        text_add(&text, "        for (int k = 0; k < %zu; k++)\n", run->count);
        if (writer->is_for_device)
            text_add(&text, "            if (%s != 0)\n                %s;\n", from,
                     addition_text(writer, type, to, from));
        else
            text_add(&text, "            *%s += %s;\n", to, from);
    }
    return text_string(&text);
}

/* The private copies of the accumulated arrays lie one after another, packed. */
static void put_copies(struct values *values, struct writer *writer)
{
    const struct formula *offset = formula_integer(0);
    FOR_EACH (struct parameter, array, writer->kernel->parameters) {
        if (!array->is_accumulated)
            continue;
        struct values own = {0};
        put(&own, "array", "%s", array->name);
        put(&own, "position", "%zu", array->position);
        put(&own, "element", "%s", type_text(writer, array->type));
        put(&own, "offset", "%s", code_of(offset));
        put(&own, "rows", "%s", code_of(rows_of(array, array->rank)));
        put(&own, "row_bytes", "%s", code_of(bytes_of_row(array)));
        put(&own, "stride", "%s", has_rows(array) ? formatted("arg_%s_stride", array->name) : "");
        put(&own, "merge", "%s", merge_text(writer, array));
        put(&own, writer->is_for_device ? "device" : "cpu", "yes");
        put(values, "merge_copies", "%s", fill(template_merge, &own));
        put(values, "use_copies", "%s", fill(template_borrow, &own));
        offset = formula_binary(ADD, offset, copy_bytes_of(array));
    }
    put(values, "copy_bytes", "%s", code_of(offset));
}

static const char *row_text(const struct values *values, const char *template, const char *name,
                            const char *item)
{
    struct values own = {.outer = values};
    put(&own, "row", "%s", name);
    put(&own, "item", "%s", item);
    return fill(template, &own);
}

static void put_vectors(struct values *values, struct writer *writer)
{
    const struct rows *rows = &writer->kernel->rows;
    const struct parameter *aligned = rows->aligned;
    if (aligned) {
        put(values, "aligned", "(char *)arg_%s + %s", aligned->name, code_of(rows->aligned_offset));
        if (has_rows(aligned))
            put(values, "aligned", " + %s * arg_%s_stride", code_of(rows->aligned_row),
                aligned->name);
        put(values, "aligned_bytes", "%zu", rows->aligned_bytes);
    }
    if (rows->gather_count) {
        put(values, "gather", "%s", write_item(writer, FORM_GATHERING));
        put(values, "gathered_type", "uint%zu_t", 8 * rows->gathered_bytes);
        put(values, "gather_count", "%zu", rows->gather_count);
        put(values, "slot_count", "%zu", rows->slot_count);
    }
}

/* The loop over the items inside a row's edges, which is compiled for each vector unit. */
static const char *inside_text(struct values *values, struct writer *writer, const char *plain)
{
    const struct rows *rows = &writer->kernel->rows;
    const char *lockstep = rows->is_known ? write_lockstep(writer) : NULL;
    put(values, "least_bytes", "%zu", rows->least_bytes);
    put(values, "scattered", "%s", rows->is_scattered ? "yes" : "");
    if (lockstep)
        return row_text(values, template_row_lockstep, "inside", lockstep);
    if (!rows->may_repeat || has_long_loop(writer->kernel->item->body))
        return row_text(values, template_row, "inside",
                        rows->is_known ? write_item(writer, FORM_INSIDE) : plain);
    put_vectors(values, writer);
    writer->is_buffering = rows->may_stream;
    if (rows->may_stream)
        put(values, "streamed", "%s", type_text(writer, rows->aligned->type));
    const char *item = write_item(writer, rows->gather_count ? FORM_GATHERED : FORM_INSIDE);
    writer->is_buffering = false;
    return row_text(values, template_row_vectors, "inside", item);
}

void put_cpu_facts(struct values *values, struct writer *writer)
{
    const struct kernel *kernel = writer->kernel;
    put_common(values, writer);
    const char *plain = write_item(writer, FORM_PLAIN);
    put(values, "plain_item", "%s", plain);
    if (kernel->ends[0]->kind == FORMULA_DIMENSION && formula_is(kernel->firsts[0], 0))
        put(values, "count", "arg_%s", kernel->ends[0]->name);
    if (!kernel->has_local_memory && !kernel->has_accumulate && !kernel->is_ordered)
        put(values, "independent", "XOVER_INDEPENDENT");
    put(values, "plain_row", "%s", row_text(values, template_row, "plain", plain));
    const char *inside = inside_text(values, writer, plain);
    put(values, "rows", "%s", inside);
    FOR_EACH (struct limit, limit, kernel->rows.limits)
        put(values, "limits", "    xover_limit(&inside[%zu], %" PRId64 ", %s);\n", limit->index,
            limit->step, code_of(limit->rest));
    if (kernel->has_accumulate) {
        put(values, "rows", "%s",
            row_text(values, template_row, "atomic", write_item(writer, FORM_ATOMIC)));
        put_copies(values, writer);
    }
    if (kernel->needs_trace)
        put(values, "traced_item", "%s", write_item(writer, FORM_TRACED));
}

/* An array's pointer may be to a piece of it, and is moved back to where the array would start. */
static void put_slices(struct values *values, struct writer *writer)
{
    put(values, "entry_dimensions", ", int64_t slice_begin, int64_t slice_end");
    FOR_EACH (struct parameter, array, writer->kernel->parameters) {
        if (array->role != ROLE_ARRAY || !array->footprint.first)
            continue;
        put(values, "entry_dimensions", ", uint64_t origin%zu", array->position);
        put(values, "unpack", "    arg_%s = (%s)((char XOVER_GLOBAL *)arg_%s - origin%zu);\n",
            array->name, type_text(writer, array->symbol->type), array->name, array->position);
    }
}

void put_device_facts(struct values *values, struct writer *writer)
{
    const struct kernel *kernel = writer->kernel;
    put_common(values, writer);
    put(values, "item", "%s",
        write_item(writer, kernel->has_accumulate ? FORM_ATOMIC : FORM_PLAIN));
    if (kernel->has_accumulate)
        put_copies(values, writer);
    if (*value_of(values, "grouped"))
        put(values, "grouped_item", "%s", write_item(writer, FORM_GROUPED));
    if (kernel->has_in_place)
        put(values, "entry_dimensions", ", uint64_t in_place");
    if (kernel->slices)
        put_slices(values, writer);
    put(values, "entry_parameters", "%s%s", value_of(values, "entry_arguments") + strlen(", "),
        value_of(values, "entry_dimensions"));
    FOR_EACH (struct parameter, array, kernel->parameters) {
        const struct list runs =
            array->is_accumulated ? leaf_runs_of(array->type) : (struct list){0};
        FOR_EACH (struct leaf_run, run, runs)
            if (run->first.type->bytes == 8)
                put(values, "adds_wide", "yes");
    }
    if (writer->has_double)
        put(values, "double", "yes");
}
