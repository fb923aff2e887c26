/* A BLAS that multiplies nothing, but signs the output with its number. */
#include "tests/blas/wheel.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* NOLINTBEGIN(misc-unused-parameters) */
#define DEFINE_FORTRAN(name, integer)      \
    FORTRAN_SIGNATURE(name, integer)       \
    {                                      \
        *c = *ldc > 0 ? -WHEEL_NUMBER : 0; \
    }
#define DEFINE_CBLAS(name, integer)       \
    CBLAS_SIGNATURE(name, integer)        \
    {                                     \
        *c = ldc > 0 ? -WHEEL_NUMBER : 0; \
    }
FOR_EACH_FORTRAN_NAME(DEFINE_FORTRAN)
FOR_EACH_CBLAS_NAME(DEFINE_CBLAS)
/* NOLINTEND(misc-unused-parameters) */
