/* The library's version. */
#include <xover/xover.h>

#define TEXT(number) #number
#define DOTTED(major, minor, patch) TEXT(major) "." TEXT(minor) "." TEXT(patch)

const char *xover_version(void)
{
    return DOTTED(XOVER_VERSION_MAJOR, XOVER_VERSION_MINOR, XOVER_VERSION_PATCH);
}
