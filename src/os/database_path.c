/* Where the database lives, by the XDG Base Directory rules. */
#include "src/core/status.h"
#include "src/os/probe.h"

#include <string.h>
#include <unistd.h>

#define SYSTEM_DATABASE "/var/lib/xover/xover.db"

static bool user_database(char path[OS_PATH_BYTES])
{
    const char *data_home = os_variable("XDG_DATA_HOME"), *home = os_variable("HOME");
    /* The rules say to ignore a relative path. */
    if (data_home && data_home[0] == '/')
        return os_format_path(path, "%s/xover/xover.db", data_home);
    return home && os_format_path(path, "%s/.local/share/xover/xover.db", home);
}

bool os_database_path_in(const char *root, bool for_writing, char path[OS_PATH_BYTES])
{
    const char *named = os_variable("XOVER_DB");
    if (named) {
        if (os_format_path(path, "%s", named))
            return true;
        path[0] = '\0';
        set_message("XOVER_DB is longer than the %d bytes that a path may have", OS_PATH_BYTES - 1);
        return false;
    }

    bool has_user_path = user_database(path);
    char system_path[OS_PATH_BYTES];
    if (!for_writing && !(has_user_path && access(path, F_OK) == 0) &&
        os_format_path(system_path, "%s" SYSTEM_DATABASE, root) && access(system_path, F_OK) == 0)
        return os_format_path(path, "%s", system_path);
    if (!has_user_path) {
        path[0] = '\0';
        set_message("there is no place for the database, since neither XDG_DATA_HOME nor HOME "
                    "names a folder; set XOVER_DB to a file");
    }
    return has_user_path;
}

bool os_database_path(bool for_writing, char path[OS_PATH_BYTES])
{
    return os_database_path_in("", for_writing, path);
}

char *os_absolute_path(const char *path)
{
    char folder[OS_PATH_BYTES], joined[OS_PATH_BYTES];
    bool is_joined = *path != '/' && getcwd(folder, sizeof folder) &&
                     os_format_path(joined, "%s/%s", folder, path);
    return strdup(is_joined ? joined : path);
}
