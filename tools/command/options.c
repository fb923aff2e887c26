/* The command line: its options, read and explained from one table. */
#include "tools/command/options.h"

#include "tools/command/names.h"
#include "tools/command/quantity.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum kind {
    FLAG,     /* bool */
    TEXT,     /* const char * */
    PROFILE,  /* const char * */
    LIST,     /* struct words */
    SECONDS,  /* double */
    DURATION, /* double; it must have a unit */
    NUMBER,   /* uint64_t */
    POSITIVE  /* uint64_t */
};

struct option {
    const char *name, *value; /* `value` is how the help calls it */
    enum kind kind;
    size_t offset;
    const char *commands; /* that take it */
    const char *help;
};

#define AT(field) offsetof(struct options, field)

/* clang-format off */
static const struct option OPTIONS[] = {
    {"--db", "FILE", TEXT, AT(database),
     "audit calibrate devices explain kernels merge report run show status",
     "the database; default $XOVER_DB, then $XDG_DATA_HOME/xover/xover.db"},
    {"--kernel", "NAME", LIST, AT(kernels), "audit calibrate explain kernels report show status",
     "only this kernel; may be repeated"},
    {"--blas", NULL, FLAG, AT(blas), "audit calibrate kernels report show status",
     "only the kernels that `xover run` uses"},
    {"--module", "LIBRARY", LIST, AT(modules), "audit calibrate explain kernels report show status",
     "take the kernels from this shared library"},
    {"--profile", "NAME", PROFILE, AT(profile), "audit calibrate explain report show status",
     "the conditions measured under; default is back-to-back calls"},
    {"--budget", "TIME", SECONDS, AT(budget_s), "audit calibrate",
     "stop after this long, such as 90, 90s or 2m"},
    {"--force", NULL, FLAG, AT(force), "calibrate", "start afresh; give --shape and --from-trace again"},
    {"--device", "LIST", TEXT, AT(devices), "audit calibrate status",
     "only the CPU and these, such as cuda:1,opencl"},
    {"--device", "DEVICE", TEXT, AT(devices), "explain", "force this device, as XOVER_DEVICE does"},
    {"--cold", NULL, FLAG, AT(cold), "audit calibrate",
     "in a named profile, calls find their data out of the caches"},
    {"--interval", "TIME", DURATION, AT(interval_s), "audit calibrate",
     "in a named profile, calls come this far apart, such as 16ms"},
    {"--shape", "SHAPE", LIST, AT(shapes), "calibrate",
     "also tune this shape, such as 1920x1080; may be repeated"},
    {"--from-trace", "FILE", LIST, AT(traces), "calibrate",
     "also tune the costliest shapes in this XOVER_TRACE file; may be repeated"},
    {"--worker", "PROGRAM", TEXT, AT(worker), "audit calibrate",
     "measure in this program, which calls xover_hand_over"},
    {"--deadline", "TIME", SECONDS, AT(deadline_s), "audit calibrate devices status",
     "a small call that takes longer has hung; default 10s"},
    {"--shapes", "COUNT", POSITIVE, AT(shape_count), "audit", "how many to draw for each kernel"},
    {"--seed", "NUMBER", NUMBER, AT(seed), "audit", "draw the same shapes again"},
    {"--quiet", NULL, FLAG, AT(quiet), "audit calibrate", "print no progress"},
    {"--resident", "DEVICE", TEXT, AT(resident), "explain",
     "the data starts and ends on this device; default host"},
    {"--machine", "ID", TEXT, AT(machine), "report show",
     "another machine in the database, by the start of its fingerprint"},
    {"--output", "FILE", TEXT, AT(output), "report", "where to write the page; also -o"},
    {"--report", NULL, FLAG, AT(report), "run", "afterwards, print what ran where"},
    {"--json", NULL, FLAG, AT(json), "audit calibrate devices explain kernels merge show status",
     "print JSON"},
};
/* clang-format on */

enum {
    OPTION_COUNT = XOVER_COUNT(OPTIONS),
    MAX_PROFILE_LENGTH = 63
};

