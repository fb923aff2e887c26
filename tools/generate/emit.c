/* Turns a source file's kernels into a header and the C file behind it. */
#include "tools/generate/emit.h"

#include "tools/generate/facts.h"
#include "tools/generate/ptx.h"
#include "tools/generate/rewrite.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

/* FNV-1a of code, without its layout: comments and blank lines leave results fresh. */
static uint64_t hash_code(const char *code)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (const char *at = code; *at; at++) {
        if (strncmp(at, "\n#line ", strlen("\n#line ")) == 0)
            at += strcspn(at + 1, "\n");
        else if (!isspace((unsigned char)*at))
            hash = (hash ^ (unsigned char)*at) * 0x100000001b3;
    }
    return hash;
}

static void put_kernel(struct values *file, const struct source *source,
                       const struct kernel *kernel, const struct settings *settings)
{
    const struct token *name = kernel->function->name;
    struct values values = {0};
    put_kernel_facts(&values, kernel);
    if (settings->package) {
        put(&values, "kernel_name", "%s.%s", settings->package, name->text);
        put(&values, "function", "%s", name->text);
    } else {
        put(&values, "kernel_name", "%s", name->text);
        put(&values, "function", "xover_%s", name->text);
        put(&values, "export", "XOVER_API ");
    }
    put(&values, "needs_double", "%s", needs_double(source, kernel) ? "true" : "false");
    /* The promise that iterations are independent would cover that array too. */
    if (!has_local_array(source, kernel))
        put(&values, "independent", "XOVER_INDEPENDENT");

    const char *own_code = rewrite_for_device(source, kernel);
    const char *device =
        formatted("%s%s\n%s", template_device_prelude, own_code, fill(template_device, &values));
    put(&values, "device_source", "%s", quoted(device));
    const char *place = formatted("%s:%d:%d", name->path, name->line, name->column);
    if (settings->nvrtc_path)
        put(&values, "ptx", "%s", quoted(compile_ptx(settings->nvrtc_path, device, place)));

    const char *loops = fill(template_cpu, &values);
    put(&values, "version", "%016" PRIx64,
        hash_code(formatted("%s%s\n%s%s", template_file, own_code, loops, settings->salt)));
    put(file, "declarations", "%s", fill(template_declarations, &values));
    put(file, "kernels", "%s%s", loops, fill(template_description, &values));
}

struct emitted emit_source(const struct source *source, const struct settings *settings,
                           const char *stem, const char *code_path)
{
    struct values file = {0};
    put(&file, "stem", "%s", stem);
    put(&file, "guard", "XOVER_GENERATED_");
    for (const char *at = stem; *at; at++)
        put(&file, "guard", "%c", isalnum((unsigned char)*at) ? *at : '_');
    for (size_t i = 0; i < source->count; i++)
        if (source->definitions[i].kernel)
            put_kernel(&file, source, source->definitions[i].kernel, settings);
    const char *top = formatted("%s%s\n", fill(template_file, &file), rewrite_for_cpu(source));
    int next_line = 2; /* after the #line itself */
    for (const char *at = top; *at; at++)
        next_line += *at == '\n';
    return (struct emitted){fill(template_header, &file),
                            formatted("%s#line %d %s\n%s", top, next_line, quoted(code_path),
                                      fill("@kernels@", &file))};
}

const char *emit_module(const struct source *sources, size_t count)
{
    struct values values = {0};
    for (const struct source *source = sources; source < sources + count; source++) {
        for (size_t i = 0; i < source->count; i++) {
            if (!source->definitions[i].kernel)
                continue;
            const char *name = source->definitions[i].name->text;
            put(&values, "declarations", "extern const xover_kernel %s_description;\n", name);
            put(&values, "addresses", "&%s_description, ", name);
        }
    }
    return fill(template_module, &values);
}
