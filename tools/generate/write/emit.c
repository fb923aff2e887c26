/* Turns a source file's kernels into a header and the C file behind it. */
#include "tools/generate/write/emit.h"

#include "tools/generate/write/facts.h"
#include "tools/generate/write/ptx.h"

#include <inttypes.h>
#include <string.h>

/* With OWN_LINES made true for the file at `path`; or, if that is NULL, without any #line. */
static const char *with_lines(const char *code, const char *path)
{
    struct text text = {0};
    unsigned number = 1;
    for (const char *at = code; *at; number++) {
        const size_t length = strcspn(at, "\n");
        if (path && after(at, OWN_LINES))
            text_add(&text, "#line %u %s\n", number + 1, quoted(path));
        else if (path || !after(at, "#line "))
            text_add_bytes(&text, at, length + (at[length] != '\0'));
        at += length + (at[length] != '\0');
    }
    return text_string(&text);
}

static void put_device_source(struct values *description, const struct kernel *kernel,
                              const struct settings *settings)
{
    struct writer writer = {.kernel = kernel, .is_for_device = true};
    struct values values = {.outer = description};
    put(&values, "formulas", "%s", template_formulas);
    put_device_facts(&values, &writer);
    const char *source = formatted("%s%s\n%s%s", fill(template_device_prelude, &values),
                                   text_string(&writer.declarations),
                                   text_string(&writer.functions), fill(template_device, &values));
    put(description, "device_source", "%s", quoted(source));
    put(description, "needs_double", "%s", writer.has_double ? "true" : "false");
    if (settings->nvrtc_path)
        put(description, "ptx", "%s",
            quoted(compile_ptx(settings->nvrtc_path, source, kernel->item->place)));
}

static const char *cpu_code(struct values *description, const struct kernel *kernel)
{
    struct writer writer = {.kernel = kernel};
    struct values values = {.outer = description};
    put_cpu_facts(&values, &writer);
    put_inputs(&values, &writer);
    put(description, "streams", "%s", value_of(&values, "streamed"));
    put(description, "has_inputs", "%s", *value_of(&values, "fill") ? "yes" : "");
    return formatted("\n/* ---- %s ---- */\n\n%s\n%s%s%s", kernel->name,
                     text_string(&writer.declarations), text_string(&writer.functions),
                     fill(template_cpu, &values), fill(template_reference, &values));
}

static void put_kernel(struct values *file, const struct kernel *kernel,
                       const struct settings *settings)
{
    struct values values = {0};
    put(&values, "package", "%s", settings->package);
    put_description(&values, kernel);
    put_device_source(&values, kernel, settings);
    const char *cpu = cpu_code(&values, kernel);
    put(&values, "version", "%016" PRIx64,
        hash_of(formatted("%s%s%s", template_file, with_lines(cpu, NULL), settings->salt)));
    put_interface(&values, kernel);
    put(file, "kernels", "%s%s", cpu, fill(template_description, &values));
    put(file, "declarations", "%s", fill(template_declarations, &values));
    put(file, "functions", "%s", fill(template_functions, &values));
}

struct emitted emit_source(const struct source *source, const struct settings *settings,
                           const char *stem, const char *code_path)
{
    struct values file = {0};
    FOR_EACH (struct kernel, kernel, source->kernels)
        put_kernel(&file, kernel, settings);
    put(&file, "formulas", "%s", template_formulas);
    put(&file, "stem", "%s", stem);
    put(&file, "types", "%s", public_types(source));
    put(&file, "guard", "XOVER_GENERATED_%016" PRIX64, hash_of(value_of(&file, "declarations")));
    return (struct emitted){fill(template_header, &file),
                            with_lines(fill(template_file, &file), code_path)};
}

const char *emit_module(const struct source *sources, size_t count)
{
    struct values values = {0};
    for (const struct source *source = sources; source < sources + count; source++) {
        FOR_EACH (struct kernel, kernel, source->kernels) {
            put(&values, "declarations", "extern const xover_kernel %s_description;\n",
                kernel->name);
            put(&values, "addresses", "&%s_description, ", kernel->name);
        }
    }
    return fill(template_module, &values);
}