static bool is_for(const struct option *option, const char *command)
{
    size_t length = strlen(command);
    for (const char *at = strstr(option->commands, command); at; at = strstr(at + 1, command))
        if ((at == option->commands || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

static const struct option *find_option(const char *command, const char *word)
{
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    if (strcmp(name, "-o") == 0)
        snprintf(name, sizeof name, "--output");
    const char *valid[OPTION_COUNT + 1];
    size_t count = 0;
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        if (!is_for(&OPTIONS[i], command))
            continue;
        if (strcmp(OPTIONS[i].name, name) == 0)
            return &OPTIONS[i];
        valid[count++] = OPTIONS[i].name;
    }
    valid[count++] = "--help";
    char kind[64];
    snprintf(kind, sizeof kind, "an option of %s", command);
    names_refuse(name, kind, valid, count);
    complain_that("%s", xover_last_error());
    return NULL;
}

static int set_profile(const char *value, const char **out)
{
    static const char ALLOWED[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-";
    *out = value;
    if (value[strspn(value, ALLOWED)] || strlen(value) > MAX_PROFILE_LENGTH)
        return complain(EXIT_USAGE,
                        "--profile: \"%.80s\" must be at most %d letters, digits, '_', '.' or '-'",
                        value, MAX_PROFILE_LENGTH);
    return EXIT_DONE;
}

static int set_option(const struct option *option, const char *value, struct options *options)
{
    void *field = (char *)options + option->offset;
    struct words *list = field;
    xover_status status = XOVER_OK;
    switch (option->kind) {
    case FLAG:
        *(bool *)field = true;
        break;
    case TEXT:
        *(const char **)field = value;
        break;
    case PROFILE:
        return set_profile(value, field);
    case LIST:
        list->items[list->count++] = value;
        break;
    case SECONDS:
    case DURATION:
        status = duration_read(value, option->kind == DURATION, field);
        break;
    case NUMBER:
    case POSITIVE:
        status = size_read(value, strlen(value), field);
        if (!status && option->kind == POSITIVE && *(uint64_t *)field == 0)
            return complain(EXIT_USAGE, "%s must be at least 1", option->name);
        break;
    }
    return status ? complain(EXIT_USAGE, "%s: %s", option->name, xover_last_error()) : EXIT_DONE;
}

/* Reads the option at words[*at], and moves to its last word. */
static int read_option(const char *command, int count, char **words, int *at, bool *is_given,
                       struct options *out)
{
    const struct option *option = find_option(command, words[*at]);
    if (!option)
        return EXIT_USAGE;
    const char *value = strchr(words[*at], '=');
    if (value && !option->value)
        return complain(EXIT_USAGE, "%s takes no value", option->name);
    if (value)
        value++;
    else if (option->value && *at + 1 < count && strncmp(words[*at + 1], "--", 2) != 0)
        value = words[++*at];
    else
        value = "";
    if (option->value && !value[0])
        return complain(EXIT_USAGE, "%s needs a value, as in %s %s: %s", option->name, option->name,
                        option->value, option->help);
    if (is_given[option - OPTIONS] && option->kind != LIST && option->kind != FLAG)
        return complain(EXIT_USAGE, "%s is given twice, but takes one value", option->name);
    is_given[option - OPTIONS] = true;
    return set_option(option, value, out);
}

/* A negative number is an operand, so that it is refused for what it is. */
static bool looks_like_option(const char *word)
{
    return word[0] == '-' && word[1] && !(word[1] >= '0' && word[1] <= '9');
}

int options_read(const char *command, int count, char **words, struct options *out)
{
    *out = (struct options){.profile = "default"};
    struct words *lists[] = {&out->operands, &out->kernels, &out->modules, &out->shapes,
                             &out->traces};
    size_t room = (size_t)count + 1;
    const char **items = calloc(XOVER_COUNT(lists) * room, sizeof *items);
    if (!items)
        return complain(EXIT_FAILED, "out of host memory");
    for (size_t i = 0; i < XOVER_COUNT(lists); i++)
        lists[i]->items = items + i * room;

    bool is_given[OPTION_COUNT] = {0}, options_ended = false;
    int status = EXIT_DONE;
    for (int at = 0; at < count && status == EXIT_DONE; at++) {
        options_ended |= out->operands.count > 0 && strcmp(command, "run") == 0; /* its program's */
        if (options_ended || !looks_like_option(words[at]))
            out->operands.items[out->operands.count++] = words[at];
        else if (strcmp(words[at], "--") != 0)
            status = read_option(command, count, words, &at, is_given, out);
        else {
            options_ended = true;
            out->program = out->operands.count ? NULL : words + at + 1;
        }
    }
    return status;
}

void options_free(struct options *options)
{
    free(options->operands.items); /* all the lists lie in this one allocation */
}

void options_print_help(const char *command)
{
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        const struct option *option = &OPTIONS[i];
        char usage[32];
        snprintf(usage, sizeof usage, "%s %s", option->name, option->value ? option->value : "");
        if (is_for(option, command))
            printf("  %-18s %s\n", usage, option->help);
    }
    printf("  %-18s %s\n", "--help", "print this");
}
