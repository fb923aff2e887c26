/* The processor's model, vector units and caches. */
#include "src/os/probe.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

enum {
    MAX_CACHES = 8,                    /* per core, in sysfs; real ones have up to five */
    TYPICAL_LAST_CACHE_BYTES = 8 << 20 /* assumed where the system does not say */
};

/* Copies up to the end of the line, without padding and with single spaces. */
static void copy_words(char *to, size_t size, const char *from)
{
    size_t length = 0;
    for (; *from && *from != '\n' && length + 1 < size; from++)
        if (*from != ' ' || (length > 0 && to[length - 1] != ' '))
            to[length++] = *from;
    if (length > 0 && to[length - 1] == ' ')
        length--;
    to[length] = '\0';
}

void os_read_processor_in(const char *root, struct processor *out)
{
    *out = (struct processor){.model = "unknown processor", .vector_unit = XOVER_VECTOR_ANY};
    char table[2048]; /* the first core's entry */
    os_read_text(table, sizeof table, "%s/proc/cpuinfo", root);
    const char *name = os_find_field(table, "model name");
    const char *implementer = os_find_field(table, "CPU implementer");
    const char *part = os_find_field(table, "CPU part");
    if (!name)
        name = implementer ? "Arm processor" : os_find_field(table, "cpu");
    if (name)
        copy_words(out->model, sizeof out->model, name);
    if (implementer && part)
        snprintf(out->revision, sizeof out->revision, "implementer 0x%02x part 0x%03x",
                 (unsigned)strtoul(implementer, NULL, 16) & 0xffU,
                 (unsigned)strtoul(part, NULL, 16) & 0xfffU);
}

#ifdef __x86_64__

static bool has_all(unsigned bits, unsigned wanted)
{
    return (bits & wanted) == wanted;
}

/* `features` is ecx of leaf 1. A unit counts only if the system saves its registers. */
static xover_vector_unit widest_vector_unit(unsigned features)
{
    enum {
        SAVES_YMM = 0x06,
        SAVES_ZMM = 0xe6
    };
    if (!has_all(features, bit_OSXSAVE | bit_AVX | bit_FMA))
        return XOVER_VECTOR_ANY;
    unsigned saved, eax, extended, ecx, edx;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(edx) : "c"(0));
    /* Every processor with FMA has leaf 7. */
    __cpuid_count(7, 0, eax, extended, ecx, edx);
    if (!has_all(saved, SAVES_YMM) || !has_all(extended, bit_AVX2 | bit_BMI2))
        return XOVER_VECTOR_ANY;
    unsigned avx512 = bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | (unsigned)bit_AVX512VL;
    return has_all(saved, SAVES_ZMM) && has_all(extended, avx512) ? XOVER_VECTOR_AVX512
                                                                  : XOVER_VECTOR_AVX2;
}

/* Five cpuid instructions and no more, since each traps to the hypervisor. */
static void read_processor(struct processor *out)
{
    unsigned signature, ebx, features, edx;
    __cpuid(1, signature, ebx, features, edx);
    out->vector_unit = widest_vector_unit(features);
    unsigned family = (signature >> 8 & 0xfU) + (signature >> 20 & 0xffU);
    unsigned model = (signature >> 4 & 0xfU) | (signature >> 12 & 0xf0U);
    snprintf(out->revision, sizeof out->revision, "family %u model %u", family, model);

    unsigned words[3][4];
    for (unsigned i = 0; i < 3; i++)
        __cpuid(0x80000002U + i, words[i][0], words[i][1], words[i][2], words[i][3]);
    char brand[sizeof words + 1] = "";
    memcpy(brand, words, sizeof words);
    copy_words(out->model, sizeof out->model, brand);
}

#else

static void read_processor(struct processor *out)
{
    os_read_processor_in("", out);
}

#endif

static struct processor processor;

static void remember_processor(void)
{
    read_processor(&processor);
}

const struct processor *os_processor(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, remember_processor);
    return &processor;
}

xover_vector_unit os_vector_unit(void)
{
    return os_processor()->vector_unit;
}

size_t os_last_cache_bytes_in(const char *root)
{
    size_t largest_bytes = 0;
    for (int index = 0; index < MAX_CACHES; index++) {
        char text[32], *unit; /* "32768K" */
        if (!os_read_text(text, sizeof text, "%s/sys/devices/system/cpu/cpu0/cache/index%d/size",
                          root, index))
            break;
        size_t bytes = strtoul(text, &unit, 10);
        bytes <<= *unit == 'M' ? 20 : *unit == 'K' ? 10 : 0;
        if (bytes > largest_bytes)
            largest_bytes = bytes;
    }
    return largest_bytes > 0 ? largest_bytes : TYPICAL_LAST_CACHE_BYTES;
}

static size_t last_cache_bytes;

static void remember_last_cache(void)
{
    last_cache_bytes = os_last_cache_bytes_in("");
}

size_t os_last_cache_bytes(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, remember_last_cache);
    return last_cache_bytes;
}
