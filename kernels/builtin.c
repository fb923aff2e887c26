/* The list of built-in kernels, as kernels/CMakeLists.txt gives it. */
#include "kernels/builtin.h"

#include "builtin_list.h"
#include "kernels/blas/call.h"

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

_Static_assert(KERNEL_COUNT + ROUTINE_COUNT <= MAX_BUILT_IN_KERNELS, "the list has no room");

size_t list_every_built_in_kernel(const xover_kernel *kernels[MAX_BUILT_IN_KERNELS])
{
    size_t count = 0;
    for (; count < KERNEL_COUNT; count++)
        kernels[count] = xover_builtin_kernels()[count];
    for (size_t routine = DGEMM + 1; routine < ROUTINE_COUNT; routine++)
        kernels[count++] = blas_traits[routine].kernel;
    return count;
}
