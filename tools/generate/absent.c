/* Stands in for xover-generate in a build that did not find libclang. */
#include <stdio.h>

int main(void)
{
    fputs("xover-generate: error: it reads C with libclang, and this xover was built without it.\n"
          "Install libclang 17 or later (on Debian or Ubuntu, libclang-19-dev), and build again.\n",
          stderr);
    return 1;
}
