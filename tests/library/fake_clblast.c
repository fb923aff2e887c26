/* A libclblast that does nothing, and returns the status in FAKE_CLBLAST_STATUS. */
#include "kernels/blas/call.h"

#include <stdlib.h>

static int chosen_status(void)
{
    const char *status = getenv("FAKE_CLBLAST_STATUS");
    return status ? (int)strtol(status, NULL, 10) : 0;
}

/* They read none of the arguments that the real ones take. */
#define DEFINE_ROUTINE(name, NAME, Name, ...) \
    __attribute__((visibility("default"), alias("chosen_status"))) int CLBlast##Name(void);
FOR_EACH_ROUTINE(DEFINE_ROUTINE)
