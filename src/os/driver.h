/* Loading a driver's library, and keeping it from changing the application's process. */
#ifndef XOVER_OS_DRIVER_H
#define XOVER_OS_DRIVER_H

#include "src/os/affinity.h"

#include <fenv.h>
#include <locale.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

/* Loads a library for good, since drivers leave threads and exit handlers behind. NULL, with the
 * linker's reason as the message, if it cannot be loaded. */
void *os_library_open(const char *name);

/* The library that the process already takes `function` from, kept for good; NULL if none. */
void *os_library_providing(const char *function);

/* A loaded library whose file's name starts with `prefix`, kept for good; NULL if there is none. */
void *os_library_loaded(const char *prefix);

/* Whether an address lies in a device's driver, or in the compiler that the driver uses. */
bool os_is_driver_code(const void *address);

/* Whether it lies in an OpenCL driver itself. */
bool os_is_opencl_driver_code(const void *address);

/* Bracket code that may load libraries, as a guard does. A child forked in between loads none. */
void os_loading_begin(void);
void os_loading_end(void);

/* The name of the file that was loaded, links followed and without its folder. */
void os_library_file_name(void *library, char *name, size_t size);

/* One row of the list of a driver's functions. */
struct os_symbol {
    const char *name;
    size_t offset; /* of its pointer in the table of functions */
    bool is_optional;
};

/* Fills the table. Returns the name of a required function that is missing, or NULL. */
const char *os_library_bind(void *library, const struct os_symbol *symbols, size_t count,
                            void *table);

struct os_guard {
    fenv_t float_environment;
    locale_t thread_locale, plain_locale;
    sigset_t blocked;
    stack_t alternate_stack;
    struct os_pinning pinning;
};

/* Bracket a driver call that loads, starts or compiles; together they take tens of microseconds.
 * In between, the thread is unpinned, in the C locale and in the default floating-point mode, which
 * the driver's own threads inherit. Afterwards those, its signal mask and its alternate stack are
 * as they were. Signal handlers and the process's locale may also be changed by other threads, so
 * only what is surely the driver's doing is undone there. Guards may nest, and overlap between
 * threads. */
void os_guard_enter(struct os_guard *guard);
void os_guard_leave(const struct os_guard *guard);

#endif
