/* The xover command: finds the command named, prepares its invocation, and runs it. */
#include "kernels/builtin.h"
#include "tools/command/kernel_list.h"
#include "tools/command/names.h"
#include "tools/command/options.h"

#include <xover/tuner.h>

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

enum trait {
    WRITES = 1,       /* the database */
    RUNS_KERNELS = 2, /* so one that is only described in the database is of no use */
    NO_KERNELS = 4,
    NAMES_KERNEL = 8 /* by its first operand */
};

struct command {
    const char *name;
    int (*run)(const struct invocation *invocation);
    unsigned traits;
    const char *operands; /* NULL: it takes none */
    const char *summary;
};

/* clang-format off */
static const struct command COMMANDS[] = {
    {"devices", command_devices, NO_KERNELS, NULL, "List the devices, and why any is unusable"},
    {"kernels", command_kernels, 0, NULL, "List the kernels, with their dimensions and variants"},
    {"calibrate", command_calibrate, WRITES | RUNS_KERNELS, NULL, "Measure what is missing or stale"},
    {"show", command_show, 0, NULL, "Print the choices and crossovers"},
    {"explain", command_explain, NAMES_KERNEL, "KERNEL SHAPE", "Say what one call would run on, and why"},
    {"audit", command_audit, RUNS_KERNELS, NULL, "Measure regret at shapes that calibration did not visit"},
    {"status", command_status, 0, NULL, "Say what is fresh, stale or missing; exit 0 only if all is fresh"},
    {"report", command_report, 0, NULL, "Draw the results on one HTML page"},
    {"run", command_run, NO_KERNELS, "-- PROGRAM ARGUMENT...", "Run a program, dispatching its BLAS calls"},
    {"merge", command_merge, WRITES | NO_KERNELS, "OTHER.db...", "Add other databases' results"},
};
/* clang-format on */

/* What calibrate becomes when a program follows `--`. */
static const struct command CALIBRATE_PROGRAM = {
    "calibrate", command_calibrate_program, WRITES | NO_KERNELS, "-- PROGRAM [ARGUMENT...]",
    "Run a program, let its choices explore, and store what they learn"};

static int print_overview(FILE *stream, int exit_status)
{
    fprintf(stream, "Usage: xover COMMAND [OPTION...]\n\n"
                    "Measures kernels on this machine's CPU and GPUs, so that each call runs where "
                    "it finishes first.\n\nCommands:\n");
    for (size_t i = 0; i < XOVER_COUNT(COMMANDS); i++)
        fprintf(stream, "  %-10s %s\n", COMMANDS[i].name, COMMANDS[i].summary);
    fprintf(stream, "\nStart with `xover calibrate`, then `xover show`.\n"
                    "`xover COMMAND --help` lists a command's options; `xover --version` prints "
                    "the version.\nExit status: 0 done, 1 failed, 2 wrong usage.\n");
    return exit_status;
}

static int print_help(const struct command *command)
{
    printf("Usage: xover %s [OPTION...]%s%s\n\n%s.\n\n", command->name,
           command->operands ? " " : "", command->operands ? command->operands : "",
           command->summary);
    if (command->run == command_calibrate)
        printf("Usage: xover calibrate [OPTION...] %s\n\n%s.\n\n", CALIBRATE_PROGRAM.operands,
               CALIBRATE_PROGRAM.summary);
    if (command->traits & NAMES_KERNEL)
        printf("A shape is like n=1048576, n=1M, n=1Mi, n=1e6, `w=1920 h=1080` or 1920x1080.\n\n");
    printf("Options:\n");
    options_print_help(command->name);
    return EXIT_DONE;
}

static const struct command *find_command(const char *typed)
{
    const char *names[XOVER_COUNT(COMMANDS)];
    for (size_t i = 0; i < XOVER_COUNT(COMMANDS); i++)
        names[i] = COMMANDS[i].name;
    int index = names_find(typed, names, XOVER_COUNT(names));
    if (index >= 0)
        return &COMMANDS[index];
    names_refuse(typed, "a command", names, XOVER_COUNT(names));
    complain_that("%s%s", xover_last_error(),
                  typed[0] == '-' ? ". Options follow the command's name" : "");
    return NULL;
}

static bool is_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static int check_operands(const struct command *command, struct options *options)
{
    struct words *operands = &options->operands;
    if (!command->operands && operands->count)
        return complain(EXIT_USAGE, "%s takes only options, but is given \"%s\"%s", command->name,
                        operands->items[0],
                        command->traits & NO_KERNELS ? "" : "; name a kernel with --kernel");
    if (command->operands && !operands->count)
        return complain(EXIT_USAGE, "usage: xover %s [OPTION...] %s", command->name,
                        command->operands);
    if ((command->traits & NAMES_KERNEL) && !options->kernels.count) {
        options->kernels.items[options->kernels.count++] = operands->items[0];
        memmove(operands->items, operands->items + 1, --operands->count * sizeof *operands->items);
    }
    return EXIT_DONE;
}

static int find_database(const struct command *command, struct invocation *invocation)
{
    const char *named = invocation->options.database;
    bool writes = (command->traits & WRITES) != 0;
    if (named && snprintf(invocation->database, OS_PATH_BYTES, "%s", named) >= OS_PATH_BYTES)
        return complain(EXIT_USAGE, "--db: a path has at most %d bytes", OS_PATH_BYTES - 1);
    if (!named && !os_database_path(writes, invocation->database) && writes)
        return complain(EXIT_FAILED, "%s", xover_last_error());
    return EXIT_DONE;
}

static int run_command(const struct command *command, int count, char **words)
{
    for (int i = 0; i < count && strcmp(words[i], "--") != 0; i++)
        if (is_help(words[i]))
            return print_help(command);
    struct invocation invocation = {0};
    int status = options_read(command->name, count, words, &invocation.options);
    if (command->run == command_calibrate && invocation.options.program)
        command = &CALIBRATE_PROGRAM;
    if (status == EXIT_DONE)
        status = check_operands(command, &invocation.options);
    if (status == EXIT_DONE)
        status = find_database(command, &invocation);
    os_machine(&invocation.machine);
    if (status == EXIT_DONE && !(command->traits & NO_KERNELS))
        status = kernel_list_fill(&invocation, (command->traits & RUNS_KERNELS) != 0);
    if (status == EXIT_DONE)
        status = command->run(&invocation);
    kernel_list_free(&invocation);
    options_free(&invocation.options);
    return status;
}

static int run(int count, char **words)
{
    if (count < 1)
        return print_overview(stderr, EXIT_USAGE);
    if (strcmp(words[0], "--version") == 0) {
        printf("xover %s\n", xover_version());
        return EXIT_DONE;
    }
    bool wants_help = is_help(words[0]) || strcmp(words[0], "help") == 0;
    if (wants_help && count == 1)
        return print_overview(stdout, EXIT_DONE);
    const struct command *command = find_command(words[wants_help]);
    if (!command)
        return EXIT_USAGE;
    return wants_help ? print_help(command) : run_command(command, count - 1, words + 1);
}

int main(int argc, char **argv)
{
    const xover_kernel *kernels[MAX_BUILT_IN_KERNELS];
    const size_t kernel_count = list_every_built_in_kernel(kernels);
    xover_hand_over(kernels, kernel_count);

    /* A limit on file size is then a full disk, which the database survives and explains. */
    signal(SIGXFSZ, SIG_IGN);
    int status = run(argc - 1, argv + 1);
    if (fflush(stdout) != 0 || ferror(stdout))
        return complain(EXIT_FAILED, "the output could not be written: %s", strerror(errno));
    return status;
}
