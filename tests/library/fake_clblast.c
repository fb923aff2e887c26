/* A libclblast that does nothing, and returns the status in FAKE_CLBLAST_STATUS. */
#include <stdlib.h>

/* It reads none of the arguments that the real one takes. */
__attribute__((visibility("default"))) int CLBlastSgemm(void);
int CLBlastSgemm(void)
{
    const char *status = getenv("FAKE_CLBLAST_STATUS");
    return status ? (int)strtol(status, NULL, 10) : 0;
}
