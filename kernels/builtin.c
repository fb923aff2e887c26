/* The list of built-in kernels, as kernels/CMakeLists.txt gives it. */
#include "builtin_list.h"

#include <xover/kernels.h>

#include <pthread.h>

#define INDEX(name) INDEX_OF_##name,
enum {
    FOR_EACH_KERNEL(INDEX) KERNEL_COUNT
};

static const xover_kernel *list[KERNEL_COUNT + 1];

static void fill_list(void)
{
#define FILL(name) list[INDEX_OF_##name] = xover_##name##_kernel();
    FOR_EACH_KERNEL(FILL)
}

const xover_kernel *const *xover_builtin_kernels(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_list);
    return list;
}
