/* An ICD that crashes when it is loaded. */
#include <signal.h>

__attribute__((constructor)) static void crash(void)
{
    signal(SIGSEGV, SIG_DFL); /* so that no sanitizer or test runner reports it in our place */
    raise(SIGSEGV);
}
