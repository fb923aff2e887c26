/* What every command is given: its options, parsed and checked, and the kernels that it is about.
 *
 * A command is `int command_NAME(const struct invocation *)` in NAME.c, and one line in the table
 * in main.c. Its options are lines in the table in options.c. It returns an exit status. */
#ifndef XOVER_TOOLS_COMMAND_COMMAND_H
#define XOVER_TOOLS_COMMAND_COMMAND_H

#include "src/core/description.h"
#include "src/os/os.h"

#include <jansson.h>

enum {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2
};

struct words {
    const char **items;
    size_t count;
};

struct options {
    const char *database;  /* --db; NULL if not given */
    const char *profile;   /* --profile; "default" if not given */
    struct words kernels;  /* --kernel */
    struct words modules;  /* --module */
    struct words operands; /* what is not an option */
    char **program;        /* the operands, ending in NULL, if all follow `--`; else NULL */
    bool json;             /* --json */
    double budget_s;       /* --budget, positive; 0 if not given */
    bool force;            /* --force */
    bool blas;             /* --blas */
    bool cold;             /* --cold */
    double interval_s;     /* --interval; 0 if not given */
    struct words shapes;   /* --shape, as typed: see shape_read */
    struct words traces;   /* --from-trace */
    const char *devices;   /* --device, as typed; NULL if not given */
    const char *worker;    /* --worker; NULL if not given */
    double deadline_s;     /* --deadline; 0 if not given */
    uint64_t seed;         /* --seed; 0 if not given */
    uint64_t shape_count;  /* --shapes, positive; 0 if not given */
    bool quiet;            /* --quiet: no progress */
    bool report;           /* --report */
    const char *resident;  /* --resident; NULL if not given */
    const char *machine;   /* --machine; NULL if not given */
    const char *output;    /* -o, --output; NULL if not given */
};

enum kernel_origin {
    ORIGIN_BUILT_IN,
    ORIGIN_MODULE,
    ORIGIN_DATABASE /* only described there: it cannot be run */
};

struct known_kernel {
    const xover_kernel *kernel;
    struct description *description;
    enum kernel_origin origin;
};

struct invocation {
    struct options options;
    /* --db, else the default for reading, or for writing if the command writes. Empty where there
     * is no such place, which only a command that reads is started with. */
    char database[OS_PATH_BYTES];
    struct machine machine;
    /* Those named by --kernel; else the modules', if there are any; else the built-in ones and,
     * for a command that runs no kernel, those described in the database. */
    struct known_kernel *kernels;
    size_t kernel_count;
};

int command_audit(const struct invocation *invocation);
int command_calibrate(const struct invocation *invocation);
int command_calibrate_program(const struct invocation *invocation);
int command_devices(const struct invocation *invocation);
int command_explain(const struct invocation *invocation);
int command_kernels(const struct invocation *invocation);
int command_merge(const struct invocation *invocation);
int command_report(const struct invocation *invocation);
int command_run(const struct invocation *invocation);
int command_show(const struct invocation *invocation);
int command_status(const struct invocation *invocation);

/* Prints "xover: ..." and a newline to stderr. */
void complain_that(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define complain(exit_status, ...) (complain_that(__VA_ARGS__), (exit_status))

/* Prints the value to stdout and releases it; NULL, from a lack of memory, gives EXIT_FAILED. */
int print_json(json_t *value);

/* A JSON string from any bytes, such as a driver's: what is not UTF-8 becomes '?'. NULL: null. */
json_t *json_text(const char *text);

/* Reads a shape as people type it: "n=1M", "w=1920,h=1080", "w=1920 h=1080", "1920x1080", "1e6".
 * XOVER_ERROR_ARGUMENT, with the cause and the valid choices in xover_last_error(). */
xover_status shape_read(const struct description *description, const char *text, uint64_t *shape);

/* ---- Figures for people. The text lives to the end of the full expression. ---- */

struct figure {
    char text[32];
};

struct figure human_ns(double ns);       /* "84 ns", "1.25 ms" */
struct figure human_size(double size);   /* "512", "64Ki", "1.3M" */
struct figure human_bytes(double bytes); /* "4 MiB" */

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_GOOD,
    STYLE_BAD
};

/* An escape sequence for stdout; empty unless that is a terminal and NO_COLOR is unset. */
const char *style(enum style which);

enum {
    PAGE_COLUMNS = 100
};

/* Replaces control characters by '?'. */
void make_printable(char *text, bool keep_newlines);

/* Prints a table's first columns, and then its last, which wraps under itself. */
void print_row(const char *columns, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints a paragraph to stdout within 100 columns, every line after `indent` spaces. Control
 * characters, which names from a database or a driver may hold, become '?'. */
void print_wrapped(int indent, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
