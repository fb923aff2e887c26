/* Which schedules of a generated variant the tests run. */
#ifndef XOVER_TESTS_GENERATE_SCHEDULES_H
#define XOVER_TESTS_GENERATE_SCHEDULES_H

#include "src/os/os.h"

#include <xover/describe.h>

#include <stdio.h>
#include <string.h>

static inline bool has_unit(xover_vector_unit unit)
{
#ifdef __x86_64__
    if (unit == XOVER_VECTOR_AVX512)
        return __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
    if (unit == XOVER_VECTOR_AVX2)
        return __builtin_cpu_supports("avx2");
#endif
    return unit == XOVER_VECTOR_ANY;
}

/* Each parameter with the last of its values: strips, streaming, atomics, and tiles that start and
 * end inside rows. */
static inline const char *unusual_schedule(const xover_variant *variant)
{
    static char text[128];
    snprintf(text, sizeof text, "%s%s", variant->name,
             variant->items && os_usable_cores() > 1 ? " threads=2" : "");
    for (const xover_parameter *parameter = variant->parameters; parameter->name; parameter++) {
        const char *space = strrchr(parameter->values, ' ');
        snprintf(text + strlen(text), sizeof text - strlen(text), " %s=%s", parameter->name,
                 space ? space + 1 : parameter->values);
    }
    return text;
}

#endif
