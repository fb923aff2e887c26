/* What a Python extension is to its BLAS. */
#include "tests/blas/wheel.h"

#define LEAD(integer) ((integer)((int64_t)1 << (4 * sizeof(integer))))

void multiply_under_each_name(double results[NAME_COUNT])
{
    const double a[] = {1, 2}, b[] = {3, 4}, one = 1, zero = 0;
#define CALL_FORTRAN(name, integer)                                                        \
    name("t", "n", &(integer){1}, &(integer){1}, &(integer){2}, &one, a, &(integer){2}, b, \
         &(integer){2}, &zero, results++, &(integer){LEAD(integer)});
#define CALL_CBLAS(name, integer) \
    name(101, 111, 112, 1, 1, 2, 1, a, 2, b, 2, 0, results++, LEAD(integer));
    FOR_EACH_FORTRAN_NAME(CALL_FORTRAN)
    FOR_EACH_CBLAS_NAME(CALL_CBLAS)
}
