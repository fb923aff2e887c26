/* Makes and removes the folder that stands for "/". */
#include "tests/os/fake_root.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

char root[OS_PATH_BYTES];

int create_root(void **state)
{
    (void)state;
    static const char *const variables[] = {
        "XOVER_DB",          "XDG_DATA_HOME",      "HOME",           "OCL_ICD_VENDORS",
        "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH", "LD_LIBRARY_PATH"};
    for (size_t i = 0; i < XOVER_COUNT(variables); i++)
        unsetenv(variables[i]);
    os_format_path(root, "/tmp/xover-root-XXXXXX");
    return mkdtemp(root) ? 0 : -1;
}

static int remove_one(const char *path, const struct stat *file, int kind, struct FTW *walk)
{
    (void)file, (void)kind, (void)walk;
    return remove(path);
}

int remove_root(void **state)
{
    (void)state;
    return nftw(root, remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

const char *in_root(const char *path)
{
    static char real[OS_PATH_BYTES];
    assert_true(os_format_path(real, "%s%s", root, path));
    return real;
}

void put(const char *path, const char *text)
{
    char real[OS_PATH_BYTES];
    assert_true(os_format_path(real, "%s%s", root, path));
    for (char *slash = real + strlen(root); (slash = strchr(slash + 1, '/')) != NULL;) {
        *slash = '\0';
        mkdir(real, 0700);
        *slash = '/';
    }
    FILE *file = fopen(real, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}
