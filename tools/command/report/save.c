/* Writes the page beside its file, and then renames it into place. */
#include "tools/command/report/save.h"

#include "tools/command/command.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* By its contents, so that no link or other spelling of its name gets past. */
static bool is_database(const char *path)
{
    static const char SIGNATURE[] = "SQLite format 3";
    char start[sizeof SIGNATURE] = "";
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    bool is_whole = fread(start, sizeof start, 1, file) == 1;
    fclose(file);
    return is_whole && memcmp(start, SIGNATURE, sizeof start) == 0;
}

/* These return 0 or an errno. */
static int write_and_close(FILE *file, const char *text, size_t bytes)
{
    if (!file)
        return errno;
    int error = fwrite(text, 1, bytes, file) == bytes ? 0 : errno;
    return fclose(file) != 0 && !error ? errno : error;
}

static int replace_file(const char *path, mode_t mode, const char *text, size_t bytes)
{
    const char *slash = strrchr(path, '/');
    char *draft;
    if (asprintf(&draft, "%.*s.xover-report-XXXXXX", slash ? (int)(slash + 1 - path) : 0, path) < 0)
        return ENOMEM;
    int descriptor = mkstemp(draft);
    int error = descriptor < 0 ? errno : 0;
    if (!error) {
        fchmod(descriptor, mode); /* some file systems have no modes */
        error = write_and_close(fdopen(descriptor, "wb"), text, bytes);
        if (!error && rename(draft, path) != 0)
            error = errno;
        if (error)
            unlink(draft);
    }
    free(draft);
    return error;
}

/* A link stays a link, and a file keeps its mode. */
static int replace_existing(const char *path, mode_t mode, const char *text, size_t bytes)
{
    char *target = access(path, W_OK) == 0 ? realpath(path, NULL) : NULL;
    int error = target ? replace_file(target, mode & ACCESSPERMS, text, bytes) : errno;
    free(target);
    return error;
}

int save_page(const char *path, const char *text, size_t bytes)
{
    struct stat existing;
    int error = 0;
    if (strcmp(path, "-") == 0) {
        fwrite(text, 1, bytes, stdout); /* main checks the stream */
    } else if (stat(path, &existing) != 0) {
        error = errno;
        mode_t mask = umask(0);
        umask(mask);
        if (error == ENOENT)
            error = replace_file(path, DEFFILEMODE & ~mask, text, bytes);
    } else if (!S_ISREG(existing.st_mode)) {
        error = write_and_close(fopen(path, "wbe"), text, bytes);
    } else if (is_database(path)) {
        return complain(EXIT_USAGE,
                        "%s is a database, which the page would destroy; give -o another file, "
                        "such as report.html",
                        path);
    } else {
        error = replace_existing(path, existing.st_mode, text, bytes);
    }
    return error ? complain(EXIT_FAILED, "%s cannot be written: %s", path, strerror(error))
                 : EXIT_DONE;
}
