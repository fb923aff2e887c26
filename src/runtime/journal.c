/* Writes a choice's journal. */
#include "src/runtime/journal.h"

#include "src/core/status.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void write_and_close(const char *path, int file, const void *data, size_t bytes)
{
    errno = file < 0 ? errno : ENOSPC; /* a short write sets none */
    if (file < 0 || write(file, data, bytes) != (ssize_t)bytes)
        log_line(LOG_WARN, "calibration loses what could not be written to %s: %s", path,
                 strerror(errno));
    if (file >= 0)
        close(file);
}

char *journal_create(const struct definition *definition, const char *profile, const char *database)
{
    const char *folder = secure_getenv(JOURNAL_VARIABLE);
    char *path;
    if (!folder || !*folder || asprintf(&path, "%s/XXXXXX", folder) < 0)
        return NULL;
    struct machine machine;
    os_machine(&machine);
    struct journal_header header = {.format = JOURNAL_FORMAT, .definition = *definition};
    text_append(header.machine, sizeof header.machine, "%s", machine.fingerprint);
    text_append(header.profile, sizeof header.profile, "%s", profile);
    text_append(header.database, sizeof header.database, "%s", database ? database : "");
    int file = mkostemp(path, O_CLOEXEC);
    write_and_close(path, file, &header, sizeof header);
    if (file >= 0)
        return path;
    free(path);
    return NULL;
}

void journal_append(const char *path, struct sampled_call sample, double ns)
{
    int earlier_errno = errno;
    struct journal_entry entry = {sample.key, ns, sample.alternative,
                                  sample.kind == SAMPLE_START_UP};
    write_and_close(path, open(path, O_WRONLY | O_APPEND | O_CLOEXEC), &entry, sizeof entry);
    errno = earlier_errno;
}
