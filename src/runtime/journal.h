/* How a program's choices hand their samples to `xover calibrate -- PROGRAM`.
 *
 * The command names a folder in the environment. Each choice of each process makes a file there,
 * and appends every sample as it is taken, with one write. So a process that is killed loses
 * nothing, a forked child shares its parent's file, and only the command writes the database. */
#ifndef XOVER_RUNTIME_JOURNAL_H
#define XOVER_RUNTIME_JOURNAL_H

#include "src/learn/definition.h"
#include "src/learn/learner.h"
#include "src/os/os.h"

#define JOURNAL_VARIABLE "XOVER_JOURNALS"
#define JOURNAL_FORMAT "xover journal 1"

struct journal_header {
    char format[sizeof JOURNAL_FORMAT];
    char machine[24], profile[256];
    char database[OS_PATH_BYTES]; /* that the program reads; empty if it has none */
    struct definition definition;
};

struct journal_entry {
    uint64_t key;
    double ns;
    uint32_t alternative, is_first_call;
};

/* The path of a new journal, which the caller frees; NULL if none is asked for or can be made. */
char *journal_create(const struct definition *definition, const char *profile,
                     const char *database);

/* No descriptor is kept, since the program may close it. errno is left as it was. */
void journal_append(const char *path, struct sampled_call sample, double ns);

#endif
