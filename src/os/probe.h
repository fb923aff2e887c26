/* The readers behind os.h. Each takes the folder that stands for "/", so that tests can describe
 * any machine; the running one's root is "". */
#ifndef XOVER_OS_PROBE_H
#define XOVER_OS_PROBE_H

#include "src/os/os.h"

/* Formats a path; false if it does not fit. */
bool os_format_path(char path[OS_PATH_BYTES], const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Reads the start of the file at a formatted path, without trailing white space. False, leaving
 * the text empty, if it cannot be read. */
bool os_read_text(char *text, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* What follows `key` and its separator on the first line that starts with it; NULL if none does. */
const char *os_find_field(const char *text, const char *key);

/* The variable's value; NULL if it is unset or empty. */
const char *os_variable(const char *name);

/* Each is the maximum of its type where there is no limit. */
size_t os_quota_cores_in(const char *root);
uint64_t os_available_memory_bytes_in(const char *root);
uint64_t os_spare_threads_in(const char *root);

size_t os_online_cores_in(const char *root);
size_t os_last_cache_bytes_in(const char *root);

struct processor {
    char model[128];
    char revision[32]; /* tells generations apart where a hypervisor gives them one name */
    xover_vector_unit vector_unit;
};

const struct processor *os_processor(void);
/* Where there is no cpuid: from /proc/cpuinfo. */
void os_read_processor_in(const char *root, struct processor *out);

bool os_database_path_in(const char *root, bool for_writing, char path[OS_PATH_BYTES]);
void os_machine_in(const char *root, struct machine *out);
void os_pci_id_in(const char *root, const char *pci_address, char id[10]);
size_t os_opencl_icds_in(const char *root, char (*paths)[OS_PATH_BYTES], size_t capacity);

/* Calls `visit` with each ICD file, or library named in its place, that the loader would use. */
void os_visit_icds(const char *root, void (*visit)(const char *icd, void *data), void *data);
/* "libpocl.so.2:1045528": the ICD's library and, if it can be found, its size. */
void os_identify_icd(const char *root, const char *icd, char *identity, size_t size);

#endif
