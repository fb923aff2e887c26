/* Finds the installed OpenCL drivers as the ICD loader would, without loading one. */
#include "src/os/probe.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#ifdef __aarch64__
#define MULTIARCH "aarch64-linux-gnu"
#else
#define MULTIARCH "x86_64-linux-gnu"
#endif

/* Where distributions put libraries. Reading ld.so.cache would cost more than all the rest. */
#define LIBRARY_FOLDERS "/usr/lib/" MULTIARCH ":/usr/lib64:/usr/lib:/usr/local/lib"

static bool is_icd_file(const char *name)
{
    size_t length = strlen(name), suffix_length = strlen(".icd");
    return length > suffix_length && strcmp(name + length - suffix_length, ".icd") == 0;
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Takes the next item of a list with colons; false at its end. */
static bool next_item(const char **list, char item[OS_PATH_BYTES])
{
    if (!*list)
        return false;
    *list += strspn(*list, ":");
    int length = (int)strcspn(*list, ":");
    *list += length;
    return length > 0 && os_format_path(item, "%.*s", length, *list - length);
}

/* False if it is not a folder. */
static bool visit_folder(const char *name, void (*visit)(const char *, void *), void *data)
{
    DIR *folder = opendir(name);
    if (!folder)
        return false;
    char path[OS_PATH_BYTES];
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;)
        if (is_icd_file(entry->d_name) && os_format_path(path, "%s/%s", name, entry->d_name))
            visit(path, data);
    closedir(folder);
    return true;
}

void os_visit_icds(const char *root, void (*visit)(const char *icd, void *data), void *data)
{
    char path[OS_PATH_BYTES], vendors[OS_PATH_BYTES];
    for (const char *list = os_variable("OCL_ICD_FILENAMES"); next_item(&list, path);)
        visit(path, data);

    const char *vendor_path = os_variable("OPENCL_VENDOR_PATH");
    if (!os_format_path(vendors, "%s%s", vendor_path ? "" : root,
                        vendor_path ? vendor_path : "/etc/OpenCL/vendors"))
        return;
    const char *chosen = os_variable("OCL_ICD_VENDORS");
    if (visit_folder(chosen ? chosen : vendors, visit, data) || !chosen)
        return;

    /* Not a folder, so one ICD file or one library. A bare library name is the linker's to find. */
    struct stat file;
    bool is_bare = !strchr(chosen, '/');
    if (is_bare && is_icd_file(chosen) && os_format_path(path, "%s/%s", vendors, chosen) &&
        stat(path, &file) == 0)
        visit(path, data);
    else if (stat(chosen, &file) == 0 || (is_bare && !is_icd_file(chosen) && strstr(chosen, ".so")))
        visit(chosen, data);
}

static bool find_in_folders(const char *root, const char *folders, const char *library,
                            struct stat *file)
{
    char folder[OS_PATH_BYTES], path[OS_PATH_BYTES];
    while (next_item(&folders, folder))
        if (os_format_path(path, "%s%s/%s", root, folder, library) && stat(path, file) == 0)
            return true;
    return false;
}

static bool find_library(const char *root, const char *library, struct stat *file)
{
    if (strchr(library, '/'))
        return stat(library, file) == 0;
    return *library && (find_in_folders("", os_variable("LD_LIBRARY_PATH"), library, file) ||
                        find_in_folders(root, LIBRARY_FOLDERS, library, file));
}

void os_identify_icd(const char *root, const char *icd, char *identity, size_t size)
{
    char content[OS_PATH_BYTES];
    const char *library = icd;
    if (is_icd_file(icd)) {
        os_read_text(content, sizeof content, "%s", icd);
        content[strcspn(content, "\r\n")] = '\0';
        library = content;
    }
    struct stat file;
    if (find_library(root, library, &file))
        snprintf(identity, size, "%s:%lld", base_name(library), (long long)file.st_size);
    else
        snprintf(identity, size, "%s", base_name(*library ? library : icd));
}

struct sorted_paths {
    char (*paths)[OS_PATH_BYTES];
    size_t count, capacity;
};

/* When the list is full, the path that sorts last is dropped. */
static void insert_path(const char *path, void *data)
{
    struct sorted_paths *list = data;
    size_t at = 0;
    while (at < list->count && strcmp(list->paths[at], path) <= 0)
        at++;
    if (at == list->capacity)
        return;
    if (list->count < list->capacity)
        list->count++;
    memmove(list->paths + at + 1, list->paths + at, (list->count - at - 1) * OS_PATH_BYTES);
    os_format_path(list->paths[at], "%s", path);
}

size_t os_opencl_icds_in(const char *root, char (*paths)[OS_PATH_BYTES], size_t capacity)
{
    struct sorted_paths list = {.paths = paths, .capacity = capacity};
    os_visit_icds(root, insert_path, &list);
    return list.count;
}

size_t os_opencl_icds(char (*paths)[OS_PATH_BYTES], size_t capacity)
{
    return os_opencl_icds_in("", paths, capacity);
}
