/* xover-generate: from kernels written as scalar C to variants for every device. */
#include "tools/generate/emit.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: xover-generate --package NAME [OPTION]... FILE...\n"
    "For each FILE of kernels, such as blur.c, writes blur.xover.h and blur.xover.c.\n"
    "Compile that with: -O3 -ffp-contract=off -fno-math-errno -fno-trapping-math\n"
    "\n"
    "  --package NAME    the kernels are named NAME.FUNCTION\n"
    "  -o, --output DIR  write there, and not in the current directory\n"
    "  --module FILE.c   also write this, which makes a shared library a module\n"
    "                    for `xover calibrate --module`\n"
    "  --nvrtc LIBRARY   embed PTX, compiled by this libnvrtc.so, for machines\n"
    "                    that have only the CUDA driver\n"
    "  --salt TEXT       the compiler's flags: changing TEXT makes CPU results stale\n"
    "  --built-in        in place of --package, for xover's own kernels\n"
    "  -h, --help        print this\n";

struct invocation {
    struct settings settings;
    const char *folder, *module_path;
    bool is_built_in;
};

static _Noreturn void refuse_usage(const char *cause)
{
    if (cause)
        fprintf(stderr, "xover-generate: %s\n", cause);
    fputs("Try 'xover-generate --help'.\n", stderr);
    exit(2);
}

static void check_package(const struct invocation *invocation)
{
    const char *package = invocation->settings.package;
    if (invocation->is_built_in == (package != NULL))
        refuse_usage("give --package NAME, which keeps your kernels apart from others' "
                     "in a database");
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    if (package &&
        (!*package || package[strspn(package, allowed)] || strchr("0123456789", *package)))
        refuse_usage(formatted("the package '%s' must be a C identifier", package));
}

static struct invocation read_options(int argc, char **argv)
{
    static const struct option options[] = {
        {"package", required_argument, NULL, 'p'}, {"output", required_argument, NULL, 'o'},
        {"module", required_argument, NULL, 'm'},  {"nvrtc", required_argument, NULL, 'n'},
        {"salt", required_argument, NULL, 's'},    {"built-in", no_argument, NULL, 'b'},
        {"help", no_argument, NULL, 'h'},          {NULL, 0, NULL, 0}};
    struct invocation invocation = {.settings.salt = "", .folder = "."};
    for (int option; (option = getopt_long(argc, argv, "ho:", options, NULL)) != -1;) {
        switch (option) {
        case 'p':
            invocation.settings.package = optarg;
            break;
        case 'o':
            invocation.folder = optarg;
            break;
        case 'm':
            invocation.module_path = optarg;
            break;
        case 'n':
            invocation.settings.nvrtc_path = optarg;
            break;
        case 's':
            invocation.settings.salt = optarg;
            break;
        case 'b':
            invocation.is_built_in = true;
            break;
        case 'h':
            fputs(usage, stdout);
            exit(0);
        default:
            refuse_usage(NULL);
        }
    }
    if (optind == argc)
        refuse_usage("name a source file");
    check_package(&invocation);
    return invocation;
}

/* The file's name without its folder and its last extension. */
static const char *stem_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    return dot ? formatted("%.*s", (int)(dot - name), name) : name;
}

static void check_distinct(const struct source *earlier, const struct source *later)
{
    if (strcmp(stem_of(earlier->path), stem_of(later->path)) == 0)
        fail(later->path, "it would make the same files as %s; rename one", earlier->path);
    for (size_t i = 0; i < later->count; i++) {
        const struct token *name = later->definitions[i].name;
        if (later->definitions[i].kernel && find_definition(earlier, DEFINITION_KERNEL, name->text))
            refuse(name, "'%s' is already a kernel, in %s", name->text, earlier->path);
    }
}

static void write_source(const struct source *source, const struct invocation *invocation)
{
    const char *stem = stem_of(source->path);
    const char *code_path = formatted("%s/%s.xover.c", invocation->folder, stem);
    struct emitted emitted = emit_source(source, &invocation->settings, stem, code_path);
    write_file(formatted("%s/%s.xover.h", invocation->folder, stem), emitted.header);
    write_file(code_path, emitted.code);
}

int main(int argc, char **argv)
{
    struct invocation invocation = read_options(argc, argv);
    size_t count = (size_t)(argc - optind);
    struct source *sources = allocate(count, sizeof *sources);
    for (size_t i = 0; i < count; i++) {
        sources[i] = read_source(argv[(size_t)optind + i]);
        for (size_t j = 0; j < i; j++)
            check_distinct(&sources[j], &sources[i]);
    }
    for (size_t i = 0; i < count; i++)
        write_source(&sources[i], &invocation);
    if (invocation.module_path)
        write_file(invocation.module_path, emit_module(sources, count));
    return 0;
}
