/* The machine: a fingerprint of the hardware and drivers, read without loading a driver. */
#include "src/core/status.h"
#include "src/os/probe.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* GPUs are found through the kernel drivers that can compute on them. A server has hundreds of PCI
 * devices, and asking each for its class would take milliseconds. */
static const char *const gpu_drivers[] = {"amdgpu", "i915", "nouveau", "nvidia", "radeon", "xe"};

enum {
    MAX_WORDS = 64, /* more than the machine's fields can hold */
    WORD_BYTES = 96
};

/* Words gathered in any order, to be written sorted. */
struct words {
    const char *root;
    size_t count;
    char word[MAX_WORDS][WORD_BYTES];
};

static int compare_words(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void append_sorted(struct words *words, char *text, size_t size)
{
    qsort(words->word, words->count, WORD_BYTES, compare_words);
    for (size_t i = 0; i < words->count; i++)
        text_append(text, size, "%s%s", *text ? " " : "", words->word[i]);
}

void os_pci_id_in(const char *root, const char *pci_address, char id[10])
{
    char vendor[16], product[16]; /* "0x10de" */
    id[0] = '\0';
    if (os_read_text(vendor, sizeof vendor, "%s/sys/bus/pci/devices/%s/vendor", root,
                     pci_address) &&
        os_read_text(product, sizeof product, "%s/sys/bus/pci/devices/%s/device", root,
                     pci_address))
        snprintf(id, 10, "%04x:%04x", (unsigned)strtoul(vendor, NULL, 16) & 0xffffU,
                 (unsigned)strtoul(product, NULL, 16) & 0xffffU);
}

void os_pci_id(const char *pci_address, char id[10])
{
    os_pci_id_in("", pci_address, id);
}

/* Adds the ids of the devices that a kernel driver has taken. */
static void add_gpus(const char *driver, struct words *ids)
{
    char path[OS_PATH_BYTES];
    if (!os_format_path(path, "%s/sys/bus/pci/drivers/%s", ids->root, driver))
        return;
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; ids->count < MAX_WORDS && (entry = readdir(folder)) != NULL;) {
        if (!strchr(entry->d_name, ':'))
            continue;
        os_pci_id_in(ids->root, entry->d_name, ids->word[ids->count]);
        if (ids->word[ids->count][0])
            ids->count++;
    }
    closedir(folder);
}

/* Sandboxes that hide /sys still show NVIDIA's own file, whose first line has the version. */
static void read_nvidia_version(const char *root, char version[OS_VERSION_BYTES])
{
    char text[256];
    os_read_text(text, sizeof text, "%s/proc/driver/nvidia/version", root);
    for (char *rest = text; rest;) {
        const char *word = strsep(&rest, " \n");
        if (strchr(word, '.') && word[strspn(word, "0123456789.")] == '\0') {
            text_append(version, OS_VERSION_BYTES, "%s", word);
            return;
        }
    }
}

static void read_driver_version(const char *root, const char *driver,
                                char version[OS_VERSION_BYTES])
{
    os_read_text(version, OS_VERSION_BYTES, "%s/sys/module/%s/version", root, driver);
    if (!*version && strcmp(driver, "nvidia") == 0)
        read_nvidia_version(root, version);
}

void os_gpu_driver_version(const char *driver, char version[OS_VERSION_BYTES])
{
    read_driver_version("", driver, version);
}

/* A driver that comes with the kernel has no version, and is known by its name alone. */
static void read_gpus(const char *root, struct machine *out)
{
    struct words ids = {.root = root};
    for (size_t i = 0; i < XOVER_COUNT(gpu_drivers); i++) {
        size_t earlier_count = ids.count;
        add_gpus(gpu_drivers[i], &ids);
        bool has_gpus = ids.count > earlier_count;
        char version[OS_VERSION_BYTES];
        read_driver_version(root, gpu_drivers[i], version);
        if (has_gpus || *version)
            text_append(out->drivers, sizeof out->drivers, "%s%s%s%s", *out->drivers ? " " : "",
                        gpu_drivers[i], *version ? ":" : "", version);
    }
    append_sorted(&ids, out->gpus, sizeof out->gpus);
}

static void add_icd(const char *icd, void *data)
{
    struct words *icds = data;
    if (icds->count < MAX_WORDS)
        os_identify_icd(icds->root, icd, icds->word[icds->count++], WORD_BYTES);
}

static void read_cpu(const char *root, struct machine *out)
{
    static const char *const units[] = {[XOVER_VECTOR_ANY] = "baseline",
                                        [XOVER_VECTOR_AVX2] = "avx2",
                                        [XOVER_VECTOR_AVX512] = "avx512"};
    const struct processor *processor = os_processor();
    out->cores = os_online_cores_in(root);
    text_append(out->cpu_model, sizeof out->cpu_model, "%s", processor->model);
    text_append(out->cpu, sizeof out->cpu, "%s", processor->model);
    if (*processor->revision)
        text_append(out->cpu, sizeof out->cpu, " (%s)", processor->revision);
    text_append(out->cpu, sizeof out->cpu, ", %s, %zu core%s", units[processor->vector_unit],
                out->cores, out->cores == 1 ? "" : "s");
}

void os_machine_in(const char *root, struct machine *out)
{
    memset(out, 0, sizeof *out);
    read_cpu(root, out);
    read_gpus(root, out);
    struct words icds = {.root = root};
    os_visit_icds(root, add_icd, &icds);
    append_sorted(&icds, out->drivers, sizeof out->drivers);

    char all[sizeof *out];
    int length = snprintf(all, sizeof all, "%s\n%s\n%s", out->cpu, out->gpus, out->drivers);
    snprintf(out->fingerprint, sizeof out->fingerprint, "%016" PRIx64,
             (uint64_t)XXH64(all, (size_t)length, 0));
}

void os_machine(struct machine *out)
{
    os_machine_in("", out);
}
