/* xover-generate: from kernels written as scalar C to variants for every device. */
#include "tools/generate/write/emit.h"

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
    "  -I DIR            look there for headers, as a compiler does\n"
    "  -D NAME[=VALUE]   define a macro; -U NAME undefines one\n"
    "  -funsigned-char   plain char has no sign, as on Arm; or -fsigned-char\n"
    "  --depfile FILE    write there, as a rule for make, which headers were read\n"
    "  --module FILE.c   also write this, which makes a shared library a module\n"
    "                    for `xover calibrate --module`\n"
    "  --nvrtc LIBRARY   embed PTX, compiled by this libnvrtc.so, for machines\n"
    "                    that have only the CUDA driver\n"
    "  --salt TEXT       the compiler's flags: changing TEXT makes CPU results stale\n"
    "  -h, --help        print this\n";

struct invocation {
    struct settings settings;
    const char *folder, *module_path, *depfile_path;
    struct list clang_options;
};

void give_up(const char *message)
{
    fprintf(stderr, "%s\n", message);
    exit(1);
}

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
    if (!package)
        refuse_usage("give --package NAME, which keeps your kernels apart from others' "
                     "in a database");
    if (!*package || identifier_length(package) != strlen(package))
        refuse_usage(formatted("the package '%s' must be a C identifier", package));
}

static struct invocation read_options(int argc, char **argv)
{
    static const struct option options[] = {
        {"package", required_argument, NULL, 'p'}, {"output", required_argument, NULL, 'o'},
        {"module", required_argument, NULL, 'm'},  {"nvrtc", required_argument, NULL, 'n'},
        {"salt", required_argument, NULL, 's'},    {"depfile", required_argument, NULL, 'd'},
        {"help", no_argument, NULL, 'h'},          {NULL, 0, NULL, 0}};
    struct invocation invocation = {.settings.salt = "", .folder = "."};
    for (int option; (option = getopt_long(argc, argv, "ho:I:D:U:f:", options, NULL)) != -1;) {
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
        case 'd':
            invocation.depfile_path = optarg;
            break;
        case 'f':
        case 'I':
        case 'D':
        case 'U':
            if (option == 'f' && !among(optarg, "signed-char unsigned-char"))
                refuse_usage(formatted("there is no option -f%s", optarg));
            if (*optarg)
                list_add(&invocation.clang_options, formatted("-%c%s", option, optarg));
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
    FOR_EACH (struct kernel, one, earlier->kernels)
        FOR_EACH (struct kernel, other, later->kernels)
            if (is_same(one->name, other->name))
                refuse(other->item->place, "'%s' is already a kernel, in %s", one->name,
                       earlier->path);
}

static const char *output_path(const struct invocation *invocation, const struct source *source,
                               char extension)
{
    return formatted("%s/%s.xover.%c", invocation->folder, stem_of(source->path), extension);
}

static void add_for_make(struct text *text, const char *path)
{
    for (const char *at = path; *at; at++)
        text_add(text, "%s%c", *at == '$' ? "$" : strchr(" #", *at) ? "\\" : "", *at);
    text_add(text, " ");
}

/* One run makes every file, so each depends on every header. */
static void write_depfile(const struct invocation *invocation, const struct source *sources,
                          size_t count)
{
    struct text targets = {0}, headers = {0};
    for (const struct source *source = sources; source < sources + count; source++) {
        add_for_make(&targets, output_path(invocation, source, 'c'));
        add_for_make(&targets, output_path(invocation, source, 'h'));
        add_for_make(&headers, source->path);
        FOR_EACH (const char, header, source->headers)
            add_for_make(&headers, header);
    }
    write_file(invocation->depfile_path,
               formatted("%s: %s\n", text_string(&targets), text_string(&headers)));
}

int main(int argc, char **argv)
{
    struct invocation invocation = read_options(argc, argv);
    size_t count = (size_t)(argc - optind);
    struct source *sources = allocate(count, sizeof *sources);
    struct emitted *emitted = allocate(count, sizeof *emitted);
    for (size_t i = 0; i < count; i++) {
        sources[i] = read_source(argv[(size_t)optind + i], &invocation.clang_options);
        for (size_t j = 0; j < i; j++)
            check_distinct(&sources[j], &sources[i]);
        FOR_EACH (struct kernel, kernel, sources[i].kernels)
            analyse(kernel);
        emitted[i] = emit_source(&sources[i], &invocation.settings, stem_of(sources[i].path),
                                 output_path(&invocation, &sources[i], 'c'));
    }
    for (size_t i = 0; i < count; i++) {
        write_file(output_path(&invocation, &sources[i], 'h'), emitted[i].header);
        write_file(output_path(&invocation, &sources[i], 'c'), emitted[i].code);
    }
    if (invocation.module_path)
        write_file(invocation.module_path, emit_module(sources, count));
    if (invocation.depfile_path)
        write_depfile(&invocation, sources, count);
    return 0;
}
