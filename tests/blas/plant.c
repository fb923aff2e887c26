/* Writes a database with results for every BLAS routine. With `device`, that wins from about 1,000
 * multiplications.
 *
 *     blas_plant FILE cpu|device */
#include "kernels/blas/call.h"
#include "tests/call/rig.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    const double device_ns = strcmp(argv[2], "device") == 0 ? 9000 : 0;
    rig_set_up(NULL);
    for (size_t i = 0; i < ROUTINE_COUNT; i++)
        rig_plant(blas_traits[i].kernel, (struct world){.transfer_ns = 10,
                                                        .lines = {{false, "threads=1", 10, 10},
                                                                  {true, "", device_ns, 1}}});
    return rename(rig_database, argv[1]) != 0;
}
