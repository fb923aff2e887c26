/* Finding the kernels that a command is about: built in, in modules, or in the database. */
#include "tools/command/kernel_list.h"

#include "db/store.h"
#include "kernels/blas/call.h"
#include "tools/command/names.h"
#include "tuner/catalog.h"

#include <xover/kernels.h>

#include <stdlib.h>
#include <string.h>

static void release(struct known_kernel *known)
{
    description_destroy(known->description);
    if (known->origin == ORIGIN_DATABASE)
        catalog_free((xover_kernel *)known->kernel);
}

static const struct known_kernel *find(const struct invocation *invocation, const char *name)
{
    for (size_t i = 0; i < invocation->kernel_count; i++)
        if (strcmp(invocation->kernels[i].kernel->name, name) == 0)
            return &invocation->kernels[i];
    return NULL;
}

static int add(struct invocation *invocation, const xover_kernel *kernel, enum kernel_origin origin)
{
    struct known_kernel known = {.kernel = kernel, .origin = origin};
    struct known_kernel *kernels =
        realloc(invocation->kernels, (invocation->kernel_count + 1) * sizeof *kernels);
    if (kernels)
        invocation->kernels = kernels;
    if (!kernels || description_create(kernel, &known.description)) {
        release(&known);
        return complain(EXIT_FAILED, "%s", kernels ? xover_last_error() : "out of host memory");
    }
    kernels[invocation->kernel_count++] = known;
    return EXIT_DONE;
}

static int add_module(struct invocation *invocation, const char *path)
{
    const xover_kernel *const *kernels;
    if (catalog_load_module(path, &kernels))
        return complain(EXIT_FAILED, "%s", xover_last_error());
    int status = EXIT_DONE;
    for (; *kernels && status == EXIT_DONE; kernels++) {
        const struct known_kernel *earlier = find(invocation, (*kernels)->name);
        if (!earlier)
            status = add(invocation, *kernels, ORIGIN_MODULE);
        else if (earlier->kernel != *kernels)
            status = complain(EXIT_USAGE, "%s and an earlier module both have a kernel named %s",
                              path, (*kernels)->name);
    }
    return status;
}

static const xover_kernel *blas_kernel_named(const char *name)
{
    for (size_t i = 0; i < ROUTINE_COUNT; i++)
        if (strcmp(blas_traits[i].kernel->name, name) == 0)
            return blas_traits[i].kernel;
    return NULL;
}

/* A database that cannot be read adds none: the command says why, if that matters to it. */
static int add_described(struct invocation *invocation)
{
    char error[STORE_ERROR_BYTES];
    struct store *store = store_open(invocation->database, STORE_READ, error);
    struct store_filter filter = {invocation->machine.fingerprint, invocation->options.profile, 0};
    struct store_table *table = store ? store_query(store, VIEW_DESCRIPTIONS, &filter) : NULL;
    int status = EXIT_DONE;
    for (size_t i = 0; table && i < table->row_count && status == EXIT_DONE; i++) {
        const char *name = store_cell(table, i, "kernel")->text;
        xover_kernel *kernel;
        if (find(invocation, name))
            continue;
        if (blas_kernel_named(name))
            status = add(invocation, blas_kernel_named(name), ORIGIN_BUILT_IN);
        else if (catalog_from_json(store_cell(table, i, "description")->text, &kernel))
            complain_that("%s is left out until it is calibrated again: %s", name,
                          xover_last_error());
        else
            status = add(invocation, kernel, ORIGIN_DATABASE);
    }
    store_table_free(table);
    store_close(store);
    return status;
}

/* Moves the kernel of that name to place *kept, unless it lies before it already. */
static int keep_named(struct invocation *invocation, const char *typed, bool runs_kernels,
                      size_t *kept)
{
    const char **names = calloc(invocation->kernel_count + 1, sizeof *names);
    if (!names)
        return complain(EXIT_FAILED, "out of host memory");
    for (size_t i = 0; i < invocation->kernel_count; i++)
        names[i] = invocation->kernels[i].kernel->name;
    int index = names_find(typed, names, invocation->kernel_count);
    if (index < 0)
        names_refuse(typed, "a kernel", names, invocation->kernel_count);
    free(names);
    if (index < 0) {
        bool may_be_in_module =
            runs_kernels && strchr(typed, '.') && !invocation->options.modules.count;
        return complain(EXIT_USAGE, "%s%s", xover_last_error(),
                        may_be_in_module ? ". Your own kernels need --module LIBRARY" : "");
    }
    if ((size_t)index >= *kept) {
        struct known_kernel *kernels = invocation->kernels, named = kernels[index];
        memmove(&kernels[*kept + 1], &kernels[*kept], ((size_t)index - *kept) * sizeof named);
        kernels[(*kept)++] = named;
    }
    return EXIT_DONE;
}

int kernel_list_fill(struct invocation *invocation, bool runs_kernels)
{
    const struct options *options = &invocation->options;
    int status = EXIT_DONE;
    for (size_t i = 0; i < options->modules.count && status == EXIT_DONE; i++)
        status = add_module(invocation, options->modules.items[i]);
    if (options->modules.count && !options->kernels.count && !options->blas)
        return status;
    for (const xover_kernel *const *kernel = xover_builtin_kernels(); *kernel; kernel++)
        if (status == EXIT_DONE && !find(invocation, (*kernel)->name))
            status = add(invocation, *kernel, ORIGIN_BUILT_IN);
    /* BLAS's other routines are there only for those who ask, or have calibrated them. */
    for (size_t i = 0; i < ROUTINE_COUNT && (options->blas || options->kernels.count); i++)
        if (status == EXIT_DONE && !find(invocation, blas_traits[i].kernel->name))
            status = add(invocation, blas_traits[i].kernel, ORIGIN_BUILT_IN);
    if (status == EXIT_DONE && !runs_kernels)
        status = add_described(invocation);

    size_t kept = 0;
    for (size_t i = 0; i < options->kernels.count && status == EXIT_DONE; i++)
        status = keep_named(invocation, options->kernels.items[i], runs_kernels, &kept);
    for (size_t i = 0; i < ROUTINE_COUNT && options->blas && status == EXIT_DONE; i++)
        status = keep_named(invocation, blas_traits[i].kernel->name, runs_kernels, &kept);
    while (kept && invocation->kernel_count > kept)
        release(&invocation->kernels[--invocation->kernel_count]);
    return status;
}

void kernel_list_free(struct invocation *invocation)
{
    while (invocation->kernel_count)
        release(&invocation->kernels[--invocation->kernel_count]);
    free(invocation->kernels);
    invocation->kernels = NULL;
}
